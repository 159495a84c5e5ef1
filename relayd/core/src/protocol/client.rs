//! What a client sends. Protocol 1 has only `hello`, and `permission_response` with a bare decision.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::Since;
use crate::relay::{self, Subscription};

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ClientMessage {
    Hello(Hello),
    PermissionResponse {
        session: String,
        id: String,
        #[serde(flatten)]
        answer: Answer,
    },
    PermissionActivity {
        session: Option<String>,
        id: String,
    },
    SendPrompt {
        session: String,
        id: String,
        text: String,
        /// The user saw this text, and sent it.
        #[serde(rename = "asUser", skip_serializing_if = "Option::is_none")]
        as_user: Option<bool>,
        /// From `POST /attachment`.
        #[serde(skip_serializing_if = "Option::is_none")]
        attachment: Option<String>,
    },
    CancelPrompt {
        id: String,
        session: String,
        /// The `id` of its `send_prompt`.
        prompt: String,
    },
    StopTurn {
        id: String,
        session: String,
    },
    EndCommand {
        id: String,
        session: String,
        call: String,
    },
    AskMe {
        id: String,
        session: String,
        call: String,
    },
    ListProjects {
        id: String,
    },
    StartSession {
        id: String,
        folder: Option<String>,
        resume: Option<String>,
        #[serde(default)]
        text: String,
        mode: Option<String>,
    },
    EndSession {
        id: String,
        session: String,
    },
    GetCall {
        id: String,
        session: String,
        call: String,
        before: Option<u64>,
    },
    GetChanges {
        id: String,
        session: String,
        since: Option<Since>,
        file: Option<String>,
    },
    GetHistory {
        id: String,
        session: String,
        before: Option<String>,
    },
    Visibility {
        visible: bool,
    },
    PushQuery,
    PushSubscribe(Subscription),
    PushUnsubscribe,
    Ack {
        id: String,
    },
    PhotoError {
        request: String,
        message: Option<String>,
    },
    /// For pages, which cannot send a WebSocket's own ping.
    Ping,
    #[serde(other)]
    #[cfg_attr(test, ts(skip))]
    Unknown,
}

/// Small whatever was sent, as a stranger's `hello` is kept while its refusal is delayed.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default)]
pub struct Hello {
    pub token: String,
    #[serde(deserialize_with = "number_or_zero")]
    pub protocol: Option<u64>,
    #[serde(deserialize_with = "resume_or_none")]
    pub resume: Option<Resume>,
    #[serde(deserialize_with = "known_features")]
    pub features: Option<Vec<Feature>>,
}

impl Hello {
    pub fn version(&self) -> u64 {
        self.protocol.unwrap_or(1)
    }
}

/// A run of the daemon, and the last event that the client has from that run.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Resume {
    pub run: String,
    pub seq: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    Notifications,
    Display,
    Haptics,
    Camera,
}

/// No protocol has the number 0, so a version that is no number is refused as unknown.
fn number_or_zero<'de, D: Deserializer<'de>>(field: D) -> Result<Option<u64>, D::Error> {
    Ok(Option::<Value>::deserialize(field)?.map(|version| version.as_u64().unwrap_or(0)))
}

/// A `resume` of the wrong shape only means that the client starts over.
fn resume_or_none<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Resume>, D::Error> {
    let resume = Value::deserialize(field)?;
    let (Some(run), Some(seq)) = (resume["run"].as_str(), resume["seq"].as_u64()) else { return Ok(None) };
    Ok(Some(Resume { run: run.into(), seq }))
}

fn known_features<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Vec<Feature>>, D::Error> {
    let Some(listed) = Option::<Value>::deserialize(field)? else { return Ok(None) };
    let names = listed.as_array().into_iter().flatten();
    Ok(Some(names.filter_map(|name| Feature::deserialize(name).ok()).collect()))
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Answer {
    pub decision: Decision,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<BTreeMap<String, Picked>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    #[cfg_attr(test, ts(optional, type = "Record<string, FieldValue | undefined>"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    AllowAlways,
    Deny,
    Pass,
}

/// The answer to one question.
#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
#[serde(expecting = "an answer must be a string or a list of strings")]
pub enum Picked {
    One(String),
    Several(Vec<String>),
}

impl From<Decision> for Answer {
    fn from(decision: Decision) -> Self {
        Self { decision, message: None, stop: None, answers: None, mode: None, values: None }
    }
}

impl From<Answer> for relay::Answer {
    fn from(Answer { decision, message, stop, answers, mode, values }: Answer) -> Self {
        let listed = |(question, picked)| match picked {
            Picked::One(choice) => (question, vec![choice]),
            Picked::Several(choices) => (question, choices),
        };
        match decision {
            Decision::Allow => Self::Allow {
                answers: answers.unwrap_or_default().into_iter().map(listed).collect(),
                mode,
                values: values.unwrap_or_default().into_iter().collect(),
            },
            Decision::AllowAlways => Self::Always,
            Decision::Deny => Self::Deny { message, stop: stop.unwrap_or(false) },
            Decision::Pass => Self::Pass,
        }
    }
}
