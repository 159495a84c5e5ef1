//! Joins the modules that the first card needs into `app/main.js`, and the G2 app into `g2/main.js`.
//!
//! A browser caches nothing from a site whose certificate was only clicked through, and even preloaded, the modules'
//! many requests delay the first card. Joined modules share one scope, so a name that two of them declare fails the build.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A module whose imports are all `import { … } from "…";`, at the start of a line.
struct Module {
    /// Each statement up to its path, and the file that it names.
    imports: Vec<(String, PathBuf)>,
    body: String,
}

/// The text to serve in place of some files.
pub fn build(web: &Path) -> io::Result<BTreeMap<PathBuf, String>> {
    let main = web.join("app/main.js");
    let (in_main, in_worker) = (needed_by(&main)?, needed_by(&web.join("worker.js"))?);
    let mut served = BTreeMap::new();
    // A module that loads afterwards must import from the bundle, or it would get a second copy of the app's state.
    let mut later = Vec::new();
    for entry in ["app/deferred.js", "app/hud/hud.js", "app/voice/voice.js"] {
        later.extend(needed_by(&web.join(entry))?);
    }
    for path in later {
        if in_main.contains(&path) || in_worker.contains(&path) {
            continue;
        }
        let Module { imports, body } = parse(&path)?;
        let up = "../".repeat(path.iter().count() - web.iter().count() - 1);
        let mut text = String::new();
        for (start, file) in &imports {
            let file = if in_main.contains(file) { &main } else { file };
            text += &format!("{start}\"{up}{}\";\n", file.strip_prefix(web).unwrap_or(file).display());
        }
        served.insert(path, text + &body);
    }
    // The G2 app may be served in plain text, but nothing under `app/` may, so its bundle holds the modules it shares.
    for entry in [main, web.join("g2/main.js")] {
        served.insert(entry.clone(), join(&entry)?);
    }
    Ok(served)
}

fn join(entry: &Path) -> io::Result<String> {
    let mut declared_in = BTreeMap::new();
    let mut bundle = String::new();
    for path in needed_by(entry)? {
        let body = parse(&path)?.body;
        for name in body.lines().flat_map(top_level_names) {
            if let Some(other) = declared_in.insert(name.to_owned(), path.clone()) {
                let clash = format!("{other:?} and {path:?} both declare `{name}`, and are joined into one scope");
                return Err(io::Error::other(format!("{clash}; rename one of them")));
            }
        }
        bundle += &body;
    }
    Ok(bundle)
}

/// Only a top-level declaration is not indented.
fn top_level_names(line: &str) -> Vec<&str> {
    let names = match line.trim_start_matches("export ").trim_start_matches("async ").split_once(' ') {
        Some(("const" | "let", declaration)) => declaration.split('=').next(),
        Some(("class" | "function" | "function*", declaration)) => declaration.split([' ', '(']).next(),
        _ => None,
    };
    names.unwrap_or_default().split([' ', ',', ';', '[', ']', '{', '}']).filter(|name| !name.is_empty()).collect()
}

/// In the order in which a browser would run them, `entry` last.
fn needed_by(entry: &Path) -> io::Result<Vec<PathBuf>> {
    fn visit(path: PathBuf, seen: &mut Vec<PathBuf>, order: &mut Vec<PathBuf>) -> io::Result<()> {
        if !seen.contains(&path) {
            seen.push(path.clone());
            for (_, file) in parse(&path)?.imports {
                visit(file, seen, order)?;
            }
            order.push(path);
        }
        Ok(())
    }
    let mut order = Vec::new();
    visit(entry.to_owned(), &mut Vec::new(), &mut order)?;
    Ok(order)
}

fn parse(path: &Path) -> io::Result<Module> {
    let (text, mut module) = (fs::read_to_string(path)?, Module { imports: Vec::new(), body: String::new() });
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        // A re-export is an import too.
        if !(line.starts_with("import ") || line.starts_with("export {") && line.contains(" from \"")) {
            module.body += line;
            continue;
        }
        let mut statement = line.to_owned();
        while !statement.trim_end().ends_with(';') {
            statement += lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
        }
        let (start, file) = statement.split_once('"').ok_or(io::ErrorKind::InvalidData)?;
        let file = path.with_file_name(file.trim_end().trim_end_matches("\";"));
        if start.contains(" as ") || !start.contains('{') || !file.exists() {
            return Err(io::Error::other(format!(
                "{path:?} must import {file:?} by plain names, and that file must exist"
            )));
        }
        module.imports.push((start.to_owned(), fs::canonicalize(file)?));
    }
    Ok(module)
}
