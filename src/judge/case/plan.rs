//! All that a case's pipeline is built from. What the layer did not see is made to fit the shaders.

use std::collections::BTreeMap;

use anyhow::Result;
use vkmend_formats::case::{DescriptorSlot, StageUse};
use vkmend_gpu::vk::{self, DescriptorType as Descriptor, Format, ShaderStageFlags as Bit};
use vkmend_host::tools::{Glsl, Source};
use vkmend_spirv::reflect::{DescriptorKind, Interface, Role, Varying};
use vkmend_spirv::{Stage, Type};

use super::Exhibit;

/// No device has more sets or attachments, and no compiler's work depends on a longer array.
const MOST_SETS: u32 = 32;
const MOST_DESCRIPTORS: u32 = 1024;
/// Between attributes, which all come from one buffer.
pub(super) const ATTRIBUTE_BYTES: u32 = 32;

pub(super) struct Plan {
    pub is_compute: bool,
    pub sets: Vec<Vec<DescriptorSlot>>,
    pub push_constant_bytes: u32,
    pub attributes: BTreeMap<u32, Format>,
    pub topology: vk::PrimitiveTopology,
    pub patch_points: u32,
    pub samples: vk::SampleCountFlags,
    /// Those of the colours, then of the inputs, and last of depth.
    pub attachments: Vec<Format>,
    pub colors: u32,
}

const BITS: [(Stage, Bit); 8] = [
    (Stage::Vertex, Bit::VERTEX),
    (Stage::TessellationControl, Bit::TESSELLATION_CONTROL),
    (Stage::TessellationEvaluation, Bit::TESSELLATION_EVALUATION),
    (Stage::Geometry, Bit::GEOMETRY),
    (Stage::Task, Bit::TASK_EXT),
    (Stage::Mesh, Bit::MESH_EXT),
    (Stage::Fragment, Bit::FRAGMENT),
    (Stage::Compute, Bit::COMPUTE),
];

/// With its place in a pipeline. Ray tracing's stages have none.
pub(crate) fn stage_bit(is_meant: impl Fn(Stage, u32) -> bool) -> Option<(usize, Stage, u32)> {
    let all = BITS.iter().enumerate().map(|(place, (stage, bit))| (place, *stage, bit.as_raw()));
    all.into_iter().find(|it| is_meant(it.1, it.2))
}

pub(crate) fn interface(stage: &StageUse, code: &[u32]) -> Option<Interface> {
    let (_, own, _) = stage_bit(|_, bit| bit == stage.stage)?;
    let all = Interface::each(code).ok()?;
    all.into_iter().find(|it| it.stage == own && it.entry == stage.entry.as_bytes())
}

/// By location: a scalar's type, and how many components there are.
fn locations(interface: &Interface, is_input: bool) -> BTreeMap<u32, (Type, u32)> {
    let mut all = BTreeMap::new();
    for item in &interface.items {
        if let (Role::Input(it), true) | (Role::Output(it), false) = (&item.role, is_input) {
            let &Varying { location, component, scalar, .. } = it;
            let (_, count) = all.entry(location).or_insert((scalar, 0));
            *count = (component + 1).max(*count);
        }
    }
    all
}

fn format(scalar: Type) -> Format {
    match scalar {
        _ if scalar.is_float() => Format::R32G32B32A32_SFLOAT,
        _ if scalar == scalar.as_unsigned() => Format::R32G32B32A32_UINT,
        _ => Format::R32G32B32A32_SINT,
    }
}

/// For stages that came in a library, or as shader objects: it writes all that `first` reads.
pub(crate) fn stand_in_vertex(first: &Interface) -> Result<Vec<u32>> {
    let (mut outputs, mut writes) = (String::new(), String::new());
    for (at, (scalar, count)) in locations(first, true) {
        let letter = if scalar.is_float() {
            'f'
        } else if scalar == scalar.as_unsigned() {
            'u'
        } else {
            'i'
        };
        let name = match (scalar.bits, count / scalar.bits.div_ceil(32)) {
            (bits, ..2) => format!(
                "{}{bits}_t",
                match letter {
                    'f' => "float",
                    'u' => "uint",
                    _ => "int",
                }
            ),
            (bits, lanes) => format!("{letter}{bits}vec{lanes}"),
        };
        outputs += &format!("layout(location = {at}) out {name} o{at};\n");
        writes += &format!("o{at} = {name}(gl_VertexIndex * {});\n", 2 * at + 3);
    }
    let text = format!(
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n{outputs}\
         void main() {{ gl_Position = vec4(gl_VertexIndex);\n{writes}}}\n"
    );
    Ok(Glsl::new(Stage::Vertex).compile(&Source::new("stand-in.vert".as_ref(), text))?)
}

