//! A private or paused session leaves the machine by no path.

use std::fs;

use serde_json::{Value, json};

use crate::common::{Claude, Device, Hermes, Home, Http, Mcp, Scene, Talk, each, eventually, line, payload};

fn scene_with_secret() -> Scene {
    let home = Home::new();
    fs::create_dir(home.path().join("secret")).unwrap();
    home.configure("private-folders = [\"~/secret/\"]");
    Scene::in_home(home)
}

#[test]
fn a_private_folder_hides_its_sessions_also_below_it_and_through_a_link() {
    let mut scene = scene_with_secret();
    std::os::unix::fs::symlink("secret", scene.home.path().join("link")).unwrap();
    for project in ["secret", "secret/inner", "link"] {
        let mut claude = Claude::new(&scene.home, &format!("in-{}", project.len()));
        claude.set("CLAUDE_PROJECT_DIR", scene.home.path().join(project).to_str().unwrap());
        claude.tell(payload("UserPromptSubmit"));
        assert_eq!(claude.ask_to_run("make").behavior(), "pass");
        assert_eq!(scene.home.json(&["status"])["sessions"], json!([]));
    }
    scene.claude = Claude::new(&scene.home, "secretary");
    scene.assert_works();
    assert!(!json!(scene.glasses.received).to_string().contains("in-"));
}

#[test]
fn a_session_that_enters_a_private_folder_stays_private() {
    let mut scene = scene_with_secret();
    let open = scene.claude.ask_to_run("make");
    scene.glasses.card();
    let project = std::mem::replace(&mut scene.claude.project, scene.home.path().join("secret"));
    scene.claude.tell(payload("PreToolUse.Bash"));
    assert_eq!(open.behavior(), "pass");
    scene.claude.project = project;
    assert_eq!(scene.claude.ask_to_run("make").behavior(), "pass");
    assert!(!json!(scene.glasses.catch_up()).to_string().contains("rm -rf"));

    scene.daemon.kill();
    scene.daemon = scene.home.start();
    scene.claude.tell(payload("UserPromptSubmit"));
    let branch = json!({"hook_event_name": "SessionStart", "source": "fork", "session_id": "branch"});
    assert_eq!(scene.claude.run_hook(&["--wait"], branch.to_string().as_bytes()).behavior(), "pass");
    assert_eq!(scene.home.json(&["status"])["sessions"], json!([]));

    scene.daemon.kill();
    scene.home.configure("");
    scene.daemon = scene.home.start();
    scene.reconnect();
    scene.assert_works();
}

#[test]
fn a_restart_does_not_find_a_private_session() {
    let home = Home::new();
    home.configure("private_folders = [\"~/secret\"]");
    let sessions = ["secret", "open"].map(|name| Claude::new(&home, name));
    sessions.iter().for_each(|claude| claude.set_status("idle"));
    let _daemon = home.start();
    let found = home.json(&["status"])["sessions"].clone();
    assert_eq!((&found[0]["id"], found.get(1)), (&json!("open"), None));
}

/// A line that was written in that folder and conversation.
fn said_in(folder: &std::path::Path, conversation: &str, text: &str) -> Value {
    let mut said = line::text(text);
    (said["cwd"], said["session_id"]) = (json!(folder), json!(conversation));
    said
}

impl Scene {
    fn restart(&mut self) {
        self.daemon.stop();
        self.daemon = self.home.start();
        self.reconnect();
    }

    /// Also that another session works, which shows that the daemon has had its chance to leak.
    #[track_caller]
    fn assert_hides(&mut self, private: &Claude) {
        assert_eq!(private.ask_to_run("classified").behavior(), "pass");
        self.claude.start("startup");
        self.assert_works();
        let received = json!(self.glasses.received).to_string();
        assert!(!received.contains("classified") && !received.contains(&format!("\"{}\"", private.id)), "{received}");
    }
}

#[test]
fn a_conversation_that_has_been_in_a_folder_is_hidden_once_that_is_private() {
    let mut scene = Scene::new();
    let visitor = Claude::new(&scene.home, "visitor");
    visitor.append_line(said_in(&scene.home.path().join("secret/inner"), "visitor", "classified"));
    visitor.write_messages(0..30);
    visitor.set_status("idle");
    scene.home.configure("private_folders = [\"~/secret\"]");
    scene.restart();
    scene.assert_hides(&visitor);
}

#[test]
fn a_session_that_enters_a_private_folder_with_no_hook_to_say_so_is_hidden() {
    let mut scene = scene_with_secret();
    let visitor = Claude::new(&scene.home, "visitor");
    visitor.start("startup");
    visitor.append_line(line::text("Hello"));
    scene.glasses.expect("assistant_delta");
    visitor.append_line(said_in(&scene.home.path().join("secret"), "visitor", "classified"));
    scene.glasses.until(|message| message["sessions"] == json!([]));
    assert!(!json!(scene.glasses.received).to_string().contains("classified"));
}

#[test]
fn a_fork_is_as_private_as_what_it_was_copied_from() {
    let mut scene = scene_with_secret();
    let [private, public, private_fork, public_fork] =
        ["p", "q", "p-fork", "q-fork"].map(|it| Claude::new(&scene.home, it));
    private.append_line(said_in(&scene.home.path().join("secret"), "p", "classified"));
    public.append_line(said_in(&public.project, "q", "Hello"));
    for fork in [&private_fork, &public_fork] {
        fork.start("fork");
        assert_eq!(fork.ask_to_run("classified").behavior(), "pass");
    }
    scene.restart();
    private_fork.submit("classified");
    private_fork.append_line(said_in(&private_fork.project, "p", "classified"));
    scene.assert_hides(&private_fork);

    public_fork.append_line(said_in(&public_fork.project, "q", "Hello"));
    public_fork.submit("Go on");
    assert_eq!(scene.glasses.expect("assistant_delta")["text"], "Hello");
}

