//! Functions of the lowered model. Opcodes and flags are LLVM IR's own keywords.

use std::sync::Arc;

use id_arena::Arena;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Const, ConstValue, Linking, NodeId, Origin, Symbol, TbaaTag, Ty};
use crate::ir::{ValueId, arena_id};

arena_id! {
    /// A parameter, block argument, constant or instruction result of one function.
    Val
}

arena_id! {
    /// A block of one function.
    Label
}

#[derive(Debug)]
pub struct Function {
    pub name: Symbol,
    pub linking: Linking,
    pub prototype: Arc<Prototype>,
    pub attrs: Vec<FunctionAttr>,
    pub personality: Option<Symbol>,
    /// `None` for a declaration.
    pub body: Option<FunctionBody>,
}

impl Function {
    pub fn declaration(name: Symbol, linking: Linking, prototype: Arc<Prototype>) -> Self {
        Self { name, linking, prototype, attrs: Vec::new(), personality: None, body: None }
    }
}

/// A function's type, with what caller and callee must agree on.
#[derive(Clone, Debug, PartialEq)]
pub struct Prototype {
    pub params: Vec<Param>,
    pub result: Param,
    pub variadic: bool,
    /// LLVM's keyword, such as `spir_kernel`. `None` is C's.
    pub convention: Option<&'static str>,
}

