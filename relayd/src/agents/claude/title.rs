//! What to call a session: the user's name for it, else Claude's.

use super::files::Record;

#[derive(Default)]
pub struct Title {
    pub custom: Option<String>,
    pub generated: Option<String>,
    /// The session's record keeps the name of a conversation that it has left.
    outdated: Option<String>,
}

impl Title {
    pub fn take_from(&mut self, record: &Record) {
        match record.name_source.as_deref() {
            _ if record.name == self.outdated => {}
            Some("user") => self.custom.clone_from(&record.name),
            Some("auto") if record.name_since >= record.session_since => self.generated.clone_from(&record.name),
            _ => {}
        }
    }

    /// For another conversation, whose own titles will come from its hooks and transcript.
    pub fn start_over(&mut self, record: Option<Record>) {
        // The record may be in the middle of a rewrite.
        self.outdated = record.and_then(|record| record.name).or(self.custom.take()).or(self.generated.take());
        (self.custom, self.generated) = (None, None);
    }

    pub fn text(&self) -> Option<&str> {
        [self.custom.as_deref(), self.generated.as_deref()].into_iter().flatten().find(|title| !title.trim().is_empty())
    }
}
