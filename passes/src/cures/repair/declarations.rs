//! What a module uses, but forgot to say.

use std::collections::BTreeSet;

use crate::prelude::*;

/// A composite that holds a specialization constant is one itself.
pub(super) fn specialize_composites(editor: &mut Editor) -> Result<()> {
    use Op::*;
    let mut special = FxHashSet::<Id>::default();
    for declaration in editor.module.declarations() {
        match (declaration.op(), declaration.operands()) {
            (
                Some(op @ (ConstantComposite | ConstantCompositeReplicateEXT)),
                operands @ [_, id, parts @ ..],
            ) if parts.iter().any(|it| special.contains(it)) => {
                special.insert(*id);
                let op = if op == ConstantComposite {
                    SpecConstantComposite
                } else {
                    SpecConstantCompositeReplicateEXT
                };
                editor.rewrite(declaration, |b| b.instruction(op, operands))?;
            }
            (_, [_, id, ..]) if declaration.is_spec_constant() => {
                special.insert(*id);
            }
            _ => {}
        }
    }
    Ok(())
}

/// A constant's constituent of the wrong signedness gets a twin with the same bits.
pub(super) fn match_signs(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let is_composite =
        |it: &Instruction| it.is(Op::ConstantComposite) || it.is(Op::SpecConstantComposite);
    for composite in module.declarations().filter(is_composite) {
        let ([ty, id], parts) = composite.split()?;
        let form = module.form(ty)?;
        let resigned =
            |(index, &part)| super::types::resigned(module, part, form.part(Some(index))?);
        if !(0..).zip(parts).any(|it| resigned(it).is_some()) {
            continue;
        }
        editor.substitute(composite, |b| {
            let mut operands = vec![ty, id];
            for (index, part) in (0..).zip(parts) {
                operands.push(match resigned((index, part)) {
                    None => *part,
                    Some((x, to)) if let Some(lanes) = module.constant(x)? => {
                        b.constant_lanes(to, lanes).id
                    }
                    Some((x, to)) => {
                        let (ty, zero) = (b.editor.type_id(to), b.constant(to, 0));
                        b.editor
                            .declare_new(Op::SpecConstantOp, &[ty, Op::IAdd as u32, x.id, zero.id])
                    }
                });
            }
            b.like(composite, &operands);
            Ok::<_, Error>(())
        })?;
        editor.count_site()?;
    }
    Ok(())
}

pub(super) fn complete_interfaces(editor: &mut Editor) -> Result<()> {
    let (module, bodies) = (editor.module, editor.module.bodies()?);
    let belongs = |it: &Instruction| {
        let classes = [StorageClass::Input, StorageClass::Output].map(|class| class as u32);
        module.minor_version() >= 4
            || it.operands().get(2).is_some_and(|class| classes.contains(class))
    };
    let variables = module.declarations().filter(|it| it.is_variable()).filter(belongs);
    let mut doubtful = FxHashSet::from_iter(variables.filter_map(Instruction::result));
    let entries = module.entries()?;
    if let [only] = &entries[..] {
        only.interface.iter().for_each(|id| _ = doubtful.remove(id));
    }
    if doubtful.is_empty() {
        return Ok(());
    }
    // Every word of an unknown instruction would count as a use.
    if module.functions().any(|it| it.op().is_none()) {
        return Ok(());
    }
    let roots: Result<Vec<usize>> = entries.iter().map(|it| bodies.function(it.function)).collect();
    for (entry, used) in entries.iter().zip(module.used_by(&roots?, doubtful)?) {
        let listed = FxHashSet::from_iter(entry.interface);
        for id in used.into_iter().filter(|id| !listed.contains(id)) {
            editor.list(entry, id);
            editor.count_site()?;
        }
    }
    Ok(())
}

