//! One device's pipelines, and the threads that keep them as they are asked for.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use vkmend_formats::live::{Problem, Progress};

use super::pipeline::{AppHandle, LivePipeline, Variant, Version};
use super::queue::Queue;
use super::shader::{LiveShader, Requests};
use super::swaps::{Slot, SwapTable};
use crate::commands::{Recordings, clock};
use crate::process::guard::{guard, lock};
use crate::process::threads::spawn;
use crate::shader::Mender;
use crate::shader::seen::Seen;

/// No lock is held while the driver compiles. A pipeline's state is locked before the queue and the
/// recordings, never after.
pub(super) struct Rebuilder {
    pub mender: Arc<Mender>,
    pub pipelines: SwapTable,
    pub objects: SwapTable,
    pub recordings: Mutex<Recordings<Arc<Variant>>>,
    /// The shader objects that were bound together while binds were counted.
    pub groups: Mutex<HashSet<Vec<AppHandle>>>,
    pub presents: AtomicU64,
    pub submissions: AtomicU64,
    shaders: Mutex<Shaders>,
    by_handle: Mutex<HashMap<AppHandle, Arc<LivePipeline>>>,
    /// Goes up once every shader has its new request.
    generation: AtomicU64,
    queue: Mutex<Queue>,
    builders: Mutex<Vec<JoinHandle<()>>>,
    is_stopped: AtomicBool,
}

struct Shaders {
    requests: Requests,
    /// By the address of their source.
    tracked: HashMap<usize, Arc<LiveShader>>,
}

impl Rebuilder {
    pub(super) fn new(mender: Arc<Mender>, requests: Requests) -> Self {
        Self {
            mender,
            pipelines: SwapTable::new(),
            objects: SwapTable::new(),
            recordings: Mutex::default(),
            groups: Mutex::default(),
            presents: 0.into(),
            submissions: 0.into(),
            shaders: Shaders { requests, tracked: HashMap::new() }.into(),
            by_handle: Mutex::default(),
            generation: 1.into(),
            queue: Mutex::default(),
            builders: Mutex::default(),
            is_stopped: false.into(),
        }
    }

    pub(super) fn swaps_of(&self, key: AppHandle) -> &SwapTable {
        match key {
            AppHandle::Pipeline(_) => &self.pipelines,
            AppHandle::Object(_) => &self.objects,
        }
    }

    /// `None` for a library, which is never bound.
    pub(super) fn slot(&self, key: AppHandle) -> Option<&Slot> {
        self.swaps_of(key).slot(key.raw())
    }

    fn is_recent(&self, key: AppHandle) -> bool {
        self.slot(key).is_some_and(|slot| self.swaps_of(key).is_recent(slot))
    }

    fn is_in_use(&self, pipeline: &LivePipeline) -> bool {
        pipeline.was_counted.load(Relaxed) || self.is_recent(pipeline.key)
    }

    pub(super) fn frames(&self) -> u64 {
        Some(self.presents.load(Relaxed))
            .filter(|&it| it > 0)
            .unwrap_or(self.submissions.load(Relaxed))
    }

    pub(super) fn pipeline(&self, key: AppHandle) -> Option<Arc<LivePipeline>> {
        lock(&self.by_handle).get(&key).cloned()
    }

    pub(super) fn pipelines(&self) -> Vec<Arc<LivePipeline>> {
        lock(&self.by_handle).values().cloned().collect()
    }

    pub(super) fn shaders(&self) -> Vec<Arc<LiveShader>> {
        lock(&self.shaders).tracked.values().cloned().collect()
    }

    pub(super) fn requests(&self) -> Requests {
        lock(&self.shaders).requests.clone()
    }

    /// `seen` tells of the application's own object.
    pub(super) fn track(&self, seen: &Seen) -> Option<Arc<LiveShader>> {
        let (source, rewriter) = (seen.source.as_ref()?, &self.mender.rewriter);
        let Shaders { requests, tracked } = &mut *lock(&self.shaders);
        let new = || {
            let new = LiveShader::new(source.clone(), seen);
            new.update(requests, rewriter);
            lock(&new.asked).refusal.as_ref().inspect(|why| rewriter.gpu.settings.warn_once(why));
            Arc::new(new)
        };
        Some(tracked.entry(Arc::as_ptr(source).addr()).or_insert_with(new).clone())
    }

