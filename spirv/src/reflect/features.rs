//! The device features that capabilities stand for.

use spirv::Capability;

use crate::capabilities;

/// The device features that `mended` needs for capabilities which `original` did not declare.
pub fn new_features(original: &[u32], mended: &[u32]) -> Vec<String> {
    let before = capabilities(original);
    let added = capabilities(mended).into_iter().filter(|it| !before.contains(it));
    let mut features: Vec<_> = added.filter_map(feature).collect();
    features.sort();
    features.dedup();
    features
}

/// `None` if the capability needs none. Vulkan names most after it, in one of two ways.
pub fn feature(capability: Capability) -> Option<String> {
    let capability = &*format!("{capability:?}");
    let has = |parts: &[&str]| parts.iter().any(|part| capability.contains(part));
    Some(match capability {
        "Matrix" | "Shader" | "InputAttachment" | "Sampled1D" | "Image1D" | "SampledBuffer"
        | "ImageBuffer" | "ImageQuery" | "DerivativeControl" | "ShaderNonUniform" => return None,
        _ if capability.starts_with("GroupNonUniform") => return None,
        "SampleRateShading" | "InterpolationFunction" => "sampleRateShading".into(),
        "MinLod" => "shaderResourceMinLod".into(),
        "SparseResidency" => "shaderResourceResidency".into(),
        "ImageGatherExtended" | "StorageImageExtendedFormats" => format!("shader{capability}"),
        "GeometryPointSize" | "TessellationPointSize" => {
            "shaderTessellationAndGeometryPointSize".into()
        }
        "Int8" | "Int16" | "Int64" | "Float16" | "Float64" | "DemoteToHelperInvocation" => {
            format!("shader{capability}")
        }
        _ if has(&["ArrayNonUniformIndexing", "ArrayDynamicIndexing"]) => {
            format!("shader{capability}")
        }
        _ if has(&["BitAccess", "PushConstant", "InputOutput16", "VulkanMemoryModel"]) => {
            let (first, rest) = capability.trim_end_matches("KHR").split_at(1);
            first.to_lowercase() + rest
        }
        _ => format!("support for the capability {capability}"),
    })
}
