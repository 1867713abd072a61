//! The C calling conventions: how each argument and result travels, as clang decides it. This only
//! classifies; the function builder moves the bytes.

mod aarch64;
mod alignment;
mod facts;
mod features;
mod lowered;
mod members;
mod portable;
mod variadic;
mod x86_64;

use std::sync::OnceLock;

use smallvec::SmallVec;

use self::alignment::Alignment;
use self::facts::{Facts, Table};
use self::members::Doubt;
pub use self::variadic::{SavedRegister, VaList, VaSlot, va_slot};
use super::Env;
use crate::analysis::Identities;
use crate::dialect::key;
use crate::ir::{AttrId, AttrRef, OpRef, RecordKind, Sign, Signature, Type, TypeId};
use crate::llvm::{Param, ParamAttr, Ty};
use crate::target::{Arch, Layout, Os};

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
    /// A caller with other target features may not be able to pass it this way.
    pub depends_on_features: bool,
}

/// A signature, or a call with its variadic arguments.
pub struct Site<'a> {
    pub args: &'a [TypeId],
    pub result: TypeId,
    /// How many arguments come before any `...`.
    pub fixed: usize,
    /// The function that has the signature, where that is known.
    pub callee: Option<OpRef<'a>>,
    /// The function that makes the call.
    pub caller: Option<OpRef<'a>>,
    /// The attributes of the result, and then of each argument. The list may end early.
    pub stated: &'a [Option<AttrRef<'a>>],
}

impl<'a> Site<'a> {
    pub fn of(signature: &'a Signature) -> Self {
        let Signature { params, result, .. } = signature;
        Self {
            args: params,
            result: *result,
            fixed: params.len(),
            callee: None,
            caller: None,
            stated: &[],
        }
    }
}

/// What is known of the whole module, each part worked out when it is first needed.
#[derive(Default)]
pub struct Cache {
    tables: [OnceLock<Table>; 2],
    identities: OnceLock<Identities>,
    lowered: OnceLock<Option<bool>>,
    vector_width: OnceLock<Option<u64>>,
}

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

/// How the arguments and the result travel, as their sender provides them.
pub fn classify(env: &Env, site: &Site) -> Result<Passing, String> {
    let written = site.args;
    if written.iter().any(|ty| env.layouts.of(*ty).is_some_and(|layout| layout.size >= 1 << 32)) {
        return Err("LLVM cannot pass 4 GiB or more by value".into());
    }
    let args: SmallVec<[_; 8]> =
        written.iter().map(|ty| passed_as(env, *ty)).collect::<Result<_, _>>()?;
    let site = &Site { args: &args, ..*site };
    let types = args.iter().copied().chain([site.result]);
    let mut passing = beyond_doubt(env, types, |abi| match abi.convention {
        Convention::SystemV => x86_64::classify(abi, site),
        Convention::Aapcs64 | Convention::Apple => aarch64::classify(abi, site),
        Convention::Portable => abi.one_by_one(site, portable::argument, portable::result),
    })?;
    for (pass, (union, member)) in passing.args.iter_mut().zip(written.iter().zip(&args)) {
        if let Pass::Direct(param) = pass
            && union != member
        {
            *pass = coerced(param.clone());
        }
    }
    Ok(passing)
}

/// How the parameters and the result of a function travel.
pub fn classify_function(env: &Env, function: OpRef) -> Option<Passing> {
    let (signature, stated) = (function.signature()?, Vec::from_iter(stated_by(function)));
    classify(env, &Site { callee: Some(function), stated: &stated, ..Site::of(&signature) }).ok()
}

