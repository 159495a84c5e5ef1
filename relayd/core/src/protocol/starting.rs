//! Starting a session from a device.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Projects {
    /// Most lately used first.
    pub projects: Vec<Project>,
    /// The first is the default.
    pub modes: Vec<StartMode>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Project {
    /// What `start_session` takes.
    pub folder: String,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct StartMode {
    pub mode: String,
    pub label: String,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Started {
    /// As it is, or will be, on the list.
    pub session: String,
    /// The command that opens it at the desk.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attach: Option<String>,
    /// What the user should know, such as where its edits go.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    /// False for a session that was running already.
    pub sent: bool,
}
