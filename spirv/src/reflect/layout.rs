//! The room that a module's types take: in memory, and in the locations between stages.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::Decoration::{self, *};

use super::interface::{Place, Varying};
use crate::{Form, Id, Instruction, Module, Op};

/// More steps than the locations of any device take. It ends the walk over a type that holds itself.
const MAX_STEPS: usize = 4096;

#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    /// A hash of the type or the constant, which is the same in any module.
    pub shape: u64,
    /// A hash of the numbers that it holds and of their offsets, whichever structs, arrays and
    /// vectors group them. For any other type, its shape.
    pub footprint: u64,
    /// By its offsets and strides, or else as `std430` has it.
    pub bytes: Option<u64>,
    alignment: u64,
}

pub(super) struct Layouts<'m> {
    module: &'m Module<'m>,
    /// Each decoration's first operand, or 0.
    decorations: FxHashMap<(Place, Decoration), u32>,
    by_id: FxHashMap<Id, Layout>,
}

impl<'m> Layouts<'m> {
    pub(super) fn of(module: &'m Module<'m>) -> Self {
        let mut all = Self { module, decorations: Default::default(), by_id: Default::default() };
        let of_varyings =
            [Location, Component, Index, BuiltIn, Patch, PerPrimitiveEXT, PerVertexKHR];
        let of_memory = [Offset, ArrayStride, MatrixStride, RowMajor, SpecId];
        let of_resources = [DescriptorSet, Binding, BufferBlock, InputAttachmentIndex, NonWritable];
        for kind in [&of_varyings[..], &of_memory, &of_resources].concat() {
            for (place, operands) in module.decorations(kind) {
                all.decorations.insert((place, kind), operands.first().copied().unwrap_or(0));
            }
        }
        for declaration in module.declarations() {
            if let Some(id) = declaration.result() {
                let (bytes, alignment) = all.measure(id, declaration).unzip();
                let (shape, alignment) = (all.shape(id, declaration), alignment.unwrap_or(1));
                let footprint = all.footprint(id, declaration).unwrap_or(shape);
                all.by_id.insert(id, Layout { shape, footprint, bytes, alignment });
            }
        }
        all
    }

