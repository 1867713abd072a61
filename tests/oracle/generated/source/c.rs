//! Writes programs as C.

use std::fmt::Write;

use super::layout::Layout;
use super::model::*;

/// One file whose `main` runs each program in turn.
pub fn c_text(programs: &[Program]) -> String {
    let mut text = String::from("int printf(const char *, ...);\n");
    for program in programs {
        text += &Writer { records: &program.records }.program(program);
    }
    let calls: String = programs.iter().map(|it| format!("  {}();\n", it.entry())).collect();
    format!("{text}\nint main(void) {{\n{calls}  return 0;\n}}\n")
}

/// What `printf` is given for a value of this type, after the number of the line.
pub fn format_of(ty: &Type) -> &'static str {
    match ty {
        Type::Float(80) => "%La",
        Type::Float(_) => "%a",
        _ => "%lu",
    }
}

struct Writer<'p> {
    records: &'p [Record],
}

fn list<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    items.into_iter().map(write).collect::<Vec<_>>().join(", ")
}

fn aligned(align: Option<u64>) -> String {
    align.map_or(String::new(), |it| format!(" __attribute__((aligned({it})))"))
}

fn storage(is_static: bool) -> &'static str {
    if is_static { "static " } else { "" }
}

fn symbol(operator: Operator) -> &'static str {
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"][operator as usize]
}

