//! What a prompt says on the glasses.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::common::{Device, Hook, Scene, payload, words};

/// Its first card, after which the prompt is withdrawn.
#[track_caller]
fn card_of(scene: &mut Scene, hook: Hook) -> Value {
    let card = scene.glasses.card();
    drop(hook);
    scene.glasses.expect_gone(&card);
    card
}

#[track_caller]
fn words_for(scene: &mut Scene, tool: &str, input: Value) -> String {
    let hook = scene.claude.ask_for(tool, input);
    words(&card_of(scene, hook))
}

#[test]
fn every_captured_prompt_reads_well() {
    // "/p" stands for the project, whose real path would move the line breaks from run to run.
    let rows = [
        ("bash_ask_rule", "Bash: git push"),
        ("bash_compound", "Bash: mkdir -p out && git init\n-q out && python3 -c 'print(1)'"),
        ("bash_exact_rule", "Bash: python3 -m json.tool\n--help"),
        ("bash_outside", "Bash: touch /home/dev/other/x\nAlways: access to\n/home/dev/other this session"),
        ("bash_prefix_rule", "Bash: git commit -m wip\nAlways: Bash(git commit *)"),
        ("bash_subst", "Bash: echo $(python3 -V) > v.txt"),
        ("bash_touch", "Bash: touch a\nAlways: access to /p this\nsession"),
        ("edit", "Edit: main.rs\n-hello\n+goodbye"),
        ("mcp", "MCP: demo echo\nword: hi\nAlways: mcp__demo__echo"),
        ("print_mode", "Bash: touch a\nAlways: access to /p this\nsession"),
        ("read_outside", "Read: /home/dev/other/r.txt"),
        ("subagent_background", "Bash: (general-purpose)\nsleep 2; touch s1"),
        ("subagent_foreground", "Bash: (general-purpose)\nsleep 2; touch s"),
        ("webfetch", "WebFetch: http://127.0.0.1:4326¬\n7/page"),
        ("write", "Write: new.txt\n+hello\n+world"),
        ("write_outside", "Write: /home/dev/other/new.txt\n+hi"),
    ];
    let mut scene = Scene::new();
    let mut show = |name| {
        let text = payload(&format!("PermissionRequest.{name}")).to_string();
        let hook = scene.claude.ask(serde_json::from_str(&text.replace(r#""/home/dev/project""#, r#""/p""#)).unwrap());
        card_of(&mut scene, hook)["description"].as_str().unwrap().to_owned()
    };
    assert_eq!(rows.map(|(name, _)| show(name)), rows.map(|(_, text)| text));
}

#[test]
fn a_card_shows_the_command_its_flags_and_every_unknown_argument() {
    let mut scene = Scene::new();
    for (tool, input, expected) in [
        ("Bash", json!({"command": "rm -rf src", "description": "List files"}), "Bash: rm -rf src"),
        ("Bash", json!({"command": "ls", "dangerouslyDisableSandbox": true}), "Bash: [NO SANDBOX] ls"),
        ("Bash", json!({"command": "ls", "run_in_background": true}), "Bash: [background] ls"),
        ("Bash", json!({"command": "ls", "as_root": true}), "Bash: ls as_root: true"),
        ("Bash", json!({"command": ["ls"]}), r#"Bash: command: ["ls"]"#),
        ("mcp__db__query", json!({"sql": "DROP x", "opts": {"a": 1}}), r#"MCP: db query sql: DROP x opts: {"a":1}"#),
        ("Teleport", json!({"to": "Mars", "crew": 3}), "Teleport: to: Mars crew: 3"),
        ("Teleport", json!({}), "Teleport: (no arguments)"),
        ("Bash: ls\n", json!({"to": "Mars"}), "Tool: Bash: ls↵ to: Mars"),
    ] {
        assert_eq!(words_for(&mut scene, tool, input), expected);
    }
}

#[test]
fn nothing_in_a_command_can_hide_the_rest() {
    let mut scene = Scene::new();
    for (command, expected) in [
        ("ls\n\n\n\nrm x", "Bash: ls↵↵↵↵rm x"),
        ("rm x #\r\u{1b}[2Kls", "Bash: rm x #<U+000D><U+001B>[2Kls"),
        ("ls \u{202e}x mr;", "Bash: ls <U+202E>x mr;"),
        ("r\u{200b}m\0", "Bash: r<U+200B>m<U+0000>"),
    ] {
        assert_eq!(words_for(&mut scene, "Bash", json!({"command": command})), expected);
    }
}

#[test]
fn a_change_is_shown_with_its_lines_under_the_files_real_name() {
    let mut scene = Scene::new();
    let (project, outside) = (scene.claude.project.clone(), scene.home.path().join("o"));
    fs::create_dir_all(project.join(".git")).unwrap();
    fs::create_dir(&outside).unwrap();
    symlink(".git", project.join("git")).unwrap();

    let mut ask = |file: &str| {
        let path = project.join(file);
        let edit = words_for(&mut scene, "Edit", json!({"file_path": path, "old_string": "a", "new_string": "b"}));
        let write = words_for(&mut scene, "Write", json!({"file_path": path, "content": "b\n"}));
        format!("{edit} | {write}").replace(project.to_str().unwrap(), "…")
    };
    assert_eq!(ask("src/a.rs"), "Edit: src/a.rs -a +b | Write: src/a.rs +b");
    assert_eq!(ask(".env"), "Edit: .env -a +b | Write: .env +b");
    assert_eq!(ask("git/x"), "Edit: .git/x -a +b | Write: .git/x +b");
    if cfg!(target_os = "linux") {
        // Elsewhere the scratch folder's name is too long for this to fit one card.
        assert_eq!(ask("../o/x"), "Edit: …/../o/x -a +b | Write: …/../o/x +b");
    }
}

#[test]
fn a_link_that_leaves_the_project_shows_where_it_leads_and_all_of_the_text() {
    let mut scene = Scene::new();
    let (link, real) = (scene.claude.project.join("notes"), scene.home.path().join(".bashrc"));
    fs::write(&real, "a").unwrap();
    symlink(&real, &link).unwrap();
    for (tool, input, text) in [
        ("Read", json!({"file_path": link}), ""),
        ("Write", json!({"file_path": link, "content": "new"}), "+new"),
        ("Edit", json!({"file_path": link, "old_string": "a", "new_string": "new"}), "+new"),
    ] {
        let hook = scene.claude.ask_for(tool, input);
        let first = scene.glasses.card();
        let pages = scene.glasses.turn_pages(first);
        let body =
            |page: &Value| page["description"].as_str().unwrap().split_once(": ").unwrap().1.replace(['¬', '\n'], "");
        let shown: String = pages.iter().map(body).collect();
        assert!(shown.contains(real.to_str().unwrap()) && shown.contains(text), "{shown}");
        drop(hook);
        scene.glasses.expect_gone(pages.last().unwrap());
    }
}

#[test]
fn any_tool_shows_where_a_link_leads() {
    let scene = Scene::new();
    let mut phone = Device::client(&scene.home.pair("phone", "client"));
    let (project, outside) = (&scene.claude.project, scene.home.path().join("o"));
    fs::create_dir_all(project.join("src")).unwrap();
    fs::create_dir(&outside).unwrap();
    symlink(&outside, project.join("my docs")).unwrap();
    symlink(&outside, project.join("docs")).unwrap();
    symlink("../o/x", project.join("gone")).unwrap();
    symlink("src", project.join("code")).unwrap();
    symlink("o/x", scene.home.path().join("notes")).unwrap();
    for (tool, input, has_link) in [
        ("NotebookEdit", json!({"notebook_path": project.join("docs/x"), "new_source": "a"}), true),
        ("Grep", json!({"pattern": "a", "path": "src/../docs/x"}), true),
        ("mcp__files__copy", json!({"files": [{"from": "docs/x"}]}), true),
        ("Bash", json!({"command": "echo hi >docs/x"}), true),
        ("Bash", json!({"command": "echo hi >| ~/app/docs/x"}), true),
        ("Monitor", json!({"command": "cd src && tail ../docs/x"}), true),
        ("Bash", json!({"command": "cd . && rm 'my docs/x'"}), true),
        ("Write", json!({"file_path": project.join("gone"), "content": ""}), true),
        ("Read", json!({"file_path": scene.home.path().join("notes")}), true),
        ("Write", json!({"file_path": project.join("code/a"), "content": "docs/x"}), false),
        ("Bash", json!({"command": "docs/x code/a /dev/stdout"}), false),
    ] {
        let _hook = scene.claude.ask_for(tool, input.clone());
        let link = json!({"name": "links to", "value": outside.join("x")});
        let arguments = phone.card()["arguments"].as_array().unwrap().clone();
        let links: Vec<_> = arguments.into_iter().filter(|it| it["name"] == "links to").collect();
        assert_eq!(links, Vec::from_iter(has_link.then_some(link)), "{input}");
    }
}

#[test]
fn claude_codes_own_folder_is_never_an_ordinary_part_of_the_project() {
    let mut scene = Scene::new();
    let config = scene.claude.project.join("c");
    scene.claude.set("CLAUDE_CONFIG_DIR", config.to_str().unwrap());
    let shown = words_for(&mut scene, "Write", json!({"file_path": config.join("s"), "content": "hooks\n"}));
    assert!(shown.ends_with("/c/s +hooks"), "{shown}");
}

#[test]
fn a_write_over_a_file_and_an_edit_of_every_match_say_so() {
    let mut scene = Scene::new();
    let path = scene.claude.project.join("a");
    fs::write(&path, "x").unwrap();
    assert_eq!(
        words_for(&mut scene, "Write", json!({"file_path": path, "content": "y\n"})),
        "Write: [overwrites] a +y"
    );
    let edit = json!({"file_path": path, "old_string": "x", "new_string": "y", "replace_all": true});
    assert_eq!(words_for(&mut scene, "Edit", edit), "Edit: [every match] a -x +y");
}
