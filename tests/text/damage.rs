//! No pass panics on a damaged copy of its own files. `VKMEND_STRESS=full` tries many more.

use vkmend_testbed::{Tools, is_full, need};

use crate::{attempt, file, output, report};

#[test]
fn a_wrong_word_never_makes_a_pass_panic() {
    let tools = need!(Tools::find());
    report(file::chosen(&tools).iter().flatten().filter_map(|file| {
        let mut rng = fastrand::Rng::with_seed(1);
        let damage = || {
            for _ in 0..if is_full() { 3000 } else { 10 } {
                let mut code = file.code.clone();
                for _ in 0..rng.u32(1..4) {
                    let at = rng.usize(vkmend_spirv::HEADER_WORDS..code.len());
                    // An instruction keeps its length, or the scan would refuse nearly every copy.
                    code[at] = code[at] & !0xffff | rng.u32(0..=file.code[3]);
                }
                let _ = output::try_mend(file, &code, file.directives.passes, None);
            }
        };
        attempt(&file.name, damage).err()
    }));
}
