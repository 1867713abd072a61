//! Several files as one program, the source's own words, and what must not be guessed.
//! clang 22 made each `.ll` fixture from the source beside it, with `-g -S -emit-llvm`, and
//! `-fstandalone-debug` for C++.

use circlet::{
    Access, AccessOptions, Code, LayoutOptions, Project, RecordInfo, Resolution, TargetOptions,
};
use fastrand::Rng;

use super::{C, CLASSES, UNIT, chain, json_of};
use crate::command::{Folder, assert_has, circlet};
use crate::support::fixtures;

const A: &str = include_str!("../../fixtures/import/project/a.ll");
const B: &str = include_str!("../../fixtures/import/project/b.ll");
pub const KINDS: &str = include_str!("../../fixtures/import/project/kinds.ll");
const OPTIMISED: &str = include_str!("../../fixtures/import/project/kinds-O2.ll");
const DIALECTS: &str = include_str!("../../fixtures/import/dialects.cir");

fn project<'s>(texts: &[&'s str]) -> Project<'s> {
    let files = ["a", "b", "c"].into_iter().zip(texts.iter().copied());
    Project::read(files, &TargetOptions::default()).unwrap()
}

fn names(project: &Project) -> Vec<String> {
    let mut names: Vec<_> = project.records().into_iter().filter_map(|it| it.name).collect();
    names.sort();
    names
}

fn record(project: &Project, name: &str) -> RecordInfo {
    project.records().into_iter().find(|it| it.name.as_deref() == Some(name)).unwrap()
}

/// Each access that is not of a plain variable, as `function record.path`.
fn members(project: &Project, options: &AccessOptions) -> Vec<String> {
    let describe = |it: &Access| match (&it.record, &it.path) {
        (Some(record), Some(path)) => format!("{} {record}.{path}", it.function),
        _ => format!("{} ?", it.function),
    };
    let accesses = project.accesses(options).unwrap().accesses;
    accesses.iter().filter(|it| it.resolution != Resolution::Scalar).map(describe).collect()
}

fn in_function(project: &Project, name: &str) -> Vec<String> {
    members(project, &AccessOptions::default().with_function(Some(name.into())))
}

/// One file with the nodes of both, as `llvm-link` leaves them.
fn linked(first: &str, second: &str) -> String {
    let number = regex_lite::Regex::new(r"!(\d+)").unwrap();
    let moved = |it: &regex_lite::Captures| format!("!{}", it[1].parse::<u32>().unwrap() + 1000);
    format!("{first}{}", number.replace_all(second, moved))
}

#[test]
fn each_record_appears_once_however_the_files_come() {
    let both = linked(A, &B.replace("other_pair_t", "pair_t"));
    for files in [&[A, B][..], &[B, A], &[A, B, A], &[&both]] {
        // A record with no tag takes the typedef that the first file knows it by.
        let pair = if files[0] == B { "other_pair_t" } else { "pair_t" };
        assert_eq!(names(&project(files)), ["conn", "extra", "extra.1", pair, "pool"]);
    }
    let ring = chain(50, false);
    assert_eq!(project(&[&ring, &ring]).records().len(), 50);
}

#[test]
fn a_struct_type_that_linking_has_renamed_still_fits() {
    let renamed = KINDS.replace("%struct.hdr", "%struct.Unseen");
    assert_eq!(in_function(&project(&[&linked(&renamed, UNIT)]), "next"), ["next hdr.type"]);
}

