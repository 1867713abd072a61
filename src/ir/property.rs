//! Typed properties: the keys that name them, the kinds of value that they hold, and how a body
//! stores them. The dialect defines the keys.

use std::fmt;
use std::marker::PhantomData;

use super::attr_view::AttrRef;
use super::attrs::{Attr, AttrId};
use super::context::Context;
use super::era::Eras;
use super::id::{Name, Run};
use super::types::TypeId;

/// Names a property whose values are of the kind `K`, such as [`key::ALIGNMENT`](crate::key).
pub struct Key<K>(AnyKey, PhantomData<fn() -> K>);

/// Names a property of any kind.
#[derive(Clone, Copy)]
pub struct AnyKey(pub(crate) &'static KeyInfo);

#[derive(Debug)]
pub struct KeyInfo {
    /// What templates call it.
    pub id: &'static str,
    /// What dictionaries and the generic form call it: its name, then any older ones.
    pub names: &'static [&'static str],
    pub form: Form,
    pub bearing: Bearing,
    /// The attribute that it holds, where a spelling may leave out that name, as in `<index = 0>`.
    pub mnemonic: Option<&'static str>,
}

/// What a property means to the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bearing {
    /// Lowering honours it, or refuses the op.
    Meaning,
    /// Its loss cannot change behaviour, linking or unwinding.
    Hint,
    /// Some spelling states it, but no op holds it: the row's `read` makes other properties of it.
    Spelling,
}

/// What a property holds.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Flag,
    Unsigned,
    Signed,
    Word(&'static Words),
    Text,
    Symbol,
    Type,
    /// A constant that has a type.
    Constant,
    /// `#dialect.name<...>`, or just its angle brackets.
    Dialect,
    Any,
    /// Attributes, each of this form.
    List(&'static Form),
}

/// An enumeration.
#[derive(Debug)]
pub struct Words {
    /// The generic form writes a word as `#cir.mnemonic<word>`, or without one as a string.
    pub mnemonic: Option<&'static str>,
    /// Each spelling with its variant and the eras that write it, newest first.
    pub spellings: &'static [(&'static str, u8, Eras)],
    /// The variant that says the same as no property, and so is never stored.
    pub default: Option<u8>,
}

impl Words {
    pub fn find(&self, word: &str) -> Option<u8> {
        self.spellings.iter().find(|it| it.0 == word).map(|it| it.1)
    }

    /// The spellings of a variant, newest first.
    pub fn of(&self, variant: u8) -> impl Iterator<Item = (&'static str, Eras)> {
        self.spellings.iter().filter(move |it| it.1 == variant).map(|it| (it.0, it.2))
    }
}

impl<K> Key<K> {
    pub(crate) const fn new(info: &'static KeyInfo) -> Self {
        Self(AnyKey(info), PhantomData)
    }

    /// The key without its kind.
    pub const fn any(self) -> AnyKey {
        self.0
    }
}

impl<K> Clone for Key<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Key<K> {}

impl<K> From<Key<K>> for AnyKey {
    fn from(key: Key<K>) -> Self {
        key.0
    }
}

impl AnyKey {
    /// The property's name in the generic form.
    pub fn name(self) -> &'static str {
        self.0.names[0]
    }

    /// Whether the program means the same without it.
    pub fn is_hint(self) -> bool {
        self.0.bearing == Bearing::Hint
    }

    /// The enumeration that it or its elements hold.
    pub(crate) fn words(self) -> Option<&'static Words> {
        match self.0.form {
            Form::Word(words) | Form::List(&Form::Word(words)) => Some(words),
            _ => None,
        }
    }
}

impl PartialEq for AnyKey {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for AnyKey {}

impl std::hash::Hash for AnyKey {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Debug for AnyKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The value of a property of any kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PropertyValue {
    /// A flag that is set.
    Flag,
    /// A size, an index or the like.
    Unsigned(u64),
    /// A number that may be negative.
    Signed(i64),
    /// A variant of an enumeration, by its newest spelling.
    Word(&'static str),
    /// A string, which need not be UTF-8.
    Text(Box<[u8]>),
    /// The name of a function or global, without its `@`.
    Symbol(String),
    /// A type.
    Type(TypeId),
    /// A constant or another attribute.
    Attr(AttrId),
    /// A list of attributes.
    List(Vec<AttrId>),
}

/// A property as a body stores it. Within one module equal values have equal bits, except lists.
#[derive(Clone, Copy, Debug)]
pub struct Property {
    pub key: AnyKey,
    pub bits: u64,
}

/// What is needed to make sense of a property's bits.
#[derive(Clone, Copy)]
pub struct Store<'m> {
    pub context: &'m Context,
    pub lists: &'m [AttrId],
}

fn run(bits: u64) -> Run<AttrId> {
    Run::new((bits >> 32) as usize..bits as u32 as usize)
}

impl Property {
    pub fn of_list(key: AnyKey, elements: Run<AttrId>) -> Self {
        let range = elements.range();
        Self { key, bits: (range.start as u64) << 32 | range.end as u64 }
    }

