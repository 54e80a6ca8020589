//! What the passes make of a file: valid, final, and the same as its last comment says.

use std::path::Path;
use std::{env, fs};

use similar::{Algorithm, ChangeTag, TextDiff};
use vkmend_gpu::RESOURCES;
use vkmend_passes::{Mended, Pass, PassSet};
use vkmend_spirv::reflect::new_features;
use vkmend_spirv::{Binding, Context, Op, Peer, Pipeline, Stage, Validator, capabilities};
use vkmend_testbed::{Tools, write_spirv};

use crate::directives::Expected;
use crate::file::{self, File};
use crate::partners;

fn comment(name: &str) -> &'static str {
    if name.ends_with(".spvasm") { ";" } else { "//" }
}

/// What stands before the reviewed output.
pub(crate) fn heading(name: &str) -> String {
    format!("\n{} Changes\n", comment(name))
}

pub(crate) fn check(tools: &Tools, file: &File) {
    let File { code, directives, .. } = file;
    match (tools.validate(code), directives.is_invalid) {
        (Err(why), false) => panic!("the input is invalid: {why}"),
        (Ok(()), true) => panic!("the input is valid"),
        _ => {}
    }
    if let Some(folder) = env::var_os("FUZZ_SEEDS") {
        write_spirv(Path::new(&folder).join(file.name.replace('/', "-")), code);
    }
    let Mended { code: output, skipped, .. } = mend(file, code, directives.passes, None);
    match (&directives.expected, &skipped[..]) {
        (Expected::Refusal(part) | Expected::Part(part), [(_, why)]) if why.contains(part) => {}
        (Expected::Change | Expected::NoChange, []) => {}
        _ => panic!("the refusals are {skipped:?}"),
    }
    let is_to_change = matches!(directives.expected, Expected::Change | Expected::Part(_));
    assert_eq!(output.is_some(), is_to_change, "whether it changed");
    let Some(output) = output else { return compare(file, "") };

    // To start spirv-val after every pass is slow, so that is done only to find the culprit.
    let validate = |output: &[u32], input: &[u32], passes: PassSet| {
        if let Err(why) = tools.validate(output) {
            let blamed =
                mend(file, input, passes, Some(|it| Tools::find().unwrap().validate(it))).skipped;
            panic!("under {passes}: {why}\n{blamed:?}\n{}", disassemble(tools, file, output));
        }
    };
    validate(&output, code, directives.passes);
    compare(file, &changes(tools, file, &output));

    let may_add = Vec::from_iter(directives.passes.iter().flat_map(|it| it.needs.capabilities));
    let emulates = directives.passes.iter().any(|it| it.kind == vkmend_passes::PassKind::Emulating);
    let mut added = capabilities(&output);
    added.retain(|it| !capabilities(code).contains(it) && !may_add.contains(&it));
    let is_free = new_features(code, &output).is_empty();
    assert!(emulates || is_free || added.is_empty(), "the output also needs {added:?}");

    let again = mend(file, &output, directives.passes, None);
    if let Some(code) = again.code {
        assert!(again.applied.iter().any(|(pass, _)| !pass.settles), "it changed a second time");
        validate(&code, &output, directives.passes);
    }
    let under_all = mend(file, code, PassSet::ALL | directives.passes, None);
    assert!(
        under_all.skipped.iter().all(|(_, why)| !why.contains("broke")),
        "{:?}",
        under_all.skipped
    );
    validate(
        &under_all.code.expect("all changes what one pass does"),
        code,
        PassSet::ALL | directives.passes,
    );
}

