//! Types that are made of others, and pointers to them.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, StorageClass};

use super::*;

/// One level of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form<'a> {
    /// A boolean or a number.
    Scalar,
    Vector {
        element: Id,
        count: u32,
    },
    Matrix {
        element: Id,
        count: u32,
    },
    /// With the id of its length, unless that is known only at run time.
    Array {
        element: Id,
        length: Option<Id>,
    },
    /// A cooperative matrix or vector, whose length only the driver may know.
    Cooperative {
        element: Id,
    },
    Struct(&'a [Id]),
    /// An untyped one has no pointee.
    Pointer {
        class: StorageClass,
        pointee: Option<Id>,
    },
    Opaque,
}

impl<'a> Form<'a> {
    #[inline(always)]
    pub fn of(declaration: Instruction<'a>) -> Self {
        use Op::*;
        let Some((op, [_, operands @ ..])) = declaration.op().zip(Some(declaration.operands()))
        else {
            return Self::Opaque;
        };
        match (op, operands) {
            (TypeBool | TypeInt | TypeFloat, _) => Self::Scalar,
            (TypeVector, &[element, count]) => Self::Vector { element, count },
            (TypeMatrix, &[element, count]) => Self::Matrix { element, count },
            (TypeArray, &[element, length]) => Self::Array { element, length: Some(length) },
            (TypeRuntimeArray, &[element]) => Self::Array { element, length: None },
            (
                TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV | TypeVectorIdEXT,
                &[element, ..],
            ) => Self::Cooperative { element },
            (TypeStruct, members) => Self::Struct(members),
            (TypePointer | TypeUntypedPointerKHR, [class, pointee @ ..])
                if let Some(class) = StorageClass::from_u32(*class) =>
            {
                Self::Pointer { class, pointee: pointee.first().copied() }
            }
            _ => Self::Opaque,
        }
    }

    /// The type of every part, where they are all alike.
    pub fn element(self) -> Option<Id> {
        match self {
            Self::Vector { element, .. }
            | Self::Matrix { element, .. }
            | Self::Array { element, .. }
            | Self::Cooperative { element } => Some(element),
            _ => None,
        }
    }

    /// The type of the part at `index`, which only a struct needs to know.
    pub fn part(self, index: Option<u64>) -> Option<Id> {
        match self {
            Self::Struct(members) => members.get(usize::try_from(index?).ok()?).copied(),
            _ => self.element(),
        }
    }
}

/// A pointer, and the type that is reached through it.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub id: Id,
    pub class: StorageClass,
    pub pointee: Id,
    /// The pointer's own type, if that names no pointee.
    pub untyped: Option<Id>,
}

/// An access chain of any kind.
#[derive(Clone, Copy)]
pub struct Chain<'a> {
    pub base: Id,
    /// The type that an untyped chain walks.
    base_type: Option<Id>,
    /// Of a `Ptr` chain: how many of that type it steps over first.
    pub(super) element: Option<Id>,
    /// Those that step into the base's type. They are the instruction's last operands.
    pub indices: &'a [Id],
    /// Of the first of them, among the operands.
    pub(super) first_place: usize,
}

impl<'a> Chain<'a> {
    pub fn of(instruction: Instruction<'a>) -> Option<Self> {
        use Op::*;
        let (op, operands) = (instruction.op()?, instruction.operands().get(2..)?);
        let (base_type, operands) = match op {
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                (None, operands)
            }
            UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | UntypedPtrAccessChainKHR
            | UntypedInBoundsPtrAccessChainKHR => (Some(*operands.first()?), &operands[1..]),
            _ => return None,
        };
        let steps_over = matches!(
            op,
            PtrAccessChain
                | InBoundsPtrAccessChain
                | UntypedPtrAccessChainKHR
                | UntypedInBoundsPtrAccessChainKHR
        );
        let (&base, rest) = operands.split_first()?;
        let (element, indices) = rest.split_at_checked(steps_over.into())?;
        let first_place = instruction.operands().len() - indices.len();
        Some(Self { base, base_type, element: element.first().copied(), indices, first_place })
    }

    /// The type that the first index steps into.
    pub fn base_type(&self, module: &Module) -> Result<Option<Id>> {
        self.base_type.map_or_else(|| module.pointee(self.base), |ty| Ok(Some(ty)))
    }

    /// Gives `visit` each index's place among the chain's operands, and the type that it steps into.
    pub fn each_step(
        &self,
        module: &Module<'a>,
        mut visit: impl FnMut(usize, Id, Form<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut next = self.base_type(module)?;
        for (place, &index) in (self.first_place..).zip(self.indices) {
            let Some(ty) = next else { break };
            let form = module.form(ty)?;
            visit(place, ty, form)?;
            next =
                form.part(if let Form::Struct(_) = form { module.literal(index)? } else { None });
        }
        Ok(())
    }
}