impl Writer<'_> {
    fn program(&self, program: &Program) -> String {
        let mut text = String::from("\n");
        let records = (0..self.records.len()).map(Type::Record);
        text.extend(records.map(|ty| format!("{};\n", self.ty(&ty))));
        text.extend((0..self.records.len()).map(|id| self.record(id)));
        text.extend(program.functions.iter().map(|it| self.header(it) + ";\n"));
        let declared = |global: &Global| {
            format!("{}{}", storage(global.is_static), self.variable(&global.variable))
        };
        text.extend(program.globals.iter().map(|it| declared(it) + ";\n"));
        for global in &program.globals {
            if let Some(value) = &global.value {
                writeln!(text, "{} = {};", declared(global), self.expr(value)).unwrap();
            }
        }
        for function in &program.functions {
            let last = function.params.last().map_or("", |it| &it.name);
            writeln!(text, "{} {}", self.header(function), self.block(&function.body, last))
                .unwrap();
        }
        text
    }

    /// A form that may stand before any name.
    fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Bool => "_Bool".into(),
            Type::Int { bits, signed } => {
                let name = ["char", "short", "int", "long", "__int128"][bits.ilog2() as usize - 3];
                format!("{} {name}", if *signed { "signed" } else { "unsigned" })
            }
            Type::Float(32) => "float".into(),
            Type::Float(64) => "double".into(),
            Type::Float(_) => "long double".into(),
            Type::Pointer(to) | Type::Borrow(to) => self.ty(to) + " *",
            Type::Array(element, length) => format!("typeof({}[{length}])", self.ty(element)),
            Type::Record(id) => {
                let record = &self.records[*id];
                format!("{} {}", if record.is_union { "union" } else { "struct" }, record.name)
            }
            Type::Function(signature) => {
                let params = list(&signature.params, |it| self.ty(it));
                format!("typeof({})", self.prototype(signature, "", params))
            }
        }
    }

    fn prototype(&self, signature: &Signature, name: &str, params: String) -> String {
        let params = if params.is_empty() { "void".into() } else { params };
        let more = if signature.extras.is_empty() { "" } else { ", ..." };
        format!("{} {name}({params}{more})", self.ty(&signature.result))
    }

    fn record(&self, id: usize) -> String {
        let (record, name) = (&self.records[id], self.ty(&Type::Record(id)));
        let mut text = format!("{name} {{\n");
        for (index, field) in record.fields.iter().enumerate() {
            let width = field.width.map_or(String::new(), |it| format!(" : {it}"));
            writeln!(text, "  {} m{index}{width}{};", self.ty(&field.ty), aligned(field.aligned))
                .unwrap();
        }
        text += &format!("}}{}", aligned(record.aligned));
        let text = match record.pack {
            None => text + ";",
            Some(1) => text + " __attribute__((packed));",
            Some(pack) => format!("#pragma pack({pack})\n{text};\n#pragma pack()"),
        };
        let Layout { size, align, .. } = Layout::of(&Type::Record(id), self.records);
        format!(
            "{text}\n_Static_assert(sizeof({name}) == {size} && _Alignof({name}) == {align});\n"
        )
    }

    fn variable(&self, variable: &Variable) -> String {
        format!("{} {}", self.ty(&variable.ty), variable.name)
    }

    fn header(&self, function: &Function) -> String {
        let attribute = if function.no_inline { "__attribute__((noinline)) " } else { "" };
        let params = list(&function.params, |it| self.variable(it));
        let prototype = self.prototype(&function.signature, &function.name, params);
        format!("{attribute}{}{prototype}", storage(function.is_static))
    }

    /// `last` is the function's last parameter.
    fn block(&self, stmts: &[Stmt], last: &str) -> String {
        format!("{{{}\n}}", self.indented(stmts, last))
    }

    fn indented(&self, stmts: &[Stmt], last: &str) -> String {
        stmts.iter().map(|it| format!("\n{}", self.stmt(it, last)).replace('\n', "\n  ")).collect()
    }

    fn stmt(&self, stmt: &Stmt, last: &str) -> String {
        let (expr, block) = (|it| self.expr(it), |it| self.block(it, last));
        match stmt {
            Stmt::Declare(variable, value) => {
                format!("{} = {};", self.variable(variable), expr(value))
            }
            Stmt::Evaluate(value) => expr(value) + ";",
            Stmt::Print(line, value) => {
                format!("printf(\"%d {}\\n\", {line}, {});", format_of(&value.ty), expr(value))
            }
            Stmt::Block(stmts) => block(stmts),
            Stmt::If(test, then, otherwise) if otherwise.is_empty() => {
                format!("if ({}) {}", expr(test), block(then))
            }
            Stmt::If(test, then, otherwise) => {
                format!("if ({}) {} else {}", expr(test), block(then), block(otherwise))
            }
            Stmt::For(start, test, step, body) => {
                format!(
                    "for ({} {}; {}) {}",
                    self.stmt(start, last),
                    expr(test),
                    expr(step),
                    block(body)
                )
            }
            Stmt::While(test, body) => format!("while ({}) {}", expr(test), block(body)),
            Stmt::Do(body, test) => format!("do {} while ({});", block(body), expr(test)),
            Stmt::Switch(operand, cases) => format!("switch ({}) {}", expr(operand), block(cases)),
            Stmt::Case(case, body) => {
                let label = match case {
                    Case::AnyOf(values) => values.iter().map(|it| format!("case {it}:")).collect(),
                    Case::Range(low, high) => format!("case {low} ... {high}:"),
                    Case::Default => "default:".into(),
                };
                label + &self.indented(body, last)
            }
            Stmt::Break => "break;".into(),
            Stmt::Continue => "continue;".into(),
            Stmt::Goto(label) => format!("goto {label};"),
            Stmt::Label(label) => format!("{label}:;"),
            Stmt::Return(value) => {
                format!("return {};", value.as_ref().map_or(String::new(), expr))
            }
            Stmt::StartArguments => {
                format!("__builtin_va_list list; __builtin_va_start(list, {last});")
            }
            Stmt::CopyArguments => "{ __builtin_va_list saved; __builtin_va_copy(saved, list); \
                __builtin_va_end(list); __builtin_va_copy(list, saved); __builtin_va_end(saved); }"
                .into(),
            Stmt::EndArguments => "__builtin_va_end(list);".into(),
        }
    }

    fn place(&self, place: &Place) -> String {
        match &*place.kind {
            PlaceKind::Variable(variable) => variable.name.clone(),
            PlaceKind::Member(base, index) => format!("{}.m{index}", self.place(base)),
            PlaceKind::Element(base, index) => {
                format!("{}[{}]", self.place(base), self.expr(index))
            }
            PlaceKind::Pointee(pointer) => format!("(*{})", self.expr(pointer)),
            PlaceKind::Subscript(pointer, index) => {
                format!("{}[{}]", self.expr(pointer), self.expr(index))
            }
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let cast = |text: String| format!("(({}){text})", self.ty(&expr.ty));
        // C would promote a narrow bit-field to `int`, whatever its type.
        let as_declared =
            |place: &Place, text| if place.width.is_some() { cast(text) } else { text };
        let infix =
            |left, symbol, right| format!("({} {symbol} {})", self.expr(left), self.expr(right));
        match &*expr.kind {
            ExprKind::Number(value) => match expr.ty {
                Type::Float(_) => cast(format!("{:?}", *value as f64 / 8.0)),
                INT if value.abs() < 1 << 31 => format!("({value})"),
                _ if *value < 0 => cast(format!("(-{} - 1)", -value - 1)),
                _ => cast(format!("{value}u")),
            },
            ExprKind::Parts(parts) => {
                let first = match expr.ty {
                    Type::Record(id) => {
                        format!(".m{} = ", self.records[id].initialised().next().unwrap())
                    }
                    _ => String::new(),
                };
                format!("{{{first}{}}}", list(parts, |it| self.expr(it)))
            }
            ExprKind::Read(place) | ExprKind::Decay(place) => as_declared(place, self.place(place)),
            ExprKind::Address(place) => format!("(&{})", self.place(place)),
            ExprKind::Function(name) => name.clone(),
            ExprKind::Cast(value) => cast(self.expr(value)),
            ExprKind::Negate(value) => format!("(-{})", self.expr(value)),
            ExprKind::Not(value) if expr.ty == Type::Bool => format!("(!{})", self.expr(value)),
            ExprKind::Not(value) => format!("(~{})", self.expr(value)),
            ExprKind::Binary(operator, left, right) => infix(left, symbol(*operator), right),
            ExprKind::Compare(comparison, left, right) => {
                infix(left, ["<", "<=", ">", ">=", "==", "!="][*comparison as usize], right)
            }
            ExprKind::And(left, right) => infix(left, "&&", right),
            ExprKind::Or(left, right) => infix(left, "||", right),
            ExprKind::Choose(test, then, otherwise) => {
                format!("({} ? {} : {})", self.expr(test), self.expr(then), self.expr(otherwise))
            }
            ExprKind::Call(callee, arguments) => {
                format!("{}({})", self.expr(callee), list(arguments, |it| self.expr(it)))
            }
            ExprKind::Assign(place, operator, value) => {
                let operator = operator.map_or("", symbol);
                as_declared(
                    place,
                    format!("({} {operator}= {})", self.place(place), self.expr(value)),
                )
            }
            ExprKind::Step { place, up, gives_old } => {
                let (place, step) = (self.place(place), if *up { "++" } else { "--" });
                if *gives_old { format!("({place}{step})") } else { format!("({step}{place})") }
            }
            ExprKind::NextArgument => format!("__builtin_va_arg(list, {})", self.ty(&expr.ty)),
        }
    }
}
