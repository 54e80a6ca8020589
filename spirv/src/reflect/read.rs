//! Reading the interfaces of a module's entry points.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, Dim, ExecutionMode, StorageClass};

use super::interface::{Descriptor, DescriptorKind, Interface, Item, Place, Role};
use super::layout::Layouts;
use super::workgroup;
use crate::{Entry, Form, Id, Instruction, Module, Op, Result, Stage, capability_numbers};

/// The execution modes that are the shader's own business, or that a capability stands for.
const FREE_MODES: &[ExecutionMode] = {
    use ExecutionMode::*;
    &[
        LocalSize,
        LocalSizeId,
        OriginUpperLeft,
        EarlyFragmentTests,
        DepthReplacing,
        DepthGreater,
        DepthLess,
        DepthUnchanged,
        PostDepthCoverage,
        StencilRefReplacingEXT,
    ]
};

impl Interface {
    /// One for each entry point.
    pub fn each(code: &[u32]) -> Result<Vec<Self>> {
        let module = &Module::new(code)?;
        let names = module.preamble().filter_map(|it| match (it.op()?, it.operands()) {
            (Op::Name, &[id, ..]) => Some(((id, None), it.string(1).ok()?.0)),
            (Op::MemberName, &[id, member, ..]) => Some(((id, Some(member)), it.string(2).ok()?.0)),
            _ => None,
        });
        let names = names.filter(|(_, name)| !name.is_empty()).collect();
        let reader = Reader { module, layouts: Layouts::of(module), names };

        let (entries, bodies) = (module.entries()?, module.bodies()?);
        let roots: Result<Vec<_>> = entries.iter().map(|it| bodies.function(it.function)).collect();
        let variables = module.declarations().filter(|it| it.is_variable());
        let used = module.used_by(&roots?, variables.filter_map(Instruction::result))?;
        entries.iter().zip(used).map(|(entry, used)| reader.interface(entry, &used)).collect()
    }

    pub fn is_for(&self, other: &Self) -> bool {
        (self.stage, &self.entry) == (other.stage, &other.entry)
    }
}

struct Reader<'m> {
    module: &'m Module<'m>,
    layouts: Layouts<'m>,
    names: FxHashMap<Place, &'m [u8]>,
}

