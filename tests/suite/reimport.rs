//! `import` reads what `lower -g` writes. That differs from clang's debug info: some nodes stand
//! in place, and a unit of bit-fields is listed as a member.

use circlet::{ByteStatus, Emit, RecordInfo, Resolver, Verified};

use crate::support::fixtures::{self, Fixture};
use crate::support::lowering::{lowered, with_debug_info};

/// Calls `test` with the module, and with the CIR that `import` makes of its lowering.
fn with_reimport(fixture: &Fixture, test: impl FnOnce(&Verified, &Verified)) {
    let fail = |errors| -> ! { panic!("{}: {errors}", fixture.name) };
    let check = |text| circlet::check(text, &Default::default()).unwrap_or_else(|it| fail(it));
    let ir = fixture.lower_with(&with_debug_info(Emit::LlvmIr));
    let imported = circlet::import(&ir, &Default::default()).unwrap_or_else(|it| fail(it));
    imported.accesses().unwrap_or_else(|it| fail(it));
    let printed = imported.to_cir().to_string();
    let (before, after) = (check(&fixture.text), check(&printed));
    assert!(after.warnings().is_empty(), "{printed}");
    test(&before, &after);
}

#[test]
fn every_fixture_keeps_its_sizes_offsets_and_names() {
    let places = |record: &RecordInfo| {
        let members = record.members.iter().filter(|it| !it.padding && it.size > 0);
        (record.size, members.map(|it| (it.offset, it.size)).collect::<Vec<_>>())
    };
    for fixture in fixtures::valid() {
        with_reimport(&fixture, |before, after| {
            let imported = circlet::records(after);
            for record in circlet::records(before).iter().filter(|it| it.name.is_some()) {
                let again = imported.iter().find(|it| it.name == record.name).unwrap();
                assert_eq!(places(again), places(record), "{:?} of {}", record.name, fixture.name);
                for member in record.members.iter().filter(|it| it.bitfields.is_empty()) {
                    let is_it = |it: &circlet::MemberInfo| it.name == member.name;
                    assert!(member.name.is_none() || again.members.iter().any(is_it), "{member:?}");
                }
            }
        });
    }
}

/// A record `S` of an `int` and a unit of `storage`, in which ops name `fields`: each is a name, a
/// shift and a width.
fn with_unit(triple: &str, storage: &str, fields: &[(&str, u32, u32)]) -> Fixture {
    let reads = fields.iter().map(|(name, shift, width)| {
        format!(
            "%{name} = cir.get_bitfield(#cir.bitfield_info<name = \"{name}\", storage_type = !unit, \
             size = {width}, offset = {shift}, is_signed = false>, %unit : !cir.ptr<!unit>) -> !u8\n"
        )
    });
    let text = format!(
        "!u8 = !cir.int<u, 8>\n!unit = {storage}\n!S = !cir.struct<\"S\", !cir.int<s, 32>, !unit>
         module attributes {{cir.triple = \"{triple}\"}} {{ cir.func @f(%s: !cir.ptr<!S>) {{
           %unit = cir.get_member %s[1] {{name = \"\"}} : !cir.ptr<!S> -> !cir.ptr<!unit>
           {}cir.return
         }} }}",
        reads.collect::<String>()
    );
    Fixture { name: format!("{storage} on {triple}"), text }
}

/// What lies at bytes 4, 5 and 6 of `S`.
fn unit_bytes(module: &Verified) -> [String; 3] {
    let resolver = Resolver::new(module);
    [4, 5, 6].map(|byte| {
        let at = resolver.at("S", byte).unwrap();
        assert_ne!(at.status, ByteStatus::Padding);
        let each = at.matches.iter().map(|member| match &member.bits {
            Some(bits) => format!("{} {bits:?}", member.path),
            // Which byte of an array it is does not matter here.
            None => member.path.trim_end_matches("[1]").to_owned(),
        });
        each.collect::<Vec<_>>().join(", ")
    })
}

#[test]
fn bit_fields_keep_their_bits_and_unnamed_bits_stay_data() {
    let fields = [("low", 0, 3), ("next", 3, 4), ("high", 18, 6)];
    for storage in ["!cir.int<u, 24>", "!cir.array<!u8 x 3>"] {
        for (triple, expected) in [
            ("x86_64-linux-gnu", ["low 0..3, next 3..7", "#1", "high 2..8"]),
            ("s390x-linux-gnu", ["high 0..6", "#1", "low 5..8, next 1..5"]),
        ] {
            with_reimport(&with_unit(triple, storage, &fields), |before, after| {
                assert_eq!(unit_bytes(before), expected, "{storage} on {triple}");
                assert_eq!(unit_bytes(after), expected, "{storage} on {triple}");
            });
        }
    }
}

#[test]
fn a_unit_whose_bit_fields_overlap_stays_one_member() {
    let fixture = with_unit("x86_64-linux-gnu", "!cir.int<u, 32>", &[("a", 0, 5), ("b", 3, 5)]);
    with_reimport(&fixture, |_, after| assert_eq!(unit_bytes(after), ["#1"; 3]));
}

#[test]
fn records_that_differ_only_in_their_number_are_told_apart() {
    let function = |record: &str, member: &str| {
        format!(
            "cir.func @{member}(%p: !cir.ptr<{record}>) {{
               %slot = cir.alloca \"p\" align(8) : !cir.ptr<!cir.ptr<{record}>>
               cir.store %p, %slot : !cir.ptr<{record}>, !cir.ptr<!cir.ptr<{record}>>
               %0 = cir.load %slot : !cir.ptr<!cir.ptr<{record}>>, !cir.ptr<{record}>
               %1 = cir.get_member %0[0] {{name = \"{member}\"}} : !cir.ptr<{record}> -> !cir.ptr<!i>
               %2 = cir.load %1 : !cir.ptr<!i>, !i
               cir.return
             }}\n"
        )
    };
    let text = format!(
        "!i = !cir.int<s, 32>\n!A = !cir.struct<\"A\", !i>\n!B = !cir.struct<\"A.1\", !i>\n{}{}",
        function("!A", "first"),
        function("!B", "second")
    );
    let ir = lowered(&text, &with_debug_info(Emit::LlvmIr));
    let accesses = circlet::import(&ir, &Default::default()).unwrap().accesses().unwrap().accesses;
    let members = accesses.iter().filter_map(|it| it.record.as_deref().zip(it.path.as_deref()));
    assert_eq!(members.collect::<Vec<_>>(), [("A", "first"), ("A.1", "second")]);
}
