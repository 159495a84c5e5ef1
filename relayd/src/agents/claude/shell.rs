//! The process that runs a Bash call: a child of Claude Code that leads its own group. Only Linux lets us find it.

use std::fs;

use rustix::process::{Pid, Signal, kill_process_group};

/// Only if exactly one such child runs exactly this command.
pub fn find(claude: u32, command: &str) -> Option<Pid> {
    let quoted = [r"'\''", r#"'"'"'"#].map(|quote| format!("eval '{}' ", command.replace('\'', quote)));
    let mut found = Vec::new();
    for entry in fs::read_dir("/proc").ok()?.flatten() {
        let Some(pid) = entry.file_name().to_str().and_then(|name| name.parse::<i32>().ok()) else { continue };
        if parent_and_group(pid) == Some((claude, pid)) {
            let line = fs::read(entry.path().join("cmdline")).unwrap_or_default();
            if quoted.iter().any(|quoted| memchr::memmem::find(&line, quoted.as_bytes()).is_some()) {
                found.push(pid);
            }
        }
    }
    let [only] = found[..] else { return None };
    Pid::from_raw(only)
}

pub fn end(claude: u32, command: &str) -> Result<(), String> {
    let group = find(claude, command).ok_or("Its process is not known for certain. End it in the terminal.")?;
    kill_process_group(group, Signal::TERM).map_err(|error| format!("It could not be ended: {error}."))
}

fn parent_and_group(pid: i32) -> Option<(u32, i32)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ').skip(1);
    Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}
