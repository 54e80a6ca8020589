//! A native program that does as DXVK 3 does: it sends each shader under a translator's name, and
//! from the second frame on in a variant that has its resources elsewhere.

use std::fs;

use vkmend_formats::ShaderId;
use vkmend_gpu::{Device, Job, Work};
use vkmend_testbed::{Driver, Lacking, Run, Tools, guest, need, write_spirv};

/// Where each variant finds its input, and what that is.
const VARIANTS: [(&str, u32); 2] = [("set = 1, binding = 6", 20), ("set = 0, binding = 0", 7)];

guest! {
    /// Runs each shader, and fails unless it gives the value that goes with it.
    fn play(shaders: Vec<(Vec<u32>, u32)>) {
        let device = Device::first().unwrap();
        for (code, expected) in shaders {
            let work = Work::Dispatch { compute: code.into(), workgroups: 1 };
            let done = device.perform(&Job { work, words: vec![VARIANTS[1].1, 3, 0] }).unwrap();
            assert_eq!(done.unwrap().words[2], expected);
        }
    }
}

fn source(variant: usize, expression: &str) -> String {
    format!(
        "#version 450
        layout({}) readonly buffer T0 {{ int x; }} t0;
        layout(set = 0, binding = 0) buffer U0 {{ int skip, three, result; }} u0;
        void main() {{ u0.result = {expression}; }}",
        VARIANTS[variant].0
    )
}

fn name(index: u32) -> String {
    format!("cs.{index:032x}")
}

struct Translator {
    tools: Tools,
    run: Run,
}

impl Translator {
    fn new() -> Result<Self, Lacking> {
        let run = Driver::named("lavapipe-22.3")?.bare().passes("none");
        fs::create_dir(run.home().join("new")).unwrap();
        Ok(Self { tools: Tools::find()?, run })
    }

    fn shader(&self, name: &str, variant: usize, expression: &str) -> Vec<u32> {
        let text = self.tools.disassemble(&self.tools.glsl("comp", &source(variant, expression)));
        self.tools.assemble(
            &text.replace("OpSource ", &format!("%name = OpString \"{name}\"\nOpSource ")),
        )
    }

    /// Both variants of a shader that gives its input.
    fn plain(&self) -> [Vec<u32>; 2] {
        [0, 1].map(|variant| self.shader(&name(0), variant, "t0.x"))
    }

    /// What the layer says, when both variants of the plain shader must give these values.
    #[track_caller]
    fn replaced(&self, values: [u32; 2]) -> String {
        let run = self.run.clone().mended().env("VKMEND_REPLACE", "new");
        let outcome = run.guest(play, self.plain().into_iter().zip(values).collect());
        outcome.assert_success().stderr.clone()
    }
}

#[test]
fn a_rule_from_one_frame_holds_for_the_variants_that_come_later() {
    let translator = need!(Translator::new());
    // Lavapipe 22.3 gets the remainder of a negative number wrong.
    let frame = |variant: usize| {
        let (input, mut shaders) = (VARIANTS[variant].1 as i32, Vec::new());
        for (index, bias) in [1, -30, 2, -33].into_iter().enumerate() {
            let name = if index < 3 { name(index as u32) } else { "shader.comp".into() };
            // A name like that is no identity, so that shader has no other variant.
            if index < 3 || variant == 0 {
                let code =
                    translator.shader(&name, variant, &format!("(t0.x + {bias}) % u0.three"));
                shaders.push((code, (input + bias).rem_euclid(3) as u32));
            }
        }
        shaders
    };
    let (run, first) = (&translator.run, frame(0));
    let words = ["bisect".into(), "--narrow".into(), "--".into()];
    let search = run.vkmend([&words[..], &run.guest_line(play, first.clone())].concat());
    let rules = &search.assert_success().stdout;
    assert!(rules.contains(&format!("debug-string = \"{}\"\n", name(1))), "{search}");
    assert!(rules.contains(&format!("shader = \"{}\"\n", ShaderId::of(&first[3].0))), "{search}");

    let cured = run.clone().mended().env("VKMEND_RULES", run.write("cure.toml", rules));
    let outcome = cured.env("VKMEND_LOG", "info").guest(play, [first, frame(1), frame(1)].concat());
    let log = &outcome.assert_success().stderr;
    assert_eq!(log.matches(&format!("shader {}: remainder", name(1))).count(), 1, "{log}");
    assert!(log.contains("changed 2 of 4 shaders in total"), "{log}");
}

