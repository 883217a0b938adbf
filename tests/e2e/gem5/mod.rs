//! The real firmware on gem5's cores, held against the configuration that gem5 writes out.

mod forms;
mod probes;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tempfile::{TempDir, tempdir};

use crate::machine::image;
use crate::rig::Process;
use crate::support::{Finished, barebench};

struct Gem5 {
    _process: Process,
    _folder: TempDir,
    port: String,
    /// What `config.ini` has, from its twin `config.json`.
    system: Value,
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

impl Gem5 {
    fn start(cpu: &str, options: &[&str]) -> Gem5 {
        let named = PathBuf::from(std::env::var_os("GEM5").expect("GEM5 names a built gem5 24"));
        let program = if named.is_dir() { named.join("build/ARM/gem5.opt") } else { named };
        let program = program.canonicalize().expect("GEM5 is gem5's folder or its gem5.opt");
        let script = program
            .ancestors()
            .map(|it| it.join("configs/example/arm/baremetal.py"))
            .find(|it| it.exists());
        let folder = tempdir().unwrap();
        let log = folder.path().join("log");
        let messages = File::create(&log).unwrap();
        let child = Command::new(&program)
            // It listens on loopback only, and takes the next free port.
            .args(["--listener-mode=on", "--remote-gdb-port=0", "--outdir"])
            .arg(folder.path())
            .arg(script.expect("gem5's configs lie above its program"))
            .args(["--with-pmu", "--cpu", cpu, "--kernel", &image("gem5", folder.path())])
            .args(options)
            .stdin(Stdio::null())
            .stdout(messages.try_clone().unwrap())
            .stderr(messages)
            .spawn();
        let mut process = Process(child.unwrap());
        let text = loop {
            let text = fs::read_to_string(&log).unwrap();
            if text.contains("Starting simulation") {
                break text;
            }
            assert!(process.0.try_wait().unwrap().is_none(), "{text}");
            thread::sleep(Duration::from_millis(200));
        };
        let (_, rest) =
            text.split_once("system.terminal: Listening for connections on port ").expect(&text);
        let port = format!("tcp://127.0.0.1:{}", rest.lines().next().unwrap());
        let mut config: Value =
            serde_json::from_slice(&fs::read(folder.path().join("config.json")).unwrap()).unwrap();
        Gem5 { _process: process, _folder: folder, port, system: config["system"].take() }
    }

    fn barebench(&self, arguments: &[&str]) -> Finished {
        barebench(
            &[arguments, &["--board", "gem5", "--port", &self.port, "--format", "json"]].concat(),
        )
    }

    fn core(&self) -> &Value {
        &self.system["cpu_cluster"][0]["cpus"][0]
    }
}
