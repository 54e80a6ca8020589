//! Declares 8-bit accumulators as matrices of halves, and mends what moves bytes into or out of one.
//!
//! vkd3d-proton has such matrices for FSR4, whatever the device lists. Conversions are gone by now.
//!
//! ```text
//! x[i]                 =>   u8(x[i])
//! coopMatStore(x, p)   =>   coopMatStore(bytes(as_a_factor(x)), p)
//! ```

use spirv::CooperativeMatrixUse::{MatrixAKHR, MatrixBKHR};

use super::super::format::Family;
use super::super::types::{Holding, SmallTypes};
use super::elements::{BYTE, HALF, Matrix};
use super::listed::is_listed;
use super::scratch::Scratch;
use crate::prelude::*;

/// dxil-spirv's function from an accumulator to a right factor, or back. It copies element by
/// element, which is right only for RDNA 4's own 8-bit matrices.
const TRANSFER: &[u8] = b"CoopMatTransfer";

pub(crate) fn hold_accumulators(editor: &mut Editor, family: &Family) -> Result<()> {
    let module = editor.module;
    let is_transfer =
        |it: &Instruction| it.is(Op::Name) && it.string(1).is_ok_and(|(name, _)| name == TRANSFER);
    let mut holder = Holder {
        module,
        types: SmallTypes::of(module, family)?,
        half: editor.type_id(HALF),
        transfers: module.preamble().filter(is_transfer).map(|it| it.operands()[0]).collect(),
        element_pointers: FxHashSet::default(),
        scratch: Scratch::default(),
    };
    holder.mend_declarations(editor)?;
    module.functions().try_for_each(|it| holder.mend(editor, it))
}

struct Holder<'m> {
    module: &'m Module<'m>,
    types: SmallTypes,
    half: Id,
    transfers: FxHashSet<Id>,
    element_pointers: FxHashSet<Id>,
    scratch: Scratch,
}

