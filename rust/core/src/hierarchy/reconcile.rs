//! Minimum-trace reconciliation with a diagonal covariance, and bounds on the members.
//!
//! It minimises Σ (x − mean)² / variance over members and nodes alike. In the dual problem each node has a
//! multiplier λ, and each member is `clamp(mean + variance · Σ λ)`. Nesterov's method finds the multipliers in passes
//! over the members, so no matrix is formed. The steps of the horizon are apart, and fill the lanes.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::Hierarchy;
use crate::simd::dispatch;
use crate::threads::Workers;
use crate::{Result, ensure};

const LANES: usize = 8;
/// Members err together, which a diagonal covariance cannot say, so their sum is less certain than their variances
/// make it. A node's variance is therefore taken as this share of the geometric mean of its own and their sum.
const NODE_VARIANCE_SHARE: f64 = 0.5;
/// But never below this share of their sum. That bounds the condition number, and keeps a node that has hardly varied
/// from overruling its members.
const LEAST_VARIANCE: f64 = 0.1;
/// A step is solved when no node's equation is off by more than this many of its standard deviations.
const TOLERANCE: f64 = 1e-5;
const MAX_PASSES: usize = 1000;

type Line = [f64; LANES];

/// Tables with a row for each series and a column for each step. A series whose mean is NaN takes no part.
#[derive(Clone, Copy)]
pub struct Forecasts<'a> {
    /// The expected values.
    pub means: &'a [f64],
    /// Their standard deviations.
    pub deviations: &'a [f64],
}

/// One node, at some steps.
#[derive(Clone, Copy, Default)]
struct Node {
    /// How far its mean is above the sum of its members' means.
    gap: Line,
    variance: Line,
    /// The multiplier after the last pass.
    settled: Line,
}

/// Aligned, so that a vector never spans two cache lines.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Lanes(Line);

/// Some steps of the problem, each in the unit of its largest deviation.
struct Block {
    units: Line,
    /// For each member: its variance, and how far it may fall. Few may rise only so far, so that is kept apart.
    members: Vec<[Lanes; 2]>,
    headroom: Vec<Lanes>,
    nodes: Vec<Node>,
    /// For each node: the multiplier that a pass tries, and the sum of its members' moves.
    trials: Vec<[Lanes; 2]>,
}

#[inline(always)]
fn vector<S: Simd>(simd: S, line: &Line) -> f64x8<S> {
    f64x8::from_slice(simd, line)
}

/// A row's values at some steps, and zeros past its end and for NaN.
#[inline(always)]
fn line(row: &[f64], first: usize) -> Line {
    std::array::from_fn(|lane| row.get(first + lane).copied().filter(|value| !value.is_nan()).unwrap_or(0.0))
}

#[inline(always)]
fn each(value: impl FnMut(usize) -> f64) -> Line {
    std::array::from_fn(value)
}

impl Block {
    #[inline(always)]
    fn new(
        hierarchy: &Hierarchy,
        [members, nodes]: [Forecasts; 2],
        limits: &[[f64; 2]],
        steps: usize,
        first: usize,
    ) -> Self {
        let mut units = [f64::MIN_POSITIVE; LANES];
        for row in members.deviations.chunks(steps) {
            let own = line(row, first);
            units = each(|lane| units[lane].max(own[lane]));
        }
        let (per_unit, is_capped) = (units.map(f64::recip), limits.iter().any(|limits| limits[1] < f64::MAX));
        let mut block = Self {
            units,
            members: Vec::with_capacity(limits.len()),
            headroom: Vec::new(),
            nodes: vec![Node::default(); hierarchy.nodes],
            trials: vec![Default::default(); hierarchy.nodes],
        };
        let rows = members.means.chunks(steps).zip(members.deviations.chunks(steps));
        for (((means, deviations), limits), own) in rows.zip(limits).zip(hierarchy.rows()) {
            let (means, deviations) = (line(means, first), line(deviations, first));
            let variance = each(|lane| (deviations[lane] * per_unit[lane]).powi(2));
            let room = |limit: f64| each(|lane| (limit - means[lane]) * per_unit[lane]);
            block.members.push([Lanes(variance), Lanes(room(limits[0]).map(|room| room.min(0.0)))]);
            block.headroom.extend(is_capped.then(|| Lanes(room(limits[1]).map(|room| room.max(0.0)))));
            for &node in own {
                let [variances, sums] = &mut block.trials[node as usize];
                variances.0 = each(|lane| variances.0[lane] + variance[lane]);
                sums.0 = each(|lane| sums.0[lane] + means[lane]);
            }
        }
        let rows = nodes.means.chunks(steps).zip(nodes.deviations.chunks(steps));
        for ((node, (means, deviations)), [variances, sums]) in
            block.nodes.iter_mut().zip(rows).zip(&mut block.trials)
        {
            let is_told = |lane: usize| {
                variances.0[lane] > 0.0 && means.get(first + lane).is_some_and(|mean| mean.is_finite())
            };
            let (means, deviations) = (line(means, first), line(deviations, first));
            node.gap =
                each(|lane| if is_told(lane) { (means[lane] - sums.0[lane]) * per_unit[lane] } else { 0.0 });
            let own = |lane: usize| {
                let between = deviations[lane] * per_unit[lane] * variances.0[lane].sqrt();
                (NODE_VARIANCE_SHARE * between).max(LEAST_VARIANCE * variances.0[lane])
            };
            node.variance = each(|lane| if is_told(lane) { own(lane).min(1e200) } else { 1e200 });
            // Until the passes start, this holds the node's share of the condition number.
            (variances.0, sums.0) = (each(|lane| variances.0[lane] / node.variance[lane]), [0.0; LANES]);
        }
        block
    }

