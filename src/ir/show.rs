//! Types as text, for types that no one wrote: in messages, reports and rewritten files.

use std::cell::Cell;
use std::fmt::{self, Display, Formatter, Write};

use super::{
    AddressSpace, Context, Era, FloatFormat, Mark, RecordId, RecordKind, Sign, Signature,
    TokenKind, Type, TypeId,
};
use crate::support::limits::recurse;

/// Writes a type by some short name and answers `Some`, or leaves it to be spelt out.
pub type Abbreviate<'a> = &'a dyn Fn(TypeId, &mut Formatter<'_>) -> Option<fmt::Result>;

impl Context {
    /// `ty` in the author's aliases, for a message. A named record that has none shows its name but
    /// no body. Types share their parts, so all after the first hundred thousand are `...`.
    pub(crate) fn show(&self, ty: TypeId) -> impl Display {
        self.shown(ty, None, 100_000)
    }

    /// The same in full, as `era` spells it.
    pub(crate) fn show_in(&self, ty: TypeId, era: Era) -> impl Display {
        self.shown(ty, Some(era), usize::MAX)
    }

    fn shown(&self, ty: TypeId, era: Option<Era>, most_parts: usize) -> impl Display {
        fmt::from_fn(move |f| {
            let parts = Cell::new(0);
            let by_alias = |ty, f: &mut Formatter<'_>| match (self.alias_of(ty), &self[ty]) {
                _ if parts.replace(parts.get() + 1) > most_parts => Some(f.write_str("...")),
                (Some(alias), _) => Some(f.write_str(alias)),
                (None, Type::Record(id)) if self[*id].name.is_some() => {
                    Some(self.record_by_name(*id, era).fmt(f))
                }
                _ => None,
            };
            TypeWriter { context: self, era, abbreviate: &by_alias }.part(ty, f)
        })
    }

    /// `ty` spelt out one level, with its parts abbreviated where `abbreviate` can. It must
    /// abbreviate each named record that is on a cycle.
    pub(crate) fn spell_out<'a>(&'a self, ty: TypeId, abbreviate: Abbreviate<'a>) -> impl Display {
        self.spell_out_in(ty, None, abbreviate)
    }

    /// The same as an era spells it. With none, or where it cannot, this is the home spelling.
    pub(crate) fn spell_out_in<'a>(
        &'a self,
        ty: TypeId,
        era: Option<Era>,
        abbreviate: Abbreviate<'a>,
    ) -> impl Display {
        fmt::from_fn(move |f| TypeWriter { context: self, era, abbreviate }.whole(ty, f))
    }

    /// A named record without its body, as it is written inside that body.
    pub(crate) fn record_by_name(&self, id: RecordId, era: Option<Era>) -> impl Display {
        let rest = if era == Some(Era::Year2023) { ", incomplete" } else { "" };
        fmt::from_fn(move |f| write!(f, "{}{rest}>", self.record_start(id, era)))
    }

    /// Whether a record's text ends in a link to clang's syntax tree, which is no part of its type.
    fn has_ast_link(&self, id: RecordId) -> bool {
        let text = self.source.get(self[id].span.range()).and_then(|it| it.strip_suffix('>'));
        text.is_some_and(|it| it.trim_end().ends_with(".ast"))
    }

    /// A record's text up to the end of its name.
    fn record_start(&self, id: RecordId, era: Option<Era>) -> impl Display {
        fmt::from_fn(move |f| {
            let (kind, name) = (self[id].kind, self[id].name.map(|name| &self[name]));
            let (word, home_name) = (kind.keyword(), self.home_name(id));
            let prefixed = format!("{word}.{}", name.unwrap_or(""));
            let (mnemonic, word, name) = match (era, kind) {
                (Some(Era::Year2023), _) => ("struct", "", Some(&*prefixed)),
                (Some(Era::Year2024), _) => ("struct", word, name),
                (Some(Era::Incubator | Era::Llvm22), _) => ("record", word, name),
                (None, _) | (_, RecordKind::Struct) => ("struct", "", name.and(Some(&*home_name))),
                (_, RecordKind::Class) => ("struct", word, name),
                (_, RecordKind::Union) => ("union", "", name),
            };
            write!(f, "!cir.{mnemonic}<{word}")?;
            let space = if word.is_empty() { "" } else { " " };
            name.iter().try_for_each(|name| write!(f, "{space}{}", Quoted(name.as_bytes())))
        })
    }

    /// A named record's name as the home spelling and `!cir.self` write it.
    pub(crate) fn home_name(&self, id: RecordId) -> String {
        let record = &self[id];
        let name = record.name.map_or("", |name| &self[name]);
        match record.kind {
            RecordKind::Struct if split_kind(name).is_none() => name.to_owned(),
            kind => format!("{}.{name}", kind.keyword()),
        }
    }

    /// `struct "Node"`, for messages.
    pub(crate) fn describe_record(&self, id: RecordId) -> String {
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
        && name.bytes().all(|it| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'$' | b'.'))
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
    era: Option<Era>,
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
        let until = |last: Era| self.era.is_some_and(|era| era <= last);
        match &self.context[ty] {
            Type::Void => f.write_str("!cir.void"),
            Type::Bool => f.write_str("!cir.bool"),
            Type::Int { bits, sign: Sign::Signless, .. } => write!(f, "i{bits}"),
            Type::Int { bits, sign, bit_precise } => {
                let sign = if *sign == Sign::Signed { 's' } else { 'u' };
                write!(f, "!cir.int<{sign}, {bits}{}>", if *bit_precise { ", bitint" } else { "" })
            }
            Type::Float(format) if until(Era::Year2023) => f.write_str(format.builtin_name()),
            Type::Float(format) => f.write_str(float_name(*format)),
            Type::LongDouble(format) => write!(f, "!cir.long_double<{}>", float_name(*format)),
            Type::Pointer { pointee, space } => {
                write!(f, "!cir.ptr<{}", part(pointee))?;
                match *space {
                    AddressSpace::Target(0) => f.write_str(">"),
                    AddressSpace::Target(number) if until(Era::Year2024) => {
                        write!(f, ", addrspace(target<{number}>)>")
                    }
                    AddressSpace::Language(name) if until(Era::Year2024) => {
                        write!(f, ", addrspace({})>", &self.context[name])
                    }
                    AddressSpace::Target(number) => write!(f, ", target_address_space({number})>"),
                    AddressSpace::Language(name) => {
                        write!(f, ", lang_address_space({})>", &self.context[name])
                    }
                }
            }
            Type::Array { element, length } => {
                write!(f, "!cir.array<{} x {length}>", part(element))
            }
            Type::Vector { element, length } if until(Era::Incubator) => {
                write!(f, "!cir.vector<{} x {length}>", part(element))
            }
            Type::Vector { element, length } => {
                write!(f, "!cir.vector<{length} x {}>", part(element))
            }
            Type::ScalableVector { element, length } => {
                write!(f, "!cir.vector<[{length}] x {}>", part(element))
            }
            Type::Complex(element) => write!(f, "!cir.complex<{}>", part(element)),
            Type::Function(signature) if until(Era::Year2024) => {
                let params = parameters(signature, |ty| part(&ty));
                write!(f, "!cir.func<{} {params}>", part(&signature.result))
            }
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

    /// The era's spelling if that can say everything about the record, else that of the nearest
    /// later era that can. With no era, the home spelling or else the newest.
    fn record(&self, id: RecordId, f: &mut Formatter<'_>) -> fmt::Result {
        let (context, record) = (self.context, &self.context[id]);
        let lists_members = |era| matches!(era, None | Some(Era::Year2023));
        let link = match self.era {
            Some(Era::Year2023) if context.has_ast_link(id) => ", #cir.recdecl.ast",
            Some(Era::Year2024 | Era::Incubator) if context.has_ast_link(id) => {
                " #cir.record.decl.ast"
            }
            _ => "",
        };
        let Some(body) = &record.body else {
            let comma = if lists_members(self.era) { "," } else { "" };
            return write!(f, "{}{comma} incomplete{link}>", context.record_start(id, self.era));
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
        let has_marks = body.members.iter().any(|member| member.mark.is_some());
        let is_plain = !(body.packed || body.padded || body.union_padding.is_some() || has_marks)
            && record.name.is_some()
            && !body.members.is_empty();
        if is_plain && lists_members(self.era) {
            return write!(f, "{}, {members}{link}>", context.record_start(id, self.era));
        }
        let era = self.era.filter(|_| !has_marks).map_or(Era::Latest, |it| it.max(Era::Year2024));
        let start = context.record_start(id, Some(era)).to_string();
        let padding = body.union_padding.map(|ty| fmt::from_fn(move |f| self.part(ty, f)));
        // Before unions had a type of their own, their padding was a last member.
        let is_member = era < Era::June2026;
        // Upstream leaves the space for a name after the kind, whether or not there is one.
        let space = match record.name {
            None if start.ends_with('<') => "",
            None if self.era == Some(era) => "  ",
            _ => " ",
        };
        let packed = if body.packed { "packed " } else { "" };
        let padded = if body.padded || is_member && padding.is_some() { "padded " } else { "" };
        write!(f, "{start}{space}{packed}{padded}{{{members}")?;
        match padding {
            None if era == Era::Latest => f.write_str("}>"),
            None => write!(f, "}}{link}>"),
            Some(padding) if !is_member => write!(f, "}}, padding = {{{padding}}}>"),
            Some(padding) if body.members.is_empty() => write!(f, "{padding}}}{link}>"),
            Some(padding) => write!(f, ", {padding}}}{link}>"),
        }
    }
}

/// `(a, b, ...)`
fn parameters<D: Display>(signature: &Signature, show: impl Fn(TypeId) -> D) -> impl Display {
    let rest = match (signature.variadic, signature.params.is_empty()) {
        (false, _) => "",
        (true, true) => "...",
        (true, false) => ", ...",
    };
    fmt::from_fn(move |f| {
        write!(f, "({}{rest})", commas(signature.params.iter().map(|ty| show(*ty))))
    })
}

/// `!cir.func<...>`, with each type shown by `show`.
pub fn function_type<D: Display>(
    signature: &Signature,
    show: impl Fn(TypeId) -> D,
) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "!cir.func<{}", parameters(signature, &show))?;
        match signature.result {
            TypeId::VOID => f.write_str(">"),
            result => write!(f, " -> {}>", show(result)),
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
