//! Prompts that are answered at the desk, and those that can be answered only there.

use serde_json::json;

use crate::common::{Claude, Scene, bash_event, each, payload, words};

type Sign = fn(&mut Claude);

/// Each tells that the main thread's call `mine` waits no more.
const SIGNS: [Sign; 10] = [
    |claude| claude.append_line(json!({"type": "call-started", "toolUseId": "mine"})),
    |claude| claude.append_line(json!({"type": "declined-call", "call": {"id": "mine"}})),
    |claude| {
        let result = json!({"type": "tool_result", "tool_use_id": "mine", "content": "no"});
        claude.append_line(json!({"type": "user", "message": {"content": [result]}}));
    },
    |claude| claude.tell(bash_event("PostToolUse", None, "mine", "make")),
    |claude| claude.tell(bash_event("PostToolUseFailure", None, "mine", "make")),
    |claude| claude.tell(payload("PostToolBatch")),
    |claude| claude.tell(payload("Interrupt.user_permission_denied")),
    |claude| claude.tell(payload("Stop")),
    |claude| claude.tell(payload("StopFailure")),
    |claude| claude.set_status("busy"),
];

#[test]
fn each_sign_of_an_answer_closes_its_own_agents_prompt_and_no_other() {
    each(SIGNS, |sign| {
        let mut scene = Scene::new();
        let neighbour = Claude::new(&scene.home, "neighbour");
        scene.claude.set_status("waiting");
        let mine = scene.claude.call(None, "mine", "make");
        let card = scene.glasses.card();
        let subagents = scene.claude.call(Some("sub"), "its", "make");
        scene.home.wait_for_prompts(2);
        let neighbours = neighbour.call(None, "mine", "make");
        scene.home.wait_for_prompts(3);

        sign(&mut scene.claude);
        scene.glasses.expect_gone(&card);
        assert_eq!(mine.behavior(), "pass");
        assert_eq!(scene.answer_next(subagents, "allow"), "allow");
        assert_eq!(scene.answer_next(neighbours, "allow"), "allow");
    });
}

#[test]
fn a_subagents_sign_leaves_the_main_threads_prompt() {
    let signs = ["PostToolUse.Bash.subagent", "PostToolBatch.subagent", "SubagentStop"];
    each(signs, |sign| {
        let mut scene = Scene::new();
        scene.claude.tell(payload("PreToolUse.Bash.subagent"));
        let subagents = scene.claude.ask(payload("PermissionRequest.subagent_background"));
        let card = scene.glasses.card();
        let main = scene.claude.call(None, "mine", "make");
        scene.home.wait_for_prompts(2);

        scene.claude.tell(payload(sign));
        scene.claude.tell(payload("SubagentStop.compaction"));
        scene.glasses.expect_gone(&card);
        assert_eq!(subagents.behavior(), "pass");
        assert_eq!(scene.answer_next(main, "allow"), "allow");
    });
}

#[test]
fn of_identical_prompts_a_sign_closes_only_its_own() {
    let mut scene = Scene::new();
    let first = scene.claude.call(None, "one", "make");
    let card = scene.glasses.card();
    let second = scene.claude.call(None, "two", "make");
    scene.home.wait_for_prompts(2);
    scene.claude.append_line(json!({"type": "call-started", "toolUseId": "two"}));
    assert_eq!(second.behavior(), "pass");
    scene.glasses.answer(&card, "allow");
    assert_eq!(first.behavior(), "allow");
}

#[test]
fn a_prompt_is_matched_to_its_call_when_the_announcement_differs_or_is_missing() {
    each([Some("make --rewritten-later"), None], |announced| {
        let mut scene = Scene::new();
        if let Some(command) = announced {
            scene.claude.tell(bash_event("PreToolUse", None, "mine", command));
        }
        let hook = scene.claude.ask_to_run("make");
        scene.glasses.card();
        scene.claude.tell(bash_event("PostToolUse", None, "mine", "make"));
        assert_eq!(hook.behavior(), "pass");
    });
}