/// Integers and doubles cannot be interpolated.
pub(super) fn flatten_inputs(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let entries = module.entries()?.into_iter();
    let (fragments, others): (Vec<_>, Vec<_>) = entries.partition(|it| it.stage == Stage::Fragment);
    if fragments.is_empty() {
        return Ok(());
    }
    let listed = FxHashSet::from_iter(fragments.iter().flat_map(|it| it.interface));
    let [mut settled, per_vertex, explicit, built_ins] = [
        Decoration::Flat,
        Decoration::PerVertexKHR,
        Decoration::ExplicitInterpAMD,
        Decoration::BuiltIn,
    ]
    .map(|it| module.decorations(it));
    settled.extend(per_vertex.into_iter().chain(explicit));
    let must_be_flat = |ty| {
        let ty = module.simple_type(module.beneath_arrays(ty)?)?;
        Ok::<_, Error>(ty.is_some_and(|ty| ty.is_int() || ty.bits == 64))
    };
    for input in module.variables(StorageClass::Input)? {
        let is_mask = built_ins.contains_key(&(input.id, None))
            && module.simple_type(input.pointee)?.is_none();
        if !listed.contains(&input.id) || settled.contains_key(&(input.id, None)) || is_mask {
            continue;
        }
        let block = module.beneath_arrays(input.pointee)?;
        let places = match module.form(block)? {
            Form::Struct(members) => {
                Vec::from_iter((0..).zip(members).map(|(i, &ty)| ((block, Some(i)), ty)))
            }
            _ => vec![((input.id, None), input.pointee)],
        };
        for (place, ty) in places {
            if !must_be_flat(ty)? || settled.insert(place, &[]).is_some() {
                continue;
            }
            if others.iter().any(|it| it.stage == Stage::Vertex && it.interface.contains(&input.id))
            {
                return Err(Error::unsupported(
                    "a vertex and a fragment shader share an integer input",
                ));
            }
            editor.decorate_at(place, Decoration::Flat, &[]);
            editor.count_site()?;
        }
    }
    Ok(())
}

pub(super) fn declare_capabilities(editor: &mut Editor) -> Result<()> {
    let module = editor.module;
    let has = |any_of| module.declares_any(any_of);
    // These extensions came before the capabilities.
    let is_amds = |it: Instruction| {
        it.is(Op::Extension) && it.string(0).is_ok_and(|it| it.0.starts_with(b"SPV_AMD_gpu_shader"))
    };
    let allows_narrow = module.preamble().any(is_amds);

    let mut missing = BTreeSet::new();
    // By type: its lanes, if the module may only store those.
    let mut only_stored = ById::of(module);
    let mut need = |any_of: AnyOf| missing.extend((!has(any_of)).then_some(any_of[0]));
    for instruction in module.instructions_from(HEADER_WORDS) {
        module.needs(instruction).into_iter().for_each(&mut need);
        match (instruction.op(), instruction.operands()) {
            (Some(Op::TypeInt | Op::TypeFloat), &[id, ..])
                if let Some(ty) = module.simple_type(id)?
                    && let Some(needs) = ty.needs()
                    && !(has(needs) || allows_narrow && ty.bits == 16) =>
            {
                if has(storage_only(ty.bits)) {
                    only_stored.set(id, Some(ty));
                } else {
                    need(needs);
                }
            }
            (Some(Op::TypeVector), &[id, lane, 2..=4]) => {
                only_stored.set(id, only_stored.get(lane));
            }
            (_, &[ty, ..])
                if let Some(ty) = only_stored.get(ty)
                    && computes(module, instruction) =>
            {
                ty.needs().into_iter().for_each(&mut need);
            }
            _ => {}
        }
    }
    missing.into_iter().try_for_each(|capability| declare(editor, capability))
}

/// What lets a module declare a narrow type, though only to load, store and convert it.
#[rustfmt::skip]
fn storage_only(bits: u32) -> AnyOf {
    use Capability::*;
    match bits {
        8 => &[StorageBuffer8BitAccess, StoragePushConstant8, WorkgroupMemoryExplicitLayout8BitAccessKHR],
        16 => &[StorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16, WorkgroupMemoryExplicitLayout16BitAccessKHR],
        _ => &[],
    }
}

/// Whether it is a constant or arithmetic, as against what only loads, stores and converts.
fn computes(module: &Module, instruction: Instruction) -> bool {
    use Op::*;
    let only_moves = matches!(instruction.op(), Some(UConvert | SConvert | FConvert | CopyObject));
    (module.operation(instruction))
        .is_some_and(|it| instruction.is(Constant) || it.operator.is_pure() && !only_moves)
}

fn declare(editor: &mut Editor, capability: Capability) -> Result<()> {
    let minor = editor.module.minor_version();
    match capability {
        Capability::ShaderNonUniform if minor < 5 => {
            editor.require_extension("SPV_EXT_descriptor_indexing")
        }
        Capability::DemoteToHelperInvocation if minor < 6 => {
            editor.require_extension("SPV_EXT_demote_to_helper_invocation");
        }
        _ if minor < 3 && format!("{capability:?}").starts_with("GroupNonUniform") => {
            return Err(Error::unsupported("it has subgroup operations, which need SPIR-V 1.3"));
        }
        _ => {}
    }
    if super::PASS.needs.capabilities.contains(&capability) {
        editor.require_feature(capability)?;
    } else {
        editor.require(capability);
    }
    editor.count_site()
}
