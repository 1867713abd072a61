//! Calls of the C and C++ runtimes, in the place of ops that stand for them.

use super::mover::Mover;
use super::vocabulary::fill_type;
use crate::analysis::data_size;
use crate::dialect::key;
use crate::dialect::rows::cast::Class;
use crate::dialect::words::SymbolVisibility;
use crate::ir::{Era, FloatFormat, NewOp, OpId, OpRef, Opcode, Signature, Type, TypeId, ValueId};
use crate::support::diag::{Code, Diagnostic, Result};

fn declaration(signature: Signature) -> NewOp {
    let private = SymbolVisibility::Private;
    NewOp::new(Opcode::Func).signature(signature).with(key::SYM_VISIBILITY, private)
}

impl Mover<'_, '_> {
    pub(super) fn need_personality(&mut self, name: &str) -> Result<()> {
        self.step.require_one_module(self.editor.root(), name)?;
        let signature = Signature { variadic: true, ..Signature::new(&[], self.c_int()?) };
        self.needed.insert(name.into(), declaration(signature));
        Ok(())
    }

    /// A call of a function that takes and gives these types, which are the same for every item that
    /// calls it. The module may declare it with other pointers or integers.
    pub(super) fn runtime_call(
        &mut self,
        name: &str,
        arguments: &[(ValueId, TypeId)],
        result: TypeId,
    ) -> Result<NewOp> {
        self.step.require_one_module(self.editor.root(), name)?;
        let params: Vec<_> = arguments.iter().map(|it| it.1).collect();
        let (usual, types) = (Signature::new(&params, result), &self.editor.context().types);
        let signature = match self.module.symbol(name) {
            None => {
                self.needed.entry(name.into()).or_insert_with(|| declaration(usual.clone()));
                usual
            }
            Some(other) => {
                let alike =
                    |(a, b): (&TypeId, &TypeId)| Class::of(types, *a) == Class::of(types, *b);
                let suits = |it: &&Signature| {
                    it.params.len() == params.len()
                        && it.params.iter().zip(&params).chain([(&it.result, &result)]).all(alike)
                };
                // Only a definition that other modules see can be the runtime's.
                let declared = other.signature().filter(|_| !other.linkage().is_local());
                declared.filter(suits).cloned().ok_or_else(|| name_is_taken(other, self.step.to))?
            }
        };
        let mut call = NewOp::new(Opcode::Call).with(key::CALLEE, name);
        for ((argument, _), ty) in arguments.iter().zip(&signature.params) {
            call = call.operands([self.convert(*argument, *ty)?]);
        }
        Ok(call.results(Some(signature.result).filter(|it| *it != TypeId::VOID)))
    }

    /// Builds such a call of a function that throws nothing, and gives its result if it has one.
    pub(super) fn call_quietly(
        &mut self,
        name: &str,
        arguments: &[(ValueId, TypeId)],
        result: TypeId,
    ) -> Result<Option<ValueId>> {
        let call = self.runtime_call(name, arguments, result)?.with(key::NOTHROW, true);
        let call = self.editor.insert(call)?;
        Ok(self.editor.op(call)?.results().next().map(|it| it.id))
    }

    /// Puts such a call in the place of an op.
    pub(super) fn replace_by_call(
        &mut self,
        id: OpId,
        name: &str,
        params: &[TypeId],
        result: TypeId,
    ) -> Result<bool> {
        let arguments: Vec<_> =
            self.operands(id)?.into_iter().zip(params.iter().copied()).collect();
        let (given, wanted) = (self.call_quietly(name, &arguments, result)?, self.result_type(id)?);
        match given.filter(|_| wanted != TypeId::VOID) {
            Some(given) => self.convert(given, wanted).and_then(|it| self.replace(id, &[it])),
            None => self.replace(id, &[]),
        }
    }

    /// The address of a function or global of the module.
    pub(super) fn address_of(&mut self, symbol: OpRef<'_>) -> Result<ValueId> {
        let ty = match symbol.signature() {
            Some(signature) => self.editor.context().function_type(signature.clone())?,
            None => symbol.global_type().unwrap_or(TypeId::U8),
        };
        self.address_by_name(
            symbol.symbol_name().unwrap_or_default(),
            ty,
            symbol.has(key::TLS_MODEL),
        )
    }

