//! How many instructions a second `verify` replays on one core.

use std::time::Instant;

use vkmend_passes::record::tape::Recording;
use vkmend_passes::record::{Order, Recorder, instrument};
use vkmend_passes::replay::Machine;
use vkmend_spirv::{Flow, Module, Pipeline};
use vkmend_testbed::Tools;

const TURNS: usize = 1_000_000;

/// Each is a loop's body with no branch, on floats that stay known.
const BODIES: [(&str, &str); 3] = [
    ("integers", "u = (u * 1664525 + 1013904223) ^ (u >> 13); u += bitCount(u);"),
    ("floats", "float x = float(i & 255) * 0.37; f = x * x - sqrt(x + 1) / (x + 2) + max(x, 3);"),
    (
        "vectors",
        "vec4 v = vec4(i & 255) * 0.37 + vec4(1, 2, 3, 4); f = dot(normalize(v), mix(v, v.yzwx, 0.3));",
    ),
];

fn main() {
    let tools = Tools::find().unwrap();
    println!("| code | million instructions a second |\n| --- | --: |");
    for (name, body) in BODIES {
        let code = tools.glsl("comp", &format!(
            "#version 450\nlayout(binding = 0) buffer B {{ uint a; float b; }};
            void main() {{ uint u = 1; float f; for (int i = 0; i < {TURNS}; i++) {{ {body} }} a = u; b = f; }}"
        ));
        let module = Module::new(&code).unwrap();
        let flow = Flow::of(&module).unwrap();
        let blocks =
            flow.order().iter().filter(|&&it| flow.loop_of(it).is_some()).map(|&it| flow.block(it));
        let instructions: usize =
            blocks.map(|it| module.within(it.body..it.tail).count() + 1).sum();

        let recorder = Recorder { address: 0, words: 0, variant: 1 };
        let (_, layout) =
            instrument(&code, Pipeline::default(), &Order::default(), recorder).unwrap();
        let mut machine = Machine::new(&code, &layout).unwrap();
        let time = |_| {
            let start = Instant::now();
            assert!(machine.replay(&Recording::default(), u64::MAX, None).steps as usize > TURNS);
            start.elapsed()
        };
        let best = (0..3).map(time).min().unwrap();
        println!("| {name} | {:.0} |", (instructions * TURNS) as f64 / best.as_secs_f64() / 1e6);
    }
}
