//! From a fitted curve to the steps that are large enough to be a cache, a buffer or a stack.

use super::staircase::{Order, Ramp, Staircase};

/// Ramps whose knees are closer than this are one soft step.
const SAME_STEP: f64 = 2.3;
/// Knees closer than this are one cache's edge, which no single ramp happens to fit.
const SAME_EDGE: f64 = 1.4;
/// The cache before it may keep some lines apart, which adds to such an edge's mean.
const LEAST_OF_MEAN: f64 = 0.9;
/// Lines that prefetchers bring by luck make a farther cache seem a little larger than it is.
const LEAST_OF_SEEMING: f64 = 0.92;
/// A ramp with less of its step's rise says nothing of where the step lies.
const LEAST_SHARE: f64 = 0.25;
/// A probe's own code and state take a few entries, and the knee is tried only every 2%.
const MARGINS: [f64; 2] = [0.98, 1.03];
/// A cache is this much slower than the one before it, at least. A TLB's step is lower.
const NEXT_CACHE: f64 = 1.7;
/// A level's cost is never known better than this.
const LEVEL_MARGIN: f64 = 0.03;
/// At a cache's own size, scattered pages make fewer visits than this miss: random ones, then cyclic.
const SURE_SHARES: [f64; 2] = [0.38, 0.7];
/// A range this narrow shows that no scattering has blurred the step.
const SHARP: f64 = 1.2;
/// What the firmware touches between two runs. Only a first cache is rid of that early in a run.
const FIRMWARE_BYTES: f64 = 12288.0;
/// Two soft steps that lie closer than this may be one.
const NEXT_SIZE: f64 = 3.5;
/// A curve that rises by more between two steps may hide a cache there.
const MOST_CREEP: f64 = 1.25;
/// A cache that replaces at random starts to miss this much before it is full.
const FOOT: f64 = 1.15;
/// A size whose range is wider than this is not to be relied on.
const VAGUE: f64 = 3.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// The most that fits.
    pub size: Estimate,
    /// The same, if it is a cache's and several ramps share its edge.
    pub shared_edge: Option<Estimate>,
    pub below: f64,
    /// The cost once nothing fits.
    pub above: Estimate,
    /// Where random visits, and where cyclic ones, miss so often that the size must have been passed.
    pub surely_past: [f64; 2],
    /// The cost just before it, over what the steps so far account for.
    pub creep: f64,
}

impl Estimate {
    pub fn exactly(value: f64) -> Estimate {
        Estimate { value, low: value, high: value }
    }

    pub fn about(value: f64, share: f64) -> Estimate {
        Estimate { value, low: value * (1.0 - share), high: value * (1.0 + share) }
    }

    pub fn map(self, change: impl Fn(f64) -> f64) -> Estimate {
        let [one, other] = [self.low, self.high].map(&change);
        Estimate { value: change(self.value), low: one.min(other), high: one.max(other) }
    }

    /// Whole numbers, with the one of fewest binary digits for the value, since that is how
    /// hardware is sized.
    pub fn roundest(self) -> Estimate {
        let nearest = self.value.round();
        let (low, high) = (self.low.ceil().min(nearest), self.high.floor().max(nearest));
        let units = (0..40).map(|power| f64::from(2).powi(power));
        let multiples = units.flat_map(|unit| {
            [(self.value / unit).floor() * unit, (self.value / unit).ceil() * unit]
        });
        let rank = |it: f64| {
            let whole = it as u64;
            let digits = whole.checked_ilog2().map_or(0, |top| top - whole.trailing_zeros());
            (digits, (it - self.value).abs())
        };
        let roundest = multiples
            .filter(|it| (low..=high).contains(it))
            .min_by(|&a, &b| rank(a).partial_cmp(&rank(b)).expect("they lie in the range"));
        Estimate { value: roundest.unwrap_or(nearest), low, high }
    }

    /// Whether its range is very wide, or leaves a choice between two powers of two.
    fn is_vague(self) -> bool {
        self.high > VAGUE * self.low || self.high.log2().floor() > self.low.log2().ceil()
    }

    /// Whether the two could be the same size, give or take a quarter.
    pub fn agrees_with(self, other: Estimate) -> bool {
        self.low <= 1.25 * other.high && other.low <= 1.25 * self.high
    }
}

impl Staircase {
    /// `matters` is given the cost below a step, and the cost that the curve reached above it.
    pub fn steps(&self, matters: impl Fn(f64, f64) -> bool) -> Vec<Step> {
        self.steps_apart(SAME_STEP, matters)
    }

