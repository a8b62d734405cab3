//! The recent adjusted values, oldest first.

use super::row::{Block, Count, Row, View};
use crate::stats::tail;

pub const BLOCK: Block = Block { name: "window", size: |sizes| Count { values: sizes.window, directions: 0 }, write };

fn write(view: &View, row: &mut Row) {
    let recent = tail(view.z, view.sizes.window);
    row.values(std::iter::repeat_n(0.0, view.sizes.window - recent.len()));
    row.values(recent.iter().map(|value| value * 0.5));
}