fn mend(file: &File, code: &[u32], passes: PassSet, validator: Option<Validator>) -> Mended {
    let directives = &file.directives;
    let constants = Vec::from_iter(directives.constants.iter().map(|(id, it)| (*id, &it[..])));
    let resources = (0..).zip(RESOURCES).map(|(binding, (_, count))| Binding {
        set: 1,
        binding,
        count,
        ..Binding::default()
    });
    let mut bindings = Vec::from_iter(resources.chain([Binding {
        set: 0,
        binding: 0,
        count: 1,
        ..Binding::default()
    }]));
    let place = |it: &Binding| (it.set, it.binding);
    bindings.retain(|it| !directives.layout.iter().any(|told| place(told) == place(it)));
    bindings.extend(&directives.layout);

    let entry = Some((file.stage, directives.entry.as_bytes()));
    let pipeline = Pipeline { entry, constants: &constants, bindings: &bindings };
    let needs = passes.iter().flat_map(|pass| pass.needs.capabilities.iter().copied());
    let capabilities = Vec::from_iter(needs.filter(|_| !directives.without_features));
    let pipeline = (!directives.without_pipeline).then_some(pipeline);
    let polyfill = passes
        .contains(Pass::POLYFILL)
        .then(|| vkmend_host::tools::read_polyfill(file::polyfill()).unwrap());
    let is_drawn = file.stage < Stage::Compute || file.stage == Stage::Mesh;
    let around = is_drawn
        .then(|| partners::around(&Tools::find().unwrap(), file.stage, code.to_vec().into()));
    let mut stages = Vec::from_iter(around.iter().flatten().map(|(bit, shader)| {
        // A stage's bit is at the number of its execution model, up to the fragment shader's.
        let stage = if shader.code == code { file.stage } else { Stage::of(bit.ilog2()) };
        let entry = if stage == file.stage { &*directives.entry } else { "main" };
        Peer { stage, entry: entry.into(), code: &shader.code }
    }));
    stages.sort_by_key(|it| (it.stage != Stage::Mesh, it.stage));
    vkmend_passes::mend(
        code,
        passes,
        &Context {
            pipeline,
            stages: &stages,
            capabilities: &capabilities,
            polyfill: polyfill.as_ref(),
            validator,
            forbids_device_scope: directives.without_features,
            ..Context::default()
        },
    )
    .unwrap()
}

fn compare(file: &File, changes: &str) {
    let (path, heading) = (file::path(&file.name), heading(&file.name));
    let text = fs::read_to_string(&path).unwrap();
    let (source, reviewed) = text.split_once(&heading).unwrap_or((&text, ""));
    if changes != reviewed {
        let news = TextDiff::from_lines(reviewed, changes).unified_diff().to_string();
        assert!(env::var_os("REGENERATE").is_some(), "the changes differ (REGENERATE=1):\n{news}");
        let heading = if changes.is_empty() { "" } else { &heading };
        fs::write(path, [source, heading, changes].concat()).unwrap();
    }
}

/// Removed and added lines, as comments. Inside a function, a few lines around them say where.
fn changes(tools: &Tools, file: &File, output: &[u32]) -> String {
    let texts = [&file.code[..], output].map(|code| disassemble(tools, file, code));
    let [before, after] = texts.each_ref().map(|text| {
        let function = text.find(" = OpFunction ").unwrap_or(text.len());
        text.split_at(text[..function].rfind('\n').map_or(0, |end| end + 1))
    });
    let (comment, mut lines) = (comment(&file.name), String::new());
    for (before, after, context) in [(before.0, after.0, 0), (before.1, after.1, 2)] {
        let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(before, after);
        for group in diff.grouped_ops(context) {
            if context > 0 && !lines.is_empty() {
                lines += &format!("{comment}\n");
            }
            for change in group.iter().flat_map(|it| diff.iter_changes(it)) {
                let sign = if change.tag() == ChangeTag::Equal {
                    " ".into()
                } else {
                    change.tag().to_string()
                };
                lines += &format!("{comment} {sign} {change}");
            }
        }
    }
    lines
}

/// With the ids called what the source calls them: the disassembler takes an id's first name.
fn disassemble(tools: &Tools, file: &File, code: &[u32]) -> String {
    let mut named = code[..5].to_vec();
    for (&id, name) in &file.names {
        let mut bytes = name.clone().into_bytes();
        bytes.resize((name.len() / 4 + 1) * 4, 0);
        named.extend([(2 + bytes.len() as u32 / 4) << 16 | Op::Name as u32, id]);
        named.extend(bytemuck::pod_collect_to_vec::<u8, u32>(&bytes));
    }
    named.extend(&code[5..]);
    // Debug information names the folder that glslang ran in.
    let folder = format!("OpString \"{}", env::temp_dir().display());
    let text = tools.disassemble(&named);
    text.split_inclusive('\n').skip(file.names.len()).filter(|it| !it.contains(&folder)).collect()
}
