//! Whether the hook is still where we put it. Provider switchers and dotfile tools overwrite settings.json whole.

use std::path::{Path, PathBuf};

use super::registrations::RegisteredFiles;
use super::{default_path, inspect, registered_files};
use crate::host::executable;
use crate::store::{Document, Folders};
use clv_core::present::text;
use clv_core::relay::{Problem, ProblemKind};

/// The files whose change calls for [`problems`].
pub fn watched_files(folders: &Folders) -> Vec<PathBuf> {
    let settings = registered_files(folders).unwrap_or_default().into_iter().chain([default_path(folders)]);
    settings.flat_map(|path| executable::trail(&path)).chain([RegisteredFiles::path(folders)]).collect()
}

pub fn problems(folders: &Folders) -> Vec<Problem> {
    let mut problems = Vec::new();
    // A project that was deleted has no sessions to miss.
    for path in registered_files(folders).unwrap_or_default().iter().filter(|it| it.parent().is_some_and(Path::is_dir))
    {
        let file = text::line(&path.to_string_lossy());
        let (kind, what) = match inspect(path) {
            Ok(found) if !found.is_installed() => {
                let option = if *path == default_path(folders) { String::new() } else { format!(" {file}") };
                (ProblemKind::HookGone, format!("The hook is gone from {file}. Run `clv install-hook{option}`."))
            }
            Ok(found) if found.all_hooks_disabled() => {
                (ProblemKind::HooksDisabled, format!("Hooks are turned off. Remove disableAllHooks from {file}."))
            }
            Ok(_) => continue,
            Err(_) => (ProblemKind::HookGone, format!("{file} cannot be read. Run `clv doctor`.")),
        };
        problems.push(Problem { kind, message: format!("Prompts do not reach you. {what}") });
    }
    problems
}

/// Whether the user ran `clv uninstall-hook` for this config folder.
pub fn was_uninstalled(folders: &Folders, config: &Path) -> bool {
    let registrations = RegisteredFiles::load(folders).unwrap_or_default();
    registrations.find(&config.join("settings.json")).is_some_and(|record| record.removed_by_user)
}
