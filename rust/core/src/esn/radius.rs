//! The largest eigenvalue modulus, from how fast powers of the matrix grow.

use super::reservoir::{Activation, Reservoir, Sparse};
use super::step::{State, Weights};
use crate::linalg::{Strided, multiply};
use crate::random::Rng;
use crate::simd::{Aligned, Real};
use crate::stats::{all_finite, dot, mean, range};
use crate::threads::Workers;
use crate::{Result, ensure};

const SQUARINGS: i32 = 24;
/// Iteration ends at the first of these at which the estimate has moved by less than `SETTLED`.
const CHECKPOINTS: [usize; 4] = [960, 1920, 3840, 7680];
const SETTLED: f64 = 1e-4;
/// Steps between rescalings. Odd, so that it does not lock onto the swing of a negative or imaginary eigenvalue.
const STRIDE: usize = 3;

impl Reservoir {
    /// Scales the recurrent weights so that their largest eigenvalue has this modulus.
    pub fn with_radius(mut self, radius: f64, workers: &Workers) -> Result<Self> {
        let factor = if radius == 0.0 { 0.0 } else { radius / spectral_radius(&self.recurrent, workers)? };
        self.scale_recurrent(factor);
        ensure!(
            factor.is_finite() && all_finite(&self.recurrent.values),
            "weight_hh has a spectral radius of 0, or too near it to be scaled to spectral_radius={radius}"
        );
        Ok(self)
    }
}

fn spectral_radius(matrix: &Sparse, workers: &Workers) -> Result<f64> {
    let (low, high) = range(&matrix.values);
    let largest = high.max(-low);
    if largest <= 0.0 {
        return Ok(0.0);
    }
    let unit =
        Sparse { values: matrix.values.iter().map(|value| value / largest).collect(), ..matrix.clone() };
    // A dense product does about 25 multiply-adds in the time that a sparse one does one.
    let squaring_is_quicker =
        (unit.size() as f64).powi(3) < 5000.0 * unit.values.len().max(10 * unit.size()) as f64;
    let log_radius =
        if squaring_is_quicker { by_squaring(&unit, workers)? } else { by_iterating(unit, workers)? };
    Ok(largest * log_radius.exp())
}

/// Scales `values` to unit length and returns the log of their length before; `None` if they are all zero.
fn normalise(values: &mut [f64]) -> Option<f64> {
    let length = Some(dot(values, values).sqrt()).filter(|length| *length > 0.0)?;
    // Flushing tiny values keeps later products clear of subnormal numbers, which are slow.
    values
        .iter_mut()
        .for_each(|value| *value = if value.abs() < 1e-140 * length { 0.0 } else { *value * length.recip() });
    Some(length.ln())
}

/// The log of ‖A^k‖^(1/k), for k = 2^24.
fn by_squaring(matrix: &Sparse, workers: &Workers) -> Result<f64> {
    let (size, stride) = (matrix.size(), f64::padded(matrix.size()));
    let (mut power, mut square) = (Aligned::zeros(size * stride), Aligned::zeros(size * stride));
    for row in 0..size {
        matrix.row(row).for_each(|(column, value)| power[row * stride + column as usize] += value);
    }
    let mut log_radius = 0.0;
    for squarings in 0..=SQUARINGS {
        let Some(growth) = normalise(&mut power) else { return Ok(f64::NEG_INFINITY) };
        log_radius += growth * 0.5_f64.powi(squarings);
        workers.map(power.chunks(128 * stride).zip(square.chunks_mut(128 * stride)), |(rows, out)| {
            multiply(
                Strided::new(rows, rows.len() / stride, size, stride),
                (&power, stride),
                (out, stride),
                stride,
            );
        })?;
        std::mem::swap(&mut power, &mut square);
    }
    Ok(log_radius)
}

/// The growth of a vector's log length for each step. Complex pairs make the length swing, so its means
/// over two long stretches are compared.
fn by_iterating(recurrent: Sparse, workers: &Workers) -> Result<f64> {
    let zeros = vec![0.0; recurrent.size()];
    let weights =
        Weights::<f64>::new(&Reservoir::new(recurrent, zeros.clone(), zeros, 1.0, Activation::Identity)?);
    let (mut state, mut rng) = (State::new(&weights), Rng::new(0, 0));
    state.values_mut().fill_with(|| rng.signed());
    let (mut log_lengths, mut log_length, mut estimate) = (Vec::new(), 0.0, f64::NAN);
    for steps in CHECKPOINTS {
        while log_lengths.len() * STRIDE < steps {
            workers.check()?;
            (0..STRIDE).for_each(|_| weights.step(&mut state, &[], &[]));
            let Some(growth) = normalise(state.values_mut()) else { return Ok(f64::NEG_INFINITY) };
            log_length += growth;
            log_lengths.push(log_length);
        }
        let quarters: Vec<f64> =
            log_lengths.chunks(log_lengths.len() / 4).map(|quarter| mean(quarter.iter().copied())).collect();
        let previous = std::mem::replace(&mut estimate, (quarters[3] - quarters[1]) / (steps / 2) as f64);
        if (estimate - previous).abs() < SETTLED {
            break;
        }
    }
    Ok(estimate)
}
