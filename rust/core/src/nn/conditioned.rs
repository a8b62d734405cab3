//! A network for rows that come in groups: a trunk reads each group's context once, and shifts every layer of a
//! light residual head that reads each row.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::dense::{BATCH, Dense, Transposed, silu};
use crate::linalg::{Strided, multiply_further};
use crate::random::Rng;
use crate::simd::math::add_into;
use crate::simd::{Aligned, Real, dispatch};

/// Far above any shape that is trained, and low enough that a damaged one cannot ask for much memory.
const MAX_WIDTH: usize = 2048;
const MAX_LAYERS: usize = 8;
/// The inputs in a [`Block`]: whole tiles of the product, and few enough to stay in the cache.
const BLOCK_INPUTS: usize = 48;

/// Some inputs' weights in one layer, or its biases.
pub struct Block {
    layer: usize,
    inputs: Option<Range<usize>>,
    /// The number of parameters.
    pub size: usize,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ConditionedShape {
    pub context: usize,
    /// The trunk's hidden widths. These, `width` and `outputs` are whole cache lines.
    pub trunk: Vec<usize>,
    pub inputs: usize,
    /// The head has `depth` hidden layers of this width.
    pub width: usize,
    pub depth: usize,
    pub outputs: usize,
}

impl ConditionedShape {
    /// The trunk's layers, then the head's.
    fn layers(&self) -> Vec<Dense> {
        let trunk = [&[self.context], &self.trunk[..], &[self.depth * self.width]].concat();
        let head = [vec![self.inputs], vec![self.width; self.depth], vec![self.outputs]].concat();
        let mut offset = 0;
        let layer = |sizes: &[usize]| {
            let layer = Dense { inputs: sizes[0], outputs: sizes[1], offset };
            offset = layer.end();
            layer
        };
        trunk.windows(2).chain(head.windows(2)).map(layer).collect()
    }

    /// `None` for a shape that cannot be run.
    pub fn parameter_count(&self) -> Option<usize> {
        let fits = |width: usize| (1..=MAX_WIDTH).contains(&width);
        let are_lines = self
            .trunk
            .iter()
            .chain([&self.width, &self.outputs])
            .all(|&width| fits(width) && width.is_multiple_of(f32::LINE));
        let is_valid = are_lines
            && fits(self.context)
            && fits(self.inputs)
            && (1..=MAX_LAYERS).contains(&self.depth)
            && self.trunk.len() <= MAX_LAYERS;
        is_valid.then(|| self.layers().last().map_or(0, |layer| layer.end()))
    }

    /// All parameters, in order.
    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (layer, Dense { inputs, outputs, .. }) in self.layers().into_iter().enumerate() {
            for first in (0..inputs).step_by(BLOCK_INPUTS) {
                let own = first..inputs.min(first + BLOCK_INPUTS);
                blocks.push(Block { layer, size: own.len() * outputs, inputs: Some(own) });
            }
            blocks.push(Block { layer, inputs: None, size: outputs });
        }
        blocks
    }

    pub fn transpose(&self, parameters: &[f32], transposed: &mut Transposed) {
        let inputs = |index: usize, layer: Dense| {
            if index == 0 || index == self.trunk.len() + 1 { 0 } else { layer.inputs }
        };
        transposed.refresh(
            parameters,
            self.layers().into_iter().enumerate().map(|(index, layer)| (layer, inputs(index, layer))),
        );
    }

    /// Random weights, under which every output is zero.
    pub fn initial_parameters(&self, rng: &mut Rng) -> Aligned<f32> {
        let layers = self.layers();
        let mut parameters = Aligned::zeros(layers[layers.len() - 1].end());
        layers[..layers.len() - 1].iter().for_each(|layer| layer.randomise(&mut parameters, 1.2, rng));
        parameters
    }
}

/// The buffers of a pass over at most [`BATCH`] groups, whose rows go through in any number of batches.
pub struct ConditionedPass {
    layers: Vec<Dense>,
    /// The index of the head's first layer.
    head: usize,
    /// Each layer's input and output, and the slope of its activation, which the way back turns into that of the loss.
    inputs: Vec<Aligned<f32>>,
    outputs: Vec<Aligned<f32>>,
    slopes: Vec<Aligned<f32>>,
    groups: usize,
    owners: Vec<usize>,
    /// Scratch for the way back.
    back: [Aligned<f32>; 2],
}

