//! Child processes that do not outlive us.

use std::ffi::OsStr;
use std::process::{Child, Command};

/// A command whose process Linux kills when the *thread* that spawned it ends, however it ends.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    die_with_parent(&mut command);
    command
}

/// The memory that `child` has allocated and touched, on a system that tells.
pub fn memory_bytes(child: &Child) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let kibibytes = status.split_once("RssAnon:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the request has to be made between fork and exec")]
fn die_with_parent(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

    let parent = getpid();
    let request = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        // We may have been killed before the request took effect.
        if getppid() == Some(parent) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
    };
    // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(request) };
}

/// Other systems have no such request.
#[cfg(not(target_os = "linux"))]
fn die_with_parent(_: &mut Command) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    #[test]
    fn a_child_is_killed_when_its_parent_ends() {
        let parent = std::thread::spawn(|| super::command("sleep").arg("20").spawn().unwrap());
        assert_eq!(parent.join().unwrap().wait().unwrap().signal(), Some(9));
    }
}
