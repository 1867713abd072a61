//! Makes a program from a seed: its functions, and the code that prints its state.
//!
//! Behaviour is defined by construction. Every variable has an initialiser that no jump passes. A
//! pointer that can be stored leads into the one global array of its type, its *pool*. Operands
//! have no effects unless a sequence point parts them. Loops count, and all else that could repeat
//! uses up a global supply of fuel.

mod data;
mod expressions;
mod places;
mod statements;

use std::rc::Rc;

use fastrand::Rng;

use super::layout::Layout;
use super::model::*;

struct Maker {
    rng: Rng,
    program: Program,
    pools: Vec<Place>,
    /// The variables in scope, other than globals.
    locals: Vec<Rc<Variable>>,
    /// The function being made is pure.
    is_pure: bool,
    names: u32,
}

impl Program {
    /// One seed in four gives a plain program.
    pub fn is_plain_at(seed: u64) -> bool {
        seed.is_multiple_of(4)
    }

    pub fn new(seed: u64) -> Self {
        let program = Program {
            seed,
            is_plain: Self::is_plain_at(seed),
            records: Vec::new(),
            globals: Vec::new(),
            functions: Vec::new(),
        };
        let (rng, pools, locals) = (Rng::with_seed(seed), Vec::new(), Vec::new());
        let mut maker = Maker { rng, program, pools, locals, is_pure: false, names: 0 };
        maker.add_data();
        maker.add_mixer();
        for is_pure in [true, true, false, false] {
            maker.add_function(is_pure);
        }
        maker.add_entry();
        maker.program
    }
}

impl Maker {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn symbol(&mut self, stem: &str) -> String {
        let name = self.name(stem);
        format!("p{}_{name}", self.program.seed)
    }

    fn local(&mut self, ty: &Type, is_reserved: bool) -> Rc<Variable> {
        let (name, ty) = (self.name("v"), ty.clone());
        let variable = Rc::new(Variable { name, ty, is_global: false, is_reserved });
        self.locals.push(variable.clone());
        variable
    }

    /// Starts a function with no body, whose parameters are then all that is in scope.
    fn begin(&mut self, stem: &str, signature: Rc<Signature>, is_pure: bool) -> Function {
        (self.is_pure, self.locals) = (is_pure, Vec::new());
        let params = signature.params.iter().map(|ty| self.local(ty, false)).collect();
        let (name, is_static) = (self.symbol(stem), self.rng.bool());
        Function { name, signature, params, is_static, no_inline: false, is_pure, body: Vec::new() }
    }

    /// The first function, which folds a word into the hash. It is small enough to be inlined.
    fn add_mixer(&mut self) {
        let signature = Signature { params: vec![WORD], extras: Vec::new(), result: Type::Void };
        let mut function = self.begin("mix", signature.into(), false);
        let mixed = self.hash().read().by(Operator::Mul, 1_000_003);
        let mixed = mixed.binary(Operator::Add, Place::of(&function.params[0]).read());
        function.body = vec![Stmt::Evaluate(self.hash().assign(None, mixed))];
        self.program.functions.push(function);
    }

    fn signature(&mut self, is_pure: bool) -> Rc<Signature> {
        // Functions of one signature can stand behind one pointer.
        let last = &self.program.functions.last().unwrap();
        let twin = (last.is_pure == is_pure).then(|| last.signature.clone());
        if let Some(twin) = twin.filter(|_| self.one_in(3)) {
            return twin;
        }
        // Enough arguments, now and then, to use up the registers.
        let most = if !is_pure && self.one_in(4) { 9 } else { 3 };
        let mut params: Vec<_> = (0..self.rng.usize(1..=most)).map(|_| self.value_type()).collect();
        if self.one_in(3) {
            params.push(Type::Borrow(self.value_type().into()));
        }
        let mut extras = Vec::new();
        if !is_pure && self.one_in(3) {
            params.push(INT);
            extras.extend((0..self.rng.usize(1..=8)).map(|_| match self.value_type() {
                Type::Float(32) => Type::Float(64),
                // The `cir.va.arg` of 2023 took only scalars.
                Type::Record(_) if self.program.is_plain => LONG,
                ty => ty.promoted(),
            }));
        }
        let result = if !is_pure && self.one_in(4) { Type::Void } else { self.value_type() };
        Signature { params, extras, result }.into()
    }

    fn add_function(&mut self, is_pure: bool) {
        let signature = self.signature(is_pure);
        let mut function = self.begin("f", signature.clone(), is_pure);
        function.no_inline = self.one_in(if is_pure { 5 } else { 2 });
        let mut body = self.take_extras(&signature.extras);
        if !is_pure {
            body.extend(self.locals.clone().iter().map(|it| self.mix_part_of(it)));
        }
        let count = if is_pure { self.rng.usize(..=1) } else { self.rng.usize(2..=4) };
        body.extend(self.body(&function, count));
        function.body = body;
        self.program.functions.push(function);
    }

    fn take_extras(&mut self, extras: &[Type]) -> Vec<Stmt> {
        if extras.is_empty() {
            return Vec::new();
        }
        let mut take =
            |ty| Stmt::Declare(self.local(ty, false), Expr::new(ty, ExprKind::NextArgument));
        let mut stmts: Vec<_> = extras.iter().map(&mut take).collect();
        if self.one_in(3) {
            stmts.insert(self.rng.usize(..stmts.len()), Stmt::CopyArguments);
        }
        [Stmt::StartArguments].into_iter().chain(stmts).chain([Stmt::EndArguments]).collect()
    }

