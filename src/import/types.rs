//! Debug types as CIR types. A pointer needs only the name of a record, so cycles end there, and
//! bodies are filled in afterwards.

use rustc_hash::FxHashMap;

use super::contents::{Described, Progress};
use super::machine::MachineTypes;
use super::metadata::{Kind, Metadata, Node, NodeId};
use super::naming::source_records;
use super::outline::StructBodies;
use crate::ir::{
    AddressSpace, Context, FloatFormat, RecordId, RecordKind, Sign, Signature, Type, TypeId,
};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::support::limits::recurse;
use crate::target::{Arch, Layout, Layouts, Target};

/// Where a record came from.
pub struct Origin {
    pub node: NodeId,
    /// Its name before clashes were settled.
    pub name: String,
    pub members: Vec<Described>,
    /// The source's `alignof`. `None` until it has a body.
    pub align: Option<u64>,
}

/// The debug types of one file.
pub struct DebugTypes {
    /// By node.
    pub of_node: Vec<Option<TypeId>>,
    /// By record.
    pub origins: Vec<Origin>,
}

pub struct Converter<'m> {
    pub metadata: &'m Metadata<'m>,
    pub target: &'m Target,
    pub machine: MachineTypes<'m>,
    pub context: Context,
    /// Of the types met by value so far.
    pub layouts: Layouts,
    pub types: DebugTypes,
    /// The alignment that a typedef or `_Atomic` imposes on the type of a node.
    pub imposed_align: FxHashMap<NodeId, u64>,
    pub progress: FxHashMap<RecordId, Progress>,
    /// The copies of records that were cut to a smaller size, as a base or not.
    pub cuts: FxHashMap<(RecordId, u64, bool), TypeId>,
    /// The records held by value whose members the file leaves out.
    pub opaque: Vec<RecordId>,
    clashes: FxHashMap<String, usize>,
}

impl<'m> Converter<'m> {
    /// Converts every record, and every other type that a variable could have.
    pub fn run(
        metadata: &'m Metadata<'m>,
        target: &'m Target,
        bodies: &'m StructBodies<'m>,
    ) -> Result<Self> {
        let context = Context::default();
        let mut converter = Self {
            metadata,
            target,
            machine: MachineTypes::new(target, bodies),
            layouts: Layouts::of_types(&context, target).0,
            context,
            types: DebugTypes { of_node: vec![None; metadata.len()], origins: Vec::new() },
            imposed_align: FxHashMap::default(),
            progress: FxHashMap::default(),
            cuts: FxHashMap::default(),
            opaque: Vec::new(),
            clashes: FxHashMap::default(),
        };
        let mut declared = Vec::new();
        for record in source_records(metadata)? {
            let id = converter.declare(record.node, record.name, "", record.kind);
            for node in record.declarations.into_iter().chain([record.node.id]) {
                converter.types.of_node[node as usize] = Some(converter.context[id].ty);
            }
            declared.push(id);
        }
        declared.into_iter().try_for_each(|id| converter.define(id))?;
        for kind in [Kind::BasicType, Kind::DerivedType, Kind::CompositeType] {
            for node in metadata.all(kind)? {
                if !matches!(node.tag(), "member" | "inheritance" | "variable" | "friend") {
                    converter.convert(Some(node))?;
                }
            }
        }
        Ok(converter)
    }

    /// A new record. The second `A` is called `A.1`.
    pub fn declare(
        &mut self,
        node: Node,
        name: String,
        suffix: &str,
        kind: RecordKind,
    ) -> RecordId {
        let stem = format!("{name}{suffix}");
        let mut unique = stem.clone();
        while self.context.find_name(&unique).is_some() {
            let count = self.clashes.entry(stem.clone()).or_default();
            *count += 1;
            unique = format!("{stem}.{count}");
        }
        let unique = self.context.intern_name(&unique);
        self.types.origins.push(Origin { node: node.id, name, members: Vec::new(), align: None });
        self.context.types.declare_record(unique, kind, node.span())
    }

