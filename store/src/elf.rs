//! A program as an AMDGPU ELF code object, and back: instructions in `.text`, constants in `.rodata`, and a [`Note`].

mod addresses;

use object::elf::{self, FileHeader64};
use object::read::elf::{ElfFile64, FileHeader, SectionHeader};
use object::write::{self, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, LittleEndian, Object, ObjectSection,
    SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};
use serde::{Deserialize, Serialize};
use vkmend_formats::{Digest, Digester};

use crate::{Entry, Opaque, Processor, Program};

const OS_ABI_HSA: u8 = 64;
const OS_ABI_PAL: u8 = 65;
const OS_ABI_MESA: u8 = 66;
const E_MACHINE: std::ops::Range<usize> = 18..20;

const NOTE_SECTION: &str = ".note.vkmend";
const NOTE_OWNER: &[u8; 6] = b"vkmend";
/// The note's type, which is also its version.
const NOTE_TYPE: u32 = 1;

/// Ties a code object to the program that it was exported from. It is stored as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub entry: Digest,
    pub program: usize,
    /// Of the code as it was exported, to tell whether the file has been patched since.
    code: Digest,
}

fn digest(instructions: &[u8], constants: &[u8]) -> Digest {
    Digester::default().bytes(instructions).bytes(constants).finish()
}

/// Why a code object cannot be imported.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("not a 64-bit little-endian ELF file; assemble source with llvm-mc -filetype=obj")]
    NotElf,
    #[error("a damaged ELF file: {0}")]
    Damaged(#[from] object::Error),
    #[error("not AMD GPU code")]
    NotAmdGpu,
    #[error(
        "{0} kernel, which expects its arguments in other registers than RADV's; assemble with -triple=amdgcn-mesa-mesa3d"
    )]
    OtherAbi(&'static str),
    #[error("code for {found}, but the entry is for {chip} ({wanted})")]
    OtherChip { found: &'static str, chip: String, wanted: &'static str },
    #[error("it has relocations, and nothing links it: every symbol must be a label in .text")]
    Relocations,
    #[error(".text must hold whole instructions, but has {0} bytes")]
    BrokenText(usize),
    #[error("the entry has no program {0}")]
    NoSuchProgram(usize),
    #[error(
        "the instructions take {new} bytes, not {old}, which would break the addresses of this shader's constants; keep the length (s_nop 0 is 4 bytes)"
    )]
    LengthChanged { old: usize, new: usize },
    #[error(
        "the s_getpc_b64 at {0:#x} would miss what it addresses: a long branch, like a constant, goes by its distance from there; keep that distance (s_nop 0 is 4 bytes), or correct the branch's literal"
    )]
    AddressMoved(usize),
    #[error(".rodata has {new} bytes, but the shader has {old} bytes of constants")]
    ConstantsResized { old: usize, new: usize },
    #[error(transparent)]
    Opaque(#[from] Opaque),
}

/// One of an entry's programs as a code object.
pub fn export(entry: &Entry, program: &Program) -> Vec<u8> {
    // `object` does not write AMDGPU. Without relocations, x86-64 differs from it only in `e_machine`.
    let mut file = write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    file.flags = FileFlags::Elf {
        os_abi: elf::OsAbi(OS_ABI_MESA),
        abi_version: 0,
        e_flags: elf::FileFlags(program.processor.machine.into()),
    };

    let text = file.section_id(StandardSection::Text);
    file.append_section_data(text, program.instructions, 256);
    file.add_symbol(Symbol {
        name: program.stage_name().replace('-', "_").into_bytes(),
        value: 0,
        size: program.instructions.len() as u64,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(text),
        flags: SymbolFlags::None,
    });
    if !program.constants.is_empty() {
        let rodata = file.section_id(StandardSection::ReadOnlyData);
        file.append_section_data(rodata, program.constants, 4);
    }
    let notes = file.add_section(Vec::new(), NOTE_SECTION.into(), SectionKind::Note);
    let code = digest(program.instructions, program.constants);
    let note = Note { entry: entry.name, program: program.index, code };
    file.append_section_data(notes, &note.encode(), 4);

    let mut bytes = file.write().expect("three plain sections always make an ELF file");
    bytes[E_MACHINE].copy_from_slice(&elf::EM_AMDGPU.0.to_le_bytes());
    bytes
}

