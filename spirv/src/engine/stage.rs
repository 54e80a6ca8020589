//! The stages of a pipeline.

use serde::{Deserialize, Serialize};
use spirv::ExecutionModel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Fragment,
    Compute,
    Task,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
    /// An execution model that Vulkan did not have when this was written.
    Other,
}

impl Stage {
    pub fn of(execution_model: u32) -> Self {
        use ExecutionModel::*;
        match ExecutionModel::from_u32(execution_model) {
            Some(Vertex) => Self::Vertex,
            Some(TessellationControl) => Self::TessellationControl,
            Some(TessellationEvaluation) => Self::TessellationEvaluation,
            Some(Geometry) => Self::Geometry,
            Some(Fragment) => Self::Fragment,
            Some(GLCompute) => Self::Compute,
            Some(TaskEXT | TaskNV) => Self::Task,
            Some(MeshEXT | MeshNV) => Self::Mesh,
            Some(RayGenerationKHR) => Self::RayGeneration,
            Some(IntersectionKHR) => Self::Intersection,
            Some(AnyHitKHR) => Self::AnyHit,
            Some(ClosestHitKHR) => Self::ClosestHit,
            Some(MissKHR) => Self::Miss,
            Some(CallableKHR) => Self::Callable,
            Some(Kernel) | None => Self::Other,
        }
    }
}

impl std::fmt::Display for Stage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}
