//! What the year, the month, the week, holidays and the day do to human activity, on a logarithmic scale.

use super::dice::Dice;
use super::processes::{Pattern, add, around, autoregressive, wandering};
use super::scene::{HOLIDAY_NAMES, Pace, Scene, time_of_year};

/// A yearly pattern that changes slowly. `noise` is the series' own.
pub fn add_year(sum: &mut [f64], noise: f64, scene: &Scene, dice: &mut Dice) {
    let is_coarse = scene.year <= 12.5;
    let size = (noise * dice.scale(0.3, if is_coarse { 8.0 } else { 3.5 })).min(0.5)
        * (0.25 * dice.own_normal()).exp();
    let points = if is_coarse { 24 } else { 183 };
    let mut pattern = Pattern::smooth(points, dice);
    for _ in 0..dice.count(0, if is_coarse { 4 } else { 8 }) {
        // Sales, terms and vacations, and most often the end of the year.
        let (places, widths) =
            if dice.chance(0.4) { ((0.93, 1.0), (0.01, 0.04)) } else { ((0.0, 1.0), (0.006, 0.15)) };
        let widths = if is_coarse { (0.04, widths.1) } else { widths };
        let (height, peak) =
            (dice.kin() * dice.scale(0.7, 3.0), Pattern::peaks(points, 1, widths, places, dice));
        add(&mut pattern.0, height.clamp(-1.5 / size, 1.5 / size), peak.0);
    }
    let (roughness, rough) = (
        dice.scale(0.1, if is_coarse { 1.5 } else { 0.8 }),
        Pattern::of(if is_coarse { 24 } else { dice.count(16, 70) }, |_| dice.kin()),
    );
    add(&mut pattern.0, roughness, (0..points).map(|point| rough.at(point as f64 / points as f64)));
    let (sway, sizes) =
        (dice.scale(0.03, 0.3), wandering(sum.len(), (0.5 * scene.year, 10.0 * scene.year), dice));
    // A season may come a little earlier or later in some years.
    let (lag, lags) =
        (dice.maybe(0.3) * dice.scale(0.002, 0.02), autoregressive(sum.len(), scene.year, dice));
    let values = scene.moments.iter().zip(sizes).zip(lags);
    add(
        sum,
        size,
        values
            .map(|((moment, own), late)| (1.0 + sway * own) * pattern.at(time_of_year(moment) + lag * late)),
    );

    // Each part of the year also drifts by itself.
    let (parts, drift) = (
        (scene.year.round() as usize).min(dice.count(8, 52)),
        (0.3 * size).min(noise) * dice.scale(0.04, if is_coarse { 1.0 } else { 0.6 }),
    );
    let (kept, mut offsets, mut current) = (dice.uniform(0.7, 1.0), vec![0.0; parts], usize::MAX);
    for (value, moment) in sum.iter_mut().zip(&scene.moments) {
        let part = (time_of_year(moment) * parts as f64) as usize % parts;
        if std::mem::replace(&mut current, part) != part {
            offsets[part] = kept * offsets[part] + drift * dice.noise();
        }
        *value += offsets[part];
    }
    if is_coarse && dice.chance(0.4) {
        let (effect, first) = (noise.min(0.03) * dice.normal(), dice.pick(&[(0, 1.0), (3, 1.0)]));
        let busy = |day: u16| f64::from((first..5 + first / 3).contains(&(day % 7))) - 0.55;
        add(
            sum,
            effect,
            scene
                .moments
                .iter()
                .map(|moment| (0..moment.days % 7).map(|day| busy(day + u16::from(moment.weekday))).sum()),
        );
    }
}

/// Pay days and month ends.
pub fn add_month(sum: &mut [f64], noise: f64, scene: &Scene, dice: &mut Dice) {
    let mut pattern = Pattern::smooth(31, dice);
    for day in [0, 14, 30] {
        pattern.0[day] += dice.maybe(0.25) * dice.scale(2.0, 12.0) * (0.7 + dice.kin());
    }
    let size = noise.min(0.15) * dice.scale(0.2, 1.2);
    let day = |moment: &esrnn_core::forecaster::Moment| {
        if moment.day_of_month + 1 == moment.month_length { 30 } else { usize::from(moment.day_of_month) }
    };
    add(sum, size, scene.moments.iter().map(|moment| pattern.0[day(moment)]));
}

