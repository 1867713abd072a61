//! Checks one function or global: each op in stages, terminators, and dominance.

use super::built;
use super::member_names::Access;
use crate::dialect::advice::values_of;
use crate::dialect::{self, Checker, Constraint, Part, Row, Traits, Unknown, Unknowns, key};
use crate::ir::{
    AnyKey, Attr, AttrRef, Bearing, BlockRef, Context, EdgeRef, OpRef, Opcode, RegionRef, Source,
    Type, TypeId, ValueRef,
};
use crate::support::diag::{Code, Diagnostic, Result, Span};
use crate::support::graph::Dominators;
use crate::support::limits::{MAX_NESTING, recurse};

pub fn check<'m>(
    mut checker: Checker<'m>,
    unknowns: &'m Unknowns,
    item: OpRef<'m>,
    accesses: &mut Vec<Access<'m>>,
) -> Vec<Diagnostic> {
    if !item.is_known() && !item.is_spoilt() {
        // The reports still look inside, and count on each op having its parts.
        let known = item.walk().filter(|op| op.is_known() && !op.data.reported);
        let incomplete = known.filter_map(|op| {
            let checked = checker.check_counts(op).and_then(|()| require_properties(op));
            Some(checked.err()?.about(op))
        });
        return [unknown_op(item)].into_iter().chain(incomplete).collect();
    }
    checker.signature = item.signature();
    let homes = vec![None; item.body.values.len()];
    let mut walk =
        Walk { checker, unknowns, accesses, homes, regions: Vec::new(), found: Vec::new() };
    walk.op(item);
    if item.body.is_misshapen {
        let follows = [Code::Terminator, Code::Misplaced, Code::Dominance];
        walk.found.retain(|it| !follows.contains(&it.code));
    }
    // An op that could not be read may be the label.
    let is_of_label = |it: &Diagnostic| it.code == Code::UndefinedLabel;
    if walk.found.iter().any(is_of_label) && item.walk().any(OpRef::is_spoilt) {
        walk.found.retain(|it| !is_of_label(it));
    }
    walk.found
}

struct Walk<'m, 'a> {
    checker: Checker<'m>,
    unknowns: &'m Unknowns,
    accesses: &'a mut Vec<Access<'m>>,
    /// By value, for those of the open regions.
    homes: Vec<Option<Home>>,
    regions: Vec<Position>,
    found: Vec<Diagnostic>,
}

/// Where the walk is in an open region.
struct Position {
    /// `None` if there is only one block.
    dominators: Option<Dominators>,
    block: u32,
    /// Counting from 1.
    op: u32,
}

/// Where a value is defined: its region's depth, its block's position, and its op's or 0.
#[derive(Clone, Copy)]
struct Home {
    depth: u32,
    block: u32,
    op: u32,
}

