//! What `probe` finds on gem5's out-of-order core.

use serde_json::Value;

use super::{Gem5, number};

/// A finding's whole range must lie this near the configured value.
const WITHIN: f64 = 0.15;

/// Each setting is of the cluster, or after `core.` of its core. `--param` sets an object, such as
/// a prefetcher, only on what its wrapper holds in `_sim_objects`.
fn start(line_bytes: u32, settings: &str) -> Gem5 {
    let settings = settings
        .split("; ")
        .map(|it| format!("system.cpu_cluster[0].{}", it.replace("core.", "cpus[0].")));
    let settings: Vec<_> =
        settings.chain([format!("system.cache_line_size={line_bytes}")]).collect();
    Gem5::start("o3", &Vec::from_iter(settings.iter().flat_map(|setting| ["--param", setting])))
}

fn finding<'a>(found: &'a Value, name: &str) -> &'a Value {
    found["findings"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

fn check(title: &str, gem5: Gem5) {
    let (core, cluster) = (gem5.core(), &gem5.system["cpu_cluster"][0]);
    let configured = [
        ("line.bytes", &gem5.system["cache_line_size"]),
        ("l1d.bytes", &core["dcache"]["size"]),
        ("l2.bytes", &cluster["l2"]["size"]),
        ("l1i.bytes", &core["icache"]["size"]),
        ("dtlb1.entries", &core["mmu"]["dtb"]["size"]),
        ("return_stack.entries", &core["branchPred"]["ras"]["numEntries"]),
        ("btb1.entries", &core["branchPred"]["btb"]["numEntries"]),
        ("window.entries", &core["numROBEntries"]),
        ("load_queue.entries", &core["LQEntries"]),
        ("store_queue.entries", &core["SQEntries"]),
    ];
    let found =
        gem5.barebench(&[&["probe"], &configured.map(|(name, _)| name)[..]].concat()).json(0);
    let mut misses = Vec::new();
    for (name, configured) in configured.map(|(name, value)| (name, number(value))) {
        let finding = finding(&found, name);
        println!("{title} {name}: configured {configured}, found {finding}");
        let range = finding["low"].as_f64().zip(finding["high"].as_f64());
        let is_near = |end: f64| (end - configured).abs() <= WITHIN * configured;
        if !range.is_some_and(|(low, high)| {
            (low..=high).contains(&configured) && is_near(low) && is_near(high)
        }) {
            misses.push(name);
        }
    }
    assert!(misses.is_empty(), "{title}: {misses:?} in {}", found["curves"]);
}

#[test]
#[ignore = "needs gem5; `make check-gem5` runs it"]
fn with_a_stride_prefetcher_at_the_second_cache() {
    let settings = "core.dcache.size='28kB'; core.dcache.assoc=7; l2.size='256kB'; l2.assoc=4; \
        core.icache.size='24kB'; core.icache.assoc=3; core.mmu.dtb.size=32; \
        core.mmu.l2_shared.size=160; core.branchPred.ras.numEntries=12; \
        core.branchPred.btb.numEntries=512; core.numROBEntries=80; core.LQEntries=24; \
        core.SQEntries=18";
    check("first", start(64, settings));
}

#[test]
#[ignore = "needs gem5; `make check-gem5` runs it"]
fn with_short_lines_and_no_prefetcher() {
    let settings = "core.dcache.size='16kB'; core.dcache.assoc=8; l2.size='256kB'; l2.assoc=8; \
        l2._sim_objects[0].prefetcher=__import__('m5').params.NULL; core.icache.size='32kB'; \
        core.mmu.dtb.size=48; core.mmu.l2_shared.size=192; core.branchPred.ras.numEntries=24; \
        core.branchPred.btb.numEntries=1024; core.numROBEntries=48; core.LQEntries=12; \
        core.SQEntries=28";
    check("second", start(32, settings));
}

#[test]
#[ignore = "needs gem5; `make check-gem5` runs it"]
fn with_long_lines_and_prefetchers_at_both_caches() {
    let settings = "core.dcache.size='12kB'; core.dcache.assoc=3; \
        core.dcache._sim_objects[0].prefetcher=__import__('m5').objects.TaggedPrefetcher(); \
        l2.size='256kB'; l2.assoc=16; core.icache.size='12kB'; core.icache.assoc=3; \
        core.mmu.dtb.size=16; core.mmu.l2_shared.size=96; core.branchPred.ras.numEntries=32; \
        core.branchPred.btb.numEntries=128; core.numROBEntries=144; core.LQEntries=48; \
        core.SQEntries=36; core.numPhysVecRegs=128";
    check("third", start(128, settings));
}

#[test]
#[ignore = "needs gem5; `make check-gem5` runs it"]
fn the_misprediction_penalty_follows_a_deeper_pipeline() {
    let stages = ["fetchToDecodeDelay", "decodeToRenameDelay", "renameToIEWDelay"];
    let [usual, deeper] = [[3, 2, 1], [5, 5, 3]].map(|delays| {
        let settings = Vec::from_iter(
            stages.iter().zip(delays).map(|(stage, delay)| format!("core.{stage}={delay}")),
        );
        let gem5 = start(64, &settings.join("; "));
        let found = gem5.barebench(&["probe", "mispredict"]).json(0);
        println!("{settings:?}: {}", found["findings"][0]);
        (
            stages.map(|stage| number(&gem5.core()[stage])).iter().sum::<f64>(),
            number(&found["findings"][0]["value"]),
        )
    });
    let (more_stages, more_cycles) = (deeper.0 - usual.0, deeper.1 - usual.1);
    assert!((more_cycles - more_stages).abs() <= WITHIN * more_stages, "{usual:?} {deeper:?}");
}