    /// The type that a node describes. No node is `void`.
    pub fn convert(&mut self, node: Option<Node<'m>>) -> Result<TypeId> {
        let Some(node) = node else { return Ok(TypeId::VOID) };
        let known = &mut self.types.of_node[node.id as usize];
        match *known {
            Some(TypeId::UNDETERMINED) => {
                return Err(invalid(
                    node.span(),
                    "this type is made of itself, with no record between",
                ));
            }
            Some(ty) => return Ok(ty),
            None => *known = Some(TypeId::UNDETERMINED),
        }
        let ty = recurse(|| match node.kind {
            Kind::BasicType => Ok(self.basic(node)),
            Kind::DerivedType => self.derived(node),
            Kind::CompositeType if node.tag() == "array_type" => self.array(node),
            Kind::CompositeType if node.tag() == "enumeration_type" => {
                match node.link("baseType")? {
                    None => Ok(self.integer(node.bytes("size").unwrap_or(4), Sign::Unsigned)),
                    Some(_) => self.underlying(node),
                }
            }
            Kind::CompositeType | Kind::Other => Ok(self.bytes(node.bytes("size").unwrap_or(0))),
            Kind::SubroutineType => self.function(node, 0),
            _ => Err(invalid(node.span(), "expected a debug type, since it is used as one")),
        })?;
        self.types.of_node[node.id as usize] = Some(ty);
        Ok(ty)
    }

    /// Stands for what CIR has no type for.
    pub fn bytes(&mut self, length: u64) -> TypeId {
        self.context.types.intern(Type::Array { element: TypeId::U8, length })
    }

    pub fn integer(&mut self, bytes: u64, sign: Sign) -> TypeId {
        match bytes {
            1 | 2 | 4 | 8 | 16 => self.context.types.int(bytes as u32 * 8, sign),
            _ => self.bytes(bytes),
        }
    }

    /// Lays out `ty` and what it holds. `None` if the file does not give its size.
    pub fn layout(&mut self, ty: TypeId) -> Result<Option<Layout>> {
        if let Some(layout) = self.layouts.of(ty) {
            return Ok(Some(layout));
        }
        let types = &self.context.types;
        if let Some(record) = types.as_record(ty) {
            recurse(|| self.define_held(record))?;
            return Ok(self.layouts.of(ty));
        }
        if let Some(part) = types.element(ty).or(types.storage(ty).filter(|it| *it != ty)) {
            recurse(|| self.layout(part))?;
        }
        Ok(self.layouts.add(&self.context, self.target, ty))
    }

    fn basic(&mut self, node: Node) -> TypeId {
        let size = node.bytes("size").unwrap_or(0);
        let name = node.string("name").unwrap_or_default();
        let sign = |encoding: &str| match encoding.starts_with("signed") {
            true => Sign::Signed,
            false => Sign::Unsigned,
        };
        let ty = match node.text("encoding").and_then(|it| it.strip_prefix("DW_ATE_")) {
            // The type of `nullptr`.
            _ if node.tag() == "unspecified_type" => {
                Some(Type::Pointer { pointee: TypeId::VOID, space: AddressSpace::Target(0) })
            }
            Some("boolean") if size == 1 => Some(Type::Bool),
            Some("float") => self.float(size, &name),
            Some("complex_float") => {
                let name = if size > 16 { "long double" } else { "" };
                self.float(size / 2, name)
                    .map(|part| Type::Complex(self.context.types.intern(part)))
            }
            // GNU's complex integers have an encoding with no name.
            None if name == "complex" && matches!(size, 2 | 4 | 8 | 16 | 32) => {
                Some(Type::Complex(self.integer(size / 2, Sign::Signed)))
            }
            Some(encoding) if name.contains("_BitInt") => {
                let width = name.split(['(', ')']).nth(1).and_then(|it| it.parse().ok());
                let bits = width.unwrap_or(size.saturating_mul(8));
                let ty = Type::Int { bits: bits as u32, sign: sign(encoding), bit_precise: true };
                (1..=1 << 23).contains(&bits).then_some(ty)
            }
            encoding => {
                // Before LLVM 18, the data layout aligned `__int128` less than C does.
                if size == 16 && self.target.arch == Arch::X86_64 {
                    self.imposed_align.insert(node.id, 16);
                }
                return self.integer(size, encoding.map_or(Sign::Unsigned, sign));
            }
        };
        match ty {
            Some(ty) => self.context.types.intern(ty),
            None => self.bytes(size),
        }
    }

