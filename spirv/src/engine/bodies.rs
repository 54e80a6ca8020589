//! A module's functions, their blocks and their calls. Places are offsets into the module.

use std::hint::select_unpredictable;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::*;

#[derive(Default)]
pub struct Bodies {
    pub functions: Vec<Function>,
    /// Of all functions, in the module's order.
    pub blocks: Vec<Block>,
    pub calls: Vec<Call>,
    by_id: FxHashMap<Id, usize>,
}

/// A function that has blocks.
pub struct Function {
    pub id: Id,
    pub return_type: Id,
    /// From `OpFunction` to just after `OpFunctionEnd`.
    pub words: Range<usize>,
    /// Where new code can run first: after the variables, and the debug information among them.
    pub first_statement: usize,
    pub blocks: Range<usize>,
    pub calls: Range<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Block {
    pub label: Id,
    pub function: usize,
    pub start: usize,
    /// Just after the label and the phis.
    pub body: usize,
    /// The last place for new code: the merge instruction, or else the terminator.
    pub tail: usize,
    pub terminator: usize,
    pub end: usize,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub offset: usize,
    pub block: usize,
    pub callee: usize,
    /// An `OpFunctionCall`, rather than an instruction that takes a function, as those of
    /// cooperative matrices do.
    pub direct: bool,
}

/// Only extensions have instructions that take a function.
const FIRST_EXTENSION: u32 = 4096;

/// By opcode, with the last for all higher ones. Of any other instruction, only its place matters.
static NOTABLE: [bool; 512] = {
    use Op::*;
    let (mut notable, mut ops): (_, &[Op]) =
        ([false; 512], &[Label, FunctionEnd, Phi, Line, NoLine, FunctionCall]);
    while let [op, others @ ..] = ops {
        (notable[*op as usize], ops) = (true, others);
    }
    notable[511] = true;
    notable
};

impl Bodies {
    pub(super) fn of(module: &Module) -> Result<Self> {
        let mut bodies = Self::default();
        let mut callers = Vec::new();
        let mut instructions = module.functions();
        while let Some(head) = instructions.find(|it| it.is(Op::Function)) {
            bodies.read_function(module, head, &mut instructions, &mut callers)?;
        }
        for (instruction, block) in callers {
            let (offset, direct) = (instruction.offset, instruction.is(Op::FunctionCall));
            let first = bodies.calls.len();
            if direct {
                let callee = bodies.function(instruction.take::<3>()?[2])?;
                bodies.calls.push(Call { offset, block, callee, direct });
            } else {
                module.each_possible_use(instruction, |_, id| {
                    let call = |&callee| Call { offset, block, callee, direct };
                    bodies.calls.extend(bodies.by_id.get(&id).map(call));
                });
            }
            let calls = &mut bodies.functions[bodies.blocks[block].function].calls;
            *calls = first - calls.len()..bodies.calls.len();
        }
        Ok(bodies)
    }

    fn read_function<'a>(
        &mut self,
        module: &Module,
        head: Instruction,
        instructions: &mut impl Iterator<Item = Instruction<'a>>,
        callers: &mut Vec<(Instruction<'a>, usize)>,
    ) -> Result<()> {
        let [return_type, id] = head.take()?;
        let malformed = || Error::unsupported(format!("function %{id} has a malformed block"));
        let (function, first_block) = (self.functions.len(), self.blocks.len());
        let merges = Op::LoopMerge as u32..=Op::SelectionMerge as u32;
        let is_merge = |offset: usize| merges.contains(&(module.code()[offset] & 0xffff));
        // Until a block ends, its `tail` is the instruction before its last.
        let mut block = Block::default();
        let end = loop {
            let instruction = instructions.next().ok_or_else(malformed)?;
            if !NOTABLE[(instruction.opcode() as usize).min(NOTABLE.len() - 1)] {
                (block.tail, block.terminator) = (block.terminator, instruction.offset);
            } else if instruction.is(Op::Label) || instruction.is(Op::FunctionEnd) {
                if block.start != 0 {
                    let has_merge = is_merge(block.tail);
                    let tail = select_unpredictable(has_merge, block.tail, block.terminator);
                    if tail < block.body || is_merge(block.terminator) {
                        return Err(malformed());
                    }
                    self.blocks.push(Block { tail, end: instruction.offset, ..block });
                }
                if instruction.is(Op::FunctionEnd) {
                    break instruction.end();
                }
                let ([label], start, body) =
                    (instruction.take()?, instruction.offset, instruction.end());
                block = Block { label, function, start, body, ..Block::default() };
            } else if instruction.is(Op::Phi) {
                block.body = instruction.end();
            } else if !instruction.is(Op::Line) && !instruction.is(Op::NoLine) {
                (block.tail, block.terminator) = (block.terminator, instruction.offset);
                let may_call =
                    instruction.is(Op::FunctionCall) || instruction.opcode() >= FIRST_EXTENSION;
                callers.extend(
                    (may_call && block.start != 0).then_some((instruction, self.blocks.len())),
                );
            }
        };
        let Some(entry) = self.blocks.get(first_block) else { return Ok(()) };
        let first_statement = first_statement(module, entry);
        let (words, blocks) = (head.offset..end, first_block..self.blocks.len());
        self.by_id.insert(id, function);
        self.functions.push(Function {
            id,
            return_type,
            words,
            first_statement,
            blocks,
            calls: 0..0,
        });
        Ok(())
    }

