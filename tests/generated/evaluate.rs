//! What a program computes, by walking its tree: a thread for each invocation.

use std::collections::BTreeSet;
use std::sync::Barrier;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use crate::program::*;

pub(crate) struct Evaluation {
    /// `None` where the invocation uses what a loop would have computed, had it not been capped.
    pub output: Option<u32>,
    /// Of all its loops together.
    pub turns: u32,
}

pub(crate) fn evaluate(program: &Program, cap: u32) -> Vec<Evaluation> {
    let (barrier, tile) = (&Barrier::new(INVOCATIONS), &Default::default());
    let constants = [0, 1].map(|i| program.specialization[i].unwrap_or(DEFAULTS[i]));
    let run = move |index| {
        let output = program.buffer[OUTPUTS + index];
        let objects =
            vec![vec![output], vec![0; constants[0] as usize], vec![0; OWN_WORDS as usize]];
        let (turns, is_defined) = (0, true);
        let mut invocation = Invocation {
            program,
            constants,
            barrier,
            tile,
            index,
            cap,
            turns,
            is_defined,
            objects,
        };
        invocation.run(program.entry, 0, 0);
        let output = invocation.is_defined.then(|| invocation.objects[0][0]);
        Evaluation { output, turns: invocation.turns }
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..INVOCATIONS).map(|index| scope.spawn(move || run(index))));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

struct Invocation<'a> {
    program: &'a Program,
    constants: [u32; 2],
    barrier: &'a Barrier,
    tile: &'a [AtomicU32; INVOCATIONS],
    index: usize,
    cap: u32,
    turns: u32,
    is_defined: bool,
    /// The output, the private array, the workgroup's words, and then the stack of locals.
    objects: Vec<Vec<u32>>,
}

struct Frame {
    registers: Vec<u32>,
    undefined: BTreeSet<usize>,
    first_local: usize,
    pointee: usize,
}

impl Frame {
    fn object(&self, memory: Memory) -> usize {
        match memory {
            Memory::Output => 0,
            Memory::Private => 1,
            Memory::Workgroup => 2,
            Memory::Local(index) => self.first_local + index,
            Memory::Pointee => self.pointee,
        }
    }
}

enum Exit {
    Jump(Jump),
    Return(u32),
}

type Flow = Result<(), Exit>;

