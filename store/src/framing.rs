//! Where the shaders are in RADV's blobs.
//!
//! | blob | holds |
//! | --- | --- |
//! | a pipeline binary | one shader |
//! | Mesa 22's cache data | a `cache_entry` with the size of each stage's shader, and then those shaders |
//! | a shader object | a header and, for each variant of its stage, a word that says whether there is one, and if so its checksum, size and shader |

use std::ops::Range;

use vkmend_spirv::Stage;

use crate::{Entry, Kind, Route};

/// Where Mesa 22's cache data keeps its sizes, how many there are, and where the shaders start.
const CACHE_SIZES: usize = 52;
const CACHE_STAGES: usize = 8;
const CACHE_SHADERS: usize = 232;

/// How one Mesa lays out a shader object.
#[derive(Clone, Copy)]
pub(crate) struct ObjectLayout {
    pub header_size: usize,
    pub checksum: Checksum,
}

/// One shader in an entry.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub blob: usize,
    pub shader: Range<usize>,
    /// The shader with its own checksum and size, where it has those.
    pub frame: Range<usize>,
    pub variant: Variant,
}

/// A shader object has a shader for each stage that may follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variant {
    Main,
    BeforeGeometry,
    BeforeTessellation,
    GeometryCopy,
}

impl Variant {
    fn all(stage: Stage) -> &'static [Self] {
        match stage {
            Stage::Vertex => &[Self::Main, Self::BeforeGeometry, Self::BeforeTessellation],
            Stage::TessellationEvaluation => &[Self::Main, Self::BeforeGeometry],
            Stage::Geometry => &[Self::Main, Self::GeometryCopy],
            _ => &[Self::Main],
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Checksum {
    Sha1,
    Blake3,
}

impl Checksum {
    fn size(self) -> usize {
        match self {
            Self::Sha1 => 20,
            Self::Blake3 => 32,
        }
    }

    /// A shader as a shader object holds it.
    #[cfg(feature = "elf")]
    pub(crate) fn frame(self, shader: &[u8]) -> Vec<u8> {
        let mut frame = match self {
            Self::Sha1 => sha1_smol::Sha1::from(shader).digest().bytes().to_vec(),
            Self::Blake3 => blake3::hash(shader).as_bytes().to_vec(),
        };
        frame.extend((shader.len() as u32).to_le_bytes());
        frame.extend(shader);
        frame.resize(frame.len().next_multiple_of(4), 0);
        frame
    }
}

impl Place {
    fn bare(blob: usize, shader: Range<usize>) -> Self {
        Self { blob, frame: shader.clone(), shader, variant: Variant::Main }
    }
}

impl Entry {
    /// `None` if the sizes do not add up.
    pub(crate) fn places(&self, objects: Option<ObjectLayout>) -> Option<Vec<Place>> {
        let binaries = match (self.driver.route, self.kind) {
            (Route::Cache, _) => return self.places_in_cache(),
            (_, Kind::ShaderObject) => return self.places_in_objects(objects?),
            (_, Kind::RetainingLibrary) => self.blobs.split_last()?.1,
            _ => &self.blobs,
        };
        Some((0..).zip(binaries).map(|(at, blob)| Place::bare(at, 0..blob.data.len())).collect())
    }

    fn places_in_cache(&self) -> Option<Vec<Place>> {
        let [cache] = self.blobs.as_slice() else { return None };
        let mut end = CACHE_SHADERS;
        let mut places = Vec::new();
        for (_, size) in cache_slots(&cache.data) {
            let start = end;
            end = start.checked_add(size)?;
            places.push(Place::bare(0, start..end));
        }
        (end.checked_next_multiple_of(8)? == cache.data.len()).then_some(places)
    }

    fn places_in_objects(&self, layout: ObjectLayout) -> Option<Vec<Place>> {
        let mut places = Vec::new();
        for (blob, (object, source)) in self.blobs.iter().zip(&self.sources).enumerate() {
            let mut at = layout.header_size;
            for &variant in Variant::all(source.stage) {
                let is_there = word(&object.data, at)? != 0;
                at += 4;
                if is_there {
                    let start = at + layout.checksum.size() + 4;
                    let shader =
                        start..start.checked_add(word(&object.data, start - 4)? as usize)?;
                    let frame = at..shader.end.checked_next_multiple_of(4)?;
                    at = frame.end;
                    places.push(Place { blob, shader, frame, variant });
                }
            }
            if at != object.data.len() {
                return None;
            }
        }
        Some(places)
    }

    /// This entry with a user's shader, already framed, as its program number `index`.
    pub(crate) fn with_frame(&self, index: usize, old: &Place, frame: &[u8]) -> Self {
        let mut entry = self.clone();
        let blob = &mut entry.blobs[old.blob].data;
        blob.splice(old.frame.clone(), frame.iter().copied());
        if self.driver.route == Route::Cache {
            let slots: Vec<_> = cache_slots(blob).collect();
            set_size(blob, slots[index].0, frame.len());
            let end = CACHE_SHADERS + cache_slots(blob).map(|(_, size)| size).sum::<usize>();
            blob.resize(end.next_multiple_of(8), 0);
        }
        if !entry.edited.contains(&index) {
            entry.edited.push(index);
        }
        entry
    }
}

/// The offset and value of each size in a `cache_entry` that is in use.
fn cache_slots(cache: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let offsets = (0..CACHE_STAGES).map(|stage| CACHE_SIZES + 4 * stage);
    offsets.filter_map(|at| Some((at, word(cache, at).filter(|&size| size != 0)? as usize)))
}

pub(crate) fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

pub(crate) fn set_size(bytes: &mut [u8], offset: usize, size: usize) {
    bytes[offset..offset + 4].copy_from_slice(&(size as u32).to_le_bytes());
}
