//! A program as a tree, which `emit` turns into SPIR-V and `evaluate` runs. Every value is a `u32`.

use std::collections::BTreeSet;

/// One workgroup, of more than one of lavapipe's subgroups.
pub(crate) const INVOCATIONS: usize = 16;
/// The buffer holds an input for each invocation, an output for each, and two words that all read.
pub(crate) const OUTPUTS: usize = INVOCATIONS;
pub(crate) const COMMON: usize = 2 * INVOCATIONS;
pub(crate) const WORDS: usize = COMMON + 2;

/// The defaults of the specialization constants. The first is the private array's length.
pub(crate) const DEFAULTS: [u32; 2] = [3, 2];
/// How many words of workgroup memory each invocation has to itself.
pub(crate) const OWN_WORDS: u32 = 3;

pub(crate) struct Program {
    pub spirv_minor: u8,
    pub vulkan_memory_model: bool,
    pub debug: Debug,
    /// Each calls only earlier ones. The entry points come last.
    pub functions: Vec<Function>,
    /// The entry point that runs.
    pub entry: usize,
    pub specialization: [Option<u32>; 2],
    pub buffer: Vec<u32>,
    pub has_barriers: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Debug {
    None,
    Lines,
    NonSemantic,
}

#[derive(Default)]
pub(crate) struct Function {
    pub is_entry: bool,
    /// Called by all invocations together, so that it may have barriers.
    pub is_uniform: bool,
    pub returns_value: bool,
    /// What its pointer parameter points to. Its other parameter is register 0.
    pub pointee: Option<Shape>,
    /// SSA values. Each starts as its own index.
    pub registers: usize,
    pub locals: Vec<Local>,
    pub body: Block,
}

#[derive(Clone, Copy)]
pub(crate) struct Local {
    pub shape: Shape,
    /// Of every element.
    pub initial: u32,
    /// Otherwise it is stored to.
    pub has_initializer: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Scalar = 1,
    Vector = 4,
    Array = 5,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Memory {
    Local(usize),
    Pointee,
    /// An array, which starts as zeros.
    Private,
    /// The invocation's own words of workgroup memory, which start as zeros.
    Workgroup,
    Output,
}

#[derive(Clone)]
pub(crate) enum Place {
    Register(usize),
    /// The index is taken modulo the length.
    Element(Memory, Box<Expression>),
}

#[derive(Clone)]
pub(crate) enum Expression {
    Constant(u32),
    Specialized(usize),
    /// An `OpSpecConstantOp`: the product of the two.
    SpecializedProduct,
    Input,
    Common(usize),
    Read(Place),
    Binary(Operator, Box<[Expression; 2]>),
    Call(Box<Call>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    IAdd,
    ISub,
    IMul,
    BitwiseXor,
    BitwiseAnd,
    /// Only by a constant.
    UMod,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub function: usize,
    pub argument: Expression,
    pub pointer: Option<Memory>,
}

/// Whether the first is less than the second.
pub(crate) struct Less(pub Expression, pub Expression);

pub(crate) type Block = Vec<Statement>;

pub(crate) enum Statement {
    /// The value is computed before the place's index.
    Assign(Place, Expression),
    Call(Call),
    /// Hands the value on through workgroup memory, between barriers, and takes that of the
    /// invocation so many further.
    Exchange(Place, Expression, u32),
    If(Less, Block, Block),
    /// A conditional branch that names the block twice, with a merge block or without.
    EitherWay(Less, Block),
    Switch(Switch),
    Loop(Box<Loop>),
    Jump(Jump),
    /// A conditional branch straight to the target, with no merge block.
    JumpIf(Less, Jump),
    Return(Expression),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Jump {
    LeaveSwitch,
    Break,
    Continue,
}

pub(crate) struct Switch {
    pub selector: Expression,
    /// Whether the selector has 64 bits, and cases that differ only in the upper ones.
    pub is_wide: bool,
    /// Each falls into the next, unless it jumps.
    pub arms: Vec<Arm>,
    /// Cases that go straight to the merge block.
    pub idle: Vec<u32>,
}

pub(crate) struct Arm {
    pub cases: Vec<u32>,
    pub is_default: bool,
    pub body: Block,
}

pub(crate) struct Loop {
    /// Set to zero before the loop.
    pub counter: Place,
    pub layout: Layout,
    /// Statements without branches, in the header block.
    pub header: Block,
    pub enter_if: Option<Less>,
    pub body: Block,
    pub continuing: Block,
    pub repeat_if: Option<Less>,
    /// The registers that it may change.
    pub assigned: BTreeSet<usize>,
    /// False where the merge block may be unreachable.
    pub has_exit: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// The header tests the condition.
    Tight,
    /// The block after the header does, as in glslang's output.
    Loose,
    /// The header is its own continue target.
    SingleBlock,
}
