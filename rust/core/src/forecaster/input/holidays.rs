//! Days that are not like the others: a country's holidays, and the user's own events.

use super::{Axis, Time};

/// The holidays of one country or region.
#[derive(Clone, Debug, Default)]
pub struct Holidays {
    /// The day, counted from 1970, of the first entry.
    pub first_day: i64,
    /// For each day, 0 or the number of its holiday's name, from 1. A number above the model's count of names is
    /// a holiday that has no effect of its own.
    pub names: Vec<u16>,
}

impl Holidays {
    /// 0 on an ordinary day, and outside the table.
    #[inline]
    pub fn name(&self, day: i64) -> usize {
        self.names.get(day.wrapping_sub(self.first_day) as usize).map_or(0, |&name| name.into())
    }
}

/// One occurrence of an event. Both ends belong to it.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// The number of its name, from 0.
    pub name: usize,
    /// When it begins.
    pub first: Time,
    /// When it ends.
    pub last: Time,
}

/// The steps of one series that an event touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventSteps {
    pub name: usize,
    pub first: usize,
    pub end: usize,
}

/// Sorted, with no two of one name overlapping.
pub fn event_steps<'a>(events: impl Iterator<Item = &'a Event>, axis: &Axis) -> Vec<EventSteps> {
    let steps = |event: &Event| {
        let [first, end] = [axis.step_at(event.first, true), axis.step_at(event.last, false) + 1]
            .map(|step| step.max(0) as usize);
        EventSteps { name: event.name, first, end }
    };
    let mut steps: Vec<EventSteps> = events.map(steps).filter(|event| event.first < event.end).collect();
    steps.sort_unstable();
    steps.dedup_by(|next, kept| {
        let joins = next.name == kept.name && next.first <= kept.end;
        kept.end = if joins { kept.end.max(next.end) } else { kept.end };
        joins
    });
    steps
}
