//! Writes types at a point of a file where only some aliases are defined. A record whose alias comes
//! later is written in place, as upstream does, or else as a `!cir.self`.

use std::cell::{Cell, RefCell};
use std::fmt::{self, Display, Formatter};

use super::{Context, Era, Quoted, RecordId, Type, TypeId, Types};
use crate::support::limits::{MAX_NESTING, recurse};

pub fn named_record(types: &Types, ty: TypeId) -> Option<RecordId> {
    types.as_record(ty).filter(|id| types[*id].name.is_some())
}

/// How records inside records are written, and how far in the writing is.
pub struct Nesting<'c> {
    pub context: &'c Context,
    /// `None` for the home spelling.
    era: Option<Era>,
    self_refs: bool,
    /// The records whose bodies are being written.
    enclosing: RefCell<Vec<TypeId>>,
    depth: Cell<usize>,
    is_repeating: Cell<bool>,
}

impl<'c> Nesting<'c> {
    pub fn new(context: &'c Context, era: Option<Era>, self_refs: bool) -> Self {
        let (enclosing, depth, is_repeating) = Default::default();
        Self { context, era, self_refs, enclosing, depth, is_repeating }
    }

    /// Whether what is being written has a definition of its own further on. Such text can be
    /// exponential in the number of records, so whoever takes it must set a limit.
    pub fn is_repeating(&self) -> bool {
        self.is_repeating.get()
    }

    /// Writes a named record without its body, if the body is not to be written here.
    fn by_name(&self, ty: TypeId, f: &mut Formatter<'_>) -> Option<fmt::Result> {
        let (context, enclosing) = (self.context, self.enclosing.borrow());
        let id = named_record(&context.types, ty)?;
        let name = fmt::from_fn(|f| Quoted(context.home_name(id).as_bytes()).fmt(f));
        // 2023 has no recursive types, and points at an incomplete record of the same name.
        let has_no_body =
            self.self_refs || self.era == Some(Era::Year2023) || enclosing.contains(&ty);
        has_no_body.then(|| match self.era {
            _ if self.self_refs && !enclosing.is_empty() => write!(f, "!cir.self<{name}>"),
            None => write!(f, "!cir.struct<{name}, incomplete>"),
            era => context.record_by_name(id, era).fmt(f),
        })
    }
}

/// The aliases of types, as one point of a file sees them.
pub trait Aliased {
    fn nesting(&self) -> &Nesting<'_>;

    /// The type's alias, and whether that is defined by now.
    fn type_alias(&self, ty: TypeId) -> Option<(&str, bool)>;

    /// Writes the text of a type that circlet does not know.
    fn unknown_type(&self, text: &str, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(text)
    }

    /// By its alias, if it has one by now. It fails if records nest too deeply to be read again.
    fn ty(&self, ty: TypeId, f: &mut Formatter<'_>) -> fmt::Result {
        let (nesting, alias) = (self.nesting(), self.type_alias(ty));
        if let Some((name, true)) = alias {
            return f.write_str(name);
        }
        if let Some(written) = nesting.by_name(ty, f) {
            return written;
        }
        let outer = nesting.is_repeating.replace(nesting.is_repeating() || alias.is_some());
        let depth = nesting.depth.replace(nesting.depth.get() + 1);
        if depth > MAX_NESTING / 2 && nesting.is_repeating() {
            return Err(fmt::Error);
        }
        recurse(|| self.whole_type(ty, f))?;
        nesting.depth.set(depth);
        nesting.is_repeating.set(outer);
        Ok(())
    }

    /// The type itself, with its parts as [`Aliased::ty`] writes them.
    fn whole_type(&self, ty: TypeId, f: &mut Formatter<'_>) -> fmt::Result {
        let Nesting { context, era, enclosing, .. } = self.nesting();
        if let Type::Unknown(text) = context[ty] {
            return self.unknown_type(&context[text], f);
        }
        let outer = enclosing.borrow().len();
        enclosing.borrow_mut().extend(context.types.as_record(ty).map(|_| ty));
        context.spell_out_in(ty, *era, &|part, f| Some(self.ty(part, f))).fmt(f)?;
        enclosing.borrow_mut().truncate(outer);
        Ok(())
    }
}

/// Text that fails once too much of it is repetition.
pub struct Metered<'a, Pay> {
    text: String,
    nesting: &'a Nesting<'a>,
    /// Answers whether there is room for this many more bytes.
    pay: Pay,
    unpaid: usize,
}

impl<'a, Pay: FnMut(usize) -> bool> Metered<'a, Pay> {
    /// What `write` writes with `nesting`, unless `pay` refuses the bytes that it repeats.
    pub fn text(
        nesting: &'a Nesting<'a>,
        pay: Pay,
        write: impl Fn(&mut Formatter<'_>) -> fmt::Result,
    ) -> Option<String> {
        let mut out = Self { text: String::new(), nesting, pay, unpaid: 0 };
        fmt::write(&mut out, format_args!("{}", fmt::from_fn(write))).ok()?;
        out.settle().ok().map(|()| out.text)
    }

    fn settle(&mut self) -> fmt::Result {
        let due = std::mem::take(&mut self.unpaid);
        if due == 0 || (self.pay)(due) { Ok(()) } else { Err(fmt::Error) }
    }
}

impl<Pay: FnMut(usize) -> bool> fmt::Write for Metered<'_, Pay> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.push_str(text);
        self.unpaid += if self.nesting.is_repeating() { text.len() } else { 0 };
        if self.unpaid > 4096 { self.settle() } else { Ok(()) }
    }
}
