//! The C calling conventions: how each argument and result travels, as clang decides it. This only
//! classifies; the function builder moves the bytes.

mod aarch64;
mod facts;
mod identity;
mod members;
mod portable;
mod variadic;
mod x86_64;

use std::sync::OnceLock;

use self::facts::{Facts, Table};
use self::members::Doubt;
pub use self::variadic::{SavedRegister, VaList, VaSlot, va_slot};
use super::Env;
use crate::ir::{Sign, Type, TypeId};
use crate::layout::{Arch, Layout, Os};
use crate::llvm::{Param, ParamAttr, Ty};

/// How one argument or result travels.
#[derive(Clone, Debug, PartialEq)]
pub enum Pass {
    /// It holds nothing.
    Ignore,
    /// As the SSA value that it is.
    Direct(Param),
    /// As what lies at these byte offsets of its memory, which may reach past its end. Each piece
    /// is one argument. A result is its one piece, or a literal struct of them.
    Pieces(Vec<(u64, Param)>),
    /// By a pointer to its memory.
    Indirect(Param),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Passing {
    /// If it is [`Pass::Indirect`], it is the first parameter.
    pub result: Pass,
    pub args: Vec<Pass>,
}

/// What is known of the module's types, worked out when the first aggregate is met.
#[derive(Default)]
pub struct Cache([OnceLock<Table>; 2]);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Convention {
    SystemV,
    Aapcs64,
    /// Apple's variant of AAPCS64.
    Apple,
    /// Any other, of which only scalars are implemented.
    Portable,
}

impl Convention {
    fn of(env: &Env) -> Self {
        match (env.target.arch, env.target.os) {
            _ if env.target.pointer_bits(0) != 64 => Self::Portable,
            (_, Os::Windows) => Self::Portable,
            (Arch::X86_64, _) => Self::SystemV,
            (Arch::AArch64, Os::Darwin) => Self::Apple,
            (Arch::AArch64, _) => Self::Aapcs64,
            _ => Self::Portable,
        }
    }
}

/// Classifies a signature, or a call with its variadic arguments: these conventions give both
/// kinds of argument the same LLVM form.
pub fn classify(env: &Env, args: &[TypeId], result: TypeId) -> Result<Passing, String> {
    if args.iter().any(|ty| env.layouts.of(*ty).is_some_and(|layout| layout.size >= 1 << 32)) {
        return Err("LLVM cannot pass 4 GiB or more by value".into());
    }
    let types = args.iter().copied().chain([result]);
    beyond_doubt(env, types, |abi| match abi.convention {
        Convention::SystemV => x86_64::classify(abi, args, result),
        Convention::Aapcs64 | Convention::Apple => {
            abi.one_by_one(args, result, aarch64::argument, aarch64::result)
        }
        Convention::Portable => abi.one_by_one(args, result, portable::argument, portable::result),
    })
}

/// Whether `ty` is a C++ record that must stay where it was made, as copying its bytes is no copy.
pub fn has_identity(env: &Env, ty: TypeId) -> bool {
    env.context.types.is_aggregate(ty) && Abi::new(env, Doubt::Data).facts(ty).identity
}

/// The source's alignment of a record or array, which only its padding may show. 1 for other types.
pub fn alignment(env: &Env, ty: TypeId) -> u64 {
    if env.context.types.is_aggregate(ty) { Abi::new(env, Doubt::Data).facts(ty).align } else { 1 }
}

/// Runs `decide` under both readings of any member that may or may not be padding, and refuses to
/// choose where they differ.
fn beyond_doubt<T: PartialEq>(
    env: &Env,
    mut types: impl Iterator<Item = TypeId>,
    decide: impl Fn(Abi) -> Result<T, String>,
) -> Result<T, String> {
    let abi = Abi::new(env, Doubt::Data);
    let decision = decide(abi)?;
    match types.find(|ty| env.context.types.is_aggregate(*ty) && abi.facts(*ty).doubtful) {
        Some(ty) if decide(Abi::new(env, Doubt::Padding))? != decision => Err(format!(
            "how `{}` is passed depends on which of its byte members are padding, and `padded` \
             does not say; give each member a `data` or `pad` mark",
            env.context.show(ty)
        )),
        _ => Ok(decision),
    }
}

/// The vocabulary that the conventions share.
#[derive(Clone, Copy)]
struct Abi<'a> {
    env: &'a Env<'a>,
    convention: Convention,
    doubt: Doubt,
}

