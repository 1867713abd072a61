//! Describes what the cursor is on.

use super::names::{Mention, Space};
use super::part::Part;
use crate::dialect::{forms, opcodes_named};
use crate::ir::{Entry, OpRef, TypeRef};
use crate::query::layout::{LayoutOptions, layout};
use crate::support::diag::Span;
use crate::text::syntax::NameKind;

/// A constant may be megabytes long.
const MOST_BYTES_SHOWN: usize = 400;

/// A description of some text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hover {
    /// The text that is described.
    pub span: Span,
    /// What there is to say, in Markdown.
    pub markdown: String,
}

/// A block of code, whatever backticks the text has.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

pub fn shortened(text: &str) -> String {
    let end = text.floor_char_boundary(MOST_BYTES_SHOWN);
    format!("{}{}", text[..end].trim_end(), if end < text.len() { " ..." } else { "" })
}

impl Part {
    pub fn hover(&self, offset: u32) -> Option<Hover> {
        let (kind, span) = self.name_at(offset).filter(|it| it.0 != NameKind::Comment)?;
        let paragraphs = match self.mention_at(offset) {
            Some(mention) => self.describe(&mention)?,
            None => {
                let name = self.text(span).trim_matches('"');
                let is_name = kind == NameKind::Word
                    || self.module().source()[span.end as usize..].starts_with('(');
                let op = self.op_at(offset);
                let mut all = if is_name { self.describe_op(name, op) } else { Vec::new() };
                all.extend(op.and_then(|op| self.describe_member(op)));
                all
            }
        };
        (!paragraphs.is_empty()).then(|| Hover { span, markdown: paragraphs.join("\n\n") })
    }

    fn describe(&self, mention: &Mention<'_>) -> Option<Vec<String>> {
        let (module, code) = (self.module(), |text: &str| fenced("mlir", &shortened(text)));
        Some(match mention.space {
            Space::Value => {
                let value = self.local(mention)?.value?;
                let own = match value.constant() {
                    Some(constant) => format!("{} = {constant}", mention.name),
                    None => format!("{} : {}", mention.name, value.ty()),
                };
                let member = value.defining_op().and_then(|op| self.describe_member(op));
                [code(&own)].into_iter().chain(member).collect()
            }
            Space::Block => {
                vec![code(self.text(self.line_at(self.local(mention)?.name.start)).trim())]
            }
            Space::Symbol => vec![code(self.text(module.symbol(&mention.name)?.span()))],
            Space::Record => vec![self.describe_record(self.record(mention)?.ty())?],
            Space::Alias => {
                let definition = self.alias(&mention.name)?;
                let ty = module.entries.iter().find_map(|entry| match entry {
                    Entry::Alias { span, value, .. } if *span == definition => {
                        module.context.meaning(*value).ty()
                    }
                    _ => None,
                });
                let table = ty.and_then(|ty| self.describe_record(module.context.type_ref(ty)));
                let frames = module.context.location_alias(&mention.name).frames();
                let frames: Vec<_> = frames
                    .iter()
                    .map(|it| format!("{}:{}:{}", it.file, it.line, it.column))
                    .collect();
                let stack =
                    (!frames.is_empty()).then(|| fenced("text", &frames.join("\ncalled from ")));
                [table.unwrap_or_else(|| code(self.text(definition)))]
                    .into_iter()
                    .chain(stack)
                    .collect()
            }
        })
    }

    fn describe_record(&self, ty: TypeRef<'_>) -> Option<String> {
        let name = ty.record()?.name().or(self.module().context.alias_of(ty.id()))?;
        let table = layout(&self.checked, &LayoutOptions::default().with_record(Some(name.into())));
        Some(fenced("text", &table.ok()?.to_string()))
    }

    fn describe_op(&self, name: &str, op: Option<OpRef<'_>>) -> Vec<String> {
        let era = self.module().era();
        // One name may stand for several ops, as `cir.binop` does.
        let opcodes = opcodes_named(name, era);
        let own = op.map(OpRef::opcode).filter(|it| it.def().is_some());
        let Some(opcode) = own.filter(|_| opcodes.len() > 1).or(opcodes.first().copied()) else {
            return Vec::new();
        };
        let mut forms = forms(name, era);
        if opcodes.len() > 1 {
            let written = op.map(|it| self.text(it.span()));
            let kind = |text: &str| {
                Some(text.split_once(name)?.1.split([',', '%']).next()?.trim().to_owned())
            };
            let fitting: Vec<_> = forms
                .iter()
                .filter(|it| kind(&it.text) == written.and_then(kind))
                .cloned()
                .collect();
            forms = if fitting.is_empty() { forms } else { fitting };
        }
        let mut paragraphs = vec![format!("**{name}**: {}", opcode.description())];
        for form in forms {
            paragraphs.push(fenced("mlir", &form.text));
            let optional: Vec<_> = form.optional.iter().map(|it| format!("`{it}`")).collect();
            paragraphs.extend(
                (!optional.is_empty()).then(|| format!("Optional: {}", optional.join(", "))),
            );
        }
        paragraphs
    }

    fn describe_member(&self, op: OpRef<'_>) -> Option<String> {
        let member = self.member_of(op)?;
        let name =
            member.name.map_or("a member".into(), |it| format!("member {}", it.escape_debug()));
        let record = member
            .record
            .name()
            .map_or(member.record.ty().to_string(), |it| it.escape_debug().to_string());
        let tag = self.tag_of(op).map(|it| format!("\nalias tag: {it}")).unwrap_or_default();
        Some(fenced("text", &format!("{name} of {record}: {}{tag}", member.type_and_offset())))
    }
}
