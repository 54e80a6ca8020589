//! Keeping indices inside what they index.

use super::*;

/// How many elements there are.
#[derive(Clone, Copy)]
pub enum Length {
    Known(u64),
    Specialized(Value),
}

impl Length {
    /// Of an array that has one, a vector or a matrix.
    pub fn of(module: &Module, form: Form) -> Result<Option<Self>> {
        Ok(match form {
            Form::Vector { count, .. } | Form::Matrix { count, .. } => {
                Some(Self::Known(count.into()))
            }
            Form::Array { length: Some(length), .. } => Some(match module.literal(length)? {
                Some(length) => Self::Known(length),
                None => Self::Specialized(module.int(length)?),
            }),
            _ => None,
        })
    }
}

impl Editor<'_> {
    /// Clamps the operand at each place, as an unsigned number, to the last element. One that is
    /// plainly inside stays as it is. Returns the new operands, if any changed.
    pub fn clamp_indices(
        &mut self,
        instruction: Instruction,
        limits: &[(usize, Length)],
    ) -> Result<Option<Vec<u32>>> {
        let (module, mut doubtful) = (self.module, Vec::new());
        for &(place, length) in limits {
            let index = module.int(instruction.operands()[place])?;
            let least = match length {
                Length::Known(length) => length,
                Length::Specialized(_) => 1,
            };
            if module.greatest(index)?.is_none_or(|it| it >= least) {
                doubtful.push((place, index, length));
                self.count_site()?;
            }
        }
        if doubtful.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.substitute(instruction, |b| {
            let (mut operands, mut last) =
                (instruction.operands().to_vec(), None::<(usize, Value)>);
            for (place, index, length) in doubtful {
                let index = last.filter(|it| it.0 == place).map_or(index, |it| it.1);
                operands[place] = last.insert((place, b.clamp_index(index, length))).1.id;
            }
            b.like(instruction, &operands);
            operands
        })))
    }
}

impl Builder<'_, '_> {
    fn clamp_index(&mut self, index: Value, length: Length) -> Value {
        // Indices are signed, and a narrow one could not hold the length.
        let index = self.sconvert(index, Type { bits: index.ty.bits.max(32), ..index.ty });
        let last = match length {
            Length::Known(length) => self.constant(index.ty, length.saturating_sub(1)),
            Length::Specialized(length) => {
                let length = self.uconvert(length, index.ty);
                self.isub(length, 1)
            }
        };
        self.umin(index, last)
    }
}

impl Module<'_> {
    /// A limit on the unsigned value of every lane of `x`, where its own instruction shows one.
    pub fn greatest(&self, x: Value) -> Result<Option<u64>> {
        let greatest =
            |x| Ok::<_, Error>(self.constant(x)?.and_then(|lanes| lanes.into_iter().max()));
        match self.origin(x.id)?.map(|it| (it.operator, it.arguments)) {
            Some((Operator::Core(Op::BitwiseAnd) | Operator::Glsl(Glsl::UMin), &[_, id])) => {
                greatest(Value { id, ..x })
            }
            _ => greatest(x),
        }
    }
}
