//! A serial port behind a Telnet server: binary mode, and RFC 2217 to set the line up.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use super::line::Line;

const IAC: u8 = 255;
const DONT: u8 = 254;
const DO: u8 = 253;
const WONT: u8 = 252;
const WILL: u8 = 251;
const BEGIN: u8 = 250;
const END: u8 = 240;

const BINARY: u8 = 0;
/// Refusing it would have some servers ask again; the board, not the server, does any echoing.
const ECHO: u8 = 1;
const SUPPRESS_GO_AHEAD: u8 = 3;
const COM_PORT: u8 = 44;

const SET_BAUD_RATE: u8 = 1;
/// Each command and its value: eight bits, no parity, one stop bit, no flow control, DTR on.
const LINE_SETTINGS: [[u8; 2]; 5] = [[2, 8], [3, 1], [4, 1], [5, 1], [5, 8]];
const REQUESTS: [[u8; 2]; 3] = [[WILL, BINARY], [DO, BINARY], [WILL, COM_PORT]];
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Telnet<L> {
    line: L,
    baud: u32,
    state: State,
    /// Each verb and option that we have sent. To send one twice could start an endless exchange.
    said: BTreeSet<[u8; 2]>,
    heard: BTreeSet<[u8; 2]>,
    /// The board's bytes, until they are asked for.
    pub data: Vec<u8>,
}

#[derive(Clone, Copy)]
enum State {
    Data,
    Command,
    Option { verb: u8 },
    Subnegotiation,
    SubnegotiationCommand,
}

impl<L: Line> Telnet<L> {
    pub fn new(line: L, baud: u32) -> Self {
        let (said, heard) = Default::default();
        Telnet { line, baud, state: State::Data, said, heard, data: Vec::new() }
    }

    pub fn negotiate(&mut self) -> io::Result<()> {
        // A server that has already hung up has said why, which the reading below finds.
        let _ = REQUESTS.into_iter().try_for_each(|request| self.say(request));
        let give_up = Instant::now() + PATIENCE;
        while ![DO, DONT].iter().any(|&verb| self.heard.contains(&[verb, COM_PORT])) {
            let timeout = give_up.checked_duration_since(Instant::now()).ok_or_else(|| {
                io::Error::other("the server does not speak RFC 2217; for a raw port use tcp://")
            })?;
            self.take_in(timeout)?;
        }
        if self.heard.contains(&[DONT, COM_PORT]) {
            log::warn!("the server refuses RFC 2217, so it keeps its own baud rate");
            return Ok(());
        }
        let baud = [&[SET_BAUD_RATE][..], &self.baud.to_be_bytes()].concat();
        for setting in [&baud[..]].into_iter().chain(LINE_SETTINGS.iter().map(|pair| &pair[..])) {
            let command = [&[IAC, BEGIN, COM_PORT], &escape(setting)[..], &[IAC, END]].concat();
            self.line.send(&command).inspect_err(|_| drop(self.take_in(Duration::ZERO)))?;
        }
        Ok(())
    }

    fn say(&mut self, [verb, option]: [u8; 2]) -> io::Result<()> {
        if self.said.insert([verb, option]) { self.line.send(&[IAC, verb, option]) } else { Ok(()) }
    }

    fn take_in(&mut self, timeout: Duration) -> io::Result<()> {
        for byte in self.line.receive(timeout)? {
            self.state = match (self.state, byte) {
                (State::Data, IAC) => State::Command,
                (State::Data, _) | (State::Command, IAC) => {
                    self.data.push(byte);
                    State::Data
                }
                (State::Command, BEGIN) => State::Subnegotiation,
                (State::Command, verb @ WILL..=DONT) => State::Option { verb },
                (State::Option { verb }, option) => {
                    self.heard.insert([verb, option]);
                    if let Some(answer) = answer(verb, option) {
                        // If this fails, so will the next read, after the server's last words.
                        let _ = self.say([answer, option]);
                    }
                    State::Data
                }
                (State::Command, _) | (State::SubnegotiationCommand, END) => State::Data,
                (State::Subnegotiation, IAC) => State::SubnegotiationCommand,
                (State::Subnegotiation | State::SubnegotiationCommand, _) => State::Subnegotiation,
            };
        }
        Ok(())
    }
}

fn answer(verb: u8, option: u8) -> Option<u8> {
    match (verb, option) {
        (DO, BINARY | SUPPRESS_GO_AHEAD | COM_PORT) => Some(WILL),
        (DO, _) => Some(WONT),
        (WILL, BINARY | ECHO | SUPPRESS_GO_AHEAD | COM_PORT) => Some(DO),
        (WILL, _) => Some(DONT),
        _ => None,
    }
}

fn escape(bytes: &[u8]) -> Vec<u8> {
    let doubled = |&byte| std::iter::repeat_n(byte, if byte == IAC { 2 } else { 1 });
    bytes.iter().flat_map(doubled).collect()
}

impl<L: Line> Line for Telnet<L> {
    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.line.send(&escape(bytes))
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<Vec<u8>> {
        if self.data.is_empty() {
            self.take_in(timeout)?;
        }
        Ok(std::mem::take(&mut self.data))
    }
}
