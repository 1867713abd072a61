//! `accesses` on LLVM IR finds the member that generated C names, and never another.

use std::fmt::Write;

use circlet::{Access, AccessKind, Resolution, TargetOptions};
use fastrand::Rng;

use crate::random_records::{CType, Field, Machine, Record, Records, Shapes};
use crate::support::size_from_env;
use crate::tools::Scratch;

/// A function that makes one access of interest, as the last of its kind.
struct Case {
    kind: AccessKind,
    record: String,
    path: String,
    /// The path goes through a union, whose alternatives may compile to the very same IR.
    has_union: bool,
}

struct Walk<'a> {
    records: &'a Records,
    rng: &'a mut Rng,
    path: String,
    has_union: bool,
    indices: usize,
}

impl<'a> Walk<'a> {
    /// Goes down to a random scalar. Gives the record that it points to, if it does.
    fn record(&mut self, record: &'a Record) -> Option<Option<usize>> {
        self.has_union |= record.is_union;
        let (name, ty) = match self.rng.choice(&record.fields)? {
            Field::Anonymous(inner) => return self.record(inner),
            Field::Plain { name, ty, .. } => (name.clone(), Some(ty)),
            Field::Flexible { name, element } => {
                (format!("{name}[{}]", self.index(9)), Some(element))
            }
            Field::Unit { fields, .. } => (self.rng.choice(fields)?.0.clone(), None),
            Field::Bitfield { name, .. } => (name.clone()?, None),
        };
        _ = write!(self.path, ".{name}");
        ty.map_or(Some(None), |ty| self.ty(ty))
    }

    fn ty(&mut self, ty: &'a CType) -> Option<Option<usize>> {
        match ty {
            CType::Array(element, length) => {
                let index = self.index(*length);
                _ = write!(self.path, "[{index}]");
                self.ty(element)
            }
            CType::Record(index) => self.record(&self.records.all[*index]),
            CType::Pointer(pointee) => Some(*pointee),
            _ => Some(None),
        }
    }

    fn index(&mut self, length: u32) -> String {
        if self.rng.bool() {
            return self.rng.u32(..length).to_string();
        }
        self.indices += 1;
        ["i", "j", "k"][self.indices % 3].to_owned()
    }
}

fn generate(seed: u64, count: usize) -> (String, Vec<Case>) {
    let shapes = Shapes { vectors: false, complex: false, bit_ints: false, ..Shapes::DIRECT };
    let shapes = Shapes { front_end_layout: seed % 2 == 1, ..shapes };
    let mut machine = Machine::new("x86_64-linux-gnu");
    // Older clangs pass `__int128` through memory, which would hide the access among others.
    machine.scalars.retain(|scalar| scalar.bits < 128);
    let records = Records::generate(seed, 60, shapes, &machine);
    let mut rng = Rng::with_seed(seed);
    let mut source = records.c() + "void escape(void *);\n";
    for index in 0..records.all.len() {
        _ = writeln!(source, "{0} g{index}; {0} *h{index};", records.c_name(index));
    }
    let mut cases = Vec::new();
    while cases.len() < count {
        let root = rng.usize(..records.all.len());
        let is_flexible = matches!(records.all[root].fields.last(), Some(Field::Flexible { .. }));
        let mut expression = match rng.u32(..if is_flexible { 3 } else { 8 }) {
            0 | 1 => "(*p)".to_owned(),
            2 => format!("(*h{root})"),
            3 => "p[n]".to_owned(),
            4 => "p[2]".to_owned(),
            5 => "local".to_owned(),
            6 => "locals[n]".to_owned(),
            _ => format!("g{root}"),
        };
        let name = records.c_name(root);
        let setup = match expression.as_str() {
            "local" => format!("{name} local; escape(&local);"),
            "locals[n]" => format!("{name} locals[3]; escape(locals);"),
            _ => String::new(),
        };
        let mut record = root;
        let found = loop {
            let path = String::new();
            let mut walk =
                Walk { records: &records, rng: &mut rng, path, has_union: false, indices: 0 };
            let Some(pointee) = walk.record(&records.all[record]) else { break None };
            let (path, has_union) = (walk.path, walk.has_union);
            expression += &path;
            match pointee.filter(|_| rng.u32(..4) > 0) {
                Some(next) => (record, expression) = (next, format!("(*{expression})")),
                None => break Some((path, has_union)),
            }
        };
        let Some((path, has_union)) = found else { continue };
        let kind = if rng.bool() { AccessKind::Load } else { AccessKind::Store };
        let ty = format!("__typeof__(({{ {setup} {expression} + 0; }}))");
        let header = format!("void f{}({name} *p, long n, long i, int j, unsigned k)", cases.len());
        // The value passes through calls, so that only the access itself touches memory.
        let statement = match kind {
            AccessKind::Load => format!("void take{0}({ty}); take{0}({expression});", cases.len()),
            AccessKind::Store => {
                format!("{ty} give{0}(void); {expression} = give{0}();", cases.len())
            }
        };
        _ = writeln!(
            source,
            "{header} {{ {setup} {statement} escape({}); }}",
            match setup.is_empty() {
                true => "0",
                false if setup.contains("locals") => "locals",
                false => "&local",
            }
        );
        let path = ["[i]", "[j]", "[k]"]
            .iter()
            .fold(path[1..].to_owned(), |path, it| path.replace(it, "[?]"));
        cases.push(Case { kind, record: format!("R{record}"), path, has_union });
    }
    (source, cases)
}