impl ConditionedPass {
    /// For exactly so many groups, and batches of at most so many rows.
    pub fn new(shape: &ConditionedShape, groups: usize, rows: usize) -> Self {
        let (layers, head) = (shape.layers(), shape.trunk.len() + 1);
        assert!(groups <= BATCH && rows <= BATCH);
        let buffers = |width: fn(&Dense) -> usize| -> Vec<_> {
            let size = |(index, layer)| width(layer) * if index < head { groups } else { rows };
            layers.iter().enumerate().map(size).map(Aligned::zeros).collect()
        };
        let (inputs, outputs, slopes) =
            (buffers(|layer| layer.inputs), buffers(|layer| layer.outputs), buffers(|layer| layer.outputs));
        Self { layers, head, inputs, outputs, slopes, groups, owners: Vec::new(), back: Default::default() }
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    /// Runs the trunk on each group's context.
    pub fn start<'c>(&mut self, parameters: &[f32], contexts: impl Iterator<Item = &'c [f32]>) {
        let (head, Self { layers, inputs, outputs, slopes, .. }) = (self.head, self);
        inputs[0]
            .chunks_mut(layers[0].inputs)
            .zip(contexts)
            .for_each(|(row, context)| row.copy_from_slice(context));
        for index in 0..head {
            layers[index].forward(parameters, &inputs[index], &mut outputs[index]);
            if index + 1 < head {
                silu(&mut outputs[index], &mut slopes[index]);
                std::mem::swap(&mut inputs[index + 1], &mut outputs[index]);
            }
        }
    }

    /// The outputs of some rows, each given with the index of its group.
    pub fn forward<'r>(
        &mut self,
        parameters: &[f32],
        rows: impl Iterator<Item = (usize, &'r [f32])>,
    ) -> &[f32] {
        let (head, last) = (self.head, self.layers.len() - 1);
        self.owners.clear();
        for ((owner, row), slots) in rows.zip(self.inputs[head].chunks_mut(self.layers[head].inputs)) {
            self.owners.push(owner);
            slots.copy_from_slice(row);
        }
        let (rows, width, stride) =
            (self.owners.len(), self.layers[head].outputs, self.layers[head - 1].outputs);
        for index in head..last {
            let (before, after) = self.inputs.split_at_mut(index + 1);
            let (y, shifts) =
                (&mut after[0][..rows * width], &self.outputs[head - 1][(index - head) * width..]);
            self.layers[index].forward(parameters, &before[index], y);
            dispatch!(_simd => for (row, &owner) in y.chunks_mut(width).zip(&self.owners) {
                add_into(row, &shifts[owner * stride..]);
            });
            silu(y, &mut self.slopes[index]);
            if index > head {
                dispatch!(_simd => add_into(y, &before[index]));
            }
        }
        let outputs = &mut self.outputs[last][..rows * self.layers[last].outputs];
        self.layers[last].forward(parameters, &self.inputs[last], outputs);
        outputs
    }

    /// Passes the slope of the loss in the outputs back to every layer. All rows must have been in one batch.
    pub fn backward(&mut self, transposed: &Transposed, output_slope: &[f32]) {
        if self.back[0].is_empty() {
            let largest = self.slopes.iter().map(|slopes| slopes.len()).max().unwrap_or(0);
            self.back = [largest; 2].map(Aligned::zeros);
        }
        let (head, last, rows) = (self.head, self.layers.len() - 1, self.owners.len());
        let (width, stride, [stream, scratch]) =
            (self.layers[head].outputs, self.layers[head - 1].outputs, &mut self.back);
        self.slopes[last][..output_slope.len()].copy_from_slice(output_slope);
        self.layers[last].pass_back(&transposed.0[last], output_slope, width, stream);
        let (trunk_slopes, head_slopes) = self.slopes.split_at_mut(head);
        let shifts = &mut trunk_slopes[head - 1];
        shifts.fill(0.0);
        for index in (head..last).rev() {
            let slope = &mut head_slopes[index - head][..rows * width];
            dispatch!(_simd => {
                slope.iter_mut().zip(stream.iter()).for_each(|(slope, back)| *slope *= back);
                for (row, &owner) in slope.chunks(width).zip(&self.owners) {
                    add_into(&mut shifts[owner * stride + (index - head) * width..][..width], row);
                }
            });
            if index > head {
                self.layers[index].pass_back(&transposed.0[index], slope, width, scratch);
                dispatch!(_simd => add_into(&mut stream[..rows * width], scratch));
            }
        }
        for index in (1..head).rev() {
            let (layer, (earlier, own)) = (self.layers[index], trunk_slopes.split_at_mut(index));
            layer.pass_back(&transposed.0[index], &own[0], layer.inputs, stream);
            dispatch!(_simd => earlier[index - 1].iter_mut().zip(stream.iter()).for_each(|(slope, back)| *slope *= back));
        }
    }

