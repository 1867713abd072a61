//! Imported records have clang's names, offsets and sizes, straight from the LLVM IR and from the
//! CIR that `import` prints. clang's own record layout dump is the judge.

use std::collections::BTreeMap;
use std::fmt::Write;

use circlet::{ByteStatus, MemberPath, Resolver, TargetOptions, Verified};
use fastrand::Rng;

use crate::random_records::{CType, Field, Machine, Record, Records, Shapes};
use crate::support::lowering::verified;
use crate::support::size_from_env;
use crate::tools::Scratch;

/// One record of `-fdump-record-layouts`.
#[derive(Debug, Default)]
struct Dumped {
    size: u64,
    align: u64,
    /// The path of each field that is no record, with its first bit and, for a bit-field, its width.
    leaves: Vec<(String, u64, Option<u64>)>,
    /// The name and offset of each base that is listed directly in it.
    bases: Vec<(String, u64)>,
}

fn read_dump(dump: &str) -> BTreeMap<String, Dumped> {
    let mut records = BTreeMap::new();
    for block in dump.split("*** Dumping AST Record Layout").skip(1) {
        let rows = block.split("*** Dumping").next().unwrap().lines();
        let rows: Vec<_> = rows.filter_map(|row| row.split_once(" | ")).collect();
        let number = |key: &str| {
            let rest = block.split_once(key).unwrap().1;
            rest.split([',', ']']).next().unwrap().parse().unwrap()
        };
        let mut record =
            Dumped { size: number("[sizeof="), align: number(" align="), ..Dumped::default() };
        let depth = |text: &str| (text.len() - text.trim_start().len()) / 2;
        let mut prefixes = vec![String::new()];
        for (index, (place, text)) in rows.iter().enumerate().skip(1) {
            if place.trim().is_empty()
                || text.contains("table pointer")
                || text.contains("(vtordisp")
            {
                continue;
            }
            prefixes.truncate(depth(text));
            let prefix = &prefixes[depth(text) - 1];
            let is_empty = text.ends_with(" (empty)");
            let words = text.trim_start().trim_end_matches(" (empty)");
            if words.ends_with("base)") {
                let class = words.split(' ').nth(1).unwrap();
                if depth(text) == 1 {
                    record.bases.push((class.to_owned(), place.trim().parse().unwrap()));
                }
                prefixes.push(format!("{prefix}{class}::"));
                continue;
            }
            let name = words.rsplit(' ').next().unwrap();
            let is_record = (words.starts_with("struct ") || words.starts_with("union "))
                && !words.contains(['*', '[']);
            if is_record || is_empty || depth(rows[index + 1].1) > depth(text) {
                prefixes.push(if name.is_empty() {
                    prefix.clone()
                } else {
                    format!("{prefix}{name}.")
                });
            } else if !name.is_empty() {
                let (byte, bits) = place.trim().split_once(':').unwrap_or((place.trim(), ""));
                let bits =
                    bits.split_once('-').map(|(a, b)| [a, b].map(|it| it.parse::<u64>().unwrap()));
                let start = byte.parse::<u64>().unwrap() * 8 + bits.map_or(0, |[first, _]| first);
                // An array of records may start with padding, or hold nothing.
                if !(words.contains("struct ") || words.contains("union ")) || words.contains('*') {
                    let width = bits.map(|[first, last]| last - first + 1);
                    record.leaves.push((format!("{prefix}{name}"), start, width));
                }
            }
        }
        let name = rows[0].1.trim_end_matches(" (empty)").rsplit(' ').next().unwrap();
        records.insert(name.to_owned(), record);
    }
    records
}

/// How many records show what debug info leaves unsaid.
#[derive(Debug, Default, PartialEq)]
struct Gaps {
    /// The names of those whose alignment is said to be known, and is wrong.
    misaligned: Vec<String>,
    unknown_alignments: usize,
    unplaced: usize,
}

fn all_members(resolver: &Resolver, record: &str) -> impl Iterator<Item = MemberPath> {
    let at = move |byte| resolver.at(record, byte).unwrap();
    (0..at(0).size).flat_map(move |byte| at(byte).matches)
}

