//! An MCP server's `requested_schema` as a form's fields. Claude Code passes a hook's values on unchecked, so a schema
//! with anything that we cannot check is left to the terminal.

use serde::Deserialize;
use serde_json::{Map, Value};

use clv_core::present::form::{Bounds, Field, FieldKind, FieldOption, TextFormat};

const MOST_FIELDS: usize = 100;

#[derive(Deserialize)]
struct Schema {
    #[serde(default)]
    properties: Map<String, Value>,
    #[serde(default)]
    required: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Property {
    #[serde(rename = "type")]
    kind: Option<String>,
    title: Option<String>,
    description: Option<String>,
    default: Option<Value>,
    format: Option<TextFormat>,
    min_length: Option<usize>,
    max_length: Option<usize>,
    minimum: Option<f64>,
    maximum: Option<f64>,
    min_items: Option<usize>,
    max_items: Option<usize>,
    items: Option<Box<Property>>,
    #[serde(rename = "enum")]
    values: Option<Vec<String>>,
    #[serde(default)]
    enum_names: Vec<String>,
    #[serde(alias = "anyOf")]
    one_of: Option<Vec<TitledValue>>,
}

#[derive(Deserialize)]
struct TitledValue {
    #[serde(rename = "const")]
    value: String,
    title: Option<String>,
}

pub fn fields(schema: &Map<String, Value>) -> Option<Vec<Field>> {
    let Schema { properties, required } = Schema::deserialize(schema).ok()?;
    if properties.len() > MOST_FIELDS || !required.iter().all(|name| properties.contains_key(name)) {
        return None;
    }
    let mut fields = Vec::new();
    for (name, property) in properties {
        let property = Property::deserialize(property).ok()?;
        fields.push(Field {
            kind: property.field_kind()?,
            label: property.title.unwrap_or_else(|| name.clone()),
            description: property.description,
            is_required: required.contains(&name),
            default: property.default,
            name,
        });
    }
    Some(fields)
}

impl Property {
    fn field_kind(&self) -> Option<FieldKind> {
        let range = Bounds { least: self.minimum, most: self.maximum };
        Some(match (self.kind.as_deref()?, self.options()) {
            ("string", Some(options)) => FieldKind::Choice(options),
            ("string", None) => FieldKind::Text {
                length: Bounds { least: self.min_length, most: self.max_length },
                format: self.format,
            },
            ("number", None) => FieldKind::Number { range, is_integer: false },
            ("integer", None) => FieldKind::Number { range, is_integer: true },
            ("boolean", None) => FieldKind::Switch,
            ("array", None) => FieldKind::Choices {
                options: self.items.as_ref()?.options()?,
                count: Bounds { least: self.min_items, most: self.max_items },
            },
            _ => return None,
        })
    }

    fn options(&self) -> Option<Vec<FieldOption>> {
        let option = |value: &String, label: Option<&String>| FieldOption {
            value: value.clone(),
            label: label.unwrap_or(value).clone(),
        };
        if let Some(titled) = &self.one_of {
            return Some(titled.iter().map(|it| option(&it.value, it.title.as_ref())).collect());
        }
        let values = self.values.as_ref()?.iter().enumerate();
        Some(values.map(|(position, value)| option(value, self.enum_names.get(position))).collect())
    }
}
