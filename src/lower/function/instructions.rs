//! Blocks, constants and single instructions.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Builder;
use crate::ir::FloatFormat;
use crate::llvm::{
    Block, Call, Const, ConstValue, Flags, FunctionAttr, Label, Op, Param, Prototype, Symbol, Ty,
    Val,
};

impl Builder<'_> {
    pub fn new_block(&mut self) -> Label {
        self.body.blocks.alloc(Block::default())
    }

    pub fn add_argument(&mut self, block: Label, ty: Ty) -> Val {
        let argument = self.body.add_value(ty);
        self.body.blocks[block].args.push(argument);
        argument
    }

    pub fn argument(&self, block: Label, index: usize) -> Val {
        self.body.blocks[block].args[index]
    }

    /// Goes on in `block`. If the current block is still open, it falls into it.
    pub fn start(&mut self, block: Label) {
        self.br(block, &[]);
        self.body.order.push(block);
        self.current = Some(block);
    }

    /// Code after a terminator goes in a block that nothing reaches.
    pub(super) fn block(&mut self) -> Label {
        self.current.unwrap_or_else(|| {
            let dead = self.new_block();
            self.start(dead);
            dead
        })
    }

    #[inline]
    pub(super) fn add_inst(&mut self, op: Op, operands: &[Val], result: Option<Val>) -> u32 {
        self.body.add_inst(op, operands, result, self.origin())
    }

    /// An instruction whose result has the type `ty`, which may be void.
    pub fn inst(&mut self, op: Op, operands: &[Val], ty: Ty) -> Val {
        let has_result = !matches!(ty, Ty::Void);
        let result = self.body.add_value(ty);
        let (block, inst) =
            (self.block(), self.add_inst(op, operands, has_result.then_some(result)));
        self.body.blocks[block].insts.push(inst);
        result
    }

    pub fn effect(&mut self, op: Op, operands: &[Val]) {
        let (block, inst) = (self.block(), self.add_inst(op, operands, None));
        self.body.blocks[block].insts.push(inst);
    }

    pub fn terminate(&mut self, op: Op, operands: &[Val]) {
        if self.current.is_some() {
            self.effect(op, operands);
            self.current = None;
        }
    }

    pub fn br(&mut self, target: Label, arguments: &[Val]) {
        self.terminate(Op::Br(target), arguments);
    }

    pub fn cond_br(&mut self, condition: Val, yes: Label, no: Label) {
        self.terminate(Op::CondBr(yes, no), &[condition]);
    }

    pub fn type_of(&self, value: Val) -> Ty {
        self.body.type_of(value).clone()
    }

    pub fn constant(&mut self, constant: Const) -> Val {
        self.body.value_of(constant)
    }

    pub fn int(&mut self, ty: Ty, value: impl Into<i128>) -> Val {
        self.constant(Const::int(ty, value))
    }

    pub fn zero(&mut self, ty: Ty) -> Val {
        self.constant(if let Ty::Int(_) = ty { Const::int(ty, 0) } else { Const::zero(ty) })
    }

    pub fn poison(&mut self, ty: Ty) -> Val {
        self.constant(Const::poison(ty))
    }

    /// A size or an offset, as wide as a pointer.
    pub fn size(&mut self, bytes: impl Into<i128>) -> Val {
        self.int(self.size_type(), bytes)
    }

    pub fn address_of(&mut self, symbol: &str) -> Val {
        self.constant(Const::address(self.shared.symbol(symbol)))
    }

    pub fn binary(&mut self, opcode: &'static str, lhs: Val, rhs: Val) -> Val {
        self.flagged(opcode, Flags::empty(), lhs, rhs)
    }

    pub fn flagged(&mut self, opcode: &'static str, flags: Flags, lhs: Val, rhs: Val) -> Val {
        self.inst(Op::Binary(opcode, flags), &[lhs, rhs], self.type_of(lhs))
    }

    /// `lhs` and a constant of its type.
    pub fn with_constant(&mut self, opcode: &'static str, lhs: Val, rhs: impl Into<i128>) -> Val {
        let rhs = self.int(self.type_of(lhs), rhs);
        self.binary(opcode, lhs, rhs)
    }

    /// `icmp` or `fcmp`, as the operands require.
    pub fn compare(&mut self, predicate: &'static str, lhs: Val, rhs: Val) -> Val {
        let ty = self.type_of(lhs);
        let op =
            if let Ty::Float(_) = ty.lane() { Op::FCmp(predicate) } else { Op::ICmp(predicate) };
        self.inst(op, &[lhs, rhs], ty.with_lane(Ty::I1))
    }

    pub fn is_nonzero(&mut self, value: Val) -> Val {
        let ty = self.type_of(value);
        let predicate = if let Ty::Float(_) = ty.lane() { "une" } else { "ne" };
        let zero = self.zero(ty);
        self.compare(predicate, value, zero)
    }

    pub fn select(&mut self, condition: Val, yes: Val, no: Val) -> Val {
        self.inst(Op::Select, &[condition, yes, no], self.type_of(yes))
    }

    /// Nothing if the value has that type already.
    pub fn cast(&mut self, opcode: &'static str, value: Val, to: Ty) -> Val {
        if *self.body.type_of(value) == to {
            value
        } else {
            self.inst(Op::Cast(opcode), &[value], to)
        }
    }

    /// Truncates or extends an integer, or each of a vector of them.
    pub fn resize(&mut self, value: Val, to: Ty, signed: bool) -> Val {
        if let Some(&Const { ty: Ty::Int(bits), value: ConstValue::Int(small @ 0..=127) }) =
            self.body.constant(value)
            && bits >= 8
        {
            return self.int(to, small);
        }
        let opcode = match (self.body.type_of(value).lane(), to.lane()) {
            (Ty::Int(from), Ty::Int(to)) if from > to => "trunc",
            _ if signed => "sext",
            _ => "zext",
        };
        self.cast(opcode, value, to)
    }

    pub fn is_null(&self, pointer: Val) -> bool {
        self.body.constant(pointer).is_some_and(|it| matches!(it.value, ConstValue::Zero))
    }

    /// A step from null is within no object, so it takes no flags.
    pub fn gep(&mut self, element: Ty, flags: Flags, base: Val, indices: &[Val]) -> Val {
        let operands = with_first(base, indices);
        let is_off_null = self.is_null(base) || self.off_null.contains(&base);
        let flags = if is_off_null { Flags::empty() } else { flags };
        let address = self.inst(Op::Gep(element, flags), &operands, self.type_of(base));
        self.off_null.extend(is_off_null.then_some(address));
        address
    }

    /// `base` moved by some bytes within its object.
    pub fn offset(&mut self, base: Val, bytes: impl Into<i128>) -> Val {
        match bytes.into() {
            0 => base,
            bytes => {
                let bytes = self.size(bytes);
                self.gep(Ty::I8, Flags::INBOUNDS, base, &[bytes])
            }
        }
    }

    /// A field of a literal struct.
    pub fn extract(&mut self, tuple: Val, index: u32) -> Val {
        let Ty::Literal(body) = self.type_of(tuple) else { unreachable!("only tuples are values") };
        self.inst(Op::ExtractValue(index), &[tuple], body.fields[index as usize].clone())
    }

    /// A literal struct of these values.
    pub fn tuple(&mut self, fields: &[Val]) -> Val {
        let ty = Ty::tuple(fields.iter().map(|field| self.type_of(*field)).collect::<Vec<_>>());
        let blank = self.poison(ty.clone());
        let insert = |so_far, (index, field): (u32, &Val)| {
            self.inst(Op::InsertValue(index), &[so_far, *field], ty.clone())
        };
        (0..).zip(fields).fold(blank, insert)
    }

    /// Calls an intrinsic whose name ends in the types it is overloaded on.
    pub fn intrinsic(
        &mut self,
        name: &str,
        overloads: &[Ty],
        arguments: &[Val],
        result: Ty,
    ) -> Val {
        let params = arguments.iter().map(|argument| self.type_of(*argument).into()).collect();
        self.intrinsic_with(name, overloads, params, arguments, result)
    }

    /// As [`Builder::intrinsic`], with attributes on the parameters.
    pub fn intrinsic_with(
        &mut self,
        name: &str,
        overloads: &[Ty],
        params: Vec<Param>,
        arguments: &[Val],
        result: Ty,
    ) -> Val {
        let mut name = String::with_capacity(name.len() + 4 * overloads.len()) + name;
        for ty in overloads {
            name.push('.');
            mangle(ty, &mut name);
        }
        let (callee, call) = self.external(&name, params, result, Vec::new());
        self.emit_call(callee, call, arguments)
    }

    /// Calls a function of the C or C++ runtime that does not throw.
    pub fn call_runtime(&mut self, name: &str, arguments: &[Val], result: Ty) -> Val {
        let params = arguments.iter().map(|argument| self.type_of(*argument).into()).collect();
        let (callee, call) =
            self.external(name, params, result, vec![FunctionAttr::Flag("nounwind")]);
        self.emit_call(callee, call, arguments)
    }

    /// The address of a function that the module need not have declared, and a call of it.
    pub fn external(
        &mut self,
        name: &str,
        params: Vec<Param>,
        result: Ty,
        attrs: Vec<FunctionAttr>,
    ) -> (Val, Call) {
        let prototype = Arc::new(Prototype {
            params,
            result: result.into(),
            variadic: false,
            convention: None,
        });
        let symbol = self.declare(name, &prototype);
        (self.constant(Const::address(symbol)), Call::new(prototype, attrs))
    }

    pub fn declare(&mut self, name: &str, prototype: &Prototype) -> Symbol {
        if let Some((symbol, _)) =
            self.definitions.needed.iter().find(|(symbol, _)| **symbol == *name)
        {
            return symbol.clone();
        }
        let params = prototype.params.iter().map(|param| param.ty.clone().into()).collect();
        let symbol = Symbol::from(name);
        self.definitions
            .needed
            .push((symbol.clone(), Arc::new(Prototype { params, ..prototype.clone() })));
        symbol
    }

    /// An invoke ends the block.
    pub fn emit_call(&mut self, callee: Val, call: Call, arguments: &[Val]) -> Val {
        let operands = with_first(callee, arguments);
        let (ty, unwind) = (call.prototype.result.ty.clone(), call.unwind);
        let result = self.inst(Op::Call(Box::new(call)), &operands, ty);
        if let Some((normal, _)) = unwind {
            self.current = None;
            self.start(normal);
        }
        result
    }
}

fn with_first(first: Val, rest: &[Val]) -> SmallVec<[Val; 8]> {
    let mut all = SmallVec::new();
    all.push(first);
    rest.iter().for_each(|it| all.push(*it));
    all
}

fn mangle(ty: &Ty, name: &mut String) {
    let mut number = itoa::Buffer::new();
    match ty {
        Ty::Int(bits) => name.extend(["i", number.format(*bits)]),
        Ty::Float(FloatFormat::BFloat) => name.push_str("bf16"),
        Ty::Float(format) => name.extend(["f", number.format(format.bits())]),
        Ty::Ptr(space) => name.extend(["p", number.format(*space)]),
        Ty::Vector(vector) | Ty::Scalable(vector) => {
            name.extend([
                if let Ty::Vector(_) = ty { "v" } else { "nxv" },
                number.format(vector.0),
            ]);
            mangle(&vector.1, name);
        }
        _ => unreachable!("intrinsics are overloaded on scalars and vectors"),
    }
}
