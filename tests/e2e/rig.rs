//! A board on a bench: QEMU behind a cable that can be slow or bad, with a power switch.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use crate::support::barebench;

#[derive(Clone, Default)]
pub struct Setup {
    /// How QEMU boots; by default straight into the firmware.
    pub boot: Vec<String>,
    /// By default a Cortex-A53, which starts fastest.
    pub cpu: Option<&'static str>,
    /// One byte in this many is dropped, flipped or followed by a stray one, in each direction.
    pub damage: Option<u32>,
    pub baud: Option<u32>,
    /// Each host is greeted with all that the board has ever sent, as on gem5.
    pub has_history: bool,
    /// Each connection closes once its host has sent this many bytes.
    pub drops_after: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mishap {
    /// The line closes, and the board stays off until its power is cycled.
    Unplug,
    Reset,
}

pub struct Rig {
    pub port: String,
    /// A shell command.
    pub power_cycle: String,
    board: Arc<Board>,
}

struct Board {
    setup: Setup,
    folder: TempDir,
    qemu: Mutex<Option<Process>>,
    /// All hear the board, as on a console server that admits several.
    hosts: Mutex<Vec<TcpStream>>,
    history: Mutex<Vec<u8>>,
    /// Each with the count of bytes from the host at which it happens.
    mishaps: Mutex<Vec<(usize, Mishap)>>,
    bytes_from_host: AtomicUsize,
    boots: AtomicUsize,
    damaged_bytes: AtomicUsize,
}

/// Killed when dropped.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub fn write_image(board: &str, path: &Path) -> String {
    let path = path.to_str().unwrap();
    barebench(&["image", "--board", board, "-o", path]).succeeded();
    path.to_owned()
}