impl<'a> Module<'a> {
    #[inline(always)]
    pub fn form(&self, type_id: Id) -> Result<Form<'a>, Damage> {
        let Some(declaration) = self.find(type_id)? else { return Ok(Form::Opaque) };
        Ok(Form::of(declaration))
    }

    /// The storage class of `id`, if it is a pointer.
    #[inline]
    pub fn storage_class(&self, id: Id) -> Result<Option<StorageClass>, Damage> {
        let Some(value) = self.find(id)?.filter(|it| it.result_place() == Some(1)) else {
            return Ok(None);
        };
        let Some(ty) = self.find(value.operands()[0])? else { return Ok(None) };
        let is_pointer = ty.is(Op::TypePointer) || ty.is(Op::TypeUntypedPointerKHR);
        Ok(ty.operands().get(1).filter(|_| is_pointer).and_then(|&it| StorageClass::from_u32(it)))
    }

    /// The id of the type that the value `pointer` points to. `None` for an untyped pointer.
    pub fn pointee(&self, pointer: Id) -> Result<Option<Id>> {
        Ok(self.pointer(pointer)?.filter(|it| it.untyped.is_none()).map(|it| it.pointee))
    }

    /// The value `id`, if it is a typed pointer, or an untyped variable that says what it holds.
    pub fn pointer(&self, id: Id) -> Result<Option<Pointer>> {
        let type_id = self.type_id_of(id)?;
        Ok(match self.form(type_id)? {
            Form::Pointer { class, pointee: Some(pointee) } => {
                Some(Pointer { id, class, pointee, untyped: None })
            }
            Form::Pointer { class, pointee: None } => {
                let variable = Some(self.definition(id)?).filter(|it| it.is_variable());
                let pointee = variable.and_then(|it| it.operands().get(3).copied());
                pointee.map(|pointee| Pointer { id, class, pointee, untyped: Some(type_id) })
            }
            _ => None,
        })
    }

    /// The global variables of a storage class.
    pub fn variables(&self, class: StorageClass) -> Result<Vec<Pointer>> {
        let is_wanted =
            |it: &Instruction| it.is_variable() && it.operands().get(2) == Some(&(class as u32));
        let variables = self.declarations().filter(is_wanted);
        variables.filter_map(|it| self.pointer(it.operands()[1]).transpose()).collect()
    }

    /// The variable or parameter, as a rule, that chains and copies made `pointer` from.
    pub fn base(&self, mut pointer: Id) -> Result<Id> {
        for _ in 0..Contents::MAX_DEPTH {
            let Some(definition) = self.find(pointer)? else { return Ok(pointer) };
            pointer = match (Chain::of(definition), definition.operands()) {
                (Some(chain), _) => chain.base,
                (None, &[_, _, source]) if definition.is(Op::CopyObject) => source,
                _ => return Ok(pointer),
            };
        }
        Err(Error::unsupported("a pointer is made through too many access chains"))
    }

    /// The types on the way to the first part of `ty`, and its first part, until one is a scalar or
    /// vector of so many `lanes`. Empty if `ty` is.
    pub fn path_to_first(&self, mut ty: Id, lanes: u8) -> Result<Option<Vec<Id>>, Damage> {
        let mut path = Vec::new();
        while self.simple_type(ty)?.is_none_or(|it| it.lanes != lanes) {
            let first =
                self.form(ty)?.part(Some(0)).filter(|_| path.len() < Contents::MAX_DEPTH as usize);
            let Some(first) = first else { return Ok(None) };
            ty = first;
            path.push(ty);
        }
        Ok(Some(path))
    }

    /// The type beneath any arrays.
    pub fn beneath_arrays(&self, mut type_id: Id) -> Result<Id, Damage> {
        for _ in 0..Contents::MAX_DEPTH {
            let Form::Array { element, .. } = self.form(type_id)? else { break };
            type_id = element;
        }
        Ok(type_id)
    }

    /// The value of the integer scalar `id`, if it is a constant that specialization cannot change.
    pub fn literal(&self, id: Id) -> Result<Option<u64>> {
        Ok(self.constant(self.int(id)?)?.map(|[bits, ..]| bits))
    }
}

