//! ACO's instruction count for each case's whole shader: the driver's own lowering beside ours.
//!
//! `cargo bench --bench instructions -- [--all] [PASS...]` prints a row for each fault, or each case.
//! For the small floats, which this driver lacks, a second table gives each conversion's own cost.

use vkmend_gpu::Device;
use vkmend_passes::{Case, Pass, PassKind, PassSet, mend};
use vkmend_testbed::{Driver, Tools, guest, need};

guest! {
    fn count_instructions(code: Vec<u32>) -> f64 {
        Device::first().unwrap().statistics(&code).unwrap()[0].statistics["Instructions"]
    }
}

struct Counts<'a> {
    case: &'a Case,
    /// `None` where the driver cannot compile the original.
    native: Option<f64>,
    mended: f64,
}

impl Counts<'_> {
    fn ratio(&self) -> Option<f64> {
        Some(self.mended / self.native?)
    }
}

fn count(driver: &Driver, code: Vec<u32>) -> Option<f64> {
    let outcome = driver.bare().guest(count_instructions, code);
    (outcome.succeeded() && !outcome.stderr.contains("ACO ERROR")).then(|| outcome.unwrap())
}

fn measure<'a>(driver: &Driver, pass: &Pass, case: &'a Case) -> Counts<'a> {
    let original = case.shader(1, 3);
    let mended = mend(&original, pass.into(), &Default::default())
        .unwrap()
        .code
        .expect("a pass changes its own case");
    let mended = count(driver, mended).unwrap_or_else(|| panic!("{} fails mended", case.name));
    Counts { case, native: count(driver, original), mended }
}

/// What each conversion adds to a shader that loads and stores integers of the same widths.
fn small_float_conversions(driver: &Driver, passes: PassSet) {
    let tools = need!(Tools::find());
    let lowering: PassSet =
        PassSet::ALL.iter().filter(|pass| pass.kind == PassKind::Emulating).collect();
    let cost = |from: &str, to: &str, statement: &str| {
        let source = format!(
            "#version 450
            #extension GL_EXT_bfloat16 : require
            #extension GL_EXT_float_e4m3 : require
            #extension GL_EXT_float_e5m2 : require
            #extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(local_size_x = 64) in;
            struct Record {{ {from} x; uint gap; {to} y; }};
            layout(binding = 0) buffer B {{ Record records[]; }};
            void main() {{
                {from} x = records[gl_GlobalInvocationID.x].x;
                {to} y;
                {statement};
                records[gl_GlobalInvocationID.x].y = y;
            }}"
        );
        let code = tools.glsl("comp", &source);
        count(driver, mend(&code, lowering, &Default::default()).unwrap().code.unwrap_or(code))
            .expect("it compiles")
    };
    let net = |(from, from_bits): (&str, u32), (to, to_bits): (&str, u32), statement: &str| {
        let [x, y] = [from_bits, to_bits].map(|bits| format!("uint{bits}_t"));
        cost(from, to, statement) - cost(&x, &y, &format!("y = {y}(x)"))
    };

    println!("\n| type | to f32 | to f16 | from f32 | from f16 | from f32, saturated |");
    println!("| --- | --: | --: | --: | --: | --: |");
    let (single, half) = (("float", 32), ("float16_t", 16));
    for (pass, small) in [
        ("float8", ("floate4m3_t", 8)),
        ("float8", ("floate5m2_t", 8)),
        ("bfloat16", ("bfloat16_t", 16)),
    ] {
        if passes.contains(Pass::named(pass).unwrap()) {
            let plain = [(small, single), (small, half), (single, small), (half, small)]
                .map(|(from, to)| net(from, to, &format!("y = {}(x)", to.0)).to_string());
            let saturated = (small.1 == 8).then(|| net(single, small, "saturatedConvertEXT(y, x)"));
            let saturated = saturated.map_or(String::new(), |count| count.to_string());
            println!("| `{}` | {} | {saturated} |", small.0, plain.join(" | "));
        }
    }
}

fn main() {
    vkmend_testbed::serve_guest();
    let driver = need!(Driver::named("radv-25.0"));
    let (flags, names): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|it| it.starts_with('-'));
    let each_case = flags.iter().any(|flag| flag == "--all");
    let chosen: PassSet = names.iter().map(|name| Pass::named(name).unwrap()).collect();

    println!("| pass | fault | costliest case | driver's own | mended | ratio |");
    println!("| --- | --- | --- | --: | --: | --: |");
    let chosen = if chosen.is_empty() { PassSet::ALL } else { chosen };
    for pass in chosen.iter() {
        let mut cases = pass.cases();
        cases.retain(|case| !case.is_drawn && case.least_minor == 0);
        if pass.name == "idiv" {
            // It lowers these too, but does not count their fault as its own.
            let remainders = Pass::named("remainder").unwrap().cases();
            cases.extend(remainders.into_iter().filter(|case| case.name.contains("i32")));
        }
        cases.sort_by_key(|case| case.fault);
        for row in cases.chunk_by(|x, y| !each_case && x.fault == y.fault) {
            let counts = row.iter().map(|case| measure(&driver, pass, case));
            let cost = |counts: &Counts| (counts.ratio(), counts.mended);
            let worst = counts.max_by(|x, y| cost(x).partial_cmp(&cost(y)).unwrap()).unwrap();
            let native = worst.native.map_or("fails".into(), |count| count.to_string());
            let ratio = worst.ratio().map_or(String::new(), |ratio| format!("{ratio:.2}"));
            let Counts { case: Case { fault, name, .. }, mended, .. } = worst;
            println!("| `{pass}` | {fault} | {name} | {native} | {mended} | {ratio} |");
        }
    }
    if chosen.iter().any(|pass| pass.kind == PassKind::Emulating) {
        small_float_conversions(&driver, chosen);
    }
}
