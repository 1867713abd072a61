//! The instructions of one function, in as much detail as following addresses needs.

use pest::iterators::{Pair, Pairs};
use rustc_hash::FxHashMap;

use super::cutter::{attachments, from_each, leading_name, span_in};
use super::grammar::{Rule, read};
use super::machine::MachineTypes;
use crate::ir::TypeId;
use crate::support::diag::{Code, Diagnostic, Result};
use crate::support::limits::recurse;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand<'s> {
    /// With its `%`.
    Local(&'s str),
    /// With its `@`.
    Global(&'s str),
    Int(i128),
    /// Indexes [`Body::constant_geps`].
    Gep(usize),
    /// `null`, `undef` or `poison`.
    Nothing,
    Other,
}

pub struct Gep<'s> {
    pub source: TypeId,
    pub base: Operand<'s>,
    pub indices: Vec<Operand<'s>>,
    pub in_bounds: bool,
}

/// A read or a write.
#[derive(Clone, Copy)]
pub struct Transfer<'s> {
    pub ty: TypeId,
    pub ty_text: &'s str,
    pub address: Operand<'s>,
    /// `None` for a read.
    pub stored: Option<Operand<'s>>,
    pub location: Option<&'s str>,
    pub tbaa: Option<&'s str>,
}

/// An atomic update, or a call of `memcpy` or its like.
pub struct Compound<'s> {
    pub name: &'s str,
    /// The read, if there is one, and then the write.
    pub transfers: Vec<Transfer<'s>>,
    /// How many bytes each of them moves. `None` if that is one value.
    pub length: Option<Operand<'s>>,
    pub operands: Vec<Operand<'s>>,
}

pub enum Op<'s> {
    /// A load or store.
    Transfer(Transfer<'s>),
    Compound(Compound<'s>),
    Gep(Gep<'s>),
    Alloca(TypeId),
    /// `ty` is the operand's.
    Cast {
        kind: &'s str,
        ty: TypeId,
        value: Operand<'s>,
        result: TypeId,
    },
    Arithmetic {
        operator: &'s str,
        ty: TypeId,
        left: Operand<'s>,
        right: Operand<'s>,
    },
    /// A `phi` or `select` of pointers or indices.
    Choice(Vec<Operand<'s>>),
    /// `argument` is the first one, if that is a global.
    Other {
        callee: Option<&'s str>,
        argument: Option<&'s str>,
        locals: Vec<&'s str>,
    },
}

pub struct Instruction<'s> {
    pub text: &'s str,
    pub op: Op<'s>,
}

/// What a debug record says of a value.
#[derive(Clone, Copy)]
pub struct Binding<'s> {
    /// A reference to the `DILocalVariable`.
    pub variable: &'s str,
    /// The value is the variable's address, and not its contents.
    pub is_address: bool,
    /// Where the part of the variable that is meant starts, in bytes.
    pub offset: u64,
}

#[derive(Default)]
pub struct Body<'s> {
    pub instructions: Vec<Instruction<'s>>,
    pub constant_geps: Vec<Gep<'s>>,
    pub bindings: FxHashMap<&'s str, Vec<Binding<'s>>>,
    /// Some variable lives in values rather than in memory, so the code has been optimised.
    pub has_promoted_variables: bool,
    definitions: FxHashMap<&'s str, usize>,
    constants_by_text: FxHashMap<&'s str, usize>,
}

