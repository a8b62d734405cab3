//! A stack of reservoirs: running it, training its readout, and forecasting in a closed loop.

use super::Reservoir;
use super::readout::{Readout, Source, Targets, widen};
use super::step::{State, Weights};
use crate::error::zeros;
use crate::linalg::Linear;
use crate::simd::Real;
use crate::threads::Workers;
use crate::{Result, ensure};

/// Feedback and driver, each batch × `steps` × its width. The driver is empty if there is none.
#[derive(Clone, Copy)]
pub struct Inputs<'a, T> {
    /// The series being predicted.
    pub feedback: &'a [T],
    /// The outside signal.
    pub driver: &'a [T],
    /// Time steps in each sequence.
    pub steps: usize,
}

/// The state of each layer, batch × units.
pub type Trajectories<T> = Vec<Vec<T>>;

/// What a pass over true inputs returns, and what follows it.
#[derive(Clone, Copy)]
pub struct Run<'a, T> {
    /// Maps features to outputs. Without one, the features are the outputs.
    pub readout: Option<&'a Linear>,
    /// Whether the outputs of the true inputs are returned.
    pub keep_outputs: bool,
    /// Forecast steps that follow. The first is the output of the last true input.
    pub horizon: usize,
    /// The driver of the steps after the true inputs: batch × (`horizon` − 1) × its width.
    pub driver_ahead: &'a [T],
}

/// Layers in the working precision, and how their states become features.
pub struct Model<T> {
    /// Each layer, and whether it takes the driver.
    layers: Vec<(Weights<T>, bool)>,
    units: Vec<usize>,
    batch: usize,
    feedback: usize,
    driver: usize,
    concat_input: bool,
    square_even: bool,
}

impl<T: Real> Model<T> {
    /// A stack for `batch` sequences with these widths of feedback and driver.
    pub fn new(
        layers: &[&Reservoir],
        batch: usize,
        (feedback, driver): (usize, usize),
        concat_input: bool,
        square_even: bool,
    ) -> Result<Self> {
        ensure!(
            !layers.is_empty() && batch > 0 && feedback > 0,
            "a model needs a layer, a sequence and feedback"
        );
        let mut model = Self {
            layers: Vec::new(),
            units: Vec::new(),
            batch,
            feedback,
            driver,
            concat_input,
            square_even,
        };
        for layer in layers {
            let (heard, inputs) = (model.units.last().copied().unwrap_or(feedback), layer.input_count());
            ensure!(
                inputs == heard || inputs == heard + driver,
                "a layer takes {inputs} inputs, not {heard} and a driver of {driver}"
            );
            model.layers.push((Weights::new(layer), inputs > heard));
            model.units.push(layer.units());
        }
        Ok(model)
    }

    /// The width of the feature vector.
    pub fn features(&self) -> usize {
        usize::from(self.concat_input) * (self.feedback + self.driver) + self.units.iter().sum::<usize>()
    }

    /// One cursor for each sequence, starting from `states`.
    fn cursors<'a>(&'a self, inputs: Inputs<'a, T>, states: &Trajectories<T>) -> Result<Vec<Cursor<'a, T>>> {
        let rows = self.batch * inputs.steps;
        ensure!(
            inputs.feedback.len() == rows * self.feedback && inputs.driver.len() == rows * self.driver,
            "the inputs have inconsistent shapes"
        );
        let sized = states.len() == self.units.len()
            && states.iter().zip(&self.units).all(|(state, units)| state.len() == self.batch * units);
        ensure!(sized, "the states have inconsistent shapes");
        let cursor = |sequence: usize| {
            let state = |((weights, _), stored): (&(Weights<T>, bool), &Vec<T>)| {
                let mut state = State::new(weights);
                let units = state.values().len();
                state.values_mut().copy_from_slice(&stored[sequence * units..][..units]);
                state
            };
            Cursor {
                model: self,
                inputs,
                first_row: sequence * inputs.steps,
                states: self.layers.iter().zip(states).map(state).collect(),
            }
        };
        Ok((0..self.batch).map(cursor).collect())
    }

    fn collect_states(&self, cursors: &[Cursor<T>]) -> Trajectories<T> {
        (0..self.layers.len())
            .map(|layer| cursors.iter().flat_map(|cursor| cursor.states[layer].values()).copied().collect())
            .collect()
    }

