//! Protocol 2 over TLS, as a WebSocket and as server-sent events, and the HTTP around it.

use std::io::Read;

use serde_json::{Value, json};

use crate::common::{Claude, Daemon, Events, Home, Site, eventually};

/// A daemon, a paired browser, and a session.
struct Phone {
    site: Site,
    token: String,
    port: u16,
    claude: Claude,
    daemon: Daemon,
    home: Home,
}

impl Phone {
    fn new() -> Self {
        let home = Home::new();
        let (daemon, pairing, claude) = (home.start(), home.pair("phone", "web"), Claude::new(&home, "app"));
        Self { site: home.site(pairing.port), token: pairing.token, port: pairing.port, claude, daemon, home }
    }

    /// A stream that is ready, and its secret.
    fn connect(&self) -> (Events, String) {
        let mut events = self.site.events(&self.token);
        let secret = events.secret();
        events.expect("ready");
        (events, secret)
    }
}

fn answer(card: &Value, decision: &str) -> Value {
    json!({"type": "permission_response", "session": card["session"], "id": card["id"], "decision": decision})
}

fn ping() -> Value {
    json!({"type": "ping"})
}

#[test]
fn both_transports_carry_the_same_messages_and_either_answers() {
    let phone = Phone::new();
    let (mut events, secret) = phone.connect();
    let mut socket = phone.site.websocket();
    let token = phone.home.pair("script", "client").token;
    socket.send(json!({"type": "hello", "protocol": 2, "token": token}).to_string().into()).unwrap();
    let read = |socket: &mut tungstenite::WebSocket<_>, kind: &str| loop {
        let message: Value = socket.read().unwrap().to_text().unwrap().parse().unwrap();
        if message["type"] == kind {
            break message;
        }
    };
    read(&mut socket, "ready");

    // Neither may end an event early, nor forge one.
    phone.claude.submit("one\n\ndata: {}\r\n\r\ntwo");
    assert_eq!(events.expect("user_message"), read(&mut socket, "user_message"));
    for (by, decision) in [("phone", "allow"), ("script", "deny")] {
        let hook = phone.claude.ask_to_run(&"echo é; ".repeat(10_000));
        let (card, twin) = (events.expect("permission_request"), read(&mut socket, "permission_request"));
        assert_eq!((&card["id"], &card["description"]), (&twin["id"], &twin["description"]));
        match by {
            "phone" => assert_eq!(phone.site.send(&secret, &answer(&card, decision)), 202),
            _ => socket.send(answer(&card, decision).to_string().into()).unwrap(),
        }
        assert_eq!(hook.behavior(), decision);
        let cancel = events.expect("permission_cancel");
        assert_eq!((&cancel["by"], &cancel), (&json!(by), &read(&mut socket, "permission_cancel")));
    }
    assert_eq!(phone.site.send(&secret, &json!({"type": "send_prompt"})), 202);
    assert_eq!(events.expect("error")["code"], "bad_message");
}

#[test]
fn a_new_stream_resumes_and_the_old_secret_is_dead() {
    let mut phone = Phone::new();
    let mut events = phone.site.events(&phone.token);
    let (secret, run) = (events.secret(), events.expect("ready")["run"].clone());
    phone.claude.submit("seen");
    let seq = events.expect("user_message")["seq"].clone();
    drop(events);
    phone.daemon.wait_for_log("phone disconnected");
    phone.claude.submit("missed");

    let hello = json!({"type": "hello", "token": phone.token, "resume": {"run": run, "seq": seq}});
    let mut events = phone.site.events_after(hello);
    assert_ne!(events.secret(), secret);
    assert_eq!(events.expect("ready")["resumed"], true);
    assert_eq!(events.expect("user_message")["text"], "missed");
    assert_eq!(phone.site.send(&secret, &ping()), 401);
    let log = phone.daemon.stop();
    assert!(!log.contains(&secret) && !log.contains(&phone.token), "{log}");
}

