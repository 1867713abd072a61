//! What a file's code shows of the alignment of records. Debug info does not record `packed`, but
//! clang aligns each variable, each `this` and each access by the record's true alignment.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::by_node::NodeId;
use super::cutter::{
    around_first, around_last, attachments, leading, leading_name, lines, unquote,
};
use super::keys::{Key, Tag};
use super::machine::ClassName;
use super::metadata::{Kind, Node};
use super::naming::{MOST_LINKS, is_synonym, own_name, record_kind, scope_of};
use super::outline::{Function, Symbol, global_tail};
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
    const FUNCTIONS_AT_ONCE: usize = 64;
    let mut reader = Reader { unit, found: Vec::new() };
    if unit.is_from_clang {
        unit.outline.globals.iter().try_for_each(|line| reader.global(line))?;
        let each = unit.outline.functions.par_chunks(FUNCTIONS_AT_ONCE).map(|functions| {
            let mut reader = Reader { unit, found: Vec::new() };
            functions.iter().try_for_each(|it| reader.function(it)).map(|()| reader.found)
        });
        for found in each.collect::<Vec<_>>() {
            reader.found.extend(found?);
        }
    }
    Ok(reader.found)
}

struct Reader<'m> {
    unit: &'m Unit<'m>,
    found: Vec<(NodeId, Bounds)>,
}

