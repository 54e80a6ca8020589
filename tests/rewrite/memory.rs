use vkmend_passes::{PassSet, mend};
use vkmend_spirv::Context;
use vkmend_testbed::{Tools, need};

use crate::{passes, shader};

#[test]
fn memory_is_at_most_four_times_input_plus_output() {
    let tools = need!(Tools::find());
    let repeated = |first_id: u32, line: &str| -> String {
        (first_id..first_id + 20_000).map(|id| format!("%{id} = {line}\n")).collect()
    };
    // Filled in afterwards, since millions of lines would take long to sort into their sections.
    let names = ["main", "x", "byte"].map(|it| format!("OpName %{it} \"{it}\"\n")).concat();
    let skeleton = tools.disassemble(&tools.compute(&shader(&names, "", "OpNop")));
    let site = "%r = OpBitReverse %uchar %byte";
    for (declarations, body) in [
        (String::new(), repeated(100, "OpUDiv %uint %x %x")),
        (String::new(), repeated(100, "OpBitCount %uint %x")),
        (String::new(), repeated(3_000_000, "OpUndef %uint") + site),
        ((0..20_000).map(|n| format!("%c{n} = OpConstant %uint {n}\n")).collect(), site.into()),
        (String::new(), repeated(100, "OpNot %uint %x") + site),
    ] {
        let text = skeleton.replace("%main =", &(declarations + "%main ="));
        let mut code = tools.assemble(&text.replace("OpNop", &body));
        for bound in [code[3], 3_100_000] {
            code[3] = bound;
            let mut output_words = 0;
            let used = allocation_counter::measure(|| {
                let outcome = mend(
                    &code,
                    PassSet::DEFAULT | passes("idiv,saturate-casts"),
                    // As in a release build.
                    &Context { validator: Some(|_| Ok(())), ..Context::default() },
                )
                .unwrap();
                output_words = outcome.code.map_or(0, |output| output.len());
            });
            let allowed = 4 * 4 * (code.len() + output_words);
            assert!(used.bytes_max <= allowed as u64, "{} of {allowed} bytes", used.bytes_max);
        }
    }
}
