//! `vkmend hunt`, by restarting.

use vkmend_testbed::{Driver, Tools, is_full, need};

use crate::program::{Siblings, compile, remainders};
use crate::{call, in_shell};

/// `VKMEND_STRESS=full` gives it 5,000 shaders.
#[test]
fn a_batch_programs_shader_is_found_in_a_child_process() {
    let (count, most_restarts) = if is_full() { (5000, 14) } else { (7, 4) };
    let (tools, run) = (need!(Tools::find()), need!(Driver::named("lavapipe-25.0")).bare());
    let [wanted, others] = ["x = 2", "x = 3"].map(|statement| Siblings::doing(&tools, statement));
    let first = run.guest_line(compile, (others.clone(), 1, count - 1, others.member(0)));
    let second = run.guest_line(remainders, (wanted.clone(), 3, vec![1]));
    let first =
        Vec::from_iter(first.iter().map(|word| shlex::try_quote(word.to_str().unwrap()).unwrap()));
    let game = in_shell(&format!("{}; \"$@\"", first.join(" ")), &second);

    let mut words = call("hunt --hide --judge", &game);
    words.insert(3, r#"grep -q wrong "$VKMEND_OUTPUT" && test $VKMEND_STATUS = 3"#.into());
    let hunt = run.vkmend(words);
    assert!(
        hunt.assert_success().stdout.starts_with(&format!("{}  compute  main(", wanted.id(1))),
        "{hunt}"
    );
    let restarts = hunt.stderr.matches("the sums are").count() - 1;
    println!("{restarts} restarts");
    assert!(
        restarts <= most_restarts && hunt.stderr.contains(&format!("of {count} shaders")),
        "{hunt}"
    );
    assert!(
        !hunt.stderr.contains("warning") && hunt.stdout.contains("--program triage-"),
        "{hunt}"
    );

    let painting = run.vkmend(call("hunt", &second));
    assert!(painting.code() == Some(1) && painting.stderr.contains("--hide covers"), "{painting}");
}
