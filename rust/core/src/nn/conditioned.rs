//! A network for rows that come in groups: a trunk reads each group's context once, and shifts every layer of a
//! light residual head that reads each row.

use serde::{Deserialize, Serialize};

use super::dense::{BATCH, Dense, Transposed, silu};
use crate::random::Rng;
use crate::simd::{Aligned, Real, dispatch};

/// Far above any shape that is trained, and low enough that a damaged one cannot ask for much memory.
const MAX_WIDTH: usize = 2048;
const MAX_LAYERS: usize = 8;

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
    /// Each layer's input and output, and the slope of its activation.
    inputs: Vec<Aligned<f32>>,
    outputs: Vec<Aligned<f32>>,
    slopes: Vec<Aligned<f32>>,
    groups: usize,
    owners: Vec<usize>,
    /// For the way back: the slope in the shifts, and two rows of scratch.
    back: [Aligned<f32>; 3],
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
        let (head, Self { layers, inputs, outputs, slopes, back, .. }) = (self.head, self);
        back[0].fill(0.0);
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
                add(row, &shifts[owner * stride..]);
            });
            silu(y, &mut self.slopes[index]);
            if index > head {
                dispatch!(_simd => add(y, &before[index]));
            }
        }
        let outputs = &mut self.outputs[last][..rows * self.layers[last].outputs];
        self.layers[last].forward(parameters, &self.inputs[last], outputs);
        outputs
    }

    /// Adds the head's gradient for the last batch, given the slope of the loss in its outputs.
    pub fn backward(&mut self, transposed: &Transposed, output_slope: &[f32], gradient: &mut [f32]) {
        if self.back[0].is_empty() {
            let largest = self.slopes.iter().map(|slopes| slopes.len()).max().unwrap_or(0);
            self.back = [self.outputs[self.head - 1].len(), largest, largest].map(Aligned::zeros);
        }
        let (head, last, rows) = (self.head, self.layers.len() - 1, self.owners.len());
        let (width, stride, [shifts, stream, scratch]) =
            (self.layers[head].outputs, self.layers[head - 1].outputs, &mut self.back);
        self.layers[last].add_gradient(&self.inputs[last], output_slope, gradient);
        self.layers[last].pass_back(&transposed.0[last], output_slope, width, stream);
        for index in (head..last).rev() {
            let slope = &mut self.slopes[index][..rows * width];
            dispatch!(_simd => {
                slope.iter_mut().zip(stream.iter()).for_each(|(slope, back)| *slope *= back);
                for (row, &owner) in slope.chunks(width).zip(&self.owners) {
                    add(&mut shifts[owner * stride + (index - head) * width..][..width], row);
                }
            });
            self.layers[index].add_gradient(&self.inputs[index], slope, gradient);
            if index > head {
                self.layers[index].pass_back(&transposed.0[index], slope, width, scratch);
                dispatch!(_simd => add(&mut stream[..rows * width], scratch));
            }
        }
    }

    /// Adds the trunk's gradient, once every batch has gone back.
    pub fn finish(&mut self, transposed: &Transposed, gradient: &mut [f32]) {
        let [shifts, back, _] = &mut self.back;
        for index in (0..self.head).rev().filter(|_| !shifts.is_empty()) {
            let (earlier, own) = self.slopes.split_at_mut(index);
            let (layer, slope) =
                (self.layers[index], if index + 1 == self.head { &*shifts } else { &own[0] });
            layer.add_gradient(&self.inputs[index], slope, gradient);
            if let Some(earlier) = earlier.last_mut() {
                layer.pass_back(
                    &transposed.0[index],
                    slope,
                    layer.inputs,
                    &mut back[..self.groups * layer.inputs],
                );
                dispatch!(_simd => earlier.iter_mut().zip(back.iter()).for_each(|(slope, back)| *slope *= back));
            }
        }
    }
}

#[inline(always)]
fn add(sums: &mut [f32], values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gradients_match_finite_differences() {
        let shape =
            ConditionedShape { context: 5, trunk: vec![32, 16], inputs: 3, width: 16, depth: 3, outputs: 16 };
        let mut rng = Rng::new(1, 0);
        let mut parameters = shape.initial_parameters(&mut rng);
        let mut draw = |count: usize| (0..count).map(|_| rng.signed() as f32).collect::<Vec<_>>();
        let (contexts, rows, slope, noise) = (draw(10), draw(15), draw(80), draw(parameters.len()));
        parameters.iter_mut().zip(noise).for_each(|(parameter, noise)| *parameter += 0.2 * noise);
        let loss = |parameters: &[f32], gradient: &mut [f32]| {
            let (mut pass, mut transposed, mut loss) =
                (ConditionedPass::new(&shape, 2, 3), Transposed::default(), 0.0);
            shape.transpose(parameters, &mut transposed);
            pass.start(parameters, contexts.chunks(5));
            for ((owners, rows), slope) in [0, 0, 1, 1, 0].chunks(3).zip(rows.chunks(9)).zip(slope.chunks(48))
            {
                let outputs = pass.forward(parameters, owners.iter().copied().zip(rows.chunks(3)));
                loss += outputs.iter().zip(slope).map(|(y, slope)| f64::from(y * slope)).sum::<f64>();
                pass.backward(&transposed, slope, gradient);
            }
            pass.finish(&transposed, gradient);
            loss
        };
        let mut gradient = vec![0.0; parameters.len()];
        loss(&parameters, &mut gradient);
        for index in (0..gradient.len()).step_by(5) {
            let moved = |change: f32| {
                let mut moved = parameters.clone();
                moved[index] += change;
                loss(&moved, &mut vec![0.0; moved.len()])
            };
            let measured = (8.0 * (moved(0.05) - moved(-0.05)) - (moved(0.1) - moved(-0.1))) / 0.6;
            assert!((measured - f64::from(gradient[index])).abs() < 3e-4 + 2e-3 * measured.abs(), "{index}");
        }
    }
}
