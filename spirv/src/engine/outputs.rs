//! Changing the floats that a shader writes to its outputs.

use rustc_hash::FxHashSet;
use spirv::{Decoration, StorageClass};

use super::*;

/// Takes and gives a scalar or a vector of 32-bit floats.
type Filter = fn(&mut Builder, Value) -> Value;

/// No output that Vulkan allows has nearly so many.
const MAX_PARTS: usize = 256;

impl Editor<'_> {
    /// Passes each float through `filter` as it is stored or copied to one of the output `variables`.
    pub fn filter_outputs(&mut self, variables: &FxHashSet<Id>, filter: Filter) -> Result<()> {
        if variables.is_empty() {
            return Ok(());
        }
        let module = self.module;
        // Nothing but a store may use these.
        let rounded = module.decorated_with(Decoration::FPRoundingMode);
        for write in module.functions().filter(|it| it.is(Op::Store) || it.is(Op::CopyMemory)) {
            let [target, source] = write.take()?;
            let Some(target) = module.pointer(target)? else { continue };
            if target.class != StorageClass::Output
                || !variables.contains(&module.base(target.id)?)
                || rounded.contains(&source)
            {
                continue;
            }
            let floats = floats_in(module, target.pointee)?;
            if floats.is_empty() {
                continue;
            }
            let copied = if write.is(Op::Store) { None } else { module.pointer(source)? };
            self.rewrite(write, |b| {
                let whole = copied.map_or(source, |it| b.load(it));
                let filtered = floats.iter().fold(whole, |whole, (path, ty)| {
                    if path.is_empty() {
                        return b.as_f32(Value { id: whole, ty: *ty }, filter).id;
                    }
                    let part = b.emit(Op::CompositeExtract, *ty, &[&[whole], &path[..]].concat());
                    let operands = [&[b.as_f32(part, filter).id, whole], &path[..]].concat();
                    b.emit_id(Op::CompositeInsert, target.pointee, &operands)
                });
                b.store(target, filtered);
            })?;
        }
        Ok(())
    }
}

/// Each scalar and vector of floats in a type, with the indices that lead to it.
fn floats_in(module: &Module, type_id: Id) -> Result<Vec<(Vec<u32>, Type)>> {
    let (mut floats, mut parts) = (Vec::new(), vec![(Vec::new(), type_id)]);
    let mut next = 0;
    while let Some((path, type_id)) = parts.get(next).cloned() {
        next += 1;
        if let Some(ty) = module.simple_type(type_id)? {
            floats.extend(ty.is_float().then_some((path, ty)));
            continue;
        }
        let form = module.form(type_id)?;
        let count = match (form, Length::of(module, form)?) {
            (Form::Struct(members), _) => members.len() as u64,
            (_, Some(Length::Known(count))) => count,
            (_, Some(Length::Specialized(_))) => u64::MAX,
            _ => 0,
        };
        if count > (MAX_PARTS - parts.len()) as u64 {
            return Err(Error::unsupported("an output's length is specialized, or too great"));
        }
        let part = |index| Some(([&path[..], &[index as u32]].concat(), form.part(Some(index))?));
        parts.extend((0..count).filter_map(part));
    }
    Ok(floats)
}

impl Builder<'_, '_> {
    /// `filter(x)` for floats of up to 32 bits. A module may be allowed to convert halves, and no more.
    pub fn as_f32(&mut self, x: Value, filter: Filter) -> Value {
        if x.ty.bits > 32 {
            return x;
        }
        let wide = self.fconvert(x, Type::F32);
        let filtered = filter(self, wide);
        self.fconvert(filtered, x.ty)
    }
}