    /// If the requests have changed since the start, a new object gets its variant at once, so that a
    /// pipeline that is used only once has it too. That is left to the builders if the application
    /// does not expect to wait, or if it might mean compiling a library.
    pub(super) fn add(self: &Arc<Self>, pipeline: Arc<LivePipeline>, may_compile: bool) {
        if pipeline.library.is_none() {
            self.swaps_of(pipeline.key).insert(pipeline.key.raw());
        }
        let _replaced = lock(&self.by_handle).insert(pipeline.key, pipeline.clone());
        if !pipeline.has(&|shader| lock(&shader.asked).may_differ) {
            return;
        }
        if may_compile && (pipeline.libraries.is_empty() || lock(&self.queue).waiting() == 0) {
            self.refresh(&pipeline);
        } else {
            lock(&self.queue).push_urgent(&pipeline);
            self.wake_builders();
        }
    }

    pub(super) fn remove(&self, key: AppHandle) -> Option<Arc<LivePipeline>> {
        let pipeline = lock(&self.by_handle).remove(&key)?;
        if pipeline.library.is_none() {
            let mut state = lock(&pipeline.state);
            state.is_destroyed = true;
            self.swaps_of(key).remove(key.raw());
            lock(&self.queue).swaps.remove(&key);
            // The application has seen to it that nothing in flight uses the object.
            let variant = state.version.variant.take();
            drop(state);
            drop(variant);
        }
        Some(pipeline)
    }

    /// Gives each shader its new request, and queues the pipelines of those whose request is another.
    /// Returns whether there are any. One thread calls it at a time.
    pub(super) fn change(self: &Arc<Self>, requests: Requests, is_asked_for: bool) -> bool {
        let mut changed = {
            let mut shaders = lock(&self.shaders);
            let before = mem::replace(&mut shaders.requests, requests.clone());
            let is_concerned = |shader: &&Arc<LiveShader>| {
                before.edition != requests.edition
                    || before.experiment(shader) != requests.experiment(shader)
            };
            let concerned = shaders.tracked.values().filter(is_concerned);
            Vec::from_iter(concerned.cloned())
        };
        changed.retain(|shader| shader.update(&requests, &self.mender.rewriter));
        let changed: HashSet<_> = changed.iter().map(Arc::as_ptr).collect();
        // A dump that grows in the replace folder is no news.
        if changed.is_empty() && !is_asked_for {
            return false;
        }
        {
            let mut queue = lock(&self.queue);
            queue.swaps.clear();
            queue.problems.clear();
        }
        self.generation.fetch_add(1, SeqCst);
        let is_concerned =
            |pipeline: &&Arc<LivePipeline>| pipeline.has(&|it| changed.contains(&Arc::as_ptr(it)));
        let all = Vec::from_iter(lock(&self.by_handle).values().filter(is_concerned).cloned());
        self.enqueue(&all);
        !all.is_empty()
    }

    /// Also moves up those that have come into use while they waited.
    fn enqueue(self: &Arc<Self>, all: &[Arc<LivePipeline>]) {
        let mut queue = lock(&self.queue);
        queue.sort_in(all, |pipeline| self.is_in_use(pipeline));
        if queue.waiting() > 0 {
            drop(queue);
            self.wake_builders();
        }
    }

