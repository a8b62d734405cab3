//! Errors of whole calls. A single bad series gets a [`Status`](crate::Status) instead.

/// Why a call did nothing.
#[derive(Clone, Debug, thiserror::Error, PartialEq)]
pub enum Error {
    /// An argument or a stored model is not acceptable; the text names the cause.
    #[error("{0}")]
    Invalid(String),
    /// Valid input would put a non-finite number into a model.
    #[error("{0} would overflow; the model is unchanged")]
    Overflow(&'static str),
    /// A result of this many values is more than the limit, or than the system grants.
    #[error(
        "a result of {0} values is over the limit of 2^32, or does not fit in memory; ask for less at a time"
    )]
    TooLarge(u128),
    /// The caller asked the work to stop.
    #[error("interrupted")]
    Interrupted,
}

/// The result of a call that can fail as a whole.
pub type Result<T> = std::result::Result<T, Error>;

/// Room for a result with these dimensions, still empty. Unlike a plain allocation, it cannot abort the process.
pub(crate) fn room<T>(dimensions: &[usize]) -> Result<(Vec<T>, usize)> {
    let count = dimensions.iter().fold(1_u128, |count, &size| count.saturating_mul(size as u128));
    let mut values = Vec::new();
    let granted = count <= 1 << 32 && values.try_reserve_exact(count as usize).is_ok();
    if granted { Ok((values, count as usize)) } else { Err(Error::TooLarge(count)) }
}

/// Zeros with these dimensions, or [`Error::TooLarge`].
pub fn zeros<T: Clone + Default>(dimensions: &[usize]) -> Result<Vec<T>> {
    // Asking twice keeps the system's lazily zeroed pages, which threads then touch in parallel.
    let count = room::<T>(dimensions)?.1;
    Ok(vec![T::default(); count])
}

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
