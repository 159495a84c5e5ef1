//! What a list or a header says of a session, beyond its state.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct ChangeCount {
    pub files: u64,
    pub added: u64,
    pub removed: u64,
}

impl std::fmt::Display for ChangeCount {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { files, added, removed } = self;
        write!(formatter, "{files} {}, +{added} −{removed}", if *files == 1 { "file" } else { "files" })
    }
}

/// For a session's header.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct SessionFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The permission mode, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// How full the context is, in percent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_used: Option<u8>,
    /// While a turn runs, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_began_at: Option<i64>,
    /// How often the present request to the model has been repeated, as after a rate limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retries: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<StopProgress>,
    /// While it is stopping or stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub still_running: Option<Vec<RunningCommand>>,
    /// A follow-up with `asUser` is typed into its terminal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub can_type: Option<bool>,
    /// The command that opens a session at the desk, if a device has started it. Such a session takes `end_session`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attach: Option<String>,
}

/// A session that has ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct RecentSession {
    pub id: String,
    pub title: String,
    pub project: String,
    /// In milliseconds since 1970.
    pub ended_at: i64,
    /// Its end, if it is long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_answer: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum StopProgress {
    Stopping,
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct RunningCommand {
    pub call: String,
    /// Safe to show.
    pub command: String,
    /// Its process is known for certain, so it takes `end_command`.
    pub can_end: bool,
}
