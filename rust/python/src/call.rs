//! Runs core work without the GIL, and turns its errors into exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use esrnn_core::Error;
use esrnn_core::threads::Workers;
use pyo3::exceptions::{PyKeyboardInterrupt, PyOverflowError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Work on fewer values than this ends well before anyone could press Ctrl-C.
const WATCHED_FROM: usize = 50_000;
const POLL: Duration = Duration::from_millis(50);

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for esrnn_core::Result<T> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::Overflow(_) => PyOverflowError::new_err(error.to_string()),
            Error::TooLarge(_) => PyValueError::new_err(error.to_string()),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        })
    }
}

/// How a call is run.
#[derive(Default)]
pub struct Call<'a> {
    /// About how many values the work reads.
    pub size: usize,
    /// `None` is every core.
    pub threads: Option<usize>,
    /// Called now and then with the share that is done.
    pub progress: Option<&'a Py<PyAny>>,
}

impl Call<'_> {
    /// Long work runs on another thread, while this one looks for signals and reports progress.
    pub fn run<T: Send>(
        self,
        py: Python<'_>,
        work: impl FnOnce(&Workers) -> esrnn_core::Result<T> + Send,
    ) -> PyResult<T> {
        let workers = &Workers::new(self.threads);
        let guarded = move || match catch_unwind(AssertUnwindSafe(|| work(workers))) {
            Ok(result) => result.or_raise(),
            Err(_) => Err(PyRuntimeError::new_err("an internal error in esrnn; nothing was changed")),
        };
        if self.size < WATCHED_FROM {
            return py.detach(guarded);
        }
        let poll = |py: Python<'_>| {
            py.check_signals()?;
            self.progress.map_or(Ok(()), |progress| progress.call1(py, (workers.progress(),)).map(drop))
        };
        py.detach(|| {
            std::thread::scope(|scope| {
                let (sender, receiver) = channel();
                std::thread::Builder::new().spawn_scoped(scope, move || drop(sender.send(guarded())))?;
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(result) => return result,
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(poll).inspect_err(|_| workers.cancel())?
                        }
                        Err(error) => return Err(PyRuntimeError::new_err(error.to_string())),
                    }
                }
            })
        })
    }
}
