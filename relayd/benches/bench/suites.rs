//! Rows whose times a Python suite takes, in its `bench.py` and with its fixtures.

use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use crate::common::Home;
use crate::table::{Measured, Table};
use crate::targets;
use crate::timing::compared;

pub fn rows(table: &mut Table) {
    table.row(targets::IN_CLAUDE_CODE, || measure("claude", "tool_call"));
    table.row("Browser, link to the first prompt on screen", || measure("web", "first_prompt"));
    table.row("Browser, a tap with 20 sessions and 10,000 lines", || measure("web", "tap"));
    table.row("End of speech to the decision, Hermes, PCM", || measure("voice", "hermes_pcm"));
    table.row("End of speech to the decision, Hermes, WebM", || measure("voice", "hermes_webm"));
    table.row(targets::SPEECH, || measure("voice", "xiaozhi"));
    table.row("End of speech to the decision, with whisper.cpp", || measure("voice", "hermes_whisper"));
}

fn measure(suite: &str, name: &str) -> Measured {
    let times = tempfile::NamedTempFile::new().unwrap();
    // The script runs cargo, which would take this package's variables for a change and rebuild.
    let is_ours = |name: &str| ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|it| name.starts_with(it));
    let run = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/test"))
        .args([suite, "-o", "python_files=bench.py", "--numprocesses=0", "-k", name])
        .env_clear()
        .envs(env::vars_os().filter(|(name, _)| !is_ours(&name.to_string_lossy())))
        .env("BENCH_CLV", Home::program("clv"))
        .env("BENCH_TIMES", times.path())
        .output()
        .unwrap();
    assert!(run.status.success(), "{}{}", String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));
    let Ok(pairs) = serde_json::from_slice::<Vec<[f64; 2]>>(&fs::read(times).unwrap()) else {
        return Measured::Skipped;
    };
    compared(pairs.into_iter().map(|pair| pair.map(|ms| Duration::from_secs_f64(ms / 1000.0)).into()).collect())
}
