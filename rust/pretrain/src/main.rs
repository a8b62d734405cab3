//! Trains the pretrained corrector, on generated series only. `make pretrain` runs it.

mod generator;
mod training;

use std::path::PathBuf;

use clap::Parser;
use esrnn_core::threads::Workers;

/// The same options give the same weights on one kind of CPU, with any number of threads.
#[derive(Parser)]
struct Options {
    /// The file to write.
    output: PathBuf,
    /// Rounds of generating and training.
    #[arg(long, default_value_t = training::ROUNDS)]
    rounds: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// By default, one for each core.
    #[arg(long)]
    threads: Option<usize>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = Options::parse();
    let (plan, started) = (training::Plan::new(options.rounds, options.seed), std::time::Instant::now());
    let network = training::train(&plan, &Workers::new(options.threads), |round, loss| {
        if (round + 1).is_multiple_of(options.rounds.div_ceil(20)) {
            println!(
                "round {} of {}: loss {loss:.4} after {:.0?}",
                round + 1,
                options.rounds,
                started.elapsed()
            );
        }
    })?;
    Ok(std::fs::write(options.output, network.to_file()?)?)
}
