//! `verify` names what a driver gets wrong, cures it, and accuses no sound one.

use serde_json::Value;
use vkmend_formats::ShaderId;
use vkmend_gpu::{Job, Work};
use vkmend_imitation::{Fault, imitate};
use vkmend_testbed::{Driver, Run, Tools, need};

use crate::buried::buried;
use crate::{call, findings_of, partners, perform, results};

/// By the number of the imitation's spoil: the statement that meets it, and the instruction to blame.
const SPOILT: [(&str, &str); 12] = [
    ("u += uint(max(int(u), int(v)));", "SMax"),
    ("f += floor(g * 7.0);", "Floor"),
    ("u ^= v;", "OpBitwiseXor"),
    ("u += uint(int(v) >> 3);", "OpShiftRightArithmetic"),
    ("u -= v;", "OpISub"),
    ("f += g / (f + 2.0);", "OpFDiv"),
    ("f += mix(f, g, 0.125);", "FMix"),
    ("u += v * 40503;", "OpIMul"),
    ("f += g * 0.375;", "OpFMul"),
    ("f += (f + 3.0) * g - 0.25;", "OpFMul"),
    ("u += (u << 3) + v;", "OpShiftLeftLogical"),
    ("for (int k = 0; k < 5; k++) u += v;", "OpSLessThan"),
];

fn dispatch(code: Vec<u32>, words: Vec<u32>) -> Job {
    Job { work: Work::Dispatch { compute: code.into(), workgroups: 1 }, words }
}

fn id(job: &Job) -> String {
    let Work::Dispatch { compute, .. } = &job.work else { panic!("it draws") };
    ShaderId::of(&compute.code).to_string()
}

/// Runs the jobs under the rules of `findings`.
fn cured(run: &Run, findings: &[Value], jobs: &[Job]) -> String {
    run.write(
        "cures.toml",
        String::from_iter(findings.iter().filter_map(|it| it["rule"].as_str())),
    );
    call(run, "run --rules cures.toml", &run.guest_line(perform, jobs.to_vec())).assert_success();
    results(run)
}

/// Floats may differ in their last bits.
fn are_alike(right: &str, got: &str) -> bool {
    let words = |text: &str| {
        Vec::from_iter(text.split(|it: char| !it.is_ascii_digit()).flat_map(str::parse::<u32>))
    };
    let mut pairs = words(right).into_iter().zip(words(got)).enumerate();
    pairs.all(|(index, (right, got))| right.abs_diff(got) <= if index % 4 < 2 { 0 } else { 8 })
}

