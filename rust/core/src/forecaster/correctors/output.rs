//! From a network's outputs to a correction.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use crate::forecaster::features::trained::{GATES, Inputs, Layout, STEP_LANES};
use crate::nn::Network;
use crate::simd::dispatch;

#[inline(always)]
pub fn lanes<S: Simd>(simd: S, values: &[f32], at: usize) -> f32x8<S> {
    f32x8::from_slice(simd, &values[at..at + STEP_LANES])
}

/// Each step's own output, plus every direction times its gates.
#[inline(always)]
pub fn compose<S: Simd>(
    simd: S,
    layout: &Layout,
    outputs: &[f32],
    directions: &[f32],
    correction: &mut [f32],
) {
    let gates = outputs[layout.steps..].as_chunks::<GATES>().0;
    for at in (0..layout.steps).step_by(STEP_LANES) {
        let (mut steady, mut fading) = (lanes(simd, outputs, at), f32x8::splat(simd, 0.0));
        for (direction, gates) in directions.chunks_exact(layout.steps).zip(gates) {
            let direction = lanes(simd, direction, at);
            (steady, fading) = (direction.mul_add(gates[0], steady), direction.mul_add(gates[1], fading));
        }
        fading
            .mul_add(lanes(simd, &layout.fade, at), steady)
            .store_slice(&mut correction[at..at + STEP_LANES]);
    }
}

/// The corrections of these rows, `layout.steps` values each.
pub fn corrections(network: &Network, layout: &Layout, inputs: &Inputs, rows: &[usize]) -> Vec<f32> {
    let mut result = vec![0.0; rows.len() * layout.steps];
    let mut slots = result.chunks_mut(layout.steps);
    network.for_each_output(&inputs.features, rows, |row, outputs| {
        let correction = slots.next().unwrap_or_default();
        dispatch!(simd => compose(simd, layout, outputs, inputs.directions.row(row), correction));
    });
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecaster::features::trained::Recipe;

    #[test]
    fn a_correction_is_its_own_output_plus_the_gated_directions() {
        let layout = Layout::new(2, &[], &Recipe::new(&[])).unwrap();
        let (mut outputs, mut directions) =
            (vec![0.0; layout.outputs()], vec![0.0; layout.directions * layout.steps]);
        outputs[1] = 0.5;
        outputs[layout.steps + GATES..][..GATES].copy_from_slice(&[2.0, 1.0]);
        directions[layout.steps..][..2].copy_from_slice(&[3.0, 4.0]);
        let mut correction = [0.0; STEP_LANES];
        dispatch!(simd => compose(simd, &layout, &outputs, &directions, &mut correction));
        assert_eq!(correction[0], 9.0);
        assert!((correction[1] - (0.5 + 8.0 + 4.0 * (-1.5_f32).exp())).abs() < 1e-6);
    }
}
