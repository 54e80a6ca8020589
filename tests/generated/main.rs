//! Random programs with awkward control flow: each pass must leave them valid, and computing what
//! their evaluation on the CPU does.
//!
//! `GENERATED=500` runs that many, and `GENERATED=17..18` just that seed.

mod control;
mod emit;
mod evaluate;
mod grow;
mod program;

use std::ffi::CString;
use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use vkmend_gpu::{Job, Shader, Work};
use vkmend_passes::{Pass, PassKind, PassSet, mend};
use vkmend_spirv::{Binding, Context, Pipeline, Stage};
use vkmend_testbed::{Driver, Tools, need, write_spirv};

use crate::evaluate::evaluate;
use crate::program::{INVOCATIONS, OUTPUTS, Program};

vkmend_testbed::harness!();

/// Running costs far more than validating.
const VALIDATED: u64 = 100;
const EXECUTED: u64 = 16;
/// Lavapipe ends loops itself after 65,535 turns of a subgroup.
const MOST_TURNS: u32 = 1000;

fn seeds(usual: u64) -> Range<u64> {
    let Ok(text) = env::var("GENERATED") else { return 0..usual };
    let (start, end) = text.split_once("..").unwrap_or(("0", &text));
    start.parse().unwrap()..end.parse().unwrap()
}

struct Sample {
    seed: u64,
    program: Program,
    source: String,
    shader: Shader,
    /// Of the invocation that makes the most.
    turns: u32,
}

/// A sample's module, rewritten or not.
struct Variant<'a> {
    sample: &'a Sample,
    passes: PassSet,
    code: Vec<u32>,
    cap: u32,
}

impl Sample {
    fn new(tools: &Tools, seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (program, turns) = loop {
            let program = grow::grow(&mut rng);
            let turns = evaluate(&program, u32::MAX).iter().map(|it| it.turns).max().unwrap();
            if turns <= MOST_TURNS {
                break (program, turns);
            }
        };
        let (source, minor) = (emit::emit(&program), program.spirv_minor);
        let given = (0..).zip(program.specialization);
        let mut code = tools.compute_as(minor, &source);
        // The engine keeps other tables for a module that uses few of its ids.
        if seed % 4 == 3 {
            code[3] = 8 * code.len() as u32;
        }
        let shader = Shader {
            code,
            entry: CString::new(emit::name(&program, program.entry)).unwrap(),
            constants: given.filter_map(|(id, it)| Some((id, it?.to_le_bytes().into()))).collect(),
        };
        Self { seed, program, source, shader, turns }
    }

    /// The module itself, and what each set of passes that changes it makes of it.
    fn variants(&self, problems: &mut Vec<String>) -> Vec<Variant<'_>> {
        let exact = PassSet::EVERY.iter().filter(|pass| pass.kind == PassKind::Exact);
        let mut sets =
            Vec::from_iter(exact.map(PassSet::from).chain([PassSet::ALL]).map(|it| (it, u32::MAX)));
        let pass = Pass::named("cap-loops").unwrap();
        let capped = |others: PassSet, cap| (others.with_value(pass, cap), cap);
        // With a barrier, a loop counts turns for the whole workgroup.
        sets.push(capped(PassSet::NONE, self.turns * INVOCATIONS as u32 + 1));
        if !self.program.has_barriers {
            let others = if self.seed.is_multiple_of(2) { PassSet::NONE } else { PassSet::ALL };
            sets.push(capped(others, 1 + self.seed as u32 % self.turns.max(1)));
        }
        let variant = |passes, code, cap| Variant { sample: self, passes, code, cap };
        let mut variants = vec![variant(PassSet::NONE, self.shader.code.clone(), u32::MAX)];
        for (passes, cap) in sets {
            match self.mend(&self.shader.code, passes) {
                Ok(code) => variants.extend(code.map(|code| variant(passes, code, cap))),
                Err(why) => problems.push(variants[0].blame(&format!("{passes} declines: {why}"))),
            }
        }
        variants
    }

    fn mend(&self, code: &[u32], passes: PassSet) -> Result<Option<Vec<u32>>, String> {
        let constants = Vec::from_iter(self.shader.constants.iter().map(|(id, it)| (*id, &it[..])));
        let pipeline = Some(Pipeline {
            entry: Some((Stage::Compute, self.shader.entry.as_bytes())),
            constants: &constants,
            bindings: &[Binding { set: 0, binding: 0, count: 1, ..Binding::default() }],
        });
        let needs = passes.iter().flat_map(|pass| pass.needs.capabilities.iter().copied());
        let context =
            Context { pipeline, capabilities: &Vec::from_iter(needs), ..Context::default() };
        let mended = mend(code, passes, &context).map_err(|it| it.to_string())?;
        if mended.skipped.is_empty() {
            Ok(mended.code)
        } else {
            Err(format!("{:?}", mended.skipped))
        }
    }
}

