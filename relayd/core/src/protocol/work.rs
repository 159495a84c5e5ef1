//! A session's work, which leaves the machine only when a device asks: a call's result, the changes, earlier messages.

use serde::{Deserialize, Serialize};

use super::{Projects, Request, Started, StoryEvent};
use crate::relay::CallOutcome;

/// What a `reply` holds, if it is `ok` and its request has more to say than that.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub enum ReplyBody {
    Call(Box<CallDetails>),
    Changes(Changes),
    History(History),
    Projects(Projects),
    Started(Started),
    Nothing {},
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct CallDetails {
    /// Its whole input, as a prompt would show it.
    pub call: Request,
    /// Left out while it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<CallOutcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_status: Option<i32>,
    /// The end of what it printed or returned, or of what came before the request's `before`. A subagent's report.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Output>,
    /// What an edit did to its file, with context and `@@` lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    /// What a subagent said and called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<StoryEvent>>,
    /// Why some part is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Output {
    /// With no control character but tabs and line breaks.
    pub text: String,
    pub styles: Vec<Style>,
    /// For the next `get_call`. Left out at the output's start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Style {
    /// In UTF-16 units of the text. Styles are in order, and apart.
    pub from: usize,
    pub to: usize,
    /// Of `red`, `green`, `yellow`, `blue`, `magenta`, `cyan`, `grey`, `bold`, `underline`, and each colour after `on-`.
    pub names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub media_type: String,
    /// In base64.
    pub data: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Since {
    /// What is not yet committed.
    #[default]
    Commit,
    Session,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    pub files: Vec<ChangedFile>,
    pub source: ChangeSource,
    /// What was left out, and why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ChangeSource {
    #[default]
    Git,
    /// Outside a repository: the session's own edits.
    Edits,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct ChangedFile {
    /// Safe to show, and what a request's `file` names.
    pub path: String,
    pub status: FileStatus,
    pub added: u64,
    pub removed: u64,
    /// With `@@` lines. Without this or `withheld`, ask for the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Withheld>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    #[default]
    Changed,
    New,
    Deleted,
}

/// Why a file's content is never sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Withheld {
    Binary,
    Huge,
    Link,
    Submodule,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// Oldest first.
    pub events: Vec<StoryEvent>,
    /// For the next `get_history`. Left out at the conversation's start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
}
