//! Leaves out the properties that an era lacks and that a program does the same without.

use smallvec::SmallVec;

use super::mover::Mover;
use super::statics::{needs_guard, needs_guard_info};
use super::vocabulary::has_property;
use crate::analysis::lowered::{is_float_carrier, register_pair};
use crate::dialect::rows::attributes::{is_known_to_return_twice, is_replaceable};
use crate::dialect::words::{InlineKind, Linkage, SyncScope};
use crate::dialect::{default_personality, key, never_throws};
use crate::ir::{AnyKey, AttrRef, Key, Mark, OpId, OpRef, Opcode, Type, TypeId, kinds};
use crate::support::diag::Result;

/// What goes with a property.
#[derive(Clone, Copy, PartialEq)]
enum Loss {
    /// Something else says the same.
    Nothing,
    Hint,
    Meaning,
}

/// Lowering honours these, but each only allows or steers an optimisation.
static PROMISES: &[AnyKey] = &[
    key::BUILTIN.any(),
    key::COLD.any(),
    key::DST_ALIGNMENT.any(),
    key::FRAME_POINTER.any(),
    key::HOT.any(),
    key::INBOUNDS.any(),
    key::INLINE_KIND.any(),
    key::INVARIANT.any(),
    key::IS_NONTEMPORAL.any(),
    key::MINSIZE.any(),
    key::MUSTPROGRESS.any(),
    key::NOCALLBACK.any(),
    key::NORECURSE.any(),
    key::NORETURN.any(),
    key::NOTHROW.any(),
    key::NUSW.any(),
    key::NUW.any(),
    key::OPTNONE.any(),
    key::OPTSIZE.any(),
    key::SIDE_EFFECT.any(),
    key::SRC_ALIGNMENT.any(),
    key::TUNE_CPU.any(),
    key::UNNAMED_ADDR.any(),
    key::UWTABLE.any(),
    key::WILLRETURN.any(),
];

/// Each says again what the module shows in another way.
static REPETITIONS: &[AnyKey] =
    &[key::CATCH_COPY_THUNK.any(), key::EXCEPTION.any(), key::NOUNWIND.any()];

/// The attributes of an argument or result that decide how it travels.
const OF_THE_ABI: [&str; 8] =
    ["signext", "zeroext", "byval", "sret", "byref", "inreg", "nest", "alignstack"];

/// The processors and features that a function gets if it names none.
const BASELINE: [&str; 12] = [
    "x86-64",
    "generic",
    "+cmov",
    "+cx8",
    "+fxsr",
    "+mmx",
    "+sse",
    "+sse2",
    "+x87",
    "+fp-armv8",
    "+neon",
    "+v8a",
];

impl Mover<'_, '_> {
    /// Of the hints that a template has no place for, this leaves out as few as it can.
    pub(super) fn leave_out_hints(&mut self, id: OpId) -> Result<()> {
        let op = self.editor.op(id)?;
        let lacking =
            op.stored().map(|(_, it)| it.key).filter(|it| !has_property(self.step.to, op, *it));
        for key in lacking.collect::<SmallVec<[_; 8]>>() {
            self.leave_out(id, key)?;
        }
        let op = self.editor.op(id)?;
        if self.fits(op, &[]) {
            return Ok(());
        }
        let keys = op.stored().map(|(_, it)| it.key);
        let hints: Vec<_> = keys.filter(|key| self.loss(op, *key) != Loss::Meaning).collect();
        // A template may require one of them, such as a name.
        let all_but = |kept: Option<&AnyKey>| -> Vec<_> {
            hints.iter().filter(|it| Some(*it) != kept).copied().collect()
        };
        let mut choices = [None].into_iter().chain(hints.iter().map(Some)).map(all_but);
        let Some(mut spare) = choices.find(|it| self.fits(op, it)) else { return Ok(()) };
        for index in (0..spare.len()).rev() {
            let key = spare.remove(index);
            if !self.fits(op, &spare) {
                spare.insert(index, key);
            }
        }
        spare.into_iter().try_for_each(|key| self.leave_out(id, key))
    }

    pub(super) fn is_kept_hint(&self, op: OpRef<'_>, key: AnyKey) -> bool {
        self.step.keeps_hints && self.loss(op, key) == Loss::Hint
    }