    /// Where its elements are among its body's lists, if they are plain numbers.
    pub fn numbers(self) -> Option<Run<AttrId>> {
        matches!(self.key.0.form, Form::List(Form::Signed)).then(|| run(self.bits))
    }

    /// The property for another body, to whose lists its elements are added if it is a list.
    #[inline]
    pub fn copied_to(self, own_lists: &[AttrId], lists: &mut Vec<AttrId>) -> Self {
        match self.key.0.form {
            Form::List(_) => {
                let elements = run(self.bits).of(own_lists).iter().copied();
                Self::of_list(self.key, Run::append(lists, elements))
            }
            _ => self,
        }
    }

    /// Reads what text gives for a property that is no list. `None` if it is not of the key's form.
    pub fn bits_of(form: Form, value: AttrRef<'_>) -> Option<u64> {
        let id = |fits: bool| fits.then_some(value.id.index() as u64);
        match (form, value.get()) {
            (Form::Flag, Attr::Unit) => Some(1),
            (Form::Flag, _) => value.int().map(|it| (it != 0).into()),
            (Form::Unsigned, _) => value.unsigned(),
            (Form::Signed, _) => value.int().map(|it| it as u64),
            // The generic form may write words and symbols as strings.
            // Two predicates of `cir.fcmp` are words that are read as constants.
            (Form::Word(words), Attr::Constant(_, TypeId::BOOL)) => {
                words.find(if value.is_set() { "true" } else { "false" }).map(u64::from)
            }
            (Form::Word(words), _) => {
                // `true` in `#cir.fcmp<true>` has been read as a constant.
                let truth = || {
                    let only = value.params().map(|it| it.1).reduce(|_, _| value)?;
                    let is_bool = only.constant()?.1 == TypeId::BOOL;
                    is_bool.then(|| if only.is_set() { "true" } else { "false" })
                };
                words.find(value.keyword().or(value.string()).or_else(truth)?).map(u64::from)
            }
            (Form::Symbol, Attr::Symbol(name)) => Some(name.index() as u64),
            (Form::Symbol, _) => Some(value.context.name(value.string()?).index() as u64),
            (Form::Type, _) => Some(value.ty()?.index() as u64),
            (Form::Text, attr) => id(matches!(attr, Attr::String(_))),
            (Form::Constant, attr) => id(matches!(attr, Attr::Constant(..) | Attr::Unknown(_))),
            (Form::Dialect, attr) => id(matches!(attr, Attr::Dialect { .. } | Attr::Unknown(_))),
            (Form::Any, _) => id(true),
            (Form::List(_), _) => None,
        }
    }

    /// Whether it says no more than its absence would.
    pub fn is_default(self) -> bool {
        match self.key.0.form {
            Form::Flag => self.bits == 0,
            Form::Word(words) => words.default == Some(self.bits as u8),
            _ => false,
        }
    }

    /// `None` if the value is not of the key's form, or is not this module's.
    pub fn encode(
        key: AnyKey,
        value: &PropertyValue,
        context: &Context,
        lists: &mut Vec<AttrId>,
    ) -> Option<Self> {
        let fits = |form, id: &AttrId| Self::bits_of(form, context.checked_attr(*id)?);
        let bits = match (key.0.form, value) {
            (Form::Flag, PropertyValue::Flag) => 1,
            (Form::Unsigned, PropertyValue::Unsigned(number)) => *number,
            (Form::Signed, PropertyValue::Signed(number)) => *number as u64,
            (Form::Word(words), PropertyValue::Word(word)) => words.find(word)?.into(),
            (Form::Text, PropertyValue::Text(bytes)) => {
                context.add_attr(Attr::String(bytes.clone())).index() as u64
            }
            (Form::Symbol, PropertyValue::Symbol(name)) => context.name(name).index() as u64,
            (Form::Type, PropertyValue::Type(ty)) if ty.index() < context.types.len() => {
                ty.index() as u64
            }
            (form @ (Form::Constant | Form::Dialect | Form::Any), PropertyValue::Attr(id)) => {
                fits(form, id)?
            }
            (Form::List(form), PropertyValue::List(ids)) => {
                ids.iter().try_for_each(|id| fits(*form, id).map(drop))?;
                return Some(Self::of_list(key, Run::append(lists, ids.iter().copied())));
            }
            _ => return None,
        };
        Some(Self { key, bits })
    }

    /// The attributes that it holds: none, one, or a list.
    pub fn attrs<'m>(self, store: Store<'m>) -> impl Iterator<Item = AttrRef<'m>> {
        let (one, list) = match self.key.0.form {
            Form::Constant | Form::Dialect | Form::Any => (Attribute::read(store, self.bits), None),
            Form::List(_) => (None, List::read(store, self.bits)),
            _ => (None, None),
        };
        one.into_iter().chain(list.into_iter().flatten())
    }