impl Holder<'_> {
    fn is_held(&self, type_id: Id) -> bool {
        self.types.holding(type_id) == Some(Holding::Numbers)
    }

    fn has_held_type(&self, value: Id) -> Result<bool> {
        Ok(self.types.of_value(self.module, value)?.is_some_and(|it| self.is_held(it)))
    }

    /// Whether the last of `indices` picks an element of an accumulator.
    fn reaches_element(&self, whole: Option<Id>, indices: &[Option<u64>]) -> Result<bool> {
        let (Some(mut ty), [outer @ .., _]) = (whole, indices) else { return Ok(false) };
        for &index in outer {
            let Some(part) = self.module.form(ty)?.part(index) else { return Ok(false) };
            ty = part;
        }
        Ok(self.is_held(ty))
    }

    fn extracts_element(&self, composite: Id, indices: &[u32]) -> Result<bool> {
        let indices = Vec::from_iter(indices.iter().map(|&it| Some(it.into())));
        self.reaches_element(Some(self.module.type_id_of(composite)?), &indices)
    }

    fn mend_declarations(&self, editor: &mut Editor) -> Result<()> {
        use Op::*;
        let (half, mut has_half) = (self.half, false);
        for declaration in self.module.globals() {
            let Some(op) = declaration.op() else { continue };
            match (op, declaration.operands()) {
                (TypeFloat, &[id, _]) if id == half && has_half => editor.remove(declaration),
                (TypeFloat, &[id, _]) => has_half |= id == half,
                (TypeCooperativeMatrixKHR, &[id, _, ref rest @ ..]) if self.is_held(id) => {
                    editor.substitute(declaration, |b| {
                        if !std::mem::replace(&mut has_half, true) {
                            b.instruction(TypeFloat, &[half, 16]);
                        }
                        b.instruction(op, &[&[id, half], rest].concat());
                    });
                }
                (
                    ConstantComposite
                    | ConstantCompositeReplicateEXT
                    | SpecConstantComposite
                    | SpecConstantCompositeReplicateEXT,
                    &[ty, id, element],
                ) if self.is_held(ty) => {
                    let element = self.module.definition(element)?;
                    let byte = match (element.op(), element.operands()) {
                        (Some(Constant), &[_, _, byte]) => byte as u8,
                        (Some(ConstantNull | Undef), _) => 0,
                        _ => return Err(refusal(declaration)),
                    };
                    editor.substitute(declaration, |b| {
                        let number = b.emit_id(Constant, half, &[half_worth(byte)]);
                        b.instruction(op, &[ty, id, number]);
                    });
                }
                (SpecConstantOp, _) => self.refuse_if_held(declaration)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn mend(&mut self, editor: &mut Editor, instruction: Instruction) -> Result<()> {
        use Op::*;
        let (module, half) = (self.module, self.half);
        let Some(op) = instruction.op() else { return Ok(()) };
        // The halves that conversions work on are not bytes, and stay as they are.
        let is_byte = |value| Ok::<_, Error>(self.types.of_value(module, value)?.is_some());
        let number = |b: &mut Builder, byte| b.emit_id(ConvertUToF, half, &[byte]);
        match (op, instruction.operands()) {
            (CompositeConstruct | CompositeConstructReplicateEXT, &[ty, id, byte])
                if self.is_held(ty) =>
            {
                editor.substitute(instruction, |b| {
                    let number = number(b, byte);
                    b.instruction(op, &[ty, id, number]);
                });
            }
            (CompositeExtract, &[ty, id, whole, ref indices @ ..])
                if self.types.contains(ty) && self.extracts_element(whole, indices)? =>
            {
                editor.substitute(instruction, |b| {
                    let number = b.emit_id(op, half, &instruction.operands()[2..]);
                    b.instruction(ConvertFToU, &[ty, id, number]);
                });
            }
            (CompositeInsert, &[ty, id, byte, whole, ref indices @ ..])
                if is_byte(byte)? && self.extracts_element(whole, indices)? =>
            {
                editor.substitute(instruction, |b| {
                    let number = number(b, byte);
                    b.instruction(op, &[&[ty, id, number, whole], indices].concat());
                });
            }
            (Load, &[ty, id, pointer, ..]) if self.element_pointers.contains(&pointer) => {
                editor.substitute(instruction, |b| {
                    let number = b.emit_id(op, half, &[pointer]);
                    b.instruction(ConvertFToU, &[ty, id, number]);
                });
            }
            (Store, &[pointer, byte, ..]) if self.element_pointers.contains(&pointer) => {
                editor.substitute(instruction, |b| {
                    let number = number(b, byte);
                    b.instruction(op, &[pointer, number]);
                });
            }
            (CooperativeMatrixLoadKHR, &[ty, id, ref source @ ..]) if self.is_held(ty) => {
                let [held, halves, bytes] = self.way_to_memory(editor, ty)?;
                editor.substitute(instruction, |b| {
                    let loaded = b.emit_id(op, bytes.id, source);
                    let numbers = b.emit_id(ConvertUToF, halves.id, &[loaded]);
                    let changed = self.scratch.change_use(b, numbers, held);
                    changed.map(|it| b.instruction(CopyObject, &[ty, id, it]))
                })?;
            }
            (CooperativeMatrixStoreKHR, &[pointer, x, ref how @ ..])
                if self.has_held_type(x)? =>
            {
                let [_, halves, bytes] = self.way_to_memory(editor, module.type_id_of(x)?)?;
                editor.substitute(instruction, |b| {
                    self.scratch.change_use(b, x, halves).map(|numbers| {
                        let stored = b.emit_id(ConvertFToU, bytes.id, &[numbers]);
                        b.instruction(op, &[&[pointer, stored], how].concat());
                    })
                })?;
            }
            (FunctionCall, &[ty, id, function, pointer]) if self.transfers.contains(&function) => {
                self.transfer(editor, instruction, [ty, id, pointer])?;
            }
            (
                CooperativeMatrixLoadTensorNV
                | CooperativeMatrixStoreTensorNV
                | CooperativeMatrixReduceEXT
                | CooperativeMatrixPerElementOpEXT,
                _,
            ) => self.refuse_if_held(instruction)?,
            (Bitcast, &[ty, _, x]) if self.is_held(ty) != self.has_held_type(x)? => {
                let other = if self.is_held(ty) { module.type_id_of(x)? } else { ty };
                if module.form(other)?.element() != Some(half) {
                    return Err(refusal(instruction));
                }
            }
            _ => self.follow_pointers(editor, instruction)?,
        }
        Ok(())
    }

    /// Makes a pointer to an element one to a half. It may only be loaded from and stored to.
    fn follow_pointers(&mut self, editor: &mut Editor, instruction: Instruction) -> Result<()> {
        let module = self.module;
        let mut escapes = false;
        module
            .each_possible_use(instruction, |_, id| escapes |= self.element_pointers.contains(&id));
        if escapes && !module.is_non_semantic(instruction) {
            return Err(refusal(instruction));
        }
        let (Some(chain), &[ty, id, ref rest @ ..]) =
            (Chain::of(instruction), instruction.operands())
        else {
            return Ok(());
        };
        let Form::Pointer { class, pointee } = module.form(ty)? else { return Ok(()) };
        let indices: Vec<_> =
            chain.indices.iter().map(|&it| module.literal(it)).collect::<Result<_>>()?;
        if pointee != Some(self.half) && self.reaches_element(chain.base_type(module)?, &indices)? {
            self.element_pointers.insert(id);
            let ty =
                pointee.map_or(ty, |_| editor.declare(Op::TypePointer, &[class as u32, self.half]));
            editor.substitute(instruction, |b| b.like(instruction, &[&[ty, id], rest].concat()));
        }
        Ok(())
    }

    /// The accumulator `ty`, and factors of halves and of bytes in its shape.
    fn way_to_memory(&self, editor: &mut Editor, ty: Id) -> Result<[Matrix; 3]> {
        let held = Matrix::of(editor, &self.types, ty)?;
        let fits_left = is_listed(editor, BYTE, held.shape, Some(MatrixAKHR))?;
        let (uint, usage) =
            (editor.type_id(Type::U32), if fits_left { MatrixAKHR } else { MatrixBKHR });
        let usage = editor.declare(Op::Constant, &[uint, usage as u32]);
        Ok([held, held.with(editor, HALF, usage), held.with(editor, BYTE, usage)])
    }

    fn transfer(
        &mut self,
        editor: &mut Editor,
        call: Instruction,
        [ty, id, pointer]: [Id; 3],
    ) -> Result<()> {
        let Some(pointer) = self.module.pointer(pointer)? else { return Ok(()) };
        let factor = match [pointer.pointee, ty].map(|it| self.types.holding(it)) {
            [Some(Holding::Numbers), Some(Holding::Bytes)] => ty,
            [Some(Holding::Bytes), Some(Holding::Numbers)] => pointer.pointee,
            _ => return Ok(()),
        };
        let (factor, to) =
            (Matrix::of(editor, &self.types, factor)?, Matrix::of(editor, &self.types, ty)?);
        let halves = factor.with(editor, HALF, factor.usage);
        editor.substitute(call, |b| {
            let x = b.load(pointer);
            if to == factor {
                let numbers = self.scratch.change_use(b, x, halves)?;
                b.instruction(Op::ConvertFToU, &[ty, id, numbers]);
            } else {
                let numbers = b.emit_id(Op::ConvertUToF, halves.id, &[x]);
                let changed = self.scratch.change_use(b, numbers, to)?;
                b.instruction(Op::CopyObject, &[ty, id, changed]);
            }
            Ok(())
        })
    }

    fn refuse_if_held(&self, instruction: Instruction) -> Result<()> {
        for (_, id) in self.module.possible_uses(instruction) {
            if self.is_held(id) || self.has_held_type(id)? {
                return Err(refusal(instruction));
            }
        }
        Ok(())
    }
}

fn refusal(instruction: Instruction) -> Error {
    let op = instruction.op().unwrap_or(Op::Nop);
    Error::unsupported(format!("this Op{op:?} with an 8-bit accumulator is not emulated"))
}

/// The bits of the half whose value is `byte`.
fn half_worth(byte: u8) -> u32 {
    (f32::from(byte).to_bits() >> 13).saturating_sub((127 - 15) << 10)
}
