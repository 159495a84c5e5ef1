//! What passes between an agent and the daemon. All that an agent says of a session goes through the gate, which
//! applies private folders, the pause, the limits for other machines and the checks of paths.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::rc::Rc;
use std::time::Instant;

use clv_core::conversation::Now;
use clv_core::relay::{Decision, Prompt, PromptId, Receipt, SessionEvent, SessionId, Source, Tracking};
use smol::channel::{Receiver, Sender};

use crate::store::identities::SessionIdentity;

/// One coding agent's adapter. It may read that agent's own files. A session's project may be on a mount that hangs, so
/// it leaves that to the gate.
pub trait Agent {
    /// Every agent gets every input, and ignores what is not about its own sessions.
    fn handle(&mut self, input: &Input, now: Now) -> Vec<Output>;

    /// When to send [`Input::Tick`].
    fn next_deadline(&self) -> Option<Instant>;

    /// The files for which it wants [`Input::FileChanged`].
    fn watched_files(&self) -> BTreeSet<&Path>;

    /// The same for folders, where any other file in them counts.
    fn watched_folders(&self) -> &BTreeSet<PathBuf>;
}

pub enum Input<'a> {
    /// At the start and after a pause: report the sessions that run. These had the given ids before.
    Discover(&'a [SessionIdentity]),
    /// A run of `clv-hook`. With `prompt` it waits, and that is the id for its request.
    Hook {
        machine: &'a Machine,
        variables: &'a [u8],
        payload: &'a [u8],
        prompt: Option<&'a PromptId>,
    },
    FileChanged(&'a Path),
    /// Whether a device is there to be told a session's text. `wants_all`: it asks for all that it missed.
    Audience {
        is_present: bool,
        wants_all: bool,
    },
    Decided(&'a Prompt, &'a Decision),
    /// No device will answer it.
    Passed(&'a PromptId),
    /// Look now for signs that it was answered at the desk.
    Recheck(&'a PromptId),
    /// Send one [`FollowUpNews::Receipt`], and then each step of the message.
    FollowUp {
        session: &'a str,
        text: &'a str,
        /// Type it as the user's own words. A message here cancels it; close this once that is too late.
        as_user: Option<&'a Receiver<()>>,
        news: &'a Sender<FollowUpNews>,
    },
    /// The session's agent sets `outcome`: what [`Steer`] says, or else the cause of the failure, for the user.
    Steer {
        session: &'a str,
        steer: Steer<'a>,
        outcome: &'a Cell<Option<Result<String, String>>>,
    },
    /// The folder that the session works in, which is a worktree if it has moved to one.
    Moved(&'a SessionId, &'a Path),
    /// `attach` opens it at the desk.
    StartedByDevice {
        session: &'a SessionId,
        attach: &'a str,
    },
    /// The session has gone without a word. `has_exited`: its process has ended.
    Lost {
        session: &'a SessionId,
        has_exited: bool,
    },
    /// Drop all that is known of a session that may not be shown.
    Forget(&'a SessionId),
    /// The agent's settings have changed.
    SettingsChanged,
    Tick,
}

#[derive(Clone, Copy)]
pub enum Steer<'a> {
    /// Let no further call run until the user's next message.
    Stop,
    /// Gives the command.
    EndCommand { call: &'a str },
    /// Make the next try at this refused call a prompt. Gives the message that asks for that try.
    AskMe { call: &'a str },
}

pub enum Output {
    /// About a session. Its first is a [`Report::Source`].
    Session(SessionId, Report),
    /// For the standard output of the hook that waits.
    HookReply(PromptId, Vec<u8>),
    WatchedFilesChanged,
    /// Send [`Input::FileChanged`] again, once others have had their turn.
    MoreToRead,
    /// Work that waits, such as a write to a socket.
    Task(Pin<Box<dyn Future<Output = ()>>>),
}

/// When input at a session's terminal can be the user's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attendance {
    Always,
    Since(Instant),
    Never,
}

impl Attendance {
    pub fn covers(self, input: Instant) -> bool {
        match self {
            Self::Always => true,
            Self::Since(start) => start <= input,
            Self::Never => false,
        }
    }
}

pub enum Report {
    /// Where its words come from, again whenever that changes.
    Source(Source),
    /// For a session on this machine.
    Process {
        pid: u32,
        attendance: Attendance,
    },
    /// For a session on this machine, again whenever its folder or branch may have changed.
    Location {
        /// Where it was started.
        project: PathBuf,
        cwd: Option<PathBuf>,
    },
    /// In a description, an empty title stands for the folder and branch.
    Event(SessionEvent),
    Request(Box<PromptRequest>),
}

/// A prompt whose paths are still to be checked. Until then none of them counts as inside the project.
pub struct PromptRequest {
    pub prompt: Prompt,
    /// Of the call, which for a subagent may differ from the session's.
    pub cwd: Option<PathBuf>,
    /// Where the agent keeps its settings. They are no ordinary files, even to a session that was started among them.
    pub settings_folder: Option<PathBuf>,
    /// Whether a file is one that no grant of a mode may be offered for, should a link lead to it.
    pub is_protected: fn(&Path) -> bool,
    /// For a plan: the further modes that the settings allow. It blocks.
    pub find_modes: Option<Box<dyn FnOnce() -> Vec<&'static str> + Send>>,
}

pub enum FollowUpNews {
    Receipt(Receipt),
    Step(Tracking),
    /// In place of the receipt: it can only be sent as another's words.
    CannotType,
    /// It has been entered at the terminal.
    Typed,
}

/// Decided by the socket that a hook came through, and by nothing that it says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Machine {
    Local,
    /// The name from `clv remote add`.
    Remote(Rc<str>),
}

impl Machine {
    pub fn host(&self) -> Option<&Rc<str>> {
        match self {
            Self::Local => None,
            Self::Remote(host) => Some(host),
        }
    }
}

/// Where a conversation has been, and what it was copied from.
#[derive(Default)]
pub struct Trace {
    /// Those of its ancestors too.
    pub folders: BTreeSet<PathBuf>,
    pub ancestors: Vec<String>,
}
