//! Lowers one function or global, and refuses it if anything in it would be passed over.

use super::{Builder, Definitions, Lowering, ops, unsupported};
use crate::dialect::{self, Row, Unknown, Unknowns};
use crate::ir::{Bearing, OpRef, Opcode, Property, Type};
use crate::support::diag::{Code, Diagnostic, Diagnostics, Result};
use crate::verify::Verified;

/// Refuses whatever circlet does not know among the module's attributes and its items.
pub fn require_known(verified: &Verified, items: &[OpRef<'_>]) -> Result<(), Diagnostics> {
    let in_header = dialect::header::unknown_in_headers(&verified.module, &verified.unknowns);
    let in_header = in_header.filter(|it| !it.0.is_droppable).map(|(unknown, span)| {
        let message = format!("cannot lower the module: {}", not_known(&unknown));
        Diagnostic::new(Code::Unsupported, span, message)
    });
    let unknown = items.iter().filter_map(|item| known_row(*item).err());
    let errors: Diagnostics = in_header.chain(unknown).collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn not_known(unknown: &Unknown) -> String {
    format!("{} is an attribute that circlet does not know", unknown.what)
}

fn known_row(op: OpRef<'_>) -> Result<&'static Row> {
    op.opcode()
        .row()
        .ok_or_else(|| dialect::suggest_op(unsupported(op, "circlet does not know this op"), op))
}

pub fn lower_item<'m>(
    lowering: &'m Lowering<'m>,
    unknowns: &Unknowns,
    item: OpRef<'m>,
) -> Result<Definitions> {
    let lower = if item.is(Opcode::Func) { ops::function::lower } else { ops::global::lower };
    let first_unknown = |op| {
        let unknown = unknowns.on(op).find(|it| !it.0.is_droppable);
        Some((op, unknown.filter(|_| op.is_known())?.0))
    };
    if unknowns.may_be_within(item)
        && item.scan_item().chain([item]).any(|op| first_unknown(op).is_some())
        && let Some((op, unknown)) = item.walk().find_map(first_unknown)
    {
        return Err(unsupported(op, not_known(&unknown)));
    }
    item.body.watching_reads(|| {
        let definitions = lower(lowering, item)?;
        require_all_read(item).map(|()| definitions)
    })
}

/// Refuses a property that the op's lowering has not asked for, unless it is a hint. Any unknown
/// attribute that is still there is one that may be dropped.
fn require_all_read(op: OpRef<'_>) -> Result<()> {
    let is_missed = |(index, property): &(usize, Property)| {
        property.key.0.bearing == Bearing::Meaning
            && !op.body.was_read(*index)
            && property.key != dialect::key::OTHER_ATTRIBUTES.any()
    };
    match op.stored().find(is_missed) {
        Some((_, unread)) => {
            Err(unsupported(op, format!("circlet cannot honour `{}` here", unread.key.name())))
        }
        None => Ok(()),
    }
}

pub fn lower_op<'m>(builder: &mut Builder<'m>, op: OpRef<'m>) -> Result<()> {
    known_row(op)?;
    // The verifier passes over an op that involves an unknown type, so its rules may not hold.
    if builder.shared.has_unknown_types {
        let types = op.operands().chain(op.results()).map(|value| value.ty);
        for ty in types.filter(|ty| matches!(op.context[*ty], Type::Unknown(_))) {
            builder.ty(ty)?;
        }
    }
    let lowered = ops::lower(builder, op).and_then(|()| require_all_read(op));
    lowered.map_err(|error| error.about(op))
}
