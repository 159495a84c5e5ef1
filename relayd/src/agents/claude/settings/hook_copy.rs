//! The user's own copy of the hook, which stays put when clv is upgraded, moved or removed.

use std::os::unix::fs::MetadataExt;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::store::{Folders, atomic};

/// Makes the copy equal to the `clv-hook` beside the running `clv`. A hook that is running is unharmed.
pub fn update(folders: &Folders) -> Result<()> {
    let clv = env::current_exe().and_then(fs::canonicalize).context("cannot find the running clv")?;
    let source = clv.with_file_name("clv-hook");
    let hook = fs::read(&source)
        .with_context(|| format!("cannot read {}; install clv-hook in the same folder as clv", source.display()))?;
    let copy = folders.hook_copy();
    let is_executable = fs::metadata(&copy).is_ok_and(|copy| copy.mode() & 0o100 != 0);
    if is_executable && fs::read(&copy).is_ok_and(|copy| copy == hook) {
        return Ok(());
    }
    Folders::make_private(&folders.data)?;
    atomic::write(&copy, &hook, 0o700)
}
