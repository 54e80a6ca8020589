//! Which invocation this is, and values as words that can be reported.

use spirv::BuiltIn;
use vkmend_spirv::{
    Builder, Editor, Entry, Error, Kind, Op, Pointer, Rank, Result, Stage, Type, Value, reflect,
};

use crate::outlet::word;

/// The built-ins that tell the global id, the pixel, the vertex or the primitive.
pub(crate) struct Identity(Vec<(Pointer, Type)>);

impl Identity {
    pub(crate) fn declare(editor: &mut Editor, entry: Entry) -> Result<Self> {
        let wanted: &[_] = match entry.stage {
            Stage::Fragment => &[(BuiltIn::FragCoord, Type::F32.with_lanes(4))],
            Stage::Vertex => &[(BuiltIn::VertexIndex, Type::U32)],
            Stage::TessellationControl => {
                &[(BuiltIn::PrimitiveId, Type::U32), (BuiltIn::InvocationId, Type::U32)]
            }
            Stage::TessellationEvaluation | Stage::Geometry => &[(BuiltIn::PrimitiveId, Type::U32)],
            Stage::Compute | Stage::Task | Stage::Mesh => {
                &[(BuiltIn::GlobalInvocationId, Type::U32.with_lanes(3))]
            }
            other => return Err(Error::unsupported(format!("it is a {other} shader"))),
        };
        let inputs = wanted.iter().map(|&(which, ty)| input(editor, entry, which, ty));
        inputs.collect::<Result<_>>().map(Self)
    }

    pub(crate) fn load(&self, b: &mut Builder) -> [Value; 3] {
        let mut words = Vec::new();
        for &(variable, ty) in &self.0 {
            let value = b.load_value(variable, ty);
            for lane in 0..if ty.is_float() { 2 } else { ty.lanes } {
                let lane = b.lane(value, lane);
                words.push(match ty.is_float() {
                    true => b.emit(Op::ConvertFToU, Type::U32, &[lane.id]),
                    false => b.as_unsigned(lane),
                });
            }
        }
        std::array::from_fn(|index| words.get(index).copied().unwrap_or_else(|| word(b, 0)))
    }
}

/// The entry point's variable for a built-in, which is added as `ty` if it has none.
pub(crate) fn input(
    editor: &mut Editor,
    entry: Entry,
    which: BuiltIn,
    ty: Type,
) -> Result<(Pointer, Type)> {
    let (id, ty) = Rank::of(editor.module, which).variable_as(editor, &[entry], ty)?;
    let pointee = editor.type_id(ty);
    Ok((Pointer { id, class: spirv::StorageClass::Input, pointee, untyped: None }, ty))
}

/// A module that only stores narrow types may not take their vectors apart.
pub(crate) fn widened(b: &mut Builder, x: Value) -> Value {
    match x.ty.kind {
        Kind::Float if x.ty.bits < 32 => b.fconvert(x, Type::F32),
        Kind::Signed | Kind::Unsigned if x.ty.bits < 32 => b.uconvert(x, Type::U32),
        _ => x,
    }
}

/// Of a scalar that has been [`widened`].
pub(crate) fn words_of(b: &mut Builder, scalar: Value) -> Vec<Value> {
    match scalar.ty.kind {
        _ if scalar.ty.bits == 64 => b.split_words(scalar).into(),
        Kind::Bool => vec![b.bool_to_int(scalar, Type::U32)],
        _ => vec![b.as_unsigned(scalar)],
    }
}

/// The bits of each lane, in one word or two.
pub(crate) fn raw_words(b: &mut Builder, x: Value) -> Vec<Value> {
    let is_half = x.ty.scalar() == Type::float(16);
    let wide = match is_half && b.editor.module.declares(spirv::Capability::Float16) {
        true => b.half_to_bits(x),
        false => widened(b, x),
    };
    let words = |lane| {
        let lane = b.lane(wide, lane);
        if !(is_half && lane.ty.is_float()) {
            return words_of(b, lane);
        }
        let pair = b.splat(lane, 2);
        vec![b.emit(vkmend_spirv::Glsl::PackHalf2x16, Type::U32, &[pair.id])]
    };
    (0..x.ty.lanes).flat_map(words).collect()
}

pub(crate) fn raw_word_count(ty: Type) -> usize {
    ty.bits.div_ceil(32) as usize * usize::from(ty.lanes)
}

/// The reverse of [`raw_words`].
pub(crate) fn raw_lanes(ty: Type, words: &[u32]) -> impl Iterator<Item = u64> {
    let lanes = words.chunks_exact(ty.bits.div_ceil(32) as usize).take(ty.lanes.into());
    lanes.map(move |it| it.iter().rfold(0, |high, &low| high << 32 | u64::from(low)) & ty.mask())
}

/// In a workgroup.
pub(crate) fn invocations(editor: &Editor) -> Result<u32> {
    let size = reflect::workgroup_size(editor.module.code(), editor.pipeline()?);
    Ok(size.map_err(Error::unsupported)?.into_iter().fold(1, u32::saturating_mul).max(1))
}
