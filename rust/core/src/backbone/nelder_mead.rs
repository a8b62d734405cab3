//! The drivers' Nelder–Mead search, one independent simplex in each lane.
//!
//! The caller evaluates [`Search::trial`] and passes the objective to [`Search::tell`], so every
//! lane asks for exactly one point a round, wherever it is in its iteration.

use crate::simd::lanes::Lanes;

const MAX_ITERATIONS: f64 = 1000.0;
const MAX_VERTICES: usize = 6;

// What a lane's trial point is. Phases 0 to D evaluate that vertex.
const REFLECT: f64 = 10.0;
const EXPAND: f64 = 11.0;
const CONTRACT_OUTSIDE: f64 = 12.0;
const CONTRACT_INSIDE: f64 = 13.0;
const IDLE: f64 = 20.0;

/// Limits of the leading coordinates. The last two, the initial level and trend, are free.
pub type Bounds = [(f64, f64); 3];

/// How a search starts and ends.
#[derive(Clone, Copy)]
pub struct Strategy {
    /// The first simplex's edges along alpha, beta, phi, the level and the trend. By default, 5% of each.
    pub first_steps: Option<[f64; 5]>,
    /// It ends when its vertices' objectives deviate by less.
    pub tolerance: f64,
}

impl Strategy {
    /// That of the core functions.
    pub const STANDARD: Self = Self { first_steps: None, tolerance: 1e-4 };
}

pub struct Search<V, const D: usize> {
    /// The point whose objective each lane needs next.
    pub trial: [V; D],
    vertices: [[V; D]; MAX_VERTICES],
    objectives: [V; MAX_VERTICES],
    centroid: [V; D],
    reflected: [V; D],
    reflected_objective: V,
    ranks: Ranks<V>,
    phase: V,
    iterations: V,
    bounds: Bounds,
    strategy: Strategy,
}

/// Vertex numbers of the best and the worst, and the three objectives that trials are held against.
#[derive(Clone, Copy)]
struct Ranks<V> {
    best: V,
    worst: V,
    lowest: V,
    second_highest: V,
    highest: V,
}

impl<V: Lanes, const D: usize> Search<V, D> {
    const CONTRACTION: f64 = 0.75 - 1.0 / (2.0 * D as f64);
    /// How far along centroid → reflection the expansion and the two contractions lie.
    pub const FOLLOW_UPS: [f64; 3] = [1.0 + 2.0 / D as f64, Self::CONTRACTION, -Self::CONTRACTION];

    /// A search whose lanes are all idle.
    #[inline(always)]
    pub fn new(zero: V, bounds: Bounds, strategy: Strategy) -> Self {
        Self {
            trial: [zero; D],
            vertices: [[zero; D]; MAX_VERTICES],
            objectives: [zero; MAX_VERTICES],
            centroid: [zero; D],
            reflected: [zero; D],
            reflected_objective: zero,
            ranks: Ranks { best: zero, worst: zero, lowest: zero, second_highest: zero, highest: zero },
            phase: zero.splat(IDLE),
            iterations: zero,
            bounds,
            strategy,
        }
    }

    #[inline(always)]
    fn clamp<W: Lanes>(&self, coordinate: usize, value: W) -> W {
        if coordinate < D - 2 {
            value.within(self.bounds[coordinate].0, self.bounds[coordinate].1)
        } else {
            value
        }
    }

    /// Gives `lane` a new simplex around `start`.
    #[inline(always)]
    pub fn start(&mut self, lane: usize, start: [f64; D]) {
        for j in 0..D {
            for vertex in 0..=D {
                self.vertices[vertex][j].set(lane, start[j]);
            }
            let moved = match self.strategy.first_steps {
                // Holt's undamped form has no third parameter.
                Some(steps) => start[j] + steps[if j < D - 2 { j } else { j + steps.len() - D }],
                None if start[j] == 0.0 => 1e-4,
                None => start[j] * 1.05,
            };
            self.vertices[j][j].set(lane, self.clamp(j, moved));
            self.trial[j].set(lane, self.vertices[0][j].get(lane));
        }
        self.phase.set(lane, 0.0);
        self.iterations.set(lane, 0.0);
    }

