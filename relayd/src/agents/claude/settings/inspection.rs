//! What one settings file says about our hook.

use std::path::PathBuf;

use serde_json::Value;
use smol::process::Command;

use super::entry::{self, CommandForm};
use super::events::{self, PERMISSION_REQUEST};
use super::version::Version;
use crate::store::Folders;

#[derive(Default)]
pub struct Registration {
    /// Our entries.
    pub hooks: Vec<RegisteredHook>,
    /// How many other hooks may answer a prompt.
    pub other_prompt_hooks: usize,
    pub node_relay_entries: usize,
    pub disable_all_hooks: Option<bool>,
    pub allow_managed_hooks_only: Option<bool>,
    /// Where its `env` moves the hook socket.
    pub socket: Option<String>,
}

pub struct RegisteredHook {
    pub event: String,
    pub form: CommandForm,
    pub command: String,
    pub args: Vec<String>,
    /// A matcher limits it to some tools.
    pub is_narrowed: bool,
    value: Value,
}

impl Registration {
    /// Takes note of anyone's entry, with the matcher of its group.
    pub(super) fn add(&mut self, event: &str, matcher: &str, value: &Value) {
        match CommandForm::of(value) {
            Some(form) => {
                let args = value["args"].as_array().into_iter().flatten();
                self.hooks.push(RegisteredHook {
                    event: event.to_owned(),
                    form,
                    command: value["command"].as_str().unwrap_or_default().to_owned(),
                    args: args.filter_map(Value::as_str).map(str::to_owned).collect(),
                    is_narrowed: !["", "*", ".*"].contains(&matcher),
                    value: value.clone(),
                });
            }
            None if entry::is_node_relay(value) => self.node_relay_entries += 1,
            None => self.other_prompt_hooks += usize::from(event == PERMISSION_REQUEST.name),
        }
    }

    pub fn is_installed(&self) -> bool {
        self.prompt_entry().is_some()
    }

    /// No hook runs, and Claude Code does not say so.
    pub fn all_hooks_disabled(&self) -> bool {
        self.disable_all_hooks == Some(true)
    }

    /// The entry that carries prompts.
    pub fn prompt_entry(&self) -> Option<&RegisteredHook> {
        self.hooks.iter().find(|entry| entry.carries_prompts())
    }

    /// Events that `version` knows and that lack our entry. `None` counts only the long-standing ones.
    pub fn missing_events(&self, version: Option<Version>) -> Vec<&'static str> {
        events::split(version).0.into_iter().map(|event| event.name).filter(|name| !self.has(name)).collect()
    }

    /// What `version` would not understand.
    pub fn too_new_for(&self, folders: &Folders, version: Version) -> Vec<&'static str> {
        let drops_args = CommandForm::choose(folders, Some(version), false) == CommandForm::Shell
            && self.hooks.iter().any(|entry| entry.form == CommandForm::Exec);
        let events = events::split(Some(version)).1.into_iter().map(|event| event.name);
        events.filter(|name| self.has(name)).chain(drops_args.then_some("\"args\"")).collect()
    }

    pub fn has(&self, event: &str) -> bool {
        self.hooks.iter().any(|entry| entry.event == event)
    }
}

impl RegisteredHook {
    /// Claude Code does not wait for it, and ignores its reply.
    pub fn is_async(&self) -> bool {
        self.value["async"] == true
    }

    /// Whether its command is one that we would write here.
    pub fn is_standard(&self, folders: &Folders) -> bool {
        let mut standard = events::split(None).0.into_iter().flat_map(|event| entry::build(folders, self.form, event));
        standard.any(|it| it["command"] == self.value["command"] && it["args"] == self.value["args"])
    }

    pub fn carries_prompts(&self) -> bool {
        self.event == PERMISSION_REQUEST.name
    }

    /// The executable that it should end up running.
    pub fn program(&self, folders: &Folders) -> PathBuf {
        match (self.form, self.command.split_whitespace().next()) {
            (CommandForm::Exec, _) => self.command.clone().into(),
            (CommandForm::Shell, Some(bare_call)) if bare_call.starts_with('/') => bare_call.into(),
            (CommandForm::Shell, _) => folders.hook_copy(),
        }
    }

    /// The command, as Claude Code starts it.
    pub fn to_command(&self) -> Command {
        let (program, args) = match self.form {
            CommandForm::Exec => (self.command.as_str(), self.args.iter().map(String::as_str).collect()),
            CommandForm::Shell => ("/bin/sh", vec!["-c", &self.command]),
        };
        let mut command = Command::new(program);
        command.args(args);
        command
    }
}
