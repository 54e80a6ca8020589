use crate::prelude::*;

pub(super) fn all() -> Vec<Case> {
    // Never past the variable, which could cost a GPU a page fault.
    let inputs = [Input::within(Type::U32, 0..=0), Input::within(Type::U32, 0..=7)];
    let (fault, name) = ("an index runs past its array", "into the next row".into());
    let reference = |[_, column]: [u64; 2]| Some([column.min(3)]);
    vec![Case::new(fault, name, inputs, [Type::U32], look_up, reference).uncounted()]
}

/// In a table of two rows: 0 to 3, and 4 to 7.
fn look_up(b: &mut Builder, [row, column]: [Value; 2]) -> [Value; 1] {
    let uint = b.editor.type_id(Type::U32);
    let row_type = b.array_type(uint, 4);
    let table_type = b.array_type(row_type, 2);
    let table = b.editor.global_variable(StorageClass::Private, table_type);
    let cell = |b: &mut Builder, row, column| {
        let row = b.part(table, row, row_type);
        b.part(row, column, uint)
    };
    for number in 0..8 {
        let [row, column, number] =
            [number / 4, number % 4, number].map(|it| b.constant(Type::U32, it));
        let cell = cell(b, row, column);
        b.store(cell, number.id);
    }
    [b.gather(row.ty.lanes, |b, lane| {
        let (row, column) = (b.lane(row, lane), b.lane(column, lane));
        let cell = cell(b, row, column);
        b.load_value(cell, Type::U32)
    })]
}