    /// A bit for each lane that has finished or never started.
    #[inline(always)]
    pub fn idle(&self) -> u64 {
        V::bits(self.phase.is(IDLE))
    }

    /// The best vertex of a finished lane, unless no point had a finite objective.
    #[inline(always)]
    pub fn result(&self, lane: usize) -> Option<[f64; D]> {
        let best = &self.vertices[self.ranks.best.get(lane) as usize];
        self.ranks.lowest.get(lane).is_finite().then(|| best.each_ref().map(|x| x.get(lane)))
    }

    /// Takes the objective at the trial points, which must not be NaN, and moves on to the next ones.
    #[inline(always)]
    pub fn tell(&mut self, objective: V) {
        let (phase, ranks) = (self.phase, self.ranks);
        let reflecting = phase.is(REFLECT);
        let (expanding, outside, inside) =
            (phase.is(EXPAND), phase.is(CONTRACT_OUTSIDE), phase.is(CONTRACT_INSIDE));
        let (beats_best, beats_worst) = (objective.lt(ranks.lowest), objective.lt(ranks.highest));
        let keep_reflection = reflecting & !beats_best & objective.lt(ranks.second_highest);
        let keep_earlier = expanding & !objective.lt(self.reflected_objective);
        let contracted = (outside & objective.le(self.reflected_objective)) | (inside & beats_worst);
        let replace = keep_reflection | expanding | contracted;
        let follow = reflecting & !keep_reflection;
        let shrink = (outside | inside) & !contracted;
        let at_vertex = phase.le(phase.splat(D as f64));

        if V::any(replace) {
            self.replace_worst(replace, keep_earlier, objective);
        }
        if V::any(follow) {
            let [expand, out, into] = Self::FOLLOW_UPS;
            let reach = V::select(beats_worst, phase.splat(out), phase.splat(into));
            let reach = V::select(beats_best, phase.splat(expand), reach);
            let next = V::select(beats_worst, phase.splat(CONTRACT_OUTSIDE), phase.splat(CONTRACT_INSIDE));
            self.phase = V::select(follow, V::select(beats_best, phase.splat(EXPAND), next), phase);
            self.reflected_objective = objective;
            self.reflected = self.trial;
            // Lanes that do not follow up get another trial point below.
            for j in 0..D {
                self.trial[j] = self.along(j, self.centroid[j], self.reflected[j], reach);
            }
        }
        if V::any(at_vertex | shrink) {
            self.visit_vertices(phase, at_vertex, shrink, objective);
        }
        let begin = replace | phase.is(D as f64);
        if V::any(begin) {
            self.begin_iteration(begin);
        }
    }

    #[inline(always)]
    fn along<W: Lanes>(&self, coordinate: usize, from: W, to: W, reach: W) -> W {
        self.clamp(coordinate, from + reach * (to - from))
    }

    #[inline(always)]
    fn replace_worst(&mut self, replace: V::Mask, keep_earlier: V::Mask, objective: V) {
        let objective = V::select(keep_earlier, self.reflected_objective, objective);
        let mut kept = self.trial;
        for j in 0..D {
            kept[j] = V::select(keep_earlier, self.reflected[j], kept[j]);
        }
        for vertex in 0..=D {
            let here = replace & self.ranks.worst.is(vertex as f64);
            self.objectives[vertex] = V::select(here, objective, self.objectives[vertex]);
            for j in 0..D {
                self.vertices[vertex][j] = V::select(here, kept[j], self.vertices[vertex][j]);
            }
        }
    }

    #[inline(always)]
    fn vertex(&self, number: V, coordinate: usize) -> V {
        let mut value = self.vertices[0][coordinate];
        for vertex in 1..=D {
            value = V::select(number.is(vertex as f64), self.vertices[vertex][coordinate], value);
        }
        value
    }

