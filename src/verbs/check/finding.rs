//! One cause of trouble in one shader, and its rule.

use vkmend_formats::Subject;
use vkmend_formats::check::Note;
use vkmend_formats::rules::{Change, Rule};
use vkmend_mend::Offline;
use vkmend_passes::Number;
use vkmend_passes::check::{self, Fault, Reach, Site, workgroup_barriers};

use crate::launch::cure::{Culprit, Cure};

pub(super) struct Finding {
    pub note: Note,
    pub site: Site,
    /// The lanes of each, in one of the invocations.
    pub operands: Option<Vec<Vec<Number>>>,
    pub invocation: Option<[u32; 3]>,
    /// Of invocations.
    pub count: u64,
    pub reach: Reach,
    pub is_infinity: bool,
    /// The validator's, for an invalid module.
    pub verdict: Option<String>,
    /// The file and the line, where the module names them.
    pub place: Option<String>,
    pub source: Option<String>,
    pub cure: Option<Cure>,
    pub rule: Option<Rule>,
}

impl Finding {
    pub(super) fn new(note: &Note, site: Site) -> Self {
        let (operands, invocation, verdict, place, source, rule) = Default::default();
        let (note, count, reach, is_infinity) = (note.clone(), 1, Reach::Itself, false);
        Self {
            note,
            site,
            operands,
            invocation,
            count,
            reach,
            is_infinity,
            verdict,
            place,
            source,
            cure: None,
            rule,
        }
    }

    pub(super) fn subject(&self) -> Subject {
        Subject::widest(self.note.shader, self.note.name.as_deref())
    }

    /// Gives it the pass that is made for it, if that has work in `code`.
    pub(super) fn prescribe(&mut self, code: &[u32]) {
        let operands = self.operands.iter().flatten().flatten().copied();
        let Some(pass) =
            check::cure(&self.site, &Vec::from_iter(operands), self.reach, self.is_infinity)
        else {
            return;
        };
        let mended = Offline::default().mend(code, pass.into()).ok().and_then(|it| it.code);
        let helps = match mended {
            Some(mended) if self.site.fault == Fault::Invalid => {
                vkmend_host::tools::first_fault(&mended) == Ok(None)
            }
            Some(mended) if self.site.fault == Fault::Race => {
                workgroup_barriers(&mended) > workgroup_barriers(code)
            }
            Some(_) => true,
            None => Offline::default().depends_on_pipeline(code, pass.into()),
        };
        let Note { executable, shader, name, .. } = &self.note;
        self.cure = helps.then(|| Cure {
            verb: "check",
            programs: vec![executable.clone()],
            drivers: Vec::new(),
            culprits: vec![Culprit::new(*shader, name.clone(), code)],
            change: Change::enable(pass.into()),
        });
    }

    pub(super) fn write_rule(&mut self, narrow: bool) {
        self.rule = self.cure.as_ref().and_then(|cure| cure.rules(narrow).pop());
    }
}
