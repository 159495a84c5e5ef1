//! What the disk says of a prompt's paths. What cannot be checked counts as outside the project.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clv_core::present::{Action, Argument, Ask, FilePath, Grant};
use clv_core::relay::Prompt;

use super::symlinks::Mentions;
use crate::agents::PromptRequest;
use crate::host::files::resolve;

#[derive(Default)]
pub struct Checked {
    /// The call's file, relative to the project, if it really is inside.
    in_project: Option<String>,
    exists: Option<bool>,
    /// The call's file is known to be none of the agent's own.
    is_unprotected: bool,
    links: BTreeSet<PathBuf>,
    /// Why there may be more links.
    doubt: Option<&'static str>,
    modes: Vec<&'static str>,
}

/// Gives the prompt, and the work that blocks.
pub fn prepare(request: PromptRequest, project: Option<PathBuf>) -> (Prompt, impl FnOnce() -> Checked + Send + use<>) {
    let PromptRequest { mut prompt, cwd, settings_folder, is_protected, find_modes } = request;
    let mentions = matches!(prompt.ask, Ask::Permission { .. }).then(|| Mentions::of(&prompt.input));
    let notebook = prompt.input.get("notebook_path").and_then(|path| path.as_str()).map(PathBuf::from);
    let file = file_of(&mut prompt.ask).map(|file| PathBuf::from(&file.given)).or(notebook);
    let work = move || {
        let mut checked = Checked { modes: find_modes.map(|find| find()).unwrap_or_default(), ..Checked::default() };
        // Behind a folder that we may not look into, no link would be found, and every file would seem new.
        let in_project = project.as_ref().filter(|_| mentions.is_some()).map(|project| project.join(".git"));
        if file.iter().chain(&in_project).any(|path| is_forbidden(path)) {
            return Checked { doubt: Some("unknown, as clv may not look into this folder"), ..checked };
        }
        if let Some(file) = file {
            let real = resolve(&file);
            let settings = settings_folder.as_deref().and_then(resolve);
            let is_setting = real.as_ref().zip(settings).is_some_and(|(real, settings)| real.starts_with(settings));
            checked.exists = Some(file.exists());
            checked.is_unprotected = !is_setting && !real.as_deref().is_some_and(is_protected);
            checked.in_project = real.filter(|_| !is_setting).and_then(|real| relative(&real, project.as_deref()?));
        }
        if let Some((mentions, project)) = mentions.zip(project) {
            checked.links = mentions.links_leaving(&project, cwd.as_ref().unwrap_or(&project));
            checked.doubt = mentions.is_too_long.then_some("unknown, as this is too long to check");
        }
        checked
    };
    (prompt, work)
}

impl Checked {
    pub fn too_slow(is_guarded: bool) -> Self {
        let doubt = match is_guarded {
            true => "unknown; macOS may be asking at the desk whether clv can read this folder",
            false => "unknown, as the disk did not answer in time",
        };
        Self { doubt: Some(doubt), ..Self::default() }
    }

    pub fn apply_to(self, prompt: &mut Prompt) {
        if let Some(file) = file_of(&mut prompt.ask) {
            file.in_project = self.in_project;
        }
        match &mut prompt.ask {
            Ask::Permission { call, always } => {
                if let Action::Write { replaces, .. } = &mut call.action {
                    *replaces = self.exists;
                }
                let links =
                    self.links.iter().map(|link| link.to_string_lossy().into_owned()).chain(self.doubt.map(Into::into));
                call.arguments.splice(..0, links.map(|value| Argument { name: Argument::LINK.into(), value }));
                if !self.is_unprotected && always.iter().any(Grant::is_mode) {
                    always.clear();
                }
            }
            Ask::Plan { modes, .. } => modes.extend(self.modes),
            Ask::Questions(_) | Ask::Form(_) => {}
        }
    }
}

fn is_forbidden(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
}

fn file_of(ask: &mut Ask) -> Option<&mut FilePath> {
    let Ask::Permission { call, .. } = ask else { return None };
    match &mut call.action {
        Action::Edit { file, .. } | Action::Write { file, .. } | Action::Read { file } => Some(file),
        _ => None,
    }
}

fn relative(real_file: &Path, project: &Path) -> Option<String> {
    // With the root for a project, /etc would count as inside.
    let project = resolve(project).filter(|project| project.parent().is_some())?;
    Some(real_file.strip_prefix(project).ok()?.to_str()?.to_owned()).filter(|inside| !inside.is_empty())
}
