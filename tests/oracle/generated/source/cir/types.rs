//! Spells the types of one program in one era.

use std::cell::RefCell;

use super::super::model::{Record, Signature, Type};
use super::Era;
use super::records::{Member, Members};

pub struct Types<'p> {
    pub era: Era,
    pub records: &'p [Record],
    pub members: Vec<Members>,
    /// The bodies of the nameless records that constants have needed.
    nameless: RefCell<Vec<String>>,
}

/// Which records have an alias yet, and which bodies are being written.
struct Nesting {
    aliased: usize,
    open: Vec<usize>,
}

pub fn record_alias(era: Era, name: &str) -> String {
    match era {
        Era::Year2023 => format!("!ty_22struct2E{name}22"),
        Era::Year2024 => format!("!ty_{name}"),
        _ => format!("!rec_{name}"),
    }
}

/// A struct of ordinary members. Without a name it is packed.
pub fn plain_struct(era: Era, name: Option<&str>, members: &[String]) -> String {
    let mark = if era == Era::Latest { "data " } else { "" };
    let members: Vec<_> = members.iter().map(|it| format!("{mark}{it}")).collect();
    let head = name.map_or("packed".into(), |name| format!("\"{name}\""));
    match era {
        Era::Year2023 => {
            format!("!cir.struct<\"struct.{}\", {}>", name.unwrap(), members.join(", "))
        }
        _ => format!("{}{head} {{{}}}>", opening(era, false), members.join(", ")),
    }
}

fn opening(era: Era, is_union: bool) -> String {
    let kind = if is_union { "union" } else { "struct" };
    match era {
        Era::Year2023 | Era::Year2024 => format!("!cir.struct<{kind} "),
        Era::Incubator | Era::Llvm22 => format!("!cir.record<{kind} "),
        _ => format!("!cir.{kind}<"),
    }
}

impl<'p> Types<'p> {
    pub fn new(records: &'p [Record], era: Era) -> Self {
        Self { era, records, members: Members::of_all(records, era), nameless: RefCell::default() }
    }

    pub fn of(&self, ty: &Type) -> String {
        self.nested(ty, &mut Nesting { aliased: self.records.len(), open: Vec::new() })
    }

    /// The lines that define the records' aliases.
    pub fn aliases(&self) -> String {
        let line = |(id, record): (usize, &Record)| {
            let body = self.record(id, &mut Nesting { aliased: id, open: Vec::new() });
            format!("{} = {body}\n", record_alias(self.era, &record.name))
        };
        let nameless = self.nameless.borrow();
        let nameless = nameless.iter().enumerate();
        let nameless =
            nameless.map(|(index, body)| format!("{} = {body}\n", self.nameless_alias(index)));
        self.records.iter().enumerate().map(line).chain(nameless).collect()
    }

    /// The alias of a packed struct with no name.
    pub fn nameless(&self, members: &[String]) -> String {
        let (body, mut known) = (plain_struct(self.era, None, members), self.nameless.borrow_mut());
        let index = known.iter().position(|it| *it == body).unwrap_or(known.len());
        if index == known.len() {
            known.push(body);
        }
        self.nameless_alias(index)
    }

    fn nameless_alias(&self, index: usize) -> String {
        record_alias(self.era, &format!("{}_anon_struct{index}", self.records[0].name))
    }

    fn nested(&self, ty: &Type, nesting: &mut Nesting) -> String {
        match ty {
            Type::Void => "!void".into(),
            Type::Bool => "!cir.bool".into(),
            Type::Int { bits, signed } => format!("!{}{bits}i", if *signed { 's' } else { 'u' }),
            Type::Float(bits) if self.era == Era::Year2023 => format!("f{bits}"),
            Type::Float(32) => "!cir.float".into(),
            Type::Float(64) => "!cir.double".into(),
            Type::Float(_) => "!cir.long_double<!cir.f80>".into(),
            Type::Pointer(to) | Type::Borrow(to) => {
                format!("!cir.ptr<{}>", self.nested(to, nesting))
            }
            Type::Array(element, length) => {
                format!("!cir.array<{} x {length}>", self.nested(element, nesting))
            }
            Type::Record(id) if *id < nesting.aliased => {
                record_alias(self.era, &self.records[*id].name)
            }
            Type::Record(id) => self.record(*id, nesting),
            Type::Function(signature) => self.function(signature),
        }
    }

    fn function(&self, signature: &Signature) -> String {
        let params = signature.params.iter().map(|it| self.of(it));
        let params: Vec<_> = params.chain(signature.extras.first().map(|_| "...".into())).collect();
        let (params, result) = (params.join(", "), self.of(&signature.result));
        match signature.result {
            _ if self.era <= Era::Year2024 => format!("!cir.func<{result} ({params})>"),
            Type::Void => format!("!cir.func<({params})>"),
            _ => format!("!cir.func<({params}) -> {result}>"),
        }
    }

    /// As upstream prints it: a record with no alias yet is written out wherever it is mentioned,
    /// unless that is inside itself. 2023 had no recursive types, and cut each cycle short.
    fn record(&self, id: usize, nesting: &mut Nesting) -> String {
        let (era, record, members) = (self.era, &self.records[id], &self.members[id]);
        let mut text = format!("{}\"{}\"", opening(era, record.is_union), record.name);
        if era == Era::Year2023 && !nesting.open.is_empty() {
            return format!("!cir.struct<\"struct.{}\", incomplete>", record.name);
        } else if nesting.open.contains(&id) {
            return text + ">";
        }
        nesting.open.push(id);
        let mut list: Vec<_> =
            members.list.iter().map(|it| self.member(record, it, nesting)).collect();
        nesting.open.pop();
        if era == Era::Year2023 {
            return plain_struct(era, Some(&record.name), &list);
        }

        let is_padded = members.list.iter().any(|it| it.fields.is_empty());
        let is_apart = is_padded && record.is_union && era >= Era::June2026;
        let tail = list.pop_if(|_| is_apart).map(|it| format!(", padding = {{{it}}}"));
        text += if members.is_packed { " packed" } else { "" };
        text += if is_padded && !is_apart && era != Era::Latest { " padded" } else { "" };
        let ast = if era <= Era::Incubator { " #cir.record.decl.ast" } else { "" };
        format!("{text} {{{}}}{}{ast}>", list.join(", "), tail.unwrap_or_default())
    }

    fn member(&self, record: &Record, member: &Member, nesting: &mut Nesting) -> String {
        let ty = self.nested(&member.ty, nesting);
        let declaration = |field: &usize| {
            let field = &record.fields[*field];
            Some(format!("#cir.bitfield_decl<{}, {}>", self.of(&field.ty), field.width?))
        };
        match member.fields.iter().map(declaration).collect::<Option<Vec<_>>>() {
            _ if self.era != Era::Latest => ty,
            None => format!("data {ty}"),
            Some(none) if none.is_empty() && record.is_union => ty,
            Some(none) if none.is_empty() => format!("pad {ty}"),
            Some(declarations) => {
                format!("bitfield !cir.bitfield<{ty}, [{}]>", declarations.join(", "))
            }
        }
    }
}