/// Whether `answer` is true of an access to `path`. An index into an array of one element moves
/// the address just as one into the array around it does, and can only be 0.
fn names(answer: &str, path: &str) -> bool {
    let same = |(ours, theirs): (&str, &str)| {
        let (Some((ours, rest)), Some((theirs, other))) =
            (ours.split_once(']'), theirs.split_once(']'))
        else {
            return ours == theirs;
        };
        let is_open = (ours == "?" && path.contains('?')) || (ours, theirs) == ("0", "?");
        rest == other && (ours == theirs || is_open)
    };
    answer.split('[').count() == path.split('[').count()
        && answer.split('[').zip(path.split('[')).all(same)
}

#[derive(Debug, Default)]
struct Tally {
    resolved: usize,
    /// The right member is listed among the alternatives of a union.
    in_union: usize,
    open: usize,
}

fn judge(case: &Case, access: &Access, tally: &mut Tally) -> Result<(), ()> {
    let is_listed = access.members.iter().any(|member| names(&member.path, &case.path));
    let is_record = access.record.as_ref() == Some(&case.record);
    *match access.resolution {
        Resolution::Member if is_record && names(access.path.as_ref().unwrap(), &case.path) => {
            &mut tally.resolved
        }
        Resolution::Ambiguous if is_record && is_listed && case.has_union => &mut tally.in_union,
        Resolution::Ambiguous | Resolution::Several if is_record && is_listed => &mut tally.open,
        Resolution::Unresolved => &mut tally.open,
        // A tag shows only the innermost struct of an array, and that is all that is then known.
        Resolution::Member
            if case.path.ends_with(&format!("].{}", access.path.as_ref().unwrap()))
                && access.tbaa.as_ref().map(|it| &it.base) == access.record.as_ref() =>
        {
            &mut tally.open
        }
        _ => return Err(()),
    } += 1;
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn generated_accesses_resolve_and_none_is_wrong() {
    let count = size_from_env("CIRCLET_ACCESSES", 300);
    let clang = std::env::var("CIRCLET_CLANG").unwrap_or("clang-22".into());
    let scratch = Scratch::new();
    for level in ["-O0", "-O2"] {
        let mut tally = Tally::default();
        let mut wrong = Vec::new();
        for seed in 0..count / 150 {
            let (source, cases) = generate(seed, 150);
            let flags = ["-xc", "-w", level, "-g", "-S", "-emit-llvm", "-o-", "-"];
            let ir = scratch.run(&clang, &flags, &source);
            let imported = circlet::import(&ir, &TargetOptions::default()).unwrap();
            let accesses = imported.accesses().unwrap().accesses;
            for (index, case) in cases.iter().enumerate() {
                let function = format!("f{index}");
                let is_it = |it: &&Access| it.function == function && it.kind == case.kind;
                let access = accesses.iter().rfind(is_it).unwrap();
                let open = tally.open;
                let verdict = judge(case, access, &mut tally);
                let body = ir.split(&format!("@{function}(")).nth(1).unwrap();
                let report = || {
                    let body = body.split("\n}").next().unwrap();
                    format!("seed {seed}: {}.{}\n{access:?}\n{body}", case.record, case.path)
                };
                if verdict.is_err() || (level == "-O0" && tally.open > open) {
                    wrong.push(report());
                } else if tally.open > open {
                    println!("open, {}", report());
                }
            }
        }
        println!("{clang} {level}: {tally:?}, {} wrong", wrong.len());
        assert!(wrong.is_empty(), "{}", wrong[..wrong.len().min(5)].join("\n\n"));
        assert!(tally.open * 20 <= tally.resolved + tally.in_union + tally.open);
    }
}

/// What follows a header is reached by a step past it and a cast, and is no member of it.
#[test]
#[ignore = "needs LLVM 22"]
fn a_payload_is_no_member_of_its_header() {
    let shapes =
        Shapes { flexible_arrays: false, empty: false, front_end_layout: true, ..Shapes::DIRECT };
    let records = Records::generate(1, 60, shapes, &Machine::new("x86_64-linux-gnu"));
    let (mut rng, mut source) = (Rng::with_seed(1), records.c());
    // These are reached with no instruction of their own, just as a cast is.
    fn is_like_a_cast(record: &Record) -> bool {
        let fills_bytes = |width: u32| width >= 8 && width.is_power_of_two();
        record.is_union
            || record.fields.iter().any(|field| match field {
                Field::Bitfield { width, .. } => fills_bytes(*width),
                Field::Unit { fields, .. } => fills_bytes(fields[0].1),
                _ => false,
            })
    }
    let headers: Vec<_> =
        (0..records.all.len()).filter(|it| !is_like_a_cast(&records.all[*it])).collect();
    let count = size_from_env("CIRCLET_ACCESSES", 300);
    source += "struct Item { int key; float value; };\n";
    for index in 0..count {
        let header = records.c_name(*rng.choice(&headers).unwrap());
        let ty = rng.choice(["char", "short", "int", "long", "float", "double", "void *"]).unwrap();
        let start =
            rng.choice(["(h + 1)", "(&h[2])", "((char *)h + sizeof *h)", "(h - 1)"]).unwrap();
        let at =
            rng.choice(["0", "0", "1", "2", "i"]).filter(|_| start != "(h - 1)").unwrap_or("0");
        let statement = match rng.u32(..6) {
            0 => format!("{ty} *data = ({ty} *){start}; data[{at}] = v;"),
            1 => format!("(({ty} *){start})[{at}] = v;"),
            2 => format!("return (({ty} *){start})[{at}];"),
            3 if start != "(h - 1)" => format!("((struct Item *){start})[{at}].value = 1;"),
            4 => format!(
                "__builtin_memcpy({start}, &v, sizeof *h == sizeof v ? sizeof v - 1 : sizeof v);"
            ),
            _ => format!("__builtin_memset({start}, 1, i);"),
        };
        _ = writeln!(
            source,
            "{ty} f{index}({header} *h, long i, {ty} v) {{ if (sizeof *h >= 8) {{ {statement} }} return v; }}"
        );
    }
    for flags in [&["-O0"][..], &["-O2"], &["-O2", "-fno-strict-aliasing"]] {
        let fixed = ["-xc", "-w", "-g", "-S", "-emit-llvm", "-o-", "-"];
        let ir = Scratch::new().run("clang-22", &[flags, &fixed].concat(), &source);
        let accesses =
            circlet::import(&ir, &TargetOptions::default()).unwrap().accesses().unwrap().accesses;
        let names_header = |it: &&Access| {
            it.resolution != Resolution::Unresolved
                && it.record.as_ref().is_some_and(|it| it != "Item")
        };
        let line =
            |it: &Access| source.lines().nth(it.location.as_ref().unwrap().line as usize - 1);
        let wrong: Vec<_> = accesses.iter().filter(names_header).map(|it| (line(it), it)).collect();
        println!(
            "{flags:?}: {} accesses in {count} functions, {} wrong",
            accesses.len(),
            wrong.len()
        );
        assert!(
            wrong.is_empty() && accesses.len() > count / 2,
            "{:#?}",
            &wrong[..wrong.len().min(3)]
        );
    }
}

const COPIES: &str = r#"
struct In { int a, b, c, d, e; };
struct S { int n; struct In in; char name[40]; struct In all[4]; long last; } g;
void assign(struct S *s, struct In *other) { s->in = *other; }
void element(struct S *s, long i) { s->all[i] = g.in; }
void part(struct S *s) { __builtin_memset(s->name, 1, 21); }
void counted(struct S *s, long n) { __builtin_memmove(s->name, g.name, n); }
void two(struct S *s) { __builtin_memset((char *)s + 4, 0, 60); }
void add(struct S *s) { __atomic_fetch_add(&s->in.b, 1, __ATOMIC_SEQ_CST); }
void swap(struct S *s) { __sync_val_compare_and_swap(&s->last, 1, 2); }
"#;

#[test]
#[ignore = "needs LLVM 22"]
fn clangs_copies_and_atomics_name_their_members() {
    let expected = [
        "assign: Load In., Store S.in",
        "element: Load S.in, Store S.all[?]",
        "part: Store S.name",
        "counted: Load S.name[0], Store S.name[0]",
        "two: Store S.in+name",
        "add: Load S.in.b, Store S.in.b",
        "swap: Load S.last, Store S.last",
    ];
    let describe = |access: &Access| {
        let paths = access.path.iter().chain(access.members.iter().map(|member| &member.path));
        let paths = paths.cloned().collect::<Vec<_>>().join("+");
        format!("{:?} {}.{paths}", access.kind, access.record.as_deref().unwrap_or("?"))
    };
    for level in ["-O0", "-O2"] {
        let flags = ["-xc", level, "-g", "-S", "-emit-llvm", "-o-", "-"];
        let ir = Scratch::new().run("clang-22", &flags, COPIES);
        let imported = circlet::import(&ir, &TargetOptions::default()).unwrap();
        let mut accesses = imported.accesses().unwrap().accesses;
        accesses.retain(|access| access.op.is_some());
        let found = accesses.chunk_by(|a, b| a.function == b.function).map(|all| {
            format!(
                "{}: {}",
                all[0].function,
                all.iter().map(describe).collect::<Vec<_>>().join(", ")
            )
        });
        assert_eq!(found.collect::<Vec<_>>(), expected, "{level}");
    }
}
