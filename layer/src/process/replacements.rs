//! `VKMEND_REPLACE`: the process's listing of [the folder](vkmend_host::replacement), which warns
//! of files that do less than their author thinks.

use std::collections::{BTreeMap, HashMap};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use vkmend_formats::rules::Shader;
use vkmend_formats::{ShaderId, Subject};
use vkmend_host::env;
use vkmend_host::files::{FileStamp, read_module};
use vkmend_host::replacement::{self, Files, Folder, Replacement};
use vkmend_host::tools::Source;
use vkmend_passes::printf;
use vkmend_spirv::reflect::has_baked_offsets;

use crate::process::guard::lock;

/// A shader's replacements, the newest first; each or else why it is refused.
pub(crate) type Found = Vec<Result<Arc<Replacement>, String>>;

/// The files that the folder held when it was listed.
pub(crate) struct Replacements {
    folder: Folder,
    /// At the start, one of them called `debugPrintfEXT`.
    pub prints: bool,
    notes: BTreeMap<Subject, Note>,
    /// Each of a shader's pipelines asks.
    found: Mutex<HashMap<ShaderId, Found>>,
    /// By the name of their Direct3D shader.
    variants: Mutex<HashMap<String, Variants>>,
}

struct Note {
    stamp: Stamp,
    matched: AtomicBool,
}

/// Stands for the contents of a shader's files.
pub(crate) type Stamp = u64;

fn stamp_of(files: &Files) -> Stamp {
    let mut hasher = std::hash::DefaultHasher::new();
    files.modules().filter_map(FileStamp::of).for_each(|stamp| stamp.hash(&mut hasher));
    hasher.finish()
}

/// One that was replaced, and one that was not.
#[derive(Default)]
struct Variants([Option<ShaderId>; 2]);

impl Replacements {
    /// `None` if neither that folder nor the program's `kept` one holds any. Later than the start,
    /// texts have just been compiled.
    pub(crate) fn scan(
        path: Option<&Path>,
        kept: Option<&Path>,
        is_start: bool,
    ) -> io::Result<Option<Self>> {
        let folder = path.map(Folder::scan).transpose()?.unwrap_or_default().with_kept(kept);
        let texts = folder.subjects.values().flat_map(|files| &files.text);
        let texts = Vec::from_iter(texts.map(|text| (text, Source::read(&text.path).ok())));
        let is_included = |name: &String| {
            texts
                .iter()
                .flat_map(|it| &it.1)
                .any(|it| path.is_some_and(|path| it.includes(&path.join(name))))
        };
        if let Some(names) =
            some_of(folder.ignored.iter().filter(|it| !is_included(it)).cloned().collect())
        {
            let why = "not the one .spv, .spvasm or GLSL file of a shader's id or Direct3D name";
            log::warn!("{}: {why}, and ignored: {names}", env::REPLACE);
        }
        let ahead = texts
            .iter()
            .filter(|(text, source)| source.as_ref().is_none_or(|it| text.is_ahead(it)));
        if let Some(names) = file_names(ahead.map(|(text, _)| &*text.path)).filter(|_| is_start) {
            log::warn!(
                "{}: only `vkmend run` compiles text, and it has not: {names}",
                env::REPLACE
            );
        }
        let note = |(subject, files): (&Subject, _)| {
            (subject.clone(), Note { stamp: stamp_of(files), matched: false.into() })
        };
        let notes: BTreeMap<_, _> = folder.subjects.iter().map(note).collect();
        let mut modules = folder.subjects.values().flat_map(Files::modules);
        let prints =
            is_start && modules.any(|it| read_module(it).is_ok_and(|it| printf::is_used_in(&it)));
        drop(modules);
        Ok((!notes.is_empty()).then_some(Self {
            prints,
            folder,
            notes,
            found: Mutex::default(),
            variants: Mutex::default(),
        }))
    }

    /// Of the shader's files, when the folder was listed.
    pub(crate) fn stamp(&self, shader: &Shader) -> Option<Stamp> {
        self.notes_of(shader).map(|note| note.stamp).reduce(Stamp::wrapping_add)
    }

    fn notes_of(&self, shader: &Shader) -> impl Iterator<Item = &Note> {
        self.folder.files_of(shader).map(|(subject, _)| &self.notes[subject])
    }

    /// Whether the shader has files, which have not changed since.
    pub(crate) fn is_as_listed(&self, shader: &Shader) -> bool {
        let now = self
            .folder
            .files_of(shader)
            .map(|(_, files)| stamp_of(files))
            .reduce(Stamp::wrapping_add);
        now.is_some() && now == self.stamp(shader)
    }

    pub(crate) fn find(&self, shader: &Shader) -> Found {
        if let Some(known) = lock(&self.found).get(&shader.id()) {
            return known.clone();
        }
        let found =
            Found::from_iter(self.folder.find(shader).into_iter().map(|it| it.map(Arc::new)));
        let is_news =
            self.notes_of(shader).filter(|note| !note.matched.swap(true, Relaxed)).count() > 0;
        if let Some(Ok(newest)) = found.first().filter(|_| is_news)
            && let Some(text) = &newest.outranked
        {
            let why = format!(
                "{} differs from the program's code, and comes first",
                newest.path.display()
            );
            log::warn!("{}", replacement::refusal(text, why));
        }
        if found.iter().all(Result::is_ok) {
            self.compare_variants(shader, !found.is_empty());
        }
        lock(&self.found).entry(shader.id()).or_insert(found).clone()
    }

    /// A translator swaps one variant for another after some frames, and an edit seems to wear off.
    fn compare_variants(&self, shader: &Shader, is_replaced: bool) {
        let Some(name) = shader.source_name().filter(|it| !has_baked_offsets(it)) else { return };
        let mut all = lock(&self.variants);
        let Variants(variants) = all.entry(name.into()).or_default();
        let is_first = variants[usize::from(is_replaced)].replace(shader.id()).is_none();
        if let (true, [Some(bare), Some(replaced)]) = (is_first, *variants) {
            drop(all);
            let name = shader.label();
            log::warn!(
                "shader {name} is replaced as {replaced}, but not as its variant {bare}: \
                 call the file {name}.spv to replace them all"
            );
        }
    }

    pub(crate) fn has_kept(&self) -> bool {
        self.folder.subjects.values().any(|files| files.is_kept)
    }

    /// A message about the files whose shader never came. `vkmend run` tells of the kept ones.
    pub(crate) fn unmatched(&self) -> Option<String> {
        let idle = self.notes.iter().filter(|(_, note)| !note.matched.load(Relaxed));
        let files =
            idle.map(|(subject, _)| &self.folder.subjects[subject]).filter(|it| !it.is_kept);
        let paths =
            files.flat_map(|it| it.binary.iter().chain(it.text.iter().map(|text| &text.path)));
        let names = file_names(paths.map(|path| &**path))?;
        Some(format!("{}: matched no shader: {names}", env::REPLACE))
    }
}

impl Hash for Replacements {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.notes.iter().for_each(|(subject, note)| (subject, note.stamp).hash(state));
    }
}

fn file_names<'a>(paths: impl Iterator<Item = &'a Path>) -> Option<String> {
    some_of(paths.filter_map(|path| Some(path.file_name()?.to_string_lossy().into())).collect())
}

/// As many of `names` as suit one line.
fn some_of(mut names: Vec<String>) -> Option<String> {
    const SHOWN: usize = 8;
    names.sort();
    if names.len() > SHOWN {
        let more = names.drain(SHOWN..).count();
        names.push(format!("and {more} more"));
    }
    (!names.is_empty()).then(|| names.join(", "))
}
