//! A conversation stays private when it leaves the folder, also after we restart: its history is from there.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::store::Document;
use clv_core::relay::Source;

/// For each machine. An older conversation of this one is still known by its transcript.
const MOST_REMEMBERED: usize = 1024;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Remembered {
    /// Newest first.
    conversations: Vec<Conversation>,
    /// Copies whose transcript has not yet said what they were copied from. Newest first.
    #[serde(default)]
    untraced: Vec<String>,
}

impl Document for Remembered {
    const FILE: &str = "private-sessions.json";
}

#[derive(Clone, Serialize, Deserialize)]
struct Conversation {
    id: String,
    /// The private folder that it was seen in.
    folder: PathBuf,
    /// `None` is this machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    host: Option<String>,
    /// The last that ran it, which stays private with its later conversations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    process: Option<String>,
}

impl Conversation {
    fn is_run_by(&self, source: &Source) -> bool {
        self.process.is_some() && self.process == source.process && self.host == source.host
    }
}

impl Remembered {
    pub fn folder_of(&self, host: Option<&str>, id: &str) -> Option<&Path> {
        self.conversations.iter().find(|it| it.id == id && it.host.as_deref() == host).map(|it| &*it.folder)
    }

    pub fn folder_of_process(&self, source: &Source) -> Option<&Path> {
        self.conversations.iter().find(|it| it.is_run_by(source)).map(|it| &*it.folder)
    }

    /// For a private conversation that another process has resumed. Says whether that is a change.
    pub fn note_process(&mut self, source: &Source) -> bool {
        let known = self.conversations.iter_mut().find(|it| it.id == source.conversation && it.host == source.host);
        known
            .filter(|it| source.process.is_some() && !it.is_run_by(source))
            .map(|it| it.process.clone_from(&source.process))
            .is_some()
    }

    /// For a new process with an old one's number. Says whether that is a change.
    pub fn forget_process(&mut self, source: &Source) -> bool {
        let earlier = self.conversations.iter_mut().filter(|it| it.is_run_by(source));
        earlier.filter_map(|it| it.process.take()).count() > 0
    }

    pub fn any_folder_on(&self, host: &str) -> Option<&Path> {
        self.conversations.iter().find(|it| it.host.as_deref() == Some(host)).map(|it| &*it.folder)
    }

    /// Says whether that is a change.
    pub fn add(&mut self, Source { host, conversation, process, .. }: &Source, folder: PathBuf) -> bool {
        if self.folder_of(host.as_deref(), conversation).is_some() {
            return false;
        }
        self.set_untraced(conversation, false);
        self.conversations
            .insert(0, Conversation { id: conversation.clone(), folder, host: host.clone(), process: process.clone() });
        let mut kept = 0;
        self.conversations.retain(|it| {
            kept += usize::from(it.host == *host);
            it.host != *host || kept <= MOST_REMEMBERED
        });
        true
    }

    pub fn is_untraced(&self, id: &str) -> bool {
        self.untraced.iter().any(|it| it == id)
    }

    /// Says whether that is a change.
    pub fn set_untraced(&mut self, id: &str, is_untraced: bool) -> bool {
        let is_change = self.is_untraced(id) != is_untraced;
        self.untraced.retain(|it| it != id);
        if is_untraced {
            self.untraced.insert(0, id.to_owned());
            self.untraced.truncate(MOST_REMEMBERED);
        }
        is_change
    }

    /// Drops the conversations of folders that are private no more.
    pub fn still_private(mut self, is_private: impl Fn(&Path) -> bool) -> Self {
        self.conversations.retain(|it| is_private(&it.folder));
        self
    }

    pub fn merge(&mut self, stored: Self) {
        self.conversations.extend(stored.conversations);
        self.untraced.extend(stored.untraced);
    }
}
