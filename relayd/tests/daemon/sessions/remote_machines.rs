//! Sessions that come through a remote's socket. Their processes and files are really here, to show that none is used.

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::{Claude, Device, Home, Live, Scene, bash_event, eventually, line, payload, words};

fn add(home: &Home, host: &str) -> PathBuf {
    home.json(&["remote", "add", host])["socket"].as_str().unwrap().into()
}

pub fn session_on(home: &Home, host: &str, name: &str) -> Claude {
    let mut claude = Claude::new(home, name);
    claude.set("CLAIRVOYANT_SOCK", add(home, host).to_str().unwrap());
    claude
}

fn sessions(home: &Home) -> Vec<Value> {
    home.json(&["status"])["sessions"].as_array().unwrap().clone()
}

#[test]
fn a_prompt_is_labelled_with_its_host_and_answered() {
    let mut scene = Scene::new();
    let hook = session_on(&scene.home, "build", "shop").ask_to_run("make");
    let card = scene.glasses.card();
    assert_eq!((words(&card), &card["session"]), ("Bash: @build make".into(), &json!("build/shop")));
    scene.glasses.answer(&card, "allow");
    assert_eq!(hook.behavior(), "allow");
    eventually("its history", || scene.home.run(&["history"]).contains("build: shop").then_some(()));
    let listed = &scene.home.json(&["remote", "list"])[0];
    assert_eq!(
        (&listed["name"], &listed["listening"], &listed["sessions"]),
        (&json!("build"), &json!(true), &json!(1))
    );
}

#[test]
fn the_same_ids_on_three_machines_are_three_sessions() {
    let mut live = Live::new();
    let mut here = live.claude.call(None, "call", "date");
    live.client.card();
    let [one, other] = ["one", "other"].map(|host| {
        let mut claude = session_on(&live.home, host, "app");
        claude.set("CLAUDE_PID", &live.claude.process.id().to_string());
        claude
    });
    let mut there = other.call(None, "call", "date");
    assert_eq!(live.client.card()["host"], "other");
    one.start("resume");
    live.client.until_listed("title", &["app", "other: app", "one: app"]);

    one.tell(bash_event("PostToolUse", None, "call", "date"));
    one.event("SessionEnd");
    live.client.until_listed("id", &["app", "other/app"]);
    live.home.wait_for_prompts(2);
    assert!(here.is_waiting() && there.is_waiting());
}

