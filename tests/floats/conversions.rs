//! Every conversion, compiled by glslang and run on each lavapipe.

use serde::{Deserialize, Serialize};
use vkmend_gpu::Device;
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::reference::Number::*;
use crate::reference::{Mode, Number};
use crate::{compute, emulating, lowered};

const SMALL: [Number; 3] = [E4M3, E5M2, Bf16];
const INTEGERS: [Number; 6] =
    [Signed(8), Unsigned(16), Signed(32), Unsigned(32), Signed(64), Unsigned(64)];

/// A shader that converts one input to several types. Each value has 64 bits of the buffer.
#[derive(Clone, Serialize, Deserialize)]
struct Sweep {
    from: Number,
    to: Vec<(Number, Mode)>,
    lanes: usize,
    code: Vec<u32>,
}

impl Sweep {
    fn new(tools: &Tools, from: Number, to: Vec<(Number, Mode)>, lanes: usize) -> Self {
        let name = |number: Number| match (number.glsl(), lanes) {
            ([scalar, _], 1) => scalar,
            ([_, vector], _) => format!("{vector}{lanes}"),
        };
        let lane = |i| if lanes == 1 { String::new() } else { format!("[{i}]") };
        let fields: String = (std::iter::once(from).chain(to.iter().map(|it| it.0)).enumerate())
            .map(|(slot, number)| {
                let padding = match 8 - number.bits() / 8 {
                    0 => String::new(),
                    bytes => format!("uint8_t pad{slot}[{bytes}];"),
                };
                format!("{} v{slot}; {padding}", number.glsl()[0])
            })
            .collect();
        let mut body =
            format!("uint first = gl_GlobalInvocationID.x * {lanes}; {} x;\n", name(from));
        for i in 0..lanes {
            body += &format!("x{} = records[first + {i}].v0;\n", lane(i));
        }
        for (slot, &(number, mode)) in (1..).zip(&to) {
            body += &match (name(number), mode) {
                (name, Mode::Saturated) => {
                    format!("{name} y{slot}; saturatedConvertEXT(y{slot}, x);\n")
                }
                (name, _) => format!("{name} y{slot} = {name}(x);\n"),
            };
            for i in 0..lanes {
                body += &format!("records[first + {i}].v{slot} = y{slot}{};\n", lane(i));
            }
        }
        let source = format!(
            "layout(local_size_x = 64) in;
            struct Record {{ {fields} }};
            layout(binding = 0) buffer B {{ Record records[]; }};
            void main() {{ {body} }}"
        );
        Self { from, to, lanes, code: compute(tools, &source) }
    }

    /// The same with its assembly edited.
    fn edited(self, tools: &Tools, edit: impl Fn(&str) -> String) -> Self {
        Self { code: tools.assemble(&edit(&tools.disassemble(&self.code))), ..self }
    }

    fn check(&self, device: &Device) {
        let mut inputs = inputs(self.from);
        // A whole number of workgroups for 1 to 4 lanes.
        inputs.resize(inputs.len().next_multiple_of(64 * 12), 0);
        let stride = 1 + self.to.len();
        let mut buffer = vec![0u64; inputs.len() * stride];
        for (record, &input) in buffer.chunks_mut(stride).zip(&inputs) {
            record[0] = input;
        }
        let workgroups = (inputs.len() / 64 / self.lanes) as u32;
        let after = device.run(&self.code, bytemuck::cast_slice(&buffer), workgroups).unwrap();
        let after: Vec<u64> = bytemuck::pod_collect_to_vec(&after);
        for (record, &input) in after.chunks(stride).zip(&inputs) {
            for (&(to, mode), &got) in self.to.iter().zip(&record[1..]) {
                let from = self.from;
                let Some(expected) = from.convert(input, to, mode) else { continue };
                assert!(
                    to.agree(got, expected),
                    "{from:?} {input:#x} to {to:?} ({mode:?}) gives {got:#x}, not {expected:#x}"
                );
            }
        }
    }
}

