//! Echo state networks. Python checks shapes and holds the states; these calls do whole passes.

use esrnn_core::esn::{
    self, Activation, Design, Inputs, Model, Penalty, Readout, Run, Sparse, Targets, Topology,
};
use esrnn_core::linalg::Linear;
use esrnn_core::simd::Real;
use numpy::{
    Element, PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray3, PyReadonlyArrayDyn,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::call::{Call, OrRaise};

type Any<'py> = Bound<'py, PyAny>;
type Tuple<'py> = PyResult<Bound<'py, PyTuple>>;
type Floats<'py> = PyReadonlyArrayDyn<'py, f64>;

/// Calls a function that is generic over the working precision with that of `$array`.
macro_rules! in_precision_of {
    ($array:expr, $function:ident($($argument:expr),*)) => {
        if $array.cast::<PyArrayDyn<f32>>().is_ok() { $function::<f32>($($argument),*) } else { $function::<f64>($($argument),*) }
    };
}

fn parse_activation(name: &str) -> PyResult<Activation> {
    serde_json::from_value(name.into()).map_err(|error| PyValueError::new_err(format!("activation: {error}")))
}

#[pyclass(frozen, module = "esrnn._core")]
struct Reservoir(esn::Reservoir);

#[pymethods]
impl Reservoir {
    /// From compressed rows of recurrent weights, a row of weights for each input, and the biases.
    #[new]
    fn new(
        recurrent: (PyReadonlyArray1<u32>, PyReadonlyArray1<u32>, Floats),
        inputs: Floats,
        bias: Floats,
        leak_rate: f64,
        activation: &str,
    ) -> PyResult<Self> {
        let recurrent = Sparse {
            starts: recurrent.0.to_vec()?,
            columns: recurrent.1.to_vec()?,
            values: recurrent.2.to_vec()?,
        };
        esn::Reservoir::new(
            recurrent,
            inputs.to_vec()?,
            bias.to_vec()?,
            leak_rate,
            parse_activation(activation)?,
        )
        .map(Self)
        .or_raise()
    }

    /// `in_degree` is `None` for a ring.
    #[staticmethod]
    fn draw(
        units: usize,
        in_degree: Option<usize>,
        input_scaling: Vec<f64>,
        bias_scaling: Option<f64>,
        seed: u64,
        leak_rate: f64,
        activation: &str,
    ) -> PyResult<Self> {
        let design = Design {
            units,
            topology: in_degree.map_or(Topology::Ring, Topology::Random),
            input_scaling,
            bias_scaling,
            seed,
        };
        esn::Reservoir::draw(&design, leak_rate, parse_activation(activation)?).map(Self).or_raise()
    }

    fn with_radius(&self, py: Python<'_>, radius: f64) -> PyResult<Self> {
        let call = Call { size: self.0.weights().0.values.len(), ..Call::default() };
        call.run(py, |workers| self.0.clone().with_radius(radius, workers)).map(Self)
    }

    /// Copies of the first three arguments of the constructor, flat.
    fn weights<'py>(&self, py: Python<'py>) -> Tuple<'py> {
        let (Sparse { starts, columns, values }, inputs, bias) = self.0.weights();
        let recurrent = (
            PyArray1::from_slice(py, starts),
            PyArray1::from_slice(py, columns),
            PyArray1::from_slice(py, values),
        );
        (recurrent, PyArray1::from_slice(py, inputs), PyArray1::from_slice(py, bias)).into_pyobject(py)
    }
}

/// A readout's weights and intercepts.
#[derive(FromPyObject)]
struct Map<'py>(Floats<'py>, Floats<'py>);

impl Map<'_> {
    fn linear(&self) -> PyResult<Linear> {
        Ok(Linear { weights: self.0.to_vec()?, intercepts: self.1.to_vec()? })
    }
}

/// The layers, `concat_input`, `square_even`, each layer's state, the feedback and the driver.
#[derive(FromPyObject)]
struct Pass<'py>(Vec<Bound<'py, Reservoir>>, bool, bool, Vec<Any<'py>>, Any<'py>, Any<'py>);

struct Prepared<'py, T: Element> {
    model: Model<T>,
    states: esn::Trajectories<T>,
    feedback: PyReadonlyArray3<'py, T>,
    driver: PyReadonlyArray3<'py, T>,
}

impl<'py, T: Real + Element> Prepared<'py, T> {
    fn new(Pass(layers, concat_input, square_even, states, feedback, driver): &Pass<'py>) -> PyResult<Self> {
        let (feedback, driver): (PyReadonlyArray3<T>, PyReadonlyArray3<T>) =
            (feedback.extract()?, driver.extract()?);
        let layers: Vec<_> = layers.iter().map(|layer| &layer.get().0).collect();
        let widths = (feedback.shape()[2], driver.shape()[2]);
        let model =
            Model::new(&layers, feedback.shape()[0], widths, *concat_input, *square_even).or_raise()?;
        let states = states.iter().map(|state| Ok(state.extract::<PyReadonlyArrayDyn<T>>()?.to_vec()?));
        Ok(Self { model, states: states.collect::<PyResult<_>>()?, feedback, driver })
    }

    fn inputs(&self) -> PyResult<Inputs<'_, T>> {
        Ok(Inputs {
            feedback: self.feedback.as_slice()?,
            driver: self.driver.as_slice()?,
            steps: self.feedback.shape()[1],
        })
    }

    fn call(&self, more_steps: usize, cost: usize) -> Call<'static> {
        let steps =
            self.feedback.shape()[1].saturating_add(more_steps).saturating_mul(self.feedback.shape()[0]);
        let size = steps.saturating_mul(self.model.features() * cost) / 100;
        Call { size, threads: (size < 500).then_some(1), progress: None }
    }
}

