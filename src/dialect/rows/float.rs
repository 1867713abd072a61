//! What any op on floats may say of how it computes: its environment and its fast-math flags.

use super::prelude::*;
use crate::ir::{AnyKey, Attr, AttrId, AttrRef, Param};

/// What such an op may have in its dictionary.
pub const PROPERTIES: &[AnyKey] = &[key::FASTMATH.any(), key::FENV.any()];

/// For an op whose newest spelling ends in [`listed_flags`].
pub const RESPELLING: Respelling = Respelling { read: Some(read_flags), write: Some(write_flags) };

/// For an op whose newest spelling has `fastmath<nnan, ninf>`.
pub const AS_WORDS: Respelling = Respelling { read: Some(read_words), write: Some(write_words) };

/// The places of a spelling for fast-math flags that upstream prints as properties.
macro_rules! listed_flags {
    () => {
        " ?[@latest $fastmath_list] ?[<{...}>] {...}"
    };
}

pub(super) use listed_flags;

/// The flags, in the order of their bits in LLVM.
pub const FLAGS: [&str; 7] = ["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];

/// Each rounding mode, and what LLVM calls it.
const ROUNDINGS: [(&str, &str); 7] = [
    ("tonearest", "tonearest"),
    ("downward", "downward"),
    ("upward", "upward"),
    ("upwardzero", "towardzero"),
    ("towardzero", "towardzero"),
    ("tonearestaway", "tonearestaway"),
    ("unknown", "dynamic"),
];

/// What a `#cir.fenv` says, in LLVM's words.
pub struct Environment {
    pub rounding: &'static str,
    pub exceptions: &'static str,
}

impl Environment {
    pub fn read(fenv: AttrRef<'_>) -> Result<Self, &'static str> {
        if fenv.dialect_name() != Some("cir.fenv") {
            return Err("`fenv` must be a `#cir.fenv` attribute");
        }
        let word = |name, default| fenv.param(name).map_or(Some(default), AttrRef::keyword);
        let stated = word("dynamic_rounding_mode", "tonearest");
        let (_, rounding) = ROUNDINGS.iter().find(|it| Some(it.0) == stated).ok_or(
            "`dynamic_rounding_mode` must be `tonearest`, `downward`, `upward`, `upwardzero`, \
             `tonearestaway` or `unknown`",
        )?;
        let is_masked = match word("except_mode", "masked") {
            Some("masked") => true,
            Some("unmasked" | "unknown") => false,
            _ => return Err("`except_mode` must be `masked`, `unmasked` or `unknown`"),
        };
        let exceptions = match fenv.param("strict_except").map_or(Some(0), AttrRef::unsigned) {
            Some(0) if is_masked => "ignore",
            Some(0) => "maytrap",
            Some(1) => "strict",
            _ => return Err("`strict_except` must be `true` or `false`"),
        };
        Ok(Self { rounding, exceptions })
    }
}

/// A bit for each of [`FLAGS`] that a `#cir.fastmath` sets. `None` if it is anything else.
pub fn flag_bits(fastmath: AttrRef<'_>) -> Option<u8> {
    let bits = |word| match word {
        "none" => Some(0),
        "fast" => Some((1 << FLAGS.len()) - 1),
        _ => FLAGS.iter().position(|it| *it == word).map(|bit| 1 << bit),
    };
    let mut params = (fastmath.dialect_name()? == "cir.fastmath").then(|| fastmath.params())?;
    params.try_fold(0, |all, (key, flag)| {
        Some(all | bits(flag.keyword().filter(|_| key.is_none())?)?)
    })
}

/// The rules of `fenv` and of fast-math flags.
pub fn check(checker: &Checker<'_>, op: OpRef<'_>) -> Result<()> {
    let is_known = |it: &AttrRef<'_>| !matches!(it.get(), Attr::Unknown(_) | Attr::Undetermined);
    if op.get(key::FASTMATH).filter(is_known).is_some_and(|it| flag_bits(it).is_none()) {
        let message =
            format!("each fast-math flag must be `fast`, `none`, `{}`", FLAGS.join("`, `"));
        return Err(checker.bad_property(op, key::FASTMATH, message));
    }
    let Some(fenv) = op.get(key::FENV).filter(is_known) else { return Ok(()) };
    Environment::read(fenv).map_err(|why| checker.bad_property(op, key::FENV, why))?;
    if op.operands().chain(op.results()).any(|it| has_floats(&checker.context.types, it.ty)) {
        return Ok(());
    }
    let found = checker.context.show(op.operands().next().expect("the shape has an operand").ty);
    let message = format!("`fenv` is only valid for floating-point values, found `{found}`");
    Err(checker.bad_property(op, key::FENV, message))
}

/// The key of the one parameter of [`key::FASTMATH_LIST`].
const LIST_NAME: &str = "fastmath_flags";

pub fn read_flags(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some(written) = op.get(key::FASTMATH_LIST) else { return Ok(()) };
    require_once(op, key::FASTMATH_LIST.any(), key::FASTMATH.any())?;
    let list = written.param(LIST_NAME).filter(|_| written.params().count() == 1);
    let Some(list) = list.filter(|it| matches!(it.get(), Attr::Array(_))) else {
        let message = "expected flags as in `<fastmath_flags = [nnan, contract]>`";
        return Err(Diagnostic::new(
            Code::InvalidAttribute,
            op.span_of(key::FASTMATH_LIST),
            message,
        ));
    };
    let flags = dialect_attr(op.context, "cir.fastmath", list.elements().map(|flag| flag.id));
    editor.unset(id, key::FASTMATH_LIST)?;
    editor.set(id, key::FASTMATH, flags)
}

fn read_words(editor: &mut Editor<'_>, id: OpId) -> Result<()> {
    let op = editor.op(id)?;
    let Some(words) = op.get(key::FASTMATH_WORDS) else { return Ok(()) };
    require_once(op, key::FASTMATH_WORDS.any(), key::FASTMATH.any())?;
    let flags = dialect_attr(op.context, "cir.fastmath", words.map(|word| word.id));
    editor.unset(id, key::FASTMATH_WORDS)?;
    editor.set(id, key::FASTMATH, flags)
}

/// Takes the flags from what is to be stated, if the text has a place of its own for them.
fn take_flags(stating: &mut Stating<'_>) -> Option<Vec<AttrId>> {
    let has_place = !stating.generic && stating.era == Era::Latest;
    let is_listable = |it: &AttrRef<'_>| flag_bits(*it).is_some() && it.params().next().is_some();
    let flags = stating.op.get(key::FASTMATH).filter(|it| has_place && is_listable(it))?;
    stating.remove(key::FASTMATH);
    Some(flags.params().map(|(_, flag)| flag.id).collect())
}

fn write_words(stating: &mut Stating<'_>) {
    if let Some(words) = take_flags(stating) {
        stating.set(key::FASTMATH_WORDS, &words);
    }
}

pub fn write_flags(stating: &mut Stating<'_>) {
    let (context, Some(flags)) = (stating.op.context, take_flags(stating)) else { return };
    let value = context.add_attr(Attr::Array(flags.into()));
    let params = [Param { key: Some(word_attr(context, LIST_NAME)), value }].into();
    let list = Attr::Dialect { name: context.name("cir.fastmath_list"), params };
    stating.set(key::FASTMATH_LIST, context.add_attr(list));
}