/// How much each step is like a Sunday because of holidays, and what they do besides.
fn holidays(noise: f64, scene: &Scene, dice: &mut Dice) -> (Vec<f64>, Vec<f64>) {
    let (own_size, observed, around_size) =
        (noise.min(0.15) * dice.scale(0.3, 8.0), dice.uniform(0.5, 1.0), dice.uniform(0.0, 0.5));
    let draw = |dice: &mut Dice| {
        let off = if dice.chance(observed) { dice.uniform(0.7, 1.25) } else { dice.uniform(0.0, 0.4) };
        [
            off,
            own_size * dice.kin() * dice.scale(0.5, 2.5),
            own_size * around_size * 2.0 * dice.kin(),
            around_size * off * dice.scale(0.1, 1.5),
        ]
    };
    let effects: Vec<[f64; 4]> =
        std::iter::once([0.0; 4]).chain((0..HOLIDAY_NAMES).map(|_| draw(dice))).collect();
    let (bridge, year_end, first) =
        (dice.uniform(0.0, 0.6), dice.uniform(0.0, 0.8) * dice.maybe(0.7), dice.uniform(0.965, 0.985));
    let unsteadiness = dice.scale(0.02, 0.3);
    let (mut off, mut own, mut today) = (Vec::new(), Vec::new(), (i32::MIN, 0.0, 0.0));
    for moment in &scene.moments {
        if moment.day != today.0 {
            today = (moment.day, 0.0, 0.0);
            for day in 0..i32::from(moment.days) {
                let [before, on, after] = [1, 0, -1].map(|shift| effects[scene.holiday(moment, day + shift)]);
                let is_bridge =
                    moment.weekday == 0 && before[0] > 0.0 || moment.weekday == 4 && after[0] > 0.0;
                let quiet = if around(time_of_year(moment), 0.992) < 0.992 - first { year_end } else { 0.0 };
                let like_sunday = on[0]
                    .max(0.5 * before[3])
                    .max(0.5 * after[3])
                    .max(bridge * f64::from(is_bridge))
                    .max(quiet);
                let varies = if on[0] > 0.0 { 1.0 + unsteadiness * dice.noise() } else { 1.0 };
                today = (
                    moment.day,
                    today.1 + like_sunday * varies,
                    today.2 + on[1] * varies + before[2] - 0.4 * after[2],
                );
            }
        }
        off.push(today.1 / f64::from(moment.days));
        own.push(today.2 / f64::from(moment.days).powf(0.3));
    }
    (off, own)
}

/// The logarithm of a day's course, from quiet nights to sharp peaks.
fn day_shapes(points: usize, dice: &mut Dice) -> [Pattern; 4] {
    let (night, is_smooth) = (dice.scale(0.005, 3.0), dice.chance(0.25));
    let awake = Pattern::peaks(points, 1, (0.2, 0.36), (0.5, 0.62), dice);
    let mut shape = |peaks: usize| {
        let (size, rush) =
            (dice.scale(0.2, 2.5), Pattern::peaks(points, peaks, (0.025, 0.12), (0.28, 0.85), dice));
        Pattern(awake.0.iter().zip(rush.0).map(|(awake, rush)| (night + awake + size * rush).ln()).collect())
    };
    let mut shapes = [shape(3), shape(1), shape(2), shape(2)];
    if is_smooth {
        shapes = [(); 4]
            .map(|()| Pattern(Pattern::smooth(points, dice).0.iter().map(|value| 0.5 * value).collect()));
    }
    // A working day, a day off, what a Friday or Saturday adds, and the direction in which the shape drifts.
    let (unlike, [working, off, eve, drift]) = (dice.uniform(0.0, 1.4).min(1.0), shapes);
    let mean = |pattern: &Pattern| pattern.0.iter().sum::<f64>() / points as f64;
    let from_working = |other: &Pattern, share: f64| {
        let offset = mean(other) - mean(&working);
        Pattern(
            other
                .0
                .iter()
                .zip(&working.0)
                .map(|(other, working)| share * (other - working - offset))
                .collect(),
        )
    };
    let (off, eve, drift) = (
        from_working(&off, unlike),
        from_working(&eve, dice.scale(0.05, 0.8)),
        from_working(&drift, dice.scale(0.04, 0.5)),
    );
    [working, off, eve, drift]
}

