//! The layout report as a table for each record. Types come last, as C++ ones are very long.

use std::fmt::{self, Display, Write};

use rayon::prelude::*;

use super::info::{BitHole, BitfieldInfo, Hole, MemberInfo, RecordInfo};
use super::survey::{Survey, gaps};
use crate::ir::{RecordId, RecordKind};
use crate::query::columns::{Table, counted, filling, or_blank, printable, widths};
use crate::support::text::Text;

/// One long name does not push every type of its table to the right.
const WIDEST_NAME_COLUMN: usize = 32;

const RECORDS_AT_ONCE: usize = 128;

pub fn report(survey: &Survey, chosen: &[RecordId]) -> Text {
    let target = &survey.verified.target;
    let machine = target.triple.as_deref().unwrap_or(target.data_layout());
    let if_none = if chosen.is_empty() { "\nno records\n" } else { "" };
    let heading = format!("target {}\n{if_none}", printable(machine));
    let parts = chosen.par_chunks(RECORDS_AT_ONCE).map(|chosen| {
        let mut text = String::new();
        let mut rows = Rows { table: Table::default(), marks: Vec::new(), cache_line: 0, line: 0 };
        chosen.iter().for_each(|id| write_record(&mut text, &mut rows, survey, *id));
        Text::in_pieces(&text)
    });
    Text::join([heading.into()].into_iter().chain(parts.collect::<Vec<_>>()))
}

fn write_record(text: &mut String, rows: &mut Rows, survey: &Survey, id: RecordId) {
    text.extend(["\n", &survey.title(id), ": "]);
    let Some(record) = survey.record(id) else {
        return text.extend([survey.why_no_layout(id), "\n"]);
    };
    *text += &size_and_align(&record);
    let has_filler = survey.context[id].body.as_ref().is_some_and(|body| body.padded);
    *text += if record.packed { ", packed" } else { "" };
    _ = record.cache_lines.map(|count| write!(text, ", {count} cache lines"));
    *text += if has_filler { ", some members are filler\n" } else { "\n" };
    origin(text, &record);
    rows.restart(if record.kind == RecordKind::Union { 0 } else { survey.cache_line });
    rows.members(&record.members, (0, record.size), &record.bit_holes, 0);
    rows.write(text, record.size);
    summary(text, &record);
}

pub fn size_and_align(record: &RecordInfo) -> String {
    match record.known_align {
        Some(align) => format!("size {}, align {align}", record.size),
        None => format!("size {}, align not known (likely {})", record.size, record.align),
    }
}

fn origin(text: &mut String, record: &RecordInfo) {
    const MOST_TYPEDEFS: usize = 4;
    let others = record.typedefs.iter().filter(|it| Some(*it) != record.name.as_ref());
    let others: Vec<_> = others.take(MOST_TYPEDEFS).map(String::as_str).collect();
    let place = record.declared_at.as_ref().map(|place| format!("declared at {place}"));
    let names = (!others.is_empty()).then(|| format!("typedef {}", others.join(", ")));
    let parts: Vec<_> = place.into_iter().chain(names).collect();
    if !parts.is_empty() {
        _ = writeln!(text, "  {}", printable(&parts.join("; ")));
    }
}

/// The table of one record.
struct Rows {
    table: Table<5>,
    /// Each cache line that starts above a row: the row's index, and the row's offset.
    marks: Vec<(usize, u64)>,
    /// The size of one, or 0 to mark none.
    cache_line: u64,
    /// The last that has been marked.
    line: u64,
}

impl Rows {
    fn restart(&mut self, cache_line: u64) {
        (self.cache_line, self.line) = (cache_line, 0);
        self.marks.clear();
        self.table.clear();
        self.table.push([&"index", &"offset", &"size", &"name", &"type"]);
    }

    /// Whether `offset` is in a cache line that has no mark yet.
    fn enters_line(&mut self, offset: u64) -> bool {
        let line = offset.checked_div(self.cache_line).unwrap_or(0);
        let is_new = line > self.line;
        self.line = self.line.max(line);
        is_new
    }

    fn push(&mut self, offset: u64, cells: [&dyn Display; 5]) {
        if self.enters_line(offset) {
            self.marks.push((self.table.len(), offset));
        }
        self.table.push(cells);
    }

    fn unused(&mut self, Hole { offset, size }: Hole, indent: &str, what: &str) {
        self.push(offset, [&"", &offset, &size, &format_args!("{indent}{what}"), &""]);
    }

    /// The members of a record that takes the bytes from `start` to `end`.
    fn members(
        &mut self,
        members: &[MemberInfo],
        (start, end): (u64, u64),
        bits: &[BitHole],
        depth: usize,
    ) {
        let indent = "  ".repeat(depth);
        let (holes, used) = gaps(members, start);
        let mut holes = holes.into_iter().peekable();
        for member in members.iter().filter(|member| !member.padding) {
            if let Some(hole) = holes.next_if(|hole| hole.offset < member.offset) {
                self.unused(hole, &indent, "(hole)");
            }
            let index = or_blank((depth == 0).then_some(member.index));
            let has_type =
                !member.base && member.bitfields.iter().all(|it| it.source_type.is_none());
            let ty = or_blank(
                has_type.then_some(member.source_type.as_ref().unwrap_or(&member.type_name)),
            );
            let name = format_args!("{indent}{}", label(member));
            self.push(member.offset, [&index, &member.offset, &member.size, &name, &ty]);
            self.bitfields(member, bits, &indent);
            if !member.members.is_empty() {
                let end = member.offset + member.element_size.unwrap_or(member.size);
                self.members(&member.members, (member.offset, end), &[], depth + 1);
            } else if member.truncated {
                let name = format_args!("{indent}  (too much to expand)");
                self.push(member.offset, [&"", &"", &"", &name, &""]);
            }
        }
        if used < end {
            self.unused(Hole { offset: used, size: end - used }, &indent, "(padding)");
        }
    }

