//! The lines that a user is shown for instructions.

mod glsl;

use std::collections::{BTreeMap, HashMap};

use vkmend_host::tools;
use vkmend_passes::check::debug_line;
use vkmend_spirv::{Id, Instruction, Module, Op};

/// A module as the GLSL that `edit` opens, or else as assembly.
pub(crate) struct Listing {
    lines: Vec<String>,
    /// By an instruction's offset: an index of those.
    places: BTreeMap<usize, usize>,
}

impl Listing {
    pub(crate) fn of(module: &Module) -> Self {
        glsl::listing(module).unwrap_or_else(|| assembly(module))
    }

    /// With its number.
    pub(crate) fn line(&self, offset: usize) -> Option<(usize, &str)> {
        self.places.get(&offset).and_then(|&index| Some((index + 1, self.lines.get(index)?.trim())))
    }
}

/// The file and the number of an instruction's line, where the module says them, and its text: the
/// author's, or else the listing's.
pub(crate) fn line(code: &[u32], offset: usize) -> (Option<String>, Option<String>) {
    let Ok(module) = Module::new(code) else { return (None, None) };
    let own = debug_line(&module, offset).map(|it| (format!("{}:{}", it.file, it.number), it.text));
    let (place, text) = own.unzip();
    let listed = |listing: Listing| Some(listing.line(offset)?.1.into());
    (
        place,
        text.flatten()
            .or_else(|| listed(glsl::listing(&module)?))
            .or_else(|| listed(assembly(&module))),
    )
}

/// What GLSL calls each id that has a name.
pub(crate) fn names(module: &Module) -> HashMap<Id, String> {
    let name = |it: Instruction| {
        let text = String::from_utf8_lossy(it.string(1).ok()?.0);
        (!text.is_empty()).then(|| (it.operands()[0], text.into()))
    };
    module.preamble().filter(|it| it.is(Op::Name)).filter_map(name).collect()
}

fn assembly(module: &Module) -> Listing {
    let (text, mut places) =
        (tools::disassemble_with_offsets(module.code()).unwrap_or_default(), BTreeMap::new());
    let lines = text.lines().enumerate().map(|(index, line)| {
        let (text, place) = line.rsplit_once("; 0x").unwrap_or((line, ""));
        places.extend(usize::from_str_radix(place, 16).map(|bytes| (bytes / 4, index)));
        text.into()
    });
    Listing { lines: lines.collect(), places }
}
