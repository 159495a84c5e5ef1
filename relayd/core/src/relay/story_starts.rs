//! Where in each session's transcript the story that a scrolling link was given begins. Earlier messages load from there.

use std::collections::BTreeMap;

use super::journal::Journal;
use super::{Bookmark, DeviceId, LinkId, SessionId};

/// Oldest first. A device's latest link stays after it has left, for the link that resumes it.
#[derive(Default)]
pub struct StoryStarts(Vec<LinkStarts>);

struct LinkStarts {
    link: LinkId,
    device: DeviceId,
    has_left: bool,
    /// The link has had all of any other session.
    sessions: BTreeMap<SessionId, StoryStart>,
}

#[derive(Clone, Default)]
pub struct StoryStart {
    first_seq: u64,
    /// Of the first of its messages that the transcript has. A hook's message may be there late, or never.
    bookmark: Option<Bookmark>,
}

impl StoryStart {
    pub fn at(first_seq: u64, journal: &Journal) -> Self {
        Self { first_seq, bookmark: journal.first_bookmark_from(first_seq) }
    }
}

impl StoryStarts {
    /// A link that resumes still has what the device's last link was given.
    pub fn join(&mut self, link: LinkId, device: DeviceId, given: BTreeMap<SessionId, StoryStart>, is_resumed: bool) {
        let resumed = self.0.iter().rfind(|it| is_resumed && it.device == device);
        let sessions = resumed.map_or(given, |it| it.sessions.clone());
        self.0.retain(|it| it.device != device || !it.has_left);
        self.0.push(LinkStarts { link, device, has_left: false, sessions });
    }

    pub fn leave(&mut self, link: LinkId) {
        if let Some(starts) = self.0.iter_mut().find(|it| it.link == link) {
            starts.has_left = true;
        }
    }

    pub fn note_bookmark(&mut self, session: &SessionId, seq: u64, bookmark: &Bookmark) {
        for link in &mut self.0 {
            let start = link.sessions.entry(session.clone()).or_default();
            if start.bookmark.is_none() && seq >= start.first_seq {
                start.bookmark = Some(bookmark.clone());
            }
        }
    }

    /// Every link's story begins anew after the gap with that `seq`, so that history fills it.
    pub fn note_gap(&mut self, session: &SessionId, seq: u64) {
        for link in &mut self.0 {
            link.sessions.insert(session.clone(), StoryStart { first_seq: seq + 1, bookmark: None });
        }
    }

    pub fn forget_session(&mut self, session: &SessionId) {
        for link in &mut self.0 {
            link.sessions.remove(session);
        }
    }

    pub fn keep_devices(&mut self, paired: &[DeviceId]) {
        self.0.retain(|it| paired.contains(&it.device));
    }

    pub fn bookmark(&self, link: LinkId, session: &SessionId) -> Option<Bookmark> {
        self.0.iter().find(|it| it.link == link)?.sessions.get(session)?.bookmark.clone()
    }
}