    fn float(&self, size: u64, name: &str) -> Option<Type> {
        let is_long = name == "long double";
        let format = match (size, self.target.arch) {
            (2, _) if name == "__bf16" => FloatFormat::BFloat,
            (2, _) => FloatFormat::Half,
            (4, _) => FloatFormat::Single,
            (8, _) => FloatFormat::Double,
            (12 | 16, Arch::X86 | Arch::X86_64) if is_long => FloatFormat::X87,
            // A pair of doubles, which CIR cannot spell.
            (16, Arch::PowerPc | Arch::PowerPc64) if is_long => {
                return Some(Type::Vector { element: TypeId::F64, length: 2 });
            }
            (16, _) => FloatFormat::Quad,
            _ => return None,
        };
        Some(if is_long && size >= 8 { Type::LongDouble(format) } else { Type::Float(format) })
    }

    /// The `baseType` of a node that changes nothing about it but, perhaps, its alignment.
    fn underlying(&mut self, node: Node<'m>) -> Result<TypeId> {
        let base = node.link("baseType")?;
        let ty = self.convert(base)?;
        let inherited = base.and_then(|base| self.imposed_align.get(&base.id).copied());
        if let Some(align) = stated_align(node).or(inherited) {
            self.imposed_align.insert(node.id, align);
        }
        Ok(ty)
    }

    fn derived(&mut self, node: Node<'m>) -> Result<TypeId> {
        match node.tag() {
            "pointer_type" | "reference_type" | "rvalue_reference_type" => {
                let pointee = self.convert(node.link("baseType")?)?;
                Ok(self.context.types.pointer_to(pointee))
            }
            "ptr_to_member_type" => {
                let class = self.convert(node.link("extraData")?)?;
                if self.context.types.as_record(class).is_none() {
                    return Err(invalid(node.span(), "expected a class as the `extraData`"));
                }
                let ty = match node.link("baseType")? {
                    // Its first parameter is `this`.
                    Some(base) if base.kind == Kind::SubroutineType => {
                        Type::Method { function: self.function(base, 1)?, class }
                    }
                    base => match self.convert(base)? {
                        function if self.context.types.signature(function).is_some() => {
                            Type::Method { function, class }
                        }
                        member => Type::DataMember { member, class },
                    },
                };
                Ok(self.context.types.intern(ty))
            }
            _ => self.underlying(node),
        }
    }

    fn array(&mut self, node: Node<'m>) -> Result<TypeId> {
        let mut ty = self.underlying(node)?;
        if matches!(self.context[ty], Type::Void | Type::Function(_)) {
            return Err(invalid(node.span(), "expected an array's elements to have a size"));
        }
        let ranges: Vec<_> = node.list("elements")?.collect();
        for range in ranges.into_iter().rev() {
            // A flexible array counts -1, and one of variable length names a variable.
            let count = self.metadata.field(range, "count")?;
            let length = count.and_then(|count| count.parse().ok()).unwrap_or(0);
            ty = self.context.types.intern(match node.has_flag("DIFlagVector") && length > 0 {
                true => Type::Vector { element: ty, length },
                false => Type::Array { element: ty, length },
            });
        }
        Ok(ty)
    }

    fn function(&mut self, node: Node<'m>, skipped_params: usize) -> Result<TypeId> {
        let mut types = Vec::new();
        for item in node.list("types")? {
            types.push(self.convert(self.metadata.get_or_null(item)?)?);
        }
        let result = types.first().copied().unwrap_or(TypeId::VOID);
        let variadic = types.len() > 1 && types.last() == Some(&TypeId::VOID);
        let params = types.into_iter().skip(1 + skipped_params).filter(|ty| *ty != TypeId::VOID);
        let signature = Signature { params: params.collect(), result, variadic };
        Ok(self.context.types.intern(Type::Function(signature)))
    }
}

/// A node's `align`, in bytes. It has one only where the source asked for it.
pub fn stated_align(node: Node) -> Option<u64> {
    node.bytes("align").filter(|align| align.is_power_of_two())
}

pub fn invalid(span: Span, message: &str) -> Diagnostic {
    Diagnostic::new(Code::InvalidType, span, message)
}
