//! The evaluator against the passes' CPU references, which share no code with it.

use super::{End, Machine};
use crate::prelude::*;
use crate::record::tape::Recording;
use crate::record::{Layout, Order, Recorder, Role, instrument};
use crate::{Effort, PassSet};

/// What a sound driver would record of the invocation that has `record`, where outputs are inverted.
/// `None` if the shader takes more than its inputs from outside.
fn recording(module: &Module, layout: &Layout, record: &[u32]) -> Option<Recording> {
    let [segment] = &layout.segments[..] else { return None };
    let (mut words, mut next) = (vec![1], 0);
    for item in &segment.items {
        let instruction = module.at(module.functions_offset() + item.at);
        match (instruction.op()?, item.role) {
            (Op::Load, Role::Incoming) if words.len() == 1 => words.extend([0; 3]),
            (Op::AccessChain, Role::Outgoing) => {
                words.push(next);
                next += 1;
            }
            (Op::Load, Role::Incoming) => words.push(*record.get(next as usize - 1)?),
            (Op::Store, Role::Outgoing) => words.push(!*record.get(next as usize - 1)?),
            _ => return None,
        }
    }
    let is_plain = words.len() == segment.words && next as usize == record.len();
    is_plain.then(|| Recording { words, ..Recording::default() })
}

#[test]
fn it_agrees_with_every_reference_and_with_no_other_value() {
    let (mut agreed, mut caught, mut wrong) = (0, 0, Vec::new());
    // That form is invalid: it stores an integer in a float.
    let is_meant = |it: &Case| !it.is_drawn && !it.name.contains("StoredMember");
    for case in PassSet::EVERY.iter().flat_map(Pass::cases).filter(is_meant) {
        let (code, trial) = (case.shader(1, 3), case.trial(1, Effort::Quick));
        let recorder = Recorder { address: 0, words: 0, variant: 1 };
        let (_, layout) =
            instrument(&code, Pipeline::default(), &Order::default(), recorder).unwrap();
        let (module, mut machine) =
            (Module::new(&code).unwrap(), Machine::new(&code, &layout).unwrap());
        let length = trial.buffer().len() / trial.workgroups() as usize / crate::case::WORKGROUP;
        for record in trial.buffer().chunks(length).step_by(7) {
            let Some(mut recording) = recording(&module, &layout, record) else { break };
            let replay = machine.replay(&recording, u64::MAX, None);
            if let End::Wrong(mismatch) = replay.end {
                wrong.push(format!("{} of {record:x?}: {:?}", case.name, mismatch.numbers));
                break;
            } else if replay.open == 0 && matches!(replay.end, End::Finished) {
                *recording.words.last_mut().unwrap() ^= 0x4000_4000;
                caught += u32::from(matches!(
                    machine.replay(&recording, u64::MAX, None).end,
                    End::Wrong(_)
                ));
                agreed += 1;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(
        agreed > 20_000 && caught > agreed / 100 * 99,
        "{agreed} agreed, and {caught} were caught"
    );
}