type Rule = fn(Abi, TypeId) -> Result<Pass, String>;

impl<'a> Abi<'a> {
    fn new(env: &'a Env<'a>, doubt: Doubt) -> Self {
        Self { env, convention: Convention::of(env), doubt }
    }

    fn table(self) -> &'a Table {
        self.env.abi.0[self.doubt as usize].get_or_init(|| Table::new(self.env, self.doubt))
    }

    fn facts(self, ty: TypeId) -> &'a Facts {
        &self.table()[ty]
    }

    /// The size, and the alignment that the source gave the type.
    fn layout(self, ty: TypeId) -> Result<Layout, String> {
        match self.env.layouts.of(ty) {
            Some(layout) => Ok(Layout { align: self.facts(ty).align, ..layout }),
            None => Err(format!(
                "`{}` is passed by value, but its size is not known",
                self.env.context.show(ty)
            )),
        }
    }

    fn target_name(self) -> &'a str {
        self.env.target.triple.as_deref().unwrap_or("a target with no triple")
    }

    /// Whether C passes `ty` as a record.
    fn is_composite(self, ty: TypeId) -> bool {
        matches!(
            self.env.context[ty],
            Type::Record(_) | Type::Array { .. } | Type::Complex(_) | Type::Method { .. }
        )
    }

    /// For a convention in which no argument depends on those before it.
    fn one_by_one(
        self,
        args: &[TypeId],
        result: TypeId,
        pass_argument: Rule,
        pass_result: Rule,
    ) -> Result<Passing, String> {
        Ok(Passing {
            result: if result == TypeId::VOID { Pass::Ignore } else { pass_result(self, result)? },
            args: args.iter().map(|ty| pass_argument(self, *ty)).collect::<Result<_, _>>()?,
        })
    }

    fn direct(self, ty: TypeId) -> Result<Pass, String> {
        let attrs = self.extension(ty).map(ParamAttr::Flag).into_iter().collect();
        Ok(Pass::Direct(Param { ty: self.env.types.value(ty)?, attrs }))
    }

    /// How an integer that is narrower than its register is widened, where the ABI says.
    fn extension(self, ty: TypeId) -> Option<&'static str> {
        let (bits, signed) = match self.env.context[ty] {
            Type::Bool => (1, false),
            Type::Int { bits, sign, .. } => (bits, sign != Sign::Unsigned),
            _ => return None,
        };
        let register = match (self.env.target.arch, self.env.target.os) {
            (Arch::AArch64, os) if os != Os::Darwin => return None,
            (Arch::X86_64, Os::Windows) if ty != TypeId::BOOL => return None,
            (Arch::RiscV64 | Arch::LoongArch64, _) if bits == 32 => return Some("signext"),
            (Arch::RiscV64 | Arch::LoongArch64 | Arch::PowerPc64 | Arch::SystemZ, _) => 64,
            _ => 32,
        };
        (bits < register).then_some(if signed { "signext" } else { "zeroext" })
    }

    /// A result that the callee writes where the caller says.
    fn returned_in_memory(self, ty: TypeId) -> Result<Pass, String> {
        self.pointer_with("sret", ty, self.layout(ty)?.align)
    }

    /// An argument that the call copies to the stack.
    fn on_stack(self, ty: TypeId, align: u64) -> Result<Pass, String> {
        self.pointer_with("byval", ty, align)
    }

    /// An argument that stays in a temporary of the caller's.
    fn by_reference(self, ty: TypeId) -> Result<Pass, String> {
        let attrs = vec![ParamAttr::Number("align", self.layout(ty)?.align)];
        Ok(Pass::Indirect(Param { ty: Ty::PTR, attrs }))
    }

    fn pointer_with(self, attr: &'static str, ty: TypeId, align: u64) -> Result<Pass, String> {
        let pointee = ParamAttr::Typed(attr, self.env.types.memory(ty)?);
        let attrs = vec![pointee, ParamAttr::Number("align", align)];
        Ok(Pass::Indirect(Param { ty: Ty::PTR, attrs }))
    }
}

/// The whole value, read as one other type.
fn coerced(ty: impl Into<Param>) -> Pass {
    Pass::Pieces(vec![(0, ty.into())])
}
