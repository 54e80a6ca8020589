use super::*;

#[test]
fn a_files_name_says_what_it_stands_in_for() {
    let name = format!("FS_{}", "Ab".repeat(20));
    let folder = tempfile::tempdir().unwrap();
    let files = format!(
        "0xAB.SPV ab.spv ab.frag.glsl ab.compiled.spv cd.compiled.spv {name}.spvasm {name}.vert \
         ab.mended.spv index.jsonl .swap shader.frag ab.glsl ab.spv.glsl ab.spv~ ab é.spv"
    );
    files.split(' ').for_each(|file| fs::write(folder.path().join(file), "").unwrap());

    let Folder { subjects, ignored, orphans } = Folder::scan(folder.path()).unwrap();
    let expected = format!("{name}.vert ab ab.glsl ab.spv ab.spv.glsl shader.frag é.spv");
    assert_eq!(ignored.join(" "), expected);
    assert_eq!(orphans, [folder.path().join("cd.compiled.spv")]);
    let by_id = &subjects[&Subject::Module(0xab.into())];
    assert!(by_id.modules().eq(["0xAB.SPV", "ab.compiled.spv"].map(|it| folder.path().join(it))));
    let by_name = &subjects[&Subject::Name(name.to_lowercase())];
    assert_eq!(by_name.text.as_ref().unwrap().language, Language::Assembly);
    assert!(subjects.len() == 2);
    let text = by_name.text.as_ref().unwrap();
    assert!(text.is_ahead(&crate::tools::Source::read(&text.path).unwrap()));
}