    /// The same, for steps that may lie as close as the ratio `apart`.
    pub fn steps_apart(&self, apart: f64, matters: impl Fn(f64, f64) -> bool) -> Vec<Step> {
        let (mut below, mut accounted) = (self.base, Vec::<Ramp>::new());
        let cost = |ramps: &[Ramp], x: f64| ramps.iter().map(|ramp| ramp.at(x)).sum::<f64>();
        let step = |ramps: &[Ramp]| {
            let sum = |part: fn(&Ramp) -> f64| ramps.iter().map(part).sum::<f64>();
            let (start, rise, reached) = (below, sum(|it| it.rise), cost(ramps, self.end));
            below += rise;
            matters(start, start + reached).then_some(())?;
            let main: Vec<_> =
                ramps.iter().filter(|ramp| ramp.at(self.end) >= LEAST_SHARE * reached).collect();
            let (first, last) = (main.first()?, main.last()?);
            let low = MARGINS[0] * first.knees[0];
            let foot = low / FOOT;
            let creep =
                (self.base + cost(&self.ramps, foot)) / (self.base + cost(&accounted, foot));
            accounted.extend_from_slice(ramps);
            let reaching = |share: f64| {
                let mut onwards = std::iter::successors(Some(first.knee), |x| Some(x * 1.02));
                onwards.find(|&x| cost(ramps, x) >= share * rise).expect("a ramp nears its rise")
            };
            // Each of those knees could lie far off if the others made up for it. Their mean is firm,
            // since far past them the share that hits is that mean over the footprint.
            let shared_edge = (main.len() > 1 && last.knee < SAME_EDGE * first.knee).then(|| {
                let mean = main.iter().map(|it| it.rise * it.knee).sum::<f64>()
                    / main.iter().map(|it| it.rise).sum::<f64>();
                let with_lesser = sum(|it| it.rise * it.knee) / rise;
                Estimate {
                    value: mean,
                    low: LEAST_OF_MEAN * mean,
                    high: MARGINS[1] * mean.max(with_lesser),
                }
            });
            Some(Step {
                size: Estimate { value: first.knee, low, high: MARGINS[1] * last.knees[1] },
                shared_edge,
                below: start,
                above: Estimate {
                    value: start + rise,
                    low: (1.0 - LEVEL_MARGIN) * (start + sum(|it| it.rises[0])),
                    high: (1.0 + LEVEL_MARGIN) * (start + sum(|it| it.rises[1])),
                },
                surely_past: SURE_SHARES.map(reaching),
                creep,
            })
        };
        self.ramps.chunk_by(|a, b| b.knee < apart * a.knee).filter_map(step).collect()
    }

    /// The steps of a curve of latency against footprint that are caches.
    pub fn cache_steps(&self) -> Vec<Step> {
        let steps = self.steps(|below, above| above >= NEXT_CACHE * below).into_iter();
        steps.map(|step| Step { size: step.shared_edge.unwrap_or(step.size), ..step }).collect()
    }
}

/// Second caches are built in 1, 3 or 5 times a power of two.
fn holds_usual_size(low: f64, high: f64) -> bool {
    [1.0, 3.0, 5.0].into_iter().any(|odd| (high / odd).log2().floor() >= (low / odd).log2())
}

