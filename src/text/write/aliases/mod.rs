//! The aliases of a module that is written wholly from its meaning: which there are, their names,
//! their order and their definitions. The canonical form has MLIR's, and any other keeps the input's.

mod graph;
mod mentions;
mod node;
mod order;
mod places;
mod stems;
mod table;
mod written;

use std::fmt;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::graph::{Graph, Named};
use self::mentions::{Mention, Survey, module_locations};
use self::node::{Node, NodeMap};
use self::order::{PartsFirst, sort_as_mlir, type_cycles};
use self::stems::UniqueNames;

pub use self::table::Table;
use self::written::WrittenAliases;
use super::plan::PlanPool;
use super::runs::runs;
use super::sayable::can_say_type;
use super::style::Style;
use crate::ir::{Aliased, Attr, Context, Entry, Metered, Module, TermId, named_record};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::support::limits::MAX_NESTING;
use crate::support::parallel::in_order;

/// Upstream writes records that refer to each other inside each other, which can take exponential
/// space. They may repeat as much text as the input has, and this much more.
const MOST_REPEATED_BYTES: usize = 16 << 20;

pub struct Aliases {
    pub table: Table,
    /// In order.
    pub definitions: Vec<Definition>,
    /// The text after the `=`, for each of the table's names.
    values: Vec<String>,
    /// The text of the terms of ops that are replayed.
    terms: FxHashMap<TermId, String>,
    /// What the survey has made, for the writers to use again.
    pub plans: PlanPool,
}

#[derive(Clone, Copy)]
pub struct Definition {
    pub node: Node,
    /// The position of the entry that it stands before or for, or one of the two below.
    pub position: usize,
}

/// Before the first op.
pub const BEFORE_OPS: usize = usize::MAX - 1;
/// After the last.
pub const AFTER_OPS: usize = usize::MAX;

impl Aliases {
    /// It fails if upstream's way of writing the records is past the limit.
    pub fn new(module: &Module, style: Style) -> Result<Self> {
        let (written, plans) = (WrittenAliases::new(module), PlanPool::default());
        let mut graph = Graph::new(module, style, &written);
        let locations = module_locations(module);
        in_order(
            &runs(module),
            |run| {
                let mut own = plans.take();
                let mentions =
                    Survey::new(&module.context, style, &mut own).run(module, run, &locations);
                plans.put_back(own);
                mentions
            },
            |mentions| graph.mention_all(&mentions),
        );
        let named = match style.canonical {
            true => in_mlir_order(module, style, &mut graph),
            false => in_written_order(module, style, &written, &mut graph),
        };
        let (terms, places) = (graph.terms, graph.places.places);
        let numbers = NodeMap::default();
        let mut table = Table { style, written, places, numbers, names: Vec::new() };
        let definitions = give_names(module, &mut table, named);
        let values = values(module, &table, &definitions)?;
        let text_of = |term| {
            let speller = table.speller(&module.context);
            (term, fmt::from_fn(|f| speller.definition(module, Node::Term(term), f)).to_string())
        };
        let terms = terms.into_par_iter().with_min_len(1024).map(text_of).collect();
        Ok(Self { table, definitions, values, terms, plans })
    }

    /// The definitions that have this position.
    pub fn at(&self, position: usize) -> &[Definition] {
        let rest =
            &self.definitions[self.definitions.partition_point(|it| it.position < position)..];
        &rest[..rest.partition_point(|it| it.position == position)]
    }

    /// The name and the value of an alias that is no location's.
    pub fn definition_of(&self, node: Node) -> (&str, &str) {
        let index = self.table.numbers.get(node).expect("it has an alias") as usize;
        (&self.table.names[index], &self.values[index])
    }

    /// `name = value`
    pub fn write_definition(&self, out: &mut String, context: &Context, node: Node) {
        if let Node::Place(place) = node {
            self.table.write_place_name(out, place);
            out.push_str(" = ");
            return self.table.write_place(out, context, place);
        }
        let (name, value) = self.definition_of(node);
        out.extend([name, " = ", value]);
    }

    pub fn term(&self, term: TermId) -> Option<&str> {
        self.terms.get(&term).map(String::as_str)
    }
}

/// Each alias with its position.
type Placed = Vec<(Named, usize)>;

fn in_mlir_order(module: &Module, style: Style, graph: &mut Graph<'_>) -> Placed {
    let named = sort_as_mlir(std::mem::take(&mut graph.named));
    let (early, late): (Vec<_>, Vec<_>) = named.into_iter().partition(|it| graph.is_early(it.node));
    let early = early.into_iter().map(|it| (it, BEFORE_OPS));
    let placed = early.chain(late.into_iter().map(|it| (it, AFTER_OPS)));
    if !style.self_refs {
        return placed.collect();
    }
    let (roots, named) = placed.map(|(it, position)| ((it.node, position), it)).unzip();
    parts_first(module, style, graph, roots, named)
}