impl Invocation<'_> {
    fn run(&mut self, function: usize, argument: u32, pointee: usize) -> u32 {
        let function = &self.program.functions[function];
        let first_local = self.objects.len();
        self.objects.extend(function.locals.iter().map(|it| vec![it.initial; it.shape as usize]));
        let registers = [argument].into_iter().chain(1..function.registers as u32).collect();
        let mut frame = Frame { registers, undefined: BTreeSet::new(), first_local, pointee };
        let flow = self.block(&mut frame, &function.body);
        self.objects.truncate(first_local);
        if let Err(Exit::Return(value)) = flow { value } else { 0 }
    }

    fn block(&mut self, frame: &mut Frame, block: &Block) -> Flow {
        block.iter().try_for_each(|statement| self.statement(frame, statement))
    }

    fn statement(&mut self, frame: &mut Frame, statement: &Statement) -> Flow {
        match statement {
            Statement::Assign(place, value) => {
                let value = self.value(frame, value);
                self.assign(frame, place, value);
            }
            Statement::Call(call) => _ = self.call(frame, call),
            Statement::Exchange(place, value, distance) => {
                self.tile[self.index].store(self.value(frame, value), Relaxed);
                self.barrier.wait();
                let taken =
                    self.tile[(self.index + *distance as usize) % INVOCATIONS].load(Relaxed);
                self.barrier.wait();
                self.assign(frame, place, taken);
            }
            Statement::If(condition, then, otherwise) => {
                let taken = if self.holds(frame, condition) { then } else { otherwise };
                self.block(frame, taken)?;
            }
            Statement::EitherWay(condition, block) => {
                self.holds(frame, condition);
                self.block(frame, block)?;
            }
            Statement::Switch(switch) => match self.switch(frame, switch) {
                Err(Exit::Jump(Jump::LeaveSwitch)) => {}
                flow => flow?,
            },
            Statement::Loop(it) => match self.repeat(frame, it) {
                Err(Exit::Jump(Jump::Break)) => {}
                flow => flow?,
            },
            Statement::Jump(jump) => Err(Exit::Jump(*jump))?,
            Statement::JumpIf(condition, jump) => {
                if self.holds(frame, condition) {
                    Err(Exit::Jump(*jump))?;
                }
            }
            Statement::Return(value) => Err(Exit::Return(self.value(frame, value)))?,
        }
        Ok(())
    }

    fn switch(&mut self, frame: &mut Frame, switch: &Switch) -> Flow {
        let selector = self.value(frame, &switch.selector);
        if switch.idle.contains(&selector) {
            return Ok(());
        }
        let first = (switch.arms.iter().position(|arm| arm.cases.contains(&selector)))
            .or(switch.arms.iter().position(|arm| arm.is_default));
        let mut arms = switch.arms.iter().skip(first.unwrap_or(usize::MAX));
        arms.try_for_each(|arm| self.block(frame, &arm.body))
    }

    fn repeat(&mut self, frame: &mut Frame, it: &Loop) -> Flow {
        self.assign(frame, &it.counter, 0);
        loop {
            self.block(frame, &it.header)?;
            if it.enter_if.as_ref().is_some_and(|condition| !self.holds(frame, condition)) {
                return Ok(());
            }
            match self.block(frame, &it.body) {
                Err(Exit::Jump(Jump::Continue)) => {}
                flow => flow?,
            }
            self.block(frame, &it.continuing)?;
            let repeats =
                it.repeat_if.as_ref().is_none_or(|condition| self.holds(frame, condition));
            self.turns += 1;
            if self.turns >= self.cap && it.repeat_if.is_none() {
                // The loop had no way out from here, so its SSA values have no meaning after it.
                frame.undefined.extend(&it.assigned);
                self.is_defined &= it.has_exit;
            }
            if self.turns >= self.cap || !repeats {
                return Ok(());
            }
        }
    }

    fn holds(&mut self, frame: &mut Frame, Less(a, b): &Less) -> bool {
        self.value(frame, a) < self.value(frame, b)
    }

    fn call(&mut self, frame: &mut Frame, call: &Call) -> u32 {
        let argument = self.value(frame, &call.argument);
        self.run(call.function, argument, call.pointer.map_or(0, |memory| frame.object(memory)))
    }

    fn element(&mut self, frame: &mut Frame, memory: Memory, index: &Expression) -> &mut u32 {
        let index = self.value(frame, index) as usize;
        let object = &mut self.objects[frame.object(memory)];
        let length = object.len();
        &mut object[index % length]
    }

    fn assign(&mut self, frame: &mut Frame, place: &Place, value: u32) {
        match place {
            Place::Register(register) => {
                frame.registers[*register] = value;
                frame.undefined.remove(register);
            }
            Place::Element(memory, index) => *self.element(frame, *memory, index) = value,
        }
    }

    fn value(&mut self, frame: &mut Frame, expression: &Expression) -> u32 {
        match expression {
            Expression::Constant(value) => *value,
            Expression::Specialized(id) => self.constants[*id],
            Expression::SpecializedProduct => self.constants.iter().product(),
            Expression::Input => self.program.buffer[self.index],
            Expression::Common(index) => self.program.buffer[COMMON + index],
            Expression::Read(Place::Register(register)) => {
                self.is_defined &= !frame.undefined.contains(register);
                frame.registers[*register]
            }
            Expression::Read(Place::Element(memory, index)) => *self.element(frame, *memory, index),
            Expression::Binary(operator, operands) => {
                let [a, b] = operands.each_ref().map(|operand| self.value(frame, operand));
                match operator {
                    Operator::IAdd => a.wrapping_add(b),
                    Operator::ISub => a.wrapping_sub(b),
                    Operator::IMul => a.wrapping_mul(b),
                    Operator::BitwiseXor => a ^ b,
                    Operator::BitwiseAnd => a & b,
                    Operator::UMod => a % b,
                }
            }
            Expression::Call(call) => self.call(frame, call),
        }
    }
}
