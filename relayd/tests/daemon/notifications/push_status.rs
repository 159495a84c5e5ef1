//! The line of `clv status` that says whether a locked phone would ring.

use serde_json::Value;

use crate::common::{Home, PATIENCE};

#[track_caller]
fn assert_alerts(home: &Home, obstacle: Option<&str>, words: &str) {
    let printed = |args: &[&str]| String::from_utf8(home.clv(args).output().unwrap().stdout).unwrap();
    let alerts = printed(&["status", "--json"]).parse::<Value>().unwrap()["alerts"].take();
    assert_eq!((alerts["obstacle"].as_str(), alerts["would_ring"] == true), (obstacle, obstacle.is_none()));
    let text = alerts["text"].as_str().unwrap();
    assert!(text.contains(words) && printed(&["status"]).contains(&format!("\nAlerts    {text}\n")), "{text}");
}

#[test]
fn it_names_whatever_keeps_the_phone_silent_and_the_fix() {
    let (home, ntfy) = (Home::new(), tiny_http::Server::http("127.0.0.1:0").unwrap());
    let test_push = |status: u16| {
        std::thread::scope(|scope| {
            scope.spawn(|| home.clv(&["push", "test"]).output().unwrap());
            let response = tiny_http::Response::from_string("{}").with_status_code(status);
            ntfy.recv_timeout(PATIENCE).unwrap().unwrap().respond(response).unwrap();
        })
    };
    assert_alerts(&home, Some("no_daemon"), "would not ring: the daemon does not answer");
    let _daemon = home.start();
    assert_alerts(&home, Some("no_target"), "clv push add");
    home.run(&["push", "add", &format!("http://{}", ntfy.server_addr())]);
    assert_alerts(&home, Some("no_hook"), "clv doctor");
    home.run(&["install-hook"]);
    assert_alerts(&home, Some("untested"), "may not ring: ntfy has not been tested; run `clv push test`");
    test_push(403);
    assert_alerts(&home, Some("failing"), "may not ring: ntfy failed");
    test_push(200);
    assert_alerts(&home, None, "a locked phone would ring, through ntfy");

    home.run(&["here"]);
    assert_alerts(&home, Some("here"), "clv away");
    home.run(&["away"]);
    home.run(&["pause"]);
    assert_alerts(&home, Some("paused"), "clv resume");
    home.run(&["resume"]);
    assert_alerts(&home, None, "would ring");
}
