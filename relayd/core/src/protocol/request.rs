//! A whole prompt, as protocol 2's `permission_request`. Every string in it is safe to show.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{ServerMessage, to_json};
use crate::present::diff::Change;
use crate::present::form::{self, FieldKind, FieldOption, TextFormat};
use crate::present::text::{exact, prose};
use crate::present::{self, Action, Argument, Ask, Flag, words};
use crate::relay::Prompt;

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub session: String,
    pub id: String,
    pub kind: RequestKind,
    pub tool: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flag_codes: Option<Vec<Flag>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Vec<Argument>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub can_always_allow: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub always: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub questions: Option<Vec<Question>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modes: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Vec<Field>>,
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<bool>,
    // Keep this field last: `json_before_timing` cuts it off.
    #[serde(flatten)]
    pub timing: PromptAge,
}

/// The only part of a request that changes while its prompt is open.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(default, rename_all = "camelCase")]
pub struct PromptAge {
    pub waited_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_in_ms: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum RequestKind {
    Command,
    Edit,
    Write,
    Read,
    Fetch,
    Mcp,
    Question,
    Plan,
    Form,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub question: String,
    pub header: String,
    pub multi_select: bool,
    pub options: Vec<QuestionOption>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = "Option"))]
pub struct QuestionOption {
    pub label: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[serde(rename_all = "camelCase")]
pub struct Field {
    pub name: String,
    pub label: String,
    pub r#type: FieldType,
    pub required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[cfg_attr(test, ts(optional, type = "unknown"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<TextFormat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_length: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_length: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub integer: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximum: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<FieldOption>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_items: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_items: Option<usize>,
}

#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FieldType {
    #[default]
    Text,
    Number,
    Switch,
    Choice,
    Choices,
}

impl Request {
    /// Quick to make, however large the prompt. All that a device gets of a prompt that is too large to show.
    pub fn summary(prompt: &Prompt) -> Self {
        Self {
            session: prompt.session.to_string(),
            id: prompt.id.to_string(),
            kind: kind(&prompt.ask),
            tool: exact(&prompt.tool).into(),
            description: words::headline(&prompt.ask).1,
            host: prompt.host.as_deref().map(Into::into),
            agent: prompt.agent_name.clone(),
            task: prompt.task.clone(),
            truncated: Some(true),
            ..Self::default()
        }
    }

    /// Turns a summary into the whole prompt. This goes through every byte of `ask` and `input`.
    pub fn with_content(mut self, ask: &Ask, input: &Map<String, Value>) -> Self {
        match ask {
            Ask::Permission { call, always } => {
                let argument =
                    |it: &Argument| Argument { name: exact(&it.name).into(), value: exact(&it.value).into() };
                let flags = words::flags(call);
                self.description = exact(&words::statement(call).paragraphs.join("\n")).into();
                self.warning = call.warning.as_deref().map(|warning| prose(warning).into());
                self.subject = Some(exact(&words::subject(call)).into());
                self.flags = Some(flags.iter().map(Flag::to_string).collect());
                self.flag_codes = Some(flags);
                self.arguments = Some(call.arguments.iter().map(argument).collect());
                self.diff = words::change(call).map(Change::text);
                self.reason = call.reason.as_deref().map(|reason| prose(reason).into());
                self.can_always_allow = !always.is_empty();
                self.always = Some(always.iter().map(|grant| exact(&words::grant(grant)).into()).collect());
            }
            Ask::Questions(questions) => {
                self.description = questions.iter().map(|it| prose(&it.text)).collect::<Vec<_>>().join("\n");
                self.questions = Some(questions.iter().map(question).collect());
            }
            Ask::Plan { text, modes } => {
                self.description = prose(text).into();
                self.plan = Some(self.description.clone());
                self.modes = Some(modes.iter().map(ToString::to_string).collect());
            }
            Ask::Form(form) => {
                self.description = prose(&format!("{} asks: {}", form.author, form.message)).into();
                self.fields = Some(form.fields.iter().map(field).collect());
            }
        }
        Self { input: Some(safe_object(input)), truncated: None, ..self }
    }

    /// The start of the message, which is the same for every device. [`PromptAge::json_ending`] completes it.
    pub fn json_before_timing(self) -> String {
        let ending = self.timing.json_ending();
        let mut json = to_json(&ServerMessage::PermissionRequest(Box::new(self)));
        json.truncate(json.len() - ending.len());
        json
    }
}

impl PromptAge {
    pub fn new(waited: Duration, time_limit: Option<Duration>) -> Self {
        let expires_in_ms = time_limit.map(|limit| limit.saturating_sub(waited).as_millis() as u64);
        Self { waited_ms: waited.as_millis() as u64, expires_in_ms }
    }

    /// These fields and the closing brace.
    pub fn json_ending(&self) -> String {
        to_json(self).split_off("{".len())
    }
}

fn kind(ask: &Ask) -> RequestKind {
    match ask {
        Ask::Questions(_) => RequestKind::Question,
        Ask::Plan { .. } => RequestKind::Plan,
        Ask::Form(_) => RequestKind::Form,
        Ask::Permission { call, .. } => match call.action {
            Action::Run { .. } => RequestKind::Command,
            Action::Edit { .. } => RequestKind::Edit,
            Action::Write { .. } => RequestKind::Write,
            Action::Read { .. } => RequestKind::Read,
            Action::Fetch { .. } => RequestKind::Fetch,
            Action::Mcp { .. } => RequestKind::Mcp,
            Action::Other => RequestKind::Other,
        },
    }
}

fn question(question: &present::Question) -> Question {
    let option = |choice: &present::Choice| QuestionOption {
        label: prose(&choice.label).into(),
        description: prose(&choice.description).into(),
        preview: choice.preview.as_deref().map(|preview| prose(preview).into()),
    };
    Question {
        question: prose(&question.text).into(),
        header: prose(&question.header).into(),
        multi_select: question.multiple,
        options: question.options.iter().map(option).collect(),
    }
}

fn field(field: &form::Field) -> Field {
    let option = |it: &FieldOption| FieldOption { value: exact(&it.value).into(), label: prose(&it.label).into() };
    let listed = |options: &[FieldOption]| Some(options.iter().map(option).collect());
    let common = |r#type| Field {
        name: exact(&field.name).into(),
        label: prose(&field.label).into(),
        r#type,
        required: field.is_required,
        description: field.description.as_deref().map(|description| prose(description).into()),
        default: field.default.as_ref().filter(|default| !default.is_null()).map(safe),
        ..Field::default()
    };
    match &field.kind {
        FieldKind::Text { length, format } => {
            Field { min_length: length.least, max_length: length.most, format: *format, ..common(FieldType::Text) }
        }
        FieldKind::Number { range, is_integer } => {
            Field { integer: Some(*is_integer), minimum: range.least, maximum: range.most, ..common(FieldType::Number) }
        }
        FieldKind::Switch => common(FieldType::Switch),
        FieldKind::Choice(options) => Field { options: listed(options), ..common(FieldType::Choice) },
        FieldKind::Choices { options, count } => Field {
            options: listed(options),
            min_items: count.least,
            max_items: count.most,
            ..common(FieldType::Choices)
        },
    }
}

fn safe_object(fields: &Map<String, Value>) -> Map<String, Value> {
    fields.iter().map(|(name, value)| (exact(name).into(), safe(value))).collect()
}

fn safe(value: &Value) -> Value {
    match value {
        Value::String(text) => exact(text).into(),
        Value::Array(items) => items.iter().map(safe).collect(),
        Value::Object(fields) => safe_object(fields).into(),
        other => other.clone(),
    }
}
