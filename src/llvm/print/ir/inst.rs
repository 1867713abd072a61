//! Blocks and instructions in LLVM IR.

use super::syntax::{Ir, W};
use super::value::Typed;
use crate::llvm::print::draft::Gap;
use crate::llvm::print::writer::{Commas, Each, NodeNumber, Piece, Quoted, put};
use crate::llvm::{Access, Call, Flags, FloatMode, FloatOp, InlineAsm, Inst, Label, Op, Ty, Val};

/// The body of the current function. Block arguments become phis.
pub fn blocks(w: &mut W) {
    let body = w.body;
    let mut edges: Vec<(Label, Label, &[Val])> = Vec::new();
    for &from in &body.order {
        let last = body.blocks[from].insts.last().map(|inst| &body.insts[*inst as usize]);
        if let Some(Inst { op: Op::Br(to), operands, .. }) = last
            && !operands.is_empty()
        {
            edges.push((*to, from, operands));
        }
    }
    edges.sort_unstable();

    for &label in &body.order {
        let block = &body.blocks[label];
        put!(w, "bb", label.index(), ":\n");
        if label != body.order[0] && !block.args.is_empty() {
            let rest = &edges[edges.partition_point(|edge| edge.0 < label)..];
            let incoming = &rest[..rest.partition_point(|edge| edge.0 == label)];
            for (position, &arg) in block.args.iter().enumerate() {
                let pairs =
                    incoming.iter().map(|edge| ("[ ", edge.2[position], ", ", edge.1, " ]"));
                put!(w, "  ", arg, " = phi ", w.type_of(arg), " ", Commas(pairs), "\n");
            }
        }
        for &inst in &block.insts {
            let place = body.places.get(inst as usize).copied().flatten().map(NodeNumber);
            let hinted = body.loops.as_ref().and_then(|it| it.of_branch(inst));
            let inst = &body.insts[inst as usize];
            put!(w, "  ", inst.result.map(|result| (result, " = ")));
            instruction(w, inst);
            if let Some(number) = hinted {
                put!(w, ", !llvm.loop !", Gap::Loop(w.notes.loops + number));
            }
            match inst.op {
                Op::Declare { .. } => put!(w, ", !", place, ")\n"),
                _ => put!(w, place.map(|place| (", !dbg !", place)), "\n"),
            }
            w.end_instruction();
        }
    }
}

fn instruction(w: &mut W, inst: &Inst) {
    let args = &*inst.operands;
    let all = Commas(args.iter().copied().map(Typed));
    let result = inst.result.map_or(&Ty::Void, |result| w.type_of(result));
    match &inst.op {
        Op::Binary(name, flags) => put!(w, *name, *flags, " ", Typed(args[0]), ", ", args[1]),
        Op::Unary(name) => put!(w, *name, " ", all),
        Op::Cast(name) => put!(w, *name, " ", all, " to ", result),
        Op::ICmp(predicate) => put!(w, "icmp ", *predicate, " ", Typed(args[0]), ", ", args[1]),
        Op::FCmp(predicate) => put!(w, "fcmp ", *predicate, " ", Typed(args[0]), ", ", args[1]),
        Op::Float(float) => float_op(w, float, inst),
        Op::Select => put!(w, "select ", all),
        Op::Alloca { ty, align } => put!(w, "alloca ", ty, ", ", all, ", align ", *align),
        Op::Load(access) => {
            put!(w, "load", access.atomic.map(|_| " atomic"), access.volatile_keyword());
            put!(w, " ", result, ", ", all, access.atomic, access);
        }
        Op::Store(access) => {
            put!(w, "store", access.atomic.map(|_| " atomic"), access.volatile_keyword());
            put!(w, " ", all, access.atomic, access);
        }
        Op::Gep(ty, flags) => put!(w, "getelementptr", *flags, " ", ty, ", ", all),
        Op::ExtractValue(index) => put!(w, "extractvalue ", all, ", ", *index),
        Op::InsertValue(index) => put!(w, "insertvalue ", all, ", ", *index),
        Op::ExtractElement => put!(w, "extractelement ", all),
        Op::InsertElement => put!(w, "insertelement ", all),
        // A scalable vector is shuffled only to repeat its first lane.
        Op::Shuffle(mask) if matches!(w.type_of(args[0]), Ty::Scalable(_)) => {
            put!(w, "shufflevector ", all, ", <vscale x ", mask.len(), " x i32> zeroinitializer");
        }
        Op::Shuffle(mask) => {
            put!(w, "shufflevector ", all, ", <", mask.len(), " x i32> <");
            w.commas(mask, |w, &lane| match lane {
                ..0 => put!(w, "i32 poison"),
                _ => put!(w, "i32 ", lane),
            });
            put!(w, ">");
        }
        Op::Call(details) => call(w, details, args),
        Op::AtomicRmw(name, access) => {
            put!(w, "atomicrmw", access.volatile_keyword(), " ", *name, " ", all);
            put!(w, access.atomic, &**access);
        }
        Op::CmpXchg { access, failure, weak } => {
            put!(w, "cmpxchg", weak.then_some(" weak"), access.volatile_keyword(), " ", all);
            put!(w, access.atomic, " ", failure.keyword(), &**access);
        }
        Op::Fence(atomic) => put!(w, "fence", *atomic),
        Op::InlineAsm(asm) => inline_asm(w, asm, args, result),
        Op::LandingPad { cleanup } => {
            put!(w, "landingpad ", result, cleanup.then_some(" cleanup"));
            for &info in args {
                put!(w, " ", w.clause_kind(info), " ", Typed(info));
            }
        }
        Op::Declare { variable, indirect } => {
            put!(w, "  #dbg_declare(", all, ", !", NodeNumber(*variable));
            put!(w, ", !DIExpression(", indirect.then_some("DW_OP_deref"), ")");
        }
        Op::Ret => put!(w, "ret ", all, args.is_empty().then_some("void")),
        Op::Br(target) => put!(w, "br label ", *target),
        Op::CondBr(yes, no) => put!(w, "br ", all, ", label ", *yes, ", label ", *no),
        Op::Switch { default, cases } => {
            put!(w, "switch ", all, ", label ", *default, " [");
            for (value, target) in cases {
                put!(w, "\n    ", &value.ty, " ", value, ", label ", *target);
            }
            put!(w, "\n  ]");
        }
        Op::IndirectBr(targets) => {
            let targets = Commas(targets.iter().map(|it| ("label ", *it)));
            put!(w, "indirectbr ", all, ", [", targets, "]");
        }
        Op::Resume => put!(w, "resume ", all),
        Op::Unreachable => put!(w, "unreachable"),
    }
}

