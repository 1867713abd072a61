//! Keeps a pass from changing a signature. Lowering learns how a record is passed from constructors,
//! allocas and the like, and a pass may inline, promote or remove just those.

use rayon::join;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::alignments::seen_alignments;
use super::identity::Identities;
use super::lowered;
use super::members::{Field, Members};
use super::settled::{self, SETTLED_ABI, Seen, Settled, Shown, Uses};
use crate::dialect::key;
use crate::ir::{Module, OpRef, Opcode, Type, TypeId};
use crate::support::diag::Result;
use crate::target::{Layouts, Target};

/// What a module's code shows of the ABI.
pub struct AbiEvidence {
    pub identities: Identities,
    alignments: FxHashMap<TypeId, Seen>,
    /// Found only if it bears on how some type is passed.
    lowered: Option<bool>,
    /// No record, array or vector is passed by value.
    passes_only_scalars: bool,
    /// For the records that are passed by value: what each member is for, and the ops that show it.
    members: FxHashMap<TypeId, (Vec<Field>, Uses)>,
}

impl AbiEvidence {
    pub fn find(module: &Module, target: &Target, layouts: &Layouts) -> Self {
        Self::given(module, target, layouts, &passed_by_value(module))
    }

    fn given(
        module: &Module,
        target: &Target,
        layouts: &Layouts,
        passed: &FxHashSet<TypeId>,
    ) -> Self {
        let members = || {
            let members = Members::for_any_convention(module, target, layouts);
            let of_record = |ty: &TypeId| {
                let id = module.context.types.as_record(*ty)?;
                let fields = members.of(id, module.context[id].body.as_ref()?, layouts.record(id)?);
                Some((*ty, (fields, members.uses_asked(id))))
            };
            passed.iter().filter_map(of_record).collect()
        };
        let lowered = || {
            let matters = passed.iter().any(|ty| is_ambiguous(module, layouts, *ty));
            matters.then(|| lowered::verdict(module, layouts)).flatten()
        };
        // Each may read the whole module, on one thread.
        let ((identities, lowered), (alignments, members)) = join(
            || join(|| Identities::find(module, layouts), lowered),
            || join(|| seen_alignments(module, layouts), members),
        );
        Self { identities, alignments, lowered, passes_only_scalars: passed.is_empty(), members }
    }

    /// The most that an alloca, global, load or store says of a record.
    pub fn largest_alignment(&self, ty: TypeId) -> u64 {
        self.of(ty).seen.largest
    }

    fn of(&self, ty: TypeId) -> Shown {
        let seen = self.alignments.get(&ty).copied().unwrap_or_default();
        Shown { must_not_move: self.identities.has_identity(ty), seen, uses: None }
    }

    /// States in a changed module whatever of this still matters there and no longer shows.
    pub fn keep_in(&self, module: &mut Module, target: &Target) -> Result<()> {
        // A signature that a pass has added has no earlier meaning to keep.
        let passed =
            if self.passes_only_scalars { FxHashSet::default() } else { passed_by_value(module) };
        let settled = Settled::read(module);
        if passed.is_empty() {
            let is_stated = module.attribute(SETTLED_ABI).is_some();
            return if is_stated { module.set_attribute(SETTLED_ABI, None) } else { Ok(()) };
        }
        let layouts = Layouts::compute(module, target).0;
        let now = Self::given(module, target, &layouts, &passed);
        let lost = |ty: TypeId| {
            let (stated, (fields, uses)) = (settled.records.get(&ty), self.members.get(&ty)?);
            let misleads = stated.is_some_and(|it| it.uses.is_some())
                || now.members.get(&ty).is_some_and(|now| now.0 != *fields && now.1 != *uses);
            let shown = Shown { uses: misleads.then(|| uses.clone()), ..self.of(ty) };
            (stated.is_some() || shown != now.of(ty)).then_some((ty, shown))
        };
        let records = module.records().map(|it| module.context[it.id].ty);
        let records: Vec<_> = records.filter(|ty| passed.contains(ty)).filter_map(lost).collect();
        let lowered = self.lowered.filter(|_| {
            (settled.lowered.is_some() || self.lowered != now.lowered)
                && passed.iter().any(|ty| is_ambiguous(module, &layouts, *ty))
        });
        let stated = settled::attribute(&module.context, &records, lowered)?;
        match stated == module.attribute(SETTLED_ABI).map(|it| it.id) {
            true => Ok(()),
            false => module.set_attribute(SETTLED_ABI, stated),
        }
    }
}

/// Whether a type is passed in another way once clang has lowered the signatures.
fn is_ambiguous(module: &Module, layouts: &Layouts, ty: TypeId) -> bool {
    matches!(module.context[ty], Type::Vector { .. })
        || lowered::register_pair(&module.context, layouts, ty).is_some()
}

/// The records, arrays and vectors that some signature or call has by value, or inside such a value.
pub fn passed_by_value(module: &Module) -> FxHashSet<TypeId> {
    let types = &module.context.types;
    let has_parts =
        |ty: &TypeId| types.is_aggregate(*ty) || matches!(types[*ty], Type::Vector { .. });
    let passes =
        |op: &OpRef<'_>| matches!(op.opcode(), Opcode::Call | Opcode::TryCall | Opcode::VaArg);
    let of_item = |item: OpRef<'_>| {
        let own = item.signature().into_iter().flat_map(|it| it.params.iter().chain([&it.result]));
        let mut all: Vec<_> = own.copied().filter(has_parts).collect();
        for op in item.scan_item().filter(passes).chain([item]) {
            let values = op.operands().chain(op.results()).map(|it| it.ty);
            let by_address = op.elements(key::ARG_ATTRS).flat_map(|it| it.entries());
            all.extend(values.chain(by_address.filter_map(|it| it.1.ty())).filter(has_parts));
        }
        all
    };
    let mut pending: Vec<_> = module.par_items().flat_map_iter(of_item).collect();
    let mut passed = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        if passed.insert(ty) {
            pending.extend(types.parts(ty).into_iter().filter(has_parts));
        }
    }
    passed
}