impl Prototype {
    /// That of a C function that gives nothing.
    pub fn of_procedure(params: Vec<Param>) -> Arc<Self> {
        Arc::new(Self { params, result: Ty::Void.into(), variadic: false, convention: None })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub ty: Ty,
    pub attrs: Vec<ParamAttr>,
}

impl From<Ty> for Param {
    fn from(ty: Ty) -> Self {
        Self { ty, attrs: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ParamAttr {
    /// Such as `noundef` or `signext`.
    Flag(&'static str),
    /// `align`, `alignstack`, `dereferenceable` or `dereferenceable_or_null`.
    Number(&'static str, u64),
    /// `byval`, `sret` or `elementtype`.
    Typed(&'static str, Ty),
}

#[derive(Clone, Debug, PartialEq)]
pub enum FunctionAttr {
    /// Such as `nounwind` or `noinline`.
    Flag(&'static str),
    /// Such as `"target-cpu"="x86-64"`.
    Text(&'static str, Arc<str>),
}

#[derive(Debug, Default)]
pub struct FunctionBody {
    pub values: Arena<Value, Val>,
    /// Each with the first value that stands for it. They belong to no block.
    pub constants: IndexMap<Const, Val, FxBuildHasher>,
    pub blocks: Arena<Block, Label>,
    /// The blocks to print, all reachable. The first is the entry, and its arguments are the
    /// function's parameters.
    pub order: Vec<Label>,
    /// The pool of instructions.
    pub insts: Vec<Inst>,
    /// With debug info, the place of each instruction of the pool.
    pub places: Vec<Option<NodeId>>,
    /// With debug info, the alloca that holds a copy of each CIR value that is shown.
    pub value_slots: FxHashMap<ValueId, Val>,
    pub loops: Option<Box<Loops>>,
    /// Some instruction is constrained, so all must be.
    pub is_strict: bool,
}

impl FunctionBody {
    /// With about the room that this many CIR ops and blocks need.
    pub fn with_room_for(ops: usize, blocks: usize) -> Self {
        let (insts, blocks) = (ops + ops / 4 + 4, 2 * blocks);
        Self {
            values: Arena::with_capacity(insts),
            constants: IndexMap::with_capacity_and_hasher((insts / 4).min(100), FxBuildHasher),
            blocks: Arena::with_capacity(blocks),
            order: Vec::with_capacity(blocks),
            insts: Vec::with_capacity(insts),
            ..Self::default()
        }
    }

    /// A new value, for an instruction or a block to define.
    #[inline]
    pub fn add_value(&mut self, ty: Ty) -> Val {
        self.values.alloc(Value { ty, constant: None })
    }

    /// A new value that stands for the constant.
    pub fn add_constant(&mut self, constant: Const) -> Val {
        let entry = self.constants.entry(constant);
        let value = Value { ty: entry.key().ty.clone(), constant: Some(entry.index() as u32) };
        let value = self.values.alloc(value);
        entry.or_insert(value);
        value
    }

    /// The value that stands for the constant, which is new only if there is none.
    pub fn value_of(&mut self, constant: Const) -> Val {
        let position = Some(self.constants.len() as u32);
        let add = |it: &Const| self.values.alloc(Value { ty: it.ty.clone(), constant: position });
        *self.constants.entry(constant).or_insert_with_key(add)
    }

    #[inline]
    pub fn type_of(&self, value: Val) -> &Ty {
        &self.values[value].ty
    }

    #[inline]
    pub fn constant(&self, value: Val) -> Option<&Const> {
        Some(self.constants.get_index(self.values[value].constant? as usize)?.0)
    }

    /// The symbol whose very address the value is.
    pub fn symbol(&self, value: Val) -> Option<&Symbol> {
        match &self.constant(value)?.value {
            ConstValue::Address(name, 0) => Some(name),
            _ => None,
        }
    }

    /// Adds an instruction to the pool, but to no block.
    #[inline]
    pub fn add_inst(
        &mut self,
        op: Op,
        operands: &[Val],
        result: Option<Val>,
        origin: Origin,
    ) -> u32 {
        self.insts.push(Inst { op, operands: SmallVec::from_slice(operands), result, origin });
        self.insts.len() as u32 - 1
    }

    /// The arguments of the entry block, if there is one.
    pub fn params(&self) -> &[Val] {
        self.order.first().map_or(&[], |entry| &self.blocks[*entry].args)
    }
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Ty,
    /// Its position among [`FunctionBody::constants`], if it is one.
    pub constant: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Block {
    /// Only [`Op::Br`] passes arguments, so each edge that gives a phi a value is the only edge
    /// out of its block.
    pub args: SmallVec<[Val; 4]>,
    /// Indexes [`FunctionBody::insts`]. The last is the terminator.
    pub insts: SmallVec<[u32; 8]>,
    /// Set if the block's address is taken.
    pub address_tag: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    /// In the order that LLVM IR writes them.
    pub operands: SmallVec<[Val; 4]>,
    pub result: Option<Val>,
    pub origin: Origin,
}

const _: () = assert!(size_of::<Inst>() <= 72);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        const NSW = 1;
        const NUW = 1 << 1;
        const EXACT = 1 << 2;
        const INBOUNDS = 1 << 3;
        const NUSW = 1 << 4;
    }
}

#[derive(Clone, Debug)]
pub enum Op {
    /// `add`, `fmul`, `shl` and the like.
    Binary(&'static str, Flags),
    /// `fneg` or `freeze`.
    Unary(&'static str),
    /// `zext`, `ptrtoint` and the like.
    Cast(&'static str),
    /// With a predicate such as `slt`.
    ICmp(&'static str),
    FCmp(&'static str),
    /// Another instruction, with fast-math flags or constrained.
    Float(Box<FloatOp>),
    Select,
    /// The operand is the number of elements.
    Alloca {
        ty: Ty,
        align: u64,
    },
    Load(Access),
    /// Value, address.
    Store(Access),
    /// Base, indices. An index into a struct is an `i32` constant.
    Gep(Ty, Flags),
    ExtractValue(u32),
    /// Aggregate, value.
    InsertValue(u32),
    /// Vector, index.
    ExtractElement,
    /// Vector, value, index.
    InsertElement,
    /// Two vectors. -1 in the mask is poison.
    Shuffle(Box<[i32]>),
    /// Callee, arguments. Intrinsics are called as the declared functions that they are.
    Call(Box<Call>),
    /// Address, value, with an operation such as `xchg` or `umax`.
    AtomicRmw(&'static str, Box<Access>),
    /// Address, expected, desired.
    CmpXchg {
        access: Box<Access>,
        failure: Ordering,
        weak: bool,
    },
    Fence(Atomic),
    InlineAsm(Box<InlineAsm>),
    /// First in its block. The operands are constants: a type info to catch, or an array of
    /// those that a filter permits.
    LandingPad {
        cleanup: bool,
    },
    /// Tells a debugger that this variable lives at the operand.
    Declare {
        variable: NodeId,
        /// The operand holds only its address.
        indirect: bool,
    },
    Ret,
    /// The operands are the block's arguments.
    Br(Label),
    CondBr(Label, Label),
    Switch {
        default: Label,
        cases: Box<[(Const, Label)]>,
    },
    IndirectBr(Box<[Label]>),
    Resume,
    Unreachable,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    /// In bytes, at most 2^31.
    pub align: u32,
    pub volatile: bool,
    pub nontemporal: bool,
    pub invariant: bool,
    pub atomic: Option<Atomic>,
    pub tbaa: Option<TbaaTag>,
}

#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    pub ordering: Ordering,
    pub single_thread: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// The type that the callee is called with. It may differ from the type it is declared with.
    pub prototype: Arc<Prototype>,
    /// The arguments past the prototype's parameters, for their attributes.
    pub extra_params: Vec<Param>,
    pub attrs: Vec<FunctionAttr>,
    pub must_tail: bool,
    /// Makes it an `invoke`, and a terminator: where to return, and where to unwind.
    pub unwind: Option<(Label, Label)>,
    /// The callee is a function of this very type, so that the dialect's call can name it.
    pub names_callee: bool,
}

impl Call {
    pub fn new(prototype: Arc<Prototype>, attrs: Vec<FunctionAttr>) -> Self {
        let extra_params = Vec::new();
        Self { prototype, extra_params, attrs, must_tail: false, unwind: None, names_callee: false }
    }
}

#[derive(Clone, Debug)]
pub struct InlineAsm {
    pub text: Box<[u8]>,
    pub constraints: String,
    pub side_effects: bool,
    pub intel: bool,
    /// For each operand, the type that it points to if it is passed in memory.
    pub element_types: Vec<Option<Ty>>,
}

impl Op {
    pub fn successors(&self) -> SmallVec<[Label; 2]> {
        match self {
            Self::Br(target) => SmallVec::from_slice(&[*target]),
            Self::CondBr(yes, no) => [*yes, *no].into(),
            Self::Switch { default, cases } => {
                cases.iter().map(|case| case.1).chain([*default]).collect()
            }
            Self::IndirectBr(targets) => targets.iter().copied().collect(),
            Self::Call(call) => call.unwind.iter().flat_map(|edges| [edges.0, edges.1]).collect(),
            _ => SmallVec::new(),
        }
    }
}

/// One hint, as each printer writes it.
#[derive(Clone, Debug)]
pub struct LoopHint {
    /// The name of the metadata, such as `llvm.loop.unroll.count`.
    pub name: String,
    /// Its value, with the type that it has in LLVM IR.
    pub value: Option<String>,
    /// The part of `#llvm.loop_annotation` that holds it, or `""`, and its entry there.
    pub in_dialect: Option<(&'static str, String)>,
}

/// The loops of one function that have hints.
#[derive(Debug, Default)]
pub struct Loops {
    pub hints: Vec<Vec<LoopHint>>,
    /// A branch's place in the pool of instructions and its loop, in the order of the pool.
    pub branches: Vec<(u32, usize)>,
    /// By the block that a loop starts at, the branch that enters it and the loop.
    pub headers: FxHashMap<Label, (usize, usize)>,
}

impl Loops {
    pub fn of_branch(&self, inst: u32) -> Option<usize> {
        let found = self.branches.binary_search_by_key(&inst, |branch| branch.0).ok()?;
        Some(self.branches[found].1)
    }
}

/// In the words of the constrained intrinsics, without their `round.` and `fpexcept.`.
#[derive(Clone, Copy, Debug)]
pub struct Environment {
    pub rounding: &'static str,
    pub exceptions: &'static str,
}

#[derive(Clone, Debug)]
pub enum FloatMode {
    /// With these fast-math flags, such as `nnan`.
    Relaxed(Vec<&'static str>),
    /// As `llvm.experimental.constrained.` and this name.
    Constrained(&'static str, Environment),
}

#[derive(Clone, Debug)]
pub struct FloatOp {
    /// The instruction as it would otherwise be.
    pub op: Op,
    pub mode: FloatMode,
}
