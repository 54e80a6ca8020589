//! A case's pipeline as a Fossilize archive: a header, and a JSON document for each object.

use std::hash::{DefaultHasher, Hash, Hasher};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use vkmend_gpu::{pack_constants, vk};

use super::Exhibit;
use super::plan::{ATTRIBUTE_BYTES, Plan};

const VERSION: u8 = 6;
const UNCOMPRESSED: u32 = 1;
const NONE: &str = "0000000000000000";

/// Fossilize's tag for each, and its key in a document.
type Kind = (u32, &'static str);
const SET_LAYOUT: Kind = (2, "setLayouts");
const LAYOUT: Kind = (3, "pipelineLayouts");
const MODULE: Kind = (4, "shaderModules");
const RENDER_PASS: Kind = (5, "renderPasses");
const GRAPHICS: Kind = (6, "graphicsPipelines");
const COMPUTE: Kind = (7, "computePipelines");

struct Archive(Vec<u8>);

impl Archive {
    fn entry(&mut self, tag: u32, name: &str, mut document: Value) {
        document["version"] = VERSION.into();
        let payload = document.to_string();
        // A checksum of 0 stands for none.
        let head = [payload.len() as u32, UNCOMPRESSED, 0, payload.len() as u32];
        self.0.extend(
            format!("{tag:024x}{name}").bytes().chain(head.into_iter().flat_map(u32::to_le_bytes)),
        );
        self.0.extend(payload.bytes());
    }

    /// Gives the name by which other objects refer to it.
    fn add(&mut self, (tag, key): Kind, object: Value) -> String {
        let name = name(&object);
        self.entry(tag, &name, json!({ key: { &name: object } }));
        name
    }
}

fn name(object: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    object.to_string().hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Fossilize wants every member, and so these get 0 unless `object` has them.
fn with_zeros(members: &str, mut object: Value) -> Value {
    for member in members.split(' ') {
        object.as_object_mut().map(|it| it.entry(member).or_insert(0.into()));
    }
    object
}

pub(super) fn archive(exhibit: &Exhibit) -> Vec<u8> {
    let (plan, pipeline) = (Plan::of(exhibit), &exhibit.case.pipeline);
    let mut archive = Archive([&b"\x81FOSSILIZEDB\0\0\0"[..], &[VERSION]].concat());
    let application = json!({
        "applicationInfo": { "apiVersion": vk::API_VERSION_1_3, "applicationVersion": 0, "engineVersion": 0 },
        "physicalDeviceFeatures": { "robustBufferAccess": u32::from(pipeline.is_robust) },
    });
    archive.entry(0, &name(&application), application);

    let sets = Vec::from_iter(plan.sets.iter().map(|slots| {
        let bindings = Value::from_iter(slots.iter().map(|it| {
            json!({ "binding": it.binding, "descriptorCount": it.count, "descriptorType": it.kind, "stageFlags": Plan::visibility(it).as_raw() })
        }));
        archive.add(SET_LAYOUT, json!({ "flags": 0, "bindings": bindings }))
    }));
    let range = json!({ "stageFlags": vk::ShaderStageFlags::ALL.as_raw(), "offset": 0, "size": plan.push_constant_bytes });
    let ranges = Value::from_iter((plan.push_constant_bytes > 0).then_some(range));
    let layout = archive
        .add(LAYOUT, json!({ "flags": 0, "setLayouts": sets, "pushConstantRanges": ranges }));

    let stages = Vec::from_iter(pipeline.stages.iter().zip(&exhibit.codes).map(|(stage, code)| {
        let bytes: &[u8] = bytemuck::cast_slice(code);
        let module = archive.add(MODULE, json!({ "flags": 0, "codeSize": bytes.len(), "code": BASE64_STANDARD.encode(bytes) }));
        let mut object = json!({ "flags": stage.flags, "stage": stage.stage, "name": stage.entry, "module": module });
        let (entries, data) = pack_constants(&stage.constants);
        if !data.is_empty() {
            let entries = Value::from_iter(entries.iter().map(|it| json!({ "constantID": it.constant_id, "offset": it.offset, "size": it.size })));
            object["specializationInfo"] = json!({ "dataSize": data.len(), "data": BASE64_STANDARD.encode(data), "mapEntries": entries });
        }
        if let Some(size) = stage.subgroup_size {
            let kind = vk::StructureType::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;
            object["pNext"] = json!([{ "sType": kind.as_raw(), "requiredSubgroupSize": size }]);
        }
        object
    }));
    let (kind, mut object) = match plan.is_compute {
        true => (COMPUTE, json!({ "stage": stages[0] })),
        false => (GRAPHICS, graphics(&mut archive, &plan, stages, pipeline.state.shades_samples)),
    };
    (object["flags"], object["layout"]) =
        (u32::from(pipeline.is_unoptimized).into(), layout.into());
    (object["basePipelineIndex"], object["basePipelineHandle"]) = ((-1).into(), NONE.into());
    archive.add(kind, object);
    archive.0
}

fn graphics(archive: &mut Archive, plan: &Plan, stages: Vec<Value>, shades_samples: bool) -> Value {
    let (general, samples) = (vk::ImageLayout::GENERAL.as_raw(), plan.samples.as_raw());
    let attachments = Value::from_iter(plan.attachments.iter().map(|it| {
        let known = json!({ "format": it.as_raw(), "samples": samples, "initialLayout": general, "finalLayout": general });
        with_zeros("flags loadOp storeOp stencilLoadOp stencilStoreOp", known)
    }));
    let references = Vec::from_iter(
        (0..plan.attachments.len()).map(|it| json!({ "attachment": it, "layout": general })),
    );
    let (colors, depth) = (plan.colors as usize, references.len() - 1);
    let subpass = json!({
        "flags": 0,
        "pipelineBindPoint": 0,
        "colorAttachments": references[..colors],
        "inputAttachments": references[colors..depth],
        "depthStencilAttachment": references[depth],
    });
    let pass = archive.add(
        RENDER_PASS,
        json!({ "flags": 0, "attachments": attachments, "subpasses": [subpass] }),
    );

    let attributes = Value::from_iter(plan.attributes.iter().map(|(location, format)| {
        json!({ "location": location, "binding": 0, "offset": location * ATTRIBUTE_BYTES, "format": format.as_raw() })
    }));
    let stencil = with_zeros(
        "compareMask compareOp depthFailOp passOp failOp reference writeMask",
        json!({}),
    );
    let written = with_zeros(
        "blendEnable alphaBlendOp colorBlendOp srcColorBlendFactor dstColorBlendFactor srcAlphaBlendFactor dstAlphaBlendFactor",
        json!({ "colorWriteMask": vk::ColorComponentFlags::RGBA.as_raw() }),
    );
    json!({
        "stages": stages,
        "renderPass": pass,
        "subpass": 0,
        "vertexInputState": { "flags": 0, "attributes": attributes, "bindings": [{ "binding": 0, "inputRate": 0, "stride": Plan::STRIDE }] },
        "inputAssemblyState": { "flags": 0, "primitiveRestartEnable": 0, "topology": plan.topology.as_raw() },
        "tessellationState": { "flags": 0, "patchControlPoints": plan.patch_points },
        "viewportState": { "flags": 0, "viewportCount": 1, "scissorCount": 1 },
        "dynamicState": { "flags": 0, "dynamicState": [vk::DynamicState::VIEWPORT.as_raw(), vk::DynamicState::SCISSOR.as_raw()] },
        "rasterizationState": with_zeros(
            "flags cullMode depthBiasClamp depthBiasConstantFactor depthBiasSlopeFactor rasterizerDiscardEnable depthBiasEnable depthClampEnable polygonMode frontFace",
            json!({ "lineWidth": 1.0 }),
        ),
        "multisampleState": with_zeros(
            "flags alphaToCoverageEnable alphaToOneEnable",
            json!({ "rasterizationSamples": samples, "sampleShadingEnable": u32::from(shades_samples), "minSampleShading": 1.0 }),
        ),
        "depthStencilState": with_zeros(
            "flags depthBoundsTestEnable minDepthBounds maxDepthBounds stencilTestEnable",
            json!({ "depthTestEnable": 1, "depthWriteEnable": 1, "depthCompareOp": vk::CompareOp::LESS.as_raw(), "front": stencil, "back": stencil }),
        ),
        "colorBlendState": with_zeros("flags logicOp logicOpEnable", json!({ "blendConstants": [0, 0, 0, 0], "attachments": vec![written; colors] })),
    })
}
