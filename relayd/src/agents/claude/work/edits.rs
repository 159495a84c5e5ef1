//! The files that a session's Edit, Write and NotebookEdit calls have changed.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;

use super::report::ToolReport;
use crate::agents::FileEdits;
use crate::agents::claude::files;

const LONGEST_DIFF: usize = 1 << 20;

/// Those of its subagents too. Sorted by path.
pub fn edits(transcript: &Path) -> Vec<FileEdits> {
    let marks = [r#""structuredPatch""#, r#""new_source""#].map(Finder::new);
    let mut edited = BTreeMap::new();
    for path in [transcript.to_owned()].into_iter().chain(files::agent_transcripts(transcript)) {
        let Some(file) = files::open_regular(&path) else { continue };
        let (mut reader, mut line) = (BufReader::with_capacity(256 << 10, file), Vec::new());
        while reader.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            if marks.iter().any(|mark| mark.find(&line).is_some())
                && let Some(report) = ToolReport::in_line(&line)
            {
                add(&report, &mut edited);
            }
            line.clear();
        }
    }
    edited.into_values().collect()
}

fn add(report: &ToolReport, edited: &mut BTreeMap<PathBuf, FileEdits>) {
    let (Some(path), Some(diff)) = (report.file_path.as_ref().filter(|it| it.is_absolute()), report.diff()) else {
        return;
    };
    let file = edited.entry(path.clone()).or_insert_with(|| FileEdits {
        path: path.clone(),
        is_new: report.is_new_file(),
        diff: Some(String::new()),
        ..FileEdits::default()
    });
    let count = |sign| diff.lines().filter(|line| line.starts_with(sign)).count() as u64;
    file.added += count('+');
    file.removed += count('-');
    file.diff = file.diff.take().filter(|all| all.len() + diff.len() <= LONGEST_DIFF).map(|all| all + &diff);
}
