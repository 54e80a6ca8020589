//! Small shaders with a CPU reference. The probe and the executed tests run the same ones.

mod kernel;
mod parts;
mod samples;
mod trial;

pub(crate) use parts::{built_in, local, workgroup_array};
pub(crate) use samples::Input;
pub use trial::{Mismatch, Trial};
use vkmend_spirv::{Builder, Operator, Type, Value};

/// The bits of one lane of each input.
pub(crate) type Sample = [u64; 4];
/// The bits of one lane of each output. Any NaN stands for every NaN.
pub(crate) type Results = [u64; 2];

type Emit = dyn Fn(&mut Builder, &[Value]) -> Vec<Value> + Send + Sync;
type Reference = dyn Fn(u8, Sample) -> Option<Results> + Send + Sync;

/// One operation at one set of types.
pub struct Case {
    /// The row of the probe's table, which several cases may share.
    pub fault: &'static str,
    pub name: String,
    /// False where a driver is entitled to fail, so that failing does not call for the pass.
    pub counted: bool,
    /// The shader is a fragment shader, and each four invocations in a row are a quad.
    pub is_drawn: bool,
    /// The oldest SPIR-V 1.n that can say it.
    pub least_minor: u8,
    /// A pixel whose first input is not zero is discarded, and writes nothing.
    discards: bool,
    inputs: Vec<Input>,
    outputs: Vec<Type>,
    known_failures: Vec<Sample>,
    emit: Box<Emit>,
    reference: Box<Reference>,
}

/// How many samples a trial has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// A few thousand.
    Quick,
    /// Every combination of 8-bit inputs, every value of a lone 16-bit one, and many random samples.
    Thorough,
}

impl Case {
    /// `emit` builds the operation for scalars and vectors alike. `reference` computes one lane on
    /// the CPU, or gives `None` for inputs whose result is undefined, which are then not tried.
    pub(crate) fn new<const IN: usize, const OUT: usize>(
        fault: &'static str,
        name: String,
        inputs: [impl Into<Input>; IN],
        outputs: [Type; OUT],
        emit: impl Fn(&mut Builder, [Value; IN]) -> [Value; OUT] + Send + Sync + 'static,
        reference: impl Fn([u64; IN]) -> Option<[u64; OUT]> + Send + Sync + 'static,
    ) -> Self {
        Self::by_lane(fault, name, inputs, outputs, emit, move |_, sample| reference(sample))
    }

    /// As [`Self::new`], for one instruction that takes the inputs as they are.
    pub(crate) fn of<const IN: usize>(
        fault: &'static str,
        name: String,
        operator: impl Into<Operator>,
        inputs: [impl Into<Input>; IN],
        output: Type,
        reference: impl Fn([u64; IN]) -> Option<u64> + Send + Sync + 'static,
    ) -> Self {
        let operator = operator.into();
        let emit = move |b: &mut Builder, values: [Value; IN]| {
            [b.emit(operator, values[0].ty.of(output), &values.map(|it| it.id))]
        };
        Self::new(fault, name, inputs, [output], emit, move |inputs| Some([reference(inputs)?]))
    }

    /// As [`Self::new`], for a reference that depends on the lane's index.
    pub(crate) fn by_lane<const IN: usize, const OUT: usize>(
        fault: &'static str,
        name: String,
        inputs: [impl Into<Input>; IN],
        outputs: [Type; OUT],
        emit: impl Fn(&mut Builder, [Value; IN]) -> [Value; OUT] + Send + Sync + 'static,
        reference: impl Fn(u8, [u64; IN]) -> Option<[u64; OUT]> + Send + Sync + 'static,
    ) -> Self {
        Self {
            fault,
            name,
            counted: true,
            is_drawn: false,
            least_minor: 0,
            discards: false,
            inputs: inputs.map(Into::into).into(),
            outputs: outputs.into(),
            known_failures: Vec::new(),
            emit: Box::new(move |b, values| emit(b, std::array::from_fn(|i| values[i])).into()),
            reference: Box::new(move |lane, sample| {
                let results = reference(lane, std::array::from_fn(|i| sample[i]))?;
                let mut masked = Results::default();
                for i in 0..OUT {
                    masked[i] = results[i] & outputs[i].mask();
                }
                Some(masked)
            }),
        }
    }

    pub(crate) fn uncounted(self) -> Self {
        Self { counted: false, ..self }
    }

    /// Such a case may also use the resources that `vkmend-gpu` has in set 1.
    pub(crate) fn drawn(self) -> Self {
        Self { is_drawn: true, ..self }
    }

    pub(crate) fn since_spirv(self, least_minor: u8) -> Self {
        Self { least_minor, ..self }
    }

    pub(crate) fn discarding(self) -> Self {
        Self { discards: true, ..self }
    }

    /// Adds a sample that some driver gets wrong, and that a quick trial might miss.
    pub(crate) fn with_known_failure(mut self, inputs: &[u64]) -> Self {
        self.known_failures.push(std::array::from_fn(|i| inputs.get(i).copied().unwrap_or(0)));
        self
    }
}

pub(crate) const WORKGROUP: usize = 64;
/// Two rows of pixels stand for a workgroup.
const CANVAS_WIDTH: u32 = WORKGROUP as u32 / 2;

/// One invocation's part of the storage buffer: its inputs, then its outputs.
#[derive(Clone)]
struct Record {
    lanes: u8,
    inputs: Vec<Field>,
    outputs: Vec<Field>,
    words: usize,
}

#[derive(Clone, Copy)]
struct Field {
    ty: Type,
    start: usize,
}

impl Record {
    fn new(case: &Case, lanes: u8) -> Self {
        let lanes = lanes.clamp(1, 4);
        let mut words = 0;
        let mut place = |ty| {
            let field = Field { ty, start: words };
            words = field.lane(lanes).start;
            field
        };
        let inputs = case.inputs.iter().map(|input| place(input.ty)).collect();
        let outputs = case.outputs.iter().copied().map(place).collect();
        Self { lanes, inputs, outputs, words }
    }
}

impl Field {
    /// The one or two words that hold a lane.
    fn lane(self, index: u8) -> std::ops::Range<usize> {
        let words = self.ty.bits.div_ceil(32) as usize;
        let start = self.start + words * usize::from(index);
        start..start + words
    }
}

/// The value of a 16-, 32- or 64-bit float.
pub(crate) fn float_value(ty: Type, bits: u64) -> f64 {
    match ty.bits {
        16 => half::f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of `value` as a 16-, 32- or 64-bit float.
pub(crate) fn float_bits(ty: Type, value: f64) -> u64 {
    match ty.bits {
        16 => half::f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}
