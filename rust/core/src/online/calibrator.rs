//! A conformal threshold for scores, over a sliding window.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Stored;
use crate::{Result, ensure};

const MAX_WINDOW: usize = 10_000_000;

/// Learns a threshold that about a share `alpha` of scores exceed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibrator {
    alpha: f64,
    window: usize,
    /// How fast the working level adapts; 0 keeps it at `alpha`.
    gamma: f64,
    level: f64,
    arrivals: VecDeque<f64>,
    sorted: Vec<f64>,
}

fn rank(count: usize, level: f64) -> f64 {
    ((count + 1) as f64 * (1.0 - level) - 1e-12).ceil()
}

impl Calibrator {
    /// An empty window.
    pub fn new(alpha: f64, window: usize, gamma: f64) -> Result<Self> {
        let calibrator =
            Self { alpha, window, gamma, level: alpha, arrivals: VecDeque::new(), sorted: Vec::new() };
        calibrator.check().map(|()| calibrator)
    }

    /// The `alpha`, the window and the `gamma` that it was made with.
    pub fn settings(&self) -> (f64, usize, f64) {
        (self.alpha, self.window, self.gamma)
    }

    /// The threshold now: infinite until the window holds enough scores.
    pub fn threshold(&self) -> f64 {
        if !self.sorted.is_empty() && self.level >= 1.0 {
            return f64::NEG_INFINITY;
        }
        let rank = rank(self.sorted.len(), self.level).max(1.0) as usize;
        self.sorted.get(rank - 1).copied().unwrap_or(f64::INFINITY)
    }

    /// Adds a finite score. With the threshold that was `issued` for it, the working level adapts.
    pub fn update(&mut self, score: f64, issued: Option<f64>) {
        if let Some(threshold) = issued {
            self.level += self.gamma * (self.alpha - f64::from(score > threshold));
        }
        if self.arrivals.len() == self.window
            && let Some(oldest) = self.arrivals.pop_front()
        {
            self.sorted.remove(self.below(oldest));
        }
        self.sorted.insert(self.below(score), score);
        self.arrivals.push_back(score);
    }

    fn below(&self, score: f64) -> usize {
        self.sorted.partition_point(|held| *held < score)
    }

    /// The share of held scores, and `score` itself, that are at least `score`.
    pub fn p_value(&self, score: f64) -> f64 {
        (1 + self.sorted.len() - self.below(score)) as f64 / (self.sorted.len() + 1) as f64
    }

    /// The threshold before each score, which is then added.
    pub fn thresholds(&mut self, scores: &[f64]) -> Vec<f64> {
        let next = |&score: &f64| {
            let threshold = self.threshold();
            self.update(score, Some(threshold));
            threshold
        };
        scores.iter().map(next).collect()
    }
}

impl Stored for Calibrator {
    fn check(&self) -> Result<()> {
        let Self { alpha, window, .. } = *self;
        ensure!(alpha > 0.0 && alpha < 1.0, "alpha must be in (0, 1), got {alpha}");
        ensure!((1..=MAX_WINDOW).contains(&window), "window must be from 1 to {MAX_WINDOW}, got {window}");
        let needed = (1.0 / alpha - 1.0 - 1e-9).ceil();
        ensure!(
            rank(window, alpha) <= window as f64,
            "window {window} is too short for alpha {alpha}; it needs at least {needed}"
        );
        let mut held = Vec::from(self.arrivals.clone());
        held.sort_by(f64::total_cmp);
        ensure!(
            held == self.sorted && held.len() <= window,
            "the stored state is damaged: its scores do not agree"
        );
        Ok(())
    }
}