    /// Does nothing if the meaning would change.
    fn leave_out(&mut self, id: OpId, key: AnyKey) -> Result<()> {
        let op = self.editor.op(id)?;
        match self.loss(op, key) {
            Loss::Meaning => return Ok(()),
            Loss::Nothing => {}
            Loss::Hint if self.step.keeps_hints => return Ok(()),
            Loss::Hint => {
                let holder = match op.opcode() {
                    Opcode::Func => " on a function",
                    Opcode::Global => " on a global",
                    Opcode::Call | Opcode::TryCall => " on a call",
                    _ => " here",
                };
                self.findings.left_out(op.span_of(key), &format!("`{}`{holder}", key.name()));
            }
        }
        // What the property implies, and the era can say, stays.
        let is_quiet = never_throws(op) && has_property(self.step.to, op, key::NOTHROW.any());
        let gives_record = op.results().any(|it| {
            op.context.types.pointee(it.ty).is_some_and(|ty| op.context.types.is_aggregate(ty))
        });
        if (key == key::NOUNWIND.any() || key == key::SIDE_EFFECT.any()) && is_quiet {
            self.editor.set(id, key::NOTHROW, true)?;
        } else if key == key::OPTNONE.any() && op.is(Opcode::Func) {
            self.editor.set(id, key::INLINE_KIND, InlineKind::Never)?;
        } else if key == key::RETURN_SLOT.any() && gives_record {
            self.editor.set(id, key::NAME, "__retval")?;
        } else if key == key::DYNAMIC_INIT_GUARD.any() {
            // Code writes the variable, which only the guard has shown.
            self.editor.unset(id, key::CONSTANT)?;
        }
        self.editor.unset(id, key)
    }

    fn loss(&self, op: OpRef<'_>, key: AnyKey) -> Loss {
        let unless = |matters: bool, loss| if matters { Loss::Meaning } else { loss };
        let is = |other: AnyKey| key == other;
        match () {
            _ if REPETITIONS.contains(&key) => Loss::Nothing,
            _ if is(key::STATIC_LOCAL.any()) => {
                let global = op.get(key::SYMBOL).and_then(|name| self.module.symbol(name));
                unless(global.is_some_and(needs_guard), Loss::Nothing)
            }
            _ if key.is_hint() || PROMISES.contains(&key) => Loss::Hint,
            _ if is(key::ARG_ATTRS.any()) => {
                unless(self.states_abi(op, key::ARG_ATTRS), Loss::Hint)
            }
            _ if is(key::RES_ATTRS.any()) => {
                unless(self.states_abi(op, key::RES_ATTRS), Loss::Hint)
            }
            _ if is(key::ALIGNMENT.any()) => unless(!self.is_aligned_anyway(op), Loss::Nothing),
            _ if is(key::ELEMENT_ALIGN.any()) => {
                unless(op.get(key::ELEMENT_ALIGN) != self.element_alignment(op), Loss::Nothing)
            }
            // The linker keeps one copy of such a symbol in any case.
            _ if is(key::COMDAT.any()) => {
                use Linkage::{LinkOnce, LinkOnceOdr, Weak, WeakOdr};
                let is_merged = matches!(op.linkage(), LinkOnce | LinkOnceOdr | Weak | WeakOdr);
                unless(op.has(key::COMDAT_KEY) || !is_merged && op.is_definition(), Loss::Hint)
            }
            _ if is(key::DYNAMIC_INIT_GUARD.any()) => unless(needs_guard(op), Loss::Nothing),
            _ if is(key::DYNAMIC_INIT_INFO.any()) => {
                unless(needs_guard_info(op, self.step.to), Loss::Nothing)
            }
            _ if is(key::NOBUILTIN.any()) => {
                unless(!is_replaceable(self.callee(op)), Loss::Nothing)
            }
            _ if is(key::PERSONALITY.any()) => {
                let usual = default_personality(self.module);
                unless(op.get(key::PERSONALITY) != Some(usual), Loss::Nothing)
            }
            _ if is(key::REQUIRES_CALL_CONV_LOWERING.any()) => {
                unless(self.may_look_lowered(op), Loss::Nothing)
            }
            _ if is(key::RETURNS_TWICE.any()) => {
                unless(!is_known_to_return_twice(self.callee(op)), Loss::Nothing)
            }
            // The whole system takes in the one thread.
            _ if is(key::SYNC_SCOPE.any()) => {
                unless(op.get(key::SYNC_SCOPE) != Some(SyncScope::SingleThread), Loss::Hint)
            }
            _ if is(key::TARGET_CPU.any()) || is(key::TARGET_FEATURES.any()) => {
                let stated = [key::TARGET_CPU, key::TARGET_FEATURES].map(|it| op.get(it));
                let mut all = stated.into_iter().flatten().flat_map(|it| it.split(','));
                unless(all.any(|it| !it.is_empty() && !BASELINE.contains(&it)), Loss::Hint)
            }
            _ => Loss::Meaning,
        }
    }