fn descriptor_type(kind: DescriptorKind) -> Descriptor {
    match kind {
        DescriptorKind::Sampler => Descriptor::SAMPLER,
        DescriptorKind::CombinedImage => Descriptor::COMBINED_IMAGE_SAMPLER,
        DescriptorKind::SampledImage => Descriptor::SAMPLED_IMAGE,
        DescriptorKind::StorageImage => Descriptor::STORAGE_IMAGE,
        DescriptorKind::UniformTexels => Descriptor::UNIFORM_TEXEL_BUFFER,
        DescriptorKind::StorageTexels => Descriptor::STORAGE_TEXEL_BUFFER,
        DescriptorKind::UniformBuffer => Descriptor::UNIFORM_BUFFER,
        DescriptorKind::StorageBuffer => Descriptor::STORAGE_BUFFER,
        DescriptorKind::InputAttachment => Descriptor::INPUT_ATTACHMENT,
        DescriptorKind::AccelerationStructure => Descriptor::ACCELERATION_STRUCTURE_KHR,
    }
}

impl Plan {
    pub(super) const STRIDE: u32 = 2 * MOST_SETS * ATTRIBUTE_BYTES;

    pub(super) fn visibility(slot: &DescriptorSlot) -> Bit {
        if slot.kind == Descriptor::INPUT_ATTACHMENT.as_raw() { Bit::FRAGMENT } else { Bit::ALL }
    }

    pub(super) fn of(Exhibit { case, codes, .. }: &Exhibit) -> Self {
        let (pipeline, state) = (&case.pipeline, &case.pipeline.state);
        let interfaces = Vec::from_iter(
            pipeline.stages.iter().zip(codes).filter_map(|it| interface(it.0, it.1)),
        );
        // The other kinds need a feature, or a struct of their own.
        let is_plain = |it: &&DescriptorSlot| it.kind <= Descriptor::INPUT_ATTACHMENT.as_raw();
        let given =
            pipeline.descriptors.iter().filter(is_plain).map(|&it| ((it.set, it.binding), it));
        let (given, mut slots) = (BTreeMap::from_iter(given), BTreeMap::new());
        if interfaces.len() < codes.len() {
            slots = given.clone();
        }
        let (mut push_constant_bytes, mut inputs) = (pipeline.push_constant_bytes, 0);
        for item in interfaces.iter().flat_map(|it| &it.items) {
            match &item.role {
                Role::Descriptor(it) => {
                    let (set, binding, kind) =
                        (it.set, it.binding, descriptor_type(it.kind).as_raw());
                    let own = DescriptorSlot { set, binding, kind, count: it.count.max(1) };
                    let slot = slots
                        .entry((set, binding))
                        .or_insert(*given.get(&(set, binding)).unwrap_or(&own));
                    slot.count = slot.count.min(MOST_DESCRIPTORS).max(own.count);
                    if it.kind == DescriptorKind::InputAttachment {
                        inputs = inputs.max(it.view[3].saturating_add(own.count).min(MOST_SETS));
                    }
                }
                Role::PushConstant(bytes) => {
                    push_constant_bytes =
                        push_constant_bytes.max(bytes.end.min(4096).next_multiple_of(4) as u32)
                }
                _ => {}
            }
        }
        let count = slots.keys().map(|it| it.0.saturating_add(1)).max().unwrap_or(0).min(MOST_SETS);
        let sets =
            (0..count).map(|set| slots.values().copied().filter(|it| it.set == set).collect());

        let of_stage = |stage, is_input| {
            let own = interfaces.iter().find(|it| it.stage == stage);
            let all = own.map(|it| locations(it, is_input)).unwrap_or_default().into_iter();
            BTreeMap::from_iter(
                all.filter(|it| it.0 < MOST_SETS).map(|(at, (scalar, _))| (at, format(scalar))),
            )
        };
        let (mut attributes, mut colors) =
            (of_stage(Stage::Vertex, true), of_stage(Stage::Fragment, false));
        attributes.extend(
            state
                .attributes
                .iter()
                .filter(|it| it.0 < 2 * MOST_SETS)
                .map(|&(at, it)| (at, Format::from_raw(it))),
        );
        colors.extend(
            (0..MOST_SETS)
                .zip(&state.color_formats)
                .filter(|it| *it.1 != 0)
                .map(|(at, &it)| (at, Format::from_raw(it))),
        );
        let count = colors.keys().max().map_or(0, |it| it + 1);
        let attachments =
            (0..count + inputs).map(|at| *colors.get(&at).unwrap_or(&Format::R32G32B32A32_SFLOAT));
        let has = |bit: Bit| pipeline.stages.iter().any(|it| it.stage == bit.as_raw());
        let usual = match has(Bit::TESSELLATION_CONTROL) {
            true => vk::PrimitiveTopology::PATCH_LIST,
            false => vk::PrimitiveTopology::TRIANGLE_LIST,
        };
        Self {
            is_compute: has(Bit::COMPUTE),
            sets: sets.collect(),
            push_constant_bytes,
            attributes,
            topology: state.topology.map_or(usual, vk::PrimitiveTopology::from_raw),
            patch_points: if state.patch_points == 0 { 3 } else { state.patch_points },
            samples: vk::SampleCountFlags::from_raw(state.samples.max(1)),
            attachments: attachments.chain([Format::D32_SFLOAT]).collect(),
            colors: count,
        }
    }
}
