//! Moves the bodies of records between marked members, with units of bit-fields, and `padded`.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::Findings;
use super::step::Move;
use crate::analysis::{Field, MEMBER_MARKS, Members, Purpose, data_end, marks_entry};
use crate::dialect::key;
use crate::ir::{
    Attr, AttrRef, Constant, Era, Mark, Member, Module, OpRef, Opcode, RecordBody, RecordId, Type,
    TypeId,
};
use crate::support::diag::Result;
use crate::target::{Arch, RecordLayout};

/// For each record that loses members of no storage, the new index of each old one.
#[derive(Default)]
pub struct Renumbering(FxHashMap<RecordId, Vec<u64>>);

impl Renumbering {
    pub fn plan(module: &Module, era: Era) -> Self {
        let types = &module.context.types;
        let of_record = |(id, record): (RecordId, &crate::ir::Record)| {
            let mut kept = 0;
            let members = record.body.iter().flat_map(|it| &it.members);
            let indices = members.map(|it| {
                let next = kept + u64::from(types.storage(it.ty).is_some());
                std::mem::replace(&mut kept, next)
            });
            let indices: Vec<_> = indices.collect();
            (kept < indices.len() as u64).then_some((id, indices))
        };
        Self(types.records().filter(|_| era < Era::Latest).filter_map(of_record).collect())
    }

    fn index(&self, module: &Module, record: TypeId, old: u64) -> Option<u64> {
        self.0.get(&module.context.types.as_record(record)?)?.get(old as usize).copied()
    }

    /// Mends the indices in a constant of this type.
    pub fn apply(&self, module: &Module, value: &mut Constant, ty: TypeId) {
        let mut depth = 0;
        let mut step = |whole: &mut Option<TypeId>, index: i64| {
            let new = whole.and_then(|it| self.index(module, it, index as u64));
            *whole = whole.and_then(|it| module.context.selected(it, index, depth == 0));
            depth += 1;
            new.map_or(index, |it| it as i64)
        };
        match (value, &module.context[ty]) {
            _ if self.0.is_empty() => {}
            (Constant::Address { symbol, indices, .. }, _) => {
                let mut whole =
                    module.symbol(&module.context[*symbol]).and_then(OpRef::global_type);
                indices.iter_mut().for_each(|it| *it = step(&mut whole, *it));
            }
            (Constant::DataMember(path), &Type::DataMember { class, .. }) => {
                let mut whole = Some(class);
                path.iter_mut().for_each(|it| *it = step(&mut whole, *it as i64) as u64);
            }
            _ => {}
        }
    }

    /// Mends the ops that select a member.
    pub fn apply_to_ops(&self, module: &mut Module) -> Result<()> {
        let changed = |op: OpRef<'_>| {
            let (old, whole) = (op.get(key::MEMBER_INDEX)?, op.operands().next()?.ty);
            let new = self.index(module, op.context.types.pointee(whole).unwrap_or(whole), old)?;
            (new != old).then(|| (op.item_id(), op.id, new))
        };
        let items = module.items().filter(|_| !self.0.is_empty());
        let changes: Vec<_> = items.flat_map(OpRef::scan_item).filter_map(changed).collect();
        changes
            .into_iter()
            .try_for_each(|(item, op, new)| module.edit(item)?.set(op, key::MEMBER_INDEX, new))
    }
}

/// The new bodies, and those marks that lowering could not work out again from one.
#[derive(Default)]
pub struct Bodies {
    changed: Vec<(RecordId, RecordBody)>,
    set_aside: Vec<(TypeId, Option<Vec<Mark>>)>,
}

