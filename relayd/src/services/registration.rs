//! The service registers the hook when Claude Code appears, and keeps its events right as Claude Code changes.

use std::path::PathBuf;
use std::time::Duration;

use smol::{Timer, future};

use super::context::settled;
use crate::agents::installer::Installer;
use crate::host::executable::{self, Stamp};
use crate::host::thread;
use crate::host::watcher::Watcher;
use crate::store::Folders;

/// `claude --version` may be too slow at login, or half installed. These are the pauses before each new try.
const RETRIES: [Duration; 3] = [Duration::from_secs(5), Duration::from_secs(60), Duration::from_secs(600)];

pub async fn keep_registered(installer: &'static dyn Installer, folders: Folders) {
    let mut retries = RETRIES.iter();
    loop {
        let look =
            || installer.installation_files(&folders).into_iter().map(|it| (Stamp::of(&it), it)).collect::<Vec<_>>();
        let before = look();
        let outcome = thread::run({
            let folders = folders.clone();
            move || installer.register_unasked(&folders)
        })
        .await;
        let retry = if outcome.is_unsure { retries.next() } else { None };
        let changed = async {
            loop {
                let signs = before.iter().map(|(_, path)| path).chain(&outcome.held_back_by);
                let change = Watcher::of_names().first_change(signs.flat_map(|it| executable::trail(it)).collect());
                if look() != before || !outcome.held_back_by.iter().all(|it: &PathBuf| it.exists()) {
                    return true;
                }
                change.await;
            }
        };
        let is_changed = future::or(changed, async {
            retry.map_or_else(Timer::never, |&pause| Timer::after(pause)).await;
            false
        });
        if is_changed.await {
            retries = RETRIES.iter();
            settled(look).await;
        }
    }
}
