//! A batch of generated signatures, as C and as CIR whose functions call each other.

use std::fmt::Write;

use circlet::Emit;
use fastrand::Rng;

use super::declaration::{Declaration, declaration};
use super::values::{self, C_MACROS, CIR_TYPES, Value};
use crate::random_records::{Class, Machine, Records, Shapes};
use crate::support::lowering::{on, options, try_lower};
use crate::tools::Scratch;

pub const SIGNATURES_PER_BATCH: usize = 100;

pub struct Signature {
    /// Each indexes [`Batch::values`]. The last is the result.
    types: Vec<usize>,
    /// How many arguments come before the `...`, if there is one.
    fixed: Option<usize>,
}

impl Signature {
    fn args(&self) -> &[usize] {
        &self.types[..self.types.len() - 1]
    }

    fn params(&self) -> &[usize] {
        &self.args()[..self.fixed.unwrap_or(self.args().len())]
    }

    fn result(&self) -> usize {
        self.types[self.types.len() - 1]
    }

    fn param_list(&self, param: impl Fn(usize, usize) -> String) -> String {
        let params = self.params().iter().enumerate().map(|(at, ty)| param(at, *ty));
        params.chain(self.fixed.map(|_| "...".into())).collect::<Vec<_>>().join(", ")
    }
}

/// For signature `n`, C defines `cn` and CIR defines `cirn`. Each stores its arguments and returns
/// a stored value, and the other language calls it. Slot `k` of `sent` and `got` is for argument
/// `k`, and the next slot for the result.
pub struct Batch {
    records: Records,
    values: Vec<Value>,
    signatures: Vec<Signature>,
    /// The target feature that every function has.
    pub feature: Option<&'static str>,
    is_cxx: bool,
}

impl Batch {
    pub fn generate(seed: u64, machine: &Machine) -> Self {
        Self::generate_with(seed, machine, false, |_, _| true)
    }

    /// Only a value that `may_be_variadic` follows a `...`.
    pub fn generate_with(
        seed: u64,
        machine: &Machine,
        is_cxx: bool,
        may_be_variadic: impl Fn(&Records, &Value) -> bool,
    ) -> Self {
        // Small records, often of floats, are where the conventions have most to say.
        let mut machine = machine.clone();
        let floats = machine.scalars.iter().filter(|it| it.class == Class::Float).cloned();
        let floats: Vec<_> = floats.collect();
        (0..[4, 1, 20][seed as usize % 3]).for_each(|_| machine.scalars.extend(floats.clone()));
        let shapes = Shapes {
            most_fields: 2 + seed as usize % 2,
            empty: !is_cxx,
            flexible_arrays: !is_cxx,
            ..Shapes::DIRECT
        };
        let records = Records::generate(seed, 150, shapes, &machine);

        let values = values::all(&records, is_cxx);
        let is_variadic = |value: &Value| value.is_variadic && may_be_variadic(&records, value);

        let mut rng = Rng::with_seed(seed);
        let signature = |_| {
            let count = rng.usize(1..=14);
            let fixed = (rng.u32(..3) == 0).then(|| rng.usize(1..=count));
            let pick = |at: usize| loop {
                let ty = rng.usize(..values.len());
                if fixed.is_none_or(|it| !(it..count).contains(&at)) || is_variadic(&values[ty]) {
                    break ty;
                }
            };
            Signature { types: (0..=count).map(pick).collect(), fixed }
        };
        let signatures = (0..SIGNATURES_PER_BATCH).map(signature).collect();
        Self { records, values, signatures, feature: None, is_cxx }
    }

    fn each(&self, text: fn(&Self, usize, &Signature) -> String) -> String {
        self.signatures.iter().enumerate().map(|(n, signature)| text(self, n, signature)).collect()
    }

    /// Its types, and the random records that they name.
    pub fn describe(&self, signature: &Signature) -> String {
        let types = signature.types.iter().map(|ty| format!("\n  {}", self.values[*ty].c));
        let mut text = format!("fixed: {:?}{}\n", signature.fixed, types.collect::<String>());
        for (index, record) in
            Vec::from_iter(self.records.c().lines().enumerate()).into_iter().rev()
        {
            if text.contains(&format!(" R{index} ")) {
                _ = writeln!(text, "{record}");
            }
        }
        text
    }