impl Bodies {
    /// `passed` has the types that some call or signature has by value.
    pub fn plan(
        module: &Module,
        step: Move<'_>,
        passed: &FxHashSet<TypeId>,
        findings: &mut Findings,
    ) -> Self {
        let (context, layouts) = (&module.context, &step.pass.layouts);
        let members = Members::for_any_convention(module, &step.pass.target, layouts);
        let (mut plan, in_signatures) = (Self::default(), OnceCell::new());
        for (id, record) in context.types.records() {
            let Some(old) = &record.body else { continue };
            let is_unit = |it: &Member| matches!(context[it.ty], Type::Bitfield { .. });
            let is_moved = match step.to {
                Era::Latest => !old.padded && old.members.iter().all(|it| it.mark.is_some()),
                _ => old.members.iter().all(|it| it.mark.is_none() && !is_unit(it)),
            };
            if is_moved {
                continue;
            }
            let name = || context.describe_record(id);
            let Some(layout) = layouts.record(id) else {
                findings.refuse_at(record.span, &name(), "takes knowing the size of each member");
                continue;
            };
            let fields = members.of(id, old, layout);
            let is_passed = passed.contains(&record.ty) && !step.pass.must_not_move(record.ty);
            if step.to == Era::Latest {
                let is_doubtful = fields.iter().any(|it| it.purpose == Purpose::Doubtful);
                let is_argument =
                    || in_signatures.get_or_init(|| signature_types(module)).contains(&record.ty);
                if is_doubtful
                    && is_passed
                    && changes_registers(module, step, old, &fields)
                    && is_argument()
                {
                    let why = "marks each member: the input does not say which of these are \
                               padding, and that decides how the record is passed";
                    findings.refuse_at(record.span, &name(), why);
                } else if is_doubtful {
                    let message = "the input does not say which members of this record are \
                                   padding, so each is marked `data`, which keeps its bytes";
                    findings.warn(record.span, message.into());
                    if is_passed {
                        findings.set_aside(record.span, "that this is in doubt", MEMBER_MARKS);
                        plan.set_aside.push((record.ty, None));
                    }
                }
                plan.changed.push((id, marked(module, old, &fields)));
                continue;
            }
            let (new, layout) = unmarked(&fields, old, layout);
            let inferred = members.inferred(id, &new, &layout);
            let units = |it: &Field| (it.unit, it.follows_zero_width);
            if is_passed
                && members.reads_units
                && !fields.iter().map(units).eq(inferred.iter().map(units))
            {
                let why =
                    "does not list bit-fields, and on this target they decide how it is passed";
                findings.refuse_at(record.span, &name(), why);
            } else if is_passed
                && !fields.iter().zip(&inferred).all(|(a, b)| travels_alike(a, b, &new))
            {
                findings.set_aside(
                    record.span,
                    "what each member of this record is for",
                    MEMBER_MARKS,
                );
                plan.set_aside
                    .push((record.ty, Some(fields.iter().map(|it| it.purpose.mark()).collect())));
            }
            plan.changed.push((id, new));
        }
        plan.refuse_changed_copies(module, step, findings);
        plan
    }

    /// What `skip_tail_padding` spares follows from the marks, or else from `padded`.
    fn refuse_changed_copies(&self, module: &Module, step: Move<'_>, findings: &mut Findings) {
        let (context, layouts) = (&module.context, &step.pass.layouts);
        let differs = |(id, new): &&(RecordId, RecordBody)| {
            let (old, layout) = (context[*id].body.as_ref(), layouts.record(*id));
            old.zip(layout).is_some_and(|(old, layout)| {
                let stored = old.members.iter().zip(&layout.offsets);
                let kept = stored.filter(|it| {
                    step.to == Era::Latest || context.types.storage(it.0.ty).is_some()
                });
                let offsets: Vec<_> = kept.map(|it| *it.1).collect();
                data_end(context, layouts, old, &layout.offsets)
                    != data_end(context, layouts, new, &offsets)
            })
        };
        let changed: FxHashSet<_> =
            self.changed.iter().filter(differs).map(|it| context[it.0].ty).collect();
        let items = module.items().filter(|_| !changed.is_empty());
        for copy in items.flat_map(|it| it.walk_for(&[Opcode::Copy])) {
            let ty = context.types.pointee(copy.operand("dst").ty);
            if copy.has(key::SKIP_TAIL_PADDING) && ty.is_some_and(|it| changed.contains(&it)) {
                findings.refuse(copy, "way to say the same tail padding for this record");
            }
        }
    }

