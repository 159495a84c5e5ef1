//! A whole prompt as protocol 2's `permission_request`.

use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::devices::without_nulls;
use clv_core::present::diff::Change;
use clv_core::present::form::{Field, FieldKind, FieldOption};
use clv_core::present::text::{exact, prose};
use clv_core::present::{Action, Argument, Ask, Choice, Grant, Question, ToolCall, words};
use clv_core::relay::Prompt;

pub fn encode(prompt: &Prompt, waited: Duration) -> Value {
    let common = json!({
        "type": "permission_request",
        "session": prompt.session,
        "id": prompt.id,
        "kind": kind(&prompt.ask),
        "tool": exact(&prompt.tool),
        "host": prompt.host,
        "agent": prompt.agent_name,
        "task": prompt.task,
        "canAlwaysAllow": false,
        "expiresInMs": prompt.time_limit.map(|limit| limit.saturating_sub(waited).as_millis() as u64),
        "waitedMs": waited.as_millis() as u64,
    });
    if !prompt.when_scrolled().may_allow {
        return merged(common, json!({"description": words::headline(&prompt.ask).1, "truncated": true}));
    }
    let mut request = merged(
        common,
        match &prompt.ask {
            Ask::Permission { call, always } => permission(call, always),
            Ask::Questions(questions) => json!({
                "description": questions.iter().map(|question| prose(&question.text)).collect::<Vec<_>>().join("\n"),
                "questions": questions.iter().map(question).collect::<Value>(),
            }),
            Ask::Plan { text, modes } => json!({"description": prose(text), "plan": prose(text), "modes": modes}),
            Ask::Form(form) => json!({
                "description": prose(&format!("{} asks: {}", form.author, form.message)),
                "fields": form.fields.iter().map(field).collect::<Value>(),
            }),
        },
    );
    request["input"] = safe_object(&prompt.input);
    request
}

fn kind(ask: &Ask) -> &'static str {
    match ask {
        Ask::Questions(_) => "question",
        Ask::Plan { .. } => "plan",
        Ask::Form(_) => "form",
        Ask::Permission { call, .. } => match call.action {
            Action::Run { .. } => "command",
            Action::Edit { .. } => "edit",
            Action::Write { .. } => "write",
            Action::Read { .. } => "read",
            Action::Fetch { .. } => "fetch",
            Action::Mcp { .. } => "mcp",
            Action::Other => "other",
        },
    }
}

fn permission(call: &ToolCall, always: &[Grant]) -> Value {
    let argument = |Argument { name, value }: &Argument| json!({"name": exact(name), "value": exact(value)});
    let mut fields = json!({
        "description": exact(&words::statement(call).paragraphs.join("\n")),
        "subject": exact(&words::subject(call)),
        "flags": words::flags(call),
        "arguments": call.arguments.iter().map(argument).collect::<Value>(),
        "reason": call.reason.as_deref().map(prose),
        "warning": call.warning.as_deref().map(prose),
        "canAlwaysAllow": !always.is_empty(),
        "always": always.iter().map(|grant| exact(&words::grant(grant)).into_owned()).collect::<Value>(),
    });
    // `json!` would copy it.
    fields["diff"] = words::change(call).map(Change::text).into();
    fields
}

fn question(Question { text, header, multiple, options }: &Question) -> Value {
    let option = |Choice { label, description, preview }: &Choice| {
        let preview = preview.as_deref().map(prose);
        without_nulls(json!({"label": prose(label), "description": prose(description), "preview": preview}))
    };
    let options: Value = options.iter().map(option).collect();
    json!({"question": prose(text), "header": prose(header), "multiSelect": multiple, "options": options})
}

fn field(Field { name, label, description, is_required, default, kind }: &Field) -> Value {
    let listed = |options: &[FieldOption]| -> Value {
        options.iter().map(|option| json!({"value": exact(&option.value), "label": prose(&option.label)})).collect()
    };
    let common = json!({
        "name": exact(name),
        "label": prose(label),
        "description": description.as_deref().map(prose),
        "required": is_required,
        "default": default.as_ref().map(safe),
    });
    let particular = match kind {
        FieldKind::Text { length, format } => {
            json!({"type": "text", "minLength": length.least, "maxLength": length.most, "format": format})
        }
        FieldKind::Number { range, is_integer } => {
            json!({"type": "number", "integer": is_integer, "minimum": range.least, "maximum": range.most})
        }
        FieldKind::Switch => json!({"type": "switch"}),
        FieldKind::Choice(options) => json!({"type": "choice", "options": listed(options)}),
        FieldKind::Choices { options, count } => {
            json!({"type": "choices", "options": listed(options), "minItems": count.least, "maxItems": count.most})
        }
    };
    without_nulls(merged(common, particular))
}

fn safe_object(fields: &Map<String, Value>) -> Value {
    fields.iter().map(|(name, value)| (exact(name), safe(value))).collect()
}

fn safe(value: &Value) -> Value {
    match value {
        Value::String(text) => exact(text).into(),
        Value::Array(items) => items.iter().map(safe).collect(),
        Value::Object(fields) => safe_object(fields),
        other => other.clone(),
    }
}

/// The fields of two objects in one.
pub fn merged(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}
