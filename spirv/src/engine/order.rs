//! Putting each declaration after those that it uses.

use rustc_hash::FxHashMap;

use super::*;

impl Editor<'_> {
    /// Moves a type, a constant or a variable ahead of the first declaration that uses it. It is a
    /// step of its own. Returns whether any moved.
    pub fn order_declarations(&mut self) -> Result<bool> {
        let module = self.module;
        let all = Vec::from_iter(module.declarations());
        let announced = all.iter().filter(|it| it.is(Op::TypeForwardPointer));
        let announced: FxHashMap<Id, Instruction> =
            announced.filter_map(|&it| Some((*it.operands().first()?, it))).collect();
        let needs = |user: Instruction, visit: &mut dyn FnMut(usize)| {
            let _ = module.each_use(user, |_, id| {
                let Ok(Some(mut used)) = module.find(id) else { return };
                if used.offset > user.offset && user.op().is_some_and(Op::is_type) {
                    used = announced.get(&id).copied().unwrap_or(used);
                }
                // Debug information may look ahead to its like.
                if !used.is(Op::ExtInst) && !used.is(Op::ExtInstWithForwardRefsKHR) {
                    all.binary_search_by_key(&used.offset, |it| it.offset)
                        .into_iter()
                        .for_each(&mut *visit);
                }
            });
        };
        let mut looks_ahead = false;
        for (index, &user) in all.iter().enumerate() {
            needs(user, &mut |used| looks_ahead |= used > index);
        }
        if !looks_ahead {
            return Ok(false);
        }

        let (mut order, mut is_met) = (Vec::new(), vec![false; all.len()]);
        let mut stack = Vec::from_iter((0..all.len()).rev().map(|index| (index, false)));
        while let Some((index, is_ready)) = stack.pop() {
            if is_ready {
                order.push(all[index]);
            } else if !std::mem::replace(&mut is_met[index], true) {
                stack.push((index, true));
                needs(all[index], &mut |used| stack.push((used, false)));
            }
        }
        self.edit(all[0].offset..module.functions_offset(), |b| {
            order.iter().for_each(|it| b.verbatim(it.offset..it.end()));
        });
        Ok(true)
    }

    /// For a step that has an old declaration use a new one, since those are added last.
    pub fn then_order_declarations(&mut self) {
        self.then(|editor| editor.order_declarations().map(drop));
    }
}
