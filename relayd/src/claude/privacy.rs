//! Which sessions never reach a device.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

const MOST_REMEMBERED: usize = 256;

#[derive(Default)]
pub struct Privacy {
    folders: Vec<PathBuf>,
    /// A conversation stays private when it leaves the folder: its history is from there.
    conversations: VecDeque<String>,
}

impl Privacy {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        Self { folders, conversations: VecDeque::new() }
    }

    pub fn covers(&mut self, conversation: &str, places: [Option<&Path>; 2]) -> bool {
        if self.conversations.iter().any(|known| known == conversation) {
            return true;
        }
        let is_inside = |place: &Path| {
            self.folders.iter().any(|folder| place.starts_with(folder) || real(place).starts_with(real(folder)))
        };
        let is_covered = places.into_iter().flatten().any(is_inside);
        if is_covered {
            self.conversations.truncate(MOST_REMEMBERED - 1);
            self.conversations.push_front(conversation.to_owned());
        }
        is_covered
    }
}

/// Looked up each time, as a folder or a link may appear after we start.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
