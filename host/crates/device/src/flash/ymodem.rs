//! Sends one file by YMODEM, as U-Boot's `loady` takes it.

use std::time::{Duration, Instant};

use crc::{CRC_16_XMODEM, Crc};
use types::error::Result;

use crate::link::Link;

const SHORT_BLOCK: (u8, usize) = (0x01, 128);
const LONG_BLOCK: (u8, usize) = (0x02, 1024);
const END_OF_FILE: u8 = 0x04;
const ACK: u8 = 0x06;
const NAK: u8 = 0x15;
const CANCEL: u8 = 0x18;
/// Asks for a block with a CRC. U-Boot also says this in place of `NAK`.
const INVITATION: u8 = b'C';

/// U-Boot takes up to four and a half seconds of silence to decide that a block is broken.
const PATIENCE: Duration = Duration::from_secs(6);
const MOST_ATTEMPTS: usize = 10;
/// After this many failures the line is taken to be bad, and blocks stay short.
const FAILURES_BEFORE_SHORT_BLOCKS: usize = 3;

/// Hears how many more bytes of the image have arrived.
pub type Progress<'a> = &'a mut dyn FnMut(usize);

/// The receiver must have been started, and its opening text read.
pub fn send(link: &mut Link, name: &str, file: &[u8], progress: Progress) -> Result<()> {
    let mut sender = Sender { link, failures: 0 };
    sender.answer(&[INVITATION], PATIENCE)?;
    let header = format!("{name}\0{}", file.len());
    sender.deliver(&block(SHORT_BLOCK, 0, header.as_bytes()))?;
    // The protocol has an invitation here, but U-Boot gives one only after a long silence.
    sender.answer(&[INVITATION], Duration::from_millis(100))?;
    let (mut rest, mut number) = (file, 0u8);
    while !rest.is_empty() {
        let is_line_good = sender.failures < FAILURES_BEFORE_SHORT_BLOCKS;
        let size = if is_line_good { LONG_BLOCK } else { SHORT_BLOCK };
        let data = rest.split_off(..size.1.min(rest.len())).expect("it is that long");
        number = number.wrapping_add(1);
        sender.deliver(&block(size, number, data))?;
        progress(data.len());
    }
    sender.deliver(&[END_OF_FILE])?;
    sender.answer(&[INVITATION], PATIENCE)?;
    // A header with no name ends the session. The receiver's own text says how it went.
    link.write(&block(SHORT_BLOCK, 0, &[]))
}

fn block((start, bytes): (u8, usize), number: u8, data: &[u8]) -> Vec<u8> {
    let mut data = data.to_vec();
    data.resize(bytes, 0);
    let crc = Crc::<u16>::new(&CRC_16_XMODEM).checksum(&data);
    [&[start, number, !number], &data[..], &crc.to_be_bytes()].concat()
}

struct Sender<'a> {
    link: &'a mut Link,
    failures: usize,
}

impl Sender<'_> {
    fn deliver(&mut self, bytes: &[u8]) -> Result<()> {
        for _ in 0..MOST_ATTEMPTS {
            self.link.write(bytes)?;
            let patience = PATIENCE + self.link.line_time(bytes.len());
            match self.answer(&[ACK, NAK, INVITATION, CANCEL], patience)? {
                Some(ACK) => return Ok(()),
                Some(CANCEL) => break,
                _ => self.failures += 1,
            }
        }
        // Lest the receiver go on waiting, and take the next command for data.
        self.link.write(&[CANCEL; 4])?;
        Err(self.link.error("the YMODEM transfer failed; check the wiring and --baud"))
    }

    fn answer(&mut self, expected: &[u8], patience: Duration) -> Result<Option<u8>> {
        let deadline = Instant::now() + patience;
        while let Some(byte) = self.link.read(deadline)? {
            if expected.contains(&byte) {
                return Ok(Some(byte));
            }
        }
        Ok(None)
    }
}