/// The size of each cache, and a doubt about it. `shared` is the order of the visits, if an operating
/// system placed the pages and runs other work.
pub fn cache_sizes(steps: &[Step], shared: Option<Order>) -> Vec<(Estimate, Option<&'static str>)> {
    let (mut nearer, mut has_crept) = (0.0, false);
    let size = |(index, step): (usize, &Step)| {
        let mut seeming = step.size;
        if index > 0 {
            seeming.low = seeming.low.min(LEAST_OF_SEEMING * seeming.value);
            seeming.high = seeming.high.max(seeming.high / MARGINS[1] + FIRMWARE_BYTES);
        }
        // A cache that holds only what the one before it has dropped seems as large as both.
        let least = (seeming.low - nearer).max(seeming.low / 2.0);
        let is_as_it_seems = index == 1
            && holds_usual_size(seeming.low, step.size.high)
            && !holds_usual_size(least, seeming.low);
        let sharp = Estimate { low: if is_as_it_seems { seeming.low } else { least }, ..seeming };
        // Scattered pages fill some sets before others, so misses start early.
        let high =
            shared.map_or(sharp.high, |order| sharp.high.max(step.surely_past[order as usize]));
        let mut size = Estimate { high, ..sharp }.roundest();
        let is_sharp = step.size.high < SHARP * step.size.low;
        let is_crowded =
            steps.get(index + 1).is_some_and(|next| next.size.value < NEXT_SIZE * step.size.value);
        if index == 0 && is_sharp {
            size.value = sharp.roundest().value;
        }
        (nearer, has_crept) = (size.value, has_crept || step.creep > MOST_CREEP);
        let doubt = match () {
            _ if size.is_vague() || (is_crowded && !is_sharp) => {
                Some("its step is too soft to place")
            }
            _ if has_crept => {
                Some("the curve rises before it, so a nearer cache may have gone unseen")
            }
            _ if shared.is_some() && index > 1 => Some("other cores may be using part of it"),
            _ => None,
        };
        (size, doubt)
    };
    steps.iter().enumerate().map(size).collect()
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn the_roundest_number_in_a_range_is_its_value() {
        let value = |value, low, high| Estimate { value, low, high }.roundest().value;
        assert_eq!(value(50_000.0, 47_000.0, 52_000.0), 49_152.0);
        assert_eq!(value(290.0, 250.0, 300.0), 256.0);
        assert_eq!(value(16.2, 16.1, 16.4), 16.0);
        assert_eq!(value(8.1, 7.8, 16.5), 8.0);
    }

    #[test]
    fn noise_and_spikes_on_a_flat_curve_make_no_step() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..30 {
            let spike = random.usize(..20);
            let point = |index: usize| {
                let cost =
                    4.0 * (1.0 + 0.06 * random.f64()) * if index == spike { 5.0 } else { 1.0 };
                (1024.0 * 1.5f64.powi(index as i32), cost)
            };
            let points: Vec<_> = (0..20).map(point).collect();
            for order in [Order::Random, Order::Cyclic] {
                assert_eq!(
                    Staircase::fit(&points, order, 0.01).steps(|below, above| above > 1.15 * below),
                    []
                );
            }
        }
    }

    #[test]
    fn a_last_point_far_past_close_ones_is_no_spike() {
        let depths = [2.0, 4.0, 8.0, 9.0, 10.0, 11.0, 12.0, 15.0, 16.0, 32.0];
        let points = depths.map(|depth: f64| (depth, 1.0 + 2.0 * (1.0 - 8.0 / depth).max(0.0)));
        let steps = Staircase::fit(&points, Order::Cyclic, 0.01).steps(|_, _| true);
        let sizes = Vec::from_iter(steps.iter().map(|step| step.size.roundest()));
        assert_eq!(sizes, [Estimate::exactly(8.0)]);
    }

    #[test]
    fn a_steep_ramp_and_a_gentle_one_close_behind_are_told_apart() {
        let depths = [
            2, 3, 4, 6, 8, 12, 16, 24, 32, 34, 38, 40, 44, 48, 52, 54, 56, 58, 64, 84, 96, 128,
            192, 256,
        ];
        let points = depths.map(f64::from).map(|depth| {
            let missing = |size: f64| (1.0 - size / depth).max(0.0);
            (depth, 2.0 + 2.0 * (5.0 * missing(32.0)).min(1.0) + 8.0 * missing(50.0))
        });
        let staircase = Staircase::fit(&points, Order::Cyclic, 0.01);
        assert_eq!(Vec::from_iter(staircase.ramps.iter().map(|it| it.knee.round())), [32.0, 50.0]);
    }

    /// The curves are of gem5's caches, in KiB and cycles.
    #[test]
    fn a_cache_that_misses_early_when_it_is_just_full_keeps_its_size() {
        #[rustfmt::skip]
        let curves = [
            ([32.0, 512.0], vec![
                (2, 3.98), (4, 3.98), (8, 3.98), (16, 3.98), (30, 4.19), (31, 4.35), (32, 4.35), (34, 5.2), (36, 6.01),
                (38, 6.65), (40, 7.44), (48, 9.83), (50, 9.74), (64, 12.0), (128, 15.98), (256, 18.16), (464, 21.93),
                (496, 25.29), (512, 45.39), (576, 58.44), (608, 72.5), (704, 100.51), (736, 107.52), (768, 122.31),
                (960, 160.91), (1024, 175.51), (2048, 252.09),
            ]),
            ([32.0, 256.0], vec![
                (2, 3.98), (4, 3.98), (8, 3.98), (16, 3.98), (30, 4.41), (32, 4.57), (34, 5.38), (36, 6.41), (38, 6.93),
                (46, 8.98), (48, 9.83), (64, 12.14), (128, 15.96), (168, 17.19), (200, 17.96), (216, 18.71), (232, 19.97),
                (248, 25.56), (256, 43.16), (272, 42.35), (288, 51.08), (320, 68.92), (352, 93.64), (448, 138.9),
                (480, 153.01), (512, 166.17), (1024, 245.03),
            ]),
            ([12.0, 256.0], vec![
                (2, 3.98), (4, 3.98), (8, 3.98), (11, 4.15), (12, 4.22), (13, 5.43), (16, 7.91), (18, 9.46), (32, 14.01),
                (64, 16.81), (128, 18.42), (160, 18.75), (200, 19.72), (240, 26.47), (256, 49.24), (288, 64.89),
                (368, 112.34), (512, 174.77),
            ]),
        ];
        for (configured, points) in curves {
            let points = Vec::from_iter(
                points.into_iter().map(|(kib, cycles)| (1024.0 * f64::from(kib), cycles)),
            );
            let staircase = Staircase::fit(&points, Order::Random, 0.01);
            let sizes = cache_sizes(&staircase.cache_steps(), None);
            assert_eq!(sizes.len(), 2);
            for ((size, doubt), kib) in sizes.into_iter().zip(configured) {
                assert_eq!((size.value, doubt), (1024.0 * kib, None));
                assert!(size.low > 0.85 * size.value && size.high < 1.15 * size.value, "{size:?}");
            }
        }
    }

    #[test]
    fn a_second_caches_range_reaches_down_only_to_a_size_that_is_built() {
        let range = |first: f64, seeming: f64| {
            let point = |step: i32| {
                let kib = 4.0 * 1.1f64.powi(step);
                let missing = |size: f64| (1.0 - size / kib).max(0.0);
                (1024.0 * kib, 4.0 + 10.0 * missing(first) + 200.0 * missing(seeming))
            };
            let staircase =
                Staircase::fit(&Vec::from_iter((0..70).map(point)), Order::Random, 0.01);
            let size = cache_sizes(&staircase.cache_steps(), None)[1].0;
            size.low / 1024.0..size.high / 1024.0
        };
        assert!(range(32.0, 256.0).start > 230.0);
        assert!(range(32.0, 288.0).contains(&256.0));
        assert!(range(64.0, 320.0).contains(&256.0));
        assert!(range(64.0, 256.0).contains(&192.0));
    }

    /// A line of the file is a chip, a core, a program, the documented sizes in KiB, the first
    /// footprint in KiB, and nanoseconds for footprints that double.
    #[test]
    fn published_curves_give_the_documented_sizes_or_a_doubt() {
        let (mut curves, mut documented, mut found, mut wrong) = (0, 0, 0, Vec::new());
        let numbers = |text: &str| {
            Vec::from_iter(text.split_whitespace().map(|it| it.parse::<f64>().unwrap()))
        };
        for line in include_str!("../../data/published-curves.txt")
            .lines()
            .filter(|line| !line.starts_with('#'))
        {
            let [chip, core, program, sizes, first, times] =
                Vec::from_iter(line.split('|').map(str::trim))[..]
            else {
                panic!("{line}")
            };
            let footprints =
                std::iter::successors(Some(1024.0 * numbers(first)[0]), |bytes| Some(2.0 * bytes));
            let points: Vec<_> = footprints.zip(numbers(times)).collect();
            let order = if program == "ramlat" { Order::Cyclic } else { Order::Random };
            let read =
                cache_sizes(&Staircase::fit(&points, order, 0.01).cache_steps(), Some(order));
            let sizes = Vec::from_iter(numbers(sizes).iter().map(|kib| 1024.0 * kib));
            println!("{chip} {core} {program}, documented {sizes:?}:");
            for (level, (size, doubt)) in read.iter().enumerate() {
                println!(
                    "    {} ({} to {}) {}",
                    size.value,
                    size.low,
                    size.high,
                    doubt.unwrap_or_default()
                );
                // Points that double cannot tell 96 from 64, so only a power of two must be the very value.
                let is_right = sizes.get(level).is_some_and(|&it| {
                    (size.low..=size.high).contains(&it)
                        && (size.value == it || it.log2().fract() != 0.0)
                });
                found += usize::from(is_right && doubt.is_none());
                wrong.extend(
                    (!is_right && doubt.is_none())
                        .then(|| format!("{chip} {core} {program} L{}", level + 1)),
                );
            }
            (curves, documented) = (curves + 1, documented + sizes.len());
        }
        println!("{curves} curves, {documented} documented sizes, {found} found with no doubt");
        assert_eq!(wrong, [""; 0]);
        assert!(curves >= 10 && found >= 20, "doubting everything would be no analysis");
    }
}
