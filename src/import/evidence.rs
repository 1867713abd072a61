//! What a file's code shows of the alignment of records. Debug info does not record `packed`, but
//! clang aligns each variable, each `this` and each access by the record's true alignment.

use rustc_hash::FxHashMap;

use super::machine::ClassName;
use super::metadata::{Kind, Node, NodeId};
use super::naming::{MOST_LINKS, is_synonym, own_name, record_kind, scope_of};
use super::outline::{Function, Symbol, global_tail, lines, unquote};
use super::unit::Unit;
use crate::support::diag::Result;
use crate::target::{Arch, Os};

/// An alignment lies between these two, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub least: u64,
    pub most: u64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self::ANY
    }
}

impl Bounds {
    pub const ANY: Self = Self { least: 1, most: 1 << 32 };

    pub fn exactly(align: u64) -> Self {
        Self { least: align, most: align }
    }

    pub fn is_exact(self) -> bool {
        self.least == self.most
    }

    /// What both say. Something may have aligned a variable more than its type asks, but nothing
    /// aligns it less, so where they clash the upper bound holds.
    pub fn and(self, other: Self) -> Self {
        let most = self.most.min(other.most);
        Self { least: self.least.max(other.least).min(most), most }
    }

    /// Each alignment that is allowed.
    pub fn each(self) -> impl Iterator<Item = u64> {
        (self.least.ilog2()..=self.most.ilog2()).map(|power| 1 << power)
    }
}

/// clang aligns a large array to this, whatever its elements are.
const LARGE_ARRAY_ALIGN: u64 = 16;

/// Each thing that is learnt, with the node of its record.
pub fn alignments(unit: &Unit) -> Result<Vec<(NodeId, Bounds)>> {
    let mut reader = Reader { unit, found: Vec::new() };
    if unit.is_from_clang {
        unit.outline.globals.iter().try_for_each(|line| reader.global(line))?;
        for function in &unit.outline.functions {
            reader.this(function)?;
            match function.body {
                Some(text) if unit.is_optimised => reader.optimised_body(text)?,
                Some(text) => reader.body(text)?,
                None => {}
            }
        }
    }
    Ok(reader.found)
}

struct Reader<'m> {
    unit: &'m Unit<'m>,
    found: Vec<(NodeId, Bounds)>,
}

impl<'m> Reader<'m> {
    fn global(&mut self, line: &'m str) -> Result<()> {
        let Some(align) = number_after(global_tail(line), ", align ") else { return Ok(()) };
        let forced = match (self.unit.target.arch, self.unit.target.os) {
            _ if self.unit.is_optimised => u64::MAX,
            (Arch::SystemZ, _) => 2,
            (Arch::AArch64, Os::Windows) => 16,
            _ => 1,
        };
        for reference in Symbol::read_global(line).into_iter().flat_map(|it| it.debug) {
            let node = self.unit.metadata.get(reference)?;
            if let (Some(variable), Some("!DIExpression()")) = (node.text("var"), node.text("expr"))
            {
                self.variable(variable, align, align <= forced)?;
            }
        }
        Ok(())
    }

    /// `may_be_raised` says that the target or the optimiser may have asked for this alignment.
    fn variable(&mut self, variable: &'m str, align: u64, may_be_raised: bool) -> Result<()> {
        let mut ty = self.type_of(variable)?;
        let mut is_raised = may_be_raised;
        if let Some(array) = ty.filter(|ty| ty.tag() == "array_type") {
            ty = plain(array.link("baseType")?)?;
            is_raised |= align == LARGE_ARRAY_ALIGN;
        }
        let least = if is_raised { 1 } else { align };
        self.note(ty, Bounds { least, most: align });
        Ok(())
    }

