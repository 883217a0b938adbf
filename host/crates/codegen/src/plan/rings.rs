//! Giving each operand a ring of registers, of which successive instructions take the next.

use types::form::{Access, File, Operand};

use crate::isa::Goal;
use crate::program::{Closing, CodeTemplate, ProgramBuilder};

/// Every ring's size divides this, so a body of this many links ends where it began.
const MOST_LINKS: usize = 24;
/// Hides write-after-write stalls on an in-order core.
const OUTPUT_RING: usize = 8;
/// Keeps an accumulator off the critical path of a chain.
const ACCUMULATOR_RING: usize = 4;
/// Left free in each large register file, for helpers' constants.
const SPARE_REGISTERS: usize = 2;

/// One ring for each operand.
pub struct Rings(Vec<Vec<u8>>);

/// Operands that share a ring: one, or the two ends of a chain.
struct Group {
    members: Vec<usize>,
    wanted: usize,
    ring: Vec<u8>,
}

impl Rings {
    pub fn allocate(
        builder: &mut ProgramBuilder,
        operands: &[Operand],
        goal: Goal,
        template: &CodeTemplate,
    ) -> Result<Rings, String> {
        let mut groups = groups(operands, goal, template);
        groups.sort_by_key(|group| {
            group.members.iter().map(|&index| operands[index].choices().count()).min()
        });
        // Turn by turn, so that no large ring starves another operand.
        for turn in 0..MOST_LINKS {
            for group in
                groups.iter_mut().filter(|group| group.ring.len() == turn && turn < group.wanted)
            {
                let members: Vec<_> = group.members.iter().map(|&index| &operands[index]).collect();
                let is_needed = turn < members.len();
                match take_one(builder, &members, group.ring.last().copied(), is_needed) {
                    Some(first) => group.ring.push(first),
                    None if is_needed => {
                        return Err("no register suits both ends of its chain".to_owned());
                    }
                    None => {}
                }
            }
        }
        let mut rings = vec![Vec::new(); operands.len()];
        for Group { members, mut ring, .. } in groups {
            while !MOST_LINKS.is_multiple_of(ring.len()) {
                ring.pop();
            }
            // What one link writes, the next reads.
            for index in members {
                rings[index] = ring.clone();
                ring.rotate_left(1);
            }
        }
        Ok(Rings(rings))
    }

    pub fn of(&self, operand: usize) -> &[u8] {
        &self.0[operand]
    }

    /// The fewest links after which every ring is back at its start.
    pub fn links(&self) -> usize {
        let closes = |links: &usize| self.0.iter().all(|ring| links.is_multiple_of(ring.len()));
        (1..MOST_LINKS).find(closes).unwrap_or(MOST_LINKS)
    }

    /// Each operand's register in one link.
    pub fn registers(&self, link: usize) -> Vec<u8> {
        self.0.iter().map(|ring| ring[link % ring.len()]).collect()
    }
}

fn groups(operands: &[Operand], goal: Goal, template: &CodeTemplate) -> Vec<Group> {
    let shared = match goal {
        Goal::Latency { from, to } if from != to && template.closing == Closing::Direct => {
            Some((from, to))
        }
        _ => None,
    };
    let group = |(index, operand): (usize, &Operand)| {
        let (members, wanted) = match (shared, goal, operand.access) {
            (Some((from, _)), ..) if index == from => return None,
            (Some((from, to)), _, Access::ReadWrite) if index == to => {
                (vec![from, to], ACCUMULATOR_RING)
            }
            // A Cortex-A57 forwards an accumulator only within a pipe, which the register's parity picks.
            (Some((from, to)), ..)
                if index == to && operands[from].name == "Ra" && operand.file == File::Vector =>
            {
                (vec![from, to], 1)
            }
            // Two registers, for a core may treat `op x0, x0` as an idiom.
            (Some((from, to)), ..) if index == to => (vec![from, to], 2),
            (_, Goal::Throughput, Access::ReadWrite) => (vec![index], MOST_LINKS),
            (_, Goal::Throughput, Access::Write) => (vec![index], OUTPUT_RING),
            (_, Goal::Throughput, _) if template.values[index].step != 0 => {
                (vec![index], template.values[index].period.map_or(MOST_LINKS, usize::from))
            }
            (_, _, Access::ReadWrite)
                if goal.input() != Some(index) && operand.file != File::Matrix =>
            {
                (vec![index], ACCUMULATOR_RING)
            }
            _ => (vec![index], 1),
        };
        Some(Group { members, wanted, ring: Vec::new() })
    };
    operands.iter().enumerate().filter_map(group).collect()
}

/// Takes the first register, with the rest of its tuple, that all `members` accept.
fn take_one(
    builder: &mut ProgramBuilder,
    members: &[&Operand],
    previous: Option<u8>,
    is_needed: bool,
) -> Option<u8> {
    let file = members[0].file;
    let free = builder.free(file);
    let covered = |first: u8| members.iter().flat_map(move |operand| operand.span(first));
    let suits = |&first: &u8| {
        members.iter().all(|operand| operand.accepts(first))
            && covered(first).all(|number| free.contains(&number))
    };
    // Odd and even by turns, for a Cortex-A57 gives each to one of its two pipes.
    let size = members[0].span(0).count() as u8;
    let is_paired = file == File::Vector && members.len() == 1 && size <= 2;
    let alternates = |first: &u8| {
        previous.is_none_or(|previous| !is_paired || first / size % 2 != previous / size % 2)
    };
    let mut suitable = free.iter().copied().filter(suits);
    let first = suitable.clone().find(alternates).or_else(|| suitable.next())?;
    let is_large = matches!(file, File::General | File::Vector | File::Predicate);
    if is_large && !is_needed && free.len() < members[0].span(first).count() + SPARE_REGISTERS {
        return None;
    }
    builder.claim(file, covered(first));
    Some(first)
}
