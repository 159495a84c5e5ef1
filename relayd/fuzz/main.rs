//! Gives libFuzzer the target that `FUZZ_TARGET` names, and puts its seeds in the folder `FUZZ_CORPUS`.
#![no_main]

#[expect(dead_code, reason = "the test that replays the seeds uses the rest")]
#[path = "../tests/fuzz/targets/mod.rs"]
mod targets;

use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use targets::{ALL, Mutator, Target};

const RELAYD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap();
    ALL.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target")
});
static MUTATOR: LazyLock<Mutator> = LazyLock::new(|| Mutator::new(&TARGET));

fuzz_target!(
    init: for (number, seed) in TARGET.seeds().iter().enumerate() {
        fs::write(format!("{}/seed-{number}", env::var("FUZZ_CORPUS").unwrap()), seed).unwrap();
    },
    |input: &[u8]| {
        TARGET.run(input);
    }
);

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mutant = MUTATOR.mutate(&data[..size], seed.into(), |bytes| {
        let size = bytes.len();
        bytes.resize(size + 64, 0);
        let size = fuzzer_mutate(bytes, size, size + 64);
        bytes.truncate(size);
    });
    let size = mutant.len().min(max_size);
    data[..size].copy_from_slice(&mutant[..size]);
    size
});
