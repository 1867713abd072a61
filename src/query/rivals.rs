//! Records that have one name but different layouts.

use super::conclude::Class;
use super::resolve::Resolver;
use crate::analysis::MemberRole;
use crate::ir::{Mark, RecordId};
use crate::support::diag::{Code, Diagnostic, Span};

/// Anonymous structs and unions are compared as parts of their holder, down to this depth.
const DEEPEST: u32 = 4;

/// Where a record is defined in the input.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub id: RecordId,
    /// The file's place among those of the run, and its name.
    pub file: (usize, &'a str),
    pub span: Span,
}

/// A warning, with its file, for each record whose layout is not that of the first of its name.
pub fn warn_of_rivals<'m>(
    rivals: &[(String, Definition, Definition)],
    resolver: impl FnOnce() -> Resolver<'m>,
) -> Vec<(usize, Diagnostic)> {
    if rivals.is_empty() {
        return Vec::new();
    }
    let resolver = resolver();
    let each = rivals
        .iter()
        .map(|(name, first, other)| Some((other.file.0, resolver.conflict(name, *first, *other)?)));
    each.flatten().collect()
}

impl Resolver<'_> {
    /// A warning about `other`, if its layout is not that of the `first` record of its name.
    fn conflict(&self, name: &str, first: Definition, other: Definition) -> Option<Diagnostic> {
        let [there, here] = self.difference(first.id, other.id, DEEPEST)?;
        let place = |it: Definition| match (self.facts.of(it.id).place, it.file.1) {
            (Some(place), "") => format!("at {place}"),
            (Some(place), file) => format!("at {place} in {file}"),
            (None, "") => "in one place".to_owned(),
            (None, file) => format!("in {file}"),
        };
        let (keyword, [first_place, other_place]) =
            (self.context[first.id].kind.keyword(), [first, other].map(place));
        let message =
            format!("{keyword} {name:?} has different layouts: {first_place}, and {other_place}");
        let earlier = if first.file.0 == other.file.0 { first.span } else { Span::default() };
        let warning = Diagnostic::new(Code::Conflict, other.span, message)
            .here(format!("here {here}"))
            .label(earlier, "the first")
            .note(format!("{first_place} {there}"))
            .note(format!("the reports call the second {:?}", self.record_name(other.id)))
            .with_help("if they are meant to be one record, build every file with the same headers and flags");
        Some(warning)
    }

    /// The first thing that differs, as each of the two has it.
    fn difference(&self, first: RecordId, other: RecordId, depth: u32) -> Option<[String; 2]> {
        let ids = [first, other];
        let [Some(a), Some(b)] = ids.map(|id| self.layouts.record(id)) else { return None };
        if a.size != b.size {
            return Some([a, b].map(|it| format!("its size is {}", it.size)));
        }
        let [ours, theirs] = ids.map(|id| self.data_members(id));
        if ours.len() != theirs.len() {
            return Some([ours, theirs].map(|it| format!("its members number {}", it.len())));
        }
        for (index, their_index) in ours.into_iter().zip(theirs) {
            let both = [(first, index), (other, their_index)];
            // In CIR only the ops that use a member name it.
            let is_named = both.iter().all(|(id, index)| self.names.name(*id, *index).is_some());
            let has_bitfields =
                both.iter().all(|(id, index)| self.knows_all_bitfields(*id, *index));
            let said = both.map(|(id, index)| self.say(id, index, is_named, has_bitfields));
            if said[0] != said[1] {
                return Some(said);
            }
            let inner = both.map(|(id, index)| {
                let record = self.context.types.as_record(self.member_type(id, index));
                record.filter(|_| depth > 0 && self.names.role(id, index) == MemberRole::Anonymous)
            });
            if let [Some(first), Some(other)] = inner
                && let Some(said) = self.difference(first, other, depth - 1)
            {
                return Some(said.map(|it| format!("in an anonymous member, {it}")));
            }
        }
        let aligns = [self.known_align(first)?, self.known_align(other)?];
        (aligns[0] != aligns[1]).then(|| aligns.map(|align| format!("its alignment is {align}")))
    }

    fn data_members(&self, id: RecordId) -> Vec<usize> {
        let members = self.context[id].body.iter().flat_map(|body| &body.members).enumerate();
        members.filter(|(_, it)| it.mark != Some(Mark::Pad)).map(|(index, _)| index).collect()
    }

    /// All that matters of a member to the layout.
    fn say(&self, id: RecordId, index: usize, with_name: bool, with_bitfields: bool) -> String {
        let ty = self.member_type(id, index);
        let offset = self.layouts.record(id).map_or(0, |layout| layout.offsets[index]);
        let fields = self.names.bitfields(id, index).iter().filter(|_| with_bitfields);
        let fields: Vec<_> =
            fields.map(|it| format!("`{}:{}` at bit {}", it.name, it.width, it.shift)).collect();
        let what = match (Class::of(&self.context[ty]), self.context.types.element(ty)) {
            _ if !fields.is_empty() => fields.join(", "),
            (Class::Int, _) => "an integer".to_owned(),
            (Class::Float, _) => "a float".to_owned(),
            (Class::Pointer, _) => "a pointer".to_owned(),
            (Class::Other, Some(element)) => {
                format!("an array of {}-byte elements", self.size_of(element))
            }
            (Class::Other, None) => "an aggregate".to_owned(),
        };
        let name = self.names.name(id, index).filter(|_| with_name);
        let name = name.map_or("a member".to_owned(), |name| format!("`{name}`"));
        format!("{name} is {what}, with offset {offset} and size {}", self.size_of(ty))
    }
}
