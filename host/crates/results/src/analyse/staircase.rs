//! Fitting a curve of cost against size with a level and some ramps, one for each thing that fills up.
//!
//! This is segmented regression by variable projection: for given knees the heights are linear least
//! squares. Ramps are added while the Bayesian information criterion improves, and a knee's range is
//! its profile-likelihood interval.

use nalgebra::{DMatrix, DVector};

const MOST_RAMPS: usize = 7;
/// Knees are tried this far apart.
const GRID: f64 = 1.02;
/// How often each knee is moved to suit the others.
const SWEEPS: usize = 4;
/// A knee is in range if it adds less than this many variances to the error. Three sigma is nine.
const VARIANCES: f64 = 10.0;
/// A point within this ratio of a size speaks for it.
const NEAR: f64 = 1.07;
/// Noise may take a cost down to this share of an earlier one.
const MOST_FALL: f64 = 0.96;
/// A cache holds what hits in it, so its size cannot lie far below the fit's, wherever the points are.
const LEAST_OF_FIT: f64 = 0.7;
/// Stray lines make a footprint this many times as uncertain as its cost, so steep points count less.
const BLUR: f64 = 2.0;
const FEWEST_POINTS: usize = 4;

/// The order in which a probe visits its entries, which decides how fast it starts to miss.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Each visit is drawn afresh, so it hits in the share that fits, whatever is replaced.
    Random,
    /// The same round over and over, so the way of replacing decides.
    Cyclic,
}

#[derive(Debug, Clone, Copy)]
enum Shape {
    /// The oldest of so many ways is replaced. With none, this is also the shape of random visits.
    Ways(f64),
    /// Close to what random replacement gives.
    Squared,
    /// Random visits, where some sets have this share more room than the mean and others that much less.
    Uneven(f64),
}

impl Order {
    fn shapes(self) -> &'static [Shape] {
        use Shape::{Squared, Uneven, Ways};
        match self {
            Order::Random => &[Ways(0.0), Uneven(0.15), Uneven(0.3)],
            Order::Cyclic => &[Ways(0.0), Ways(1.0), Ways(2.0), Ways(4.0), Ways(32.0), Squared],
        }
    }
}

impl Shape {
    /// The share of visits that miss.
    fn at(self, x: f64, knee: f64) -> f64 {
        let fitting = (knee / x).min(1.0);
        match self {
            Shape::Ways(ways) => ((ways + 1.0) * (1.0 - fitting)).min(1.0),
            Shape::Squared => 1.0 - fitting * fitting,
            Shape::Uneven(spread) if x >= knee * (1.0 + spread) => 1.0 - fitting,
            Shape::Uneven(spread) => {
                (x - knee * (1.0 - spread)).max(0.0).powi(2) / (4.0 * spread * knee * x)
            }
        }
    }
}

#[derive(Debug, Clone)]
pub struct Ramp {
    pub knee: f64,
    pub knees: [f64; 2],
    /// What it adds once every visit misses.
    pub rise: f64,
    pub rises: [f64; 2],
    shape: Shape,
}

