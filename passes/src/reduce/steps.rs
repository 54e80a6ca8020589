//! The ways in which a shader can be made smaller. None needs to keep its meaning.

use super::excise::{excise, is_own, statements};
use super::{Brief, Specimen};
use crate::invocation::raw_lanes;
use crate::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    /// Names, debug information, and other entry points.
    Strip,
    Excise {
        first_own: Id,
    },
    SkipLoop,
    /// Its body runs once.
    Unloop,
    /// A branch always goes to its first target, or to its last.
    Decide(bool),
    /// A store, a call or an atomic goes.
    Drop,
    /// A load gives what was last stored through its pointer.
    Forward,
    /// A value becomes its first operand of the same type, or its last.
    Bypass(bool),
    /// A value becomes the latest before it of the same type.
    Repeat,
    Fix,
    /// A constant becomes the first of its type.
    Unify,
    /// A capability, an extension, a mode or a decoration goes.
    Undeclare,
}

impl Step {
    pub(super) const OF_CONTROL: [Self; 4] =
        [Self::SkipLoop, Self::Unloop, Self::Decide(true), Self::Decide(false)];
    pub(super) const OF_VALUES: [Self; 6] = [
        Self::Drop,
        Self::Forward,
        Self::Bypass(true),
        Self::Bypass(false),
        Self::Fix,
        Self::Repeat,
    ];

    pub(super) fn may_grow(self) -> bool {
        matches!(self, Self::Excise { .. })
    }

    /// The offsets of the instructions at which it can be taken.
    pub(super) fn sites(self, code: &[u32], brief: &Brief) -> Result<Vec<usize>> {
        let module = Module::new(code)?;
        let flow = Flow::of(&module)?;
        let (blocks, all) =
            (flow.order().iter().copied(), module.globals().chain(module.functions()));
        let is_other =
            |it: &Entry| brief.pipeline.entry.is_some_and(|own| own != (it.stage, it.name));
        let others =
            Vec::from_iter(module.entries()?.into_iter().filter(is_other).map(|it| it.instruction));
        let found: Vec<_> = match self {
            Self::Strip => {
                // They use each other, so they go together.
                return Ok(Vec::from_iter(
                    all.filter(|&it| is_remark(&module, it))
                        .take(1)
                        .chain(others)
                        .map(|it| it.offset),
                ));
            }
            Self::Unify => all.filter(|&it| first_like(&module, it).is_some()).collect(),
            Self::Undeclare => all.filter(|&it| is_optional(it)).collect(),
            Self::Excise { first_own } => {
                statements(&module)?.filter(|&it| !is_own(it, first_own)).collect()
            }
            Self::SkipLoop | Self::Unloop => blocks
                .filter(|&it| flow[it].continue_target.is_some())
                .map(|it| flow.terminator(it))
                .collect(),
            Self::Decide(_) => {
                let decides =
                    |&it: &usize| flow[it].merge.is_some() && flow[it].continue_target.is_none();
                blocks.filter(decides).map(|it| flow.terminator(it)).collect()
            }
            Self::Drop => {
                statements(&module)?.filter(|&it| super::tidy::has_effect(&module, it)).collect()
            }
            Self::Fix => values(&module)
                .filter(|it| matches!(module.simple_type(it.type_id), Ok(Some(_))))
                .map(|it| it.instruction)
                .collect(),
            Self::Forward | Self::Bypass(_) | Self::Repeat => values(&module)
                .filter(|it| self.stand_in(&flow, it).is_some())
                .map(|it| it.instruction)
                .collect(),
        };
        Ok(found.iter().map(|it| it.offset).collect())
    }

    pub(super) fn take(
        self,
        old: &Specimen,
        sites: &[usize],
        brief: &Brief,
    ) -> Result<Option<Specimen>> {
        if let Self::Excise { first_own } = self {
            return excise(old, sites, first_own, brief);
        }
        let module = Module::new(&old.code)?;
        if self == Self::Unify {
            let pair =
                |&site: &usize| module.at(site).result().zip(first_like(&module, module.at(site)));
            let code = crate::straighten::rewritten(
                &module,
                &sites.iter().filter_map(pair).collect(),
                &<_>::default(),
            );
            return Ok(Some(Specimen { code, inputs: old.inputs.clone() }));
        }
        let flow = Flow::of(&module)?;
        let code = module.edited(|editor| {
            sites.iter().try_for_each(|&it| self.edit(editor, &flow, module.at(it), brief))?;
            editor.count_site()
        })?;
        Ok(code.map(|code| Specimen { code, inputs: old.inputs.clone() }))
    }

    fn edit(
        self,
        editor: &mut Editor,
        flow: &Flow,
        site: Instruction,
        brief: &Brief,
    ) -> Result<()> {
        let (module, block) = (flow.module, flow.bodies.block_at(site.offset));
        let merge = block.and_then(|it| flow[it].merge);
        match (self, block.zip(merge), module.operation(site)) {
            (Self::Strip, ..) if is_remark(module, site) => {
                let all = module.globals().chain(module.functions());
                all.filter(|&it| is_remark(module, it)).for_each(|it| editor.remove(it));
            }
            (Self::SkipLoop, Some((header, merge)), _) => redirect(editor, flow, header, merge),
            (Self::Unloop, Some((header, merge)), _) => unloop(editor, flow, header, merge),
            (Self::Decide(is_first), Some((header, _)), _) => {
                let targets = flow.successors(header);
                let target = if is_first { targets.first() } else { targets.last() };
                target.inspect(|&&it| redirect(editor, flow, header, it));
            }
            (_, _, Some(operation)) => {
                let (stand_in, ty) =
                    (self.stand_in(flow, &operation), module.simple_type(operation.type_id)?);
                let is_void = module.definition(operation.type_id)?.is(Op::TypeVoid);
                editor.substitute(site, |b| {
                    let value = match (stand_in, ty) {
                        _ if is_void => return,
                        (Some(id), _) => id,
                        (_, Some(ty)) => constant(b, ty, brief.known.history(operation.result)),
                        _ => b.editor.declare(Op::ConstantNull, &[operation.type_id]),
                    };
                    b.instruction(Op::CopyObject, &[operation.type_id, operation.result, value]);
                });
            }
            _ => editor.remove(site),
        }
        Ok(())
    }