    /// How each function that C defines is declared: by us, and by clang with `flags`.
    pub fn declarations(
        &self,
        flags: &[&str],
    ) -> impl Iterator<Item = (&Signature, [Declaration; 2])> {
        let source = self.in_language(self.c_types() + &self.each(Self::c_use));
        let language = if self.is_cxx { "-xc++" } else { "-xc" };
        let common = [
            "-target",
            &self.records.machine.triple,
            "-w",
            "-S",
            "-emit-llvm",
            "-o-",
            language,
            "-",
        ];
        let clangs = Scratch::new().run("clang-22", &[flags, &common].concat(), &source);
        let ours = self.lowered(Emit::LlvmIr);
        self.signatures.iter().enumerate().map(move |(index, signature)| {
            (signature, [&ours, &clangs].map(|ir| declaration(ir, &format!("c{index}"))))
        })
    }

    pub fn lowered(&self, emit: Emit) -> String {
        let lowered = try_lower(&self.cir(), &on(&self.records.machine.triple), &options(emit));
        lowered.unwrap_or_else(|errors| panic!("{}: {errors}", self.records.machine.triple))
    }

    /// The name of the file that [`Self::files`] gives the other language.
    pub fn main_file(&self) -> &'static str {
        if self.is_cxx { "main.cpp" } else { "main.c" }
    }

    /// That file, and `lowered.ll` by way of the form `emit`.
    pub fn files(&self, emit: Emit) -> Scratch {
        let (scratch, lowered) = (Scratch::new(), self.lowered(emit));
        let ir = if emit == Emit::Dialect { scratch.translate(&lowered) } else { lowered };
        scratch.write("lowered.ll", &ir);
        scratch.write(self.main_file(), &self.in_language(self.c_program()));
        scratch
    }

    fn in_language(&self, c: String) -> String {
        if self.is_cxx { format!("extern \"C\" {{\n{c}}}\n") } else { c }
    }

    pub fn assert_all_arrived(&self, report: &str, seed: u64) {
        let first = report.lines().next().unwrap_or_default();
        if let Some(index) = first.split(' ').next().and_then(|it| it.parse::<usize>().ok()) {
            panic!(
                "{}, seed {seed}: {report}{}",
                self.records.machine.triple,
                self.describe(&self.signatures[index])
            );
        }
        let values: usize = self.signatures.iter().map(|it| 2 * it.types.len()).sum();
        let excused = report.strip_prefix(&format!("checked {values}, excused ")).expect(report);
        let excused: usize = excused.parse().unwrap();
        assert!(excused * 40 < values, "{}, seed {seed}: {report}", self.records.machine.triple);
        println!("{}, seed {seed}: {report}", self.records.machine.triple);
    }

    fn c_types(&self) -> String {
        let define = |(ty, value): (usize, &Value)| {
            format!(
                "#define T T{ty}\ntypedef {};\nenum {{ size{ty} = sizeof(T) }};\n#undef T\n",
                value.c
            )
        };
        C_MACROS.to_owned()
            + &self.records.c()
            + &self.values.iter().enumerate().map(define).collect::<String>()
    }

    fn c_header(name: &str, signature: &Signature) -> String {
        let params = signature.param_list(|at, ty| format!("T{ty} a{at}"));
        format!("T{} {name}({params})", signature.result())
    }

    fn c_use(&self, n: usize, signature: &Signature) -> String {
        format!("{}; void *use{n} = (void *)c{n};\n", Self::c_header(&format!("c{n}"), signature))
    }

    fn c_program(&self) -> String {
        let mut text = String::from(C_PRELUDE) + &self.c_types();
        for (ty, Value { mask, is_narrow, .. }) in self.values.iter().enumerate() {
            let narrow = if *is_narrow { format!("*(T{ty} *)value |= 0;") } else { String::new() };
            _ = writeln!(
                text,
                "static void prepare{ty}(int at) {{ \
                   static _Alignas(T{ty}) char bytes[sizeof(T{ty}) + 1]; \
                   T{ty} *v = (T{ty} *)bytes; {mask} \
                   void *value = scramble(at, bytes, sizeof(T{ty})); {narrow} }}"
            );
        }
        let calls = (0..self.signatures.len()).map(|n| format!("test{n}(); "));
        let main = format!(
            "{} say(\"checked \", checked); say(\", excused \", excused); return 0;",
            calls.collect::<String>()
        );
        format!("{text}{}int main(void) {{ {main} }}\n", self.each(Self::c_functions))
    }

    fn c_functions(&self, n: usize, signature: &Signature) -> String {
        let (last, result) = (signature.args().len(), signature.result());
        let (mut receive, mut send, mut prepare) = (String::new(), Vec::new(), String::new());
        for (at, ty) in signature.types.iter().enumerate() {
            _ = write!(prepare, "prepare{ty}({at}); ");
        }
        for (at, ty) in signature.args().iter().enumerate() {
            if signature.fixed == Some(at) {
                _ = write!(receive, "va_list list; va_start(list, a{}); ", at - 1);
            }
            if at >= signature.params().len() {
                _ = write!(receive, "T{ty} a{at} = va_arg(list, T{ty}); ");
            }
            _ = write!(receive, "*(T{ty} *)got[{at}] = a{at}; ");
            send.push(format!("*(T{ty} *)sent[{at}]"));
        }
        let [ours, clangs] =
            ["cir", "c"].map(|side| Self::c_header(&format!("{side}{n}"), signature));
        let send = send.join(", ");
        format!(
            "{ours}; void call{n}(void);
             {clangs} {{ {receive} return *(T{result} *)sent[{last}]; }}
             static void test{n}(void) {{
               {prepare}
               *(T{result} *)got[{last}] = c{n}({send}); excuse({last});
               *(T{result} *)got[{last}] = cir{n}({send}); compare({n}, {last}, \"C calls CIR\");
               call{n}(); compare({n}, {last}, \"CIR calls C\");
             }}\n"
        )
    }

    fn cir(&self) -> String {
        let define = |(ty, value): (usize, &Value)| format!("!T{ty} = {}\n", value.cir);
        let types: String = self.values.iter().enumerate().map(define).collect();
        let (records, functions) = (self.records.cir(), self.each(Self::cir_functions));
        let layouts = self.values.iter().filter_map(|value| value.layout.as_deref());
        let layouts = layouts.collect::<Vec<_>>().join(", ");
        let language = if self.is_cxx { "cir.lang = #cir.lang<cxx>, " } else { "" };
        let header = format!("module attributes {{{language}cir.record_layouts = {{{layouts}}}}}");
        let types = types + "!va_list = !cir.struct<\"va_list\" {!cir.array<!cir.ptr<!u8> x 4>}>\n";
        format!("{CIR_TYPES}{records}{types}{header} {{\n{CIR_PRELUDE}{functions}}}\n")
    }

    fn cir_functions(&self, n: usize, signature: &Signature) -> String {
        let (last, result) = (signature.args().len(), signature.result());
        let slot = |array: &str, at: usize, ty: usize| {
            format!(
                "%{array}_index{at} = cir.const #cir.int<{at}> : !u32
                 %{array}_raw{at} = cir.call @{array}_slot(%{array}_index{at}) : (!u32) -> !cir.ptr<!u8>
                 %{array}{at} = cir.cast bitcast %{array}_raw{at} : !cir.ptr<!u8> -> !cir.ptr<!T{ty}>\n"
            )
        };
        let load = |at, ty| {
            slot("sent", at, ty)
                + &format!("%a{at} = cir.load %sent{at} : !cir.ptr<!T{ty}>, !T{ty}\n")
        };
        let store = |at, ty| {
            slot("got", at, ty)
                + &format!("cir.store %a{at}, %got{at} : !T{ty}, !cir.ptr<!T{ty}>\n")
        };
        let (mut receive, mut send) = (String::new(), String::new());
        for (at, &ty) in signature.args().iter().enumerate() {
            if signature.fixed == Some(at) {
                receive += "%list = cir.alloca \"list\" align(8) : !cir.ptr<!va_list>
                            cir.va_start %list : !cir.ptr<!va_list>\n";
            }
            if at >= signature.params().len() {
                _ = writeln!(receive, "%a{at} = cir.va_arg %list : (!cir.ptr<!va_list>) -> !T{ty}");
            }
            receive += &store(at, ty);
            send += &load(at, ty);
        }
        let list = |each: fn((usize, &usize)) -> String| {
            signature.args().iter().enumerate().map(each).collect::<Vec<_>>().join(", ")
        };
        let (args, types) = (list(|(at, _)| format!("%a{at}")), list(|(_, ty)| format!("!T{ty}")));
        let declared = signature.param_list(|_, ty| format!("!T{ty}"));
        let params = signature.param_list(|at, ty| format!("%a{at}: !T{ty}"));
        let (load_result, store_result) = (load(last, result), store(last, result));
        let feature =
            self.feature.map(|it| format!("attributes {{\"cir.target-features\" = \"+{it}\"}}"));
        let feature = feature.unwrap_or_default();
        format!(
            "cir.func private @c{n}({declared}) -> !T{result}
             cir.func @cir{n}({params}) -> !T{result} {feature} {{
               {receive}{load_result}cir.return %a{last} : !T{result}
             }}
             cir.func @call{n}() {feature} {{
               {send}%a{last} = cir.call @c{n}({args}) : ({types}) -> !T{result}
               {store_result}cir.return
             }}\n"
        )
    }
}

const CIR_PRELUDE: &str = "
cir.func private @sent_slot(!u32) -> !cir.ptr<!u8>
cir.func private @got_slot(!u32) -> !cir.ptr<!u8>
";

const C_PRELUDE: &str = include_str!("checks.h");
