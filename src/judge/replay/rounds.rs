//! One round of recording: a whole run of the program, or a while in the live one.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use vkmend_formats::check::{Recording, Request};
use vkmend_formats::live::{Effect, Override};
use vkmend_formats::rules::{Change, Rule};
use vkmend_formats::{ShaderId, Subject};
use vkmend_passes::PassSet;

use crate::launch::inspect::{Inspection, Patient, SETTLING};
use crate::launch::live::Screen;
use crate::launch::settings::Settings;
use crate::launch::shaders::{Listed, pick};
use crate::launch::state::state_dir;
use crate::ui::findings::Unchecked;

pub(crate) struct Rounds<'a> {
    way: Way<'a>,
    /// The starts of ids or names. With none, every shader is recorded.
    wanted: Vec<String>,
    left_out: Vec<Unchecked>,
}

enum Way<'a> {
    /// With whether the first run may have our standard output.
    Restarting(&'a Patient, Box<Settings>, bool),
    /// With the shaders in use, and how long each round lasts.
    Live(Box<Screen>, Vec<Subject>, Duration),
}

impl<'a> Rounds<'a> {
    pub(crate) fn new(
        patient: &'a Patient,
        wanted: &[String],
        time: Duration,
        owns_stdout: bool,
    ) -> Result<Self> {
        let Some(mut screen) = patient.screen()? else {
            let way = Way::Restarting(patient, patient.resolve()?.into(), owns_stdout);
            let wanted = wanted.iter().map(|it| it.trim().to_lowercase()).collect();
            return Ok(Self { way, wanted, left_out: Vec::new() });
        };
        let listing = screen.shaders()?;
        let named =
            wanted.iter().map(|name| Ok(pick(Listed::all(listing.clone()), name)?.subject()));
        let named = named.collect::<Result<Vec<_>>>()?;
        let meant = listing
            .shaders
            .iter()
            .filter(|it| it.was_bound && (named.is_empty() || named.contains(&it.subject())));
        let (in_use, idle): (Vec<_>, Vec<_>) = meant.partition(|it| it.binds > 0);
        let left_out = idle
            .iter()
            .map(|it| Unchecked { why: "it is not in use now".into(), shader: Some(it.id) });
        let way = Way::Live(screen.into(), in_use.iter().map(|it| it.id.into()).collect(), time);
        Ok(Self { way, wanted: Vec::new(), left_out: left_out.collect() })
    }

    pub(crate) fn is_live(&self) -> bool {
        matches!(self.way, Way::Live(..))
    }

    pub(super) fn left_out(&mut self) -> Vec<Unchecked> {
        std::mem::take(&mut self.left_out)
    }

    /// Each of the `trials` turns passes on for one shader.
    pub(super) fn make(
        &mut self,
        recording: Recording,
        trials: &[(ShaderId, PassSet)],
    ) -> Result<Inspection> {
        let trials = BTreeMap::from_iter(
            trials.iter().filter(|it| !it.1.is_empty()).map(|&(id, it)| (id, Change::enable(it))),
        );
        let singled_out = recording
            .usual
            .is_none()
            .then(|| Vec::from_iter(recording.orders.keys().map(|&it| it.into())));
        let request = Request::to_record(self.wanted.clone(), recording);
        match &mut self.way {
            Way::Restarting(patient, settings, owns_stdout) => {
                let (mut settings, file) =
                    (settings.clone(), tempfile::NamedTempFile::new_in(state_dir("checks")?)?);
                if !trials.is_empty() {
                    let own = settings.choice.rules.replace(file.path().into());
                    let mut rules = own
                        .as_deref()
                        .map(vkmend_host::rules::read)
                        .transpose()?
                        .unwrap_or_default();
                    trials.into_iter().for_each(|(id, change)| {
                        rules.push(Rule { shaders: [id].into(), change, ..Rule::default() })
                    });
                    std::fs::write(&file, rules.to_string())?;
                }
                patient.run(&settings, request, std::mem::take(owns_stdout))
            }
            Way::Live(screen, in_use, time) => {
                let (inspection, effect) = Inspection::live(screen, request)?;
                let tried = trials.into_iter().map(|(id, it)| Override {
                    shaders: vec![id.into()],
                    effect: Effect::Passes(it.to_string()),
                });
                let recorded =
                    Override { shaders: singled_out.unwrap_or_else(|| in_use.clone()), effect };
                let problems =
                    screen.show_all(tried.chain([recorded]).collect())?.problems.into_iter();
                let problems = problems.filter(|it| !it.is_partial && it.shader.is_some());
                self.left_out
                    .extend(problems.map(|it| Unchecked { why: it.text, shader: it.shader }));
                thread::sleep(*time);
                screen.client.set(Vec::new())?;
                thread::sleep(SETTLING);
                Ok(inspection)
            }
        }
    }
}
