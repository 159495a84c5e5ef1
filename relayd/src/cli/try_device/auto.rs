//! What `--auto` does on either app: whose prompts it answers, what it says, and when it ends.

use anyhow::{Result, ensure};

use crate::cli::choose;
use crate::cli::output::{note, say};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Answer {
    Allow,
    Deny,
}

/// A prompt that went after we answered it.
pub struct Settled {
    /// `false` if it was only left to the terminal.
    pub is_decided: bool,
    /// Safe to print, on one line.
    pub report: String,
}

pub struct Orders {
    pub answer: Answer,
    once: bool,
    scope: Scope,
}

/// A session is chosen once, so that a later one with its title gets nothing.
enum Scope {
    All,
    Awaited(String),
    Only(String),
}

impl Orders {
    pub fn new(answer: Answer, once: bool, session: Option<String>) -> Self {
        Self { answer, once, scope: session.map_or(Scope::All, Scope::Awaited) }
    }

    pub fn covers(&self, session: &str) -> bool {
        match &self.scope {
            Scope::All => true,
            Scope::Awaited(_) => false,
            Scope::Only(id) => id == session,
        }
    }

    pub fn greet(&self) {
        match &self.scope {
            Scope::Awaited(wanted) => note(format_args!("Connected. Waiting for prompts of {wanted:?}.")),
            _ => note("Connected. Waiting for a prompt."),
        }
    }

    /// Takes stock after a message from the daemon. `sessions` gives ids and titles.
    pub fn are_carried_out<'a>(
        &mut self,
        settled: Option<Settled>,
        mut sessions: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<bool> {
        if let Some(settled) = settled {
            say(&settled.report)?;
            if self.once {
                ensure!(settled.is_decided, "the prompt is too long to allow here; answer it in the terminal");
                return Ok(true);
            }
        }
        match &self.scope {
            Scope::Awaited(wanted) => {
                if let Some(id) = choose::session(wanted, sessions)? {
                    self.scope = Scope::Only(id.into());
                }
            }
            Scope::Only(ours) if sessions.all(|(id, _)| id != ours) => {
                ensure!(!self.once, "the session ended before a prompt was answered");
                note("The session has ended.");
                return Ok(true);
            }
            _ => {}
        }
        Ok(false)
    }
}

pub fn note_question(title: &str) {
    note(format_args!("[{title}] asks a question, which --auto never answers."));
}

pub fn note_terminal(title: &str) {
    note(format_args!("[{title}] needs the terminal."));
}
