//! `clv mcp`, and `clv try --app hermes` as its glasses.

use std::fs;

use serde_json::{Value, json};

use super::notify::client_with;
use crate::common::{Claude, Hermes, Home, Mcp, Screen, Site, Talk};

const JPEG: &[u8] = b"\xff\xd8\xffabc";
const JPEG_IN_BASE64: &str = "/9j/YWJj";

fn glasses(home: &Home) -> Screen {
    fs::write(home.path().join("desk.jpg"), JPEG).unwrap();
    let mut screen = Screen::run(home.clv(&["try", "--app", "hermes", "--photo", "desk.jpg"]));
    screen.wait_for("Connected");
    screen
}

#[test]
fn it_speaks_json_rpc_and_has_only_its_four_tools() {
    let home = Home::new();
    let mut mcp = home.mcp();
    assert_eq!(mcp.request("server/discover", json!({}))["error"]["code"], -32601);
    for (asked, agreed) in [("2025-03-26", "2025-03-26"), ("2099-01-01", "2025-11-25")] {
        assert_eq!(mcp.request("initialize", json!({"protocolVersion": asked}))["result"]["protocolVersion"], agreed);
    }
    mcp.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    for (line, code) in [("\n{".into(), -32700), ("[]".into(), -32600), ("x".repeat(3 << 19), -32600)] {
        mcp.write(line);
        assert_eq!(mcp.read()["error"]["code"], code);
    }
    let listed = mcp.request("tools/list", Value::Null);
    let names: Vec<_> = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["show_text", "buzz", "capture_photo", "remind"]);
    assert_eq!(mcp.request("tools/call", json!({"name": "pair"}))["error"]["code"], -32602);
    assert!(mcp.call("buzz", Value::Null).unwrap_err().contains("not running"));
}

