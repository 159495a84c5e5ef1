//! The outbox on disk, which commands and the daemon both change.

use serde::{Deserialize, Serialize};

use super::Document;
use clv_core::conversation::outbox::Item;

#[derive(Default, Serialize, Deserialize)]
pub struct Outbox {
    pub items: Vec<Item>,
}

impl Document for Outbox {
    const FILE: &str = "outbox.json";
}
