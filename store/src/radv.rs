//! Inside RADV's blobs. Forwarding needs none of this: only listing, export and import do.
//!
//! A shader is a `radv_shader_binary_legacy`: a header that ends in a run of sizes, the statistics, then the code,
//! which is instructions, `s_code_end` padding and constants. A pipeline binary is one shader. Mesa 22's cache data
//! is a `cache_entry`, which holds the sizes of a pipeline's shaders, and then those shaders.

use std::ops::Range;

use vkmend_base::{ShaderId, Stage};

use crate::{Driver, Entry, Processor, Route};

const S_CODE_END: [u8; 4] = 0xbf9f_0000_u32.to_le_bytes();

/// Mesa's `gl_shader_stage`.
const STAGES: [Stage; 8] = [
    Stage::Vertex,
    Stage::TessellationControl,
    Stage::TessellationEvaluation,
    Stage::Geometry,
    Stage::Fragment,
    Stage::Compute,
    Stage::Task,
    Stage::Mesh,
];

/// Where Mesa 22's cache data keeps the size of each stage's shader, and where the shaders start.
const CACHE_SIZES: usize = 52;
const CACHE_SHADERS: usize = 232;

/// Offsets in the header of a shader, in a 64-bit build.
struct Layout {
    mesa: (u32, u32),
    route: Route,
    /// One byte, or the low byte of a word.
    stage: usize,
    /// `ac_shader_config`, which starts with the counts of scalar and vector registers.
    registers: usize,
    wave_size: usize,
    /// Four bytes of padding follow, then the sizes of the code, its instructions, the IR, the listing and the statistics.
    total_size: usize,
    header_size: usize,
}

/// A layout here also allows edits, so its route must keep them out of Mesa's disk cache. Pipeline binaries do, and so
/// does the cache of Mesa 22, which stores only what it compiled. Later caches write whatever they are given to disk.
#[rustfmt::skip]
const LAYOUTS: [Layout; 3] = [
    Layout { mesa: (22, 3), route: Route::Cache, stage: 4, registers: 12, wave_size: 83, total_size: 1296, header_size: 1324 },
    Layout { mesa: (25, 0), route: Route::Binaries, stage: 308, registers: 4, wave_size: 75, total_size: 1168, header_size: 1200 },
    Layout { mesa: (26, 2), route: Route::Binaries, stage: 323, registers: 4, wave_size: 321, total_size: 624, header_size: 656 },
];

/// Why an entry, which can still be forwarded, cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum Opaque {
    #[error("the layout of {}'s code ({}-bit, by {}) is unknown; known are {}", .0.info, .0.pointer_bits, .0.route, known_layouts())]
    Mesa(Box<Driver>),
    #[error("the chip {0} is unknown")]
    Chip(String),
    #[error("the code is not laid out as ACO does it in {0}: a patched Mesa, or RADV_DEBUG=llvm?")]
    Unexpected(String),
}

fn known_layouts() -> String {
    let names = LAYOUTS.map(|Layout { mesa: (major, minor), .. }| format!("{major}.{minor}"));
    format!("64-bit Mesa {}", names.join(", "))
}

/// The machine code of one hardware stage.
#[derive(Clone, Debug)]
pub struct Program<'a> {
    /// Its place in [`Entry::programs`].
    pub index: usize,
    /// From GFX9 on, a geometry or tessellation-control program also holds the stage ahead of it.
    pub stage: Stage,
    /// The program that RADV adds to copy a geometry shader's output.
    pub is_geometry_copy: bool,
    /// `None` for code that RADV made up, such as an empty fragment shader.
    pub shader: Option<ShaderId>,
    pub processor: Processor,
    pub wave_size: u8,
    pub sgprs: u32,
    pub vgprs: u32,
    pub is_edited: bool,
    pub instructions: &'a [u8],
    pub constants: &'a [u8],
    blob: usize,
    /// The whole shader in its blob, and its code within that.
    extent: Range<usize>,
    code: Range<usize>,
}

impl Program<'_> {
    pub fn stage_name(&self) -> String {
        if self.is_geometry_copy { "geometry-copy".into() } else { self.stage.to_string() }
    }
}

