//! How great a float can be. An operation that can make no trouble of its operands needs no test.

use super::tags;
use crate::case::float_value;
use crate::prelude::*;

/// What all the floats in a value lie between. A spoilt one may be anything: it is a finding already.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Span {
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) may_be_nan: bool,
}

const INFINITY: f64 = f64::INFINITY;

impl Span {
    const ANY: Self = Self { low: -INFINITY, high: INFINITY, may_be_nan: true };

    fn of(numbers: &[f64]) -> Self {
        let low = numbers.iter().copied().fold(INFINITY, f64::min);
        let high = numbers.iter().copied().fold(-INFINITY, f64::max);
        match numbers.iter().any(|it| it.is_nan()) {
            true => Self::ANY,
            false => Self { low, high, may_be_nan: false },
        }
    }

    /// The greatest magnitude.
    pub(super) fn size(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The least magnitude.
    pub(super) fn least(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    pub(super) fn is_finite(self) -> bool {
        self.size().is_finite() && !self.may_be_nan
    }

    fn hull(self, other: Self) -> Self {
        let may_be_nan = self.may_be_nan || other.may_be_nan;
        Self { may_be_nan, ..Self::of(&[self.low, self.high, other.low, other.high]) }
    }

    /// For a function that only rises, or only falls.
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::of(&[self.low, self.high].map(function))
    }

    /// For one that is greatest and least at corners.
    fn with(self, other: Self, function: fn(f64, f64) -> f64) -> Self {
        let corners =
            [self.low, self.high].map(|x| [other.low, other.high].map(|y| function(x, y)));
        Self::of(corners.as_flattened())
    }

    /// Where terms cancel, their errors stay: a driver may take `1 - x + 1e-9` for `1 - x`.
    fn plus(self, other: Self) -> Self {
        let error = |x: f64, y: f64| if x * y < 0.0 { x.abs().min(y.abs()) * 0.01 } else { 0.0 };
        let low = self.low + other.low - error(self.low, other.low);
        Self::of(&[low, self.high + other.high + error(self.high, other.high)])
    }

    fn minus(self, other: Self) -> Self {
        self.plus(other.map(|it| -it))
    }

    /// Zero times an infinity is no number, so it bounds nothing.
    fn times(self, other: Self) -> Self {
        self.with(other, |x, y| if x == 0.0 || y == 0.0 { 0.0 } else { x * y })
    }

    fn abs(self) -> Self {
        Self::of(&[self.least(), self.size()])
    }
}

/// What a kind of float can surely hold, with room to spare.
#[derive(Clone, Copy)]
struct Room {
    most: f64,
    /// Adding this to any finite number leaves it finite.
    slight: f64,
    /// The least that is not flushed to zero.
    least: f64,
}

impl Room {
    const HALF: Self = Self { most: 3e4, slight: 8.0, least: 1.3e-4 };
    const FULL: Self = Self { most: 1e37, slight: 1e30, least: 3e-38 };

    /// Widens `exact` by what a driver may make of it.
    fn rounded(self, exact: Span) -> Span {
        let raised = |x: f64| match x {
            _ if x >= self.most => INFINITY,
            _ if x > 0.0 => (x * 1.01).max(self.least),
            _ if x > -self.least => 0.0,
            _ => x.max(-self.most) * 0.99,
        };
        Span { low: -raised(-exact.low), high: raised(exact.high), ..exact }
    }
}

pub(super) struct Spans<'a> {
    module: &'a Module<'a>,
    /// Whether operands outside a domain spoil the result.
    checks_domains: bool,
    known: FxHashMap<Id, Span>,
    tame: FxHashSet<Id>,
}

impl<'a> Spans<'a> {
    pub(super) fn new(flow: &'a Flow<'a>, checks_domains: bool) -> Result<Self> {
        let (module, (known, tame)) = (flow.module, Default::default());
        let mut spans = Self { module, checks_domains, known, tame };
        let relaxed = module.decorated_with(Decoration::RelaxedPrecision);
        // A phi of a loop meets a value that is not known yet, and may so be anything.
        for block in flow.order().iter().map(|&it| flow.block(it)) {
            for it in module.within(block.start..block.tail).filter_map(|it| module.operation(it)) {
                let ty = module.simple_type(it.type_id)?;
                let span = match ty {
                    Some(ty) if !ty.is_float() => None,
                    _ if let Some(moved) = spans.moved(&it) => Some(moved),
                    Some(ty) if ty.bits == 16 || relaxed.contains(&it.result) => {
                        spans.computed(&it, Room::HALF)
                    }
                    Some(_) => spans.computed(&it, Room::FULL),
                    None => None,
                };
                spans.known.extend(span.map(|span| (it.result, span)));
            }
        }
        Ok(spans)
    }

