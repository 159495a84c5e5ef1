//! What we promise, against the rows of this run.

use crate::table::{Measured, Table, milliseconds};

pub const HOOK: &str = "Hook, 1 KB, daemon up";
pub const ROUND_TRIP: &str = "Round trip, protocol 2 on /ws";
pub const TRANSCRIPT_LINE: &str = "Transcript line to the device";
pub const SWITCHES: &str = "Idle daemon, context switches";
pub const PRIVATE: &str = "Idle daemon, private memory";
pub const RESIDENT: &str = "Idle daemon, resident memory";
pub const FIRST_PROMPT: &str = "First prompt on a 200 MB transcript";
pub const PEAK: &str = "Peak memory on a 200 MB transcript";
pub const FIRST_CALL: &str = "get_call at the start of a 200 MB transcript";
pub const MIDDLE_CALL: &str = "get_call in the middle of a 200 MB transcript";
pub const HISTORY: &str = "get_history on a 200 MB transcript";
pub const CHANGES: &str = "get_changes on 50,000 files, against git";
pub const IN_CLAUDE_CODE: &str = "A tool call inside Claude Code";
pub const STATUS: &str = "Command, clv status";
pub const SPEECH: &str = "End of speech to the decision, xiaozhi";

enum Limit {
    Ratio(f64),
    Milliseconds(f64),
    MillisecondsOverFloor(f64),
    Figure(f64),
}

const TARGETS: [(&str, Limit); 15] = [
    (HOOK, Limit::Ratio(1.2)),
    (ROUND_TRIP, Limit::Ratio(2.5)),
    (TRANSCRIPT_LINE, Limit::Milliseconds(2.0)),
    (SWITCHES, Limit::Figure(0.5)),
    (PRIVATE, Limit::Figure(2.0)),
    (RESIDENT, Limit::Figure(10.0)),
    (FIRST_PROMPT, Limit::Milliseconds(5.0)),
    (PEAK, Limit::Figure(12.0)),
    (FIRST_CALL, Limit::Milliseconds(50.0)),
    (MIDDLE_CALL, Limit::Milliseconds(50.0)),
    (HISTORY, Limit::Milliseconds(50.0)),
    (CHANGES, Limit::Ratio(1.2)),
    (IN_CLAUDE_CODE, Limit::MillisecondsOverFloor(1.0)),
    (STATUS, Limit::Milliseconds(10.0)),
    (SPEECH, Limit::MillisecondsOverFloor(50.0)),
];

pub fn print(table: &Table) {
    let line = |(name, limit): &(&str, Limit)| {
        let (_, measured) = table.rows.iter().find(|(row, _)| row == name)?;
        let (result, limit, unit) = match (*measured, limit) {
            (Measured::Times { median, .. }, Limit::Ratio(limit)) => (median.ratio(), limit, "× the floor".into()),
            (Measured::Times { median, .. }, Limit::Milliseconds(limit)) => {
                (milliseconds(median.time), limit, " ms".into())
            }
            (Measured::Times { median, .. }, Limit::MillisecondsOverFloor(limit)) => {
                (milliseconds(median.time) - milliseconds(median.floor), limit, " ms over the floor".into())
            }
            (Measured::Figure(figure, unit), Limit::Figure(limit)) => (figure, limit, format!(" {unit}")),
            _ => return None,
        };
        Some(format!("| {name} | {result:.2}{unit} | {limit} | {} |", if result <= *limit { "Yes" } else { "No" }))
    };
    let lines: Vec<_> = TARGETS.iter().filter_map(line).collect();
    if !lines.is_empty() {
        println!("\n| Measure, at the median | Result | At most | Met |\n|---|--:|--:|---|\n{}", lines.join("\n"));
    }
}
