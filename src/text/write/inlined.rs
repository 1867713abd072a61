//! Writes a callee's body in the place of a call: in a `cir.scope` that gives the call's result,
//! with fresh names, and with the call's location at the outer end of each of its own.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::writer::Writer;
use crate::dialect::Traits;
use crate::dialect::key;
use crate::ir::Opcode;
use crate::ir::{Module, OpRef, Quoted, Role, ValueRef};
use crate::support::diag::Source;
use crate::text::syntax::call_stack;

/// The calls to inline, and how to spell what that adds.
pub struct Inlining<'m> {
    /// By the position of the call.
    callees: FxHashMap<u32, OpRef<'m>>,
    positions: Option<Source<'m>>,
    /// Starts every new name. Followed by a digit, it starts no name of the input.
    prefix: String,
    /// The input writes `cir.alloca T, P, ["name"]`, and 2023's `cir.ptr <T>`.
    typed_allocas: bool,
    bare_pointers: bool,
}

impl<'m> Inlining<'m> {
    pub fn new(module: &'m Module, positions: Option<Source<'m>>) -> Self {
        let spellings = || module.context.terms().map(|(term, _)| module.context.spelling(term));
        let length_taken = |text: &str| {
            let name = text.strip_prefix(['%', '^', '"'])?;
            let rest = name.trim_start_matches('i');
            rest.starts_with(|it: char| it.is_ascii_digit()).then_some(name.len() - rest.len())
        };
        let mut allocas = module.items().flat_map(OpRef::walk).filter(|op| op.is(Opcode::Alloca));
        Self {
            callees: FxHashMap::default(),
            positions,
            prefix: "i".repeat(1 + spellings().filter_map(length_taken).max().unwrap_or(0)),
            typed_allocas: allocas.next().is_some_and(|op| op.has(key::ALLOCA_TYPE)),
            bare_pointers: spellings().any(|text| text.starts_with("cir.ptr")),
        }
    }

    pub fn add(&mut self, call: OpRef<'_>, callee: OpRef<'m>) {
        self.callees.insert(call.data.span.start, callee);
    }

    pub fn is_empty(&self) -> bool {
        self.callees.is_empty()
    }
}

/// What is being inlined into the current function.
#[derive(Default)]
pub struct Expansion {
    /// Outermost first.
    frames: Vec<Frame>,
    /// How many calls have been expanded.
    count: usize,
    /// Where the function's first op goes in the text, and its depth.
    entry: Option<(usize, usize)>,
    /// The callees' allocas. They go there, since a call may be in a loop.
    allocas: String,
}

struct Frame {
    /// Such as `i3`.
    name: String,
    /// The names of the call's arguments, by the index of the parameter's value.
    arguments: FxHashMap<usize, String>,
    /// The call's stack of locations, innermost first.
    callers: Vec<String>,
    /// The depth of the callee's own blocks, where a return is just a yield.
    depth: usize,
    /// The result's type, and a pointer to it.
    result: Option<[String; 2]>,
    returns_early: bool,
}

impl<'m> Writer<'m> {
    /// Writes an op if inlining changes more about it than its names.
    pub fn inlined_op(&mut self, op: OpRef<'m>) -> bool {
        let Some(inlining) = self.shared.inlining else { return false };
        if op.has_trait(Traits::SYMBOL) {
            self.expansion = Expansion::default();
            self.op_in_place(op);
            let Expansion { entry, allocas, .. } = std::mem::take(&mut self.expansion);
            entry.into_iter().for_each(|(at, _)| self.text.insert_str(at, &allocas));
            return true;
        }
        self.expansion.entry.get_or_insert((self.text.len(), self.depth));
        match inlining.callees.get(&op.data.span.start) {
            Some(callee) => self.expand(inlining, op, *callee),
            None if self.expansion.frames.is_empty() => return false,
            None if op.is(Opcode::Alloca) => self.at_entry(|out| out.op_in_place(op)),
            None if op.is(Opcode::Return) => self.inlined_return(op),
            None => return false,
        }
        true
    }

    fn at_entry(&mut self, write: impl FnOnce(&mut Self)) {
        let depth =
            std::mem::replace(&mut self.depth, self.expansion.entry.map_or(0, |entry| entry.1));
        std::mem::swap(&mut self.text, &mut self.expansion.allocas);
        write(self);
        std::mem::swap(&mut self.text, &mut self.expansion.allocas);
        self.depth = depth;
    }

    fn text_of(&mut self, value: ValueRef<'_>) -> String {
        let start = self.text.len();
        self.value(value);
        self.text.split_off(start)
    }

    /// An op that stands for `origin`, or for a part of it.
    fn added_op(&mut self, text: &str, origin: OpRef<'_>) {
        self.new_line();
        self.push(text);
        self.op_location(origin);
    }

