//! Numbers as people write them.

use std::ops::Range;

use esrnn_core::Result;
use esrnn_core::threads::Workers;

use crate::Cells;

const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-"];
const UNITS: [char; 6] = ['$', '€', '£', '¥', '₹', '%'];
const MINUSES: [char; 3] = ['-', '\u{2212}', '\u{2013}'];
/// These group thousands under either decimal mark.
const SPACERS: [char; 5] = [' ', '\'', '\u{a0}', '\u{202f}', '\u{2019}'];
const SAMPLED: usize = 40;
const TASK_CELLS: usize = 1 << 16;

pub fn is_missing(cell: &[u8]) -> bool {
    MISSING.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn is_number(cell: &[u8]) -> bool {
    parse(cell, '.').or_else(|| parse(cell, ',')).is_some()
}

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// Whether these are digits in one group, in groups of three, or of two before the last as in India.
fn are_thousands<'a>(mut groups: impl Iterator<Item = &'a str> + Clone) -> bool {
    let are_digits = groups.clone().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()));
    let first = groups.next().unwrap_or_default();
    are_digits
        && groups.clone().last().is_none_or(|last| {
            let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
            let inner = groups.clone().take(groups.count() - 1);
            leads
                && last.len() == 3
                && [3, 2].iter().any(|&size| inner.clone().all(|group| group.len() == size))
        })
}

/// Most cells are a few digits and a mark. Their digits and the power of ten are exact, so the quotient is rounded right.
#[inline(always)]
fn parse_short(cell: &[u8], mark: char) -> Option<f64> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    (cell.len() < POWERS.len() && cell.first()?.is_ascii_digit()).then_some(())?;
    let (mut digits, mut decimals) = (0_i64, None);
    for (at, &byte) in cell.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = 10 * digits + i64::from(byte - b'0'),
            _ if char::from(byte) == mark && decimals.is_none() => decimals = Some(cell.len() - at - 1),
            _ => return None,
        }
    }
    Some(digits as f64 / POWERS[decimals.unwrap_or(0)])
}

/// The value, and any currency or percent sign.
fn parse(cell: &[u8], mark: char) -> Option<(f64, Option<char>)> {
    if let Some(value) = parse_short(cell, mark) {
        return Some((value, None));
    }
    let mut text = str::from_utf8(cell).ok()?;
    if let Some(value) = text.parse::<f64>().ok().filter(|_| mark == '.' || !text.contains('.')) {
        return (!value.is_nan()).then_some((value, None));
    }
    let (mut sign, mut unit) = (None, None);
    loop {
        let in_brackets = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
        let negative = in_brackets.or(text.strip_prefix(MINUSES)).or(text.strip_suffix(MINUSES));
        let signed = negative.map(|rest| (rest, -1.0)).or(text.strip_prefix('+').map(|rest| (rest, 1.0)));
        if let Some((rest, own)) = signed.filter(|_| sign.is_none()) {
            (text, sign) = (rest.trim(), Some(own));
        } else if let Some(rest) =
            text.strip_prefix(UNITS).or(text.strip_suffix(UNITS)).filter(|_| unit.is_none())
        {
            (unit, text) = (text.chars().find(|c| UNITS.contains(c)), rest.trim());
        } else {
            break;
        }
    }
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups = whole.split(|c| c == other(mark) || SPACERS.contains(&c));
    are_thousands(groups.clone()).then_some(())?;
    let mut plain = String::with_capacity(text.len() + 1);
    plain.extend(groups.chain([".", fraction]));
    Some((sign.unwrap_or(1.0) * plain.parse::<f64>().ok()?, unit))
}

/// How some cells read under one decimal mark. A cell is named by its place among them.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// The first that is no number, or has another unit than one before it.
    pub fault: Option<usize>,
    /// The first that the other mark makes another number.
    pub doubt: Option<usize>,
    /// Whether any is no number under the other mark.
    pub is_settled: bool,
    /// Whether any has neither mark.
    pub has_unmarked: bool,
    unit: Option<(char, usize)>,
}

