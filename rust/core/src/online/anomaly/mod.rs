//! An anomaly detector that needs no tuning, and keeps to a rate of false alarms.

mod batch;
mod expectation;
mod season;
mod signals;
mod spikes;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

pub use self::batch::{DetectionColumns, detect_all};
use self::expectation::Expectation;
use self::signals::{MISS, Norms, Signals};
use self::spikes::Spikes;
use super::Stored;
use crate::simd::dispatch;
use crate::{Result, ensure};

const MAX_SEASON: usize = 10_000_000;
/// Four weeks of five-minute steps.
const REMEMBERED: usize = 8192;
/// Larger values count as this, so that no sum of them overflows.
const MAX_VALUE: f64 = 1e150;
/// Nothing is scored before this many misses are known.
const WARM_UP: u64 = 32;
/// A short history has met few extremes, so its scores are lowered by this much for each factor of e that it is
/// short of half the window.
const YOUTH_PENALTY: f64 = 0.08;
/// An incident ends after this many ordinary events, or sooner if false alarms are to be more frequent than that allows.
const QUIET_EVENTS: f64 = 60.0;
/// During an incident, an event is another one if it scores this much against the incident itself, and is not its start.
const WORSENING: f64 = 0.6;
const ONSET_EVENTS: u64 = 16;
/// The most spikes in a row that are kept from the model. A longer run is a change, which it must learn.
const LONGEST_SPIKE: u32 = 2;
/// The rate of false alarms that a window of `REMEMBERED` events and the first threshold give on heavy-tailed noise;
/// normal noise gives fewer. A higher rate shortens the window, and a lower one raises the threshold.
const USUAL_ALPHA: f64 = 0.0005;
const FIRST_THRESHOLD: f64 = 0.24;
/// By this much for each factor of e, as a tail of index three needs.
const THRESHOLD_GROWTH: f64 = 0.33;
/// Each alert raises the threshold by a step, and each event lowers it by `alpha` steps. Rarer alerts take longer steps.
const THRESHOLD_STEPS: [f64; 2] = [0.002, 0.05];
/// Whatever `alpha` allows, what lies within the usual range is no alert.
const LEAST_THRESHOLD: f64 = 0.01;
const MAX_WINDOW: u64 = 1 << 50;

/// What the detector makes of one event. Its numbers are NaN while it cannot tell.
#[derive(Clone, Copy, Debug)]
pub struct Detection {
    /// How far the event lies beyond what is usual, in shares of that: 0 at its edge, and below 0 within it.
    pub score: f64,
    /// The score above which an event belongs to an incident.
    pub threshold: f64,
    /// Whether the event begins one.
    pub is_anomaly: bool,
    /// The forecast, and the range of ordinary misses around it.
    pub expected: [f64; 3],
}

impl Detection {
    const UNKNOWN: Self =
        Self { score: f64::NAN, threshold: f64::NAN, is_anomaly: false, expected: [f64::NAN; 3] };
}

/// All that is learned under one season.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Model {
    expectation: Expectation,
    norms: Norms,
    spikes: Spikes,
    spikes_in_a_row: u32,
    since_spike: u64,
}

impl Model {
    fn new(period: usize, window: u64) -> Self {
        Self {
            expectation: Expectation::new(period),
            norms: Norms::new(window),
            spikes: Spikes::default(),
            spikes_in_a_row: 0,
            since_spike: 0,
        }
    }

    #[inline(always)]
    fn phase(&self, position: u64) -> usize {
        (position % self.expectation.period() as u64) as usize
    }

    #[inline(always)]
    fn learn(&mut self, position: u64, mut y: f64) {
        let phase = self.phase(position);
        if let Some(expected @ [forecast, _]) = self.expectation.at(phase) {
            let is_spike = self.spikes.limit.is_some_and(|limit| (y - forecast).abs() > limit);
            self.spikes.learn(y - forecast, y);
            self.spikes_in_a_row = if is_spike { self.spikes_in_a_row.saturating_add(1) } else { 0 };
            self.since_spike = if is_spike { 0 } else { self.since_spike + 1 };
            y = if is_spike && self.spikes_in_a_row <= LONGEST_SPIKE { forecast } else { y };
            self.norms.learn(self.norms.after(y, expected));
        }
        self.expectation.learn(phase, y);
    }
}

/// Scores each event of one stream against its past, and raises one alert for each incident.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnomalyDetector {
    alpha: f64,
    season_length: Option<usize>,
    window: u64,
    seen: u64,
    /// The last steps, which end before `position`.
    history: VecDeque<Option<f64>>,
    position: u64,
    next_review: u64,
    model: Model,
    threshold: f64,
    threshold_step: f64,
    /// The events since the last one above the threshold, and since the last alert.
    quiet: u64,
    since_alert: u64,
}

impl AnomalyDetector {
    /// `alpha` is the rate of false alarms. Without a `season_length` it finds its own.
    /// The `window` is the number of events by which it judges what is usual.
    pub fn new(alpha: f64, season_length: Option<usize>, window: Option<u64>) -> Result<Self> {
        let rarity = USUAL_ALPHA / alpha;
        let window = window.unwrap_or((REMEMBERED as f64 * rarity.min(1.0)).round() as u64);
        check_settings(alpha, season_length, window)?;
        Ok(Self {
            alpha,
            season_length,
            window,
            seen: 0,
            history: VecDeque::new(),
            position: 0,
            next_review: 0,
            model: Model::new(season_length.unwrap_or(1), window),
            threshold: FIRST_THRESHOLD + THRESHOLD_GROWTH * rarity.clamp(1.0, 1e300).ln(),
            threshold_step: (THRESHOLD_STEPS[0] * rarity).clamp(THRESHOLD_STEPS[0], THRESHOLD_STEPS[1]),
            quiet: u32::MAX.into(),
            since_alert: 0,
        })
    }