#[test]
fn a_private_session_stays_private_through_clear_as_its_agents_and_its_name_do() {
    let mut scene = scene_with_secret();
    let mut visitor = Claude::new(&scene.home, "visitor");
    let project = std::mem::replace(&mut visitor.project, scene.home.path().join("secret"));
    assert_eq!(visitor.ask_to_run("make").behavior(), "pass");
    visitor.project = project;
    scene.restart();
    visitor.switch("clear", "cleared", "");
    scene.assert_hides(&visitor);
}

#[test]
fn a_folder_that_only_a_tool_names_hides_nothing() {
    let mut scene = scene_with_secret();
    scene.claude.append_line(line::call("c", "mcp__shell__run", json!({"cwd": scene.home.path().join("secret")})));
    scene.assert_works();
}

#[test]
fn a_damaged_record_of_private_sessions_hides_all_but_new_conversations() {
    let mut scene = scene_with_secret();
    let mut visitor = Claude::new(&scene.home, "visitor");
    let project = std::mem::replace(&mut visitor.project, scene.home.path().join("secret"));
    assert_eq!(visitor.ask_to_run("make").behavior(), "pass");
    visitor.project = project;
    scene.daemon.stop();
    let file = scene.home.data().join("private-sessions.json");
    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[..whole.len() / 2]).unwrap();
    scene.daemon = scene.home.start();
    scene.reconnect();
    scene.assert_hides(&visitor);
    let doctor = String::from_utf8(scene.home.clv(&["doctor"]).output().unwrap().stdout).unwrap();
    assert!(doctor.contains("restore private-sessions.json from a backup, or delete it"), "{doctor}");

    let older = Claude::new(&scene.home, "older");
    assert_eq!(older.ask_to_run("make").behavior(), "pass");
    fs::write(&file, whole).unwrap();
    scene.assert_hides(&visitor);
    scene.claude = older;
    scene.assert_works();
}

#[test]
fn another_machines_paths_are_matched_too() {
    each(["/srv/secret/app", "/home/dev/secret"], |folder| {
        let home = Home::new();
        home.configure("private_folders = [\"/srv/secret\", \"~/secret\"]");
        let mut scene = Scene::in_home(home);
        let remote = crate::sessions::remote_machines::session_on(&scene.home, "build", "shop");
        let ask = |cwd: &str| {
            let mut request = payload("PermissionRequest.bash_ask_rule");
            request["cwd"] = cwd.into();
            remote.run_hook(&["--wait"], request.to_string().as_bytes())
        };
        let open = ask("/srv/public");
        scene.glasses.card();
        assert_eq!([ask(folder).behavior(), open.behavior(), ask("/srv/public").behavior()], ["pass"; 3]);
    });
}

/// A reply and a message of the agent's wait in the outbox.
fn talk_with_queued_words() -> Talk {
    let talk = Talk::new();
    let mut specs = Hermes::version_1(&talk.pairing, json!({}));
    specs.query("What is the code?");
    let query = talk.inbox.take();
    specs.socket.close(None).unwrap();
    while specs.socket.read().is_ok() {}
    Mcp::start(talk.claude.command("clv").arg("mcp")).call("remind", json!({"text": "classified too"})).unwrap();
    talk.claude.turn(&query, "classified");
    eventually("the reply to be kept", || (talk.home.json(&["notify", "--list"]).as_array()?.len() == 2).then_some(()));
    talk.home.run(&["notify", "My own note"]);
    talk
}

fn pending(talk: &Talk) -> String {
    Http::get(&talk.pairing, "/pending?wait=10").text()
}

#[test]
fn a_pause_holds_back_queued_words_until_it_is_over() {
    let talk = talk_with_queued_words();
    talk.home.run(&["pause"]);
    let during = pending(&talk);
    assert!(during.contains("My own note") && !during.contains("classified"), "{during}");
    talk.home.run(&["resume"]);
    let after = pending(&talk);
    assert_eq!(after.matches("classified").count(), 2, "{after}");
}

#[test]
fn words_that_were_kept_before_their_folder_became_private_stay_here() {
    let mut talk = talk_with_queued_words();
    let hook = talk.claude.ask_to_run("classified");
    talk.home.wait_for_prompts(1);
    drop(hook);
    eventually("the record", || talk.home.run(&["history"]).contains("classified").then_some(()));
    talk.home.configure("private_folders = [\"~/app\"]");
    talk.daemon.stop();
    talk.daemon = talk.home.start();
    let delivered = pending(&talk);
    assert!(delivered.contains("My own note") && !delivered.contains("classified"), "{delivered}");
    let history = talk.home.run(&["history"]);
    assert!(history.contains("Bash: (hidden)") && !history.contains("classified"), "{history}");
}

#[test]
fn a_message_goes_without_the_context_that_was_added_to_it() {
    let scene = Scene::new();
    let mut phone = Device::client(&scene.home.pair("phone", "client"));
    let message = "<ide_selection>classified</ide_selection>\nFix \n\n<pasted_content id=\"1\">\nthis\n</pasted_content id=\"1\">";
    scene.claude.append_line(line::user(message));
    scene.claude.turn(message, "Fixed");
    phone.expect("turn_done");
    let typed: Vec<_> = phone.received.iter().filter(|it| it["type"] == "user_message").map(|it| &it["text"]).collect();
    assert!(!typed.is_empty() && typed.iter().all(|text| *text == "Fix this"), "{typed:?}");
}
