//! From the network's outputs to quantiles, and from their loss back to the outputs.
//!
//! The outputs are, in order: the log of each gap between quantiles, a shift, the log of the spread, the attention
//! on each level and on each shape, and the weight of each direction. Gaps are positive, so quantiles never cross.

use crate::forecaster::distribution::quantiles::{KNOTS, MEDIAN};
use crate::forecaster::features::pretrained::Example;
use crate::simd::{Real, math};

const GAPS: usize = KNOTS - 1;
const SHIFT: usize = GAPS;
const SPREAD: usize = GAPS + 1;
const CANDIDATES: usize = GAPS + 2;
/// The gaps of a Student distribution, from the tails in, which outputs of zero stand for.
const USUAL_GAPS: [f32; MEDIAN] = [2.4, 0.8, 0.6, 0.55, 0.55, 0.37, 0.3, 0.27];
/// The first level and the first shape, which are zero, start with this many times the attention of any other.
const HEAD_START: f32 = 30.0;
/// What 1 of an output is worth. They are small, because an exponential of a large step in training runs away.
const SPREAD_GAIN: f32 = 0.2;
const SHIFT_GAIN: f32 = 0.2;
const ATTENTION_GAIN: f32 = 0.5;
const DIRECTION_GAIN: f32 = 0.05;
/// Training draws an output back from beyond this, with this slope for each 1 of excess.
const RESTRAINT: (f32, f32) = (30.0, 1e-3);
/// No one row pulls harder than this on an output. An ordinary one pulls with a twentieth of it.
const MAX_SLOPE: f32 = 0.25;

pub struct Head {
    levels: usize,
    shapes: usize,
    directions: usize,
}

/// What the way back needs of one row.
pub struct Scratch {
    /// The gaps in scales, and each candidate's share of the attention.
    grown: Vec<f32>,
    /// The attended level, and the attended shape.
    attended: [f32; 2],
    /// How far each output is beyond its restraint.
    excess: Vec<f32>,
}

impl Head {
    pub fn new(levels: usize, shapes: usize, directions: usize) -> Self {
        Self { levels, shapes, directions }
    }

    pub fn outputs(&self) -> usize {
        f32::padded(CANDIDATES + self.levels + self.shapes + self.directions)
    }

    pub fn scratch(&self) -> Scratch {
        Scratch { grown: vec![0.0; self.outputs()], attended: [0.0; 2], excess: vec![0.0; self.outputs()] }
    }

