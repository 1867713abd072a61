//! Takes the addresses of variables out of the pointer variables, scopes and block arguments that
//! they pass through, so that each use of a variable can be seen from its alloca.

use crate::analysis::{Table, derivation, plain_scope};
use crate::ir::{Editor, OpId, OpRef, Opcode, ValueId};
use crate::passes::mem2reg::promote;
use crate::passes::pass::PassContext;
use crate::passes::rewrite::{Incoming, Replacements, dissolve, stop_passing};
use crate::support::diag::Result;

/// Tells whether anything has changed.
pub fn expose(editor: &mut Editor<'_>, slots: &[OpId], context: &PassContext) -> Result<bool> {
    let Carriers { variables, scopes, arguments } = Carriers::find(editor.root(), slots);
    promote(editor, &variables, context)?;
    let mut has_changed = variables.iter().any(|it| editor.op(*it).is_err());
    // From the outside in, so that each op moves once.
    for &scope in scopes.iter().rev() {
        if let Some(block) = editor.op(scope).ok().and_then(plain_scope).map(|it| it.id()) {
            dissolve(editor, block, scope)?;
            has_changed = true;
        }
    }
    Ok(has_changed | (!arguments.is_empty() && forward(editor, &arguments)?))
}

/// What may pass on an address in one of the slots.
#[derive(Default)]
struct Carriers {
    variables: Vec<OpId>,
    scopes: Vec<OpId>,
    arguments: Vec<ValueId>,
}

impl Carriers {
    /// One walk in the order of the text finds those that matter: it misses only what a loop carries.
    fn find(function: OpRef<'_>, slots: &[OpId]) -> Self {
        let (mut leads_there, mut holds) =
            (Table::<ValueId, bool>::default(), Table::<ValueId, bool>::default());
        slots.iter().for_each(|it| leads_there[function.at(*it).result().id()] = true);
        let mut found = Self::default();
        for op in function.walk().filter(|op| op.is_known()) {
            for (given, argument) in op.successors().flat_map(|it| it.args().zip(it.block().args()))
            {
                if leads_there[given.id()]
                    && !std::mem::replace(&mut leads_there[argument.id()], true)
                {
                    found.arguments.push(argument.id());
                }
            }
            let Some(first) = op.operands().next().filter(|it| leads_there[it.id()]) else {
                continue;
            };
            match op.opcode() {
                Opcode::Load => leads_there[op.result().id()] = holds[first.id()],
                Opcode::Store => {
                    let address = op.operand("addr");
                    if let Some(variable) = address.defining_op().filter(|it| it.is(Opcode::Alloca))
                        && !std::mem::replace(&mut holds[address.id()], true)
                    {
                        leads_there[address.id()] = true;
                        found.variables.push(variable.id());
                    }
                }
                Opcode::Yield => {
                    if let Some(scope) =
                        op.parent().filter(|it| it.is(Opcode::Scope) && it.results().len() > 0)
                    {
                        leads_there[scope.result().id()] = true;
                        found.scopes.push(scope.id());
                    }
                }
                _ if derivation(op).is_some() => leads_there[op.result().id()] = true,
                _ => {}
            }
        }
        found
    }
}

/// Removes those of the arguments that are always given one value. Tells whether there were any.
fn forward(editor: &mut Editor<'_>, arguments: &[ValueId]) -> Result<bool> {
    let (mut incoming, mut branches) = (Table::default(), Vec::new());
    for op in editor.root().walk().filter(|op| op.successors().len() > 0) {
        Incoming::note(&mut incoming, op, |_| true);
        branches.push(op.id());
    }
    let (mut replacements, mut is_forwarded) = (Replacements::default(), Table::default());
    for &argument in arguments {
        if let Incoming::Only(value) = incoming[argument] {
            // In a loop that never runs, the value may come from the argument's own block.
            let is_earlier =
                editor.value(replacements.last(value))?.block() != editor.value(argument)?.block();
            is_forwarded[argument] = is_earlier && replacements.insert(argument, value);
        }
    }
    stop_passing(editor, &branches, |it| is_forwarded[it])?;
    let forwarded: Vec<_> = arguments.iter().copied().filter(|it| is_forwarded[*it]).collect();
    for &argument in forwarded.iter().rev() {
        editor.replace_uses(argument, replacements.last(argument))?;
        editor.erase_argument(argument)?;
    }
    Ok(!forwarded.is_empty())
}
