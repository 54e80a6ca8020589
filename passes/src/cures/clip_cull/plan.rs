//! Where a pipeline's distances travel. Every stage works this out from the same code, and so agrees.

use vkmend_spirv::reflect::{Interface, Role};

use super::distances::{CLIP, CULL, Distances};
use crate::prelude::*;

/// A position and a point's size count against a stage's components too.
const BUILT_IN_LOCATIONS: u32 = 2;

pub(super) struct Plan {
    /// The stage before the rasteriser,
    pub last: Stage,
    /// and how many clip and cull distances it gives.
    pub counts: [u32; 2],
    /// The first of each kind. Each distance takes one.
    pub locations: [u32; 2],
    /// The first location of the flags for culling.
    pub flags: u32,
}

pub(super) fn apart() -> Error {
    Error::unsupported(
        "its pipeline lacks a vertex or a fragment shader, or they are created apart",
    )
}

impl Plan {
    pub(super) fn of(context: &Context) -> Result<Self> {
        let [.., last, Peer { stage: Stage::Fragment, .. }] = context.stages else {
            return Err(apart());
        };
        if context.stages[0].stage != Stage::Vertex {
            return Err(apart());
        }
        let (mut given, mut counts, mut widest) = ([0; 2], [0; 2], [0; 2]);
        let (mut free, mut limit) = (0, u32::MAX);
        for peer in context.stages {
            let module = Module::new(peer.code)?;
            let entries = module.entries()?;
            let entry = entries.iter().find(|it| (it.stage, it.name) == (peer.stage, &peer.entry));
            let entry = entry.ok_or_else(|| Error::unsupported("a stage lacks its entry point"))?;
            let mut outputs = [0; 2];
            for it in Distances::of(&module, Some(entry))?.iter().filter(|it| it.is_used) {
                widest[it.kind] = it.count.max(widest[it.kind]);
                if it.variable.class == StorageClass::Output {
                    outputs[it.kind] = it.count;
                } else if given[it.kind] != it.count {
                    return Err(Error::unsupported(
                        "its stages have different numbers of distances",
                    ));
                }
            }
            (counts, given) = (given, outputs);
            for mode in module.modes().filter(|it| it.function == entry.function) {
                if let Some(which @ (ExecutionMode::Xfb | ExecutionMode::EarlyFragmentTests)) =
                    mode.which
                {
                    return Err(Error::unsupported(format!("its pipeline has the mode {which:?}")));
                }
            }
            free = free.max(first_free_location(peer)?);
            let stages = [Stage::Vertex, Stage::TessellationEvaluation, Stage::Geometry];
            let own = stages.iter().position(|&it| it == peer.stage);
            limit = limit.min(own.map_or(limit, |it| context.output_components[it].max(64) / 4));
        }
        let cull = free.saturating_add(widest[CLIP]);
        let flags = cull.saturating_add(widest[CULL]);
        if flags.saturating_add(counts[CULL].div_ceil(4) + BUILT_IN_LOCATIONS) > limit {
            return Err(Error::unsupported("its pipeline has too few free locations"));
        }
        Ok(Self { last: last.stage, counts, locations: [free, cull], flags })
    }
}

fn first_free_location(peer: &Peer) -> Result<u32> {
    let (all, mut free) = (Interface::each(peer.code)?, 0);
    let own = all.iter().filter(|it| (it.stage, &it.entry) == (peer.stage, &peer.entry));
    for item in own.flat_map(Interface::used) {
        match (&item.role, peer.stage) {
            (Role::Input(_), Stage::Vertex)
            | (Role::Output(_) | Role::Unknown(_), Stage::Fragment) => {}
            (Role::Input(it) | Role::Output(it), _) => {
                free = it.location.saturating_add(1).max(free)
            }
            (Role::Unknown(what), _) => {
                return Err(Error::unsupported(format!("the size of {what} is not known")));
            }
            _ => {}
        }
    }
    Ok(free)
}
