//! Puts our entries into the text of a settings file, and takes them out again. Pure.
//!
//! The shape is `{"hooks": {EVENT: [{"hooks": [ENTRY]}]}}`. Each step makes one splice and parses
//! again, so no stale offset is ever used and the result is known to be JSON.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use clv_hook::place::OVERRIDE_VARIABLE;
use jsonc_parser::ast::{Object, ObjectProp, Value as Node};
use jsonc_parser::common::Ranged;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::entry::{self, CommandForm};
use super::inspection::Registration;
use super::splice::{self, Container, Layout, Splice, WHITESPACE};

const ROOT: &str = "";
const HOOKS: &str = "hooks";
/// What a blank file is taken for.
pub const NO_SETTINGS: &str = "{}\n";

/// What adding our entries hides, and taking them out must bring back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hidden {
    /// The text of a file that was all whitespace.
    blank_file: Option<String>,
    /// The whitespace in each container that was there, but empty, by its key.
    empty: BTreeMap<String, String>,
}

pub struct Added {
    pub text: String,
    pub node_relay_entries: usize,
}

/// Makes `wanted`, by event, our only entries. Those that are right already stay as they are.
pub fn add(text: &str, wanted: &[(&str, Value)], hidden: &mut Hidden) -> Result<Added> {
    let found = read(text, |_, entries| entries.iter().map(|entry| entry.value.clone()).collect::<Vec<_>>())?;
    if !found.iter().any(|entry| CommandForm::of(entry).is_some()) {
        *hidden = Hidden { blank_file: is_blank(text).then(|| text.to_owned()), ..Hidden::default() };
    }
    let mut text = or_no_settings(text).to_owned();
    for (event, entry) in wanted {
        if let Some(splice) = put(&text, event, entry, hidden)? {
            splice.apply(&mut text);
        }
    }
    // Removing last keeps an event in its place when ours replaces its only entry.
    remove_where(&mut text, hidden, |entries| {
        let mut unseen: BTreeSet<&str> = wanted.iter().map(|(event, _)| *event).collect();
        entries.iter().position(|found| match CommandForm::of(&found.value) {
            Some(_) => !(found.in_force && unseen.remove(found.event)),
            None => entry::is_node_relay(&found.value),
        })
    })?;
    Ok(Added { text, node_relay_entries: found.iter().filter(|found| entry::is_node_relay(found)).count() })
}

pub fn remove(text: &str, hidden: &Hidden) -> Result<String> {
    let mut rest = text.to_owned();
    if !is_blank(text) {
        remove_where(&mut rest, hidden, |entries| {
            entries.iter().position(|entry| CommandForm::of(&entry.value).is_some())
        })?;
    }
    let only_ours = rest != text && rest.trim_matches(WHITESPACE) == NO_SETTINGS.trim_end();
    Ok(hidden.blank_file.clone().filter(|_| only_ours).unwrap_or(rest))
}

pub fn inspect(text: &str) -> Result<Registration> {
    read(text, |root, entries| {
        let switch = |key| Some(member(root, key)?.as_boolean_lit()?.value);
        let env = member(root, "env").and_then(Node::as_object);
        let mut found = Registration {
            disable_all_hooks: switch("disableAllHooks"),
            allow_managed_hooks_only: switch("allowManagedHooksOnly"),
            socket: env.and_then(|env| string_member(env, OVERRIDE_VARIABLE)).map(str::to_owned),
            ..Registration::default()
        };
        for entry in entries.iter().filter(|entry| entry.in_force) {
            found.add(entry.event, entry.matcher, &entry.value);
        }
        found
    })
}

pub fn is_blank(text: &str) -> bool {
    text.trim_matches(WHITESPACE).is_empty()
}

pub fn or_no_settings(text: &str) -> &str {
    if is_blank(text) { NO_SETTINGS } else { text }
}

fn read<T>(text: &str, look: impl FnOnce(&Object, &[FoundHook]) -> T) -> Result<T> {
    let text = or_no_settings(text);
    let root = splice::parse(text)?;
    Ok(look(&root, &entries(text, &root)))
}

/// The splice that gives `event` this entry, unless it has it.
fn put(text: &str, event: &str, wanted: &Value, hidden: &mut Hidden) -> Result<Option<Splice>> {
    let root = splice::parse(text)?;
    let layout = Layout::of(text, &root);
    let is_ours = |entry: &FoundHook| entry.in_force && entry.event == event && CommandForm::of(&entry.value).is_some();
    if let Some(FoundHook { value, way: [.., own], .. }) = entries(text, &root).into_iter().find(is_ours) {
        return (value != *wanted)
            .then(|| layout.replace(own.container.items()[own.index].clone(), wanted))
            .transpose();
    }

    let group = json!({HOOKS: [wanted]});
    let wrong_type = |node: &Node, key: &str, kind: &str| {
        splice::fault(text, node.start(), &format!("{key:?} must be {kind}; correct or remove it"))
    };
    let (name, container, key, value) = match member(&root, HOOKS) {
        None => (ROOT, Container::Object(&root), Some(HOOKS), json!({event: [group]})),
        Some(Node::Object(hooks)) => match member(hooks, event) {
            None => (HOOKS, Container::Object(hooks), Some(event), json!([group])),
            Some(Node::Array(groups)) => (event, Container::Array(groups), None, group),
            Some(other) => return Err(wrong_type(other, event, "an array")),
        },
        Some(other) => return Err(wrong_type(other, HOOKS, "an object")),
    };
    if container.items().is_empty() {
        hidden.empty.insert(name.to_owned(), text[container.inside()].to_owned());
    }
    layout.append(container, key, &value).map(Some)
}

