//! Blocks and instructions in the LLVM dialect.

use super::attrs::{self, Convention, ParamAttrs};
use super::debug::InstLocation;
use super::syntax::{Dialect, W};
use crate::llvm::print::draft::Gap;
use crate::llvm::print::number::{Integer, signed};
use crate::llvm::print::writer::{Commas, NodeNumber, Piece, Quoted, put, symbol};
use crate::llvm::{
    Access, Call, Const, ConstValue, Flags, FloatMode, FloatOp, InlineAsm, Inst, Label, LoopHint,
    Op, Ty, Val,
};

/// The body of the current function.
pub fn blocks(w: &mut W) {
    let body = w.body;
    for &label in &body.order {
        let block = &body.blocks[label];
        if label != body.order[0] {
            let args = Commas(block.args.iter().map(|arg| (*arg, ": ", TypeOf(*arg))));
            put!(w, "  ", label, (!block.args.is_empty()).then_some(("(", args, ")")), ":\n");
        }
        put!(w, block.address_tag.map(|tag| ("    llvm.blocktag <id = ", tag, ">\n")));
        for &inst in &block.insts {
            let hints = body.loops.as_ref().and_then(|it| Some(&it.hints[it.of_branch(inst)?]));
            let (location, inst) = (InstLocation(inst), &body.insts[inst as usize]);
            if let Op::Switch { default, cases } = &inst.op
                && let Ty::Int(65..) = w.type_of(inst.operands[0])
            {
                wide_switch(w, label, inst.operands[0], cases, *default, location);
            } else {
                put!(w, "    ", inst.result.map(|result| (result, " = ")), "llvm.");
                instruction(w, inst);
                hints.into_iter().for_each(|hints| loop_annotation(w, hints));
            }
            put!(w, location, "\n");
            w.end_instruction();
        }
    }
}

fn instruction(w: &mut W, inst: &Inst) {
    let args = &*inst.operands;
    let all = Commas(args.iter().copied());
    let types = Commas(args.iter().copied().map(TypeOf));
    let first = args.first().copied().map(TypeOf);
    let result = inst.result.map_or(&Ty::Void, |result| w.type_of(result));
    match &inst.op {
        Op::Binary(name, flags) => {
            put!(w, *name, flags.contains(Flags::EXACT).then_some(" exact"), " ", all);
            let wrap = *flags & (Flags::NSW | Flags::NUW);
            put!(w, (!wrap.is_empty()).then(|| (" overflow<", Commas(wrap.keywords()), ">")));
            put!(w, " : ", first);
        }
        Op::Unary(name) => put!(w, *name, " ", all, " : ", first),
        Op::Cast(name) => put!(w, *name, " ", all, " : ", first, " to ", result),
        Op::ICmp(predicate) => put!(w, "icmp \"", *predicate, "\" ", all, " : ", first),
        Op::FCmp("false") => put!(w, "fcmp \"_false\" ", all, " : ", first),
        Op::FCmp("true") => put!(w, "fcmp \"_true\" ", all, " : ", first),
        Op::FCmp(predicate) => put!(w, "fcmp \"", *predicate, "\" ", all, " : ", first),
        Op::Float(float) => float_op(w, float, inst),
        Op::Select => put!(w, "select ", all, " : ", first, ", ", result),
        Op::Alloca { ty, align } => {
            put!(w, "alloca ", all, " x ", ty, " {alignment = ", *align, " : i64} : (", first);
            put!(w, ") -> ", result);
        }
        Op::Load(access) => {
            put!(w, "load", access.volatile_keyword(), " ", all);
            put!(
                w,
                access.atomic.map(|it| (" atomic", it)),
                access.invariant.then_some(" invariant")
            );
            put!(w, access, " : ", first, " -> ", result);
        }
        Op::Store(access) => {
            put!(w, "store", access.volatile_keyword(), " ", all);
            put!(w, access.atomic.map(|it| (" atomic", it)), access, " : ", types);
        }
        Op::Gep(ty, flags) => gep(w, ty, *flags, args, result),
        Op::ExtractValue(index) => put!(w, "extractvalue ", all, "[", *index, "] : ", first),
        Op::InsertValue(index) => {
            put!(w, "insertvalue ", args[1], ", ", args[0], "[", *index, "] : ", first);
        }
        Op::ExtractElement => {
            put!(w, "extractelement ", args[0], "[", args[1], " : ", TypeOf(args[1]));
            put!(w, "] : ", first);
        }
        Op::InsertElement => {
            put!(w, "insertelement ", args[1], ", ", args[0]);
            put!(w, "[", args[2], " : ", TypeOf(args[2]), "] : ", first);
        }
        Op::Shuffle(mask) => {
            put!(w, "shufflevector ", all, " [", Commas(mask.iter().copied()), "] : ", first);
        }
        Op::Call(details) => call(w, details, args[0], &args[1..]),
        Op::AtomicRmw(name, access) => {
            let escape = matches!(*name, "and" | "or" | "xor").then_some("_");
            put!(w, "atomicrmw", access.volatile_keyword(), " ", escape, *name, " ", all);
            put!(w, access.atomic, &**access, " : ", types);
        }
        Op::CmpXchg { access, failure, weak } => {
            put!(w, "cmpxchg", weak.then_some(" weak"), access.volatile_keyword(), " ", all);
            put!(w, access.atomic, " ", failure.keyword(), &**access);
            put!(w, " : ", first, ", ", TypeOf(args[1]));
        }
        Op::Fence(atomic) => put!(w, "fence", *atomic),
        Op::InlineAsm(asm) => inline_asm(w, asm, args, result),
        Op::LandingPad { cleanup } => {
            put!(w, "landingpad", cleanup.then_some(" cleanup"));
            for &info in args {
                put!(w, " (", w.clause_kind(info), " ", info, " : ", TypeOf(info), ")");
            }
            put!(w, " : ", result);
        }
        Op::Declare { variable, indirect } => {
            put!(w, "intr.dbg.declare #di_variable", NodeNumber(*variable));
            put!(w, indirect.then_some(" #llvm.di_expression<[DW_OP_deref]>"));
            put!(w, " = ", all, " : ", first);
        }
        Op::Ret => put!(w, "return", first.map(|ty| (" ", all, " : ", ty))),
        Op::Br(target) => put!(w, "br ", *target, first.map(|_| ("(", all, " : ", types, ")"))),
        Op::CondBr(yes, no) => put!(w, "cond_br ", all, ", ", *yes, ", ", *no),
        Op::Switch { default, cases } => {
            put!(w, "switch ", all, " : ", first, ", ", *default, " [");
            for (position, (value, target)) in cases.iter().enumerate() {
                put!(w, (position > 0).then_some(","), "\n      ", Integer(value), ": ", *target);
            }
            put!(w, "\n    ]");
        }
        Op::IndirectBr(targets) => {
            put!(w, "indirectbr ", all, " : ", first, ", [", Commas(targets.iter().copied()), "]");
        }
        Op::Resume => put!(w, "resume ", all, " : ", first),
        Op::Unreachable => put!(w, "unreachable"),
    }
}