    pub(super) fn number(&self, place: Place, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(place, decoration)).copied()
    }

    pub(super) fn get(&self, id: Id) -> Layout {
        self.by_id.get(&id).copied().unwrap_or_default()
    }

    fn shape(&self, id: Id, declaration: Instruction) -> u64 {
        let mut words = Vec::from_iter(declaration.operands().iter().map(|&it| u64::from(it)));
        self.module.each_possible_use(declaration, |at, used| words[at] = self.get(used).shape);
        match (declaration.op(), &mut words[..]) {
            // A target may be declared later, and is not followed.
            (Some(Op::TypePointer), [own, _, target]) => (*own, *target) = (0, 0),
            // Whether an image holds depths is a hint that Vulkan ignores.
            (Some(Op::TypeImage), [own, _, _, depth, ..]) => (*own, *depth) = (0, 0),
            // An array's length may be of either sign.
            (Some(Op::Constant), [ty, own, ..]) => (*ty, *own) = (0, 0),
            (Some(op), [own, ..]) if op.is_type() => *own = 0,
            (_, [_, own, ..]) => *own = 0,
            _ => {}
        }
        let members = (0..words.len() as u32).take_while(|_| declaration.is(Op::TypeStruct));
        let places = members.map(Some).chain([None]).map(|member| {
            [Offset, ArrayStride, MatrixStride, SpecId].map(|it| self.number((id, member), it))
        });
        FxBuildHasher.hash_one((declaration.opcode(), Vec::from_iter(places), words))
    }

    /// The sum of each number's own hash, times a power that stands for its offset.
    fn footprint(&self, id: Id, declaration: Instruction) -> Option<u64> {
        let at = |offset: u64| 0x9e37_79b9_7f4a_7c15_u64.wrapping_pow(offset as u32);
        let row = |each: u64, count: u64, stride: u64| {
            let steps = (0..count).map(|index| each.wrapping_mul(at(index * stride)));
            steps.fold(0, u64::wrapping_add)
        };
        Some(match Form::of(declaration) {
            Form::Scalar => {
                let ty = self.module.simple_type(id).ok()??;
                FxBuildHasher.hash_one((ty.is_float(), ty.bits)) | 1
            }
            Form::Vector { element, count: count @ ..=4 } => {
                row(self.get(element).footprint, count.into(), self.get(element).bytes?)
            }
            Form::Array { element, length } => {
                let (each, stride) =
                    (self.get(element).footprint, self.number((id, None), ArrayStride)?);
                match length.and_then(|it| self.module.literal(it).ok()?) {
                    Some(count @ ..=16) => row(each, count, stride.into()),
                    // A tool may word a computed length in another way.
                    count => FxBuildHasher.hash_one((each, stride, count)),
                }
            }
            Form::Struct(members) => (0..).zip(members).try_fold(0u64, |sum, (index, &ty)| {
                let number = |decoration| self.number((id, Some(index)), decoration);
                let own = match self.module.form(self.module.beneath_arrays(ty).ok()?).ok()? {
                    Form::Matrix { .. } => {
                        FxBuildHasher.hash_one((self.get(ty).footprint, number(MatrixStride)))
                    }
                    _ => self.get(ty).footprint,
                };
                Some(sum.wrapping_add(own.wrapping_mul(at(number(Offset)?.into()))))
            })?,
            _ => return None,
        })
    }

    /// The size and the alignment.
    fn measure(&self, id: Id, declaration: Instruction) -> Option<(u64, u64)> {
        let repeated = |element: Id, count: u64| {
            let Layout { bytes, alignment, .. } = self.get(element);
            let stride = self.number((id, None), ArrayStride).map(u64::from);
            let stride = stride.or(bytes?.checked_next_multiple_of(alignment))?;
            Some((stride.checked_mul(count)?, alignment))
        };
        match Form::of(declaration) {
            Form::Scalar => {
                let bytes = declaration.operands().get(1).map_or(4, |bits| bits.div_ceil(8));
                Some((bytes.into(), bytes.into()))
            }
            Form::Pointer { .. } => Some((8, 8)),
            Form::Vector { element, count } => {
                let (bytes, _) = repeated(element, count.into())?;
                Some((bytes, bytes.checked_next_power_of_two()?))
            }
            Form::Matrix { element, count } => repeated(element, count.into()),
            Form::Array { element, length } => {
                repeated(element, self.module.literal(length?).ok()??)
            }
            Form::Struct(members) => (0..).zip(members).try_fold((0u64, 1), |sum, (index, &ty)| {
                let (place, own) = ((id, Some(index)), self.get(ty).alignment);
                let start = self.number(place, Offset).map(u64::from);
                let start = start.or(sum.0.checked_next_multiple_of(own))?;
                Some((sum.0.max(start.checked_add(self.member_bytes(place, ty)?)?), own.max(sum.1)))
            }),
            Form::Cooperative { .. } | Form::Opaque => None,
        }
    }

    /// A matrix has its stride from the member that it is.
    pub(super) fn member_bytes(&self, member: Place, ty: Id) -> Option<u64> {
        let (Some(stride), Ok(Form::Matrix { element, count })) =
            (self.number(member, MatrixStride), self.module.form(ty))
        else {
            return self.get(ty).bytes;
        };
        let (column, count) = (self.module.simple_type(element).ok()??, u64::from(count));
        let (lines, length) = match self.number(member, RowMajor) {
            Some(_) => (column.lanes.into(), count),
            None => (count, column.lanes.into()),
        };
        (lines.checked_sub(1)? * u64::from(stride)).checked_add(length * u64::from(column.bits / 8))
    }

    /// The components that `variable` takes, without its built-ins. `None` if that is not known.
    pub(super) fn varyings(&self, variable: Id, ty: Id) -> Option<Vec<Varying>> {
        let (mut found, mut location) = (Vec::new(), None);
        let mut stack = vec![(Some((variable, None)), ty, 0, false)];
        for _ in 0..MAX_STEPS {
            let Some((place, ty, component, is_per_primitive)) = stack.pop() else {
                return Some(found);
            };
            let number = |decoration| self.number(place?, decoration);
            if number(BuiltIn).is_some() {
                continue;
            }
            location = number(Location).or(location);
            let component = number(Component).unwrap_or(component);
            let is_per_primitive =
                is_per_primitive || number(Patch).or(number(PerPrimitiveEXT)).is_some();
            let part = |place, ty| (place, ty, component, is_per_primitive);
            let (element, count) = match self.module.form(ty).ok()? {
                Form::Matrix { element, count } => (element, count.into()),
                Form::Array { element, length } => (element, self.module.literal(length?).ok()??),
                Form::Struct(members) => {
                    let members = members.iter().enumerate().rev();
                    stack.extend(members.map(|(at, &it)| part(Some((ty, Some(at as u32))), it)));
                    continue;
                }
                _ => {
                    let (ty, first) = (self.module.simple_type(ty).ok()??, location?);
                    let end = component.checked_add(ty.bits.div_ceil(32) * u32::from(ty.lanes))?;
                    location = Some(first.checked_add(end.div_ceil(4))?);
                    found.extend((component..end).map(|word| Varying {
                        location: first + word / 4,
                        component: word % 4,
                        scalar: ty.scalar(),
                        is_per_primitive,
                    }));
                    continue;
                }
            };
            stack.extend((0..count.min(MAX_STEPS as u64)).map(|_| part(None, element)));
        }
        None
    }
}
