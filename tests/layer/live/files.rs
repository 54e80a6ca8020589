//! Rules and replacements that change while the program runs.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use vkmend_host::files::write_atomically;
use vkmend_testbed::{guest, need};

use super::*;
use crate::routes::{self, Made, Route};
use crate::support::log;

#[derive(Clone, Serialize, Deserialize)]
struct Edits {
    shaders: Shaders,
    /// Compute shaders that give 77 and 88.
    good: [Vec<u32>; 2],
    /// Each with a part of its refusal.
    bad: Vec<(Vec<u32>, String)>,
}

impl Edits {
    fn new(tools: &Tools) -> Self {
        let compute = |more: &str, statement| {
            Shaders::new(tools, &format!("{BUFFER} {more}"), statement).compute
        };
        let good = [compute("", "y = 77"), compute("", "y = 88")];
        let calling = compute("uint f() { return 5; }", "y = f()");
        let is_function_end = |&word: &u32| word == 1 << 16 | spirv::Op::FunctionEnd as u32;
        let main_alone = calling.split_inclusive(is_function_end).next().unwrap().into();
        let clock = "#version 460
            #extension GL_EXT_shader_realtime_clock : require
            layout(binding = 0) buffer B { uint y; };
            void main() { y = clockRealtime2x32EXT().x; }";
        let bad = [
            (vec![], "this is an empty file"),
            (good[1][..good[1].len() - 1].into(), "the module is cut short"),
            (main_alone, "it is not whole"),
            (counting(tools).vertex, "it lacks the compute entry point \"main\""),
            (
                compute("layout(binding = 1) buffer C { uint z; };", "y = z"),
                "binding 1, which the pipeline's layout does not give",
            ),
            (
                compute("layout(push_constant) uniform P { uint z; };", "y = z"),
                "it has push constants, which the original lacks",
            ),
            (tools.glsl("comp", clock), "which is not "),
        ];
        let bad = bad.into_iter().map(|(code, why)| (code, why.into())).collect();
        Self { shaders: counting(tools), good, bad }
    }
}

fn polyfill(result: &str) -> String {
    format!("#version 460\nfloat Sqrt(float x) {{ return {result}; }}")
}

/// By renaming, as editors do.
fn save(path: impl AsRef<Path>, code: &[u32]) {
    write_atomically(path.as_ref(), bytemuck::cast_slice(code)).unwrap();
}

fn problems(client: &mut Client) -> Vec<String> {
    client.reload().unwrap();
    rebuilt(client).problems.into_iter().map(|problem| problem.text).collect()
}

