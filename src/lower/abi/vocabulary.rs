//! The vocabulary that the conventions share.

use std::sync::OnceLock;

use super::convention::Convention;
use super::facts::{Facts, Table};
use super::passing::{Pass, Passing, Site};
use super::subject::Subject;
use crate::analysis::Doubt;
use crate::analysis::{Signs, lowered};
use crate::ir::{RecordKind, Sign, Type, TypeId};
use crate::llvm::{Param, ParamAttr, Ty};
use crate::lower::Env;
use crate::target::{Arch, Layout, Os};

/// The first member of a transparent union. Any other type is passed as itself.
pub fn passed_as(env: &Env, ty: TypeId) -> Result<TypeId, String> {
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

/// Whether `ty` is a C++ record that must stay where it was made, as copying its bytes is no copy.
pub fn has_identity(env: &Env, ty: TypeId) -> bool {
    let find = |signs: &[&Signs]| Signs::identities(signs, env.module, env.layouts);
    env.context.types.is_aggregate(ty) && by_signs(env, &env.abi.identities, find).has_identity(ty)
}

/// What is worked out once from the signs in all the module's code.
fn by_signs<'e, T>(env: &Env, cell: &'e OnceLock<T>, make: impl FnOnce(&[&Signs]) -> T) -> &'e T {
    cell.get().unwrap_or_else(|| {
        let signs = env.abi.signs(env.module, env.layouts, env.items);
        cell.get_or_init(|| make(&signs))
    })
}

/// Whether C passes `ty` as a record.
pub fn is_composite(env: &Env, ty: TypeId) -> bool {
    lowered::is_composite(env.context, ty)
}

/// Runs `decide` under both readings of any member that may or may not be padding, and refuses to
/// choose where they differ.
pub fn beyond_doubt<T: PartialEq>(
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

/// A convention, under one reading of the members that may be padding.
#[derive(Clone, Copy)]
pub struct Abi<'a> {
    pub env: &'a Env<'a>,
    pub convention: Convention,
    doubt: Doubt,
}

impl<'a> Abi<'a> {
    pub fn new(env: &'a Env<'a>, doubt: Doubt) -> Self {
        Self { env, convention: Convention::of(env.target), doubt }
    }

