//! Reads what older builds put in the generic form, where the rows have something else: an op that
//! is named by its `kind`, a property of another shape, and a region too few.

use smallvec::{SmallVec, smallvec};

use super::numbering::is_numbered;
use super::reader::{Checkpoint, Reader};
use crate::dialect::{Element, Meanings, Row, key};
use crate::ir::{AnyKey, Attr, AttrId, AttrRef, Field, Form, Opcode, Role, Slot};
use crate::support::diag::{Code, Diagnostic};

/// Regions that an op has had only since some era.
pub const LATER_REGIONS: &[&str] = &["cleanup", "partial_dtor"];

/// The properties that one entry of a dictionary stands for.
pub type Entries = SmallVec<[(AnyKey, AttrId); 2]>;

/// Whether a spelling has `word` as the first word after the op's name, and the flag that it sets.
fn starts_with_word(elements: &'static [Element], word: &str) -> Option<Option<&'static Slot>> {
    let is_telling = |it: &&Element| match it {
        Element::Space | Element::Marker(_) => false,
        Element::Literal(literal) => !literal.is_punctuation,
        _ => true,
    };
    match elements.iter().find(is_telling)? {
        Element::Literal(literal) if literal.text == word => Some(None),
        Element::Flag(literal, slot) if literal.text == word => Some(Some(slot)),
        Element::Choice(_, all) => all.iter().find_map(|it| starts_with_word(&it.elements, word)),
        _ => None,
    }
}

impl Reader<'_> {
    /// The row that `kind` selects among those that share a name, as in `"cir.binop"`.
    pub fn row_of_kind(&mut self, name: &Meanings, start: &Checkpoint) -> Option<Opcode> {
        let context = self.context;
        let fields = &self.draft.fields[start.fields..];
        let own_name = context.meaning(fields.first()?.term?).string()?;
        let dictionaries =
            fields.iter().filter(|it| matches!(it.slot.role, Role::Properties | Role::Attributes));
        let mut kinds =
            dictionaries.filter_map(|it| Some((*it, context.meaning(it.term?).entry("kind")?)));
        let (field, kind) = kinds.next()?;
        let span = self.span_of_field(&field);
        let word = match kind.int() {
            Some(number) => self.numbered_word(own_name, number, "kind", span),
            None => Ok(kind.keyword().or(kind.string())?),
        };
        let found = word.and_then(|word| {
            let found = name.spellings.iter().find_map(|&(opcode, index)| {
                let template = &opcode.row()?.templates[usize::from(index)];
                Some((opcode, template.eras, starts_with_word(&template.elements[1..], word)?))
            });
            let message = || format!("`{own_name}` has no kind `{word}`");
            found.ok_or_else(|| Diagnostic::new(Code::InvalidAttribute, span, message()))
        });
        let (opcode, eras, flag) = found.map_err(|error| self.diagnostics.push(error)).ok()?;
        self.vote(eras);
        flag.into_iter().for_each(|slot| self.push_marker(slot, field.at));
        Some(opcode)
    }

    /// What an entry stands for, if it is in an older shape. `key` is the row's of that name.
    pub fn older_entry(
        &mut self,
        row: &Row,
        (name, key): (&str, Option<AnyKey>),
        value: AttrRef<'_>,
        field: &Field,
    ) -> Option<Entries> {
        let context = self.context;
        let Some(key) = key else {
            // LLVM's flags, in which `inbounds` is the two lowest bits.
            let bits = value.unsigned().filter(|it| name == "noWrapFlags" && *it < 8)?;
            let flags = [(key::INBOUNDS, 1, 1), (key::NUSW, 3, 2), (key::NUW, 4, 4)].into_iter();
            let set = flags.filter(|(_, mask, wanted)| bits & mask == *wanted);
            return (row.keys.contains(&key::NUSW.any()))
                .then(|| set.map(|it| (it.0.any(), AttrId::UNIT)).collect());
        };
        if key == key::ADDR_SPACE.any() {
            let key = match value.dialect_name()? {
                "cir.target_address_space" => key,
                "cir.lang_address_space" => key::LANG_ADDRESS_SPACE.any(),
                _ => return None,
            };
            return Some(smallvec![(key, value.params().next()?.1.id)]);
        }
        let is_convention = key == key::CALLING_CONV.any();
        let enumeration = match key.0.form {
            Form::Word(words) => {
                words.mnemonic.filter(|it| value.int().is_some() && is_numbered(it))?
            }
            _ if is_convention => name,
            _ => return None,
        };
        let meant =
            match self.numbered_word(enumeration, value.int()?, name, self.span_of_field(field)) {
                Ok("none") if key == key::BUNDLE_KIND.any() => return Some(Entries::new()),
                Ok(word) => Attr::Keyword(context.name(word)),
                // A convention may be a number.
                Err(_) if is_convention => return None,
                Err(error) => {
                    self.diagnostics.push(error);
                    Attr::Undetermined
                }
            };
        Some(smallvec![(key, context.add_attr(meant))])
    }
}
