//! Puts one member or element into the text of a JSON file, and takes it out again, byte for byte. Pure.

use anyhow::{Result, bail};
use jsonc_parser::ast::{Object, Value as Node};
use jsonc_parser::common::Ranged;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::edit::{NO_SETTINGS, is_blank, or_no_settings};
use super::splice::{self, Container, Layout, WHITESPACE};

/// A member of the object at `keys`, or an element of the array there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JsonItem {
    pub keys: Vec<String>,
    pub name: ItemName,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemName {
    Key(String),
    Element(String),
}

/// What adding an item hides, and taking it out must bring back.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Before {
    /// How many of the item's keys were there.
    depth: usize,
    /// What the innermost container held, if that was only whitespace.
    whitespace: String,
    blank_file: Option<String>,
}

/// A container on the way to an item, and the position in it of what comes next.
type PathStep<'a> = (Container<'a>, Option<usize>);

impl JsonItem {
    pub fn read(&self, text: &str) -> Result<Option<Value>> {
        let text = or_no_settings(text);
        let root = splice::parse(text)?;
        let node = self.follow(text, &root)?.1;
        Ok(node.map(|node| serde_json::from_str(&text[node.start()..node.end()])).transpose()?)
    }

    /// Gives the item this value. Says what was there before, unless the item itself was.
    pub fn put(&self, old: &str, value: &Value) -> Result<(String, Option<Before>)> {
        let text = or_no_settings(old);
        let (root, mut new) = (splice::parse(text)?, text.to_owned());
        let (layout, (way, node)) = (Layout::of(text, &root), self.follow(text, &root)?);
        if let Some(node) = node {
            layout.replace(node.start()..node.end(), value)?.apply(&mut new);
            return Ok((new, None));
        }
        let depth = way.len() - 1;
        let (container, mut value) = (way[depth].0, value.clone());
        let mut key = if let ItemName::Key(key) = &self.name { Some(key.as_str()) } else { None };
        for outer in self.keys[depth..].iter().rev() {
            value = if let Some(key) = key { json!({key: value}) } else { json!([value]) };
            key = Some(outer);
        }
        layout.append(container, key, &value)?.apply(&mut new);
        let whitespace = if container.items().is_empty() { text[container.inside()].into() } else { String::new() };
        Ok((new, Some(Before { depth, whitespace, blank_file: is_blank(old).then(|| old.to_owned()) })))
    }

    /// With the item goes each container that was there for its sake alone.
    pub fn remove(&self, old: &str, before: &Before) -> Result<String> {
        let text = or_no_settings(old);
        let (root, mut new) = (splice::parse(text)?, text.to_owned());
        let (way, Some(_)) = self.follow(text, &root)? else { return Ok(old.to_owned()) };
        let removal = way.iter().enumerate().rev().find_map(|(depth, (container, index))| {
            let emptied = || (depth <= before.depth).then(|| container.clear(&before.whitespace));
            container.remove_one_of_several((*index)?).or_else(emptied)
        });
        if let Some(splice) = removal {
            splice.apply(&mut new);
        }
        let is_empty = new.trim_matches(WHITESPACE) == NO_SETTINGS.trim_end();
        Ok(before.blank_file.clone().filter(|_| is_empty).unwrap_or(new))
    }

    /// The way from the root for as far as it exists, and the item if it does.
    fn follow<'a>(&self, text: &str, root: &'a Object<'a>) -> Result<(Vec<PathStep<'a>>, Option<&'a Node<'a>>)> {
        // Of several members with one key, Claude Code reads the last.
        let position = |object: &Object, key: &str| object.properties.iter().rposition(|it| it.name.as_str() == key);
        let (mut way, mut object) = (Vec::new(), root);
        for (depth, key) in self.keys.iter().enumerate() {
            let index = position(object, key);
            way.push((Container::Object(object), index));
            let Some(index) = index else { return Ok((way, None)) };
            let element = if let ItemName::Element(it) = &self.name { Some(it) } else { None };
            match (&object.properties[index].value, element.filter(|_| depth + 1 == self.keys.len())) {
                (Node::Object(inner), None) => object = inner,
                (Node::Array(array), Some(element)) => {
                    let is_it = |node: &Node| node.as_string_lit().is_some_and(|it| it.value == **element);
                    let index = array.elements.iter().rposition(is_it);
                    way.push((Container::Array(array), index));
                    return Ok((way, index.map(|index| &array.elements[index])));
                }
                (other, element) => {
                    let kind = if element.is_some() { "an array" } else { "an object" };
                    bail!(splice::fault(text, other.start(), &format!("{key:?} must be {kind}; correct or remove it")));
                }
            }
        }
        let (ItemName::Key(key) | ItemName::Element(key)) = &self.name;
        let index = position(object, key);
        way.push((Container::Object(object), index));
        Ok((way, index.map(|index| &object.properties[index].value)))
    }
}
