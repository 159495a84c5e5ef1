//! Changes to JSON text that leave every other byte alone, and are laid out like their surroundings.

use std::ops::Range;

use anyhow::{Error, Result, anyhow};
use jsonc_parser::ast::{Array, Object, Value as Node};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

pub const WHITESPACE: [char; 4] = [' ', '\t', '\r', '\n'];

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Parses as strictly as Claude Code does: a comment or a trailing comma voids the whole file.
pub fn parse(text: &str) -> Result<Object<'_>> {
    const FIX: &str = "correct the JSON there";
    let parsed = parse_to_ast(text, &CollectOptions::default(), &STRICT)
        .map_err(|error| fault(text, error.range().start, &format!("{}; {FIX}", error.kind())))?;
    // Even so, that parser takes Unicode spaces for whitespace.
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| {
        let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        fault(text, (line_start + error.column()).saturating_sub(1), &format!("{cause}; {FIX}"))
    })?;
    match parsed.value {
        Some(Node::Object(root)) => Ok(root),
        other => Err(fault(text, other.map_or(0, |node| node.start()), "settings must be an object; write {} there")),
    }
}

/// An error at a byte offset, told in lines and characters as an editor counts them.
pub fn fault(text: &str, offset: usize, message: &str) -> Error {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    anyhow!("line {}, column {column}: {message}", before.matches('\n').count() + 1)
}

pub struct Splice {
    range: Range<usize>,
    with: String,
}

impl Splice {
    pub fn apply(self, text: &mut String) {
        text.replace_range(self.range, &self.with);
    }
}

#[derive(Clone, Copy)]
pub enum Container<'a> {
    Object(&'a Object<'a>),
    Array(&'a Array<'a>),
}

impl Container<'_> {
    /// What lies between the brackets.
    pub fn inside(self) -> Range<usize> {
        let whole = match self {
            Self::Object(object) => object.range,
            Self::Array(array) => array.range,
        };
        whole.start + 1..whole.end - 1
    }

    pub fn items(self) -> Vec<Range<usize>> {
        match self {
            Self::Object(object) => object.properties.iter().map(|member| member.start()..member.end()).collect(),
            Self::Array(array) => array.elements.iter().map(|element| element.start()..element.end()).collect(),
        }
    }

    /// Takes out an item with its comma, unless it is the only one. This undoes [`Layout::append`] exactly.
    pub fn remove_one_of_several(self, index: usize) -> Option<Splice> {
        let items = self.items();
        let range = match index {
            0 => items[0].start..items.get(1)?.start,
            _ => items[index - 1].end..items[index].end,
        };
        Some(Splice { range, with: String::new() })
    }

    pub fn clear(self, whitespace: &str) -> Splice {
        Splice { range: self.inside(), with: whitespace.to_owned() }
    }
}

/// How a file is laid out.
pub struct Layout<'a> {
    text: &'a str,
    newline: &'static str,
    /// One level of indentation. `None` in a file of one line.
    step: Option<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, root: &Object) -> Self {
        let is_crlf = text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
        let step = match root.properties.last() {
            Some(member) => own_line_indent(text, member.start()),
            None => Some("  "),
        };
        Self { text, newline: if is_crlf { "\r\n" } else { "\n" }, step }
    }

    /// Adds a last item: a member if there is a `key`, else an element.
    pub fn append(&self, container: Container, key: Option<&str>, value: &Value) -> Result<Splice> {
        let Some(last) = container.items().pop() else {
            let line = self.text[..container.inside().start].rsplit('\n').next().unwrap_or_default();
            let outer = &line[..line.len() - line.trim_start_matches(WHITESPACE).len()];
            let inner = self.step.map(|step| format!("{outer}{step}"));
            let item = self.render(key, value, inner.as_deref())?;
            let (open, close) = (self.new_line(inner.as_deref()), self.new_line(self.step.and(Some(outer))));
            return Ok(Splice { range: container.inside(), with: format!("{open}{item}{close}") });
        };
        let indent = own_line_indent(self.text, last.start);
        let with = format!(",{}{}", self.new_line(indent), self.render(key, value, indent)?);
        Ok(Splice { range: last.end..last.end, with })
    }

    pub fn replace(&self, element: Range<usize>, value: &Value) -> Result<Splice> {
        Ok(Splice { with: self.render(None, value, own_line_indent(self.text, element.start))?, range: element })
    }

    fn new_line(&self, indent: Option<&str>) -> String {
        indent.map(|indent| format!("{}{indent}", self.newline)).unwrap_or_default()
    }

    fn render(&self, key: Option<&str>, value: &Value, indent: Option<&str>) -> Result<String> {
        let (colon, value) = match self.step.filter(|_| indent.is_some()) {
            Some(step) => {
                let mut writer = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(step.as_bytes()));
                value.serialize(&mut writer)?;
                (": ", String::from_utf8(writer.into_inner())?.replace('\n', &self.new_line(indent)))
            }
            None => (":", value.to_string()),
        };
        Ok(key.map(|key| format!("{}{colon}", Value::from(key))).unwrap_or_default() + &value)
    }
}

/// The indentation of what starts at `offset`, if that is the first thing on its line.
fn own_line_indent(text: &str, offset: usize) -> Option<&str> {
    let before = text[..offset].trim_end_matches([' ', '\t']);
    before.ends_with('\n').then(|| &text[before.len()..offset])
}