    /// The function that a direct call calls, or else the op itself.
    pub(super) fn callee<'o>(&'o self, op: OpRef<'o>) -> OpRef<'o> {
        op.callee().and_then(|name| self.module.symbol(name)).unwrap_or(op)
    }

    /// Whether a call says more of how its arguments or its result travel than its callee does.
    fn states_abi(&self, call: OpRef<'_>, list: Key<kinds::List>) -> bool {
        if call.is(Opcode::Func) {
            return true;
        }
        let callee = Some(self.callee(call)).filter(|it| it.is(Opcode::Func));
        let values = if list.any() == key::ARG_ATTRS.any() {
            call.operands().skip(usize::from(!call.has(key::CALLEE))).map(|it| it.ty).collect()
        } else {
            call.results().map(|it| it.ty).collect::<SmallVec<[_; 8]>>()
        };
        let is_own = |index: usize, name: &str, value: AttrRef<'_>| {
            // Lowering extends a narrow integer by its type, as clang does.
            let extension = match call.context.types.is_signed(values[index]) {
                true => "llvm.signext",
                false => "llvm.zeroext",
            };
            let declared = callee.and_then(|it| it.elements(list).nth(index)?.entry(name));
            name.strip_prefix("llvm.").is_none_or(|it| OF_THE_ABI.contains(&it))
                && name != extension
                && declared.map(AttrRef::id) != Some(value.id)
        };
        let mut all = call.elements(list).enumerate();
        all.any(|(index, attrs)| attrs.entries().any(|(name, value)| is_own(index, name, value)))
    }

    /// That of what a `cir.delete_array` deletes, where the type or the module says it for certain.
    pub(super) fn element_alignment(&self, op: OpRef<'_>) -> Option<u64> {
        let types = &op.context.types;
        let element = types.innermost(types.pointee(op.operand("address").ty)?);
        let align = self.slot_alignment(element);
        let Some(record) = types.as_record(element) else { return align };
        let members = types[record].body.as_ref()?;
        let is_plain =
            !members.padded && members.members.iter().all(|it| it.mark != Some(Mark::Pad));
        let layout = self.step.pass.layouts.record(record)?;
        layout.stated.align.or(align.filter(|it| is_plain && *it == layout.align))
    }

    /// Lowering gives a method two bytes, and an atomic access its size.
    fn is_aligned_anyway(&self, op: OpRef<'_>) -> bool {
        let least = match op.opcode() {
            Opcode::Func => op.symbol_name().filter(|it| it.starts_with("_Z")).map(|_| 2),
            _ if op.has(key::MEM_ORDER) => {
                let object = op.operands().next().and_then(|it| op.context.types.pointee(it.ty));
                let size = object.and_then(|it| self.step.pass.size_of(it));
                return size.is_some() && op.get(key::ALIGNMENT) >= size;
            }
            _ => None,
        };
        least.is_some() && op.get(key::ALIGNMENT) <= least
    }

    /// Whether a function takes or gives a type that may stand for a record's registers.
    fn may_look_lowered(&self, function: OpRef<'_>) -> bool {
        let (context, layouts) = (function.context, &self.step.pass.layouts);
        let is_doubtful = |ty: &TypeId| match context[*ty] {
            Type::Vector { .. } => {
                is_float_carrier(context, *ty) || self.step.pass.size_of(*ty) > Some(16)
            }
            _ => register_pair(context, layouts, *ty).is_some(),
        };
        function.signature().is_some_and(|it| it.params.iter().chain([&it.result]).any(is_doubtful))
    }
}
