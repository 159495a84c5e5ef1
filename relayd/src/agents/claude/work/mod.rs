//! Reads a session's work from its transcripts, when a device asks. All of it blocks.

mod call;
mod edits;
mod history;
mod output_file;
mod report;

use std::path::{Path, PathBuf};

use crate::agents::{CallFilter, FileEdits, RecordedCall, WorkRecords};
use clv_core::protocol::History;

pub struct Transcripts;

impl WorkRecords for Transcripts {
    fn call(&self, transcript: &Path, id: &str, calls: &CallFilter) -> Option<RecordedCall> {
        call::find(transcript, id, calls)
    }

    fn history(&self, transcript: &Path, before: Option<&str>, calls: &CallFilter) -> Option<History> {
        history::page(transcript, before, calls)
    }

    fn edits(&self, transcript: &Path) -> Vec<FileEdits> {
        edits::edits(transcript)
    }

    /// A transcript is `projects/PROJECT/ID.jsonl` in the config folder.
    fn credential_files(&self, transcript: &Path) -> Vec<PathBuf> {
        Vec::from_iter(transcript.ancestors().nth(3).map(|config| config.join(".credentials.json")))
    }
}
