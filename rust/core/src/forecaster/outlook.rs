//! Joins what the backbone and the correctors say of one series into a distribution for each step.

use super::adjust::transform::Transform;
use super::distribution::quantiles::{self, KNOTS, MEDIAN, Place, TAIL_KNOT};
use super::origin::{Approach, Origin};

/// Up to this many times the greatest recent value is plausible, however rare sales are.
const PLAUSIBLE: f64 = 1.5;

/// Where the quantiles come from.
pub enum Spread {
    None,
    /// The pretrained network's, on the transformed scale.
    Knots(Vec<[f64; KNOTS]>),
    /// The spread below and above the point, in the origin's scale.
    Sides(Vec<[f64; 2]>),
}

pub struct Outlook<'a> {
    pub origin: &'a Origin<'a>,
    /// The backbone's forecast of the adjusted series.
    pub path: Vec<f64>,
    pub spread: Spread,
    /// The trained correctors' weighted sum at each step of their horizon, in the origin's scale, and their weight.
    corrections: Vec<f64>,
    weight: f64,
}

/// One step of one series, in its prepared units.
pub struct StepForecast<'a> {
    pub point: f64,
    /// Whether the point was raised to zero.
    pub clipped: bool,
    outlook: &'a Outlook<'a>,
    step: usize,
    floor: f64,
    /// Where the knots are moved to.
    shift: f64,
}

/// The value that a transformed one stands for.
pub fn value_of(transformed: f64, transform: &Transform) -> f64 {
    transform.invert(transformed).max(if transform.has_floor { 0.0 } else { f64::NEG_INFINITY })
}

/// How the pretrained network's knots become a point forecast.
#[derive(Clone, Copy)]
pub enum Point {
    Median,
    /// Their mean, with no value above `most`, has this share; the backbone has the rest.
    Mean {
        share: f64,
        most: f64,
    },
}

impl Point {
    pub fn of(origin: &Origin) -> Self {
        /// The mean of rare demand lies in a tail that few knots describe. From this many sales they count half.
        const SALES: f64 = 40.0;
        match origin.approach {
            Approach::Intermittent => Self::Mean {
                share: 1.0 / (1.0 + (SALES / origin.sales() as f64).powi(2)),
                most: PLAUSIBLE * origin.range.1,
            },
            _ => Self::Median,
        }
    }

    pub fn value(self, knots: &[f64; KNOTS], transform: &Transform, backbone: impl Fn() -> f64) -> f64 {
        let median = value_of(knots[MEDIAN], transform);
        match self {
            Self::Median => median,
            // Where even the highest quantiles are zero, as on a closed day, so is the mean.
            Self::Mean { .. } if value_of(knots[KNOTS - 1], transform) == 0.0 => 0.0,
            Self::Mean { share, most } => {
                let mean = quantiles::mean(knots, |transformed| {
                    value_of(transformed, transform).min(most.max(3.0 * median))
                });
                share * mean + (1.0 - share) * backbone().max(0.0)
            }
        }
    }
}

impl<'a> Outlook<'a> {
    pub fn new(origin: &'a Origin<'a>, horizon: usize) -> Self {
        Self {
            origin,
            path: origin.path(horizon),
            spread: Spread::None,
            corrections: Vec::new(),
            weight: 0.0,
        }
    }

    pub fn correct(&mut self, corrections: impl Iterator<Item = f64>, weight: f32) {
        let share = self.origin.corrected_share();
        if share > 0.0 && weight > 0.0 {
            (self.corrections, self.weight) =
                (corrections.map(|correction| share * correction).collect(), weight.into());
        }
    }

    /// The backbone with its effects, and how a change of the adjusted series carries over to that.
    fn backbone(&self, step: usize) -> (f64, f64) {
        let (adjustment, t) = (&self.origin.adjustment, self.origin.length() + step);
        (adjustment.restore(self.path[step], t), adjustment.gain(self.path[step], t))
    }

    /// Each step in turn, as far as the path goes. Past their horizon, the trained correctors' last word fades.
    pub fn steps(&'a self, nonnegative: bool) -> impl Iterator<Item = StepForecast<'a>> {
        let (origin, transform) = (self.origin, &self.origin.adjustment.transform);
        let (is_mean, point) = (origin.approach == Approach::Intermittent, Point::of(origin));
        let (floor, level_shift) =
            (if nonnegative { 0.0 } else { f64::NEG_INFINITY }, f64::from(origin.adjustment.level_shift));
        let exact = origin.exact_fit();
        let (fading, mut moved) = (1.0 - 1.0 / (self.corrections.len() + 1) as f64, 0.0);
        (0..self.path.len()).map(move |step| {
            let knots = if let Spread::Knots(knots) = &self.spread { Some(&knots[step]) } else { None };
            let reference = knots.map_or_else(
                || self.backbone(step).0,
                |knots| point.value(knots, transform, || self.backbone(step).0),
            );
            // Where the network expects exactly zero, as on a closed day, no blend says otherwise.
            let is_closed = knots.is_some() && transform.has_floor && reference == 0.0;
            moved *= fading;
            if let Some(correction) = self.corrections.get(step) {
                let (backbone, gain) = self.backbone(step);
                let blended =
                    reference + self.weight * (backbone - reference) + correction * origin.scale * gain;
                moved = if is_closed { 0.0 } else { transform.apply(blended) - transform.apply(reference) };
            }
            if let Some(fit) = exact.filter(|_| knots.is_some()) {
                let value =
                    origin.adjustment.restore(fit.forecast(origin.gap() + step + 1), origin.length() + step);
                moved = transform.apply(value) - transform.apply(reference);
            }
            let shift = if is_closed { 0.0 } else { moved + level_shift };
            let ceiling = if is_mean && knots.is_none() {
                origin.adjustment.restore(origin.range.1, origin.length() + step).max(origin.range.1)
            } else {
                f64::INFINITY
            };
            let unclipped = if origin.approach == Approach::Constant {
                origin.range.0
            } else {
                transform.shift(reference, shift).min(ceiling)
            };
            let (clipped, shift) =
                (unclipped < floor || is_closed && self.path[step] < 0.0, if is_mean { 0.0 } else { shift });
            StepForecast { point: unclipped.max(floor), clipped, outlook: self, step, floor, shift }
        })
    }
}

impl StepForecast<'_> {
    /// The quantile at `place` among knots, or at `multiplier` spreads from the point.
    pub fn quantile(&self, place: Place, multiplier: f64) -> f64 {
        let (origin, transform) = (self.outlook.origin, &self.outlook.origin.adjustment.transform);
        match &self.outlook.spread {
            Spread::None => self.point,
            Spread::Sides(sides) => {
                let width = origin.scale * self.outlook.backbone(self.step).1;
                (self.point + multiplier * width * sides[self.step][usize::from(multiplier > 0.0)])
                    .max(self.floor)
            }
            Spread::Knots(knots) => {
                let quantile = place.quantile(&knots[self.step]);
                if transform.has_floor && quantile <= transform.floor() {
                    return 0.0;
                }
                let least = if transform.has_floor { 0.0 } else { self.floor };
                let value =
                    |transformed: f64| transform.shift(transform.invert(transformed), self.shift).max(least);
                let (free, plausible) = (value(quantile), PLAUSIBLE * origin.range.1);
                // The network's tails are those of a logarithm. Far beyond all that was seen, they would swell any mean.
                if transform.has_floor && free > plausible && place.tail_ratio > 1.0 {
                    return free.min(plausible.max(place.tail_ratio * value(knots[self.step][TAIL_KNOT])));
                }
                free
            }
        }
    }
}
