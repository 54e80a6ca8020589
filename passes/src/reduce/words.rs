//! The reducer's buffer, which stands in for code that is gone.

use super::Brief;
use crate::invocation::{raw_word_count, raw_words};
use crate::leaves::{leaves, parts};
use crate::prelude::*;
use crate::record::tape::Recording;
use crate::record::{Layout, Role};

/// The words that each value had, each time that it was computed.
#[derive(Default)]
pub struct Known(FxHashMap<Id, Vec<Vec<u32>>>);

impl Known {
    pub fn of(layout: &Layout, recording: &Recording) -> Self {
        let (mut known, mut rest) = (Self::default(), &recording.words[..]);
        while let Some(segment) =
            rest.first().and_then(|it| layout.segments.get((*it as usize).checked_sub(1)?))
            && let Some((words, later)) = rest.split_at_checked(segment.words)
        {
            let ends = segment.items.iter().skip(1).map(|it| it.word).chain([segment.words]);
            for (item, end) in
                segment.items.iter().zip(ends).filter(|it| it.0.role != Role::Outgoing)
            {
                known.0.entry(item.id).or_default().push(words[item.word..end].into());
            }
            rest = later;
        }
        for (repeat, first) in &layout.repeats {
            known.0.insert(*repeat, known.0.get(first).cloned().unwrap_or_default());
        }
        known
    }

    pub(super) fn history(&self, id: Id) -> &[Vec<u32>] {
        let all = self.0.get(&id).map_or(&[][..], |it| it);
        if all.iter().all(|it| *it == all[0]) { &all[..all.len().min(1)] } else { all }
    }
}

pub(super) struct Words {
    buffer: Pointer,
    /// The first is for [counting turns](super::fused).
    pub inputs: Vec<u32>,
}

/// Whether a value of this type can go through the buffer.
pub(super) fn carries(module: &Module, type_id: Id) -> Result<bool> {
    let is_plain = module.contents(type_id)?.is_some_and(|it| it.nullable);
    Ok(is_plain && leaves(module, type_id)?.is_some_and(|it| !it.is_empty()))
}

impl Words {
    pub(super) fn open(editor: &mut Editor, binding: u32, inputs: &[u32]) -> Result<Self> {
        let module = editor.module;
        let inputs = if inputs.is_empty() { vec![0] } else { inputs.into() };
        let [sets, bindings] =
            [Decoration::DescriptorSet, Decoration::Binding].map(|it| module.decorations(it));
        let old = bindings
            .iter()
            .find(|(id, it)| **it == [binding] && sets.get(id).is_some_and(|it| **it == [0]));
        if let Some(buffer) = old.map(|it| module.pointer(it.0.0)).transpose()?.flatten() {
            return Ok(Self { buffer, inputs });
        }
        let (class, kind) = match module.minor_version() {
            ..3 => (StorageClass::Uniform, Decoration::BufferBlock),
            _ => (StorageClass::StorageBuffer, Decoration::Block),
        };
        let word = editor.type_id(Type::U32);
        let array = editor.declare_new(Op::TypeRuntimeArray, &[word]);
        let block = editor.declare_new(Op::TypeStruct, &[array]);
        let buffer = editor.global_variable(class, block);
        editor.decorate(array, Decoration::ArrayStride, &[4]);
        editor.decorate(block, kind, &[]);
        editor.decorate_at((block, Some(0)), Decoration::Offset, &[0]);
        editor.decorate(buffer.id, Decoration::DescriptorSet, &[0]);
        editor.decorate(buffer.id, Decoration::Binding, &[binding]);
        for entry in module.entries()?.iter().filter(|_| module.minor_version() >= 4) {
            editor.list(entry, buffer.id);
        }
        Ok(Self { buffer, inputs })
    }

    pub(super) fn at(&self, b: &mut Builder, index: Value) -> Pointer {
        let (pointee, zero) = (b.editor.type_id(Type::U32), b.constant(Type::U32, 0));
        let ty = b.editor.declare(Op::TypePointer, &[self.buffer.class as u32, pointee]);
        let id = b.emit_id(Op::AccessChain, ty, &[self.buffer.id, zero.id, index.id]);
        Pointer { id, pointee, ..self.buffer }
    }