impl Variant<'_> {
    /// Saves the modules, and says where.
    fn blame(&self, problem: &str) -> String {
        let Sample { seed, source, shader, .. } = self.sample;
        let passes = if self.passes & PassSet::ALL == PassSet::ALL {
            format!("all,{}", self.passes - PassSet::ALL)
        } else {
            self.passes.to_string()
        };
        let stem = format!("{}/generated-{seed}", env!("CARGO_TARGET_TMPDIR"));
        fs::write(format!("{stem}.spvasm"), source).unwrap();
        write_spirv(format!("{stem}.spv"), &shader.code);
        write_spirv(format!("{stem}-{passes}.spv"), &self.code);
        if seeds(0).count() == 1 {
            println!("{}", Tools::find().unwrap().disassemble(&self.code));
        }
        format!("seed {seed} under {passes} (see {stem}*): {problem}")
    }
}

#[test]
fn the_output_validates() {
    let (tools, mut problems) = (need!(Tools::find()), Vec::new());
    let samples = Vec::from_iter(seeds(VALIDATED).map(|seed| Sample::new(&tools, seed)));
    let mut variants = Vec::new();
    for sample in &samples {
        variants.extend(sample.variants(&mut problems));
        if let Some(folder) = env::var_os("FUZZ_SEEDS") {
            write_spirv(
                Path::new(&folder).join(format!("{}.spv", sample.seed)),
                &sample.shader.code,
            );
        }
    }
    let modules = Vec::from_iter(variants.iter().map(|it| it.code.clone()));
    if let Err(message) = tools.validate_all(&modules) {
        let blame = |it: &Variant| Some(it.blame(&tools.validate(&it.code).err()?));
        let culprits = Vec::from_iter(variants.iter().filter_map(blame).take(3));
        problems.extend(if culprits.is_empty() { vec![message] } else { culprits });
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

/// Together, each pass inherits what the engine has learnt of the module. Alone, it reads afresh.
#[test]
fn passes_together_write_what_they_do_one_by_one() {
    let tools = need!(Tools::find());
    for sample in seeds(VALIDATED / 2).map(|seed| Sample::new(&tools, seed)) {
        let mend = |code: Vec<u32>, passes| sample.mend(&code, passes).unwrap().unwrap_or(code);
        let code = &sample.shader.code;
        let one_by_one = PassSet::ALL.iter().map(PassSet::from).fold(code.clone(), mend);
        assert!(mend(code.clone(), PassSet::ALL) == one_by_one, "seed {}", sample.seed);
    }
}

#[test]
fn the_output_computes_what_the_program_does() {
    execute("lavapipe-26.2", EXECUTED);
}

#[test]
fn it_does_so_on_swiftshader_too() {
    execute("swiftshader", EXECUTED / 2);
}

fn execute(driver: &str, count: u64) {
    let (tools, driver) = (need!(Tools::find()), need!(Driver::named(driver)));
    let mut samples = Vec::from_iter(seeds(count).map(|seed| Sample::new(&tools, seed)));
    samples.retain(|it| {
        driver
            .can_run(format_args!("seed {}", it.seed), &vkmend_spirv::capabilities(&it.shader.code))
    });
    assert!(!samples.is_empty(), "{driver} can run none of the programs");
    let mut problems = Vec::new();
    let variants = Vec::from_iter(samples.iter().flat_map(|it| it.variants(&mut problems)));
    let jobs = Vec::from_iter(variants.iter().map(|Variant { sample, code, .. }| {
        let compute = Shader { code: code.clone(), ..sample.shader.clone() };
        let work = Work::Dispatch { compute, workgroups: 1 };
        (String::new(), Job { work, words: sample.program.buffer.clone() })
    }));
    for (variant, outcome) in variants.iter().zip(driver.bare().jobs(&jobs, 30)) {
        let Some(Some(done)) = &outcome.value else {
            problems.push(variant.blame(&outcome.to_string()));
            continue;
        };
        let expected = evaluate(&variant.sample.program, variant.cap);
        let mut pairs = expected.iter().zip(&done.words[OUTPUTS..]).enumerate();
        let wrong = pairs.find(|(_, (right, found))| right.output.is_some_and(|it| it != **found));
        problems.extend(wrong.map(|(index, (right, found))| {
            variant
                .blame(&format!("invocation {index} gives {found}, not {}", right.output.unwrap()))
        }));
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}