impl<'s> Body<'s> {
    pub fn read(source: &str, text: &'s str, types: &mut MachineTypes<'s>) -> Result<Self> {
        let mut body = Self::default();
        for text in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let mut parts = read(Rule::instruction, text).into_iter().flatten();
            let (result, op) = match (parts.next(), parts.next()) {
                (Some(result), Some(op)) => (Some(result.as_str()), op),
                (Some(op), None) => (None, op),
                _ => {
                    let message = "expected a type and an address in this load or store";
                    return Err(Diagnostic::new(Code::Syntax, span_in(source, text), message));
                }
            };
            if op.as_rule() == Rule::debug_record {
                body.debug_record(op.into_inner());
            } else if let Some(op) = body.op(text, op, types).filter(|_| !is_debug_record(text)) {
                body.definitions.extend(result.map(|name| (name, body.instructions.len())));
                body.instructions.push(Instruction { text, op });
            }
        }
        Ok(body)
    }

    /// Each computed address that is stored, returned or given to a call.
    pub fn passed_on(&mut self, types: &mut MachineTypes<'s>) -> Vec<Operand<'s>> {
        // pest goes through all the rest of a line for each.
        const MOST_CONSTANTS: usize = 16;
        let (mut passed, mut constants) = (Vec::new(), Vec::new());
        for Instruction { text, op } in &self.instructions {
            match op {
                Op::Transfer(transfer) => passed.extend(transfer.stored),
                Op::Other { locals, .. } if !text.contains("= icmp ") => {
                    passed.extend(locals.iter().map(|name| Operand::Local(name)));
                    let starts = text.match_indices("getelementptr").take(MOST_CONSTANTS);
                    constants.extend(
                        starts.filter_map(|(at, _)| read(Rule::constant_gep, &text[at..])?.next()),
                    );
                }
                _ => {}
            }
        }
        passed.extend(constants.into_iter().map(|pair| self.operand(pair, types)));
        passed.retain(|it| {
            matches!(it, Operand::Gep(_))
                || matches!(self.defining_op(*it), Some(Op::Gep(_) | Op::Choice(_)))
        });
        passed
    }

    /// The index of the instruction that computes a value.
    pub fn definition(&self, value: Operand) -> Option<usize> {
        let Operand::Local(name) = value else { return None };
        self.definitions.get(name).copied()
    }

    pub fn defining_op(&self, value: Operand) -> Option<&Op<'s>> {
        self.definition(value).map(|index| &self.instructions[index].op)
    }

    fn op(
        &mut self,
        line: &'s str,
        pair: Pair<'s, Rule>,
        types: &mut MachineTypes<'s>,
    ) -> Option<Op<'s>> {
        let (rule, start) = (pair.as_rule(), pair.as_span().start());
        let mut parts = pair.into_inner();
        Some(match rule {
            Rule::load | Rule::store => {
                let ty = parts.next()?;
                let ty_text = ty.as_str().trim_end();
                let stored = (rule == Rule::store).then(|| parts.next()).flatten();
                let stored = stored.map(|value| self.operand(value, types));
                let address = self.operand(parts.nth(1)?, types);
                let (location, tbaa) = location_and_tag(line);
                let ty = types.convert(ty);
                Op::Transfer(Transfer { ty, ty_text, address, stored, location, tbaa })
            }
            Rule::atomicrmw | Rule::cmpxchg | Rule::byte_call => {
                Op::Compound(self.compound(line, rule, parts, types)?)
            }
            Rule::gep => Op::Gep(self.gep(parts, types)?),
            Rule::alloca => Op::Alloca(types.convert(parts.next()?)),
            Rule::cast => Op::Cast {
                kind: parts.next()?.as_str(),
                ty: types.convert(parts.next()?),
                value: self.operand(parts.next()?, types),
                result: parts.next().map_or(TypeId::UNDETERMINED, |ty| types.convert(ty)),
            },
            Rule::arithmetic => Op::Arithmetic {
                operator: parts.next()?.as_str(),
                ty: types.convert(parts.next()?),
                left: self.operand(parts.next()?, types),
                right: self.operand(parts.next()?, types),
            },
            Rule::choice => Op::Choice(parts.map(|value| self.operand(value, types)).collect()),
            _ => other(&line[start..]),
        })
    }

    fn compound(
        &mut self,
        line: &'s str,
        rule: Rule,
        mut parts: Pairs<'s, Rule>,
        types: &mut MachineTypes<'s>,
    ) -> Option<Compound<'s>> {
        let (location, tbaa) = location_and_tag(line);
        let first = parts.peek()?.as_str();
        let (mut stated_types, mut operands) = (Vec::new(), Vec::new());
        while let Some(ty) = parts.find(|part| part.as_rule() == Rule::r#type) {
            let value = parts.find(|part| part.as_rule() != Rule::attribute)?;
            stated_types.push(ty);
            operands.push(self.operand(value, types));
        }
        let (address, source) = (operands[0], operands[1]);
        let (name, read, length) = match rule {
            Rule::atomicrmw => ("atomicrmw", Some(address), None),
            Rule::cmpxchg => ("cmpxchg", Some(address), None),
            _ => (first, Some(source).filter(|_| !first.contains("memset")), Some(operands[2])),
        };
        let value_type = stated_types.swap_remove(1);
        let (ty_text, ty) = match length {
            Some(_) => ("i8", TypeId::U8),
            None => (value_type.as_str().trim_end(), types.convert(value_type)),
        };
        let write = Transfer { ty, ty_text, address, stored: Some(Operand::Other), location, tbaa };
        let read = read.map(|address| Transfer { address, stored: None, ..write });
        Some(Compound {
            name,
            transfers: read.into_iter().chain([write]).collect(),
            length,
            operands,
        })
    }

    fn gep(&mut self, mut parts: Pairs<'s, Rule>, types: &mut MachineTypes<'s>) -> Option<Gep<'s>> {
        let in_bounds = parts.peek()?.as_rule() == Rule::in_bounds;
        let source = types.convert(parts.find(|part| part.as_rule() == Rule::r#type)?);
        let mut values = parts.skip(1).step_by(2).map(|value| self.operand(value, types));
        Some(Gep { source, base: values.next()?, indices: values.collect(), in_bounds })
    }

    fn operand(&mut self, pair: Pair<'s, Rule>, types: &mut MachineTypes<'s>) -> Operand<'s> {
        let text = pair.as_str().trim_end();
        match pair.as_rule() {
            Rule::local => Operand::Local(text),
            Rule::global => Operand::Global(text),
            Rule::integer => text.parse().map_or(Operand::Other, Operand::Int),
            Rule::constant_gep => {
                if let Some(index) = self.constants_by_text.get(text) {
                    return Operand::Gep(*index);
                }
                let Some(gep) = recurse(|| self.gep(pair.into_inner(), types)) else {
                    return Operand::Other;
                };
                self.constants_by_text.insert(text, self.constant_geps.len());
                self.constant_geps.push(gep);
                Operand::Gep(self.constant_geps.len() - 1)
            }
            _ if matches!(text, "null" | "undef" | "poison") => Operand::Nothing,
            _ => Operand::Other,
        }
    }

    fn debug_record(&mut self, parts: Pairs<'s, Rule>) {
        // Only so many variables are heard about one value, which keeps the work linear.
        const MOST_BINDINGS: usize = 16;
        let parts: Vec<_> = parts.map(|part| part.as_str().trim_end()).collect();
        let [kind, ty, value, variable, expression, rest @ ..] = &parts[..] else { return };
        self.has_promoted_variables |= *kind != "declare";
        let Some((dereferences, offset)) = read_expression(expression) else { return };
        let mut bind = |ty: &str, value: &'s str, is_address| {
            if value.starts_with('%') && (ty.starts_with("ptr") || ty.ends_with('*')) {
                let known = self.bindings.entry(value).or_default();
                let is_new = known.iter().all(|known| known.variable != *variable);
                if is_new && known.len() < MOST_BINDINGS {
                    known.push(Binding { variable, is_address, offset });
                }
            }
        };
        match *kind {
            "declare" if dereferences => {}
            "declare" => bind(ty, value, true),
            _ => bind(ty, value, dereferences),
        }
        // An assignment also names the memory that the variable lives in.
        if let [_, ty, address, ""] = rest {
            bind(ty, address, true);
        }
    }
}

