//! New variables, and loads and stores that carry the memory operands that their pointer needs.

use spirv::{Decoration, MemoryAccess, MemorySemantics, Scope, StorageClass};

use super::*;

impl Editor<'_> {
    /// Adds a variable. Listing it in an entry point is up to the caller.
    pub fn global_variable(&mut self, class: StorageClass, pointee: Id) -> Pointer {
        let pointer = self.declare(Op::TypePointer, &[class as u32, pointee]);
        let id = self.declare_new(Op::Variable, &[pointer, class as u32]);
        Pointer { id, class, pointee, untyped: None }
    }

    /// Adds a variable that starts at zero, and that every entry point may use.
    pub fn private_variable(&mut self, ty: Type) -> Result<Pointer> {
        let pointee = self.type_id(ty);
        let null = self.declare(Op::ConstantNull, &[pointee]);
        self.private_holding(pointee, null)
    }

    /// As [`Self::private_variable`], with any type and constant.
    pub fn private_holding(&mut self, pointee: Id, constant: Id) -> Result<Pointer> {
        let class = StorageClass::Private;
        let pointer = self.declare(Op::TypePointer, &[class as u32, pointee]);
        let id = self.declare_new(Op::Variable, &[pointer, class as u32, constant]);
        if self.module.minor_version() >= 4 {
            self.module.entries()?.iter().for_each(|entry| self.list(entry, id));
        }
        Ok(Pointer { id, class, pointee, untyped: None })
    }

    /// Adds a variable to `function`. It starts at zero on each call.
    pub fn local_variable(&mut self, function: &Function, ty: Type) -> Result<Pointer> {
        let pointee = self.type_id(ty);
        let null = self.declare(Op::ConstantNull, &[pointee]);
        self.local(function, pointee, Some(null))
    }

    /// As [`Self::local_variable`], for one of the module's own types. `None` if no variable can
    /// hold such a value, as with an image or most pointers.
    pub fn local_for(&mut self, function: &Function, type_id: Id) -> Result<Option<Pointer>> {
        use spirv::Capability::{VariablePointers, VariablePointersStorageBuffer};
        let module = self.module;
        let fits = match module.form(type_id)? {
            Form::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => {
                let variable = self.local(function, type_id, None)?;
                self.decorate(variable.id, Decoration::AliasedPointer, &[]);
                return Ok(Some(variable));
            }
            Form::Pointer { class: StorageClass::StorageBuffer, .. } => {
                module.declares(VariablePointersStorageBuffer)
            }
            Form::Pointer { class: StorageClass::Workgroup, .. } => {
                module.declares(VariablePointers)
            }
            // Since SPIR-V 1.5, a local variable has no layout.
            _ => (module.contents(type_id)?)
                .is_some_and(|it| it.nullable && !(it.laid_out && module.minor_version() >= 5)),
        };
        if !fits {
            return Ok(None);
        }
        let has_null = module.contents(type_id)?.is_some_and(Contents::has_cheap_null);
        let null = has_null.then(|| self.declare(Op::ConstantNull, &[type_id]));
        self.local(function, type_id, null).map(Some)
    }

    fn local(
        &mut self,
        function: &Function,
        pointee: Id,
        initializer: Option<Id>,
    ) -> Result<Pointer> {
        let class = StorageClass::Function;
        let (pointer, id) =
            (self.declare(Op::TypePointer, &[class as u32, pointee]), self.fresh_id());
        let head = [pointer, id, class as u32];
        self.add_local(function, Op::Variable, &[&head, initializer.as_slice()])?;
        Ok(Pointer { id, class, pointee, untyped: None })
    }

    /// Adds `flags`, which take no operand, to the memory operands of a load, store or copy.
    pub fn add_memory_access(&mut self, access: Instruction, flags: MemoryAccess) {
        let place = match access.op() {
            Some(Op::Store | Op::CopyMemory) => 2,
            Some(Op::Load) => 3,
            _ => return,
        };
        let mut operands = access.operands().to_vec();
        operands.resize(operands.len().max(place + 1), 0);
        if operands[place] & flags.bits() != flags.bits() {
            operands[place] |= flags.bits();
            self.substitute(access, |b| b.like(access, &operands));
        }
    }
}

impl Builder<'_, '_> {
    pub fn array_type(&mut self, element: Id, length: u64) -> Id {
        let length = self.constant(Type::U32, length);
        self.editor.declare(Op::TypeArray, &[element, length.id])
    }