    /// Consumes `inputs` from `states`, then forecasts. Returns the outputs, batch × rows × width, and the new states.
    pub fn run(
        &self,
        inputs: Inputs<T>,
        states: &Trajectories<T>,
        run: Run<T>,
        workers: &Workers,
    ) -> Result<(Vec<T>, Trajectories<T>)> {
        let (features, width) = run.readout.map_or(Ok((self.features(), self.features())), Linear::shape)?;
        ensure!(
            features == self.features(),
            "the readout takes {features} features, not {}",
            self.features()
        );
        let ahead = run.horizon.saturating_sub(1).saturating_mul(self.driver);
        let closed = inputs.steps > 0
            && width == self.feedback
            && run.driver_ahead.len() == ahead.saturating_mul(self.batch);
        ensure!(
            run.horizon == 0 || closed,
            "a forecast needs a warmup, outputs as wide as the feedback, and its driver"
        );
        let kept = if run.keep_outputs { inputs.steps } else { 0 };
        let mut outputs = zeros(&[self.batch, kept.saturating_add(run.horizon), width])?;
        let mut cursors = self.cursors(inputs, states)?;
        let mut rows = outputs.chunks_mut(((kept + run.horizon) * width).max(1));
        let tasks = cursors.iter_mut().enumerate().map(|task| (task, rows.next().unwrap_or_default()));
        workers.try_map(tasks, |((sequence, cursor), rows)| {
            let (mut scratch, mut exact) = (vec![0.0; features], vec![0.0; width]);
            let mut emit = |cursor: &Cursor<T>, feedback: &[T], driver: &[T], row: &mut [T]| {
                cursor.features(feedback, driver, &mut scratch);
                run.readout.inspect(|readout| readout.apply(&scratch, &mut exact));
                let values = if run.readout.is_some() { &exact } else { &scratch };
                row.iter_mut().zip(values).for_each(|(slot, value)| *slot = T::of(*value));
            };
            let (known, predictions) = rows.split_at_mut(kept * width);
            for step in 0..inputs.steps {
                workers.check()?;
                let (feedback, driver) = cursor.consume(step);
                if run.keep_outputs {
                    emit(cursor, feedback, driver, &mut known[step * width..][..width]);
                }
                if step + 1 == inputs.steps && run.horizon > 0 {
                    emit(cursor, feedback, driver, &mut predictions[..width]);
                }
            }
            for step in 1..run.horizon {
                workers.check()?;
                let (previous, next) = predictions[(step - 1) * width..].split_at_mut(width);
                let driver = &run.driver_ahead[sequence * ahead + (step - 1) * self.driver..][..self.driver];
                cursor.step(previous, driver);
                emit(cursor, previous, driver, &mut next[..width]);
            }
            Ok(())
        })?;
        Ok((outputs, self.collect_states(&cursors)))
    }

    /// Consumes `inputs` from `states`, and regresses feature row t on target row t. Returns the readout, its
    /// penalty and the new states.
    pub fn fit(
        &self,
        inputs: Inputs<T>,
        states: &Trajectories<T>,
        targets: Targets,
        readout: Readout,
        workers: &Workers,
    ) -> Result<(Linear, f64, Trajectories<T>)> {
        ensure!(
            readout.inputs == self.features(),
            "the readout takes {} features, not {}",
            readout.inputs,
            self.features()
        );
        let mut cursors = self.cursors(inputs, states)?;
        let (fitted, alpha) = readout.fit(&mut cursors, inputs.steps, targets, workers)?;
        Ok((fitted, alpha, self.collect_states(&cursors)))
    }
}

/// One sequence on its way through the stack.
#[derive(Clone)]
struct Cursor<'a, T: Real> {
    model: &'a Model<T>,
    inputs: Inputs<'a, T>,
    first_row: usize,
    states: Vec<State<T>>,
}

impl<'a, T: Real> Cursor<'a, T> {
    fn step(&mut self, feedback: &[T], driver: &[T]) {
        let mut heard = feedback;
        for ((weights, driven), state) in self.model.layers.iter().zip(&mut self.states) {
            weights.step(state, heard, if *driven { driver } else { &[] });
            heard = state.values();
        }
    }

    /// Steps on a row of the true inputs, and returns that row.
    fn consume(&mut self, step: usize) -> (&'a [T], &'a [T]) {
        let row = |values: &'a [T], width: usize| &values[(self.first_row + step) * width..][..width];
        let (feedback, driver) =
            (row(self.inputs.feedback, self.model.feedback), row(self.inputs.driver, self.model.driver));
        self.step(feedback, driver);
        (feedback, driver)
    }

    fn features(&self, feedback: &[T], driver: &[T], mut slots: &mut [f64]) {
        let given =
            [feedback, driver].into_iter().filter(|_| self.model.concat_input).map(|values| (values, false));
        for (values, square) in
            given.chain(self.states.iter().map(|state| (state.values(), self.model.square_even)))
        {
            let own;
            (own, slots) = slots.split_at_mut(values.len());
            widen(values, own);
            if square {
                own.iter_mut()
                    .zip(values)
                    .step_by(2)
                    .for_each(|(slot, &value)| *slot = (value * value).into());
            }
        }
    }
}

impl<T: Real> Source for Cursor<'_, T> {
    fn read(&mut self, step: usize, features: &mut [f64]) {
        let (feedback, driver) = self.consume(step);
        self.features(feedback, driver, features);
    }
}
