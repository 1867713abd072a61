//! The builder of one function, what the builders of a module share, and CIR's values and types in them.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::alignment::Alignments;
use super::call::{Convention, Conventions, Frame};
use super::definitions::Definitions;
use super::repair;
use crate::analysis::Landings;
use crate::flow::{Flow, Labels, LabelsInConstants, labels_in_constants};
use crate::ir::{AttrId, AttrRef, Constant, OpRef, Type, TypeId, ValueId, ValueRef};
use crate::llvm::{Access, FunctionBody, Label, Origin, Prototype, Symbol, Ty, Val};
use crate::lower::debug::shown_values;
use crate::lower::tbaa::Tbaa;
use crate::lower::{Env, abi, constant};
use crate::support::diag::{Code, Diagnostic, Result};
use crate::target::Layout;

pub type LowerOp = for<'m> fn(&mut Builder<'m>, OpRef<'m>) -> Result<()>;

/// What the threads that lower a module share.
pub struct Lowering<'m> {
    pub env: Env<'m>,
    pub tbaa: Tbaa,
    pub(super) lower_op: LowerOp,
    /// By the item's id.
    known: Vec<Known>,
    pub(super) conventions: Conventions,
    /// Most modules have none, and then no op needs a look.
    pub has_unknown_types: bool,
    labels_in_constants: LabelsInConstants,
    debug_info: bool,
}

/// What is worked out once for each symbol.
#[derive(Default)]
pub(super) struct Known {
    name: OnceLock<Symbol>,
    pub(super) convention: OnceLock<Result<Arc<Convention>, String>>,
}

impl<'m> Lowering<'m> {
    pub fn new(env: Env<'m>, tbaa: Tbaa, debug_info: bool, lower_op: LowerOp) -> Self {
        let known = env.module.bodies.iter().map(|_| Known::default()).collect();
        let labels_in_constants = labels_in_constants(env.context);
        let has_unknown_types = env.context.types.iter().any(|it| matches!(it.1, Type::Unknown(_)));
        let conventions = Conventions::default();
        Self {
            tbaa,
            env,
            lower_op,
            known,
            conventions,
            has_unknown_types,
            labels_in_constants,
            debug_info,
        }
    }

    pub(super) fn known(&self, item: OpRef<'_>) -> &Known {
        &self.known[item.item_id().index()]
    }

    /// A name for something that a function or global brings with it.
    pub fn fresh_symbol(&self, purpose: &str, item: OpRef<'_>) -> Symbol {
        let mut name = format!(".{purpose}.{}", item.symbol_name().unwrap_or(""));
        while self.env.symbols.contains_key(name.as_str()) {
            name.insert(0, '.');
        }
        name.into()
    }

    pub fn symbol(&self, name: &str) -> Symbol {
        self.env.symbols.get(name).map_or_else(|| name.into(), |item| self.symbol_of(*item))
    }

    pub fn symbol_of(&self, item: OpRef<'_>) -> Symbol {
        self.known(item).name.get_or_init(|| item.symbol_name().unwrap_or("").into()).clone()
    }
}

pub struct Builder<'m> {
    pub shared: &'m Lowering<'m>,
    pub env: &'m Env<'m>,
    /// The function or global being lowered, and the op within it.
    pub item: OpRef<'m>,
    pub op: OpRef<'m>,
    /// What the function needs outside itself.
    pub definitions: Definitions,
    /// Set by the first landing pad.
    pub personality: Option<Symbol>,
    /// Where exceptions go in flattened code. Found when first needed.
    pub landings: Option<Landings<'m>>,

    /// Which of the loops with hints each `loop_id` stands for.
    pub loop_numbers: FxHashMap<AttrId, usize>,
    pub body: FunctionBody,
    /// `None` after a terminator.
    pub(super) current: Option<Label>,
    /// Fixed-size allocas. They go at the top of the entry block, or a loop would use up the stack.
    pub(super) allocas: SmallVec<[u32; 8]>,
    /// By CIR value.
    pub(super) values: Vec<Option<Val>>,
    /// The values that a debugger shows.
    pub(super) shown: FxHashSet<ValueId>,
    pub(super) alignments: Alignments,
    /// Addresses that are steps from null, as in the old way to write `offsetof`.
    pub(super) off_null: FxHashSet<Val>,
    pub(super) flow: Flow<'m, Label, Val, Label>,
    pub(super) frame: Frame,
}

impl<'m> Builder<'m> {
    /// Starts in the entry block of a function that so far has no parameters and no result.
    pub fn new(shared: &'m Lowering<'m>, item: OpRef<'m>) -> Self {
        let body = FunctionBody::with_room_for(item.body.ops.len(), item.body.blocks.len());
        let shown = shared.debug_info.then(|| shown_values(&shared.env, item));
        let mut builder = Self {
            shared,
            env: &shared.env,
            item,
            op: item,
            definitions: Definitions::default(),
            personality: None,
            landings: None,
            loop_numbers: FxHashMap::default(),
            body,
            current: None,
            allocas: SmallVec::new(),
            values: vec![None; item.body.values.len()],
            shown: shown.unwrap_or_default(),
            alignments: Alignments::default(),
            off_null: FxHashSet::default(),
            flow: Flow::new(item.body.blocks.len(), Labels::of(item, &shared.labels_in_constants)),
            frame: Frame::default(),
        };
        let entry = builder.new_block();
        builder.start(entry);
        builder
    }

    /// Ends the function. If it has not returned by now, it returns nothing.
    pub fn finish(mut self) -> Result<(FunctionBody, Definitions)> {
        self.finish_body()?;
        Ok((self.body, self.definitions))
    }