impl<'m> Walk<'m, '_> {
    fn op(&mut self, op: OpRef<'m>) {
        // Another dialect's module has symbols of its own, which circlet cannot see.
        let row = op.opcode().row();
        let is_symbol = row.is_some_and(|it| it.shape.traits.contains(Traits::SYMBOL));
        if is_symbol && op.parent().is_some_and(|it| !it.is_known()) {
            return;
        }
        match row {
            Some(row) if !op.data.reported => {
                if let Err(error) = self.known_op(op, row) {
                    self.found.push(error.about(op));
                }
            }
            Some(_) => {}
            None if op.is_spoilt() => {}
            None => self.found.push(unknown_op(op)),
        }
        for (index, region) in op.regions().enumerate().filter(|(_, region)| !region.is_empty()) {
            // The parser has this limit too.
            if op.body.edited && self.regions.len() > MAX_NESTING {
                return self.found.push(Diagnostic::too_deep(op.span(), "regions").about(op));
            }
            self.checker.parents.push((op, index));
            recurse(|| self.region(op, region));
            self.checker.parents.pop();
        }
    }

    /// A stage that fails silences the later ones, which may rely on it.
    fn known_op(&mut self, op: OpRef<'m>, row: &Row) -> Result<()> {
        let is_symbol = row.shape.traits.contains(Traits::SYMBOL);
        if is_symbol != self.regions.is_empty() {
            let place = if is_symbol { "directly in a module" } else { "inside a function" };
            return Err(Diagnostic::new(
                Code::Misplaced,
                op.span(),
                format!("`{}` must be {place}", op.name()),
            ));
        }
        if row.shape.traits.contains(Traits::RETIRED) {
            let message =
                format!("`{:?}` is only an older spelling, and cannot be built", op.opcode());
            return Err(Diagnostic::new(Code::Unsupported, op.span(), message));
        }
        built::check(op)?;
        self.checker.check_counts(op)?;
        self.properties(op, row)?;
        op.all_operands().try_for_each(|value| self.dominance(value))?;
        // `cir.eh.dispatch` passes its token on without saying so.
        if !op.data.successors().is_empty() && !op.is(Opcode::EhDispatch) {
            op.successors().try_for_each(|edge| self.edge(edge))?;
        }
        let (mut has_void, mut has_unknown) = (false, false);
        op.operands().chain(op.results()).for_each(|value| {
            has_void |= value.ty == TypeId::VOID;
            has_unknown |= matches!(op.context[value.ty], Type::Unknown(_) | Type::Undetermined);
        });
        let is_unknown = |value: AttrRef<'_>| matches!(value.get(), Attr::Unknown(_));
        if has_unknown || op.is(Opcode::Const) && op.get(key::VALUE).is_some_and(is_unknown) {
            return Ok(());
        }
        if has_void {
            // A few ops name a void result, which nothing may use.
            let names_void = |part: &Part| part.types.contains(&Constraint::Exactly(TypeId::VOID));
            let results = op.results().filter(|_| !row.shape.results.iter().any(names_void));
            self.require_no_void(results.chain(op.operands()))?;
        }
        self.checker.check_types(op)?;
        (row.def.verify)(&self.checker, op)?;
        self.accesses.extend(Access::of(op));
        Ok(())
    }

    fn edge(&self, edge: EdgeRef<'m>) -> Result<()> {
        let types = edge.block.args().map(|arg| arg.ty);
        if self.checker.have_types(edge.args(), types.clone()) {
            return Ok(());
        }
        let (at, origin) = (edge.span(), edge.block.data.span);
        let checked = self.checker.require_types(at, edge.args(), types, "block argument", origin);
        checked.map_err(|error| error.or_help(how_to_branch(self.checker.context, edge.block)))
    }

    fn require_no_void<'v>(&self, mut values: impl Iterator<Item = ValueRef<'v>>) -> Result<()> {
        let void = values.find(|value| value.ty == TypeId::VOID);
        let error =
            |it| self.checker.wrong_type(it, "a value cannot be void", "a type that has values");
        void.map(error).map_or(Ok(()), Err)
    }

    fn properties(&mut self, op: OpRef<'m>, row: &Row) -> Result<()> {
        for unknown in self.unknowns.on(op) {
            let key = unknown.0.what.trim_matches('`').to_owned();
            let warning = unchecked(unknown, &format!(" on `{}`", op.name()));
            let known = row.keys.iter().map(|it| it.name());
            self.found.extend(warning.map(|it| it.suggest(&key, known)));
        }
        require_properties(op)?;
        // The parser gives an op only the properties of its row.
        let is_foreign = |key: &AnyKey| {
            !(key::is_rest(*key) || row.keys.contains(key)) || key.0.bearing == Bearing::Spelling
        };
        let mut keys = op.stored().map(|(_, property)| property.key);
        match op.body.edited.then(|| keys.find(is_foreign)).flatten() {
            Some(key) => {
                let message = format!("`{}` has no property `{}`", op.name(), key.name());
                Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message))
            }
            None => Ok(()),
        }
    }

    fn dominance(&self, value: ValueRef<'_>) -> Result<()> {
        // Such a value has been reported, or an unknown op seems to define it.
        if value.ty == TypeId::UNDETERMINED || value.data().source == Source::Unknown {
            return Ok(());
        }
        let dominates = self.homes[value.id.index()].is_some_and(|home| {
            let position = &self.regions[home.depth as usize];
            match &position.dominators {
                Some(tree) if home.block != position.block => {
                    tree.dominates(home.block as usize, position.block as usize)
                }
                _ => home.op < position.op,
            }
        });
        if dominates {
            return Ok(());
        }
        let message = format!("`{}` does not dominate this use", value.name());
        Err(Diagnostic::new(Code::Dominance, value.span(), message)
            .here("can be reached without passing the definition")
            .label(value.definition_span(), "defined here")
            .with_help(
                "define it earlier, or pass it on as a block's argument or through a `cir.alloca`",
            ))
    }

    /// Gives each value that a region defines its home, or with no depth takes that away.
    fn house(&mut self, region: RegionRef<'_>, depth: Option<u32>) {
        for (block, data) in (0..).zip(region.blocks()) {
            let home = |op| depth.map(|depth| Home { depth, block, op });
            data.data.args.iter().for_each(|arg| self.homes[arg.value.index()] = home(0));
            for (number, op) in (1..).zip(data.ops()) {
                self.homes[op.data.results().range()].fill(home(number));
            }
        }
    }

    fn region(&mut self, parent: OpRef<'m>, region: RegionRef<'m>) {
        self.house(region, Some(self.regions.len() as u32));
        let dominators = (region.blocks().len() > 1).then(|| Dominators::new(&region.successors()));
        self.regions.push(Position { dominators, block: 0, op: 0 });
        for (index, block) in (0..).zip(region.blocks()) {
            for (number, op) in (1..).zip(block.ops()) {
                let position = self.regions.last_mut().expect("pushed above");
                (position.block, position.op) = (index, number);
                self.op(op);
            }
            let checked = self.block(parent, region, block);
            self.found.extend(checked.err());
        }
        self.regions.pop();
        // The parser lets no name outlive its region, but an edit may.
        if parent.body.edited {
            self.house(region, None);
        }
    }

    fn block(&self, parent: OpRef<'_>, region: RegionRef<'_>, block: BlockRef<'_>) -> Result<()> {
        self.require_no_void(block.args())?;
        let mut ops = block.ops();
        let last = ops.next_back();
        if let Some(early) = ops.find(|op| op.has_trait(Traits::TERMINATOR)) {
            let Some(next) = ops.next().or(last).filter(|it| !it.is_spoilt()) else {
                return Ok(());
            };
            let message = format!("`{}` must be the last operation in its block", early.name());
            return Err(Diagnostic::new(Code::Terminator, early.span(), message)
                .label(next.span(), "this follows it")
                .with_help("remove what follows it, or start a new block there with `^name:`"));
        }
        let entry = region.entry().map(|entry| entry.id);
        if let Some(op) = last.filter(|op| !op.data.reported && !op.data.successors().is_empty()) {
            if let Some(edge) = op.successors().find(|edge| Some(edge.block.id) == entry) {
                let message = "the entry block of a region may not have predecessors";
                return Err(Diagnostic::new(Code::Terminator, edge.span(), message));
            }
            if let Some(edge) = op.successors().find(|it| it.block.data.parent != Some(region.id)) {
                let message = "a branch must lead to a block of its own region";
                return Err(Diagnostic::new(Code::UndefinedBlock, edge.span(), message));
            }
        }
        if !parent.is_known()
            || last.is_some_and(|op| op.has_trait(Traits::TERMINATOR) || !op.is_known())
        {
            return Ok(());
        }
        let span = last.map_or(
            if block.data.span.is_empty() { region.data.span } else { block.data.span },
            OpRef::span,
        );
        let ending = if parent.is(Opcode::Func) { "cir.return" } else { "cir.yield" };
        Err(Diagnostic::new(Code::Terminator, span, "block with no terminator")
            .here("the block ends here")
            .with_help(format!("end it with `{ending}` or a branch")))
    }
}

