//! `plain-barriers`: a barrier whose memory scope is the queue family is said in two parts.
//!
//! Lavapipe 22.3 drops such a barrier whole, and the workgroup does not meet.
//!
//! ```text
//! OpControlBarrier %Workgroup %QueueFamily %how   =>   OpMemoryBarrier %QueueFamily %how
//!                                                      OpControlBarrier %Workgroup %Workgroup %how
//!                                                      OpMemoryBarrier %QueueFamily %how
//! ```

use crate::case::workgroup_array;
use crate::outlet::{atomic, word};
use crate::prelude::*;

pub(super) const PASS: Pass = Pass {
    name: "plain-barriers",
    cures: "a workgroup that does not meet at a barrier of queue-family scope",
    symptom: Symptom::Compiler,
    watches: Watch::ops(&[Op::ControlBarrier]),
    run,
    cases,
    ..Pass::EXACT
};

fn run(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    for barrier in module.watched().filter(|it| it.is(Op::ControlBarrier)) {
        let [execution, memory, semantics] = barrier.take()?;
        let scopes = [module.literal(execution)?, module.literal(memory)?];
        if scopes != [Scope::Workgroup, Scope::QueueFamily].map(|it| Some(it as u64)) {
            continue;
        }
        // A memory barrier must order something.
        let orders =
            module.literal(semantics)?.is_some_and(|it| it & 0x1e != 0 && it & 0x1940 != 0);
        let fence = |b: &mut Builder| {
            if orders {
                b.instruction(Op::MemoryBarrier, &[memory, semantics]);
            }
        };
        editor.rewrite(barrier, |b| {
            fence(b);
            b.like(barrier, &[execution, execution, semantics]);
            fence(b);
        })?;
    }
    Ok(())
}

/// Each invocation leaves its number, and after the barrier finds that of its opposite.
fn cases() -> Vec<Case> {
    let emit = |b: &mut Builder, [x]: [Value; 1]| {
        b.editor.require(Capability::VulkanMemoryModel);
        let ((array, own), uint) = (workgroup_array(b, Type::U32), b.editor.type_id(Type::U32));
        let (other, mark) = (b.xor(own, 63), b.iadd(own, 1));
        let places = [own, other].map(|it| b.part(array, it, uint));
        let [execution, memory, semantics] =
            [Scope::Workgroup as u32, Scope::QueueFamily as u32, 0x108].map(|it| word(b, it).id);
        let zero = word(b, 0);
        atomic(b, Op::AtomicExchange, places[0], Type::U32, &[zero]);
        b.barrier(Scope::Workgroup);
        atomic(b, Op::AtomicExchange, places[0], Type::U32, &[mark]);
        b.instruction(Op::ControlBarrier, &[execution, memory, semantics]);
        let found = atomic(b, Op::AtomicLoad, places[1], Type::U32, &[]);
        let one = b.isub(found, other);
        let one = b.splat(one, x.ty.lanes);
        [b.iadd(x, one)]
    };
    let (fault, name) = ("a barrier of queue-family scope", "opposite numbers".into());
    vec![Case::new(fault, name, [Type::U32], [Type::U32], emit, |[x]| Some([x + 1])).since_spirv(5)]
}
