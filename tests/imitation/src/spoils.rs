//! A dozen miscompiles. A module gets the one whose number is in the name of its buffer, `spoil_N`.

/// In the text, which instruction becomes which.
const OTHER_OPERATIONS: [(&str, &str); 4] = [
    (" SMax ", " SMin "),
    (" Floor ", " Ceil "),
    ("OpBitwiseXor", "OpBitwiseOr"),
    ("OpShiftRightArithmetic", "OpShiftRightLogical"),
];

pub(crate) fn spoil(text: &str) -> String {
    let number = text.split_once("\"spoil_").and_then(|it| it.1.split('"').next()?.parse().ok());
    let mut lines = Vec::from_iter(
        text.lines().map(|it| Vec::from_iter(it.split_whitespace().map(String::from))),
    );
    let uses = |id: &str| text.split_whitespace().filter(|&it| it == id).count() - 1;
    let is_lone = |id: &str, op: &str| uses(id) == 1 && text.contains(&format!("{id} = {op} "));
    // A compiler counts a loop's turns only if it means to unroll it.
    let unrolls = !text.contains("DontUnroll");
    for line in &mut lines {
        let words = Vec::from_iter(line.iter().map(String::as_str));
        match (number, &words[..]) {
            (Some(number @ ..4_usize), _) => {
                return text.replace(OTHER_OPERATIONS[number].0, OTHER_OPERATIONS[number].1);
            }
            (Some(4), [_, _, "OpISub", ..]) | (Some(5), [_, _, "OpFDiv", ..]) => line.swap(4, 5),
            (Some(6), [_, _, "OpExtInst", _, _, "FMix", ..]) => line.swap(6, 7),
            (Some(7), [_, _, "OpIMul", _, _, "%uint_40503"]) => line[5] = "%uint_1".into(),
            (Some(8), [_, _, "OpFMul", _, _, "%float_0_375"]) => line[5] = "%float_0_5".into(),
            (Some(9), [_, _, "OpFSub", _, x, _]) if is_lone(x, "OpFMul") => {
                line[2] = "OpFAdd".into()
            }
            (Some(10), [_, _, "OpIAdd", _, x, _]) if is_lone(x, "OpShiftLeftLogical") => {
                line[2] = "OpBitwiseOr".into()
            }
            (Some(11), [_, _, "OpSLessThan", _, _, "%int_5"]) if unrolls => {
                line[2] = "OpSLessThanEqual".into()
            }
            _ => {}
        }
    }
    lines.iter().map(|it| it.join(" ") + "\n").collect()
}
