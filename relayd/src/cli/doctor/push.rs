//! Whether a locked phone would ring. It sends nothing, and names no server.

use super::facts::Facts;
use crate::cli::push::{ListedTarget, NO_TARGET};
use crate::finding::{Finding, ok, unreadable, warning};
use crate::store::push::{Health, Target, Targets};
use clv_core::relay::Pushing;

pub fn targets(facts: &Facts) -> Vec<Finding> {
    // An unreadable list of devices is reported by the `devices` check.
    if facts.devices.is_err() {
        return Vec::new();
    }
    let stored = match Targets::current(&facts.folders) {
        Ok(stored) => stored,
        Err(error) => return vec![unreadable(&anyhow::anyhow!(error.to_string()))],
    };
    let describe = |target: &Target| {
        let ListedTarget { name, kind, .. } = ListedTarget::of(target);
        match &target.health {
            Health::Working => ok(format!("{name} ({kind}) took the last notification")),
            Health::Untested => warning(format!("{name} ({kind}) has not been tested"), "run `clv push test`"),
            Health::Failing(why) => {
                warning(format!("{name} ({kind}) failed: {why}"), "mend it, and run `clv push test`")
            }
        }
    };
    let silent = match stored.pushing() {
        Pushing::Working => None,
        Pushing::Doubtful => Some("get one of these to work"),
        Pushing::Off => Some(NO_TARGET),
    };
    let silent = silent.map(|fix| warning("cannot alert you: a locked phone stays silent", fix));
    silent.into_iter().chain(stored.targets.iter().map(describe)).collect()
}
