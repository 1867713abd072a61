//! Cuts that leave every op in place: attributes, locations and comments.

use super::cut::{Cut, each, of_ops};
use crate::dialect::key;
use crate::ir::{Location, Module};
use crate::passes::strip_locations;
use crate::support::diag::Result;

/// One cut for the whole module.
pub fn whole(_: &Module) -> Vec<Cut> {
    vec![Cut::default()]
}

pub fn remove_all_locations(module: &mut Module, _: &[Cut]) -> Result<()> {
    strip_locations(module)
}

pub fn remove_comments(module: &mut Module, _: &[Cut]) -> Result<()> {
    module.comments.clear();
    Ok(())
}

/// Index 0 is the op's own, and the others are those of the arguments of its regions.
pub fn located(module: &Module) -> Vec<Cut> {
    of_ops(module, |op| {
        let args = op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.args());
        let all = [op.location()].into_iter().chain(args.map(|it| it.location()));
        (0..).zip(all).filter(|it| !it.1.is_absent()).map(|it| it.0)
    })
}

pub fn remove_locations(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, cuts, |editor, op, index| {
        let mut args = editor.op(op)?.regions().flat_map(|it| it.blocks()).flat_map(|it| it.args());
        let argument = index.checked_sub(1).and_then(|index| args.nth(index)).map(|it| it.id());
        drop(args);
        match argument {
            Some(argument) => editor.set_argument_location(argument, Location::default()),
            None => editor.set_location(op, Location::default()),
        }
    })
}

/// Past the attributes come the module's name and location.
pub fn module_attributes(module: &Module) -> Vec<Cut> {
    let count = module.all_attributes().count() + 2 * module.headers().count().min(1);
    (0..count).map(|index| Cut { index, ..Cut::default() }).collect()
}

pub fn remove_module_attributes(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    let names: Vec<_> = module.all_attributes().map(|it| it.0.to_owned()).collect();
    for cut in cuts {
        match names.get(cut.index) {
            Some(name) => module.set_attribute(name, None)?,
            None if cut.index == names.len() => module.set_name(None)?,
            None => module.remove_own_locations(),
        }
    }
    Ok(())
}

/// Those that the op's row does not require.
pub fn properties(module: &Module) -> Vec<Cut> {
    of_ops(module, |op| {
        let required = op.opcode().row().map_or(&[][..], |row| &row.required);
        let essential =
            [key::SYM_NAME.any(), key::SYM_TYPE.any(), key::CALLEE.any(), key::OP_NAME.any()];
        let keys = (0..).zip(op.properties().map(|it| it.0));
        keys.filter(move |(_, key)| !required.contains(key) && !essential.contains(key))
            .map(|it| it.0)
    })
}

pub fn remove_properties(module: &mut Module, cuts: &[Cut]) -> Result<()> {
    each(module, cuts, |editor, op, index| {
        let key = editor.op(op)?.properties().nth(index).map(|it| it.0);
        key.map_or(Ok(()), |key| editor.unset(op, key))
    })
}
