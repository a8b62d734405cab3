//! Each node's sum of its members' values.

use super::Hierarchy;
use crate::error::zeros;
use crate::simd::dispatch;
use crate::threads::Workers;
use crate::{Result, ensure};

/// A row for each node, as long as that of its longest member.
pub struct Sums {
    /// The rows, end to end.
    pub values: Vec<f64>,
    /// What rounding left out of each. Adding sums of sums and their remainders gives the same bits in any order.
    pub remainders: Vec<f64>,
    /// Where each row starts, and the last one ends.
    pub offsets: Vec<usize>,
}

/// Knuth's error-free addition.
#[inline(always)]
fn add(sum: &mut f64, remainder: &mut f64, value: f64) {
    let total = *sum + value;
    let taken = total - *sum;
    *remainder += (*sum - (total - taken)) + (value - taken);
    *sum = total;
}

impl Hierarchy<'_> {
    /// The members' rows are lined up at their ends. What is not finite counts as zero.
    pub fn sum(&self, rows: &[&[f64]], workers: &Workers) -> Result<Sums> {
        ensure!(rows.len() == self.members(), "each member needs one row");
        let (mut lengths, mut grouping_of) = (vec![0; self.nodes], vec![0; self.nodes]);
        for (row, nodes) in rows.iter().zip(self.rows()) {
            for (grouping, &node) in nodes.iter().enumerate() {
                lengths[node as usize] = row.len().max(lengths[node as usize]);
                grouping_of[node as usize] = grouping;
            }
        }
        let mut offsets = vec![0];
        lengths.iter().for_each(|length| offsets.push(offsets[offsets.len() - 1] + length));
        let (mut values, mut remainders) = (zeros(&[offsets[self.nodes]])?, zeros(&[offsets[self.nodes]])?);

        // Each grouping is a task, with the rows of its own nodes.
        let mut tasks: Vec<Vec<_>> = (0..self.groupings).map(|_| Vec::new()).collect();
        let (mut rests, mut places) =
            ([&mut values[..], &mut remainders[..]], Vec::with_capacity(self.nodes));
        for (&length, &grouping) in lengths.iter().zip(&grouping_of) {
            places.push(tasks[grouping].len());
            tasks[grouping]
                .push(rests.each_mut().map(|rest| rest.split_off_mut(..length).unwrap_or_default()));
        }
        let is_apart = self
            .rows()
            .all(|nodes| nodes.iter().enumerate().all(|(at, &node)| grouping_of[node as usize] == at));
        ensure!(is_apart, "a node may be in only one grouping");
        workers.map(tasks.into_iter().enumerate(), |(grouping, mut own)| {
            dispatch!(_simd => {
                for (row, nodes) in rows.iter().zip(self.rows()) {
                    let [sums, remainders] = &mut own[places[nodes[grouping] as usize]];
                    let first = sums.len() - row.len();
                    for ((sum, remainder), &value) in sums[first..].iter_mut().zip(&mut remainders[first..]).zip(*row) {
                        add(sum, remainder, if value.is_finite() { value } else { 0.0 });
                    }
                }
                for [sums, remainders] in &mut own {
                    for (sum, remainder) in sums.iter_mut().zip(remainders.iter_mut()) {
                        let left = std::mem::take(remainder);
                        add(sum, remainder, left);
                    }
                }
            });
        })?;
        Ok(Sums { values, remainders, offsets })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_lined_up_at_their_ends_and_nothing_is_rounded_away() {
        let hierarchy = Hierarchy::new(&[0, 1, 0, 2, 0, 2], 2, 3).unwrap();
        let sums =
            hierarchy.sum(&[&[1e30], &[f64::NAN, 2.0, 1.0], &[3.0, -1e30]], &Workers::new(None)).unwrap();
        assert_eq!(sums.values, [0.0, 5.0, 1.0, 1e30, 0.0, 5.0, -1e30]);
        assert_eq!(sums.offsets, [0, 3, 4, 7]);
    }
}
