//! Registers the hook in Claude Code's settings.json, and takes it out again. See `docs/hook.md`.

pub mod automatic;
pub mod edit;
mod entry;
mod events;
pub mod file;
pub mod health;
mod hook_copy;
mod inspection;
mod item;
pub mod mcp;
pub mod paste;
#[cfg(test)]
mod properties;
mod registrations;
mod splice;
pub mod survey;
mod version;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use clv_hook::wire::variable;
use serde::Serialize;

use crate::store::{Document, Folders};
pub use entry::CommandForm;
use events::{HookEvent, PERMISSION_REQUEST};
pub use inspection::{RegisteredHook, Registration};
use registrations::{RegisteredFile, RegisteredFiles};
pub(super) use version::executables;
pub use version::{ClaudeCode, Version, oldest_in_use};

#[derive(Debug, Serialize)]
pub struct Installed {
    pub path: PathBuf,
    pub changed: bool,
    pub form: CommandForm,
    /// Other machines may read this file.
    pub shared: bool,
    /// The oldest one found.
    pub claude_code: Option<ClaudeCode>,
    pub events: Vec<&'static str>,
    /// Events that this Claude Code may not know.
    pub left_out: Vec<&'static str>,
    pub node_relay_entries_replaced: usize,
    pub all_hooks_disabled: bool,
}

#[derive(Debug, Serialize)]
pub struct Uninstalled {
    pub path: PathBuf,
    pub changed: bool,
}

/// The user's settings.json.
pub fn default_path(folders: &Folders) -> PathBuf {
    config_folder(folders).join("settings.json")
}

pub(super) fn config_folder(folders: &Folders) -> PathBuf {
    let chosen = env::var_os(variable::CONFIG).filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| folders.home.join(".claude"), PathBuf::from)
}

/// Reads the file and nothing else. A missing file has no hooks.
pub fn inspect(path: &Path) -> Result<Registration> {
    let registration = file::read(path).and_then(|text| edit::inspect(&text.unwrap_or_default()));
    registration.with_context(|| format!("cannot read {}", path.display()))
}

