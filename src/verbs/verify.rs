//! `vkmend verify`: is it the driver? It names an instruction that is computed wrongly, and its cure.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use vkmend_formats::Subject;
use vkmend_formats::rules::{Change, Rule, RulesFile};
use vkmend_passes::check::name_of;
use vkmend_spirv::{Module, Op};

use crate::judge::replay::{self, Pursuit, Rounds, Verdict};
use crate::launch::cure::{Culprit, Cure, Keep};
use crate::launch::inspect::{self, Patient, seconds};
use crate::launch::{hints, state};
use crate::ui::findings::{
    counted, label, number_json, operands_json, source_line, unchecked_lines,
};
use crate::ui::source;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Verify only this shader, by the start of its id or name
    #[arg(long, value_name = "SHADER", value_delimiter = ',')]
    shader: Vec<String>,
    /// With no CMD, how long each round watches the program that runs under --live
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "1")]
    #[arg(conflicts_with = "command")]
    seconds: Duration,
    #[command(flatten)]
    keep: Keep,
    /// Print JSON, and send the program's output to standard error
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    patient: Patient,
}

struct Finding<'a> {
    pursuit: &'a Pursuit,
    place: Option<String>,
    source: Option<String>,
    rule: Option<Rule>,
}

pub(crate) fn run(args: Args) -> ExitCode {
    inspect::exit_code(verify(args))
}

fn verify(args: Args) -> Result<ExitCode> {
    let mut rounds = Rounds::new(&args.patient, &args.shader, args.seconds, !args.json)?;
    let verdict = replay::verify(&mut rounds)?;
    drop(rounds);
    let findings =
        Vec::from_iter(verdict.miscompiles.iter().map(|it| Finding::of(it, args.keep.narrow)));
    let text = words(&verdict, &findings, args.keep.save);
    if args.json {
        let findings = findings.iter().map(Finding::json).collect::<Result<Value>>()?;
        let Verdict { unchecked, shaders, rounds, .. } = &verdict;
        println!(
            "{:#}",
            json!({ "version": 1, "findings": findings, "unchecked": unchecked, "checked": shaders.len(), "rounds": rounds })
        );
    } else {
        print!("{text}");
    }
    if state::is_from_steam() {
        state::save_report(&text)?;
    }
    for Pursuit { note, cure, .. } in &verdict.miscompiles {
        cure.inspect(|&it| hints::keep(Subject::widest(note.shader, note.name.as_deref()), it));
    }
    args.keep.save(findings.iter().flat_map(|it| &it.rule))?;
    let nothing = verdict.shaders.is_empty().then_some(("verified", !verdict.unchecked.is_empty()));
    let doubts = verdict.failure.iter().chain(&verdict.unmatched).cloned().collect();
    Ok(inspect::conclude(!findings.is_empty(), doubts, nothing))
}

fn words(verdict: &Verdict, findings: &[Finding], is_saving: bool) -> String {
    let mut lines = Vec::new();
    for Finding { pursuit, place, source, .. } in findings {
        lines.push(format!("{}  {}", label(&pursuit.note), pursuit.headline()));
        lines.extend(source_line(place.as_deref(), source.as_deref()));
        lines.push(match pursuit.cure {
            Some(cure) if is_saving => format!("  cure: {cure}."),
            Some(cure) => format!("  cure: {cure}. Add `--save` to keep it."),
            None if pursuit.is_over() => {
                "  no pass cures this; `vkmend report` makes a case for the driver's makers.".into()
            }
            None => "  the search for a cure was cut short.".into(),
        });
    }
    lines.extend(unchecked_lines(&verdict.unchecked, "verified"));
    let [shaders, invocations, values, findings] = [
        (verdict.shaders.len() as u64, "shader"),
        (verdict.invocations, "invocation"),
        (verdict.values, "value"),
        (findings.len() as u64, "finding"),
    ]
    .map(|(count, noun)| counted(count, noun));
    lines.push(format!(
        "{shaders} verified on a sample of {invocations}: {values} right, {findings}.\n"
    ));
    lines.join("\n")
}

impl<'a> Finding<'a> {
    fn of(pursuit: &'a Pursuit, narrow: bool) -> Self {
        let (note, (place, source)) =
            (&pursuit.note, source::line(&pursuit.code, pursuit.culprit.offset));
        let cure = pursuit.cure.map(|passes| Cure {
            verb: "verify",
            programs: vec![note.executable.clone()],
            drivers: vec![note.driver.clone()],
            culprits: vec![Culprit::new(note.shader, note.name.clone(), &pursuit.code)],
            change: Change::enable(passes),
        });
        Self { pursuit, place, source, rule: cure.and_then(|it| it.rules(narrow).pop()) }
    }

    fn json(&self) -> Result<Value> {
        let Pursuit { note, code, recording, count, culprit, .. } = self.pursuit;
        let module = Module::new(code)?;
        let (instruction, bodies) = (module.at(culprit.offset), module.bodies()?);
        let header = bodies.block_at(culprit.offset).filter(|_| instruction.is(Op::LoopMerge));
        let [expected, got] = [0, 1].map(|index| culprit.numbers.map(|it| number_json(&it[index])));
        Ok(json!({
            "kind": "miscompile",
            "shader": note.shader,
            "name": note.name,
            "stage": note.stage,
            "instruction": name_of(&module, instruction),
            "id": instruction.result().or(header.map(|it| bodies.blocks[it].label)),
            "operands": culprit.operands.as_deref().map(operands_json),
            "expected": expected,
            "got": got,
            "invocation": recording.invocation,
            "count": count,
            "source": self.source,
            "rule": self.rule.clone().map(|rule| RulesFile::from_iter([rule]).to_string()),
            "message": self.pursuit.headline(),
        }))
    }
}
