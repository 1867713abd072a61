//! Rewrites computations and hints into the ops that an era has.

use super::mover::Mover;
use super::vocabulary::takes_types;
use crate::dialect::words::{BundleKind, CastKind, FloatPredicate, Predicate};
use crate::dialect::{Family, key};
use crate::ir::{Era, NewOp, OpId, OpRef, Opcode, Sign, Type, TypeId, ValueId};
use crate::support::diag::Result;

/// The LLVM intrinsic that an op is, without its `llvm.`.
fn intrinsic(op: OpRef<'_>) -> Option<String> {
    let (name, ty) = (op.name().strip_prefix("cir.")?, op.results().next()?.ty);
    let is_uniform = op.results().len() == 1 && op.operands().all(|it| it.ty == ty);
    let is_int = op.context.types.int_bits(ty).is_some();
    Some(match op.opcode() {
        Opcode::Fmaxnum | Opcode::Fminnum | Opcode::Fmaximum | Opcode::Fminimum => name[1..].into(),
        Opcode::Min if op.context.types.is_signed(ty) => "smin".into(),
        Opcode::Min => "umin".into(),
        Opcode::Fshl | Opcode::Fshr | Opcode::Bitreverse => name.into(),
        Opcode::Popcount => "ctpop".into(),
        Opcode::ByteSwap => "bswap".into(),
        Opcode::Clz => "ctlz".into(),
        Opcode::Ctz => "cttz".into(),
        other if other.family() == Some(Family::Math) && is_uniform => name.into(),
        _ => format!("vector.reduce.{}", name.strip_prefix("vec.reduce.").filter(|_| is_int)?),
    })
}

impl Mover<'_, '_> {
    pub(super) fn rewrite_value(&mut self, id: OpId) -> Result<bool> {
        let (op, context) = (self.editor.op(id)?, self.editor.context());
        let (operands, ty) = (self.operands(id)?, self.result_type(id)?);
        let is_scalar = context.types.int_bits(ty).is_some();
        let value = match op.opcode() {
            Opcode::Plus => operands[0],
            Opcode::Inc | Opcode::Dec | Opcode::Minus => self.unary(op.opcode(), operands[0])?,
            Opcode::Fmod => self.value(Opcode::FRem, &operands)?,
            Opcode::Min if is_scalar => {
                let is_less = self.compare(Predicate::Less, operands[0], operands[1])?;
                self.value(Opcode::Select, &[is_less, operands[0], operands[1]])?
            }
            Opcode::Abs if is_scalar => {
                let zero = self.number(0, ty)?;
                let is_negative = self.compare(Predicate::Less, operands[0], zero)?;
                let negated = self.value(Opcode::Minus, &operands)?;
                self.value(Opcode::Select, &[is_negative, negated, operands[0]])?
            }
            Opcode::Copy if operands[0] == operands[1] && !op.has(key::IS_VOLATILE) => {
                return self.replace(id, &[]);
            }
            Opcode::Cmp => match op.get(key::PREDICATE) {
                Some(kind) if op.operand("lhs").ty == TypeId::BOOL => {
                    let [a, b] =
                        [0, 1].map(|it| self.cast(CastKind::BoolToInt, operands[it], TypeId::U8));
                    self.compare(kind, a?, b?)?
                }
                Some(Predicate::OrderedNotEqual) => self.either([
                    (Predicate::Less, operands[0], operands[1]),
                    (Predicate::Greater, operands[0], operands[1]),
                ])?,
                Some(Predicate::Unordered) => {
                    self.either([0, 1].map(|it| (Predicate::NotEqual, operands[it], operands[it])))?
                }
                _ => return Ok(false),
            },
            Opcode::FCmp => return self.compare_floats(id),
            Opcode::PtrMask => {
                let size = self.size_type()?;
                let address = self.cast(CastKind::PointerToInt, operands[0], size)?;
                let mask = self.convert(operands[1], size)?;
                let masked = self.value(Opcode::And, &[address, mask])?;
                let distance = self.value(Opcode::Sub, &[masked, address])?;
                let bytes = self.step_by(operands[0], TypeId::U8, 0)?;
                let moved = self.value(Opcode::PtrStride, &[bytes, distance])?;
                self.convert(moved, ty)?
            }
            Opcode::GetBitfield
            | Opcode::SetBitfield
            | Opcode::AddOverflow
            | Opcode::SubOverflow
            | Opcode::MulOverflow
                if !takes_types(self.step.to, op) =>
            {
                return self.without_bools(id);
            }
            Opcode::Cmp3way => return self.three_way(id),
            Opcode::Signbit => return self.sign_bit(id),
            Opcode::InsertMember => self.insert_member(id)?,
            Opcode::VaStart => return self.count_for_era(id),
            Opcode::Assume if operands.len() > 1 && !self.step.keeps_hints => {
                self.findings.left_out(op.span(), "bundle on a `cir.assume`");
                self.editor.unset(id, key::BUNDLE_KIND)?;
                return self.editor.set_operands(id, &operands[..1]).map(|()| true);
            }
            Opcode::AssumeAligned | Opcode::AssumeSeparateStorage => return self.as_bundle(id),
            Opcode::Launder
            | Opcode::LifetimeStart
            | Opcode::LifetimeEnd
            | Opcode::VarAnnotation
            | Opcode::PtrAnnotation
            | Opcode::Annotation => {
                return self.leave_out_op(id);
            }
            // In 2024 a count of bits had a type of its own.
            opcode if opcode.family() == Some(Family::Bits) && self.has_other_result(id)? => {
                let same = NewOp::new(opcode).properties(op.properties());
                let count = self.typed(same, &operands, self.type_of(operands[0])?)?;
                self.cast(CastKind::Integral, count, ty)?
            }
            _ => {
                let Some(name) = intrinsic(op) else { return Ok(false) };
                let call = NewOp::new(Opcode::CallLlvmIntrinsic).with(key::INTRINSIC_NAME, &name);
                let mut operands = operands;
                if op.is(Opcode::Clz) || op.is(Opcode::Ctz) {
                    operands.push(self.truth(op.has(key::POISON_ZERO))?);
                }
                self.typed(call, &operands, ty)?
            }
        };
        self.replace(id, &[value])
    }

