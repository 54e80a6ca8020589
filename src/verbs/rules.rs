//! `vkmend rules import`: one of pyroveil's fixes, as rules.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use vkmend_formats::ShaderId;
use vkmend_formats::rules::{Change, Rule, RulesFile};
use vkmend_host::tools;
use vkmend_passes::{Pass, PassSet};
use vkmend_spirv::Stage;

use crate::ui::{joined, output};

#[derive(clap::Subcommand)]
pub(crate) enum Verb {
    /// Print a pyroveil.json as rules, and say what could not be carried over
    Import {
        #[arg(value_name = "FILE")]
        file: PathBuf,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fix {
    #[serde(default)]
    matches: Vec<Match>,
    #[serde(default)]
    disabled_extensions: Vec<String>,
    roundtrip_cache: Option<PathBuf>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

/// Any one of its conditions is enough.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Match {
    fossilize_module_hash: Option<ShaderId>,
    op_string_search: Option<String>,
    spirv_execution_model: Option<u32>,
    #[serde(default)]
    action: Action,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Action {
    #[serde(default)]
    glsl_roundtrip: bool,
    #[serde(flatten)]
    others: Map<String, Value>,
}

pub(crate) fn run(Verb::Import { file }: Verb) -> Result<ExitCode> {
    let fix = read(&tools::read_source(&file)?).with_context(|| file.display().to_string())?;
    let (rules, lost) = convert(fix, &file);
    lost.iter().for_each(|what| eprintln!("vkmend: not carried over: {what}"));
    ensure!(!rules.is_empty(), "{} has nothing that a rule can say", file.display());
    let comment =
        |what: &String| format!("# Not carried over: {}\n", what.replace(char::is_control, " "));
    output::append(
        joined(lost.iter().map(comment), "") + &RulesFile::from_iter(rules).to_string(),
    )?;
    Ok(ExitCode::SUCCESS)
}

fn read(text: &str) -> Result<Fix> {
    // First, since another format's keys would be the wrong thing to complain of.
    let json: Value = serde_json::from_str(text).context("this is not JSON")?;
    ensure!(json["type"] == "pyroveil", "this is not pyroveil's: its \"type\" is {}", json["type"]);
    ensure!(json["version"] == 2, "vkmend reads version 2, and this is {}", json["version"]);
    Ok(serde_json::from_str(text)?)
}

/// The rules, and what they do not say.
fn convert(mut fix: Fix, file: &Path) -> (Vec<Rule>, Vec<String>) {
    let rule = |change| Rule { note: "Imported from pyroveil".into(), change, ..Rule::default() };
    let [mut by_id, mut by_string, mut by_stage] =
        std::array::from_fn(|_| rule(Change::enable(Pass::ROUND_TRIP.into())));
    let unknown = |place: String, others: Map<String, Value>| {
        others.into_iter().map(move |(key, value)| format!("{place}{key:?}: {value}"))
    };
    let mut lost = Vec::new();
    for (number, it) in (1..).zip(fix.matches) {
        lost.extend(unknown(format!("in match {number}, the action "), it.action.others));
        if !it.action.glsl_roundtrip {
            lost.push(format!("match {number}, which asks for no round trip"));
            continue;
        }
        lost.extend(unknown(format!("in match {number}, "), it.others));
        by_id.shaders.extend(it.fossilize_module_hash);
        by_string.debug_strings.extend(it.op_string_search.filter(|text| !text.trim().is_empty()));
        match it.spirv_execution_model.map(|model| (model, Stage::of(model))) {
            Some((model, Stage::Other)) => lost.push(format!("the execution model {model}")),
            known => by_stage.stages.extend(known.map(|(_, stage)| stage)),
        }
    }
    let mut rules = vec![by_id, by_string, by_stage];
    rules.retain(Rule::looks_at_shaders);

    let mut hiding = Change::default();
    for name in fix.disabled_extensions {
        match PassSet::parse_on(&format!("{}={name}", Pass::HIDE_EXTENSION)) {
            Ok(passes) => hiding = hiding.then(Change::enable(passes)),
            Err(why) => lost.push(why.to_string()),
        }
    }
    rules.extend((!hiding.is_empty()).then(|| rule(hiding)));

    lost.extend(fix.roundtrip_cache.map(|folder| {
        let folder = file.with_file_name("").join(folder);
        format!("its cache, whose shaders may have been mended by hand: add --replace {folder:?}")
    }));
    fix.others.retain(|key, _| key != "type" && key != "version");
    lost.extend(unknown(String::new(), fix.others));
    (rules, lost)
}