    /// The `alpha`, the season length and the window that it was made with.
    pub fn settings(&self) -> (f64, Option<usize>, u64) {
        (self.alpha, self.season_length, self.window)
    }

    /// The number of values learned.
    pub fn seen(&self) -> u64 {
        self.seen
    }

    /// The season in use; 1 is none.
    pub fn period(&self) -> usize {
        self.model.expectation.period()
    }

    /// What the next step's value would be taken for. Nothing changes.
    #[inline(always)]
    pub fn assess(&self, y: f64) -> Detection {
        let Model { expectation, norms, spikes, since_spike, .. } = &self.model;
        let expected = expectation.at(self.model.phase(self.position)).filter(|_| norms.events >= WARM_UP);
        let (Some(expected @ [forecast, _]), Some(usual)) = (expected, &norms.usual) else {
            return Detection::UNKNOWN;
        };
        let youth = if norms.events < self.window / 2 {
            YOUTH_PENALTY * ((self.window / 2) as f64 / norms.events as f64).ln()
        } else {
            0.0
        };
        let (limit, [below, above]) =
            (spikes.limit.unwrap_or(f64::INFINITY), usual.allowed(MISS, self.threshold + youth));
        let range = [forecast, forecast + below.clamp(-limit, 0.0), forecast + above.clamp(0.0, limit)];
        if y.is_nan() {
            return Detection { threshold: self.threshold, expected: range, ..Detection::UNKNOWN };
        }
        let signals: Signals = norms.after(y.clamp(-MAX_VALUE, MAX_VALUE), expected);
        let (size, mut score) = (signals[MISS].abs() / limit, usual.score(&signals) - youth);
        if size > 1.0 {
            score = score.max(1.0 + size.ln());
        }
        let is_worse = || {
            let is_new_spike = size > 1.0 && *since_spike >= ONSET_EVENTS && 2 * self.quiet >= ONSET_EVENTS;
            is_new_spike
                || self.since_alert >= ONSET_EVENTS
                    && norms.lately().is_some_and(|range| range.score(&signals) > WORSENING)
        };
        let has_ended = self.quiet as f64 >= QUIET_EVENTS.min(0.03 / self.alpha);
        let is_anomaly = y.is_infinite() || score > self.threshold && (has_ended || is_worse());
        Detection { score, threshold: self.threshold, is_anomaly, expected: range }
    }

    /// Assesses the next step's value, and then learns it. NaN is a missing value, and an infinity is not learned.
    #[inline(always)]
    pub fn detect(&mut self, y: f64) -> Detection {
        let detection = self.assess(y);
        if !y.is_finite() {
            self.skip(1);
            return detection;
        }
        self.quiet = if detection.score > self.threshold { 0 } else { self.quiet + 1 };
        self.since_alert = if detection.is_anomaly { 0 } else { self.since_alert + 1 };
        if !detection.score.is_nan() {
            let step = self.threshold_step * (f64::from(detection.is_anomaly) - self.alpha);
            self.threshold = (self.threshold + step).max(LEAST_THRESHOLD);
        }
        let y = y.clamp(-MAX_VALUE, MAX_VALUE);
        self.model.learn(self.position, y);
        self.remember(Some(y));
        (self.position, self.seen) = (self.position + 1, self.seen + 1);
        if self.seen >= self.next_review {
            self.review();
        }
        detection
    }

    #[inline(always)]
    fn remember(&mut self, y: Option<f64>) {
        if self.history.len() == REMEMBERED {
            self.history.pop_front();
        }
        self.history.push_back(y);
    }

    /// Lets steps pass without a value.
    pub fn skip(&mut self, steps: u64) {
        (0..steps.min(REMEMBERED as u64)).for_each(|_| self.remember(None));
        self.position = self.position.saturating_add(steps).min(u64::MAX / 2);
    }

    /// Makes the next value one more of the last step.
    fn repeat_step(&mut self) {
        self.position -= u64::from(self.history.pop_back().is_some());
    }

    /// Under a new season, all is learned again from the remembered values.
    #[cold]
    fn review(&mut self) {
        self.next_review = self.seen + (self.seen / 4).clamp(8, REMEMBERED as u64);
        let (current, first) = (self.period(), self.position - self.history.len() as u64);
        let period =
            self.season_length.unwrap_or_else(|| season::review(self.history.make_contiguous(), current));
        if period != current {
            self.model = Model::new(period, self.window);
            dispatch!(_simd => for (y, position) in self.history.iter().zip(first..) {
                if let Some(y) = *y {
                    self.model.learn(position, y);
                }
            });
        }
    }
}

fn check_settings(alpha: f64, season_length: Option<usize>, window: u64) -> Result<()> {
    ensure!(alpha > 0.0 && alpha < 1.0, "alpha must be in (0, 1), got {alpha}");
    let period = season_length.unwrap_or(1);
    ensure!((1..=MAX_SEASON).contains(&period), "season_length must be from 1 to {MAX_SEASON}, got {period}");
    ensure!((1..=MAX_WINDOW).contains(&window), "window must be from 1 to 2^50, got {window}");
    Ok(())
}

impl Stored for AnomalyDetector {
    fn check(&self) -> Result<()> {
        check_settings(self.alpha, self.season_length, self.window)?;
        let remembered = self.history.len();
        ensure!(
            self.period() > 0
                && remembered <= REMEMBERED
                && remembered as u64 <= self.position
                && self.model.norms.is_whole(),
            "the stored state is damaged: its sizes do not agree"
        );
        Ok(())
    }
}
