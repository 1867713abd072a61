//! Writes out the guards and the exit handlers of static variables, for eras that have no op for them.

use rustc_hash::FxHashMap;

use super::mover::Mover;
use super::step::Move;
use crate::dialect::key;
use crate::dialect::rows::initialiser::{
    exit_function, guard_name, guard_size, has_code, implied_guard, is_static_local,
    is_thread_local, stated_guard, takes_lock,
};
use crate::dialect::words::{
    CleanupKind, Linkage, MemoryOrder, Predicate, SymbolVisibility, Visibility,
};
use crate::ir::{
    At, AttrRef, Constant, Era, ItemId, Mapping, Module, NewOp, OpId, OpRef, Opcode, RegionRef,
    Sign, Signature, TypeId, ValueId,
};
use crate::support::diag::{Code, Diagnostic, Result};
use crate::target::{Arch, Os};

/// Whether a global would be constructed at another time, or more often, without its guard.
pub fn needs_guard(global: OpRef<'_>) -> bool {
    let is_own = |name| is_static_local(global) || implied_guard(global).as_deref() != Some(name);
    has_code(global) && stated_guard(global).is_some_and(is_own)
}

/// In June 2026 a guard without `dynamic_init_info` is that of a static local.
pub fn needs_guard_info(global: OpRef<'_>, era: Era) -> bool {
    needs_guard(global) && !(era == Era::June2026 && is_static_local(global))
}

fn is_zero(value: AttrRef<'_>) -> bool {
    let constant = value.constant().map(|it| it.0);
    value.int() == Some(0)
        || matches!(constant, Some(Constant::Zero | Constant::Float(0) | Constant::Pointer(0)))
}

/// The function that each op's code for the program's exit has become.
pub type Destructors = FxHashMap<(ItemId, OpId), ItemId>;

/// Whether this op of static variables must go, and the target's runtime is known.
pub fn is_expanded(op: OpRef<'_>, step: Move<'_>) -> bool {
    let since = if op.is(Opcode::LocalInit) { Era::June2026 } else { Era::Latest };
    let must_go = || step.to < since || step.is_for_flattening && op.item().is(Opcode::Func);
    OPS.contains(&op.opcode()) && must_go() && step.pass.target.os != Os::Windows
}

const OPS: &[Opcode] = &[Opcode::LocalInit, Opcode::RegisterExitDtor];

fn exit_code(op: OpRef<'_>) -> RegionRef<'_> {
    op.region(if op.is(Opcode::LocalInit) { "dtor" } else { "body" })
}

fn variable_name(op: OpRef<'_>) -> &str {
    op.get(key::GLOBAL_NAME).or(op.get(key::OBJECT)).expect("required")
}

/// Copies each region that runs at exit to a function, which a single item's editor cannot add.
pub(super) fn outline_destructors(module: &mut Module, step: Move<'_>) -> Result<Destructors> {
    let ops = module.items().flat_map(|item| item.walk_for(OPS));
    let ops = ops.filter(|op| is_expanded(*op, step) && !exit_code(*op).is_empty());
    let places: Vec<_> =
        ops.map(|op| (op.item_id(), op.id, variable_name(op).to_owned())).collect();
    let mut all = Destructors::default();
    for (item, op, variable) in places {
        let mut names = (all.len()..).map(|it| format!("__dtor.{it}.{variable}"));
        let name = names.find(|it| module.symbol(it).is_none()).expect("there are many");
        let function = NewOp::new(Opcode::Func)
            .signature(Signature::new(&[TypeId::VOID_POINTER], TypeId::VOID))
            .with(key::SYM_NAME, &name)
            .with(key::LINKAGE, Linkage::Internal)
            .with(key::SYM_VISIBILITY, SymbolVisibility::Private);
        step.require_one_module(module.item(item).expect("it was just seen").at(op), &name)?;
        let function = module.add(function)?;
        let copied = module.edit_each(&[function], |editor, module| {
            let op = module.item(item).expect("it was just seen").at(op);
            let body = editor.root().region("body").id;
            let entry = editor.add_block(body, &[TypeId::VOID_POINTER])?;
            editor.at(At::End(entry))?.located_at(op.location().id());
            let scope = editor.insert(NewOp::new(Opcode::Scope))?;
            editor.insert(NewOp::new(Opcode::Return))?;
            let code = editor.op(scope)?.region("body").id;
            editor.copy_region(exit_code(op), code, &mut Mapping::default()).map_err(|_| {
                let (op_name, era) = (op.name(), step.to.name());
                let why = "its code for the program's exit uses a value from outside";
                let message = format!("cannot move `{op_name}` to `{era}`: {why}");
                Diagnostic::new(Code::Unsupported, op.span(), message)
            })
        })?;
        copied.into_iter().collect::<Result<()>>()?;
        all.insert((item, op), function);
    }
    Ok(all)
}

/// A variable, with the op that constructs or registers it.
#[derive(Clone, Copy)]
struct Static<'m> {
    op: OpId,
    global: OpRef<'m>,
    destructor: Option<OpRef<'m>>,
}

impl Mover<'_, '_> {
    pub(super) fn expand_statics(&mut self, destructors: &Destructors) -> Result<()> {
        for id in self.all(OPS) {
            let (op, module) = (self.editor.op(id)?, self.module);
            let global = module.symbol(variable_name(op)).filter(|_| is_expanded(op, self.step));
            let (Some(global), is_local) = (global, op.is(Opcode::LocalInit)) else { continue };
            self.before(id)?;
            let destructor = destructors.get(&(self.editor.root().item_id(), id));
            let variable =
                Static { op: id, global, destructor: destructor.and_then(|it| module.item(*it)) };
            if is_local { self.once(variable) } else { self.at_exit(variable) }?;
            self.replace(id, &[])?;
        }
        Ok(())
    }

