//! `import`, `layout --at` and `accesses`.

mod project;

use std::fmt::Write;

use circlet::{ByteStatus, Code, Emit, Imported, Resolution, Resolver, TargetOptions};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::command::{assert_has, circlet};
use crate::support::lowering::{lowered, verified, with_debug_info};
use crate::support::size_from_env;

const C: &str = include_str!("../fixtures/import/c.ll");
const CLASSES: &str = include_str!("../fixtures/import/classes.ll");
const CIR: &str = include_str!("../fixtures/import/accesses.cir");
const COPIES: &str = include_str!("../fixtures/import/copies.cir");

const UNIT: &str = "!0 = distinct !DICompileUnit(emissionKind: FullDebug)\n";

fn import(text: &str) -> Imported<'_> {
    circlet::import(text, &TargetOptions::default()).unwrap()
}

fn refusal(text: &str) -> (Code, String) {
    let found = circlet::import(text, &TargetOptions::default()).and_then(|it| it.accesses());
    let found = found.unwrap_err();
    (found[0].code, found[0].message.clone())
}

fn json_of(args: &str, input: &str) -> Value {
    serde_json::from_str(&circlet(args, input).output()).unwrap()
}

#[test]
fn imported_records_and_accesses() {
    for (name, text) in [("c", C), ("classes", CLASSES)] {
        let imported = import(text);
        insta::assert_snapshot!(format!("import_{name}"), imported.to_cir().to_string());
        insta::assert_snapshot!(
            format!("accesses_{name}"),
            imported.accesses().unwrap().to_string()
        );
    }
    insta::assert_snapshot!("accesses_cir", circlet("accesses", CIR).output());
}

/// Each access that is no plain load or store, as its kind, members, offset and size.
fn compound_accesses(input: &str) -> Vec<String> {
    let all = json_of("accesses --format json", input)["accesses"].take();
    let describe = |access: &Value| {
        let word = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        let members = access["members"].as_array().into_iter().flatten();
        let paths = members.chain([access]).filter_map(|it| it["path"].as_str());
        let [kind, resolution, offset, size] =
            ["kind", "resolution", "offset", "size"].map(|key| word(&access[key]));
        format!("{kind} {resolution} {:?} {offset} {size}", paths.collect::<Vec<_>>().join(" "))
    };
    all.as_array().unwrap().iter().filter(|it| it["op"].is_string()).map(describe).collect()
}

