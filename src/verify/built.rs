//! Checks that an op which was built or changed has text that would be read as that op.

use crate::dialect::rows::arithmetic::check_wrap_flags;
use crate::dialect::{self, key};
use crate::ir::{OpRef, Opcode, Spelling};
use crate::support::diag::{Code, Diagnostic, Result};

pub fn check(op: OpRef<'_>) -> Result<()> {
    if op.data.spelling != Spelling::None {
        return Ok(());
    }
    check_wrap_flags(op)?;
    let problem = if op.is_known() { None } else { of_unknown_op(op) };
    match problem.or_else(|| of_unknown_attributes(op)) {
        Some(why) => Err(Diagnostic::new(Code::InvalidAttribute, op.span(), why)),
        None => Ok(()),
    }
}

fn of_unknown_op(op: OpRef<'_>) -> Option<String> {
    let name = op.name();
    let is_plain = |it: u8| it.is_ascii_graphic() && !b"\"\\".contains(&it);
    if name.is_empty() || !name.bytes().all(is_plain) {
        return Some(format!("an unknown op needs an `op_name` such as `my.op`, not {name:?}"));
    }
    if name == "builtin.module" || dialect::meanings(name).generic() != Opcode::Unknown {
        return Some(format!("`{name}` is known, and cannot be the name of an unknown op"));
    }
    let is_own = |key| key == key::OP_NAME.any() || key::is_rest(key);
    let foreign = op.stored().map(|(_, it)| it.key).find(|it| !is_own(*it));
    let foreign = foreign.or(op.signature().map(|_| key::FUNCTION_TYPE.any()))?.name();
    Some(format!("an unknown op can have `{foreign}` only among its `other_attributes`"))
}

fn of_unknown_attributes(op: OpRef<'_>) -> Option<String> {
    [key::OTHER_ATTRIBUTES, key::OTHER_PROPERTIES].into_iter().find_map(|rest| {
        let (mut entries, rest) = (op.get(rest)?.entries().peekable(), rest.any().name());
        if entries.peek().is_none() {
            return Some(format!("`{rest}` must be a dictionary that has an entry"));
        }
        let row = op.opcode().row()?;
        let (name, _) = entries.find(|(name, _)| row.key_named(name).is_some())?;
        Some(format!("`{name}` is a property of `{}`, and cannot be among its `{rest}`", op.name()))
    })
}
