//! Makes statements: every loop and jump of C, in forms that end and skip no initialiser.

use super::super::model::*;
use super::Maker;
use super::places::Use;

/// Where a statement stands, and so where it may jump to.
#[derive(Clone, Default)]
struct Site {
    /// How many more levels may nest.
    depth: u32,
    can_break: bool,
    can_continue: bool,
    /// With each, whether it lies behind.
    labels: Vec<(String, bool)>,
    /// The function's address, unless it is the entry, which neither returns early nor recurs.
    function: Option<Expr>,
}

impl Site {
    fn inner(&self) -> Self {
        Self { depth: self.depth.saturating_sub(1), ..self.clone() }
    }

    fn in_loop(&self) -> Self {
        Self { can_break: true, can_continue: true, ..self.clone() }
    }
}

impl Maker {
    pub fn body(&mut self, function: &Function, count: usize) -> Vec<Stmt> {
        let depth = if function.is_pure { 1 } else { 2 };
        let site = Site { depth, function: Some(function.address()), ..Site::default() };
        let mut body = self.statements(&site, count);
        if function.is_pure && self.one_in(3) {
            body.push(self.conditional_jump(&site));
        }
        if function.signature.result != Type::Void {
            body.push(self.leave(&function.address()));
        }
        body
    }

    pub fn entry_statements(&mut self) -> Vec<Stmt> {
        self.statements(&Site { depth: 2, ..Site::default() }, 3)
    }

    /// What these declare stays in scope.
    fn statements(&mut self, site: &Site, count: usize) -> Vec<Stmt> {
        let mut stmts = Vec::new();
        for _ in 0..count {
            if self.one_in(3) {
                stmts.push(self.declaration());
            }
            let nests = site.depth > 0 && self.rng.u32(..4) <= site.depth;
            stmts.push(if nests { self.compound(&site.inner()) } else { self.simple(site) });
        }
        stmts
    }

    /// The statements of a scope of their own, which may end in a jump under a condition.
    fn block(&mut self, site: &Site) -> Vec<Stmt> {
        let (outer, count) = (self.locals.len(), self.rng.usize(1..=2));
        let mut stmts = self.statements(site, count);
        if self.one_in(3) {
            let jump = self.conditional_jump(site);
            stmts.push(jump);
            stmts.push(self.simple(site));
        }
        let declared = self.locals.split_off(outer);
        if !self.is_pure {
            stmts.extend(declared.iter().map(|it| self.mix_part_of(it)));
        }
        stmts
    }

    fn declaration(&mut self) -> Stmt {
        let ty = if self.one_in(8) {
            Type::Borrow(self.value_type().into())
        } else {
            self.variable_type()
        };
        let value = self.initialiser(&ty);
        Stmt::Declare(self.local(&ty, false), value)
    }

    /// A statement that declares nothing and holds no label.
    fn simple(&mut self, site: &Site) -> Stmt {
        let expr = match self.rng.u32(..10) {
            _ if self.is_pure => self.change(1),
            0 | 1 => None,
            2 => self.call(&Type::Void, false, 1),
            3 => self.assigned_call(),
            4 if site.function.is_some() && self.one_in(3) => {
                let call = self.call_of(site.function.clone().unwrap(), 0);
                return Stmt::If(self.use_fuel(), vec![Stmt::Evaluate(call)], Vec::new());
            }
            _ => self.change(2),
        };
        match expr {
            Some(expr) => Stmt::Evaluate(expr),
            None if self.is_pure => Stmt::Block(Vec::new()),
            None => {
                let ty = self.int_type();
                let value = self.value(&ty, 2).cast(&WORD);
                self.mix(value)
            }
        }
    }

    /// The place is a variable or a fixed part of one, which the callee cannot move.
    fn assigned_call(&mut self) -> Option<Expr> {
        let is_pure = self.rng.bool();
        let call = self.call(&Type::Void, is_pure, 1)?;
        let place = self.place(Use::Write, 0, |it| *it == call.ty);
        Some(place.map_or(call.clone(), |place| place.assign(None, call)))
    }

    /// True while fuel lasts.
    fn use_fuel(&mut self) -> Expr {
        self.fuel().step(false, true).compare(Comparison::Gt, Expr::number(&INT, 0))
    }

    fn leave(&mut self, function: &Expr) -> Stmt {
        let result = &function.ty.signature().result;
        Stmt::Return((*result != Type::Void).then(|| self.value(result, 2)))
    }

    fn conditional_jump(&mut self, site: &Site) -> Stmt {
        let mut test = self.test();
        let label = self.rng.choice(&site.labels).filter(|_| !self.one_in(4));
        let jump = match (label, &site.function) {
            (Some((label, is_behind)), _) => {
                if *is_behind {
                    test = test.and(self.use_fuel());
                }
                Stmt::Goto(label.clone())
            }
            _ if site.can_continue && self.rng.bool() => Stmt::Continue,
            _ if site.can_break && !self.one_in(4) => Stmt::Break,
            (_, Some(function)) => self.leave(function),
            _ => self.simple(site),
        };
        Stmt::If(test, vec![jump], Vec::new())
    }