impl Reader<'_> {
    fn interface(&self, entry: &Entry, used: &[Id]) -> Result<Interface> {
        let module = self.module;
        let mut roles = Vec::from_iter(capability_numbers(module.code()).map(Role::Capability));
        roles.push(Role::Version(module.minor_version()));
        for extension in module.preamble().filter(|it| it.is(Op::Extension)) {
            roles.push(Role::Extension(String::from_utf8_lossy(extension.string(0)?.0).into()));
        }
        for mode in module.modes().filter(|it| it.function == entry.function) {
            if !mode.which.is_some_and(|it| FREE_MODES.contains(&it)) {
                let value = |&id: &Id| module.literal(id).ok().flatten().map_or(id, |it| it as u32);
                let operands = match mode.instruction.is(Op::ExecutionModeId) {
                    true => mode.operands.iter().map(value).collect(),
                    false => mode.operands.into(),
                };
                roles.push(Role::Mode(mode.instruction.take::<2>()?[1], operands));
            }
        }
        if matches!(entry.stage, Stage::Compute | Stage::Task | Stage::Mesh) {
            roles.push(Role::Workgroup(workgroup::size_at(module, entry, &[]).ok()));
        }
        let mut items = Vec::from_iter(roles.into_iter().map(|role| self.item(role, (0, None), 0)));

        let mut shared = self.item(Role::SharedBytes(Some(0)), (0, None), 0);
        for declaration in module.declarations() {
            let Some(id) = declaration.result() else { continue };
            let spec_id = self.layouts.number((id, None), Decoration::SpecId);
            items.extend(spec_id.map(|it| self.item(Role::SpecConstant(it), (id, None), id)));
            if !declaration.is_variable() {
                continue;
            }
            let class = StorageClass::from_u32(declaration.take::<3>()?[2]);
            let ty = module.pointer(id)?.map_or(0, |it| it.pointee);
            let mut is_used = used.binary_search(&id).is_ok();
            let found = match (class, &mut shared.role) {
                (Some(StorageClass::Private), _) => continue,
                (Some(StorageClass::Workgroup), Role::SharedBytes(sum)) => {
                    if is_used {
                        let own = self.layouts.get(ty);
                        *sum = sum.zip(own.bytes).and_then(|(sum, own)| sum.checked_add(own));
                        shared.shape = shared.shape.wrapping_add(own.shape);
                    }
                    continue;
                }
                (Some(class @ (StorageClass::Input | StorageClass::Output)), _) => {
                    is_used = entry.interface.contains(&id);
                    self.varyings(entry.stage, class == StorageClass::Input, id, ty)
                }
                (Some(StorageClass::PushConstant), _) => self.push_constants(ty),
                (class, _) => self.descriptor(class, id, ty).map(|it| vec![it]),
            };
            let found = found.unwrap_or_else(|| vec![self.unknown(class, id, ty)]);
            items.extend(found.into_iter().map(|item| Item { is_used, ..item }));
        }
        items.extend((shared.role != Role::SharedBytes(Some(0))).then_some(shared));
        Ok(Interface { stage: entry.stage, entry: entry.name.into(), items })
    }

    fn item(&self, role: Role, place: Place, ty: Id) -> Item {
        let block = (self.module.beneath_arrays(ty).unwrap_or(0), None);
        let name = self.names.get(&place).or(self.names.get(&block));
        let name = name.map(|name| String::from_utf8_lossy(name).into());
        let shape = match role {
            Role::Descriptor(_) => self.layouts.get(block.0).footprint,
            Role::PushConstant(_) => self.layouts.get(ty).footprint,
            _ => self.layouts.get(ty).shape,
        };
        Item { role, name, is_used: true, shape, place }
    }

    fn unknown(&self, class: Option<StorageClass>, id: Id, ty: Id) -> Item {
        use Decoration::*;
        let mut what = class.map_or("a variable".into(), |it| format!("the {it:?} variable"));
        for decoration in [DescriptorSet, Binding, Location, Index, BuiltIn] {
            let number = self.layouts.number((id, None), decoration);
            what.extend(number.map(|number| format!(" ({decoration:?} {number})")));
        }
        self.item(Role::Unknown(what), (id, None), ty)
    }

    fn varyings(&self, stage: Stage, is_input: bool, id: Id, ty: Id) -> Option<Vec<Item>> {
        let number = |decoration| self.layouts.number((id, None), decoration);
        let item = |role| self.item(role, (id, None), ty);
        if let Some(built_in) = number(Decoration::BuiltIn) {
            // Zink uses these without their capabilities.
            let implied = match BuiltIn::from_u32(built_in) {
                Some(BuiltIn::ClipDistance) => Some(Capability::ClipDistance),
                Some(BuiltIn::CullDistance) => Some(Capability::CullDistance),
                _ => None,
            };
            return Some(Vec::from_iter(implied.map(|it| item(Role::Capability(it as u32)))));
        }
        // The second source of blending needs a feature that no capability stands for.
        if number(Decoration::Index).is_some_and(|index| index != 0) {
            return None;
        }
        let first_member = (self.module.beneath_arrays(ty).ok()?, Some(0));
        let is_patch =
            number(Decoration::Patch).or(self.layouts.number(first_member, Decoration::Patch));
        let has_one_per_vertex = match stage {
            Stage::TessellationControl => is_patch.is_none(),
            Stage::TessellationEvaluation | Stage::Geometry => is_input && is_patch.is_none(),
            Stage::Mesh => !is_input,
            _ => number(Decoration::PerVertexKHR).is_some(),
        };
        let one = if has_one_per_vertex { self.module.form(ty).ok()?.element()? } else { ty };
        let role = if is_input { Role::Input } else { Role::Output };
        let varyings = self.layouts.varyings(id, one)?.into_iter();
        Some(varyings.map(|it| self.item(role(it), (id, None), one)).collect())
    }

    fn push_constants(&self, block: Id) -> Option<Vec<Item>> {
        let Ok(Form::Struct(members)) = self.module.form(block) else { return None };
        let member = |(index, &ty): (u32, &Id)| {
            let place = (block, Some(index));
            let start = u64::from(self.layouts.number(place, Decoration::Offset)?);
            let end = start.checked_add(self.layouts.member_bytes(place, ty)?)?;
            Some(self.item(Role::PushConstant(start..end), place, ty))
        };
        (0..).zip(members).map(member).collect()
    }

    fn descriptor(&self, class: Option<StorageClass>, id: Id, ty: Id) -> Option<Item> {
        use DescriptorKind::*;
        const STORAGE: u32 = 2;
        let (module, element) = (self.module, self.module.beneath_arrays(ty).ok()?);
        let number = |id, decoration| self.layouts.number((id, None), decoration);
        let is_combined = module.find(element).ok()??.is(Op::TypeSampledImage);
        let declaration = module.beneath_sampler(element).ok()?;
        let (mut view, mut members) = ([0; 4], 0);
        let kind = match (class?, declaration.op()?, declaration.operands()) {
            (StorageClass::Uniform, ..) if number(element, Decoration::BufferBlock).is_none() => {
                UniformBuffer
            }
            (StorageClass::Uniform | StorageClass::StorageBuffer, _, operands) => {
                members = operands.len() as u32 - 1;
                StorageBuffer
            }
            (_, Op::TypeSampler, _) => Sampler,
            (_, Op::TypeAccelerationStructureKHR, _) => AccelerationStructure,
            (_, Op::TypeImage, &[_, _, dim, _, layers, samples, sampled, ..]) => {
                let attachment = number(id, Decoration::InputAttachmentIndex).unwrap_or(0);
                view = [dim, layers, samples, attachment];
                match Dim::from_u32(dim)? {
                    Dim::DimSubpassData => InputAttachment,
                    Dim::DimBuffer if sampled == STORAGE => StorageTexels,
                    Dim::DimBuffer => UniformTexels,
                    _ if is_combined => CombinedImage,
                    _ if sampled == STORAGE => StorageImage,
                    _ => SampledImage,
                }
            }
            _ => return None,
        };
        let count = match module.form(ty).ok()? {
            Form::Array { length: Some(length), .. } => {
                module.literal(length).ok()??.try_into().ok()?
            }
            _ => 1,
        };
        let is_read_only = |place| self.layouts.number(place, Decoration::NonWritable).is_some();
        let is_read_only = !matches!(kind, StorageBuffer | StorageImage | StorageTexels)
            || is_read_only((id, None))
            || members > 0 && (0..members).all(|member| is_read_only((element, Some(member))));
        let (set, binding) =
            (number(id, Decoration::DescriptorSet)?, number(id, Decoration::Binding)?);
        let descriptor =
            Descriptor { set, binding, kind, count, is_array: element != ty, view, is_read_only };
        Some(self.item(Role::Descriptor(descriptor), (id, None), ty))
    }
}
