//! Rounds that each generate fresh examples, and then train on those and on earlier ones.

use esrnn_core::Result;
use esrnn_core::forecaster::{Descent, Example, Pretrained};
use esrnn_core::random::Rng;
use esrnn_core::threads::Workers;

use crate::generator::Panel;

/// What the committed weights were trained for.
pub const ROUNDS: usize = 1300;
/// The panels of one task, whose drivers are fitted together.
const TASK_PANELS: usize = 48;
/// The most steps of one origin. More tell little, because their errors go together.
const STEPS: usize = 14;
/// The share of the rounds over which the learning rate rises, and that over which it falls.
const RAMPS: (f32, f32) = (0.03, 0.6);

pub struct Plan {
    pub rounds: usize,
    pub seed: u64,
    pub trunk: Vec<usize>,
    pub width: usize,
    pub depth: usize,
    /// In each round: the tasks that generate, and the updates.
    pub tasks: usize,
    pub updates: usize,
    /// The examples of one update.
    pub batch: usize,
    /// How many examples are kept. Making one costs several times as much as learning from it, so each is reused.
    pub kept: usize,
    pub rate: f32,
    pub weight_decay: f32,
}

impl Plan {
    pub fn new(rounds: usize, seed: u64) -> Self {
        Self {
            rounds,
            seed,
            trunk: vec![256, 192],
            width: 160,
            depth: 3,
            tasks: 16,
            updates: 60,
            batch: 256,
            kept: 300_000,
            rate: 1.5e-3,
            weight_decay: 0.05,
        }
    }

    fn rate(&self, progress: f32) -> f32 {
        self.rate * (progress / RAMPS.0).min((1.0 - progress) / RAMPS.1).clamp(0.01, 1.0)
    }
}

fn generate(network: &Pretrained, seed: u64, task: usize) -> Result<Vec<Example>> {
    let panels: Vec<Panel> =
        (0..TASK_PANELS).map(|index| Panel::draw(seed, (task * TASK_PANELS + index) as u64)).collect();
    let lessons: Vec<_> = panels.iter().map(Panel::lesson).collect();
    network.examples(&lessons, STEPS, &mut Rng::new(seed, task as u64))
}

/// `report` gets each round's number and mean loss.
pub fn train(plan: &Plan, workers: &Workers, mut report: impl FnMut(usize, f64)) -> Result<Pretrained> {
    let untrained = Pretrained::untrained(&plan.trunk, plan.width, plan.depth, plan.seed)?;
    let (mut descent, mut rng) = (Descent::new(&untrained, plan.weight_decay), Rng::new(plan.seed, u64::MAX));
    let mut kept = std::collections::VecDeque::new();
    for round in 0..plan.rounds {
        let tasks = round * plan.tasks..(round + 1) * plan.tasks;
        kept.extend(
            workers.try_map(tasks, |task| generate(&untrained, plan.seed, task))?.into_iter().flatten(),
        );
        kept.drain(..kept.len().saturating_sub(plan.kept));
        let mut loss = 0.0;
        for update in 0..plan.updates {
            let batch: Vec<&Example> = (0..plan.batch).map(|_| &kept[rng.below(kept.len())]).collect();
            let progress = (round * plan.updates + update) as f32 / (plan.rounds * plan.updates) as f32;
            loss += descent.step(&batch, plan.rate(progress), workers)? / plan.updates as f64;
        }
        report(round, loss);
    }
    Ok(descent.latest().clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tiny_training_learns_and_gives_the_same_file_on_any_threads() {
        let plan = Plan {
            trunk: vec![32],
            width: 32,
            depth: 2,
            tasks: 2,
            updates: 40,
            batch: 32,
            ..Plan::new(3, 7)
        };
        let [one, two] = [1, 2].map(|threads| {
            let mut losses = Vec::new();
            let network = train(&plan, &Workers::new(Some(threads)), |_, loss| losses.push(loss)).unwrap();
            assert!(losses[2] < losses[0] - 0.05, "{losses:?}");
            network.to_file().unwrap()
        });
        assert!(one == two && Pretrained::from_file(&one).is_ok());
    }
}
