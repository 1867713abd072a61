//! Small parts of the model that both syntaxes spell alike.

use crate::ir::RecordKind;
use crate::llvm::{Access, Call, Flags, Ordering, ParamAttr, Prototype, Ty};

pub fn record_tag(kind: RecordKind) -> &'static str {
    match kind {
        RecordKind::Struct => "DW_TAG_structure_type",
        RecordKind::Class => "DW_TAG_class_type",
        RecordKind::Union => "DW_TAG_union_type",
    }
}

impl Ordering {
    pub(super) fn keyword(self) -> &'static str {
        match self {
            Self::Monotonic => "monotonic",
            Self::Acquire => "acquire",
            Self::Release => "release",
            Self::AcqRel => "acq_rel",
            Self::SeqCst => "seq_cst",
        }
    }
}

impl Flags {
    pub(super) fn keywords(self) -> impl Iterator<Item = &'static str> {
        const KEYWORDS: &[(Flags, &str)] = &[
            (Flags::INBOUNDS, "inbounds"),
            (Flags::NUSW, "nusw"),
            (Flags::NSW, "nsw"),
            (Flags::NUW, "nuw"),
            (Flags::EXACT, "exact"),
        ];
        KEYWORDS.iter().filter(move |(flag, _)| self.contains(*flag)).map(|(_, keyword)| *keyword)
    }
}

impl Access {
    pub(super) fn volatile_keyword(&self) -> Option<&'static str> {
        self.volatile.then_some(" volatile")
    }
}

impl Prototype {
    /// What follows the fixed parameters.
    pub(super) fn ellipsis(&self) -> Option<&'static str> {
        self.variadic.then_some(if self.params.is_empty() { "..." } else { ", ..." })
    }
}

impl Call {
    pub(super) fn argument_attrs(&self, position: usize) -> &[ParamAttr] {
        let mut params = self.prototype.params.iter().chain(&self.extra_params);
        params.nth(position).map_or(&[], |param| &param.attrs)
    }
}

impl Ty {
    /// The cast that makes a symbol's address, which has this type, a constant of type `wanted`.
    pub(super) fn conversion_of_address(&self, wanted: &Ty) -> Option<&'static str> {
        match wanted {
            Ty::Int(_) => Some("ptrtoint"),
            _ => (self != wanted).then_some("addrspacecast"),
        }
    }
}
