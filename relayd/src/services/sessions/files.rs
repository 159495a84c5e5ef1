//! Follows the files that the agents ask for.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use smol::future;

use super::Sessions;
use crate::agents::Input;
use crate::host::clock::within;
use crate::host::watcher::Watcher;
use crate::services::context::Wakeup;

const TIME_FOR_CHECKS: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Following {
    /// An agent wants other files.
    pub changed: Wakeup,
    /// An agent has left some of a file unread.
    pub has_more: Cell<bool>,
    has_audience: Cell<bool>,
    audience_wants_all: Cell<bool>,
    /// What the agents were last told.
    pub had_audience: Cell<bool>,
}

impl Sessions {
    pub fn set_audience(&self, is_present: bool, wants_all: bool) {
        self.files.has_audience.set(is_present);
        self.files.audience_wants_all.update(|before| before || wants_all);
        self.files.changed.send();
    }

    pub async fn follow_files(&'static self) {
        let mut watcher = Watcher::default();
        let changes = watcher.changes();
        let mut unread = BTreeSet::new();
        loop {
            #[cfg(debug_assertions)]
            crate::host::recovery::panic_on_request("task");
            let reconsider = async {
                self.files.changed.wait().await;
                None
            };
            let news = future::or(reconsider, async { changes.recv().await.ok() });
            match if unread.is_empty() { Some(news.await) } else { future::poll_once(news).await } {
                Some(Some(change)) => unread.extend(watcher.changed_files(change)),
                Some(None) => {
                    // A new session's first card goes out before its transcript is read.
                    within(TIME_FOR_CHECKS, self.gate.until_idle()).await;
                    future::yield_now().await;
                    // A file that was watched for a prompt's sake may now be due to be read for a device.
                    let (wanted, has_new_audience) = self.choose_files();
                    unread
                        .extend(wanted.iter().filter(|it| has_new_audience || !watcher.files().contains(*it)).cloned());
                    if wanted != *watcher.files() {
                        watcher.folders =
                            self.agents.borrow().iter().flat_map(|it| it.watched_folders()).cloned().collect();
                        watcher.watch_only(wanted);
                    }
                }
                None => {}
            }
            // One slice of each file, and then everything else gets a turn.
            for path in std::mem::take(&mut unread) {
                if watcher.files().contains(&path) && self.read(&path) {
                    unread.insert(path);
                    future::yield_now().await;
                }
            }
        }
    }

    /// Also says whether the first device has come, or the last has gone, since the last call.
    pub fn choose_files(&'static self) -> (BTreeSet<PathBuf>, bool) {
        let (is_present, wants_all) = (self.files.has_audience.get(), self.files.audience_wants_all.take());
        let is_change = self.files.had_audience.replace(is_present) != is_present;
        if is_change {
            self.tell_agents(&Input::Audience { is_present, wants_all });
        }
        let mut wanted = BTreeSet::new();
        for agent in self.agents.borrow().iter() {
            wanted.extend(agent.watched_files().into_iter().map(Path::to_owned));
            wanted.extend(agent.watched_folders().iter().cloned());
        }
        (wanted, is_change)
    }

    /// Has some of what is new in `path` read, and says whether there is more.
    pub fn read(&'static self, path: &Path) -> bool {
        self.tell_agents(&Input::FileChanged(path));
        self.files.has_more.take()
    }
}
