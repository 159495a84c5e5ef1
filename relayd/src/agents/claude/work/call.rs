//! One call and its result, from the transcript of the session or of one of its subagents.

use std::path::Path;

use serde::Deserialize;

use super::report::ToolReport;
use super::{history, output_file};
use crate::agents::claude::piece::Piece;
use crate::agents::claude::transcript::{RawLine, TranscriptFile, TranscriptLine};
use crate::agents::claude::{files, tools};
use crate::agents::{CallFilter, RecordedCall};
use clv_core::present::{Action, Ask, secrets};
use clv_core::protocol::Image;
use clv_core::relay::CallOutcome;

const MOST_SUBAGENT_MESSAGES: usize = 500;

pub fn find(transcript: &Path, id: &str, calls: &CallFilter) -> Option<RecordedCall> {
    let subagents = || files::agent_transcripts(transcript).into_iter().rev();
    let (mut call, result) = find_in(transcript, id).or_else(|| subagents().find_map(|path| find_in(&path, id)))?;
    let report = result.as_ref().and_then(|line| ToolReport::in_line(&line.bytes)).unwrap_or_default();
    if let Some(line) = result.as_ref().and_then(|line| TranscriptLine::parse(&line.bytes)) {
        add_result(&mut call, &line, id, &report, transcript);
    }
    if matches!(call.tool.as_str(), "Agent" | "Task") {
        let named = report.agent_id.as_ref().map(|agent| format!("agent-{agent}.jsonl"));
        let is_its = |path: &Path| match &named {
            Some(name) => path.ends_with(name),
            None => files::starting_call(path).is_some_and(|call| call == id),
        };
        if let Some(path) = subagents().find(|path| is_its(path)) {
            add_subagent(&mut call, &path, report.is_async, calls);
        }
    }
    Some(call)
}

/// Also gives the line with its result, unless it still runs.
fn find_in(transcript: &Path, id: &str) -> Option<(RecordedCall, Option<RawLine>)> {
    let file = TranscriptFile::open(transcript)?;
    let is_call = |bytes: &[u8]| TranscriptLine::parse(bytes).is_some_and(|line| line.call_with_id(id).is_some());
    let found = file.find(0..file.length, &format!("\"{id}\""), is_call)?;
    let line = TranscriptLine::parse(&found.bytes)?;
    let (tool, input) = line.call_with_id(id)?;
    let input = secrets::masked_fields(&input);
    let as_call = || Ask::Permission { call: tools::call(&tool, &input, None), always: Vec::new() };
    let call = RecordedCall {
        ask: tools::question_or_plan(&tool, &input).unwrap_or_else(as_call),
        tool,
        input,
        size: found.bytes.len(),
        cwd: line.cwd,
        outcome: None,
        exit_status: None,
        output: None,
        diff: None,
        image: None,
        events: None,
        remarks: Vec::new(),
    };
    Some((call, history::find_result(&file, found.end..file.length, id)))
}

/// A block of a result.
#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    source: Option<ImageSource>,
}

#[derive(Deserialize)]
struct ImageSource {
    #[serde(default)]
    media_type: String,
    #[serde(default)]
    data: String,
}

fn add_result(call: &mut RecordedCall, line: &TranscriptLine, id: &str, report: &ToolReport, transcript: &Path) {
    if let Some(Piece::CallEnd { outcome, .. }) = line.end_of_call(id) {
        call.outcome = Some(outcome);
    }
    let content = line.result_content(id).map_or("", |content| content.get());
    let mut words: String = serde_json::from_str(content).unwrap_or_default();
    for Part { text, source } in serde_json::from_str::<Vec<Part>>(content).unwrap_or_default() {
        if let Some(text) = text {
            words += if words.is_empty() { "" } else { "\n" };
            words += &text;
        }
        if let Some(ImageSource { media_type, data }) = source.filter(|_| call.image.is_none()) {
            call.image = Some(Image { media_type, data });
        }
    }

    call.diff = report.diff();
    if let Ask::Permission { call: shown, .. } = &mut call.ask
        && let Action::Write { replaces, .. } = &mut shown.action
        && call.diff.is_some()
    {
        *replaces = Some(!report.is_new_file());
    }
    if call.tool == "Bash" {
        call.exit_status = take_exit_status(&mut words, call.outcome, report);
    }
    let in_file = if let Some(task) = &report.background_task_id {
        call.remarks.push("The command was left running in the background. This is its output so far.");
        output_file::read_background(&words, task)
    } else if let Some(path) = report.persisted_output_path.as_deref().or_else(|| output_file::named_in(&words)) {
        let whole = output_file::read_long(path, transcript);
        call.remarks.extend(whole.is_none().then_some("The file with the whole output cannot be read."));
        whole
    } else {
        None
    };
    // An edit's words only say that it worked.
    if call.diff.is_none() {
        call.output = in_file.or_else(|| report.printed().or(Some(words)).map(String::into_bytes));
    }
}

/// A failed command's result begins with a line such as "Exit code 2".
fn take_exit_status(words: &mut String, outcome: Option<CallOutcome>, report: &ToolReport) -> Option<i32> {
    if outcome == Some(CallOutcome::Done) {
        // Claude Code takes some other statuses for a success, such as grep's 1, and does not record which it was.
        return (report.background_task_id.is_none() && report.return_code_interpretation.is_none()).then_some(0);
    }
    let first_line = words.split_inclusive('\n').next()?;
    let status = first_line.strip_prefix("Exit code ")?.trim_end().parse().ok()?;
    words.drain(..first_line.len());
    Some(status)
}

fn add_subagent(call: &mut RecordedCall, transcript: &Path, is_in_background: bool, calls: &CallFilter) {
    let Some(file) = TranscriptFile::open(transcript) else { return };
    let messages = history::read(&file, file.length, MOST_SUBAGENT_MESSAGES, true, calls);
    call.remarks.extend(messages.before.is_some().then_some("The subagent's earlier messages are left out."));
    let last = messages.pieces.iter().rfind(|piece| !matches!(piece, Piece::TurnEnd { interrupted: false, .. }));
    // A message is written whole, so one that ends in words and not in a call is the subagent's last.
    let (outcome, report) = match last.filter(|_| !messages.ends_in_hidden_call) {
        Some(Piece::Block { text, .. }) => (Some(CallOutcome::Done), Some(text)),
        Some(Piece::Failure { text, .. }) => (Some(CallOutcome::Failed), Some(text)),
        Some(Piece::TurnEnd { .. }) => (Some(CallOutcome::Interrupted), None),
        _ => (None, None),
    };
    // The call of a background subagent returns at once, with words for the model alone.
    if is_in_background {
        (call.outcome, call.output) = (outcome, None);
    }
    if let Some(report) = report.filter(|_| call.outcome == outcome) {
        call.output = Some(report.clone().into_bytes());
    }
    call.events = Some(history::events(messages.pieces));
}
