//! Experiments into a request, and its reply into outcomes.

use std::collections::BTreeSet;

use serde::Serialize;
use shared::handshake::Limits;
use shared::job::{self, BatchHeader, Code, Job, MOST_EVENTS, State, to_differences};
use shared::layout::{DATA_BYTES, can_fill, setup_offset};
use shared::linux::Surroundings;
use shared::report::{MOST_REPORT_BYTES, OVERFLOWED, REGISTER_BYTES, ReplyHeader, Report, Stop};
use shared::session::MOST_RECEIPT_BYTES;
use types::error::{Blame, Error, Result};
use types::experiment::{Experiment, Fill, InstructionSet};
use types::outcome::{Counts, Fault, Outcome, Place, Registers, Sample};

use super::{fault, trap, upload};
use crate::linux;

/// Deflate can grow what it cannot shrink, by less than this.
const DEFLATE_SLACK_BYTES: usize = 64;
const DEFLATE_LEVEL: u8 = 9;
/// A simulator receives this many bytes in less time than it takes to start inflating.
const MOST_STORED_BYTES: usize = 1024;

/// Packs the first experiments, and says how many. Only `countable` events are asked for.
pub fn encode(
    header: BatchHeader,
    experiments: &[&Experiment],
    countable: &BTreeSet<u16>,
    limits: Limits,
    is_simulated: bool,
) -> Result<(Vec<u8>, usize)> {
    let room = (limits.batch_bytes as usize).saturating_sub(DEFLATE_SLACK_BYTES);
    let mut batch = postcard::to_stdvec(&header).expect("a vector grows");
    let (mut count, mut reply_bytes) = (0, MOST_RECEIPT_BYTES + MOST_REPORT_BYTES);
    for experiment in experiments {
        let job = encode_job(experiment, countable, limits).and_then(|job| {
            if batch.len() + job.len() <= room {
                return Ok(job);
            }
            Err(too_large("to send", job.len(), room))
        });
        match job {
            Ok(job) => batch.extend(job),
            Err(error) if count == 0 => return Err(error),
            Err(_) => break,
        }
        count += 1;
        reply_bytes += usual_report_bytes(experiment);
        if reply_bytes > limits.reply_bytes as usize {
            break;
        }
    }
    let level = if is_simulated && batch.len() <= MOST_STORED_BYTES { 0 } else { DEFLATE_LEVEL };
    Ok((miniz_oxide::deflate::compress_to_vec(&batch, level), count))
}

/// Jobs whose reports do not fit the reply would cross the line for nothing.
fn usual_report_bytes(experiment: &Experiment) -> usize {
    16 + 6 * experiment.events.len() + usize::from(experiment.read_registers) * REGISTER_BYTES
}

fn too_large(purpose: &str, bytes: usize, room: usize) -> Error {
    Error::Input(format!("the code is too large {purpose}: {bytes} bytes, with room for {room}"))
}

fn encode_job(
    experiment: &Experiment,
    countable: &BTreeSet<u16>,
    limits: Limits,
) -> Result<Vec<u8>> {
    let Experiment { setup, reset, body, lengths, state, .. } = experiment;
    let [setup, reset, body, shorter, longer] =
        [setup, reset, body, &lengths[0].tail, &lengths[1].tail].map(|code| {
            let mut code = code.clone();
            to_differences(&mut code);
            code
        });
    let events: Vec<_> =
        experiment.events.iter().copied().filter(|event| countable.contains(event)).collect();
    let job = Job {
        state: State {
            isa: match state.isa {
                InstructionSet::A64 => job::InstructionSet::A64,
                InstructionSet::Csky => unreachable!("no target offers C-SKY"),
                InstructionSet::A32 => job::InstructionSet::A32,
                InstructionSet::T32 => job::InstructionSet::T32,
            },
            privileged: state.exception_level > 0,
            fpcr: state.fpcr,
            vector_bits: state.vector_bits,
            dit: state.dit,
            tagged_memory: state.tagged_memory,
        },
        repeats: experiment.repeats,
        read_registers: experiment.read_registers,
        events: events.as_slice().try_into().map_err(|_| {
            Error::Input(format!("at most {MOST_EVENTS} events can be counted together"))
        })?,
        fills: &encode_fills(&experiment.fills)?,
        mappings: experiment.mappings.as_slice().try_into().blame_input("too many mappings")?,
        regions: &upload::place(experiment, limits)?.iter().fold(Vec::new(), append),
        caching: match experiment {
            Experiment { is_probe: true, .. } => job::Caching::Untouched,
            Experiment { is_cold: true, .. } => job::Caching::Cold,
            _ => job::Caching::Warm,
        },
        copies: lengths.each_ref().map(|length| length.copies),
        tails: [Code(&shorter), Code(&longer)],
        setup: Code(&setup),
        reset: Code(&reset),
        body: Code(&body),
    };
    let bytes = job.code_bytes(0).max(job.code_bytes(1));
    let room = (limits.code_bytes as usize).saturating_sub(setup_offset(setup.len()));
    if bytes > room {
        return Err(too_large("to load", bytes, room));
    }
    Ok(postcard::to_stdvec(&job).expect("a vector grows"))
}

