//! What passes between the stages of a pipeline, of which several may have replacements.

use vkmend_spirv::Stage;
use vkmend_spirv::reflect::{Interface, Role};

/// Code that a stage may get, and what the program gave it.
#[derive(Clone, Copy)]
pub(super) struct Version<'a> {
    pub new: &'a Interface,
    pub original: &'a Interface,
}

/// A stage's place in a graphics pipeline.
pub(super) fn rank(stage: Stage) -> Option<usize> {
    use Stage::*;
    let order =
        [Task, Mesh, Vertex, TessellationControl, TessellationEvaluation, Geometry, Fragment];
    order.iter().position(|&it| it == stage)
}

/// `None` is a stage that is made apart, if there is one. Only the originals tell what it does.
pub(super) fn check(writer: Option<Version>, reader: Option<Version>) -> Result<(), String> {
    let fault = match (writer, reader) {
        (Some(writer), Some(reader)) => reader.new.used().find_map(|item| {
            let Role::Input(varying) = item.role else { return None };
            let output = Role::Output(varying);
            let is_old_fault = reader.original.has(&item.role) && !writer.original.has(&output);
            let (from, to) = (writer.new.stage, reader.new.stage);
            (!writer.new.has(&output) && !is_old_fault).then(|| {
                format!("the {to} stage reads {item}, which the {from} stage does not write")
            })
        }),
        (None, Some(Version { new, original })) if new.stage != Stage::Vertex => {
            let input = new.beyond(original).find(|it| matches!(it.role, Role::Input(_)));
            input.map(|it| format!("it reads {it}, which the stage before is not known to write"))
        }
        (Some(Version { new, original }), None) => new
            .lost(original)
            .next()
            .map(|it| format!("it lacks {it}, which the next stage may read")),
        _ => None,
    };
    fault.map_or(Ok(()), Err)
}

/// A version for each of `stages`, such that all fit together: the first that each can have, with
/// the earlier stage choosing first. So whichever stage asks, the answer is the same.
pub(super) fn choose<'a>(
    before: Option<Version>,
    stages: &[Vec<Version<'a>>],
) -> Option<Vec<Version<'a>>> {
    let Some((versions, later)) = stages.split_first() else {
        return check(before, None).ok().map(|()| Vec::new());
    };
    let mut fitting = versions.iter().filter(|&&it| check(before, Some(it)).is_ok());
    fitting.find_map(|&it| Some([vec![it], choose(Some(it), later)?].concat()))
}