    pub(super) fn finish_body(&mut self) -> Result<()> {
        if self.current.is_some() {
            self.ret(None)?;
        }
        self.finish_return()?;
        self.finish_labels()?;
        let entry = self.body.order[0];
        self.body.blocks[entry].insts.insert_from_slice(0, &std::mem::take(&mut self.allocas));
        repair::drop_unreachable(&mut self.body);
        if self.flow.irregular || !self.flow.labels.places.is_empty() {
            repair::spill_undominated(&mut self.body);
        }
        Ok(())
    }

    /// Makes this the function that unwinds the frame. The module need not have declared it.
    pub fn set_personality(&mut self, name: &str) {
        let prototype = Prototype {
            params: Vec::new(),
            result: Ty::I32.into(),
            variadic: true,
            convention: None,
        };
        self.personality = Some(self.declare(name, &prototype));
    }

    pub(super) fn origin(&self) -> Origin {
        Origin::of(self.op)
    }

    /// Refuses the current op.
    pub fn unsupported(&self, why: impl std::fmt::Display) -> Diagnostic {
        unsupported(self.op, why)
    }

    /// The LLVM type of a value of this type, which for a record or array is a pointer.
    pub fn ty(&self, ty: TypeId) -> Result<Ty> {
        match self.env.context[ty] {
            Type::Token(_) => Ok(exception_type()),
            Type::Record(_) | Type::Array { .. } => Ok(Ty::PTR),
            _ => self.env.types.value(ty).map_err(|why| self.unsupported(why)),
        }
    }

    pub fn memory_type(&self, ty: TypeId) -> Result<Ty> {
        self.env.types.memory(ty).map_err(|why| self.unsupported(why))
    }

    pub fn layout(&self, ty: TypeId) -> Result<Layout> {
        let no_size =
            || self.unsupported(format!("`{}` has no known size", self.env.context.show(ty)));
        self.env.layouts.of(ty).ok_or_else(no_size)
    }

    /// `access`, claiming no more alignment than the path to `address` gives.
    pub fn along_path(&mut self, address: ValueRef<'m>, access: Access) -> Access {
        self.alignments.along_path(self.env, self.item, address, access)
    }

    /// The integer as wide as a pointer.
    pub fn size_type(&self) -> Ty {
        Ty::Int(self.env.target.pointer_bits(0))
    }

    pub fn is_signed(&self, ty: TypeId) -> bool {
        self.env.context.types.is_signed(ty)
    }

    pub fn is_float(&self, ty: TypeId) -> bool {
        self.env.context.types.is_float(ty)
    }

    /// What a value that the verifier has found to be a pointer points to.
    pub fn pointee(&self, pointer: ValueRef<'_>) -> TypeId {
        self.env.context.types.pointee(pointer.ty).unwrap_or(TypeId::UNDETERMINED)
    }

    pub fn value(&mut self, value: ValueRef<'m>) -> Result<Val> {
        match (self.values[value.id.index()], value) {
            (Some(lowered), _) => Ok(lowered),
            (None, _) if let Some(constant) = value.constant() => {
                self.constant_value(constant, value.ty)
            }
            (None, _) => {
                Err(self.unsupported(format!("`{}` is computed only later", value.name())))
            }
        }
    }

    /// A constant record or array is put in memory where it is used, since a store needs no copy.
    pub fn constant_value(&mut self, attr: AttrRef<'m>, ty: TypeId) -> Result<Val> {
        if !self.env.context.types.is_aggregate(ty) {
            let lowered =
                constant::as_value(self.env, attr).map_err(|why| self.unsupported(why))?;
            return Ok(self.constant(lowered));
        }
        let is_blank = matches!(
            attr.constant(),
            Some((Constant::Zero | Constant::Undef | Constant::Poison, _))
        );
        if !is_blank && !abi::has_identity(self.env, ty) {
            return self.constant_in_memory(attr, ty);
        }
        let (temporary, align) = (self.temporary(ty)?, self.layout(ty)?.align);
        self.initialise(temporary, align, attr, ty, false)?;
        Ok(temporary)
    }

    /// The current op's operand of this name.
    pub fn operand(&mut self, part: &str) -> Result<Val> {
        self.value(self.op.operand(part))
    }

    /// A pointer operand, in the address space that the runtime takes.
    pub fn plain_pointer(&mut self, part: &str) -> Result<Val> {
        self.operand(part).map(|pointer| self.cast("addrspacecast", pointer, Ty::PTR))
    }

    pub fn values(
        &mut self,
        values: impl Iterator<Item = ValueRef<'m>>,
    ) -> Result<SmallVec<[Val; 4]>> {
        values.map(|value| self.value(value)).collect()
    }

    pub fn bind(&mut self, value: ValueRef<'_>, lowered: Val) {
        self.values[value.id.index()] = Some(lowered);
    }

    /// Makes `lowered` the current op's first result. It cannot fail, but ends many a lowering.
    pub fn result(&mut self, lowered: Val) -> Result<()> {
        self.bind(self.op.result(), lowered);
        Ok(())
    }

    pub fn result_type(&self) -> Result<Ty> {
        self.ty(self.op.result().ty)
    }
}

/// Of an exception in flight: a pointer to it, and the selector.
pub fn exception_type() -> Ty {
    Ty::tuple([Ty::PTR, Ty::I32])
}

pub fn unsupported(op: OpRef<'_>, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::Unsupported, op.span(), format!("cannot lower `{}`: {why}", op.name()))
}