    pub fn value(self, store: Store<'_>) -> PropertyValue {
        let (bits, index) = (self.bits, self.bits as usize);
        match self.key.0.form {
            Form::Flag => PropertyValue::Flag,
            Form::Unsigned => PropertyValue::Unsigned(bits),
            Form::Signed => PropertyValue::Signed(bits as i64),
            Form::Word(words) => {
                PropertyValue::Word(words.of(bits as u8).next().expect("it has a spelling").0)
            }
            Form::Text => PropertyValue::Text(Bytes::read(store, bits).unwrap_or_default().into()),
            Form::Symbol => PropertyValue::Symbol(store.context[Name::from_index(index)].into()),
            Form::Type => PropertyValue::Type(TypeId::from_index(index)),
            Form::Constant | Form::Dialect | Form::Any => {
                PropertyValue::Attr(AttrId::from_index(index))
            }
            Form::List(_) => PropertyValue::List(run(bits).of(store.lists).into()),
        }
    }
}

/// A kind of property: what reading one gives, and what setting one takes.
pub trait Kind {
    /// What [`OpRef::get`](crate::OpRef::get) gives.
    type Value<'m>;
    /// What [`NewOp::with`](crate::NewOp::with) takes.
    type Input<'a>;

    #[doc(hidden)]
    const FORM: Form;
    #[doc(hidden)]
    fn read<'m>(store: Store<'m>, bits: u64) -> Option<Self::Value<'m>>;
    /// `None` for a flag that is not set.
    #[doc(hidden)]
    fn write(input: Self::Input<'_>) -> Option<PropertyValue>;
}

macro_rules! kinds {
    ($($kind:ty = $form:expr, $value:ty, |$store:pat_param, $bits:pat_param| $read:expr,
       $input:ty, |$given:ident| $write:expr;)*) => {$(
        impl Kind for $kind {
            type Value<'m> = $value;
            type Input<'a> = $input;

            const FORM: Form = $form;

            #[inline]
            fn read<'m>($store: Store<'m>, $bits: u64) -> Option<Self::Value<'m>> {
                $read
            }

            fn write($given: Self::Input<'_>) -> Option<PropertyValue> {
                $write
            }
        }
    )*};
}

/// The kind of a property that is a string.
pub struct Text;
/// The kind of a property that is a string of any bytes.
pub struct Bytes;
/// The kind of a property that names a function or global.
pub struct Symbol;
/// The kind of a property that is a constant or another attribute.
pub struct Attribute;
/// The kind of a property that is a list of attributes.
pub struct List;

fn attr(store: Store<'_>, bits: u64) -> AttrRef<'_> {
    store.context.attr(AttrId::from_index(bits as usize))
}

kinds! {
    bool = Form::Flag, bool, |_, _| Some(true),
        bool, |set| set.then_some(PropertyValue::Flag);
    u64 = Form::Unsigned, u64, |_, bits| Some(bits),
        u64, |number| Some(PropertyValue::Unsigned(number));
    i64 = Form::Signed, i64, |_, bits| Some(bits as i64),
        i64, |number| Some(PropertyValue::Signed(number));
    Text = Form::Text, &'m str, |store, bits| attr(store, bits).string(),
        &'a str, |text| Some(PropertyValue::Text(text.as_bytes().into()));
    Bytes = Form::Text, &'m [u8], |store, bits| attr(store, bits).bytes(),
        &'a [u8], |bytes| Some(PropertyValue::Text(bytes.into()));
    Symbol = Form::Symbol, &'m str, |store, bits| Some(&store.context[Name::from_index(bits as usize)]),
        &'a str, |name| Some(PropertyValue::Symbol(name.into()));
    TypeId = Form::Type, TypeId, |_, bits| Some(TypeId::from_index(bits as usize)),
        TypeId, |ty| Some(PropertyValue::Type(ty));
    Attribute = Form::Any, AttrRef<'m>, |store, bits| Some(attr(store, bits)),
        AttrId, |id| Some(PropertyValue::Attr(id));
    List = Form::List(&Form::Any), Attrs<'m>,
        |store, bits| Some(Attrs { context: store.context, ids: run(bits).of(store.lists).iter() }),
        &'a [AttrId], |ids| Some(PropertyValue::List(ids.into()));
}

/// The elements of a property that is a list.
#[derive(Clone)]
pub struct Attrs<'m> {
    pub(super) context: &'m Context,
    pub(super) ids: std::slice::Iter<'m, AttrId>,
}

impl<'m> Attrs<'m> {
    pub(crate) fn ids(&self) -> &'m [AttrId] {
        self.ids.as_slice()
    }
}

impl<'m> Iterator for Attrs<'m> {
    type Item = AttrRef<'m>;

    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        self.ids.nth(skipped).map(|id| self.context.attr(*id))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ids.size_hint()
    }
}

impl ExactSizeIterator for Attrs<'_> {}