/// Each of the input's aliases stays where it is, unless an earlier one now needs it. One that
/// nothing uses stays only if the era is sure to read it, and a second name for one thing does not.
fn in_written_order(
    module: &Module,
    style: Style,
    written: &WrittenAliases,
    graph: &mut Graph<'_>,
) -> Placed {
    let context = &module.context;
    let own = |(position, entry): (usize, &Entry)| {
        let Entry::Alias { name, value, .. } = entry else { return None };
        let node = written.node_of(context, *value);
        (written.name_of(node) == Some(*name)).then_some((node, position))
    };
    let mut roots: Vec<_> = module.entries.iter().enumerate().filter_map(own).collect();
    let is_harmless = |node: &Node| match *node {
        Node::Type(ty) => can_say_type(context, ty, style.era),
        Node::Attr(id) => matches!(context[id], Attr::Unknown(_)),
        Node::Term(_) | Node::Place(_) => true,
    };
    let harmless = roots.iter().map(|it| it.0).filter(is_harmless);
    harmless.for_each(|node| graph.mention(Mention::Node(node)));
    roots.retain(|it| graph.has(it.0));
    let named = std::mem::take(&mut graph.named);
    roots.extend(named.iter().map(|it| (it.node, BEFORE_OPS)));
    parts_first(module, style, graph, roots, named)
}

/// Gives each of `named` the position of the first root that is it or needs it.
fn parts_first(
    module: &Module,
    style: Style,
    graph: &mut Graph<'_>,
    roots: Vec<(Node, usize)>,
    named: Vec<Named>,
) -> Placed {
    let mut left: FxHashMap<_, _> = named.into_iter().map(|it| (it.node, it)).collect();
    let (mut order, mut placed) = (PartsFirst::new(&module.context, style.self_refs), Vec::new());
    for (root, position) in roots {
        let reached = order.reach(graph, root).into_iter();
        placed.extend(reached.filter_map(|node| Some((left.remove(&node)?, position))));
    }
    placed
}

fn give_names(module: &Module, table: &mut Table, placed: Placed) -> Vec<Definition> {
    // Locations are numbered as one sequence, wherever they are defined.
    let mut places: Vec<_> =
        placed.iter().map(|it| &it.0).filter(|it| it.node.is_place()).collect();
    places.sort_by_key(|it| it.rank);
    places.into_iter().zip(0..).for_each(|(it, number)| _ = table.numbers.insert(it.node, number));

    let (context, mut unique) = (&module.context, UniqueNames::default());
    let mut definitions = Vec::with_capacity(placed.len());
    for (Named { node, stem, .. }, position) in placed {
        definitions.push(Definition { node, position });
        if node.is_place() {
            continue;
        }
        let is_reserved = |name: &str| match table.style.canonical {
            true => name.trim_end_matches(|it: char| it.is_ascii_digit()) == "#loc",
            false => table.written.has(context, name),
        };
        let name = match table.written.name_of(node).filter(|_| stem.is_empty()) {
            Some(name) => context[name].to_owned(),
            None if stem == "#loc" => unique.next("#attr".to_owned(), is_reserved),
            None => unique.next(stem, is_reserved),
        };
        table.numbers.insert(node, table.names.len() as u32);
        table.names.push(name);
    }
    definitions
}

/// The text of each alias that is no location's.
fn values(module: &Module, table: &Table, definitions: &[Definition]) -> Result<Vec<String>> {
    let nodes: Vec<_> = definitions.iter().map(|it| it.node).filter(|it| !it.is_place()).collect();
    let room = AtomicIsize::new((MOST_REPEATED_BYTES + module.source().len()) as isize);
    let value = |(index, node): (usize, &Node)| {
        let mut speller = table.speller(&module.context);
        speller.defined = index as u32;
        // The room is that of all threads together.
        let pay = |due: usize| room.fetch_sub(due as isize, Relaxed) >= due as isize;
        Metered::text(speller.nesting(), pay, |f| speller.definition(module, *node, f))
    };
    let values = nodes.par_iter().enumerate().with_min_len(64).map(value);
    values.collect::<Option<_>>().ok_or_else(|| too_tangled(module, table, &nodes))
}

/// Points at the first record of the largest group that all refer to each other.
fn too_tangled(module: &Module, table: &Table, nodes: &[Node]) -> Diagnostic {
    let context = &module.context;
    let record = |node: &Node| match *node {
        Node::Type(ty) => Some((ty, named_record(&context.types, ty)?)),
        _ => None,
    };
    let (cycles, mut sizes) = (type_cycles(context), FxHashMap::<usize, usize>::default());
    let records: Vec<_> = nodes.iter().filter_map(record).collect();
    records.iter().for_each(|(ty, _)| *sizes.entry(cycles[ty.index()]).or_default() += 1);
    let sized = records.iter().rev().map(|(ty, id)| (sizes[&cycles[ty.index()]], *id));
    let message = format!(
        "these records refer to each other too much for the spelling of `{}`, which writes each inside the others",
        table.style.era.name()
    );
    let error = match sized.max_by_key(|it| it.0) {
        Some((size, id)) => Diagnostic::new(Code::TooLarge, context[id].span, message)
            .here(format!("one of a group of {size}")),
        None => Diagnostic::new(Code::TooLarge, Span::default(), message),
    };
    error.with_help(format!(
        "they would repeat over {} MiB of text, or nest over {} deep. `--self-refs` writes each once, \
         with a `!cir.self` that only circlet reads",
        MOST_REPEATED_BYTES >> 20,
        MAX_NESTING / 2
    ))
}
