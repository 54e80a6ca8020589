//! Small modules that would make `zero-init` write, or recurse, without end.

use vkmend_passes::mend;
use vkmend_testbed::{Tools, need};

use crate::pass;

/// Why the pass stands aside for a workgroup variable of `depth` structs within each other.
fn refusal(tools: &Tools, depth: u32, members: usize) -> String {
    let nest = |n| format!("%t{n} = OpTypeStruct{}\n", format!(" %t{}", n - 1).repeat(members));
    let types: String = (1..=depth).map(nest).collect();
    let code = tools.compute(&format!(
        "%t0 = OpTypeInt 32 0
        {types}
        %variable = OpVariable %ptr_Workgroup_t{depth} Workgroup
        %value = OpLoad %t{depth} %variable"
    ));
    let mut outcome = mend(&code, pass("zero-init"), &Default::default()).unwrap();
    assert_eq!(outcome.code, None);
    outcome.skipped.remove(0).1
}

#[test]
fn zero_init_stands_aside_for_enormous_types() {
    let tools = need!(Tools::find());
    assert_eq!(refusal(&tools, 60, 2), "there is too much to clear member by member");
    assert_eq!(refusal(&tools, 20_000, 1), "types nest more than 256 deep");
}
