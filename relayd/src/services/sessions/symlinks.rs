//! A path that reads as the project's own must not hide that it leads elsewhere, whichever tool names it.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value};

use crate::host::files::resolve;

/// Each costs a look at the disk.
const MOST_PATHS: usize = 4096;
const LONGEST_COMMAND: usize = 64 << 10;
const MOST_FOLDERS: usize = 8;
const SEPARATORS: [char; 4] = [';', '&', '|', '\n'];
const LONGEST_PATH: usize = 4096;
/// Text for a file, which the call does not act on.
const CONTENTS: [&str; 4] = ["content", "old_string", "new_string", "new_source"];

/// The words in a call's input that could be paths.
pub struct Mentions {
    words: Vec<String>,
    /// Where a command changes its folder to, in order.
    cd_targets: Vec<String>,
    is_command: bool,
    /// Only some of the call can be checked.
    pub is_too_long: bool,
}

impl Mentions {
    pub fn of(input: &Map<String, Value>) -> Self {
        let whole_command = input.get("command").and_then(Value::as_str);
        let command = whole_command.map(|it| it[..it.floor_char_boundary(LONGEST_COMMAND)].replace(">|", "> "));
        let (mut words, mut cd_targets) = (BTreeSet::new(), Vec::new());
        if let Some(command) = &command {
            words.extend(arguments_of(command));
            let targets = command.split(SEPARATORS).filter_map(|part| part.trim().strip_prefix("cd "));
            cd_targets.extend(targets.take(MOST_FOLDERS).map(|it| it.trim().trim_matches(['"', '\'']).to_owned()));
        } else {
            for (_, value) in input.iter().filter(|(name, _)| !CONTENTS.contains(&name.as_str())) {
                collect_strings(value, &mut words);
            }
        }
        words.retain(|word| (1..=LONGEST_PATH).contains(&word.len()));
        let is_too_long = words.len() * (1 + cd_targets.len()) > MOST_PATHS
            || whole_command.is_some_and(|command| command.len() > LONGEST_COMMAND);
        let words = words.into_iter().take(MOST_PATHS).map(str::to_owned).collect();
        Self { words, cd_targets, is_command: command.is_some(), is_too_long }
    }

    /// Where those really lead that a link takes out of the project. It blocks.
    pub fn links_leaving(&self, project: &Path, cwd: &Path) -> BTreeSet<PathBuf> {
        let mut targets = BTreeSet::new();
        let Some(real_project) = resolve(project) else { return targets };
        let mut folders = vec![cwd.to_owned()];
        for target in &self.cd_targets {
            folders.push(place(&folders[folders.len() - 1], target));
        }
        let places = self.words.iter().flat_map(|word| folders.iter().map(|folder| place(folder, word)));
        for given in places.take(MOST_PATHS) {
            // A shell follows a link before the `..` behind it, and a tool may drop both.
            for path in BTreeSet::from([without_dots(&given), given]) {
                // Outside the project, commands are full of the system's own links, such as /bin and /dev/stdout.
                let inside = [project, &real_project].into_iter().find(|root| path.starts_with(root));
                let root = inside.or((!self.is_command).then_some(Path::new("/")));
                if root.is_some_and(|root| has_link_below(root, &path)) {
                    targets.extend(resolve(&path).filter(|real| !real.starts_with(&real_project)));
                }
            }
        }
        targets
    }
}

fn place(folder: &Path, word: &str) -> PathBuf {
    word.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| folder.join(word), |(rest, home)| home.join(rest))
}

/// Each word that could be a path, and each quoted stretch. Not a program's name, as `.venv/bin/python` is a link.
fn arguments_of(command: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| c.is_whitespace() || "\"'`<>()=".contains(c);
    let words = command.split(SEPARATORS).flat_map(move |part| part.trim_start().split(is_gap).skip(1));
    words.chain(['"', '\''].into_iter().flat_map(|quote| command.split(quote).skip(1).step_by(2)))
}

/// It spares most words the cost of resolving them.
fn has_link_below(root: &Path, path: &Path) -> bool {
    let mut so_far = root.to_owned();
    for part in path.strip_prefix(root).unwrap_or(path) {
        so_far.push(part);
        match so_far.symlink_metadata() {
            Ok(found) if found.is_symlink() => return true,
            Ok(_) => {}
            Err(_) => break,
        }
    }
    false
}

fn collect_strings<'a>(value: &'a Value, strings: &mut BTreeSet<&'a str>) {
    match value {
        Value::String(text) => _ = strings.insert(text),
        Value::Array(items) => items.iter().for_each(|item| collect_strings(item, strings)),
        Value::Object(fields) => fields.values().for_each(|field| collect_strings(field, strings)),
        _ => {}
    }
}

/// The path as it reads, with no link followed.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