    /// The index of the function `id`.
    pub fn function(&self, id: Id) -> Result<usize> {
        let missing = || Error::unsupported(format!("%{id} is no function with a body"));
        self.by_id.get(&id).copied().ok_or_else(missing)
    }

    /// The index of the block that holds the instruction at `offset`.
    pub fn block_at(&self, offset: usize) -> Option<usize> {
        let index = self.blocks.partition_point(|block| block.end <= offset);
        self.blocks.get(index).filter(|block| block.start <= offset).map(|_| index)
    }

    pub fn function_at(&self, offset: usize) -> Option<usize> {
        self.block_at(offset).map(|block| self.blocks[block].function)
    }

    pub fn calls_in(&self, function: usize) -> &[Call] {
        &self.calls[self.functions[function].calls.clone()]
    }

    /// The `roots` and all that they call, each after its callees.
    pub fn callees_first(&self, roots: impl IntoIterator<Item = usize>) -> Result<Vec<usize>> {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            NotYet,
            Open,
            Done,
        }
        let mut visits = vec![Visit::NotYet; self.functions.len()];
        let (mut order, mut stack) = (Vec::new(), Vec::new());
        for root in roots {
            stack.extend(
                (visits[root] == Visit::NotYet).then(|| (root, self.calls_in(root).iter())),
            );
            while let Some((function, calls)) = stack.last_mut() {
                visits[*function] = Visit::Open;
                match calls.next().map(|call| (call.callee, visits[call.callee])) {
                    Some((callee, Visit::NotYet)) => {
                        stack.push((callee, self.calls_in(callee).iter()))
                    }
                    Some((_, Visit::Open)) => {
                        return Err(Error::unsupported("a function calls itself"));
                    }
                    Some((_, Visit::Done)) => {}
                    None => {
                        visits[*function] = Visit::Done;
                        order.push(*function);
                        stack.pop();
                    }
                }
            }
        }
        Ok(order)
    }

    /// By function: whether it is one of the `roots`, or is called from one.
    pub fn reached_from(&self, roots: Vec<usize>) -> Result<Vec<bool>> {
        let mut reached = vec![false; self.functions.len()];
        self.callees_first(roots)?.into_iter().for_each(|function| reached[function] = true);
        Ok(reached)
    }

    /// Adds to each function's bits those of all that it calls.
    pub fn spread_to_callers(&self, bits: &mut [u8]) -> Result<()> {
        for function in self.callees_first(0..self.functions.len())? {
            self.calls_in(function).iter().for_each(|call| bits[function] |= bits[call.callee]);
        }
        Ok(())
    }

    /// The functions that something outside any function describes, such as reflection or debug
    /// information. They cannot be removed.
    pub fn described(&self, module: &Module) -> Vec<usize> {
        if module.imports().count() == module.glsl_imports().len() {
            return Vec::new();
        }
        let ends = self.functions.iter().map(|it| it.words.end);
        let starts = self.functions.iter().map(|it| it.words.start).chain([module.code().len()]);
        let gaps = [HEADER_WORDS].into_iter().chain(ends).zip(starts);
        let outside = gaps.flat_map(|(start, end)| module.within(start..end));
        let extended =
            outside.filter(|it| it.is(Op::ExtInst) || it.is(Op::ExtInstWithForwardRefsKHR));
        let arguments = extended.flat_map(|it| it.operands().iter().skip(4));
        arguments.filter_map(|id| self.by_id.get(id).copied()).collect()
    }
}

fn first_statement(module: &Module, entry: &Block) -> usize {
    let mut first = entry.body;
    let mut past_a_statement = false;
    for instruction in module.within(entry.body..entry.tail) {
        if instruction.is_variable() {
            (first, past_a_statement) = (instruction.end(), false);
        } else if module.is_debug_info(instruction) {
            first = if past_a_statement { first } else { instruction.end() };
        } else if module.is_non_semantic(instruction) {
            past_a_statement = true;
        } else if !instruction.is(Op::Line) && !instruction.is(Op::NoLine) {
            break;
        }
    }
    first
}

impl<'a> Module<'a> {
    pub fn parameters(&self, function: &Function) -> impl Iterator<Item = Id> + use<'a> {
        let head = self.within(function.words.clone()).take_while(|it| !it.is(Op::Label));
        head.filter(|it| it.is(Op::FunctionParameter)).filter_map(Instruction::result)
    }

    pub fn phis(&self, block: &Block) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.within(block.start..block.body).filter(|it| it.is(Op::Phi))
    }
}

impl Instruction<'_> {
    pub fn is_variable(self) -> bool {
        self.is(Op::Variable) || self.is(Op::UntypedVariableKHR)
    }

    pub fn is_spec_constant(self) -> bool {
        use Op::*;
        matches!(
            self.op(),
            Some(
                SpecConstant
                    | SpecConstantTrue
                    | SpecConstantFalse
                    | SpecConstantOp
                    | SpecConstantDataKHR
                    | SpecConstantComposite
                    | SpecConstantCompositeReplicateEXT
            )
        )
    }

    /// Whether it ends the invocation, wherever it stands.
    pub fn is_kill(self) -> bool {
        use Op::*;
        matches!(
            self.op(),
            Some(
                Kill | TerminateInvocation
                    | IgnoreIntersectionKHR
                    | TerminateRayKHR
                    | EmitMeshTasksEXT
                    | AbortKHR
            )
        )
    }
}
