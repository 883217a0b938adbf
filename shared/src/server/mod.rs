//! The firmware's request loop, apart from the hardware that it drives.

#[cfg(test)]
mod tests;

use miniz_oxide::inflate::decompress_slice_iter_to_slice;
use serde::Serialize;

use crate::frame::{Frame, Kind, Receiver, encoded_bytes};
use crate::handshake::{CoreIdentity, Greeting};
use crate::job::{BatchHeader, Job, MOST_EVENTS};
use crate::linux::Surroundings;
use crate::region::{Arena, CHECKSUM, MOST_CHECKSUMS, Piece, Role};
use crate::repeats::Repeats;
use crate::report::{Figures, MOST_REPORT_BYTES, ReplyHeader, Report, Stop};
use crate::session::{Claim, Claimed, MOST_RECEIPT_BYTES, Nonce, Receipt, Ticket};
use crate::update::Update;

pub trait Machine {
    fn send(&mut self, bytes: &[u8]);

    /// Called for each host that connects. To move to the `core` that it asks for, the firmware
    /// starts afresh there, and the host calls again.
    fn introduce(&mut self, core: Option<u16>) -> (Greeting, CoreIdentity);

    /// The first `name` that was given since the board was reset, on whichever core.
    fn name_boot(&mut self, name: Nonce) -> Nonce;

    fn microseconds(&self) -> u64;

    fn clock_khz(&mut self) -> Option<u32>;

    /// How many events one run can count.
    fn counters(&self) -> usize;

    /// Takes on the job's run state, and clears what earlier jobs left in memory.
    fn prepare(&mut self, job: &Job) -> Result<(), Stop>;

    /// Makes one length of the job ready to execute.
    fn load(&mut self, job: &Job, length: usize) -> Result<(), Stop>;

    fn select_events(&mut self, events: &[u16]);

    /// Writes the fills and the regions of data, and runs the loaded code once. Gives its cycles, and a count for each
    /// selected event.
    fn run(&mut self, job: &Job, timeout_us: u32, counts: &mut [u64]) -> Result<u64, Stop>;

    /// Takes the job's lines out of the caches, where the next probe would count them.
    fn finish(&mut self, _: &Job) {}

    /// Of the last run, on a machine that is shared.
    fn surroundings(&self) -> Option<Surroundings> {
        None
    }

    /// The registers as the last run left them.
    fn registers(&self) -> &[u8];

    /// Asked for only when a job or an upload needs it.
    fn arena(&mut self) -> Arena<'_>;

    /// Where a new image is put aside. Empty if it cannot replace itself, as in flash or under Linux.
    fn staging(&mut self) -> &mut [u8] {
        &mut []
    }

    /// Boots the first `bytes` that were put aside.
    fn install(&mut self, _bytes: usize) {}
}

/// The memory that [`Server::new`] needs for batches and replies of these sizes.
pub const fn memory_bytes(batch_bytes: usize, reply_bytes: usize) -> usize {
    encoded_bytes(MOST_RECEIPT_BYTES + batch_bytes)
        + batch_bytes
        + reply_bytes
        + encoded_bytes(reply_bytes)
}

pub struct Server<'a> {
    receiver: Receiver<&'a mut [u8]>,
    batch: &'a mut [u8],
    reply: &'a mut [u8],
    /// The reply as it goes on the line.
    line: &'a mut [u8],
    /// The last batch's ticket, and how much of `line` answers it.
    answered: Option<(Ticket, usize)>,
    /// Of the host that claimed the board last.
    session: Option<Nonce>,
}

impl<'a> Server<'a> {
    /// # Panics
    /// If `memory` is shorter than [`memory_bytes`] asks, or a reply could not hold one report.
    pub fn new(memory: &'a mut [u8], batch_bytes: usize, reply_bytes: usize) -> Self {
        assert!(reply_bytes >= MOST_RECEIPT_BYTES + size_of::<ReplyHeader>() + MOST_REPORT_BYTES);
        let (request, memory) =
            memory.split_at_mut(encoded_bytes(MOST_RECEIPT_BYTES + batch_bytes));
        let (batch, memory) = memory.split_at_mut(batch_bytes);
        let (reply, memory) = memory.split_at_mut(reply_bytes);
        let line = &mut memory[..encoded_bytes(reply_bytes)];
        Server {
            receiver: Receiver::new(request),
            batch,
            reply,
            line,
            answered: None,
            session: None,
        }
    }

