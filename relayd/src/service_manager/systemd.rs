//! A systemd user unit: the package's, or else a copy that names this `clv`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clv_hook::place;

use super::{Backend, Manager, ServiceState, as_text, field, run, write_definition};
use crate::store::{Folders, atomic};

pub const UNIT: &str = "clv.service";
const TEMPLATE: &str = include_str!("../../service/clv.service");
const PACKAGED_UNIT: &str = "/usr/lib/systemd/user/clv.service";
const PACKAGED_CLV: &str = "/usr/bin/clv";
/// A unit that is a link to this is masked.
const MASK: &str = "/dev/null";

pub struct Systemd {
    clv: PathBuf,
    units: PathBuf,
}

fn systemctl(args: &[&str]) -> Result<String> {
    run("systemctl", &[&["--user"], args].concat())
}

impl Systemd {
    pub fn find(folders: &Folders, clv: &Path) -> Option<Self> {
        Some(Self { clv: clv.to_owned(), units: managers_units(folders)? })
    }

    fn is_packaged(&self) -> bool {
        Path::new(PACKAGED_UNIT).exists() && self.clv.canonicalize().is_ok_and(|real| real == Path::new(PACKAGED_CLV))
    }

    /// What the user's own folder should hold.
    fn own_unit(&self) -> Result<Option<String>> {
        (!self.is_packaged()).then(|| unit_for(as_text(&self.clv)?)).transpose()
    }
}

/// Where the manager looks for the user's units, which this terminal's variables do not change.
/// `None` if it does not answer, or serves another HOME.
fn managers_units(folders: &Folders) -> Option<PathBuf> {
    let variables = systemctl(&["show-environment"]).ok()?;
    // A value with special characters comes as $'…'.
    let folder = |name| field(&variables, name).map(|it| Path::new(it.trim_start_matches("$'").trim_end_matches('\'')));
    let elsewhere = |home: &Path| home.canonicalize().is_ok_and(|it| folders.home.canonicalize().ok() != Some(it));
    let config = folder("XDG_CONFIG_HOME=").map_or_else(|| folders.home.join(".config"), Path::to_owned);
    (!folder("HOME=").is_some_and(elsewhere)).then(|| config.join("systemd/user"))
}

fn unit_for(clv: &str) -> Result<String> {
    ensure!(
        !clv.contains(['"', '\'', '\\']),
        "systemd runs no program with a quote or backslash in its path; move {clv}"
    );
    let clv = clv.replace('%', "%%");
    // `@` sets the program's own name apart, as only there does a `$` need doubling.
    let command = match clv.contains('$') {
        true => format!("\"@{clv}\" \"{}\"", clv.replace('$', "$$")),
        false => format!("\"{clv}\""),
    };
    let rewrite =
        |line: &str| line.replace(PACKAGED_CLV, if line.starts_with("ExecStart=") { &command } else { &clv }) + "\n";
    // Only the package has the manual, and whoever runs `clv setup` wants the service.
    let is_kept =
        |line: &&str| !["Documentation=", "ConditionUser=", "# Not for"].iter().any(|it| line.starts_with(it));
    let unit: String = TEMPLATE.lines().filter(is_kept).map(rewrite).collect();
    Ok(format!("# `clv setup` rewrites this file. Make changes with `systemctl --user edit clv`.\n{unit}"))
}

impl Backend for Systemd {
    fn state(&self) -> ServiceState {
        let unit =
            systemctl(&["show", UNIT, "--property=LoadState,UnitFileState,MainPID,ExecStart"]).unwrap_or_default();
        let linger = run("loginctl", &["show-user", &place::own_uid().to_string(), "--property=Linger"]);
        let installed = field(&unit, "LoadState=") == Some("loaded");
        let enabled = field(&unit, "UnitFileState=") == Some("enabled");
        let found = fs::read_to_string(self.units.join(UNIT)).ok();
        ServiceState {
            manager: Manager::Systemd,
            installed,
            enabled,
            is_current: installed && enabled && self.own_unit().is_ok_and(|wanted| wanted == found),
            pid: field(&unit, "MainPID=").and_then(|pid| pid.parse().ok()).filter(|&pid| pid != 0),
            lingering: linger.ok().and_then(|user| Some(field(&user, "Linger=")? == "yes")),
            executable: field(&unit, "ExecStart={ path=").and_then(|it| Some(it.split_once(" ; ")?.0.into())),
            ..ServiceState::default()
        }
    }

    fn install(&self) -> Result<()> {
        let unit = self.own_unit()?;
        remove_from(&self.units)?;
        if let Some(unit) = unit {
            write_definition(&self.units.join(UNIT), &unit)?;
        }
        systemctl(&["daemon-reload"])?;
        systemctl(&["enable", UNIT]).map(drop)
    }

    fn start(&self) -> Result<()> {
        // Lifts the limit on starts in a row. It fails for a unit that has never run.
        let _ = systemctl(&["reset-failed", UNIT]);
        systemctl(&["start", UNIT]).map(drop)
    }

    fn stop(&self) -> Result<()> {
        match field(&systemctl(&["show", UNIT, "--property=ActiveState"])?, "ActiveState=") {
            Some("inactive" | "failed") => Ok(()),
            _ => systemctl(&["stop", UNIT]).map(drop),
        }
    }

    fn forget(&self) -> Result<()> {
        systemctl(&["daemon-reload"]).map(drop)
    }
}

fn remove_from(units: &Path) -> Result<bool> {
    Ok(atomic::delete(&units.join("default.target.wants").join(UNIT))? | atomic::delete(&units.join(UNIT))?)
}

/// Says whether that changed anything. The package enables its unit for everyone, so only a mask keeps that off.
pub fn remove(folders: &Folders) -> Result<bool> {
    let units = managers_units(folders).unwrap_or_else(|| folders.home.join(".config/systemd/user"));
    let unit = units.join(UNIT);
    if fs::read_link(&unit).is_ok_and(|target| target == Path::new(MASK)) {
        return Ok(false);
    }
    let (removed, is_packaged) = (remove_from(&units)?, Path::new(PACKAGED_UNIT).exists());
    if is_packaged {
        let masked = fs::create_dir_all(&units).and_then(|()| symlink(MASK, &unit));
        masked.with_context(|| format!("cannot mask the packaged service at {}", unit.display()))?;
    }
    Ok(removed || is_packaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_a_path() {
        let unit = unit_for("/my 100%/clv").unwrap();
        assert!(unit.contains("\nExecStart=\"/my 100%%/clv\" start --service\n"), "{unit}");
        assert!(unit.contains("\nConditionFileIsExecutable=/my 100%%/clv\n"), "{unit}");
        assert!(unit_for("/$a/clv").unwrap().contains("\nExecStart=\"@/$a/clv\" \"/$$a/clv\" start --service\n"));
        assert!(unit_for("/a\"b/clv").is_err());
    }
}