/// An operation of which only the names matter.
fn other(operation: &str) -> Op<'_> {
    let call = from_each(b'@', operation).find_map(|rest| {
        let name = leading_name(rest)?;
        Some((name, rest[name.len()..].strip_prefix('(')?))
    });
    let argument = call.and_then(|(_, arguments)| {
        let first = arguments.strip_prefix("ptr")?;
        let value = &first[first.find(['@', '%', ',', ')'])?..];
        value.starts_with('@').then(|| leading_name(value))?
    });
    let locals = from_each(b'%', operation).filter_map(leading_name).collect();
    Op::Other { callee: call.map(|(name, _)| name), argument, locals }
}

/// One whose operand the grammar does not read, such as a list of values, uses nothing.
fn is_debug_record(line: &str) -> bool {
    line.starts_with("#dbg_") || line.contains("@llvm.dbg.")
}

/// The `!dbg` and `!tbaa` that end an instruction.
fn location_and_tag(line: &str) -> (Option<&str>, Option<&str>) {
    (attachments(line, "!dbg ").next(), attachments(line, "!tbaa ").next())
}

/// Whether the operations of a `DIExpression` dereference the value, and the byte offset of the
/// fragment they describe. `None` if they do anything else.
pub fn read_expression(operations: &str) -> Option<(bool, u64)> {
    let words: Vec<_> = operations.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
    let rest = words.strip_prefix(&["DW_OP_deref"]);
    let offset = match rest.unwrap_or(&words) {
        [] => 0,
        ["DW_OP_LLVM_fragment", bits, _] => bits.parse::<u64>().ok()? / 8,
        _ => return None,
    };
    Some((rest.is_some(), offset))
}
