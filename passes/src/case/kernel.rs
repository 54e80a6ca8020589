//! The shader around a case's operation: load the inputs, compute, store the outputs.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};
use vkmend_spirv::{Builder, Editor, Id, Module, Op, Result, Type, Value, encode, encode_string};

use super::{CANVAS_WIDTH, Case, Field, Record, WORKGROUP, built_in};

const MAIN: Id = 1;

impl Case {
    /// The shader for 1 to 4 `lanes`, in SPIR-V 1.`spirv_minor`. Its entry point is `main`, and it
    /// works on one storage buffer at set 0, binding 0.
    pub fn shader(&self, lanes: u8, spirv_minor: u8) -> Vec<u32> {
        let record = Record::new(self, lanes);
        let model =
            if self.is_drawn { ExecutionModel::Fragment } else { ExecutionModel::GLCompute };
        shader(model, spirv_minor.max(self.least_minor), |b| self.body(b, &record))
    }

    /// For a case that is drawn: one triangle that covers the canvas.
    pub fn vertex_shader(spirv_minor: u8) -> Vec<u32> {
        shader(ExecutionModel::Vertex, spirv_minor, |b| {
            let index = built_in(b, BuiltIn::VertexIndex, Type::U32);
            let position = b.gather(4, |b, lane| match lane {
                0 | 1 => {
                    let is_far = b.ieq(index, u32::from(lane) + 1);
                    let far = b.constant(Type::F32, 3f32.to_bits().into());
                    b.select(is_far, far, -1.0)
                }
                _ => b.constant(Type::F32, f32::from(lane - 2).to_bits().into()),
            });
            let ty = b.editor.type_id(position.ty);
            let output = b.editor.global_variable(StorageClass::Output, ty);
            b.editor.decorate(output.id, Decoration::BuiltIn, &[BuiltIn::Position as u32]);
            b.store(output, position.id);
        })
    }

    fn body(&self, b: &mut Builder, record: &Record) {
        let buffer = Buffer::declare(b, record.words as u32, self.is_drawn);
        let inputs: Vec<Value> = (record.inputs.iter().zip(&self.inputs))
            .map(|(&field, input)| {
                let lanes = if input.shared { 1 } else { record.lanes };
                b.gather(lanes, |b, lane| buffer.load(b, field, lane))
            })
            .collect();
        for (&field, value) in record.outputs.iter().zip((self.emit)(b, &inputs)) {
            for lane in 0..record.lanes {
                let value = b.lane(value, lane);
                buffer.store(b, field, lane, value);
            }
        }
    }
}

fn shader(model: ExecutionModel, spirv_minor: u8, body: impl FnOnce(&mut Builder)) -> Vec<u32> {
    let add_body = |editor: &mut Editor| {
        let end = editor.module.functions().find(|it| it.is(Op::Return));
        editor.insert(end.map_or(0, |it| it.offset), body);
        Ok(())
    };
    edit(empty_shader(model, spirv_minor), add_body)
        .and_then(|code| edit(code, declare_what_is_used))
        .expect("a case's shader is small and well formed")
}

fn edit(code: Vec<u32>, change: impl FnOnce(&mut Editor) -> Result<()>) -> Result<Vec<u32>> {
    Ok(Module::new(&code)?.edited(change)?.unwrap_or(code))
}

fn empty_shader(model: ExecutionModel, spirv_minor: u8) -> Vec<u32> {
    let [void, signature, label, bound] = [2, 3, 4, 5];
    let version = 0x1_0000 | u32::from(spirv_minor) << 8;
    let mut code = vec![spirv::MAGIC_NUMBER, version, 0, bound, 0];
    let mut add = |op, parts: &[&[u32]]| encode(&mut code, op, parts);
    add(Op::Capability, &[&[Capability::Shader as u32]]);
    add(Op::MemoryModel, &[&[0, spirv::MemoryModel::GLSL450 as u32]]);
    add(Op::EntryPoint, &[&[model as u32, MAIN], &encode_string("main")]);
    if model == ExecutionModel::GLCompute {
        add(Op::ExecutionMode, &[&[MAIN, ExecutionMode::LocalSize as u32, WORKGROUP as u32, 1, 1]]);
    } else if model == ExecutionModel::Fragment {
        add(Op::ExecutionMode, &[&[MAIN, ExecutionMode::OriginUpperLeft as u32]]);
    }
    add(Op::TypeVoid, &[&[void]]);
    add(Op::TypeFunction, &[&[signature, void]]);
    add(Op::Function, &[&[void, MAIN, 0, signature]]);
    add(Op::Label, &[&[label]]);
    add(Op::Return, &[]);
    add(Op::FunctionEnd, &[]);
    code
}

