//! A random program. Every loop ends, no two invocations race, and all reach each barrier together.

use std::collections::BTreeSet;
use std::mem;

use fastrand::Rng;

use crate::program::Expression::{Constant, Read};
use crate::program::*;

/// Statements assign to the first few registers and locals. Later ones count loops' turns.
const SCRATCH: usize = 3;
const SHAPES: [Shape; SCRATCH] = [Shape::Scalar, Shape::Vector, Shape::Array];
/// A selector is less than this.
const CASES: u32 = 7;

pub(crate) fn grow(rng: &mut Rng) -> Program {
    let spirv_minor = rng.u8(0..=6);
    let (helpers, entries) = (rng.usize(0..=3), rng.usize(1..=2));
    let mut grower = Grower {
        spirv_minor,
        uses_registers: rng.u8(..3) > 0,
        wants_barriers: rng.u8(..3) == 0,
        has_barriers: false,
        rng,
        functions: Vec::new(),
        function: Function::default(),
        assigned: BTreeSet::new(),
        budget: 0,
    };
    for index in 0..helpers + entries {
        grower.function(index >= helpers);
    }
    let Grower { functions, has_barriers, .. } = grower;
    Program {
        spirv_minor,
        vulkan_memory_model: spirv_minor >= 3 && rng.bool(),
        debug: [Debug::None, Debug::Lines, Debug::NonSemantic][rng.usize(..3)],
        functions,
        entry: helpers + rng.usize(..entries),
        specialization: DEFAULTS.map(|_| rng.bool().then(|| rng.u32(1..7))),
        buffer: (0..WORDS).map(|_| rng.u32(..)).collect(),
        has_barriers,
    }
}

/// What a statement may do where it stands.
#[derive(Clone, Default)]
struct Scope {
    depth: u32,
    /// All invocations are here together, and must stay so.
    is_uniform: bool,
    may_return: bool,
    jumps: Vec<Jump>,
    /// Those of the enclosing loops, and whether each is the same in all invocations.
    counters: Vec<(Place, bool)>,
}

impl Scope {
    /// For a construct that control leaves only at its end.
    fn sealed(&self) -> Self {
        Self { may_return: false, jumps: Vec::new(), ..self.clone() }
    }
}

struct Grower<'a> {
    rng: &'a mut Rng,
    spirv_minor: u8,
    uses_registers: bool,
    wants_barriers: bool,
    has_barriers: bool,
    functions: Vec<Function>,
    function: Function,
    /// The registers assigned since the innermost loop began.
    assigned: BTreeSet<usize>,
    /// How many more constructs the function may have.
    budget: u32,
}

fn binary(operator: Operator, a: Expression, b: Expression) -> Expression {
    Expression::Binary(operator, Box::new([a, b]))
}

fn first_of(memory: Memory) -> Place {
    Place::Element(memory, Box::new(Constant(0)))
}

/// Mixes a value into the output, so that both the path and the values along it show.
fn trace(value: Expression) -> Statement {
    let earlier = binary(Operator::IMul, Read(first_of(Memory::Output)), Constant(31));
    Statement::Assign(first_of(Memory::Output), binary(Operator::IAdd, value, earlier))
}