    /// Declares a variable, first thing in a new function.
    pub fn variable(&mut self, pointee: Id) -> Pointer {
        let class = StorageClass::Function;
        let ty = self.editor.declare(Op::TypePointer, &[class as u32, pointee]);
        let id = self.emit_id(Op::Variable, ty, &[class as u32]);
        Pointer { id, class, pointee, untyped: None }
    }

    pub fn load(&mut self, pointer: Pointer) -> Id {
        let operands = [&[pointer.id], &self.memory_operands(pointer)[..]].concat();
        self.emit_id(Op::Load, pointer.pointee, &operands)
    }

    /// Through a pointer to `ty`.
    pub fn load_value(&mut self, pointer: Pointer, ty: Type) -> Value {
        Value { id: self.load(pointer), ty }
    }

    pub fn store(&mut self, pointer: Pointer, value: Id) {
        let operands = [&[pointer.id, value], &self.memory_operands(pointer)[..]].concat();
        self.instruction(Op::Store, &operands);
    }

    pub fn memory_operands(&self, pointer: Pointer) -> Vec<u32> {
        use StorageClass::*;
        let module = self.editor.module;
        let mut access = MemoryAccess::NONE;
        // Otherwise no barrier would order it.
        if matches!(pointer.class, Workgroup | StorageBuffer | PhysicalStorageBuffer | Uniform)
            && module.has_vulkan_memory_model()
        {
            access |= MemoryAccess::NON_PRIVATE_POINTER;
        }
        if pointer.class == PhysicalStorageBuffer {
            // An address is the only thing without contents that such memory can hold.
            let contents = module.contents(pointer.pointee).ok().flatten();
            access |= MemoryAccess::ALIGNED;
            return vec![access.bits(), contents.map_or(8, |it| it.alignment)];
        }
        Vec::from_iter((!access.is_empty()).then_some(access.bits()))
    }

    /// A pointer to the part at `index`, whose type is `pointee`.
    pub fn part(&mut self, whole: Pointer, index: Value, pointee: Id) -> Pointer {
        let id = match whole.untyped {
            Some(ty) => {
                self.emit_id(Op::UntypedAccessChainKHR, ty, &[whole.pointee, whole.id, index.id])
            }
            None => {
                let ty = self.editor.declare(Op::TypePointer, &[whole.class as u32, pointee]);
                self.emit_id(Op::AccessChain, ty, &[whole.id, index.id])
            }
        };
        Pointer { id, pointee, ..whole }
    }

    /// A pointer to a `member` of a block, or else to the `whole`.
    pub fn member(&mut self, whole: Pointer, member: Option<u32>, ty: Type) -> Pointer {
        let Some(member) = member else { return whole };
        let (index, ty) = (self.constant(Type::U32, member.into()), self.editor.type_id(ty));
        self.part(whole, index, ty)
    }

    /// Follows a path from [`Module::path_to_first`].
    pub fn first_part(&mut self, whole: Pointer, path: &[Id]) -> Pointer {
        path.iter().fold(whole, |whole, &ty| {
            let first = self.constant(Type::U32, 0);
            self.part(whole, first, ty)
        })
    }

    /// The operand by which a barrier orders all accesses to `memory`.
    fn ordering(&mut self, memory: MemorySemantics) -> Id {
        let mut semantics = memory | MemorySemantics::ACQUIRE_RELEASE;
        if self.editor.module.has_vulkan_memory_model() {
            semantics |= MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        }
        self.constant(Type::U32, semantics.bits().into()).id
    }

    /// The invocations of `scope` meet, and see each other's accesses to workgroup memory.
    pub fn barrier(&mut self, scope: Scope) {
        let scope = self.constant(Type::U32, scope as u64).id;
        let ordering = self.ordering(MemorySemantics::WORKGROUP_MEMORY);
        self.instruction(Op::ControlBarrier, &[scope, scope, ordering]);
    }

    /// Orders a subgroup's accesses to workgroup memory. Not by a control barrier: lavapipe counts
    /// those as the workgroup's, whatever their scope.
    pub fn order_for_subgroup(&mut self) {
        let has_subgroups = self.editor.module.minor_version() >= 3;
        let scope = if has_subgroups { Scope::Subgroup } else { Scope::Workgroup };
        self.memory_barrier(scope, MemorySemantics::WORKGROUP_MEMORY);
    }

    pub fn memory_barrier(&mut self, scope: Scope, memory: MemorySemantics) {
        let scope = self.constant(Type::U32, scope as u64);
        let ordering = self.ordering(memory);
        self.instruction(Op::MemoryBarrier, &[scope.id, ordering]);
    }
}