    /// The offset is `byte:bit` and the size `:width`.
    fn bitfields(&mut self, unit: &MemberInfo, holes: &[BitHole], indent: &str) {
        let first = holes.partition_point(|hole| hole.offset < unit.offset);
        let holes = holes[first..].iter().take_while(|hole| hole.offset < unit.offset + unit.size);
        let mut holes =
            holes.map(|it| ((it.offset - unit.offset) * 8 + it.bit, it.width)).peekable();
        let mut row = |bit: Option<u64>, width: u64, name: &str, ty: Option<&str>| {
            let place =
                bit.map_or("?".to_owned(), |bit| format!("{}:{}", unit.offset + bit / 8, bit % 8));
            let (size, name) = (format_args!(":{width}"), format_args!("{indent}  {name}"));
            self.push(
                unit.offset + bit.unwrap_or(0) / 8,
                [&"", &place, &size, &name, &or_blank(ty)],
            );
        };
        for BitfieldInfo { name, bit_offset, width, source_type, .. } in
            unit.bitfields.iter().filter(|it| !it.padding)
        {
            if let Some((bit, width)) = holes.next_if(|hole| Some(hole.0) < *bit_offset) {
                row(Some(bit), width, "(hole)", None);
            }
            row(*bit_offset, *width, name.as_deref().unwrap_or("?"), source_type.as_deref());
        }
        holes.for_each(|(bit, width)| row(Some(bit), width, "(hole)", None));
    }

    fn write(&mut self, text: &mut String, size: u64) {
        if self.table.len() == 1 {
            return;
        }
        let [numbers @ .., name_width, _] = widths(self.table.rows());
        let mut marks = self.marks.iter().peekable();
        for (row, [cells @ .., name, ty]) in self.table.rows().enumerate() {
            if let Some(&(_, offset)) = marks.next_if(|it| it.0 == row) {
                self.write_mark(text, offset, !offset.is_multiple_of(self.cache_line));
            }
            for (cell, width) in cells.into_iter().zip(numbers) {
                text.extend(["  ", filling(cell, width), cell]);
            }
            text.extend(["  ", name, filling(name, name_width.min(WIDEST_NAME_COLUMN)), "  ", ty]);
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        let last_byte = size.saturating_sub(1);
        if self.enters_line(last_byte) {
            self.write_mark(text, last_byte, true);
        }
    }

    /// For the cache line that `offset` is in.
    fn write_mark(&self, text: &mut String, offset: u64, is_in_row_above: bool) {
        let line = offset / self.cache_line;
        let (start, above) =
            (line * self.cache_line, if is_in_row_above { ", in the row above" } else { "" });
        _ = writeln!(text, "  --- cache line {line} starts at {start}{above} ---");
    }
}

fn label(member: &MemberInfo) -> impl Display {
    fmt::from_fn(|f| match &member.name {
        _ if !member.bitfields.is_empty() => f.write_str("(bit-fields)"),
        _ if member.anonymous => f.write_str("(anonymous)"),
        Some(class) if member.base => write!(f, "(base) {class}"),
        name => f.write_str(name.as_deref().unwrap_or("?")),
    })
}

fn summary(text: &mut String, record: &RecordInfo) {
    let in_holes: u64 = record.holes.iter().map(|hole| hole.size).sum();
    let holes = |count: usize| counted(count as u64, "hole");
    let parts = [
        (in_holes > 0).then(|| format!("{in_holes} in {}", holes(record.holes.len()))),
        (record.tail_padding > 0).then(|| format!("{} at the end", record.tail_padding)),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    if !parts.is_empty() {
        let unused = in_holes + record.tail_padding;
        _ = writeln!(text, "  {unused} of {} bytes unused: {}", record.size, parts.join(", "));
    }
    if !record.bit_holes.is_empty() {
        let bits = counted(record.bit_holes.iter().map(|hole| hole.width).sum(), "bit");
        _ = writeln!(
            text,
            "  {bits} unused beside bit-fields, in {}",
            holes(record.bit_holes.len())
        );
    }
    if let Some(better) = &record.reordered {
        let name = |index: &usize| {
            let member = &record.members[*index];
            let fields: Vec<_> =
                member.bitfields.iter().filter_map(|it| it.name.as_deref()).collect();
            match &member.name {
                _ if !fields.is_empty() => fields.join(", "),
                Some(_) => label(member).to_string(),
                None if member.anonymous => format!("#{index} (anonymous)"),
                None => format!("#{index}"),
            }
        };
        let order = better.order.iter().map(name).collect::<Vec<_>>().join(", ");
        let order = printable(&order);
        let (size, saved) = (better.size, counted(better.saved, "byte"));
        _ = writeln!(text, "  this order would save {saved}, for a size of {size}: {order}");
    }
}
