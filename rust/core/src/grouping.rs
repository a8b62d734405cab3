//! Turns the rows of a long table, in any order, into series. Time and memory are linear in the rows.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::threads::Workers;
use crate::{Result, ensure};

const ABSENT: u32 = u32::MAX;
/// Rows that make a task of their own.
const SHARD: usize = 1 << 18;

fn shard_size(rows: usize, workers: &Workers) -> usize {
    rows.div_ceil(workers.threads()).max(SHARD)
}

/// Numbers the distinct keys in order of appearance. Writes each row's number to `codes`, and returns
/// each number's first row.
pub fn factorize(keys: &[i64], codes: &mut [u32], workers: &Workers) -> Result<Vec<u32>> {
    if keys.len() < ABSENT as usize && keys.is_sorted_by(|a, b| a < b) {
        codes.iter_mut().zip(0..).for_each(|(code, row)| *code = row);
        return Ok(codes.to_vec());
    }
    factorize_by(|row| keys[row], codes, workers)
}

/// [`factorize`] for any kind of key.
pub fn factorize_by<K: Copy + Eq + Hash + Send>(
    key: impl Fn(usize) -> K + Sync,
    codes: &mut [u32],
    workers: &Workers,
) -> Result<Vec<u32>> {
    ensure!(codes.len() < ABSENT as usize, "a table may have at most 2^32 − 2 rows, got {}", codes.len());
    let size = shard_size(codes.len(), workers);
    let shards = workers.map(codes.chunks_mut(size).enumerate(), |(shard, codes)| {
        let (mut numbers, mut found, mut previous) = (FxHashMap::default(), Vec::new(), None);
        for (row, code) in codes.iter_mut().enumerate() {
            let key = key(shard * size + row);
            *code = match previous {
                Some((same, number)) if same == key => number,
                _ => *numbers.entry(key).or_insert_with(|| {
                    found.push((key, row));
                    found.len() as u32 - 1
                }),
            };
            previous = Some((key, *code));
        }
        found
    })?;
    let (mut numbers, mut firsts, mut translations) = (FxHashMap::default(), Vec::new(), Vec::new());
    for (shard, found) in shards.into_iter().enumerate() {
        let number = |(key, row): (K, usize)| {
            *numbers.entry(key).or_insert_with(|| {
                firsts.push((shard * size + row) as u32);
                firsts.len() as u32 - 1
            })
        };
        translations.push(found.into_iter().map(number).collect::<Vec<u32>>());
    }
    workers.map(codes.chunks_mut(size).zip(translations).skip(1), |(codes, translation)| {
        codes.iter_mut().for_each(|code| *code = translation[*code as usize]);
    })?;
    Ok(firsts)
}

/// A column of codes, and the rank of each code in sorted order. Codes may share a rank.
#[derive(Clone, Copy)]
pub struct Ranked<'a> {
    /// One for each row.
    pub codes: &'a [u32],
    /// One for each code.
    pub ranks: &'a [u32],
}

impl Ranked<'_> {
    fn iter(&self) -> impl Iterator<Item = usize> {
        self.codes.iter().map(|&code| self.ranks[code as usize] as usize)
    }

    fn count(&self) -> usize {
        self.ranks.iter().max().map_or(0, |&rank| rank as usize + 1)
    }
}

/// Rows sorted by series and time.
pub struct Sorted {
    /// The source of each sorted row; `None` if they were sorted already.
    pub order: Option<Vec<u32>>,
    /// Where each series starts, then the number of rows.
    pub offsets: Vec<i64>,
    /// The time rank of each sorted row.
    pub times: Vec<u32>,
    /// The first sorted row that has the series and the time of the one before it.
    pub repeat: Option<usize>,
}

