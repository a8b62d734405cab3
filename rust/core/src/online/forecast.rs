//! A forecast as a value.

use smallvec::SmallVec;

use crate::stats::all_finite;
use crate::{Error, Result, ensure};

/// A level this far beyond an end of the grid counts as that end.
const LEVEL_TOLERANCE: f64 = 1e-12;

/// Why a forecast has no answer.
#[derive(Debug, PartialEq)]
pub enum Lookup {
    /// It has no such lead.
    NoSuchLead,
    /// The question is not valid.
    Invalid(Error),
}

impl From<Error> for Lookup {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}

/// What only forecasts built by users have, kept apart so that the models' own stay small.
#[derive(Clone, Debug)]
struct Extras {
    leads: Vec<u64>,
    levels: Vec<f64>,
    quantiles: Vec<Vec<f64>>,
}

/// Point forecasts for some leads, with optional spreads and quantiles.
#[derive(Clone, Debug)]
pub struct Forecast {
    origin: u64,
    /// Without extras, the leads count up from this one.
    first_lead: u64,
    count: usize,
    /// The means, then any spreads.
    numbers: SmallVec<[f64; 4]>,
    extras: Option<Box<Extras>>,
}

impl Forecast {
    #[inline]
    pub(super) fn issue(
        origin: u64,
        first_lead: u64,
        mean: &[f64],
        scale: impl Iterator<Item = f64>,
    ) -> Self {
        let mut numbers = SmallVec::with_capacity(2 * mean.len());
        mean.iter().copied().chain(scale).for_each(|number| numbers.push(number));
        Self { origin, first_lead, count: mean.len(), numbers, extras: None }
    }

    /// A forecast from its fields, which are checked.
    pub fn new(
        origin: u64,
        leads: Vec<u64>,
        mean: &[f64],
        scale: Option<&[f64]>,
        levels: Vec<f64>,
        quantiles: Vec<Vec<f64>>,
    ) -> Result<Self> {
        let count = leads.len();
        ensure!(
            count > 0 && leads.is_sorted_by(|a, b| a < b),
            "leads must be non-empty and strictly rising, got {leads:?}"
        );
        ensure!(
            mean.len() == count && all_finite(mean),
            "mean must have one finite value for each of the {count} leads"
        );
        let positive = |scale: &[f64]| {
            scale.len() == count && all_finite(scale) && scale.iter().all(|value| *value > 0.0)
        };
        ensure!(
            scale.is_none_or(positive),
            "scale must be None, or one value above 0 for each of the {count} leads"
        );
        let rising = [0.0].iter().chain(&levels).chain(&[1.0]).is_sorted_by(|a, b| a < b);
        ensure!(rising, "levels must be strictly rising and in (0, 1), got {levels:?}");
        let valid = |row: &Vec<f64>| row.len() == levels.len() && all_finite(row) && row.is_sorted();
        ensure!(
            quantiles.len() == if levels.is_empty() { 0 } else { count } && quantiles.iter().all(valid),
            "quantiles must be empty without levels, else a row for each lead with a value for each level, never falling"
        );
        let issued = Self::issue(origin, 0, mean, scale.unwrap_or_default().iter().copied());
        Ok(Self { extras: Some(Box::new(Extras { leads, levels, quantiles })), ..issued })
    }

    /// The number of values learned when it was issued.
    pub fn origin(&self) -> u64 {
        self.origin
    }

    /// The leads, rising.
    pub fn leads(&self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator {
        (0..self.count).map(|index| {
            self.extras.as_ref().map_or(self.first_lead + index as u64, |extras| extras.leads[index])
        })
    }

    /// A point forecast for each lead.
    pub fn mean(&self) -> &[f64] {
        &self.numbers[..self.count]
    }

    /// A spread for each lead, if it has any.
    pub fn scale(&self) -> Option<&[f64]> {
        Some(&self.numbers[self.count..]).filter(|scale| !scale.is_empty())
    }

    /// The quantile grid.
    pub fn levels(&self) -> &[f64] {
        self.extras.as_ref().map_or(&[], |extras| &extras.levels)
    }

    /// A row for each lead, with a value for each level.
    pub fn quantiles(&self) -> &[Vec<f64>] {
        self.extras.as_ref().map_or(&[], |extras| &extras.quantiles)
    }

    /// `None` stands for a lead that is not a natural number at all.
    fn index(&self, lead: Option<u64>) -> std::result::Result<usize, Lookup> {
        let index = lead.and_then(|lead| match &self.extras {
            Some(extras) => extras.leads.binary_search(&lead).ok(),
            None => usize::try_from(lead.checked_sub(self.first_lead)?).ok(),
        });
        index.filter(|index| *index < self.count).ok_or(Lookup::NoSuchLead)
    }

    /// The mean at a lead.
    pub fn point(&self, lead: Option<u64>) -> std::result::Result<f64, Lookup> {
        Ok(self.mean()[self.index(lead)?])
    }

    /// The spread at a lead; `None` if it has no spreads, whatever the lead.
    pub fn spread(&self, lead: Option<u64>) -> std::result::Result<Option<f64>, Lookup> {
        self.scale().map(|scale| Ok(scale[self.index(lead)?])).transpose()
    }

    /// The quantile at a lead, interpolated between neighbouring levels.
    pub fn quantile(&self, lead: Option<u64>, level: f64) -> std::result::Result<f64, Lookup> {
        let levels = self.levels();
        ensure!(!levels.is_empty(), "the forecast has no quantiles: its levels are empty");
        let (row, lowest, highest) =
            (&self.quantiles()[self.index(lead)?], levels[0], levels[levels.len() - 1]);
        let in_range = level >= lowest - LEVEL_TOLERANCE && level <= highest + LEVEL_TOLERANCE;
        ensure!(in_range, "level must be from {lowest} to {highest}, got {level}");
        let level = level.clamp(lowest, highest);
        let above = levels.partition_point(|other| *other < level);
        if levels[above] == level {
            return Ok(row[above]);
        }
        let (low, high, share) =
            (row[above - 1], row[above], (level - levels[above - 1]) / (levels[above] - levels[above - 1]));
        Ok(if (high - low).is_finite() {
            low + share * (high - low)
        } else {
            (1.0 - share) * low + share * high
        })
    }
}
