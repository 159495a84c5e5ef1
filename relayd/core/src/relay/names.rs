//! Sessions with one title get a number each, which they keep: a follow-up by name must not go astray.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Effect, Relay, SessionId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name {
    pub title: String,
    /// The first has 1, which is not shown.
    pub number: u32,
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.number {
            0 | 1 => write!(formatter, "{}", self.title),
            number => write!(formatter, "{} {number}", self.title),
        }
    }
}

impl Relay {
    /// For a session that is new, or has a new title.
    pub(super) fn name_session(&mut self, id: &SessionId, title: String) {
        let earlier = self.earlier_names.remove(id).filter(|name| name.title == title);
        let listed = self.sessions.values().filter(|other| other.id != *id).map(|other| &other.name);
        // "app" with the number 2 reads the same as the title "app 2".
        let (mut numbers, mut lookalikes) = (HashSet::new(), HashSet::new());
        for other in listed.chain(self.earlier_names.values()) {
            if other.title == title {
                numbers.insert(other.number.max(1));
            } else if other.title.starts_with(&title) || title.starts_with(&other.title) {
                lookalikes.insert(other.to_string());
            }
        }
        let is_taken = |name: &Name| numbers.contains(&name.number) || lookalikes.contains(&name.to_string());

        let mut name = earlier.filter(|earlier| !is_taken(earlier)).unwrap_or(Name { title, number: 1 });
        while is_taken(&name) {
            name.number += 1;
        }
        if let Some(session) = self.sessions.get_mut(id) {
            session.name = name.clone();
            self.effects.push(Effect::Named(id.clone(), name));
        }
    }
}