/// Every value of a narrow type. Of a wide one, those on and beside every rounding boundary.
fn inputs(from: Number) -> Vec<u64> {
    if from.bits() <= 16 {
        return (0..1 << from.bits()).collect();
    }
    let mut rng = fastrand::Rng::with_seed(4);
    let mask = u64::MAX >> (64 - from.bits());
    let mut inputs: Vec<u64> = (0..4096).map(|_| rng.u64(..) & mask).collect();
    let mut marks = vec![f64::INFINITY, f64::NEG_INFINITY, 1e39, -1e300, 1e-300];
    for number in SMALL {
        for rungs in number.ladder().windows(2) {
            // The doubles are several times as many, so they take a sample of bfloat16's.
            if number == Bf16 && from == F64 && rng.u8(0..8) != 0 {
                continue;
            }
            let tie = (rungs[0] + rungs[1]) / 2.0;
            match number {
                Bf16 => marks.extend([tie, -rungs[0]].map(|it| if rng.bool() { it } else { -it })),
                _ => marks.extend([tie, -tie, rungs[0], -rungs[0]]),
            }
        }
    }
    // Half a 32-bit float's last place, in a double, is where rounding twice shows.
    let distances: &[u64] =
        if from == F64 { &[0, 1, 1 << 28, (1 << 28) + 1, 1 << 32] } else { &[0, 1] };
    for bits in marks.into_iter().filter_map(|mark| from.encode(mark, Mode::Nearest)) {
        let beside =
            distances.iter().flat_map(|&it| [bits.wrapping_add(it), bits.wrapping_sub(it)]);
        inputs.extend(beside.skip(1).map(|it| it & mask));
    }
    inputs
}

guest! {
    fn check_all(sweeps: Vec<Sweep>) {
        let device = Device::first().unwrap();
        sweeps.iter().for_each(|sweep| sweep.check(&device));
    }
}

fn check_everywhere(tools: &Tools, sweeps: Vec<Sweep>) {
    for sweep in &sweeps {
        lowered(tools, &sweep.code);
    }
    for driver in need!(Driver::lavapipes()) {
        emulating(&driver).guest(check_all, sweeps.clone()).unwrap();
    }
}

/// To each small float but itself, with and without saturation.
fn small_targets(from: Number) -> Vec<(Number, Mode)> {
    let saturated = [E4M3, E5M2].map(|to| (to, Mode::Saturated));
    let all = SMALL.map(|to| (to, Mode::Nearest)).into_iter().chain(saturated);
    // GLSL has no saturating conversion from one 8-bit float to the other.
    let is_float8 = [E4M3, E5M2].contains(&from);
    all.filter(|&(to, mode)| to != from && !(is_float8 && mode == Mode::Saturated)).collect()
}

#[test]
fn every_value_decodes() {
    let tools = need!(Tools::pinned());
    let wide = [F16, F32, F64].into_iter().chain(INTEGERS).map(|to| (to, Mode::Nearest));
    let sweeps = [(E4M3, 1), (E4M3, 4), (E5M2, 1), (E5M2, 3), (Bf16, 2)].map(|(from, lanes)| {
        Sweep::new(&tools, from, wide.clone().chain(small_targets(from)).collect(), lanes)
    });
    check_everywhere(&tools, sweeps.into());
}

#[test]
fn floats_round_once_to_nearest_even() {
    let tools = need!(Tools::pinned());
    let sweeps = [(F16, 3), (F32, 1), (F64, 2)];
    let sweeps = sweeps.map(|(from, lanes)| Sweep::new(&tools, from, small_targets(from), lanes));
    check_everywhere(&tools, sweeps.into());
}

#[test]
fn integers_round_to_nearest_even() {
    let tools = need!(Tools::pinned());
    let sweeps = (INTEGERS.into_iter().zip([1, 4, 2, 1, 1, 3]))
        .map(|(from, lanes)| Sweep::new(&tools, from, small_targets(from), lanes));
    check_everywhere(&tools, sweeps.collect());
}

