//! The protocol's own JavaScript client gives up on every earlier query once a later one is answered, as a spoken yes is.

use std::collections::VecDeque;

use serde_json::{Value, json};

use clv_core::conversation::Say;

/// More than the conversation keeps open.
const MOST_OPEN: usize = 64;

/// Each open query's id, oldest first, and whether a later one has been answered.
#[derive(Default)]
pub struct Turns(VecDeque<(String, bool)>);

impl Turns {
    pub fn open(&mut self, turn: &str) {
        if self.0.len() == MOST_OPEN {
            self.0.pop_front();
        }
        self.0.push_back((turn.to_owned(), false));
    }

    /// A reply that such a client would drop, as a push. Other clients wait for the reply itself, and get both.
    pub fn push_if_dropped(&mut self, say: &Say) -> Option<Value> {
        let Say::Reply { ticket, turn, utterance } = say else { return None };
        let position = self.0.iter().position(|(open, _)| open == turn)?;
        for (_, is_overtaken) in self.0.range_mut(..position) {
            *is_overtaken = true;
        }
        let (_, is_overtaken) = self.0.remove(position)?;
        let id = format!("reply-{}", ticket.0);
        is_overtaken.then(|| json!({"type": "push", "id": id, "origin": "reply", "text": utterance.text}))
    }
}
