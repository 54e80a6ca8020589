//! Collecting one pass's edits.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;
use spirv::{Capability, Decoration};

use super::declarations::Remembered;
use super::edit::{Edit, Reshaping, Turn};
use super::grammar::Shape;
use super::*;

/// Where a module keeps what a pass may add to it.
#[derive(Clone, Copy)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    Names,
    Annotations,
    /// Types, constants and global variables. Additions follow all that the module has.
    Declarations,
    Functions,
}

/// What an editor's pass was asked to do.
#[derive(Clone, Copy, Default)]
pub struct Task<'a> {
    pub watch: Watch,
    /// Of the pass's parameter.
    pub value: u32,
    /// The instructions that it was given.
    pub names: &'a [&'a str],
    pub context: crate::Context<'a>,
}

pub(super) type Step = Box<dyn FnOnce(&mut Editor) -> Result<()>>;

pub struct Editor<'m> {
    pub module: &'m Module<'m>,
    pub task: Task<'m>,
    pub(super) code: Vec<u32>,
    pub(super) edits: Vec<Edit>,
    pub(super) additions: [Vec<u32>; 7],
    /// New variables, by the offset of their function's first instruction.
    pub(super) locals: BTreeMap<usize, Vec<u32>>,
    /// Additions to interfaces, by the offset of their entry point.
    pub(super) listed: BTreeMap<usize, Vec<Id>>,
    pub(super) reshaped: Vec<Reshaping>,
    pub(super) later_steps: Vec<Step>,
    pub(super) next_id: Id,
    pub(super) sites: usize,
    pub left_out: Vec<String>,
    /// The edits stand, but the pass wants another turn once the pipeline is known.
    pub awaits_pipeline: bool,
    /// By id: the one that gets its decorations instead.
    pub(super) moved: BTreeMap<Id, Option<Id>>,
    overlong_instruction: bool,
    /// By [`Type::ordinal`]; 0 where not yet known.
    types: [Id; Type::COUNT],
    declared: Remembered,
    relaxed: Option<FxHashSet<Id>>,
    glsl_import: Option<Id>,
}

impl<'m> Editor<'m> {
    pub fn new(module: &'m Module<'m>, task: Task<'m>) -> Self {
        Self {
            module,
            task,
            code: Vec::new(),
            edits: Vec::new(),
            additions: Default::default(),
            locals: BTreeMap::new(),
            listed: BTreeMap::new(),
            reshaped: Vec::new(),
            next_id: module.bound(),
            sites: 0,
            left_out: Vec::new(),
            awaits_pipeline: false,
            moved: BTreeMap::new(),
            overlong_instruction: false,
            types: [0; Type::COUNT],
            declared: Remembered::default(),
            relaxed: None,
            glsl_import: None,
            later_steps: Vec::new(),
        }
    }

    /// Offers `build` each watched operation whose result is a scalar or vector, with that type, and
    /// computes the result with what it returns. To leave one alone, it emits nothing and returns `None`.
    pub fn lower(
        &mut self,
        mut build: impl FnMut(&mut Builder, &Operation, Type) -> Result<Option<Value>>,
    ) -> Result<()> {
        let (module, watch) = (self.module, self.task.watch);
        for operation in module.operations().filter(|it| watch.has(it.operator)) {
            let Some(ty) = module.simple_type(operation.type_id)? else { continue };
            let mut outcome = Ok(());
            self.try_replace(&operation, |b| {
                build(b, &operation, ty).unwrap_or_else(|error| {
                    outcome = Err(error);
                    None
                })
            })?;
            outcome?;
        }
        Ok(())
    }

    /// As [`Self::replace`], unless `build` emits nothing and returns `None`. Says whether it did.
    #[inline]
    pub fn try_replace(
        &mut self,
        operation: &Operation,
        build: impl FnOnce(&mut Builder) -> Option<Value>,
    ) -> Result<bool> {
        let (words, start) = (operation.instruction, self.code.len());
        let mut b = Builder::new(self, Some(words.offset));
        let Some(value) = build(&mut b) else { return Ok(false) };
        b.name_result(value, operation);
        self.note_edit(words.offset..words.end(), start, Turn::AsMade);
        self.count_site().map(|()| true)
    }

    /// Computes the result of `operation` with other code, and counts a site.
    pub fn replace(
        &mut self,
        operation: &Operation,
        build: impl FnOnce(&mut Builder) -> Value,
    ) -> Result<()> {
        self.rewrite(operation.instruction, |b| {
            let value = build(b);
            b.name_result(value, operation);
        })
    }

