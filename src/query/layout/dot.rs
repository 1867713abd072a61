//! The layout report as a Graphviz graph: a box for each record, an arrow for each member that
//! holds or points to one, and the arrows of cycles in red.

use std::cmp::Ordering;
use std::fmt::Write;

use super::info::MemberInfo;
use super::survey::Survey;
use super::text::size_and_align;
use crate::ir::{Context, RecordId};
use crate::query::columns::printable;
use crate::support::graph::{components, reverse_postorder};

/// C++ names run to hundreds of characters, which would make the boxes unreadable.
const LONGEST_LABEL: usize = 48;

/// Where a member leads.
#[derive(Clone, Copy)]
struct Link {
    to: RecordId,
    by_pointer: bool,
}

pub fn graph(survey: Survey, chosen: &[RecordId]) -> String {
    // One character more than a label shows tells it that there is more.
    let survey =
        &Survey { longest_type: (LONGEST_LABEL + 1) * char::MAX_LEN_UTF8, expand: false, ..survey };
    let links = links(survey.context);
    // Node 0 leads to the chosen records.
    let node = |id: RecordId| id.index() + 1;
    let mut successors: Vec<Vec<usize>> = vec![chosen.iter().map(|id| node(*id)).collect()];
    successors.extend(links.iter().map(|own| own.iter().map(|(_, link)| node(link.to)).collect()));
    let component = components(&successors);
    let mut shown = reverse_postorder(&successors).split_off(1);
    let mut place = vec![0; successors.len()];
    shown.iter().enumerate().for_each(|(position, node)| place[*node] = position);
    shown.sort_unstable();

    let mut text = String::from(
        "digraph records {\n  rankdir=LR;\n  edge [dir=both];\n  node [shape=plain, fontname=\"Helvetica\", fontsize=11];\n",
    );
    for from in shown {
        let id = RecordId::from_index(from - 1);
        let on_cycle = |to: usize| component[to] == component[from];
        let colour =
            if successors[from].iter().any(|to| on_cycle(*to)) { "#fbd9d3" } else { "#dde6f3" };
        let has_rows = record_box(&mut text, survey, id, colour);
        for (member, link) in &links[id.index()] {
            let to = node(link.to);
            let port =
                |side| if has_rows { format!(":{side}{member}:{side}") } else { String::new() };
            // An arrow that points left is laid out as its reverse, so that it crosses no box.
            let (ends, at_member, at_record) = match place[to].cmp(&place[from]) {
                Ordering::Greater => {
                    (format!("r{from}{} -> r{to}:title:w", port('e')), "tail", "head")
                }
                Ordering::Equal => {
                    (format!("r{from}{} -> r{to}:title:e", port('e')), "tail", "head")
                }
                Ordering::Less => {
                    (format!("r{to}:title:e -> r{from}{}", port('w')), "head", "tail")
                }
            };
            let (start, end) = if link.by_pointer { ("none", "vee") } else { ("diamond", "none") };
            let colour = if on_cycle(to) { "#c0392b" } else { "#555555" };
            _ = writeln!(
                text,
                "  {ends} [color=\"{colour}\", arrow{at_member}={start}, arrow{at_record}={end}];"
            );
        }
    }
    text + "}\n"
}

/// For each record, the members that lead to a record through any arrays and pointers.
fn links(context: &Context) -> Vec<Vec<(usize, Link)>> {
    let types = &context.types;
    let mut leads: Vec<Option<Link>> = Vec::with_capacity(types.len());
    for (ty, _) in types.iter() {
        let own = types.as_record(ty).map(|to| Link { to, by_pointer: false });
        let held = || leads[types.element(ty)?.index()];
        let pointed = || Some(Link { by_pointer: true, ..leads[types.pointee(ty)?.index()]? });
        leads.push(own.or_else(held).or_else(pointed));
    }
    let of_record = |id: RecordId| {
        let members = context[id].body.iter().flat_map(|body| &body.members).enumerate();
        members.filter_map(|(index, member)| Some((index, leads[member.ty.index()]?))).collect()
    };
    types.records().map(|(id, _)| of_record(id)).collect()
}

/// Answers whether the box has a row for each member.
fn record_box(text: &mut String, survey: &Survey, id: RecordId, colour: &str) -> bool {
    let record = survey.record(id);
    let facts = match &record {
        Some(record) => size_and_align(record),
        None => survey.why_no_layout(id).to_owned(),
    };
    _ = writeln!(
        text,
        "  r{} [label=<<table border=\"0\" cellborder=\"1\" cellspacing=\"0\" cellpadding=\"3\">\n    \
         <tr><td port=\"title\" colspan=\"3\" bgcolor=\"{colour}\"><b>{}</b><br/>{facts}</td></tr>",
        id.index() + 1,
        label(&survey.title(id)),
    );
    for member in record.iter().flat_map(|record| &record.members) {
        _ = writeln!(
            text,
            "    <tr><td align=\"right\" port=\"w{index}\">{}</td><td align=\"left\">{}</td>\
             <td align=\"left\" port=\"e{index}\">{}</td></tr>",
            member.offset,
            label(&member_name(member)),
            label(member.source_type.as_ref().unwrap_or(&member.type_name)),
            index = member.index,
        );
    }
    *text += "  </table>>];\n";
    record.is_some()
}

fn member_name(member: &MemberInfo) -> String {
    let bitfields = (member.bitfields.iter())
        .map(|field| format!("{}:{}", field.name.as_deref().unwrap_or("?"), field.width));
    match &member.name {
        _ if member.padding => "(padding)".to_owned(),
        _ if !member.bitfields.is_empty() => bitfields.collect::<Vec<_>>().join(", "),
        Some(name) => name.clone(),
        None => format!("#{}", member.index),
    }
}

/// Text for an HTML-like label, where a backslash is special too.
fn label(text: &str) -> String {
    let mut escaped = String::new();
    for (position, character) in printable(text).chars().enumerate() {
        match character {
            _ if position == LONGEST_LABEL => return escaped + "…",
            '\\' => escaped += "\\\\",
            '&' | '<' | '>' | '"' | '[' | ']' => _ = write!(escaped, "&#{};", character as u32),
            '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(character),
        }
    }
    escaped
}
