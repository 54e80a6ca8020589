//! Notes which of the user's kept fixes match a shader, and which take effect.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use vkmend_formats::Digest;
use vkmend_formats::fixes::{Sketch, edit_id};
use vkmend_formats::record::Event;
use vkmend_formats::rules::{KeptRule, Shader};
use vkmend_host::fixes;
use vkmend_passes::Pass;

use super::seen::Seen;
use crate::process::guard::lock;
use crate::process::settings::Settings;
use crate::process::signals::without_write_signals;

pub(super) struct KeptFixes {
    settings: &'static Settings,
    /// A fix singles out shaders, so `vkmend run` may have to look for their successors.
    sketches_all: bool,
    /// Otherwise it only has to know that there was a shader.
    sketches_next: AtomicBool,
    matched: Mutex<HashSet<Digest>>,
    effective: Mutex<HashSet<Digest>>,
}

impl KeptFixes {
    pub(super) fn new(settings: &'static Settings) -> Self {
        let rules = || settings.policy.kept_for(&settings.executable);
        let has_edits = settings.replacements.as_ref().is_some_and(|it| it.has_kept());
        Self {
            settings,
            sketches_all: has_edits || rules().any(|rule| rule.looks_at_shaders()),
            sketches_next: rules().next().is_some().into(),
            matched: Mutex::default(),
            effective: Mutex::default(),
        }
    }

    /// For a shader that the application has just sent.
    pub(super) fn meet(&self, shader: &Shader) {
        if self.sketches_all
            || (self.sketches_next.load(Relaxed) && self.sketches_next.swap(false, Relaxed))
        {
            self.record(|| Event::Sketch(Sketch::of(shader)));
        }
    }

    pub(super) fn note_matches(&self, rules: &[KeptRule]) {
        for rule in rules.iter().filter(|rule| lock(&self.matched).insert(rule.id)) {
            self.record(|| Event::Matched(rule.id));
        }
    }

    pub(super) fn note_effects(&self, shader: &Shader, rules: &[KeptRule], seen: &Seen) {
        // Of a pass that is turned off, or that acts on the device, no shader bears a trace.
        let acts = |rule: &&KeptRule| {
            let on = rule.change.enabled();
            on.is_empty() || on.contains(Pass::HIDE_EXTENSION) || !(on & seen.applied).is_empty()
        };
        let edit = seen.replacement.iter().flat_map(|it| &it.kept_as);
        let edit = edit.map(|subject| (edit_id(&self.settings.executable, subject), true));
        let effective = rules.iter().filter(acts).map(|rule| (rule.id, rule.is_narrow)).chain(edit);
        for (fix, is_narrow) in effective.filter(|(fix, _)| lock(&self.effective).insert(*fix)) {
            without_write_signals(|| {
                if let Err(why) = fixes::note_effect(fix) {
                    log::info!("cannot note that the fix {} took effect: {why}", fix.short());
                } else if is_narrow {
                    fixes::remember(&Sketch::of(shader));
                }
            });
        }
    }

    fn record(&self, event: impl FnOnce() -> Event) {
        if let Some(record) = self.settings.record() {
            record.write(|record| record.writer.append(&event()));
        }
    }
}