fn require_properties(op: OpRef<'_>) -> Result<()> {
    let mut required = op.opcode().row().into_iter().flat_map(|row| &row.required);
    let missing = required.find(|it| it.0.bearing != Bearing::Spelling && !op.has(**it));
    missing.map_or(Ok(()), |missing| {
        let message = format!("`{}` requires attribute `{}`", op.name(), missing.name());
        Err(Diagnostic::new(Code::InvalidAttribute, op.span(), message))
    })
}

fn how_to_branch(context: &Context, block: BlockRef<'_>) -> Option<String> {
    let (label, types) = (block.label()?, block.args().map(|it| it.ty));
    Some(match types.len() {
        0 => format!("pass nothing, or give the block arguments: `{label}(%name: !type):`"),
        _ => format!("write `{label}({})`", values_of(context, types)),
    })
}

fn unknown_op(op: OpRef<'_>) -> Diagnostic {
    if let Err(error) = built::check(op) {
        return error.about(op);
    }
    let name = op.name();
    let message = format!("unknown op `{name}` is kept but not checked");
    let warning = Diagnostic::new(
        Code::Unchecked,
        op.fields().first().map_or(op.span(), |name| op.field_span(name)),
        message,
    );
    dialect::suggest_op(warning, op)
}

/// The warning for an unknown attribute, unless the parser has given it.
pub fn unchecked((unknown, span): (Unknown, Span), place: &str) -> Option<Diagnostic> {
    let message = || format!("unknown attribute {}{place} is kept but not checked", unknown.what);
    (!unknown.reported).then(|| Diagnostic::new(Code::Unchecked, span, message()))
}
