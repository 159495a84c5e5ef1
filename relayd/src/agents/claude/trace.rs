//! Where a conversation has been, and what it was copied from, by its transcript.
//!
//! A fork's copied lines get the new session's `cwd`, but name the conversation that they were written in.

use std::collections::BTreeSet;
use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};

use clv_hook::wire::variable;
use memchr::memmem::Finder;
use serde::Deserialize;

use super::files::{Record, open_regular, transcript_of, without_bom};
use super::hook_run::Process;
use super::hook_run::is_usable_id;
use super::settings;
use crate::agents::Trace;
use crate::store::Folders;
use clv_core::relay::Source;

/// It blocks, for as long as reading the transcripts takes.
pub fn trace(transcript: &Path) -> Trace {
    let own = transcript.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let (mut folders, mut known, mut unread) =
        (BTreeSet::new(), BTreeSet::from([own.clone()]), vec![transcript.to_owned()]);
    while let Some(path) = unread.pop() {
        let Some(file) = open_regular(&path) else { continue };
        let mut named = known.clone();
        scan(file, &mut folders, &mut named);
        for id in named.into_iter().filter(|id| is_usable_id(id)) {
            if known.insert(id.clone()) {
                unread.extend(transcript.ancestors().nth(3).and_then(|config| transcript_of(config, &id)));
            }
        }
    }
    known.remove(&own);
    Trace { folders, ancestors: known.into_iter().collect() }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Marks {
    cwd: Option<PathBuf>,
    #[serde(rename = "session_id")]
    written_in: Option<String>,
    forked_from: Option<Parent>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parent {
    session_id: String,
}

/// Parses only the lines in whose bytes a key has a new value. Parsing all would take many times as long.
fn scan(file: File, folders: &mut BTreeSet<PathBuf>, conversations: &mut BTreeSet<String>) {
    let [cwd, ids @ ..] = [r#""cwd":"#, r#""session_id":"#, r#""sessionId":"#].map(Finder::new);
    let (mut reader, mut line) = (BufReader::with_capacity(256 << 10, file), Vec::new());
    while reader.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        let may_be_new = values_after(&cwd, &line).any(|folder| !folders.contains(Path::new(&folder)))
            || ids.iter().flat_map(|key| values_after(key, &line)).any(|id| !conversations.contains(&id));
        if may_be_new && let Ok(marks) = serde_json::from_slice::<Marks>(without_bom(&line)) {
            folders.extend(marks.cwd);
            conversations.extend(marks.written_in.into_iter().chain(marks.forked_from.map(|it| it.session_id)));
        }
        line.clear();
    }
}

fn values_after<'a>(key: &'a Finder, line: &'a [u8]) -> impl Iterator<Item = String> + 'a {
    let value_at = |at| String::deserialize(&mut serde_json::Deserializer::from_slice(&line[at..])).ok();
    key.find_iter(line).filter_map(move |at| value_at(at + key.needle().len()))
}

pub fn find_conversation(store: &Folders, id: &str) -> Option<Source> {
    let transcript = is_usable_id(id).then(|| transcript_of(&settings::config_folder(store), id))??;
    Some(Source { conversation: id.to_owned(), transcript: Some(transcript), ..Source::default() })
}

pub fn caller(store: &Folders) -> Option<Source> {
    let pid = env::var(variable::PID).ok().and_then(|pid| pid.parse().ok()).unwrap_or_else(parent_id);
    // An MCP server's variables go stale at /clear and /resume, and the session's record does not.
    let config = settings::config_folder(store);
    let record = Record::of(&config, pid);
    let transcript = record.as_ref().and_then(|record| record.transcript(&config));
    let (conversation, cwd) = record.map(|record| (record.session_id, record.cwd)).unwrap_or_default();
    let conversation = conversation.or_else(|| env::var("CLAUDE_CODE_SESSION_ID").ok()).unwrap_or_default();
    let places = [cwd, env::var_os(variable::PROJECT).map(PathBuf::from)];
    Some(Source {
        conversation,
        folders: places.into_iter().flatten().collect(),
        transcript,
        process: Some(Process::local(pid).name()),
        ..Source::default()
    })
}