    /// Adds a block's gradient, after [`backward`](Self::backward). The sum over several passes has the bits of one
    /// pass over all their groups.
    pub fn add_gradient(&self, block: &Block, gradient: &mut [f32]) {
        let Dense { inputs, outputs, .. } = self.layers[block.layer];
        let rows = if block.layer < self.head { self.groups } else { self.owners.len() };
        let x = match &block.inputs {
            Some(own) => {
                Strided::new(&self.inputs[block.layer][own.start..], rows, own.len(), inputs).transposed()
            }
            None => Strided::new(&[1.0; BATCH], 1, rows, 0),
        };
        multiply_further(x, (&self.slopes[block.layer], outputs), (gradient, outputs), outputs);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_match_finite_differences_however_the_groups_are_shared() {
        let shape =
            ConditionedShape { context: 5, trunk: vec![32, 16], inputs: 3, width: 16, depth: 3, outputs: 16 };
        let mut rng = Rng::new(1, 0);
        let mut parameters = shape.initial_parameters(&mut rng);
        let mut draw = |count: usize| (0..count).map(|_| rng.signed() as f32).collect::<Vec<_>>();
        let (contexts, rows, slope, noise) = (draw(10), draw(15), draw(80), draw(parameters.len()));
        parameters.iter_mut().zip(noise).for_each(|(parameter, noise)| *parameter += 0.2 * noise);
        let run = |parameters: &[f32], owners: &[usize], (first_group, first_row): (usize, usize)| {
            let (mut pass, mut transposed) =
                (ConditionedPass::new(&shape, 1 + owners[owners.len() - 1], 5), Transposed::default());
            shape.transpose(parameters, &mut transposed);
            pass.start(parameters, contexts.chunks(5).skip(first_group));
            let outputs =
                pass.forward(parameters, owners.iter().copied().zip(rows.chunks(3).skip(first_row)));
            let slope = &slope[16 * first_row..][..outputs.len()];
            let loss = outputs.iter().zip(slope).map(|(y, slope)| f64::from(y * slope)).sum::<f64>();
            pass.backward(&transposed, slope);
            (loss, pass)
        };
        let gradient_of = |passes: &[ConditionedPass]| {
            let own = |block: &Block| {
                let mut gradient = vec![0.0; block.size];
                passes.iter().for_each(|pass| pass.add_gradient(block, &mut gradient));
                gradient
            };
            shape.blocks().iter().flat_map(own).collect::<Vec<f32>>()
        };
        let whole = |parameters: &[f32]| run(parameters, &[0, 0, 1, 1, 1], (0, 0));
        let gradient = gradient_of(&[whole(&parameters).1]);
        assert_eq!(gradient.len(), parameters.len());
        assert_eq!(
            gradient,
            gradient_of(&[run(&parameters, &[0, 0], (0, 0)).1, run(&parameters, &[0, 0, 0], (1, 2)).1])
        );
        for index in (0..gradient.len()).step_by(5) {
            let moved = |change: f32| {
                let mut moved = parameters.clone();
                moved[index] += change;
                whole(&moved).0
            };
            let measured = (8.0 * (moved(0.05) - moved(-0.05)) - (moved(0.1) - moved(-0.1))) / 0.6;
            assert!((measured - f64::from(gradient[index])).abs() < 3e-4 + 2e-3 * measured.abs(), "{index}");
        }
    }
}
