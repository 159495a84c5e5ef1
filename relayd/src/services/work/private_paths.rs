//! Whether a call's input or a line of its output names a path that must stay on this machine.
//!
//! It goes by the words as they are written. A path that a shell builds from a pattern or a variable passes.

use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value};

use super::Workspace;
use crate::host::checkout::Checkout;
use crate::host::files::resolve;

const LONGEST_PATH: usize = 4096;
const MOST_BASES: usize = 16;
const QUOTES: [char; 3] = ['"', '\'', '\\'];

#[derive(Clone)]
pub struct PrivatePaths<'a> {
    /// Folders or files, each also with its links followed.
    paths: &'a [PathBuf],
    home: &'a Path,
    /// The folders that a relative path may start from.
    bases: Vec<PathBuf>,
    /// The repository's. Git writes paths from there, wherever it runs.
    root: Option<&'a Path>,
}

/// The private folders with their copies in worktrees, and the root of the session's repository.
pub fn private_places(work: &Workspace) -> (Vec<PathBuf>, Option<PathBuf>) {
    let folder = work.folder.as_ref().filter(|_| !work.private_folders.is_empty());
    let checkout = folder.and_then(|folder| Checkout::around(&folder.canonicalize().ok()?));
    let mut folders = work.private_folders.clone();
    folders.extend(checkout.iter().flat_map(|checkout| checkout.copies_of(&work.private_folders)));
    folders.sort();
    folders.dedup();
    (folders, checkout.map(|checkout| checkout.root))
}

impl<'a> PrivatePaths<'a> {
    pub fn new(paths: &'a [PathBuf], home: &'a Path, project: Option<&Path>, root: Option<&'a Path>) -> Self {
        let root = root.filter(|root| project != Some(root));
        Self { paths, home, bases: Vec::from_iter(project.map(Path::to_owned)), root }
    }

    /// For one call, whose paths may also start from where it ran, or from where its command goes.
    pub fn for_call(&self, input: &Map<String, Value>, cwd: Option<&Path>) -> Self {
        let mut scoped = self.clone();
        scoped.add_base(cwd.map(Path::to_owned));
        let command = input.get("command").and_then(Value::as_str).unwrap_or_default().replace(QUOTES, "");
        let mut words = words(&command);
        while let Some(word) = words.next() {
            if matches!(word, "cd" | "pushd" | "-C") {
                let from = scoped.bases.last().map_or(self.home, PathBuf::as_path);
                scoped.add_base(words.next().map(|folder| from.join(self.expand_home(folder))));
            }
        }
        scoped
    }

    pub fn allows(&self, input: &Map<String, Value>, cwd: Option<&Path>) -> bool {
        self.paths.is_empty() || self.for_call(input, cwd).named_in_input(input).is_none()
    }

    /// The private path that the call names, or runs in.
    pub fn named_in_input(&self, input: &Map<String, Value>) -> Option<&'a Path> {
        let in_fields = || input.iter().find_map(|(name, value)| self.named_in_field(name, value));
        self.bases.iter().find_map(|base| self.containing(base)).or_else(in_fields)
    }

    pub fn is_named_in(&self, line: &str) -> bool {
        let names = |text: &str| self.named_in_text(text, false).is_some();
        names(line) || without_octal_escapes(line).is_some_and(|line| names(&line))
    }

    fn add_base(&mut self, folder: Option<PathBuf>) {
        self.bases.extend(folder.filter(|it| self.bases.len() < MOST_BASES && self.bases.last() != Some(it)));
    }

    fn named_in_field(&self, name: &str, value: &Value) -> Option<&'a Path> {
        let is_path = ["path", "paths", "file", "files", "dir", "directory", "cwd"].iter().any(|it| name.ends_with(it));
        match value {
            Value::String(text) => {
                let as_whole = is_path.then(|| self.named_by(text)).flatten();
                as_whole.or_else(|| self.named_in_text(text, is_path || name == "command"))
            }
            Value::Array(items) => items.iter().find_map(|item| self.named_in_field(name, item)),
            Value::Object(fields) => fields.iter().find_map(|(name, value)| self.named_in_field(name, value)),
            _ => None,
        }
    }

    /// In prose and code only a word with a slash counts, or a folder named `private` would hide all of Java.
    fn named_in_text(&self, text: &str, counts_every_word: bool) -> Option<&'a Path> {
        if !counts_every_word && !text.contains('/') {
            return None;
        }
        let in_words = |text: &str| {
            words(text).filter(|word| counts_every_word || word.contains('/')).find_map(|word| self.named_by(word))
        };
        let unquoted = text.replace(QUOTES, "");
        let spelled = self.paths.iter().find(|path| self.is_spelled_in(&unquoted, path));
        let in_quoted_words = || (unquoted.len() < text.len()).then(|| in_words(text))?;
        spelled.map(PathBuf::as_path).or_else(|| in_words(&unquoted)).or_else(in_quoted_words)
    }

    /// For what is not one word: a path behind an option such as `-I`, or one with a space in it.
    fn is_spelled_in(&self, text: &str, path: &Path) -> bool {
        let is_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let has = |path: &str| text.match_indices(path).any(|(at, _)| !text[at + path.len()..].starts_with(is_name));
        let bases = self.bases.iter().map(PathBuf::as_path).chain(self.root).chain([self.home]);
        let mut relative = bases.filter_map(|base| path.strip_prefix(base).ok()?.to_str());
        path.to_str().is_some_and(has) || relative.any(|it| it.contains(is_separator) && has(&it.replace(QUOTES, "")))
    }

    fn named_by(&self, word: &str) -> Option<&'a Path> {
        if word.len() > LONGEST_PATH {
            return None;
        }
        let path = self.expand_home(word);
        if path.is_absolute() {
            return self.containing(&path);
        }
        // git writes `a/` and `b/` before the paths in a diff.
        let in_diff = word.strip_prefix("a/").or_else(|| word.strip_prefix("b/")).map(Path::new);
        let bases = || self.bases.iter().map(PathBuf::as_path).chain(self.root.filter(|_| word.contains('/')));
        let in_bases = |path: &Path| bases().find_map(|base| self.containing(&base.join(path)));
        in_bases(&path).or_else(|| in_bases(in_diff?))
    }

    fn containing(&self, place: &Path) -> Option<&'a Path> {
        let find = |place: PathBuf| self.paths.iter().find(|path| place.starts_with(path)).map(PathBuf::as_path);
        find(without_dots(place)).or_else(|| find(resolve(place)?))
    }

    fn expand_home(&self, word: &str) -> PathBuf {
        let in_home = ["~", "$HOME", "${HOME}"].iter().find_map(|home| Path::new(word).strip_prefix(home).ok());
        in_home.map_or_else(|| word.into(), |rest| self.home.join(rest))
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c.is_control() || QUOTES.contains(&c) || "`;|&<>()[],=:".contains(c)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator).filter(|word| !word.is_empty())
}

/// Git writes each byte of a name that is not ASCII as `\303`. `None` if the line has no backslash.
fn without_octal_escapes(line: &str) -> Option<String> {
    let (start, rest) = line.split_once('\\')?;
    let mut bytes = start.as_bytes().to_vec();
    for part in rest.split('\\') {
        match part.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&part.as_bytes()[3..])),
            None => bytes.extend(b"\\".iter().chain(part.as_bytes())),
        }
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
