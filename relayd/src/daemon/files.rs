//! Follows Claude Code's files: each session's record always, and its transcript while a device or a prompt has use for it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use smol::future;

use super::Daemon;
use crate::host::watcher::Watcher;

impl Daemon {
    pub(super) async fn follow_files(&'static self) {
        let mut watcher = Watcher::default();
        let changes = watcher.changes();
        let mut unread = BTreeSet::new();
        loop {
            #[cfg(debug_assertions)]
            crate::host::recovery::panic_on_request("task");
            let reconsider = async {
                self.wake_files.wait().await;
                None
            };
            let news = future::or(reconsider, async { changes.recv().await.ok() });
            match if unread.is_empty() { Some(news.await) } else { future::poll_once(news).await } {
                Some(Some(change)) => unread.extend(watcher.changed_files(change)),
                Some(None) => unread.extend(self.choose_files(&mut watcher)),
                None => {}
            }
            // One slice of each file, and then everything else gets a turn.
            for path in std::mem::take(&mut unread) {
                if watcher.files().contains(&path) && self.with_claude(|claude| claude.read(&path)) {
                    unread.insert(path);
                    future::yield_now().await;
                }
            }
        }
    }

    /// Returns the files that have unread news.
    fn choose_files(&'static self, watcher: &mut Watcher) -> Vec<PathBuf> {
        let is_followed = self.links.borrow().any_connected();
        let is_resumed = self.links.borrow_mut().take_resumption();
        // A file that was watched for a prompt's sake may now be due to be read for a device.
        let is_fresh_start = self.with_claude(|claude| claude.set_followed(is_followed, is_resumed));
        let wanted: BTreeSet<PathBuf> = {
            let claude = self.claude.borrow();
            let mut wanted = claude.files();
            wanted.extend(claude.folders().iter().map(PathBuf::as_path));
            if !is_fresh_start && wanted.iter().eq(watcher.files()) {
                return Vec::new();
            }
            wanted.into_iter().map(Path::to_owned).collect()
        };
        let unread = wanted.iter().filter(|path| is_fresh_start || !watcher.files().contains(*path)).cloned().collect();
        watcher.folders.clone_from(self.claude.borrow().folders());
        watcher.watch_only(wanted);
        unread
    }
}
