//! Carries variables from the terminal that ran `clv setup` to the service.
//!
//! They go through a file of our own, as the package's unit and Homebrew's are not ours to change.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use clv_hook::place;

use crate::agents;
use crate::store::{Folders, atomic};

const OWN_VARIABLES: [&str; 6] =
    ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "TMUX_TMPDIR", place::OVERRIDE_VARIABLE];
/// launchd's PATH lacks the first three, where an agent may be installed.
const USUAL_PATH: &str = "/opt/homebrew/bin:/home/linuxbrew/.linuxbrew/bin:/usr/local/bin:/usr/bin:/bin";

type Variables = BTreeMap<String, String>;

pub(super) fn file(folders: &Folders) -> PathBuf {
    folders.fixed().join("environment.json")
}

fn folder_variables() -> impl Iterator<Item = &'static str> {
    OWN_VARIABLES.into_iter().chain(agents::ALL.iter().flat_map(|agent| agent.installer.variables()).copied())
}

fn of_this_terminal() -> Result<Variables> {
    let mut variables = Variables::new();
    for name in folder_variables().chain(["PATH"]) {
        let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { continue };
        // The service has another working folder. A relative `XDG_*` counts as unset anywhere.
        let is_resolved = name != "PATH" && !name.starts_with("XDG_");
        let value = if is_resolved { std::path::absolute(value)?.into_os_string() } else { value };
        let value = value.into_string().ok().with_context(|| format!("{name} is not UTF-8; change it"))?;
        variables.insert(name.into(), value);
    }
    Ok(variables)
}

fn load(folders: &Folders) -> Result<Option<Variables>> {
    let path = file(folders);
    let failed = || format!("cannot read {}; run `clv setup` to write it anew", path.display());
    match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => serde_json::from_slice(&read.with_context(failed)?).with_context(failed),
    }
}

/// Whether [`save`] would change nothing.
pub fn is_saved(folders: &Folders) -> Result<bool> {
    Ok(load(folders).ok().flatten() == Some(of_this_terminal()?))
}

pub fn save(folders: &Folders) -> Result<()> {
    let text = serde_json::to_string_pretty(&of_this_terminal()?)? + "\n";
    Folders::make_private(&folders.fixed())?;
    atomic::write(&file(folders), text.as_bytes(), atomic::PRIVATE)
}

/// Takes on the saved variables, and gives the folders that follow from them.
///
/// # Safety
/// No other thread may run.
pub unsafe fn adopt(folders: &Folders) -> Result<Folders> {
    let saved = load(folders)?;
    let saved_path = saved.as_ref().and_then(|saved| saved.get("PATH")).cloned().unwrap_or_default();
    let mut path = Vec::new();
    for list in [saved_path.into(), env::var_os("PATH").unwrap_or_default(), USUAL_PATH.into()] {
        for folder in env::split_paths(&list) {
            if folder.is_absolute() && !path.contains(&folder) {
                path.push(folder);
            }
        }
    }
    let path = env::join_paths(path)?;
    // SAFETY: the caller has the only thread.
    unsafe {
        env::set_var("PATH", path);
        if let Some(saved) = saved {
            for name in folder_variables() {
                match saved.get(name) {
                    Some(value) => env::set_var(name, value),
                    None => env::remove_var(name),
                }
            }
        }
    }
    Folders::find()
}
