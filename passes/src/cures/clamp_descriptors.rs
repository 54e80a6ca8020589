//! `clamp-descriptors`: an index into an array of descriptors stays inside it.
//!
//! No robustness feature covers it: past the array lies garbage that the GPU takes for a
//! descriptor, and the result is a page fault and a lost device.
//!
//! ```text
//! %p = OpAccessChain %ptr %textures %i   =>   %p = OpAccessChain %ptr %textures umin(%i, count - 1)
//! ```
//!
//! The count is the array's length, or for an array without one, that of the pipeline's layout.
//! `clamp-descriptors=N` makes it at most N, for a heap that is larger than its program fills.

use spirv::Decoration;
use vkmend_spirv::{Editor, Length, Op, Result, Watch};

use crate::{Needs, Parameter, Pass, Symptom};

pub(super) const PASS: Pass = Pass {
    name: "clamp-descriptors",
    cures: "lost devices from an index past an array of descriptors",
    symptom: Symptom::Hang,
    parameter: Some(Parameter { default: 0, least: 1, most: 1_000_000_000, unit: "descriptors" }),
    needs: Needs { pipeline: true, layout: true, ..Needs::NOTHING },
    settles: false,
    watches: Watch::ops(&[Op::TypeArray, Op::TypeRuntimeArray]),
    run,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let selections = module.all_selections()?;
    if selections.is_empty() {
        return Ok(());
    }
    let [sets, bindings, non_uniform] =
        [Decoration::DescriptorSet, Decoration::Binding, Decoration::NonUniform]
            .map(|it| module.decorations(it));
    let most = Some(editor.task.value).filter(|&it| it != 0).map(|it| Length::Known(it.into()));
    for selection in selections {
        let mut length = Length::of(module, module.form(selection.array)?)?;
        if length.is_none() {
            let variable = (module.base(selection.pointer)?, None);
            let place = sets.get(&variable).zip(bindings.get(&variable));
            let mut layout = editor.pipeline()?.bindings.iter();
            let binding = layout.find(|it| place == Some((&&[it.set][..], &&[it.binding][..])));
            length = binding.filter(|it| it.count > 0).map(|it| Length::Known(it.count.into()));
        }
        let lengths = match (length, most) {
            (Some(Length::Known(a)), Some(Length::Known(b))) => {
                [Some(Length::Known(a.min(b))), None]
            }
            _ => [length, most],
        };
        let limits = Vec::from_iter(lengths.into_iter().flatten().map(|it| (selection.place, it)));
        let clamped = editor.clamp_indices(selection.chain, &limits)?;
        if let Some(index) = clamped.filter(|_| non_uniform.contains_key(&(selection.index, None)))
        {
            editor.decorate(index, Decoration::NonUniform, &[]);
        }
    }
    Ok(())
}