fn float_op(w: &mut W, float: &FloatOp, inst: &Inst) {
    let FloatMode::Relaxed(flags) = &float.mode else { unreachable!("the others are pinned") };
    // The flags stand before the types.
    let start = w.out.len();
    instruction(w, &Inst { op: float.op.clone(), ..inst.clone() });
    let place = start + w.out[start..].find(" : ").expect("it has types");
    w.out.insert_str(place, &format!(" {{fastmathFlags = #llvm.fastmath<{}>}}", flags.join(", ")));
}

fn loop_annotation(w: &mut W, hints: &[LoopHint]) {
    let mut entries: Vec<_> = hints.iter().filter_map(|it| it.in_dialect.as_ref()).collect();
    entries.sort_by_key(|(part, _)| *part);
    put!(w, " {loop_annotation = #llvm.loop_annotation<");
    w.commas(entries.chunk_by(|a, b| a.0 == b.0), |w, part| {
        let own = Commas(part.iter().map(|(_, entry)| entry.as_str()));
        match part[0].0 {
            "" => put!(w, own),
            name => put!(w, name, " = <", own, ">"),
        }
    });
    put!(w, ">}");
}

/// `llvm.switch` cuts its cases to 64 bits, so a wider value is compared with each in turn.
fn wide_switch(
    w: &mut W,
    block: Label,
    value: Val,
    cases: &[(Const, Label)],
    default: Label,
    location: InstLocation,
) {
    for (position, (case, target)) in cases.iter().enumerate() {
        let (equal, next) = (("%case", block.index(), "_", position), (block, "_", position));
        put!(w, "    ", equal, " = llvm.icmp \"eq\" ", value, ", ", case, " : ", &case.ty);
        put!(w, location, "\n");
        put!(w, "    llvm.cond_br ", equal, ", ", *target, ", ", next, location, "\n");
        put!(w, "  ", next, ":\n");
    }
    put!(w, "    llvm.br ", default);
}

