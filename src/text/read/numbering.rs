//! The numbers that older builds print for enumerations in the generic form. They differ between
//! eras, so this also finds the eras that could have written a module.

use super::reader::{Numbers, Reader};
use crate::dialect::Meanings;
use crate::ir::Era::{self, Incubator, June2026, Latest, Llvm22, Year2024};
use crate::ir::{Context, Eras};
use crate::support::diag::{Code, Diagnostic, Span};

const OLD: Eras = Eras::until(Year2024);
const NEW: Eras = Eras::since(Incubator);

/// An enumeration, the eras that number it so, and its words. Each word has the number after that
/// of the one before, or else the one that it states. `?` is a word that circlet does not know.
/// For an era that has no line, it knows none.
const NUMBERS: &[(&str, Eras, &str)] = &[
    ("asm_flavor", NEW, "x86_att x86_intel"),
    ("assume_bundle", NEW, "none align separate_storage dereferenceable"),
    ("atomic_fetch", Eras::only(Incubator), "add sub and xor or nand max min xchg"),
    (
        "atomic_fetch",
        Eras::since(Llvm22),
        "add sub and xor or nand max min uinc_wrap udec_wrap maximum minimum maximum_num minimum_num",
    ),
    (
        "calling_conv",
        Eras::only(Incubator),
        "c=1 spir_kernel spir_function opencl_kernel ptx_kernel amdgpu_kernel",
    ),
    ("calling_conv", Eras::since(Llvm22), "c ptx_kernel spir_function spir_kernel amdgpu_kernel"),
    ("case", NEW, "default equal anyof range"),
    (
        "cast",
        OLD,
        "int_to_bool=1 array_to_ptrdecay integral bitcast floating ptr_to_bool float_to_int \
         int_to_ptr ptr_to_int float_to_bool bool_to_int int_to_float bool_to_float \
         ? ? ? ? ? ? ? ? ? ? ? ? ?",
    ),
    (
        "cast",
        NEW,
        "bitcast=1 array_to_ptrdecay=11 member_ptr_to_bool=17 int_to_ptr=21 ptr_to_int ptr_to_bool \
         integral=27 int_to_bool int_to_float float_to_int=36 float_to_bool bool_to_int floating \
         float_to_complex=44 float_complex_to_real float_complex_to_bool float_complex \
         float_complex_to_int_complex int_to_complex int_complex_to_real int_complex_to_bool \
         int_complex int_complex_to_float_complex address_space=63 bool_to_float=1000",
    ),
    ("cir.binop", OLD, "mul=1 div rem add sub shl shr and xor or max"),
    ("cir.binop", NEW, "mul div rem add sub and xor or max"),
    ("cir.binop.overflow", NEW, "add sub mul"),
    ("cir.complex.binop", NEW, "mul div"),
    ("cir.unary", OLD, "inc=1 dec plus minus not"),
    ("cir.unary", NEW, "inc dec plus minus not"),
    ("cleanup", NEW, "normal=1 eh all"),
    ("cmp", OLD, "lt=1 le gt ge eq ne"),
    ("cmp", NEW, "lt le gt ge eq ne one uno"),
    ("complex_range", NEW, "full improved promoted basic"),
    ("dynamic_cast", NEW, "ptr ref"),
    ("init_catch", NEW, "reference pointer scalar objc trivial_copy non_trivial_copy"),
    ("inline", NEW, "no_inline=1 always_inline inline_hint"),
    (
        "linkage",
        Eras::ALL,
        "external available_externally linkonce linkonce_odr weak weak_odr appending internal \
         cir_private extern_weak common",
    ),
    ("mem_order", NEW, "relaxed consume acquire release acq_rel seq_cst"),
    ("side_effect", NEW, "all pure const"),
    (
        "sync_scope",
        NEW,
        "single_thread system device workgroup wavefront cluster hip_single_thread hip_system \
         hip_agent hip_workgroup hip_wavefront hip_cluster opencl_work_group opencl_device \
         opencl_all_svm_devices opencl_sub_group",
    ),
    (
        "tls_model",
        NEW.and(Eras::until(June2026)),
        "tls_dyn tls_local_dyn tls_init_exec tls_local_exec",
    ),
    ("tls_model", Eras::only(Latest), "tls_dyn=1 tls_local_dyn tls_init_exec tls_local_exec"),
    ("visibility", NEW, "default hidden protected"),
];

/// The keys of dictionaries that only some eras write.
const TELLING_KEYS: &[(&str, Eras)] = &[
    ("allocaType", Eras::until(Llvm22)),
    ("cir.module_asm", NEW),
    ("cir.record_layouts", Eras::since(June2026)),
    ("cir.sob", Eras::until(Incubator)),
    ("cir.type_size_info", Eras::only(Incubator)),
    ("dso_local", NEW),
    ("dsolocal", OLD),
    ("extra_attrs", Eras::until(Incubator)),
    ("member_name", Eras::only(Era::Year2023)),
];

