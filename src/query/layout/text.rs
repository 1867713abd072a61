//! The layout report as a table for each record. Types come last, as C++ ones are very long.

use std::fmt::Write;

use super::info::{BitHole, BitfieldInfo, Hole, MemberInfo, RecordInfo};
use super::survey::{Survey, gaps};
use crate::ir::{RecordId, RecordKind};
use crate::query::columns::{counted, printable};

/// One long name does not push every type of its table to the right.
const WIDEST_NAME_COLUMN: usize = 32;

/// Index, offset, size, name and type.
type Cells = [String; 5];

struct Row {
    cells: Cells,
    /// A cache line that starts above it.
    boundary: Option<String>,
}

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
        text += &size_and_align(&record);
        let has_filler = survey.context[id].body.as_ref().is_some_and(|body| body.padded);
        text += if record.packed { ", packed" } else { "" };
        _ = record.cache_lines.map(|count| write!(text, ", {count} cache lines"));
        text += if has_filler { ", some members are filler\n" } else { "\n" };
        origin(&mut text, &record);
        let cache_line = if record.kind == RecordKind::Union { 0 } else { survey.cache_line };
        let mut table = Table { rows: Vec::new(), cache_line, line: 0 };
        table.members(&record.members, (0, record.size), &record.bit_holes, 0);
        table.write(&mut text, record.size);
        summary(&mut text, &record);
    }
    text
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

struct Table {
    rows: Vec<Row>,
    /// Its size, or 0 to mark none.
    cache_line: u64,
    /// The last that has been marked.
    line: u64,
}

impl Table {
    /// The mark for the cache line that `offset` is in, if that has none yet.
    fn boundary(&mut self, offset: u64) -> Option<String> {
        let line = offset.checked_div(self.cache_line).filter(|line| *line > self.line)?;
        self.line = line;
        let start = line * self.cache_line;
        let above = if start < offset { ", in the row above" } else { "" };
        Some(format!("--- cache line {line} starts at {start}{above} ---"))
    }

    fn push(&mut self, offset: u64, cells: Cells) {
        let boundary = self.boundary(offset);
        self.rows.push(Row { cells, boundary });
    }

    fn unused(&mut self, Hole { offset, size }: Hole, what: String) {
        self.push(
            offset,
            [String::new(), offset.to_string(), size.to_string(), what, String::new()],
        );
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
                self.unused(hole, format!("{indent}(hole)"));
            }
            let index = if depth == 0 { member.index.to_string() } else { String::new() };
            let ty = member.source_type.as_ref().unwrap_or(&member.type_name);
            let name = format!("{indent}{}", printable(&label(member)));
            let ty = if member.base || member.bitfields.iter().any(|it| it.source_type.is_some()) {
                ""
            } else {
                ty
            };
            self.push(
                member.offset,
                [index, member.offset.to_string(), member.size.to_string(), name, printable(ty)],
            );
            self.bitfields(member, bits, &indent);
            if !member.members.is_empty() {
                let end = member.offset + member.element_size.unwrap_or(member.size);
                self.members(&member.members, (member.offset, end), &[], depth + 1);
            } else if member.truncated {
                let name = format!("{indent}  (too much to expand)");
                self.push(
                    member.offset,
                    [String::new(), String::new(), String::new(), name, String::new()],
                );
            }
        }
        if used < end {
            self.unused(Hole { offset: used, size: end - used }, format!("{indent}(padding)"));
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
            let name = format!("{indent}  {}", printable(name));
            let cells =
                [String::new(), place, format!(":{width}"), name, printable(ty.unwrap_or(""))];
            self.push(unit.offset + bit.unwrap_or(0) / 8, cells);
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

    fn write(mut self, text: &mut String, size: u64) {
        if self.rows.is_empty() {
            return;
        }
        let cells = ["index", "offset", "size", "name", "type"].map(str::to_owned);
        self.rows.insert(0, Row { cells, boundary: None });
        let width = |column: usize| {
            self.rows.iter().map(|row| row.cells[column].chars().count()).max().unwrap_or(0)
        };
        let (w0, w1, w2, w3) = (width(0), width(1), width(2), width(3).min(WIDEST_NAME_COLUMN));
        for Row { cells: [index, offset, size, name, ty], boundary } in &self.rows {
            _ = boundary.as_ref().map(|mark| writeln!(text, "  {mark}"));
            _ = write!(text, "  {index:>w0$}  {offset:>w1$}  {size:>w2$}  {name:w3$}  {ty}");
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        if let Some(line) =
            size.saturating_sub(1).checked_div(self.cache_line).filter(|it| *it > self.line)
        {
            _ = writeln!(
                text,
                "  --- cache line {line} starts at {}, in the row above ---",
                line * self.cache_line
            );
        }
    }
}

fn label(member: &MemberInfo) -> String {
    match &member.name {
        _ if !member.bitfields.is_empty() => "(bit-fields)".to_owned(),
        _ if member.anonymous => "(anonymous)".to_owned(),
        Some(class) if member.base => format!("(base) {class}"),
        name => name.as_deref().unwrap_or("?").to_owned(),
    }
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
                Some(_) => label(member),
                None => format!("#{index}"),
            }
        };
        let order = printable(&better.order.iter().map(name).collect::<Vec<_>>().join(", "));
        let (size, saved) = (better.size, counted(better.saved, "byte"));
        _ = writeln!(text, "  this order would save {saved}, for a size of {size}: {order}");
    }
}
