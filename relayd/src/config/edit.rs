//! Changes keys of `config.toml`. Comments stay, and so does a link to the file.

use std::fs;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::Config;
use crate::store::{Folders, atomic, lock};

impl Config {
    /// `None` removes the key. A faulty file is an error, and stays as it is.
    pub fn set(folders: &Folders, key: &str, value: Option<Value>) -> Result<()> {
        Self::edit(folders, |document| set_in(document, key, value))
    }

    /// Sets each of the fields of `content` in the table of that name.
    pub fn set_table(folders: &Folders, name: &str, content: &impl serde::Serialize) -> Result<()> {
        let fields = toml_edit::ser::to_document(content)?;
        Self::edit(folders, |document| {
            let table = document.entry(&spelling(document, name)).or_insert_with(toml_edit::table);
            let Some(table) = table.as_table_like_mut() else { return };
            for (key, item) in fields.iter() {
                set_in(table, key, item.as_value().cloned());
            }
        })
    }

    fn edit(folders: &Folders, change: impl FnOnce(&mut dyn TableLike)) -> Result<()> {
        Self::load(folders)?;
        fs::create_dir_all(&folders.config).with_context(|| format!("cannot create {}", folders.config.display()))?;
        let _lock = lock::take(&folders.config)?;
        let path = folders.config_file().canonicalize().unwrap_or_else(|_| folders.config_file());
        let mut document: DocumentMut =
            if path.exists() { fs::read_to_string(&path)?.parse()? } else { DocumentMut::new() };
        change(document.as_table_mut());
        atomic::write(&path, document.to_string().as_bytes(), atomic::PRIVATE)
    }
}

/// `key` as the user has written it.
fn spelling(table: &dyn TableLike, key: &str) -> String {
    let is_key = |name: &&str| name.replace('-', "_").eq_ignore_ascii_case(key);
    table.iter().map(|(name, _)| name).find(is_key).unwrap_or(key).to_owned()
}

fn set_in(table: &mut dyn TableLike, key: &str, value: Option<Value>) {
    let key = spelling(table, key);
    let Some(mut value) = value else { return drop(table.remove(&key)) };
    if let Some(old) = table.get(&key).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    *table.entry(&key).or_insert(Item::None) = Item::Value(value);
}
