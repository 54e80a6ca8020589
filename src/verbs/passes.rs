//! `vkmend passes`: each pass, what it cures, and when it is on.

use std::process::ExitCode;

use serde_json::{Value, json};
use vkmend_formats::rules::{Rule, RulesFile};
use vkmend_passes::{Parameter, Pass, PassSet, Syntax};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> ExitCode {
    let built_in = RulesFile::built_in();
    let mut passes: Vec<_> = PassSet::EVERY.iter().collect();
    if args.json {
        let passes: Vec<_> = passes.iter().map(|pass| describe(pass, &built_in)).collect();
        println!("{:#}", json!({ "version": 1, "passes": passes }));
        return ExitCode::SUCCESS;
    }
    let width = passes.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    passes.sort_by_key(|pass| pass.symptom);
    // Only a pass's name starts a line, so that a script can pick the names out.
    for (index, group) in passes.chunk_by(|a, b| a.symptom == b.symptom).enumerate() {
        println!("{}  == {} ==", if index == 0 { "" } else { "\n" }, group[0].symptom.heading());
        for pass in group {
            let value = pass.range().map(|range| format!("; {pass}=VALUE takes {range}"));
            println!("{:width$}  {}", pass.name, pass.cures);
            println!("{:width$}  {}", "", when_on(pass, &built_in));
            println!("{:width$}  {}{}", "", pass.kind, value.unwrap_or_default());
        }
    }
    ExitCode::SUCCESS
}

fn describe(pass: &Pass, built_in: &RulesFile) -> Value {
    let capabilities: Vec<_> = pass.needs.capabilities.iter().map(|it| format!("{it:?}")).collect();
    json!({
        "name": pass.name,
        "cures": pass.cures,
        "symptom": pass.symptom.heading(),
        "kind": pass.kind.to_string(),
        "on_by_default": pass.on_by_default,
        "in_all": PassSet::ALL.contains(pass),
        "on_for": on_for(pass, built_in),
        "value": value(pass),
        "needs": {
            "pipeline": pass.needs.pipeline || pass.needs.layout,
            "layout": pass.needs.layout,
            "capabilities": capabilities,
        },
    })
}

fn value(pass: &Pass) -> Option<Value> {
    let mut value = json!({ "takes": pass.range()?, "required": !matches!(pass.syntax, Syntax::Number | Syntax::Instruction) });
    if let Some(Parameter { default, least, most, unit }) = pass.parameter {
        value["default"] = (default != 0).then_some(default).into();
        value["least"] = least.into();
        value["most"] = most.into();
        value["unit"] = unit.into();
    }
    Some(value)
}

fn when_on(pass: &Pass, built_in: &RulesFile) -> String {
    match on_for(pass, built_in) {
        _ if pass.on_by_default => "on by default".into(),
        drivers if !drivers.is_empty() => format!("on for {}", drivers.join("; ")),
        _ if PassSet::ALL.contains(pass) => "off unless asked for".into(),
        _ => "off unless named: not in `all`".into(),
    }
}

/// The drivers of each built-in rule that turns the pass on.
fn on_for(pass: &Pass, built_in: &RulesFile) -> Vec<String> {
    built_in.rules().filter(|rule| rule.change.enabled().contains(pass)).map(drivers).collect()
}

fn drivers(rule: &Rule) -> String {
    let names: Vec<_> = rule.drivers.iter().map(ToString::to_string).collect();
    rule.driver_versions.iter().fold(names.join(", "), |text, range| format!("{text} {range}"))
}