    pub(super) fn of(&self, id: Id) -> Span {
        let constant = || {
            let value = self.module.simple_value(id).ok()?.filter(|it| it.ty.is_float())?;
            Some(Span::of(&self.module.constant(value).ok()??.map(|it| float_value(value.ty, it))))
        };
        self.known.get(&id).copied().or_else(constant).unwrap_or(Span::ANY)
    }

    /// Whether the operation with this result makes no NaN of numbers, and no infinity of finite ones.
    pub(super) fn is_tame(&self, result: Id) -> bool {
        self.tame.contains(&result)
    }

    /// Of an operation that only chooses among floats, or arranges them.
    fn moved(&self, operation: &Operation) -> Option<Span> {
        use Op::*;
        let all = operation.arguments;
        let (sources, step) = match operation.instruction.op()? {
            CopyObject | CompositeExtract | Transpose => (all.get(..1)?, 1),
            CompositeInsert | VectorShuffle => (all.get(..2)?, 1),
            CompositeConstruct => (all, 1),
            Select => (all.get(1..)?, 1),
            Phi => (all, 2),
            _ => return None,
        };
        sources.iter().step_by(step).map(|&it| self.of(it)).reduce(Span::hull)
    }

    fn computed(&mut self, operation: &Operation, room: Room) -> Option<Span> {
        let mut given = Vec::from_iter(operation.arguments.iter().map(|&it| self.of(it)));
        // These drop a NaN with its tag, even a spoilt one.
        let drops_nan = tags::drops_nan(operation.operator);
        for (span, id) in given.iter_mut().zip(operation.arguments).filter(|_| drops_nan) {
            span.may_be_nan |= self.known.contains_key(id);
        }
        let may_be_nan = given.iter().any(|it| it.may_be_nan);
        if let Some(span) = self.chosen(operation, &given, may_be_nan) {
            self.tame.insert(operation.result);
            return Some(span);
        }
        let (exact, is_harmless) = self.exact(operation, &given, room)?;
        let span = room.rounded(exact);
        let fits = given.iter().chain([&span]).all(|it| it.size() < room.most);
        if fits || is_harmless {
            self.tame.insert(operation.result);
        }
        Some(Span { may_be_nan: may_be_nan || !self.is_tame(operation.result), ..span })
    }

    /// Of an operation that never gives a worse float than it is given.
    fn chosen(&self, operation: &Operation, given: &[Span], may_be_nan: bool) -> Option<Span> {
        use {Glsl::*, Op::*, Operator::Core, Operator::Glsl as Extended};
        let [result, first] = [Some(&operation.result), operation.arguments.first()]
            .map(|id| Some(self.module.simple_value(*id?).ok()??.ty));
        let (result, first) = (result?, first?);
        let (span, passes_nan) = match (operation.operator, given) {
            (Core(FNegate), &[x]) => (x.map(|it| -it), true),
            (Core(FConvert), &[x]) if first.bits < result.bits => (x, true),
            (Core(ConvertSToF | ConvertUToF), _) if result.bits > 16 || first.bits == 8 => {
                let end = f64::from(first.bits).exp2();
                let is_signed = operation.operator == ConvertSToF.into();
                (Span::of(&[if is_signed { -end } else { 0.0 }, end]), false)
            }
            (Extended(FAbs), &[x]) => (x.abs(), true),
            (Extended(Floor | Ceil | Trunc | Round | RoundEven), &[x]) => {
                (Span::of(&[x.low.floor(), x.high.ceil()]), true)
            }
            (Extended(FSign), _) => (Span::of(&[-1.0, 1.0]), true),
            (Extended(UnpackSnorm4x8 | UnpackSnorm2x16), _) => (Span::of(&[-1.0, 1.0]), false),
            (Extended(Step | UnpackUnorm4x8 | UnpackUnorm2x16), _) => {
                (Span::of(&[0.0, 1.0]), false)
            }
            (Extended(op @ (FMin | FMax | FClamp | NMin | NMax | NClamp)), &[x, y, ref z @ ..]) => {
                let spoils = self.checks_domains && matches!(op, FMin | FMax | FClamp);
                // Where one is a NaN, the result may be the other.
                let pick = |x: Span, y: Span, choice| {
                    let others =
                        [(x, y), (y, x)].into_iter().filter(|it| it.0.may_be_nan && !spoils);
                    others.map(|it| it.1).fold(x.with(y, choice), Span::hull)
                };
                let first = pick(x, y, if matches!(op, FMin | NMin) { f64::min } else { f64::max });
                let passes_nan = match op {
                    NMin | NMax | NClamp => x.may_be_nan && y.may_be_nan,
                    _ => may_be_nan && !spoils,
                };
                let first = Span { may_be_nan: passes_nan, ..first };
                (z.iter().fold(first, |x, &z| pick(x, z, f64::min)), passes_nan)
            }
            _ => return None,
        };
        Some(Span { may_be_nan: may_be_nan && passes_nan, ..span })
    }