impl Entry {
    /// The code of each hardware stage, in RADV's order.
    pub fn programs(&self) -> Result<Vec<Program<'_>>, Opaque> {
        let layout = Layout::of(&self.driver)?;
        let chip = &self.driver.chip;
        let processor = Processor::of(chip).ok_or_else(|| Opaque::Chip(chip.clone()))?;
        let programs = self.extents().and_then(|extents| {
            extents.into_iter().try_fold(Vec::new(), |mut programs, extent| {
                programs.push(self.program(layout, processor, &programs, extent)?);
                Some(programs)
            })
        });
        programs.ok_or_else(|| Opaque::Unexpected(self.driver.info.clone()))
    }

    /// Each shader's blob, and its bytes there.
    fn extents(&self) -> Option<Vec<(usize, Range<usize>)>> {
        if self.driver.route == Route::Binaries {
            return Some(self.blobs.iter().map(|blob| 0..blob.data.len()).enumerate().collect());
        }
        let [cache] = self.blobs.as_slice() else { return None };
        let mut end = CACHE_SHADERS;
        let mut extents = Vec::new();
        for (_, size) in cache_slots(&cache.data) {
            let start = end;
            end = start.checked_add(size)?;
            extents.push((0, start..end));
        }
        (end.checked_next_multiple_of(8)? == cache.data.len()).then_some(extents)
    }

    fn program(
        &self,
        layout: &Layout,
        processor: Processor,
        earlier: &[Program],
        (blob, extent): (usize, Range<usize>),
    ) -> Option<Program<'_>> {
        let shader = self.blobs[blob].data.get(extent.clone())?;
        let size = |offset| word(shader, offset).map(|size| size as usize);
        let is_from_aco = word(shader, 0)? == 0;
        if !is_from_aco || size(layout.total_size)? != shader.len() {
            return None;
        }

        let start = layout.header_size.checked_add(size(layout.statistics_size())?)?;
        let code = start..start.checked_add(size(layout.code_size())?)?;
        let (instructions, rest) =
            shader.get(code.clone())?.split_at_checked(size(layout.instructions_size())?)?;
        let constants = rest.strip_prefix(&*layout.padding(processor, instructions.len()))?;

        let stage = *STAGES.get(usize::from(*shader.get(layout.stage)?))?;
        // It comes last. Mesa 22 calls it a geometry shader, and later ones a vertex shader.
        let is_geometry_copy = matches!(stage, Stage::Vertex | Stage::Geometry)
            && earlier.iter().any(|program| program.stage == Stage::Geometry);
        let stage = if is_geometry_copy { Stage::Geometry } else { stage };
        let index = earlier.len();
        let wave_size = *shader.get(layout.wave_size).filter(|size| matches!(size, 32 | 64))?;
        Some(Program {
            index,
            stage,
            is_geometry_copy,
            shader: self.sources.iter().find(|s| s.stage == stage).and_then(|s| s.id),
            processor,
            wave_size,
            sgprs: word(shader, layout.registers)?,
            vgprs: word(shader, layout.registers + 4)?,
            is_edited: self.edited.contains(&index),
            instructions,
            constants,
            blob,
            extent,
            code,
        })
    }

    /// This edit with one program as it is in `original`.
    pub fn without_edit(&self, original: &Self, index: usize) -> Result<Self, Opaque> {
        let mut entry = original.clone();
        for kept in self.programs()?.iter().filter(|p| p.is_edited && p.index != index) {
            if let Some(old) = entry.programs()?.get(kept.index) {
                entry = entry.with_code(old, kept.instructions, kept.constants)?;
            }
        }
        Ok(entry)
    }

    /// This entry with other code in one of its programs, and every size that depends on it repaired.
    pub(crate) fn with_code(
        &self,
        old: &Program,
        instructions: &[u8],
        constants: &[u8],
    ) -> Result<Self, Opaque> {
        let layout = Layout::of(&self.driver)?;
        let padding = layout.padding(old.processor, instructions.len());
        let code = [instructions, &padding, constants].concat();

        let mut entry = self.clone();
        let blob = &mut entry.blobs[old.blob].data;
        let mut shader = blob[old.extent.clone()].to_vec();
        set_size(&mut shader, layout.code_size(), code.len());
        set_size(&mut shader, layout.instructions_size(), instructions.len());
        shader.splice(old.code.clone(), code);
        let total_size = shader.len();
        set_size(&mut shader, layout.total_size, total_size);
        blob.splice(old.extent.clone(), shader);

        if layout.route == Route::Cache {
            let slots: Vec<_> = cache_slots(blob).collect();
            set_size(blob, slots[old.index].0, total_size);
            let end = CACHE_SHADERS + cache_slots(blob).map(|(_, size)| size).sum::<usize>();
            blob.resize(end.next_multiple_of(8), 0);
        }
        if !old.is_edited {
            entry.edited.push(old.index);
        }
        Ok(entry)
    }
}

impl Layout {
    fn of(driver: &Driver) -> Result<&'static Self, Opaque> {
        let wanted = (driver.mesa(), driver.route, driver.pointer_bits);
        let layout = LAYOUTS.iter().find(|layout| (layout.mesa, layout.route, 64) == wanted);
        layout.ok_or_else(|| Opaque::Mesa(Box::new(driver.clone())))
    }

    fn code_size(&self) -> usize {
        self.total_size + 8
    }

    fn instructions_size(&self) -> usize {
        self.total_size + 12
    }

    fn statistics_size(&self) -> usize {
        self.total_size + 24
    }

    /// What ACO puts after that many bytes of instructions. Mesa 22 pads for the prefetcher here; later ones do that on upload.
    fn padding(&self, processor: Processor, instructions: usize) -> Vec<u8> {
        let words = instructions / 4;
        S_CODE_END.repeat(match (self.mesa, processor.generation()) {
            ((22, _), ..=9) => 0,
            ((22, _), 10) => (words + 48).next_multiple_of(16) - words,
            ((22, _), _) => (words + 48).next_multiple_of(32) - words,
            _ => 5,
        })
    }
}

/// The offset and value of each size in a `cache_entry` that is in use.
fn cache_slots(cache: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let offsets = (0..STAGES.len()).map(|stage| CACHE_SIZES + 4 * stage);
    offsets.filter_map(|at| Some((at, word(cache, at).filter(|&size| size != 0)? as usize)))
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

fn set_size(bytes: &mut [u8], offset: usize, size: usize) {
    bytes[offset..offset + 4].copy_from_slice(&(size as u32).to_le_bytes());
}
