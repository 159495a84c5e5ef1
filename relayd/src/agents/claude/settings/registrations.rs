//! Which settings files we registered in, and which the user removed us from.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::edit::Hidden;
use super::file;
use crate::store::Document;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RegisteredFiles {
    pub files: Vec<RegisteredFile>,
}

impl Document for RegisteredFiles {
    const FILE: &str = "registrations.json";
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RegisteredFile {
    /// Absolute, with its links unresolved: a file may move into a dotfiles repository later.
    pub path: PathBuf,
    pub removed_by_user: bool,
    /// The user said that other machines read it.
    #[serde(default)]
    pub shared: bool,
    /// The events that we registered. One that is missing from the file was taken out by the user.
    pub events: Vec<String>,
    /// The file and the folders that we made for it, innermost first.
    pub created: Vec<PathBuf>,
    pub hidden: Hidden,
}

impl RegisteredFiles {
    pub fn find(&self, path: &Path) -> Option<&RegisteredFile> {
        self.position(path).map(|index| &self.files[index])
    }

    pub fn find_or_add(&mut self, path: &Path) -> &mut RegisteredFile {
        let index = self.position(path).unwrap_or_else(|| {
            self.files.push(RegisteredFile { path: path.to_owned(), ..RegisteredFile::default() });
            self.files.len() - 1
        });
        &mut self.files[index]
    }

    fn position(&self, path: &Path) -> Option<usize> {
        let target = file::resolve(path);
        self.files.iter().position(|record| file::resolve(&record.path) == target)
    }
}
