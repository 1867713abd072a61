//! Instructions on floats that may take liberties, or must honour the floating-point environment.

use super::{
    Access, Const, Environment, FloatMode, FloatOp, Function, FunctionAttr, FunctionBody, Inst, Op,
    Origin, Ty, Val,
};

/// Of each function that has a constrained instruction, and of each call in it.
const STRICT: FunctionAttr = FunctionAttr::Flag("strictfp");

/// The intrinsics that have a constrained form which takes a rounding mode.
const ROUNDING: &[&str] = &[
    "acos",
    "asin",
    "atan",
    "atan2",
    "cos",
    "cosh",
    "exp",
    "exp2",
    "fadd",
    "fdiv",
    "fma",
    "fmul",
    "fmuladd",
    "fptrunc",
    "frem",
    "fsub",
    "ldexp",
    "llrint",
    "log",
    "log10",
    "log2",
    "lrint",
    "nearbyint",
    "pow",
    "rint",
    "sin",
    "sinh",
    "sitofp",
    "sqrt",
    "tan",
    "tanh",
    "uitofp",
];

/// Those whose constrained form takes none.
const EXACT: &[&str] = &[
    "ceil",
    "fcmp",
    "fcmps",
    "floor",
    "fpext",
    "fptosi",
    "fptoui",
    "llround",
    "lround",
    "maximum",
    "maxnum",
    "minimum",
    "minnum",
    "round",
    "roundeven",
    "trunc",
];

impl Environment {
    pub const DEFAULT: Self = Self { rounding: "tonearest", exceptions: "ignore" };

    /// The rounding mode, if the intrinsic of this name takes one.
    pub fn rounding_for(self, name: &str) -> Option<&'static str> {
        ROUNDING.contains(&name).then_some(self.rounding)
    }
}

impl FunctionBody {
    /// What a call of `llvm.name.types` calls.
    fn intrinsic(&self, inst: &Inst) -> Option<&str> {
        let callee = inst.operands.first().filter(|_| matches!(inst.op, Op::Call(_)))?;
        self.symbol(*callee)?.strip_prefix("llvm.")?.split('.').next()
    }

    fn is_float(&self, value: Val) -> bool {
        matches!(self.type_of(value).lane(), Ty::Float(_))
    }

