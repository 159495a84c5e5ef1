//! Prompts with no dialog on the user's screen while we hold them: subagents and scripts.

use rustix::process::Signal;

use crate::common::{Claude, Hook, Scene, Terminal, bash_event, each, payload, words};

fn subagent_asks(claude: &Claude) -> Hook {
    claude.call(Some("sub"), "its", "make")
}

#[test]
fn the_bell_rings_once_and_a_device_answers() {
    let (mut scene, mut terminal) = Scene::with_terminal();
    let hook = subagent_asks(&scene.claude);
    assert_eq!(scene.answer_next(hook, "allow"), "allow");
    assert_eq!(terminal.output(), "\x07");
}

#[test]
fn a_key_or_a_change_of_focus_brings_the_dialog_back() {
    each(["x", "\x1b[I"], |keys| {
        let (mut scene, mut terminal) = Scene::with_terminal();
        let hook = subagent_asks(&scene.claude);
        let card = scene.glasses.read_card();
        terminal.type_in(keys);
        assert_eq!(hook.behavior(), "pass");
        scene.glasses.expect_gone(&card);
        assert_eq!(words(&scene.glasses.card()), "Claude needs the terminal Bash make");
    });
}

#[test]
fn a_key_in_another_terminal_does_not() {
    let (mut scene, _its_own) = Scene::with_terminal();
    let mut other = Terminal::new();
    let neighbour = Claude::with_stdin(&scene.home, "neighbour", other.stdin());
    let hook = subagent_asks(&scene.claude);
    let card = scene.glasses.card();
    let neighbours = subagent_asks(&neighbour);
    scene.home.wait_for_prompts(2);

    other.type_in("x");
    assert_eq!(neighbours.behavior(), "pass");
    scene.glasses.answer(&card, "allow");
    assert_eq!(hook.behavior(), "allow");
}

#[test]
fn with_no_device_connected_nothing_is_hidden() {
    let (mut scene, mut terminal) = Scene::with_terminal();
    scene.disconnect();
    assert_eq!(subagent_asks(&scene.claude).behavior(), "pass");
    assert_eq!(terminal.output(), "");
}

#[test]
fn a_device_that_drops_may_return_and_answer() {
    let (mut scene, _terminal) = Scene::with_terminal();
    let hook = subagent_asks(&scene.claude);
    scene.glasses.card();
    scene.disconnect();
    scene.reconnect();
    assert_eq!(scene.answer_next(hook, "allow"), "allow");
}

#[test]
fn a_dialog_that_shows_is_held_in_silence_through_keys_and_with_no_device() {
    let askers: [fn(&mut Claude) -> Hook; 3] = [
        |claude| claude.ask_to_run("make"),
        |claude| {
            claude.put_in_foreground(None, "sub");
            subagent_asks(claude)
        },
        |claude| {
            claude.set("CLAUDE_CODE_ENTRYPOINT", "claude-vscode");
            subagent_asks(claude)
        },
    ];
    each(askers, |ask| {
        let (mut scene, mut terminal) = Scene::with_terminal();
        scene.disconnect();
        let hook = ask(&mut scene.claude);
        scene.home.wait_for_prompts(1);
        terminal.type_in("x");
        scene.reconnect();
        assert_eq!(scene.answer_next(hook, "allow"), "allow");
        assert_eq!(terminal.output(), "");
    });
}

#[test]
fn a_foreground_agent_that_the_main_thread_does_not_wait_for_has_a_hidden_dialog() {
    let histories: [fn(&Claude); 2] = [
        |claude| claude.put_in_foreground(Some("background"), "sub"),
        |claude| {
            claude.put_in_foreground(None, "sub");
            claude.tell(bash_event("PostToolUse", None, "launch", ""));
        },
    ];
    each(histories, |history| {
        let mut scene = Scene::new();
        scene.disconnect();
        history(&scene.claude);
        assert_eq!(subagent_asks(&scene.claude).behavior(), "pass");
    });
}

#[test]
fn a_frozen_daemon_loses_its_hold_and_a_live_one_keeps_it() {
    let (mut live, mut frozen) = (Scene::new(), Scene::new());
    let kept = subagent_asks(&live.claude);
    let card = live.glasses.read_card();
    let lost = subagent_asks(&frozen.claude);
    let stale = frozen.glasses.read_card();
    frozen.daemon.freeze();
    assert_eq!(lost.behavior(), "pass");
    frozen.daemon.signal(Signal::CONT);
    frozen.glasses.expect_gone(&stale);

    live.glasses.answer(&card, "allow");
    assert_eq!(kept.behavior(), "allow");
}

#[test]
fn a_script_is_held_only_if_it_asks_to_be() {
    let mut scene = Scene::new();
    scene.claude.set("CLAUDE_CODE_SESSION_ATTENDED", "0");
    scene.claude.set("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    assert_eq!(scene.claude.ask(payload("PermissionRequest.print_mode")).behavior(), "pass");
    scene.claude.set("CLV_HOLD", "0");
    assert_eq!(subagent_asks(&scene.claude).behavior(), "pass");
    scene.claude.set("CLV_HOLD", "1");
    scene.assert_works();
}

#[test]
fn a_script_of_an_older_claude_code_is_known_by_its_entry_point() {
    let mut scene = Scene::new();
    scene.claude.variables = vec![("CLAUDE_CODE_ENTRYPOINT", "sdk-cli".into())];
    assert_eq!(scene.claude.ask_to_run("make").behavior(), "pass");
    scene.claude.set("CLAUDE_CODE_ENTRYPOINT", "cli");
    scene.assert_works();
}