    fn stand_in(self, flow: &Flow, operation: &Operation) -> Option<Id> {
        let (module, site) = (flow.module, operation.instruction);
        let block = flow.bodies.block_at(site.offset)?;
        let fits = |id: &Id| {
            module.origin(*id).ok().flatten().is_some_and(|it| {
                it.type_id == operation.type_id && !it.instruction.is(Op::Function)
            })
        };
        let before = |block: usize| {
            module.within(flow.block(block).start..flow.block(block).tail.min(site.offset))
        };
        match self {
            Self::Bypass(is_first) if !site.is(Op::Phi) => {
                let mut alike = module.possible_uses(site).into_iter().map(|it| it.1).filter(fits);
                if is_first { alike.next() } else { alike.skip(1).last() }
            }
            Self::Repeat => before(block).filter_map(Instruction::result).filter(fits).last(),
            Self::Forward if site.is(Op::Load) => {
                let up = |&it: &usize| Some(flow.dominator(it)).filter(|&above| above < it);
                std::iter::successors(Some(block), up).find_map(|it| {
                    let stores =
                        before(it).filter(|it| it.is(Op::Store)).filter_map(|it| it.take().ok());
                    stores
                        .filter(|[pointer, _]| operation.arguments.first() == Some(pointer))
                        .last()
                        .map(|it| it[1])
                })
            }
            _ => None,
        }
    }
}

fn values<'m>(module: &'m Module<'m>) -> impl Iterator<Item = Operation<'m>> {
    let is_header =
        |it: Instruction| it.is(Op::Function) || it.is(Op::FunctionParameter) || it.is_variable();
    module.functions().filter(move |&it| !is_header(it)).filter_map(|it| module.operation(it))
}

/// The first constant of the same type, if that is another.
fn first_like(module: &Module, constant: Instruction) -> Option<Id> {
    let type_id = constant.operands().first().filter(|_| constant.is(Op::Constant))?;
    let mut earlier = module.declarations().take_while(|it| it.offset < constant.offset);
    earlier.find(|it| it.is(Op::Constant) && it.operands().first() == Some(type_id))?.result()
}

/// The last value that it had, or else one.
fn constant(b: &mut Builder, ty: Type, history: &[Vec<u32>]) -> Id {
    let Some(words) = history.last() else {
        return if ty.is_float() { 1.0.like(b, ty).id } else { b.constant(ty, 1).id };
    };
    let mut lanes = [0; 4];
    lanes.iter_mut().zip(raw_lanes(ty, words)).for_each(|(lane, bits)| *lane = bits);
    b.constant_lanes(ty, lanes).id
}

/// `block` then heads no construct.
fn redirect(editor: &mut Editor, flow: &Flow, block: usize, target: usize) {
    editor.edit(flow.block(block).tail..flow.block(block).end, |b| b.branch(flow.label(target)));
}

fn unloop(editor: &mut Editor, flow: &Flow, header: usize, merge: usize) {
    for &block in flow.order().iter().filter(|&&it| flow.loop_of(it) == Some(header)) {
        let targets = flow.successors(block);
        let inside = targets.iter().find(|&&it| it != merge && it != header);
        let may_leave = flow[block].merge.is_none() && targets.len() > 1;
        if block == header || targets.contains(&header) || may_leave {
            redirect(editor, flow, block, *inside.unwrap_or(&merge));
        }
    }
}

fn is_remark(module: &Module, instruction: Instruction) -> bool {
    use Op::*;
    module.is_non_semantic(instruction)
        || matches!(
            instruction.op(),
            Some(
                Name | MemberName
                    | Source
                    | SourceContinued
                    | SourceExtension
                    | String
                    | Line
                    | NoLine
                    | ModuleProcessed
            )
        )
}

fn is_optional(instruction: Instruction) -> bool {
    use {Decoration as D, Op::*};
    let is_needed = |word: Option<&u32>| {
        let layout = [
            D::Block,
            D::BufferBlock,
            D::Offset,
            D::ArrayStride,
            D::MatrixStride,
            D::Binding,
            D::DescriptorSet,
            D::Location,
            D::BuiltIn,
        ];
        layout.iter().any(|&it| Some(&(it as u32)) == word)
    };
    match instruction.op() {
        Some(Capability) => instruction.operands() != [spirv::Capability::Shader as u32],
        Some(Extension | DecorateString | MemberDecorateString) => true,
        // The others say how many invocations run, or what the stage takes and gives.
        Some(ExecutionMode) => instruction.operands().get(1).is_some_and(|&it| it > 4096),
        Some(Decorate) => !is_needed(instruction.operands().get(1)),
        Some(MemberDecorate) => !is_needed(instruction.operands().get(2)),
        _ => false,
    }
}