    /// Does an op with integers in the place of its first result and of each bool that it takes.
    fn without_bools(&mut self, id: OpId) -> Result<bool> {
        let (op, mut operands) = (self.editor.op(id)?, self.operands(id)?);
        // Only a sum that does not fit one bit overflows a bool.
        let bits = if op.results().len() > 1 { 1 } else { 8 };
        let int = op.context.int_type(bits, Sign::Unsigned)?;
        let mut types: Vec<_> = op.results().map(|it| it.ty).collect();
        let gives_bool = types[0] == TypeId::BOOL;
        types[0] = if gives_bool { int } else { types[0] };
        let same = NewOp::new(op.opcode()).properties(op.properties()).results(types);
        for operand in &mut operands {
            if self.type_of(*operand)? == TypeId::BOOL {
                *operand = self.cast(CastKind::BoolToInt, *operand, int)?;
            }
        }
        let same = self.editor.insert(same.operands(operands))?;
        let mut results: Vec<_> = self.editor.op(same)?.results().map(|it| it.id).collect();
        if gives_bool {
            results[0] = self.cast(CastKind::IntToBool, results[0], TypeId::BOOL)?;
        }
        self.replace(id, &results)
    }

    fn has_other_result(&self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        Ok(op.operands_of("input").any(|input| input.ty != op.result().ty))
    }

    /// For an op that is only a hint, and that gives its first operand if anything.
    pub(super) fn leave_out_op(&mut self, id: OpId) -> Result<bool> {
        if self.step.keeps_hints {
            return Ok(false);
        }
        let op = self.editor.op(id)?;
        self.findings.left_out(op.span(), &format!("`{}`", op.name()));
        self.replace(id, &self.operands(id)?)
    }

    /// `Inc`, `Dec` or `Minus` of any number, by the ops that take such a number in every era.
    fn unary(&mut self, opcode: Opcode, input: ValueId) -> Result<ValueId> {
        let (context, ty) = (self.editor.context(), self.type_of(input)?);
        if let Type::Complex(part) = context[ty] {
            let real = self.typed(NewOp::new(Opcode::ComplexReal), &[input], part)?;
            let mut imag = self.typed(NewOp::new(Opcode::ComplexImag), &[input], part)?;
            let real = self.unary(opcode, real)?;
            if opcode == Opcode::Minus {
                imag = self.unary(opcode, imag)?;
            }
            return self.typed(NewOp::new(Opcode::ComplexCreate), &[real, imag], ty);
        }
        match opcode {
            // One bit is its own negative.
            Opcode::Minus if context.types.lane(ty) == TypeId::BOOL => Ok(input),
            _ if !context.types.is_float(ty) => self.value(opcode, &[input]),
            Opcode::Minus => self.value(Opcode::FNeg, &[input]),
            _ => {
                let one = self.number(if opcode == Opcode::Inc { 1 } else { -1 }, ty)?;
                self.value(Opcode::FAdd, &[input, one])
            }
        }
    }

    fn either(&mut self, tests: [(Predicate, ValueId, ValueId); 2]) -> Result<ValueId> {
        let [first, second] = tests.map(|(kind, a, b)| self.compare(kind, a, b));
        let first = first?;
        self.value(Opcode::Select, &[first, first, second?])
    }

