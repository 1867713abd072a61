//! Compares the offset that an annotation states with the one that its address has.

use super::derived::source_name;
use super::path::{Step, steps};
use crate::dialect::tbaa::invalid;
use crate::ir::{OpRef, RecordId, ValueRef};
use crate::support::diag::Result;
use crate::target::Layouts;

/// A struct tag must give the offset that the member ops under it add up to.
pub fn require_offset(
    layouts: &Layouts,
    base: &str,
    stated: u64,
    access: OpRef,
    address: ValueRef,
) -> Result<()> {
    let is_base = |record: RecordId| {
        let name =
            access.context[record].name.map_or("", |name| source_name(&access.context[name]));
        let mangled = base.strip_prefix("_ZTS").and_then(|rest| rest.strip_suffix(name));
        base == name || mangled.is_some_and(|length| length.parse() == Ok(name.len()))
    };
    // The base is the record of its name, else it may be any on the path, or beyond a shift.
    let (mut total, mut named, mut outermost) = (0, None, None);
    let (mut fits_some, mut ends_here) = (false, false);
    for step in steps(layouts, None, address) {
        let Step::Member { record, offset, .. } = step else {
            ends_here = step == Step::Origin;
            break;
        };
        total += offset;
        fits_some |= total == stated;
        outermost = Some((record, total));
        if is_base(record) {
            if total == stated {
                return Ok(());
            }
            named = outermost;
        }
    }
    let Some((record, actual)) = named.or(outermost.filter(|_| ends_here && !fits_some)) else {
        return Ok(());
    };
    let record = access.context.describe_record(record);
    let message = format!(
        "the TBAA tag gives offset {stated}, but the access is at offset {actual} of {record}"
    );
    let member = address.defining_op().map(OpRef::span).unwrap_or_default();
    Err(invalid(access, &message)
        .here(format!("offset {stated}"))
        .label(member, format!("offset {actual} in this target's data layout"))
        .with_help("correct the tag, or replace all tags with `--tbaa derive` or `--tbaa off`"))
}
