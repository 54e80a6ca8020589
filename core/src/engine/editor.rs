//! Collecting one pass's edits, and splicing them in.

use std::ops::Range;

use rustc_hash::FxHashSet;
use spirv::{Capability, Decoration, StorageClass};

use super::declarations::Declarations;
use super::grammar::Shape;
use super::*;

/// Where a module keeps what a pass may add to it.
#[derive(Clone, Copy)]
pub(crate) enum Section {
    Capabilities,
    Extensions,
    Imports,
    Annotations,
    /// Types, constants and global variables. Additions follow all that the module has.
    Declarations,
}

/// `removed` of the module gives way to `added` of the editor's code.
struct Edit {
    removed: Range<u32>,
    added: Range<u32>,
}

/// What an editor's pass was asked to do.
#[derive(Clone, Copy, Default)]
#[allow(dead_code)]
pub(crate) struct Task<'a> {
    pub(crate) watch: Watch,
    /// Of the pass's parameter.
    pub(crate) value: u32,
    pub(crate) context: crate::Context<'a>,
}

type Step = Box<dyn FnOnce(&mut Editor) -> Result<()>>;

pub(crate) struct Editor<'m> {
    pub(crate) module: &'m Module<'m>,
    pub(crate) task: Task<'m>,
    pub(super) code: Vec<u32>,
    edits: Vec<Edit>,
    additions: [Vec<u32>; 5],
    next_id: Id,
    sites: usize,
    overlong_instruction: bool,
    /// By [`Type::ordinal`]; 0 where not yet known.
    types: [Id; Type::COUNT],
    declarations: Option<Declarations<'m>>,
    relaxed: Option<FxHashSet<Id>>,
    glsl_import: Option<Id>,
    later_steps: Vec<Step>,
}

impl<'m> Editor<'m> {
    pub(crate) fn new(module: &'m Module<'m>, task: Task<'m>) -> Self {
        Self {
            module,
            task,
            code: Vec::new(),
            edits: Vec::new(),
            additions: Default::default(),
            next_id: module.bound(),
            sites: 0,
            overlong_instruction: false,
            types: [0; Type::COUNT],
            declarations: None,
            relaxed: None,
            glsl_import: None,
            later_steps: Vec::new(),
        }
    }

    /// Computes the result of `operation` with other code, and counts a site.
    pub(crate) fn replace(
        &mut self,
        operation: &Operation,
        build: impl FnOnce(&mut Builder) -> Value,
    ) -> Result<()> {
        // Relaxing the last instruction would let the driver cut its operands too.
        let relaxed = self.relaxed().contains(&operation.result);
        self.substitute(operation.instruction, |b| {
            let value = build(b);
            b.name_result(value, operation, !relaxed);
        });
        self.count_site()
    }

    /// As [`Self::replace`], for an operation whose result is a struct of two.
    pub(crate) fn replace_pair(
        &mut self,
        operation: &Operation,
        build: impl FnOnce(&mut Builder) -> [Value; 2],
    ) -> Result<()> {
        self.substitute(operation.instruction, |b| {
            let [first, second] = build(b);
            let operands = [operation.type_id, operation.result, first.id, second.id];
            b.instruction(Op::CompositeConstruct, &operands);
        });
        self.count_site()
    }

    /// Puts other code where `instruction` stands. At most once for each instruction.
    pub(crate) fn substitute(
        &mut self,
        instruction: Instruction,
        build: impl FnOnce(&mut Builder),
    ) {
        self.edit(instruction.offset..instruction.end(), build);
    }

    pub(crate) fn remove(&mut self, instruction: Instruction) {
        self.substitute(instruction, |_| {});
    }

    /// Adds code at an instruction's `offset` or `end()`, after any added there already.
    pub(crate) fn insert(&mut self, offset: usize, build: impl FnOnce(&mut Builder)) {
        self.edit(offset..offset, build);
    }

    fn edit(&mut self, removed: Range<usize>, build: impl FnOnce(&mut Builder)) {
        self.code.reserve(256);
        let start = self.code.len() as u32;
        build(&mut Builder::new(self));
        let removed = removed.start as u32..removed.end as u32;
        self.edits.push(Edit { removed, added: start..self.code.len() as u32 });
    }

    /// Runs `step` on the module as the edits before it leave it. No instruction is watched there.
    pub(crate) fn then(&mut self, step: impl FnOnce(&mut Editor) -> Result<()> + 'static) {
        self.later_steps.push(Box::new(step));
    }

    /// Counts one mended place, for the log. Fails once the output is bound to be past a limit.
    pub(crate) fn count_site(&mut self) -> Result<()> {
        self.sites += 1;
        self.check_limits(self.code.len())
    }

    fn check_limits(&self, words: usize) -> Result<()> {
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

    pub(crate) fn fresh_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    #[inline(always)]
    pub(super) fn emit(&mut self, op: Op, parts: &[&[u32]]) {
        self.overlong_instruction |= !encode(&mut self.code, op, parts);
    }

    /// Adds an instruction whose operands are `parts`, joined.
    pub(crate) fn add(&mut self, section: Section, op: Op, parts: &[&[u32]]) {
        self.overlong_instruction |= !encode(&mut self.additions[section as usize], op, parts);
    }

    pub(crate) fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.add(Section::Annotations, Op::Decorate, &[&[id, decoration as u32], operands]);
    }