    pub(super) fn address_by_name(&mut self, name: &str, ty: TypeId, tls: bool) -> Result<ValueId> {
        let new = NewOp::new(Opcode::GetGlobal).with(key::SYMBOL, name).with(key::TLS, tls);
        self.typed(new, &[], self.pointer_to(ty)?)
    }

    pub(super) fn rewrite_as_call(&mut self, id: OpId) -> Result<bool> {
        let (op, era) = (self.editor.op(id)?, self.step.to);
        let (any, int, size) = (TypeId::VOID_POINTER, self.c_int()?, self.size_type()?);
        let (name, params, result): (_, &[TypeId], _) = match op.opcode() {
            Opcode::LibcMemset if self.fits(op, &[]) => {
                let byte = op.operand("src").id;
                let byte = self.convert(byte, self.editor.context().make_type(fill_type(era))?)?;
                return self.editor.set_operand(id, 1, byte).map(|()| true);
            }
            Opcode::LibcMemcpy => ("memcpy", &[any, any, size], any),
            Opcode::LibcMemmove => ("memmove", &[any, any, size], any),
            Opcode::LibcMemset => ("memset", &[any, int, size], any),
            Opcode::LibcMemchr => ("memchr", &[any, int, size], any),
            Opcode::ClearCache => ("__clear_cache", &[any, any], TypeId::VOID),
            Opcode::Lround | Opcode::Llround | Opcode::Lrint | Opcode::Llrint => {
                return self.round_by_call(id);
            }
            Opcode::PlainDeleteArray => ("_ZdaPv", &[any], TypeId::VOID),
            Opcode::EhSetjmp if op.has(key::IS_LIBRARY) => ("_setjmp", &[any], int),
            Opcode::Copy if !op.has(key::IS_VOLATILE) => return self.copy_bytes(id),
            _ if op.has(key::ORIGINAL_FN) => return self.call_original(id),
            _ => return Ok(false),
        };
        // The op is how one writes the function itself.
        if op.item().symbol_name() == Some(name) {
            return Ok(false);
        }
        self.replace_by_call(id, name, params, result)
    }

    /// These ops have the names of the C library's functions, less the letter for the float's type.
    fn round_by_call(&mut self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        let (float, result) = (op.operand("src").ty, op.result().ty);
        let letter = match op.context[float] {
            Type::Float(FloatFormat::Single) => "f",
            Type::Float(FloatFormat::Double) => "",
            Type::LongDouble(_) => "l",
            _ => return Ok(false),
        };
        let name = format!("{}{letter}", op.name().trim_start_matches("cir."));
        let is_itself = op.item().symbol_name() == Some(&name);
        let is_whole = op.context.types.int_bits(result) == Some(64);
        Ok(is_whole && !is_itself && self.replace_by_call(id, &name, &[float], result)?)
    }

    fn call_original(&mut self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        let call =
            NewOp::new(Opcode::Call).with(key::CALLEE, op.get(key::ORIGINAL_FN).expect("seen"));
        let result = self.typed(call, &self.operands(id)?, self.result_type(id)?)?;
        self.replace(id, &[result])
    }

    /// For a copy that spares the tail padding, or that crosses address spaces.
    fn copy_bytes(&mut self, id: OpId) -> Result<bool> {
        let (op, layouts) = (self.editor.op(id)?, &self.step.pass.layouts);
        let (to, from) = (op.operand("dst"), op.operand("src"));
        let ty = op.context.types.pointee(to.ty).expect("verified");
        let size = match op.has(key::SKIP_TAIL_PADDING) {
            true => data_size(op.context, layouts, ty),
            false => self.step.pass.size_of(ty),
        };
        let Some(size) = size else { return Ok(false) };
        let addresses = [to.id, from.id];
        let [to, from] = addresses.map(|it| self.convert(it, TypeId::VOID_POINTER));
        let size = self.number(size, self.size_type()?)?;
        self.effect(Opcode::LibcMemcpy, &[to?, from?, size])?;
        self.replace(id, &[])
    }
}

fn name_is_taken(symbol: OpRef<'_>, era: Era) -> Diagnostic {
    let (name, era) = (symbol.symbol_name().unwrap_or_default(), era.name());
    let message = format!(
        "cannot move the module to `{era}`: that takes a call of the runtime's `{name}`, and this \
         `{}` of that name is something else",
        symbol.name()
    );
    Diagnostic::new(Code::Unsupported, symbol.span_of(key::SYM_NAME), message)
}