/// `VERIFY_SEED` gives other shaders, and `VKMEND_STRESS=full` makes them 2,000 instructions long.
#[test]
fn a_dozen_miscompiles_are_located_and_cured() {
    let (tools, sound) =
        (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")).bare().passes("none"));
    let mut rng =
        fastrand::Rng::with_seed(std::env::var("VERIFY_SEED").map_or(1, |it| it.parse().unwrap()));
    let around = if vkmend_testbed::is_full() { 165 } else { 40 };
    let jobs = Vec::from_iter(SPOILT.iter().enumerate().map(|(number, (statement, _))| {
        let code =
            tools.glsl("comp", &buried(&mut rng, &format!("spoil_{number}"), statement, around));
        dispatch(code, (0..64).map(|_| rng.u32(..)).collect())
    }));
    sound.guest(perform, jobs.clone()).unwrap();
    let (right, run) = (results(&sound), imitate(sound.clone(), &[Fault::SpoilsByName]));
    let (outcome, [findings, _]) =
        findings_of("verify", &run, "--narrow", &run.guest_line(perform, jobs.clone()));
    let cured = cured(&run, &findings, &jobs);
    for (((job, (statement, blamed)), right), got) in
        jobs.iter().zip(SPOILT).zip(right.lines()).zip(cured.lines())
    {
        let found = findings
            .iter()
            .find(|it| it["shader"] == id(job))
            .unwrap_or_else(|| panic!("{statement}: {outcome}"));
        assert!(
            found["kind"] == "miscompile" && found["instruction"] == blamed,
            "{statement}: {found:#}"
        );
        assert!(
            found["expected"] != found["got"] && found["operands"].is_array(),
            "{statement}: {found:#}"
        );
        assert!(are_alike(right, got), "{statement}: {found:#}");
    }
    let rounds = serde_json::from_str::<Value>(&outcome.stdout).unwrap()["rounds"].take();
    println!("all are located and cured in {rounds} rounds");
    assert!(rounds.as_u64() <= Some(15), "{outcome}");
}

#[test]
fn lavapipes_own_miscompiles_get_the_passes_that_are_made_for_them() {
    let (tools, run) =
        (need!(Tools::find()), need!(Driver::named("lavapipe-22.3")).bare().passes("none"));
    let faults = [
        (
            "uint steps = 0; for (uint at = 0xfffffffdu; at >= 4; at++) steps++; word[8 + lane] = steps;",
            "wrapping-loops",
        ),
        (
            "uint i = 0, found; do found = word[i++]; while (found < 10 * lane); word[8 + lane] = found;",
            "spill",
        ),
        ("word[8 + lane] = uint(-int(word[lane]) % 7);", "remainder"),
    ];
    let head = "#version 450\nlayout(local_size_x = 8) in;\nlayout(binding = 0) buffer B { uint word[]; };";
    let jobs = faults.map(|(body, _)| {
        let code = tools.glsl(
            "comp",
            &format!("{head}\nvoid main() {{ uint lane = gl_LocalInvocationIndex; {body} }}"),
        );
        dispatch(code, (0..16).map(|it| 10 * it + 5).collect())
    });
    let launcher = run.script("launcher", "exec 3>>masks; while read -r k v; do [ $k = SigBlk: ] && echo $v >&3; done </proc/self/status; exec \"$@\"");
    let line = [vec![launcher.into()], run.guest_line(perform, jobs.to_vec())].concat();
    let (outcome, [findings, _]) = findings_of("verify", &run, "", &line);
    let masks = std::fs::read_to_string(run.home().join("masks")).unwrap();
    assert!(
        masks.lines().count() > 2 && !masks.contains('f'),
        "no round starts with signals blocked: {masks}"
    );
    let cured = cured(&run, &findings, &jobs);
    let right =
        ["3, 3, 3, 3, 3, 3, 3, 3]", "5, 15, 25, 35, 45, 55, 65, 75]", "2, 6, 3, 0, 4, 1, 5, 2]"];
    for (((job, (_, cure)), right), got) in jobs.iter().zip(faults).zip(right).zip(cured.lines()) {
        let rule =
            findings.iter().find(|it| it["shader"] == id(job)).and_then(|it| it["rule"].as_str());
        assert!(
            rule.is_some_and(|it| it.contains(&format!("enable = \"{cure}\""))),
            "{cure}: {outcome}"
        );
        assert!(got.contains(right), "{cure}: {got}");
    }
}

#[test]
fn a_second_fault_is_found_behind_the_cure_of_the_first() {
    let (tools, run) =
        (need!(Tools::find()), need!(Driver::named("lavapipe-22.3")).bare().passes("none"));
    let source =
        "#version 450\nlayout(local_size_x = 8) in; layout(binding = 0) buffer B { uint word[]; };
        void main() { uint lane = gl_LocalInvocationIndex, steps = 0, i = 0, found;
        for (uint at = 0xfffffffdu; at >= 4; at++) steps++;\nword[8 + lane] = steps;
        do found = word[i++]; while (found < 10 * lane);\nword[16 + lane] = found; }";
    let jobs = [dispatch(tools.glsl("comp", source), (0..24).map(|it| 10 * it + 5).collect())];
    let line = run.guest_line(perform, jobs.to_vec());
    let (outcome, [findings, _]) = findings_of("verify", &run, "", &line);
    assert_eq!(findings.len(), 2, "{outcome}");
    let cured = cured(&run, &findings[1..], &jobs);
    assert!(cured.contains("3, 3, 3, 5, 15, 25, 35, 45, 55, 65, 75]"), "{cured}\n{outcome}");

    let outcome = call(&run, "verify --shader zzz", &line);
    assert!(outcome.code() == Some(2) && outcome.stderr.contains("matches zzz"), "{outcome}");
}

#[test]
fn a_double_that_is_rounded_twice_is_found_in_a_function_and_in_a_constant() {
    let (tools, run) =
        (need!(Tools::find()), need!(Driver::named("lavapipe-22.3")).bare().passes("none"));
    let forms = [
        (
            "OpFConvert",
            "%pair = OpCompositeConstruct %uvec2 %low %high\n%x = OpBitcast %double %pair\n%h = OpFConvert %half %x",
        ),
        (
            "OpSpecConstantOp",
            "%x = OpConstant %double 62288.000000000007\n%c = OpSpecConstantOp %half FConvert %x\n%h = OpCopyObject %half %c",
        ),
    ];
    let jobs = forms.map(|(_, conversion)| {
        let code = tools.compute(&format!(
            "OpCapability RoundingModeRTE\nOpExtension \"SPV_KHR_float_controls\"\nOpExecutionMode %main LocalSize 1 1 1\nOpExecutionMode %main RoundingModeRTE 16
            %low = OpLoad %uint %word_0\n%high = OpLoad %uint %word_1\n{conversion}
            %shared = OpVariable %ptr_Workgroup_half Workgroup\nOpStore %shared %h
            %again = OpLoad %half %shared\n%wide = OpFConvert %float %again\n%whole = OpConvertFToU %uint %wide\nOpStore %word_0 %whole"
        ));
        dispatch(code, vec![1, 0x40ee_6a00])
    });
    let (outcome, [findings, _]) =
        findings_of("verify", &run, "", &run.guest_line(perform, jobs.to_vec()));
    for (job, (blamed, _)) in jobs.iter().zip(forms) {
        let found = findings.iter().find(|it| it["shader"] == id(job));
        let is_cured = |it: &Value| it["rule"].as_str().is_some_and(|it| it.contains("round-once"));
        assert!(found.is_some_and(|it| it["instruction"] == blamed && is_cured(it)), "{outcome}");
    }
    assert_eq!(cured(&run, &findings[..1], &jobs).matches("62304").count(), 2);
}

fn varied(tools: &Tools) -> Vec<Job> {
    let mut rng = fastrand::Rng::with_seed(2);
    let words = Vec::from_iter(
        (0..64 * 128)
            .map(|it| if it % 128 < 8 { (rng.f32() * 6.0 - 3.0).to_bits() } else { rng.u32(..) }),
    );
    let pixels = "#version 450\nlayout(location = 0) in vec2 uv; layout(location = 0) out float red;
        layout(set = 1, binding = 1) uniform sampler2D image;
        void main() { if (uv.x > 0.2) discard; red = dot(texture(image, uv * 0.5 + 0.1), vec4(dFdx(uv.x * 3), 2, 3, 4)); }";
    let stages =
        partners::around(tools, vkmend_spirv::Stage::Fragment, tools.glsl("frag", pixels).into());
    let draw = Job { work: Work::Draw { stages, width: 4, height: 2 }, words: vec![0] };
    vec![dispatch(tools.glsl("comp", include_str!("varied.comp")), words), draw]
}

#[test]
fn a_sound_driver_is_not_accused_and_computes_the_same() {
    let jobs = varied(&need!(Tools::find()));
    for driver in need!(Driver::each(&["lavapipe-22.3", "lavapipe-26.2"])) {
        let run = driver.bare().validation(vkmend_testbed::Validation::Below);
        let line = run.guest_line(perform, jobs.clone());
        call(&run, "run", &line).assert_success();
        let (plain, outcome) = (results(&run), call(&run, "verify", &line));
        let last = outcome.assert_success().stdout.lines().last().unwrap().replace(',', "");
        let values =
            last.split(": ").nth(1).and_then(|it| it.split(' ').next()?.parse::<u32>().ok());
        assert!(last.starts_with("3 shaders") && values > Some(3000), "{driver}: {outcome}");
        assert!(
            outcome.stdout.contains("undefined; `vkmend check`")
                && outcome.validation_errors().is_empty(),
            "{outcome}"
        );
        assert!(plain == results(&run), "{driver}");
    }
}

/// The driver's own results, which the replay has just been held against, are the reference.
#[test]
fn what_avoid_computes_is_what_the_instruction_would() {
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("lavapipe-26.2")).bare());
    let job = varied(&tools).remove(0);
    let names = "IAdd ISub IMul UMod SNegate Not BitwiseAnd BitwiseOr BitwiseXor ShiftLeftLogical ShiftRightLogical \
        ShiftRightArithmetic ULessThan IEqual FOrdLessThan Select LogicalAnd LogicalNot FAdd FSub FMul FDiv FNegate";
    let named = Vec::from_iter(names.split(' ').map(|it| format!("avoid={it}"))).join(",");
    let [plain, common, plainest] = ["none", "avoid", &named].map(|it| {
        let all = run.clone().mended().passes(it).guest(words, job.clone()).unwrap();
        Vec::from_iter(all.chunks(128).map(<[u32]>::to_vec))
    });
    for (plain, other) in plain.iter().zip(&common).chain(plain.iter().zip(&plainest)) {
        assert_eq!(plain[12..40], other[12..40]);
        for (index, (x, y)) in plain.iter().zip(other).enumerate().take(110).skip(40) {
            let (x, y) = (f32::from_bits(*x), f32::from_bits(*y));
            assert!(
                x.to_bits() == y.to_bits() || (x - y).abs() <= 2e-3 * x.abs().max(1.0),
                "word {index}: {x} and {y}"
            );
        }
    }
}

vkmend_testbed::guest! {
    fn words(job: Job) -> Vec<u32> {
        vkmend_gpu::Device::first().unwrap().perform(&job).unwrap().unwrap().words
    }
}
