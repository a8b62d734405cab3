//! Series that are summed in several groupings, which may cross.
//!
//! The *members* are the bottom series, and a *node* is a sum of some. A member is in one node of each grouping.

mod couple;
mod reconcile;
mod sums;

pub use couple::{LEAST_PATHS, Member};
pub use reconcile::Forecasts;
pub use sums::Sums;

use crate::{Result, ensure};

/// The most groupings in a hierarchy.
pub const MAX_GROUPINGS: usize = 64;

/// Which nodes each member is in.
#[derive(Clone, Copy)]
pub struct Hierarchy<'a> {
    nodes_of: &'a [u32],
    groupings: usize,
    nodes: usize,
}

impl<'a> Hierarchy<'a> {
    /// `nodes_of` has a row for each member, with the index of its node in each grouping.
    pub fn new(nodes_of: &'a [u32], groupings: usize, nodes: usize) -> Result<Self> {
        ensure!(
            (1..=MAX_GROUPINGS).contains(&groupings),
            "a hierarchy has from 1 to {MAX_GROUPINGS} groupings"
        );
        ensure!(
            nodes_of.len().is_multiple_of(groupings) && nodes_of.iter().all(|&node| (node as usize) < nodes),
            "each member of a hierarchy needs one of its {nodes} nodes in each grouping"
        );
        Ok(Self { nodes_of, groupings, nodes })
    }

    fn members(&self) -> usize {
        self.nodes_of.len() / self.groupings
    }

    /// Each member's nodes.
    #[inline(always)]
    fn rows(&self) -> std::slice::ChunksExact<'a, u32> {
        self.nodes_of.chunks_exact(self.groupings)
    }
}