guest! {
    fn edit_replacements(Edits { shaders, good, bad }: Edits) {
        let device = routes::open();
        let (made, mut client) = (Made::new(&device, Route::ALL[0], &shaders, 10), connect());
        fs::create_dir("new").unwrap();
        client.use_replace_folder("new".as_ref()).unwrap();
        let path = format!("new/{}.spv", ShaderId::of(&shaders.compute));
        save(&path, &good[0]);
        until(|| made.run().0 == 77);

        for (code, why) in bad {
            save(&path, &good[0]);
            assert_eq!(problems(&mut client), [""; 0]);
            save(&path, &code);
            let problems = problems(&mut client);
            assert!(matches!(&problems[..], [one] if one.contains(&why)), "{problems:?}");
            let later = Made::new(&device, Route::ALL[1], &shaders, 10);
            assert_eq!([made.run().0, later.run().0], [77; 2]);
        }
        save(&path, &good[1]);
        assert_eq!((problems(&mut client), made.run().0), (vec![], 88));
        assert!(client.shaders(Duration::ZERO).unwrap().shaders[0].is_replaced);
        fs::remove_dir_all("new").unwrap();
        until(|| made.run().0 == 10);
    }

    /// The replacement and the rules are there at the start.
    fn take_files_away(shaders: Shaders) {
        let device = routes::open();
        let (made, mut client) = (Made::new(&device, Route::ALL[0], &shaders, 10), connect());
        assert_eq!(made.run().0, 77);
        fs::remove_dir_all("new").unwrap();
        assert_eq!(problems(&mut client), [""; 0]);
        let later = Made::new(&device, Route::ALL[1], &shaders, 10);
        let capped = made.run().0;
        assert!(capped <= 4 && later.run().0 == capped);
        assert_eq!(client.shaders(Duration::ZERO).unwrap().shaders[0].applied, ["cap-loops=4"]);

        let mut write = |rules: &str| {
            fs::write("rules.toml", rules).unwrap();
            (problems(&mut client).concat(), made.run().0)
        };
        let (problem, value) = write("version = 1\n[[rule]]\nenable = 'cap-lo");
        assert!(problem.starts_with("the rules stay as they were") && value == capped, "{problem}");
        let (problem, value) = write("version = 1\n[[rule]]\nenable = ['cap-loops=6', 'float8']");
        assert!(problem.ends_with("needs a restart") && value == capped + 2, "{problem}");
        fs::remove_file("rules.toml").unwrap();
        until(|| made.run().0 == 10 && later.run().0 == 10);
    }

    fn edit_the_polyfill(shaders: Shaders) {
        let device = routes::open();
        let (made, mut client) = (Made::new(&device, Route::Libraries { inline: true }, &shaders, 10), connect());
        assert_eq!(made.run().0, 1);
        fs::write("fix.glsl", polyfill("2")).unwrap();
        until(|| made.run().0 == 2);
        fs::write("fix.glsl", polyfill("2 +")).unwrap();
        let problem = problems(&mut client).concat();
        assert!(problem.contains("fix.glsl:2") && made.run().0 == 2, "{problem}");
        fs::remove_file("fix.glsl").unwrap();
        until(|| made.run().0 == 12);
    }

    fn change_what_is_not_bound_again(shaders: Shaders) {
        let device = routes::open();
        let made = Made::new(&device, Route::ALL[0], &shaders, 10);
        made.run();
        fs::write("rules.toml", "version = 1\n[[rule]]\nenable = 'cap-loops=4'").unwrap();
        until(|| fs::read_to_string("log").unwrap().ends_with('\n'));
    }
}

#[test]
fn a_saved_replacement_shows_and_a_bad_one_keeps_the_last_good() {
    let edits = Edits::new(&need!(Tools::find()));
    let outcome =
        live(&need!(Driver::named("lavapipe-25.0"))).guest(edit_replacements, edits.clone());
    assert_eq!(log(outcome.assert_success()).len(), edits.bad.len(), "{outcome}");
}

#[test]
fn what_was_there_at_the_start_can_be_changed_and_taken_away() {
    let Edits { shaders, good, .. } = Edits::new(&need!(Tools::find()));
    let run = live(&need!(Driver::named("lavapipe-25.0")));
    run.write(
        format!("new/{}.spv", ShaderId::of(&shaders.compute)),
        bytemuck::cast_slice(&good[0]),
    );
    run.write("rules.toml", "version = 1\n[[rule]]\nenable = 'cap-loops=4'");
    let run = run.env("VKMEND_REPLACE", "new").env("VKMEND_RULES", "rules.toml");
    run.guest(take_files_away, shaders).unwrap();
}

#[test]
fn the_source_of_a_polyfill_is_followed() {
    let shaders = Shaders::new(&need!(Tools::find()), BUFFER, "y = uint(sqrt(float(K) * 15))");
    let run = live(&need!(Driver::named("lavapipe-25.0")));
    run.write("fix.glsl", polyfill("1"));
    run.env("VKMEND_POLYFILL", "fix.glsl").guest(edit_the_polyfill, shaders).unwrap();
}

#[test]
fn a_change_that_is_not_bound_is_reported() {
    let run = live(&need!(Driver::named("lavapipe-25.0")));
    run.write("rules.toml", "version = 1");
    let run = run.env("VKMEND_RULES", "rules.toml").env("VKMEND_LOG_FILE", "log");
    run.guest(change_what_is_not_bound_again, counting(&need!(Tools::find()))).unwrap();
    let log = fs::read_to_string(run.home().join("log")).unwrap();
    assert!(log.contains("1 pipeline has changed and not been bound since"), "{log}");
}
