//! Debug types as CIR types. A pointer needs only the name of a record, so cycles end there, and
//! bodies are filled in afterwards.

use rustc_hash::FxHashMap;

use super::attrs::MemberLists;
use super::by_node::ByNode;
use super::census::Census;
use super::contents::Progress;
use super::evidence::Bounds;
use super::keys::{Key, Tag};
use super::machine::MachineTypes;
use super::metadata::{Kind, Node, NodeKey};
use super::naming::{beneath, own_name};
use super::spelling::Speller;
use super::unit::Unit;
use crate::ir::{
    AddressSpace, Context, FloatFormat, RecordId, RecordKind, Sign, Signature, SourceText, Type,
    TypeId,
};
use crate::query::{ATOMIC_SUFFIX, FileDiagnostics};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::support::limits::recurse;
use crate::target::{Arch, Layout, Layouts, Target};

/// Where a record came from.
pub struct Origin {
    /// Its name before clashes were settled.
    pub name: String,
    /// The record of the source that it is, or is cut from, or pads.
    pub whole: RecordId,
    pub members: MemberLists,
    /// The likeliest `alignof` in the source. `None` until it has a body.
    pub align: Option<u64>,
    /// What is certain of that.
    pub bounds: Bounds,
}

/// The debug types of all the files.
pub struct DebugTypes {
    /// By file and node.
    pub of_node: Vec<ByNode<TypeId>>,
    /// By record.
    pub origins: Vec<Origin>,
}

/// What a [`Converter`] has made.
pub struct Converted {
    pub context: Context,
    pub layouts: Layouts,
    pub types: DebugTypes,
    /// The records held by value whose members every file leaves out, each with its file.
    pub opaque: Vec<(RecordId, usize)>,
}

pub struct Converter<'m> {
    pub units: &'m [Unit<'m>],
    /// Its records are the first of the context, in order.
    pub census: &'m Census<'m>,
    pub target: &'m Target,
    pub context: Context,
    /// Of the types met by value so far.
    pub layouts: Layouts,
    pub types: DebugTypes,
    /// The alignment that a typedef or `_Atomic` imposes on the type of a node.
    pub imposed_align: FxHashMap<NodeKey, u64>,
    /// By record.
    pub progress: Vec<Progress>,
    /// The records that have a body, each after those that it holds.
    pub inner_first: Vec<RecordId>,
    /// The copies of records that were cut to a smaller size, as a base or not.
    pub cuts: FxHashMap<(RecordId, u64, bool), TypeId>,
    /// See [`Converted::opaque`].
    pub opaque: Vec<(RecordId, usize)>,
    /// By file.
    pub spellers: Vec<Speller>,
    /// By record.
    nodes: Vec<Node<'m>>,
    /// By file.
    machines: FxHashMap<usize, MachineTypes<'m>>,
    /// The records that pad a type to the size that it has when it is `_Atomic`.
    padded_atomics: FxHashMap<TypeId, TypeId>,
    clashes: FxHashMap<String, usize>,
    /// The file that the first error is about.
    failed_in: Option<usize>,
}

