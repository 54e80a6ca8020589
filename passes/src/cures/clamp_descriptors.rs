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
//! A pipeline on VK_EXT_descriptor_heap has no layout, and the heap's size is set only as it is bound.

use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "clamp-descriptors",
    cures: "lost devices from an index past an array of descriptors",
    symptom: Symptom::Hang,
    parameter: Some(Parameter { default: 0, least: 1, most: 1_000_000_000, unit: "descriptors" }),
    needs: Needs { pipeline: true, layout: true, ..Needs::NOTHING },
    settles: false,
    watches: Watch::ops(&[Op::TypeArray, Op::TypeRuntimeArray, Op::TypeUntypedPointerKHR]),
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
    let most = Some(u64::from(editor.task.value)).filter(|&it| it != 0);
    let count_in_layout = |editor: &Editor, selection: &Selection| -> Result<Option<Length>> {
        let variable = (module.base(selection.pointer)?, None);
        let (Some(&&[set]), Some(&&[binding])) = (sets.get(&variable), bindings.get(&variable))
        else {
            return Ok(None);
        };
        let found =
            editor.pipeline()?.bindings.iter().find(|it| (it.set, it.binding) == (set, binding));
        Ok(found.filter(|it| it.count > 0).map(|it| Length::Known(it.count.into())))
    };
    let mut unbounded = 0;
    for of_chain in selections.chunk_by(|a, b| a.pointer == b.pointer) {
        let mut limits = Vec::new();
        for it in of_chain {
            let length =
                it.length.map_or_else(|| count_in_layout(editor, it), |it| Ok(Some(it)))?;
            let lengths = match (length, most) {
                (Some(Length::Known(a)), Some(b)) => [Some(Length::Known(a.min(b))), None],
                _ => [length, most.map(Length::Known)],
            };
            limits.extend(lengths.into_iter().flatten().map(|length| (it.place, length)));
            unbounded +=
                usize::from(matches!(lengths, [None, None]) && !module.is_constant(it.index));
        }
        let Some(operands) = editor.clamp_indices(of_chain[0].chain, &limits)? else { continue };
        for it in of_chain.iter().filter(|it| operands[it.place] != it.index) {
            if non_uniform.contains_key(&(it.index, None)) {
                editor.decorate(operands[it.place], Decoration::NonUniform, &[]);
            }
        }
    }
    if unbounded > 0 {
        editor.leave_out(format!(
            "{unbounded} of its descriptor indices have no bound, since their array has no length and \
             no layout gives one, as on a descriptor heap; clamp-descriptors=N keeps them below N"
        ));
    }
    Ok(())
}