pub fn qemu(cpu: &str) -> Command {
    let machine = if cpu == "max" { ["virt,mte=on", "max,pauth-impdef=on"] } else { ["virt", cpu] };
    let mut command = Command::new("qemu-system-aarch64");
    command.args(["-nodefaults", "-display", "none", "-icount", "shift=0", "-m", "256"]);
    command.args(["-machine", machine[0], "-cpu", machine[1]]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

impl Rig {
    pub fn new(mut setup: Setup) -> Rig {
        let folder = tempfile::tempdir().unwrap();
        if setup.boot.is_empty() {
            setup.boot =
                vec!["-kernel".into(), write_image("qemu-virt", &folder.path().join("Image"))];
        }
        let (qemu, hosts, history, mishaps, bytes_from_host, boots, damaged_bytes) =
            Default::default();
        let board = Arc::new(Board {
            setup,
            folder,
            qemu,
            hosts,
            history,
            mishaps,
            bytes_from_host,
            boots,
            damaged_bytes,
        });
        board.power_on();
        let port = board.listen();
        let switch = board.switch().display().to_string();
        let power_cycle = format!("touch {switch}; while [ -e {switch} ]; do sleep 0.1; done");
        let for_switch = Arc::downgrade(&board);
        thread::spawn(move || watch_switch(&for_switch));
        Rig { port, power_cycle, board }
    }

    /// Once the host has sent so many more bytes.
    pub fn befall(&self, bytes: usize, mishap: Mishap) {
        self.board.mishaps.lock().unwrap().push((self.bytes_from_host() + bytes, mishap));
    }

    /// Another way to the same console.
    pub fn second_port(&self) -> String {
        self.board.listen()
    }

    pub fn boots(&self) -> usize {
        self.board.boots.load(Relaxed)
    }

    pub fn damaged_bytes(&self) -> usize {
        self.board.damaged_bytes.load(Relaxed)
    }

    pub fn bytes_from_host(&self) -> usize {
        self.board.bytes_from_host.load(Relaxed)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.board.qemu.lock().unwrap().take();
    }
}

impl Board {
    fn listen(self: &Arc<Self>) -> String {
        let (listener, board) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::downgrade(self));
        let port = format!("tcp://{}", listener.local_addr().unwrap());
        thread::spawn(move || {
            for host in listener.incoming().flatten() {
                let board = board.clone();
                thread::spawn(move || serve(host, &board));
            }
        });
        port
    }

    fn switch(&self) -> PathBuf {
        self.folder.path().join("switch")
    }

    fn power_on(self: &Arc<Self>) {
        let mut running = self.qemu.lock().unwrap();
        running.take();
        let mut command = qemu(self.setup.cpu.unwrap_or("cortex-a53"));
        command.args(["-chardev", "stdio,id=line,signal=off", "-serial", "chardev:line"]);
        let mut child = command.args(&self.setup.boot).spawn().unwrap();
        let (output, board) = (child.stdout.take().unwrap(), Arc::downgrade(self));
        *running = Some(Process(child));
        self.boots.fetch_add(1, Relaxed);
        thread::spawn(move || {
            carry(output, &board, |board, bytes| {
                let mut hosts = board.hosts.lock().unwrap();
                board
                    .history
                    .lock()
                    .unwrap()
                    .extend(bytes.iter().filter(|_| board.setup.has_history));
                hosts.retain_mut(|host| host.write_all(bytes).is_ok());
            })
        });
    }

    fn take_from_host(self: &Arc<Self>, bytes: &[u8]) {
        let before = self.bytes_from_host.fetch_add(bytes.len(), Relaxed);
        let passed = before..before + bytes.len();
        let due = self.mishaps.lock().unwrap().iter().copied().find(|(at, _)| passed.contains(at));
        match due {
            Some((_, Mishap::Reset)) => self.power_on(),
            Some((_, Mishap::Unplug)) => {
                self.qemu.lock().unwrap().take();
                self.hosts
                    .lock()
                    .unwrap()
                    .drain(..)
                    .for_each(|host| drop(host.shutdown(Shutdown::Both)));
            }
            None => {
                let mut qemu = self.qemu.lock().unwrap();
                let _ = qemu.as_mut().map(|qemu| qemu.0.stdin.as_mut().unwrap().write_all(bytes));
            }
        }
    }

    fn damage(&self, bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
        let mut arriving = Vec::new();
        for &byte in bytes {
            if self.setup.damage.is_none_or(|odds| random.u32(..odds) != 0) {
                arriving.push(byte);
                continue;
            }
            self.damaged_bytes.fetch_add(1, Relaxed);
            match random.u8(..3) {
                0 => {}
                1 => arriving.push(byte ^ 1 << random.u8(..8)),
                _ => arriving.extend([byte, random.u8(..)]),
            }
        }
        arriving
    }
}

fn serve(mut host: TcpStream, board: &Weak<Board>) -> Option<()> {
    host.set_nodelay(true).unwrap();
    let limit = {
        let board = board.upgrade()?;
        let mut hosts = board.hosts.lock().unwrap();
        host.write_all(&board.history.lock().unwrap()).ok()?;
        hosts.extend(host.try_clone());
        board.setup.drops_after.map_or(u64::MAX, |bytes| bytes as u64)
    };
    carry((&host).take(limit), board, Board::take_from_host);
    host.shutdown(Shutdown::Both).ok()
}

fn watch_switch(board: &Weak<Board>) {
    while let Some(board) = board.upgrade() {
        if board.switch().exists() {
            board.power_on();
            std::fs::remove_file(board.switch()).unwrap();
        }
        drop(board);
        thread::sleep(Duration::from_millis(50));
    }
}

/// One direction of the cable, until its source closes.
fn carry(
    mut source: impl Read,
    board: &Weak<Board>,
    deliver: fn(&Arc<Board>, &[u8]),
) -> Option<()> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut buffer = [0; 1024];
    while let Ok(bytes @ 1..) = source.read(&mut buffer) {
        let board = board.upgrade()?;
        let on_wire = board.setup.baud.map(|baud| Duration::from_secs(10 * bytes as u64) / baud);
        // QEMU writes a byte at a time, and a pause lets them gather.
        thread::sleep(on_wire.unwrap_or(Duration::from_micros(300)));
        deliver(&board, &board.damage(&buffer[..bytes], &mut random));
    }
    Some(())
}
