//! The step that instruments a device's shaders for `check`, `trace` and `verify`, and notes each for the command.

mod device;
mod printer;

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::{io, mem, ptr};

use ash::vk::MemoryPropertyFlags as Property;
use vkmend_formats::check::{Note, Variant};
use vkmend_formats::rules::Shader;
use vkmend_host::check::{Check, Writer};
use vkmend_passes::check::table::{self, RACE_BYTES, TICKETS};
use vkmend_passes::check::{self, Checked, Fault};
use vkmend_passes::record::{self, Recorder, tape};
use vkmend_spirv::Pipeline;
use vkmend_spirv::reflect::features::Feature;

use self::device::Support;
use self::printer::Printer;
use super::gpu::Gpu;
use super::replace::Place;
use crate::process::guard::{catch, lock};
use crate::process::signals::without_write_signals;
use crate::process::tables::{self, MappedFile, Running};
use crate::vulkan::buffer::{Backing, Buffer};
use crate::vulkan::enabled::Enabled;
use crate::vulkan::owned::Next;
use crate::vulkan::request::DeviceRequest;
use crate::vulkan::usage::stage_of;

pub(crate) struct Checker {
    pub next: Next,
    support: Support,
    /// One for each check so far, since a command buffer may still hold the shaders of an earlier one.
    sessions: Mutex<Vec<Arc<Session>>>,
    /// All checks share it. `None` if it could not be had.
    races: Mutex<Option<Buffer>>,
    printer: Printer,
}

/// One check on one device.
struct Session {
    check: &'static Check,
    writer: Writer,
    table: OnceLock<Result<Table, String>>,
    /// By a hash of all that the instrumented code depends on.
    numbers: Mutex<HashMap<u64, usize>>,
    noted: Mutex<HashSet<Note>>,
}

/// Its fields go in this order.
struct Table {
    running: Running,
    buffer: Buffer,
    _file: MappedFile,
}

enum Built {
    Checked(Checked),
    Recording(Vec<u32>, record::Layout),
}

impl Checker {
    /// If a check may come, adds its features to `request`.
    pub(super) fn negotiate(gpu: &Gpu, request: &mut DeviceRequest) -> Self {
        let (next, sessions, races, printer) = Default::default();
        Self { next, support: Support::request(gpu, request), sessions, races, printer }
    }

    /// Instruments `code`, which is what has become of `shader`. With `None`, the check's notes say
    /// why not.
    pub(super) fn instrument(
        &self,
        (gpu, enabled): (&Gpu, &Enabled),
        check: &'static Check,
        (shader, code): (&Shader, &[u32]),
        place: Option<(Pipeline, Place)>,
    ) -> Option<Vec<u32>> {
        self.note(gpu, check, (shader, code), |session, note| {
            let Some(place) = place else { return Ok(None) };
            note.stage = Some(stage_of(place.1.usage.stage));
            if check.request.recording.is_none() && !check.request.looks_inside() {
                return Ok(None);
            }
            if place.1.is_deferred && self.support.allows(place.1.usage.stage).is_ok() {
                note.is_deferred = true;
                return Ok(None);
            }
            match catch(|| self.build((gpu, enabled), session, (shader, code), place)).flatten() {
                Ok((number, Built::Checked(Checked { code, legend, unchecked }))) => {
                    note.variant = Some(Variant { number, legend: check.keep_legend(&legend)? });
                    note.unchecked = unchecked;
                    return Ok(Some(code));
                }
                Ok((number, Built::Recording(code, layout))) => {
                    note.variant = Some(Variant { number, legend: check.keep_legend(&layout)? });
                    return Ok(Some(code));
                }
                Err(why) => note.unchecked.push(why),
            }
            Ok(None)
        })
    }

    /// For a shader that the driver gets as the application sent it.
    pub(super) fn leave_out(&self, gpu: &Gpu, check: &'static Check, shader: &Shader, why: &str) {
        self.note(gpu, check, (shader, shader.code()), |_, note| {
            note.unchecked.push(why.into());
            Ok(None)
        });
    }

    /// Writes down a note that `fill` has completed, and only then gives its code.
    fn note(
        &self,
        gpu: &Gpu,
        check: &'static Check,
        (shader, code): (&Shader, &[u32]),
        fill: impl FnOnce(&Session, &mut Note) -> io::Result<Option<Vec<u32>>>,
    ) -> Option<Vec<u32>> {
        let attempt = || -> io::Result<_> {
            let session = self.session(check)?;
            let mut note = Note {
                executable: gpu.settings.executable.clone(),
                driver: gpu.target.driver.clone(),
                shader: shader.id(),
                name: shader.summary().and_then(|it| it.name.clone()),
                code: check.keep_code(code)?,
                stage: None,
                variant: None,
                is_deferred: false,
                unchecked: Vec::new(),
            };
            let instrumented = fill(&session, &mut note)?;
            let mut noted = lock(&session.noted);
            if !noted.contains(&note) {
                session.writer.note(&note)?;
                noted.insert(note);
            }
            Ok(instrumented)
        };
        let warn = |why: &_| {
            check.note_a_gap();
            gpu.settings.warn_once(format_args!("some shaders go unchecked: {why}"));
        };
        let is_wanted = check.request.wants(shader);
        is_wanted.then(|| without_write_signals(attempt))?.inspect_err(warn).ok()?
    }