/// How the types that only some eras write start.
const TELLING_TYPES: &[(&str, Eras)] = &[
    ("!cir.func<(", NEW),
    ("!cir.record<", NEW.and(Eras::until(Llvm22))),
    ("!cir.struct<struct ", OLD),
    ("!cir.union<", Eras::since(June2026)),
];

pub fn is_numbered(enumeration: &str) -> bool {
    NUMBERS.iter().any(|it| it.0 == enumeration)
}

/// `None` if the era has no such number.
fn word_of(enumeration: &str, era: Era, number: i64) -> Option<&'static str> {
    let line = NUMBERS.iter().find(|it| it.0 == enumeration && it.1.has(era));
    let Some((_, _, words)) = line else { return Some("?") };
    let mut next = 0;
    words.split_whitespace().find_map(|word| {
        let (word, stated) = word.split_once('=').unwrap_or((word, ""));
        let own = stated.parse().unwrap_or(next);
        next = own + 1;
        (own == number).then_some(word)
    })
}

/// The eras that print numbers and have all of a text's ops, types and keys. `names` has the
/// meanings of each term that may be an op's name.
pub fn possible_eras(context: &Context, names: &[Option<&'static Meanings>]) -> Eras {
    let of_name = |name: &Meanings| {
        let templates = name
            .spellings
            .iter()
            .filter_map(|(opcode, index)| Some(opcode.row()?.templates[usize::from(*index)].eras));
        templates.reduce(Eras::or).filter(|it| *it != Eras::NONE)
    };
    let of_names = names.iter().flatten().filter_map(|name| of_name(name));
    let of_keys = TELLING_KEYS.iter().filter(|it| context.has_entry(it.0));
    let is_written = |start: &str| {
        let finder = memchr::memmem::Finder::new(start);
        context.terms().any(|(_, term)| finder.find(context[term.spelling].as_bytes()).is_some())
    };
    let of_types = TELLING_TYPES.iter().filter(|it| is_written(it.0));
    let all = of_keys.chain(of_types).map(|it| it.1).chain(of_names).fold(Eras::ALL, Eras::and);
    Some(all.and(Eras::until(June2026))).filter(|it| *it != Eras::NONE).unwrap_or(all)
}

impl Reader<'_> {
    /// The word that every possible era gives this number. The property `name` has it, at `span`.
    pub fn numbered_word(
        &mut self,
        enumeration: &str,
        number: i64,
        name: &str,
        span: Span,
    ) -> Result<&'static str, Diagnostic> {
        let shared = self.shared;
        let possible = *shared.eras.get_or_init(|| possible_eras(self.context, &shared.op_names));
        let eras = || Era::ALL.into_iter().filter(move |era| possible.has(*era));
        let readings: smallvec::SmallVec<[_; 6]> =
            eras().filter_map(|era| Some((era, word_of(enumeration, era, number)?))).collect();
        let agreed = readings.first().map(|it| it.1);
        let agreed = agreed.filter(|word| *word != "?" && readings.iter().all(|it| it.1 == *word));
        let fitting = readings.iter().map(|it| Eras::only(it.0)).reduce(Eras::or);
        let is_unsure = agreed.is_none() && fitting.is_some();
        // A number that no era has is a mistake of its own, and says nothing of the others.
        let own = Numbers { count: 1, eras: fitting.unwrap_or(possible), is_unsure };
        self.numbers = self.numbers.merge(own);
        agreed.ok_or_else(|| {
            let reading = |alike: &[(Era, &str)]| {
                let names: Vec<_> = alike.iter().map(|it| it.0.name()).collect();
                match alike[0].1 {
                    "?" => format!("unknown to circlet in {}", names.join(" or ")),
                    word => format!("`{word}` in {}", names.join(" or ")),
                }
            };
            let alike = readings.chunk_by(|a, b| a.1 == b.1);
            let why = match (possible, &readings[..]) {
                (Eras::NONE, _) => "depends on the era, and the module fits no one era".into(),
                (_, []) => {
                    let names: Vec<_> = eras().map(Era::name).collect();
                    format!("means nothing in {}", names.join(" or "))
                }
                _ => format!("is {}", alike.map(reading).collect::<Vec<_>>().join(", but ")),
            };
            Diagnostic::new(Code::InvalidAttribute, span, format!("`{name} = {number}` {why}"))
                .with_help("`--input-era` says which era printed the module")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::key;

    #[test]
    fn every_numbered_word_is_one_of_its_enumeration() {
        let mut checked = 0;
        for (name, _, all) in NUMBERS {
            let mut enumerations = key::all().filter_map(|key| key.words());
            let Some(words) = enumerations.find(|it| it.mnemonic == Some(name)) else { continue };
            for word in all.split_whitespace().filter_map(|it| it.split('=').next()) {
                let is_absent = *name == "assume_bundle" && word == "none";
                assert!(word == "?" || is_absent || words.find(word).is_some(), "{name}: {word}");
                checked += 1;
            }
        }
        assert!(checked > 100);
    }
}
