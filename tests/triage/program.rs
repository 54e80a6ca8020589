//! Programs with many shaders, a few of which a real driver gets wrong.

use std::thread;

use serde::{Deserialize, Serialize};
use vkmend_formats::ShaderId;
use vkmend_gpu::Device;
use vkmend_passes::Pass;
use vkmend_testbed::{Tools, guest};

/// A constant that is changed to make each shader unique.
const SALT: u32 = 0x5a17_0000;

/// Any number of shaders that differ in one constant.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Siblings(Vec<u32>);

impl Siblings {
    /// All have a signed remainder.
    pub(crate) fn new(tools: &Tools) -> Self {
        Self::doing(tools, "x %= y")
    }

    pub(crate) fn doing(tools: &Tools, statement: &str) -> Self {
        let source = format!(
            "#version 310 es
            layout(binding = 0) buffer B {{ highp int x, y, salt; }};
            void main() {{ {statement}; salt = {SALT}; }}"
        );
        Self(tools.glsl("comp", &source))
    }

    pub(crate) fn member(&self, index: u32) -> Vec<u32> {
        self.0.iter().map(|&word| if word == SALT { SALT + index } else { word }).collect()
    }

    pub(crate) fn id(&self, index: u32) -> ShaderId {
        ShaderId::of(&self.member(index))
    }
}

/// The carry case of this name, as a scalar shader.
pub(crate) fn carry_shader(name: &str) -> Vec<u32> {
    let cases = Pass::named("carry").unwrap().cases();
    let names: Vec<_> = cases.iter().map(|case| &case.name).collect();
    let case = cases.iter().find(|case| case.name == name);
    case.unwrap_or_else(|| panic!("no {name} in {names:?}")).shader(1, 3)
}

/// RADV 20.3.5 crashes on it.
pub(crate) fn crasher() -> Vec<u32> {
    carry_shader("UMulExtended u16")
}

guest! {
    /// Loads `count` shaders, and fails unless each of `checked` makes 2 of -7 mod 3, as `OpSMod`
    /// should. Lavapipe 22.3 does not.
    pub(crate) fn remainders((siblings, count, checked): (Siblings, u32, Vec<u32>)) {
        let device = Device::first().unwrap();
        for index in 0..count {
            device.module(&siblings.member(index)).unwrap();
        }
        let is_right = |&index: &u32| {
            device.run(&siblings.member(index), &[-7_i32 as u32, 3, 0], 1).unwrap()[0] == 2
        };
        let all_right = checked.iter().all(is_right);
        println!("the sums are {}", if all_right { "right" } else { "wrong" });
        if !all_right {
            std::process::exit(3);
        }
    }

    /// Compiles `count` pipelines on each of `threads` threads. The first does `last` after its own.
    pub(crate) fn compile((siblings, threads, count, last): (Siblings, u32, u32, Vec<u32>)) {
        let device = Device::first().unwrap();
        let work = |thread: u32| {
            for index in thread * count..(thread + 1) * count {
                device.compute_pipeline(&siblings.member(index)).unwrap();
            }
        };
        thread::scope(|scope| {
            for thread in 1..threads {
                scope.spawn(move || work(thread));
            }
            work(0);
            device.compute_pipeline(&last).unwrap();
        });
    }
}
