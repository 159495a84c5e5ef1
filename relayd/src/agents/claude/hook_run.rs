//! A run of the hook, made fit to act on.
//!
//! Another machine's process ids and paths mean nothing here. [`Admitted::parse`] takes its paths away, and a
//! [`Process`] keeps its number to itself.

use std::path::{Path, PathBuf};

use super::hook_input::{Environment, HookPaths, Payload};
use crate::agents::Machine;
use crate::host::process;
use clv_core::present::text::cut_short;

const LONGEST_ID: usize = 128;
/// What another machine may have us keep. Its events' number and size are bounded in `services/remotes.rs`.
const LONGEST_REMOTE_NAME: usize = 256;
const LONGEST_REMOTE_PATH: usize = 4096;
const LONGEST_REMOTE_TEXT: usize = 64 << 10;

/// A process, good for telling sessions apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process(Machine, u32);

impl Process {
    pub fn local(pid: u32) -> Self {
        Self(Machine::Local, pid)
    }

    pub fn pid_here(&self) -> Option<u32> {
        (self.0 == Machine::Local).then_some(self.1)
    }

    /// Tells it from a later process with the same number, where we can.
    pub fn name(&self) -> String {
        format!("{}@{}", self.1, self.pid_here().and_then(process::start_time).unwrap_or_default())
    }
}

/// A hook run that is fit to act on.
pub struct Admitted {
    pub environment: Environment,
    pub payload: Payload,
    pub process: Option<Process>,
    /// Empty unless it is of this machine.
    pub paths: HookPaths,
    /// The name of its project's folder.
    pub folder: String,
    /// The folders that it says it is in, on whichever machine. Only for comparing with the private ones.
    pub reported: Vec<PathBuf>,
}

impl Admitted {
    /// The error says what is wrong with the event, and never quotes it.
    pub fn parse(machine: &Machine, variables: &[u8], json: &[u8]) -> Result<Self, String> {
        let parsed =
            serde_json::from_slice(json).map_err(|error| format!("does not parse ({:?})", error.classify()))?;
        let mut payload = Payload { size: json.len(), ..parsed };
        let (pid, mut paths) = HookPaths::take_from(variables, &mut payload);
        let folder = paths.project().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        let reported: Vec<_> = [&paths.project, &paths.cwd].into_iter().flatten().cloned().collect();
        if *machine != Machine::Local {
            paths = HookPaths::default();
            if reported.iter().any(|path| path.as_os_str().len() > LONGEST_REMOTE_PATH) {
                return Err("has a path that is too long".into());
            }
            bound(&mut payload, &folder).ok_or("has a name that is too long")?;
        }
        let process = pid.map(|pid| Process(machine.clone(), pid));
        Ok(Admitted { environment: Environment::parse(variables), payload, process, paths, folder, reported })
    }
}

/// Cuts text short, and refuses names: a shorter one would be another's. A prompt's input is never cut.
fn bound(payload: &mut Payload, folder: &str) -> Option<()> {
    let Payload { prompt, delta, last_assistant_message, message, session_title, .. } = payload;
    for text in [prompt, delta, last_assistant_message, message, session_title].into_iter().flatten() {
        cut_short(text, LONGEST_REMOTE_TEXT);
    }
    let Payload { agent_id, tool_name, tool_use_id, message_id, mcp_server_name, .. } = &*payload;
    let names =
        [agent_id, tool_name, tool_use_id, message_id, mcp_server_name].into_iter().flatten().map(String::as_str);
    names.chain([folder]).all(|name| name.len() <= LONGEST_REMOTE_NAME).then_some(())
}

/// It becomes part of paths and of messages to devices.
pub fn is_usable_id(id: &str) -> bool {
    (1..=LONGEST_ID).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'/')
}