    pub(crate) fn decorate_member(
        &mut self,
        id: Id,
        member: u32,
        decoration: Decoration,
        operands: &[u32],
    ) {
        let head = [id, member, decoration as u32];
        self.add(Section::Annotations, Op::MemberDecorate, &[&head, operands]);
    }

    pub(crate) fn require(&mut self, capability: Capability) {
        self.add_once(Section::Capabilities, Op::Capability, &[capability as u32]);
    }

    pub(crate) fn require_extension(&mut self, name: &str) {
        self.add_once(Section::Extensions, Op::Extension, &encode_string(name));
    }

    fn add_once(&mut self, section: Section, op: Op, operands: &[u32]) {
        let added = &self.additions[section as usize];
        let added = std::iter::successors(Instruction::at(added, 0), |last| {
            Instruction::at(added, last.end())
        });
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
    pub(crate) fn declare_new(&mut self, op: Op, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        let typed = Shape::of(op as u32) == Shape::TypedResult;
        let (before, after) = operands.split_at(operands.len().min(typed.into()));
        self.add(Section::Declarations, op, &[before, &[id], after]);
        id
    }

    /// Finds a type or constant, or adds it once. `operands` leave out the result id.
    pub(crate) fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        let declarations = self.declarations.get_or_insert_with(|| Declarations::of(self.module));
        if let Some(id) = declarations.remembered(op, operands) {
            return id;
        }
        // A relaxed constant would let the driver cut it.
        let own = declarations
            .find(op, operands)
            .filter(|id| op.is_type() || !self.relaxed().contains(id));
        let id = own.unwrap_or_else(|| self.declare_new(op, operands));
        if let Some(declarations) = &mut self.declarations {
            declarations.remember(op, operands, id);
        }
        id
    }

    /// Adds a variable. Listing it in an entry point is up to the caller.
    pub(crate) fn global_variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let pointer = self.declare(Op::TypePointer, &[class as u32, pointee]);
        self.declare_new(Op::Variable, &[pointer, class as u32])
    }

    pub(crate) fn type_id(&mut self, ty: Type) -> Id {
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

    fn relaxed(&mut self) -> &FxHashSet<Id> {
        self.relaxed.get_or_insert_with(|| self.module.decorated_with(Decoration::RelaxedPrecision))
    }

    /// The edited module and how many sites were counted, or `None` if nothing was edited.
    pub(crate) fn finish(mut self) -> Result<Option<(Vec<u32>, usize)>> {
        let (original, steps) = (self.module, std::mem::take(&mut self.later_steps));
        let task = self.task;
        let mut output = self.splice()?;
        if !steps.is_empty() {
            original.check()?;
        }
        for step in steps {
            let (code, sites) = output.as_ref().map_or((original.code(), 0), |(it, n)| (it, *n));
            let run = || {
                let module = Module::new(code)?;
                let mut editor = Editor { sites, ..Editor::new(&module, task) };
                step(&mut editor)?;
                editor.finish()
            };
            output = match run() {
                // Its offset is in code that the caller has never seen.
                Err(Error::Damaged(damage)) if output.is_some() => {
                    return Err(Error::unsupported(damage.cause().to_string()));
                }
                result => result?.or(output),
            };
        }
        Ok(output)
    }

    fn splice(mut self) -> Result<Option<(Vec<u32>, usize)>> {
        if self.edits.is_empty() && self.additions.iter().all(Vec::is_empty) {
            return Ok(None);
        }
        let mut edits = self.place_additions()?;
        edits.append(&mut self.edits);
        // Stable, so that insertions at one place keep their order, ahead of a removal there.
        edits.sort_by_key(|edit| (edit.removed.start, edit.removed.end));
        if edits.windows(2).any(|it| it[0].removed.end > it[1].removed.start) {
            return Err(Error::unsupported("two edits fall on one instruction"));
        }

        let input = self.module.code();
        let removed: usize = edits.iter().map(|edit| edit.removed.len()).sum();
        let length = input.len() + self.code.len() - removed;
        self.check_limits(length)?;
        let mut output = Vec::with_capacity(length);
        let mut copied = 0;
        for Edit { removed, added } in edits {
            output.extend_from_slice(&input[copied..removed.start as usize]);
            output.extend_from_slice(&self.code[added.start as usize..added.end as usize]);
            copied = removed.end as usize;
        }
        output.extend_from_slice(&input[copied..]);
        output[3] = self.next_id;
        Ok(Some((output, self.sites)))
    }

    fn place_additions(&mut self) -> Result<Vec<Edit>> {
        use Section::{Annotations, Capabilities, Extensions, Imports};
        let module = self.module;
        let after = |last: Option<Instruction>| last.map_or(HEADER_WORDS, Instruction::end);
        let mut edits = Vec::with_capacity(self.edits.len() + self.additions.len());
        for section in [Capabilities, Extensions, Imports, Annotations, Section::Declarations] {
            let words = &self.additions[section as usize];
            let offset = match section {
                _ if words.is_empty() => continue,
                Capabilities | Extensions => {
                    after(module.globals().take_while(|it| it.is(Op::Capability)).last())
                }
                Imports => module.memory_model()?.offset,
                // Unknown instructions at the preamble's end may be types.
                Annotations => after(module.preamble().filter(|it| it.op().is_some()).last()),
                Section::Declarations => module.functions_offset(),
            } as u32;
            let start = self.code.len() as u32;
            self.code.extend_from_slice(words);
            edits.push(Edit { removed: offset..offset, added: start..self.code.len() as u32 });
        }
        Ok(edits)
    }
}