/// Puts `decoration` on every OpFConvert, directly or through a group.
fn decorated(text: &str, decoration: &str, grouped: bool) -> String {
    let ids = text.lines().filter_map(|line| Some(line.split_once(" = OpFConvert")?.0));
    let decorations: String = match grouped {
        false => ids.map(|id| format!("OpDecorate {id} {decoration}\n")).collect(),
        true => format!(
            "OpDecorate %group {decoration}\n%group = OpDecorationGroup\nOpGroupDecorate %group {}\n",
            Vec::from_iter(ids).join(" ")
        ),
    };
    text.replacen("OpDecorate", &(decorations + "OpDecorate"), 1)
}

#[test]
fn decorations_choose_the_rounding_and_saturation() {
    let tools = need!(Tools::pinned());
    let zero = (Mode::TowardZero, "FPRoundingMode RTZ");
    let saturated = (Mode::Saturated, "SaturatedToLargestFloat8NormalConversionEXT");
    let all: [(_, &[_], _, _); 6] = [
        (F32, &SMALL, zero, false),
        (F64, &SMALL, zero, false),
        (F16, &SMALL, zero, true),
        (Bf16, &[F16, E4M3, E5M2], zero, false),
        (E5M2, &[E4M3], saturated, true),
        (E5M2, &[E4M3], (Mode::Nearest, "FPRoundingMode RTE"), false),
    ];
    let sweeps = all.map(|(from, to, (mode, decoration), grouped)| {
        let plain = Sweep::new(&tools, from, to.iter().map(|&to| (to, Mode::Nearest)).collect(), 1);
        let sweep = Sweep { to: to.iter().map(|&to| (to, mode)).collect(), ..plain };
        sweep.edited(&tools, |text| decorated(text, decoration, grouped))
    });
    check_everywhere(&tools, sweeps.into());
}

#[test]
fn halves_that_can_only_be_stored_need_no_arithmetic() {
    let tools = need!(Tools::pinned());
    // glslang's Function variables would need the capability.
    let storage_only = |from: Number, to: Number| {
        let [from_name, to_name] = [from, to].map(|it| it.glsl()[0].clone());
        let source = format!(
            "layout(local_size_x = 64) in;
            struct Record {{ {from_name} x; uint pad; {to_name} y; uint end; }};
            layout(binding = 0) buffer B {{ Record records[]; }};
            void main() {{ uint i = gl_GlobalInvocationID.x; records[i].y = {to_name}(records[i].x); }}"
        );
        let sweep =
            Sweep { from, to: vec![(to, Mode::Nearest)], lanes: 1, code: compute(&tools, &source) };
        sweep.edited(&tools, |text| text.replace("OpCapability Float16\n", ""))
    };
    let sweeps = SMALL.map(|small| [storage_only(small, F16), storage_only(F16, small)]).concat();
    for sweep in &sweeps {
        assert!(!tools.disassemble(&lowered(&tools, &sweep.code)).contains("OpCapability Float16"));
    }
    check_everywhere(&tools, sweeps);
}

/// Vulkan lets a driver flush a half's denormals in both of these, though lavapipe never does.
#[test]
fn no_denormal_passes_through_the_drivers_own_conversions() {
    let tools = need!(Tools::pinned());
    for (from, to) in [(E4M3, F32), (E5M2, F32), (E5M2, F16), (E5M2, Bf16), (F16, Bf16)] {
        let sweep = Sweep::new(&tools, from, vec![(to, Mode::Nearest)], 1);
        let text = tools.disassemble(&lowered(&tools, &sweep.code));
        assert!(!text.contains("UnpackHalf") && !text.contains("OpFConvert"), "{text}");
    }
}

#[test]
fn conversions_do_not_branch() {
    let tools = need!(Tools::pinned());
    for from in [F64, F16, E4M3, E5M2, Bf16] {
        let text = tools
            .disassemble(&lowered(&tools, &Sweep::new(&tools, from, small_targets(from), 2).code));
        assert_eq!(text.matches("OpLabel").count(), 1, "{text}");
    }
}
