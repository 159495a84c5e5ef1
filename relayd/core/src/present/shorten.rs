//! Cuts a prompt that is too large to show down to what its summary needs.

use super::words::{self, LONGEST_RECORDED, LONGEST_STATED, MOST_SUMMARISED_ARGUMENTS};
use super::{Action, Ask, text};

impl Ask {
    /// In bytes: more than [`Self::shorten`] leaves.
    pub const LARGEST_SHORTENED: usize = 32 * LONGEST_STATED;

    /// The prompt must not be allowed afterwards.
    pub fn shorten(&mut self) {
        let mut texts = Vec::new();
        match self {
            Self::Permission { call, always } => {
                // "Always" grants all that the agent offered, so its list is shown whole or not at all.
                if always.iter().map(|grant| words::grant(grant).len()).sum::<usize>() > LONGEST_STATED {
                    *always = Vec::new();
                }
                call.arguments.truncate(MOST_SUMMARISED_ARGUMENTS);
                call.arguments.shrink_to_fit();
                texts.extend(call.arguments.iter_mut().flat_map(|argument| [&mut argument.name, &mut argument.value]));
                texts.extend(call.reason.iter_mut().chain([&mut call.tool]));
                if let Action::Edit { file, .. } | Action::Write { file, .. } | Action::Read { file } = &mut call.action
                {
                    // A cut path could pass for an ordinary one.
                    file.in_project.take_if(|path| path.len() > LONGEST_STATED);
                }
                match &mut call.action {
                    Action::Run { command, .. } => texts.push(command),
                    Action::Edit { file, old, new, .. } => texts.extend([&mut file.given, old, new]),
                    Action::Write { file, content, .. } => texts.extend([&mut file.given, content]),
                    Action::Read { file } => texts.push(&mut file.given),
                    Action::Fetch { url } => texts.push(url),
                    Action::Mcp { server, tool } => texts.extend([server, tool]),
                    Action::Other => {}
                }
            }
            Self::Questions(questions) => {
                questions.truncate(1);
                for question in questions {
                    question.options = Vec::new();
                    texts.extend([&mut question.text, &mut question.header]);
                }
            }
            Self::Plan { text, .. } => texts.push(text),
            Self::Form(form) => {
                form.fields = Vec::new();
                texts.extend([&mut form.author, &mut form.message]);
            }
        }
        for text in texts {
            // The history gives the end too.
            text::cut_middle(text, LONGEST_STATED, LONGEST_RECORDED / 2);
        }
    }
}