/// Adds the capabilities of the shader's types, and lists its variables in the entry point. A case
/// that requires `RoundingModeRTE` gets that mode for halves.
fn declare_what_is_used(editor: &mut Editor) -> Result<()> {
    use StorageClass::{Input, Output};
    let module = editor.module;
    let mut interface = Vec::new();
    for declaration in module.globals() {
        match (declaration.op(), declaration.operands()) {
            (Some(Op::TypeInt | Op::TypeFloat), &[id, ..]) => {
                let needs = module.simple_type(id)?.and_then(Type::needs);
                needs.into_iter().for_each(|it| editor.require(it[0]));
            }
            (Some(Op::Variable), &[_, id, class, ..])
                if matches!(StorageClass::from_u32(class), Some(Input | Output))
                    || module.minor_version() >= 4 =>
            {
                interface.push(id);
            }
            _ => {}
        }
    }
    for model in module.preamble().filter(|it| it.is(Op::MemoryModel)) {
        if module.declares(Capability::VulkanMemoryModel) {
            editor.substitute(model, |b| b.like(model, &[0, spirv::MemoryModel::Vulkan as u32]));
        }
    }
    for entry in module.entries()? {
        interface.iter().for_each(|&variable| editor.list(&entry, variable));
        if module.declares(Capability::RoundingModeRTE) {
            editor.require_extension("SPV_KHR_float_controls");
            let mode = [MAIN, ExecutionMode::RoundingModeRTE as u32, 16];
            editor.insert(entry.instruction.end(), |b| b.instruction(Op::ExecutionMode, &mode));
        }
    }
    Ok(())
}

/// Counts the pixels quad by quad.
fn pixel_index(b: &mut Builder) -> Value {
    let position = built_in(b, BuiltIn::FragCoord, Type::F32.with_lanes(4));
    let position = b.emit(Op::ConvertFToU, position.ty.of(Type::U32), &[position.id]);
    let (quad, corner) = (b.shr(position, 1), b.and(position, 1));
    let parts = [(corner, 0, 1), (corner, 1, 2), (quad, 0, 4), (quad, 1, 2 * CANVAS_WIDTH)];
    parts.into_iter().fold(b.constant(Type::U32, 0), |sum, (vector, lane, stride)| {
        let count = b.lane(vector, lane);
        let step = b.imul(count, stride);
        b.iadd(sum, step)
    })
}

/// This invocation's record in an array of words.
struct Buffer {
    variable: Id,
    word_pointer: Id,
    first_word: Value,
}

impl Buffer {
    fn declare(b: &mut Builder, record_words: u32, is_drawn: bool) -> Self {
        let (class, block) = match b.editor.module.minor_version() {
            ..3 => (StorageClass::Uniform, Decoration::BufferBlock),
            _ => (StorageClass::StorageBuffer, Decoration::Block),
        };
        let editor = &mut *b.editor;
        let word = editor.type_id(Type::U32);
        let array = editor.declare_new(Op::TypeRuntimeArray, &[word]);
        let contents = editor.declare_new(Op::TypeStruct, &[array]);
        let variable = editor.global_variable(class, contents).id;
        editor.decorate(array, Decoration::ArrayStride, &[4]);
        editor.decorate_at((contents, Some(0)), Decoration::Offset, &[0]);
        editor.decorate(contents, block, &[]);
        editor.decorate(variable, Decoration::DescriptorSet, &[0]);
        editor.decorate(variable, Decoration::Binding, &[0]);
        let word_pointer = editor.declare(Op::TypePointer, &[class as u32, word]);

        let invocation = if is_drawn {
            pixel_index(b)
        } else {
            let position = built_in(b, BuiltIn::GlobalInvocationId, Type::U32.with_lanes(3));
            b.lane(position, 0)
        };
        Self { variable, word_pointer, first_word: b.imul(invocation, record_words) }
    }

    fn pointer(&self, b: &mut Builder, word: usize) -> Id {
        let (member, index) = (b.constant(Type::U32, 0), b.iadd(self.first_word, word as u32));
        b.emit_id(Op::AccessChain, self.word_pointer, &[self.variable, member.id, index.id])
    }

    fn load(&self, b: &mut Builder, field: Field, lane: u8) -> Value {
        let words = field.lane(lane);
        let bits = b.gather(words.len() as u8, |b, i| {
            let pointer = self.pointer(b, words.start + usize::from(i));
            b.emit(Op::Load, Type::U32, &[pointer])
        });
        match field.ty {
            ty if ty.bits >= 32 => b.bitcast(bits, ty),
            ty if ty.is_float() => b.half_from_bits(bits),
            ty => b.uconvert(bits, ty),
        }
    }

    fn store(&self, b: &mut Builder, field: Field, lane: u8, value: Value) {
        let words = field.lane(lane);
        let bits = match value.ty {
            ty if ty.bits >= 32 => b.bitcast(value, Type::U32.with_lanes(words.len() as u8)),
            ty if ty.is_float() => b.half_to_bits(value),
            _ => b.uconvert(value, Type::U32),
        };
        for (i, word) in (0..).zip(words) {
            let (pointer, bits) = (self.pointer(b, word), b.lane(bits, i));
            b.instruction(Op::Store, &[pointer, bits.id]);
        }
    }
}
