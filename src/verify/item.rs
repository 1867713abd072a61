//! Checks one function or global: each op in stages, terminators, and dominance.

use smallvec::SmallVec;

use crate::check::Checker;
use crate::diag::{Code, Diagnostic, Result};
use crate::graph::Dominators;
use crate::ir::{
    Attr, AttrRef, BlockRef, Constraint, Field, OpId, OpRef, Part, RegionRef, Role, Spelling, Type,
    TypeId, ValueRef,
};
use crate::limits::recurse;
use crate::ops::{self, Row, Unknowns};

pub fn check<'m>(
    mut checker: Checker<'m>,
    unknowns: &'m Unknowns,
    item: OpRef<'m>,
) -> Vec<Diagnostic> {
    if !item.is_known() {
        return vec![unknown_op(item)];
    }
    checker.signature = item.signature().filter(|_| item.is("cir.func"));
    let homes = vec![None; item.body.values.len()];
    let mut walk = Walk { checker, unknowns, homes, regions: Vec::new(), found: Vec::new() };
    walk.op(item);
    walk.found
}

struct Walk<'m> {
    checker: Checker<'m>,
    unknowns: &'m Unknowns,
    /// For each value of an open region, the depth of that region and the position of its block.
    homes: Vec<Option<(u32, u32)>>,
    regions: Vec<Position>,
    found: Vec<Diagnostic>,
}

/// Where the walk is in an open region.
struct Position {
    /// `None` if there is only one block.
    dominators: Option<Dominators>,
    block: usize,
    op: Option<OpId>,
}

impl<'m> Walk<'m> {
    fn op(&mut self, op: OpRef<'m>) {
        match ops::row_of(op) {
            Some(row) if !op.data.reported => {
                let checked = self.known_op(op, row);
                self.found.extend(checked.err());
            }
            Some(_) => {}
            None => self.found.push(unknown_op(op)),
        }
        for (index, region) in op.regions().enumerate().filter(|(_, region)| !region.is_empty()) {
            self.checker.parents.push((op, index));
            recurse(|| self.region(op, region));
            self.checker.parents.pop();
        }
    }

    /// A stage that fails silences the later ones, which may rely on it.
    fn known_op(&mut self, op: OpRef<'m>, row: &Row) -> Result<()> {
        if row.shape.symbol != self.regions.is_empty() {
            let place = if row.shape.symbol { "directly in a module" } else { "inside a function" };
            return Err(Diagnostic::new(
                Code::Misplaced,
                op.span(),
                format!("`{}` must be {place}", op.name()),
            ));
        }
        self.checker.check_counts(op)?;
        self.properties(op, row)?;
        op.all_operands().try_for_each(|value| self.dominance(value))?;
        // `cir.eh.dispatch` passes its token on without saying so.
        op.successors().filter(|_| !op.is("cir.eh.dispatch")).try_for_each(|edge| {
            let types = edge.block.args().map(|arg| arg.ty);
            self.checker.require_types(
                edge.span,
                edge.args(),
                types,
                "block argument",
                edge.block.data.span,
            )
        })?;
        if !is_checkable(op) {
            return Ok(());
        }
        // A few ops name a void result, which nothing may use.
        let names_void = |part: &Part| part.types.contains(&Constraint::Exactly(TypeId::VOID));
        let results = op.results().filter(|_| !op.data.shape.results.iter().any(names_void));
        if let Some(void) = results.chain(op.operands()).find(|value| value.ty == TypeId::VOID) {
            return Err(self.checker.wrong_type(
                void,
                "a value cannot be void",
                "a type that has values",
            ));
        }
        self.checker.check_types(op)?;
        (row.def.verify)(&self.checker, op)
    }

