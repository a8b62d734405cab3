//! Errors of whole calls. A single bad series gets a [`Status`](crate::Status) instead.

/// Why a call did nothing.
#[derive(Debug, thiserror::Error, PartialEq)]
pub enum Error {
    /// An argument or a stored model is not acceptable; the text names the cause.
    #[error("{0}")]
    Invalid(String),
    /// Valid input would put a non-finite number into a model.
    #[error("{0} would overflow; the model is unchanged")]
    Overflow(&'static str),
    /// The caller asked the work to stop.
    #[error("interrupted")]
    Interrupted,
}

/// The result of a call that can fail as a whole.
pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)).into());
        }
    };
}
