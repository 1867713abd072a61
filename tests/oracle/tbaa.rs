//! Derived alias tags, judged by LLVM's own alias analysis and by its optimiser.

mod puns;

use std::fmt::Write;

use circlet::TbaaMode;
use fastrand::Rng;

use crate::random_records::{CType, Class, Field, Machine, Record, Records, Scalar, Shapes};
use crate::support::lowering::lower_to_ir;
use crate::support::size_from_env;
use crate::tools::Scratch;

const TRIPLE: &str = "x86_64-linux-gnu";

#[test]
#[ignore = "needs LLVM 22"]
fn derived_tags_answer_as_clangs_do() {
    let machine = Machine::new(TRIPLE);
    let (mut pairs, mut comparable, mut apart) = (0, 0, 0);
    for seed in 0..size_from_env("CIRCLET_TBAA_PROGRAMS", 2) {
        let records = Records::generate(seed, 8, Shapes::DIRECT, &machine);
        let mut rng = Rng::with_seed(seed);
        let mut places = Vec::new();
        while places.len() < 80 {
            let root = CType::Record(rng.usize(..records.all.len()));
            let place = Place::new(&records, &root, places.len());
            places.extend(place.descend(&mut rng, true));
        }
        let (c, cir) = stores(&records, &places);
        let scratch = Scratch::new();
        let clang = |pointers| {
            let flags = ["-O1", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o-"];
            scratch.run("clang-22", &[&flags[..], &[pointers, "-w", "-xc", "-"]].concat(), &c)
        };
        let ours = lower_to_ir(&cir, TRIPLE, TbaaMode::Derive).unwrap();
        let [ours, finest, plain] = [ours, clang("-fpointer-tbaa"), clang("-fno-pointer-tbaa")]
            .map(|ir| never_alias(&scratch, &ir));

        let all = (0..places.len()).flat_map(|one| (0..one).map(move |other| [one, other]));
        assert_eq!([ours.len(), finest.len(), plain.len()], [all.clone().count(); 3]);
        for (pair, [one, other]) in all.map(|pair| pair.map(|at| &places[at])).enumerate() {
            let what = || {
                format!(
                    "seed {seed}: {}\n{}",
                    [one, other].map(Place::describe).join(" and "),
                    records.c()
                )
            };
            assert!(!ours[pair] || finest[pair] && plain[pair], "unsound, {}", what());
            let [one_type, other_type] = [one, other].map(|it| records.declare(&it.ty, ""));
            let one_cir_type = one_type.contains("long long") != other_type.contains("long long")
                && [one, other].iter().all(|it| it.is_int(64));
            if !(one.is_punned || other.is_punned || one_cir_type) {
                assert_eq!(ours[pair], plain[pair], "imprecise, {}", what());
                comparable += 1;
            }
            pairs += 1;
            apart += usize::from(ours[pair]);
        }
    }
    println!("{pairs} pairs, {apart} of them no-alias; {comparable} must equal clang's, and do");
    assert!(apart > pairs / 10 && comparable > pairs / 2);
}

/// One function that stores to each place. Calls supply the pointers, so that it has no other store.
fn stores(records: &Records, places: &[Place]) -> (String, String) {
    let [mut c_head, mut c_body, mut cir_head, mut cir_body] = [const { String::new() }; 4];
    for (n, place) in places.iter().enumerate() {
        let (root, ty) = (records.op_type(&place.root), records.op_type(&place.ty));
        let pointer = records.declare(&place.root, &format!("*get{n}(void)"));
        let value = records.declare(&place.ty, &format!("value{n}"));
        _ = writeln!(c_head, "{pointer}; extern {value};\n#define p{n} get{n}()");
        _ = writeln!(c_body, "{} = value{n};", place.c);
        _ = writeln!(cir_head, "cir.func private @get{n}() -> !cir.ptr<{root}>");
        _ = writeln!(cir_body, "%p{n} = cir.call @get{n}() : () -> !cir.ptr<{root}>");
        _ = writeln!(cir_body, "%value{n} = cir.const #cir.undef : {ty}");
        cir_body += &place.store(&format!("%value{n}"));
    }
    (
        format!("{}{c_head}void f(void) {{\n{c_body}}}\n", records.c()),
        format!(
            "{}module {{\n{cir_head}cir.func @f() {{\n{cir_body}cir.return\n}}\n}}\n",
            records.cir()
        ),
    )
}

/// For each store and each store before it, whether the tags alone keep them apart.
fn never_alias(scratch: &Scratch, ir: &str) -> Vec<bool> {
    let command = "opt-22 -disable-output -aa-pipeline=tbaa -passes=aa-eval \
                   -evaluate-aa-metadata -print-no-aliases -print-may-aliases 2>&1";
    let report = scratch.run("sh", &["-c", command], ir);
    let pairs = report.lines().filter(|line| line.matches(" store ").count() == 2);
    pairs.map(|line| line.contains("NoAlias")).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn punning_programs_print_the_same_when_optimised() {
    const FUNCTIONS: usize = 25;
    let mut machine = Machine::new(TRIPLE);
    machine.scalars.retain(|it| matches!(it.class, Class::Int | Class::Float) && it.bits <= 64);
    let shapes =
        Shapes { most_fields: 3, unions: true, packed: true, anonymous: true, ..Shapes::default() };
    for seed in 0..size_from_env("CIRCLET_TBAA_PROGRAMS", 2) {
        let mut records = Records::generate(seed, FUNCTIONS, shapes, &machine);
        records.all.iter_mut().skip(2).step_by(2).for_each(|record| record.is_union = true);
        let mut rng = Rng::with_seed(seed);
        let functions: String = (0..FUNCTIONS).map(|n| punning(&records, n, &mut rng)).collect();
        let cir = format!("!u64 = !cir.int<u, 64>\n{}module {{\n{functions}}}\n", records.cir());
        let runs: String = (0..FUNCTIONS).map(|n| format!("RUN(f{n}) ")).collect();

        let scratch = Scratch::new();
        let lowered = lower_to_ir(&cir, TRIPLE, TbaaMode::Derive).unwrap();
        assert!(lowered.contains("!tbaa"));
        scratch.write("lowered.ll", &lowered);
        scratch.write("main.c", &format!("{PUNNING_DRIVER}int main(void) {{ {runs} }}\n"));
        let [plain, optimised] =
            ["-O0", "-O2"].map(|level| scratch.build_and_run(&[level, "lowered.ll", "main.c"]));
        assert_eq!(plain.lines().count(), FUNCTIONS);
        assert_eq!(plain, optimised, "seed {seed}");
    }
}

const PUNNING_DRIVER: &str = r#"
int printf(const char *, ...);
#define RUN(f) { \
  unsigned long f(void *, void *, void *); \
  static _Alignas(16) unsigned char object[1 << 16]; \
  printf("%lx\n", f(object, object, object)); }
"#;

/// A function that reads and writes record `n` through two pointers and through a char pointer,
/// which its caller makes all the same, and hashes what it reads.
fn punning(records: &Records, n: usize, rng: &mut Rng) -> String {
    let mut body = String::from("%hash0 = cir.const #cir.int<0> : !u64\n");
    let mut hashes = 0;
    for step in 0..60 {
        let (root, parameter) = match rng.usize(..5) {
            0 => (CType::Scalar(byte()), 2),
            _ => (CType::Record(n), rng.usize(..2)),
        };
        let start = Place { address: format!("%p{parameter}"), ..Place::new(records, &root, step) };
        let Some(mut place) = start.descend(rng, false) else { continue };
        let CType::Scalar(scalar) = place.ty.clone() else { continue };
        if parameter == 2 {
            place.stride(rng.u32(..8));
        } else if rng.u32(..6) == 0 {
            place.cast(CType::Scalar(byte()));
            place.stride(rng.u32(..scalar.bits / 8));
        }
        let (ty, next) = (records.op_type(&place.ty), hashes + 1);
        let is_int = ty.starts_with("!cir.int");
        if is_int && rng.bool() {
            _ = writeln!(
                body,
                "{}%read{step} = cir.load align(1) {} : !cir.ptr<{ty}>, {ty}
                 %wide{step} = cir.cast integral %read{step} : {ty} -> !u64
                 %prime{step} = cir.const #cir.int<1000003> : !u64
                 %mixed{step} = cir.mul %hash{hashes}, %prime{step} : !u64
                 %hash{next} = cir.add %mixed{step}, %wide{step} : !u64",
                place.ops, place.address
            );
            hashes = next;
        } else {
            let number = rng.u32(1..128);
            let value = if is_int { format!("int<{number}>") } else { format!("fp<{number}.25>") };
            _ = writeln!(body, "%value{step} = cir.const #cir.{value} : {ty}");
            body += &place.store(&format!("%value{step}"));
        }
    }
    let params =
        format!("%p0: !cir.ptr<!R{n}>, %p1: !cir.ptr<!R{n}>, %p2: !cir.ptr<{}>", byte().cir);
    format!("cir.func @f{n}({params}) -> !u64 {{\n{body}cir.return %hash{hashes} : !u64\n}}\n")
}

fn byte() -> Scalar {
    Scalar { c: "unsigned char".into(), cir: "!cir.int<u, 8>".into(), bits: 8, class: Class::Int }
}

/// An lvalue that starts at the pointer `pN`, in both languages.
struct Place<'a> {
    records: &'a Records,
    number: usize,
    root: CType,
    ty: CType,
    c: String,
    /// The ops that compute `address`.
    ops: String,
    address: String,
    /// It is cast, or steps out of a member. clang still trusts the type or path; circlet does not.
    is_punned: bool,
}

