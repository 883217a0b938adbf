//! The request loop on a machine made of counters.

use miniz_oxide::deflate::compress_to_vec;

use super::*;
use crate::job::{Code, State};

const BATCH_BYTES: usize = 4096;
const TICKET: Ticket = Ticket { session: *b"first in", number: 1 };

/// Each run takes one cycle less than the last, and counts each event as its own number.
#[derive(Default)]
struct Fake {
    sent: Vec<u8>,
    runs: u64,
    events: Vec<u16>,
    staging: [u8; 8],
    installed: Option<usize>,
    boot: Option<Nonce>,
}

impl Machine for Fake {
    fn send(&mut self, bytes: &[u8]) {
        self.sent.extend(bytes);
    }

    fn introduce(&mut self, core: Option<u16>) -> (Greeting, CoreIdentity) {
        let identity = CoreIdentity { core: core.unwrap_or(0), ..CoreIdentity::default() };
        (Greeting { protocol_version: 300, build_id: *b"abcdefgh" }, identity)
    }

    fn name_boot(&mut self, name: Nonce) -> Nonce {
        *self.boot.get_or_insert(name)
    }

    fn microseconds(&self) -> u64 {
        self.runs
    }

    fn clock_khz(&mut self) -> Option<u32> {
        None
    }

    fn counters(&self) -> usize {
        2
    }

    fn prepare(&mut self, job: &Job) -> Result<(), Stop> {
        job.fills().all(|fill| fill.bytes < 100).then_some(()).ok_or(Stop::OutOfBounds)
    }

    fn load(&mut self, job: &Job, length: usize) -> Result<(), Stop> {
        let mut code = [0; 256];
        job.write_code(length, code.get_mut(..job.code_bytes(length)).ok_or(Stop::OutOfBounds)?);
        Ok(())
    }

    fn select_events(&mut self, events: &[u16]) {
        self.events = events.to_vec();
    }

    fn run(&mut self, _: &Job, _: u32, counts: &mut [u64]) -> Result<u64, Stop> {
        self.runs += 1;
        counts.iter_mut().zip(&self.events).for_each(|(count, &event)| *count = event.into());
        Ok(1000u64.saturating_sub(self.runs))
    }

    fn registers(&self) -> &[u8] {
        &[]
    }

    fn arena(&mut self) -> Arena<'_> {
        Arena { address: 0, memory: &mut self.staging }
    }

    fn staging(&mut self) -> &mut [u8] {
        &mut self.staging
    }

    fn install(&mut self, bytes: usize) {
        self.installed = Some(bytes);
    }
}

fn fresh_server() -> Server<'static> {
    Server::new(vec![0; memory_bytes(BATCH_BYTES, BATCH_BYTES)].leak(), BATCH_BYTES, BATCH_BYTES)
}

fn server() -> Server<'static> {
    Server { session: Some(TICKET.session), ..fresh_server() }
}

/// The kind and payload of each frame that comes back.
fn ask(server: &mut Server, fake: &mut Fake, request: Frame) -> Vec<(Kind, Vec<u8>)> {
    for &byte in request.encode(&mut vec![0; encoded_bytes(request.payload.len())]) {
        server.feed(byte, fake);
    }
    let mut receiver = Receiver::new([0; 2 * BATCH_BYTES]);
    let feed = |byte| receiver.feed(byte).map(Result::unwrap).map(|f| (f.kind, f.payload.to_vec()));
    fake.sent.drain(..).filter_map(feed).collect()
}

fn encoded(message: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_slice(message, &mut [0; 256]).unwrap().to_vec()
}

fn batch(timeout_us: u32) -> Vec<u8> {
    let job = Job {
        mappings: heapless::Vec::new(),
        state: State::default(),
        repeats: 3,
        read_registers: false,
        events: [7, 8, 9].into(),
        fills: &[0, 8, 1],
        regions: &[],
        caching: crate::job::Caching::Warm,
        copies: [2, 4],
        tails: [Code(b"tail"); 2],
        setup: Code(b"setup"),
        reset: Code(b""),
        body: Code(b"body"),
    };
    encoded(&(BatchHeader { timeout_us, measure_clock: false }, job))
}

fn under(ticket: Ticket, jobs: &[u8]) -> Vec<u8> {
    [&encoded(&ticket), jobs].concat()
}

#[test]
fn a_batch_runs_once_however_often_it_arrives() {
    let (server, fake) = (&mut server(), &mut Fake::default());
    let jobs = compress_to_vec(&batch(999), 6);
    let request = Frame { kind: Kind::Batch, sequence: 5, payload: &under(TICKET, &jobs) };
    // Two passes of a warm-up and three repeats, at each length.
    let report: &[(u64, i64)] = &[(992, -8), (1, 0), (7, 0), (8, 0), (9, 0)];
    let reply = [(
        Kind::Reports,
        encoded(&(TICKET.receipt(&jobs), ReplyHeader { clock_khz: None }, report)),
    )];
    assert_eq!([ask(server, fake, request), ask(server, fake, request)], [reply.clone(), reply]);
    assert_eq!(fake.runs, 16);

    ask(server, fake, Frame { payload: &under(Ticket { number: 2, ..TICKET }, &jobs), ..request });
    assert_eq!(fake.runs, 32, "the sequence number is not what tells batches apart");
    let greeting = ask(server, fake, Frame { kind: Kind::Hello, sequence: 4, payload: &[] });
    assert_eq!(greeting[0].1, b"\xac\x02abcdefgh", "the greeting's layout is fixed");
}

