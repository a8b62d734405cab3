//! How the errors of one forecast follow each other from step to step.
//!
//! The adjusted series is taken for white noise plus three states that fade at different rates. Their sizes are
//! fitted to its variogram, and a Kalman filter tells how much of each the origin leaves unknown.

use crate::forecaster::origin::Origin;
use crate::stats::tail;

pub const STATES: usize = 3;
/// What each state keeps from one step to the next. The last is a random walk.
pub const PERSISTENCE: [f64; STATES] = [0.5, 0.9, 1.0];
const LAGS: [usize; 12] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64];
/// The variogram is that of this many of the last values.
const MEASURED: usize = 512;
/// The usual shares of a one-step change that are each state's and the noise's, and the values that they are worth.
const USUAL_SHARES: [f64; STATES + 1] = [0.15, 0.04, 0.01, 0.8];
const PRIOR_VALUES: f64 = 30.0;
/// Seasons and effects were fitted to these very values, and took some of their slow errors for their own. This
/// share of the one-step variance stays for good.
const LASTING_ERROR: f64 = 0.03;
const FITTING_SWEEPS: usize = 50;
/// The filter has settled after this many values.
const SETTLING: usize = 64;

type Covariance = [[f64; STATES]; STATES];

/// One step of the errors, driven by one standard normal shock.
#[derive(Clone, Copy)]
pub struct Transition {
    /// What the shock adds to the error, and to each state.
    pub own: f32,
    pub gains: [f32; STATES],
    /// One over the error's standard deviation.
    pub precision: f32,
}

pub struct Dependence {
    /// The variance of each state's shocks, and of the noise.
    shocks: [f64; STATES + 1],
    /// That of the states at the first step.
    unknown: Covariance,
}

/// Half the variance of a change over `lag`, for each part, in units of that over one step.
fn variograms(lag: usize) -> [f64; STATES + 1] {
    let of = |kept: f64| if kept < 1.0 { (1.0 - kept.powi(lag as i32)) / (1.0 - kept) } else { lag as f64 };
    [of(PERSISTENCE[0]), of(PERSISTENCE[1]), of(PERSISTENCE[2]), 1.0]
}

/// Each part's share of a one-step change, by non-negative least squares in relative terms.
fn fit_shares(values: &[f32]) -> [f64; STATES + 1] {
    let measure = |lag: usize| {
        let changes = || values[lag..].iter().zip(values).map(|(now, before)| f64::from(now - before));
        let count = (values.len() - lag) as f64;
        // The drift is forecast, so it is no error.
        changes().map(|change| change * change).sum::<f64>() / count
            - (changes().sum::<f64>() / count).powi(2)
    };
    let lags = LAGS.into_iter().take_while(|lag| 3 * lag <= values.len());
    let measured: Vec<(usize, f64)> =
        lags.map(|lag| (lag, measure(lag))).filter(|pair| pair.1 > 0.0).collect();
    let Some(&(_, unit)) = measured.first() else { return USUAL_SHARES };
    let rows: Vec<_> = measured
        .iter()
        .map(|&(lag, size)| (variograms(lag).map(|part| part * unit / size), (lag as f64).powf(-0.5)))
        .collect();
    let mut shares = USUAL_SHARES;
    for part in (0..=STATES).cycle().take(FITTING_SWEEPS * (STATES + 1)) {
        let (slope, curvature) = rows.iter().fold((0.0, 0.0), |(slope, curvature), (row, weight)| {
            let miss = 1.0 - crate::stats::dot(row, &shares);
            (slope + weight * row[part] * miss, curvature + weight * row[part] * row[part])
        });
        shares[part] = (shares[part] + slope / curvature).max(0.0);
    }
    // It fades fast, since even a small share of a walk swells a long total.
    let own = 1.0 / (1.0 + (PRIOR_VALUES / values.len() as f64).powi(2));
    std::array::from_fn(|part| own * shares[part] + (1.0 - own) * USUAL_SHARES[part])
}

impl Dependence {
    pub fn new(origin: &Origin) -> Self {
        Self::of(tail(&origin.known.clean, MEASURED), origin.gap())
    }

    /// For a forecast that starts `gap` steps after these values.
    fn of(values: &[f32], gap: usize) -> Self {
        let shares = fit_shares(values);
        let shocks =
            std::array::from_fn(|part| shares[part] * PERSISTENCE.get(part).map_or(1.0, |kept| 1.0 + kept));
        let mut dependence = Self { shocks, unknown: [[0.0; STATES]; STATES] };
        let mut unknown = dependence.unknown;
        (0..STATES).for_each(|state| {
            unknown[state][state] = shocks[state] / (1.0 - PERSISTENCE[state].powi(2)).max(1e-6)
        });
        for _ in 0..values.len().min(SETTLING) {
            dependence.observe(&mut unknown);
            dependence.advance(&mut unknown);
        }
        unknown[STATES - 1][STATES - 1] += LASTING_ERROR * dependence.variance(&unknown);
        (0..gap.min(SETTLING)).for_each(|_| dependence.advance(&mut unknown));
        unknown[STATES - 1][STATES - 1] += gap.saturating_sub(SETTLING) as f64 * shocks[STATES - 1];
        dependence.unknown = unknown;
        dependence
    }

    fn variance(&self, states: &Covariance) -> f64 {
        states.as_flattened().iter().sum::<f64>() + self.shocks[STATES]
    }

    /// Learns one value. Returns its standard deviation, and what one of those moves each state by.
    fn observe(&self, states: &mut Covariance) -> (f64, [f64; STATES]) {
        let deviation = self.variance(states).sqrt();
        let gains = states.map(|row| row.iter().sum::<f64>() / deviation);
        *states = std::array::from_fn(|i| std::array::from_fn(|j| states[i][j] - gains[i] * gains[j]));
        (deviation, gains)
    }

    fn advance(&self, states: &mut Covariance) {
        for (i, row) in states.iter_mut().enumerate() {
            row.iter_mut().zip(PERSISTENCE).for_each(|(entry, kept)| *entry *= PERSISTENCE[i] * kept);
            row[i] += self.shocks[i];
        }
    }

    /// Each step in turn, without end.
    pub fn transitions(&self) -> impl Iterator<Item = Transition> {
        // One covariance is given the errors drawn so far, and the other is not.
        let (mut given, mut whole) = (self.unknown, self.unknown);
        std::iter::repeat_with(move || {
            let ((own, gains), precision) = (self.observe(&mut given), self.variance(&whole).sqrt().recip());
            self.advance(&mut given);
            self.advance(&mut whole);
            Transition { own: own as f32, gains: gains.map(|gain| gain as f32), precision: precision as f32 }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Rng;

    #[test]
    fn the_errors_of_a_walk_follow_each_other_and_those_of_noise_hardly_do() {
        let mut rng = Rng::new(0, 0);
        let noise: Vec<f32> = (0..500).map(|_| rng.normal() as f32).collect();
        let walk: Vec<f32> = (0..500).map(|t| noise[..t].iter().sum()).collect();
        let [of_noise, of_walk] = [noise, walk].map(|values| {
            let steps: Vec<_> = Dependence::of(&values, 0).transitions().take(2).collect();
            (0..STATES).map(|state| PERSISTENCE[state] as f32 * steps[0].gains[state]).sum::<f32>()
                * steps[1].precision
        });
        assert!(of_noise < 0.25 && (of_walk - 0.5_f32.sqrt()).abs() < 0.06, "{of_noise} {of_walk}");
    }
}