impl<'a> Place<'a> {
    fn new(records: &'a Records, root: &CType, number: usize) -> Self {
        let (c, address) = (format!("(*p{number})"), format!("%p{number}"));
        let (root, ty) = (root.clone(), root.clone());
        Self { records, number, root, ty, c, ops: String::new(), address, is_punned: false }
    }

    fn describe(&self) -> String {
        format!("{} from {}", self.c, self.records.declare(&self.root, "*"))
    }

    fn is_int(&self, width: u32) -> bool {
        matches!(self.ty, CType::Scalar(Scalar { class: Class::Int, bits, .. }) if bits == width)
    }

    /// Goes down to a random scalar, unless it meets something that no plain store writes. With
    /// `detours`, it may start further in, or step or cast a pointer on the way.
    fn descend(mut self, rng: &mut Rng, detours: bool) -> Option<Self> {
        loop {
            match (&self.ty, if detours { rng.u32(..30) } else { u32::MAX }) {
                (CType::Array(..) | CType::Complex(_), _) => {}
                (ty, 0..4) => self = Self::new(self.records, ty, self.number),
                (_, 4) => self.stride(1),
                (_, 5) => self.cast(CType::Record(rng.usize(..self.records.all.len()))),
                _ => {}
            }
            match self.ty.clone() {
                CType::Record(index) => {
                    self.member(&self.records.all[index], &format!("!R{index}"), rng)?;
                }
                CType::Array(element, length) => self.element(*element, length.max(1), rng),
                CType::Scalar(_) | CType::Pointer(_) | CType::Vector(..) => return Some(self),
                CType::Complex(_) => return None,
            }
        }
    }

