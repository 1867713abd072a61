//! By default, types that a module lets reach the same bytes may alias, and no others do.

use circlet::{AliasTag, AliasTags, TbaaMode};

use crate::support::lowering::{lower_to_ir, verified};

#[path = "../../support/punning.rs"]
mod punning;

/// The tags of the stores in the functions whose names start with `victim`.
fn stores(cir: &str, mode: TbaaMode) -> Vec<AliasTag> {
    let verified = verified(cir);
    let tags = AliasTags::new(&verified, mode);
    let victims =
        verified.module().items().filter(|it| it.symbol_name().unwrap().starts_with("victim"));
    let stores = victims.flat_map(|it| it.walk()).filter(|op| op.name() == "cir.store");
    stores.map(|op| tags.of(op).unwrap().unwrap()).collect()
}

fn shown(cir: &str, mode: TbaaMode) -> Vec<String> {
    stores(cir, mode).iter().map(|it| format!("{}/{}/{}", it.base, it.access, it.offset)).collect()
}

#[test]
fn both_sides_of_every_pun_get_one_tag_which_lowering_writes() {
    for program in punning::programs(3) {
        let [one, other] = &stores(&program, TbaaMode::Auto)[..] else { panic!("{program}") };
        assert!(one == other && one.base == one.access, "{one:?} and {other:?} in {program}");
        let ir = lower_to_ir(&program, "x86_64-linux-gnu", TbaaMode::Auto).unwrap();
        assert!(ir.contains(&format!("!{{!\"{}\", ", one.access)), "{ir}");
    }
}

/// A module that does `ops` with a `%node`, a `%pair` and a size `%n`.
fn with_records(ops: &str) -> String {
    format!(
        r#"!int = !cir.int<s, 32>
        !size = !cir.int<u, 64>
        !any = !cir.ptr<!cir.void>
        !chars = !cir.ptr<!cir.int<s, 8>>
        !Node = !cir.struct<"Node", !int, !cir.ptr<!cir.self<"Node">>, !cir.array<!int x 4>>
        !Pair = !cir.struct<"Pair", !cir.float, !cir.double>
        cir.func private @malloc(!size) -> !any
        cir.func private @calloc(!size, !size) -> !any
        cir.func private @realloc(!any, !size) -> !any
        cir.func private @free(!any)
        cir.func private @_Znwm(!size) -> !any
        cir.func private @_ZdlPvm(!any, !size)
        cir.func private @memset(!any, !int, !size) -> !any
        cir.func private @memcpy(!any, !any, !size) -> !any
        cir.func private @printf(!chars, ...) -> !int
        cir.func private @visit(!cir.ptr<!Node>, !cir.ptr<!Pair>)
        cir.func @victim(%node: !cir.ptr<!Node>, %pair: !cir.ptr<!Pair>, %i: !int, %f: !cir.float, %d: !cir.double) {{
          %0 = cir.get_member %node[0] {{name = "i"}} : !cir.ptr<!Node> -> !cir.ptr<!int>
          cir.store %i, %0 : !int, !cir.ptr<!int>
          %1 = cir.get_member %pair[0] {{name = "f"}} : !cir.ptr<!Pair> -> !cir.ptr<!cir.float>
          cir.store %f, %1 : !cir.float, !cir.ptr<!cir.float>
          %2 = cir.get_member %pair[1] {{name = "d"}} : !cir.ptr<!Pair> -> !cir.ptr<!cir.double>
          cir.store %d, %2 : !cir.double, !cir.ptr<!cir.double>
          cir.return
        }}
        cir.func @f(%node: !cir.ptr<!Node>, %pair: !cir.ptr<!Pair>, %n: !size, %i: !int, %text: !chars) {{
          {ops}
          cir.return
        }}"#
    )
}

const PRECISE: [&str; 3] = ["Node/int/0", "Pair/float/0", "Pair/double/8"];