    fn properties(&mut self, op: OpRef<'m>, row: &Row) -> Result<()> {
        for unknown in self.unknowns.on(op) {
            let key = unknown.0.what.trim_matches('`').to_owned();
            let warning = super::unchecked(unknown, &format!(" on `{}`", op.name()));
            let known = row.properties.iter().map(|it| it.name);
            self.found.extend(warning.map(|it| it.suggest(&key, known)));
        }
        stated_once(op, row)?;
        for (field, key, value) in op.dictionary_entries() {
            let Some(property) = row.property(key) else { continue };
            let fits = match property.list {
                true => {
                    matches!(value.get(), Attr::Array(_))
                        && value.elements().all(|it| property.kind.accepts(it))
                }
                false => property.kind.accepts(value),
            };
            if !fits {
                let each = if property.list { "an array, each element " } else { "" };
                let message = format!("`{key}` must be {each}{}", property.kind.description());
                return Err(Diagnostic::new(Code::InvalidAttribute, op.field_span(field), message));
            }
        }
        let mut required =
            row.properties.iter().filter(|it| it.required && op.data.spelling == Spelling::Generic);
        match required.find(|property| op.attr(property.name).is_none()) {
            Some(missing) => {
                let message = format!("`{}` requires attribute `{}`", op.name(), missing.name);
                Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message))
            }
            None => Ok(()),
        }
    }

    fn dominance(&self, value: ValueRef<'_>) -> Result<()> {
        let Some((depth, block)) = self.homes[value.id.index()] else { return Ok(()) };
        // Only a name that was defined twice outlives its region, and that has been reported.
        if value.ty == TypeId::UNDETERMINED {
            return Ok(());
        }
        let position = &self.regions[depth as usize];
        let dominates = match &position.dominators {
            Some(tree) if block as usize != position.block => {
                tree.dominates(block as usize, position.block)
            }
            _ => value.data().op < position.op,
        };
        if dominates {
            return Ok(());
        }
        let message = format!("`{}` does not dominate this use", value.name());
        Err(Diagnostic::new(Code::Dominance, value.span(), message)
            .here("can be reached without passing the definition")
            .label(value.definition_span(), "defined here"))
    }

    fn region(&mut self, parent: OpRef<'m>, region: RegionRef<'m>) {
        let depth = self.regions.len() as u32;
        for (index, block) in region.blocks().enumerate() {
            let results = block.ops().flat_map(|op| op.data.results.range());
            for value in block.args().map(|arg| arg.id.index()).chain(results) {
                self.homes[value] = Some((depth, index as u32));
            }
        }
        let dominators = (region.blocks().len() > 1).then(|| Dominators::new(&region.successors()));
        self.regions.push(Position { dominators, block: 0, op: None });
        for (index, block) in region.blocks().enumerate() {
            for op in block.ops() {
                let position = self.regions.last_mut().expect("pushed above");
                (position.block, position.op) = (index, Some(op.id));
                self.op(op);
            }
            let checked = self.block(parent, region, block);
            self.found.extend(checked.err());
        }
        self.regions.pop();
    }

    fn block(&self, parent: OpRef<'_>, region: RegionRef<'_>, block: BlockRef<'_>) -> Result<()> {
        if let Some(void) = block.args().find(|arg| arg.ty == TypeId::VOID) {
            return Err(self.checker.wrong_type(
                void,
                "a value cannot be void",
                "a type that has values",
            ));
        }
        let mut ops = block.ops();
        let last = ops.next_back();
        if let Some(early) = ops.find(|op| op.data.shape.terminator) {
            let message = format!("`{}` must be the last operation in its block", early.name());
            let next = ops.next().or(last).map(OpRef::span).unwrap_or_default();
            return Err(Diagnostic::new(Code::Terminator, early.span(), message)
                .label(next, "this follows it"));
        }
        let entry = region.entry().map(|entry| entry.id);
        let edges: SmallVec<[_; 2]> = last.iter().flat_map(|op| op.successors()).collect();
        if let Some(edge) = edges.iter().find(|edge| Some(edge.block.id) == entry) {
            let message = "the entry block of a region may not have predecessors";
            return Err(Diagnostic::new(Code::Terminator, edge.span, message));
        }
        // A region of one block may leave out a closing `cir.yield` that gives nothing.
        let gives_nothing = parent.results().len() == 0 || parent.is("cir.call");
        let may_fall_off = !parent.is_known()
            || region.blocks().len() == 1 && gives_nothing && !parent.is("cir.func");
        if may_fall_off || last.is_some_and(|op| op.data.shape.terminator || !op.is_known()) {
            return Ok(());
        }
        let span = last.map_or(
            if block.data.span.is_empty() { region.data.span } else { block.data.span },
            OpRef::span,
        );
        let ending = if parent.is("cir.func") { "cir.return" } else { "cir.yield" };
        Err(Diagnostic::new(Code::Terminator, span, "block with no terminator")
            .here("the block ends here")
            .with_help(format!("end it with `{ending}` or a branch")))
    }
}

/// Requires that no property has two places, such as its own and one in a dictionary.
fn stated_once(op: OpRef<'_>, row: &Row) -> Result<()> {
    let mut seen: SmallVec<[(&str, &Field); 8]> = SmallVec::new();
    for field in op.fields() {
        let (name, role) = (field.slot.name, field.slot.role);
        let entries = match role {
            Role::Properties | Role::Attributes => field.term.map(|it| op.context.meaning(it)),
            Role::Property | Role::Element | Role::ArgAttrs | Role::ResultAttrs => None,
            _ => continue,
        };
        let keys = entries.into_iter().flat_map(AttrRef::entries).map(|(key, _)| key);
        let own = match role {
            Role::Properties => None,
            Role::Attributes => Some("attributes"),
            _ => Some(name),
        };
        // A list has a field for each element.
        let is_list = matches!(role, Role::Element | Role::ArgAttrs);
        for name in own.into_iter().chain(keys.filter(|key| row.knows(key))) {
            match seen.iter().find(|it| it.0 == name) {
                None => seen.push((name, field)),
                Some((_, first)) if is_list && first.slot.role == role => {}
                Some((_, first)) => {
                    let message = format!("`{name}` is given twice");
                    return Err(Diagnostic::new(
                        Code::InvalidAttribute,
                        op.field_span(field),
                        message,
                    )
                    .label(op.field_span(first), "first given here"));
                }
            }
        }
    }
    Ok(())
}

/// Whether nothing about the op is unknown or reported already.
fn is_checkable(op: OpRef<'_>) -> bool {
    let is_known = |value: ValueRef<'_>| {
        !matches!(op.context[value.ty], Type::Unknown(_) | Type::Undetermined)
    };
    let is_sound = |value: AttrRef<'_>| match value.get() {
        Attr::Undetermined | Attr::Type(TypeId::UNDETERMINED) => false,
        Attr::Unknown(_) => !op.is("cir.const"),
        _ => true,
    };
    let in_place = op.fields().iter().filter_map(|it| Some(op.context.meaning(it.term?)));
    op.operands().chain(op.results()).all(is_known)
        && in_place.chain(op.dictionary_entries().map(|(.., value)| value)).all(is_sound)
}

fn unknown_op(op: OpRef<'_>) -> Diagnostic {
    let name = op.name();
    let message = format!("unknown op `{name}` is kept but not checked");
    Diagnostic::new(Code::Unchecked, op.field_span(&op.fields()[0]), message)
        .suggest(name, ops::names())
}
