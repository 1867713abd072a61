//! The imported records as a CIR module, whose attributes hold what CIR's types cannot say: the
//! target, the names of members, and alignments that the members do not imply.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use super::attrs::Attrs;
use crate::ir::{
    Attr, AttrId, AttrRef, Context, Entry, Module, ModuleForm, ModuleHeader, Quoted, RecordAliases,
    RecordId, Sign, Term, Type, TypeId,
};
use crate::query::{in_pieces, pour};
use crate::support::diag::Span;
use crate::support::text::Text;
use crate::target::Target;
use crate::text::write::attrs::{AttrWriter, Place};
use crate::verify::Verified;

/// A module that has only the types of `context`. `alignments` are those that members do not imply.
pub fn records_module(
    mut context: Context,
    target: &Target,
    alignments: &[(RecordId, u64)],
    attributes: Vec<(&str, AttrId)>,
) -> Module {
    name_types(&mut context);
    let mut attrs = Attrs(&mut context);
    let mut entries = Vec::new();
    entries.extend(target.triple.as_ref().map(|triple| ("cir.triple", attrs.string(triple))));
    entries.push(("llvm.data_layout", attrs.string(target.data_layout())));
    let layouts = alignments.iter().filter_map(|&(id, align)| {
        let (name, align) = (attrs.0[id].name?, attrs.number(align));
        Some((name, attrs.dialect("cir.record_layout", &[("record_align", align)])))
    });
    let layouts: Vec<_> = layouts.collect();
    if !layouts.is_empty() {
        entries.push(("cir.record_layouts", attrs.0.intern_attr(Attr::Dict(layouts.into()))));
    }
    entries.extend(attributes);
    let meaning = attrs.dict(&entries);
    let (spelling, span) = (context.intern_name(""), Span::default());
    let attributes = Some(context.add_term(Term { spelling, meaning, span }));
    let header = ModuleHeader { span, form: ModuleForm::Short, name: None, attributes };
    let entries = vec![Entry::ModuleStart(header), Entry::ModuleEnd { span, location: span }];
    Module { entries, ..Module::with_context(context) }
}

/// Gives types the aliases that the printed CIR has, so that reports use them too.
fn name_types(context: &mut Context) {
    let usual = |(ty, form): (TypeId, &Type)| match *form {
        Type::Int { bits, sign, bit_precise: false } if sign != Sign::Signless => {
            Some((ty, format!("!{}{bits}i", if sign == Sign::Signed { 's' } else { 'u' })))
        }
        _ => None,
    };
    let integers: Vec<_> = context.types.iter().filter_map(usual).collect();
    let assign = |context: &mut Context, aliases: Vec<(TypeId, String)>| {
        for (ty, alias) in aliases {
            let alias = context.intern_name(&alias);
            context.name_type(ty, alias);
        }
    };
    assign(context, integers);
    let all = RecordAliases::new(context).iter().map(|(ty, it)| (ty, it.to_owned())).collect();
    assign(context, all);
}

/// The text of a module that [`records_module`] made.
pub fn print(verified: &Arc<Verified>) -> Text {
    // The text of so many is made as it is written, since holding it would raise the peak of memory.
    const MANY_RECORDS: usize = 4096;
    if verified.module.context.types.records().len() < MANY_RECORDS {
        return in_pieces(display(&verified.module));
    }
    let verified = Arc::clone(verified);
    Text::promised(move |sink| pour(display(&verified.module), sink))
}

fn display(module: &Module) -> impl Display {
    fmt::from_fn(|f| {
        write!(f, "{}module attributes ", RecordAliases::new(&module.context))?;
        module.attributes().map_or(Ok(()), |(attributes, _)| write_table(attributes, 1, f))?;
        f.write_str(" {\n}\n")
    })
}

/// The module's dictionary and those directly in it have an entry on each line.
fn write_table(table: AttrRef, depth: usize, f: &mut Formatter<'_>) -> fmt::Result {
    let indent = "  ".repeat(depth);
    for (index, (key, value)) in table.entries().enumerate() {
        write!(f, "{}\n{indent}", if index == 0 { "{" } else { "," })?;
        match depth {
            1 => write!(f, "{key} = ")?,
            _ => write!(f, "{} = ", Quoted(key.as_bytes()))?,
        }
        match value.get() {
            Attr::Dict(_) if depth == 1 => write_table(value, 2, f)?,
            _ => {
                let context = value.context;
                let write_type = &|ty, f: &mut Formatter<'_>| context.show(ty).fmt(f);
                AttrWriter::new(context, write_type).spell_out(value.id, Place::Parameter, f)?
            }
        }
    }
    write!(f, "\n{}}}", &indent[2..])
}
