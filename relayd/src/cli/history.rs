//! `clv history`

use anyhow::Result;

use super::output::{self, say};
use crate::agents;
use crate::privacy::{Privacy, Verdict};
use crate::store::Folders;
use crate::store::history::{self, Ending, Record};

/// Show who answered what, when, and how long it waited
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  clv history\n  clv history -n 500 --json")]
pub struct Args {
    /// How many of the latest prompts to show
    #[arg(short = 'n', long, default_value_t = 20)]
    limit: usize,
    /// Print them as JSON, oldest first
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, folders: &Folders) -> Result<()> {
    // A pause hides nothing from the user's own terminal.
    let latest = latest(folders, args.limit, &[Verdict::Public, Verdict::Paused])?;
    if args.json {
        return output::json(&latest);
    }
    if latest.is_empty() {
        return say("No prompt has waited for a device yet.");
    }
    output::say_table(["WHEN", "PROJECT", "ANSWER", "WAITED", "PROMPT"], latest.iter().map(row))
}

/// Oldest first. A record keeps its words only if its session's verdict is among `shown`.
pub fn latest(folders: &Folders, limit: usize, shown: &[Verdict]) -> Result<Vec<Record>> {
    let (mut records, mut privacy) = (history::load(folders)?, Privacy::as_stored(folders)?);
    records.drain(..records.len().saturating_sub(limit));
    for record in &mut records {
        record.prompt = None;
        let source = record.source.take().unwrap_or_else(|| agents::find_conversation(folders, &record.session));
        if !shown.contains(&privacy.verdict_blocking(&source)) {
            record.remove_words();
        }
    }
    Ok(records)
}

fn row(record: &Record) -> [String; 5] {
    let answers: Vec<_> = record.answers.iter().map(|it| format!("{} → {}", it.question, it.answer)).collect();
    let words = if answers.is_empty() { record.summary.clone() } else { answers.join("; ") };
    [
        output::local_time(record.time),
        record.project.clone(),
        answer(record),
        output::roughly(record.waited_ms / 1000),
        format!("{}: {words}", record.tool),
    ]
}

pub fn answer(record: &Record) -> String {
    let answer = match record.outcome {
        Ending::Allowed => "allowed",
        Ending::AlwaysAllowed => "always allowed",
        Ending::Answered => "answered",
        Ending::Denied if record.stopped => "stopped",
        Ending::Denied => "denied",
        Ending::Overruled => "ran, though denied",
        Ending::Elsewhere => "closed at the desk",
        Ending::Terminal => "left to the terminal",
        Ending::StoppedTurn => "stopped the turn",
        Ending::EndedCommand => "ended a command",
        Ending::Typed => "typed",
        Ending::StartedSession => "started a session",
        Ending::EndedSession => "ended the session",
    };
    record.device.as_ref().map_or(answer.into(), |device| format!("{answer} on {device}"))
}
