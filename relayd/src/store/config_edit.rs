//! Changes one key of `config.toml`. Comments stay, and so does a link to the file.

use std::fs;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Value};

use super::config::Config;
use super::{Folders, atomic};

impl Config {
    /// `None` removes the key. A faulty file is an error, and stays as it is.
    pub fn set(folders: &Folders, key: &str, value: Option<Value>) -> Result<()> {
        Self::load(folders)?;
        fs::create_dir_all(&folders.config).with_context(|| format!("cannot create {}", folders.config.display()))?;
        let path = folders.config_file().canonicalize().unwrap_or_else(|_| folders.config_file());
        let mut document: DocumentMut =
            if path.exists() { fs::read_to_string(&path)?.parse()? } else { DocumentMut::new() };
        let is_key = |name: &&str| name.replace('-', "_").eq_ignore_ascii_case(key);
        let spelling = document.iter().map(|(name, _)| name).find(is_key).unwrap_or(key).to_owned();
        if let Some(mut value) = value {
            if let Some(old) = document.get(&spelling).and_then(Item::as_value) {
                *value.decor_mut() = old.decor().clone();
            }
            document[&spelling] = Item::Value(value);
        } else {
            document.remove(&spelling);
        }
        atomic::write(&path, document.to_string().as_bytes(), atomic::PRIVATE)
    }
}
