//! The inputs that a case is tried on: edge values crossed with each other, and seeded random ones.

use std::ops::RangeInclusive;

use fastrand::Rng;
use vkmend_spirv::Type;

use super::{Case, Effort, Sample, float_bits};

#[derive(Clone)]
pub(crate) struct Input {
    pub(super) ty: Type,
    /// A scalar even beside vectors, as a bit field's offset is.
    pub(super) shared: bool,
    /// The numbers that matter, if not all of the type's do. A float takes whole numbers from it.
    range: Option<RangeInclusive<i64>>,
}

impl From<Type> for Input {
    fn from(ty: Type) -> Self {
        Self { ty, shared: false, range: None }
    }
}

impl Input {
    pub(crate) fn within(ty: Type, range: RangeInclusive<i64>) -> Self {
        Self { ty, shared: false, range: Some(range) }
    }

    pub(crate) fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    fn number(&self, number: i64) -> u64 {
        match self.ty.is_float() {
            true => float_bits(self.ty, number as f64),
            false => number as u64 & self.ty.mask(),
        }
    }

    /// Every value, if there are few.
    fn all(&self) -> Option<Vec<u64>> {
        match self.range.clone() {
            Some(range) => Some(range.map(|number| self.number(number)).collect()),
            None => (self.ty.bits <= 16).then(|| (0..=self.ty.mask()).collect()),
        }
    }

    fn edges(&self) -> Vec<u64> {
        let ty = self.ty;
        let beside = |bits: u64| [bits.wrapping_sub(1), bits, bits.wrapping_add(1)];
        let mut edges: Vec<u64> = if let Some(range) = &self.range {
            let (low, high) = (*range.start(), *range.end());
            let numbers = [low, 0, (low + high) / 2, high].map(|number| beside(number as u64));
            let inside = numbers.as_flattened().iter().filter(|&&it| range.contains(&(it as i64)));
            inside.map(|&number| self.number(number as i64)).collect()
        } else if ty.is_float() {
            let limits = [-1, 0, 7, 8, 15, 16, 31, 32, 63, 64].map(|power| 2f64.powi(power));
            let infinity = float_bits(ty, f64::INFINITY);
            let smallest_normal = 1 << infinity.trailing_zeros();
            let marks = limits.iter().map(|&limit| float_bits(ty, limit));
            (marks.chain([1, smallest_normal, infinity]).flat_map(beside))
                .flat_map(|bits| [bits, bits | 1 << (ty.bits - 1)])
                .collect()
        } else {
            let powers = [0, 1, 7, 8, 15, 16, 23, 24, 31, 32, 62, 63].map(|power| 1 << power);
            (powers.into_iter().chain([768, 0x5555_5555_5555_5555]).flat_map(beside))
                .flat_map(|bits| [bits & ty.mask(), bits.wrapping_neg() & ty.mask()])
                .collect()
        };
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    fn random(&self, rng: &mut Rng) -> u64 {
        let ty = self.ty;
        let bits = rng.u64(..) & ty.mask();
        if let Some(range) = self.range.clone() {
            return self.number(rng.i64(range));
        }
        // Uniform bits are nearly all huge, so most samples get a random magnitude.
        let smaller = bits >> rng.u32(0..ty.bits);
        match (rng.u8(0..4), ty.is_float()) {
            (0, _) => bits,
            (1, _) => smaller,
            (_, true) => float_bits(ty, (rng.f64() - 0.5) * 2f64.powi(rng.i32(-4..68))),
            (2, false) => smaller.wrapping_neg() & ty.mask(),
            (_, false) => bits >> rng.u32(0..ty.bits / 2),
        }
    }
}

impl Case {
    /// Samples to try, some of which may have no defined result.
    pub(super) fn samples(&self, effort: Effort) -> impl Iterator<Item = Sample> {
        let (crossed_limit, random_count) = match effort {
            Effort::Quick => (1 << 12, 1 << 12),
            Effort::Thorough => (6 << 20, 1 << 18),
        };
        let mut axes: Vec<Vec<u64>> = self.inputs.iter().map(Input::edges).collect();
        let combinations = |axes: &[Vec<u64>]| axes.iter().map(Vec::len).product::<usize>();

        // Take every value of as many inputs as fit, the smallest first.
        let mut whole: Vec<(usize, Vec<u64>)> =
            self.inputs.iter().enumerate().filter_map(|(i, it)| Some((i, it.all()?))).collect();
        whole.sort_by_key(|(_, values)| values.len());
        let mut exhausted = 0;
        for (i, values) in whole {
            let small = values.len() <= 256 || self.inputs[i].ty.is_float() || axes.len() == 1;
            let limit = if self.inputs[0].ty.bits > 8 { crossed_limit / 6 } else { crossed_limit };
            if small && combinations(&axes) / axes[i].len() * values.len() <= limit {
                axes[i] = values;
                exhausted += 1;
            }
        }

        let total = combinations(&axes);
        // An odd stride spreads a quick trial over all the axes.
        let crossed =
            (0..total).step_by(total.div_ceil(crossed_limit) | 1).map(move |mut index| {
                let mut sample = Sample::default();
                for (slot, axis) in sample.iter_mut().zip(&axes) {
                    *slot = axis[index % axis.len()];
                    index /= axis.len();
                }
                sample
            });
        let mut rng = Rng::with_seed(0x766b_6d65_6e64);
        let random_count = if exhausted == self.inputs.len() { 0 } else { random_count };
        let random = (0..random_count).map(move |_| {
            std::array::from_fn(|i| self.inputs.get(i).map_or(0, |input| input.random(&mut rng)))
        });
        self.known_failures.iter().copied().chain(crossed).chain(random)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::PassSet;

    #[test]
    fn thorough_trials_exhaust_8_bit_cases() {
        let cases = PassSet::DEFAULT.iter().flat_map(|pass| pass.cases());
        let narrow: Vec<Case> = cases.filter(|case| case.inputs[0].ty.bits == 8).collect();
        assert!(narrow.len() >= 4);
        for case in narrow {
            let every: usize = case.inputs.iter().map(|it| it.all().unwrap().len()).product();
            // Samples come in ascending order, so none repeats.
            let key = |[a, b, c, d]: Sample| d << 24 | c << 16 | b << 8 | a;
            let tried: Vec<u64> = case.samples(Effort::Thorough).map(key).collect();
            assert!(tried.len() == every && tried.is_sorted_by(|x, y| x < y), "{}", case.name);
        }
    }
}
