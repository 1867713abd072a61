//! Types as text, for types that no one wrote: in messages, reports and rewritten files.

use std::fmt::{self, Display, Formatter, Write};

use super::{
    AddressSpace, Context, FloatFormat, Mark, RecordId, RecordKind, Sign, Signature, TokenKind,
    Type, TypeId,
};
use crate::support::limits::recurse;

/// Writes a type by some short name and answers `Some`, or leaves it to be spelt out.
pub type Abbreviate<'a> = &'a dyn Fn(TypeId, &mut Formatter<'_>) -> Option<fmt::Result>;

impl Context {
    /// `ty` in the author's aliases. A named record that has none shows its name but no body.
    pub fn show(&self, ty: TypeId) -> impl Display {
        fmt::from_fn(move |f| {
            let by_alias = |ty, f: &mut Formatter<'_>| match (self.alias_of(ty), &self[ty]) {
                (Some(alias), _) => Some(f.write_str(alias)),
                (None, Type::Record(id)) if self[*id].name.is_some() => {
                    Some(write!(f, "!cir.struct<{}>", Quoted(self.home_name(*id).as_bytes())))
                }
                _ => None,
            };
            TypeWriter { context: self, abbreviate: &by_alias }.part(ty, f)
        })
    }

    /// `ty` spelt out one level, with its parts abbreviated where `abbreviate` can. It must
    /// abbreviate each named record that is on a cycle.
    pub fn spell_out<'a>(&'a self, ty: TypeId, abbreviate: Abbreviate<'a>) -> impl Display {
        fmt::from_fn(move |f| TypeWriter { context: self, abbreviate }.whole(ty, f))
    }

    /// A named record's name as the home spelling and `!cir.self` write it.
    pub fn home_name(&self, id: RecordId) -> String {
        let record = &self[id];
        let name = record.name.map_or("", |name| &self[name]);
        match record.kind {
            RecordKind::Struct if split_kind(name).is_none() => name.to_owned(),
            kind => format!("{}.{name}", kind.keyword()),
        }
    }

    /// `struct "Node"`, for messages.
    pub fn describe_record(&self, id: RecordId) -> String {
        let record = &self[id];
        match record.name {
            Some(name) => format!("{} {}", record.kind.keyword(), Quoted(self[name].as_bytes())),
            None => format!("`{}`", self.show(record.ty)),
        }
    }
}

/// Takes the kind off a name such as `union.U`.
pub fn split_kind(name: &str) -> Option<(RecordKind, &str)> {
    [RecordKind::Struct, RecordKind::Class, RecordKind::Union]
        .into_iter()
        .find_map(|kind| Some((kind, name.strip_prefix(kind.keyword())?.strip_prefix('.')?)))
}

/// Bytes as a string literal that both MLIR and LLVM read.
pub struct Quoted<'a>(pub &'a [u8]);

impl Quoted<'_> {
    pub fn write_to(&self, out: &mut impl Write) -> fmt::Result {
        let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
        let hex = |digit: u8| char::from(b"0123456789ABCDEF"[usize::from(digit)]);
        out.write_char('"')?;
        for run in self.0.chunk_by(|a, b| is_plain(a) && is_plain(b)) {
            match *run {
                [b'\\'] => out.write_str("\\\\")?,
                [odd] if !is_plain(&odd) => ['\\', hex(odd >> 4), hex(odd & 15)]
                    .into_iter()
                    .try_for_each(|it| out.write_char(it))?,
                _ => out.write_str(str::from_utf8(run).expect("it is ASCII"))?,
            }
        }
        out.write_char('"')
    }
}

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_to(f)
    }
}

/// Whether MLIR reads a name without quotes, as a dictionary's key or after `@`.
pub fn is_bare_name(name: &str) -> bool {
    name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_$.".contains(it))
}

/// `@name`, in quotes where it needs them.
pub struct SymbolName<'a>(pub &'a str);

impl Display for SymbolName<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('@')?;
        if is_bare_name(self.0) { f.write_str(self.0) } else { Quoted(self.0.as_bytes()).fmt(f) }
    }
}

impl Display for super::TypeRef<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.context.show(self.id).fmt(f)
    }
}

struct TypeWriter<'a> {
    context: &'a Context,
    abbreviate: Abbreviate<'a>,
}