    /// The result without rounding, and whether it is tame however great an operand is. `None`
    /// unless all finite operands give a number.
    fn exact(&self, operation: &Operation, given: &[Span], room: Room) -> Option<(Span, bool)> {
        use {Glsl::*, Op::*, Operator::Core, Operator::Glsl as Extended};
        let (one, ids) = (Span::of(&[1.0]), operation.arguments);
        let first = self.module.simple_value(*ids.first()?).ok()??.ty;
        let lanes = Span::of(&[1.0, first.lanes.into()]);
        let product = |x: Span, y| match ids.first() == ids.get(1) {
            true => x.abs().times(x.abs()),
            false => x.times(y),
        };
        let is_slight = |x: Span| x.size() <= room.slight;
        let shrinks = |x: Span| x.size() <= 1.0 && x.least() >= room.least;
        Some(match (operation.operator, given) {
            (Core(FAdd), &[x, y]) => (x.plus(y), is_slight(x) || is_slight(y)),
            (Core(FSub), &[x, y]) => (x.minus(y), is_slight(x) || is_slight(y)),
            (Core(FMul | VectorTimesScalar), &[x, y]) => (product(x, y), shrinks(x) || shrinks(y)),
            (Core(FDiv), &[x, y]) if y.least() >= room.least => {
                let inverse = y.map(f64::recip);
                (x.times(inverse), shrinks(inverse) || x.size() * inverse.size() < room.most)
            }
            (Core(Dot), &[x, y]) => (product(x, y).times(lanes), false),
            (Core(FConvert), &[x]) => (x, false),
            (Extended(Fma), &[x, y, z]) => (product(x, y).plus(z), false),
            (Extended(FMix), &[x, y, t]) => {
                // Drivers use either formula.
                let weighted = x.times(one.minus(t)).plus(y.times(t));
                (weighted.hull(x.plus(t.times(y.minus(x)))), false)
            }
            (Extended(Cross), &[x, y]) => (Span::of(&[-2.0, 2.0]).times(x).times(y), false),
            (Extended(Length), &[x]) => {
                (room.rounded(x.abs().times(x.abs()).times(lanes)).map(f64::sqrt), false)
            }
            (Extended(Sqrt), &[x]) if x.low >= 0.0 || self.checks_domains => {
                (x.map(|it| it.max(0.0).sqrt()), true)
            }
            (Extended(InverseSqrt), &[x]) if x.low >= room.least => {
                (x.map(|it| it.powf(-0.5)), true)
            }
            (Extended(Exp), &[x]) => (x.map(f64::exp), x.high < 10.0),
            (Extended(Exp2), &[x]) => (x.map(f64::exp2), x.high < 10.0),
            (Extended(Pow), &[x, y]) if (x.low >= 0.0 || self.checks_domains) && y.low > 0.0 => {
                (x.map(|it| it.max(0.0)).with(y, f64::powf), false)
            }
            (Extended(Fract), _) => (Span::of(&[0.0, 1.0]), false),
            (Extended(Sin | Cos), _) => (Span::of(&[-2.0, 2.0]), false),
            // One that is too short to be divided by its length is spoilt.
            (Extended(Normalize), _) if self.checks_domains && room.most > Room::HALF.most => {
                (Span::of(&[-1.0, 1.0]), false)
            }
            (Extended(SmoothStep), &[low, high, _]) if high.low - low.high >= room.least => {
                (Span::of(&[0.0, 1.0]), is_slight(low) && is_slight(high))
            }
            _ => return None,
        })
    }
}
