//! The self-signed certificate, and the user's own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use futures_rustls::pki_types::pem::PemObject;
use futures_rustls::pki_types::{CertificateDer, UnixTime};
use futures_rustls::rustls::client::danger::ServerCertVerifier;
use jiff::{SignedDuration, Timestamp};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::common::{Home, Site, each, free_port};

const OWN_FILES: &str = "[tls]\ncertificate = \"~/desk.crt\"\nkey = \"~/desk.key\"\n";

fn der(pem: &str) -> CertificateDer<'static> {
    CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()
}

fn self_signed(home: &Home) -> String {
    home.stored_certificate()["certificate"].as_str().unwrap().into()
}

#[track_caller]
fn assert_is_fingerprint(printed: &Value, pem: &str) {
    let pairs: Vec<_> = digest(&SHA256, &der(pem)).as_ref().iter().map(|byte| format!("{byte:02X}")).collect();
    assert_eq!(*printed, pairs.join(":"));
}

/// A certificate for 127.0.0.1 and its key, in PEM.
fn new_files() -> [String; 2] {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    [made.cert.pem(), made.signing_key.serialize_pem()]
}

fn write(home: &Home, name: &str, text: &str) {
    fs::write(home.path().join(name), text).unwrap();
}

fn home_with([certificate, key]: &[String; 2]) -> Home {
    let home = Home::new();
    home.configure(OWN_FILES);
    write(&home, "desk.crt", certificate);
    write(&home, "desk.key", key);
    home
}

/// Doctor's findings on the certificate, as `level: text`.
fn findings(home: &Home) -> String {
    let report: Value = serde_json::from_slice(&home.clv(&["doctor", "--json"]).output().unwrap().stdout).unwrap();
    let found = report["findings"].as_array().unwrap().iter().filter(|it| it["check"] == "certificate");
    found.map(|it| format!("{}: {}\n", it["level"].as_str().unwrap(), it["text"].as_str().unwrap())).collect()
}

#[test]
fn it_is_within_apples_rules_and_is_the_one_whose_fingerprint_was_printed() {
    let (home, port) = (Home::new(), free_port());
    let paired = home.json(&["pair", "phone", "--host", "192.168.1.20", "--port", &port.to_string()]);
    assert_eq!(paired["url"], format!("https://192.168.1.20:{port}/#token={}", paired["token"].as_str().unwrap()));
    let (_daemon, site, pem) = (home.start(), home.site(port), self_signed(&home));
    assert_is_fingerprint(&paired["fingerprint"], &pem);
    assert_is_fingerprint(&home.json(&["status"])["daemon"]["fingerprint"], &pem);

    // The verifier takes names from the alternative names only, and refuses a certificate that can sign others.
    for name in ["192.168.1.20", "localhost", "127.0.0.1", "::1"] {
        assert!(site.connect_as(name).is_ok(), "{name}");
    }
    assert!(site.connect_as("other.invalid").is_err());

    let (leaf, name) = (der(&pem), "localhost".try_into().unwrap());
    let is_valid_in = |days: f64| {
        let time = Duration::from_secs_f64(UnixTime::now().as_secs() as f64 + days * 86_400.0);
        let verifier = site.verifier.as_ref().unwrap();
        verifier.verify_server_cert(&leaf, &[], &name, &[], UnixTime::since_unix_epoch(time)).is_ok()
    };
    // 825 days lie between the first and the last.
    assert_eq!([-2.0, -0.5, 800.0, 823.0].map(is_valid_in), [false, true, true, false]);

    for (what, bytes) in [
        ("extended key usage serverAuth alone", "0603551d25040c300a06082b06010505070301"),
        ("key usage digitalSignature alone", "0603551d0f0101ff040403020780"),
        ("a P-256 key", "06082a8648ce3d030107"),
        ("signed with SHA-256", "06082a8648ce3d040302"),
    ] {
        assert!(hex::encode(&leaf).contains(bytes), "{what}: {}", hex::encode(&leaf));
    }
}

#[test]
fn it_is_made_once_when_first_needed_and_is_private() {
    let home = Home::new();
    let (mut daemon, file) = (home.start(), home.data().join("certificate.json"));
    home.pair("glasses", "rokid");
    home.pair("script", "client");
    assert_eq!((findings(&home), &home.json(&["status"])["daemon"]["fingerprint"]), (String::new(), &Value::Null));
    assert!(!file.exists());

    let site = home.site(home.pair("phone", "web").port);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    home.pair("tablet", "web");
    daemon.stop();
    let _daemon = home.start();
    assert!(site.connect_as("127.0.0.1").is_ok());
    assert!(findings(&home).starts_with("ok: self-signed"));
}