    /// Each comparison that `cir.cmp` lacks is the opposite of one that it has.
    fn compare_floats(&mut self, id: OpId) -> Result<bool> {
        let operands = self.operands(id)?;
        let opposite = match self.editor.op(id)?.get(key::FLOAT_PREDICATE).expect("required") {
            FloatPredicate::Ordered => Predicate::Unordered,
            FloatPredicate::UnorderedOrEqual => Predicate::OrderedNotEqual,
            FloatPredicate::UnorderedOrGreater => Predicate::LessOrEqual,
            FloatPredicate::UnorderedOrGreaterOrEqual => Predicate::Less,
            FloatPredicate::UnorderedOrLess => Predicate::GreaterOrEqual,
            FloatPredicate::UnorderedOrLessOrEqual => Predicate::Greater,
            fixed @ (FloatPredicate::True | FloatPredicate::False) => {
                let holds = self.truth(fixed == FloatPredicate::True)?;
                return self.replace(id, &[holds]);
            }
            _ => return Ok(false),
        };
        let fails = self.compare(opposite, operands[0], operands[1])?;
        let holds = self.value(Opcode::Not, &[fails])?;
        self.replace(id, &[holds])
    }

    fn three_way(&mut self, id: OpId) -> Result<bool> {
        let (operands, ty) = (self.operands(id)?, self.result_type(id)?);
        let info = self.editor.op(id)?.get(key::CMP3WAY_INFO).expect("required");
        let numbers =
            ["lt", "eq", "gt", "unordered"].map(|it| info.param(it).and_then(|it| it.int()));
        let [Some(less), Some(equal), Some(greater), unordered] = numbers else { return Ok(false) };
        let mut result = self.number(unordered.unwrap_or(equal), ty)?;
        let equal = unordered.map(|_| (Predicate::Equal, equal));
        let outcomes = [(Predicate::Greater, greater), (Predicate::Less, less)];
        for (kind, number) in equal.into_iter().chain(outcomes) {
            let holds = self.compare(kind, operands[0], operands[1])?;
            let number = self.number(number, ty)?;
            result = self.value(Opcode::Select, &[holds, number, result])?;
        }
        self.replace(id, &[result])
    }

    /// One with the float's sign is negative just if that bit is set, also for a zero or a NaN.
    fn sign_bit(&mut self, id: OpId) -> Result<bool> {
        let input = self.operands(id)?[0];
        let [zero, one] = [0, 1].map(|it| self.number(it, self.type_of(input)?));
        let signed = self.value(Opcode::Copysign, &[one?, input])?;
        let is_negative = self.compare(Predicate::Less, signed, zero?)?;
        self.replace(id, &[is_negative])
    }

    fn insert_member(&mut self, id: OpId) -> Result<ValueId> {
        let index = self.editor.op(id)?.get(key::MEMBER_INDEX).expect("required");
        let operands = self.operands(id)?;
        let slot = self.temporary(self.result_type(id)?, "tmp", id)?;
        self.effect(Opcode::Store, &[operands[0], slot])?;
        let member =
            NewOp::new(Opcode::GetMember).with(key::MEMBER_INDEX, index).with(key::NAME, "");
        let member = self.typed(member, &[slot], self.pointer_to(self.type_of(operands[1])?)?)?;
        // The record may be packed.
        let store = NewOp::new(Opcode::Store).with(key::ALIGNMENT, 1);
        self.editor.insert(store.operands([operands[1], member]))?;
        self.value(Opcode::Load, &[slot])
    }

    /// LLVM 22's `va_start` alone takes a second operand, which it ignores.
    fn count_for_era(&mut self, id: OpId) -> Result<bool> {
        let mut operands = vec![self.operands(id)?[0]];
        if self.step.to == Era::Llvm22 {
            operands.push(self.number(0, self.c_int()?)?);
        }
        self.editor.set_operands(id, &operands).map(|()| true)
    }

    /// The assumptions that had ops of their own are now bundles of `cir.assume`.
    fn as_bundle(&mut self, id: OpId) -> Result<bool> {
        let (context, mut bundle) = (self.editor.context(), self.operands(id)?);
        let kind = match self.editor.op(id)?.get(key::ALIGNMENT) {
            None => BundleKind::SeparateStorage,
            Some(align) if !align.is_power_of_two() => return self.leave_out_op(id),
            Some(align) => {
                bundle.insert(1, self.number(align, context.int_type(64, Sign::Unsigned)?)?);
                BundleKind::Align
            }
        };
        let holds = self.truth(true)?;
        let assume = NewOp::new(Opcode::Assume).with(key::BUNDLE_KIND, kind);
        self.editor.insert(assume.operands([holds]).operands(bundle.iter().copied()))?;
        self.replace(id, &bundle)
    }
}