    /// Prints the seed, runs statements, calls each function, and prints every global.
    fn add_entry(&mut self) {
        let signature = Signature { params: Vec::new(), extras: Vec::new(), result: Type::Void };
        let mut function = self.begin("run", signature.into(), false);
        (function.is_static, function.no_inline) = (false, true);
        let mut body = vec![Stmt::Print(0, Expr::number(&WORD, self.program.seed))];
        body.extend(self.entry_statements());
        for index in 1..self.program.functions.len() {
            let call = self.call_of(self.program.functions[index].address(), 1);
            if call.ty == Type::Void {
                body.push(Stmt::Evaluate(call));
            } else {
                body.push(Stmt::Declare(self.local(&call.ty, false), call));
            }
            body.extend(self.show(&self.hash()));
        }
        let globals = self.program.globals.iter().map(|it| it.variable.clone());
        let variables: Vec<_> = self.locals.iter().cloned().chain(globals).collect();
        let mut printers = vec![None; self.program.records.len()];
        for variable in variables {
            let shown = self.show_with(&Place::of(&variable), &mut printers);
            body.extend(shown);
        }
        function.body = body;
        self.program.functions.push(function);
    }

    fn show(&mut self, place: &Place) -> Vec<Stmt> {
        self.show_with(place, &mut [])
    }

    /// Prints all that a place holds. `printers` has the function that does so for each record.
    fn show_with(&mut self, place: &Place, printers: &mut [Option<Expr>]) -> Vec<Stmt> {
        let print = |maker: &mut Self, value| {
            maker.names += 1;
            Stmt::Print(maker.names, value)
        };
        match &place.ty {
            Type::Array(element, _) if is_code(element) => Vec::new(),
            Type::Array(_, length) => {
                let counter = self.local(&INT, true);
                let index = Place::of(&counter);
                let element = place.element(index.read());
                let is_long = *length > 8;
                let body = if is_long {
                    vec![self.mix(element.read())]
                } else {
                    self.show_with(&element, printers)
                };
                let start = Stmt::Declare(counter, Expr::number(&INT, 0));
                let test = index.read().compare(Comparison::Lt, Expr::number(&INT, *length));
                let mut stmts = vec![Stmt::For(start.into(), test, index.step(true, true), body)];
                stmts.extend(is_long.then(|| print(self, self.hash().read())));
                stmts
            }
            Type::Record(id) => {
                let printer =
                    printers[*id].clone().unwrap_or_else(|| self.add_printer(*id, printers));
                vec![Stmt::Evaluate(printer.call(vec![place.read()]))]
            }
            Type::Borrow(_) => Vec::new(),
            Type::Float(32) => vec![print(self, place.read().cast(&Type::Float(64)))],
            Type::Float(_) => vec![print(self, place.read())],
            _ => {
                let word = self.word(place.read());
                vec![print(self, word)]
            }
        }
    }

    /// The record is taken by value, since the address of a packed member may not be kept.
    fn add_printer(&mut self, id: usize, printers: &mut [Option<Expr>]) -> Expr {
        let params = vec![Type::Record(id)];
        let signature = Signature { params, extras: Vec::new(), result: Type::Void };
        let mut function = self.begin("show", signature.into(), false);
        function.no_inline = true;
        let record = Place::of(&function.params[0]);
        for index in self.program.records[id].initialised().collect::<Vec<_>>() {
            let member = record.member(&self.program.records, index);
            function.body.extend(self.show_with(&member, printers));
        }
        let address = printers[id].insert(function.address()).clone();
        self.program.functions.push(function);
        address
    }

    /// A word that depends on a scalar, and not on where the program was loaded.
    fn word(&mut self, value: Expr) -> Expr {
        match &value.ty {
            Type::Pointer(_) => self.index_in_pool(value).cast(&WORD),
            Type::Int { bits: 128, .. } => {
                let high = value.clone().by(Operator::Shr, 64).cast(&WORD).by(Operator::Mul, 31);
                high.binary(Operator::Add, value.cast(&WORD))
            }
            Type::Float(_) => self.convert(value.by(Operator::Mul, 64), &LONG).cast(&WORD),
            _ => value.cast(&WORD),
        }
    }

    fn mix(&mut self, value: Expr) -> Stmt {
        let word = self.word(value);
        Stmt::Evaluate(self.program.functions[0].address().call(vec![word]))
    }

    /// Hashes some scalar in a variable, or how far an over-aligned one is from being aligned.
    fn mix_part_of(&mut self, variable: &Rc<Variable>) -> Stmt {
        let align = Layout::of(&variable.ty, &self.program.records).align;
        let value = match align > 16 && self.one_in(3) {
            true => Place::of(variable).address().cast(&WORD).by(Operator::Rem, align),
            false => self.scalar_in(Place::of(variable), 0).read(),
        };
        self.mix(value)
    }
}

fn is_code(ty: &Type) -> bool {
    matches!(ty, Type::Pointer(to) if matches!(**to, Type::Function(_)))
}
