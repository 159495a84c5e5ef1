//! Writes down how each held prompt ended, and who stopped, typed and started what.

use std::cell::RefCell;
use std::time::Duration;

use clv_core::present::{Ask, text, words};
use clv_core::relay::{Decision, DeviceId, Outcome, Prompt, SessionId};
use jiff::Timestamp;

use super::access::Access;
use super::context::{Context, keep};
use super::dispatcher::Dispatcher;
use super::privacy::PrivacyJudge;
use super::saver::Saver;
use super::sessions::gate::Gate;
use crate::host::thread;
use crate::privacy::Verdict;
use crate::store::history::{self, AnsweredQuestion, Ending, Record};

enum Addition {
    Record(Box<Record>),
    /// With the prompt's id.
    Overruled(String),
}

pub struct History {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    access: &'static Access,
    privacy: &'static PrivacyJudge,
    gate: &'static Gate,
    unsaved: RefCell<Vec<Addition>>,
    saver: Saver,
}

impl History {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        access: &'static Access,
        privacy: &'static PrivacyJudge,
        gate: &'static Gate,
    ) -> &'static Self {
        keep(Self { context, dispatcher, access, privacy, gate, unsaved: RefCell::default(), saver: Saver::default() })
    }

    /// A line that cannot be written is dropped, so that a full disk does not fill the memory too.
    pub async fn keep_saved(&self) {
        let save = async || {
            let (folders, additions) = (self.context.folders.clone(), self.unsaved.take());
            thread::run_on_spare(move || {
                for addition in additions {
                    let written = match addition {
                        Addition::Record(record) => history::append(&folders, &record),
                        Addition::Overruled(prompt) => history::append_overruled(&folders, &prompt),
                    };
                    written.unwrap_or_else(|error| log::warn!("{error:#}"));
                }
            })
            .await;
            Ok(())
        };
        self.saver.run("the history", save).await;
    }

    pub async fn flush(&self) -> bool {
        self.saver.flush().await
    }

    /// For the fuzz targets, which save nothing.
    pub fn reset(&self) {
        self.unsaved.take();
    }

    fn add(&self, addition: Addition) {
        self.unsaved.borrow_mut().push(addition);
        self.saver.note_change();
    }

    pub fn record_overruled(&self, prompt: &str) {
        self.add(Addition::Overruled(prompt.to_owned()));
    }

    pub fn record(&self, prompt: &Prompt, project: String, outcome: &Outcome, waited: Duration) {
        // On a form, a stop only cancels the form.
        let stopped = matches!(outcome, Outcome::Decided(Decision::Deny { stop: true, .. }, _))
            && !matches!(prompt.ask, Ask::Form(_));
        let answers = answered_questions(&prompt.ask, outcome);
        let (outcome, device) = match outcome {
            Outcome::Decided(Decision::Allow | Decision::Approve { .. }, device) => (Ending::Allowed, Some(device)),
            Outcome::Decided(Decision::Always, device) => (Ending::AlwaysAllowed, Some(device)),
            Outcome::Decided(Decision::Answers(_) | Decision::Values(_), device) => (Ending::Answered, Some(device)),
            Outcome::Decided(Decision::Deny { .. }, device) => (Ending::Denied, Some(device)),
            Outcome::Elsewhere => (Ending::Elsewhere, None),
            Outcome::LeftToTerminal => (Ending::Terminal, None),
            Outcome::Overruled => (Ending::Overruled, None),
        };
        let (tool, summary) = words::long_headline(&prompt.ask);
        let (session, device) = (prompt.session.to_string(), device.and_then(|device| self.access.name_of(device)));
        let project = prompt.host.as_ref().map_or_else(|| project.clone(), |host| format!("{host}: {project}"));
        self.add_record(Record {
            time: Timestamp::now(),
            session,
            project,
            tool,
            summary,
            outcome,
            stopped,
            answers,
            device,
            waited_ms: waited.as_millis() as u64,
            prompt: (outcome == Ending::Denied).then(|| prompt.id.to_string()),
            source: self.gate.source_of(&prompt.session),
        });
    }

    /// `device` is `None` for a command at the desk. `words` are what was typed or ended, or else the session's title.
    pub fn record_action(&self, outcome: Ending, session: &SessionId, device: Option<&DeviceId>, words: &str) {
        let sessions = self.dispatcher.relay().sessions();
        let project = sessions.iter().find(|it| it.id == *session).map(|it| it.description.project.clone());
        self.add_record(Record {
            time: Timestamp::now(),
            session: session.to_string(),
            project: project.unwrap_or_default(),
            tool: "Session".into(),
            summary: text::with_both_ends(words, words::LONGEST_RECORDED),
            outcome,
            stopped: false,
            answers: Vec::new(),
            device: device.and_then(|device| self.access.name_of(device)),
            waited_ms: 0,
            prompt: None,
            source: self.gate.source_of(session),
        });
    }

    fn add_record(&self, mut record: Record) {
        if record.source.as_ref().and_then(|source| self.privacy.verdict(source)) == Some(Verdict::Private) {
            record.remove_words();
        }
        self.add(Addition::Record(record.into()));
    }
}

/// A form's values are left out, as a server may have asked for a secret.
fn answered_questions(ask: &Ask, outcome: &Outcome) -> Vec<AnsweredQuestion> {
    let Outcome::Decided(Decision::Answers(answers), _) = outcome else { return Vec::new() };
    let recorded = |words: &str| text::with_both_ends(words, words::LONGEST_RECORDED);
    let mut answered = Vec::new();
    for (position, question) in ask.questions().iter().enumerate() {
        if let Some((_, choices)) = answers.iter().find(|(of, _)| *of == position) {
            answered
                .push(AnsweredQuestion { question: recorded(&question.text), answer: recorded(&choices.join(", ")) });
        }
    }
    answered
}