impl TypeWriter<'_> {
    fn part(&self, ty: TypeId, f: &mut Formatter<'_>) -> fmt::Result {
        (self.abbreviate)(ty, f).unwrap_or_else(|| recurse(|| self.whole(ty, f)))
    }

    fn whole(&self, ty: TypeId, f: &mut Formatter<'_>) -> fmt::Result {
        let part = |ty: &TypeId| {
            let ty = *ty;
            fmt::from_fn(move |f| self.part(ty, f))
        };
        match &self.context[ty] {
            Type::Void => f.write_str("!cir.void"),
            Type::Bool => f.write_str("!cir.bool"),
            Type::Int { bits, sign: Sign::Signless, .. } => write!(f, "i{bits}"),
            Type::Int { bits, sign, bit_precise } => {
                let sign = if *sign == Sign::Signed { 's' } else { 'u' };
                write!(f, "!cir.int<{sign}, {bits}{}>", if *bit_precise { ", bitint" } else { "" })
            }
            Type::Float(format) => f.write_str(float_name(*format)),
            Type::LongDouble(format) => write!(f, "!cir.long_double<{}>", float_name(*format)),
            Type::Pointer { pointee, space } => {
                write!(f, "!cir.ptr<{}", part(pointee))?;
                match *space {
                    AddressSpace::Target(0) => f.write_str(">"),
                    AddressSpace::Target(number) => write!(f, ", target_address_space({number})>"),
                    AddressSpace::Language(name) => {
                        write!(f, ", lang_address_space({})>", &self.context[name])
                    }
                }
            }
            Type::Array { element, length } => {
                write!(f, "!cir.array<{} x {length}>", part(element))
            }
            Type::Vector { element, length } => {
                write!(f, "!cir.vector<{length} x {}>", part(element))
            }
            Type::Complex(element) => write!(f, "!cir.complex<{}>", part(element)),
            Type::Function(signature) => {
                write!(f, "{}", function_type(signature, |ty| part(&ty)))
            }
            Type::Record(id) => self.record(*id, f),
            Type::Bitfield { storage, fields } => {
                f.write_str("!cir.bitfield<")?;
                storage.iter().try_for_each(|storage| write!(f, "{}, ", part(storage)))?;
                let fields = fields.iter().map(|field| {
                    let unnamed = if field.named { "" } else { ", unnamed" };
                    format!("#cir.bitfield_decl<{}, {}{unnamed}>", part(&field.ty), field.width)
                });
                write!(f, "[{}]>", commas(fields))
            }
            Type::VPtr => f.write_str("!cir.vptr"),
            Type::DataMember { member, class } => {
                write!(f, "!cir.data_member<{} in {}>", part(member), part(class))
            }
            Type::Method { function, class } => {
                write!(f, "!cir.method<{} in {}>", part(function), part(class))
            }
            Type::Token(TokenKind::Exception) => f.write_str("!cir.eh_token"),
            Type::Token(TokenKind::Cleanup) => f.write_str("!cir.cleanup_token"),
            Type::Token(TokenKind::Catch) => f.write_str("!cir.catch_token"),
            Type::Unknown(text) => f.write_str(&self.context[*text]),
            Type::Undetermined => f.write_str("none"),
        }
    }

    /// The home spelling where it can say everything about the record, else the newest that can.
    fn record(&self, id: RecordId, f: &mut Formatter<'_>) -> fmt::Result {
        let record = &self.context[id];
        let home_name = self.context.home_name(id);
        let Some(body) = &record.body else {
            return write!(f, "!cir.struct<{}, incomplete>", Quoted(home_name.as_bytes()));
        };
        let members = commas(body.members.iter().map(|member| {
            let mark = match member.mark {
                None => "",
                Some(Mark::Data) => "data ",
                Some(Mark::Pad) => "pad ",
                Some(Mark::Empty) => "empty ",
                Some(Mark::Bitfield) => "bitfield ",
            };
            fmt::from_fn(move |f| f.write_str(mark).and_then(|()| self.part(member.ty, f)))
        }));
        let plain = !(body.packed || body.padded || body.union_padding.is_some())
            && body.members.iter().all(|member| member.mark.is_none());
        if plain && record.name.is_some() && !body.members.is_empty() {
            return write!(f, "!cir.struct<{}, {members}>", Quoted(home_name.as_bytes()));
        }
        f.write_str(match record.kind {
            RecordKind::Struct => "!cir.struct<",
            RecordKind::Class => "!cir.struct<class ",
            RecordKind::Union => "!cir.union<",
        })?;
        if let Some(name) = record.name {
            let is_struct = record.kind == RecordKind::Struct;
            let name = if is_struct { &home_name } else { &self.context[name] };
            write!(f, "{} ", Quoted(name.as_bytes()))?;
        }
        let packed = if body.packed { "packed " } else { "" };
        let padded = if body.padded { "padded " } else { "" };
        write!(f, "{packed}{padded}{{{members}}}")?;
        if let Some(padding) = body.union_padding {
            write!(f, ", padding = {{{}}}", fmt::from_fn(|f| self.part(padding, f)))?;
        }
        f.write_str(">")
    }
}

/// `!cir.func<...>`, with each type shown by `show`.
pub fn function_type<D: Display>(
    signature: &Signature,
    show: impl Fn(TypeId) -> D,
) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "!cir.func<({}", commas(signature.params.iter().map(|ty| show(*ty))))?;
        if signature.variadic {
            f.write_str(if signature.params.is_empty() { "..." } else { ", ..." })?;
        }
        match signature.result {
            TypeId::VOID => f.write_str(")>"),
            result => write!(f, ") -> {}>", show(result)),
        }
    })
}

/// The items, separated by commas.
pub fn commas<D: Display>(items: impl Iterator<Item = D> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        items.clone().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            item.fmt(f)
        })
    })
}

fn float_name(format: FloatFormat) -> &'static str {
    match format {
        FloatFormat::Half => "!cir.f16",
        FloatFormat::BFloat => "!cir.bf16",
        FloatFormat::Single => "!cir.float",
        FloatFormat::Double => "!cir.double",
        FloatFormat::X87 => "!cir.f80",
        FloatFormat::Quad => "!cir.f128",
    }
}
