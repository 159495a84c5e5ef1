//! Where the sockets are.
//!
//! A terminal, an IDE and a service see different environments, so the place depends on the
//! user and HOME alone.

use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Moves the hook socket, for the hook and for the daemon.
pub const OVERRIDE_VARIABLE: &str = "CLAIRVOYANT_SOCK";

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
    let bytes = folder.as_os_str().as_bytes();
    if bytes.len() <= LONGEST_FOLDER {
        return folder;
    }
    // Not `DefaultHasher`: a hook and a daemon from different compilers must agree.
    let digest = bytes.iter().fold(0u64, |sum, &byte| sum.wrapping_mul(131).wrapping_add(byte.into()));
    format!("/tmp/clairvoyant-{}-{digest:016x}", own_uid()).into()
}

pub fn hook_socket() -> Option<PathBuf> {
    match env::var_os(OVERRIDE_VARIABLE) {
        Some(path) if !path.is_empty() => Some(path.into()),
        _ => Some(socket_folder(&env::home_dir()?).join("hook.sock")),
    }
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
