//! Messages that wait for their time or for a device. A prompt is never among them.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::agent::Agents;
use crate::present::message;
use crate::relay::Source;

/// Of those that are due. Reminders for later count separately.
pub const MOST_ITEMS: usize = 50;
const SHELF_LIFE: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Message,
    Reminder,
    /// To a query whose asker had gone.
    Reply,
    Approval,
    Question,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Item {
    pub id: String,
    /// A device's name. Without one, any device will do.
    pub device: Option<String>,
    #[serde(rename = "origin")]
    pub kind: ItemKind,
    /// Safe to show.
    pub text: String,
    pub due: Timestamp,
    /// The session whose words these are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
}

impl Item {
    /// False for the user's own words, from `clv notify`. A stored item without a source is known by its signature.
    pub fn is_from_session(&self, agents: Agents) -> bool {
        self.kind == ItemKind::Reply || self.source.is_some() || message::is_signed(&self.text, agents)
    }

    pub fn is_for(&self, device: &str) -> bool {
        self.device.as_ref().is_none_or(|name| name.to_lowercase() == device.to_lowercase())
    }
}

/// Sorts `items` by time, and removes and returns those that are too old or too many.
pub fn prune(items: &mut Vec<Item>, now: Timestamp) -> Vec<Item> {
    items.sort_by_key(|item| item.due);
    // Only a reminder waits for its time. The others were written before the clock went back.
    for early in items.iter_mut().filter(|item| item.kind != ItemKind::Reminder && item.due > now) {
        early.due = now - SignedDuration::from_mins(1);
    }
    items.sort_by_key(|item| item.due);
    let expired = items.partition_point(|item| now.duration_since(item.due) >= SHELF_LIFE);
    let excess = items.partition_point(|item| item.due <= now).saturating_sub(MOST_ITEMS);
    items.drain(..expired.max(excess)).collect()
}
