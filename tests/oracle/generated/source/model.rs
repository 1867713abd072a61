//! A C program as a typed tree in which every conversion is explicit.

use std::rc::Rc;

pub struct Program {
    pub seed: u64,
    /// It keeps to what CIR could say in 2023.
    pub is_plain: bool,
    pub records: Vec<Record>,
    pub globals: Vec<Global>,
    /// The last is the entry.
    pub functions: Vec<Function>,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Void,
    Bool,
    Int {
        bits: u32,
        signed: bool,
    },
    /// Of 32, 64 or 80 bits.
    Float(u32),
    Pointer(Rc<Type>),
    /// A pointer that may lead to a local variable. It is passed on but never stored or moved.
    Borrow(Rc<Type>),
    Array(Rc<Type>, u64),
    /// An index into the program's records.
    Record(usize),
    Function(Rc<Signature>),
}

pub const BYTE: Type = Type::Int { bits: 8, signed: false };
pub const INT: Type = Type::Int { bits: 32, signed: true };
pub const UNSIGNED: Type = Type::Int { bits: 32, signed: false };
pub const LONG: Type = Type::Int { bits: 64, signed: true };
pub const WORD: Type = Type::Int { bits: 64, signed: false };

#[derive(PartialEq)]
pub struct Signature {
    pub params: Vec<Type>,
    /// What every caller passes through `...`. Empty unless the function is variadic.
    pub extras: Vec<Type>,
    pub result: Type,
}

pub struct Record {
    pub name: String,
    pub is_union: bool,
    /// The most that a field is aligned to: 1 for the `packed` attribute, else `#pragma pack`.
    pub pack: Option<u64>,
    pub aligned: Option<u64>,
    pub fields: Vec<Field>,
}

/// Field `n` is called `m<n>`.
pub struct Field {
    pub ty: Type,
    pub width: Option<u32>,
    pub aligned: Option<u64>,
    /// False for the members of a union that only give it its shape.
    pub is_used: bool,
}

pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub is_global: bool,
    /// Only the code that it was made for changes it.
    pub is_reserved: bool,
}

pub struct Global {
    pub variable: Rc<Variable>,
    pub is_static: bool,
    /// A constant, or `None` for all zeros.
    pub value: Option<Expr>,
}

pub struct Function {
    pub name: String,
    pub signature: Rc<Signature>,
    pub params: Vec<Rc<Variable>>,
    pub is_static: bool,
    pub no_inline: bool,
    /// It changes only its own variables, so a call may stand anywhere in an expression.
    pub is_pure: bool,
    pub body: Vec<Stmt>,
}

#[derive(Clone)]
pub struct Place {
    pub ty: Type,
    /// Of a bit-field.
    pub width: Option<u32>,
    pub kind: Rc<PlaceKind>,
}

pub enum PlaceKind {
    Variable(Rc<Variable>),
    Member(Place, usize),
    Element(Place, Expr),
    Pointee(Expr),
    /// `pointer[index]`, which does not promote its index.
    Subscript(Expr, Expr),
}

#[derive(Clone)]
pub struct Expr {
    pub ty: Type,
    pub kind: Rc<ExprKind>,
}

pub enum ExprKind {
    /// An integer, a truth value, a float in eighths, or as 0 the null pointer.
    Number(i128),
    /// An initialiser: an array's first elements, a struct's fields, or a union's first used field.
    Parts(Vec<Expr>),
    Read(Place),
    Address(Place),
    /// The address of an array's first element.
    Decay(Place),
    Function(String),
    Cast(Expr),
    Negate(Expr),
    /// `!` of a truth value, `~` of an integer.
    Not(Expr),
    /// On two numbers of one type, or any amount for a shift; a pointer and an integer; or two
    /// pointers.
    Binary(Operator, Expr, Expr),
    Compare(Comparison, Expr, Expr),
    And(Expr, Expr),
    Or(Expr, Expr),
    Choose(Expr, Expr, Expr),
    Call(Expr, Vec<Expr>),
    /// With an operator, `place op= value`, worked out in the value's type unless on a pointer.
    Assign(Place, Option<Operator>, Expr),
    Step {
        place: Place,
        up: bool,
        gives_old: bool,
    },
    NextArgument,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

#[derive(Clone, Copy)]
pub enum Comparison {
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
}

pub enum Stmt {
    Declare(Rc<Variable>, Expr),
    Evaluate(Expr),
    /// Prints a line: a number that says where, and a [`WORD`], a `double` or a `long double`.
    Print(u32, Expr),
    Block(Vec<Stmt>),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// The first part is a `Declare`.
    For(Box<Stmt>, Expr, Expr, Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    Do(Vec<Stmt>, Expr),
    /// Holds only `Case`s, in which there may be more at any depth.
    Switch(Expr, Vec<Stmt>),
    Case(Case, Vec<Stmt>),
    Break,
    Continue,
    Goto(String),
    Label(String),
    Return(Option<Expr>),
    StartArguments,
    /// Goes on with a `va_copy` of the list.
    CopyArguments,
    EndArguments,
}

pub enum Case {
    AnyOf(Vec<i128>),
    Range(i128, i128),
    Default,
}

impl Program {
    pub fn entry(&self) -> &str {
        &self.functions.last().unwrap().name
    }
}

impl Type {
    pub fn pointer(&self) -> Type {
        Type::Pointer(self.clone().into())
    }

