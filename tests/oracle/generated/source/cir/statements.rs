//! Turns functions and statements into regions, with a scope wherever clang makes one.

use super::super::model::*;
use super::ops::{Address, Value};
use super::{Era, Writer, format_symbol, format_text};

const RESULT: &str = "__retval";

impl Writer<'_> {
    /// What follows a function's name.
    pub fn function(&mut self, function: &Function, attributes: &str) -> String {
        let Signature { extras, result, .. } = &*function.signature;
        self.ops.open(true);
        let mut params = Vec::new();
        for (index, param) in function.params.iter().enumerate() {
            let value = Value { name: format!("%arg{index}"), ty: self.types.of(&param.ty) };
            let slot = self.variable(&param.name, &param.ty, true);
            self.ops.store(&value, &Address { align: None, ..slot.clone() });
            self.locals.insert(param.name.clone(), slot);
            let is_defined = self.types.era >= Era::June2026 && !param.ty.is_aggregate();
            let attribute = if is_defined { " {llvm.noundef}" } else { "" };
            params.push(format!("{}: {}{attribute}", value.name, value.ty));
        }
        params.extend(extras.first().map(|_| "...".into()));
        self.last_param = function.params.last().cloned();
        let mut arrow = String::new();
        if *result != Type::Void {
            let slot = self.variable(RESULT, result, false);
            self.locals.insert(RESULT.into(), slot);
            arrow = format!(" -> {}", self.types.of(result));
        }
        self.statements(&function.body);
        format!("({}){arrow}{attributes} {}", params.join(", "), self.ops.close("cir.return"))
    }

    fn statements(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|it| self.statement(it));
    }

    /// The text of a region that has variables of its own.
    pub fn scope(&mut self, fill: impl FnOnce(&mut Self)) -> String {
        self.ops.open(true);
        fill(self);
        self.ops.close("cir.yield")
    }

    fn in_scope(&mut self, fill: impl FnOnce(&mut Self)) {
        let region = self.scope(fill);
        self.ops.op(&format!("cir.scope {region}"));
    }

    fn statement(&mut self, stmt: &Stmt) {
        let is_2023 = self.types.era == Era::Year2023;
        match stmt {
            Stmt::Declare(variable, value) => {
                let slot = self.variable(&variable.name, &variable.ty, true);
                self.put(value, &slot);
                self.locals.insert(variable.name.clone(), slot);
            }
            Stmt::Evaluate(expr) => self.evaluate(expr),
            Stmt::Print(line, value) => {
                let array = format!("!cir.array<!s8i x {}>", format_text(&value.ty).len() + 1);
                let array = self.ops.global(&format_symbol(&value.ty), &array);
                let format = self.ops.cast("array_to_ptrdecay", &array, "!cir.ptr<!s8i>");
                let operands = [format, self.number(&INT, (*line).into()), self.value(value)];
                self.ops.call(Some("printf"), &operands, Some("!s32i"));
            }
            Stmt::Block(stmts) => self.in_scope(|it| it.statements(stmts)),
            Stmt::If(test, then, otherwise) => self.in_scope(|it| {
                let test = it.value(test).name;
                let mut text = format!("cir.if {test} {}", it.scope(|it| it.statements(then)));
                if !otherwise.is_empty() {
                    text += &format!(" else {}", it.scope(|it| it.statements(otherwise)));
                }
                it.ops.op(&text);
            }),
            Stmt::For(start, test, step, body) => self.in_scope(|it| {
                it.statement(start);
                it.repeat("for", test, Some(step), body);
            }),
            Stmt::While(test, body) => self.in_scope(|it| it.repeat("while", test, None, body)),
            Stmt::Do(body, test) => self.in_scope(|it| it.repeat("dowhile", test, None, body)),
            Stmt::Switch(operand, cases) => self.in_scope(|it| it.switch(operand, cases)),
            Stmt::Case(case, body) => {
                let text = self.case(case, body);
                self.ops.op(&text);
            }
            Stmt::Break => {
                self.ops.terminate(if is_2023 { "cir.yield break" } else { "cir.break" })
            }
            Stmt::Continue => {
                self.ops.terminate(if is_2023 { "cir.yield continue" } else { "cir.continue" })
            }
            Stmt::Goto(label) => self.ops.terminate(&format!("cir.goto \"{label}\"")),
            Stmt::Label(label) => self.ops.label(label),
            Stmt::Return(None) => self.ops.terminate("cir.return"),
            Stmt::Return(Some(value)) => {
                let slot = self.locals[RESULT].clone();
                let unstated = Address { align: None, ..slot.clone() };
                self.put(value, if value.ty.is_aggregate() { &slot } else { &unstated });
                let result = self.ops.load(&unstated, false);
                self.ops.terminate(&format!("cir.return {}", result.typed()));
            }
            Stmt::StartArguments => self.start_arguments(),
            Stmt::CopyArguments => self.in_scope(|it| {
                it.declare_list("saved");
                it.move_list("list", "saved");
                it.move_list("saved", "list");
            }),
            Stmt::EndArguments => self.end_list("list"),
        }
    }

    fn repeat(&mut self, kind: &str, test: &Expr, step: Option<&Expr>, body: &[Stmt]) {
        let mut region = |fill: &dyn Fn(&mut Self)| {
            self.ops.open(false);
            fill(self);
            self.ops.close("cir.yield")
        };
        let test = region(&|it| {
            let test = it.value(test);
            it.ops.condition(&test);
        });
        let body = region(&|it| it.in_scope(|it| it.statements(body)));
        let step = region(&|it| step.into_iter().for_each(|step| it.evaluate(step)));
        self.ops.op(&match (self.types.era, kind) {
            (Era::Year2023, _) => format!("cir.loop {kind}(cond : {test}, step : {step}) {body}"),
            (_, "for") => format!("cir.for : cond {test} body {body} step {step}"),
            (_, "while") => format!("cir.while {test} do {body}"),
            _ => format!("cir.do {body} while {test}"),
        });
    }

    fn switch(&mut self, operand: &Expr, cases: &[Stmt]) {
        let value = self.value(operand);
        self.switched.push(value.ty.clone());
        let body = if self.types.era == Era::Year2023 {
            let text_of = |case: &Stmt| {
                let Stmt::Case(case, body) = case else { unreachable!("not a case") };
                self.case(case, body)
            };
            format!("[ {} ]", cases.iter().map(text_of).collect::<Vec<_>>().join(", "))
        } else {
            self.ops.open(false);
            self.statements(cases);
            self.ops.close("cir.yield")
        };
        self.switched.pop();
        self.ops.op(&format!("cir.switch ({}) {body}", value.typed()));
    }

    fn case(&mut self, case: &Case, body: &[Stmt]) -> String {
        let (kind, values) = match case {
            Case::AnyOf(values) => {
                (if values.len() == 1 { "equal" } else { "anyof" }, values.clone())
            }
            Case::Range(low, high) => ("range", vec![*low, *high]),
            Case::Default => ("default", Vec::new()),
        };
        self.ops.open(false);
        self.statements(body);
        let ty = self.switched.last().unwrap();
        if self.types.era == Era::Year2023 {
            let values = match values[..] {
                [] => String::new(),
                [value] => format!(", {value}"),
                _ => format!(", {values:?} : {ty}"),
            };
            return format!("case ({kind}{values}) {}", self.ops.close("cir.yield fallthrough"));
        }
        let values: Vec<_> = values.iter().map(|it| format!("#cir.int<{it}> : {ty}")).collect();
        format!("cir.case({kind}, [{}]) {}", values.join(", "), self.ops.close("cir.yield"))
    }

    fn declare_list(&mut self, name: &str) {
        let slot =
            self.ops.alloca(name, &format!("!cir.array<{} x 1>", self.list_tag()), 16, false);
        self.locals.insert(name.into(), slot);
    }

    fn start_arguments(&mut self) {
        self.declare_list("list");
        let Value { name, ty } = self.list("list");
        let operands = if self.types.era == Era::Llvm22 {
            let last = self.value(&Place::of(self.last_param.as_ref().unwrap()).read());
            format!("{name} {} : {ty}, {}", last.name, last.ty)
        } else {
            format!("{name} : {ty}")
        };
        self.ops.op(&format!("{} {operands}", self.ops.variadic("start")));
    }

    fn move_list(&mut self, from: &str, to: &str) {
        let (target, Value { name, ty }) = (self.list(to).name, self.list(from));
        self.ops.op(&format!("{} {name} to {target} : {ty}, {ty}", self.ops.variadic("copy")));
        self.end_list(from);
    }

    fn end_list(&mut self, name: &str) {
        let list = self.list(name);
        self.ops.op(&format!("{} {}", self.ops.variadic("end"), list.typed()));
    }
}