#[test]
fn allocating_copying_and_freeing_records_is_no_pun() {
    let life = r#"
        %new$T = cir.call $NEW -> !any
        %slot$T = cir.alloca "slot" : !cir.ptr<!any>
        cir.store %new$T, %slot$T : !any, !cir.ptr<!any>
        %raw$T = cir.load %slot$T : !cir.ptr<!any>, !any
        %typed$T = cir.cast bitcast %raw$T : !any -> !cir.ptr<!$T>
        %next$T = cir.ptr_stride %typed$T, %n : (!cir.ptr<!$T>, !size) -> !cir.ptr<!$T>
        %old$T = cir.cast bitcast %next$T : !cir.ptr<!$T> -> !any
        %set$T = cir.call @memset(%old$T, %i, %n) : (!any, !int, !size) -> !any
        %more$T = cir.call @realloc(%old$T, %n) : (!any, !size) -> !any
        %copy$T = cir.call @memcpy(%more$T, %old$T, %n) : (!any, !any, !size) -> !any
        %grown$T = cir.cast bitcast %more$T : !any -> !cir.ptr<!$T>
        %hash$T = cir.cast ptr_to_int %grown$T : !cir.ptr<!$T> -> !size
        %said$T = cir.call @printf(%text, %grown$T, %hash$T) : (!chars, !cir.ptr<!$T>, !size) -> !int
        $DELETE"#;
    for (new, delete) in [
        ("@malloc(%n) : (!size)", "cir.call @free(%more$T) : (!any) -> ()"),
        ("@_Znwm(%n) : (!size)", "cir.call @_ZdlPvm(%more$T, %n) : (!any, !size) -> ()"),
        (
            "@calloc(%n, %n) : (!size, !size)",
            "%free$T = cir.get_global @free : !cir.ptr<!cir.func<(!any)>>
             cir.call %free$T(%more$T) : (!cir.ptr<!cir.func<(!any)>>, !any) -> ()",
        ),
    ] {
        let life = life.replace("$NEW", new).replace("$DELETE", delete);
        let both = life.replace("$T", "Node") + &life.replace("$T", "Pair");
        assert_eq!(shown(&with_records(&both), TbaaMode::Auto), PRECISE, "{new}");
    }
}

#[test]
fn passing_records_to_an_outside_function_is_no_pun() {
    let call = "cir.call @visit(%node, %pair) : (!cir.ptr<!Node>, !cir.ptr<!Pair>) -> ()";
    assert_eq!(shown(&with_records(call), TbaaMode::Auto), PRECISE);
}

#[test]
fn indexing_arrays_and_assigning_from_them_is_no_pun() {
    let ops = r#"
        %all = cir.get_member %node[2] {name = "all"} : !cir.ptr<!Node> -> !cir.ptr<!cir.array<!int x 4>>
        %one = cir.get_element %all[%i : !int] : !cir.ptr<!cir.array<!int x 4>> -> !cir.ptr<!int>
        cir.store %i, %one : !int, !cir.ptr<!int>
        %both = cir.alloca "both" : !cir.ptr<!cir.struct<"Both", !Pair, !Pair>>
        %first = cir.get_member %both[0] {name = "first"} : !cir.ptr<!cir.struct<"Both", !Pair, !Pair>> -> !cir.ptr<!Pair>
        %other = cir.ptr_stride %pair, %i : (!cir.ptr<!Pair>, !int) -> !cir.ptr<!Pair>
        cir.copy %other to %first : !cir.ptr<!Pair>"#;
    assert_eq!(shown(&with_records(ops), TbaaMode::Auto), PRECISE);
}

#[test]
fn a_pun_reaches_the_end_of_a_long_chain_of_records() {
    const LENGTH: usize = 5000;
    let chain = |name: &str, last: &str| {
        let link =
            |n| format!("!{name}{n} = !cir.struct<\"{name}{n}\", !cir.ptr<!{name}{}>>\n", n + 1);
        format!("!{name}{LENGTH} = {last}\n{}", String::from_iter((0..LENGTH).rev().map(link)))
    };
    let module = chain("A", "!cir.int<s, 32>")
        + &chain("B", "!cir.float")
        + &with_records(
            r#"%a = cir.alloca "a" : !cir.ptr<!A0>
               %b = cir.cast bitcast %a : !cir.ptr<!A0> -> !cir.ptr<!B0>"#,
        );
    let tags = stores(&module, TbaaMode::Auto);
    assert_eq!(tags[0].access, tags[1].access);
    assert_eq!(tags[2].access, "double");
}

#[test]
fn a_pun_joins_only_its_own_types_and_only_by_default() {
    let module = with_records(
        r#"%x = cir.alloca "x" : !cir.ptr<!cir.ptr<!int>>
           %y = cir.cast bitcast %x : !cir.ptr<!cir.ptr<!int>> -> !cir.ptr<!cir.ptr<!cir.float>>"#,
    );
    let joined = ["Node/float or int/0", "Pair/float or int/0", "Pair/double/8"];
    assert_eq!(shown(&module, TbaaMode::Auto), joined);
    assert_eq!(shown(&module, TbaaMode::Derive), PRECISE);
}

#[test]
fn the_cast_of_an_allocation_starts_a_path() {
    let module = with_records(
        r#"%raw = cir.call @malloc(%n) : (!size) -> !any
           %new = cir.cast bitcast %raw : !any -> !cir.ptr<!Node>
           %member = cir.get_member %new[0] {name = "i"} : !cir.ptr<!Node> -> !cir.ptr<!int>
           cir.store %i, %member : !int, !cir.ptr<!int>"#,
    );
    assert_eq!(shown(&module.replace("@f(", "@victim2("), TbaaMode::Auto)[3], "Node/int/0");
}
