//! Replays the seeds of every fuzz target, so that the targets keep working between runs of `scripts/fuzz`.
#![cfg(target_os = "linux")]

mod targets;

use std::panic;
use std::sync::atomic::{AtomicBool, Ordering};

use targets::{ALL, Mutator};

const RELAYD: &str = env!("CARGO_MANIFEST_DIR");

/// One test for all, as they move the process's clock.
#[test]
fn every_seed_passes_and_reaches_a_decision_where_one_is_due() {
    // The executor would keep a task's panic to itself.
    static HAS_PANICKED: AtomicBool = AtomicBool::new(false);
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        HAS_PANICKED.store(true, Ordering::Relaxed);
        report(info);
    }));
    for target in &ALL {
        let run = |seed: &String| {
            println!("{}: {seed}", target.name);
            target.run(seed.as_bytes())
        };
        let allowed: usize = target.seeds().iter().map(run).sum();
        assert!(!HAS_PANICKED.load(Ordering::Relaxed), "{} made the daemon panic", target.name);
        assert_eq!(allowed > 0, target.can_allow(), "{} allowed {allowed} prompts", target.name);
    }
    targets::clock::rewind();
}

#[test]
fn most_mutants_are_new_and_still_json() {
    let target = ALL.iter().find(|target| target.name == "hook-events").unwrap();
    let (mutator, seed) = (Mutator::new(target), br#"hook {"session_id":"s1","prompt":"Hello"}"#);
    let is_good = |mutant: &Vec<u8>| {
        let parses = |line: &str| line.find('{').is_none_or(|at| targets::json(&line.as_bytes()[at..]).is_object());
        mutant != seed && String::from_utf8_lossy(mutant).lines().all(parses)
    };
    assert!((0..200).map(|number| mutator.mutate(seed, number, |_| {})).filter(is_good).count() > 100);
}