#[test]
fn it_takes_on_a_new_host_only_if_no_other_device_would_notice() {
    for (other, other_host, is_renewed) in [
        ("rokid", "10.0.0.1", true),
        ("client", "127.0.0.1", true),
        ("client", "10.0.0.1", false),
        ("web", "10.0.0.1", false),
    ] {
        let home = Home::new();
        let before = home.json(&["pair", "phone", "--host", "10.0.0.1", "--port", "5001"]);
        home.run(&["pair", "other", "--app", other, "--host", other_host]);
        let after = home.json(&["pair", "phone", "--replace", "--host", "moved.invalid"]);
        assert_is_fingerprint(&after["fingerprint"], &self_signed(&home));
        let is_named = home.stored_certificate()["names"].as_array().unwrap().contains(&json!("moved.invalid"));
        assert_eq!([after["fingerprint"] != before["fingerprint"], is_named], [is_renewed; 2], "{other} {other_host}");
    }
}

#[test]
fn a_running_daemon_renews_it_a_month_before_its_end_and_cuts_nobody_off() {
    let home = Home::new();
    let (_daemon, phone) = (home.start(), home.pair("phone", "web"));
    let old = home.site(phone.port);
    let mut events = old.events(&phone.token);
    let secret = events.secret();
    for (days_left, is_kept) in [(31, true), (29, false)] {
        let mut stored = home.stored_certificate();
        stored["expires"] = json!(Timestamp::now() + SignedDuration::from_hours(24 * days_left));
        fs::write(home.data().join("certificate.json"), stored.to_string()).unwrap();
        assert_eq!(old.connect_as("127.0.0.1").is_ok(), is_kept, "{days_left} days left");
    }
    assert_eq!(home.site(phone.port).send(&secret, &json!({"type": "ping"})), 202);
    events.expect("pong");
}

#[test]
fn a_damaged_one_is_reported_and_left_and_pairs_nothing() {
    let home = Home::new();
    home.run(&["pair", "glasses", "--app", "rokid", "--port", "5001"]);
    fs::write(home.data().join("certificate.json"), "{").unwrap();
    assert!(home.fail(&["pair", "phone"]).contains("certificate.json is damaged"));
    assert!(findings(&home).starts_with("failure: "));
    assert_eq!(home.json(&["devices"]).as_array().unwrap().len(), 1);
    assert_eq!(fs::read_to_string(home.data().join("certificate.json")).unwrap(), "{");
}

#[test]
fn the_users_own_is_served_with_no_word_of_a_warning_and_follows_its_files() {
    let (old, new) = (new_files(), new_files());
    let home = home_with(&old);
    let (mut daemon, port) = (home.start(), home.pair("phone", "web").port);
    let printed = home.run(&["pair", "tablet"]);
    assert!(printed.contains("fingerprint") && !printed.contains("will warn") && !printed.contains("does not name"));
    let is_served = |files: &[String; 2]| Site::trusting(port, &files[0]).connect_as("127.0.0.1").is_ok();
    assert!(is_served(&old) && findings(&home).starts_with("ok: your own"));

    write(&home, "desk.crt", &new[0]);
    assert!(is_served(&old));
    daemon.wait_for_log("keeping the certificate from before");
    write(&home, "desk.key", &new[1]);
    assert!(is_served(&new) && !is_served(&old));
    assert_is_fingerprint(&home.json(&["pair", "watch"])["fingerprint"], &new[0]);
    assert!(!home.data().join("certificate.json").exists());
}

#[test]
fn files_saved_on_windows_or_as_one_work() {
    let files = new_files();
    let both = format!("\u{feff}{}\n", files.join("\n")).replace('\n', "\r\n");
    let home = home_with(&[both.clone(), both]);
    let (_daemon, port) = (home.start(), home.pair("phone", "web").port);
    assert!(Site::trusting(port, &files[0]).connect_as("127.0.0.1").is_ok());
}

#[test]
fn a_host_that_the_users_own_does_not_name_is_pointed_out() {
    let home = home_with(&new_files());
    assert!(home.run(&["pair", "phone", "--host", "10.0.0.9", "--port", "5001"]).contains("does not name 10.0.0.9"));
    assert!(findings(&home).contains("warning: it does not name the host that device 1"));
}

#[test]
fn unusable_files_stop_the_start_and_pairing_and_doctor_says_why() {
    let ([certificate, key], [_, other_key]) = (new_files(), new_files());
    let rows = [
        ("desk.crt", None, "cannot read"),
        ("desk.crt", Some(key.clone()), "holds no certificate"),
        ("desk.key", Some(key.replace("PRIVATE", "ENCRYPTED PRIVATE")), "holds no unencrypted private key"),
        ("desk.key", Some(other_key), "its key must be that of the first certificate"),
    ];
    each(rows, |(name, content, words)| {
        let home = home_with(&[certificate.clone(), key.clone()]);
        match content {
            Some(text) => write(&home, name, &text),
            None => fs::remove_file(home.path().join(name)).unwrap(),
        }
        for command in [&["start", "--host", "127.0.0.1"][..], &["pair", "phone", "--port", "5001"]] {
            let error = home.fail(command);
            assert!(error.contains(words) && error.contains("[tls]"), "{error}");
        }
        let found = findings(&home);
        assert!(found.starts_with("failure: ") && found.contains(words) && !found.contains("desk."), "{found}");
        assert_eq!(home.json(&["devices"]), json!([]));
    });
}
