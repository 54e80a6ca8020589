//! Arrays of descriptors, and the resources that are selected from them.

use spirv::{Decoration, StorageClass};

use super::*;

/// An access chain whose first index picks a descriptor.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub chain: Instruction<'a>,
    pub pointer: Id,
    pub index: Id,
    /// Of the index, among the operands.
    pub place: usize,
    pub class: StorageClass,
    pub array: Id,
    /// The type of one descriptor: an image, a sampler or a block.
    pub element: Id,
}

impl<'a> Module<'a> {
    /// Those whose index is no constant.
    pub fn selections(&self) -> Result<Vec<Selection<'a>>> {
        let is_constant = |id| {
            self.find(id).is_ok_and(|it| it.and_then(Instruction::op).is_some_and(Op::is_constant))
        };
        Ok(self.all_selections()?.into_iter().filter(|it| !is_constant(it.index)).collect())
    }

    pub fn all_selections(&self) -> Result<Vec<Selection<'a>>> {
        let mut blocks = self.decorated_with(Decoration::Block);
        blocks.extend(self.decorated_with(Decoration::BufferBlock));
        let mut arrays = rustc_hash::FxHashMap::default();
        for declaration in self.declarations() {
            if let (Form::Array { element, .. }, Some(id)) =
                (Form::of(declaration), declaration.result())
                && (blocks.contains(&element) || self.is_descriptor_type(element)?)
            {
                arrays.insert(id, element);
            }
        }
        let mut selections = Vec::new();
        for instruction in self.functions().take_while(|_| !arrays.is_empty()) {
            if let Some(chain @ Chain { indices: &[index, ..], .. }) = Chain::of(instruction)
                && let Some((&array, &element)) =
                    chain.base_type(self)?.and_then(|it| arrays.get_key_value(&it))
                && let Some(class) = self.storage_class(chain.base)?.filter(|&it| is_bound(it))
            {
                let operands = instruction.operands();
                let (pointer, place) = (operands[1], operands.len() - chain.indices.len());
                selections.push(Selection {
                    chain: instruction,
                    pointer,
                    index,
                    place,
                    class,
                    array,
                    element,
                });
            }
        }
        Ok(selections)
    }

    fn is_descriptor_type(&self, type_id: Id) -> Result<bool, Damage> {
        use Op::*;
        let op = self.find(type_id)?.and_then(Instruction::op);
        Ok(matches!(
            op,
            Some(TypeImage | TypeSampler | TypeSampledImage | TypeAccelerationStructureKHR)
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
