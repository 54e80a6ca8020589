//! A program as assembly, in the shorthand of [`vkmend_testbed::Assembly`]: all but its control flow.

use crate::control::Join;
use crate::program::*;

pub(crate) type Id = String;

#[derive(Default)]
pub(crate) struct State {
    /// The open block, if control can be here.
    pub block: Option<Id>,
    pub registers: Vec<Id>,
    /// A merge block that is next, and not yet begun, since it may become a loop's header.
    pub pending: Option<Join>,
    /// How many continue constructs are open.
    pub continuing: u32,
    /// The blocks that the enclosing constructs may jump to.
    pub targets: Vec<(Jump, Join)>,
}

pub(crate) struct Emitter<'a> {
    pub program: &'a Program,
    pub function: usize,
    pub lines: Vec<String>,
    pub state: State,
    ids: u32,
}

pub(crate) fn emit(program: &Program) -> String {
    let mut emitter =
        Emitter { program, function: 0, lines: Vec::new(), state: State::default(), ids: 0 };
    emitter.declarations();
    for (index, function) in program.functions.iter().enumerate() {
        emitter.function = index;
        emitter.function(function);
    }
    emitter.lines.join("\n")
}

/// The name of the function's entry point, and of its id.
pub(crate) fn name(program: &Program, function: usize) -> String {
    if function + 1 == program.functions.len() { "main".into() } else { format!("f{function}") }
}

fn type_name(shape: Shape) -> &'static str {
    match shape {
        Shape::Scalar => "uint",
        Shape::Vector => "uvec4",
        Shape::Array => "Array",
    }
}

pub(crate) fn constant(value: impl std::fmt::Display) -> Id {
    format!("%uint_{value}")
}

