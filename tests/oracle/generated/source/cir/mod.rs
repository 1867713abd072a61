//! Writes programs as one CIR module, shaped as clang's front end of one era would shape it.

mod constants;
mod era;
mod expressions;
mod ops;
mod records;
mod statements;
mod types;

use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

pub use circlet::Era;
pub use era::Habits;
use ops::{Address, Ops};
use types::{Types, plain_struct, record_alias};

use super::c::format_of;
use super::layout::Layout;
use super::model::*;

const LIST_TAG: &str = "__va_list_tag";

/// Writes one program.
struct Writer<'p> {
    types: Types<'p>,
    ops: Ops,
    /// The type that each global's initialiser gave it.
    globals: HashMap<String, String>,
    locals: HashMap<String, Address>,
    last_param: Option<Rc<Variable>>,
    /// The operand's type in each switch around the current statement.
    switched: Vec<String>,
}

/// One module whose `main` runs each program in turn. The era must be able to say them all.
pub fn cir_text(programs: &[Program], era: Era) -> String {
    let (mut aliases, mut items) = (shared_aliases(era), shared_items(era));
    for program in programs {
        assert!(era.can_say(program), "{era:?} cannot say program {}", program.seed);
        let mut writer = Writer {
            types: Types::new(&program.records, era),
            ops: Ops::new(era),
            globals: HashMap::new(),
            locals: HashMap::new(),
            last_param: None,
            switched: Vec::new(),
        };
        items.extend(program.globals.iter().map(|it| writer.global(it)));
        items.extend(program.functions.iter().map(|it| writer.definition(it)));
        aliases += &(writer.types.aliases() + &writer.bit_field_aliases());
    }
    let attributes = module_attributes(programs, era);
    format!("{aliases}module attributes {{{attributes}}} {{\n{items}{}}}\n", main(programs, era))
}

fn module_attributes(programs: &[Program], era: Era) -> String {
    let mut attributes = Vec::new();
    attributes.extend((era > Era::Year2023).then(|| "cir.lang = #cir.lang<c>".to_owned()));
    if era >= Era::June2026 {
        let mut layouts = Vec::new();
        for Program { records, .. } in programs {
            layouts.extend(records.iter().enumerate().map(|(id, record)| {
                format!(
                    "{} = #cir.record_layout<arg_passing_kind = can_pass_in_regs, \
                     has_trivial_dtor = true, record_align = {}>",
                    record.name,
                    Layout::of(&Type::Record(id), records).align
                )
            }));
        }
        attributes.push(format!("cir.record_layouts = {{{}}}", layouts.join(", ")));
    }
    if era <= Era::Incubator {
        attributes.push("cir.sob = #cir.signed_overflow_behavior<undefined>".into());
    }
    attributes
        .extend((era > Era::Year2023).then(|| "cir.triple = \"x86_64-unknown-linux-gnu\"".into()));
    attributes.join(", ")
}

fn shared_aliases(era: Era) -> String {
    let mut text = String::from("!void = !cir.void\n");
    for bits in [8, 16, 32, 64, 128].into_iter().filter(|it| *it < 128 || era > Era::Year2023) {
        writeln!(text, "!s{bits}i = !cir.int<s, {bits}>\n!u{bits}i = !cir.int<u, {bits}>").unwrap();
    }
    text.extend([false, true].map(|it| format!("#{it} = #cir.bool<{it}> : !cir.bool\n")));
    if era == Era::Year2024 {
        text += "#fn_attr = #cir<extra({nothrow = #cir.nothrow})>\n";
        text += "#fn_attr1 = #cir<extra({inline = #cir.inline<no>, nothrow = #cir.nothrow})>\n";
    }
    let members = ["!u32i", "!u32i", "!cir.ptr<!void>", "!cir.ptr<!void>"].map(String::from);
    let tag = plain_struct(era, Some(LIST_TAG), &members);
    format!("{text}{} = {tag}\n", record_alias(era, LIST_TAG))
}

fn format_symbol(printed: &Type) -> String {
    format!("format_{}", &format_of(printed)[1..])
}