fn remove_where(text: &mut String, hidden: &Hidden, pick: impl Fn(&[FoundHook]) -> Option<usize>) -> Result<()> {
    loop {
        let root = splice::parse(text)?;
        let entries = entries(text, &root);
        let Some(index) = pick(&entries) else { return Ok(()) };
        entries[index].removal(hidden).apply(text);
    }
}

/// Of several members with one key, Claude Code reads the last.
fn member<'a>(object: &'a Object<'a>, key: &str) -> Option<&'a Node<'a>> {
    object.properties.iter().rfind(|member| member.name.as_str() == key).map(|member| &member.value)
}

fn string_member<'a>(object: &'a Object<'a>, key: &str) -> Option<&'a str> {
    Some(&member(object, key)?.as_string_lit()?.value)
}

/// Anyone's hook.
struct FoundHook<'a> {
    event: &'a str,
    matcher: &'a str,
    value: Value,
    /// False under a key that is repeated later.
    in_force: bool,
    /// From the root, through the events and an event's groups, to a group's entries.
    way: [Ancestor<'a>; 4],
}

struct Ancestor<'a> {
    /// The container's key in [`Hidden`]. A group has none, as we never add to one.
    name: Option<&'a str>,
    container: Container<'a>,
    index: usize,
    /// Without this container, an earlier one of the same key would come into force.
    shadows: bool,
}

impl FoundHook<'_> {
    /// Removes the entry, and with it each container that was there for its sake alone.
    fn removal(&self, hidden: &Hidden) -> Splice {
        let splice = self.way.iter().rev().find_map(|step| {
            let was_empty = step.name.and_then(|name| hidden.empty.get(name)).map(String::as_str);
            let stays_as = was_empty.or(step.shadows.then_some(""));
            step.container.remove_one_of_several(step.index).or_else(|| Some(step.container.clear(stays_as?)))
        });
        splice.unwrap_or_else(|| self.way[0].container.clear(""))
    }
}

/// Every entry, in the file's order. Whatever has another shape holds none.
fn entries<'a>(text: &str, root: &'a Object<'a>) -> Vec<FoundHook<'a>> {
    let mut found = Vec::new();
    for (hooks_index, hooks) in root.properties.iter().enumerate() {
        let (HOOKS, Node::Object(events)) = (hooks.name.as_str(), &hooks.value) else { continue };
        let hooks_duplicates = Duplicates::of(root, hooks_index);
        for (event_index, member_of_event) in events.properties.iter().enumerate() {
            let (event, Node::Array(groups)) = (member_of_event.name.as_str(), &member_of_event.value) else {
                continue;
            };
            let event_duplicates = Duplicates::of(events, event_index);
            for (group_index, group) in groups.elements.iter().enumerate() {
                let Node::Object(group) = group else { continue };
                let Some(Node::Array(list)) = member(group, HOOKS) else { continue };
                found.extend(list.elements.iter().enumerate().map(|(index, entry)| {
                    let step = |name, container, index, shadows| Ancestor { name, container, index, shadows };
                    FoundHook {
                        event,
                        matcher: string_member(group, "matcher").unwrap_or_default(),
                        value: serde_json::from_str(&text[entry.start()..entry.end()]).unwrap_or_default(),
                        in_force: !hooks_duplicates.later && !event_duplicates.later,
                        way: [
                            step(Some(ROOT), Container::Object(root), hooks_index, false),
                            step(Some(HOOKS), Container::Object(events), event_index, hooks_duplicates.earlier),
                            step(Some(event), Container::Array(groups), group_index, event_duplicates.earlier),
                            step(None, Container::Array(list), index, false),
                        ],
                    }
                }));
            }
        }
    }
    found
}

/// Where an object repeats a member's key.
struct Duplicates {
    earlier: bool,
    later: bool,
}

impl Duplicates {
    fn of(object: &Object, index: usize) -> Self {
        let members = &object.properties;
        let is_duplicate = |other: &ObjectProp| other.name.as_str() == members[index].name.as_str();
        Self {
            earlier: members[..index].iter().any(is_duplicate),
            later: members[index + 1..].iter().any(is_duplicate),
        }
    }
}