impl Emitter<'_> {
    pub(crate) fn line(&mut self, text: impl Into<String>) {
        self.lines.push(text.into());
    }

    pub(crate) fn id(&mut self, stem: &str) -> Id {
        self.ids += 1;
        format!("%{stem}{}", self.ids)
    }

    pub(crate) fn define(&mut self, instruction: impl AsRef<str>) -> Id {
        let id = self.id("v");
        self.line(format!("{id} = {}", instruction.as_ref()));
        id
    }

    fn declarations(&mut self) {
        let program = self.program;
        if program.vulkan_memory_model {
            self.line("OpCapability VulkanMemoryModel\nOpMemoryModel Logical Vulkan");
            self.line("OpExtension \"SPV_KHR_vulkan_memory_model\"");
        }
        if program.debug != Debug::None {
            self.line("%file = OpString \"generated\"");
        }
        if program.debug == Debug::NonSemantic {
            self.line(
                "OpExtension \"SPV_KHR_non_semantic_info\"
                %debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
                %source = OpExtInst %void %debug DebugSource %file
                %unit = OpExtInst %void %debug DebugCompilationUnit %uint_1 %uint_4 %source %uint_2
                %number = OpExtInst %void %debug DebugTypeBasic %file %uint_32 %uint_6 %uint_0
                %signature = OpExtInst %void %debug DebugTypeFunction %uint_0 %void
                %itself = OpExtInst %void %debug DebugExpression",
            );
            for i in 0..program.functions.len() {
                let place = "%source %uint_1 %uint_1";
                self.line(format!(
                    "%about{i} = OpExtInst %void %debug DebugFunction %file %signature {place} %unit %file %uint_0 %uint_1
                    %variable{i} = OpExtInst %void %debug DebugLocalVariable %file %number {place} %about{i} %uint_0"
                ));
            }
        }
        let [length, other] = DEFAULTS;
        let (elements, own_words) = (Shape::Array as u32, OWN_WORDS * INVOCATIONS as u32);
        self.line(format!(
            "OpDecorate %special0 SpecId 0
            OpDecorate %special1 SpecId 1
            %special0 = OpSpecConstant %uint {length}
            %special1 = OpSpecConstant %uint {other}
            %product = OpSpecConstantOp %uint IMul %special0 %special1
            %Array = OpTypeArray %uint %uint_{elements}
            %Sized = OpTypeArray %uint %special0
            %Own = OpTypeArray %uint %uint_{own_words}
            %Tile = OpTypeArray %uint %uint_{INVOCATIONS}
            %zeros = OpConstantNull %Sized
            %private = OpVariable %ptr_Private_Sized Private %zeros
            %own = OpVariable %ptr_Workgroup_Own Workgroup
            %tile = OpVariable %ptr_Workgroup_Tile Workgroup"
        ));
    }

    /// Declares a global, unless it has been.
    fn declare(&mut self, id: Id, instruction: String) -> Id {
        let line = format!("{id} = {instruction}");
        if !self.lines.contains(&line) {
            self.line(line);
        }
        id
    }

    fn function(&mut self, function: &Function) {
        let (i, name) = (self.function, name(self.program, self.function));
        let result = if function.returns_value { "uint" } else { "void" };
        let pointee = function.pointee.map_or("", type_name);
        let pointer = function.pointee.map(|_| format!("%ptr_Function_{pointee}"));
        let signature = if function.is_entry {
            self.line(format!("OpEntryPoint GLCompute %{name} \"{name}\""));
            self.line(format!("OpExecutionMode %{name} LocalSize {INVOCATIONS} 1 1"));
            "%Main".into()
        } else {
            let ty = format!("OpTypeFunction %{result} %uint {}", pointer.as_deref().unwrap_or(""));
            self.declare(format!("%To{result}Of{pointee}"), ty)
        };
        let initial = Vec::from_iter(function.locals.iter().map(|local| {
            let (ty, element) = (type_name(local.shape), constant(local.initial));
            if local.shape == Shape::Scalar {
                return element;
            }
            let elements = vec![element; local.shape as usize].join(" ");
            let composite = format!("OpConstantComposite %{ty} {elements}");
            self.declare(format!("%{ty}Of{}", local.initial), composite)
        }));
        if self.program.debug != Debug::None {
            self.line(format!("OpName %{name} \"{name}\"\nOpName %local{i}x0 \"local\""));
        }

        self.line(format!("%{name} = OpFunction %{result} None {signature}"));
        self.state = State {
            registers: (0..function.registers).map(constant).collect(),
            ..State::default()
        };
        if !function.is_entry {
            self.state.registers[0] = self.define("OpFunctionParameter %uint");
        }
        if let Some(pointer) = pointer {
            self.line(format!("%pointee{i} = OpFunctionParameter {pointer}"));
        }
        let start = self.id("start");
        self.line(format!("{start} = OpLabel"));
        self.state.block = Some(start);
        let locals = function.locals.iter().zip(&initial).enumerate();
        for (j, (local, initial)) in locals.clone() {
            let (ty, initial) =
                (type_name(local.shape), if local.has_initializer { initial } else { "" });
            self.line(format!("%local{i}x{j} = OpVariable %ptr_Function_{ty} Function {initial}"));
        }
        self.describe(format!("DebugScope %about{i}"));
        self.describe(format!("DebugFunctionDefinition %about{i} %{name}"));
        self.describe(format!("DebugDeclare %variable{i} %local{i}x0 %itself"));
        for (j, (_, initial)) in locals.filter(|(_, (local, _))| !local.has_initializer) {
            self.line(format!("OpStore %local{i}x{j} {initial}"));
        }
        for word in (0..OWN_WORDS).filter(|_| function.is_entry) {
            let index = Box::new(Expression::Constant(word));
            self.assign(&Place::Element(Memory::Workgroup, index), constant(0));
        }
        self.block(&function.body);
        if self.is_reachable() {
            self.line("OpReturn");
        }
        self.line("OpFunctionEnd");
    }

    pub(crate) fn describe(&mut self, instruction: String) {
        if self.program.debug == Debug::NonSemantic {
            self.define(format!("OpExtInst %void %debug {instruction}"));
        }
    }

    /// Says where in the source the next instructions are.
    pub(crate) fn locate(&mut self) {
        let line = self.ids % 9 + 1;
        if self.program.debug == Debug::Lines {
            self.line(format!("OpLine %file {line} 1"));
        }
        self.describe(format!("DebugScope %about{}", self.function));
        self.describe(format!("DebugLine %source %uint_{line} %uint_{line} %uint_0 %uint_0"));
    }

    fn variable(&self, memory: Memory) -> (Id, Shape) {
        let (i, function) = (self.function, &self.program.functions[self.function]);
        match memory {
            Memory::Local(j) => (format!("%local{i}x{j}"), function.locals[j].shape),
            _ => (format!("%pointee{i}"), function.pointee.unwrap()),
        }
    }

    fn word(&mut self, index: &str) -> Id {
        self.define(format!("OpAccessChain %ptr_StorageBuffer_uint %words %uint_0 {index}"))
    }

    /// `local index * scale + offset`.
    fn spread(&mut self, scale: u32, offset: &str) -> Id {
        let index = self.define("OpLoad %uint %local_index");
        let start = self.define(format!("OpIMul %uint {index} %uint_{scale}"));
        self.define(format!("OpIAdd %uint {start} {offset}"))
    }

    fn pointer(&mut self, memory: Memory, index: &Expression) -> Id {
        let index = self.value(index);
        let mut within = |length: Id| self.define(format!("OpUMod %uint {index} {length}"));
        match memory {
            Memory::Output => {
                let index = self.spread(1, &constant(OUTPUTS));
                self.word(&index)
            }
            Memory::Private => {
                let index = within("%special0".into());
                self.define(format!("OpAccessChain %ptr_Private_uint %private {index}"))
            }
            Memory::Workgroup => {
                let index = within(constant(OWN_WORDS));
                let index = self.spread(OWN_WORDS, &index);
                self.define(format!("OpAccessChain %ptr_Workgroup_uint %own {index}"))
            }
            _ => match self.variable(memory) {
                (variable, Shape::Scalar) => variable,
                (variable, shape) => {
                    let index = self.define(format!("OpUMod %uint {index} %uint_{}", shape as u32));
                    self.define(format!(
                        "OpInBoundsAccessChain %ptr_Function_uint {variable} {index}"
                    ))
                }
            },
        }
    }

    pub(crate) fn assign(&mut self, place: &Place, value: Id) {
        match place {
            Place::Register(register) => {
                self.describe(format!("DebugValue %variable{} {value} %itself", self.function));
                self.state.registers[*register] = value;
            }
            Place::Element(memory, index) => {
                let pointer = self.pointer(*memory, index);
                self.line(format!("OpStore {pointer} {value}"));
            }
        }
    }

    pub(crate) fn exchange(&mut self, value: Id, distance: u32) -> Id {
        // Acquire and release of workgroup memory, which Vulkan's model must also be told to make
        // available and visible.
        let (semantics, access) = match self.program.vulkan_memory_model {
            true => (0x6108, "NonPrivatePointer"),
            false => (0x108, ""),
        };
        let [own, other] = [0, distance].map(|offset| {
            let index = self.spread(1, &constant(offset));
            let index = self.define(format!("OpUMod %uint {index} %uint_{INVOCATIONS}"));
            self.define(format!("OpAccessChain %ptr_Workgroup_uint %tile {index}"))
        });
        let barrier = format!("OpControlBarrier %uint_2 %uint_2 %uint_{semantics}");
        self.line(format!("OpStore {own} {value} {access}\n{barrier}"));
        let taken = self.define(format!("OpLoad %uint {other} {access}"));
        self.line(barrier);
        taken
    }

    pub(crate) fn call(&mut self, call: &Call) -> Id {
        let argument = self.value(&call.argument);
        let pointer = call.pointer.map(|memory| self.variable(memory).0).unwrap_or_default();
        let result =
            if self.program.functions[call.function].returns_value { "uint" } else { "void" };
        self.define(format!("OpFunctionCall %{result} %f{} {argument} {pointer}", call.function))
    }

    pub(crate) fn condition(&mut self, Less(a, b): &Less) -> Id {
        let [a, b] = [a, b].map(|operand| self.value(operand));
        self.define(format!("OpULessThan %bool {a} {b}"))
    }

    pub(crate) fn value(&mut self, expression: &Expression) -> Id {
        let pointer = match expression {
            Expression::Constant(value) => return constant(value),
            Expression::Specialized(id) => return format!("%special{id}"),
            Expression::SpecializedProduct => return "%product".into(),
            Expression::Read(Place::Register(it)) => return self.state.registers[*it].clone(),
            Expression::Call(call) => return self.call(call),
            Expression::Binary(operator, operands) => {
                let [a, b] = operands.each_ref().map(|operand| self.value(operand));
                return self.define(format!("Op{operator:?} %uint {a} {b}"));
            }
            Expression::Read(Place::Element(memory, index)) => self.pointer(*memory, index),
            Expression::Common(index) => self.word(&constant(COMMON + index)),
            Expression::Input => {
                let index = self.define("OpLoad %uint %local_index");
                self.word(&index)
            }
        };
        self.define(format!("OpLoad %uint {pointer}"))
    }
}