#[test]
fn a_wrong_token_or_secret_sees_nothing_and_decides_nothing() {
    let phone = Phone::new();
    let (mut events, secret) = phone.connect();
    let hook = phone.claude.ask_to_run("make");
    let card = events.expect("permission_request");
    for wrong in ["", "wrong", &phone.token[1..], &secret] {
        let mut stranger = phone.site.events(wrong);
        assert_eq!(stranger.next().unwrap()["code"], "bad_token");
        assert_eq!(stranger.next(), None);
    }
    let allow = answer(&card, "allow");
    for wrong in ["", "wrong", &secret[1..], &phone.token] {
        assert_eq!(phone.site.send(wrong, &allow), 401);
    }
    assert_eq!(phone.site.request(&format!("POST /send?secret={secret}"), &[], allow.to_string()).status, 401);
    assert_eq!(phone.site.send(&secret, &answer(&card, "deny")), 202);
    assert_eq!(hook.behavior(), "deny");
}

#[test]
fn revoking_ends_the_stream_and_its_secret_at_once() {
    let phone = Phone::new();
    phone.home.pair("other", "web");
    let (mut events, secret) = phone.connect();
    let mut hook = phone.claude.ask_to_run("make");
    let card = events.expect("permission_request");

    phone.home.run(&["revoke", "phone"]);
    assert_eq!(phone.site.send(&secret, &answer(&card, "allow")), 401);
    assert_eq!(events.expect("error")["code"], "bad_token");
    assert_eq!(events.next(), None);
    assert_eq!(phone.site.events(&phone.token).next().unwrap()["code"], "bad_token");
    assert!(hook.is_waiting());
}

#[test]
fn a_token_speaks_only_its_own_apps_protocol() {
    let phone = Phone::new();
    let [rokid, client] = ["rokid", "client"].map(|app| phone.home.pair(app, app).token);
    let mut refused = phone.site.events_after(json!({"type": "hello", "protocol": 1, "token": rokid}));
    assert_eq!((refused.next().unwrap()["code"].as_str(), refused.next()), (Some("wrong_protocol"), None));
    phone.site.events(&client).expect("ready");

    for (token, protocol, says) in
        [(&phone.token, 1, "wrong_protocol"), (&rokid, 2, "wrong_protocol"), (&rokid, 1, "ready")]
    {
        let mut socket = phone.site.websocket();
        socket.send(json!({"type": "hello", "protocol": protocol, "token": token}).to_string().into()).unwrap();
        assert!(socket.read().unwrap().to_text().unwrap().contains(says), "protocol {protocol}: {says}");
    }
}

#[test]
fn a_stalled_stream_is_dropped_and_delays_nobody() {
    let mut phone = Phone::new();
    let mut stalled = phone.site.events(&phone.home.pair("slow", "web").token);
    let stalled_secret = stalled.secret();
    let (mut events, secret) = phone.connect();
    eventually("the stalled stream to be dropped", || {
        phone.claude.submit(&"x".repeat(200 << 10));
        events.expect("user_message");
        phone.claude.event("Stop");
        phone.daemon.has_logged("slow disconnected").then_some(())
    });
    assert_eq!(phone.site.send(&stalled_secret, &ping()), 401);
    while stalled.next().is_some() {}
    assert_eq!(phone.site.send(&secret, &ping()), 202);
    events.expect("pong");
}

#[test]
fn an_oversized_or_malformed_body_is_refused_and_the_stream_goes_on() {
    let phone = Phone::new();
    let (mut events, secret) = phone.connect();
    let bearer = format!("Authorization: Bearer {secret}");
    for (target, largest) in [("POST /events", 4 << 10), ("POST /send", 128 << 10)] {
        // Neither body is ever finished.
        let announced = format!("Content-Length: {}", largest + 1);
        assert_eq!(phone.site.request(target, &[&bearer, &announced], "").status, 413);
        let chunk = format!("{:x}\r\n{}", largest + 1, " ".repeat(largest + 1));
        assert_eq!(phone.site.request(target, &[&bearer, "Transfer-Encoding: chunked"], chunk).status, 413);
        assert_eq!(phone.site.request(target, &[&bearer], [0xff]).status, 400);
    }
    let largest = ping().to_string() + &" ".repeat((128 << 10) - ping().to_string().len());
    assert_eq!(phone.site.request("POST /send", &[&bearer], largest).status, 202);
    events.expect("pong");
}

