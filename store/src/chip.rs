//! From Mesa's name for a chip to LLVM's.

/// An instruction set, as LLVM knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Processor {
    /// What `-mcpu` takes, such as "gfx1030".
    pub name: &'static str,
    /// `EF_AMDGPU_MACH`, the low byte of an ELF's flags.
    pub(crate) machine: u8,
    /// Mesa's names. It calls the newest chips by their processor.
    families: &'static [&'static str],
}

const fn row(name: &'static str, machine: u8, families: &'static [&'static str]) -> Processor {
    Processor { name, machine, families }
}

impl Processor {
    pub const ALL: &[Self] = &[
        row("gfx600", 0x20, &["TAHITI"]),
        row("gfx601", 0x21, &["PITCAIRN", "VERDE"]),
        row("gfx602", 0x3a, &["OLAND", "HAINAN"]),
        row("gfx700", 0x22, &["KAVERI"]),
        row("gfx701", 0x23, &["HAWAII"]),
        row("gfx703", 0x25, &["KABINI"]),
        row("gfx704", 0x26, &["BONAIRE"]),
        row("gfx801", 0x28, &["CARRIZO"]),
        row("gfx802", 0x29, &["TONGA", "ICELAND"]),
        row("gfx803", 0x2a, &["FIJI", "POLARIS10", "POLARIS11", "POLARIS12", "VEGAM"]),
        row("gfx810", 0x2b, &["STONEY"]),
        row("gfx900", 0x2c, &["VEGA10"]),
        row("gfx902", 0x2d, &["RAVEN"]),
        row("gfx904", 0x2e, &["VEGA12"]),
        row("gfx906", 0x2f, &["VEGA20"]),
        row("gfx909", 0x31, &["RAVEN2", "RENOIR"]),
        row("gfx1010", 0x33, &["NAVI10"]),
        row("gfx1011", 0x34, &["NAVI12"]),
        row("gfx1012", 0x35, &["NAVI14"]),
        row("gfx1013", 0x42, &[]),
        row("gfx1030", 0x36, &["NAVI21"]),
        row("gfx1031", 0x37, &["NAVI22"]),
        row("gfx1032", 0x38, &["NAVI23"]),
        row("gfx1033", 0x39, &["VANGOGH"]),
        row("gfx1034", 0x3e, &["NAVI24"]),
        row("gfx1035", 0x3d, &["REMBRANDT"]),
        row("gfx1036", 0x45, &["RAPHAEL_MENDOCINO"]),
        row("gfx1100", 0x41, &["NAVI31"]),
        row("gfx1101", 0x46, &["NAVI32"]),
        row("gfx1102", 0x47, &["NAVI33"]),
        row("gfx1103", 0x44, &["PHOENIX", "PHOENIX2", "GFX1103_R1", "GFX1103_R2"]),
        row("gfx1150", 0x43, &["STRIX1"]),
        row("gfx1151", 0x4a, &["STRIX_HALO"]),
        row("gfx1152", 0x55, &["KRACKAN1"]),
        row("gfx1200", 0x48, &[]),
        row("gfx1201", 0x4e, &[]),
    ];

    pub(crate) fn of(chip: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|processor| {
            processor.families.iter().chain([&processor.name]).any(|n| n.eq_ignore_ascii_case(chip))
        })
    }

    /// 10 for gfx1030.
    pub(crate) fn generation(self) -> u32 {
        self.name["gfx".len()..].parse().map_or(0, |number: u32| number / 100)
    }
}
