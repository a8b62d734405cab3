//! Makes the members' paths move together, so that their sums are distributed as each node's own forecast is.
//!
//! Members and nodes are first sampled apart. At each step, a member's values are then only dealt to other paths,
//! which keeps its own distribution exactly.

use super::Hierarchy;
use crate::random::Rng;
use crate::threads::Workers;
use crate::{Result, ensure};

/// With fewer paths there is too little to deal.
pub const LEAST_PATHS: usize = 64;
/// Each round meets every grouping in turn, which upsets the others less each time.
const ROUNDS: usize = 5;

/// What a member's values must be.
#[derive(Clone, Copy)]
pub struct Member {
    /// The least and the greatest.
    pub limits: [f64; 2],
    /// Whether they are whole numbers.
    pub is_count: bool,
}

/// Replaces each value with the one of its rank among `sorted`.
fn deal(values: &mut [f64], sorted: &[f64], order: &mut Vec<u64>) {
    let centre = values[0];
    // Sorting one integer that holds both the value and its place is several times quicker than sorting pairs.
    let key = |(place, value): (usize, &f64)| {
        let (bits, places) = ((value - centre).to_bits(), values.len().next_power_of_two() as u64 - 1);
        (bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)) & !places | place as u64
    };
    order.clear();
    order.extend(values.iter().enumerate().map(key));
    order.sort_unstable();
    let places = values.len().next_power_of_two() - 1;
    order.iter().zip(sorted).for_each(|(&key, &value)| values[key as usize & places] = value);
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

impl Hierarchy<'_> {
    /// Both samples are series × `steps` × paths; a series of NaN takes no part.
    pub fn couple(
        &self,
        sample: &mut [f64],
        nodes: &[f64],
        members: &[Member],
        steps: usize,
        seed: u64,
        workers: &Workers,
    ) -> Result<()> {
        let paths = sample.len() / (self.members() * steps).max(1);
        ensure!(
            paths > 0
                && [sample.len(), nodes.len()]
                    == [self.members(), self.nodes].map(|count| count * steps * paths)
                && members.len() == self.members(),
            "each member and each node needs a sample of the same steps and paths"
        );
        let mut by_step: Vec<Vec<&mut [f64]>> = (0..steps).map(|_| Vec::new()).collect();
        sample.chunks_mut(paths).enumerate().for_each(|(index, values)| by_step[index % steps].push(values));
        // Narrow groupings go first, so that what a broad node's members share is laid over them.
        let mut groupings: Vec<(usize, Vec<u32>)> = (0..self.groupings)
            .map(|grouping| (grouping, self.rows().map(|own| own[grouping]).collect()))
            .collect();
        for (_, own) in &mut groupings {
            own.sort_unstable();
            own.dedup();
        }
        groupings.sort_by_key(|(_, own)| std::cmp::Reverse(own.len()));
        let coupled = workers.try_map(by_step.into_iter().enumerate(), |(step, mut values)| {
            let mut rng = Rng::new(seed, step as u64);
            values.iter_mut().zip(members).for_each(|(values, member)| member.settle(values, &mut rng));
            let drawn: Vec<&[f64]> = nodes.chunks(paths).skip(step).step_by(steps).collect();
            self.couple_step(&mut values, &drawn, &groupings, workers)
        });
        coupled.map(drop)
    }

    fn couple_step(
        &self,
        values: &mut [&mut [f64]],
        drawn: &[&[f64]],
        groupings: &[(usize, Vec<u32>)],
        workers: &Workers,
    ) -> Result<()> {
        let paths = values[0].len();
        let own: Vec<Vec<f64>> = values.iter().map(|values| sorted(values)).collect();
        let wanted: Vec<Vec<f64>> = drawn.iter().map(|values| sorted(values)).collect();
        // A member takes a share of each change by its spread.
        let spread = |sorted: &Vec<f64>| {
            sorted[paths / 2..].iter().zip(sorted).map(|(high, low)| (high - low) / paths as f64).sum::<f64>()
        };
        let spreads: Vec<f64> = own.iter().map(spread).collect();
        let mut totals = vec![0.0; self.nodes];
        for (nodes, spread) in self.rows().zip(&spreads).filter(|pair| *pair.1 > 0.0) {
            nodes.iter().for_each(|&node| totals[node as usize] += spread);
        }
        let (mut changes, mut target, mut order) =
            (vec![0.0; self.nodes * paths], vec![0.0; paths], Vec::new());
        for round in 0..ROUNDS {
            workers.check()?;
            changes.fill(0.0);
            for (grouping, nodes) in groupings {
                let node_of = || self.rows().map(|nodes| nodes[*grouping] as usize);
                for (values, node) in values.iter().zip(node_of()).filter(|pair| !pair.0[0].is_nan()) {
                    changes[node * paths..][..paths]
                        .iter_mut()
                        .zip(&**values)
                        .for_each(|(sum, value)| *sum += value);
                }
                for node in nodes.iter().map(|&node| node as usize) {
                    let sums = &mut changes[node * paths..][..paths];
                    // The first round takes the node's paths as drawn, and so their dependence over time.
                    target.copy_from_slice(if round == 0 && !drawn[node][0].is_nan() {
                        drawn[node]
                    } else {
                        sums
                    });
                    if round > 0 && !drawn[node][0].is_nan() {
                        deal(&mut target, &wanted[node], &mut order);
                    }
                    sums.iter_mut().zip(&target).for_each(|(sum, target)| *sum = target - *sum);
                }
                for ((values, node), spread) in
                    values.iter_mut().zip(node_of()).zip(&spreads).filter(|pair| *pair.1 > 0.0)
                {
                    let share = spread / totals[node];
                    values
                        .iter_mut()
                        .zip(&changes[node * paths..])
                        .for_each(|(value, change)| *value += share * change);
                }
            }
            values.iter_mut().zip(&own).for_each(|(values, own)| deal(values, own, &mut order));
        }
        Ok(())
    }
}

impl Member {
    /// Counts are rounded up or down by chance, which keeps their mean, and so that of their sums.
    fn settle(&self, values: &mut [f64], rng: &mut Rng) {
        let [low, high] = self.limits;
        for value in values.iter_mut().filter(|value| !value.is_nan()) {
            *value = match self.is_count {
                true => (*value + rng.unit()).floor().max(low.ceil()).min(high.floor()),
                false => value.max(low).min(high),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::mean;

    #[test]
    fn a_sum_gets_its_nodes_spread_and_the_members_keep_their_values() {
        let (hierarchy, mut rng) = (Hierarchy::new(&[0; 9], 1, 1).unwrap(), Rng::new(0, 0));
        let members = [Member { limits: [f64::MIN, f64::MAX], is_count: false }; 9];
        for deviation in [1.5, 7.0] {
            let before: Vec<f64> = (0..9000).map(|_| rng.normal()).collect();
            let (mut sample, total) =
                (before.clone(), (0..1000).map(|_| deviation * rng.normal()).collect::<Vec<_>>());
            hierarchy.couple(&mut sample, &total, &members, 1, 0, &Workers::new(None)).unwrap();
            let spread =
                mean((0..1000).map(|path| sample.iter().skip(path).step_by(1000).sum::<f64>().powi(2)))
                    .sqrt();
            assert!((spread / deviation - 1.0).abs() < 0.07, "{spread}");
            assert_eq!(sorted(&sample[..1000]), sorted(&before[..1000]));
        }
    }
}