    pub fn table(self) -> &'a Table {
        let Env { module, context, target, layouts, .. } = *self.env;
        by_signs(self.env, &self.env.abi.tables[self.doubt as usize], |signs| {
            Table::new(Subject { module, context, target, layouts }, signs, self.doubt)
        })
    }

    pub fn facts(self, ty: TypeId) -> &'a Facts {
        &self.table()[ty]
    }

    /// The size, and the alignment that the source gave the type.
    pub fn layout(self, ty: TypeId) -> Result<Layout, String> {
        match self.env.layouts.of(ty) {
            Some(layout) => Ok(Layout { align: self.facts(ty).alignment.own, ..layout }),
            None => Err(format!(
                "`{}` is passed by value, but its size is not known",
                self.env.context.show(ty)
            )),
        }
    }

    pub fn target_name(self) -> &'a str {
        self.env.target.triple.as_deref().unwrap_or("a target with no triple")
    }

    pub fn has_identity(self, ty: TypeId) -> bool {
        has_identity(self.env, ty)
    }

    pub fn is_composite(self, ty: TypeId) -> bool {
        is_composite(self.env, ty)
    }

    /// Whether `ty` holds nothing. A flexible array member is something.
    pub fn is_empty(self, ty: TypeId) -> bool {
        self.facts(ty).empty && !self.facts(ty).flexible
    }

    /// Whether `ty` is a `_BitInt` of more than `limit` bits. Older spellings do not mark one, so
    /// any integer but `__int128` counts.
    pub fn is_wider_than(self, ty: TypeId, limit: u32) -> bool {
        matches!(self.env.context[ty],
            Type::Int { bits, bit_precise, .. } if bits > limit && (bit_precise || bits != 128))
    }

    /// The alignment of a stack slot of at least eight bytes.
    pub fn slot_alignment(self, ty: TypeId) -> Result<u64, String> {
        match self.facts(ty).alignment.of_slot() {
            [least, most] if least == most => Ok(most),
            _ => self.unsure_of_alignment(ty),
        }
    }

    /// Refuses a record that is passed in one way if a unit holds one bit-field, and in another if more.
    pub fn unsure_of_bit_fields<T>(self, ty: TypeId) -> Result<T, String> {
        Err(format!(
            "how `{}` is passed depends on how its bit-fields were declared, and the module does \
             not say; list them in a `!cir.bitfield` member",
            self.env.context.show(ty)
        ))
    }

    /// Refuses a record whose place among the arguments depends on an alignment that is not known.
    pub fn unsure_of_alignment<T>(self, ty: TypeId) -> Result<T, String> {
        let [least, most] = self.facts(ty).alignment.range;
        Err(format!(
            "where `{}` lies on the stack depends on whether its type is aligned to {least} or to \
             {most} bytes, and the module does not say; give its `record_align` in \
             `cir.record_layouts`",
            self.env.context.show(ty)
        ))
    }

    /// For a convention in which no argument depends on those before it.
    pub fn one_by_one(
        self,
        &Site { args, result, .. }: &Site,
        pass_argument: impl Fn(Self, TypeId) -> Result<Pass, String>,
        pass_result: impl Fn(Self, TypeId) -> Result<Pass, String>,
    ) -> Result<Passing, String> {
        Ok(Passing {
            result: if result == TypeId::VOID { Pass::Ignore } else { pass_result(self, result)? },
            args: args.iter().map(|ty| pass_argument(self, *ty)).collect::<Result<_, _>>()?,
            depends_on_features: false,
        })
    }

    pub fn direct(self, ty: TypeId) -> Result<Pass, String> {
        let attrs = self.extension(ty).map(ParamAttr::Flag).into_iter().collect();
        Ok(Pass::Direct(Param { ty: self.env.types.value(ty)?, attrs }))
    }

    /// How an integer that is narrower than its register is widened, where the ABI says.
    pub fn extension(self, ty: TypeId) -> Option<&'static str> {
        let (bits, signed) = match self.env.context[ty] {
            Type::Bool => (1, false),
            Type::Int { bits, sign, .. } => (bits, sign != Sign::Unsigned),
            _ => return None,
        };
        let register = match (self.env.target.arch, self.env.target.os) {
            (Arch::AArch64, os) if os != Os::Darwin => return None,
            (Arch::X86_64, Os::Windows) if ty != TypeId::BOOL => return None,
            (Arch::RiscV64 | Arch::LoongArch64, _) if bits == 32 => return Some("signext"),
            (Arch::RiscV64, _) if self.is_wider_than(ty, 64) => 128,
            (Arch::RiscV64 | Arch::LoongArch64 | Arch::PowerPc64 | Arch::SystemZ, _) => 64,
            _ => 32,
        };
        (bits < register).then_some(if signed { "signext" } else { "zeroext" })
    }

    /// A result that the callee writes where the caller says.
    pub fn returned_in_memory(self, ty: TypeId) -> Result<Pass, String> {
        self.pointer_with("sret", ty, self.proved_alignment(ty)?)
    }

    /// An argument that the call copies to the stack.
    pub fn on_stack(self, ty: TypeId, align: u64) -> Result<Pass, String> {
        self.pointer_with("byval", ty, align)
    }

    /// An argument that stays in a temporary of the caller's.
    pub fn by_reference(self, ty: TypeId) -> Result<Pass, String> {
        let attrs = vec![ParamAttr::Number("align", self.proved_alignment(ty)?)];
        Ok(Pass::Indirect(Param { ty: Ty::PTR, attrs }))
    }

    pub fn proved_alignment(self, ty: TypeId) -> Result<u64, String> {
        self.layout(ty).map(|_| self.facts(ty).alignment.proved)
    }

    pub fn pointer_with(self, attr: &'static str, ty: TypeId, align: u64) -> Result<Pass, String> {
        let pointee = ParamAttr::Typed(attr, self.env.types.memory(ty)?);
        let attrs = vec![pointee, ParamAttr::Number("align", align)];
        Ok(Pass::Indirect(Param { ty: Ty::PTR, attrs }))
    }
}