    /// Brings a pipeline and its libraries up to date, and returns its version.
    fn refresh(&self, pipeline: &LivePipeline) -> Version {
        let generation = self.generation.load(SeqCst);
        let current = {
            let state = lock(&pipeline.state);
            if state.generation >= generation || state.is_destroyed {
                return state.version.clone();
            }
            state.version.clone()
        };
        let libraries =
            Vec::from_iter(pipeline.libraries.iter().map(|library| self.refresh(library)));
        let problems = RefCell::default();
        let rebuilt = pipeline.rebuild(&self.mender, &current, &libraries, &problems);
        for problem in problems.into_inner() {
            if lock(&self.queue).problems.insert(problem.clone()) {
                log::warn!("{}", problem.text);
            }
        }

        let mut state = lock(&pipeline.state);
        // Another thread may have been quicker, or have had newer requests.
        if state.generation < generation && !state.is_destroyed {
            state.generation = generation;
            if let Some(version) = rebuilt.filter(|it| it.fingerprint != state.version.fingerprint)
            {
                let old = mem::replace(&mut state.version, version);
                if let Some(slot) = self.slot(pipeline.key) {
                    let since = mem::replace(&mut state.since, clock::now());
                    let swapped = slot.point_to(state.version.raw(pipeline));
                    lock(&self.queue).swaps.insert(pipeline.key, swapped);
                    if let Some(variant) = old.variant {
                        lock(&self.recordings).retire(variant, since..swapped);
                    }
                }
            }
        }
        state.version.clone()
    }

    /// They start when there is first work, and leave half of the cores to the program. With only
    /// two or three, a second one helps with what is in use, for which the user is waiting.
    fn wake_builders(self: &Arc<Self>) {
        const MOST: usize = 4;
        let mut builders = lock(&self.builders);
        if builders.is_empty() && !self.is_stopped.load(SeqCst) {
            let cores = thread::available_parallelism().map_or(1, usize::from);
            let steady = (cores / 2).clamp(1, MOST);
            for _ in 0..steady.max(cores.min(2)) {
                let (rebuilder, only_urgent) = (self.clone(), builders.len() >= steady);
                builders.extend(spawn("vkmend-build", move || rebuilder.build(only_urgent)));
            }
        }
        builders.iter().for_each(|builder| builder.thread().unpark());
    }

    fn build(&self, only_urgent: bool) {
        while !self.is_stopped.load(SeqCst) {
            let Some((pipeline, is_urgent)) = lock(&self.queue).start(only_urgent) else {
                thread::park();
                continue;
            };
            guard(|| pipeline.upgrade().map(|pipeline| self.refresh(&pipeline)));
            lock(&self.queue).finish(is_urgent);
        }
    }

    /// What needs doing now and then.
    pub(super) fn tidy(self: &Arc<Self>) {
        self.enqueue(&[]);
        let free = lock(&self.recordings).sweep();
        drop(free);
        lock(&self.shaders).tracked.retain(|_, shader| Arc::strong_count(shader) > 1);
    }

    /// The reasons why replacements are not used.
    pub(super) fn refusals(&self) -> BTreeSet<Problem> {
        let refusal = |shader: &Arc<LiveShader>| {
            let text = lock(&shader.asked).refusal.clone()?;
            Some(Problem { shader: Some(shader.source.id), text, is_partial: false })
        };
        self.shaders().iter().filter_map(refusal).collect()
    }

    pub(super) fn add_progress(&self, all: &mut Progress) {
        let queue = lock(&self.queue);
        all.waiting += queue.waiting();
        all.waiting_in_use += queue.urgent();
        all.swapped += queue.swaps.len();
        for (&key, &since) in &queue.swaps {
            let is_bound = self.slot(key).is_some_and(|slot| slot.is_bound_since(since));
            all.bound += usize::from(is_bound);
            all.awaited += usize::from(!is_bound && self.is_recent(key));
        }
        all.frames += self.frames();
        all.problems.extend(queue.problems.iter().cloned());
    }

    /// Has the builders end after the compiles that they are in.
    pub(super) fn stop(&self) -> Vec<JoinHandle<()>> {
        self.is_stopped.store(true, SeqCst);
        let builders = mem::take(&mut *lock(&self.builders));
        builders.iter().for_each(|builder| builder.thread().unpark());
        builders
    }

    /// Destroys all that is the layer's, once the session has let go of the rebuilder.
    pub(super) fn close(&self) {
        self.stop().into_iter().for_each(|builder| _ = builder.join());
        let recordings = mem::take(&mut *lock(&self.recordings));
        let all = mem::take(&mut *lock(&self.by_handle));
        drop((recordings, all));
    }
}
