//! Checks of Claude Code and its settings files.

use std::os::unix::net::UnixStream;

use super::ClaudeFacts;
use crate::agents::claude::settings::survey::{Scope, SettingsFile};
use crate::agents::claude::settings::{self, ClaudeCode, Registration};
use crate::finding::{Finding, count, failure, failure_if, note, ok, unreadable, warning};

pub fn claude_code(facts: &ClaudeFacts) -> Vec<Finding> {
    vec![match &facts.claude_code {
        Some(ClaudeCode { version, source }) => ok(format!("the oldest in use is {version} ({})", source.display())),
        None => warning("its version is unknown", "make `claude --version` work here, then run `clv setup`"),
    }]
}

pub fn registration(facts: &ClaudeFacts) -> Vec<Finding> {
    let works_here = facts.in_force().any(|(_, content)| content.is_installed());
    let judge = |file: &SettingsFile| {
        let path = file.path.display();
        let absent = format!("not registered in {path}");
        Some(match (&file.content, file.scope) {
            (Err(error), Scope::Managed) => note(format!("cannot tell what is managed: {}", unreadable(error).text)),
            (Err(error), _) => unreadable(error),
            (Ok(content), _) if !content.hooks.is_empty() => ok(format!("registered in {path}")),
            (Ok(_), Scope::User) => failure_if(!works_here, absent, "run `clv setup`"),
            (Ok(_), Scope::OtherUser) if !settings::removed_by_user(&facts.folders, &file.path).unwrap_or(false) => {
                warning(absent, format!("if you use that folder, {}", facts.reinstall(file)))
            }
            (Ok(_), Scope::OtherUser | Scope::Registered) => note(format!("no longer registered in {path}")),
            (Ok(_), Scope::Project | Scope::Managed) => return None,
        })
    };
    let record_error = settings::registered_files(&facts.folders).err();
    facts.settings.iter().filter_map(judge).chain(record_error.as_ref().map(unreadable)).collect()
}

pub fn events(facts: &ClaudeFacts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (file, content) in facts.contents().filter(|(_, content)| !content.hooks.is_empty()) {
        let (path, version) = (file.path.display(), facts.claude_code.as_ref().map(|found| found.version));
        let missing = content.missing_events(version).join(", ");
        if !missing.is_empty() {
            // Events that came with an update of Claude Code only add detail.
            let is_fatal = !content.missing_events(None).is_empty();
            let text = format!("{path} has the hook for only some events, not for {missing}");
            findings.push(failure_if(is_fatal, text, facts.reinstall(file)));
        }
        let too_new =
            version.map(|version| content.too_new_for(&facts.folders, version)).unwrap_or_default().join(", ");
        if !too_new.is_empty() {
            let text = format!("{path} has what the oldest Claude Code in use does not know: {too_new}");
            findings.push(failure(text, format!("update Claude Code, or {}", facts.reinstall(file))));
        }
        if content.prompt_entry().is_some_and(|entry| entry.is_narrowed) {
            let text = format!("a matcher in {path} keeps some prompts from the hook");
            findings.push(warning(text, "remove the \"matcher\" beside our PermissionRequest entry"));
        }
    }
    findings
}

/// Switches that silence the hook, with no word from Claude Code.
pub fn policy(facts: &ClaudeFacts) -> Vec<Finding> {
    let switched_on = |switch: fn(&SettingsFile, &Registration) -> Option<bool>| {
        let (file, is_on) =
            facts.in_force().filter_map(|(file, content)| Some((file, switch(file, content)?))).last()?;
        is_on.then_some(file)
    };
    let remove = |key: &str, file: &SettingsFile| match file.scope {
        Scope::Managed => format!("ask your administrator to remove \"{key}\""),
        _ => format!("remove \"{key}\" from that file"),
    };
    let disables = |file: &SettingsFile, is_fatal| {
        let text = format!("\"disableAllHooks\" in {} turns the hook off", file.path.display());
        failure_if(is_fatal, text, remove("disableAllHooks", file))
    };
    let here = switched_on(|_, content| content.disable_all_hooks);
    let elsewhere = facts.contents().filter(|(file, content)| {
        content.all_hooks_disabled() && !content.hooks.is_empty() && here.is_none_or(|here| here.path != file.path)
    });
    let mut findings: Vec<_> = here.map(|file| disables(file, true)).into_iter().collect();
    findings.extend(elsewhere.map(|(file, _)| disables(file, false)));

    let is_managed = facts.in_force().any(|(file, content)| file.scope == Scope::Managed && content.is_installed());
    let restricted =
        switched_on(|file, content| content.allow_managed_hooks_only.filter(|_| file.scope == Scope::Managed));
    if let Some(file) = restricted.filter(|_| !is_managed) {
        let text = format!("\"allowManagedHooksOnly\" in {} turns the hook off", file.path.display());
        findings.push(failure(text, remove("allowManagedHooksOnly", file) + ", or to register the hook there"));
    }
    if findings.is_empty() {
        findings.push(ok("no settings file turns hooks off; `/status` in Claude Code shows any other policy"));
    }
    findings
}

