//! What macOS asks the user's consent for. See `docs/macos.md`.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::program;

/// Below the home folder.
const GUARDED_FOLDERS: [&str; 5] =
    ["Desktop", "Documents", "Downloads", "Library/Mobile Documents", "Library/CloudStorage"];
const OTHER_DISKS: &str = "/Volumes";

/// For tests, `CLV_AS_MACOS` has a debug build follow the rules of macOS on any system.
pub fn is_host() -> bool {
    static IS_ACTED: LazyLock<bool> = LazyLock::new(|| env::var_os("CLV_AS_MACOS").is_some());
    cfg!(target_os = "macos") || cfg!(debug_assertions) && *IS_ACTED
}

/// Whether a service's first look at `path` raises a dialog, and blocks until that is answered. It touches no disk.
pub fn guards(path: &Path) -> bool {
    if !is_host() {
        return false;
    }
    // The disk of a Mac usually ignores case.
    let folded = |path: &Path| path.as_os_str().to_ascii_lowercase();
    let is_in = |folder: &Path| Path::new(&folded(path)).starts_with(folded(folder));
    is_in(Path::new(OTHER_DISKS))
        || env::home_dir().is_some_and(|home| GUARDED_FOLDERS.iter().any(|folder| is_in(&home.join(folder))))
}

/// Whether a walk of `folder` would enter a guarded one, as that of the home folder does. It touches no disk.
pub fn holds_guarded(folder: &Path) -> bool {
    let holds = |home: PathBuf| GUARDED_FOLDERS.iter().any(|it| home.join(it).starts_with(folder));
    is_host() && !guards(folder) && env::home_dir().is_some_and(holds)
}

/// The `.local` name that this Mac announces. Looking it up instead would take the Local Network consent. It blocks.
pub fn bonjour_name() -> Option<String> {
    let ask = |scutil| program::ask(scutil, &["--get", "LocalHostName"]);
    let name = ask("scutil").or_else(|| ask("/usr/sbin/scutil")).filter(|name| !name.is_empty())?;
    Some(format!("{}.local", name.to_ascii_lowercase()))
}
