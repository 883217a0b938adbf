//! The link against scripted far ends.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::Link;
use super::exchange::encoded;
use super::greeting::FIRST_CALL;
use super::line::Line;
use super::telnet::Telnet;
use shared::frame::{Frame, Kind};
use shared::session::Ticket;
use std::io;
use std::time::Duration;
use types::error::{Error, Result};

const PATIENCE: Duration = Duration::from_millis(320);

/// Answers each send with the next of its replies, a byte at a time.
#[derive(Default)]
struct Script {
    replies: VecDeque<Vec<u8>>,
    due: VecDeque<u8>,
    sent: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl Line for Script {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.sent.lock().unwrap().push(bytes.to_vec());
        self.due.extend(self.replies.pop_front().unwrap_or_default());
        Ok(())
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<Vec<u8>> {
        if self.due.is_empty() {
            std::thread::sleep(timeout);
        }
        Ok(self.due.pop_front().into_iter().collect())
    }
}

fn frame(kind: Kind, sequence: u8, payload: &[u8]) -> Vec<u8> {
    Frame { kind, sequence, payload }.encode(&mut [0; 64]).to_vec()
}

const SESSION: [u8; 8] = *b"our host";

/// The reply to our batch of that number.
fn reports(number: u8, counts: &[u8]) -> Vec<u8> {
    let receipt = Ticket { session: SESSION, number: number.into() }.receipt(&[7; 100]);
    frame(Kind::Reports, number, &[&encoded(&receipt), counts].concat())
}

/// What a batch comes to, and the length of each frame that was sent for it.
fn exchange(replies: &[Vec<u8>]) -> (Result<Vec<u8>>, Vec<usize>) {
    let script = Script { replies: replies.to_vec().into(), ..Script::default() };
    let sent = script.sent.clone();
    let mut link = Link::new(Box::new(script), "port", 1_000_000);
    link.ticket = Some(Ticket { session: SESSION, number: 0 });
    let answer = link.exchange(Kind::Batch, &[7; 100], Kind::Reports, PATIENCE);
    (answer, sent.lock().unwrap().iter().map(Vec::len).collect())
}

#[test]
fn a_damaged_or_unfinished_answer_costs_only_a_reminder() {
    let sound = reports(1, b"counts");
    let (mut flipped, unfinished) = (sound.clone(), sound[..sound.len() - 1].to_vec());
    flipped[5] ^= 0x40;
    for first in [flipped, unfinished, Vec::new()] {
        assert_eq!(exchange(&[first, sound.clone()]), (Ok(b"counts".to_vec()), vec![119, 19]));
    }
}

#[test]
fn a_damaged_request_is_sent_again_and_a_stale_answer_is_ignored() {
    let split_in_two = frame(Kind::Rejected, 0, &[]).repeat(2);
    let late_then_right = [reports(1, b"old"), reports(2, b"new")];
    let replies = [split_in_two, frame(Kind::Rejected, 1, &[]), late_then_right.concat()];
    assert_eq!(exchange(&replies), (Ok(b"new".to_vec()), vec![119, 19, 119]));
}

#[test]
fn a_reply_with_our_sequence_number_is_ignored_unless_it_names_our_session_and_jobs() {
    let reply = |session, jobs| {
        frame(
            Kind::Reports,
            1,
            &[&encoded(&Ticket { session, number: 1 }.receipt(jobs))[..], b"wrong"].concat(),
        )
    };
    let taken = |session| frame(Kind::Taken, 1, &encoded(&Ticket { session, number: 1 }));
    let heard = [
        reply(*b"stranger", &[7; 100]),
        reply(SESSION, &[8; 100]),
        taken(*b"stranger"),
        reports(1, b"ours"),
    ];
    assert_eq!(exchange(&[heard.concat()]).0, Ok(b"ours".to_vec()));
    assert!(matches!(exchange(&[taken(SESSION)]).0, Err(Error::Taken(_))));
}

#[test]
fn silence_a_restart_and_a_hopeless_line_are_told_apart() {
    let failure = |replies: &[Vec<u8>]| exchange(replies).0.unwrap_err();
    assert_eq!(failure(&[]), Error::Target("port: the board stopped answering".into()));
    let reboot = [b"U-Boot 2023.01\r\n".to_vec(), frame(Kind::Booted, 0, &[])].concat();
    assert_eq!(failure(&[reboot]), Error::Target("port: the board restarted".into()));
    assert!(matches!(failure(&vec![b"noise\0".to_vec(); 200]), Error::Line(_)));
}

#[test]
fn an_unanswered_call_says_what_came_instead() {
    let complaint = |reply: &[u8]| {
        let script = Script { replies: [reply.to_vec()].into(), ..Script::default() };
        Link::new(Box::new(script), "port", 9600).greet(PATIENCE).unwrap_err().to_string()
    };
    assert!(complaint(b"").contains("silent"));
    assert!(complaint(&[frame(Kind::Hello, FIRST_CALL, &[]), vec![0]].concat()).contains("echoes"));
    assert!(
        complaint(b"Debian\x1b\r\nraspberrypi login: ").contains("Debian raspberrypi login:\"")
    );
    assert!(complaint(&[0xfe, 0x80, 0x78, 0x98, 0x1e]).contains("--baud (now 9600)"));
}

#[test]
fn a_first_call_holds_no_key_that_a_bootloader_acts_on() {
    assert!(
        !frame(Kind::Hello, FIRST_CALL, &[])
            .iter()
            .any(|byte| b"\r\n\x1b\x03\x04\x0f\x11\x13~".contains(byte))
    );
}

#[test]
fn telnet_sets_the_line_up_and_carries_every_byte() {
    // DO COM-PORT, DO terminal type; then data with a doubled IAC round a modem-state notice.
    let offer = vec![255, 253, 24, 255, 253, 44];
    let data = vec![13, 0, 255, 255, 255, 250, 44, 107, 255, 255, 255, 240, 9];
    let script = Script { replies: [offer, data].into(), ..Script::default() };
    let sent = script.sent.clone();
    let mut telnet = Telnet::new(script, 0x01_ff00);
    telnet.negotiate().unwrap();
    telnet.send(&[1, 255, 13]).unwrap();
    let received: Vec<_> = (0..13).flat_map(|_| telnet.receive(Duration::ZERO).unwrap()).collect();
    assert_eq!(received, [13, 0, 255, 9]);
    let sent = sent.lock().unwrap();
    assert_eq!(sent[3], [255, 252, 24]);
    assert!(sent.contains(&vec![255, 250, 44, 5, 8, 255, 240]), "DTR is raised");
    assert_eq!(sent[4], [255, 250, 44, 1, 0, 1, 255, 255, 0, 255, 240]);
    assert_eq!(sent.last().unwrap(), &[1, 255, 255, 13]);
}