#[test]
fn every_response_has_the_strict_headers_and_none_lets_another_site_in() {
    let phone = Phone::new();
    let hello = json!({"type": "hello", "token": phone.token}).to_string();
    let cached = format!("If-None-Match: {}", phone.site.request("GET /", &[], "").headers["etag"]);
    let key = "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
    let rows: [(_, &[&str], _, _); 10] = [
        ("GET /", &[], "", 200),
        ("HEAD /", &[], "", 200),
        ("GET /", &[&cached], "", 304),
        ("GET /nothing", &[], "", 404),
        ("GET /ws", &[], "", 400),
        ("GET /ws", &["Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13", key], "", 101),
        ("POST /events", &[], &hello, 200),
        ("POST /events", &[], "{", 400),
        ("POST /send", &[], "", 401),
        ("OPTIONS /send", &["Access-Control-Request-Method: POST"], "", 404),
    ];
    for site in [&phone.site, &Site::plain(phone.port)] {
        for (target, headers, body, status) in rows {
            let response = site.request(target, &[headers, &["Origin: https://other.invalid"]].concat(), body);
            assert_eq!(response.status, status, "{target}");
            let (headers, policy) = (&response.headers, &response.headers["content-security-policy"]);
            assert!(policy.starts_with("default-src 'none';") && policy.contains("frame-ancestors 'none'"));
            assert!(!policy.contains("unsafe-") && !policy.contains(['*', ':']), "{policy}");
            for (name, value) in [
                ("x-frame-options", "DENY"),
                ("x-content-type-options", "nosniff"),
                ("referrer-policy", "no-referrer"),
                ("cross-origin-resource-policy", "same-origin"),
            ] {
                assert_eq!(headers[name], value, "{target}");
            }
            assert!(headers["cache-control"].starts_with("no-"), "{target}");
            assert!(!headers.keys().any(|name| name.starts_with("access-control-") || name == "set-cookie"));
        }
    }
}

#[test]
fn without_a_token_there_are_the_apps_files_and_nothing_else() {
    let phone = Phone::new();
    let get = |path: &str, headers: &[&str]| phone.site.request(&format!("GET {path}"), headers, "");
    let page = include_bytes!("../../../web/index.html");
    assert_eq!(get("/", &[]).body(), page);
    let (packed, mut unpacked) = (get("/", &["Accept-Encoding: br, gzip"]).body(), Vec::new());
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut unpacked).unwrap();
    assert_eq!(unpacked, page);

    let dashboard = ["/dashboard", "/dashboard/", "/dashboard/index.html", "/dashboard/main.js", "/session", "/call"];
    let detours = ["//dashboard/", "/./dashboard/", "/%64ashboard/", "/Dashboard/", "/../Cargo.toml", "/devices.json"];
    let with_query = format!("/events?token={}", phone.token);
    for path in dashboard.into_iter().chain(detours).chain(["/events", "/send", &with_query]) {
        assert_eq!(get(path, &[]).status, 404, "{path}");
    }
}

#[test]
fn the_pairing_cookie_is_found_among_those_of_other_servers() {
    let phone = Phone::new();
    let stored = phone.site.request("PUT /pairing/cookie", &[&format!("Authorization: Bearer {}", phone.token)], "");
    let (cookie, _) = stored.headers["set-cookie"].split_once(';').unwrap();
    let restored = phone.site.request("POST /pairing/cookie", &[&format!("Cookie: name=José; {cookie}")], "");
    assert_eq!(restored.body(), phone.token.as_bytes());
}