#[test]
fn the_end_of_a_call_that_may_not_be_its_own_closes_no_prompt() {
    // Another hook has rewritten the second call, or both calls have one input.
    each([("ls", "make --rewritten-later"), ("make", "make")], |(first, second)| {
        let scene = Scene::new();
        scene.claude.tell(bash_event("PreToolUse", None, "other", first));
        scene.claude.tell(bash_event("PreToolUse", None, "mine", second));
        let hooks = [(); 2].map(|()| scene.claude.ask_to_run("make"));
        scene.home.wait_for_prompts(2);
        scene.claude.append_line(json!({"type": "call-started", "toolUseId": "other"}));
        scene.claude.tell(bash_event("PostToolUse", None, "other", first));
        assert_eq!(scene.home.json(&["status"])["prompts"].as_array().unwrap().len(), 2);
        scene.claude.event("PostToolBatch");
        assert_eq!(hooks.map(|hook| hook.behavior()), ["pass", "pass"]);
    });
}

#[test]
fn a_status_that_lags_behind_the_prompt_does_not_close_it() {
    let mut scene = Scene::new();
    scene.claude.set_status("busy");
    let hook = scene.claude.ask_to_run("make");
    assert_eq!(scene.answer_next(hook, "allow"), "allow");
}

#[test]
fn the_end_of_a_session_closes_all_its_prompts() {
    let ends: [Sign; 3] = [
        |claude| claude.tell(payload("SessionEnd.prompt_input_exit")),
        |claude| claude.tell(payload("SessionEnd.clear")),
        |claude| claude.process.kill().unwrap(),
    ];
    each(ends, |end| {
        let mut scene = Scene::new();
        let hooks = [None, Some("sub")].map(|agent| scene.claude.call(agent, agent.unwrap_or("mine"), "make"));
        scene.home.wait_for_prompts(2);
        let card = scene.glasses.card();
        end(&mut scene.claude);
        scene.glasses.expect_gone(&card);
        assert_eq!(hooks.map(|hook| hook.behavior()), ["pass", "pass"]);
    });
}

#[test]
fn a_question_or_plan_answered_at_the_desk_leaves_the_glasses() {
    each([("ask_user_question", "AskUserQuestion"), ("exit_plan_mode", "ExitPlanMode")], |(request, tool)| {
        let mut scene = Scene::new();
        scene.claude.tell(payload(&format!("PreToolUse.{tool}")));
        let hook = scene.claude.ask(payload(&format!("PermissionRequest.{request}")));
        let card = scene.glasses.card();
        scene.claude.tell(payload(&format!("PostToolUse.{tool}")));
        scene.glasses.expect_gone(&card);
        assert_eq!(hook.behavior(), "pass");
    });
}

#[test]
fn an_allow_that_claude_code_ignores_is_reported_until_the_session_moves_on() {
    let mut scene = Scene::new();
    scene.claude.set_status("waiting");
    let hook = scene.claude.call(None, "mine", "make");
    assert_eq!(scene.answer_next(hook, "allow"), "allow");

    let notice = scene.glasses.card();
    assert_eq!(words(&notice), "Claude needs the terminal Bash make");
    assert_eq!(scene.home.json(&["status"])["sessions"][0]["state"], "needs_terminal");
    scene.claude.set_status("busy");
    scene.glasses.expect_gone(&notice);
}

#[test]
fn a_dialog_without_a_hook_is_reported_and_yields_to_a_prompt() {
    let mut scene = Scene::new();
    scene.claude.tell(payload("Notification.permission_prompt"));
    let notice = scene.glasses.card();
    assert_eq!(words(&notice), "Claude needs the terminal Claude needs your permission");
    scene.assert_works();
    assert_eq!(scene.glasses.card(), notice);
    assert_eq!(scene.glasses.answer(&notice, "allow")["type"], "permission_cancel");
}