    fn session(&self, check: &'static Check) -> io::Result<Arc<Session>> {
        let mut sessions = lock(&self.sessions);
        if let Some(known) = sessions.iter().find(|it| ptr::eq(it.check, check)) {
            return Ok(known.clone());
        }
        let (table, numbers, noted) = Default::default();
        let new = Session { check, writer: check.add_device()?, table, numbers, noted };
        Ok(sessions.push_mut(new.into()).clone())
    }

    /// With the number of the variant.
    fn build(
        &self,
        (gpu, enabled): (&Gpu, &Enabled),
        session: &Session,
        (shader, code): (&Shader, &[u32]),
        (pipeline, place): (Pipeline, Place),
    ) -> Result<(u16, Built), String> {
        let (request, support) = (&session.check.request, &self.support);
        support.allows(place.usage.stage)?;
        let table = session.table.get_or_init(|| self.table(gpu, session)).as_ref()?;
        let consumed = place.consumed();
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((
            shader.id(),
            code,
            pipeline,
            &consumed,
            place.is_robust,
        ));
        let number = {
            let mut numbers = lock(&session.numbers);
            let next = numbers.len() + 1;
            *numbers.entry(key).or_insert(next)
        };
        let variant = u16::try_from(number).map_err(|_| "the device has had 65,535 shaders")?;
        if let Some(order) = request.recording.as_ref().and_then(|it| it.order(shader.id())) {
            let Buffer { address, .. } = table.buffer;
            let recorder = Recorder { address, words: table.buffer.words().len(), variant };
            let (code, layout) = record::instrument(code, pipeline, order, recorder)?;
            return Ok((variant, Built::Recording(code, layout)));
        }
        let check = check::Check {
            faults: request.faults,
            table: table.buffer.address,
            races: self.races(gpu, request.faults.has(Fault::Race) && support.has_wide_atomics),
            variant,
            hang_after: device::hang_after(gpu, request),
            keeps_all_operands: !request.shaders.is_empty(),
            is_robust: place.is_robust.unwrap_or(enabled.feature(Feature::ROBUST_BUFFER_ACCESS)),
            has_votes: support.has_votes(place.usage.stage),
            shared_memory: device::shared_memory(gpu, place.usage.stage),
            consumed: consumed.as_deref(),
        };
        Ok((variant, Built::Checked(check::instrument(code, pipeline, &check)?)))
    }

    fn table(&self, gpu: &Gpu, session: &Session) -> Result<Table, String> {
        let recording = session.check.request.recording.as_ref();
        let bytes = tables::bytes(recording.map_or(table::WORDS, |it| it.words));
        let file = session.writer.create_table(bytes).and_then(|it| MappedFile::new(&it, bytes));
        let file = file.map_err(|why| format!("there is no file for its reports: {why}"))?;
        let backing = match self.support.shares_pages {
            true => Backing::Host(file.words()),
            false => Backing::New(bytes, Property::HOST_CACHED),
        };
        // SAFETY: the table drops its parts in the right order, and `close` drops the table.
        unsafe {
            let buffer = Buffer::new(&self.next, &gpu.physical, backing)
                .map_err(|why| format!("the driver gives no buffer for its reports: VK_{why:?}"))?;
            let extent = if recording.is_some() { tape::used } else { table::used };
            // The marks of earlier checks are still there, and must not seem to be this one's.
            if recording.is_none() {
                buffer.words()[TICKETS].store((lock(&self.sessions).len() as u32) << 27, Relaxed);
            }
            Ok(Table {
                running: Running::start(buffer.words(), &file, extent),
                buffer,
                _file: file,
            })
        }
    }

    fn races(&self, gpu: &Gpu, is_wanted: bool) -> Option<u64> {
        let mut races = is_wanted.then(|| lock(&self.races))?;
        if races.is_none() {
            let backing = Backing::New(RACE_BYTES, Property::DEVICE_LOCAL);
            // SAFETY: `close` drops it.
            *races = unsafe { Buffer::new(&self.next, &gpu.physical, backing) }.ok();
        }
        races.as_ref().map(|it| it.address)
    }

    pub(super) fn close(&self) {
        self.printer.close();
        let (sessions, _races) = (mem::take(&mut *lock(&self.sessions)), lock(&self.races).take());
        for session in sessions {
            if session
                .table
                .get()
                .is_some_and(|it| it.as_ref().is_ok_and(|it| !it.running.has_reports()))
            {
                session.writer.remove_table();
            }
        }
    }
}
