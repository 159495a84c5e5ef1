//! Joins the modules that the first card needs into `app/main.js`, and the G2 app into `g2/main.js`.
//!
//! On a certificate that was only clicked through a browser caches nothing, and thirty requests cost more than all
//! else that the page does. The joined modules share one scope, so their top-level names must differ.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A module whose imports are all `import { … } from "…";`, at the start of a line.
struct Module {
    /// Each statement up to its path, and the file that it names.
    imports: Vec<(String, PathBuf)>,
    body: String,
}

/// What to serve in place of some files.
pub fn join(web: &Path) -> io::Result<BTreeMap<PathBuf, String>> {
    let main = web.join("app/main.js");
    let (first, in_worker) = (needed_by(&main)?, needed_by(&web.join("worker.js"))?);
    let mut served = BTreeMap::new();
    let later = [needed_by(&web.join("app/rest.js"))?, needed_by(&web.join("app/voice/voice.js"))?].concat();
    for path in later.into_iter().filter(|it| !first.contains(it) && !in_worker.contains(it)) {
        let Module { imports, body } = parse(&path)?;
        let up = "../".repeat(path.strip_prefix(web).map_or(0, |inside| inside.iter().count() - 1));
        let statement = |(start, file): &(String, PathBuf)| {
            let file = if first.contains(file) { &main } else { file };
            format!("{start}\"{up}{}\";\n", file.strip_prefix(web).unwrap_or(file).display())
        };
        served.insert(path, imports.iter().map(statement).collect::<String>() + &body);
    }
    // The G2 app is served in plain text, and the web app's modules that it shares are not.
    for entry in [main, web.join("g2/main.js")] {
        let joined = needed_by(&entry)?.iter().map(|path| Ok(parse(path)?.body)).collect::<io::Result<_>>()?;
        served.insert(entry, joined);
    }
    Ok(served)
}

/// In the order in which a browser would run them, `entry` last.
fn needed_by(entry: &Path) -> io::Result<Vec<PathBuf>> {
    fn visit(path: PathBuf, seen: &mut Vec<PathBuf>, order: &mut Vec<PathBuf>) -> io::Result<()> {
        if !seen.contains(&path) {
            seen.push(path.clone());
            parse(&path)?.imports.into_iter().try_for_each(|(_, file)| visit(file, seen, order))?;
            order.push(path);
        }
        Ok(())
    }
    let mut order = Vec::new();
    visit(entry.to_owned(), &mut Vec::new(), &mut order).map(|()| order)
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
        let file = fs::canonicalize(path.with_file_name(file.trim_end().trim_end_matches("\";")))?;
        module.imports.push((start.to_owned(), file));
    }
    Ok(module)
}
