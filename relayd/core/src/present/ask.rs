//! What an agent can ask of its user, in terms that name no agent and no device.
//!
//! Every string is as the session gave it. [`super::text`] makes it safe to show.

use super::form::Form;

#[derive(Clone, Debug)]
pub enum Ask {
    /// May this call run? `always` is what "don't ask again" would add, or empty if not offered.
    Permission {
        call: ToolCall,
        always: Vec<Grant>,
    },
    Questions(Vec<Question>),
    /// May work begin on this plan?
    Plan {
        text: String,
        /// The permission modes in which the terminal would offer to carry it out.
        modes: Vec<&'static str>,
    },
    Form(Form),
}

impl Ask {
    /// What "always" would add.
    pub fn grants(&self) -> &[Grant] {
        if let Self::Permission { always, .. } = self { always } else { &[] }
    }

    pub fn questions(&self) -> &[Question] {
        if let Self::Questions(questions) = self { questions } else { &[] }
    }
}

#[derive(Clone, Debug)]
pub struct Question {
    pub text: String,
    pub header: String,
    pub multiple: bool,
    pub options: Vec<Choice>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub label: String,
    pub description: String,
    /// A mock-up or a piece of code that the terminal shows beside the option.
    pub preview: Option<String>,
}

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub tool: String,
    pub action: Action,
    /// All the input that `action` does not cover, so that nothing unknown goes unseen.
    pub arguments: Vec<Argument>,
    /// The agent's own words for why. Never shown in place of the call.
    pub reason: Option<String>,
    /// What the terminal says against the call. Always shown with it.
    pub warning: Option<String>,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Argument {
    pub name: String,
    pub value: String,
}

impl Argument {
    /// The name of those that we add, to say where a path really leads.
    pub const LINK: &str = "links to";
}

#[derive(Clone, Debug)]
pub enum Action {
    Run {
        command: String,
        unsandboxed: bool,
        background: bool,
    },
    Edit {
        file: FilePath,
        old: String,
        new: String,
        everywhere: bool,
    },
    /// `replaces` is `None` where we cannot look.
    Write {
        file: FilePath,
        content: String,
        replaces: Option<bool>,
    },
    Read {
        file: FilePath,
    },
    Fetch {
        url: String,
    },
    Mcp {
        server: String,
        tool: String,
    },
    Other,
}

#[derive(Clone, Debug)]
pub struct FilePath {
    pub given: String,
    /// Where it really is, links followed, if that is inside the project.
    pub in_project: Option<String>,
}

impl FilePath {
    pub fn shortest(&self) -> &str {
        self.in_project.as_deref().unwrap_or(&self.given)
    }

    /// Dot-paths hold hooks and settings, so a change there can run code as surely as a command.
    pub fn is_ordinary(&self) -> bool {
        self.in_project.as_ref().is_some_and(|path| !path.split('/').any(|part| part.starts_with('.')))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grant {
    Rule(String, Lasting),
    Folder(String, Lasting),
    /// A mode in which edits need no prompt. The agent words it as what the user would do, such as "edit freely".
    Mode(String, Lasting),
}

impl Grant {
    pub fn is_mode(&self) -> bool {
        matches!(self, Self::Mode(..))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lasting {
    Session,
    Project,
    Everywhere,
}
