//! What recording shaders have left in an inspection's folder.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use vkmend_formats::check::Note;
use vkmend_host::check::Check;
use vkmend_passes::record::Layout;
use vkmend_passes::record::tape::{Recording, Tape};

use super::inspect;

/// One form in which a device got a shader, and what its invocations wrote.
pub(crate) struct Taped {
    pub note: Note,
    /// `None` if it could not be instrumented. The note then says why.
    pub layout: Option<Layout>,
    pub recordings: Vec<Recording>,
    /// Its device's tape had no room for all.
    pub is_crowded: bool,
}

#[derive(Default)]
pub(crate) struct Tapes {
    pub all: Vec<Taped>,
    /// How often the place that is traced has been met.
    pub visits: u64,
    /// What `--shader` named in vain.
    pub unmatched: Vec<String>,
}

pub(crate) fn read(check: &Check) -> Result<Tapes> {
    let devices = check.devices().context("cannot read what the shaders have recorded")?;
    let mut tapes = Tapes { unmatched: inspect::unmatched(check, &devices), ..Tapes::default() };
    for device in devices {
        let variants = device.notes.iter().filter_map(|it| it.variant);
        let layouts = variants.map(|it| Ok((it.number, check.legend::<Layout>(it.legend)?)));
        let mut layouts = layouts.collect::<Result<BTreeMap<_, _>>>()?;
        let tape = Tape::read(&device.table, |variant| layouts.get(&variant));
        let mut recordings = BTreeMap::<_, Vec<_>>::new();
        tape.recordings
            .into_iter()
            .for_each(|it| recordings.entry(it.variant).or_default().push(it));
        tapes.visits += u64::from(tape.visits);
        // A module that no pipeline has used never ran.
        for note in
            device.notes.into_iter().filter(|it| it.stage.is_some() || !it.unchecked.is_empty())
        {
            let number = note.variant.map_or(0, |it| it.number);
            let (layout, recordings) =
                (layouts.remove(&number), recordings.remove(&number).unwrap_or_default());
            tapes.all.push(Taped { note, layout, recordings, is_crowded: tape.is_full });
        }
    }
    Ok(tapes)
}
