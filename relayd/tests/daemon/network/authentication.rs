//! Who gets in at the device port.

use crate::common::{Device, Scene, each};

#[test]
fn a_wrong_token_or_none_sees_nothing_and_allows_nothing() {
    let mut scene = Scene::new();
    let hook = scene.claude.ask_to_run("make");
    let card = scene.glasses.read_card();
    let token = &scene.pairing.token;
    for wrong in ["", "wrong", &token[1..], &format!("{token}0")] {
        let mut stranger = Device::dial(scene.pairing.port);
        stranger.press(&card, "allow");
        assert_eq!(stranger.hello(wrong)["code"], "bad_token");
        stranger.press(&card, "allow");
        assert_eq!(stranger.next(), None);
    }
    let mut silent = Device::dial(scene.pairing.port);
    silent.press(&card, "allow");
    assert!(silent.catch_up().is_empty());

    scene.glasses.press(&card, "deny");
    assert_eq!(hook.behavior(), "deny");
}

#[test]
fn a_revoked_or_replaced_token_is_cut_off_and_allows_nothing() {
    each([&["revoke", "glasses"][..], &["pair", "glasses", "--replace"]], |command| {
        let mut scene = Scene::new();
        let mut other = scene.second_device();
        let hook = scene.claude.ask_to_run("make");
        let card = scene.glasses.read_card();

        scene.home.run(command);
        scene.glasses.press(&card, "allow");
        assert_eq!(scene.glasses.expect("error")["code"], "bad_token");
        assert_eq!(scene.glasses.next(), None);
        assert_eq!(Device::dial(scene.pairing.port).hello(&scene.pairing.token)["code"], "bad_token");

        assert_eq!(other.card(), card);
        other.answer(&card, "deny");
        assert_eq!(hook.behavior(), "deny");
    });
}

#[test]
fn callers_without_a_token_cannot_crowd_a_device_out() {
    let mut scene = Scene::new();
    let mut crowd: Vec<_> = (0..70).map(|_| Device::dial(scene.pairing.port)).collect();
    scene.reconnect();
    assert_eq!(crowd[0].next(), None);
    scene.assert_works();
}

#[test]
fn a_caller_that_shows_no_token_is_dropped_in_time_and_a_device_stays() {
    let mut scene = Scene::new();
    assert_eq!(Device::dial(scene.pairing.port).next(), None);
    scene.assert_works();
}