/// Sorts rows by series, then time, then position.
pub fn sort_rows(series: Ranked, times: Ranked, workers: &Workers) -> Result<Sorted> {
    let (rows, series_count, time_count) = (series.codes.len(), series.count(), times.count());
    let mut offsets = vec![0; series_count + 1];
    if series.iter().zip(times.iter()).is_sorted_by(|a, b| a < b) {
        series.iter().zip(1..).for_each(|(series, end)| offsets[series + 1] = end);
        (0..series_count).for_each(|series| offsets[series + 1] = offsets[series + 1].max(offsets[series]));
        return Ok(Sorted {
            order: None,
            offsets,
            times: times.iter().map(|time| time as u32).collect(),
            repeat: None,
        });
    }
    if series_count * time_count <= 3 * rows
        && let Some(sorted) = place_on_grid(series, times, workers)?
    {
        return Ok(sorted);
    }
    series.iter().for_each(|series| offsets[series + 1] += 1);
    (0..series_count).for_each(|series| offsets[series + 1] += offsets[series]);
    let (mut next, mut keys) = (offsets.clone(), vec![0_u64; rows]);
    for (row, (series, time)) in series.iter().zip(times.iter()).enumerate() {
        keys[next[series] as usize] = (time as u64) << 32 | row as u64;
        next[series] += 1;
    }
    let mut repeat = None;
    for ends in offsets.windows(2) {
        let own = &mut keys[ends[0] as usize..ends[1] as usize];
        own.sort_unstable();
        let twin = || own.windows(2).position(|pair| pair[0] >> 32 == pair[1] >> 32);
        repeat = repeat.or_else(|| Some(ends[0] as usize + twin()? + 1));
    }
    let order = Some(keys.iter().map(|&key| key as u32).collect());
    Ok(Sorted { order, offsets, times: keys.iter().map(|key| (key >> 32) as u32).collect(), repeat })
}

/// Where most series have most times, each row can go straight to its cell. `None` if two share one.
fn place_on_grid(series: Ranked, times: Ranked, workers: &Workers) -> Result<Option<Sorted>> {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    let (rows, width) = (series.codes.len(), times.count());
    let cells: Vec<AtomicU32> = (0..series.count() * width).map(|_| AtomicU32::new(ABSENT)).collect();
    let size = shard_size(rows, workers);
    workers.map(
        series.codes.chunks(size).zip(times.codes.chunks(size)).enumerate(),
        |(shard, (codes, time_codes))| {
            let (series, times) = (Ranked { codes, ..series }, Ranked { codes: time_codes, ..times });
            for (row, (series, time)) in series.iter().zip(times.iter()).enumerate() {
                cells[series * width + time].store((shard * size + row) as u32, Relaxed);
            }
        },
    )?;
    let mut order: Vec<u32> = cells.into_iter().map(AtomicU32::into_inner).collect();
    let (mut offsets, mut times) = (vec![0], Vec::with_capacity(rows));
    for start in (0..order.len()).step_by(width) {
        for time in 0..width {
            if order[start + time] != ABSENT {
                order[times.len()] = order[start + time];
                times.push(time as u32);
            }
        }
        offsets.push(times.len() as i64);
    }
    order.truncate(times.len());
    Ok((times.len() == rows).then_some(Sorted { order: Some(order), offsets, times, repeat: None }))
}

/// `values[order]`, on threads: a shuffled read is bound by memory latency, not bandwidth.
pub fn gather(values: &[f64], order: &[u32], gathered: &mut [f64], workers: &Workers) -> Result<()> {
    let size = shard_size(order.len(), workers);
    workers.map(gathered.chunks_mut(size).zip(order.chunks(size)), |(slots, order)| {
        slots.iter_mut().zip(order).for_each(|(slot, &row)| *slot = values[row as usize]);
    })?;
    Ok(())
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

/// For each series, whose times rise and index `positions`: the greatest common divisor of its steps, the least
/// step, how often that occurs, and the greatest step. All zero for a single time.
pub fn spacings(times: &[u32], offsets: &[i64], positions: &[i64]) -> Vec<[i64; 4]> {
    let (mut all, mut previous): (Vec<[i64; 4]>, &[u32]) = (Vec::new(), &[]);
    for ends in offsets.windows(2) {
        let own = &times[ends[0] as usize..ends[1] as usize];
        // Most series have the very times of the one before.
        all.push(all.last().copied().filter(|_| own == previous).unwrap_or_else(|| spacing(own, positions)));
        previous = own;
    }
    all
}

fn spacing(times: &[u32], positions: &[i64]) -> [i64; 4] {
    let (mut divisor, mut least, mut count, mut greatest) = (0, i64::MAX, 0, 0);
    for pair in times.windows(2) {
        let step =
            positions[pair[1] as usize].saturating_sub(positions[pair[0] as usize]).clamp(0, i64::MAX - 1);
        if step != least {
            (divisor, greatest) = (common_divisor(step, divisor), greatest.max(step));
            if step < least {
                (least, count) = (step, 0);
            }
        }
        count += i64::from(step == least);
    }
    [divisor, least.min(greatest), count, greatest]
}
