//! The permission modes in which a plan may be carried out. Claude Code obeys a hook's "auto" even where its settings
//! hide that mode from the terminal, so we read them ourselves.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files;
use super::settings::{file, survey};
use crate::host::checkout::Checkout;
use crate::host::process;

const KEY: &str = "disableAutoMode";
const MANAGED_PROFILES: &str = "/Library/Managed Preferences";
const PROFILE: &str = "com.anthropic.claudecode.plist";
const LARGEST_SETTINGS: u64 = 8 << 20;

pub const ALWAYS_OFFERED: [&str; 2] = ["default", "acceptEdits"];

/// It blocks.
pub fn further(config: &Path, project: Option<&Path>, pid: Option<u32>) -> Vec<&'static str> {
    let has_auto = !settings_files(config, project).iter().any(|it| may_disable_auto(it))
        && !pid.is_some_and(|pid| process::has_option(pid, "--settings"));
    Vec::from_iter(has_auto.then_some("auto"))
}

/// Every file that can hold a session's settings: the user's, the project's and the managed ones.
pub fn settings_files(config: &Path, project: Option<&Path>) -> Vec<PathBuf> {
    let mut files = vec![config.join("settings.json"), config.join("remote-settings.json")];
    if let Some(project) = project {
        // The local settings of a session in a subfolder or a worktree are kept at the repository's root.
        let checkout = Checkout::around(project);
        let roots = [project].into_iter().chain(checkout.iter().flat_map(|it| [&*it.root, &it.repository]));
        files.extend(roots.flat_map(survey::project_files));
    }
    files.extend(survey::managed_files(Path::new(survey::MANAGED_FOLDER)));
    let profiles = Path::new(MANAGED_PROFILES);
    files.extend(file::list(profiles).iter().map(|user| user.join(PROFILE)));
    files.push(profiles.join(PROFILE));
    files
}

/// True also of a file that we cannot read or parse, unless it plainly lacks the key.
fn may_disable_auto(path: &Path) -> bool {
    let mut bytes = Vec::new();
    if files::open_regular(path).is_none_or(|file| file.take(LARGEST_SETTINGS).read_to_end(&mut bytes).is_err()) {
        return path.exists();
    }
    match serde_json::from_slice::<Value>(files::without_bom(&bytes)) {
        Ok(settings) => [&settings[KEY], &settings["permissions"][KEY]].iter().any(|value| !value.is_null()),
        Err(_) => memchr::memmem::find(&bytes, KEY.as_bytes()).is_some(),
    }
}