fn gep(w: &mut W, ty: &Ty, flags: Flags, operands: &[Val], result: &Ty) {
    // The op holds an index of up to 29 bits itself.
    fn inline(w: &W, index: Val) -> Option<i128> {
        let value = match w.body.constant(index)? {
            Const { ty: Ty::Int(width), value: ConstValue::Int(value) } => signed(*value, *width),
            Const { ty: Ty::Int(_), value: ConstValue::Zero } => 0,
            _ => return None,
        };
        (signed(value, 29) == value).then_some(value)
    }
    let (base, indices) = (operands[0], &operands[1..]);
    put!(w, "getelementptr");
    for (position, keyword) in flags.keywords().enumerate() {
        put!(w, if position == 0 { " " } else { "|" }, keyword);
    }
    put!(w, " ", base, "[");
    w.commas(indices, |w, &index| match inline(w, index) {
        Some(value) => put!(w, value),
        None => put!(w, index),
    });
    put!(w, "] : (", TypeOf(base));
    for &index in indices {
        put!(w, inline(w, index).is_none().then_some((", ", TypeOf(index))));
    }
    put!(w, ") -> ", result, ", ", ty);
}

fn call(w: &mut W, call: &Call, callee: Val, args: &[Val]) {
    let prototype = &*call.prototype;
    let direct = w.body.symbol(callee).filter(|_| call.names_callee);
    put!(w, if call.unwind.is_some() { "invoke" } else { "call" });
    put!(w, prototype.convention.map(Convention));
    put!(w, (call.must_tail && call.unwind.is_none()).then_some(" musttail"), " ");
    match direct {
        Some(name) => put!(w, symbol(name)),
        None => put!(w, callee),
    }
    put!(w, "(", Commas(args.iter().copied()), ")");
    put!(w, call.unwind.map(|(normal, unwind)| (" to ", normal, " unwind ", unwind)));
    put!(w, prototype.variadic.then_some((" vararg(", prototype, ")")));
    if call.unwind.is_none() {
        w.dictionary(" {", |w| attrs::of_call(w, &call.attrs));
    }
    put!(w, " : ", direct.is_none().then_some((TypeOf(callee), ", ")), "(");
    w.commas(args.iter().enumerate(), |w, (position, &arg)| {
        put!(w, TypeOf(arg), ParamAttrs(call.argument_attrs(position)));
    });
    match prototype.result.ty {
        Ty::Void => put!(w, ") -> ()"),
        _ => put!(w, ") -> ", &prototype.result),
    }
}

fn inline_asm(w: &mut W, asm: &InlineAsm, args: &[Val], result: &Ty) {
    let is_void = *result == Ty::Void;
    put!(w, "inline_asm", asm.side_effects.then_some(" has_side_effects"));
    put!(w, asm.intel.then_some(" asm_dialect = intel"));
    if asm.element_types.iter().any(Option::is_some) {
        // Without a result, `mlir-translate` takes the first entry to be the result's.
        put!(w, " operand_attrs = [", is_void.then_some("{}, "));
        let types = asm.element_types.iter().map(Option::as_ref);
        put!(w, Commas(types.map(|ty| ("{", ty.map(|ty| ("elementtype = ", ty)), "}"))), "]");
    }
    put!(w, " ", Quoted(&asm.text), ", ", Quoted(&asm.constraints), " ");
    put!(w, Commas(args.iter().copied()));
    put!(w, " : (", Commas(args.iter().copied().map(TypeOf)), ") -> ");
    if is_void { put!(w, "()") } else { put!(w, result) }
}

#[derive(Clone, Copy)]
struct TypeOf(Val);

impl Piece<Dialect<'_>> for TypeOf {
    fn put(self, w: &mut W) {
        put!(w, w.type_of(self.0));
    }
}

impl Piece<Dialect<'_>> for Label {
    fn put(self, w: &mut W) {
        put!(w, "^bb", self.index());
    }
}

/// The dictionary.
impl Piece<Dialect<'_>> for &Access {
    fn put(self, w: &mut W) {
        w.dictionary(" {", |w| {
            put!(w, (self.align != 0).then_some(("alignment = ", self.align, " : i64, ")));
            put!(w, self.nontemporal.then_some("nontemporal, "));
            put!(w, self.tbaa.map(|tag| ("tbaa = [#", Gap::Tag(tag), "], ")));
        });
    }
}
