//! `get_history`.

use std::path::Path;

use clv_core::protocol::{History, ReplyBody};
use clv_core::relay::{Entry, LinkId, Note, SessionId};
use serde_json::Map;

use super::WorkReader;
use super::private_paths::{PrivatePaths, private_places};
use crate::agents::{self, CallFilter};

const STALE: &str = "That is no place in this session's present conversation. Ask again without `before`.";

impl WorkReader {
    pub async fn history(&self, session: SessionId, link: LinkId, before: Option<String>) -> Result<ReplyBody, String> {
        if before.is_some() {
            return Ok(ReplyBody::History(self.page(&session, before).await?.ok_or(STALE)?));
        }
        let story_start = || self.dispatcher.relay().story_start(link, &session).as_deref().map(String::from);
        let start = story_start();
        let mut page = self.page(&session, start.clone()).await?;
        // The link may have been given its first messages meanwhile.
        if story_start() != start {
            page = self.page(&session, story_start()).await?;
        }
        // The link's story began in a conversation that the session has since left.
        let only_a_gap = || History { events: vec![Entry::Note(Note::Gap).into()], before: None };
        Ok(ReplyBody::History(page.unwrap_or_else(only_a_gap)))
    }

    /// `None` if `before` is not in the session's transcript.
    async fn page(&self, session: &SessionId, before: Option<String>) -> Result<Option<History>, String> {
        let home = self.context.folders.home.clone();
        self.read(session, move |work| {
            let records = agents::work_records(work.agent).zip(work.transcript.as_deref());
            let (records, transcript) = records.ok_or("This session has no transcript.")?;
            let (paths, root) = private_places(work);
            let private = PrivatePaths::new(&paths, &home, work.folder.as_deref(), root.as_deref());
            let is_shown = |input: &Map<_, _>, cwd: Option<&Path>| private.allows(input, cwd);
            let calls = CallFilter { project: work.folder.as_deref(), is_shown: &is_shown };
            Ok(records.history(transcript, before.as_deref(), &calls))
        })
        .await
    }
}