impl Note {
    fn encode(self) -> Vec<u8> {
        let json = serde_json::to_vec(&self).expect("strings and numbers always make JSON");
        let header = [NOTE_OWNER.len() as u32 + 1, json.len() as u32, NOTE_TYPE];
        let mut note =
            [header.map(u32::to_le_bytes).as_flattened(), NOTE_OWNER, &[0; 2], &json].concat();
        note.resize(note.len().next_multiple_of(4), 0);
        note
    }

    fn find(file: &ElfFile64<LittleEndian>) -> Option<Self> {
        let section = file.section_by_name(NOTE_SECTION)?;
        let note =
            section.elf_section_header().notes(LittleEndian, file.data()).ok()??.next().ok()??;
        let is_ours = note.name() == NOTE_OWNER && note.n_type(LittleEndian).0 == NOTE_TYPE;
        serde_json::from_slice(note.desc()).ok().filter(|_| is_ours)
    }
}

/// A code object that RADV could run, if it fits the program that it is to replace.
#[derive(Debug)]
pub struct CodeObject<'a> {
    /// An assembler's output has none.
    pub note: Option<Note>,
    machine: u8,
    instructions: &'a [u8],
    constants: Option<&'a [u8]>,
}

impl<'a> CodeObject<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Refusal> {
        let header = FileHeader64::<LittleEndian>::parse(bytes).map_err(|_| Refusal::NotElf)?;
        if header.e_machine(LittleEndian) != elf::EM_AMDGPU {
            return Err(Refusal::NotAmdGpu);
        }
        match header.e_ident.os_abi.0 {
            OS_ABI_HSA => return Err(Refusal::OtherAbi("an HSA")),
            OS_ABI_PAL => return Err(Refusal::OtherAbi("a PAL")),
            _ => {}
        }
        let file = ElfFile64::<LittleEndian>::parse(bytes)?;
        let contents = |name| {
            let Some(section) = file.section_by_name(name) else { return Ok(None) };
            match section.relocations().next() {
                Some(_) => Err(Refusal::Relocations),
                None => Ok(Some(section.data()?)),
            }
        };
        let instructions = contents(".text")?.unwrap_or_default();
        if instructions.is_empty() || !instructions.len().is_multiple_of(4) {
            return Err(Refusal::BrokenText(instructions.len()));
        }
        Ok(Self {
            note: Note::find(&file),
            machine: header.e_flags(LittleEndian).0 as u8,
            instructions,
            constants: contents(".rodata")?,
        })
    }

    pub fn processor(&self) -> Option<Processor> {
        Processor::ALL.iter().copied().find(|processor| processor.machine == self.machine)
    }

    /// Whether this is a user's work that `program` does not hold, so that exporting over it would lose it.
    pub fn is_unimported_edit(&self, program: &Program) -> bool {
        let own = digest(self.instructions, self.constants.unwrap_or(program.constants));
        own != digest(program.instructions, program.constants)
            && self.note.is_none_or(|note| note.code != own)
    }

    /// `entry` with this code as its program number `index`. Without `.rodata`, the constants stay.
    pub fn import(&self, entry: &Entry, index: usize) -> Result<Entry, Refusal> {
        let programs = entry.programs()?;
        let old = programs.get(index).ok_or(Refusal::NoSuchProgram(index))?;
        if self.machine != old.processor.machine {
            return Err(Refusal::OtherChip {
                found: self.processor().map_or("another chip", |processor| processor.name),
                chip: entry.driver.chip.clone(),
                wanted: old.processor.name,
            });
        }
        let constants = self.constants.unwrap_or(old.constants);
        if constants.len() != old.constants.len() {
            return Err(Refusal::ConstantsResized {
                old: old.constants.len(),
                new: constants.len(),
            });
        }
        if !constants.is_empty() {
            addresses::check_constants(old, self.instructions)?;
        }
        addresses::check_long_branches(old, self.instructions)?;
        if (self.instructions, constants) == (old.instructions, old.constants) {
            return Ok(entry.clone());
        }
        Ok(entry.with_code(old, self.instructions, constants)?)
    }
}
