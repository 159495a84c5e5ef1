//! `clv pause`, on disk so that it outlasts a restart.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Document;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub paused: bool,
    /// `None` is until `clv resume`.
    pub until: Option<Timestamp>,
}

impl Document for Pause {
    const FILE: &str = "pause.json";
}

impl Pause {
    pub fn is_in_force(&self) -> bool {
        self.paused && self.until.is_none_or(|until| Timestamp::now() < until)
    }
}
