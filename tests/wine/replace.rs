//! A triager's edit of a Direct3D shader.

use std::fs;

use crate::game::{Dxvk, Game, with_each_dxvk};

const PLAY: &str = "tiles.exe tiles=1 frames=120";
const LIBRARIES_ONLY: &str = "dxvk.enableGraphicsPipelineLibrary = True";

fn edit_a_tile(game: &Game, dxvk: Dxvk) {
    assert!(game.vkmend("run --dump dump", PLAY).stdout.contains("all right"));
    let mut variants = game.dumped("dump");
    variants.retain(|(_, name)| name.to_lowercase().starts_with("fs"));
    assert_eq!(variants.len(), if dxvk == Dxvk::Two { 1 } else { 2 }, "{variants:?}");
    let (id, name) = &variants[0];

    // It goes on reading its constants, its texture and its sampler, wherever each variant has them.
    let glsl = game.run.command(["spirv-cross", "-V", &format!("dump/{id}.spv")]).stdout;
    let output = if dxvk == Dxvk::Two { "o0" } else { "SV_Target" };
    let body = glsl.trim_end().strip_suffix('}').unwrap();
    let by_name =
        game.run.write(format!("dump/{name}.frag"), format!("{body}{output}.x = 9.0; }}"));
    let edited = game.vkmend("run --replace dump --log info", PLAY);
    let lines: Vec<_> = edited.stdout.lines().collect();
    assert_eq!(
        lines,
        ["frame 1: tile 0 is 9 0.5 0 1", "120 frames, not as they should be"],
        "{edited}"
    );
    assert_eq!(edited.stderr.matches(": replaced").count(), 1, "{edited}");
    assert!(edited.stderr.contains(&format!("shader {name}: replaced")), "{edited}");
    assert!(edited.stderr.contains("changed 1 of 3 shaders in total"), "{edited}");
    assert!(!edited.stderr.contains("vkmend: warning"), "{edited}");
    if dxvk == Dxvk::Two {
        return;
    }

    let by_id = by_name.with_file_name(format!("{id}.frag"));
    fs::rename(by_name, &by_id).unwrap();
    // The optimised variant can be ready for the very first draw. Only without it is the edit sure to show.
    let libraries_only = game.run.clone().env("DXVK_CONFIG", LIBRARIES_ONLY);
    let shown = libraries_only.vkmend(game.call("run --replace dump", PLAY));
    assert_eq!(Vec::from_iter(shown.stdout.lines()), lines, "{shown}");
    let worn_off = game.vkmend("run --replace dump", PLAY);
    let last_frame = fs::read_to_string(game.run.home().join("tiles.txt")).unwrap();
    assert_eq!(last_frame, "0 0.5 0 1\n", "{worn_off}");
    assert!(worn_off.stderr.contains(&format!("call the file {name}.spv")), "{worn_off}");

    fs::copy(&by_id, by_id.with_file_name(format!("{}.frag", variants[1].0))).unwrap();
    let misfit = game.vkmend("run --replace dump", PLAY);
    assert!(misfit.stdout.contains("120 frames"), "{misfit}");
    assert!(misfit.stderr.contains("is not used: it uses a uniform buffer \"cb0\""), "{misfit}");
}

with_each_dxvk!(an_edit_by_name_holds_for_120_frames, edit_a_tile);
