//! The layout report as a table for each record. Types come last, as C++ ones are very long.

use std::fmt::Write;

use super::info::{BitfieldInfo, MemberInfo, RecordInfo};
use super::survey::Survey;
use crate::ir::RecordId;
use crate::query::columns::printable;

/// One long name does not push every type of its table to the right.
const WIDEST_NAME_COLUMN: usize = 32;

/// Index, offset, size, name and type.
type Row = [String; 5];

pub fn report(survey: &Survey, chosen: &[RecordId]) -> String {
    let target = &survey.verified.target;
    let machine = target.triple.as_deref().unwrap_or(target.data_layout());
    let mut text = format!("target {}\n", printable(machine));
    if chosen.is_empty() {
        text += "\nno records\n";
    }
    for &id in chosen {
        _ = write!(text, "\n{}: ", survey.title(id));
        let Some(record) = survey.record(id) else {
            _ = writeln!(text, "{}", survey.why_no_layout(id));
            continue;
        };
        _ = write!(text, "size {}, align {}", record.size, record.align);
        let has_filler = survey.context[id].body.as_ref().is_some_and(|body| body.padded);
        text += if record.packed { ", packed" } else { "" };
        text += if has_filler { ", some members are filler\n" } else { "\n" };
        table(&mut text, &rows(&record));
        summary(&mut text, &record);
    }
    text
}

fn rows(record: &RecordInfo) -> Vec<Row> {
    let unused = |offset: u64, size: u64, what: &str| {
        [String::new(), offset.to_string(), size.to_string(), what.to_owned(), String::new()]
    };
    let mut rows = vec![["index", "offset", "size", "name", "type"].map(str::to_owned)];
    let mut holes = record.holes.iter().peekable();
    for member in record.members.iter().filter(|member| !member.padding) {
        let hole = holes.next_if(|hole| hole.offset < member.offset);
        rows.extend(hole.map(|hole| unused(hole.offset, hole.size, "(hole)")));
        let name = match &member.name {
            _ if !member.bitfields.is_empty() => "(bit-fields)",
            _ if member.anonymous => "(anonymous)",
            Some(class) if member.base => &format!("(base) {class}"),
            name => name.as_deref().unwrap_or("?"),
        };
        rows.push([
            member.index.to_string(),
            member.offset.to_string(),
            member.size.to_string(),
            printable(name),
            printable(&member.type_name),
        ]);
        rows.extend(member.bitfields.iter().map(|field| bitfield_row(member, field)));
    }
    let tail = record.tail_padding;
    rows.extend((tail > 0).then(|| unused(record.size - tail, tail, "(padding)")));
    rows
}

/// The offset is `byte:bit` and the size `:width`.
fn bitfield_row(unit: &MemberInfo, field: &BitfieldInfo) -> Row {
    let place = |bit: u64| format!("{}:{}", unit.offset + bit / 8, bit % 8);
    let name = format!("  {}", printable(field.name.as_deref().unwrap_or("?")));
    let offset = field.bit_offset.map_or("?".to_owned(), place);
    [String::new(), offset, format!(":{}", field.width), name, String::new()]
}

fn table(text: &mut String, rows: &[Row]) {
    if rows.len() == 1 {
        return;
    }
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let (w0, w1, w2, w3) = (width(0), width(1), width(2), width(3).min(WIDEST_NAME_COLUMN));
    for [index, offset, size, name, ty] in rows {
        _ = write!(text, "  {index:>w0$}  {offset:>w1$}  {size:>w2$}  {name:w3$}  {ty}");
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
}

fn summary(text: &mut String, record: &RecordInfo) {
    let in_holes: u64 = record.holes.iter().map(|hole| hole.size).sum();
    let mut parts = Vec::new();
    match record.holes.len() {
        0 => {}
        1 => parts.push(format!("{in_holes} in 1 hole")),
        count => parts.push(format!("{in_holes} in {count} holes")),
    }
    parts.extend((record.tail_padding > 0).then(|| format!("{} at the end", record.tail_padding)));
    if !parts.is_empty() {
        let unused = in_holes + record.tail_padding;
        _ = writeln!(text, "  {unused} of {} bytes unused: {}", record.size, parts.join(", "));
    }
}
