//! Idle sleep and the battery.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use super::{program, thread};

const INHIBITOR: &[&str] = match cfg!(target_os = "macos") {
    true => &["/usr/bin/caffeinate", "-i"],
    false => &["systemd-inhibit", "--what=idle", "--mode=block", "--who=Clairvoyant", "--why=Claude Code is at work"],
};

/// Keeps the machine from idle sleep until it is dropped. It ends only if that fails.
pub async fn stay_awake() -> io::Error {
    // `cat` ends when the pipe closes, which it does however we die.
    let mut command = Command::new(INHIBITOR[0]);
    command.args(&INHIBITOR[1..]).arg("cat").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let ended = async {
        let mut child = command.spawn()?;
        let _pipe = child.stdin.take();
        thread::run(move || child.wait_with_output()).await
    };
    let cause = match ended.await {
        Ok(output) => String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("it ended").to_owned(),
        Err(error) => error.to_string(),
    };
    io::Error::other(format!("{}: {cause}", INHIBITOR[0]))
}

/// The charge in percent, while the machine runs on its battery. It blocks.
pub fn battery() -> Option<u8> {
    match cfg!(target_os = "macos") {
        true => from_pmset(&program::ask("/usr/bin/pmset", &["-g", "batt"])?),
        false => from_sysfs(Path::new("/sys/class/power_supply")),
    }
}

fn from_pmset(report: &str) -> Option<u8> {
    let (before, _) = report.split_once('%').filter(|_| report.contains("'Battery Power'"))?;
    before.split_whitespace().last()?.parse().ok()
}

/// Of two batteries, one is drained before the other, so the fuller counts.
fn from_sysfs(folder: &Path) -> Option<u8> {
    let read = |supply: &Path, name| fs::read_to_string(supply.join(name)).unwrap_or_default().trim().to_owned();
    let supplies = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    // A mouse's battery has the scope of a device.
    let batteries: Vec<_> =
        supplies.filter(|it| read(it, "type") == "Battery" && read(it, "scope") != "Device").collect();
    let charge = batteries.iter().filter_map(|it| read(it, "capacity").parse().ok()).max();
    charge.filter(|_| batteries.iter().any(|it| read(it, "status") == "Discharging"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mac_on_mains_has_no_charge_to_mind() {
        let report =
            "Now drawing from 'Battery Power'\n -InternalBattery-0 (id=4653155)\t17%; discharging; 0:41 remaining";
        assert_eq!(from_pmset(report), Some(17));
        assert_eq!(from_pmset(&report.replace("Battery Power", "AC Power")), None);
    }

    #[test]
    fn only_the_machines_own_draining_battery_counts() {
        let folder = tempfile::tempdir().unwrap();
        let supply = |name, scope, status, capacity| {
            fs::create_dir_all(folder.path().join(name)).unwrap();
            for (file, text) in [("type", "Battery"), ("scope", scope), ("status", status), ("capacity", capacity)] {
                fs::write(folder.path().join(name).join(file), format!("{text}\n")).unwrap();
            }
            from_sysfs(folder.path())
        };
        assert_eq!(supply("mouse", "Device", "Discharging", "90"), None);
        assert_eq!(supply("BAT0", "System", "Charging", "12"), None);
        assert_eq!(supply("BAT0", "System", "Discharging", "12"), Some(12));
        assert_eq!(supply("BAT1", "System", "Not charging", "80"), Some(80));
    }
}
