//! Arrays of descriptors, and the resources that are selected from them.

use rustc_hash::FxHashSet;
use spirv::{Capability, Decoration, StorageClass};

use super::*;

/// An index of an access chain that picks a descriptor, or a group of them.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub chain: Instruction<'a>,
    pub pointer: Id,
    pub index: Id,
    /// Of the index, among the operands.
    pub place: usize,
    pub class: StorageClass,
    /// `None` for an array without one.
    pub length: Option<Length>,
    /// The type of what is picked: as a rule an image, a sampler, a buffer or a block.
    pub element: Id,
}

impl<'a> Module<'a> {
    /// Those whose index may need NonUniform. No constant does, nor any in a module made for heaps.
    pub fn selections(&self) -> Result<Vec<Selection<'a>>> {
        if self.declares(Capability::DescriptorHeapEXT) {
            return Ok(Vec::new());
        }
        let mut selections = self.all_selections()?;
        selections.retain(|it| !self.is_constant(it.index));
        // Only a heap may nest its arrays.
        selections.dedup_by_key(|it| it.pointer);
        Ok(selections)
    }

    pub fn is_constant(&self, id: Id) -> bool {
        self.find(id).is_ok_and(|it| it.and_then(Instruction::op).is_some_and(Op::is_constant))
    }

    /// In the module's order.
    pub fn all_selections(&self) -> Result<Vec<Selection<'a>>> {
        let mut blocks = self.decorated_with(Decoration::Block);
        blocks.extend(self.decorated_with(Decoration::BufferBlock));
        // Descriptors, and the arrays and structs that hold any.
        let (mut holders, mut has_array) = (FxHashSet::default(), false);
        for declaration in self.declarations().filter(|it| it.op().is_some_and(Op::is_type)) {
            let (Some(id), form) = (declaration.result(), Form::of(declaration)) else { continue };
            let holds = match form {
                Form::Array { element, .. } => {
                    holders.contains(&element) || blocks.contains(&element)
                }
                Form::Struct(members) => members.iter().any(|it| holders.contains(it)),
                Form::Opaque => self.is_descriptor_type(id)?,
                _ => false,
            };
            holders.extend(holds.then_some(id));
            has_array |= holds && form.element().is_some();
        }
        let may_select = has_array || self.declares(Capability::DescriptorHeapEXT);
        let mut selections = Vec::new();
        for instruction in self.functions().take_while(|_| may_select) {
            let Some(chain) = Chain::of(instruction) else { continue };
            let Some(whole) = chain.base_type(self)?.filter(|it| holders.contains(it)) else {
                continue;
            };
            let Some(class) = self.storage_class(chain.base)?.filter(|&it| is_bound(it)) else {
                continue;
            };
            let mut select = |place: usize, length, element| {
                let (pointer, index) = (instruction.operands()[1], instruction.operands()[place]);
                let chain = instruction;
                selections.push(Selection { chain, pointer, index, place, class, length, element });
            };
            if chain.element.is_some() {
                select(chain.first_place - 1, None, whole);
            }
            chain.each_step(self, |place, ty, form| {
                if let Some(element) = form.element().filter(|_| holders.contains(&ty)) {
                    select(place, Length::of(self, form)?, element);
                }
                Ok(())
            })?;
        }
        Ok(selections)
    }

    fn is_descriptor_type(&self, type_id: Id) -> Result<bool, Damage> {
        use Op::*;
        let op = self.find(type_id)?.and_then(Instruction::op);
        Ok(matches!(
            op,
            Some(
                TypeImage
                    | TypeSampler
                    | TypeSampledImage
                    | TypeAccelerationStructureKHR
                    | TypeBufferEXT
                    | TypeTensorARM
            )
        ))
    }

    /// Whether `id` is an image, a sampler or the like, or a pointer to one or into a buffer.
    pub fn is_resource(&self, id: Id) -> Result<bool, Damage> {
        let Some(operation) = self.origin(id)? else { return Ok(false) };
        Ok(match self.form(operation.type_id)? {
            Form::Pointer { class, .. } => is_bound(class) || class == StorageClass::Image,
            _ => self.is_descriptor_type(operation.type_id)?,
        })
    }
}

fn is_bound(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(class, UniformConstant | Uniform | StorageBuffer)
}

impl Editor<'_> {
    /// Makes NonUniform the resources among `starts`, and each that is made from one: Vulkan wants
    /// the decoration on the very operand that is sampled, loaded or stored through. Some drivers
    /// look for it on the index instead, so that gets a copy which has it.
    pub fn mark_non_uniform(
        &mut self,
        dataflow: &Graph,
        selections: &[Selection],
        starts: impl IntoIterator<Item = Id>,
    ) -> Result<()> {
        let module = self.module;
        let marked = module.decorated_with(Decoration::NonUniform);
        let resources = dataflow.reach(starts, |id| module.is_resource(id) == Ok(true));
        for id in resources.ids() {
            if !marked.contains(&id) && !module.definition(id)?.is(Op::Function) {
                self.decorate(id, Decoration::NonUniform, &[]);
                self.count_site()?;
            }
        }
        for it in
            selections.iter().filter(|it| resources.get(it.pointer) && !marked.contains(&it.index))
        {
            let (ty, mut operands) = (module.type_id_of(it.index)?, it.chain.operands().to_vec());
            self.substitute(it.chain, |b| {
                operands[it.place] = b.emit_id(Op::CopyObject, ty, &[it.index]);
                b.like(it.chain, &operands);
            });
            self.decorate(operands[it.place], Decoration::NonUniform, &[]);
            self.count_site()?;
        }
        Ok(())
    }
}