/// What a type holds, all the way down. Only a type with a boolean or a number in it has contents.
#[derive(Clone, Copy)]
pub struct Contents {
    /// Whether `OpConstantNull` may have this type. Not if it holds a pointer or an opaque type, or
    /// a narrow number in a module that may only store and convert those.
    pub nullable: bool,
    /// How many scalars. `None` where specialization or the driver decides a length.
    pub scalars: Option<u64>,
    /// How many types a walk over this one visits. A few nested structs can make it billions.
    pub parts: u32,
    pub depth: u32,
    /// The bytes of the widest scalar.
    pub alignment: u32,
    /// Whether it has offsets or strides.
    pub laid_out: bool,
}

impl Contents {
    /// SPIR-V's limit for structs. It bounds any recursion over a type.
    pub const MAX_DEPTH: u32 = 256;
    const EMPTY: Self = Self {
        nullable: true,
        scalars: Some(0),
        parts: 1,
        depth: 0,
        alignment: 1,
        laid_out: false,
    };

    /// Whether a null constant is a fair way to clear it. Drivers spell one out scalar by scalar,
    /// which takes seconds for a large array, and crash on an array specialized to no length.
    pub fn has_cheap_null(self) -> bool {
        self.nullable && self.scalars.is_some_and(|scalars| scalars <= 128)
    }

    pub(super) fn of_every_type(module: &Module) -> Result<FxHashMap<Id, Self>> {
        let laid_out: FxHashSet<Id> = [Decoration::Offset, Decoration::ArrayStride]
            .into_iter()
            .flat_map(|decoration| module.decorations(decoration).into_keys().map(|(id, _)| id))
            .collect();
        let mut all = FxHashMap::<Id, Self>::default();
        for declaration in module.declarations().filter(|it| it.op().is_some_and(Op::is_type)) {
            let Some(id) = declaration.result() else { continue };
            let form = Form::of(declaration);
            let repeated = |count| Some(Self::EMPTY.and(all.get(&form.element()?)?, count));
            let contents = match form {
                Form::Scalar => Some(Self::of_scalar(module, declaration)),
                Form::Vector { count, .. } | Form::Matrix { count, .. } => {
                    repeated(Some(count.into()))
                }
                Form::Array { length: Some(length), .. } => repeated(module.literal(length)?),
                // Nothing indexes past its end, so it counts as one.
                Form::Cooperative { .. } => repeated(Some(1)),
                Form::Struct(members) if members.iter().any(|it| all.contains_key(it)) => {
                    Some(members.iter().fold(Self::EMPTY, |sum, member| match all.get(member) {
                        Some(member) => sum.and(member, Some(1)),
                        None => Self { nullable: false, ..sum },
                    }))
                }
                _ => None,
            };
            let Some(it) = contents else { continue };
            all.insert(id, Self { laid_out: it.laid_out || laid_out.contains(&id), ..it });
        }
        Ok(all)
    }

    fn of_scalar(module: &Module, declaration: Instruction) -> Self {
        let narrow = module::scalar_type(declaration).filter(|ty| ty.bits < 32);
        Self {
            nullable: narrow.and_then(Type::needs).is_none_or(|it| module.declares_any(it)),
            scalars: Some(1),
            alignment: declaration.operands().get(1).map_or(1, |bits| bits / 8),
            ..Self::EMPTY
        }
    }

    fn and(self, part: &Self, count: Option<u64>) -> Self {
        let scalars = || Some(self.scalars?.saturating_add(part.scalars?.saturating_mul(count?)));
        Self {
            nullable: self.nullable && part.nullable,
            scalars: scalars(),
            parts: self.parts.saturating_add(part.parts),
            depth: self.depth.max(part.depth + 1),
            alignment: self.alignment.max(part.alignment),
            laid_out: self.laid_out || part.laid_out,
        }
    }
}
