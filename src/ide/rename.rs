//! Gives a value, block, symbol, alias or record another name.

use super::names::{Mention, Space};
use super::part::Part;
use crate::ir::{Quoted, SymbolName, is_bare_name};
use crate::support::diag::Span;
use crate::text::syntax::{NameKind, tokens_in};

/// A change to a document's text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edit {
    /// What is replaced.
    pub span: Span,
    /// What takes its place.
    pub text: String,
}

impl Part {
    pub fn rename(&self, offset: u32, name: &str) -> Result<Vec<Edit>, String> {
        let old = self.mention_at(offset).ok_or("there is no name here")?;
        let name = complete(&old, self.text(old.span), name)?;
        let edit =
            |it: Mention<'_>| Edit { span: it.span, text: spell(&it, self.text(it.span), &name) };
        let edits: Vec<_> = self.mentions(&old).into_iter().map(edit).collect();
        // Two records with equal bodies would become one without an error.
        if old.space == Space::Record
            && old.name != name
            && self.module().find_record(&name).is_some()
        {
            return Err(format!("there is a record named {name:?} already"));
        }
        let (source, mut text, mut done) = (self.module().source(), String::new(), 0);
        for edit in &edits {
            text.extend([&source[done..edit.span.start as usize], &edit.text]);
            done = edit.span.end as usize;
        }
        let renamed = self.with_text(text + &source[done..]);
        let [before, after] = [self, &renamed].map(|part| {
            part.checked.warnings().iter().filter(|it| it.is_error()).collect::<Vec<_>>()
        });
        match after.iter().find(|new| before.iter().all(|old| old.message != new.message)) {
            Some(error) if after.len() > before.len() => {
                Err(format!("that would be an error: {error}"))
            }
            _ => Ok(edits),
        }
    }
}

/// The name as a [`Mention`] has it, from what the user gave.
fn complete(old: &Mention<'_>, written: &str, name: &str) -> Result<String, String> {
    let name = match old.space {
        Space::Symbol | Space::Record => {
            let bare =
                name.strip_prefix('@').filter(|_| old.space == Space::Symbol).unwrap_or(name);
            let bare = bare.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(bare);
            let bare = bare.strip_prefix(old.prefix).unwrap_or(bare);
            return Some(bare.to_owned())
                .filter(|it| !it.is_empty())
                .ok_or("a name cannot be empty".into());
        }
        _ => format!("{}{}", &written[..1], name.strip_prefix(&written[..1]).unwrap_or(name)),
    };
    let whole = Span::new(0, name.len());
    let is_one_name =
        tokens_in(&name, whole).next().is_some_and(|it| it.1 == whole && it.0 != NameKind::Word);
    match is_one_name && name.len() > 1 {
        true => Ok(name),
        false => Err(format!("`{name}` is no name: use letters, digits and `_`")),
    }
}

/// The text for one mention, in the manner of the one that it replaces.
fn spell(mention: &Mention<'_>, written: &str, name: &str) -> String {
    match (mention.space, written.as_bytes()[0]) {
        (Space::Value | Space::Block | Space::Alias, _) => name.to_owned(),
        (_, b'@') => SymbolName(name).to_string(),
        (_, first) if first != b'"' && is_bare_name(name) => name.to_owned(),
        _ => Quoted(format!("{}{name}", mention.prefix).as_bytes()).to_string(),
    }
}
