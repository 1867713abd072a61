//! LLVM's own types, which give a `getelementptr` its distances. They go into a type table of
//! their own, so that the one layout engine measures them too.

use pest::iterators::Pair;
use rustc_hash::FxHashMap;

use super::cutter::unquote;
use super::grammar::{Rule, read};
use super::outline::StructBodies;
use crate::ir::{
    AddressSpace, Context, FloatFormat, Member, RecordBody, RecordKind, Sign, Type, TypeId,
    split_kind,
};
use crate::support::diag::Span;
use crate::support::limits::recurse;
use crate::target::{Layouts, Target};

pub struct MachineTypes<'a> {
    pub context: Context,
    pub layouts: Layouts,
    target: &'a Target,
    bodies: &'a StructBodies<'a>,
    by_text: FxHashMap<&'a str, TypeId>,
    /// Each `%name` by [`ClassName::qualified`]. Built on first use.
    by_class: Option<FxHashMap<String, Vec<&'a str>>>,
}

/// The instances of a template share a name, and comparing each with all would be quadratic.
const MOST_INSTANCES: usize = 256;

/// The class that clang made a named struct type for.
pub struct ClassName<'t> {
    /// With namespaces, but without its own template arguments.
    pub qualified: &'t str,
    /// It leaves out tail padding and virtual bases.
    pub is_base: bool,
}

impl<'a> MachineTypes<'a> {
    pub fn new(target: &'a Target, bodies: &'a StructBodies<'a>) -> Self {
        let context = Context::default();
        let layouts = Layouts::of_types(&context, target).0;
        Self { context, layouts, target, bodies, by_text: FxHashMap::default(), by_class: None }
    }

    /// What has no size here, such as a scalable vector, is [`TypeId::UNDETERMINED`].
    pub fn convert(&mut self, pair: Pair<'a, Rule>) -> TypeId {
        let text = pair.as_str().trim_end();
        if let Some(ty) = self.by_text.get(text) {
            return *ty;
        }
        // Also ends a type that holds itself.
        self.by_text.insert(text, TypeId::UNDETERMINED);
        let ty = recurse(|| self.build(pair)).unwrap_or(TypeId::UNDETERMINED);
        self.layouts.add(&self.context, self.target, ty);
        self.by_text.insert(text, ty);
        ty
    }

    fn build(&mut self, pair: Pair<'a, Rule>) -> Option<TypeId> {
        let mut parts = pair.into_inner();
        let form = parts.next()?;
        if parts.next().is_some() {
            return Some(TypeId::VOID_POINTER);
        }
        let ty = match form.as_rule() {
            Rule::word_type => word_type(form.as_str())?,
            Rule::array_type | Rule::vector_type => {
                let is_array = form.as_rule() == Rule::array_type;
                let mut parts = form.into_inner();
                let length = parts.next()?.as_str().parse().ok()?;
                let element = self.convert(parts.next()?);
                if is_array {
                    Type::Array { element, length }
                } else {
                    Type::Vector { element, length }
                }
            }
            Rule::local => {
                let body = read(Rule::r#type, self.bodies.get(form.as_str())?)?.next()?;
                let body = self.body(body.into_inner().next()?)?;
                let name = self.context.intern_name(&unquote(&form.as_str()[1..]));
                let id =
                    self.context.types.declare_record(name, RecordKind::Struct, Span::default());
                self.context.types[id].body = Some(body);
                return Some(self.context[id].ty);
            }
            _ => {
                let body = self.body(form)?;
                let id =
                    self.context.types.nameless_record(RecordKind::Struct, body, Span::default());
                return Some(self.context[id].ty);
            }
        };
        Some(self.context.types.intern(ty))
    }

    fn body(&mut self, form: Pair<'a, Rule>) -> Option<RecordBody> {
        let packed = form.as_rule() == Rule::packed_type;
        (packed || form.as_rule() == Rule::struct_type).then(|| {
            let members = form.into_inner().map(|ty| Member { ty: self.convert(ty), mark: None });
            RecordBody { members: members.collect(), packed, ..RecordBody::default() }
        })
    }

    /// The distance between elements of this type.
    pub fn size(&self, ty: TypeId) -> Option<u64> {
        self.layouts.of(ty).map(|layout| layout.size)
    }

    /// The bytes that a load or store of this type is taken to cover.
    pub fn access_size(&self, ty: TypeId) -> Option<u64> {
        match self.context[ty] {
            Type::Int { bits, .. } => Some(u64::from(bits.div_ceil(8))),
            _ => self.size(ty),
        }
    }

    /// `None` for anything but a named struct.
    pub fn class_name(&self, ty: TypeId) -> Option<ClassName<'_>> {
        let name = self.context[self.context.types.as_record(ty)?].name?;
        Some(ClassName::of(&self.context[name]))
    }

