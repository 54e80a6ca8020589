//! What an invocation has to report, kept in a few private words until it ends.
//!
//! Drivers inline every call, and a write to memory is long code on some. So a place where a value
//! escapes costs one instruction, and the ledger is copied to the table as it is.

use std::collections::BTreeMap;

use vkmend_spirv::{Builder, Editor, Entry, Pointer, Result, Type, Value};

use super::legend::Legend;
use super::site::{Reach, Site};
use super::table::{LEDGER_WORDS, Table};
use super::tags;
use crate::invocation::{Identity, raw_word_count, widened, words_of};
use crate::outlet::word;

/// How many births an invocation remembers the operands of. A site's number chooses the place.
const BIRTHS: u32 = 2;
const OPERAND_WORDS: usize = 8;
const MOST_WAYS: usize = LEDGER_WORDS - BIRTHS as usize * (1 + OPERAND_WORDS);

/// How many causes can escape to `reach` at once. A further one shows once those are cured.
fn ways_to(reach: Reach) -> u32 {
    match reach {
        Reach::Store | Reach::Output(Some(0)) => 4,
        Reach::Output(Some(_)) | Reach::Others => 1,
        _ => 2,
    }
}

pub(super) struct Ledger {
    table: Table,
    variant: u16,
    identity: Identity,
    /// By place: the site, then the words of its operands.
    births: BTreeMap<u32, Vec<Pointer>>,
    /// Each has the worst tag to have gone that way. The first leads to [`Reach::Itself`].
    ways: Vec<((Reach, u32), Pointer)>,
    turn: u32,
}

impl Ledger {
    pub(super) fn new(
        editor: &mut Editor,
        entry: Entry,
        table: Table,
        variant: u16,
    ) -> Result<Self> {
        let identity = Identity::declare(editor, entry)?;
        let ways = vec![((Reach::Itself, 0), editor.private_variable(Type::U32)?)];
        Ok(Self { table, variant, identity, births: BTreeMap::new(), ways, turn: 0 })
    }

    /// What the table knows `site` by.
    pub(super) fn key(&self, site: u32) -> u32 {
        u32::from(self.variant) << 16 | site
    }

    /// The types under which [`Self::born`] keeps `operands`: none, if they do not all fit.
    pub(super) fn kept(operands: &[Value], is_lanewise: bool) -> Vec<Type> {
        let types = Vec::from_iter(
            operands.iter().map(|it| if is_lanewise { it.ty.scalar() } else { it.ty }),
        );
        let words = types.iter().copied().map(raw_word_count);
        if words.sum::<usize>() <= OPERAND_WORDS { types } else { Vec::new() }
    }

    /// Remembers `operands` if a lane of `condition` holds: that lane of each, or else all their lanes.
    pub(super) fn born(
        &mut self,
        b: &mut Builder,
        site: u32,
        condition: Value,
        operands: &[Value],
        is_lanewise: bool,
    ) -> Result<()> {
        if Self::kept(operands, is_lanewise).is_empty() {
            return Ok(());
        }
        let operands = &Vec::from_iter(operands.iter().map(|&it| widened(b, it)));
        let condition = if is_lanewise { condition } else { tags::any(b, condition) };
        let variables = self.births.entry(site % BIRTHS).or_default();
        let mut held = Vec::new();
        for lane in (0..condition.ty.lanes).rev() {
            let (holds, mut words) = (b.lane(condition, lane), vec![word(b, site)]);
            for &operand in operands {
                for lane in if is_lanewise { lane..lane + 1 } else { 0..operand.ty.lanes } {
                    let scalar = b.lane(operand, lane);
                    words.extend(words_of(b, scalar));
                }
            }
            for (index, word) in words.into_iter().enumerate() {
                if index == variables.len() {
                    variables.push(b.editor.private_variable(Type::U32)?);
                }
                if index == held.len() {
                    held.push(b.load_value(variables[index], Type::U32));
                }
                held[index] = b.select(holds, word, held[index]);
            }
        }
        variables.iter().zip(held).for_each(|(&variable, value)| b.store(variable, value.id));
        Ok(())
    }

    /// The word that holds the worst tag to have gone one of the ways to `reach`.
    pub(super) fn way(&mut self, editor: &mut Editor, reach: Reach) -> Result<Pointer> {
        self.turn += 1;
        let key = (reach, self.turn % ways_to(reach));
        if let Some(&(_, variable)) = self.ways.iter().find(|it| it.0 == key) {
            return Ok(variable);
        }
        // Room is left for the ways that are not to a location.
        if self.ways.len() + 16 > MOST_WAYS && matches!(reach, Reach::Output(Some(_))) {
            return self.way(editor, Reach::Output(None));
        }
        Ok(self.ways.push_mut((key, editor.private_variable(Type::U32)?)).1)
    }

    pub(super) fn escape(
        &mut self,
        b: &mut Builder,
        reach: Reach,
        tag: Option<Value>,
    ) -> Result<()> {
        let Some(tag) = tag else { return Ok(()) };
        for lane in 0..tag.ty.lanes {
            let (variable, lane) = (self.way(b.editor, reach)?, b.lane(tag, lane));
            let before = b.load_value(variable, Type::U32);
            let after = b.umax(before, lane);
            b.store(variable, after.id);
        }
        Ok(())
    }

    /// Notes a fault that needs no value to carry it.
    pub(super) fn fault(
        &mut self,
        b: &mut Builder,
        site: u32,
        condition: Value,
        operands: &[Value],
    ) -> Result<()> {
        self.born(b, site, condition, operands, false)?;
        let tag = tags::when(b, condition, tags::SPOILT | site);
        self.escape(b, Reach::Itself, Some(tag))
    }

    /// Writes one site to the table at once.
    pub(super) fn report_now(&self, b: &mut Builder, site: Value) {
        let (tag, signature) = (b.or(site, tags::SPOILT), b.or(site, self.key(0)));
        self.write(b, signature, &[tag]);
    }

    /// Copies the ledger to the table, if a bad value has escaped.
    pub(super) fn flush(&self, b: &mut Builder) {
        const MIXER: u32 = 0x2545_f491;
        let (mut signature, mut if_clean) = (word(b, self.key(0)), self.key(0));
        let (mut words, clean) = (Vec::new(), tags::BAD - 1);
        for &(_, variable) in &self.ways {
            let tag = b.load_value(variable, Type::U32);
            let (tag, mixed) = (b.umax(tag, clean), b.imul(signature, MIXER));
            signature = b.iadd(mixed, *words.push_mut(tag));
            if_clean = if_clean.wrapping_mul(MIXER).wrapping_add(clean);
        }
        let is_bad = b.ine(signature, if_clean);
        b.if_(is_bad, |b| {
            words.extend(self.births.values().flatten().map(|&it| b.load_value(it, Type::U32)));
            self.write(b, signature, &words);
        });
    }

    fn write(&self, b: &mut Builder, signature: Value, ledger: &[Value]) {
        let (variant, invocation) = (word(b, self.variant.into()), self.identity.load(b));
        self.table.write(b, signature, &[&[variant], &invocation[..], ledger].concat());
    }

    pub(super) fn legend(&self, sites: Vec<Site>) -> Legend {
        let ways = self.ways.iter().map(|((reach, _), _)| *reach).collect();
        Legend { sites, ways, births: self.births.values().map(Vec::len).collect() }
    }
}