/// Defines the metadata of the current function's loops.
pub fn loop_metadata(w: &mut W) {
    let Some(loops) = &w.body.loops else { return };
    for (number, hints) in (w.notes.loops..).zip(&loops.hints) {
        put!(w, "\n!", Gap::Loop(number), " = distinct !{!", Gap::Loop(number));
        for hint in hints {
            put!(w, ", !{!", Quoted(&hint.name), hint.value.as_deref().map(|it| (", ", it)), "}");
        }
        put!(w, "}");
    }
}

fn float_op(w: &mut W, float: &FloatOp, inst: &Inst) {
    let (name, environment) = match &float.mode {
        FloatMode::Constrained(name, environment) => (*name, environment),
        FloatMode::Relaxed(flags) => {
            // The flags follow the instruction's first word.
            let start = w.out.len();
            instruction(w, &Inst { op: float.op.clone(), ..inst.clone() });
            let place = start + w.out[start..].find(' ').expect("it has an operand");
            return w.out.insert_str(place, &format!(" {}", flags.join(" ")));
        }
    };
    let result = w.type_of(inst.result.expect("it computes something"));
    let arguments = inst.operands.iter().skip(matches!(float.op, Op::Call(_)).into());
    // LLVM declares an intrinsic, and completes its name, from the types of the call.
    put!(w, "call ", result, " @llvm.experimental.constrained.", name);
    put!(w, "(", Commas(arguments.copied().map(Typed)));
    if let Op::FCmp(predicate) = float.op {
        put!(w, ", metadata !", Quoted(predicate));
    }
    put!(w, environment.rounding_for(name).map(|mode| (", metadata !\"round.", mode, "\"")));
    put!(w, ", metadata !\"fpexcept.", environment.exceptions, "\") strictfp");
}

fn call(w: &mut W, call: &Call, operands: &[Val]) {
    let prototype = &*call.prototype;
    let keyword = match (call.unwind, call.must_tail) {
        (Some(_), _) => "invoke",
        (None, true) => "musttail call",
        (None, false) => "call",
    };
    put!(w, keyword, prototype.convention.map(|it| (" ", it)), &*prototype.result.attrs, " ");
    if prototype.variadic {
        put!(w, prototype)
    } else {
        put!(w, &prototype.result.ty)
    }
    put!(w, " ", operands[0], "(");
    w.commas(operands[1..].iter().enumerate(), |w, (position, &arg)| {
        put!(w, w.type_of(arg), call.argument_attrs(position), " ", arg);
    });
    put!(w, ")", &*call.attrs);
    put!(w, call.unwind.map(|(normal, unwind)| (" to label ", normal, " unwind label ", unwind)));
}

fn inline_asm(w: &mut W, asm: &InlineAsm, args: &[Val], result: &Ty) {
    put!(w, "call ", result, " asm ", asm.side_effects.then_some("sideeffect "));
    put!(w, asm.intel.then_some("inteldialect "), Quoted(&asm.text), ", ");
    put!(w, Quoted(&asm.constraints), "(");
    w.commas(args.iter().enumerate(), |w, (position, &arg)| {
        let pointee = asm.element_types.get(position).and_then(Option::as_ref);
        put!(w, w.type_of(arg), pointee.map(|ty| (" elementtype(", ty, ")")), " ", arg);
    });
    put!(w, ")");
}

impl Piece<Ir> for Flags {
    fn put(self, w: &mut W) {
        put!(w, Each(self.keywords().map(|keyword| (" ", keyword))));
    }
}

/// The alignment and metadata.
impl Piece<Ir> for &Access {
    fn put(self, w: &mut W) {
        put!(w, (self.align != 0).then_some((", align ", self.align)));
        put!(w, self.tbaa.map(|tag| (", !tbaa !", Gap::Tag(tag))));
        put!(w, self.nontemporal.then_some(", !nontemporal !{i32 1}"));
        put!(w, self.invariant.then_some(", !invariant.load !{}"));
    }
}
