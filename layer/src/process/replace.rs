//! `VKMEND_REPLACE`: what the layer adds to [the folder](vkmend_host::replacement) is to judge a
//! replacement by the pipeline's layout, and to warn of files that do less than their author thinks.

use std::collections::{BTreeMap, HashMap};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, DescriptorType as Type};
use vkmend_formats::rules::Shader;
use vkmend_formats::{ShaderId, Subject};
use vkmend_host::env;
use vkmend_host::files::FileStamp;
use vkmend_host::replacement::{self, Files, Folder, Replacement};
use vkmend_spirv::Binding;
use vkmend_spirv::reflect::{Kind, Resource};

use crate::process::guard::lock;
use crate::vulkan::usage::Usage;

/// The files that the folder held when it was listed.
pub(crate) struct Replacements {
    folder: Folder,
    notes: BTreeMap<Subject, Note>,
    /// By the name of their Direct3D shader.
    variants: Mutex<HashMap<String, Variants>>,
}

struct Note {
    stamp: Stamp,
    matched: AtomicBool,
    has_warned: AtomicBool,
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
    /// `None` if the folder holds none.
    pub(crate) fn scan(path: &Path) -> io::Result<Option<Self>> {
        let folder = Folder::scan(path)?;
        if let Some(names) = some_of(folder.ignored.clone()) {
            let why = "not the one .spv, .spvasm or GLSL file of a shader's id or Direct3D name";
            log::warn!("{}: {why}, and ignored: {names}", env::REPLACE);
        }
        let texts = folder.subjects.values().flat_map(|files| &files.text);
        if let Some(names) = file_names(texts.filter(|text| text.is_ahead()).map(|it| &*it.path)) {
            log::warn!(
                "{}: only `vkmend run` compiles text, and it has not: {names}",
                env::REPLACE
            );
        }
        let note = |(subject, files): (&Subject, _)| {
            let (matched, has_warned) = Default::default();
            (subject.clone(), Note { stamp: stamp_of(files), matched, has_warned })
        };
        let notes: BTreeMap<_, _> = folder.subjects.iter().map(note).collect();
        Ok((!notes.is_empty()).then_some(Self { folder, notes, variants: Mutex::default() }))
    }

    /// Of the shader's files, when the folder was listed.
    pub(crate) fn stamp(&self, shader: &Shader) -> Option<Stamp> {
        let stamps =
            Subject::of(shader).filter_map(|subject| Some(self.notes.get(&subject)?.stamp));
        stamps.reduce(Stamp::wrapping_add)
    }

    /// Whether the shader has files, which have not changed since.
    pub(crate) fn is_as_listed(&self, shader: &Shader) -> bool {
        let files = Subject::of(shader).filter_map(|subject| self.folder.subjects.get(&subject));
        let now = files.map(stamp_of).reduce(Stamp::wrapping_add);
        now.is_some() && now == self.stamp(shader)
    }

    /// What stands in for `shader`, whatever the layout; or why a file was refused.
    pub(crate) fn find(&self, shader: &Shader) -> Result<Option<Replacement>, String> {
        let notes = Subject::of(shader).filter_map(|subject| self.notes.get(&subject));
        notes.for_each(|note| note.matched.store(true, Relaxed));
        let found = self.folder.find(shader)?;
        self.compare_variants(shader, found.is_some());
        if let Some(Replacement { path, subject, outranked: Some(text), .. }) = &found
            && !self.notes[subject].has_warned.swap(true, Relaxed)
        {
            let why =
                format!("{} differs from the program's code, and comes first", path.display());
            log::warn!("{}", replacement::refusal(text, why));
        }
        Ok(found)
    }

    /// A translator swaps one variant for another after some frames, and an edit seems to wear off.
    fn compare_variants(&self, shader: &Shader, is_replaced: bool) {
        let Some(name) = shader.source_name() else { return };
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

    /// A message about the files whose shader never came.
    pub(crate) fn unmatched(&self) -> Option<String> {
        let idle = self.notes.iter().filter(|(_, note)| !note.matched.load(Relaxed));
        let files = idle.map(|(subject, _)| &self.folder.subjects[subject]);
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

/// Fails, saying how `code` differs from `shader`, if it uses what the layout does not have.
pub(crate) fn check_layout(shader: &Shader, code: &[u32], usage: &Usage) -> Result<(), String> {
    let mut novelties = vkmend_spirv::reflect::novelties(shader.code(), code).into_iter();
    let is_served =
        |new: &Resource| usage.layout.bindings.iter().any(|it| serves(it, new, usage.stage));
    let Some((new, old)) = novelties.find(|(new, _)| !is_served(new)) else { return Ok(()) };
    let old = old.map_or("nothing".into(), |it| it.kind.to_string());
    Err(format!(
        "it uses {new}, which the pipeline's layout does not give that stage; the original uses {old} there"
    ))
}

fn serves(binding: &Binding, resource: &Resource, stage: vk::ShaderStageFlags) -> bool {
    let types: &[Type] = match resource.kind {
        Kind::Sampler => &[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER],
        Kind::CombinedImage => &[Type::COMBINED_IMAGE_SAMPLER],
        Kind::SampledImage => &[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER],
        Kind::StorageImage => &[Type::STORAGE_IMAGE],
        Kind::UniformTexels => &[Type::UNIFORM_TEXEL_BUFFER],
        Kind::StorageTexels => &[Type::STORAGE_TEXEL_BUFFER],
        Kind::UniformBuffer => {
            &[Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC, Type::INLINE_UNIFORM_BLOCK]
        }
        Kind::StorageBuffer => &[Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC],
        Kind::InputAttachment => &[Type::INPUT_ATTACHMENT],
        Kind::Other => &[],
    };
    let offered = Type::from_raw(binding.descriptor_type);
    (binding.set, binding.binding) == (resource.set, resource.binding)
        && binding.count >= resource.count
        && binding.stages & stage.as_raw() != 0
        && (types.is_empty() || types.contains(&offered) || offered == Type::MUTABLE_EXT)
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