    fn compound(&mut self, site: &Site) -> Stmt {
        match self.rng.u32(..if self.program.is_plain { 9 } else { 12 }) {
            0 | 1 => {
                let (test, then) = (self.test(), self.block(site));
                Stmt::If(test, then, if self.rng.bool() { self.block(site) } else { Vec::new() })
            }
            2..6 => self.counted_loop(site),
            6 => self.walk(site),
            7 | 8 => self.switch(site),
            9 => {
                let label = self.name("inside");
                let jump = Stmt::If(self.test(), vec![Stmt::Goto(label.clone())], Vec::new());
                let inside = vec![Stmt::Label(label), Stmt::Block(self.block(site))];
                Stmt::Block(vec![jump, self.entered_midway(site, inside)])
            }
            _ => {
                let (label, is_behind) = (self.name("label"), !self.is_pure && self.one_in(3));
                let mut site = site.clone();
                site.labels.push((label.clone(), is_behind));
                let mut stmts = vec![Stmt::Block(self.block(&site)), self.conditional_jump(&site)];
                stmts.push(self.simple(&site));
                stmts.insert(if is_behind { 0 } else { stmts.len() }, Stmt::Label(label));
                Stmt::Block(stmts)
            }
        }
    }

    /// An `if` or a loop around statements that start with a label or a case. A loop here has no
    /// counter, since the jump would pass its initialiser.
    fn entered_midway(&mut self, site: &Site, inside: Vec<Stmt>) -> Stmt {
        let body = [self.simple(site)].into_iter().chain(inside).collect();
        let test = self.condition(1);
        match self.rng.u32(..3) {
            0 if !self.is_pure => Stmt::While(test.and(self.use_fuel()), body),
            1 if !self.is_pure => Stmt::Do(body, test.and(self.use_fuel())),
            _ => Stmt::If(test, body, Vec::new()),
        }
    }

    fn counted_loop(&mut self, site: &Site) -> Stmt {
        let ty = self.int_type();
        let limit = if self.one_in(3) {
            self.index(5, 1).cast(&ty)
        } else {
            Expr::number(&ty, self.rng.u8(1..=4))
        };
        let variable = self.local(&ty, true);
        let (counter, zero) = (Place::of(&variable), Expr::number(&ty, 0));
        let (kind, body) = (self.rng.u32(..4), self.block(&site.in_loop()));
        let mut test = match kind {
            0 | 1 => counter.read().compare(Comparison::Lt, limit.clone()),
            _ => counter.step(false, true).compare(Comparison::Gt, zero.clone()),
        };
        if self.one_in(4) {
            test = test.and(self.test());
        }
        self.locals.pop();
        match kind {
            0 | 1 => Stmt::For(
                Stmt::Declare(variable, zero).into(),
                test,
                counter.step(true, kind == 0),
                body,
            ),
            2 => Stmt::Block(vec![Stmt::Declare(variable, limit), Stmt::While(test, body)]),
            _ => Stmt::Block(vec![Stmt::Declare(variable, limit), Stmt::Do(body, test)]),
        }
    }

    /// A pointer's walk over the start of its pool.
    fn walk(&mut self, site: &Site) -> Stmt {
        let ty = self.pointer_type();
        let (pool, length) = self.pool(&ty);
        let variable = self.local(&ty, true);
        let (cursor, body) = (Place::of(&variable), self.block(&site.in_loop()));
        self.locals.pop();
        let end = pool.decay().binary(Operator::Add, Expr::number(&INT, length.min(3)));
        let test = cursor.read().compare(self.pick(&[Comparison::Lt, Comparison::Ne]), end);
        Stmt::For(Stmt::Declare(variable, pool.decay()).into(), test, cursor.step(true, true), body)
    }

    fn switch(&mut self, site: &Site) -> Stmt {
        let site = &Site { can_break: true, ..site.clone() };
        let ty = self.int_type().promoted();
        // The cases take values from `next` up, and the operand is one of them or just outside.
        let mut next = self.integer(30, ty.is_signed());
        let first = next;
        let mut labels: Vec<_> = (0..self.rng.usize(2..=4))
            .map(|_| {
                let (low, count) = (next + self.rng.i128(0..=1), self.pick(&[1, 1, 2, 3]));
                next = low + count;
                match !self.program.is_plain && self.one_in(4) {
                    true => Case::Range(low, next - 1),
                    false => Case::AnyOf((low..next).collect()),
                }
            })
            .collect();
        let offset = self.value(&UNSIGNED, 1).by(Operator::Rem, next - first + 1).cast(&ty);
        let mut operand = offset.by(Operator::Add, first);
        if !self.program.is_plain && self.one_in(4) {
            // A range too wide to be spread into single cases, and a way to reach it.
            labels.push(Case::Range(next + 2, next + 500));
            let far = self.value(&UNSIGNED, 0).by(Operator::Rem, 600u32).cast(&ty);
            operand = self.condition(0).choose(operand, far.by(Operator::Add, next));
        }
        labels.extend(self.rng.bool().then_some(Case::Default));
        self.rng.shuffle(&mut labels);

        let mut cases = Vec::new();
        while let Some(label) = labels.pop() {
            let mut body = vec![if self.one_in(3) {
                Stmt::Block(self.block(site))
            } else {
                self.simple(site)
            }];
            if !self.program.is_plain
                && self.one_in(4)
                && let Some(nested) = labels.pop()
            {
                let nested = Stmt::Case(nested, vec![self.simple(site)]);
                body.push(self.entered_midway(site, vec![nested]));
            }
            match self.rng.u32(..6) {
                0 if site.can_continue => body.push(Stmt::Continue),
                0..4 => body.push(Stmt::Break),
                _ => {}
            }
            cases.push(Stmt::Case(label, body));
        }
        Stmt::Switch(operand, cases)
    }
}
