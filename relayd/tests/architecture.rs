//! Rules on which module may import which, checked on the source text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The path of a module or an item, such as `clv::store::Folders`.
type ItemPath = Vec<String>;
/// For each module, the paths that its file names, made absolute.
type Imports = BTreeMap<ItemPath, Vec<ItemPath>>;

#[test]
fn no_modules_of_one_folder_import_each_other_in_a_cycle() {
    let imports = read_crates();
    let mut graph = BTreeMap::<String, BTreeSet<String>>::new();
    for (module, paths) in &imports {
        for path in paths {
            let path = follow_reexport(path, &imports);
            // The edge joins the two siblings at which the paths part. So a folder's `mod.rs` is in none.
            if let Some(fork) = module.iter().zip(&path).position(|(ours, theirs)| ours != theirs)
                && imports.contains_key(&path[..=fork])
            {
                graph.entry(module[..=fork].join("::")).or_default().insert(path[..=fork].join("::"));
            }
        }
    }
    assert!(graph["clv::cli"].contains("clv::store"), "the imports were not understood");

    let mut in_cycles = Vec::new();
    for (from, targets) in &graph {
        for to in targets.iter().filter(|to| leads_to(&graph, to, from)) {
            in_cycles.push(format!("{from} -> {to}"));
        }
    }
    assert!(in_cycles.is_empty(), "these imports are part of a cycle:\n{}", in_cycles.join("\n"));
}

#[test]
fn only_the_table_of_agents_refers_to_claude() {
    let own_commands = ["install_hook", "uninstall_hook"];
    let mut offenders = BTreeSet::new();
    for (module, paths) in read_crates() {
        if module == ["clv", "agents"] || is_within(&module, "clv::agents::claude") {
            continue;
        }
        for path in paths.iter().filter(|path| is_within(path, "clv::agents::claude")) {
            if !(module == ["clv", "cli"] && own_commands.iter().any(|command| path.last().unwrap() == command)) {
                offenders.insert(module.join("::"));
            }
        }
    }
    assert!(offenders.is_empty(), "these must go through `agents::ALL`: {offenders:#?}");
}

fn is_within(path: &[String], module: &str) -> bool {
    path.starts_with(&module.split("::").map(String::from).collect::<Vec<_>>())
}

fn leads_to(graph: &BTreeMap<String, BTreeSet<String>>, start: &str, goal: &str) -> bool {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(module) = pending.pop() {
        if seen.insert(module)
            && let Some(targets) = graph.get(module)
        {
            pending.extend(targets.iter().map(String::as_str));
        }
    }
    seen.contains(goal)
}

/// `clv::store::Folders` is `clv::store::folders::Folders`, as `store/mod.rs` imports it from there.
fn follow_reexport(path: &ItemPath, imports: &Imports) -> ItemPath {
    let depth = (1..=path.len()).rfind(|&depth| imports.contains_key(&path[..depth])).unwrap();
    let is_source = |source: &&ItemPath| source.starts_with(&path[..depth]) && source.last() == path.get(depth);
    imports[&path[..depth]].iter().find(is_source).unwrap_or(path).clone()
}

fn read_crates() -> Imports {
    let mut imports = Imports::new();
    for (name, folder) in [("clv", "src"), ("clv_core", "core/src")] {
        read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &[name.into()], &mut imports);
    }
    imports
}

/// Unit tests are left out: they may import anything.
fn read_folder(folder: &Path, parent: &[String], imports: &mut Imports) {
    for entry in fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        let module = match file.file_stem().unwrap().to_str().unwrap() {
            "tests" | "main" => continue,
            "mod" | "lib" => parent.to_vec(),
            name => [parent, &[name.into()]].concat(),
        };
        if file.is_dir() {
            read_folder(&file, &module, imports);
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            imports.insert(module.clone(), paths_in(code, &module));
        }
    }
}

/// The paths that begin with `crate`, `super` or the name of a submodule.
fn paths_in(code: &str, module: &[String]) -> Vec<ItemPath> {
    let code = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let spaced = code.replace("::", " :: ").replace('{', " { ").replace('}', " } ").replace(',', " , ");
    let is_token = |c: char| c.is_alphanumeric() || "_*:{},".contains(c);
    let tokens: Vec<_> = spaced.split(|c| !is_token(c)).filter(|token| !token.is_empty()).collect();
    let mut paths = Vec::new();
    for (at, window) in tokens.windows(3).enumerate() {
        if let [before, first, "::"] = *window
            && before != "::"
            && (first == "crate" || first == "super" || code.contains(&format!("mod {first};")))
        {
            expand(&mut &tokens[at + 1..], module.to_vec(), &mut paths);
        }
    }
    paths
}

/// Consumes one path such as `super::a::{b, c::d}`, and adds each of its branches to `paths`.
fn expand(tokens: &mut &[&str], mut path: ItemPath, paths: &mut Vec<ItemPath>) {
    loop {
        match *tokens.split_off_first().unwrap() {
            "{" => {
                while tokens[0] != "}" {
                    expand(tokens, path.clone(), paths);
                    // Skips `as Name`, and the comma.
                    while tokens[0] != "}" && *tokens.split_off_first().unwrap() != "," {}
                }
                tokens.split_off_first();
                return;
            }
            "crate" => path.truncate(1),
            "super" => drop(path.pop()),
            "self" => {}
            name => path.push(name.into()),
        }
        if tokens.first() != Some(&"::") {
            return paths.push(path);
        }
        tokens.split_off_first();
    }
}