fn append(encoded: Vec<u8>, item: impl Serialize) -> Vec<u8> {
    postcard::to_extend(&item, encoded).expect("a vector grows")
}

fn encode_fills(fills: &[Fill]) -> Result<Vec<u8>> {
    fills.iter().try_fold(Vec::new(), |encoded, &Fill { offset, bytes, word }| {
        if !can_fill(offset, bytes) {
            return Err(Error::Input(format!("a fill ends past the {DATA_BYTES} bytes of data")));
        }
        Ok(append(encoded, job::Fill { offset, bytes, word }))
    })
}

pub struct Reply {
    pub header: ReplyHeader,
    pub outcomes: Vec<Outcome>,
    /// The region of the next experiment whose upload the firmware lacks.
    pub lacking: Option<usize>,
}

/// `None` unless the reply answers the first one or more of `experiments`.
pub fn decode(
    reply: &[u8],
    experiments: &[&Experiment],
    countable: &BTreeSet<u16>,
) -> Option<Reply> {
    let (header, mut reports) = postcard::take_from_bytes(reply).ok()?;
    let mut outcomes = Vec::new();
    while outcomes.is_empty() || !reports.is_empty() {
        let report;
        (report, reports) = Report::decode(reports)?;
        let experiment = experiments.get(outcomes.len())?;
        if let Report::Stopped { stop: Stop::Lacks { region }, .. } = report {
            return Some(Reply { header, outcomes, lacking: Some(region.into()) });
        }
        outcomes.push(outcome(report, experiment, countable)?);
    }
    Some(Reply { header, outcomes, lacking: None })
}

fn outcome(report: Report, experiment: &Experiment, countable: &BTreeSet<u16>) -> Option<Outcome> {
    match report {
        Report::Counted { shorter, growth, registers, checksums } => {
            let longer: Vec<_> = shorter
                .iter()
                .zip(growth)
                .map(|(base, more)| base.wrapping_add_signed(more))
                .collect();
            let sample = |figures| sample(figures, experiment, countable);
            let samples = [sample(&shorter)?, sample(&longer)?];
            Some(Outcome::Counted(Counts {
                registers: decode_registers(registers),
                checksums: checksums.to_vec(),
                ..Counts::of(samples)
            }))
        }
        Report::Stopped { stop: Stop::Timeout, .. } => Some(Outcome::Timeout),
        Report::Stopped { stop: Stop::Disturbed, .. } => Some(Outcome::Disturbed),
        Report::Stopped { stop: Stop::Unsupported(want), .. } => {
            Some(Outcome::Unsupported(linux::describe_want(want).to_owned()))
        }
        Report::Stopped { length, stop: Stop::Exception(exception) } => {
            let length = experiment.lengths.get(usize::from(length))?;
            Some(Outcome::Fault(fault::decode(exception, experiment, length)))
        }
        Report::Stopped { length, stop: Stop::Trap(trap) } => {
            let length = experiment.lengths.get(usize::from(length))?;
            Some(Outcome::Fault(trap::decode(trap, experiment, length)))
        }
        Report::Stopped { stop: Stop::Spoilt, .. } => Some(Outcome::Fault(Fault {
            cause: "overrun: it wrote far outside its buffers, or needs more stack than there is"
                .to_owned(),
            undefined: false,
            address: None,
            place: Place::Unknown,
        })),
        Report::Stopped { stop: Stop::OutOfBounds | Stop::Lacks { .. }, .. } => None,
    }
}

fn sample(figures: &[u64], experiment: &Experiment, countable: &BTreeSet<u16>) -> Option<Sample> {
    let (&[cycles, spread], counts) = figures.split_first_chunk()?;
    let mut counts = counts.iter().copied();
    let events = experiment.events.iter().map(|event| match countable.contains(event) {
        true => counts.next().map(|count| Some(count).filter(|&count| count != OVERFLOWED)),
        false => Some(None),
    });
    let events = events.collect::<Option<_>>()?;
    let surroundings =
        counts.next().zip(counts.next()).map(|(pace, step)| Surroundings { pace, step });
    Some(Sample { cycles, spread, repeats: experiment.repeats.max(1), events, surroundings })
}

fn decode_registers(bytes: &[u8]) -> Option<Registers> {
    let (general, vector) = bytes.split_at_checked(32 * 8)?;
    Some(Registers {
        general: general.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect(),
        vector: vector.as_chunks().0.iter().copied().map(u128::from_le_bytes).collect(),
    })
}
