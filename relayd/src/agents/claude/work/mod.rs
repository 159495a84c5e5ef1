//! Reads a session's work from its transcripts, when a device asks. All of it blocks.

mod call;
mod edits;
mod history;
mod output_file;
mod report;

use std::path::{Path, PathBuf};

use super::own_files;
use crate::agents::{CallFilter, FileEdits, RecordedCall, WorkRecords};
use crate::store::Folders;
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

    fn credential_files(&self, folders: &Folders, transcript: &Path) -> Vec<PathBuf> {
        own_files::credential_files(folders, transcript)
    }

    fn records_of(&self, projects: &[PathBuf], folders: &Folders, transcript: &Path) -> Vec<PathBuf> {
        own_files::records_of(projects, folders, transcript)
    }
}
