//! Inside RADV's blobs. Forwarding needs none of this: only listing, export and import do.
//!
//! A shader is a `radv_shader_binary_legacy`: a header that ends in a run of sizes, the statistics, then the code,
//! which is instructions, `s_code_end` padding and constants. `framing` finds the shaders in a blob.

use std::ops::Range;

use vkmend_formats::ShaderId;
use vkmend_spirv::Stage;

use crate::framing::{Checksum, ObjectLayout, Place, Variant, word};
use crate::{Driver, Entry, Kind, Processor, Route};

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
    objects: Option<ObjectLayout>,
}

/// A layout here also allows edits, so its route must keep them out of Mesa's disk cache. Pipeline binaries do, and so
/// does the cache of Mesa 22, which stores only what it compiled. Later caches write whatever they are given to disk.
#[rustfmt::skip]
const LAYOUTS: [Layout; 3] = [
    Layout { mesa: (22, 3), route: Route::Cache, stage: 4, registers: 12, wave_size: 83, total_size: 1296, header_size: 1324,
        objects: None },
    Layout { mesa: (25, 0), route: Route::Binaries, stage: 308, registers: 4, wave_size: 75, total_size: 1168, header_size: 1200,
        objects: Some(ObjectLayout { header_size: 16, checksum: Checksum::Sha1 }) },
    Layout { mesa: (26, 2), route: Route::Binaries, stage: 323, registers: 4, wave_size: 321, total_size: 624, header_size: 656,
        objects: Some(ObjectLayout { header_size: 20, checksum: Checksum::Blake3 }) },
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
    place: Place,
}

impl Program<'_> {
    pub fn stage_name(&self) -> String {
        match self.place.variant {
            _ if self.is_geometry_copy => "geometry-copy".into(),
            Variant::BeforeGeometry => format!("{}-before-geometry", self.stage),
            Variant::BeforeTessellation => format!("{}-before-tessellation", self.stage),
            Variant::Main | Variant::GeometryCopy => self.stage.to_string(),
        }
    }
}

impl Entry {
    /// The code of each hardware stage, in RADV's order.
    pub fn programs(&self) -> Result<Vec<Program<'_>>, Opaque> {
        let layout = Layout::of(&self.driver)?;
        let chip = &self.driver.chip;
        let processor = Processor::of(chip).ok_or_else(|| Opaque::Chip(chip.clone()))?;
        let programs = self.places(layout.objects).and_then(|places| {
            places.into_iter().try_fold(Vec::new(), |mut programs, place| {
                programs.push(self.program(layout, processor, &programs, place)?);
                Some(programs)
            })
        });
        programs.ok_or_else(|| Opaque::Unexpected(self.driver.info.clone()))
    }

    fn program(
        &self,
        layout: &Layout,
        processor: Processor,
        earlier: &[Program],
        place: Place,
    ) -> Option<Program<'_>> {
        let shader = self.blobs[place.blob].data.get(place.shader.clone())?;
        let size = |offset| word(shader, offset).map(|size| size as usize);
        let is_from_aco = word(shader, 0)? == 0;
        if !is_from_aco || size(layout.total_size)? != shader.len() {
            return None;
        }

        let code = layout.code(shader)?;
        let (instructions, rest) =
            shader.get(code)?.split_at_checked(size(layout.instructions_size())?)?;
        let constants = rest.strip_prefix(&*layout.padding(processor, instructions.len()))?;

        let stage = *STAGES.get(usize::from(*shader.get(layout.stage)?))?;
        let is_geometry_copy = match self.kind {
            Kind::ShaderObject => place.variant == Variant::GeometryCopy,
            // It comes last. Mesa 22 calls it a geometry shader, and later ones a vertex shader.
            _ => {
                matches!(stage, Stage::Vertex | Stage::Geometry)
                    && earlier.iter().any(|program| program.stage == Stage::Geometry)
            }
        };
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
            place,
        })
    }

    /// This edit with one program as it is in `original`.
    pub fn without_edit(&self, original: &Self, index: usize) -> Result<Self, Opaque> {
        let mut entry = original.clone();
        for kept in self.programs()?.iter().filter(|p| p.is_edited && p.index != index) {
            if let Some(old) = entry.programs()?.get(kept.index) {
                let framed = &self.blobs[kept.place.blob].data[kept.place.frame.clone()];
                entry = entry.with_frame(old.index, &old.place, framed);
            }
        }
        Ok(entry)
    }

    /// This entry with other code in one of its programs, and every size that depends on it repaired.
    #[cfg(feature = "elf")]
    pub(crate) fn with_code(
        &self,
        old: &Program,
        instructions: &[u8],
        constants: &[u8],
    ) -> Result<Self, Opaque> {
        use crate::framing::set_size;

        let layout = Layout::of(&self.driver)?;
        let padding = layout.padding(old.processor, instructions.len());
        let code = [instructions, &padding, constants].concat();

        let mut shader = self.blobs[old.place.blob].data[old.place.shader.clone()].to_vec();
        let unexpected = || Opaque::Unexpected(self.driver.info.clone());
        let old_code = layout.code(&shader).ok_or_else(unexpected)?;
        set_size(&mut shader, layout.code_size(), code.len());
        set_size(&mut shader, layout.instructions_size(), instructions.len());
        shader.splice(old_code, code);
        let total_size = shader.len();
        set_size(&mut shader, layout.total_size, total_size);
        if let (Kind::ShaderObject, Some(objects)) = (self.kind, layout.objects) {
            shader = objects.checksum.frame(&shader);
        }
        Ok(self.with_frame(old.index, &old.place, &shader))
    }
}

impl Layout {
    fn of(driver: &Driver) -> Result<&'static Self, Opaque> {
        let wanted = (driver.mesa(), driver.route, driver.pointer_bits);
        let layout = LAYOUTS.iter().find(|layout| (layout.mesa, layout.route, 64) == wanted);
        layout.ok_or_else(|| Opaque::Mesa(Box::new(driver.clone())))
    }

    /// The instructions, their padding and the constants.
    fn code(&self, shader: &[u8]) -> Option<Range<usize>> {
        let start = self.header_size.checked_add(word(shader, self.statistics_size())? as usize)?;
        Some(start..start.checked_add(word(shader, self.code_size())? as usize)?)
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
