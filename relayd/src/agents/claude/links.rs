//! A path that reads as the project's own must not hide that it leads elsewhere, whichever tool names it.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::hook_input::Input;
use super::origin::Machine;
use clv_core::present::Argument;

/// Each costs a look at the disk.
const MOST_PATHS: usize = 4096;
const LONGEST_COMMAND: usize = 64 << 10;
const MOST_FOLDERS: usize = 8;
const SEPARATORS: [char; 4] = [';', '&', '|', '\n'];
const LONGEST_PATH: usize = 4096;
/// Text for a file, which the call does not act on.
const CONTENTS: [&str; 4] = ["content", "old_string", "new_string", "new_source"];

/// Where the call's paths really lead, for those that a link takes out of the project.
pub fn leaving(input: &Input, origin: &Machine, project: &Path, cwd: &Path) -> Vec<Argument> {
    let Some(real_project) = origin.resolve(project) else { return Vec::new() };
    let mut candidates = BTreeSet::new();
    let whole_command = input.get("command").and_then(Value::as_str);
    let command = whole_command.map(|it| it[..it.floor_char_boundary(LONGEST_COMMAND)].replace(">|", "> "));
    let mut folders = vec![cwd.to_owned()];
    match &command {
        Some(command) => {
            candidates.extend(arguments_of(command));
            let parts = command.split(SEPARATORS).filter_map(|part| part.trim().strip_prefix("cd "));
            for target in parts.take(MOST_FOLDERS) {
                folders.push(place(&folders[folders.len() - 1], target.trim().trim_matches(['"', '\''])));
            }
        }
        None => {
            for (_, value) in input.iter().filter(|(name, _)| !CONTENTS.contains(&name.as_str())) {
                collect_strings(value, &mut candidates);
            }
        }
    }
    candidates.retain(|candidate| (1..=LONGEST_PATH).contains(&candidate.len()));

    let mut targets = BTreeSet::new();
    let places = candidates.iter().flat_map(|candidate| folders.iter().map(|folder| place(folder, candidate)));
    for given in places.take(MOST_PATHS) {
        // A shell follows a link before the `..` behind it, and a tool may drop both.
        for path in BTreeSet::from([without_dots(&given), given]) {
            // Outside the project, commands are full of the system's own links, such as /bin and /dev/stdout.
            let inside = [project, &real_project].into_iter().find(|root| path.starts_with(root));
            if inside.or(command.is_none().then_some(Path::new("/"))).is_some_and(|root| has_link_below(root, &path)) {
                targets.extend(origin.resolve(&path).filter(|real| !real.starts_with(&real_project)));
            }
        }
    }
    let link = |value| Argument { name: "links to".into(), value };
    let is_too_long = candidates.len() * folders.len() > MOST_PATHS
        || whole_command.is_some_and(|command| command.len() > LONGEST_COMMAND);
    let unchecked = is_too_long.then(|| link("unknown, as this is too long to check".into()));
    targets.iter().map(|target| link(target.to_string_lossy().into())).chain(unchecked).collect()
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