    /// How far a member moves under the multipliers that are being tried.
    #[inline(always)]
    fn moved<S: Simd>(&self, simd: S, member: usize, nodes: &[u32]) -> f64x8<S> {
        let mut pull = f64x8::splat(simd, 0.0);
        for &node in nodes {
            pull += vector(simd, &self.trials[node as usize][0].0);
        }
        let [variance, floor] = &self.members[member];
        let moved = (pull * vector(simd, &variance.0)).max(vector(simd, &floor.0));
        match self.headroom.get(member) {
            Some(headroom) => moved.min(vector(simd, &headroom.0)),
            None => moved,
        }
    }

    /// A lane stops by itself, so a step's result does not depend on the horizon.
    #[inline(always)]
    fn solve<S: Simd>(&mut self, simd: S, hierarchy: &Hierarchy, workers: &Workers) -> Result<()> {
        let mut condition = [1.0_f64; LANES];
        for nodes in hierarchy.rows() {
            let mut own = f64x8::splat(simd, 1.0);
            for &node in nodes {
                own += vector(simd, &self.trials[node as usize][0].0);
            }
            own.max(vector(simd, &condition)).store_slice(&mut condition);
        }
        self.trials.fill(Default::default());
        let mut rate = condition.map(f64::recip);
        let mut momentum = condition.map(|condition| (condition.sqrt() - 1.0) / (condition.sqrt() + 1.0));
        for _ in 0..MAX_PASSES {
            workers.check()?;
            let mut worst = [0.0_f64; LANES];
            for (node, [trial, moves]) in self.nodes.iter_mut().zip(&mut self.trials) {
                let change =
                    each(|lane| (node.gap[lane] - moves.0[lane]) / node.variance[lane] - trial.0[lane]);
                worst = each(|lane| worst[lane].max(change[lane] * change[lane] * node.variance[lane]));
                let settled = each(|lane| trial.0[lane] + rate[lane] * change[lane]);
                trial.0 = each(|lane| settled[lane] + momentum[lane] * (settled[lane] - node.settled[lane]));
                (node.settled, moves.0) = (settled, [0.0; LANES]);
            }
            for lane in (0..LANES).filter(|&lane| worst[lane] <= TOLERANCE * TOLERANCE) {
                (rate[lane], momentum[lane]) = (0.0, 0.0);
            }
            if rate == [0.0; LANES] {
                break;
            }
            for (member, nodes) in hierarchy.rows().enumerate() {
                let moved = self.moved(simd, member, nodes);
                for &node in nodes {
                    let moves = &mut self.trials[node as usize][1].0;
                    (vector(simd, moves) + moved).store_slice(moves);
                }
            }
        }
        Ok(())
    }
}

impl Hierarchy<'_> {
    /// The members' means, moved toward what the nodes expect as far as each is uncertain, and kept within `limits`.
    pub fn reconcile(
        &self,
        members: Forecasts,
        nodes: Forecasts,
        limits: &[[f64; 2]],
        workers: &Workers,
    ) -> Result<Vec<f64>> {
        let steps = members.means.len() / self.members().max(1);
        let fits =
            |own: Forecasts, count: usize| [own.means.len(), own.deviations.len()] == [count * steps; 2];
        ensure!(
            steps > 0
                && fits(members, self.members())
                && fits(nodes, self.nodes)
                && limits.len() == self.members(),
            "each member and each node needs a forecast of the same steps"
        );
        let blocks = workers.try_map((0..steps).step_by(LANES), |first| {
            dispatch!(simd => {
                let mut block = Block::new(self, [members, nodes], limits, steps, first);
                block.solve(simd, self, workers)?;
                let mut moves = vec![[0.0; LANES]; limits.len()];
                for (member, (moves, nodes)) in moves.iter_mut().zip(self.rows()).enumerate() {
                    (block.moved(simd, member, nodes) * vector(simd, &block.units)).store_slice(moves);
                }
                Ok(moves)
            })
        })?;
        let mut means = members.means.to_vec();
        for (member, (row, [low, high])) in means.chunks_mut(steps).zip(limits).enumerate() {
            for (mean, moved) in row.iter_mut().zip(blocks.iter().flat_map(|moves| moves[member])) {
                *mean =
                    if (*mean + moved).is_finite() { (*mean + moved).max(*low).min(*high) } else { *mean };
            }
        }
        Ok(means)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gap_is_shared_by_variance_until_a_member_meets_its_floor() {
        let members = Forecasts { means: &[10.0, 1.0, 10.0, 10.0], deviations: &[2.0, 2.0, 1.0, 1.0] };
        let total = Forecasts { means: &[26.0, 4.0], deviations: &[2.0 / 5.0_f64.sqrt(); 2] };
        let (hierarchy, limits) = (Hierarchy::new(&[0, 0], 1, 1).unwrap(), [[0.0, f64::MAX]; 2]);
        let means = hierarchy.reconcile(members, total, &limits, &Workers::new(None)).unwrap();
        assert!(
            means.iter().zip([14.0, 0.0, 11.0, 7.0]).all(|(mean, right)| (mean - right).abs() < 1e-3),
            "{means:?}"
        );
    }
}