fn format_text(printed: &Type) -> String {
    format!("%d {}\n", format_of(printed))
}

/// `printf` and its formats.
fn shared_items(era: Era) -> String {
    let format = |printed: Type| {
        let text = format_text(&printed);
        let array = |length| format!("!cir.array<!s8i x {length}>");
        let (length, text) = (text.len(), text.replace('\n', "\\0A"));
        let value = match era >= Era::June2026 {
            true => format!("\"{text}\" : {}, trailing_zeros", array(length)),
            false => format!("\"{text}\\00\" : {}", array(length + 1)),
        };
        let linkage = if era == Era::Year2023 { "internal" } else { "cir_private" };
        let head = format!("\"private\" constant {linkage}{}", dso_local(era));
        let value = format!("#cir.const_array<{value}> : {}", array(length + 1));
        global(era, &head, &format_symbol(&printed), &value, 1)
    };
    let formats = [WORD, Type::Float(64), Type::Float(80)].map(format).concat();
    formats + "  cir.func private @printf(!cir.ptr<!s8i>, ...) -> !s32i\n"
}

fn dso_local(era: Era) -> &'static str {
    match era {
        Era::Year2023 => "",
        Era::Year2024 => " dsolocal",
        _ => " dso_local",
    }
}

fn global(era: Era, head: &str, name: &str, value: &str, align: u64) -> String {
    let align = match era {
        Era::Latest => format!("align({align})"),
        _ => format!("{{alignment = {align} : i64}}"),
    };
    format!("  cir.global {head} @{name} = {value} {align}\n")
}

fn main(programs: &[Program], era: Era) -> String {
    let mut ops = Ops::new(era);
    ops.open(true);
    for program in programs {
        ops.call(Some(program.entry()), &[], None);
    }
    let status = ops.constant(&Types::new(&[], era).number(&INT, 0));
    format!(
        "  cir.func @main() -> !s32i {}\n",
        ops.close(&format!("cir.return {}", status.typed()))
    )
}

fn bit_field_alias(record: &Record, field: usize) -> String {
    format!("#bfi_{}_m{field}", record.name)
}

impl Writer<'_> {
    fn bit_field_aliases(&self) -> String {
        let mut text = String::new();
        for (id, record) in self.types.records.iter().enumerate() {
            let offsets = Layout::of(&Type::Record(id), self.types.records).offsets;
            for (index, field) in record.fields.iter().enumerate() {
                let Some(width) = field.width else { continue };
                let unit = self.types.members[id].holding(index).1;
                text += &format!(
                    "{} = #cir.bitfield_info<name = \"m{index}\", storage_type = {}, \
                     size = {width}, offset = {}, is_signed = {}>\n",
                    bit_field_alias(record, index),
                    self.types.of(&unit.ty),
                    offsets[index] - 8 * unit.offset,
                    field.ty.is_signed()
                );
            }
        }
        text
    }

    fn global(&mut self, Global { variable, is_static, value }: &Global) -> String {
        let (era, Variable { name, ty, .. }) = (self.types.era, &**variable);
        let value = value.as_ref().map_or(self.types.number(ty, 0), |it| self.types.constant(it));
        self.globals.insert(name.clone(), value.ty);
        let head = if *is_static {
            format!("\"private\" internal{}", dso_local(era))
        } else {
            "external".into()
        };
        global(era, &head, name, &value.text, Layout::variable_align(ty, self.types.records))
    }

    fn definition(&mut self, function: &Function) -> String {
        let era = self.types.era;
        let (keyword, attributes) = match (era, function.no_inline) {
            (Era::Year2024, false) => ("", " extra(#fn_attr)"),
            (Era::Year2024, true) => ("", " extra(#fn_attr1)"),
            (Era::Year2023, _) | (_, false) => ("", ""),
            (_, true) => (" no_inline", ""),
        };
        let linkage = if function.is_static {
            format!(" internal private{}", dso_local(era))
        } else {
            String::new()
        };
        self.ops = Ops::new(era);
        format!(
            "  cir.func{keyword}{linkage} @{}{}\n",
            function.name,
            self.function(function, attributes)
        )
    }
}