/// The week, holidays and the time of day. Returns how much each step is like a Sunday.
pub fn add_days(sum: &mut [f64], noise: f64, scene: &Scene, dice: &mut Dice) -> Vec<f64> {
    let (length, day) = (sum.len(), scene.day);
    let weekend = dice.maybe(0.88) * dice.scale(0.03, 1.1) * (0.9 * dice.kin() - 0.6).clamp(-1.8, 1.2);
    let (mut off, own) =
        if dice.chance(0.8) { holidays(noise, scene, dice) } else { (vec![0.0; length], vec![0.0; length]) };
    add(sum, 1.0, own);
    if !matches!(scene.pace, Pace::Daily | Pace::Intraday) {
        add(sum, weekend * dice.maybe(0.6), off.iter().copied());
        return off;
    }
    let (saturday, unevenness) =
        (dice.uniform(0.3, 1.1), 0.12 * weekend.abs() + noise * dice.scale(0.05, 1.0) * dice.maybe(0.9));
    let mut weekdays: Vec<f64> = (0..7).map(|_| unevenness * dice.kin()).collect();
    // The weekend has a level of its own, and the whole pattern may be stronger in one part of the year.
    let (sway, sways) = (dice.scale(0.03, 0.3), wandering(length, (5.0 * day, 300.0 * day), dice));
    let (by_year, year) = (dice.maybe(0.5) * dice.scale(0.05, 0.6), Pattern::smooth(52, dice));
    let (drift, mut today) = (noise * dice.scale(0.005, 0.15), i32::MIN);
    for (t, moment) in scene.moments.iter().enumerate() {
        let weekday = usize::from(moment.weekday);
        if std::mem::replace(&mut today, moment.day) != moment.day {
            weekdays[weekday] += drift * dice.noise();
        }
        let holiday = off[t].min(1.0);
        off[t] = off[t].max([0.0, 0.0, 0.0, 0.0, 0.0, saturday, 1.0][weekday]);
        let pattern = weekend * off[t] + weekdays[weekday] + holiday * (weekdays[6] - weekdays[weekday]);
        sum[t] += pattern * (1.0 + sway * sways[t] + by_year * year.at(time_of_year(moment)));
    }
    if scene.pace == Pace::Intraday && dice.chance(0.95) {
        let ([working, day_off, eve, drift], size) =
            (day_shapes((day as usize).min(144), dice), (noise * dice.scale(2.0, 30.0)).min(1.1));
        let (sway, sways) = (dice.scale(0.01, 0.15), wandering(length, (0.3 * day, 10.0 * day), dice));
        let (drifts, summer_time) = (wandering(length, (day, 60.0 * day), dice), dice.maybe(0.2) / 24.0);
        // Market days and late nights: each weekday may have a course of its own, in some seasons more than others.
        let (oddness, odd) =
            (dice.maybe(0.6) * dice.scale(0.03, 0.5), wandering(length, (20.0 * day, 200.0 * day), dice));
        let habits: Vec<Pattern> = (0..7)
            .map(|_| {
                let (height, peak) = (
                    oddness * dice.kin() * dice.scale(0.3, 3.0),
                    Pattern::peaks(48, 1, (0.03, 0.2), (0.0, 1.0), dice),
                );
                Pattern(peak.0.iter().map(|value| height * value).collect())
            })
            .collect();
        let phase = if dice.chance(0.15) { dice.uniform(0.0, 1.0) } else { 0.0 };
        for (t, moment) in scene.moments.iter().enumerate() {
            let hour = f64::from(moment.time_of_day)
                + phase
                + summer_time * f64::from((85..300).contains(&moment.day_of_year));
            let (is_off, is_eve) =
                ((1.5 * off[t]).min(1.0), [-0.2, 0.0, 0.0, 0.2, 1.0, 0.7, -0.3][usize::from(moment.weekday)]);
            let shape = working.at(hour)
                + is_off * day_off.at(hour)
                + is_eve * eve.at(hour)
                + drifts[t] * drift.at(hour)
                + (1.0 + 0.5 * odd[t]) * habits[usize::from(moment.weekday)].at(hour);
            sum[t] += size * (1.0 + sway * sways[t]) * shape;
        }
    }
    off
}
