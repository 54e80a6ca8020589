//! Whether time and memory grow in step with a module's blocks, calls, nesting and entry points.

use std::hint::black_box;
use std::time::Duration;

use vkmend_mend::Offline;
use vkmend_passes::{Pass, PassSet};
use vkmend_testbed::Tools;

use crate::best_within;

const SIZES: [usize; 2] = [300, 3000];

/// Work for each pass, in code that ends with a block open. `{i}` makes its ids unique.
const WORK: &str = "
    %p{i} = OpAccessChain %ptr_Workgroup_uint %tile %special
    OpStore %p{i} %special
    %x{i} = OpLoad %uint %p{i}
    %u{i} = OpAccessChain %ptr_Uniform_uint %uniforms %x{i} %uint_0
    OpSelectionMerge %merge{i} None
    OpSwitch %x{i} %merge{i} 1 %case{i}
    %case{i} = OpLabel
    %slope{i} = OpDPdx %float %float_1
    OpBranch %merge{i}
    %merge{i} = OpLabel";
const OPEN_LOOP: &str = "
    OpBranch %header{i}
    %header{i} = OpLabel
    OpLoopMerge %after{i} %latch{i} None
    OpBranchConditional %true %body{i} %after{i}
    %body{i} = OpLabel";
const CLOSE_LOOP: &str = "
    OpBranch %latch{i}
    %latch{i} = OpLabel
    OpBranch %header{i}
    %after{i} = OpLabel";
const FUNCTION: &str = "\n%f{i} = OpFunction %void None %Main\n%start{i} = OpLabel";
const END: &str = "\nOpReturn\nOpFunctionEnd";

/// The module is not quite valid, since no one stage has all that the passes look for.
fn module(tools: &Tools, shape: &str, size: usize) -> Vec<u32> {
    let fill = |parts: &[&str], i: usize| {
        parts.concat().replace("{i}", &i.to_string()).replace("{next}", &(i + 1).to_string())
    };
    let each = |parts: &[&str]| String::from_iter((0..size).map(|i| fill(parts, i)));
    let last = |body: String| [fill(&[FUNCTION], size), body, END.into()].concat();
    let (called, functions) = match shape {
        "blocks" => (size, last(each(&[OPEN_LOOP, WORK, CLOSE_LOOP]))),
        "nesting" => {
            let closing = String::from_iter((0..size).rev().map(|i| fill(&[CLOSE_LOOP], i)));
            (size, last(each(&[OPEN_LOOP, WORK]) + &closing))
        }
        _ => {
            let call = "\n%call{i} = OpFunctionCall %void %f{next}";
            (0, each(&[FUNCTION, OPEN_LOOP, WORK, call, CLOSE_LOOP, END]) + &last(String::new()))
        }
    };
    let entry =
        "\nOpEntryPoint GLCompute %f{i} \"f{i}\" %tile\nOpExecutionMode %f{i} LocalSize 1 1 1";
    let (entries, functions) = match shape {
        "entry points" => (each(&[entry]), each(&[FUNCTION, OPEN_LOOP, WORK, CLOSE_LOOP, END])),
        _ => (String::new(), functions),
    };
    let call = if entries.is_empty() {
        format!("%call = OpFunctionCall %void %f{called}")
    } else {
        String::new()
    };
    let text = format!(
        "{entries}
        %special = OpSpecConstant %uint 1
        %Tile = OpTypeArray %uint %uint_4
        %tile = OpVariable %ptr_Workgroup_Tile Workgroup
        {call}
        {functions}"
    );
    tools.compute(&text)
}

/// Seconds and peak bytes.
fn cost(code: &[u32], passes: PassSet) -> [f64; 2] {
    let mend = || drop(black_box(Offline::default().mend(code, passes)));
    let time = best_within(Duration::from_millis(200), mend);
    [time.as_secs_f64(), allocation_counter::measure(mend).bytes_max as f64]
}

pub(crate) fn report(tools: &Tools) {
    let shapes = ["blocks", "calls", "nesting", "entry points"];
    let modules = shapes.map(|shape| SIZES.map(|size| module(tools, shape, size)));
    println!("\nTime and memory at {} against {}:\n", SIZES[1], SIZES[0]);
    println!("| pass | {} |\n| --- |{}", shapes.join(" | "), " --: |".repeat(shapes.len()));
    for pass in PassSet::EVERY.iter() {
        let applies =
            |code: &[u32]| Offline::default().mend(code, pass.into()).unwrap().code.is_some();
        let growth = modules.each_ref().map(|[small, large]| {
            applies(large).then(|| {
                let (small, large) = (cost(small, pass.into()), cost(large, pass.into()));
                format!("{:.0}, {:.0}", large[0] / small[0], large[1] / small[1])
            })
        });
        if growth.iter().any(Option::is_some) {
            println!("| `{pass}` | {} |", growth.map(Option::unwrap_or_default).join(" | "));
        }
    }

    let twice = |i| {
        format!(
            "{FUNCTION}\n%a{i} = OpFunctionCall %void %f{0}\n%b{i} = OpFunctionCall %void %f{0}{END}",
            i + 1
        )
    };
    let chain = String::from_iter((0..60).map(|i| twice(i).replace("{i}", &i.to_string())));
    let text =
        format!("%call = OpFunctionCall %void %f0{chain}{}{END}", FUNCTION.replace("{i}", "60"));
    let code = tools.compute(&text);
    let inline = Pass::named("inline").unwrap().into();
    assert!(!Offline::default().mend(&code, inline).unwrap().skipped.is_empty());
    println!("\n`inline` declines 2^60 calls in {:.0} µs", cost(&code, inline)[0] * 1e6);
}
