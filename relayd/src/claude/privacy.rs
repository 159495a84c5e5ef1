//! Which sessions never reach a device.

use std::env;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clv_hook::wire::variable;
use serde::{Deserialize, Serialize};

use super::files::Record;
use super::settings;
use crate::store::{Document, Folders};

const MOST_REMEMBERED: usize = 256;

pub struct Privacy {
    store: Folders,
    folders: Vec<PathBuf>,
    remembered: Remembered,
    pub is_unsaved: bool,
}

/// A conversation stays private when it leaves the folder, also after we restart: its history is from there.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Remembered {
    /// Newest first.
    conversations: Vec<Conversation>,
}

impl Document for Remembered {
    const FILE: &str = "private-sessions.json";
    const VERSION: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
struct Conversation {
    id: String,
    /// The private folder that it was seen in.
    folder: PathBuf,
    pid: Option<u32>,
}

/// A session, as a hook or its record shows it.
pub struct Sighting<'a> {
    pub conversation: &'a str,
    pub pid: Option<u32>,
    pub places: [Option<&'a Path>; 2],
    /// It begins with a copy of its process's last conversation.
    pub is_fork: bool,
}

impl Privacy {
    pub fn new(store: &Folders, folders: Vec<PathBuf>) -> Self {
        let mut remembered = Remembered::load(store).inspect_err(|error| log::warn!("{error:#}")).unwrap_or_default();
        remembered.conversations.retain(|known| folders.iter().any(|folder| is_inside(&known.folder, folder)));
        Self { store: store.clone(), folders, remembered, is_unsaved: false }
    }

    pub fn covers(&mut self, Sighting { conversation, pid, places, is_fork }: Sighting) -> bool {
        let known = &mut self.remembered.conversations;
        if let Some(known) = known.iter_mut().find(|known| known.id == conversation) {
            known.pid = pid.or(known.pid);
            return true;
        }
        let entered = self.folders.iter().find(|folder| places.iter().flatten().any(|place| is_inside(place, folder)));
        let parent = known.iter().find(|known| is_fork && pid.is_some() && known.pid == pid);
        let Some(folder) = entered.or(parent.map(|parent| &parent.folder)).cloned() else { return false };
        known.insert(0, Conversation { id: conversation.to_owned(), folder, pid });
        known.truncate(MOST_REMEMBERED);
        self.is_unsaved = true;
        self.save().unwrap_or_else(|error| log::warn!("{error:#}"));
        true
    }

    pub fn save(&mut self) -> Result<()> {
        if self.is_unsaved {
            Remembered::update(&self.store, |stored| Ok(std::mem::replace(stored, self.remembered.clone())))?;
            self.is_unsaved = false;
        }
        Ok(())
    }
}

/// Whether the session that started this process is private. It writes nothing, as the daemon keeps the record.
pub fn is_caller_private(store: &Folders, folders: Vec<PathBuf>) -> bool {
    let Privacy { folders, remembered, .. } = Privacy::new(store, folders);
    let pid = env::var(variable::PID).ok().and_then(|pid| pid.parse().ok()).unwrap_or_else(parent_id);
    // An MCP server's variables go stale at /clear and /resume, and the session's record does not.
    let record = Record::all_in(&settings::config_folder(store)).find(|record| record.pid == Some(pid));
    let (conversation, cwd) = record.map(|record| (record.session_id, record.cwd)).unwrap_or_default();
    let conversation = conversation.or_else(|| env::var("CLAUDE_CODE_SESSION_ID").ok());
    let places = [cwd, env::var_os(variable::PROJECT).map(PathBuf::from), env::current_dir().ok()];
    places.iter().flatten().any(|place| folders.iter().any(|folder| is_inside(place, folder)))
        || remembered.conversations.iter().any(|known| Some(&known.id) == conversation.as_ref())
}

/// Looked up each time, as a folder or a link may appear after we start.
fn is_inside(place: &Path, folder: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    place.starts_with(folder) || real(place).starts_with(real(folder))
}