    fn type_of(&self, variable: &'m str) -> Result<Option<Node<'m>>> {
        let metadata = &self.unit.metadata;
        if metadata.field(variable, "align")?.is_some() {
            return Ok(None);
        }
        plain(metadata.get_or_null(metadata.field(variable, "type")?.unwrap_or("null"))?)
    }

    fn note(&mut self, ty: Option<Node>, bounds: Bounds) {
        let is_sound = bounds.least.is_power_of_two() && bounds.most.is_power_of_two();
        let record = ty.filter(|ty| is_sound && record_kind(*ty).is_some());
        self.found.extend(record.map(|record| (record.id, bounds)));
    }

    /// A method's `this` is aligned as its class is without any virtual bases.
    fn this(&mut self, function: &Function<'m>) -> Result<()> {
        let Some((_, params)) = function.header.split_once("(ptr ") else { return Ok(()) };
        let first = params.split(", ").find(|param| !param.contains("sret(")).unwrap_or("");
        let first = first.split_once(" %").map_or(first, |(attributes, _)| attributes);
        let stated = number_after(first, " align ").zip(number_after(first, " dereferenceable("));
        let Some((align, size)) = stated else { return Ok(()) };
        let metadata = &self.unit.metadata;
        let debug = Symbol::read(function.header).and_then(|it| it.debug.first().copied());
        let Some(method) = debug.map(|it| metadata.get(it)).transpose()? else { return Ok(()) };
        let Some((Kind::CompositeType, class)) = scope_of(method)? else { return Ok(()) };
        let Some(signature) = method.link("type")? else { return Ok(()) };
        let object = metadata.get_or_null(signature.list("types")?.nth(1).unwrap_or("null"))?;
        if object.is_some_and(|it| it.has_flag("DIFlagObjectPointer")) {
            let class = metadata.node(class)?;
            let is_all = class.bytes("size") == size.checked_next_multiple_of(align);
            let most = if is_all { align } else { Bounds::ANY.most };
            self.note(Some(class), Bounds { least: align, most });
        }
        Ok(())
    }

    /// Unoptimised code, in which each variable has a slot.
    fn body(&mut self, text: &'m str) -> Result<()> {
        let (mut aligns, mut variables) = (FxHashMap::default(), FxHashMap::default());
        let mut recent = [""; 2];
        for line in lines(text).map(str::trim_ascii) {
            let operation = line.split_once(' ').map_or("", |(_, rest)| rest);
            if let Some((slot, variable)) = binding(line, "declare") {
                variables.insert(slot, variable);
                if let Some(align) = aligns.remove(slot) {
                    self.variable(variable, align, false)?;
                }
            } else if operation.starts_with("= alloca %") || operation.starts_with("= alloca [") {
                aligns.extend(line.split(' ').next().zip(number_after(line, ", align ")));
            } else if let Some(access) = MemberAccess::read(recent, line)
                && let Some(variable) = variables.get(access.slot)
            {
                self.access(variable, &access)?;
            }
            recent = [recent[1], line];
        }
        Ok(())
    }

    /// Here a tag says which record an access is in. The optimiser raises the alignment of an access
    /// where it knows the object, so only the parameters count.
    fn optimised_body(&mut self, text: &'m str) -> Result<()> {
        let (metadata, mut variables) = (&self.unit.metadata, FxHashMap::default());
        let mut lines = lines(text).map(str::trim_ascii).filter(|line| !line.is_empty()).peekable();
        // Parameters are described before the first instruction.
        while let Some(line) = lines
            .next_if(|it| it.ends_with(':') || it.starts_with("#dbg_") || it.contains("@llvm.dbg."))
        {
            if let Some((value, variable)) = binding(line, "value") {
                variables.entry(value).or_insert(variable);
            }
        }
        for line in lines {
            let Some((start, target)) =
                line.rsplit_once(", ptr ").filter(|_| !variables.is_empty())
            else {
                continue;
            };
            let Some(&variable) = target.split(',').next().and_then(|it| variables.get(it)) else {
                continue;
            };
            if start.contains(" = getelementptr inbounds ") {
                variables.extend(start.split(' ').next().zip(Some(variable)));
            } else if let Some((align, (_, tag))) =
                number_after(target, ", align ").zip(target.split_once("!tbaa "))
                && let Some((_, record)) = self.pointee(variable)?
                && let Some(base) =
                    metadata.get(tag.split(',').next().unwrap_or(tag))?.items().next()
                && let Some(name) =
                    metadata.get(base).ok().and_then(|it| it.items().next()?.strip_prefix('!'))
                && name == record.text("identifier").or(record.text("name")).unwrap_or("\"\"")
            {
                self.note(Some(record), Bounds { least: align, ..Bounds::ANY });
            }
        }
        Ok(())
    }

    /// What a variable points to, and the type beneath that.
    fn pointee(&self, variable: &'m str) -> Result<Option<(Node<'m>, Node<'m>)>> {
        let pointer = self
            .type_of(variable)?
            .filter(|ty| matches!(ty.tag(), "pointer_type" | "reference_type"));
        let pointee = pointer.map_or(Ok(None), |it| it.link("baseType"))?;
        Ok(pointee.zip(plain(pointee)?))
    }

    fn access(&mut self, variable: &'m str, access: &MemberAccess) -> Result<()> {
        let Some((pointee, record)) = self.pointee(variable)? else { return Ok(()) };
        // Any other struct type comes from a cast, a base or a union's member.
        let ty = unquote(access.ty);
        let ty = ClassName::of(&ty).qualified;
        let name = record.string("name").or_else(|| pointee.string("name")).unwrap_or_default();
        if ty[own_name(ty)] == name[own_name(&name)] {
            let most = if access.is_first { access.align } else { Bounds::ANY.most };
            self.note(Some(record), Bounds { least: access.align, most });
        }
        Ok(())
    }
}

/// `p->x` as three instructions: the load of `p`, the member's address, and its load or store.
struct MemberAccess<'s> {
    slot: &'s str,
    /// The name of the struct type, without its `%`.
    ty: &'s str,
    /// The member is at offset 0, which leaves the access all the alignment of the record.
    is_first: bool,
    align: u64,
}