    /// Takes one byte from the host, and serves the request if that completes one.
    pub fn feed(&mut self, byte: u8, machine: &mut impl Machine) {
        let Some(received) = self.receiver.feed(byte) else { return };
        let Ok(Frame { kind, sequence, payload }) = received else {
            return signal(machine, Kind::Rejected, 0);
        };
        match kind {
            Kind::Hello => {
                let (greeting, _) = machine.introduce(postcard::from_bytes(payload).ok());
                self.answer(machine, Kind::Greeting, sequence, &greeting);
            }
            Kind::Claim => {
                let Ok(Claim { session, core }) = postcard::from_bytes(payload) else {
                    return signal(machine, Kind::Rejected, sequence);
                };
                self.session = Some(session);
                let (greeting, identity) = machine.introduce(core);
                let claimed =
                    Claimed { session, boot: machine.name_boot(session), greeting, identity };
                self.answer(machine, Kind::Claimed, sequence, &claimed);
            }
            Kind::Batch => {
                let Ok((ticket, jobs)) = postcard::take_from_bytes::<Ticket>(payload) else {
                    return signal(machine, Kind::Rejected, sequence);
                };
                match (self.session, self.answered) {
                    // The host has missed a reset, and this may not be the core that it chose.
                    (None, _) => signal(machine, Kind::Booted, 0),
                    (Some(owner), _) if owner != ticket.session => {
                        self.answer(machine, Kind::Taken, sequence, &ticket)
                    }
                    (_, Some((last, bytes))) if last == ticket => machine.send(&self.line[..bytes]),
                    _ => {
                        let reports = inflate(jobs, self.batch).and_then(|batch| {
                            run_batch(machine, sequence, ticket.receipt(jobs), batch, self.reply)
                        });
                        let Some(payload) = reports else {
                            return signal(machine, Kind::Rejected, sequence);
                        };
                        let line =
                            Frame { kind: Kind::Reports, sequence, payload }.encode(self.line);
                        self.answered = Some((ticket, line.len()));
                        machine.send(line);
                    }
                }
            }
            Kind::Update => {
                let update = postcard::from_bytes::<Update>(payload).ok();
                let taken = update.filter(|update| update.apply(machine.staging()));
                give_verdict(machine, sequence, taken.is_some());
                if let Some(Update::Install { bytes, .. }) = taken {
                    machine.install(bytes as usize);
                }
            }
            Kind::Upload => {
                let piece = postcard::from_bytes::<Piece>(payload).ok();
                let taken = piece.and_then(|Piece { offset, deflated }| {
                    let bytes = inflate(deflated, self.batch)?;
                    let place = machine
                        .arena()
                        .memory
                        .get_mut(offset as usize..)?
                        .get_mut(..bytes.len())?;
                    place.copy_from_slice(bytes);
                    Some(())
                });
                give_verdict(machine, sequence, taken.is_some());
            }
            // Our own frames, echoed: to answer them would never end.
            _ => {}
        }
    }

    fn answer(
        &mut self,
        machine: &mut impl Machine,
        kind: Kind,
        sequence: u8,
        message: &impl Serialize,
    ) {
        self.answered = None;
        let payload = postcard::to_slice(message, self.reply).expect("it is smaller than a report");
        machine.send(Frame { kind, sequence, payload }.encode(self.line));
    }
}

/// Sends a frame that has no payload.
pub fn signal(machine: &mut impl Machine, kind: Kind, sequence: u8) {
    machine.send(Frame { kind, sequence, payload: &[] }.encode(&mut [0; encoded_bytes(0)]));
}

fn give_verdict(machine: &mut impl Machine, sequence: u8, is_taken: bool) {
    let verdict = Frame { kind: Kind::Verdict, sequence, payload: &[is_taken.into()] };
    machine.send(verdict.encode(&mut [0; encoded_bytes(1)]));
}

fn inflate<'a>(deflated: &[u8], room: &'a mut [u8]) -> Option<&'a [u8]> {
    let bytes = match deflated {
        // One block that is stored as it is. Setting up to inflate takes a simulator seconds.
        [1, _, _, _, _, stored @ ..] => {
            room.get_mut(..stored.len())?.copy_from_slice(stored);
            stored.len()
        }
        _ => decompress_slice_iter_to_slice(room, [deflated].into_iter(), false, true).ok()?,
    };
    Some(&room[..bytes])
}

/// Runs jobs until they or the room for reports run out. `None` if the batch is malformed.
fn run_batch<'a>(
    machine: &mut impl Machine,
    sequence: u8,
    receipt: Receipt,
    batch: &[u8],
    reply: &'a mut [u8],
) -> Option<&'a [u8]> {
    let (BatchHeader { timeout_us, measure_clock }, mut jobs) =
        postcard::take_from_bytes(batch).ok()?;
    let clock_khz = measure_clock.then(|| machine.clock_khz()).flatten();
    let mut used = postcard::to_slice(&(receipt, ReplyHeader { clock_khz }), reply).ok()?.len();
    let last_heard_us = machine.microseconds();
    let repeats = Repeats::default();
    let mut runner = Runner { machine, sequence, timeout_us, last_heard_us, repeats };
    while !jobs.is_empty() && reply.len() - used >= MOST_REPORT_BYTES {
        let job;
        (job, jobs) = postcard::take_from_bytes(jobs).ok()?;
        let report = runner.report(&job);
        used += report.encode(&mut reply[used..])?;
        // A batch of endless loops would otherwise leave the line unread for minutes.
        if matches!(
            report,
            Report::Stopped { stop: Stop::Timeout | Stop::Disturbed | Stop::Lacks { .. }, .. }
        ) {
            break;
        }
    }
    Some(&reply[..used])
}