#[test]
fn a_replacement_by_name_takes_each_variants_bindings() {
    let translator = need!(Translator::new());
    let path = translator.run.home().join(format!("new/{}.spv", name(0).to_uppercase()));
    for written_for in [0, 1] {
        write_spirv(&path, &translator.tools.glsl("comp", &source(written_for, "t0.x + 100")));
        assert_eq!(translator.replaced([120, 107]), "");
    }
}

#[test]
fn a_replacement_by_id_warns_of_the_variant_that_it_misses() {
    let translator = need!(Translator::new());
    for (variant, values) in [(0, [120, 7]), (1, [20, 107])] {
        let id = ShaderId::of(&translator.plain()[variant]);
        let text = translator.run.write(format!("new/{id}.comp"), source(variant, "t0.x + 100"));
        let log = translator.replaced(values);
        assert!(
            log.lines().count() == 1 && log.contains(&format!("replaced as {id}, but")),
            "{log}"
        );
        fs::remove_file(text).unwrap();
    }
    assert_eq!(translator.replaced([20, 7]), "");
    assert_eq!(fs::read_dir(translator.run.home().join("new")).unwrap().count(), 0);
}

#[test]
fn a_new_resource_is_judged_by_the_pipelines_layout() {
    let translator = need!(Translator::new());
    let with = |declaration: &str, values| {
        let text =
            source(0, "t0.x + extra.x").replace("void main", &format!("{declaration}\nvoid main"));
        translator.run.write(format!("new/{}.comp", name(0)), text);
        translator.replaced(values)
    };
    assert_eq!(with("layout(set = 1, binding = 0) uniform E { int x; } extra;", [30, 17]), "");
    for (declaration, cause) in [
        (
            "layout(set = 5, binding = 0) uniform E { int x; } extra;",
            "the original uses nothing there",
        ),
        ("layout(set = 1, binding = 6) uniform E { int x; } extra;", "uses a storage buffer there"),
        (
            "layout(set = 1, binding = 1) buffer E { int x; } extra;",
            "\"extra\" at set 1, binding 1",
        ),
    ] {
        // The last good version stays.
        let log = with(declaration, [30, 17]);
        assert!(log.contains(".comp is not used: it uses") && log.contains(cause), "{log}");
    }
}

#[test]
fn text_is_compiled_however_it_was_saved_and_a_mistake_costs_a_warning() {
    let translator = need!(Translator::new());
    let (glsl, stem) = (source(0, "t0.x + 100"), format!("new/{}", name(0)));
    let assembly = translator.tools.disassemble(&translator.tools.glsl("comp", &glsl));
    let utf_16 = format!("\u{feff}{}", glsl.replace('\n', "\r\n"));
    let utf_16 = utf_16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let other_entry = assembly.replace("%main \"main\"", "%main \"other\"").into_bytes();
    for (ending, text) in
        [("COMP", utf_16), ("comp.glsl", glsl.into_bytes()), ("spvasm", other_entry)]
    {
        let path = translator.run.write(format!("{stem}.{ending}"), text);
        assert_eq!(translator.replaced([120, 107]), "");
        fs::remove_file(path).unwrap();
    }

    // A run without a text removes the last good version.
    assert_eq!(translator.replaced([20, 7]), "");
    translator.run.write(format!("{stem}.comp"), source(0, "typo"));
    translator.run.write("new/notes.txt", "");
    let log = translator.replaced([20, 7]);
    assert!(log.contains(".comp:4: 'typo'") && log.contains("ignored: notes.txt"), "{log}");
}

#[test]
fn an_edited_binary_comes_before_text_for_the_same_shader() {
    let translator = need!(Translator::new());
    let text = translator.run.write(format!("new/{}.comp", name(0)), source(0, "1"));
    write_spirv(text.with_extension("spv"), &translator.tools.glsl("comp", &source(0, "2")));
    let log = translator.replaced([2, 2]);
    assert!(log.lines().count() == 1 && log.contains(".comp is not used"), "{log}");
}
