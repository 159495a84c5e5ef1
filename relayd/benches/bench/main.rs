//! Prints the tables of docs/performance.md. Run it with `scripts/bench`, which builds what it starts.

#[path = "../../tests/common/mod.rs"]
mod common;

mod changes;
mod client;
mod commands;
mod hook;
#[cfg(target_os = "linux")]
mod idle;
mod protocols;
mod scale;
mod suites;
mod table;
mod targets;
mod timing;
mod transcripts;

fn main() {
    assert!(common::Home::program(timing::FLOOR).exists(), "run this with scripts/bench, which builds the floor");
    // Cargo adds `--bench`.
    let mut table = table::Table::new(std::env::args().skip(1).filter(|word| word != "--bench").collect());
    hook::rows(&mut table);
    protocols::rows(&mut table);
    scale::rows(&mut table);
    transcripts::rows(&mut table);
    changes::rows(&mut table);
    commands::rows(&mut table);
    #[cfg(target_os = "linux")]
    idle::rows(&mut table);
    suites::rows(&mut table);
    if table.rows.is_empty() {
        eprintln!("no row's name holds all of those words; docs/performance.md lists the rows");
        std::process::exit(1);
    }
    targets::print(&table);
}
