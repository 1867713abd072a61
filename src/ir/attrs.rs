//! Interned attributes.

use num_bigint::BigInt;

use super::id::arena_id;
use super::{Name, TypeId};

arena_id! {
    /// An interned attribute.
    AttrId
}

/// A new context interns these in this order.
impl AttrId {
    /// The value of a dictionary's entry that has none.
    pub const UNIT: Self = Self::from_index(0);
    /// `{}`
    pub const EMPTY_DICTIONARY: Self = Self::from_index(1);
}

/// What an attribute is. [`Context::make_attr`](crate::Context::make_attr) gives its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attr {
    /// No value: an entry of a dictionary that is only there.
    Unit,
    /// With its escapes resolved, so not always UTF-8.
    String(Box<[u8]>),
    /// A bare word, such as `internal`. `#cir.cast<integral>` reads as one too.
    Keyword(Name),
    /// `@name`
    Symbol(Name),
    /// A type.
    Type(TypeId),
    /// `[a, b]`, and also `array<i32: 1, 2>` and `dense<[1, 2]>`. A splat has one element.
    Array(Box<[AttrId]>),
    /// `{key = value, flag}`
    Dict(Box<[(Name, AttrId)]>),
    /// A value of the program with its type. MLIR's own numbers, `true` and `false` are such too.
    Constant(Constant, TypeId),
    /// `#name<params>`, for the attributes that are not constants. Inside the brackets, `{a, b}`
    /// is an [`Attr::Array`], while `<a, b>` and `word(a, b)` are `Dialect`s named "" and "word".
    Dialect {
        /// Such as `cir.bitfield_info`.
        name: Name,
        /// For an attribute that circlet knows, in the newest order and with the newest keys.
        params: Box<[Param]>,
    },
    /// An attribute that circlet does not know, by its text.
    Unknown(Name),
    /// Stands for an attribute that was already reported. It passes every check.
    Undetermined,
}

/// `value` or `key = value`. A key is a keyword, a string or, in a data layout, a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    /// `None` for one that is known by its position.
    pub key: Option<AttrId>,
    /// Its value.
    pub value: AttrId,
}

/// The value of a constant. [`Context::make_constant`](crate::Context::make_constant) gives it a type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// An integer or a bool.
    Int(BigInt),
    /// The bits, in the format of the type.
    Float(u128),
    /// A pointer with this address. 0 is null.
    Pointer(i64),
    /// Every byte is zero.
    Zero,
    /// Any value.
    Undef,
    /// A value that it is a mistake to depend on.
    Poison,
    /// A string as an array. Elements past the end are zero.
    Bytes(Box<[u8]>),
    /// The parts of an array, record, vector or complex number, each an [`Attr::Constant`].
    /// An array's elements past the end are zero.
    Elements(Box<[AttrId]>),
    /// A long table: an array that gives at least [`Constant::LONG_TABLE`] elements, all of them
    /// integers that fit 64 bits with a sign. Elements past the end are zero. No other array has
    /// this form, and no such array has another.
    Integers(Box<[i64]>),
    /// The address of a symbol, stepped through its type by `indices`, then moved by `bytes`.
    Address {
        /// The function or global.
        symbol: Name,
        /// Each selects a member or an element.
        indices: Box<[i64]>,
        /// Zero if there are indices.
        bytes: i64,
    },
    /// A pointer to the data member that these indices lead to, through bases. None is null.
    DataMember(Box<[u64]>),
    /// A pointer to a data member at this byte offset.
    DataMemberOffset(i64),
    /// A pointer to a function member that is not virtual, or null.
    Method(Option<Name>),
    /// A pointer to the virtual function member at this byte offset in the vtable.
    VirtualMethod(u64),
    /// The same, by the number of its slot.
    VirtualMethodSlot(u64),
    /// The address of a label.
    Label {
        /// The function that has the label.
        function: Name,
        /// Its name.
        label: Name,
    },
    /// How many bytes one label of a function lies after another.
    LabelDifference {
        /// The function that has both labels.
        function: Name,
        /// The label that is reached.
        label: Name,
        /// The label that is counted from.
        base: Name,
    },
}

impl Constant {
    /// How many elements make an array of integers [`Constant::Integers`].
    pub const LONG_TABLE: usize = 1024;
}

impl Attr {
    /// The attributes that it is made of.
    pub(crate) fn parts_mut(&mut self) -> Vec<&mut AttrId> {
        match self {
            Self::Array(all) | Self::Constant(Constant::Elements(all), _) => {
                all.iter_mut().collect()
            }
            Self::Dict(entries) => entries.iter_mut().map(|(_, value)| value).collect(),
            Self::Dialect { params, .. } => {
                params.iter_mut().flat_map(|it| it.key.iter_mut().chain([&mut it.value])).collect()
            }
            _ => Vec::new(),
        }
    }
}