#[test]
fn copies_fills_and_atomics_are_reads_and_writes() {
    let mut expected = vec![
        r#"load member "" 0 8"#,
        r#"store member "in" 4 8"#,
        r#"load scalar "" null 5"#,
        r#"store member "name" 12 5"#,
        r#"load scalar "" null null"#,
        r#"store several "name[0]" 12 null"#,
        r#"store several "in name" 4 16"#,
        r#"store member "" 0 72"#,
        r#"store several "" 0 null"#,
        r#"load member "all[?].a" 32 4"#,
        r#"store member "u.raw" 24 4"#,
        r#"store member "tail" 68 40"#,
    ];
    let atomics = [("n", 0, 4), ("in.a", 4, 4), ("n", 0, 4), ("flag", 64, 1)];
    let atomics = atomics.map(|(path, offset, size)| {
        ["load", "store"].map(|kind| format!("{kind} member {path:?} {offset} {size}"))
    });
    expected.extend(atomics.as_flattened().iter().map(String::as_str));
    expected.push(r#"store member "flag" 64 1"#);
    assert_eq!(compound_accesses(COPIES), expected);
    insta::assert_snapshot!("accesses_copies", circlet("accesses", COPIES).output());

    // In LLVM IR a parameter that is used directly has no debug type, and a union no chosen member.
    let in_ir = compound_accesses(&circlet("lower -g --emit llvm-ir", COPIES).output());
    for row in [1, 3, 5, 6, 9].into_iter().chain(11..20) {
        assert_eq!(in_ir[row], expected[row]);
    }
    assert_eq!(in_ir[10], r#"store ambiguous "u.field0 u.raw" 24 4"#);
}

#[test]
fn a_fill_of_a_huge_array_is_one_member() {
    let cir = COPIES.replace("!In x 4>", "!In x 1000000000>").replace(
        "40 bytes from %tail set to %zero : !cir.ptr<!Tail>",
        "7999999999 bytes from %all set to %zero : !cir.ptr<!All>",
    );
    assert_eq!(compound_accesses(&cir)[11], r#"store member "all" 32 7999999999"#);
}

#[test]
fn printed_cir_has_the_same_layout_and_no_warning() {
    for text in [C, CLASSES] {
        let cir = circlet("import", text).stdout;
        let direct = circlet("layout --format json", text).stdout;
        let records = |json: &str| {
            let mut records = serde_json::from_str::<Value>(json).unwrap()["records"].take();
            records.as_array_mut().unwrap().sort_by_key(|record| record["name"].to_string());
            records
        };
        assert_eq!(records(&circlet("layout --format json", &cir).output()), records(&direct));
    }
}

#[test]
fn bytes_are_members_mid_members_padding_or_past_the_end() {
    let imported = import(C);
    let resolver = Resolver::new(imported.records());
    let cases: [(_, _, _, &[&str]); 12] = [
        ("Q", 48, ByteStatus::Member, &["in[2].d"]),
        ("Q", 50, ByteStatus::MidMember, &["in[2].d"]),
        ("Q", 41, ByteStatus::Padding, &[]),
        ("Q", 66, ByteStatus::Member, &["grid[1][2]"]),
        ("Q", 68, ByteStatus::Padding, &[]),
        ("Q", 72, ByteStatus::PastTheEnd, &[]),
        ("Q", u64::MAX, ByteStatus::PastTheEnd, &[]),
        ("Q.1", 105, ByteStatus::Member, &["tail[100]"]),
        ("Node", 24, ByteStatus::Member, &["kind", "seen"]),
        ("Node", 25, ByteStatus::Padding, &[]),
        ("Node", 28, ByteStatus::Member, &["i", "f"]),
        ("Node", 48, ByteStatus::Member, &["us[1].i", "us[1].s.l"]),
    ];
    for (record, byte, status, paths) in cases {
        let at = resolver.at(record, byte).unwrap();
        let found: Vec<_> = at.matches.iter().map(|member| member.path.as_str()).collect();
        assert_eq!((at.status, &found[..]), (status, paths), "{record} at {byte}");
    }
    let reports = [("Q", 50), ("Q", 41), ("Q", 72), ("Node", 24), ("Node", 52), ("Node", 48)];
    let reports = reports.map(|(record, byte)| resolver.at(record, byte).unwrap().to_string());
    insta::assert_snapshot!("at", reports.concat());
    assert_eq!(resolver.at("Opaque", 0).unwrap_err()[0].code, Code::IncompleteRecord);
    assert_eq!(resolver.at("Nod", 0).unwrap_err()[0].code, Code::UndefinedRecord);
}

#[test]
fn an_offset_in_an_array_of_unions_finds_the_alternative_that_has_it() {
    let cir = r#"
        !s32i = !cir.int<s, 32>
        !Pair = !cir.struct<"Pair", !cir.int<s, 64>, !s32i>
        !All = !cir.struct<"All", !cir.array<!cir.struct<"union.U", !s32i, !Pair> x 2>>
        module {}"#;
    let at = json_of("layout --record All --at 24 --format json", cir);
    assert_eq!(
        at["matches"],
        json!([{"path": "#0[1].#1.#1", "type": "!s32i", "offset": 24, "size": 4}])
    );
}

#[test]
fn a_gep_index_is_not_a_position_in_the_debug_list() {
    let access = &import(CLASSES).accesses().unwrap().accesses[0];
    assert_eq!((access.path.as_deref(), access.offset), (Some("second"), Some(4)));
}

#[test]
fn json_has_the_promised_fields() {
    let at = json_of("layout --record Q --at 48 --format json", C);
    assert_eq!(
        at["matches"],
        json!([{"path": "in[2].d", "type": "!cir.double", "source_type": "double", "offset": 48, "size": 8}])
    );
    let access = json_of("accesses --format json", CIR)["accesses"][2].take();
    let fields = ["function", "kind", "record", "path", "offset"].map(|key| access[key].clone());
    assert_eq!(json!(fields), json!(["paths", "load", "Q", "in[2].d", 48]));
    assert_has(&circlet("layout --at 4", C).failure(2), "--record");
}

#[test]
fn a_byte_offset_that_may_be_a_downcast_is_not_guessed() {
    // `Node` holds `U`s, so 16 bytes past a `U *` may be the next `U` or a part of a `Node`.
    let pointer = "!100 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !35)\n";
    let text =
        C.replace("scope: !73, type: !57", "scope: !73, type: !100").replace("i64 56", "i64 16");
    let text = text + pointer;
    let accesses = import(&text).accesses().unwrap().accesses;
    let access = accesses.iter().find(|access| access.function == "optimised").unwrap();
    assert_eq!(access.resolution, Resolution::Unresolved);
}

#[test]
fn a_choice_between_offsets_is_not_an_index() {
    let choice =
        "%by = select i1 %c, i64 0, i64 48\n  %row = getelementptr i8, ptr @table, i64 %by";
    let text = C.replace("%row = getelementptr [3 x i16], ptr @table, i64 %i", choice);
    let text = text.replace("baseType: !11, size: 96", "baseType: !10, size: 96");
    let accesses = import(&text).accesses().unwrap().accesses;
    assert_eq!(
        accesses.iter().find(|it| it.ty == "i16").unwrap().resolution,
        Resolution::Unresolved
    );
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for command in ["import", "accesses"] {
        let plain = C[C.find("target").unwrap()..].replace("x86_64", "aarch64");
        let marked = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
        assert_eq!(circlet(command, marked).output(), circlet(command, plain).output());
    }
}

/// The `<iostream>` of a recent libstdc++ puts such a line in every file.
#[test]
fn module_level_assembly_is_not_taken_for_a_cir_module() {
    let with_assembly = C.replacen("\n\n", "\nmodule asm \".globl start\"\n", 1);
    assert_ne!(with_assembly, C);
    for command in ["layout", "accesses"] {
        assert_eq!(circlet(command, &with_assembly).output(), circlet(command, C).output());
    }
}

#[test]
fn bad_input_is_named() {
    assert_has(&circlet("import", "define void @f() {\n  ret void\n}\n").failure(1), "-g");
    assert_has(&circlet("layout", "define void @f() {\n  ret void\n}\n").failure(1), "-g");
    assert_has(&circlet("import", CIR).failure(1), "found CIR");
    assert_has(&circlet("import --target i386-linux-gnu", C).failure(1), "contradicts");
    assert_has(&circlet("import", CLASSES).stderr, "-fstandalone-debug");
    let record = "!1 = !DICompositeType(tag: DW_TAG_structure_type, name: \"A\", size: 8, elements: !2)\n\
                  !2 = !{!3}\n!3 = !DIDerivedType(tag: DW_TAG_member, name: \"a\", baseType: !1)\n";
    let cases = [
        (CIR.to_owned(), Code::WrongFormat),
        (String::new(), Code::WrongFormat),
        (UNIT.replace("FullDebug", "LineTablesOnly"), Code::NoDebugInfo),
        (format!("{UNIT}{UNIT}"), Code::Redefinition),
        (format!("{UNIT}{record}"), Code::RecordCycle),
        (
            format!("{UNIT}!1 = !DIDerivedType(tag: DW_TAG_typedef, baseType: !1)"),
            Code::InvalidType,
        ),
        (C.replace("offset: 448", "offset: 440"), Code::InvalidType),
        (C.replace("load i8, ptr %unit.addr", "load i8"), Code::Syntax),
        (C.replace("!34 = ", "!134 = "), Code::UndefinedAlias),
        (C.replace("@unknown, !dbg", &"getelementptr (i8, ptr ".repeat(1_000_000)), Code::Syntax),
    ];
    for (text, code) in cases {
        let (found, message) = refusal(&text);
        assert_eq!(found, code, "{message}");
    }
}

#[test]
fn a_file_cut_short_is_refused() {
    // Before that, the text is a whole module that has no debug info.
    let whole = CLASSES.find("!41 = ").unwrap();
    for end in (CLASSES.find("define").unwrap() + 7..whole - 1).step_by(7) {
        let (code, message) = refusal(&CLASSES[..end]);
        assert!(matches!(code, Code::Syntax | Code::UndefinedAlias), "{end}: {message}");
    }
}

#[test]
fn whatever_mutant_imports_prints_valid_cir() {
    let count = size_from_env("CIRCLET_MUTANTS", 400);
    let mut rng = Rng::with_seed(7);
    let numbers = ["0", "1", "7", "8", "64", "4096", "-1", "4294967296", "18446744073709551615"];
    let [own, own_copies] = [CIR, COPIES].map(|cir| lowered(cir, &with_debug_info(Emit::LlvmIr)));
    let mut imported_count = 0;
    for _ in 0..count {
        let text = rng.choice([C, CLASSES, project::KINDS, &own, &own_copies]).unwrap();
        let mut words: Vec<_> =
            text.split_inclusive([' ', ',', '(', ')', '\n']).map(str::to_owned).collect();
        for _ in 0..rng.u32(1..4) {
            // A word gives way to another that starts alike, so that most mutants still parse.
            let at = rng.usize(..words.len());
            let (word, end) = words[at].split_at(words[at].len() - 1);
            let alike =
                words.iter().filter(|other| other.get(..1) == word.get(..1)).collect::<Vec<_>>();
            let other = match rng.choice(alike) {
                _ if word.parse::<u64>().is_ok() => rng.choice(numbers).unwrap(),
                other => other.map_or("", |other| &other[..other.len() - 1]),
            };
            words[at] = format!("{other}{end}");
        }
        let text = words.concat();
        let Ok(imported) = circlet::import(&text, &TargetOptions::default()) else { continue };
        imported_count += 1;
        _ = imported.accesses();
        let cir = imported.to_cir().to_string();
        let reread = circlet::check(&cir, &TargetOptions::default());
        assert!(
            reread.as_ref().is_ok_and(|it| it.warnings().is_empty()),
            "{:?}\n{cir}",
            reread.err()
        );
    }
    assert!(imported_count > count / 2);
}

/// Records `R0`... that each hold the next by value, or point to it in a ring.
fn chain(length: usize, by_value: bool) -> String {
    let mut text = UNIT.to_owned();
    for index in 0..length {
        let (id, next) = (1 + 4 * index, 1 + 4 * ((index + 1) % length));
        let ty = if by_value && index + 1 < length { next } else { id + 3 };
        let [list, member, pointer] = [id + 1, id + 2, id + 3];
        _ = write!(
            text,
            "!{id} = !DICompositeType(tag: DW_TAG_structure_type, name: \"R{index}\", size: 64, elements: !{list})\n\
             !{list} = !{{!{member}}}\n\
             !{member} = !DIDerivedType(tag: DW_TAG_member, name: \"m\", baseType: !{ty})\n\
             !{pointer} = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !{next})\n"
        );
    }
    text
}

#[test]
fn long_chains_and_rings_are_ordinary_input() {
    let length = size_from_env("CIRCLET_CHAIN", 10_000);
    for by_value in [false, true] {
        let cir = import(&chain(length, by_value)).to_cir().to_string();
        assert!(cir.len() < 120 * length);
        let at = Resolver::new(&verified(&cir)).at("R0", 0).unwrap();
        assert_eq!(at.matches[0].path.len(), if by_value { 2 * length - 1 } else { 1 });
    }
}

#[test]
fn unions_of_unions_do_not_explode() {
    let mut cir = "!U0 = !cir.int<s, 32>\n".to_owned();
    for level in 1..64 {
        _ = writeln!(cir, "!U{level} = !cir.struct<\"union.U{level}\", !U{0}, !U{0}>", level - 1);
    }
    assert!(Resolver::new(&verified(&(cir + "module {}"))).at("U63", 0).unwrap().truncated);
}