    fn candidates<'a>(&self, example: &'a Example, step: usize) -> &'a [f32] {
        let count = self.levels + self.shapes + self.directions;
        &example.candidates[step * count..][..count]
    }

    /// A step's quantiles, in scales from its base.
    pub fn quantiles(
        &self,
        example: &Example,
        step: usize,
        outputs: &[f32],
        scratch: &mut Scratch,
    ) -> [f32; KNOTS] {
        let (candidates, attended) = (self.candidates(example, step), self.levels + self.shapes);
        scratch
            .excess
            .iter_mut()
            .zip(outputs)
            .for_each(|(excess, output)| *excess = output - output.clamp(-RESTRAINT.0, RESTRAINT.0));
        let grown = &mut scratch.grown[..];
        grown.copy_from_slice(outputs);
        grown[..CANDIDATES].iter_mut().for_each(|value| *value *= SPREAD_GAIN);
        grown[CANDIDATES..].iter_mut().for_each(|value| *value *= ATTENTION_GAIN);
        math::bounded_exp(grown);
        for (range, attended) in
            [0..self.levels, self.levels..attended].into_iter().zip(&mut scratch.attended)
        {
            let shares = &mut grown[CANDIDATES..][range.clone()];
            shares[0] *= HEAD_START;
            let per_total = 1.0 / crate::stats::sum_lanes(shares, shares, |share, _| share);
            shares.iter_mut().for_each(|share| *share *= per_total);
            *attended =
                crate::stats::sum_lanes(shares, &candidates[range], |share, candidate| share * candidate);
        }
        let directed = crate::stats::sum_lanes(
            &outputs[CANDIDATES + attended..],
            &candidates[attended..],
            |weight, direction| weight * direction,
        );
        let median = scratch.attended[0]
            + scratch.attended[1]
            + DIRECTION_GAIN * directed
            + SHIFT_GAIN * outputs[SHIFT] * example.spreads[step];
        let (spread, mut quantiles) = (example.spreads[step] * grown[SPREAD], [median; KNOTS]);
        for rank in (0..MEDIAN).rev() {
            let (lower, upper) = (rank, GAPS - 1 - rank);
            (grown[lower], grown[upper]) =
                (grown[lower] * spread * USUAL_GAPS[rank], grown[upper] * spread * USUAL_GAPS[rank]);
            (quantiles[lower], quantiles[upper + 1]) =
                (quantiles[lower + 1] - grown[lower], quantiles[upper] + grown[upper]);
        }
        quantiles
    }

    /// The slope of a loss in the outputs, from its slope in the quantiles that `scratch` was left with.
    pub fn pass_back(
        &self,
        example: &Example,
        step: usize,
        scratch: &Scratch,
        quantile_slopes: &[f32; KNOTS],
        slopes: &mut [f32],
    ) {
        let (candidates, attended, grown) =
            (self.candidates(example, step), self.levels + self.shapes, &scratch.grown);
        let (mut below, mut above) = (0.0, 0.0);
        for rank in 0..MEDIAN {
            (below, above) = (below + quantile_slopes[rank], above + quantile_slopes[KNOTS - 1 - rank]);
            (slopes[rank], slopes[GAPS - 1 - rank]) =
                (-SPREAD_GAIN * below * grown[rank], SPREAD_GAIN * above * grown[GAPS - 1 - rank]);
        }
        let of_median = below + above + quantile_slopes[MEDIAN];
        (slopes[SHIFT], slopes[SPREAD]) =
            (of_median * SHIFT_GAIN * example.spreads[step], slopes[..GAPS].iter().sum());
        let (slots, shares) = (&mut slopes[CANDIDATES..], &grown[CANDIDATES..]);
        for (range, centre) in [0..self.levels, self.levels..attended].into_iter().zip(scratch.attended) {
            for index in range {
                slots[index] = of_median * ATTENTION_GAIN * shares[index] * (candidates[index] - centre);
            }
        }
        slots[attended..].fill(0.0);
        slots[attended..]
            .iter_mut()
            .zip(&candidates[attended..])
            .for_each(|(slot, direction)| *slot = of_median * DIRECTION_GAIN * direction);
        for (slope, excess) in slopes.iter_mut().zip(&scratch.excess) {
            *slope = slope.clamp(-MAX_SLOPE, MAX_SLOPE) + RESTRAINT.1 * excess;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecaster::adjust::transform::Transform;
    use crate::random::Rng;

    #[test]
    fn quantiles_rise_and_slopes_match_finite_differences() {
        let (head, mut rng) = (Head::new(3, 2, 2), Rng::new(0, 0));
        let mut draw = |count: usize| (0..count).map(|_| rng.signed() as f32).collect::<Vec<_>>();
        let (candidates, outputs, weights) = (
            draw(7),
            draw(head.outputs()),
            draw(KNOTS).iter().map(|x| 0.05 * x).collect::<Vec<_>>().try_into().unwrap(),
        );
        let transform = Transform::new(&[1.0], 1, true);
        let example = Example {
            context: vec![],
            features: vec![],
            candidates,
            bases: vec![0.0],
            spreads: vec![0.7],
            targets: vec![],
            scale: 1.0,
            highest: 0.0,
            transform,
        };
        let (mut scratch, mut slopes) = (head.scratch(), vec![0.0; head.outputs()]);
        assert!(head.quantiles(&example, 0, &outputs, &mut scratch).is_sorted());
        head.pass_back(&example, 0, &scratch, &weights, &mut slopes);
        for (index, claimed) in slopes.into_iter().enumerate() {
            let mut loss = |change: f32| {
                let mut moved = outputs.clone();
                moved[index] += change;
                head.quantiles(&example, 0, &moved, &mut scratch)
                    .iter()
                    .zip(weights)
                    .map(|(quantile, weight)| quantile * weight)
                    .sum::<f32>()
            };
            assert!(
                ((loss(0.01) - loss(-0.01)) / 0.02 - claimed).abs() < 2e-3 * (0.1 + claimed.abs()),
                "{index}"
            );
        }
    }
}
