//! Tables in files. Whatever is read becomes [`Cells`] of text, and what they mean is the caller's to decide.

mod cells;
mod delimited;
mod numbers;
mod workbook;
mod write;

pub use cells::{Cells, Part};
pub use numbers::{Reading, is_missing, is_number};
pub use workbook::Workbook;
pub use write::{Column, MAX_SHEET_ROWS, Value, write_delimited, write_workbook};