    fn member(&mut self, record: &Record, record_type: &str, rng: &mut Rng) -> Option<()> {
        let position = rng.choice(0..record.fields.len())?;
        let before = Record { fields: record.fields[..position].to_vec(), ..record.clone() };
        let index = self.records.cir_members(&before).len();
        let member_type = self.records.outside_body(&self.records.cir_members(record)[index].ty);
        self.define(|base| {
            format!(
                "cir.get_member {base}[{index}] {{name = \"m\"}} : \
                 !cir.ptr<{record_type}> -> !cir.ptr<{member_type}>"
            )
        });
        let (name, ty) = match &record.fields[position] {
            Field::Plain { name, ty, .. } => (name, ty.clone()),
            Field::Flexible { name, element } => (name, CType::Array(element.clone().into(), 0)),
            Field::Anonymous(inner) => return self.member(inner, &member_type, rng),
            Field::Unit { .. } | Field::Bitfield { .. } => return None,
        };
        (self.c, self.ty) = (format!("{}.{name}", self.c), ty);
        Some(())
    }

    fn element(&mut self, element: CType, length: u32, rng: &mut Rng) {
        let (array, inner) =
            (self.pointer(), format!("!cir.ptr<{}>", self.records.op_type(&element)));
        let at = rng.u32(..length);
        let index = self.index(at);
        if rng.bool() {
            self.define(|base| {
                format!("cir.get_element {base}[{index} : !cir.int<s, 32>] : {array} -> {inner}")
            });
        } else {
            self.define(|base| format!("cir.cast array_to_ptrdecay {base} : {array} -> {inner}"));
            self.define(|base| stride(base, &index, &inner));
        }
        (self.c, self.ty) = (format!("{}[{at}]", self.c), element);
    }

    fn stride(&mut self, by: u32) {
        let (index, pointer) = (self.index(by), self.pointer());
        self.define(|base| stride(base, &index, &pointer));
        self.c = format!("(*(&{} + {by}))", self.c);
        self.is_punned |= self.c.contains('.');
    }

    fn cast(&mut self, ty: CType) {
        let from = self.pointer();
        self.c = format!("(*({}) &{})", self.records.declare(&ty, "*"), self.c);
        (self.ty, self.is_punned) = (ty, true);
        let to = self.pointer();
        self.define(|base| format!("cir.cast bitcast {base} : {from} -> {to}"));
    }

    fn store(&self, value: &str) -> String {
        let (ty, pointer) = (self.records.op_type(&self.ty), self.pointer());
        format!("{}cir.store align(1) {value}, {} : {ty}, {pointer}\n", self.ops, self.address)
    }

    fn pointer(&self) -> String {
        format!("!cir.ptr<{}>", self.records.op_type(&self.ty))
    }

    fn index(&mut self, value: u32) -> String {
        self.push(&format!("cir.const #cir.int<{value}> : !cir.int<s, 32>"))
    }

    /// Moves the address by one op.
    fn define(&mut self, op: impl FnOnce(&str) -> String) {
        self.address = self.push(&op(&self.address));
    }

    fn push(&mut self, op: &str) -> String {
        let name = format!("%step{}_{}", self.number, self.ops.len());
        _ = writeln!(self.ops, "{name} = {op}");
        name
    }
}

fn stride(base: &str, index: &str, pointer: &str) -> String {
    format!("cir.ptr_stride {base}, {index} : ({pointer}, !cir.int<s, 32>) -> {pointer}")
}
