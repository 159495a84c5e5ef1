//! A form that a tool wants filled in, and the check of a device's values against it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::text;

#[derive(Clone, Debug)]
pub struct Form {
    /// Who asks, such as the name of an MCP server.
    pub author: String,
    pub message: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub label: String,
    pub description: Option<String>,
    pub is_required: bool,
    pub default: Option<Value>,
    pub kind: FieldKind,
}

#[derive(Clone, Debug)]
pub enum FieldKind {
    Text { length: Bounds<usize>, format: Option<TextFormat> },
    Number { range: Bounds<f64>, is_integer: bool },
    Switch,
    Choice(Vec<FieldOption>),
    Choices { options: Vec<FieldOption>, count: Bounds<usize> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum TextFormat {
    Email,
    Uri,
    Date,
    DateTime,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FieldOption {
    pub value: String,
    pub label: String,
}

/// Both ends are included.
#[derive(Clone, Copy, Debug)]
pub struct Bounds<T> {
    pub least: Option<T>,
    pub most: Option<T>,
}

impl<T: PartialOrd + std::fmt::Display + Copy> Bounds<T> {
    fn check(self, value: T, unit: &str) -> Result<(), String> {
        match (self.least, self.most) {
            (Some(least), _) if value < least => Err(format!("needs at least {least}{unit}")),
            (_, Some(most)) if value > most => Err(format!("takes at most {most}{unit}")),
            _ => Ok(()),
        }
    }
}

impl Form {
    /// Takes values under the names and options that were shown, and gives them under the form's own.
    /// The error is for the user.
    pub fn check(&self, mut values: Map<String, Value>) -> Result<Map<String, Value>, String> {
        let mut checked = Map::new();
        for field in &self.fields {
            let complaint = |why: String| format!("\"{}\" {why}.", text::clipped(&field.label, 60));
            match values.remove(&*text::exact(&field.name)) {
                None | Some(Value::Null) if field.is_required => return Err(complaint("needs a value".into())),
                None | Some(Value::Null) => {}
                Some(value) => drop(checked.insert(field.name.clone(), field.kind.check(value).map_err(complaint)?)),
            }
        }
        match values.keys().next() {
            Some(name) => Err(format!("The form has no field \"{}\".", text::clipped(name, 60))),
            None => Ok(checked),
        }
    }
}

impl FieldKind {
    fn check(&self, value: Value) -> Result<Value, String> {
        match self {
            Self::Text { length, format } => {
                let text = value.as_str().ok_or("must be text")?;
                length.check(text.chars().count(), " characters")?;
                if let Some(format) = format {
                    format.check(text)?;
                }
                Ok(value)
            }
            Self::Number { range, is_integer } => {
                let number = value.as_f64().ok_or("must be a number")?;
                if *is_integer && number.fract() != 0.0 {
                    return Err("must be a whole number".into());
                }
                range.check(number, "")?;
                Ok(value)
            }
            Self::Switch => Ok(value.as_bool().ok_or("must be true or false")?.into()),
            Self::Choice(options) => chosen(options, &value),
            Self::Choices { options, count } => {
                let mut picked = Vec::new();
                for item in value.as_array().ok_or("must be a list of its options")? {
                    let option = chosen(options, item)?;
                    if !picked.contains(&option) {
                        picked.push(option);
                    }
                }
                count.check(picked.len(), " of its options")?;
                Ok(picked.into())
            }
        }
    }
}

fn chosen(options: &[FieldOption], value: &Value) -> Result<Value, String> {
    let option = options.iter().find(|option| value.as_str() == Some(&text::exact(&option.value)));
    Ok(option.ok_or("must be one of its options")?.value.clone().into())
}

impl TextFormat {
    fn check(self, text: &str) -> Result<(), &'static str> {
        let has_two_parts = |separator| {
            let parts = text.split_once(separator).filter(|_| !text.contains(char::is_whitespace));
            parts.is_some_and(|(first, second)| !first.is_empty() && !second.is_empty())
        };
        let (is_valid, complaint) = match self {
            Self::Email => (has_two_parts('@'), "must be an email address"),
            Self::Uri => (has_two_parts(':'), "must be an address with a scheme, such as https:"),
            Self::Date => (
                text.parse::<jiff::civil::Date>().is_ok_and(|date| date.to_string() == text),
                "must be a date, such as 2027-01-31",
            ),
            Self::DateTime => {
                (text.parse::<jiff::Timestamp>().is_ok(), "must be a date and time, such as 2027-01-31T09:30:00Z")
            }
        };
        if is_valid { Ok(()) } else { Err(complaint) }
    }
}
