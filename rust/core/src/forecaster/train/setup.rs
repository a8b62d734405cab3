//! What a fit settles before any corrector: the regressors' kinds, the periods, and what series borrow.

use std::collections::BTreeMap;

use super::pooling;
use crate::Result;
use crate::forecaster::adjust::panel::Panel;
use crate::forecaster::adjust::{Adjuster, Setup};
use crate::forecaster::input::{Prepared, Regressor};
use crate::forecaster::settings::Settings;
use crate::threads::Workers;

/// The series that vote on a period, and the share of them that must show it.
const VOTERS: usize = 96;
const SUPPORT: f64 = 0.15;
const MAX_DETECTED: usize = 2;
const POOLING_ROUNDS: usize = 3;

/// With an empty panel.
pub fn survey(settings: &Settings, pool: &[Prepared], workers: &Workers) -> Result<Setup> {
    let regressors = settings
        .regressors
        .iter()
        .enumerate()
        .map(|(column, &categories)| Regressor::survey(column, categories, pool));
    let mut setup = Setup { regressors: regressors.collect(), ..Setup::default() };
    setup.periods = settings.seasons.iter().copied().filter(|&period| period > 1).collect();
    setup.periods.sort_unstable();
    setup.periods.dedup();
    // With no period given, any may be shared; with one of the user's, a multiple of it.
    let is_open = settings.seasons.is_empty()
        || !settings.detect_seasons && settings.seasons.len() == 1 && settings.seasons != [1];
    while is_open && setup.periods.len() < MAX_DETECTED {
        let (adjuster, base) = (Adjuster::new(settings, &setup), setup.periods.last().copied().unwrap_or(1));
        let votes = workers.map(pool.iter().take(VOTERS), |series| adjuster.further_period(series, base))?;
        let mut counts = BTreeMap::new();
        votes.iter().flatten().for_each(|&period| *counts.entry(period).or_insert(0) += 1);
        let winner = counts
            .into_iter()
            .rev()
            .max_by_key(|vote| vote.1)
            .filter(|vote| f64::from(vote.1) > SUPPORT * votes.len() as f64);
        let Some((period, _)) = winner else { break };
        setup.periods.push(period);
    }
    Ok(setup)
}

/// Pools the first `lengths` values of each series, whatever `setup` had borrowed before.
pub fn with_panel(
    settings: &Settings,
    mut setup: Setup,
    pool: &[Prepared],
    lengths: &[usize],
    workers: &Workers,
) -> Result<Setup> {
    setup.panel = Panel::default();
    for _ in 0..POOLING_ROUNDS {
        setup.panel = pooling::pool(settings, &setup, pool, lengths, workers)?;
    }
    Ok(setup)
}