    /// Before the newest era a global has a value or a constructor, which finds it zero.
    pub(super) fn forget_value_before_constructor(&mut self, id: OpId) -> Result<()> {
        let global = self.editor.op(id)?;
        match global.get(key::INITIAL_VALUE).filter(|_| !global.region("ctor").is_empty()) {
            Some(value) if is_zero(value) => self.editor.unset(id, key::INITIAL_VALUE),
            Some(_) => self.refuse(id, "global with both a value and a constructor"),
            None => Ok(()),
        }
    }

    /// In June 2026 only a static local states its guard.
    pub(super) fn forget_implied_guard(&mut self, id: OpId) -> Result<()> {
        let global = self.editor.op(id)?;
        if global.has(key::DYNAMIC_INIT_INFO) && !is_static_local(global) && !needs_guard(global) {
            self.editor.unset(id, key::DYNAMIC_INIT_INFO)?;
            self.editor.unset(id, key::DYNAMIC_INIT_GUARD)?;
            self.editor.unset(id, key::CONSTANT)?;
        }
        Ok(())
    }

    /// The address of a variable that is added as `new` unless the module has it.
    fn variable(&mut self, name: &str, new: NewOp, ty: TypeId, is_tls: bool) -> Result<ValueId> {
        self.step.require_one_module(self.editor.root(), name)?;
        if let Some(existing) = self.module.symbol(name) {
            return self.address_of(existing);
        }
        let private = SymbolVisibility::Private;
        let new = new.with(key::SYM_TYPE, ty).with(key::SYM_VISIBILITY, private);
        self.needed.insert(name.into(), new);
        self.address_by_name(name, ty, is_tls)
    }

    fn at_exit(&mut self, Static { global, destructor, .. }: Static<'_>) -> Result<()> {
        let Some(function) = destructor else { return Ok(()) };
        let register = exit_function(global, &self.step.pass.target);
        let (any, function) = (TypeId::VOID_POINTER, self.address_of(function)?);
        let library = NewOp::new(Opcode::Global).with(key::GLOBAL_VISIBILITY, Visibility::Hidden);
        let library = self.variable("__dso_handle", library, TypeId::U8, false)?;
        let arguments = [function, self.null(any)?, library].map(|it| (it, any));
        // Front ends declare it with no result.
        let declared = self.module.symbol(register).and_then(OpRef::signature).map(|it| it.result);
        self.call_quietly(register, &arguments, declared.unwrap_or(self.c_int()?)).map(drop)
    }

    fn construct_static(&mut self, variable: Static<'_>) -> Result<()> {
        if !self.editor.op(variable.op)?.region("ctor").is_empty() {
            self.scope_of(self.region(variable.op, "ctor")?)?;
        }
        self.at_exit(variable)
    }

    /// Constructs a static local under its guard, as the Itanium ABI has it.
    fn once(&mut self, variable: Static<'_>) -> Result<()> {
        let global = variable.global;
        let (context, arch) = (self.editor.context(), self.step.pass.target.arch);
        let size = guard_size(&self.step.pass.target);
        let ty = context.int_type(8 * size as u32, Sign::Signed)?;
        let linking = [
            key::LINKAGE.any(),
            key::GLOBAL_VISIBILITY.any(),
            key::COMDAT.any(),
            key::DSO_LOCAL.any(),
            key::TLS_MODEL.any(),
        ];
        let guard = NewOp::new(Opcode::Global)
            .properties(global.properties().filter(|it| linking.contains(&it.0)))
            .with(key::INITIAL_VALUE, context.int(0, ty)?)
            .with(key::ALIGNMENT, size);
        let name = guard_name(global).expect("verified");
        let guard = self.variable(&name, guard, ty, is_thread_local(global))?;
        let byte = self.convert(guard, self.pointer_to(TypeId::U8)?)?;
        let mut load = NewOp::new(Opcode::Load).with(key::ALIGNMENT, size).operands([byte]);
        let is_locked = takes_lock(self.module, global);
        if is_locked {
            load = load.with(key::MEM_ORDER, MemoryOrder::Acquire);
        }
        let mut state = self.editor.insert_value(load)?;
        if matches!(arch, Arch::Arm | Arch::AArch64) {
            let one = self.number(1, TypeId::U8)?;
            state = self.value(Opcode::And, &[state, one])?;
        }
        let zero = self.number(0, TypeId::U8)?;
        let is_first = self.compare(Predicate::Equal, state, zero)?;
        self.when(is_first, |this| {
            if is_locked {
                return this.under_lock(variable, (guard, this.pointer_to(ty)?));
            }
            this.construct_static(variable)?;
            let done = this.number(1, TypeId::U8)?;
            this.effect(Opcode::Store, &[done, byte]).map(drop)
        })
    }

    fn under_lock(&mut self, variable: Static<'_>, guard: (ValueId, TypeId)) -> Result<()> {
        let acquired = self.call_quietly("__cxa_guard_acquire", &[guard], self.c_int()?)?;
        let acquired = acquired.expect("it gives one");
        let zero = self.number(0, self.type_of(acquired)?)?;
        let acquired = self.compare(Predicate::NotEqual, acquired, zero)?;
        let tell =
            |this: &mut Self, name| this.call_quietly(name, &[guard], TypeId::VOID).map(drop);
        self.when(acquired, |this| {
            let [body, cleanup] = this.cleanup_scope(CleanupKind::Exception)?;
            this.fill(body, |this| this.construct_static(variable))?;
            this.fill(cleanup, |this| tell(this, "__cxa_guard_abort"))?;
            tell(this, "__cxa_guard_release")
        })
    }
}
