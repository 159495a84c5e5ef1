//! The command that removes our programs, for the way in which they were installed.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use rustix::fs::{Access, access};

use super::output::shell_word;
use crate::host::{executable, program};
use crate::store::Folders;

const PROGRAMS: [&str; 2] = ["clv", "clv-hook"];
/// What the tarball brings beside the programs and the man pages of the subcommands.
const TARBALL_FILES: [&str; 5] = [
    "share/doc/clv",
    "share/bash-completion/completions/clv",
    "share/fish/vendor_completions.d/clv.fish",
    "share/zsh/site-functions/_clv",
    "share/man/man1/clv.1",
];

pub fn command(folders: &Folders) -> Result<String> {
    let called = executable::stable_path()?;
    let real = called.canonicalize().or_else(|_| env::current_exe()).context("cannot find the running clv")?;
    if executable::homebrew_prefix(&real).is_some() {
        return Ok("brew uninstall clv".into());
    }
    if program::ask("dpkg-query", &["--search", &real.to_string_lossy()]).is_some_and(|it| it.starts_with("clv:")) {
        return Ok("sudo apt remove clv".into());
    }
    let folder = real.parent().unwrap_or(&real);
    let prefix = folder.parent().filter(|_| folder.ends_with("bin"));
    let by_cargo = prefix.and_then(|prefix| cargo_uninstall(prefix, &folders.home));
    let command = by_cargo.unwrap_or_else(|| remove_files([&called, &real], prefix));
    Ok(if access(folder, Access::WRITE_OK).is_ok() { command } else { format!("sudo {command}") })
}

/// `None` unless cargo's list of what it has installed in `root` has us.
fn cargo_uninstall(root: &Path, home: &Path) -> Option<String> {
    let list: toml_edit::DocumentMut = fs::read_to_string(root.join(".crates.toml")).ok()?.parse().ok()?;
    // Each key is "NAME VERSION (SOURCE)".
    let names = list.get("v1")?.as_table()?.iter().filter_map(|(key, _)| key.split(' ').next());
    let ours: Vec<_> = names.filter(|name| PROGRAMS.contains(name)).collect();
    if !ours.contains(&"clv") {
        return None;
    }
    let usual = env::var_os("CARGO_INSTALL_ROOT").or(env::var_os("CARGO_HOME")).map_or(home.join(".cargo"), Into::into);
    let option = if Folders::are_same(root, &usual) { String::new() } else { format!(" --root {}", word(root)) };
    Some(format!("cargo uninstall{option} {}", ours.join(" ")))
}

/// For `scripts/install` and the tarball. Where clv was called through a link, that goes too.
fn remove_files(places: [&Path; 2], prefix: Option<&Path>) -> String {
    let mut files = BTreeSet::new();
    for clv in places {
        files.extend([clv.to_owned(), clv.with_file_name("clv-hook")]);
    }
    let unpacked = prefix.filter(|prefix| prefix.join(TARBALL_FILES[0]).is_dir());
    files.extend(unpacked.iter().flat_map(|prefix| TARBALL_FILES.map(|file| prefix.join(file))));
    let mut words: Vec<_> = files.iter().filter(|file| file.exists()).map(|file| word(file)).collect();
    if let Some(manuals) = unpacked.map(|prefix| prefix.join("share/man/man1"))
        && manuals.join("clv-hook.1").exists()
    {
        words.push(format!("{}/clv-*.1", word(&manuals)));
    }
    // With -f, a file that is named twice, once through a linked folder, is no error.
    format!("rm {} {}", if unpacked.is_some() { "-rf" } else { "-f" }, words.join(" "))
}

fn word(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}
