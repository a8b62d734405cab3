//! Small float32 networks and their training. Nothing here knows of series.

mod adamw;
mod conditioned;
mod dense;
mod echo;
mod lstm;
mod network;
mod table;

pub use adamw::AdamW;
pub use conditioned::{ConditionedPass, ConditionedShape};
pub use dense::BATCH;
pub use dense::Transposed;
pub use lstm::Sequence;
pub use network::{Network, Pass, Reader, Shape};
pub use table::Table;