    /// Keeps the value alive. Each store has a word of its own, or a later one would make it dead.
    pub(super) fn sink(&mut self, b: &mut Builder, id: Id) -> Result<()> {
        let module = b.editor.module;
        for leaf in leaves(module, module.type_id_of(id)?)?.unwrap_or_default() {
            let value = leaf.value(b, id);
            for word in raw_words(b, value) {
                let index = b.constant(Type::U32, self.inputs.len() as u64);
                let place = self.at(b, index);
                b.store(place, word.id);
                self.inputs.push(0);
            }
        }
        Ok(())
    }

    /// Loads the result of `operation`. Where its values are known, it has them again, in turn.
    pub(super) fn source(
        &mut self,
        b: &mut Builder,
        operation: &Operation,
        brief: &Brief,
    ) -> Result<()> {
        let (history, start) = (brief.known.history(operation.result), self.inputs.len() as u32);
        self.inputs.extend(history.iter().flatten());
        let mut reader =
            Reader { next: start, turn: None, invents: history.is_empty(), words: self };
        if let [first, _, ..] = history {
            let counter = b.editor.private_variable(Type::U32)?;
            let before = b.load_value(counter, Type::U32);
            let after = b.iadd(before, first.len() as u32);
            let after = b.umin(after, ((history.len() - 1) * first.len()) as u32);
            b.store(counter, after.id);
            reader.turn = Some(before);
        }
        let value = reader.whole(b, operation.type_id)?;
        b.instruction(Op::CopyObject, &[operation.type_id, operation.result, value]);
        Ok(())
    }
}

struct Reader<'a> {
    words: &'a mut Words,
    next: u32,
    /// Added to each index.
    turn: Option<Value>,
    invents: bool,
}

impl Reader<'_> {
    /// It recurses no deeper than a value has [leaves].
    fn whole(&mut self, b: &mut Builder, type_id: Id) -> Result<Id> {
        let module = b.editor.module;
        let Some(ty) = module.simple_type(type_id)? else {
            let parts = parts(module, type_id, u64::MAX)?.unwrap_or_default().into_iter();
            let parts = parts.map(|it| self.whole(b, it)).collect::<Result<Vec<_>>>()?;
            return Ok(b.emit_id(Op::CompositeConstruct, type_id, &parts));
        };
        if !self.invents {
            return Ok(b.gather(ty.lanes, |b, _| self.scalar(b, ty.scalar())).id);
        }
        let any = if ty.scalar() == Type::F32 { 1.5_f32.to_bits() } else { 3 };
        self.words.inputs.extend(&[any, 0][..raw_word_count(ty.scalar())]);
        let lane = self.scalar(b, ty.scalar());
        Ok(b.splat(lane, ty.lanes).id)
    }

    fn scalar(&mut self, b: &mut Builder, ty: Type) -> Value {
        let word = self.word(b);
        match ty.bits {
            _ if ty == Type::BOOL => b.ine(word, 0),
            64 => {
                let high = self.word(b);
                b.join_words([word, high], ty)
            }
            32 => b.bitcast(word, ty),
            _ if ty.is_float() => {
                let pair = b.emit(Glsl::UnpackHalf2x16, Type::F32.with_lanes(2), &[word.id]);
                let wide = b.lane(pair, 0);
                b.fconvert(wide, ty)
            }
            _ => b.emit(
                if ty == ty.as_unsigned() { Op::UConvert } else { Op::SConvert },
                ty,
                &[word.id],
            ),
        }
    }

    fn word(&mut self, b: &mut Builder) -> Value {
        let index = match self.turn {
            Some(turn) => b.iadd(turn, self.next),
            None => b.constant(Type::U32, self.next.into()),
        };
        self.next += 1;
        let place = self.words.at(b, index);
        b.load_value(place, Type::U32)
    }
}
