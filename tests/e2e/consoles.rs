//! Consoles that replay their history, admit several hosts or drop: clean figures or a refusal.

use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use serde_json::Value;

use crate::rig::{Mishap, Rig, Setup};
use crate::support::{Finished, barebench, file_in, json};

const FORMS: [&str; 3] = ["ADD[WX]*", "LDR[WX]*", "FDIV?rr"];
static CLEAN: LazyLock<Value> =
    LazyLock::new(|| measure(&["--port", &Rig::new(Setup::default()).port]).json(0));

/// Set by `make check-farm`.
fn seeds() -> std::ops::Range<u64> {
    0..if std::env::var_os("WHOLE_CAMPAIGN").is_some() { 25 } else { 2 }
}

fn measure(arguments: &[&str]) -> Finished {
    barebench(&[&["measure", "--format", "json"], &FORMS[..], arguments].concat())
}

/// Whether it gave figures, which must then be the clean ones.
#[track_caller]
fn is_clean(finished: &Finished) -> bool {
    if finished.code == Some(0) {
        assert_eq!(finished.json(0)["results"], CLEAN["results"]);
    } else {
        assert!(matches!(finished.code, Some(2 | 3)) && finished.stdout.is_empty(), "{finished:?}");
    }
    finished.code == Some(0)
}

#[test]
fn a_consoles_history_is_not_taken_for_answers() {
    let rig = Rig::new(Setup { has_history: true, ..Setup::default() });
    let run = |snippet| barebench(&["run", "--port", &rig.port, "--format", "json", "-e", snippet]);
    assert_eq!(run("nop; nop; nop; nop").json(0)["cycles"], 4.0);
    assert_eq!(run("udf #0").json(1)["status"], "fault");
    assert_eq!(run("nop").json(0)["cycles"], 1.0);
    rig.befall(3000, Mishap::Reset);
    assert!(is_clean(&measure(&["--port", &rig.port])));
}

#[test]
fn a_consoles_history_is_no_sign_of_life_and_spoils_no_update() {
    let rig = Rig::new(Setup { has_history: true, ..Setup::default() });
    rig.befall(1500, Mishap::Unplug);
    assert!(is_clean(&measure(&["--port", &rig.port, "--power-cycle", &rig.power_cycle])));
    assert_eq!(rig.boots(), 2);
    barebench(&["flash", "--port", &rig.port]).succeeded();
    assert!(is_clean(&measure(&["--port", &rig.port])));
}

#[test]
fn two_hosts_never_get_each_others_counts() {
    for seed in seeds() {
        let (rig, mut random) = (Rig::new(Setup::default()), fastrand::Rng::with_seed(seed));
        let (other_port, start) = (rig.second_port(), random.usize(..4000));
        thread::scope(|scope| {
            let first = scope.spawn(|| measure(&["--port", &rig.port]));
            while rig.bytes_from_host() < start && !first.is_finished() {
                thread::sleep(Duration::from_millis(1));
            }
            let second = barebench(&[
                "run",
                "--port",
                &other_port,
                "--format",
                "json",
                "-e",
                "nop; nop; nop",
            ]);
            match second.code {
                Some(0) => assert_eq!(second.json(0)["cycles"], 3.0),
                _ => assert!(!is_clean(&second)),
            }
            is_clean(&first.join().unwrap());
        });
    }
}

#[test]
fn two_ports_to_one_board_give_clean_figures_or_a_refusal() {
    for _ in seeds() {
        let rig = Rig::new(Setup::default());
        is_clean(&measure(&["--port", &rig.port, "--port", &rig.second_port()]));
    }
}

#[test]
fn a_line_that_drops_condemns_nothing_and_spoils_no_farm() {
    let sound = Rig::new(Setup::default());
    for seed in seeds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let bad = Rig::new(Setup {
            drops_after: Some(random.usize(330..900)),
            has_history: random.bool(),
            ..Setup::default()
        });
        let folder = tempfile::tempdir().unwrap();
        let file = file_in(&folder, "campaign");
        let alone = measure(&["--port", &bad.port, "-o", &file]);
        assert!(is_clean(&alone) || alone.code == Some(3), "{alone:?}");
        assert!(is_clean(&measure(&["--port", &bad.port, "--port", &sound.port])));
        assert!(is_clean(&measure(&["--port", &sound.port, "-o", &file])));
    }
}

#[test]
fn resets_at_any_moment_condemn_nothing() {
    for seed in seeds() {
        let (rig, mut random) = (Rig::new(Setup::default()), fastrand::Rng::with_seed(seed));
        assert!(is_clean(&measure(&["--port", &rig.port])));
        let within_a_run = ..rig.bytes_from_host() * 9 / 10;
        (0..4).for_each(|_| rig.befall(random.usize(within_a_run), Mishap::Reset));
        is_clean(&measure(&["--port", &rig.port]));
        assert!(rig.boots() > 1);
    }
}

/// The image is the first release's, for QEMU's `virt` machine, and is never regenerated.
#[test]
fn firmware_of_the_first_protocol_is_replaced_over_the_line() {
    let image = concat!(env!("CARGO_MANIFEST_DIR"), "/data/protocol-1.img");
    let rig =
        Rig::new(Setup { boot: vec!["-kernel".to_owned(), image.to_owned()], ..Setup::default() });
    let run = ["run", "--port", &rig.port, "-e", "nop; nop"];
    barebench(&run).refused(3, "speaks protocol 1 and this barebench speaks");
    barebench(&["flash", "--port", &rig.port]).succeeded();
    assert_eq!(json(&run)["cycles"], 2.0);
}