    fn expand(&mut self, inlining: &Inlining<'_>, call: OpRef<'m>, callee: OpRef<'m>) {
        let body = callee.region("body");
        let parameters =
            body.entry().into_iter().flat_map(|entry| entry.args()).map(|it| it.id.index());
        let written = call
            .fields()
            .iter()
            .find(|field| field.slot.role == Role::ResultType)
            .and_then(|it| it.term);
        let result = written.filter(|_| call.results().len() > 0).map(|term| {
            let (ty, pointer) = (
                self.shared.term(term),
                if inlining.bare_pointers { "cir.ptr " } else { "!cir.ptr" },
            );
            [ty.to_owned(), format!("{pointer}<{ty}>")]
        });
        self.expansion.count += 1;
        let frame = Frame {
            name: format!("{}{}", inlining.prefix, self.expansion.count),
            arguments: parameters.zip(call.operands().map(|it| self.text_of(it))).collect(),
            callers: self.location_stack(call),
            depth: self.depth + 1,
            result,
            returns_early: false,
        };
        self.start_line(call.data.span.start);
        self.result_names(call);
        self.push("cir.scope {");
        self.depth += 1;
        self.expansion.frames.push(frame);
        self.blocks(body, true, None);
        let Frame { name, result, returns_early, .. } =
            self.expansion.frames.pop().expect("pushed above");

        if returns_early {
            self.depth -= 1;
            self.new_line();
            self.push_all(["^", &name, ".return:"]);
            self.depth += 1;
            self.added_op(&format!("cir.label \"{name}\""), call);
            if let Some([ty, pointer]) = &result {
                let alloca = match inlining.typed_allocas {
                    true => format!("%{name}.slot = cir.alloca {ty}, {pointer}, [\"__retval\"]"),
                    false => format!("%{name}.slot = cir.alloca \"__retval\" : {pointer}"),
                };
                self.at_entry(|out| out.added_op(&alloca, call));
                self.added_op(
                    &format!("%{name}.result = cir.load %{name}.slot : {pointer}, {ty}"),
                    call,
                );
                self.added_op(&format!("cir.yield %{name}.result : {ty}"), call);
            } else {
                self.added_op("cir.yield", call);
            }
        }
        self.depth -= 1;
        self.added_op(&result.map_or("}".into(), |[ty, _]| format!("}} : {ty}")), call);
    }

    /// From inside a region, a return stores its value and jumps, which runs any cleanups.
    fn inlined_return(&mut self, op: OpRef<'m>) {
        let value = op.operands().next().map(|value| self.text_of(value));
        let frame = self.expansion.frames.last_mut().expect("only inside a callee");
        let (name, given) = (&frame.name, value.zip(frame.result.as_ref()));
        let ops =
            if self.depth == frame.depth {
                vec![given.map_or("cir.yield".into(), |(value, [ty, _])| {
                    format!("cir.yield {value} : {ty}")
                })]
            } else {
                frame.returns_early = true;
                let store = given.map(|(value, [ty, pointer])| {
                    format!("cir.store {value}, %{name}.slot : {ty}, {pointer}")
                });
                store.into_iter().chain([format!("cir.goto \"{name}\"")]).collect()
            };
        ops.iter().for_each(|text| self.added_op(text, op));
    }

    /// Writes the name that a callee's value has here. Answers whether it is a callee's.
    pub fn inlined_value(&mut self, value: ValueRef<'_>) -> bool {
        let Some(frame) = self.expansion.frames.last() else { return false };
        let first_of_pack = value.id.index() - usize::from(value.data().pack_index.unwrap_or(0));
        match frame.arguments.get(&value.id.index()) {
            Some(argument) => self.text.push_str(argument),
            None => _ = write!(self.text, "%{}.{first_of_pack}", frame.name),
        }
        true
    }

    /// The label of a `cir.label` or `cir.goto`, given with its quotes, if it is a callee's.
    pub fn inlined_label(&self, literal: &str) -> Option<String> {
        Some(format!("\"{}.{}", self.expansion.frames.last()?.name, &literal[1..]))
    }

    fn is_inlining(&self) -> bool {
        !self.expansion.frames.is_empty()
    }

    fn own_stack(&self, op: OpRef<'_>) -> Vec<String> {
        match self.shared.inlining.and_then(|inlining| inlining.positions.as_ref()) {
            Some(source) if op.data.location.is_empty() => {
                let position = source.position(op.data.span.start);
                vec![format!(
                    "{}:{}:{}",
                    Quoted(source.name().as_bytes()),
                    position.line,
                    position.column
                )]
            }
            _ => call_stack(self.shared.module, op.data.location),
        }
    }

    /// The op's frames and then its callers', innermost first.
    fn location_stack(&self, op: OpRef<'_>) -> Vec<String> {
        let mut stack = self.own_stack(op);
        let callers = self.expansion.frames.last().map_or(&[][..], |frame| &frame.callers);
        if stack.is_empty() && !callers.is_empty() {
            stack.push("unknown".into());
        }
        stack.extend_from_slice(callers);
        stack
    }

    /// One flat chain: `callsite(A at callsite(B at C))`.
    pub fn op_location(&mut self, op: OpRef<'_>) {
        let adds_positions =
            self.shared.inlining.is_some_and(|inlining| inlining.positions.is_some());
        if !(self.is_inlining() || adds_positions && op.data.location.is_empty()) {
            return self.location(op.data.location);
        }
        if let Some((outermost, inner)) = self.location_stack(op).split_last() {
            self.push(" loc(");
            inner.iter().for_each(|frame| self.push_all(["callsite(", frame, " at "]));
            self.push_all([outermost, &")".repeat(inner.len() + 1)]);
        }
    }
}
