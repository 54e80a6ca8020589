//! What the passes write is valid, even where what they read was not.

use vkmend_mend::Offline;
use vkmend_passes::PassSet;
use vkmend_testbed::{Tools, need};

#[test]
fn every_mended_case_validates_at_every_version() {
    let tools = need!(Tools::find());
    for minor in 0..=6 {
        let (mut names, mut modules) = (Vec::new(), Vec::new());
        for pass in PassSet::ALL.iter() {
            for case in pass.cases() {
                for (lanes, passes) in
                    [(1, pass.into()), (2 + minor % 3, pass.into()), (4 - minor % 4, PassSet::ALL)]
                {
                    let name =
                        format!("{}, {lanes} lanes, SPIR-V 1.{minor}, with {passes}", case.name);
                    let mended =
                        Offline::default().mend(&case.shader(lanes, minor), passes).unwrap();
                    assert!(
                        mended.applied.iter().any(|(applied, _)| *applied == pass)
                            || passes == PassSet::ALL,
                        "{name}"
                    );
                    assert!(mended.skipped.is_empty(), "{name}: {:?}", mended.skipped);
                    modules.push(mended.code.unwrap());
                    names.push(name);
                }
            }
        }
        if let Err(message) = tools.validate_all(&modules) {
            let culprit = names
                .iter()
                .zip(&modules)
                .find_map(|(name, code)| Some(format!("{name}: {}", tools.validate(code).err()?)));
            panic!("{}", culprit.unwrap_or(message));
        }
    }
}
