//! Writes a function's ops and regions, each in the spelling of one era.

use super::super::model::{Comparison, Operator, Type};
use super::constants::Constant;
use super::{Era, Habits};

#[derive(Clone)]
pub struct Value {
    pub name: String,
    pub ty: String,
}

#[derive(Clone)]
pub struct Address {
    pub pointer: Value,
    /// What C knows of it. Clang leaves it out on the slots of parameters and results.
    pub align: Option<u64>,
}

impl Value {
    /// As in `%1 : !s32i`.
    pub fn typed(&self) -> String {
        format!("{} : {}", self.name, self.ty)
    }

    fn pointee(&self) -> &str {
        &self.ty["!cir.ptr<".len()..self.ty.len() - 1]
    }
}

pub fn pointer_to(ty: &str) -> String {
    format!("!cir.ptr<{ty}>")
}

#[derive(Default)]
struct Region {
    /// It is a scope of C's, whose variables are allocated at its start.
    is_scope: bool,
    allocas: String,
    ops: String,
    has_labels: bool,
    is_terminated: bool,
}

pub struct Ops {
    era: Era,
    open: Vec<Region>,
    names: u32,
}

impl Ops {
    pub fn new(era: Era) -> Self {
        Self { era, open: Vec::new(), names: 0 }
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names - 1)
    }

    /// The indentation of an op in the innermost of so many regions.
    fn margin(depth: usize) -> String {
        "  ".repeat(depth + 1)
    }

    pub fn open(&mut self, is_scope: bool) {
        self.open.push(Region { is_scope, ..Region::default() });
    }

    /// Ends the innermost region with `terminator`, unless it has one, and gives its text.
    pub fn close(&mut self, terminator: &str) -> String {
        let region = self.open.last().unwrap();
        let is_implied = terminator == "cir.yield" && region.is_scope && !region.has_labels;
        if !region.is_terminated && !is_implied {
            self.op(terminator);
        }
        let Region { allocas, ops, .. } = self.open.pop().unwrap();
        format!("{{\n{allocas}{ops}{}}}", Self::margin(self.open.len()))
    }

    pub fn op(&mut self, text: &str) {
        let margin = Self::margin(self.open.len());
        self.open.last_mut().unwrap().ops.extend([&margin, text, "\n"]);
    }

    pub fn terminate(&mut self, text: &str) {
        self.op(text);
        self.open.last_mut().unwrap().is_terminated = true;
    }

    pub fn value(&mut self, text: &str, ty: &str) -> Value {
        let name = self.fresh("%");
        self.op(&format!("{name} = {text}"));
        Value { name, ty: ty.into() }
    }

    fn start_block(&mut self, name: &str) {
        let margin = Self::margin(self.open.len() - 1);
        let region = self.open.last_mut().unwrap();
        region.ops += &format!("{margin}{name}:\n");
        (region.has_labels, region.is_terminated) = (true, false);
    }

    pub fn label(&mut self, label: &str) {
        let block = self.fresh("^bb");
        self.op(&format!("cir.br {block}"));
        self.start_block(&block);
        self.op(&format!("cir.label \"{label}\""));
    }

    /// Ends the test of a loop.
    pub fn condition(&mut self, test: &Value) {
        if self.era > Era::Year2023 {
            return self.terminate(&format!("cir.condition({})", test.name));
        }
        let [run, leave] = [(); 2].map(|()| self.fresh("^bb"));
        self.op(&format!("cir.brcond {} {run}, {leave}", test.name));
        self.start_block(&run);
        self.op("cir.yield continue");
        self.start_block(&leave);
    }

    /// The type of a pointer where 2023 gave it no `!`.
    fn bare(&self, pointer: &str) -> String {
        match self.era {
            Era::Year2023 => pointer.replacen("!cir.ptr<", "cir.ptr <", 1),
            _ => pointer.into(),
        }
    }

    fn align(&self, address: &Address) -> String {
        let align = address.align.filter(|_| self.era.states_alignment());
        align.map_or(String::new(), |it| format!(" align({it})"))
    }

    pub fn alloca(&mut self, name: &str, ty: &str, align: u64, is_initialised: bool) -> Address {
        let pointer = Value { name: self.fresh("%"), ty: pointer_to(ty) };
        let text = if self.era >= Era::June2026 {
            let init = if is_initialised { " init" } else { "" };
            format!("\"{name}\" align({align}){init} : {}", pointer.ty)
        } else {
            let (init, bare) = (if is_initialised { ", init" } else { "" }, self.bare(&pointer.ty));
            format!("{ty}, {bare}, [\"{name}\"{init}] {{alignment = {align} : i64}}")
        };
        let scope = self.open.iter().rposition(|it| it.is_scope).unwrap();
        let margin = Self::margin(scope + 1);
        self.open[scope].allocas += &format!("{margin}{} = cir.alloca {text}\n", pointer.name);
        Address { pointer, align: Some(align) }
    }

    /// With `is_dereference`, the value is a pointer that `*` is about to follow.
    pub fn load(&mut self, from: &Address, is_dereference: bool) -> Value {
        let (pointer, deref) = (&from.pointer, if is_dereference { " deref" } else { "" });
        let (align, bare, ty) = (self.align(from), self.bare(&pointer.ty), pointer.pointee());
        self.value(&format!("cir.load{deref}{align} {} : {bare}, {ty}", pointer.name), ty)
    }

    pub fn store(&mut self, value: &Value, to: &Address) {
        let (align, bare) = (self.align(to), self.bare(&to.pointer.ty));
        self.op(&format!(
            "cir.store{align} {}, {} : {}, {bare}",
            value.name, to.pointer.name, value.ty
        ));
    }

    pub fn copy(&mut self, from: &Address, to: &Address) {
        if self.era == Era::Year2023 {
            let value = self.load(from, false);
            self.store(&value, to);
        } else if from.pointer.name != to.pointer.name {
            let side = |it: &Address| {
                let align = if self.era == Era::Latest { self.align(it) } else { String::new() };
                format!("{}{align}", it.pointer.name)
            };
            self.op(&format!("cir.copy {} to {} : {}", side(from), side(to), to.pointer.ty));
        }
    }

    pub fn global(&mut self, name: &str, ty: &str) -> Value {
        let pointer = pointer_to(ty);
        self.value(&format!("cir.get_global @{name} : {}", self.bare(&pointer)), &pointer)
    }

    pub fn member(&mut self, base: &Value, index: usize, name: &str, ty: &str) -> Value {
        let (Value { name: base, ty: from }, to) = (base, pointer_to(ty));
        let text = match self.era {
            Era::Year2023 => format!(
                "\"cir.struct_element_addr\"({base}) <{{member_index = {index} : index, \
                 member_name = \"{name}\"}}> : ({from}) -> {to}"
            ),
            _ => format!("cir.get_member {base}[{index}] {{name = \"{name}\"}} : {from} -> {to}"),
        };
        self.value(&text, &to)
    }

    pub fn element(&mut self, array: &Value, index: &Value, ty: &str) -> Value {
        let to = pointer_to(ty);
        let operands = match self.era {
            Era::Year2023 | Era::Year2024 => {
                let first = self.cast("array_to_ptrdecay", array, &to);
                return self.stride(&first, index);
            }
            Era::Incubator => format!("[{}] : ({}, {})", index.name, array.ty, index.ty),
            _ => format!("[{}] : {}", index.typed(), array.ty),
        };
        self.value(&format!("cir.get_element {}{operands} -> {to}", array.name), &to)
    }

    pub fn stride(&mut self, base: &Value, count: &Value) -> Value {
        let ty = &base.ty;
        let text = match self.era.has_parentheses() {
            true => format!("cir.ptr_stride({}, {}), {ty}", base.typed(), count.typed()),
            false => format!(
                "cir.ptr_stride {}, {} : ({ty}, {}) -> {ty}",
                base.name, count.name, count.ty
            ),
        };
        self.value(&text, ty)
    }

    pub fn distance(&mut self, left: &Value, right: &Value) -> Value {
        let (open, close) = if self.era.has_parentheses() { ("(", ")") } else { (" ", "") };
        let text = format!(
            "cir.ptr_diff{open}{}, {}{close} : {} -> !s64i",
            left.name, right.name, left.ty
        );
        self.value(&text, "!s64i")
    }

    /// Reads a bit-field, or writes it and gives what it then holds.
    pub fn bit_field(
        &mut self,
        info: &str,
        unit: &Address,
        written: Option<&Value>,
        ty: &str,
    ) -> Value {
        let (verb, value) =
            written.map_or(("get", String::new()), |it| ("set", format!(", {}", it.typed())));
        let (align, unit) = (self.align(unit), unit.pointer.typed());
        let gap = if align.is_empty() { "" } else { " " };
        self.value(&format!("cir.{verb}_bitfield{align}{gap}({info}, {unit}{value}) -> {ty}"), ty)
    }

    pub fn constant(&mut self, Constant { text, ty }: &Constant) -> Value {
        match self.era {
            Era::Year2023 => self.value(&format!("cir.const({text}) : {ty}"), ty),
            _ => self.value(&format!("cir.const {text}"), ty),
        }
    }

    pub fn cast(&mut self, kind: &str, value: &Value, ty: &str) -> Value {
        match self.era.has_parentheses() {
            true => self.value(&format!("cir.cast({kind}, {}), {ty}", value.typed()), ty),
            false => self.value(&format!("cir.cast {kind} {} -> {ty}", value.typed()), ty),
        }
    }

    /// `kind` is `inc`, `dec`, `minus` or `not`.
    pub fn unary(&mut self, kind: &str, value: &Value, is_float: bool, cannot_wrap: bool) -> Value {
        let Value { name, ty } = value;
        let nsw = if cannot_wrap && self.era >= Era::Incubator { " nsw" } else { "" };
        let text = match self.era >= Era::June2026 {
            true => format!("cir.{}{nsw} {name} : {ty}", if is_float { "fneg" } else { kind }),
            false => format!("cir.unary({kind}, {name}){nsw} : {ty}, {ty}"),
        };
        self.value(&text, ty)
    }

    pub fn binary(&mut self, operator: Operator, left: &Value, right: &Value, of: &Type) -> Value {
        use Operator::{Add, Mul, Shl, Shr, Sub};
        let kind = ["add", "sub", "mul", "div", "rem", "and", "or", "xor", "shl", "shr"]
            [operator as usize];
        let (operands, ty) = (format!("{}, {}", left.name, right.name), &left.ty);
        let nsw = if of.is_signed() && matches!(operator, Add | Sub | Mul) { " nsw" } else { "" };
        let text = match (self.era, operator) {
            (Era::Year2023, _) => format!("cir.binop({kind}, {operands}) : {ty}"),
            (_, Shl | Shr) => {
                let direction = if operator == Shl { "left" } else { "right" };
                format!("cir.shift({direction}, {}, {}) -> {ty}", left.typed(), right.typed())
            }
            (Era::June2026 | Era::Latest, _) => {
                let float = if matches!(of, Type::Float(_)) { "f" } else { "" };
                format!("cir.{float}{kind}{nsw} {operands} : {ty}")
            }
            _ => format!("cir.binop({kind}, {operands}){nsw} : {ty}"),
        };
        self.value(&text, ty)
    }

    pub fn compare(&mut self, comparison: Comparison, left: &Value, right: &Value) -> Value {
        let kind = ["lt", "le", "gt", "ge", "eq", "ne"][comparison as usize];
        let (operands, ty) = (format!("{}, {}", left.name, right.name), &left.ty);
        let text = match self.era >= Era::June2026 {
            true => format!("cir.cmp {kind} {operands} : {ty}"),
            false => format!("cir.cmp({kind}, {operands}) : {ty}, !cir.bool"),
        };
        self.value(&text, "!cir.bool")
    }

    /// `callee` is a symbol, or else the first operand is a pointer to the function.
    pub fn call(
        &mut self,
        callee: Option<&str>,
        operands: &[Value],
        result: Option<&str>,
    ) -> Option<Value> {
        let mut names: Vec<_> = operands.iter().map(|it| it.name.as_str()).collect();
        let callee = callee.map_or_else(|| names.remove(0).into(), |it| format!("@{it}"));
        let types: Vec<_> = operands.iter().map(|it| it.ty.as_str()).collect();
        let (names, types) = (names.join(", "), types.join(", "));
        let text = format!("cir.call {callee}({names}) : ({types}) -> {}", result.unwrap_or("()"));
        if result.is_none() {
            self.op(&text);
        }
        Some(self.value(&text, result?))
    }

    /// The name of an op on a `va_list`.
    pub fn variadic(&self, verb: &str) -> String {
        format!("cir.va{}{verb}", if self.era >= Era::Llvm22 { '_' } else { '.' })
    }
}