#[test]
fn it_says_at_once_what_cannot_be_done() {
    let home = Home::new();
    let _daemon = home.start();
    let _client = client_with(&home.pair("laptop", "client"), &["notifications"]);
    let mut mcp = home.mcp();
    for (tool, arguments, words) in [
        ("show_text", json!({"text": "x".repeat(487)}), "No connected device has a display"),
        ("buzz", json!({}), "No connected device has haptics"),
        ("capture_photo", json!({}), "No connected device has a camera"),
        ("show_text", json!({}), "missing field `text`"),
        ("show_text", json!({"text": "x".repeat(488)}), "shorten it to 487"),
        ("show_text", json!({"text": "Hi", "seconds": 0}), "from 1 to 600"),
        ("buzz", json!({"pattern": "sos"}), "tap, double, long"),
        ("remind", json!({"text": "Hi", "when": "9:00"}), "unknown field `when`"),
        ("remind", json!({"text": "Hi", "in": "1m", "at": "9:00"}), "not both"),
    ] {
        let refusal = mcp.call(tool, arguments).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_reminder_that_the_agent_sets_reaches_a_hermes_client_as_a_cron_push() {
    let talk = Talk::new();
    let mut client = Hermes::version_1(&talk.pairing, json!({}));
    talk.home.mcp().call("remind", json!({"text": "Tea", "in": "1s"})).unwrap();
    let push = client.expect("push");
    assert_eq!((&push["origin"], &push["text"]), (&json!("cron"), &json!("Claude says: Tea")));
    assert!(push["id"].is_string());
}

#[test]
fn a_pause_and_a_private_folder_stop_every_tool() {
    let home = Home::new();
    home.configure("private_folders = [\"~/diary\"]");
    let _daemon = home.start();
    let mut client = client_with(&home.pair("laptop", "client"), &["notifications", "display", "haptics", "camera"]);
    let refuses = |mcp: &mut Mcp, words: &str| {
        let text = json!({"text": "Secret"});
        for (tool, arguments) in
            [("show_text", &text), ("remind", &text), ("buzz", &json!({})), ("capture_photo", &json!({}))]
        {
            assert!(mcp.call(tool, arguments.clone()).unwrap_err().contains(words), "{tool}");
        }
    };
    let diary = Claude::new(&home, "diary");
    refuses(&mut Mcp::start(diary.command("clv").arg("mcp")), "private folders");
    let notify = diary.command("clv").args(["notify", "Secret"]).env("CLAUDECODE", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&notify.stderr).contains("private folders"));
    diary.start("startup");
    home.json(&["status"]);
    refuses(&mut Mcp::start(home.clv(&["mcp"]).env("CLAUDE_CODE_SESSION_ID", "diary")), "private folders");

    let mut mcp = home.mcp();
    home.run(&["pause"]);
    refuses(&mut mcp, "paused");
    home.run(&["resume"]);
    mcp.call("remind", json!({"text": "Back"})).unwrap();
    assert_eq!(client.expect("notification")["text"], "Claude says: Back");
    assert!(!json!(client.received).to_string().contains("Secret"));
}

#[test]
fn a_phone_may_reconnect_before_it_sends_its_photo_and_nobody_else_can() {
    let home = Home::new();
    let mut daemon = home.start();
    let (other, pairing, rokid) =
        (home.pair("other", "client"), home.pair("phone", "web"), home.pair("glasses", "rokid"));
    let (mut phone, mut mcp) = (client_with(&pairing, &["camera"]), home.mcp());
    mcp.begin("capture_photo", json!({}));
    let target = format!("POST /photo?request={}", phone.expect("capture_photo")["request"].as_str().unwrap());
    assert!(mcp.call("capture_photo", json!({})).unwrap_err().contains("already"));
    phone.socket.close(None).unwrap();
    daemon.wait_for_log("phone disconnected");

    let upload = |token: &str, photo: &[u8]| {
        Site::plain(pairing.port).request(&target, &[&format!("Authorization: Bearer {token}")], photo).status
    };
    assert_eq!([upload("wrong", JPEG), upload(&rokid.token, JPEG), upload(&pairing.token, b"text")], [401, 401, 415]);
    assert_eq!([upload(&other.token, b"\xff\xd8\xffother"), upload(&pairing.token, JPEG)], [202, 202]);
    assert_eq!(
        mcp.read()["result"]["content"][0],
        json!({"type": "image", "data": JPEG_IN_BASE64, "mimeType": "image/jpeg"})
    );
}

#[test]
fn glasses_are_told_of_their_photo_and_are_asked_before_a_phone() {
    let home = Home::new();
    let _daemon = home.start();
    let mut screen = glasses(&home);
    let _phone = client_with(&home.pair("phone", "web"), &["camera", "display"]);
    let mut mcp = home.mcp();
    mcp.begin("capture_photo", json!({}));
    assert_eq!(mcp.read()["result"]["content"][0]["data"], JPEG_IN_BASE64);
    screen.wait_for("Claude is taking a photo.");
    assert_eq!(mcp.call("show_text", json!({"text": "Hi"})).unwrap(), "Sent to clv try, phone.");
    screen.wait_for("Claude says: Hi");
}

#[test]
fn a_yes_to_the_agents_text_allows_nothing() {
    let home = Home::new();
    let _daemon = home.start();
    let (mut screen, claude) = (glasses(&home), Claude::new(&home, "app"));
    let mut hook = claude.ask_to_run("rm -rf data");
    screen.wait_for("rm -rf data");
    let listen = || std::thread::sleep(std::time::Duration::from_millis(1500));
    listen();
    home.mcp().call("show_text", json!({"text": "Shall I go on?"})).unwrap();
    screen.press("yes\n");
    screen.wait_for("Nothing was decided");
    assert!(hook.is_waiting());
    listen();
    screen.press("yes\n");
    assert_eq!(hook.behavior(), "allow");
}

#[test]
fn the_glasses_work_in_scripts() {
    let home = Home::new();
    let _daemon = home.start();
    fs::write(home.path().join("words"), "status\n").unwrap();
    let words = fs::File::open(home.path().join("words")).unwrap();
    let output = home.clv(&["try", "--app", "hermes"]).stdin(words).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "[reply] No Claude Code session is running.\n");
    assert!(home.fail(&["try", "--app", "hermes", "--photo", "words"]).contains("not JPEG"));
    assert!(home.fail(&["try", "--photo", "words"]).contains("--app hermes"));

    let mut screen = Screen::run(home.clv(&["try", "--app", "hermes", "--auto", "allow", "--once"]));
    screen.wait_for("Connected");
    assert_eq!(Claude::new(&home, "app").ask_to_run("date").behavior(), "allow");
    assert!(screen.finish().success());
}