impl Grower<'_> {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        self.rng.choice(items).cloned()
    }

    fn local(&mut self, shape: Shape) -> Local {
        Local { shape, initial: self.rng.u32(..9), has_initializer: self.rng.bool() }
    }

    fn function(&mut self, is_entry: bool) {
        let is_uniform = self.wants_barriers && (is_entry || self.one_in(2));
        self.function = Function {
            is_entry,
            is_uniform,
            returns_value: !is_entry && !self.one_in(4),
            pointee: self.pick(&SHAPES).filter(|_| !is_entry && self.rng.bool()),
            registers: SCRATCH,
            locals: SHAPES.map(|shape| self.local(shape)).into(),
            body: Vec::new(),
        };
        self.budget = if is_entry { 7 } else { 3 };
        let scope = Scope { is_uniform, may_return: true, ..Scope::default() };
        let mut body = Vec::new();
        while self.budget > 0 {
            body.push(self.statement(&scope));
        }
        // Whatever the statements left behind.
        let mut sum = Read(Place::Register(0));
        for index in 0..SCRATCH {
            let local = Place::Element(Memory::Local(index), Box::new(Expression::Input));
            let register = binary(Operator::IMul, Read(Place::Register(index)), Constant(7));
            sum = binary(Operator::IAdd, binary(Operator::BitwiseXor, sum, Read(local)), register);
        }
        body.push(if self.function.returns_value { Statement::Return(sum) } else { trace(sum) });
        self.functions.push(Function { body, ..mem::take(&mut self.function) });
    }

    fn simple_block(&mut self, scope: &Scope) -> Block {
        (0..self.rng.u8(..3)).map(|_| self.simple_statement(scope)).collect()
    }

    fn block(&mut self, scope: &Scope) -> Block {
        (0..self.rng.u8(1..4)).map(|_| self.statement(scope)).collect()
    }

    /// A block that often ends by jumping away.
    fn branch(&mut self, scope: &Scope) -> Block {
        let mut block = self.block(scope);
        match self.rng.u8(..5) {
            0 if scope.may_return => block.push(Statement::Return(self.value(scope, 1))),
            1 | 2 => block.extend(self.pick(&scope.jumps).map(Statement::Jump)),
            _ => {}
        }
        block
    }

    fn statement(&mut self, scope: &Scope) -> Statement {
        if self.budget == 0 || scope.depth > 3 || self.rng.u8(..5) < 2 {
            return self.simple_statement(scope);
        }
        self.budget -= 1;
        let mut scope = Scope { depth: scope.depth + 1, ..scope.clone() };
        if scope.is_uniform && self.one_in(3) {
            scope = Scope { is_uniform: false, ..scope.sealed() };
        }
        let scope = &scope;
        match (self.rng.u8(..12), self.pick(&scope.jumps)) {
            (0, _) if self.spirv_minor < 6 => {
                let block = if self.one_in(2) { self.block(scope) } else { Vec::new() };
                Statement::EitherWay(self.condition(scope), block)
            }
            (1 | 2, Some(jump)) => Statement::JumpIf(self.condition(scope), jump),
            (3..6, _) => Statement::Switch(self.switch(scope)),
            (6..10, _) => Statement::Loop(Box::new(self.repeat(scope))),
            _ => {
                let otherwise = if self.one_in(2) { self.branch(scope) } else { Vec::new() };
                Statement::If(self.condition(scope), self.branch(scope), otherwise)
            }
        }
    }

    fn simple_statement(&mut self, scope: &Scope) -> Statement {
        let value = self.value(scope, 2);
        match (self.rng.u8(..8), self.call(scope, scope.is_uniform, false)) {
            (0, Some(call)) => Statement::Call(call),
            (1 | 2, _) if scope.is_uniform => {
                self.has_barriers = true;
                Statement::Exchange(self.target(scope), value, self.rng.u32(1..16))
            }
            (3..5, _) => trace(value),
            _ => Statement::Assign(self.target(scope), value),
        }
    }

    fn switch(&mut self, scope: &Scope) -> Switch {
        let selector = self.choice(scope, CASES);
        let mut scope = scope.clone();
        scope.jumps.push(Jump::LeaveSwitch);
        let mut unused = Vec::from_iter(0..CASES);
        self.rng.shuffle(&mut unused);
        let (count, default) = (self.rng.usize(..=3), self.rng.usize(..4));
        let arms = Vec::from_iter((0..count).map(|index| {
            let is_default = index == default;
            let cases =
                unused.split_off(unused.len() - self.rng.usize(usize::from(!is_default)..=2));
            let mut body = self.branch(&scope);
            body.extend(self.one_in(2).then_some(Statement::Jump(Jump::LeaveSwitch)));
            Arm { cases, is_default, body }
        }));
        unused.truncate(self.rng.usize(..2));
        Switch { selector, is_wide: self.one_in(3), arms, idle: unused }
    }

    fn repeat(&mut self, outer: &Scope) -> Loop {
        let assigned_outside = mem::take(&mut self.assigned);
        let counter = if self.uses_registers && !self.one_in(4) {
            self.assigned.insert(self.function.registers);
            self.function.registers += 1;
            Place::Register(self.function.registers - 1)
        } else {
            let local = self.local(Shape::Scalar);
            self.function.locals.push(local);
            first_of(Memory::Local(self.function.locals.len() - 1))
        };
        let mut scope = Scope { jumps: vec![Jump::Break, Jump::Continue], ..outer.clone() };
        scope.counters.push((counter.clone(), scope.is_uniform));
        let scope = &scope;
        let limit = binary(Operator::IAdd, self.choice(scope, 4), Constant(self.rng.u32(..2)));
        let count = Read(counter.clone());
        let mut it = Loop {
            layout: if self.one_in(2) { Layout::Tight } else { Layout::Loose },
            header: self.simple_block(scope),
            enter_if: None,
            body: Vec::new(),
            continuing: Vec::new(),
            repeat_if: None,
            assigned: BTreeSet::new(),
            has_exit: true,
            counter,
        };
        match self.rng.u8(..6) {
            0 | 1 => it.enter_if = Some(Less(count.clone(), limit)),
            2 => it.repeat_if = Some(Less(count.clone(), limit)),
            3 => {
                (it.layout, it.repeat_if) = (Layout::SingleBlock, Some(Less(count.clone(), limit)))
            }
            _ => {
                // The way out is a block of its own, which defines values for after the loop.
                let mut leave = self.simple_block(scope);
                leave.push(Statement::Assign(self.target(scope), self.value(scope, 1)));
                it.has_exit = !(scope.may_return && self.one_in(3));
                leave.push(match it.has_exit {
                    true => Statement::Jump(Jump::Break),
                    false => Statement::Return(self.value(scope, 1)),
                });
                it.body.push(Statement::If(Less(limit, count.clone()), leave, Vec::new()));
            }
        }
        if it.layout == Layout::SingleBlock {
            it.continuing = self.simple_block(scope);
        } else {
            it.body.extend(if self.one_in(4) { self.branch(scope) } else { self.block(scope) });
            if self.one_in(2) {
                it.continuing = self.block(&scope.sealed());
            }
        }
        let next = binary(Operator::IAdd, count, Constant(1));
        it.continuing.push(Statement::Assign(it.counter.clone(), next));
        it.assigned = self.assigned.clone();
        self.assigned.extend(assigned_outside);
        it
    }

    fn condition(&mut self, scope: &Scope) -> Less {
        Less(self.choice(scope, 5), Constant(self.rng.u32(1..5)))
    }

    /// A number below `count` that steers control, and so is uniform in a uniform scope.
    fn choice(&mut self, scope: &Scope, count: u32) -> Expression {
        let value = if scope.is_uniform {
            binary(Operator::IAdd, self.uniform_value(scope), self.uniform_value(scope))
        } else {
            binary(Operator::IAdd, self.value(scope, 1), Expression::Input)
        };
        binary(Operator::UMod, value, Constant(count))
    }

    fn uniform_value(&mut self, scope: &Scope) -> Expression {
        match (self.rng.u8(..7), self.pick(&scope.counters)) {
            (0..3, Some((counter, true))) => Read(counter),
            (3, _) => Expression::Specialized(self.rng.usize(..2)),
            (4, _) => Expression::SpecializedProduct,
            (5, _) => Expression::Common(self.rng.usize(..2)),
            _ => Constant(self.rng.u32(..100)),
        }
    }

    fn value(&mut self, scope: &Scope, depth: u8) -> Expression {
        use Operator::*;
        match (self.rng.u8(..10), self.pick(&scope.counters)) {
            (0..3, _) if depth > 0 => {
                let operator = [IAdd, ISub, IMul, BitwiseXor, BitwiseAnd][self.rng.usize(..5)];
                binary(operator, self.value(scope, depth - 1), self.value(scope, depth - 1))
            }
            (3, _) if depth > 0 => match self.call(scope, false, true) {
                Some(call) => Expression::Call(Box::new(call)),
                None => Expression::Input,
            },
            (4, Some((counter, _))) => Read(counter),
            (5, _) => self.uniform_value(scope),
            (6, _) => Expression::Input,
            _ => Read(self.place(scope)),
        }
    }

    fn call(&mut self, scope: &Scope, may_be_uniform: bool, for_value: bool) -> Option<Call> {
        let fits = |it: &Function| {
            !it.is_entry && (may_be_uniform || !it.is_uniform) && (it.returns_value || !for_value)
        };
        let callable =
            Vec::from_iter((0..self.functions.len()).filter(|&i| fits(&self.functions[i])));
        let function = self.pick(&callable)?;
        let pointer = self.functions[function].pointee.map(|shape| match self.function.pointee {
            Some(own) if own == shape => Memory::Pointee,
            _ => Memory::Local(SHAPES.iter().position(|&it| it == shape).unwrap()),
        });
        Some(Call { function, argument: self.value(scope, 0), pointer })
    }

    fn place(&mut self, scope: &Scope) -> Place {
        let memory = match self.rng.u8(..10) {
            0..5 if self.uses_registers => return Place::Register(self.rng.usize(..SCRATCH)),
            5 | 6 if self.function.pointee.is_some() => Memory::Pointee,
            7 => Memory::Private,
            8 => Memory::Workgroup,
            _ => Memory::Local(self.rng.usize(..SCRATCH)),
        };
        Place::Element(memory, Box::new(self.value(scope, 0)))
    }

    fn target(&mut self, scope: &Scope) -> Place {
        let place = self.place(scope);
        if let Place::Register(register) = place {
            self.assigned.insert(register);
        }
        place
    }
}
