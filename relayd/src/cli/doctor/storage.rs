//! Whether our files can be read and written. It writes none to find out.

use rustix::fs::{Access, access, statvfs};
use rustix::io::Errno;

use super::facts::Facts;
use crate::finding::{Finding, failure, warning};
use crate::privacy::Privacy;

pub fn room(facts: &Facts) -> Vec<Finding> {
    writing(facts).into_iter().chain(private_sessions(facts)).collect()
}

fn private_sessions(facts: &Facts) -> Option<Finding> {
    let privacy = Privacy::new(&facts.folders, facts.config.as_ref().ok()?.private_folders.clone());
    Some(failure(
        format!("only conversations that begin from now on reach your devices: {}", privacy.damage()?),
        "restore private-sessions.json from a backup, or delete it: each conversation of this machine is then judged \
         by the folders in its transcript. A session returns with its next message",
    ))
}

fn writing(facts: &Facts) -> Vec<Finding> {
    const EFFECT: &str = "so `clv pair`, `clv revoke` and new messages fail";
    let (folder, name) = (&facts.folders.data, facts.folders.data.display());
    // Some file systems report no size at all.
    let is_full = || statvfs(folder).is_ok_and(|disk| disk.f_blocks > 0 && disk.f_bavail == 0);
    match access(folder, Access::WRITE_OK) {
        Ok(()) if is_full() => {
            vec![warning(format!("the disk that holds {name} is full, {EFFECT}"), "free some space")]
        }
        Ok(()) | Err(Errno::NOENT) => Vec::new(),
        Err(_) => vec![warning(format!("{name} is read-only, {EFFECT}"), "check its mode, its owner and its mount")],
    }
}