#[test]
fn one_name_with_two_layouts_is_reported_and_each_file_keeps_its_own() {
    let both = project(&[A, B]);
    let [(Some(1), found)] = both.warnings().iter().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(found[0].code, Code::Conflict);
    assert_has(&found[0].message, "at a.c:3 in a, and at b.c:2 in b");
    assert_eq!(in_function(&both, "count")[1], "count extra.count");
    assert_eq!(in_function(&both, "id"), ["id conn.extra", "id extra.1.id"]);

    let swapped = A.replace(r#"name: "a""#, r#"name: "was b""#);
    assert_has(&project(&[A, &swapped]).warnings().to_string(), "\"pair_t\" has different layouts");
    // A local record may have any name.
    assert_eq!(project(&[C, C]).warnings().iter().count(), 0);
}

#[test]
fn more_files_resolve_more_and_change_nothing_else() {
    let (alone, together) = (project(&[B]), project(&[B, A]));
    let (mut expected, found) =
        (members(&alone, &<_>::default()), members(&together, &<_>::default()));
    let external = expected.iter().position(|it| it == "state ?").unwrap();
    expected[external] = "state conn.state".into();
    assert_eq!(found[..expected.len()], expected);
    // b.c only declares `pool`, so what it reads there is no member of it.
    assert_eq!(in_function(&together, "peek"), ["peek conn.pool", "peek ?"]);

    let definition = format!(
        "{UNIT}!1 = !DICompositeType(tag: DW_TAG_class_type, name: \"Elsewhere<'\\22'>\", size: 64, elements: !{{!2}})\n\
         !2 = !DIDerivedType(tag: DW_TAG_member, name: \"inner\", baseType: !3, size: 64)\n\
         !3 = !DIBasicType(name: \"long\", size: 64, encoding: DW_ATE_signed)\n"
    );
    let completed = project(&[CLASSES, &definition]);
    assert_eq!(completed.warnings().iter().count(), 0);
    assert_eq!(in_function(&completed, "fields")[3], "fields ns::Derived.held.inner");
}

#[test]
fn files_of_cir_pool_their_names() {
    let file = |index: usize, name: &str, anon: usize, last: &str| {
        format!(
            "!i = !cir.int<s, 32>\n!U = !cir.struct<\"union.anon.{anon}\", !i>\n!L = !cir.struct<\"L\", {last}>
             !N = !cir.struct<\"N\", !i, !i, !U, !cir.ptr<!cir.self<\"N\">>>
             cir.func @{name}(%p: !cir.ptr<!N>) {{
               %0 = cir.get_member %p[{index}] {{name = \"{name}\"}} : !cir.ptr<!N> -> !cir.ptr<!i>
               %1 = cir.load %0 : !cir.ptr<!i>, !i
               cir.return
             }}"
        )
    };
    let files =
        [file(0, "x", 0, "incomplete"), file(1, "y", 7, "!i"), file(0, "x", 1, "!cir.float")];
    let two = project(&[&files[0], &files[1]]);
    assert_eq!(names(&two), ["L", "N", "anon.0"]);
    assert_eq!(two.resolver().at("N", 4).unwrap().matches[0].path, "y");
    assert_eq!(members(&two, &<_>::default()), ["x N.x", "y N.y"]);
    let three = project(&files.each_ref().map(String::as_str));
    assert_has(&three.warnings().to_string(), "\"L\" has different layouts: in b, and in c");
    assert_eq!(three.summary(&<_>::default()).unwrap().records[0].members[0].counts.reads, 2);
}

#[test]
fn the_reports_on_a_project() {
    let folder = Folder::new();
    folder.write("a.ll", A);
    folder.write("b.ll", B);
    let commands = ["layout --expand", "accesses --record conn_t", "accesses --summary", "import"];
    let report = |command: &str| {
        let run = folder.run(&format!("{command} a.ll b.ll"));
        assert_eq!(run, folder.run(&format!("{command} a.ll b.ll --threads 1")));
        assert_has(&run.stderr, "warning[conflict]");
        run.stdout
    };
    insta::assert_snapshot!("project", commands.map(report).join("\n"));
    // The printed CIR keeps all that the layout says.
    let conn = "layout --record conn_t --format json";
    assert_eq!(circlet(conn, report("import")).output(), report(conn));

    folder.write("c.cir", "module {}");
    folder.write("arm.ll", A.replace("x86_64", "aarch64"));
    folder.write("cut.ll", &A[..A.len() / 2]);
    folder.write("a.o", b"\x7FELF\x02\x01\x01\0");
    folder.write("a.bc", b"BC\xC0\xDE\x35\x14");
    for (files, status, message) in [
        ("c.cir", 1, "either LLVM IR or CIR"),
        ("arm.ll", 1, "for one target"),
        ("cut.ll", 1, "cut.ll:"),
        ("a.o", 1, "-g -S -emit-llvm"),
        ("a.bc", 1, "llvm-dis x.bc"),
        ("gone.ll", 2, "cannot read gone.ll"),
        ("b.ll -o b.ll", 2, "would overwrite"),
        ("b.ll --record cann_t", 1, "did you mean `conn_t`"),
        ("b.ll --function gone", 1, "no function named"),
    ] {
        assert_has(&folder.run(&format!("accesses a.ll {files}")).failure(status), message);
    }
}

#[test]
fn a_summary_calls_unread_only_what_nothing_may_read() {
    let summary = project(&[A, B])
        .summary(&AccessOptions::default().with_record(Some("conn".into())))
        .unwrap();
    let unread = summary.records[0].members.iter().filter(|it| it.never_read);
    // A store to `dirty` loads its unit, and `buffer` is handed to a function.
    let unread: Vec<_> = unread.map(|it| (it.name.as_str(), it.counts.writes)).collect();
    assert_eq!(unread, [("color", 0), ("dirty", 1), ("name", 0), ("callback", 0), ("spare", 0)]);
    assert_eq!((summary.records.len(), summary.unresolved), (1, 1));

    // A copy of a whole record reads each member.
    let copied = json_of("accesses --summary --record In --format json", super::COPIES);
    assert!(copied["records"][0]["members"].as_array().unwrap().iter().all(|it| it["reads"] != 0));
}

#[test]
fn records_and_functions_go_by_their_names_in_the_source() {
    let kinds = project(&[KINDS]);
    for name in ["User", "v1::User", "struct User", "app::v1::User"] {
        assert_eq!(kinds.resolver().at(name, 8).unwrap().matches[0].path, "id");
    }
    assert_eq!(
        kinds.resolver().at("Box", 0).unwrap().matches[0].source_type.as_deref(),
        Some("char *")
    );
    assert!(kinds.resolver().at("ser", 0).is_err());
    assert_eq!(
        record(&kinds, "app::v1::User").members[0].source_type.as_deref(),
        Some("app::Box<char>")
    );
    for name in ["get", "User::get", "app::v1::User::get() const", "@_ZNK3app2v14User3getEv"] {
        assert_eq!(in_function(&kinds, name), ["_ZNK3app2v14User3getEv app::v1::User.id"]);
    }
    assert_has(&kinds.accesses(&<_>::default()).unwrap().to_string(), "app::v1::User::get() const");
}

#[test]
fn an_alignment_is_clangs_or_is_not_known() {
    for text in [KINDS, OPTIMISED] {
        let kinds = project(&[text]);
        let aligns = ["Packed", "Unseen", "app::v1::User", "Atomics"]
            .map(|it| record(&kinds, it).known_align);
        assert_eq!(aligns, [Some(1), None, Some(8), Some(4)]);
        assert_eq!(kinds.resolver().at("Atomics", 8).unwrap().matches[0].path, "all[1].a[0]");
        // `V` may be packed for all that the file shows, and so may start at 9, 10 or 12.
        assert!(record(&kinds, "G").members.iter().all(|it| !it.base));
    }
    assert_eq!(record(&project(&[KINDS]), "hdr").known_align, Some(4));
    assert!(
        json_of("layout --record Unseen --format json", KINDS)["records"][0]["align"].is_null()
    );

    let with_type = format!(
        "%struct.V = type {{ i32 }}\n%struct.Bases = type {{ ptr, i8, %struct.V }}\n{KINDS}"
    );
    let bases = record(&project(&[&with_type]), "Bases").members.into_iter().filter(|it| it.base);
    let bases: Vec<_> = bases.map(|it| format!("{} {}", it.name.unwrap(), it.offset)).collect();
    assert_eq!(bases, ["F 0", "E 9", "V 12"]);
}

#[test]
fn what_follows_a_record_or_does_not_fit_is_no_member() {
    for text in [KINDS, OPTIMISED] {
        let kinds = project(&[text]);
        for function in ["after", "same_type", "copy", "cast"] {
            assert_eq!(in_function(&kinds, function).pop().unwrap(), format!("{function} ?"));
        }
        assert_eq!(in_function(&kinds, "next"), ["next hdr.type"]);
    }
    let cir = r#"
        !i = !cir.int<s, 32>
        !H = !cir.struct<"H", !i, !i>
        cir.func @f(%h: !cir.ptr<!H>, %n: !i) {
          %one = cir.const #cir.int<1> : !i
          %next = cir.ptr_stride %h, %one : (!cir.ptr<!H>, !i) -> !cir.ptr<!H>
          %payload = cir.cast bitcast %next : !cir.ptr<!H> -> !cir.ptr<!i>
          %0 = cir.load %payload : !cir.ptr<!i>, !i
          %far = cir.ptr_stride %h, %n : (!cir.ptr<!H>, !i) -> !cir.ptr<!H>
          %after = cir.cast bitcast %far : !cir.ptr<!H> -> !cir.ptr<!i>
          %1 = cir.load %after : !cir.ptr<!i>, !i
          %float = cir.cast bitcast %h : !cir.ptr<!H> -> !cir.ptr<!cir.float>
          %2 = cir.load %float : !cir.ptr<!cir.float>, !cir.float
          %type = cir.get_member %next[1] {name = "type"} : !cir.ptr<!H> -> !cir.ptr<!i>
          %3 = cir.load %type : !cir.ptr<!i>, !i
          %4 = cir.load %next : !cir.ptr<!H>, !H
          cir.return
        }"#;
    assert_eq!(in_function(&project(&[cir]), "f"), ["f ?", "f ?", "f ?", "f H.type", "f H."]);
}

#[test]
fn another_dialects_functions_have_accesses() {
    assert_eq!(
        members(&project(&[DIALECTS]), &<_>::default()),
        ["custom P.y", "generic P.x", "inner P.x"]
    );
}

#[test]
fn a_suggested_order_is_the_smallest() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..40 {
        let sizes: Vec<u64> = (0..rng.usize(1..9)).map(|_| 1 << rng.u32(..4)).collect();
        let cir = |sizes: &mut dyn Iterator<Item = &u64>| {
            let members: String =
                sizes.map(|size| format!(", !cir.int<u, {}>", size * 8)).collect();
            record(&project(&[&format!("!S = !cir.struct<\"S\"{members}>")]), "S")
        };
        let info = cir(&mut sizes.iter());
        let least = sizes.iter().sum::<u64>().next_multiple_of(info.align);
        assert_eq!(info.reordered.as_ref().map_or(info.size, |it| it.size), least);
        if let Some(better) = info.reordered {
            assert_eq!(cir(&mut better.order.iter().map(|index| &sizes[*index])).size, least);
        }
    }
}

#[test]
fn expanding_stops_before_it_explodes() {
    let level = |it| format!("!U{it} = !cir.struct<\"union.U{it}\", !U{0}, !U{0}>\n", it - 1);
    let cir = "!U0 = !cir.int<s, 32>\n".to_owned() + &(1..64).map(level).collect::<String>();
    let options = LayoutOptions::default().with_expand(true).with_record(Some("U63".into()));
    let report = project(&[&cir]).layout(&options).unwrap().to_string();
    assert!(report.contains("too much to expand") && report.lines().count() < 10_000);
}

#[test]
fn the_report_of_accesses_is_what_their_list_displays_as() {
    let fixtures = fixtures::valid();
    let singles = fixtures.iter().map(|it| vec![&*it.text]);
    for files in [vec![A, B], vec![OPTIMISED], vec![DIALECTS, DIALECTS]].into_iter().chain(singles)
    {
        let (project, all) = (project(&files), AccessOptions::default());
        let report = project.access_report(&all).unwrap().to_string();
        assert_eq!(report, project.accesses(&all).unwrap().to_string());
    }
}

#[test]
fn a_record_may_be_named_as_the_keys_of_the_attributes_are() {
    let text = r#"
!0 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!1 = !DICompositeType(tag: DW_TAG_structure_type, name: "size", size: 32, elements: !{!2})
!2 = !DIDerivedType(tag: DW_TAG_member, name: "size", baseType: !0, size: 3, flags: DIFlagBitField)
!3 = !DICompositeType(tag: DW_TAG_union_type, name: "size", size: 32, elements: !{!2})
"#;
    assert_eq!(names(&project(&[text])), ["size", "size.1"]);
}

#[test]
fn a_function_that_runs_into_the_next_is_an_error() {
    let broken = A.replacen("\n}", "", 1);
    let errors = circlet::import(&broken, &TargetOptions::default()).unwrap_err();
    assert_has(&errors[0].message, "expected `}` to end this function");
    assert_eq!(Some(errors[0].primary.span.start as usize), broken.find("define "));
}