    /// As [`Self::replace`], for an operation whose result is a struct of two.
    pub fn replace_pair(
        &mut self,
        operation: &Operation,
        build: impl FnOnce(&mut Builder) -> [Value; 2],
    ) -> Result<()> {
        self.rewrite(operation.instruction, |b| {
            let [first, second] = build(b);
            let operands = [operation.type_id, operation.result, first.id, second.id];
            b.instruction(Op::CompositeConstruct, &operands);
        })
    }

    /// Puts other code where `instruction` stands. At most once for each instruction.
    pub fn substitute<T>(
        &mut self,
        instruction: Instruction,
        build: impl FnOnce(&mut Builder) -> T,
    ) -> T {
        self.edit(instruction.offset..instruction.end(), build)
    }

    /// As [`Self::substitute`], and counts a site.
    pub fn rewrite(&mut self, old: Instruction, build: impl FnOnce(&mut Builder)) -> Result<()> {
        self.substitute(old, build);
        self.count_site()
    }

    pub fn remove(&mut self, instruction: Instruction) {
        self.substitute(instruction, |_| {});
    }

    /// Adds code at an instruction's `offset` or `end()`, after any added there already.
    pub fn insert<T>(&mut self, offset: usize, build: impl FnOnce(&mut Builder) -> T) -> T {
        self.edit(offset..offset, build)
    }

    /// As [`Self::insert`], but ahead of what that adds.
    pub(super) fn insert_first(&mut self, offset: usize, build: impl FnOnce(&mut Builder)) {
        let start = self.code.len();
        build(&mut Builder::new(self, Some(offset)));
        self.note_edit(offset..offset, start, Turn::First);
    }

    /// Puts other code in place of whole instructions. `build` starts no other edit.
    pub fn edit<T>(&mut self, removed: Range<usize>, build: impl FnOnce(&mut Builder) -> T) -> T {
        self.code.reserve(256);
        let start = self.code.len();
        let result = build(&mut Builder::new(self, Some(removed.start)));
        if !removed.is_empty() || self.code.len() > start {
            self.note_edit(removed, start, Turn::AsMade);
        }
        result
    }

    fn note_edit(&mut self, removed: Range<usize>, start: usize, turn: Turn) {
        let removed = removed.start as u32..removed.end as u32;
        self.edits.push(Edit { removed, added: start as u32..self.code.len() as u32, turn });
    }

    /// Adds what `build` emits to `section`. It may be called in the middle of an edit.
    pub(super) fn build_in<T>(
        &mut self,
        section: Section,
        build: impl FnOnce(&mut Builder) -> T,
    ) -> T {
        let outer = std::mem::take(&mut self.code);
        let result = build(&mut Builder::new(self, None));
        self.additions[section as usize].append(&mut std::mem::replace(&mut self.code, outer));
        result
    }

    /// Adds a variable's instruction to the start of `function`.
    pub fn add_local(&mut self, function: &Function, op: Op, parts: &[&[u32]]) -> Result<()> {
        let start = self.module.bodies()?.blocks[function.blocks.start].body;
        self.overlong_instruction |= !encode(self.locals.entry(start).or_default(), op, parts);
        Ok(())
    }

    /// Adds `variable` to the interface of `entry`, which does not have it.
    pub fn list(&mut self, entry: &Entry, variable: Id) {
        self.listed.entry(entry.instruction.offset).or_default().push(variable);
    }