    /// Steps lanes through their vertices, after a start or a shrink.
    #[inline(always)]
    fn visit_vertices(&mut self, phase: V, at_vertex: V::Mask, shrink: V::Mask, objective: V) {
        if V::any(shrink) {
            for j in 0..D {
                let best = self.vertex(self.ranks.best, j);
                for vertex in 0..=D {
                    let old = self.vertices[vertex][j];
                    let moved = self.along(j, best, old, phase.splat(1.0 - 1.0 / D as f64));
                    self.vertices[vertex][j] = V::select(shrink, moved, old);
                }
            }
        }
        for vertex in 0..=D {
            self.objectives[vertex] = V::select(phase.is(vertex as f64), objective, self.objectives[vertex]);
        }
        self.phase =
            V::select(shrink, phase.splat(0.0), V::select(at_vertex, phase + phase.splat(1.0), self.phase));
        for j in 0..D {
            self.trial[j] = V::select(at_vertex | shrink, self.vertex(self.phase, j), self.trial[j]);
        }
    }

    /// Ranks the vertices, stops the lanes that have converged, and reflects the rest.
    #[inline(always)]
    fn begin_iteration(&mut self, begin: V::Mask) {
        // Ranks and centroid follow from the simplex, so lanes in mid-iteration get their own values again.
        let first = self.objectives[0];
        let zero = first.splat(0.0);
        let second_highest = first.splat(f64::NEG_INFINITY);
        let mut ranks = Ranks { best: zero, worst: zero, lowest: first, second_highest, highest: first };
        let mut sum = first;
        for vertex in 1..=D {
            let (value, number) = (self.objectives[vertex], zero.splat(vertex as f64));
            let (better, worse) = (value.lt(ranks.lowest), ranks.highest.le(value));
            let runner_up = V::select(ranks.second_highest.lt(value), value, ranks.second_highest);
            ranks = Ranks {
                best: V::select(better, number, ranks.best),
                worst: V::select(worse, number, ranks.worst),
                lowest: V::select(better, value, ranks.lowest),
                second_highest: V::select(worse, ranks.highest, runner_up),
                highest: V::select(worse, value, ranks.highest),
            };
            sum = sum + value;
        }
        self.ranks = ranks;

        let count = zero.splat((D + 1) as f64);
        let mean = sum / count;
        let mut squares = zero;
        for vertex in 0..=D {
            let deviation = self.objectives[vertex] - mean;
            squares = squares + deviation * deviation;
        }
        let stop = (squares / count).sqrt().lt(zero.splat(self.strategy.tolerance))
            | self.iterations.is(MAX_ITERATIONS);
        self.phase = V::select(begin, V::select(stop, zero.splat(IDLE), zero.splat(REFLECT)), self.phase);
        self.iterations = V::select(begin, self.iterations + zero.splat(1.0), self.iterations);

        for j in 0..D {
            let mut total = self.vertices[0][j];
            for vertex in 1..=D {
                total = total + self.vertices[vertex][j];
            }
            let worst = self.vertex(ranks.worst, j);
            let centroid = (total - worst) / zero.splat(D as f64);
            self.centroid[j] = centroid;
            self.trial[j] = V::select(begin, self.clamp(j, centroid + (centroid - worst)), self.trial[j]);
        }
    }
}

impl<const D: usize> Search<f64, D> {
    /// One round of a lone search. It has lanes to spare, so `objective` gets the trial point in
    /// lane 0 and each point that could follow it in lanes 1 to 3.
    #[inline(always)]
    pub fn speculate<W: Lanes>(&mut self, zero: W, objective: &impl Objective<W, D>) {
        let (mut reach, mut first) = (zero, zero);
        for lane in 0..3 {
            reach.set(lane + 1, Self::FOLLOW_UPS[lane]);
        }
        first.set(0, 1.0);
        let mut points = [zero; D];
        for j in 0..D {
            let trial = zero.splat(self.trial[j]);
            points[j] =
                W::select(first.is(1.0), trial, self.along(j, zero.splat(self.centroid[j]), trial, reach));
        }
        let values = objective.at(&points);
        let mut lane = 0;
        loop {
            self.tell(values.get(lane));
            if !(EXPAND..=CONTRACT_INSIDE).contains(&self.phase) {
                return;
            }
            lane = (self.phase - REFLECT) as usize;
        }
    }
}

/// A function to minimise. A trait, because a closure would not inherit the caller's instruction set.
pub trait Objective<V, const D: usize> {
    fn at(&self, point: &[V; D]) -> V;
}
