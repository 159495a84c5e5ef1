//! Prints the table of docs/performance.md. Run it with `scripts/bench`, which builds what it starts.

#[path = "../../tests/common/mod.rs"]
mod common;

mod hermes;
mod hook;
mod latency;
mod live;
#[cfg(target_os = "linux")]
mod memory;
mod suites;
mod table;
mod timing;

fn main() {
    assert!(common::Home::program(timing::FLOOR).exists(), "run this with scripts/bench, which builds the floor");
    // Cargo adds `--bench`.
    let mut table = table::Table::new(std::env::args().skip(1).filter(|word| word != "--bench").collect());
    hook::rows(&mut table);
    latency::rows(&mut table);
    live::rows(&mut table);
    hermes::rows(&mut table);
    #[cfg(target_os = "linux")]
    memory::rows(&mut table);
    suites::rows(&mut table);
    table.finish();
}