    pub fn apply(self, module: &mut Module) -> Result<()> {
        let context = &module.context;
        let changed: FxHashSet<_> = self.changed.iter().map(|it| context[it.0].ty).collect();
        let is_untouched = |entry: &AttrRef<'_>| {
            entry.entry("type").and_then(AttrRef::ty).is_none_or(|it| !changed.contains(&it))
        };
        let earlier = module.attribute(MEMBER_MARKS).into_iter().flat_map(AttrRef::elements);
        let mut entries: Vec<_> = earlier.filter(is_untouched).map(AttrRef::id).collect();
        for (ty, marks) in self.set_aside {
            entries.push(marks_entry(context, ty, marks.as_deref())?);
        }
        let all = (!entries.is_empty()).then(|| context.add_attr(Attr::Array(entries.into())));
        for (id, body) in self.changed {
            module.context.types.change_body(id, body);
            module.records_edited = true;
        }
        match all == module.attribute(MEMBER_MARKS).map(AttrRef::id) {
            true => Ok(()),
            false => module.set_attribute(MEMBER_MARKS, all),
        }
    }
}

fn signature_types(module: &Module) -> FxHashSet<TypeId> {
    let signatures = module.items().filter_map(OpRef::signature);
    signatures.flat_map(|it| it.params.iter().chain([&it.result])).copied().collect()
}

/// Whether doubtful bytes surely take a general register of x86-64 that nothing else would. Lowering
/// settles the other cases, as it did before the move.
fn changes_registers(module: &Module, step: Move<'_>, body: &RecordBody, fields: &[Field]) -> bool {
    let (doubtful, data): (Vec<&Field>, Vec<_>) =
        fields.iter().partition(|it| it.purpose == Purpose::Doubtful);
    let is_float = |it: &Field| matches!(module.context[it.ty], Type::Float(_)) && it.size <= 8;
    let is_integer = |it: &Field| {
        matches!(module.context[it.ty], Type::Int { .. } | Type::Bool | Type::Pointer { .. })
    };
    let has_integer = |word: u64| data.iter().any(|it| is_integer(it) && it.offset / 8 == word);
    step.pass.target.arch == Arch::X86_64
        && !body.packed
        && fields.iter().all(|it| it.offset + it.size <= Members::LARGEST_IN_REGISTERS)
        && data.iter().all(|it| is_float(it) || is_integer(it))
        && doubtful.iter().any(|it| !has_integer((it.offset + it.size - 1) / 8))
}

fn marked(module: &Module, old: &RecordBody, fields: &[Field]) -> RecordBody {
    let mut fields = fields.iter();
    let members = old.members.iter().map(|member| {
        let field = module.context.types.storage(member.ty).and_then(|_| fields.next());
        let concluded = field.map_or(Mark::Empty, |it| {
            if it.unit.is_some() && it.purpose == Purpose::Data {
                Mark::Bitfield
            } else {
                it.purpose.mark()
            }
        });
        Member { mark: member.mark.or(Some(concluded)), ..*member }
    });
    RecordBody { members: members.collect(), padded: false, ..*old }
}

/// A unit of bit-fields becomes its storage, and one that has none goes.
fn unmarked(
    fields: &[Field],
    old: &RecordBody,
    layout: &RecordLayout,
) -> (RecordBody, RecordLayout) {
    let members = fields.iter().map(|it| Member { ty: it.ty, mark: None }).collect();
    let padded = old.padded
        || fields.iter().any(|it| matches!(it.purpose, Purpose::Padding | Purpose::Doubtful));
    let offsets = fields.iter().map(|it| it.offset).collect();
    (RecordBody { members, padded, ..*old }, RecordLayout { offsets, ..layout.clone() })
}

/// A unit of bit-fields differs from other data only in that it need not be aligned.
fn travels_alike(old: &Field, new: &Field, body: &RecordBody) -> bool {
    old.purpose == new.purpose
        || (old.purpose, new.purpose) == (Purpose::Bits, Purpose::Data) && !body.packed
}