/// A disturbed run is started this often at most, and for no longer than this many timeouts.
const MOST_ATTEMPTS: usize = 200;
const MOST_TIMEOUTS: u64 = 4;

type Counts = heapless::Vec<u64, MOST_EVENTS>;

struct Runner<'a, M> {
    machine: &'a mut M,
    sequence: u8,
    timeout_us: u32,
    /// When the host last had a sign of life.
    last_heard_us: u64,
    repeats: Repeats<(Counts, Option<Surroundings>)>,
}

impl<M: Machine> Runner<'_, M> {
    fn report(&mut self, job: &Job) -> Report<'_> {
        if let Some(region) = job.regions().position(|region| self.machine.arena().lacks(&region)) {
            return Report::Stopped { length: 0, stop: Stop::Lacks { region: region as u16 } };
        }
        let shorter = match self.machine.prepare(job).and_then(|()| self.measure(job, 0)) {
            Ok(figures) => figures,
            Err(stop) => return Report::Stopped { length: 0, stop },
        };
        let longer = match self.measure(job, 1) {
            Ok(figures) => figures,
            Err(stop) => return Report::Stopped { length: 1, stop },
        };
        self.machine.finish(job);
        if job.regions().any(|region| self.machine.arena().lacks(&region)) {
            return Report::Stopped { length: 1, stop: Stop::Spoilt };
        }
        let growth = longer.iter().zip(&shorter).map(|(l, s)| l.wrapping_sub(*s) as i64).collect();
        let outputs =
            job.regions().filter(|region| region.role == Role::Output).take(MOST_CHECKSUMS);
        let checksum =
            |region| CHECKSUM.checksum(self.machine.arena().bytes(&region).unwrap_or_default());
        let checksums = outputs.map(checksum).collect();
        let registers = if job.read_registers { self.machine.registers() } else { &[] };
        Report::Counted { shorter, growth, registers, checksums }
    }

    /// Times one length, in as many passes as its events need. The fastest pass gives the cycles.
    fn measure(&mut self, job: &Job, length: usize) -> Result<Figures, Stop> {
        self.machine.load(job, length)?;
        let mut figures = Figures::from_iter([u64::MAX, 0]);
        let mut surroundings = None;
        let passes = job.events.chunks(self.machine.counters().max(1));
        for events in passes.chain(job.events.is_empty().then_some(&[][..])) {
            self.machine.select_events(events);
            if job.has_warm_up() {
                self.run(job, events)?;
            }
            for _ in 0..job.repeats.max(1) {
                let (cycles, counts) = self.run(job, events)?;
                self.repeats.push(cycles, (counts, self.machine.surroundings()));
            }
            let fastest = self.repeats.take().expect("there was a repeat");
            let (counts, seen) = fastest.events;
            if fastest.cycles < figures[0] {
                figures[..2].copy_from_slice(&[fastest.cycles, fastest.spread]);
                surroundings = seen;
            }
            figures.extend(counts);
        }
        figures.extend(surroundings.into_iter().flat_map(|it| [it.pace, it.step]));
        Ok(figures)
    }

    fn run(&mut self, job: &Job, events: &[u16]) -> Result<(u64, Counts), Stop> {
        let mut counts: Counts = events.iter().map(|_| 0).collect();
        let (first_us, mut ending) = (self.machine.microseconds(), Err(Stop::Disturbed));
        let mut now_us = first_us;
        for _ in 0..MOST_ATTEMPTS {
            if now_us.wrapping_sub(self.last_heard_us) > u64::from(self.timeout_us / 2) {
                signal(self.machine, Kind::Busy, self.sequence);
                self.last_heard_us = self.machine.microseconds();
            }
            ending = self.machine.run(job, self.timeout_us, &mut counts);
            if ending != Err(Stop::Disturbed) {
                break;
            }
            now_us = self.machine.microseconds();
            if now_us.wrapping_sub(first_us) > MOST_TIMEOUTS * u64::from(self.timeout_us) {
                break;
            }
        }
        // The repeats so far must not be taken for the next job's.
        ending.map(|cycles| (cycles, counts)).inspect_err(|_| drop(self.repeats.take()))
    }
}