impl Ramp {
    pub fn at(&self, x: f64) -> f64 {
        self.rise * self.shape.at(x, self.knee)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Staircase {
    pub base: f64,
    /// By knee.
    pub ramps: Vec<Ramp>,
    /// The largest size that was timed.
    pub end: f64,
}

/// The weighted problem. Each row is divided by its cost and its slope, so that errors are shares.
struct Problem {
    costs: DVector<f64>,
    level: DVector<f64>,
    candidates: Vec<(f64, Shape)>,
    columns: DMatrix<f64>,
}

/// A candidate that was fitted together with some others.
struct Trial {
    index: usize,
    error: f64,
    rise: f64,
}

impl Problem {
    fn of(points: &[(f64, f64)], order: Order) -> Problem {
        // Two points must lie past a knee, or a stray last one would make a step.
        let (first, last) = (points[0].0, points[points.len() - 2].0);
        let grid = (0..).map(|step| first * GRID.powi(step)).take_while(|&knee| knee < last);
        let knees = grid.chain(points.iter().map(|&(x, _)| x).filter(|&x| x < last));
        let candidates: Vec<_> =
            knees.flat_map(|knee| order.shapes().iter().map(move |&shape| (knee, shape))).collect();
        let least = points.iter().map(|&(_, y)| y).fold(0.0, f64::max) / 1000.0 + f64::MIN_POSITIVE;
        let level = DVector::from_fn(points.len(), |row, _| {
            let (before, after) =
                (points[row.saturating_sub(1)], points[(row + 1).min(points.len() - 1)]);
            let slope = (after.1 - before.1) / (after.0 / before.0).ln();
            let blur = if order == Order::Random { BLUR * slope } else { 0.0 };
            1.0 / points[row].1.max(least).hypot(blur)
        });
        Problem {
            costs: DVector::from_fn(points.len(), |row, _| points[row].1 * level[row]),
            columns: DMatrix::from_fn(points.len(), candidates.len(), |row, column| {
                let (knee, shape) = candidates[column];
                shape.at(points[row].0, knee) * level[row]
            }),
            level,
            candidates,
        }
    }

    fn design(&self, chosen: &[usize]) -> DMatrix<f64> {
        let ramps = chosen.iter().map(|&index| self.columns.column(index));
        DMatrix::from_columns(&Vec::from_iter([self.level.column(0)].into_iter().chain(ramps)))
    }

    /// The level and the rises, and the squared error.
    fn solve(&self, chosen: &[usize]) -> Option<(DVector<f64>, f64)> {
        let design = self.design(chosen);
        let (q, r) = design.clone().qr().unpack();
        let heights = r.solve_upper_triangular(&q.tr_mul(&self.costs))?;
        let error = (design * &heights - &self.costs).norm_squared();
        Some((heights, error))
    }

    /// Every candidate that rises when it is fitted together with `others`.
    fn scan(&self, others: &[usize]) -> Vec<Trial> {
        let basis = self.design(others).qr().q();
        let left = &self.costs - &basis * basis.tr_mul(&self.costs);
        let (explained, along, error) =
            (basis.tr_mul(&self.columns), self.columns.tr_mul(&left), left.norm_squared());
        let trial = |index: usize| {
            let whole = self.columns.column(index).norm_squared();
            let new = whole - explained.column(index).norm_squared();
            let rise = along[index] / new;
            (new > 1e-9 * whole && rise > 0.0).then(|| Trial {
                index,
                error: error - rise * along[index],
                rise,
            })
        };
        (0..self.candidates.len()).filter_map(trial).collect()
    }

    fn best(&self, others: &[usize]) -> Option<usize> {
        self.scan(others)
            .into_iter()
            .min_by(|a, b| a.error.total_cmp(&b.error))
            .map(|trial| trial.index)
    }

    /// Moves each knee in turn to suit the others.
    fn settled(&self, mut chosen: Vec<usize>) -> Vec<usize> {
        for _ in 0..SWEEPS {
            let before = chosen.clone();
            for place in 0..chosen.len() {
                chosen[place] = self.best(&without(&chosen, place)).unwrap_or(chosen[place]);
            }
            if chosen == before {
                break;
            }
        }
        chosen
    }

    fn with_one_more(&self, chosen: &[usize]) -> Option<Vec<usize>> {
        Some(self.settled([chosen, &[self.best(chosen)?]].concat()))
    }

    /// Knees that move one at a time get stuck. One more ramp often frees them, and can then go.
    fn with_one_less(&self, chosen: &[usize]) -> Vec<usize> {
        let error = |ramps: &[usize]| self.solve(ramps).map_or(f64::MAX, |(_, error)| error);
        let fewer = (0..chosen.len()).map(|place| without(chosen, place));
        self.settled(fewer.min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or_default())
    }
}

fn without(all: &[usize], place: usize) -> Vec<usize> {
    [&all[..place], &all[place + 1..]].concat()
}

fn hull(values: impl Iterator<Item = f64>, start: f64) -> [f64; 2] {
    values.fold([start; 2], |[low, high], value| [low.min(value), high.max(value)])
}

/// No core follows a ramp exactly, so where no point lies near a range's end, the next one bounds it.
fn between_points([low, high]: [f64; 2], points: &[(f64, f64)]) -> [f64; 2] {
    let sizes = || points.iter().map(|&(x, _)| x);
    let below = sizes().rfind(|&x| x <= low * NEAR).unwrap_or(low);
    let above = sizes().find(|&x| x >= high / NEAR).unwrap_or(high);
    [low.min(below.max(low * LEAST_OF_FIT)), high.max(above / NEAR)]
}

/// A running median removes a spike of one or two points, and leaves a rising curve as it is.
fn despiked(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let mut smooth = points.to_vec();
    for (index, point) in smooth.iter_mut().enumerate() {
        let reach = index.min(points.len() - 1 - index).min(2);
        let mut near =
            Vec::from_iter(points[index - reach..=index + reach].iter().map(|&(_, cost)| cost));
        near.sort_by(f64::total_cmp);
        point.1 = near[reach];
    }
    smooth[0].1 = smooth[0].1.min(smooth[1].1);
    // The last point has no neighbour to vouch for it, so it may only go on with a rise that has begun.
    if let [.., earlier, before, last] = &mut smooth[..] {
        let strides = (last.0 / before.0).ln() / (before.0 / earlier.0).ln();
        let growth = (before.1 / earlier.1).max(1.0).powf(4.0 * strides.max(1.0));
        last.1 = last.1.min(before.1 * growth * 1.05);
    }
    // A prefetcher that wakes makes a cost fall again, which says nothing of any size.
    let mut highest = 0.0f64;
    for (_, cost) in &mut smooth {
        highest = highest.max(*cost);
        *cost = cost.max(MOST_FALL * highest);
    }
    smooth
}

impl Staircase {
    /// `points` are sizes, ascending, with their costs. A cost is off by at least the share `noise`.
    pub fn fit(points: &[(f64, f64)], order: Order, noise: f64) -> Staircase {
        let end = points.last().map_or(0.0, |&(x, _)| x);
        if points.len() < FEWEST_POINTS {
            return Staircase {
                base: points.first().map_or(0.0, |&(_, y)| y),
                ramps: Vec::new(),
                end,
            };
        }
        let (problem, count) = (Problem::of(&despiked(points), order), points.len() as f64);
        let variance = |error: f64, ramps: usize| {
            (error / (count - 1.0 - 2.0 * ramps as f64)).max(noise * noise)
        };
        let criterion = |chosen: &[usize]| {
            let (heights, error) = problem.solve(chosen)?;
            let penalty = 2.0 * chosen.len() as f64 * count.ln();
            // A ramp that the curve can do without could have its knee anywhere.
            let is_needed = |place: usize| {
                let allowed = error + VARIANCES * variance(error, chosen.len());
                heights[place + 1] > 0.0
                    && problem.solve(&without(chosen, place)).is_some_and(|it| it.1 > allowed)
            };
            (0..chosen.len())
                .all(is_needed)
                .then(|| count * (error / count + noise * noise).ln() + penalty)
        };
        let (mut chosen, mut trying) = (Vec::new(), Vec::new());
        while trying.len() < MOST_RAMPS.min(points.len() / 2 - 1)
            && let Some(more) = problem.with_one_more(&trying)
        {
            trying = more;
            for ramps in [problem.with_one_less(&trying), trying.clone()] {
                if criterion(&ramps).is_some_and(|score| Some(score) < criterion(&chosen)) {
                    chosen = ramps;
                }
            }
        }
        let (heights, error) = problem.solve(&chosen).expect("it was solved when it was chosen");
        let variance = variance(error, chosen.len());
        let ramp = |(place, &index): (usize, &usize)| {
            let mut near = problem.scan(&without(&chosen, place));
            near.retain(|trial| trial.error <= error + VARIANCES * variance);
            let ((knee, shape), rise) = (problem.candidates[index], heights[place + 1]);
            let knees = between_points(
                hull(near.iter().map(|trial| problem.candidates[trial.index].0), knee),
                points,
            );
            Ramp {
                knee,
                knees,
                rise,
                rises: hull(near.iter().map(|trial| trial.rise), rise),
                shape,
            }
        };
        let mut ramps: Vec<_> = chosen.iter().enumerate().map(ramp).collect();
        ramps.sort_by(|a, b| a.knee.total_cmp(&b.knee));
        Staircase { base: heights[0], ramps, end }
    }
}
