//! Finding a module's clip and cull distances, alone or in a block of built-ins.

use crate::prelude::*;

pub(super) const CLIP: usize = 0;
pub(super) const CULL: usize = 1;

/// Far more than any device has.
const MOST: u64 = 64;

/// One array of them, as an input or an output.
#[derive(Clone)]
pub(super) struct Distances<'m> {
    /// [`CLIP`] or [`CULL`].
    pub kind: usize,
    pub variable: Pointer,
    pub member: Option<u32>,
    pub count: u32,
    /// glslang declares them in every shader.
    pub is_used: bool,
    array: Id,
    /// The length of the array around them, if each vertex has its own.
    vertices: Option<Id>,
    /// Those that lead into the member, each with its indices but for the member's.
    chains: Vec<(Instruction<'m>, Vec<Id>)>,
}

impl<'m> Distances<'m> {
    /// Those of `entry`, or else of the whole module.
    pub(super) fn of(module: &Module<'m>, entry: Option<&Entry>) -> Result<Vec<Self>> {
        let mut variables =
            [module.variables(StorageClass::Input)?, module.variables(StorageClass::Output)?]
                .concat();
        variables.retain(|it| entry.is_none_or(|entry| entry.interface.contains(&it.id)));
        let mut all = Vec::new();
        for (kind, built_in) in [(CLIP, BuiltIn::ClipDistance), (CULL, BuiltIn::CullDistance)] {
            let places = FxHashMap::from_iter(module.built_ins(built_in));
            for &variable in &variables {
                let block = module.beneath_arrays(variable.pointee)?;
                if let Some(&member) = places.get(&variable.id).or(places.get(&block)) {
                    all.push(Self::read(module, kind, variable, member)?);
                }
            }
        }
        Ok(all)
    }

    fn read(
        module: &Module<'m>,
        kind: usize,
        variable: Pointer,
        member: Option<u32>,
    ) -> Result<Self> {
        let odd = || Error::unsupported("its distances are not an array of a fixed length");
        let (one, vertices) = match module.form(variable.pointee)? {
            Form::Array { element, length } if module.form(element)? != Form::Scalar => {
                (element, length)
            }
            _ => (variable.pointee, None),
        };
        let array = match member {
            Some(member) => module.form(one)?.part(Some(member.into())).ok_or_else(odd)?,
            None => one,
        };
        let Some(Length::Known(count @ ..=MOST)) = Length::of(module, module.form(array)?)? else {
            return Err(odd());
        };
        let (place, mut chains) = (usize::from(vertices.is_some()), Vec::new());
        for instruction in module.functions().filter(|_| member.is_some()) {
            match (instruction.op(), instruction.operands()) {
                (Some(Op::AccessChain | Op::InBoundsAccessChain), &[_, result, ..]) => {
                    let (root, mut path) = module.path(result)?;
                    if root == variable.id
                        && place < path.len()
                        && module.literal(path.remove(place))? == member.map(u64::from)
                    {
                        chains.push((instruction, path));
                    }
                }
                (Some(Op::Store | Op::CopyMemory), &[pointer, ..])
                | (Some(Op::Load), &[_, _, pointer, ..])
                    if module.declares(super::CAPABILITIES[kind]) =>
                {
                    let (root, path) = module.path(pointer)?;
                    if root == variable.id && path.len() <= place {
                        return Err(Error::unsupported("it copies a whole block of built-ins"));
                    }
                }
                _ => {}
            }
        }
        let is_used = match member {
            Some(_) => !chains.is_empty(),
            None => !module.uses(|id| id == variable.id).is_empty(),
        };
        Ok(Self { kind, variable, member, count: count as u32, is_used, array, vertices, chains })
    }

    /// The variable that holds them and nothing else. Those of a block move to a new one.
    pub(super) fn own_variable(&self, editor: &mut Editor) -> Result<Pointer> {
        if self.member.is_none() {
            return Ok(self.variable);
        }
        let pointee = self
            .vertices
            .map_or(self.array, |it| editor.declare_new(Op::TypeArray, &[self.array, it]));
        let own = editor.global_variable(self.variable.class, pointee);
        editor.list_beside(own.id, self.variable.id)?;
        for (chain, indices) in &self.chains {
            let [ty, result] = chain.take()?;
            editor.substitute(*chain, |b| {
                b.like(*chain, &[&[ty, result, own.id], &indices[..]].concat())
            });
        }
        Ok(own)
    }
}