/// Checks the records called `names`.
fn compare(verified: &Verified, names: &[String], dump: &BTreeMap<String, Dumped>) -> Gaps {
    let resolver = Resolver::new(verified);
    let mut gaps = Gaps::default();
    let records = circlet::records(verified);
    for name in names {
        let expected = &dump[name];
        let whole = resolver.at(name, 0).unwrap();
        assert_eq!(whole.size, expected.size, "size of {name}");
        gaps.misaligned
            .extend(whole.known_align.filter(|it| *it != expected.align).map(|_| name.clone()));
        gaps.unknown_alignments += usize::from(whole.known_align.is_none());
        let record = records.iter().find(|it| it.name.as_ref() == Some(name)).unwrap();
        for base in record.members.iter().filter(|it| it.base) {
            let found = (base.name.clone().unwrap(), base.offset);
            assert!(
                expected.bases.contains(&found),
                "{name} has {:?}, not {found:?}",
                expected.bases
            );
        }
        for (path, bit, width) in &expected.leaves {
            let at = resolver.at(name, bit / 8).unwrap();
            let found = at.matches.iter().any(|member| {
                let bits = member.bits.clone();
                member.path.trim_end_matches("[0]") == path
                    && member.offset * 8 + bits.as_ref().map_or(0, |it| it.start) == *bit
                    && bits.map(|bits| bits.end - bits.start) == *width
            });
            // Virtual bases that debug info cannot place are left as bytes with no name.
            if !found && all_members(&resolver, name).any(|it| it.path.contains('#')) {
                // A class may be a base twice, so one path may have several places.
                let is_placed = |it: MemberPath| {
                    expected
                        .leaves
                        .iter()
                        .any(|(path, bit, _)| (path, bit / 8) == (&it.path, it.offset))
                };
                let mut same = all_members(&resolver, name).filter(|it| it.path == *path);
                assert!(same.all(is_placed), "{name}.{path} is misplaced");
                gaps.unplaced += 1;
                break;
            }
            assert!(found && at.status == ByteStatus::Member, "{name}.{path} at bit {bit}:\n{at}");
        }
    }
    gaps
}

/// Compiles `source` and compares both forms of the import.
fn check_source(clang: &str, flags: &[&str], source: &str, names: &[String]) -> Gaps {
    let scratch = Scratch::new();
    let fixed =
        ["-w", "-g", "-S", "-emit-llvm", "-Xclang", "-fdump-record-layouts", "-o", "x.ll", "-"];
    let dump = read_dump(&scratch.run(clang, &[flags, &fixed].concat(), source));
    let ir = scratch.read("x.ll");
    let imported = circlet::import(&ir, &TargetOptions::default()).unwrap();
    let cir = imported.to_cir().to_string();
    let reread = verified(&cir);
    assert_eq!(reread.warnings().len(), 0, "{}", reread.warnings());
    let gaps = compare(imported.records(), names, &dump);
    assert_eq!(compare(&reread, names, &dump), gaps);
    gaps
}

#[test]
#[ignore = "needs LLVM 22"]
fn c_records_equal_clangs() {
    let triples = ["x86_64-linux-gnu", "i386-linux-gnu", "aarch64-linux-gnu", "s390x-linux-gnu"];
    for (seed, triple) in triples.into_iter().enumerate() {
        for packed in [true, false] {
            let shapes = Shapes { packed, front_end_layout: packed, ..Shapes::DIRECT };
            let records = Records::generate(
                seed as u64,
                size_from_env("CIRCLET_RECORDS", 100),
                shapes,
                &Machine::new(triple),
            );
            let names: Vec<_> = (0..records.all.len()).map(|index| format!("R{index}")).collect();
            // A variable shows its record's alignment. A pointer leaves only the layout to go by.
            for declarator in ["v", "*p"] {
                let mut source = records.c();
                (0..names.len()).for_each(|it| {
                    _ = writeln!(source, "{} {declarator}{it};", records.c_name(it))
                });
                let mut gaps =
                    check_source("clang-22", &["-xc", "-target", triple], &source, &names);
                println!(
                    "{triple}, packing {packed}, {declarator}: {} records, {gaps:?}",
                    names.len()
                );
                // On s390x every global is aligned to 2, which hides an alignment of 1.
                if declarator == "v" && !triple.starts_with("s390x") {
                    assert_eq!(gaps.unknown_alignments, 0);
                } else {
                    let record = |name: &String| &records.all[name[1..].parse::<usize>().unwrap()];
                    gaps.misaligned.retain(|name| !has_unnamed_bitfield(&records, record(name)));
                }
                assert_eq!((gaps.misaligned, gaps.unplaced), (vec![], 0));
            }
        }
    }
}

