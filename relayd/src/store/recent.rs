//! The sessions that have ended within the last day, so that an upgrade or a restart does not empty that list.

use std::path::PathBuf;

use clv_core::relay::{RecentSession, Source};
use serde::{Deserialize, Serialize};

use super::Document;
use super::identities::StartingPoint;

#[derive(Default, Serialize, Deserialize)]
pub struct Recent {
    /// Latest first.
    pub sessions: Vec<EndedSession>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EndedSession {
    pub listed: RecentSession,
    /// Its agent's short name.
    pub agent: String,
    pub source: Source,
    pub folder: Option<PathBuf>,
    pub starting_point: Option<StartingPoint>,
}

impl Document for Recent {
    const FILE: &str = "recent.json";
}