    /// How the pipeline uses the module. A pass asks once it knows that it has work to do, since
    /// the layer then keeps the module's code, and runs the pass again for each pipeline.
    pub fn pipeline(&self) -> Result<crate::Pipeline<'m>> {
        self.task.context.pipeline.ok_or(Error::AwaitsPipeline)
    }

    /// Runs `step` on the module as the edits before it leave it. No instruction is watched there.
    pub fn then(&mut self, step: impl FnOnce(&mut Editor) -> Result<()> + 'static) {
        self.later_steps.push(Box::new(step));
    }

    /// Takes `steps` in turn, each as [`Self::then`] would. Those that edit nothing share one [`Flow`].
    pub fn in_steps(
        &mut self,
        mut steps: &'static [fn(&mut Editor, &Flow) -> Result<()>],
    ) -> Result<()> {
        let flow = Flow::of(self.module)?;
        while let [step, later @ ..] = steps {
            step(self, &flow)?;
            steps = later;
            if !self.edits.is_empty() && !later.is_empty() {
                self.then(move |editor| editor.in_steps(later));
                break;
            }
        }
        Ok(())
    }

    /// As [`Self::then`], where the steps before only prepare for this one. If it counts no site,
    /// their edits are dropped.
    pub fn then_or_undo(&mut self, step: fn(&mut Editor) -> Result<()>) {
        self.then(move |editor| {
            editor.sites = 0;
            step(editor)?;
            if editor.sites == 0 { Err(Error::Needless) } else { Ok(()) }
        });
    }

    /// Counts one mended place, for the log. Fails once the output is bound to be past a limit.
    pub fn count_site(&mut self) -> Result<()> {
        self.sites += 1;
        self.check_size()
    }

    pub fn check_size(&self) -> Result<()> {
        self.check_limits(self.code.len())
    }

    /// Says why a part of the pass's work is not done. The rest of its edits stand.
    pub fn leave_out(&mut self, why: String) {
        self.left_out.push(why);
    }

    pub(super) fn check_limits(&self, words: usize) -> Result<()> {
        if self.next_id > MAX_BOUND {
            Err(Error::unsupported("the output would pass SPIR-V's id bound"))
        } else if words > MAX_WORDS {
            Err(Error::unsupported("the output would pass the limit on a module's size"))
        } else if self.overlong_instruction {
            Err(Error::unsupported("an instruction would pass SPIR-V's limit on its length"))
        } else {
            Ok(())
        }
    }

    pub fn fresh_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn fresh_ids<const N: usize>(&mut self) -> [Id; N] {
        std::array::from_fn(|_| self.fresh_id())
    }

    #[inline(always)]
    pub(super) fn emit(&mut self, op: Op, parts: &[&[u32]]) {
        self.overlong_instruction |= !encode(&mut self.code, op, parts);
    }

    /// Adds an instruction whose operands are `parts`, joined.
    pub fn add(&mut self, section: Section, op: Op, parts: &[&[u32]]) {
        self.overlong_instruction |= !encode(&mut self.additions[section as usize], op, parts);
    }

    pub fn require(&mut self, capability: Capability) {
        self.add_once(Section::Capabilities, Op::Capability, &[capability as u32]);
    }

    /// Declares one of the capabilities in the pass's needs. Fails if its feature is not on.
    pub fn require_feature(&mut self, capability: Capability) -> Result<()> {
        if !self.task.context.capabilities.contains(&capability)
            && !self.module.declares(capability)
        {
            return Err(Error::unsupported(format!(
                "it needs the device's feature for {capability:?}"
            )));
        }
        self.require(capability);
        Ok(())
    }

    pub fn require_extension(&mut self, name: &str) {
        self.add_once(Section::Extensions, Op::Extension, &encode_string(name));
    }

    fn add_once(&mut self, section: Section, op: Op, operands: &[u32]) {
        let added = &self.additions[section as usize];
        let added = Instruction::all_within(added, 0..added.len());
        let own = self.module.globals().take_while(|it| !it.is(Op::MemoryModel));
        if !own.chain(added).any(|it| it.is(op) && it.operands() == operands) {
            self.add(section, op, &[operands]);
        }
    }

    pub(super) fn glsl_import(&mut self) -> Id {
        if let Some(id) = self.glsl_import.or(self.module.glsl_imports().first().copied()) {
            return id;
        }
        let id = self.fresh_id();
        self.add(Section::Imports, Op::ExtInstImport, &[&[id], &encode_string("GLSL.std.450")]);
        *self.glsl_import.insert(id)
    }

    /// Adds a type, constant or global variable. `operands` leave out the result id.
    pub fn declare_new(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        let typed = Shape::of(op as u32) == Shape::TypedResult;
        let (before, after) = operands.split_at(operands.len().min(typed.into()));
        self.add(Section::Declarations, op, &[before, &[id], after]);
        id
    }

    /// Finds a type or constant, or adds it once. `operands` leave out the result id.
    pub fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        if let Some(id) = self.declared.get(op, operands) {
            return id;
        }
        // A relaxed constant would let the driver cut it.
        let own = (self.module.declaration(op, operands))
            .filter(|id| op.is_type() || !self.relaxed().contains(id));
        let id = own.unwrap_or_else(|| self.declare_new(op, operands));
        self.declared.insert(op, operands, id);
        id
    }

    pub fn type_id(&mut self, ty: Type) -> Id {
        if self.types[ty.ordinal()] == 0 {
            self.types[ty.ordinal()] = self.declare_type(ty);
        }
        self.types[ty.ordinal()]
    }

    fn declare_type(&mut self, ty: Type) -> Id {
        match ty.kind {
            _ if ty.lanes > 1 => {
                let lane = self.type_id(ty.scalar());
                self.declare(Op::TypeVector, &[lane, ty.lanes.into()])
            }
            Kind::Bool => self.declare(Op::TypeBool, &[]),
            Kind::Unsigned => self.declare(Op::TypeInt, &[ty.bits, 0]),
            Kind::Signed => self.declare(Op::TypeInt, &[ty.bits, 1]),
            Kind::Float => self.declare(Op::TypeFloat, &[ty.bits]),
        }
    }

    pub(super) fn relaxed(&mut self) -> &FxHashSet<Id> {
        self.relaxed.get_or_insert_with(|| self.module.decorated_with(Decoration::RelaxedPrecision))
    }
}