/// Debug info leaves those out, so they can pass for padding.
fn has_unnamed_bitfield(records: &Records, record: &Record) -> bool {
    fn held(ty: &CType) -> Option<usize> {
        match ty {
            CType::Array(element, _) => held(element),
            CType::Record(index) => Some(*index),
            _ => None,
        }
    }
    record.fields.iter().any(|field| match field {
        Field::Bitfield { name, .. } => name.is_none(),
        Field::Unit { .. } => false,
        Field::Anonymous(inner) => has_unnamed_bitfield(records, inner),
        Field::Plain { ty, .. } | Field::Flexible { element: ty, .. } => {
            held(ty).is_some_and(|index| has_unnamed_bitfield(records, &records.all[index]))
        }
    })
}

/// Each record comes with constants that hold clang's offset of `a[1]` and size of one atomic.
#[test]
#[ignore = "needs LLVM 22"]
fn arrays_of_atomics_have_clangs_stride() {
    let mut rng = Rng::with_seed(3);
    let mut source = String::new();
    let count = size_from_env("CIRCLET_RECORDS", 40);
    for index in 0..count {
        let (scalar, length) = (rng.choice(["char", "short", "float"]).unwrap(), rng.u32(1..10));
        let pack = rng.choice(["", "", "", "1", "2"]).unwrap();
        let ty = rng.choice([format!("_Atomic struct V{index}"), format!("T{index}")]).unwrap();
        let (bounds, second) = rng.choice([("[3]", "[1]"), ("[2][2]", "[1][0]")]).unwrap();
        _ = writeln!(
            source,
            "struct V{index} {{ {scalar} v[{length}]; }}; typedef _Atomic(struct V{index}) T{index};\n\
             #pragma pack({pack})\nstruct R{index} {{ char c; {ty} a{bounds}; {ty} one; char last; }} r{index};\n#pragma pack()\n\
             int at{index} = __builtin_offsetof(struct R{index}, a{second}), one{index} = sizeof r{index}.one;"
        );
    }
    for triple in [
        "x86_64-linux-gnu",
        "i386-linux-gnu",
        "thumbv7em-none-eabi",
        "armv7-linux-gnueabihf",
        "riscv32",
    ] {
        let flags = ["-xc", "-w", "-target", triple, "-g", "-S", "-emit-llvm", "-o-", "-"];
        let ir = Scratch::new().run("clang-22", &flags, &source);
        let constant = |name: String| -> u64 {
            let line = ir.split_once(&format!("@{name} = ")).unwrap().1;
            line.split_once("i32 ").unwrap().1.split(',').next().unwrap().parse().unwrap()
        };
        let imported = circlet::import(&ir, &TargetOptions::default()).unwrap();
        let (resolver, records) =
            (Resolver::new(imported.records()), circlet::records(imported.records()));
        for index in 0..count {
            let name = format!("R{index}");
            let at = resolver.at(&name, constant(format!("at{index}"))).unwrap();
            assert!(
                ["a[1].v[0]", "a[1][0].v[0]"].contains(&&*at.matches[0].path),
                "{triple}: {at}"
            );
            assert_eq!(at.status, ByteStatus::Member);
            let record = records.iter().find(|it| it.name.as_ref() == Some(&name)).unwrap();
            let one = record.members.iter().find(|it| it.name.as_deref() == Some("one")).unwrap();
            assert_eq!(one.size, constant(format!("one{index}")), "{triple}: {name}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_suggested_order_saves_what_it_says() {
    let shapes = Shapes {
        anonymous: false,
        bitfield_units: false,
        unions: false,
        front_end_layout: true,
        ..Shapes::DIRECT
    };
    let count = size_from_env("CIRCLET_RECORDS", 200);
    let mut records = Records::generate(5, count, shapes, &Machine::new("x86_64-linux-gnu"));
    let layouts = |records: &Records| {
        let mut source = records.c();
        (0..records.all.len()).for_each(|it| _ = writeln!(source, "{} v{it};", records.c_name(it)));
        let ir = Scratch::new().run(
            "clang-22",
            &["-xc", "-w", "-g", "-S", "-emit-llvm", "-o-", "-"],
            &source,
        );
        let all =
            circlet::records(circlet::import(&ir, &TargetOptions::default()).unwrap().records());
        all.into_iter()
            .map(|it| (it.name.as_ref().unwrap()[1..].parse().unwrap(), it))
            .collect::<BTreeMap<usize, _>>()
    };
    let mut promised = Vec::new();
    for (index, info) in layouts(&records) {
        let Some(better) = &info.reordered else { continue };
        let members = better.order.iter().map(|index| &info.members[*index]);
        let names = members
            .flat_map(|it| it.name.iter().chain(it.bitfields.iter().flat_map(|it| &it.name)));
        let field = |wanted: &String| {
            records.all[index].fields.iter().find(|field| match field {
                Field::Plain { name, .. }
                | Field::Flexible { name, .. }
                | Field::Bitfield { name: Some(name), .. } => name == wanted,
                _ => false,
            })
        };
        let fields = names.map(|name| field(name).unwrap().clone()).collect();
        let is_exact = info.members.iter().all(|it| it.bitfields.is_empty())
            && !has_unnamed_bitfield(&records, &records.all[index]);
        promised.push((records.all.len(), better.size, is_exact));
        records.all.push(Record { fields, ..records.all[index].clone() });
    }
    let after = layouts(&records);
    let is_kept = |&(index, size, is_exact): &(usize, u64, bool)| {
        after[&index].size == size || (after[&index].size < size && !is_exact)
    };
    let broken: Vec<_> = promised
        .iter()
        .filter(|it| !is_kept(it))
        .map(|it| (it, after[&it.0].size, &records.all[it.0]))
        .collect();
    println!("{} orders suggested for {count} records", promised.len());
    assert!(broken.is_empty() && promised.len() > count / 20, "{broken:?}");
}

/// Classes `C0`... with bases of every kind, and with static members and methods between fields.
/// One in `virtual_rarity` bases is virtual. `declarator` is `v` for a variable or `*v` for a pointer.
fn random_classes(seed: u64, count: usize, virtual_rarity: u32, declarator: &str) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut source = String::new();
    let mut weights: Vec<u32> = Vec::new();
    for index in 0..count {
        let light = |rng: &mut Rng| {
            rng.choice(index.saturating_sub(30)..index).filter(|other| weights[*other] < 6)
        };
        let mut bases: Vec<_> = (0..rng.u32(..4)).filter_map(|_| light(&mut rng)).collect();
        bases.sort();
        bases.dedup();
        let mut weight = 1 + bases.iter().map(|base| weights[*base]).sum::<u32>();
        let pack = if rng.u32(..10) == 0 { (1 << rng.u32(..4)).to_string() } else { String::new() };
        _ = write!(source, "#pragma pack({pack})\nstruct C{index}");
        for (position, base) in bases.iter().enumerate() {
            let is_virtual = if rng.u32(..virtual_rarity) == 0 { "virtual " } else { "" };
            _ = write!(source, "{} {is_virtual}C{base}", if position == 0 { " :" } else { "," });
        }
        source += " {";
        let fields = if rng.u32(..4) == 0 { 0 } else { rng.u32(1..5) };
        for field in 0..fields {
            let name = format!("m{index}_{field}");
            let scalar = rng.choice(["char", "short", "int", "double", "long double"]).unwrap();
            source += &match (rng.u32(..12), light(&mut rng)) {
                (0, _) => format!(" static int s{field}; char {name};"),
                (1, _) => format!(" unsigned {name} : {};", rng.u32(1..20)),
                (2, _) => format!(" C{index} *(*{name})(C{index} &);"),
                (3, _) => format!(" void (C{index}::*{name})();"),
                (4, _) => format!(" union {{ {scalar} {name}; char {name}c[3]; }};"),
                (5, _) => format!(" virtual void f{name}() {{}} char {name};"),
                (6, _) => format!(" private: {scalar} {name}; public:"),
                (7 | 8, Some(other)) => {
                    weight += weights[other];
                    let overlaps = if rng.bool() { "[[no_unique_address]] " } else { "" };
                    format!(" {overlaps}C{other} {name};")
                }
                _ => format!(" {scalar} {name};"),
            };
        }
        if rng.u32(..3) == 0 {
            _ = write!(source, " C{index}() {{}} C{index} *self();");
        }
        _ = writeln!(source, " }} {declarator}{index};");
        weights.push(weight);
    }
    source
}

#[test]
#[ignore = "needs LLVM 22"]
fn classes_with_bases_equal_clangs() {
    let names: Vec<_> =
        (0..size_from_env("CIRCLET_RECORDS", 150)).map(|index| format!("C{index}")).collect();
    let (windows, packing) = ("--target=x86_64-pc-windows-msvc", "-fpack-struct=4");
    let runs = [
        (6, "v", "-O0"),
        (2, "v", "-O0"),
        (2, "*v", "-O0"),
        (2, "v", packing),
        (2, "*v", packing),
        (2, "v", "-m32"),
        (3, "v", windows),
    ];
    for (seed, (rarity, declarator, flag)) in (7..).zip(runs) {
        let flags = ["-xc++", "-std=c++20", "-fstandalone-debug", flag];
        // Without this, Microsoft's ABI refuses some pointers to members of the class being defined.
        let pragma = "#pragma pointers_to_members(full_generality)\n";
        let source = pragma.to_owned() + &random_classes(seed, names.len(), rarity, declarator);
        let gaps = check_source("clang-22", &flags, &source, &names);
        println!(
            "{} classes, 1 in {rarity} bases virtual, {declarator} {flag}: {gaps:?}",
            names.len()
        );
        assert!(gaps.misaligned.is_empty());
        assert!(declarator == "*v" || flag == windows || gaps.unplaced * 20 <= names.len());
    }
}

const LIBRARY_USER: &str = r#"
#include <iostream>
#include <map>
#include <string>
struct Entry { char tag; std::string name; std::map<std::string, Entry *> children; int count; };
int visit(Entry &entry) {
  Entry copy = entry;
  for (auto &child : copy.children) std::cout << child.first << child.second->count << '\n';
  return entry.count;
}
"#;

#[test]
#[ignore = "needs LLVM 22"]
fn the_standard_library_reads_from_every_clang() {
    let scratch = Scratch::new();
    for clang in ["clang-16", "clang-19", "clang-22"] {
        if std::process::Command::new(clang).arg("--version").output().is_err() {
            assert_ne!(clang, "clang-22");
            println!("skipped {clang}, which is not installed");
            continue;
        }
        check_source(clang, &["-xc++", "-fstandalone-debug"], LIBRARY_USER, &["Entry".into()]);
        for level in ["-O0", "-O2"] {
            let flags = ["-xc++", level, "-g", "-S", "-emit-llvm", "-o-", "-"];
            let ir = scratch.run(clang, &flags, LIBRARY_USER);
            let imported = circlet::import(&ir, &TargetOptions::default()).unwrap();
            let cir = imported.to_cir().to_string();
            let reread = verified(&cir);
            assert_eq!(reread.warnings().len(), 0);
            let resolver = Resolver::new(&reread);
            assert_eq!(resolver.at("Entry", 88).unwrap().matches[0].path, "count");
            let string =
                "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
            assert_eq!(resolver.at(string, 0).map(|it| (it.size, it.align)), Ok((32, 8)));
            let accesses = imported.accesses().unwrap().accesses;
            let counts = accesses.iter().filter(|access| {
                access.record.as_deref() == Some("Entry") && access.path.as_deref() == Some("count")
            });
            assert!(counts.count() >= 2, "{clang} {level}");
        }
    }
}