impl<'m> Converter<'m> {
    /// Converts every record, and every other type that a variable could have.
    pub fn run(
        units: &'m [Unit<'m>],
        census: &'m Census<'m>,
        target: &'m Target,
    ) -> Result<Converted, FileDiagnostics> {
        // Each record has a name and an alias, and lists of its members' names and spellings.
        let records = census.records.len();
        let mut context = Context::new(SourceText::default(), 2 * records);
        context.reserve_attrs(3 * records);
        let of_node = units.iter().map(|_| ByNode::default()).collect();
        let mut converter = Self {
            units,
            census,
            target,
            layouts: Layouts::of_types(&context, target).0,
            context,
            types: DebugTypes { of_node, origins: Vec::with_capacity(records) },
            imposed_align: FxHashMap::default(),
            progress: Vec::with_capacity(records),
            inner_first: Vec::new(),
            cuts: FxHashMap::default(),
            opaque: Vec::new(),
            spellers: units.iter().map(|unit| Speller::new(unit.is_cxx)).collect(),
            nodes: Vec::with_capacity(records),
            machines: FxHashMap::default(),
            padded_atomics: FxHashMap::default(),
            clashes: FxHashMap::default(),
            failed_in: None,
        };
        converter.convert_all().map_err(|error| FileDiagnostics::of(converter.failed_in, error))?;
        let Self { context, layouts, types, opaque, .. } = converter;
        Ok(Converted { context, layouts, types, opaque })
    }

    fn convert_all(&mut self) -> Result<()> {
        let census = self.census;
        for (index, record) in census.records.iter().enumerate() {
            let first = census.first(index);
            let id = self.declare(first.node, first.name.to_string(), &first.name, first.kind);
            self.types.origins[index].bounds = record.evidence;
            for node in record.mentions.iter().map(|it| census.mentions[*it].node) {
                self.types.of_node[node.file()].insert(node.id, self.context[id].ty);
            }
        }
        (0..census.records.len()).try_for_each(|index| self.define(RecordId::from_index(index)))?;
        for (file, unit) in self.units.iter().enumerate() {
            for kind in [Kind::BasicType, Kind::DerivedType, Kind::CompositeType] {
                for node in unit.metadata.all(kind) {
                    let node = self.in_file(file, |_| node)?;
                    if !matches!(
                        node.tag(),
                        Tag::Member | Tag::Inheritance | Tag::Variable | Tag::Friend
                    ) {
                        self.convert(Some(node))?;
                    }
                }
            }
        }
        let mut padded: Vec<_> = self.padded_atomics.values().copied().collect();
        padded.sort();
        padded.into_iter().try_for_each(|ty| self.layout(ty).map(drop))?;
        self.pass_alignment_inwards();
        Ok(())
    }

    /// Does work whose errors point into one file.
    pub fn in_file<T>(
        &mut self,
        file: usize,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let result = recurse(|| work(self));
        result.inspect_err(|_| _ = self.failed_in.get_or_insert(file))
    }

    /// The node that describes a record.
    pub fn node_of(&self, id: RecordId) -> Node<'m> {
        self.nodes[id.index()]
    }

    /// A new record that goes by `stem`. The second `A` is called `A.1`.
    fn declare(&mut self, node: Node<'m>, name: String, stem: &str, kind: RecordKind) -> RecordId {
        let mut unique = self.context.intern_name(stem);
        let kinds = [RecordKind::Struct, RecordKind::Union];
        while kinds.iter().any(|kind| self.context.types.find_record(unique, *kind).is_some()) {
            let count = self.clashes.entry(stem.to_owned()).or_default();
            *count += 1;
            unique = self.context.intern_name(&format!("{stem}.{count}"));
        }
        let whole = self.context.types.declare_record(unique, kind, node.span());
        let (members, bounds) = Default::default();
        self.types.origins.push(Origin { name, whole, members, align: None, bounds });
        self.nodes.push(node);
        self.progress.push(Progress::Declared);
        whole
    }

    /// A new record that is another form of `whole`, and is named after it.
    pub fn declare_form(
        &mut self,
        whole: RecordId,
        node: Node<'m>,
        suffix: &str,
        kind: RecordKind,
    ) -> RecordId {
        let stem =
            format!("{}{suffix}", self.context[whole].name.map_or("", |it| &self.context[it]));
        let id = self.declare(node, self.types.origins[whole.index()].name.clone(), &stem, kind);
        self.types.origins[id.index()].whole = whole;
        id
    }

    /// The first answer that the LLVM types of a file which mentions a record give. `ask` gets the
    /// name that they have for it.
    fn ask_struct_types<T>(
        &mut self,
        id: RecordId,
        ask: impl Fn(&mut MachineTypes, &str) -> Option<T>,
    ) -> Option<T> {
        let (census, name) = (self.census, &self.types.origins[id.index()].name);
        census.records.get(id.index())?.mentions.iter().find_map(|mention| {
            let file = census.mentions[*mention].node.file();
            let new = || MachineTypes::new(self.target, &self.units[file].outline.struct_types);
            ask(self.machines.entry(file).or_insert_with(new), &name[..own_name(name).end])
        })
    }

    pub fn struct_type_align(&mut self, id: RecordId, size: u64) -> Option<u64> {
        self.ask_struct_types(id, |machine, name| machine.class_align(name, size))
    }

    /// The classes that a record's LLVM type holds, with their offsets. The instances of a template
    /// and local classes share their names there, so nothing is known of those.
    pub fn records_in_struct_type(&mut self, id: RecordId, size: u64) -> Vec<(String, u64)> {
        let first = self.census.first(id.index());
        let is_distinct = first.is_global && !first.name.ends_with('>');
        let held =
            is_distinct.then(|| self.ask_struct_types(id, |it, name| it.held_classes(name, size)));
        held.flatten().unwrap_or_default()
    }

    /// The type that a node describes. No node is `void`.
    pub fn convert(&mut self, node: Option<Node<'m>>) -> Result<TypeId> {
        let Some(node) = node else { return Ok(TypeId::VOID) };
        self.in_file(node.file(), |it| it.convert_node(node))
    }

    fn convert_node(&mut self, node: Node<'m>) -> Result<TypeId> {
        let known = &mut self.types.of_node[node.file()];
        match known.get(node.id).copied() {
            Some(TypeId::UNDETERMINED) => {
                return Err(invalid(
                    node.span(),
                    "this type is made of itself, with no record between",
                ));
            }
            Some(ty) => return Ok(ty),
            None => known.insert(node.id, TypeId::UNDETERMINED),
        }
        let ty = match node.kind {
            Kind::BasicType => Ok(self.basic(node)),
            Kind::DerivedType => self.derived(node),
            Kind::CompositeType if node.tag() == Tag::Array => self.array(node),
            Kind::CompositeType if node.tag() == Tag::Enumeration => {
                match node.link(Key::BaseType)? {
                    None => Ok(self.integer(node.bytes(Key::Size).unwrap_or(4), Sign::Unsigned)),
                    Some(_) => self.underlying(node),
                }
            }
            Kind::CompositeType | Kind::Other => Ok(self.bytes(node.bytes(Key::Size).unwrap_or(0))),
            Kind::SubroutineType => self.function(node, 0),
            _ => Err(invalid(node.span(), "expected a debug type, since it is used as one")),
        }?;
        self.types.of_node[node.file()].insert(node.id, ty);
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
        let size = node.bytes(Key::Size).unwrap_or(0);
        let name = node.string(Key::Name).unwrap_or_default();
        let sign = |encoding: &str| match encoding.starts_with("signed") {
            true => Sign::Signed,
            false => Sign::Unsigned,
        };
        let ty = match node.text(Key::Encoding).and_then(|it| it.strip_prefix("DW_ATE_")) {
            // The type of `nullptr`.
            _ if node.tag() == Tag::Unspecified => {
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
                    self.imposed_align.insert(node.key(), 16);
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
        let base = node.link(Key::BaseType)?;
        let ty = self.convert(base)?;
        let inherited = base.and_then(|base| self.imposed_align.get(&base.key()).copied());
        if let Some(align) = stated_align(node).or(inherited) {
            self.imposed_align.insert(node.key(), align);
        }
        Ok(ty)
    }

    fn derived(&mut self, node: Node<'m>) -> Result<TypeId> {
        match node.tag() {
            Tag::Pointer | Tag::Reference | Tag::RvalueReference => {
                let pointee = self.convert(node.link(Key::BaseType)?)?;
                Ok(self.context.types.pointer_to(pointee))
            }
            Tag::PtrToMember => {
                let class = self.convert(node.link(Key::ExtraData)?)?;
                if self.context.types.as_record(class).is_none() {
                    return Err(invalid(node.span(), "expected a class as the `extraData`"));
                }
                let ty = match node.link(Key::BaseType)? {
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
            Tag::Atomic => self.atomic(node),
            _ => self.underlying(node),
        }
    }

    /// A small atomic is padded to a power of two, and aligned to that.
    fn atomic(&mut self, node: Node<'m>) -> Result<TypeId> {
        let ty = self.underlying(node)?;
        let value = node.link(Key::BaseType)?.map_or(Ok(None), beneath)?;
        let record = self.context.types.as_record(ty);
        let described = record.map(|id| self.node_of(id)).or(value);
        let size = described
            .map(|it| it.bytes(Key::Size).unwrap_or(0))
            .filter(|it| *it > 0 || record.is_some());
        let Some(size) = size.filter(|size| *size <= self.widest_padded_atomic()) else {
            return Ok(ty);
        };
        if size > 0 {
            self.imposed_align.insert(node.key(), size.next_power_of_two());
        }
        let Some(record) = record.filter(|_| !size.is_power_of_two()) else { return Ok(ty) };
        if !self.padded_atomics.contains_key(&ty) {
            let padded = self.declare_form(record, node, ATOMIC_SUFFIX, RecordKind::Struct);
            self.padded_atomics.insert(ty, self.context[padded].ty);
        }
        Ok(self.padded_atomics[&ty])
    }

    fn widest_padded_atomic(&self) -> u64 {
        let is_microcontroller = self.target.triple.as_deref().is_some_and(|triple| {
            let machine = triple.split('-').next().unwrap_or(triple);
            machine.ends_with('m') && machine != "arm" || machine.contains("m.")
        });
        match self.target.arch {
            Arch::PowerPc => 4,
            Arch::Arm if is_microcontroller => 4,
            Arch::X86 | Arch::Arm | Arch::Wasm32 | Arch::Wasm64 | Arch::LoongArch64 => 8,
            Arch::Other => 2 * self.target.llvm.pointer(0).size,
            _ => 16,
        }
    }

    fn array(&mut self, node: Node<'m>) -> Result<TypeId> {
        let mut ty = self.underlying(node)?;
        if matches!(self.context[ty], Type::Void | Type::Function(_)) {
            return Err(invalid(node.span(), "expected an array's elements to have a size"));
        }
        let ranges: Vec<_> = node.list(Key::Elements)?.collect();
        for range in ranges.into_iter().rev() {
            // A flexible array counts -1, and one of variable length names a variable.
            let count = node.metadata().field(range, Key::Count)?;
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
        for item in node.list(Key::Types)? {
            types.push(self.convert(node.metadata().get_or_null(item)?)?);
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
    node.bytes(Key::Align).filter(|align| align.is_power_of_two())
}

pub fn invalid(span: Span, message: &str) -> Diagnostic {
    Diagnostic::new(Code::InvalidType, span, message)
}
