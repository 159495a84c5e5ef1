//! `get_call`: what an agent has recorded of a call, as a device may see it.

use std::path::{Path, PathBuf};

use clv_core::present::{self, secrets, text};
use clv_core::protocol::{CallDetails, Image, ReplyBody, Request, StoryEvent};
use clv_core::relay::{Asker, Dialog, Prompt, SessionId};
use serde_json::{Map, Value};

use super::private_paths::{PrivatePaths, private_places};
use super::{WorkReader, Workspace, output};
use crate::agents::{self, CallFilter, LONGEST_OUTPUT, RecordedCall};
use crate::host::files::resolve;
use crate::store::Folders;

const LONGEST_ID: usize = 256;
const LONGEST_DIFF: usize = 1 << 20;
/// In base64.
const LARGEST_IMAGE: usize = 8 << 20;
/// Not SVG, which can hold a script.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const NO_SUCH_CALL: &str =
    "The transcript has no such call. It may not be written yet, or be from before the conversation was cleared.";

impl WorkReader {
    pub async fn call(&self, session: SessionId, id: String, before: Option<u64>) -> Result<ReplyBody, String> {
        self.check_output_is_on()?;
        let (folders, name) = (self.context.folders.clone(), session.to_string());
        let details = self.read(&session, move |workspace| details(workspace, &folders, &name, &id, before)).await?;
        Ok(ReplyBody::Call(details.into()))
    }
}

fn details(
    work: &Workspace,
    folders: &Folders,
    session: &str,
    id: &str,
    before: Option<u64>,
) -> Result<CallDetails, String> {
    let transcript = work.transcript.as_deref().filter(|_| (1..=LONGEST_ID).contains(&id.len()));
    let (records, transcript) = agents::work_records(work.agent).zip(transcript).ok_or(NO_SUCH_CALL)?;
    let credentials = with_links_followed(records.credential_files(folders, transcript));
    let ours = with_links_followed(vec![folders.data.clone(), folders.config.clone()]);
    let of_private_sessions = with_links_followed(records.records_of(&work.private_folders, folders, transcript));
    let (private_folders, root) = private_places(work);
    let paths = [&private_folders[..], &of_private_sessions, &credentials, &ours].concat();
    let private = PrivatePaths::new(&paths, &folders.home, work.folder.as_deref(), root.as_deref());
    let is_shown = |input: &Map<_, _>, cwd: Option<&Path>| private.allows(input, cwd);
    let calls = CallFilter { project: work.folder.as_deref(), is_shown: &is_shown };
    let mut call = records.call(transcript, id, &calls).ok_or(NO_SUCH_CALL)?;

    let private = private.for_call(&call.input, call.cwd.as_deref());
    let named = private.named_in_input(&call.input);
    if named.is_some_and(|path| credentials.iter().any(|it| it == path)) || has_file_name(&call.input, &credentials) {
        return Err(format!("This call names {}'s credentials, which never leave your computer.", work.agent.product));
    }
    if named.is_some_and(|path| ours.iter().any(|it| it == path)) {
        return Err(
            "This call names Clairvoyant's own files, which hold its keys, so it stays on your computer.".into()
        );
    }
    if named.is_some() {
        return Err("This call names a private folder, so it stays on your computer.".into());
    }

    let mut remarks = std::mem::take(&mut call.remarks);
    let mut details = CallDetails { outcome: call.outcome, exit_status: call.exit_status, ..CallDetails::default() };
    if let Some(raw) = call.output.take().filter(|raw| !raw.is_empty()) {
        let raw = without_excess(&raw, &mut remarks);
        let piece = output::piece(raw, before, |line| private.is_named_in(line));
        let piece = piece.ok_or("That is no place in this call's output. Ask again without `before`.")?;
        remarks.extend(piece.lacks_lines.then_some("Lines that name a private path are left out."));
        details.output = Some(piece.output);
    }
    if before.is_none() {
        details.diff = call.diff.take().map(|diff| shown_diff(&diff, &mut remarks));
        details.image = call.image.take().and_then(|image| checked_image(image, &mut remarks));
        details.events = call.events.take().map(|events| without_private_lines(events, &private));
    }
    details.remark = Some(remarks.join(" ")).filter(|remark| !remark.is_empty());
    details.call = request(call, session, id);
    Ok(details)
}

fn with_links_followed(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.extend(paths.iter().filter_map(|path| resolve(path)).collect::<Vec<_>>());
    paths.sort();
    paths.dedup();
    paths
}

/// A command can reach the file by a variable, which a path does not show. A name with no dot first may be any word.
fn has_file_name(input: &Map<String, Value>, files: &[PathBuf]) -> bool {
    let command = input.get("command").and_then(Value::as_str).unwrap_or_default();
    files
        .iter()
        .filter_map(|file| file.file_name()?.to_str())
        .any(|name| name.starts_with('.') && command.contains(name))
}

/// From the start of a line, as part of one could be part of a secret.
fn without_excess<'a>(raw: &'a [u8], remarks: &mut Vec<&str>) -> &'a [u8] {
    if raw.len() <= LONGEST_OUTPUT {
        return raw;
    }
    remarks.push("The output is too long, so its start is left out.");
    raw[raw.len() - LONGEST_OUTPUT..].splitn(2, |byte| *byte == b'\n').nth(1).unwrap_or_default()
}

fn shown_diff(diff: &str, remarks: &mut Vec<&str>) -> String {
    let mut kept = diff;
    if diff.len() > LONGEST_DIFF {
        remarks.push("The diff is too long, so its end is left out.");
        kept = &diff[..memchr::memrchr(b'\n', &diff.as_bytes()[..LONGEST_DIFF]).map_or(0, |newline| newline + 1)];
    }
    text::exact(&secrets::masked(kept)).into_owned()
}

fn checked_image(image: Image, remarks: &mut Vec<&str>) -> Option<Image> {
    let is_base64 = || image.data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    if image.data.len() > LARGEST_IMAGE {
        remarks.push("The image is too large to send.");
    } else if !IMAGE_TYPES.contains(&image.media_type.as_str()) || !is_base64() {
        remarks.push("Only PNG, JPEG, GIF and WebP images are sent.");
    } else {
        return Some(image);
    }
    None
}

/// A subagent's words are its call's output too.
fn without_private_lines(mut events: Vec<StoryEvent>, private: &PrivatePaths) -> Vec<StoryEvent> {
    for event in &mut events {
        if let StoryEvent::AssistantDelta { text, .. } = event {
            *text = text.split_inclusive('\n').filter(|line| !private.is_named_in(line)).collect();
        }
    }
    events
}

/// As its prompt would be, with the same limit.
fn request(RecordedCall { tool, input, ask, size, .. }: RecordedCall, session: &str, id: &str) -> Request {
    let prompt = Prompt {
        id: text::line(id).into(),
        session: session.into(),
        host: None,
        asker: Asker::default(),
        ask,
        dialog: Dialog::Absent,
        agent_name: None,
        task: None,
        time_limit: None,
        tool,
        input,
        size,
    };
    let is_too_large = present::Request { ask: &prompt.ask, size, asker: None, question: 0 }.is_too_large();
    let summary = Request::summary(&prompt);
    if is_too_large { summary } else { summary.with_content(&prompt.ask, &prompt.input) }
}
