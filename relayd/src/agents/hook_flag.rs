//! The flag that makes a session's hooks wait for the daemon, even those that otherwise only inform.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clv_hook::place;

/// Lowered when dropped.
pub struct HookFlag {
    pub pid: u32,
    path: PathBuf,
}

impl HookFlag {
    pub fn raise(pid: u32) -> io::Result<Self> {
        let path = place::flag(pid.to_string().as_ref()).ok_or(io::ErrorKind::NotFound)?;
        fs::File::create(&path)?;
        Ok(Self { pid, path })
    }

    /// Those that an earlier daemon left beside this socket.
    pub fn lower_all(socket: &Path) {
        let prefix = format!("{}{}", socket.file_name().unwrap_or_default().display(), place::FLAG_INFIX);
        for file in socket.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten() {
            if file.file_name().to_string_lossy().starts_with(&prefix) {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}

impl Drop for HookFlag {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