impl<'m> Reader<'m> {
    fn function(&mut self, function: &Function<'m>) -> Result<()> {
        self.this(function)?;
        match function.body {
            Some(text) if self.unit.is_optimised => self.optimised_body(text),
            Some(text) => self.body(text),
            None => Ok(()),
        }
    }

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
            if let (Some(variable), Some("!DIExpression()")) =
                (node.text(Key::Var), node.text(Key::Expr))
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
        if let Some(array) = ty.filter(|ty| ty.tag() == Tag::Array) {
            ty = plain(array.link(Key::BaseType)?)?;
            is_raised |= align == LARGE_ARRAY_ALIGN;
        }
        let least = if is_raised { 1 } else { align };
        self.note(ty, Bounds { least, most: align });
        Ok(())
    }

    fn type_of(&self, variable: &'m str) -> Result<Option<Node<'m>>> {
        let metadata = &self.unit.metadata;
        if metadata.field(variable, Key::Align)?.is_some() {
            return Ok(None);
        }
        plain(metadata.get_or_null(metadata.field(variable, Key::Type)?.unwrap_or("null"))?)
    }

    fn note(&mut self, ty: Option<Node>, bounds: Bounds) {
        let is_sound = bounds.least.is_power_of_two() && bounds.most.is_power_of_two();
        let record = ty.filter(|ty| is_sound && record_kind(*ty).is_some());
        self.found.extend(record.map(|record| (record.id, bounds)));
    }

    /// A method's `this` is aligned as its class is without any virtual bases.
    fn this(&mut self, function: &Function<'m>) -> Result<()> {
        let Some((_, params)) = around_first(function.header, "(ptr ") else { return Ok(()) };
        let first = params.split(',').find(|param| around_first(param, "sret(").is_none());
        let first = first.unwrap_or("");
        let first = around_first(first, " %").map_or(first, |(attributes, _)| attributes);
        let stated = number_after(first, " align ").zip(number_after(first, " dereferenceable("));
        let Some((align, size)) = stated else { return Ok(()) };
        let metadata = &self.unit.metadata;
        let debug = attachments(function.header, "!dbg ").next();
        let Some(method) = debug.map(|it| metadata.get(it)).transpose()? else { return Ok(()) };
        let Some((Kind::CompositeType, class)) = scope_of(method)? else { return Ok(()) };
        let Some(signature) = method.link(Key::Type)? else { return Ok(()) };
        let object = metadata.get_or_null(signature.list(Key::Types)?.nth(1).unwrap_or("null"))?;
        if object.is_some_and(|it| it.has_flag("DIFlagObjectPointer")) {
            let class = metadata.node(class)?;
            let is_all = class.bytes(Key::Size) == size.checked_next_multiple_of(align);
            let most = if is_all { align } else { Bounds::ANY.most };
            self.note(Some(class), Bounds { least: align, most });
        }
        Ok(())
    }

    /// Unoptimised code, in which each variable has a slot.
    fn body(&mut self, text: &'m str) -> Result<()> {
        let (mut aligns, mut variables) = (FxHashMap::default(), FxHashMap::default());
        let mut recent = [("", ""); 2];
        for line in lines(text).map(str::trim_ascii) {
            let (result, operation) = assignment(line);
            if let Some((slot, variable)) = binding(line, "declare") {
                variables.insert(slot, variable);
                if let Some(align) = aligns.remove(slot) {
                    self.variable(variable, align, false)?;
                }
            } else if operation.starts_with("alloca %") || operation.starts_with("alloca [") {
                aligns.extend(number_after(line, ", align ").map(|align| (result, align)));
            } else if let Some(access) = MemberAccess::read(recent, operation)
                && let Some(variable) = variables.get(access.slot)
            {
                self.access(variable, &access)?;
            }
            recent = [recent[1], (result, operation)];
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
        if variables.is_empty() {
            return Ok(());
        }
        for line in lines {
            let Some((_, target)) = around_last(line, ", ptr ") else { continue };
            let Some(&variable) = variables.get(first_operand(target)) else { continue };
            let (result, operation) = assignment(line);
            if operation.starts_with("getelementptr inbounds ") {
                variables.insert(result, variable);
            } else if let Some(align) = number_after(target, ", align ")
                && let Some(tag) = attachments(target, "!tbaa ").next()
                && let Some((_, record)) = self.pointee(variable)?
                && let Some(base) = metadata.get(tag)?.items().next()
                && let Some(name) =
                    metadata.get(base).ok().and_then(|it| it.items().next()?.strip_prefix('!'))
                && name == record.text(Key::Identifier).or(record.text(Key::Name)).unwrap_or("\"\"")
            {
                self.note(Some(record), Bounds { least: align, ..Bounds::ANY });
            }
        }
        Ok(())
    }

    /// What a variable points to, and the type beneath that.
    fn pointee(&self, variable: &'m str) -> Result<Option<(Node<'m>, Node<'m>)>> {
        let pointer =
            self.type_of(variable)?.filter(|ty| matches!(ty.tag(), Tag::Pointer | Tag::Reference));
        let pointee = pointer.map_or(Ok(None), |it| it.link(Key::BaseType))?;
        Ok(pointee.zip(plain(pointee)?))
    }

    fn access(&mut self, variable: &'m str, access: &MemberAccess) -> Result<()> {
        let Some((pointee, record)) = self.pointee(variable)? else { return Ok(()) };
        // Any other struct type comes from a cast, a base or a union's member.
        let ty = unquote(access.ty);
        let ty = ClassName::of(&ty).qualified;
        let name =
            record.string(Key::Name).or_else(|| pointee.string(Key::Name)).unwrap_or_default();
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
    /// From two assignments, and the operation after them.
    fn read(
        [(pointer, load), (address, step)]: [(&'s str, &'s str); 2],
        access: &str,
    ) -> Option<Self> {
        let step = step.strip_prefix("getelementptr inbounds ")?;
        let slot = first_operand(load.strip_prefix("load ptr, ptr ")?);
        let (ty, step) = around_first(without(step, "nuw ").strip_prefix('%')?, ", ptr ")?;
        let index = first_operand(step.strip_prefix(pointer)?.strip_prefix(", i32 0, i32 ")?);
        let (_, target) = around_last(access, ", ptr ")?;
        let is_transfer = access.starts_with("store ") || access.starts_with("load ");
        let align = number_after(target.strip_prefix(address)?, ", align ");
        let align = align.filter(|_| is_transfer && first_operand(target) == address)?;
        Some(Self { slot, ty, is_first: index == "0", align })
    }
}

/// The name that an instruction gives its result, or nothing, and the rest of it.
fn assignment(line: &str) -> (&str, &str) {
    let result = line.starts_with('%').then(|| leading_name(line)).flatten();
    result.and_then(|it| Some((it, line[it.len()..].strip_prefix(" = ")?))).unwrap_or(("", line))
}

fn first_operand(operands: &str) -> &str {
    around_first(operands, ",").map_or(operands, |(first, _)| first)
}

fn without<'s>(text: &'s str, start: &str) -> &'s str {
    text.strip_prefix(start).unwrap_or(text)
}

/// The pointer and the variable of a debug record of this kind, if it is about all of the variable.
#[inline]
fn binding<'s>(line: &'s str, kind: &str) -> Option<(&'s str, &'s str)> {
    let call = || without(line, "tail ").strip_prefix("call void @llvm.dbg.");
    let operands =
        line.strip_prefix("#dbg_").or_else(call)?.strip_prefix(kind)?.strip_prefix('(')?;
    let mut operands = operands.split(',').map(|it| without(it.trim_ascii_start(), "metadata "));
    let found = (operands.next()?.strip_prefix("ptr ")?, operands.next()?);
    operands.next()?.starts_with("!DIExpression()").then_some(found)
}

/// The type beneath any typedefs and qualifiers, unless one of them sets an alignment.
fn plain(mut node: Option<Node>) -> Result<Option<Node>> {
    for _ in 0..MOST_LINKS {
        match node {
            Some(it) if is_synonym(it) && it.text(Key::Align).is_some() => break,
            Some(it) if is_synonym(it) => node = it.link(Key::BaseType)?,
            _ => return Ok(node),
        }
    }
    Ok(None)
}

fn number_after(text: &str, words: &str) -> Option<u64> {
    let (_, rest) = around_last(text, words)?;
    leading(rest, u8::is_ascii_digit).0.parse().ok()
}
