//! One device's pipelines, and the threads that keep them as they are wished.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use spirv::Capability;
use vkmend_formats::live::{Problem, Progress};
use vkmend_passes::PassSet;
use vkmend_spirv::capabilities;

use super::board::{self, Board, Slot};
use super::company::Company;
use super::node::{Key, Node, Variant, Version};
use super::queue::Queue;
use super::recordings::Recordings;
use super::threads::spawn;
use super::wish::{Tracked, Wishes};
use crate::objects::Source;
use crate::process::guard::{guard, lock};
use crate::shader::rewriter::Rewriter;
use crate::vulkan::owned::Next;

/// No lock is held while the driver compiles. A node's state is locked before the queue and the
/// recordings, never after.
pub(super) struct Engine {
    pub rewriter: Arc<Rewriter>,
    pub next: Next,
    pub pipelines: Board,
    pub objects: Board,
    pub recordings: Mutex<Recordings<Arc<Variant>>>,
    pub company: Mutex<Company>,
    pub presents: AtomicU64,
    pub submissions: AtomicU64,
    shaders: Mutex<Shaders>,
    nodes: Mutex<HashMap<Key, Arc<Node>>>,
    /// Goes up once every shader has its new wish.
    generation: AtomicU64,
    queue: Mutex<Queue>,
    builders: Mutex<Vec<JoinHandle<()>>>,
    is_stopped: AtomicBool,
}

struct Shaders {
    wishes: Wishes,
    /// By the address of their source.
    tracked: HashMap<usize, Arc<Tracked>>,
    /// The capabilities of all so far, whose features the program must have turned on.
    declared: HashSet<Capability>,
}

impl Engine {
    pub(super) fn new(rewriter: Arc<Rewriter>, next: Next, wishes: Wishes) -> Self {
        Self {
            rewriter,
            next,
            pipelines: Board::new(),
            objects: Board::new(),
            recordings: Mutex::default(),
            company: Mutex::default(),
            presents: 0.into(),
            submissions: 0.into(),
            shaders: Shaders { wishes, tracked: HashMap::new(), declared: HashSet::new() }.into(),
            nodes: Mutex::default(),
            generation: 1.into(),
            queue: Mutex::default(),
            builders: Mutex::default(),
            is_stopped: false.into(),
        }
    }

    fn board(&self, key: Key) -> &Board {
        match key {
            Key::Pipeline(_) => &self.pipelines,
            Key::Object(_) => &self.objects,
        }
    }

    /// `None` for a library, which is never bound.
    pub(super) fn slot(&self, key: Key) -> Option<&Slot> {
        self.board(key).slot(key.raw())
    }

    fn is_recent(&self, key: Key) -> bool {
        self.slot(key).is_some_and(|slot| self.board(key).is_recent(slot))
    }

    fn is_in_use(&self, node: &Node) -> bool {
        node.was_counted.load(Relaxed) || self.is_recent(node.key)
    }

    pub(super) fn frames(&self) -> u64 {
        Some(self.presents.load(Relaxed))
            .filter(|&it| it > 0)
            .unwrap_or(self.submissions.load(Relaxed))
    }

    pub(super) fn node(&self, key: Key) -> Option<Arc<Node>> {
        lock(&self.nodes).get(&key).cloned()
    }

    pub(super) fn nodes(&self) -> Vec<Arc<Node>> {
        lock(&self.nodes).values().cloned().collect()
    }

    pub(super) fn shaders(&self) -> Vec<Arc<Tracked>> {
        lock(&self.shaders).tracked.values().cloned().collect()
    }

    pub(super) fn wishes(&self) -> Wishes {
        lock(&self.shaders).wishes.clone()
    }

    /// `applied` are the passes that changed it on its way to the application's own object.
    pub(super) fn track(&self, source: &Arc<Source>, applied: PassSet) -> Arc<Tracked> {
        let Shaders { wishes, tracked, declared } = &mut *lock(&self.shaders);
        let new = || {
            declared.extend(capabilities(&source.code));
            let new = Tracked::new(source.clone());
            new.update(wishes, &self.rewriter, declared);
            let mut state = lock(&new.state);
            (state.applied, state.served) = (applied, state.wish.replacement.clone());
            state.refusal.as_ref().inspect(|why| self.rewriter.gpu.settings.warn_once(why));
            drop(state);
            Arc::new(new)
        };
        tracked.entry(Arc::as_ptr(source).addr()).or_insert_with(new).clone()
    }

