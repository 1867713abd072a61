//! Reads an op with the help of its row: its name, its parts by their names, and its effects.

use std::ops::Range;

use super::rows::rows_of;
use super::schema::{Effects, Folded, Part, Shape, Template, Traits, key, slots};
use crate::ir::{
    Attr, AttrRef, Constant, Era, OpRef, Opcode, RecordId, RegionRef, Spelling, Type, TypeId,
    ValueRef,
};

fn range_of(parts: &[Part], name: &str, total: usize) -> Range<usize> {
    match parts.iter().position(|part| part.name == name) {
        Some(index) => Part::range(parts, index, total),
        None => 0..0,
    }
}

impl<'m> OpRef<'m> {
    /// The op's name in the newest spelling: `cir.binop(add, ...)` of integers is a `cir.add`.
    pub fn name(self) -> &'m str {
        self.opcode().def().map(|def| def.name).or_else(|| self.get(key::OP_NAME)).unwrap_or("")
    }

    #[inline]
    pub(crate) fn shape(self) -> &'static Shape {
        self.opcode().shape()
    }

    /// The template that its text was read by, unless that is the generic one.
    pub(crate) fn template(self) -> Option<&'static Template> {
        let Spelling::Custom(row, index) = self.data.spelling else { return None };
        Some(&row.row()?.templates[usize::from(index)])
    }

    /// Whether it stands for text that has a syntax error.
    pub(crate) fn is_spoilt(self) -> bool {
        self.data.reported && self.fields().last().is_some_and(|it| it.slot.is(&slots::MISTAKE))
    }

    /// Whether its opcode has all of these traits.
    #[inline]
    pub fn has_trait(self, traits: Traits) -> bool {
        self.opcode().traits().contains(traits)
    }

    /// What it may do besides giving its results. An access that is volatile or atomic may do
    /// anything, as may an op that depends on the floating-point environment or has an attribute
    /// that circlet does not know. So may taking the address of a thread-local or a guarded static,
    /// which until the module is first verified is any global.
    pub fn effects(self) -> Effects {
        let unruly = [
            key::IS_VOLATILE.any(),
            key::MEM_ORDER.any(),
            key::SUCC_ORDER.any(),
            key::FENV.any(),
            key::TLS.any(),
            key::STATIC_LOCAL.any(),
            key::OTHER_ATTRIBUTES.any(),
            key::OTHER_PROPERTIES.any(),
        ];
        let is_lazy = |name| self.context.lazy_globals.as_ref().is_none_or(|it| it.contains(name));
        let may_initialise =
            self.is(Opcode::GetGlobal) && self.get(key::SYMBOL).is_none_or(is_lazy);
        match may_initialise || self.stored().any(|(_, property)| unruly.contains(&property.key)) {
            true => Effects::Anything,
            false => self.opcode().effects(),
        }
    }

    /// What can stand for the result of a verified op, if its operands show that. `cir.add` of two
    /// constants gives a constant, and `cir.add` of a value and zero gives that value.
    pub fn fold(self) -> Option<Folded> {
        let fold = rows_of(self.opcode().family()?)[usize::from(self.opcode().index)].2?;
        if self.shape().miscount(self).is_some() {
            return None;
        }
        // An op whose types are unknown has not been checked.
        let is_known = |it: ValueRef<'_>| !matches!(it.ty().kind(), Type::Unknown(_));
        if self.effects() != Effects::None || !self.operands().chain(self.results()).all(is_known) {
            return None;
        }
        // In a loop that never runs, an op may be made of its own result.
        fold(self).filter(|it| *it != Folded::Value(self.result().id))
    }

    /// The operands that the op's shape gives this name, such as `addr`.
    pub fn operands_of(
        self,
        part: &str,
    ) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone + use<'m> {
        let uses = self.own_uses();
        self.used(&uses[range_of(&self.shape().operands, part, uses.len())])
    }

    /// An operand that the op's shape requires.
    pub(crate) fn operand(self, part: &str) -> ValueRef<'m> {
        self.operands_of(part).next().expect("the shape has this operand")
    }

    /// The regions that the op's shape gives this name, such as `body`.
    pub fn regions_of(self, part: &str) -> impl Iterator<Item = RegionRef<'m>> + Clone + use<'m> {
        range_of(&self.shape().regions, part, self.data.regions().len())
            .map(move |it| self.region_at(it))
    }

    /// The region of this name, which has no blocks if it was left out.
    pub(crate) fn region(self, part: &str) -> RegionRef<'m> {
        self.regions_of(part).next().unwrap_or(self.no_region())
    }

    /// The name of a function or global, without its `@`.
    pub fn symbol_name(self) -> Option<&'m str> {
        self.get(key::SYM_NAME)
    }

    /// The function that a direct call calls.
    pub fn callee(self) -> Option<&'m str> {
        self.get(key::CALLEE)
    }

    /// A global's type.
    pub(crate) fn global_type(self) -> Option<TypeId> {
        self.get(key::SYM_TYPE).or_else(|| Some(self.get(key::INITIAL_VALUE)?.constant()?.1))
    }

    /// The record and the index of the member, if this is a `cir.get_member`.
    pub(crate) fn selected_member(self) -> Option<(RecordId, usize)> {
        let base = self.is(Opcode::GetMember).then(|| self.operand("addr"))?;
        let types = &self.context.types;
        let record = types.as_record(types.pointee(base.ty)?)?;
        Some((record, self.get(key::MEMBER_INDEX)? as usize))
    }

    /// The function and the label that a `cir.block_address` names.
    pub(crate) fn addressed_label(self) -> Option<(&'m str, &'m str)> {
        let info = self.get(key::BLOCK_ADDR_INFO)?;
        match info.constant() {
            Some((Constant::Label { function, label }, _)) => {
                Some((&self.context[*function], &self.context[*label]))
            }
            _ => Some((
                info.param_or("func", 0)?.symbol_name()?,
                info.param_or("label", 1)?.string()?,
            )),
        }
    }
}

impl Opcode {
    /// Whether an era has such an op.
    pub fn is_in(self, era: Era) -> bool {
        self.row().is_some_and(|row| row.templates.iter().any(|it| it.eras.has(era)))
    }
}

impl<'m> RegionRef<'m> {
    /// What its op's shape calls it.
    pub fn name(self) -> &'static str {
        self.op().shape().region_name(self.index())
    }
}

impl<'m> ValueRef<'m> {
    /// The constant that the value is, if a `cir.const` defines it.
    pub fn constant(self) -> Option<AttrRef<'m>> {
        let value = self.defining_op().filter(|op| op.is(Opcode::Const))?.get(key::VALUE)?;
        matches!(value.get(), Attr::Constant(..)).then_some(value)
    }
}