fn flat_arrays<T: Element>(py: Python<'_>, arrays: Vec<Vec<T>>) -> Vec<Bound<'_, PyArray1<T>>> {
    arrays.into_iter().map(|values| PyArray1::from_vec(py, values)).collect()
}

fn run<'py, T: Real + Element>(
    pass: &Pass<'py>,
    readout: Option<Map>,
    keep_outputs: bool,
    horizon: usize,
    ahead: &Any<'py>,
) -> Tuple<'py> {
    let (py, prepared, ahead) =
        (ahead.py(), Prepared::<T>::new(pass)?, ahead.extract::<PyReadonlyArrayDyn<T>>()?);
    let (readout, inputs, Prepared { model, states, .. }) =
        (readout.map(|map| map.linear()).transpose()?, prepared.inputs()?, &prepared);
    let run = Run { readout: readout.as_ref(), keep_outputs, horizon, driver_ahead: ahead.as_slice()? };
    let (outputs, states) =
        prepared.call(horizon, 1).run(py, |workers| model.run(inputs, states, run, workers))?;
    (PyArray1::from_vec(py, outputs), flat_arrays(py, states)).into_pyobject(py)
}

/// The outputs and each layer's new state, flat.
#[pyfunction]
fn esn_run<'py>(
    inputs: Pass<'py>,
    readout: Option<Map>,
    keep_outputs: bool,
    horizon: usize,
    ahead: &Any<'py>,
) -> Tuple<'py> {
    in_precision_of!(inputs.4, run(&inputs, readout, keep_outputs, horizon, ahead))
}

#[derive(FromPyObject)]
enum TargetArray<'py> {
    Single(PyReadonlyArray3<'py, f32>),
    Double(PyReadonlyArray3<'py, f64>),
}

/// The targets, the penalty (`None` to choose one), and whether there is a bias.
#[derive(FromPyObject)]
struct Training<'py>(TargetArray<'py>, Option<f64>, bool);

impl Training<'_> {
    fn parts(&self, inputs: usize) -> PyResult<(Targets<'_>, Readout)> {
        let (targets, outputs) = match &self.0 {
            TargetArray::Single(array) => (Targets::Single(array.as_slice()?), array.shape()[2]),
            TargetArray::Double(array) => (Targets::Double(array.as_slice()?), array.shape()[2]),
        };
        Ok((
            targets,
            Readout { inputs, outputs, penalty: self.1.map_or(Penalty::Auto, Penalty::Fixed), bias: self.2 },
        ))
    }
}

fn train<'py, T: Real + Element>(pass: &Pass<'py>, training: &Training) -> Tuple<'py> {
    let (py, prepared) = (pass.4.py(), Prepared::<T>::new(pass)?);
    let (inputs, Prepared { model, states, .. }) = (prepared.inputs()?, &prepared);
    let (targets, readout) = training.parts(model.features())?;
    let call = prepared.call(model.features(), 1 + model.features() / 200);
    let (map, alpha, states) =
        call.run(py, |workers| model.fit(inputs, states, targets, readout, workers))?;
    (flat_arrays(py, vec![map.weights, map.intercepts]), alpha, flat_arrays(py, states)).into_pyobject(py)
}

/// The readout's weights and intercepts, its penalty, and each layer's new state.
#[pyfunction]
fn esn_train<'py>(inputs: Pass<'py>, training: Training) -> Tuple<'py> {
    in_precision_of!(inputs.4, train(&inputs, &training))
}

fn fit<'py, T: Real + Element>(states: &Any<'py>, training: &Training) -> Tuple<'py> {
    let (py, states) = (states.py(), states.extract::<PyReadonlyArray3<T>>()?);
    let (batch, width, states) = (states.shape()[0], states.shape()[2], states.as_slice()?);
    let (targets, readout) = training.parts(width)?;
    let call = Call { size: (states.len() + width * width) * width / 20_000, ..Call::default() };
    let (map, alpha) = call.run(py, |workers| esn::fit_readout(readout, states, batch, targets, workers))?;
    (flat_arrays(py, vec![map.weights, map.intercepts]), alpha).into_pyobject(py)
}

/// The weights and intercepts, and the penalty.
#[pyfunction]
fn readout_fit<'py>(states: &Any<'py>, training: Training) -> Tuple<'py> {
    in_precision_of!(states, fit(states, &training))
}

fn apply<'py, T: Real + Element>(states: &Any<'py>, map: &Linear) -> PyResult<Any<'py>> {
    let (py, states) = (states.py(), states.extract::<PyReadonlyArrayDyn<T>>()?);
    let states = states.as_slice()?;
    let outputs = Call { size: states.len() / 100, ..Call::default() }
        .run(py, |workers| esn::apply_readout(map, states, workers))?;
    Ok(PyArray1::from_vec(py, outputs).into_any())
}

/// The outputs, flat.
#[pyfunction]
fn readout_apply<'py>(states: &Any<'py>, readout: Map) -> PyResult<Any<'py>> {
    in_precision_of!(states, apply(states, &readout.linear()?))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: esn_run, esn_train, readout_fit, readout_apply);
    module.add("MAX_UNITS", esn::MAX_UNITS)?;
    module.add_class::<Reservoir>()
}
