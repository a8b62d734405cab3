//! The columns of one regression. Without regressors they follow from the times alone, so series share them.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::filter::Sparse;
use super::terms::{Basis, Steps, Term};
use crate::forecaster::input::{Axis, EventSteps, Moment, Prepared};

/// Training visits origins of about this many lengths, series after series.
const SLOTS: usize = 64;
/// Columns of more rows would take more memory than they are worth.
const MAX_SHARED_ROWS: usize = 2200;

/// Only those that the history has entries in.
pub struct Columns {
    pub moments: Vec<Moment>,
    pub entries: Sparse,
    /// The place of each in the design.
    pub places: Vec<usize>,
    /// The terms that have any, with ranges among these columns, and their indices in the design.
    pub terms: Vec<Term>,
    pub told: Vec<usize>,
    /// Whether each row is a holiday, an event or flagged.
    pub marked: Vec<bool>,
}

impl Columns {
    pub fn new(design: &[Term], steps: &Steps, can_tell: impl Fn(Basis) -> bool) -> Self {
        let (rows, width) = (steps.moments.len(), design.last().map_or(0, |term| term.columns.end));
        let mut triplets = Vec::with_capacity((2 * design.len()).min(32) * rows);
        let (mut places, mut terms, mut told) = (Vec::new(), Vec::new(), Vec::new());
        let (mut numbers, mut marked) = (vec![u32::MAX; width], vec![false; rows]);
        for (index, term) in design.iter().enumerate().filter(|(_, term)| can_tell(term.basis)) {
            let (first, numbers, marks) =
                (places.len(), &mut numbers[term.columns.clone()], term.basis.marks_rows());
            term.basis.visit(steps, |row, column, x| {
                if numbers[column] == u32::MAX {
                    numbers[column] = places.len() as u32;
                    places.push(term.columns.start + column);
                }
                marked[row] |= marks;
                triplets.push((row as u32, numbers[column], x));
            });
            if places.len() > first {
                terms.push(Term { basis: term.basis, columns: first..places.len() });
                told.push(index);
            }
        }
        Self {
            moments: steps.moments.to_vec(),
            entries: Sparse::new(rows, places.len(), &triplets),
            places,
            terms,
            told,
            marked,
        }
    }
}

/// All that the columns of a series without regressors depend on.
#[derive(PartialEq)]
struct Key {
    axis: Axis,
    /// The address of its table, which outlives the adjuster.
    holidays: Option<usize>,
    events: Vec<EventSteps>,
    recent: Range<usize>,
    times: Vec<usize>,
}

type Slot = Mutex<Option<(Key, Arc<Columns>)>>;

/// The columns that were made last.
pub struct Shared(Vec<Slot>);

impl Shared {
    pub fn new() -> Self {
        Self((0..SLOTS).map(|_| Slot::default()).collect())
    }

    pub fn get(
        &self,
        series: &Prepared,
        recent: Range<usize>,
        times: &[usize],
        make: impl FnOnce() -> Columns,
    ) -> Arc<Columns> {
        if times.len() > MAX_SHARED_ROWS {
            return Arc::new(make());
        }
        let (slot, holidays) =
            (&self.0[recent.end % SLOTS], series.holidays.map(|table| std::ptr::from_ref(table).addr()));
        let key =
            Key { axis: series.axis, holidays, events: series.events.clone(), recent, times: times.to_vec() };
        if let Some((_, columns)) =
            slot.lock().ok().as_deref().and_then(Option::as_ref).filter(|kept| kept.0 == key)
        {
            return columns.clone();
        }
        let columns = Arc::new(make());
        if let Ok(mut slot) = slot.lock() {
            *slot = Some((key, columns.clone()));
        }
        columns
    }
}