impl Reading {
    fn then(self, next: Self) -> Self {
        let clash = self.unit.zip(next.unit).filter(|(own, next)| own.0 != next.0).map(|(_, next)| next.1);
        Self {
            fault: self.fault.or(clash).or(next.fault),
            doubt: self.doubt.or(next.doubt),
            is_settled: self.is_settled || next.is_settled,
            has_unmarked: self.has_unmarked || next.has_unmarked,
            unit: self.unit.or(next.unit),
        }
    }

    fn read(&mut self, cell: &[u8], mark: char, place: usize, checks_units: bool) -> Option<f64> {
        let Some((value, unit)) = parse(cell, mark) else {
            return is_missing(cell).then_some(f64::NAN);
        };
        if let Some(unit) = unit.filter(|_| checks_units) {
            (self.unit.get_or_insert((unit, place)).0 == unit).then_some(())?;
        }
        if !self.is_settled {
            if !cell.iter().any(|byte| b".,".contains(byte)) {
                self.has_unmarked = true;
            } else if parse(cell, other(mark)).is_some() {
                self.doubt.get_or_insert(place);
            } else {
                self.is_settled = true;
            }
        }
        Some(value)
    }
}

impl Cells {
    /// Writes the columns' numbers to `values`, one column after another, with NaN for a missing one.
    pub fn numbers(
        &self,
        columns: &[usize],
        rows: Range<usize>,
        mark: char,
        values: &mut [f64],
        workers: &Workers,
    ) -> Result<Reading> {
        let count = rows.len().max(1);
        let readings = workers.map(values.chunks_mut(TASK_CELLS).enumerate(), |(task, values)| {
            let mut reading = Reading::default();
            for (value, place) in values.iter_mut().zip(task * TASK_CELLS..) {
                let cell = self.get(rows.start + place % count, columns[place / count]);
                // Several columns may each have their own unit.
                match reading.read(cell, mark, place, columns.len() == 1) {
                    Some(read) => *value = read,
                    None => return Reading { fault: Some(place), ..reading },
                }
            }
            reading
        })?;
        Ok(readings.into_iter().fold(Reading::default(), Reading::then))
    }

    /// A few of a column's cells that are not missing, from all over it.
    pub fn sample(&self, column: usize, rows: Range<usize>) -> impl Iterator<Item = &[u8]> {
        let stride = rows.len() / SAMPLED + 1;
        rows.clone().step_by(stride).filter_map(move |first| {
            (first..rows.end).take(stride).map(|row| self.get(row, column)).find(|cell| !is_missing(cell))
        })
    }

    /// By most of a sample, so that one bad cell is reported instead of changing the column's role.
    pub fn holds_numbers(&self, column: usize, rows: Range<usize>) -> bool {
        self.sample(column, rows).map(|cell| if is_number(cell) { 1 } else { -2 }).sum::<i32>() >= 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_have_their_values() {
        let value = |text: &str, mark| parse(text.as_bytes(), mark).map(|parsed| parsed.0);
        for text in ["-1234.5", "−1,234.50", "(1 234.5)", "1'234.5-", "-$1,234.5", "$(1,234.5)", "-1.2345e3"]
        {
            assert_eq!(value(text, '.'), Some(-1234.5), "{text}");
        }
        for text in ["1.234.567", "1234567,0", "12.34.567 €", "1,234567E+06", "+1 234 567"] {
            assert_eq!(value(text, ','), Some(1234567.0), "{text}");
        }
        for text in
            ["1,23", "0,123", "--1", "(-1)", "1-2", ".", "$", "1.2.3", "nan", "2024-01", "1,2345", "1.5,000"]
        {
            assert_eq!(value(text, '.'), None, "{text}");
        }
        assert_eq!(
            ["1.107", "1.1070", "0.123", "1.5e3", "1.1e3"].map(|text| value(text, ',')),
            [Some(1107.0), None, None, None, None]
        );
    }
}