/// The attributes that a function or a call states for its result, and then for each argument.
pub fn stated_by(op: OpRef<'_>) -> impl Iterator<Item = Option<AttrRef<'_>>> {
    let arguments = op.elements(key::ARG_ATTRS).map(Some);
    let all = std::iter::once(op.elements(key::RES_ATTRS).next()).chain(arguments);
    all.map(|attrs| attrs.filter(|it| it.id != AttrId::EMPTY_DICTIONARY))
}

/// The first member of a transparent union. Any other type is passed as itself.
fn passed_as(env: &Env, ty: TypeId) -> Result<TypeId, String> {
    let types = &env.context.types;
    let is_transparent = |id: &_| env.layouts.record(*id).is_some_and(|it| it.stated.transparent);
    let Some(record) = types.as_record(ty).filter(is_transparent).map(|id| &types[id]) else {
        return Ok(ty);
    };
    let size = |ty| env.layouts.of(ty).map(|layout| layout.size);
    let first = record.body.as_ref().and_then(|body| types.storage(body.members.first()?.ty));
    first.filter(|first| record.kind == RecordKind::Union && size(*first) == size(ty)).ok_or_else(|| {
        let name = env.context.show(ty);
        format!("`{name}` is marked `transparent_union`, but is no union that its first member fills")
    })
}

/// What the receiver of a value may assume of the way that it was sent.
pub fn as_received(env: &Env, ty: TypeId, mut param: Param) -> Param {
    // x86's ABI does not promise an extension, and a lowered record of one byte gets none.
    if matches!(env.target.arch, Arch::X86_64 | Arch::X86) && env.target.os != Os::Windows {
        param.attrs.retain(|it| !matches!(it, ParamAttr::Flag("signext" | "zeroext")));
    }
    if let [ParamAttr::Typed("byval", _), ParamAttr::Number("align", align)] = &mut param.attrs[..]
        && Convention::of(env) == Convention::SystemV
    {
        let ty = passed_as(env, ty).unwrap_or(ty);
        *align = Abi::new(env, Doubt::Data).facts(ty).alignment.of_slot()[0];
    }
    param
}

/// Whether a function without a prototype is called as a variadic one with these arguments. On
/// x86-64 that sets `%al`, in case it is one, but would put a wide vector on the stack.
pub fn is_variadic_without_prototype(env: &Env, passing: &Passing) -> bool {
    Convention::of(env) == Convention::SystemV && !passing.args.iter().any(x86_64::is_wide)
}

/// Whether `ty` is a C++ record that must stay where it was made, as copying its bytes is no copy.
pub fn has_identity(env: &Env, ty: TypeId) -> bool {
    let find = || Identities::find(env.context, env.layouts, &Vec::from_iter(env.module.items()));
    env.context.types.is_aggregate(ty) && env.abi.identities.get_or_init(find).has_identity(ty)
}

/// The alignment for a temporary record or array: all that the module says of its type. 1 for
/// other types.
pub fn alignment(env: &Env, ty: TypeId) -> u64 {
    of_aggregate(env, ty).room
}

/// The same for a temporary that a callee uses.
pub fn alignment_to_lend(env: &Env, ty: TypeId) -> u64 {
    of_aggregate(env, ty).lent
}

fn of_aggregate(env: &Env, ty: TypeId) -> Alignment {
    match env.context.types.is_aggregate(ty) {
        true => Abi::new(env, Doubt::Data).facts(ty).alignment,
        false => Alignment::exactly(1),
    }
}

/// Whether C passes `ty` as a record.
fn is_composite(env: &Env, ty: TypeId) -> bool {
    matches!(
        env.context[ty],
        Type::Record(_) | Type::Array { .. } | Type::Complex(_) | Type::Method { .. }
    )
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
        self.env.abi.tables[self.doubt as usize].get_or_init(|| Table::new(self.env, self.doubt))
    }

    fn facts(self, ty: TypeId) -> &'a Facts {
        &self.table()[ty]
    }

    /// The size, and the alignment that the source gave the type.
    fn layout(self, ty: TypeId) -> Result<Layout, String> {
        match self.env.layouts.of(ty) {
            Some(layout) => Ok(Layout { align: self.facts(ty).alignment.own, ..layout }),
            None => Err(format!(
                "`{}` is passed by value, but its size is not known",
                self.env.context.show(ty)
            )),
        }
    }

    fn target_name(self) -> &'a str {
        self.env.target.triple.as_deref().unwrap_or("a target with no triple")
    }

    fn has_identity(self, ty: TypeId) -> bool {
        has_identity(self.env, ty)
    }

    fn is_composite(self, ty: TypeId) -> bool {
        is_composite(self.env, ty)
    }

    /// Refuses a record whose place among the arguments depends on an alignment that is not known.
    fn unsure_of_alignment<T>(self, ty: TypeId) -> Result<T, String> {
        let [least, most] = self.facts(ty).alignment.range;
        Err(format!(
            "where `{}` lies on the stack depends on whether its type is aligned to {least} or to \
             {most} bytes, and the module does not say; give its `record_align` in \
             `cir.record_layouts`",
            self.env.context.show(ty)
        ))
    }

    /// For a convention in which no argument depends on those before it.
    fn one_by_one(
        self,
        &Site { args, result, .. }: &Site,
        pass_argument: Rule,
        pass_result: Rule,
    ) -> Result<Passing, String> {
        Ok(Passing {
            result: if result == TypeId::VOID { Pass::Ignore } else { pass_result(self, result)? },
            args: args.iter().map(|ty| pass_argument(self, *ty)).collect::<Result<_, _>>()?,
            depends_on_features: false,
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
        self.pointer_with("sret", ty, self.proved_alignment(ty)?)
    }

    /// An argument that the call copies to the stack.
    fn on_stack(self, ty: TypeId, align: u64) -> Result<Pass, String> {
        self.pointer_with("byval", ty, align)
    }

    /// An argument that stays in a temporary of the caller's.
    fn by_reference(self, ty: TypeId) -> Result<Pass, String> {
        let attrs = vec![ParamAttr::Number("align", self.proved_alignment(ty)?)];
        Ok(Pass::Indirect(Param { ty: Ty::PTR, attrs }))
    }

    fn proved_alignment(self, ty: TypeId) -> Result<u64, String> {
        self.layout(ty).map(|_| self.facts(ty).alignment.proved)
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