    /// What a pointer leads to, or an array holds.
    pub fn inner(&self) -> &Type {
        match self {
            Type::Pointer(inner) | Type::Borrow(inner) | Type::Array(inner, _) => inner,
            _ => unreachable!("neither a pointer nor an array"),
        }
    }

    /// Of a pointer to a function.
    pub fn signature(&self) -> &Signature {
        let Type::Function(signature) = self.inner() else { unreachable!("not a function") };
        signature
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Bool | Type::Int { .. } | Type::Float(_))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array(..) | Type::Record(_))
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Type::Int { signed: true, .. })
    }

    /// After C's integer promotions.
    pub fn promoted(&self) -> Type {
        match self {
            Type::Bool | Type::Int { bits: ..32, .. } => INT,
            _ => self.clone(),
        }
    }
}

impl Record {
    /// The fields that an initialiser gives.
    pub fn initialised(&self) -> impl Iterator<Item = usize> {
        let used = (0..self.fields.len()).filter(|it| self.fields[*it].is_used);
        used.take(if self.is_union { 1 } else { usize::MAX })
    }
}

impl Place {
    pub fn new(ty: &Type, kind: PlaceKind) -> Self {
        Self { ty: ty.clone(), width: None, kind: kind.into() }
    }

    pub fn of(variable: &Rc<Variable>) -> Self {
        Self::new(&variable.ty, PlaceKind::Variable(variable.clone()))
    }

    /// The fields of this record.
    pub fn record<'r>(&self, records: &'r [Record]) -> &'r Record {
        let Type::Record(id) = self.ty else { unreachable!("not a record") };
        &records[id]
    }

    pub fn member(&self, records: &[Record], index: usize) -> Self {
        let field = &self.record(records).fields[index];
        Self { width: field.width, ..Self::new(&field.ty, PlaceKind::Member(self.clone(), index)) }
    }

    pub fn element(&self, index: Expr) -> Self {
        Self::new(self.ty.inner(), PlaceKind::Element(self.clone(), index))
    }

    pub fn read(&self) -> Expr {
        Expr::new(&self.ty, ExprKind::Read(self.clone()))
    }

    pub fn address(&self) -> Expr {
        Expr::new(&self.ty.pointer(), ExprKind::Address(self.clone()))
    }

    pub fn decay(&self) -> Expr {
        Expr::new(&self.ty.inner().pointer(), ExprKind::Decay(self.clone()))
    }

    pub fn assign(&self, operator: Option<Operator>, value: Expr) -> Expr {
        Expr::new(&self.ty, ExprKind::Assign(self.clone(), operator, value))
    }

    pub fn step(&self, up: bool, gives_old: bool) -> Expr {
        Expr::new(&self.ty, ExprKind::Step { place: self.clone(), up, gives_old })
    }
}

impl Expr {
    pub fn new(ty: &Type, kind: ExprKind) -> Self {
        Self { ty: ty.clone(), kind: kind.into() }
    }

    pub fn number(ty: &Type, value: impl Into<i128>) -> Self {
        Self::new(ty, ExprKind::Number(value.into()))
    }

    pub fn cast(self, ty: &Type) -> Self {
        if self.ty == *ty { self } else { Self::new(ty, ExprKind::Cast(self)) }
    }

    pub fn promoted(self) -> Self {
        let ty = self.ty.promoted();
        self.cast(&ty)
    }

    pub fn binary(self, operator: Operator, right: Expr) -> Self {
        let ty = if matches!(right.ty, Type::Pointer(_)) { LONG } else { self.ty.clone() };
        Self::new(&ty, ExprKind::Binary(operator, self, right))
    }

    /// With a constant of the same type on the right.
    pub fn by(self, operator: Operator, right: impl Into<i128>) -> Self {
        let right = Self::number(&self.ty, right);
        self.binary(operator, right)
    }

    pub fn compare(self, comparison: Comparison, right: Expr) -> Self {
        Self::new(&Type::Bool, ExprKind::Compare(comparison, self.promoted(), right.promoted()))
    }

    pub fn and(self, right: Expr) -> Self {
        Self::new(&Type::Bool, ExprKind::And(self, right))
    }

    pub fn choose(self, then: Expr, otherwise: Expr) -> Self {
        Self::new(&then.ty.clone(), ExprKind::Choose(self, then, otherwise))
    }

    pub fn call(self, arguments: Vec<Expr>) -> Self {
        Self::new(&self.ty.signature().result.clone(), ExprKind::Call(self, arguments))
    }

    pub fn pointee(self) -> Place {
        Place::new(&self.ty.inner().clone(), PlaceKind::Pointee(self))
    }

    pub fn subscript(self, index: Expr) -> Place {
        Place::new(&self.ty.inner().clone(), PlaceKind::Subscript(self, index))
    }
}

impl Function {
    pub fn address(&self) -> Expr {
        let ty = Type::Function(self.signature.clone()).pointer();
        Expr::new(&ty, ExprKind::Function(self.name.clone()))
    }
}