impl<'s> MemberAccess<'s> {
    fn read([load, step]: [&'s str; 2], access: &str) -> Option<Self> {
        let after = |line: &'s str, words: &str| {
            let (result, rest) = line.split_once(' ')?;
            Some((result, rest.strip_prefix(words)?))
        };
        let (address, step) = after(step, "= getelementptr inbounds ")?;
        let (pointer, load) = after(load, "= load ptr, ptr ")?;
        let (ty, step) = step.trim_start_matches("nuw ").strip_prefix('%')?.split_once(", ptr ")?;
        let index = step.strip_prefix(pointer)?.strip_prefix(", i32 0, i32 ")?;
        let (_, target) = access.rsplit_once(", ptr ")?;
        let is_transfer = access.starts_with("store ") || access.contains(" = load ");
        let align = number_after(target.strip_prefix(address)?.strip_prefix(',')?, " align ");
        let (slot, is_first) = (load.split(',').next()?, index.split(',').next() == Some("0"));
        Some(Self { slot, ty, is_first, align: align.filter(|_| is_transfer)? })
    }
}

/// The pointer and the variable of a debug record of this kind, if it is about all of the variable.
fn binding<'s>(line: &'s str, kind: &str) -> Option<(&'s str, &'s str)> {
    let call = || line.trim_start_matches("tail ").strip_prefix("call void @llvm.dbg.");
    let operands =
        line.strip_prefix("#dbg_").or_else(call)?.strip_prefix(kind)?.strip_prefix('(')?;
    let mut operands = operands.split(", ").map(|it| it.trim_start_matches("metadata "));
    let found = (operands.next()?.strip_prefix("ptr ")?, operands.next()?);
    operands.next()?.starts_with("!DIExpression()").then_some(found)
}

/// The type beneath any typedefs and qualifiers, unless one of them sets an alignment.
fn plain(mut node: Option<Node>) -> Result<Option<Node>> {
    for _ in 0..MOST_LINKS {
        match node {
            Some(it) if is_synonym(it) && it.text("align").is_some() => break,
            Some(it) if is_synonym(it) => node = it.link("baseType")?,
            _ => return Ok(node),
        }
    }
    Ok(None)
}

fn number_after(text: &str, words: &str) -> Option<u64> {
    let (_, rest) = text.rsplit_once(words)?;
    rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}
