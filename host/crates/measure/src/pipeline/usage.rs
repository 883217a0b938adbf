//! What an instruction asks of the core, and the time that a mix of such demands must take.

/// A set of pipes, one bit each.
pub type Pipes = u32;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usage {
    pub slots: u32,
    /// Cycles of work for any pipe of each set, in the order of the sets.
    pub uses: Vec<(Pipes, u32)>,
}

impl Usage {
    /// The same, but with `cycles` on `pipes`, which may be none.
    pub fn with(&self, pipes: Pipes, cycles: u32) -> Usage {
        let others = self.uses.iter().copied().filter(|used| used.0 != pipes);
        let mut uses: Vec<_> = others.chain((cycles > 0).then_some((pipes, cycles))).collect();
        uses.sort_unstable();
        Usage { slots: self.slots, uses }
    }
}

/// The slots that every instruction passes through.
#[derive(Debug, Clone, Copy)]
pub struct Issue {
    pub width: u32,
    /// Whether an instruction of several slots can start in a cycle that has too few left.
    pub splits: bool,
}

impl Issue {
    /// The cycles that a round takes, given each form's slots and its count.
    pub fn cycles(self, mix: &[(u32, u32)]) -> f64 {
        let Issue { width, splits } = self;
        if splits {
            let slots: u32 = mix.iter().map(|(slots, count)| slots * count).sum();
            return f64::from(slots) / f64::from(width);
        }
        let order = interleaved(mix.iter().map(|&(_, count)| count));
        let advance = |at: u32, &placement: &usize| {
            let fits = at % width + mix[placement].0 <= width;
            mix[placement].0 + if fits { at } else { at.next_multiple_of(width) }
        };
        // Rounds repeat from the first that starts in the same slot as an earlier one.
        let mut starts = vec![0];
        loop {
            let next = order.iter().fold(starts[starts.len() - 1], advance);
            if let Some(same) = starts.iter().position(|start| start % width == next % width) {
                let rounds = (starts.len() - same) as f64;
                return f64::from(next - starts[same]) / f64::from(width) / rounds;
            }
            starts.push(next);
        }
    }
}

/// The order of one round, with each form's instructions spread evenly over it.
pub fn interleaved(counts: impl Iterator<Item = u32>) -> Vec<usize> {
    let places = counts.enumerate().flat_map(|(placement, count)| {
        (0..count).map(move |turn| ((f64::from(turn) + 0.5) / f64::from(count), placement))
    });
    let mut places: Vec<_> = places.collect();
    places.sort_by(|a, b| a.0.total_cmp(&b.0));
    places.into_iter().map(|(_, placement)| placement).collect()
}

/// The cycles that the pipes take over a round if its work is shared out as well as it can be.
/// By Hall's theorem, that is set by the pipes with the most work that can go nowhere else.
pub fn pipe_cycles(mix: &[(&Usage, u32)]) -> f64 {
    let mut loads: Vec<(Pipes, u32)> = Vec::new();
    for &(usage, count) in mix {
        for &(pipes, cycles) in &usage.uses {
            match loads.iter_mut().find(|load| load.0 == pipes) {
                Some(load) => load.1 += cycles * count,
                None => loads.push((pipes, cycles * count)),
            }
        }
    }
    busiest(&loads, 0, 0)
}

/// The most work for each pipe, over every choice of `loads` to add to `work` on `pipes`.
fn busiest(loads: &[(Pipes, u32)], pipes: Pipes, work: u32) -> f64 {
    match loads {
        [] => f64::from(work) / f64::from(pipes.count_ones().max(1)),
        [(more, cycles), rest @ ..] => {
            busiest(rest, pipes, work).max(busiest(rest, pipes | more, work + cycles))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_busiest_pipes_set_the_pace() {
        let on = |pipes, cycles| Usage { slots: 1, uses: vec![(pipes, cycles)] };
        let (add, multiply, load) = (on(0b011, 1), on(0b001, 2), on(0b100, 1));
        assert_eq!(pipe_cycles(&[(&add, 1), (&multiply, 1)]), 2.0);
        assert_eq!(pipe_cycles(&[(&add, 4), (&multiply, 1)]), 3.0);
        assert_eq!(pipe_cycles(&[(&add, 2), (&load, 1)]), 1.0);
    }

    #[test]
    fn slots_go_to_waste_unless_instructions_split() {
        let cycles = |splits, mix| Issue { width: 3, splits }.cycles(mix);
        assert_eq!([cycles(true, &[(2, 3)]), cycles(false, &[(2, 3)])], [2.0, 3.0]);
        assert_eq!(cycles(false, &[(2, 1), (1, 1)]), 1.0);
        assert_eq!(cycles(false, &[(4, 1), (1, 1)]), 2.0);
        assert_eq!(cycles(false, &[(1, 2)]), 2.0 / 3.0);
    }

    #[test]
    fn a_round_spreads_each_form_evenly() {
        assert_eq!(interleaved([4, 2].into_iter()), [0, 1, 0, 0, 1, 0]);
    }
}