    /// The struct types of `size` bytes that may be those of a class.
    fn class_types(&mut self, qualified: &str, size: u64) -> Vec<TypeId> {
        let bodies = self.bodies;
        let by_class = self.by_class.get_or_insert_with(|| {
            let mut by_class: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for &name in bodies.keys() {
                let unquoted = unquote(&name[1..]);
                by_class
                    .entry(ClassName::of(&unquoted).qualified.to_owned())
                    .or_default()
                    .push(name);
            }
            by_class
        });
        let names = by_class.get(qualified).filter(|names| names.len() <= MOST_INSTANCES);
        let names = names.cloned().unwrap_or_default();
        let types = names.into_iter().filter_map(|name| read(Rule::r#type, name)?.next());
        let mut types: Vec<_> = types.map(|ty| self.convert(ty)).collect();
        types.retain(|ty| self.size(*ty) == Some(size));
        types
    }

    /// Each member of a struct type, with its offset.
    pub fn members(&self, ty: TypeId) -> impl Iterator<Item = (TypeId, u64)> {
        let id = self.context.types.as_record(ty);
        let both = id.and_then(|id| self.context[id].body.as_ref().zip(self.layouts.record(id)));
        both.into_iter().flat_map(|(body, layout)| {
            body.members.iter().map(|it| it.ty).zip(layout.offsets.iter().copied())
        })
    }

    /// The alignment of a class that debug info only declares, if the struct types that may be
    /// its own agree on one.
    pub fn class_align(&mut self, qualified: &str, size: u64) -> Option<u64> {
        let types = self.class_types(qualified, size);
        // clang packs a type to lend its tail padding, so its own alignment says little.
        let mut aligns = types.into_iter().map(|ty| {
            let aligns = self.members(ty).filter_map(|(ty, _)| Some(self.layouts.of(ty)?.align));
            aligns.max().filter(|align| size.is_multiple_of(*align))
        });
        let first = aligns.next()?;
        first.filter(|_| aligns.all(|align| align == first))
    }

    /// The classes that a class's struct type holds, with their offsets, if it has just one.
    pub fn held_classes(&mut self, qualified: &str, size: u64) -> Option<Vec<(String, u64)>> {
        let mut types = self.class_types(qualified, size);
        types.retain(|ty| self.class_name(*ty).is_some_and(|name| !name.is_base));
        let [ty] = types[..] else { return None };
        let named = |(ty, offset)| Some((self.class_name(ty)?.qualified.to_owned(), offset));
        Some(self.members(ty).filter_map(named).collect())
    }
}

impl<'t> ClassName<'t> {
    /// From a type's name, such as `class.std::vector.12`.
    pub fn of(name: &'t str) -> Self {
        let mut words = split_kind(name).map_or(name, |(_, rest)| rest);
        let mut is_base = false;
        // LLVM numbers the types that would share a name.
        while let Some((rest, suffix)) = words.rsplit_once('.')
            && (suffix == "base" || suffix.parse::<u32>().is_ok())
        {
            (words, is_base) = (rest, is_base || suffix == "base");
        }
        Self { qualified: words, is_base }
    }
}

fn word_type(word: &str) -> Option<Type> {
    Some(match word {
        "half" => Type::Float(FloatFormat::Half),
        "bfloat" => Type::Float(FloatFormat::BFloat),
        "float" => Type::Float(FloatFormat::Single),
        "double" => Type::Float(FloatFormat::Double),
        "x86_fp80" => Type::Float(FloatFormat::X87),
        "fp128" | "ppc_fp128" => Type::Float(FloatFormat::Quad),
        _ if word.starts_with("ptr") => {
            let space = word.split(['(', ')']).nth(1).map_or(Some(0), |it| it.parse().ok())?;
            Type::Pointer { pointee: TypeId::VOID, space: AddressSpace::Target(space) }
        }
        _ => {
            let bits =
                word.strip_prefix('i')?.parse().ok().filter(|it| (1..=1 << 23).contains(it))?;
            Type::Int { bits, sign: Sign::Signless, bit_precise: false }
        }
    })
}
