//! A matrix type as it will be once lowered, and code on its elements.

use super::super::conversion::Scalar;
use super::super::format::Format;
use super::super::types::{Holding, SmallTypes};
use crate::prelude::*;

pub(super) const BYTE: Type = Type::unsigned(8);
pub(super) const HALF: Type = Type::float(16);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Matrix {
    pub(super) id: Id,
    /// What the elements will be: never a small float.
    pub(super) scalar: Scalar,
    pub(super) element: Id,
    /// The ids of the scope, the rows and the columns.
    pub(super) shape: [Id; 3],
    pub(super) usage: Id,
    /// What they stand for, if not for themselves.
    pub(super) small: Option<(&'static Format, Holding)>,
}

impl Matrix {
    pub(super) fn of(editor: &mut Editor, types: &SmallTypes, id: Id) -> Result<Self> {
        let declaration = editor.module.definition(id)?;
        if !declaration.is(Op::TypeCooperativeMatrixKHR) {
            return Err(Error::unsupported(format!("%{id} is no cooperative matrix")));
        }
        let [_, element, scope, rows, columns, usage] = declaration.take()?;
        let small = types.get(id).map(|(format, _)| format).zip(types.holding(id));
        let (scalar, element) = match small {
            None => (types.scalar(editor.module, id)?, element),
            Some((_, Holding::Bytes)) => (Scalar::Plain(BYTE), editor.type_id(BYTE)),
            Some(_) => (Scalar::Plain(HALF), editor.type_id(HALF)),
        };
        Ok(Self { id, scalar, element, shape: [scope, rows, columns], usage, small })
    }

    /// A plain matrix of the same shape.
    pub(super) fn with(self, editor: &mut Editor, ty: Type, usage: Id) -> Self {
        let (element, shape @ [scope, rows, columns]) = (editor.type_id(ty), self.shape);
        let id =
            editor.declare(Op::TypeCooperativeMatrixKHR, &[element, scope, rows, columns, usage]);
        Self { id, scalar: Scalar::Plain(ty), element, shape, usage, small: None }
    }

    pub(super) fn holding(self) -> Option<Holding> {
        self.small.map(|(_, holding)| holding)
    }

    pub(super) fn integer(self) -> Option<Type> {
        match self.scalar {
            Scalar::Plain(ty) if ty.is_int() => Some(ty),
            _ => None,
        }
    }

    /// The small whole number that is the value of `element`.
    pub(super) fn number_in(self, b: &mut Builder, element: Id, ty: Type) -> Value {
        match self.integer() {
            Some(own) => b.uconvert(Value { id: element, ty: own }, ty),
            None => b.emit(Op::ConvertFToU, ty, &[element]),
        }
    }

    pub(super) fn element_worth(self, b: &mut Builder, number: Value) -> Id {
        match self.integer() {
            Some(own) => b.uconvert(number, own).id,
            None => b.emit_id(Op::ConvertUToF, self.element, &[number.id]),
        }
    }

    /// The bits of the small float that `element` holds.
    pub(super) fn code_in(self, b: &mut Builder, element: Id, format: &Format) -> Value {
        match self.holding() {
            Some(Holding::Bits) => b.emit(Op::Bitcast, format.storage(), &[element]),
            _ => self.number_in(b, element, format.storage()),
        }
    }

    pub(super) fn element_holding(self, b: &mut Builder, code: Value) -> Id {
        match self.holding() {
            Some(Holding::Bits) => b.emit_id(Op::Bitcast, self.element, &[code.id]),
            _ => self.element_worth(b, code),
        }
    }

    /// Runs `visit` on the pointers to each element of `variables`, which hold such matrices.
    pub(super) fn each_element(
        self,
        b: &mut Builder,
        variables: &[Pointer],
        visit: impl FnOnce(&mut Builder, &[Pointer]),
    ) {
        let [zero, one] = [0, 1].map(|it| b.constant(Type::U32, it));
        let length = b.emit(Op::CooperativeMatrixLengthKHR, Type::U32, &[self.id]);
        b.loop_([zero, length, one], LoopControl::UNROLL, |b, index| {
            let elements =
                Vec::from_iter(variables.iter().map(|&it| b.part(it, index, self.element)));
            visit(b, &elements);
        });
    }

    /// Makes a matrix from one or more `matrices`, all of this type. `change` gets an element of
    /// each, and then the `scalars`.
    pub(super) fn map(
        self,
        b: &mut Builder,
        matrices: &[Id],
        scalars: &[Value],
        change: impl FnOnce(&mut Builder, &[Id]) -> Id,
    ) -> Id {
        let mut parameters = vec![self.id; matrices.len()];
        parameters.extend(scalars.iter().map(|it| b.editor.type_id(it.ty)));
        let function = b.editor.add_function(self.id, &parameters, |b, arguments| {
            let (matrices, scalars) = arguments.split_at(matrices.len());
            let variables = Vec::from_iter(matrices.iter().map(|_| b.variable(self.id)));
            variables.iter().zip(matrices).for_each(|(&variable, &x)| b.store(variable, x));
            self.each_element(b, &variables, |b, elements| {
                let old = Vec::from_iter(elements.iter().map(|&it| b.load(it)));
                let new = change(b, &[&old, scalars].concat());
                b.store(elements[0], new);
            });
            b.load(variables[0])
        });
        let mut operands = [&[function], matrices].concat();
        operands.extend(scalars.iter().map(|it| it.id));
        b.emit_id(Op::FunctionCall, self.id, &operands)
    }
}