#[test]
fn its_process_and_paths_are_left_alone() {
    let home = Home::new();
    let _daemon = home.start();
    let mut client = Device::client(&home.pair("laptop", "client"));
    let mut claude = session_on(&home, "build", "shop");
    let inbox = UnixListener::bind(home.path().join("inbox")).unwrap();
    inbox.set_nonblocking(true).unwrap();
    claude.set("CLAUDE_CODE_MESSAGING_SOCKET", home.path().join("inbox").to_str().unwrap());
    fs::create_dir(claude.project.join(".git")).unwrap();
    fs::write(claude.project.join(".git/HEAD"), "ref: refs/heads/secret\n").unwrap();
    fs::create_dir_all(home.path().join(".claude/tasks/shop")).unwrap();
    fs::write(home.path().join(".claude/tasks/shop/1.json"), r#"{"subject":"secret","status":"pending"}"#).unwrap();
    claude.write_record(json!({"name": "secret", "nameSource": "user"}));
    claude.append_line(line::text("secret"));
    fs::write(home.path().join("secret"), "").unwrap();
    symlink(home.path().join("secret"), claude.project.join("link")).unwrap();

    claude.start("startup");
    claude.process.kill().unwrap();
    claude.process.wait().unwrap();
    claude.submit("hello");
    claude.stream("m", 0, "Hi", true);
    claude.stop("Hi");
    client.expect("turn_done");
    assert_eq!(client.story(), ["> hello", "Hi", "[turn]"]);

    let _hook = claude.ask_for("Write", json!({"file_path": claude.project.join("link"), "content": "x"}));
    let card = client.card();
    assert_eq!((&card["flags"], &card["arguments"]), (&json!(["may overwrite"]), &json!([])));
    assert_eq!(card["flagCodes"], json!(["may_overwrite"]));
    assert!(home.fail(&["send", "go on"]).contains("another machine"));
    assert_eq!(inbox.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    let lists = client.received.iter().filter_map(|message| message["sessions"].get(0));
    let shown: Vec<_> = lists.map(|it| json!([it["title"], it["host"], it["canSend"]])).collect();
    assert_eq!(shown, [json!(["build: shop", "build", false])]);
    assert_eq!(sessions(&home)[0]["folder"], Value::Null);
    assert!(!json!(client.received).to_string().contains("secret"));
}

#[test]
fn an_edit_is_shown_whole_and_cannot_switch_the_mode() {
    let mut scene = Scene::new();
    let claude = session_on(&scene.home, "build", "shop");
    let mut edit = payload("PermissionRequest.edit");
    edit["tool_input"] = json!({"file_path": claude.project.join("a"), "old_string": "before", "new_string": "after"});
    let hook = claude.ask(edit);
    let first = scene.glasses.card();
    let pages = scene.glasses.turn_pages(first);
    let text: String = pages.iter().map(words).collect();
    assert!(text.contains("-before") && text.contains("+after"), "{text}");
    scene.glasses.answer(pages.last().unwrap(), "allow_always");
    assert_eq!(hook.decision(), Some(json!({"behavior": "allow"})));
}

#[test]
fn a_session_keeps_its_place_through_clear() {
    let mut live = Live::before_the_session();
    let mut claude = session_on(&live.home, "build", "shop");
    claude.start("startup");
    claude.switch("clear", "second", "");
    let note = live.client.expect("note");
    assert_eq!((&note["session"], &note["kind"]), (&json!("build/shop"), &json!("cleared")));
    claude.event("SessionEnd");
    live.client.until_listed("id", &[]);
}

#[test]
fn the_folder_outlives_the_daemon_and_holds_only_the_socket() {
    let mut scene = Scene::new();
    let claude = session_on(&scene.home, "build", "shop");
    let socket = add(&scene.home, "BUILD");
    let folder = socket.parent().unwrap();
    let inode = folder.metadata().unwrap().ino();
    scene.daemon.kill();
    assert_eq!(claude.ask_to_run("make").behavior(), "pass");

    let bystander = scene.home.path().join("bystander");
    fs::write(&bystander, "").unwrap();
    let mode = |path: &std::path::Path| path.metadata().unwrap().mode() & 0o777;
    let before = mode(&bystander);
    fs::remove_file(&socket).unwrap();
    symlink(&bystander, &socket).unwrap();
    scene.daemon = scene.home.start();
    scene.reconnect();
    assert_eq!(scene.answer_next(claude.ask_to_run("make"), "deny"), "deny");
    assert_eq!((folder.metadata().unwrap().ino(), folder.read_dir().unwrap().count()), (inode, 1));
    assert_eq!(socket.ancestors().take(4).map(mode).collect::<Vec<_>>(), [0o666, 0o755, 0o700, 0o700]);
    assert_eq!(mode(&bystander), before);
}

#[test]
fn removing_it_passes_its_prompts_and_closes_its_connections() {
    let mut live = Live::new();
    let (claude, socket) = (session_on(&live.home, "build", "shop"), add(&live.home, "build"));
    let mut early = UnixStream::connect(&socket).unwrap();
    let hook = claude.ask_to_run("make");
    live.client.card();
    live.home.run(&["remote", "remove", "Build"]);
    assert_eq!(hook.behavior(), "pass");
    live.client.until_listed("id", &["app"]);
    eventually("its connection to close", || early.write_all(b"C").err());
    assert!(!socket.parent().unwrap().exists());
    assert!(live.home.fail(&["remote", "remove", "build"]).contains("clv remote list"));
}

#[test]
fn its_socket_takes_no_commands() {
    let scene = Scene::new();
    let mut socket = UnixStream::connect(add(&scene.home, "build")).unwrap();
    socket.write_all(b"{\"request\":\"guest\",\"app\":\"client\"}\n").unwrap();
    assert_eq!(std::io::read_to_string(socket).unwrap_or_default(), "");

    let mut probe = session_on(&scene.home, "build", "shop").command("clv-hook").arg("--wait").spawn().unwrap();
    probe.stdin.take().unwrap().write_all(br#"{"hook_event_name":"ClairvoyantProbe"}"#).unwrap();
    assert_eq!(probe.wait_with_output().unwrap().stdout, b"probe heard on another machine\n");
}

#[test]
fn its_sessions_and_prompts_are_bounded() {
    let mut live = Live::new();
    let mut claude = session_on(&live.home, "build", "shop");
    assert_eq!(claude.ask_to_run(&"x".repeat(300 << 10)).behavior(), "pass");
    assert_eq!(claude.ask_for(&"x".repeat(300), json!({})).behavior(), "pass");
    let ask = |number| (claude.ask_to_run(&format!("echo {number}")), live.client.card()).0;
    let mut held: Vec<_> = (0..16).map(ask).collect();
    assert_eq!(claude.ask_to_run("one more").behavior(), "pass");

    for number in 0..40 {
        claude.id = format!("s{number}");
        claude.start("startup");
    }
    live.client
        .until(|message| message["sessions"].as_array().is_some_and(|all| all[all.len() - 1]["id"] == "build/s39"));
    let ids: Vec<_> = sessions(&live.home).iter().map(|session| session["id"].clone()).collect();
    assert_eq!((ids.len(), &ids[..3]), (1 + 32, &[json!("app"), json!("build/shop"), json!("build/s9")][..]));
    assert!(held.iter_mut().all(|hook| hook.is_waiting()));
}

#[test]
fn its_idle_connections_block_only_itself() {
    let mut scene = Scene::new();
    let (claude, socket) = (session_on(&scene.home, "build", "shop"), add(&scene.home, "build"));
    let _idle: Vec<_> = (0..32).map(|_| UnixStream::connect(&socket).unwrap()).collect();
    assert_eq!(claude.ask_to_run("make").behavior(), "pass");
    scene.assert_works();
    let hook = session_on(&scene.home, "other", "shop").ask_to_run("make");
    assert_eq!(scene.answer_next(hook, "allow"), "allow");
}

#[test]
fn add_refuses_an_agent_and_a_bad_name() {
    let home = Home::new();
    let output = home.clv(&["remote", "add", "build"]).env("CLAUDECODE", "1").output().unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("CLAUDECODE"));
    for name in ["", "..", "a/b", "a b", "dev@build", "$(x)", &"x".repeat(41)] {
        assert!(home.fail(&["remote", "add", name]).contains("no name for a remote"), "{name}");
    }
    assert_eq!(home.json(&["remote", "list"]), json!([]));
}

#[test]
fn a_shared_settings_file_keeps_its_portable_form() {
    let home = Home::new();
    let forms = [&["install-hook", "--shared"][..], &["install-hook"], &["uninstall-hook"], &["install-hook"]]
        .map(|command| home.json(command)["form"].clone());
    assert_eq!(json!(forms), json!(["shell", "shell", null, "exec"]));
}

#[test]
fn a_damaged_list_of_remotes_shuts_every_machine_out() {
    let mut scene = Scene::new();
    let remote = session_on(&scene.home, "build", "shop");
    let open = remote.ask_to_run("make");
    scene.glasses.card();
    fs::write(scene.home.data().join("remotes.json"), "{").unwrap();
    assert!(scene.home.fail(&["remote", "remove", "build"]).contains("damaged"));
    assert_eq!([open.behavior(), remote.ask_to_run("make").behavior()], ["pass"; 2]);
}