pub fn other_hooks(facts: &ClaudeFacts) -> Vec<Finding> {
    let describe = |(file, content): (&SettingsFile, &Registration)| {
        let others = count(content.other_prompt_hooks, "other PermissionRequest hook");
        let text = format!("{} has {others}; the first answer wins", file.path.display());
        warning(text, "if cards vanish before you answer, look at them with `/hooks` in Claude Code")
    };
    facts.contents().filter(|(_, content)| content.other_prompt_hooks > 0).map(describe).collect()
}

pub fn node_relay(facts: &ClaudeFacts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (file, _) in facts.contents().filter(|(_, content)| content.node_relay_entries > 0) {
        findings.push(warning(format!("{} still has its hook", file.path.display()), facts.reinstall(file)));
    }
    let state = facts.folders.fixed();
    if UnixStream::connect(state.join("relay.sock")).is_ok() {
        findings.push(warning("it is still running", "stop clairvoyant-relay, and whatever starts it at login"));
    }
    let token = state.join("channel-token");
    if token.exists() {
        findings.push(note(format!(
            "its token is in {}; once `clv setup` has imported it, you can delete that",
            token.display()
        )));
    }
    findings
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::agents::claude::settings::survey;
    use crate::finding::Level;
    use crate::store::Folders;

    /// The files that `policy` blames, given those in the managed folder and the project.
    fn blamed(files: &[(&str, &str)]) -> Vec<String> {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path();
        for (name, text) in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), text).unwrap();
        }
        let home = root.join("home");
        let folders = Folders { data: home.clone(), config: home.clone(), sockets: home.clone(), home };
        let mut settings = survey::files(&folders, Some(root), root);
        settings.retain(|file| file.path.starts_with(root));
        let findings = policy(&ClaudeFacts { folders, daemon_pid: None, settings, claude_code: None });
        let failures = findings.iter().filter(|finding| finding.level == Level::Failure);
        let name = |it: &Finding| files.iter().find(|(name, _)| it.text.contains(name)).unwrap().0.to_owned();
        failures.map(name).collect()
    }

    #[test]
    fn the_strongest_file_decides_whether_hooks_run() {
        let (main, drop_in, project) =
            ("managed-settings.json", "managed-settings.d/10-a.json", ".claude/settings.json");
        let (off, on) = (r#"{"disableAllHooks": true}"#, r#"{"disableAllHooks": false}"#);
        let only = r#"{"allowManagedHooksOnly": true}"#;
        let ours = r#"{"hooks": {"PermissionRequest": [{"hooks": [{"command": "/usr/bin/clv-hook --wait"}]}]}}"#;
        assert_eq!(blamed(&[(main, off), (project, on)]), [main]);
        assert_eq!(blamed(&[(main, on), (drop_in, off)]), [drop_in]);
        assert_eq!(blamed(&[(main, only)]), [main]);
        assert_eq!(blamed(&[(project, off)]), [project]);
        for harmless in [
            [(main, off), (drop_in, on)],
            [(main, only), (drop_in, ours)],
            [(project, only), ("managed-settings.d/.hidden.json", off)],
            [(project, off), (".claude/settings.local.json", on)],
        ] {
            assert!(blamed(&harmless).is_empty(), "{harmless:?}");
        }
    }
}