    /// If the wishes have changed since the start, a new object gets its variant at once, so that a
    /// pipeline that is used only once has it too. That is left to the builders if the application
    /// does not expect to wait, or if it might mean compiling a library.
    pub(super) fn add(self: &Arc<Self>, node: Arc<Node>, may_compile: bool) {
        if node.library.is_none() {
            self.board(node.key).insert(node.key.raw());
        }
        let _replaced = lock(&self.nodes).insert(node.key, node.clone());
        if !node.has(&|shader| lock(&shader.state).may_differ) {
            return;
        }
        if may_compile && (node.libraries.is_empty() || lock(&self.queue).waiting() == 0) {
            self.refresh(&node);
        } else {
            lock(&self.queue).push_urgent(&node);
            self.wake_builders();
        }
    }

    pub(super) fn remove(&self, key: Key) -> Option<Arc<Node>> {
        let node = lock(&self.nodes).remove(&key)?;
        if node.library.is_none() {
            let mut state = lock(&node.state);
            state.is_destroyed = true;
            self.board(key).remove(key.raw());
            lock(&self.queue).swaps.remove(&key);
            // The application has seen to it that nothing in flight uses the object.
            let variant = state.version.variant.take();
            drop(state);
            drop(variant);
        }
        Some(node)
    }

    /// Gives each shader its new wish, and queues the pipelines of those whose wish is another.
    /// Returns whether there are any. One thread calls it at a time.
    pub(super) fn change(self: &Arc<Self>, wishes: Wishes, is_asked_for: bool) -> bool {
        let (mut changed, declared) = {
            let mut shaders = lock(&self.shaders);
            let before = mem::replace(&mut shaders.wishes, wishes.clone());
            let is_concerned = |shader: &&Arc<Tracked>| {
                before.edition != wishes.edition
                    || before.overridden(shader) != wishes.overridden(shader)
            };
            let concerned = shaders.tracked.values().filter(is_concerned);
            (Vec::from_iter(concerned.cloned()), shaders.declared.clone())
        };
        changed.retain(|shader| shader.update(&wishes, &self.rewriter, &declared));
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
        let is_concerned = |node: &&Arc<Node>| node.has(&|it| changed.contains(&Arc::as_ptr(it)));
        let nodes = Vec::from_iter(lock(&self.nodes).values().filter(is_concerned).cloned());
        self.enqueue(&nodes);
        !nodes.is_empty()
    }

    /// Also moves up those that have come into use while they waited.
    fn enqueue(self: &Arc<Self>, nodes: &[Arc<Node>]) {
        let mut queue = lock(&self.queue);
        queue.sort_in(nodes, |node| self.is_in_use(node));
        if queue.waiting() > 0 {
            drop(queue);
            self.wake_builders();
        }
    }

    /// Brings a node and its libraries up to date, and returns its version.
    fn refresh(&self, node: &Node) -> Version {
        let generation = self.generation.load(SeqCst);
        let current = {
            let state = lock(&node.state);
            if state.generation >= generation || state.is_destroyed {
                return state.version.clone();
            }
            state.version.clone()
        };
        let libraries = Vec::from_iter(node.libraries.iter().map(|library| self.refresh(library)));
        let mut problems = Vec::new();
        let rebuilt =
            node.rebuild((&self.rewriter, &self.next), &current, &libraries, &mut problems);
        for problem in problems {
            if lock(&self.queue).problems.insert(problem.clone()) {
                log::warn!("{}", problem.text);
            }
        }

        let mut state = lock(&node.state);
        // Another thread may have been quicker, or have had newer wishes.
        if state.generation < generation && !state.is_destroyed {
            state.generation = generation;
            if let Some(version) = rebuilt.filter(|it| it.fingerprint != state.version.fingerprint)
            {
                let old = mem::replace(&mut state.version, version);
                if let Some(slot) = self.slot(node.key) {
                    let since = mem::replace(&mut state.since, board::now());
                    let swapped = slot.point_to(state.version.raw(node));
                    lock(&self.queue).swaps.insert(node.key, swapped);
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
                let (engine, only_urgent) = (self.clone(), builders.len() >= steady);
                builders.extend(spawn("vkmend-build", move || engine.build(only_urgent)));
            }
        }
        builders.iter().for_each(|builder| builder.thread().unpark());
    }

    fn build(&self, only_urgent: bool) {
        while !self.is_stopped.load(SeqCst) {
            let Some((node, is_urgent)) = lock(&self.queue).start(only_urgent) else {
                thread::park();
                continue;
            };
            guard(|| node.upgrade().map(|node| self.refresh(&node)));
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
        let refusal = |shader: &Arc<Tracked>| {
            let text = lock(&shader.state).refusal.clone()?;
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

    /// Destroys all that is the layer's, once the session has let go of the engine.
    pub(super) fn close(&self) {
        self.stop().into_iter().for_each(|builder| _ = builder.join());
        let recordings = mem::take(&mut *lock(&self.recordings));
        let nodes = mem::take(&mut *lock(&self.nodes));
        drop((recordings, nodes));
    }
}
