//! How much training a pool gets. Its time stops growing with the data.

use super::cutoffs;
use crate::forecaster::adjust::Adjuster;
use crate::forecaster::correctors::Kind;
use crate::forecaster::features::trained::Layout;
use crate::forecaster::input::Prepared;
use crate::forecaster::settings::CorrectorChoice;

/// The most series that training looks at.
pub const POOL_SERIES: usize = 4096;
/// With fewer held-back windows than this, no gain could be told from luck.
const MIN_WINDOWS: usize = 4;
/// The series from which a corrector that starts from nothing can add to the pretrained one.
const MIN_TRAINED_SERIES: usize = 50;
/// It sees nothing of what differs from step to step, so it adds nothing beside regressors or a rich calendar.
const MAX_TRAINED_WIDTH: usize = 96;
/// The origins of fewer series than this overlap so much that more of them teach the pretrained network nothing.
/// They do where the horizon is so long that each origin has only a sample of its steps.
const FEW_SERIES: f64 = 6.0;
/// The most steps of one origin that it is tuned on.
pub const TUNED_STEPS: usize = 20;
/// The training set takes at most 400 MB, and its origins read at most this many values.
const MAX_SAMPLE_VALUES: usize = 100_000_000;
const MAX_VALUES_READ: f64 = 1e7;

/// About what share of a fit each part takes, for the progress bar.
pub struct Shares {
    pub samples: f64,
    pub tuning: f64,
    pub training: f64,
    pub finishing: f64,
}

pub const PROGRESS: Shares = Shares { samples: 0.3, tuning: 0.25, training: 0.3, finishing: 0.15 };

pub struct Budget {
    /// The correctors to train, slowest first. There are two networks, whose average is steadier than either.
    pub kinds: Vec<Kind>,
    pub origins: usize,
    pub tuning_origins: usize,
    pub held_back_rows: usize,
    /// Whether there are held-back windows enough.
    pub can_judge: bool,
}

impl Budget {
    pub fn new(adjuster: &Adjuster, layout: &Layout, pool: &[Prepared]) -> Self {
        let (settings, series) = (adjuster.settings, pool.len() as f64);
        let lengths = || pool.iter().map(|series| series.values.len());
        let held_back = lengths()
            .filter(|length| *length > 4)
            .map(|length| cutoffs::held_back(length, layout.horizon, pool.len()));
        let can_judge = held_back.map(|values| values.div_ceil(layout.horizon)).sum::<usize>() >= MIN_WINDOWS;
        let (kinds, wanted) = match settings.corrector {
            _ if !can_judge => (vec![], 10_000.0),
            CorrectorChoice::Bias => (vec![Kind::Bias], 40_000.0),
            CorrectorChoice::Linear => (vec![Kind::Linear], 40_000.0),
            CorrectorChoice::Esn => (vec![Kind::Esn], 50_000.0),
            CorrectorChoice::Lstm => (vec![Kind::Lstm; 2], 50_000.0),
            CorrectorChoice::Auto
                if pool.len() >= MIN_TRAINED_SERIES
                    && settings.regressors.is_empty()
                    && adjuster.design.width <= MAX_TRAINED_WIDTH =>
            {
                (vec![Kind::Lstm, Kind::Mlp, Kind::Linear], 32_000.0)
            }
            _ => (vec![], 10_000.0),
        };
        let reading = (lengths().map(|length| length.min(adjuster.design.memory)).sum::<usize>() as f64
            / series)
            .max(1.0);
        // Solving for the columns of a short series, which shares no adjustment, costs as much as reading this many.
        let solving = if reading < cutoffs::SHARED_FROM as f64 {
            (adjuster.design.width as f64).powi(2) / 4.0
        } else {
            0.0
        };
        let reading = reading + solving;
        let affordable = f64::min(wanted, MAX_VALUES_READ / reading).min(2000.0 * series.sqrt() + 4000.0);
        let row_values = layout.features + (layout.directions + 3) * layout.steps;
        let within_memory = |origins: f64| {
            ((origins * settings.effort.sqrt()) as usize).min(MAX_SAMPLE_VALUES / row_values).max(64)
        };
        let tuning_origins = within_memory(
            (600.0 * series
                / (series + FEW_SERIES * (TUNED_STEPS as f64 / settings.horizon as f64).min(1.0))
                + 150.0 * series.sqrt())
            .min(MAX_VALUES_READ / 4.0 / reading),
        );
        let held_back_rows =
            if settings.corrector == CorrectorChoice::Auto { tuning_origins.min(3000) } else { 16_000 };
        Self { kinds, origins: within_memory(affordable), tuning_origins, held_back_rows, can_judge }
    }
}

/// At most `most` of `items`, evenly spaced.
pub fn thinned<T: Copy>(items: Vec<T>, most: usize) -> Vec<T> {
    (0..items.len().min(most)).map(|rank| items[rank * items.len() / items.len().min(most)]).collect()
}
