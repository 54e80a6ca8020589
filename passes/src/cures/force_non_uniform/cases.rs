use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    let (fault, name) = ("a descriptor index must be uniform", "uniform buffers".into());
    let inputs = [Input::within(Type::U32, 0..=3)];
    let case = Case::new(fault, name, inputs, [Type::U32], read, |[x]| Some([10 + x]));
    vec![case.drawn().uncounted()]
}

/// From one of the four buffers at set 1, binding 0.
fn read(b: &mut Builder, [index]: [Value; 1]) -> [Value; 1] {
    b.editor.require(Capability::UniformBufferArrayDynamicIndexing);
    let uint = b.editor.type_id(Type::U32);
    let block = b.editor.declare_new(Op::TypeStruct, &[uint]);
    let array = b.array_type(block, 4);
    let buffers = b.editor.global_variable(StorageClass::Uniform, array);
    b.editor.decorate(block, Decoration::Block, &[]);
    b.editor.decorate_at((block, Some(0)), Decoration::Offset, &[0]);
    b.editor.decorate(buffers.id, Decoration::DescriptorSet, &[1]);
    b.editor.decorate(buffers.id, Decoration::Binding, &[0]);
    [b.gather(index.ty.lanes, |b, lane| {
        let (index, member) = (b.lane(index, lane), b.constant(Type::U32, 0));
        let buffer = b.part(buffers, index, block);
        let number = b.part(buffer, member, uint);
        b.load_value(number, Type::U32)
    })]
}
