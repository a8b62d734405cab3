//! `esrnn._core`: converts arguments, releases the GIL and maps errors. The numerics are in `esrnn-core`.

mod backbone;
mod baseline;
mod call;
mod convert;
mod esn;
mod forecaster;
mod grouping;
mod hierarchy;
mod online;
mod residual;
mod simd;
mod storage;
mod tables;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    backbone::register(module)?;
    baseline::register(module)?;
    esn::register(module)?;
    hierarchy::register(module)?;
    forecaster::register(module)?;
    online::register(module)?;
    grouping::register(module)?;
    residual::register(module)?;
    storage::register(module)?;
    tables::register(module)?;
    simd::register(module)
}

/// Adds `#[pyfunction]`s to a module.
macro_rules! add_functions {
    ($module:ident: $($function:ident),+) => {
        $($module.add_function(pyo3::wrap_pyfunction!($function, $module)?)?;)+
    };
}
pub(crate) use add_functions;