/// Registers the hook, or brings its entries up to date. Runs `claude --version`, so it can take seconds.
/// `shares` says that other machines read the file though nothing here shows it, as when a container mounts it.
pub fn install(folders: &Folders, path: &Path, shares: bool) -> Result<Installed> {
    let path = absolute(path)?;
    inspect(&path)?;
    match register(folders, &path, oldest_reader(folders, &path)?, RequestedBy::User { shares }) {
        Err(error) if error.is::<file::ReadOnly>() => {
            bail!("{error:#}: `clv install-hook --print` gives the entries to paste")
        }
        outcome => outcome,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum RequestedBy {
    User { shares: bool },
    Service,
}

fn register(
    folders: &Folders,
    path: &Path,
    claude_code: Option<ClaudeCode>,
    requested_by: RequestedBy,
) -> Result<Installed> {
    let path = absolute(path)?;
    let before = inspect(&path)?;
    let is_pasted = file::is_read_only(&path) && before.hooks.iter().any(|hook| hook.form == paste::FORM);
    let version = claude_code.as_ref().map(|found| found.version);
    let (mut known, unknown) = events::split(version);
    hook_copy::update(folders)?;

    RegisteredFiles::update(folders, |registrations| {
        let is_first_time = registrations.find(&path).is_none();
        let record = registrations.find_or_add(&path);
        record.shared |= requested_by == RequestedBy::User { shares: true };
        let shared = record.shared || is_shared(folders, &path) || is_shared(folders, &record.path);
        let form = if is_pasted { paste::FORM } else { CommandForm::choose(folders, version, shared) };
        let mut declined = Vec::new();
        if requested_by == RequestedBy::Service {
            let found = inspect(&path)?;
            ensure!(is_first_time || found.is_installed(), "it has just been removed from {}", path.display());
            declined.extend(record.events.iter().filter(|name| !found.has(name)).cloned());
            // A new event could stop an older Claude Code on another machine.
            let may_grow = !(shared && found.is_installed());
            known.retain(|event| found.has(event.name) || may_grow && !declined.iter().any(|it| it == event.name));
        }
        record.events = known.iter().map(|event| event.name.to_owned()).chain(declined).collect();
        let wanted = known.iter().map(|&event| Ok((event.name, entry::build(folders, form, event)?)));
        let wanted = wanted.collect::<Result<Vec<_>>>()?;

        let target = file::resolve(&path);
        let missing = target.ancestors().take_while(|part| !part.exists()).map(Path::to_owned).collect::<Vec<_>>();
        // Behind a dangling link, a missing folder is a repository or a disk that is not there yet.
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        }
        let mut node_relay_entries_replaced = 0;
        let changed = change(&path, |text| {
            if text.is_none() {
                record.created.clone_from(&missing);
            } else if edit::inspect(text.unwrap_or_default())?.hooks.is_empty() {
                record.created.clear();
            }
            let added = edit::add(text.unwrap_or_default(), &wanted, &mut record.hidden)?;
            ensure!(
                requested_by != RequestedBy::Service || added.node_relay_entries == 0,
                "the Node relay's hook is in it"
            );
            node_relay_entries_replaced = added.node_relay_entries;
            Ok(Some(added.text))
        })?;
        record.removed_by_user = false;

        let names = |events: &[HookEvent]| events.iter().map(|event| event.name).collect();
        Ok(Installed {
            path: path.clone(),
            changed,
            form,
            shared,
            claude_code,
            events: names(&known),
            left_out: names(&unknown),
            node_relay_entries_replaced,
            all_hooks_disabled: before.all_hooks_disabled(),
        })
    })
}

/// Takes our entries out, and remembers that the user wanted so. The hook's copy stays, as
/// running sessions and other settings files may still name it.
pub fn uninstall(folders: &Folders, path: &Path) -> Result<Uninstalled> {
    let path = absolute(path)?;
    let changed = RegisteredFiles::update(folders, |registrations| {
        let record = registrations.find_or_add(&path);
        record.shared = false;
        let we_made_it = record.created.first() == Some(&file::resolve(&path));
        let changed = change(&path, |text| {
            let Some(text) = text else { return Ok(None) };
            let rest = edit::remove(text, &record.hidden)?;
            Ok(Some(rest).filter(|rest| !(we_made_it && rest.is_empty())))
        })?;
        // This stops at the first folder that holds anything.
        let _ = record.created.iter().skip(1).try_for_each(fs::remove_dir);
        *record = RegisteredFile { path: record.path.clone(), removed_by_user: true, ..RegisteredFile::default() };
        Ok(changed)
    })?;
    Ok(Uninstalled { path, changed })
}

/// Every file that [`install`] has changed and [`uninstall`] has not.
pub fn registered_files(folders: &Folders) -> Result<Vec<PathBuf>> {
    let files = RegisteredFiles::load(folders)?.files.into_iter();
    Ok(files.filter(|record| !record.removed_by_user).map(|record| record.path).collect())
}

/// Whether the user took the hook out, by command or by hand. Then only they may put it back.
pub fn removed_by_user(folders: &Folders, path: &Path) -> Result<bool> {
    let was_registered = RegisteredFiles::load(folders)?.find(&absolute(path)?).is_some();
    Ok(was_registered && !inspect(path)?.is_installed())
}

/// Brings the hook's copy up to date, if it exists or a settings file names it.
pub fn refresh_hook_copy(folders: &Folders) -> Result<()> {
    let copy = folders.hook_copy();
    let names_copy = |hook: &RegisteredHook| hook.form == CommandForm::Shell || Path::new(&hook.command) == copy;
    let file_names_copy = |path: &PathBuf| inspect(path).is_ok_and(|found| found.hooks.iter().any(names_copy));
    if copy.exists()
        || file_names_copy(&default_path(folders))
        || registered_files(folders)?.iter().any(file_names_copy)
    {
        hook_copy::update(folders)?;
    }
    Ok(())
}

fn absolute(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).with_context(|| format!("cannot find {path:?}"))?;
    entry::as_text(&path)?;
    Ok(path)
}

fn change(path: &Path, edit: impl FnMut(Option<&str>) -> Result<Option<String>>) -> Result<bool> {
    file::rewrite(path, edit).with_context(|| format!("cannot change {}", path.display()))
}

fn oldest_reader(folders: &Folders, path: &Path) -> Result<Option<ClaudeCode>> {
    let oldest = oldest_in_use(&folders.home, &[&config_folder(folders), path.parent().unwrap_or(path)]);
    if let Some(ClaudeCode { version, source }) = &oldest {
        ensure!(
            *version >= PERMISSION_REQUEST.since,
            "Claude Code {version} ({}) would reject settings with our hook; update it to {} or later, or remove it",
            source.display(),
            PERMISSION_REQUEST.since
        );
    }
    Ok(oldest)
}

/// A link leads into a dotfiles repository, and a project's `.claude` travels with the project.
fn is_shared(folders: &Folders, path: &Path) -> bool {
    let target = file::resolve(path);
    let folder = target.parent().unwrap_or(&target);
    let own_folders = [config_folder(folders), folders.home.join(".claude")];
    let in_project = folder.ends_with(".claude") && own_folders.iter().all(|own| file::resolve(own) != folder);
    let is_link = |name: &Path| name.ancestors().take(2).any(Path::is_symlink) && file::resolve(name) == target;
    in_project || is_link(path) || is_link(&default_path(folders))
}
