//! What `--port` names, held against other users for as long as the command runs.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::time::Duration;

use sha2::{Digest, Sha256};
use types::error::{Blame, Error, Result};
use types::lock::Lock;

use crate::link::Link;
use crate::link::line::{Line, WRITE_TIMEOUT, in_use, refusal};
use crate::link::piped::Piped;
use crate::link::telnet::Telnet;
use crate::linux::{self, remote::Remote};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A command may have a kernel to boot, on an emulator.
const START_UP: Duration = Duration::from_secs(60);

pub struct Port {
    pub name: String,
    pub baud: u32,
    route: Route,
    /// They outlast the line, so nobody takes a board that is being power-cycled.
    _claims: Vec<Lock>,
}

enum Route {
    Device,
    Tcp(Vec<SocketAddr>),
    Rfc2217(Vec<SocketAddr>),
    Command(String),
    Remote(Remote),
    ThisMachine,
    /// With this CPU.
    QemuLinux(String),
}

impl Port {
    /// Takes a serial device or an address, without opening it.
    pub fn claim(name: &str, baud: u32) -> Result<Port> {
        let resolve = |address: &str| match address.trim_end_matches('/').to_socket_addrs() {
            Err(cause) if cause.kind() == ErrorKind::InvalidInput => {
                Err(cause).blame_input(format_args!("cannot open {name}"))
            }
            other => other.map(Vec::from_iter).blame_target(format_args!("cannot open {name}")),
        };
        let refuse = |advice| Error::Input(format!("cannot open {name}: {advice}"));
        let route = match name.split_once("://") {
            _ if name.trim_end() == "exec:" => return Err(refuse("give exec:COMMAND")),
            _ if let Some(command) = name.strip_prefix("exec:") => {
                Route::Command(command.to_owned())
            }
            None => Route::Device,
            Some(("ssh", address)) => Route::Remote(Remote::ssh(address).map_err(refuse)?),
            Some(("adb", serial)) => Route::Remote(Remote::adb(serial)),
            Some(("tcp", address)) => Route::Tcp(resolve(address)?),
            Some(("rfc2217", address)) => Route::Rfc2217(resolve(address)?),
            Some(_) => {
                return Err(refuse(
                    "give a device, tcp://HOST:PORT, rfc2217://HOST:PORT, ssh://HOST, adb:// or exec:COMMAND",
                ));
            }
        };
        let mut places: Vec<_> = match &route {
            Route::Device => vec![name.to_owned()],
            Route::Tcp(addresses) | Route::Rfc2217(addresses) => {
                addresses.iter().map(SocketAddr::to_string).collect()
            }
            // Each user starts a process of their own.
            _ => Vec::new(),
        };
        places.sort();
        places.dedup();
        let claims = places.iter().map(|place| match lock(place) {
            Err(TryLockError::WouldBlock) => Err(in_use(name, "another barebench")),
            other => other.blame_target(format_args!("cannot lock {name}")),
        });
        Ok(Port { name: name.to_owned(), baud, route, _claims: claims.collect::<Result<_>>()? })
    }

    /// The runner, on this machine or, given a CPU, under Linux on QEMU.
    pub fn own_linux(emulated_cpu: Option<&str>, baud: u32) -> Port {
        let (name, route) = match emulated_cpu {
            Some(cpu) => ("QEMU", Route::QemuLinux(cpu.to_owned())),
            None => ("this machine", Route::ThisMachine),
        };
        Port { name: name.to_owned(), baud, route, _claims: Vec::new() }
    }

    /// Whether opening it starts something afresh, rather than joining a console.
    pub fn starts_a_process(&self) -> bool {
        !matches!(self.route, Route::Device | Route::Tcp(_) | Route::Rfc2217(_))
    }

    pub fn sets_baud_rate(&self) -> bool {
        matches!(self.route, Route::Device | Route::Rfc2217(_))
    }

    pub fn open(&self) -> Result<Link> {
        let doing = format!("cannot open {}", self.name);
        let line: Box<dyn Line> = match &self.route {
            Route::Device => Box::new(self.open_device(&doing)?),
            Route::Tcp(addresses) => Box::new(connect(addresses).blame_target(doing)?),
            Route::Rfc2217(addresses) => {
                let mut telnet = Telnet::new(connect(addresses).blame_target(&doing)?, self.baud);
                let agreed = telnet.negotiate().blame_target(doing);
                agreed.map_err(|error| refusal(&self.name, &telnet.data).unwrap_or(error))?;
                Box::new(telnet)
            }
            Route::Command(line) => Box::new(Piped::shell(line).blame_target(doing)?),
            Route::Remote(remote) => Box::new(remote.start(&self.name)?),
            Route::ThisMachine => Box::new(linux::start_here()?),
            Route::QemuLinux(cpu) => Box::new(linux::guest::start(cpu)?),
        };
        let mut link = Link::new(line, &self.name, self.baud);
        if self.starts_a_process() {
            link.start_up = START_UP;
        }
        Ok(link)
    }

    fn open_device(&self, doing: &str) -> Result<Box<dyn serialport::SerialPort>> {
        use serialport::ErrorKind::{Io, NoDevice};
        // A USB probe that speaks CDC-ACM may pass nothing on until DTR is raised.
        serialport::new(&self.name, self.baud).dtr_on_open(true).open().map_err(|cause| {
            let advice = match cause.kind() {
                // How `serialport` reports a device that is locked or held exclusively.
                NoDevice if cfg!(unix) => return in_use(&self.name, "another program"),
                Io(ErrorKind::PermissionDenied) => {
                    "; join the group that owns it (dialout or uucp), then log in again"
                }
                Io(ErrorKind::NotFound) if self.name.ends_with("linux") => {
                    "; that is a name for --board"
                }
                Io(ErrorKind::NotFound)
                    if self.name.contains('@') || self.name.starts_with("ssh") =>
                {
                    "; another machine is ssh://[USER@]HOST"
                }
                Io(ErrorKind::NotFound) if self.name.contains(':') && !self.name.contains('/') => {
                    "; a network address starts with tcp://, rfc2217:// or ssh://"
                }
                Io(ErrorKind::NotFound) => "; `barebench boards` lists the ports",
                _ => "",
            };
            Error::Target(format!("{doing}: {cause}{advice}"))
        })
    }
}

fn lock(place: &str) -> Result<Lock, TryLockError> {
    let digest = hex::encode(&Sha256::digest(place)[..8]);
    let path = std::env::temp_dir().join(format!("barebench-port-{digest}.lock"));
    // Another user's file can be read and locked, but not written.
    let file = File::create_new(&path).or_else(|_| File::open(&path));
    Lock::exclusive(file.map_err(TryLockError::Error)?)
}

fn connect(addresses: &[SocketAddr]) -> io::Result<TcpStream> {
    let mut stream = Err(ErrorKind::AddrNotAvailable.into());
    for address in addresses {
        stream =
            stream.or_else(|_: io::Error| TcpStream::connect_timeout(address, CONNECT_TIMEOUT));
    }
    let stream = stream?;
    stream.set_nodelay(true)?;
    stream.set_write_timeout(Some(WRITE_TIMEOUT))?;
    Ok(stream)
}