    /// Gives fast-math flags to each instruction from `first` on that can have them.
    pub fn relax(&mut self, first: usize, flags: &[&'static str]) {
        self.wrap(first, |body, inst| {
            let gives_float = inst.result.is_some_and(|it| body.is_float(it));
            let computes = matches!(inst.op, Op::Binary(..) | Op::Unary("fneg"))
                || body.intrinsic(inst).is_some();
            (computes && gives_float || matches!(inst.op, Op::FCmp(_)))
                .then(|| FloatMode::Relaxed(flags.to_vec()))
        });
    }

    /// Constrains each instruction from `first` on that has such a form. `signals` tells of a
    /// predicate whether a quiet NaN raises "invalid".
    pub fn constrain(
        &mut self,
        first: usize,
        environment: Environment,
        signals: impl Fn(&str) -> bool,
    ) {
        self.wrap(first, |body, inst| {
            let name = match inst.op {
                // Neither depends on the environment, and neither can be constrained.
                Op::FCmp("true" | "false") | Op::Cast("trunc") => return None,
                Op::FCmp(predicate) if signals(predicate) => "fcmps",
                Op::FCmp(_) => "fcmp",
                Op::Binary(name, _) | Op::Cast(name) => name,
                _ => body.intrinsic(inst)?,
            };
            let name = ROUNDING.iter().chain(EXACT).find(|it| **it == name)?;
            Some(FloatMode::Constrained(name, environment))
        });
    }

    fn wrap(&mut self, first: usize, mode: impl Fn(&Self, &Inst) -> Option<FloatMode>) {
        for index in first..self.insts.len() {
            if let Some(mode) = mode(self, &self.insts[index]) {
                let op = &mut self.insts[index].op;
                *op =
                    Op::Float(FloatOp { op: std::mem::replace(op, Op::Unreachable), mode }.into());
            }
        }
    }

    /// LLVM lets a function have constrained instructions only if all of its own are, and its calls.
    fn make_strict(&mut self) {
        for inst in &mut self.insts {
            if let Op::Float(float) = &inst.op
                && let FloatMode::Relaxed(_) = float.mode
            {
                inst.op = float.op.clone();
            }
        }
        self.constrain(0, Environment::DEFAULT, |_| false);
        for inst in &mut self.insts {
            if let Op::Call(call) = &mut inst.op
                && !call.attrs.contains(&STRICT)
            {
                call.attrs.push(STRICT);
            }
        }
    }

    /// Passes a value through volatile memory, whose `alloca` is added to `slots`.
    fn pin(&mut self, [slots, order]: [&mut Vec<u32>; 2], from: Val, to: Val, origin: Origin) {
        const ALIGN: u32 = 16;
        let ty = self.type_of(from).clone();
        let (one, slot) = (self.add_constant(Const::int(Ty::I32, 1)), self.add_value(Ty::PTR));
        let access = Access { align: ALIGN, volatile: true, ..Access::default() };
        slots.push(self.add_inst(
            Op::Alloca { ty, align: ALIGN.into() },
            &[one],
            Some(slot),
            origin,
        ));
        order.push(self.add_inst(Op::Store(access), &[from, slot], None, origin));
        order.push(self.add_inst(Op::Load(access), &[slot], Some(to), origin));
    }

    fn twin(&mut self, value: Val) -> Val {
        self.add_value(self.type_of(value).clone())
    }

    fn pin_constrained(&mut self) -> Result<(), Origin> {
        let mut slots = Vec::new();
        for label in self.order.clone() {
            let mut order = Vec::new();
            for index in std::mem::take(&mut self.blocks[label].insts) {
                let Inst { op: Op::Float(float), mut operands, result: Some(result), origin } =
                    self.insts[index as usize].clone()
                else {
                    order.push(index);
                    continue;
                };
                if let FloatMode::Constrained(name, environment) = float.mode
                    && !self.can_be_pinned(name, environment, result, operands[0])
                {
                    return Err(origin);
                }
                for operand in operands.iter_mut().skip(matches!(float.op, Op::Call(_)).into()) {
                    let pinned = self.twin(*operand);
                    self.pin([&mut slots, &mut order], *operand, pinned, origin);
                    *operand = pinned;
                }
                let computed = self.twin(result);
                order.push(self.add_inst(float.op, &operands, Some(computed), origin));
                self.pin([&mut slots, &mut order], computed, result, origin);
            }
            self.blocks[label].insts = order.into();
        }
        self.blocks[self.order[0]].insts.insert_from_slice(0, &slots);
        Ok(())
    }

    /// A back end picks among comparisons freely, converts unsigned numbers by arithmetic of its
    /// own, and may compute lanes that are not there.
    fn can_be_pinned(&self, name: &str, environment: Environment, result: Val, first: Val) -> bool {
        let is_default = environment.exceptions == "ignore";
        match name {
            "uitofp" if matches!(self.type_of(first), Ty::Int(..32)) => true,
            "uitofp" => is_default && environment.rounding == Environment::DEFAULT.rounding,
            "fcmp" | "fcmps" | "fptoui" => is_default,
            _ => is_default || !matches!(self.type_of(result), Ty::Vector(_) | Ty::Scalable(_)),
        }
    }
}

impl Function {
    /// Makes it strict if it says so, or has a constrained instruction.
    pub fn settle_strictness(&mut self) {
        let is_stated = self.attrs.contains(&STRICT);
        if let Some(body) = self.body.as_mut().filter(|body| is_stated || body.is_strict) {
            body.make_strict();
            self.add_attr(STRICT);
        }
    }

    /// The dialect has no constrained intrinsics. This puts each such instruction between volatile
    /// accesses, so that it runs where it stands. Fails with the origin of one that needs more.
    pub fn pin_constrained(&mut self) -> Result<(), Origin> {
        let body = self.body.as_mut().filter(|_| self.attrs.contains(&STRICT));
        body.map_or(Ok(()), FunctionBody::pin_constrained)
    }
}