#[test]
fn the_last_host_to_claim_has_the_board_and_the_first_names_the_boot() {
    let (server, fake) = (&mut fresh_server(), &mut Fake::default());
    for session in [TICKET.session, *b"intruder"] {
        let payload = &encoded(&Claim { session, core: Some(3) });
        let answer = ask(server, fake, Frame { kind: Kind::Claim, sequence: 1, payload });
        let claimed: Claimed = postcard::from_bytes(&answer[0].1).unwrap();
        assert_eq!(
            (claimed.session, claimed.boot, claimed.identity.core),
            (session, TICKET.session, 3)
        );
    }
    let payload = &under(TICKET, &compress_to_vec(&batch(999), 6));
    let answer = ask(server, fake, Frame { kind: Kind::Batch, sequence: 2, payload });
    assert_eq!((answer, fake.runs), (vec![(Kind::Taken, encoded(&TICKET))], 0));
}

#[test]
fn a_reminder_is_answered_by_what_became_of_its_batch() {
    let (server, fake) = (&mut fresh_server(), &mut Fake::default());
    let mut answer = |kind, payload| ask(server, fake, Frame { kind, sequence: 5, payload })[0].0;
    let (request, reminder) = (under(TICKET, &compress_to_vec(&batch(999), 6)), encoded(&TICKET));
    let claim = encoded(&Claim { session: TICKET.session, core: None });
    assert_eq!(answer(Kind::Batch, &request), Kind::Booted);
    assert_eq!(answer(Kind::Claim, &claim), Kind::Claimed);
    assert_eq!(answer(Kind::Batch, &reminder), Kind::Rejected);
    assert_eq!(
        [&request, &reminder].map(|payload| answer(Kind::Batch, payload)),
        [Kind::Reports; 2]
    );
}

#[test]
fn a_long_batch_gives_signs_of_life() {
    let request = Frame {
        kind: Kind::Batch,
        sequence: 5,
        payload: &under(TICKET, &compress_to_vec(&batch(10), 6)),
    };
    let frames = ask(&mut server(), &mut Fake::default(), request);
    let kinds: Vec<_> = frames.iter().map(|frame| frame.0).collect();
    assert_eq!(kinds, [Kind::Busy, Kind::Busy, Kind::Reports]);
}

#[test]
fn only_a_whole_image_is_installed() {
    let (server, fake) = (&mut server(), &mut Fake::default());
    for (update, bytes, taken, installed) in [
        (Update::Stage { offset: 0, bytes: b"new" }, &b"\0\0\x03new"[..], 1, None),
        (Update::Stage { offset: 7, bytes: b"er" }, b"\0\x07\x02er", 0, None),
        (Update::install(b""), b"\x01\0\0", 0, None),
        (Update::install(b"newer"), b"\x01\x05", 0, None),
        (Update::Stage { offset: 3, bytes: b"er" }, b"\0\x03\x02er", 1, None),
        (Update::install(b"newer"), b"\x01\x05", 1, Some(5)),
    ] {
        let payload = &encoded(&update);
        assert!(payload.starts_with(bytes), "the layout of {update:?} is fixed");
        let frames = ask(server, fake, Frame { kind: Kind::Update, sequence: 1, payload });
        assert_eq!((frames, fake.installed), (vec![(Kind::Verdict, vec![taken])], installed));
    }
}

#[test]
fn arbitrary_bytes_never_panic_and_every_request_gets_an_answer() {
    let (server, fake) = (&mut server(), &mut Fake::default());
    let mut random = fastrand::Rng::with_seed(4);
    for round in 0..1500u32 {
        for _ in 0..random.usize(..50) {
            server.feed(random.u8(..), fake);
        }
        let mut payload = batch(999);
        for _ in 0..random.usize(..4) {
            let place = random.usize(..payload.len());
            payload[place] = random.u8(..);
        }
        if random.u8(..4) != 0 {
            payload = compress_to_vec(&payload, 0);
        }
        payload = under(Ticket { number: round, ..TICKET }, &payload);
        let kind = random.choice([Kind::Batch, Kind::Batch, Kind::Hello, Kind::Update]).unwrap();
        let frames = ask(server, fake, Frame { kind, sequence: round as u8, payload: &payload });
        assert!(!frames.is_empty());
    }
    assert!(fake.runs > 1000 && fake.installed.is_none());
}
