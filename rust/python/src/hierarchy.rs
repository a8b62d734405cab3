//! Sums, reconciliation and coupled paths, on flat tables.

use esrnn_core::hierarchy::{self, Forecasts, Member};
use esrnn_core::threads::Workers;
use numpy::{
    PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn, PyReadwriteArray3,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::call::{Call, OrRaise};
use crate::convert::Rows;

type Table<'py> = PyReadonlyArrayDyn<'py, f64>;

#[pyclass(frozen, module = "esrnn._core")]
struct Hierarchy {
    nodes_of: Vec<u32>,
    groupings: usize,
    nodes: usize,
    threads: Option<usize>,
}

impl Hierarchy {
    /// `size` counts the members' values.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        size: usize,
        work: impl FnOnce(hierarchy::Hierarchy, &Workers) -> esrnn_core::Result<T> + Send,
    ) -> PyResult<T> {
        let hierarchy = hierarchy::Hierarchy::new(&self.nodes_of, self.groupings, self.nodes).or_raise()?;
        Call { size: size / 10, threads: self.threads, progress: None }
            .run(py, |workers| work(hierarchy, workers))
    }
}

fn forecasts<'a>((means, deviations): &'a (Table, Table)) -> PyResult<Forecasts<'a>> {
    Ok(Forecasts { means: means.as_slice()?, deviations: deviations.as_slice()? })
}

#[pymethods]
impl Hierarchy {
    #[new]
    fn new(nodes_of: PyReadonlyArray2<u32>, nodes: usize, threads: Option<usize>) -> PyResult<Self> {
        Ok(Self { groupings: nodes_of.shape()[1], nodes_of: nodes_of.as_slice()?.to_vec(), nodes, threads })
    }

    /// The sums, their remainders, and the offsets of each node's.
    fn sum<'py>(&self, py: Python<'py>, rows: Rows) -> PyResult<Bound<'py, PyTuple>> {
        let rows = rows.slices();
        let sums =
            self.run(py, rows.iter().map(|row| row.len()).sum(), |own, workers| own.sum(&rows, workers))?;
        let offsets = PyArray1::from_iter(py, sums.offsets.into_iter().map(|offset| offset as i64));
        (PyArray1::from_vec(py, sums.values), PyArray1::from_vec(py, sums.remainders), offsets)
            .into_pyobject(py)
    }

    fn reconcile<'py>(
        &self,
        py: Python<'py>,
        members: (Table, Table),
        nodes: (Table, Table),
        limits: Table,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (members, nodes, limits) =
            (forecasts(&members)?, forecasts(&nodes)?, limits.as_slice()?.as_chunks().0);
        let means =
            self.run(py, members.means.len(), |own, workers| own.reconcile(members, nodes, limits, workers))?;
        Ok(PyArray1::from_vec(py, means))
    }

    fn couple(
        &self,
        py: Python<'_>,
        mut sample: PyReadwriteArray3<f64>,
        nodes: Table,
        limits: Table,
        is_count: PyReadonlyArray1<bool>,
        seed: u64,
    ) -> PyResult<()> {
        let pairs = limits.as_slice()?.as_chunks().0.iter().zip(is_count.as_slice()?);
        let members: Vec<Member> = pairs.map(|(&limits, &is_count)| Member { limits, is_count }).collect();
        let (steps, nodes) = (sample.shape()[1], nodes.as_slice()?);
        let sample = sample.as_slice_mut()?;
        self.run(py, sample.len(), |own, workers| own.couple(sample, nodes, &members, steps, seed, workers))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MAX_GROUPINGS", hierarchy::MAX_GROUPINGS)?;
    module.add("LEAST_PATHS", hierarchy::LEAST_PATHS)?;
    module.add_class::<Hierarchy>()
}
