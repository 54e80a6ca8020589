//! Reading and saving the bytes of a file.

use super::*;

const VERSION_1: &str = include_str!("version-1.toml");

fn version_1() -> Rule {
    Rule {
        note: "Every key of version 1".into(),
        drivers: vec!["radv".parse().unwrap(), "99".parse().unwrap()],
        driver_versions: vec![">=20.3, <22.3".parse().unwrap()],
        vendors: vec![0x1002],
        devices: vec![0x73bf],
        applications: vec!["Café".into()],
        engines: vec!["DXVK".into()],
        executables: vec!["cafe.exe".into()],
        stages: vec![Stage::Vertex, Stage::Fragment],
        shaders: [0xf123_4567_89ab_cdef.into()].into(),
        debug_strings: vec!["5ab1e0c3d2f49a87".into()],
        change: "+idiv,-carry".parse().unwrap(),
        ..Rule::default()
    }
}

fn decode(bytes: &[u8]) -> Vec<Rule> {
    RulesFile::decode("r.toml".as_ref(), bytes).unwrap().rules().cloned().collect()
}

fn save(bytes: &[u8], rule: &Rule) -> Vec<u8> {
    with_rule("r.toml".as_ref(), bytes, rule).unwrap()
}

fn measured(version: &str, passes: &str) -> Rule {
    let rule = Rule::for_driver(&on("radv", version).driver, Change::enable(set(passes)));
    Rule { note: "measured".into(), ..rule }
}

#[test]
fn version_1_opens_as_saved_on_unix_and_on_windows() {
    let windows = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
    let utf_16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [VERSION_1.as_bytes(), windows.as_bytes(), &utf_16] {
        assert_eq!(decode(bytes), [version_1()]);
    }
}

#[test]
fn files_can_be_joined_with_cat() {
    assert_eq!(parse(&VERSION_1.replace("= 1", "= '1'")).unwrap(), [version_1()]);
    assert_eq!(parse(&VERSION_1.repeat(2)).unwrap(), [version_1(), version_1()]);
    // Onto a file that `save` left without a rule, and from Windows.
    let windows = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n"));
    let joined = [&RulesFile::default().to_string(), VERSION_1, &windows].concat();
    assert_eq!(parse(&joined).unwrap(), [version_1(), version_1()]);
    assert!(parse(&format!("{VERSION_1}version = 12\n")).unwrap_err().contains("version 12"));
}

#[test]
fn written_rules_read_back_and_text_stays_text() {
    let text = "a\"\n[[rule]]\nenable = 'all' # \\ '''";
    let shaders = (0..10_000).map(ShaderId::from).collect();
    let rule = Rule { note: text.into(), applications: vec![text.into()], shaders, ..version_1() };
    let rules = vec![version_1(), rule];
    assert_eq!(parse(&RulesFile::from_iter(rules.clone()).to_string()).unwrap(), rules);
}

#[test]
fn saving_replaces_its_own_rule_and_keeps_the_rest() {
    let save = |text: &str, version, passes| {
        String::from_utf8(save(text.as_bytes(), &measured(version, passes))).unwrap()
    };
    let mine =
        "\n# Mine.\n[[rule]]\ndriver='radv' # why\ndriver-version='20.3.5'\nenable='frexp'\n";
    let first = save("", "20.3.5", "carry") + mine;
    assert!(first.starts_with("version = 1\n\n[[rule]]\n"), "{first}");

    let second = save(&first, "20.3.5", "idiv");
    assert_eq!(second, first.replace("carry", "idiv"));
    let third = save(&second, "22.3.6", "carry");
    assert_eq!(parse(&third).unwrap().len(), 3);
    let last = save(&third, "20.3.5", "");
    assert!(last.contains(mine) && !last.contains("idiv"), "{last}");
}

#[test]
fn saving_in_a_windows_file_keeps_the_line_breaks_in_a_value() {
    let rule = Rule { note: "one\ntwo\r\nthree\x7f".into(), ..version_1() };
    assert_eq!(decode(&save(b"version = 1\r\n", &rule)), [rule]);
}

#[test]
fn saving_keeps_every_other_byte_in_any_encoding() {
    fn utf_16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        // With half of a surrogate pair.
        let units = text.encode_utf16().map(|unit| if unit == 0xb0 { 0xd800 } else { unit });
        [0xfeff].into_iter().chain(units).flat_map(order).collect()
    }
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.chars().map(|latin_1| latin_1 as u8).collect(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| utf_16(text, u16::to_le_bytes),
        |text| utf_16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
    ];
    let text = "# Café, é° Ã\n[[rule]]\nnote='measured'\n# süß\ndriver='radv'\n\
                driver-version='20.3.5'\nenable = \"carry\" # é\ndisable='frexp'\n# 90°  ";
    let added = measured("22.3.6", "idiv");
    for encode in encodings {
        let saved = |rule| save(&encode(text), rule);
        assert_eq!(saved(&added), encode(&format!("{text}\n\n{added}")));
        let changed = text.replace("carry", "idiv").replace("disable='frexp'\n", "");
        let (other, none) = (measured("20.3.5", "idiv"), measured("20.3.5", ""));
        assert_eq!(saved(&other), encode(&changed));
        assert_eq!(saved(&none), encode("# Café, é° Ã\n# süß\n # é\n# 90°  "));
    }
}
