//! Where the sockets are.
//!
//! A terminal, an IDE and a service see different environments, so the place depends on the
//! user and HOME alone.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Moves the hook socket, for the hook and for the daemon.
pub const OVERRIDE_VARIABLE: &str = "CLAIRVOYANT_SOCK";

/// Between the socket's name and a process id, in the name of a flag.
pub const FLAG_INFIX: &str = ".ask.";

/// macOS allows socket paths of 103 bytes. The rest is room for a socket's name.
const LONGEST_FOLDER: usize = 72;

unsafe extern "C" {
    safe fn geteuid() -> u32;
}

pub fn own_uid() -> u32 {
    geteuid()
}

/// The private folder that holds the daemon's sockets.
pub fn socket_folder(home: &Path) -> PathBuf {
    // Collecting drops doubled and trailing slashes, which must not move the socket.
    let folder: PathBuf = home.join(".clairvoyant").components().collect();
    if folder.as_os_str().len() <= LONGEST_FOLDER { folder } else { in_tmp("", &folder) }
}

/// Where `clv remote adopt` keeps the sockets that SSH logins have forwarded to this machine. In /tmp, because sshd
/// binds them there and a socket cannot move to another file system.
pub fn forwards_folder(home: &Path) -> PathBuf {
    in_tmp("forwards-", &home.components().collect::<PathBuf>())
}

/// The newest login's first: an older one may have lost its connection without knowing it.
pub fn forwards(home: &Path) -> Vec<PathBuf> {
    let folder = forwards_folder(home);
    if !fs::symlink_metadata(&folder).is_ok_and(|found| found.is_dir() && found.uid() == own_uid()) {
        return Vec::new();
    }
    let mut sockets: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path()).collect();
    sockets.sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
    sockets
}

/// A short name for the folder that belongs to this user and `key`.
fn in_tmp(kind: &str, key: &Path) -> PathBuf {
    let bytes = key.as_os_str().as_bytes();
    // Not `DefaultHasher`: a hook and a daemon from different compilers must agree.
    let digest = bytes.iter().fold(0u64, |sum, &byte| sum.wrapping_mul(131).wrapping_add(byte.into()));
    format!("/tmp/clairvoyant-{kind}{}-{digest:016x}", own_uid()).into()
}

pub fn hook_socket() -> Option<PathBuf> {
    match env::var_os(OVERRIDE_VARIABLE) {
        Some(path) if !path.is_empty() => Some(path.into()),
        _ => Some(socket_folder(&env::home_dir()?).join("hook.sock")),
    }
}

/// While this file exists, every hook of that agent's process waits for the daemon's reply. The file decides nothing.
pub fn flag(pid: &OsStr) -> Option<PathBuf> {
    let mut path = hook_socket()?.into_os_string();
    path.extend([OsStr::new(FLAG_INFIX), pid]);
    Some(path.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_home_gets_a_short_folder_of_its_own() {
        let long = format!("/home/{}", "x".repeat(100));
        let folder = socket_folder(Path::new(&long));
        assert!(folder.as_os_str().len() <= LONGEST_FOLDER);
        assert_eq!(folder, socket_folder(Path::new(&format!("{long}/"))));
        assert_ne!(folder, socket_folder(Path::new(&format!("{long}y"))));
    }
}
