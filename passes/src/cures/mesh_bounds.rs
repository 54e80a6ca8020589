//! `mesh-bounds`: a mesh shader stays within the vertices and primitives that it declares.
//!
//! Past them lie other workgroups' outputs, and a count that is too great can hang the GPU.
//!
//! ```text
//! SetMeshOutputsEXT(v, p)       =>   SetMeshOutputsEXT(min(v, max_vertices), min(p, max_primitives))
//! indices[i] = uvec3(a, b, c)   =>   if (i < max_primitives) indices[i] = min(uvec3(a, b, c), max_vertices - 1)
//! ```

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "mesh-bounds",
    cures: "hangs and stray triangles from a mesh shader that emits more than it declares",
    symptom: Symptom::Hang,
    settles: false,
    watches: Watch::ops(&[Op::SetMeshOutputsEXT]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    use BuiltIn::{PrimitiveLineIndicesEXT, PrimitivePointIndicesEXT, PrimitiveTriangleIndicesEXT};
    let module = editor.module;
    if !module.watched().any(|it| it.is(Op::SetMeshOutputsEXT)) {
        return Ok(());
    }
    let meshes = Vec::from_iter(module.entries()?.into_iter().filter(|it| it.stage == Stage::Mesh));
    // Entry points may share code, and the greatest limit suits them all.
    let most = |which| {
        let modes =
            module.modes().filter(|mode| meshes.iter().any(|it| it.function == mode.function));
        let most =
            modes.filter(|it| it.which == Some(which)).flat_map(|it| it.operands.first()).max();
        most.map(|&it| u64::from(it))
            .ok_or_else(|| Error::unsupported(format!("it has no {which:?}")))
    };
    let vertices = most(ExecutionMode::OutputVertices)?;
    let primitives = most(ExecutionMode::OutputPrimitivesEXT)?;
    let indices = [PrimitivePointIndicesEXT, PrimitiveLineIndicesEXT, PrimitiveTriangleIndicesEXT];
    let indices = FxHashSet::from_iter(indices.iter().flat_map(|&it| module.built_ins(it)));
    let mut lengths = FxHashMap::default();
    for output in module.variables(StorageClass::Output)? {
        if meshes.iter().any(|it| it.interface.contains(&output.id))
            && let Some(Length::Known(length)) = Length::of(module, module.form(output.pointee)?)?
        {
            lengths.insert(output.id, length);
        }
    }
    let may_reach =
        |x: Value, limit| Ok::<_, Error>(module.greatest(x)?.is_none_or(|it| it >= limit));

    for instruction in module.functions() {
        match (instruction.op(), instruction.operands()) {
            (Some(Op::SetMeshOutputsEXT), [_, _]) => {
                let limits = [(0, Length::Known(vertices + 1)), (1, Length::Known(primitives + 1))];
                editor.clamp_indices(instruction, &limits)?;
            }
            (Some(Op::AccessChain | Op::InBoundsAccessChain), [_, _, base, _, ..])
                if let Some(&length) = lengths.get(base) =>
            {
                editor.clamp_indices(instruction, &[(3, Length::Known(length))])?;
            }
            (Some(Op::Store), &[pointer, value, ref access @ ..]) => {
                let (variable, path) = module.path(pointer)?;
                let (Some(&length), Some(&index)) = (lengths.get(&variable), path.first()) else {
                    continue;
                };
                let index = module.int(index)?;
                let may_overrun = may_reach(index, length)?;
                let mut corners = module.simple_value(value)?;
                corners.take_if(|_| !indices.contains(&(variable, None)));
                if let Some(given) = corners
                    && !may_reach(given, vertices)?
                {
                    corners = None;
                }
                if !may_overrun && corners.is_none() {
                    continue;
                }
                editor.rewrite(instruction, |b| {
                    let value =
                        corners.map_or(value, |it| b.umin(it, vertices.saturating_sub(1)).id);
                    let operands = [&[pointer, value], access].concat();
                    if !may_overrun {
                        return b.like(instruction, &operands);
                    }
                    // The clamped pointer is that of the last element, which must keep its own value.
                    let index = b.sconvert(index, Type { bits: index.ty.bits.max(32), ..index.ty });
                    let is_inside = b.ult(index, length);
                    b.if_(is_inside, |b| b.like(instruction, &operands));
                })?;
            }
            _ => {}
        }
    }
    Ok(())
}
