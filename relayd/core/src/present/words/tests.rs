use super::*;
use crate::present::FilePath;

use crate::present::samples::call;

/// Inside the project, unless it is absolute.
fn file(path: &str) -> FilePath {
    let in_project = (!path.starts_with('/')).then(|| path.into());
    FilePath { given: if in_project.is_some() { format!("/app/{path}") } else { path.into() }, in_project }
}

fn edit(path: &str, everywhere: bool) -> ToolCall {
    call("Edit", Action::Edit { file: file(path), old: "a\nb".into(), new: "a\nc\nd".into(), everywhere })
}

fn write(path: &str, replaces: Option<bool>) -> ToolCall {
    call("Write", Action::Write { file: file(path), content: "a\n\tb·\n".into(), replaces })
}

fn run(unsandboxed: bool, background: bool) -> ToolCall {
    call("Bash", Action::Run { command: "ls".into(), unsandboxed, background })
}

fn mcp() -> ToolCall {
    let arguments = vec![Argument { name: "to".into(), value: "Ann".into() }];
    ToolCall { arguments, ..call("mcp__mail__send", Action::Mcp { server: "mail".into(), tool: "send".into() }) }
}

fn stated(call: &ToolCall) -> String {
    let statement = statement(call);
    let lines: Vec<_> = statement.safe_paragraphs().chain(changed_lines(call)).collect();
    format!("{}: {}", statement.label, lines.join("|"))
}

#[test]
fn a_statement_has_all_that_the_call_does() {
    for (call, expected) in [
        (run(false, false), "Bash: ls"),
        (run(true, true), "Bash: [NO SANDBOX] [background] ls"),
        (edit("src/a.rs", true), "Edit: [every match] src/a.rs| a|-b|+c|+d"),
        (write("a", Some(false)), "Write: a|+a|+⇥b<U+00B7>"),
        (write("a", Some(true)), "Write: [overwrites] a|+a|+⇥b<U+00B7>"),
        (write("a", None), "Write: [may overwrite] a|+a|+⇥b<U+00B7>"),
        (call("Read", Action::Read { file: file("/etc/passwd") }), "Read: /etc/passwd"),
        (call("WebFetch", Action::Fetch { url: "https://example.com".into() }), "WebFetch: https://example.com"),
        (mcp(), "MCP: mail send|to: Ann"),
        (call("Skill", Action::Other), "Skill: (no arguments)"),
        (call("AToolWithALongName", Action::Other), "Tool: AToolWithALongName"),
        (call("A\nB", Action::Other), "Tool: A↵B"),
    ] {
        assert_eq!(stated(&call), expected);
    }
}

#[test]
fn a_headline_names_the_tool_and_what_it_acts_on() {
    let of = |call| headline(&Ask::Permission { call, always: Vec::new() });
    assert_eq!(of(run(false, false)), ("Bash".into(), "ls".into()));
    assert_eq!(of(mcp()), ("mcp__mail__send".into(), "to: Ann".into()));
}

#[test]
fn a_grant_says_how_far_it_reaches() {
    for (given, expected) in [
        (Grant::Rule("Bash(ls *)".into(), Lasting::Project), "Bash(ls *)"),
        (Grant::Folder("/etc".into(), Lasting::Everywhere), "access to /etc in every project"),
        (Grant::Mode("accept all edits".into(), Lasting::Session), "accept all edits this session"),
        (Grant::Mode("edit freely".into(), Lasting::Everywhere), "edit freely in every project"),
    ] {
        assert_eq!(grant(&given), expected);
    }
}
