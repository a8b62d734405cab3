//! The choice of instruction set, for tests and benchmarks.

use esrnn_core::simd::InstructionSet;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyfunction]
fn instruction_sets() -> Vec<&'static str> {
    InstructionSet::available().map(InstructionSet::name).collect()
}

#[pyfunction]
fn use_instruction_set(name: &str) -> PyResult<()> {
    let found = InstructionSet::available().find(|set| set.name() == name);
    let missing =
        || PyValueError::new_err(format!("this machine has {:?}, not {name:?}", instruction_sets()));
    found.map(InstructionSet::make_ceiling).ok_or_else(missing)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    crate::add_functions!(module: instruction_sets, use_instruction_set);
    Ok(())
}
