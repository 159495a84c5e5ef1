//! What goes into the conversation, and what comes out.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::outbox::{Item, ItemKind};
use crate::present::Capabilities;
use crate::present::accidental_input::Timing;
use crate::present::spoken::{Medium, Room, Utterance};
use crate::relay::{DeviceEvent, DeviceId, PromptId, SessionId, Update};

/// One connection, or one HTTP request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChannelId(pub u64);

/// Stands for one thing said, until the adapter reports what became of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

#[derive(Clone, Copy)]
pub struct Now {
    pub instant: Instant,
    /// The outbox runs by the calendar, which goes on while the machine sleeps.
    pub time: jiff::Timestamp,
}

/// What a channel can do.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// `None` for a channel that gets its prompts from the relay itself, and asks nothing.
    pub medium: Option<Medium>,
    /// The timing of a spoken answer. A button needs none, as a press names its card.
    pub timing: Timing,
    /// The channel stays open, and replaces the device's last such channel.
    pub is_lasting: bool,
    pub longest_reply: usize,
    /// After this long a query is answered "still working", and its reply becomes a push.
    pub patience: Option<Duration>,
    pub takes_pushes: bool,
    /// The device would mistake a push for the answer to its query.
    pub confuses_pushes: bool,
    /// Each text stops the speech of the one before, so messages wait for that to end, and go together.
    pub interrupts_itself: bool,
    pub has_buttons: bool,
    /// The characters that a card holds, where that is less than the screen.
    pub longest_card: Option<usize>,
    /// A stray tap picks a card's first choice, so that must not allow.
    pub preselects_first: bool,
    pub has_camera: bool,
    pub has_display: bool,
    pub has_haptics: bool,
    /// The device listens again after all that we say, so a word on its own echo would never end.
    pub has_open_microphone: bool,
}

impl Abilities {
    /// Asks, gets its answer and any pushes, and goes.
    pub const BRIEF: Self = Self {
        medium: Some(Medium::ITS_VOICE),
        timing: Timing::SPEECH,
        is_lasting: false,
        longest_reply: 600,
        patience: None,
        takes_pushes: true,
        confuses_pushes: false,
        interrupts_itself: false,
        has_buttons: false,
        longest_card: None,
        preselects_first: false,
        has_camera: false,
        has_display: false,
        has_haptics: false,
        has_open_microphone: false,
    };

    /// Takes neither prompts nor pushes.
    pub const SILENT: Self = Self { medium: None, takes_pushes: false, ..Self::BRIEF };

    /// For a prompt that comes as a card with buttons, or as words.
    pub fn capabilities(self, is_card: bool) -> Option<Capabilities> {
        let mut medium = self.medium?;
        if let (Some(Room::Characters(room)), Some(card)) = (&mut medium.screen, self.longest_card.filter(|_| is_card))
        {
            *room = card.min(*room);
        }
        Some(Capabilities::Message { medium, has_buttons: is_card })
    }
}

/// The user's settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Listening {
    /// A wake word besides the agents' names.
    pub name: Option<String>,
    /// With no more of the wearer's words for this long, the sentence is over.
    pub pause: Duration,
}

impl Default for Listening {
    fn default() -> Self {
        Self { name: None, pause: Duration::from_secs(3) }
    }
}

/// A stretch of one voice. Its times are on the transcript's own clock.
#[derive(Clone, Hash)]
pub struct TranscriptPiece {
    pub text: String,
    pub is_wearer: bool,
    pub start: Duration,
    pub end: Duration,
}

pub enum ConversationEvent {
    Opened {
        channel: ChannelId,
        device: DeviceId,
        name: String,
    },
    Heard(ChannelId, Heard),
    Closed(ChannelId),
    /// From the relay, on the link that [`ConversationEffect::Join`] asked for.
    Update(DeviceId, Update),
    /// The device is locked out for now, and hears no more from the relay.
    LockedOut(DeviceId),
    /// The device is no longer paired.
    Revoked(DeviceId),
    /// The stored items that may leave the machine.
    Outbox(Vec<Item>),
    /// That session's words may no longer leave the machine.
    Withheld(SessionId),
    /// Something that the agent wants done now or not at all. [`ConversationEffect::ActionDone`] follows.
    DeviceAction {
        id: u64,
        action: DeviceAction,
    },
    Tick,
}

pub enum Heard {
    /// Nothing is said on a channel until this.
    Ready(Abilities),
    /// `began`: when the wearer began to speak, if the words were recorded.
    Query {
        turn: String,
        text: String,
        photo: Option<PathBuf>,
        began: Option<Instant>,
    },
    /// All that an open microphone has picked up since the last time, from anybody.
    Overheard(Vec<TranscriptPiece>, Listening),
    Interrupt {
        turn: String,
    },
    Button {
        prompt: String,
        choice: String,
    },
    /// The adapter has told the wearer something by itself, such as an error.
    Aside,
    /// Forget the chosen session.
    Reset,
    /// `request` is `None` from a device that cannot echo it.
    Photo {
        request: Option<String>,
        photo: Result<PathBuf, String>,
    },
    /// The device has acknowledged the text with that ticket.
    Delivered(Ticket),
    /// The text counts as said, but the device may be out of range: a message or a reply is kept until [`Heard::Received`].
    Written(Ticket),
    /// The device has shown life since this was written, so it has all that was written up to it.
    Received(Ticket),
    /// Our voice says these words on a device that goes on listening.
    Sounding {
        words: String,
        until: Instant,
    },
    /// The text plays in our voice. Speech that begins before `ends` does not answer it.
    Playing {
        ticket: Ticket,
        ends: Instant,
    },
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub enum DeviceAction {
    Show { text: String, seconds: Option<u32> },
    Buzz { pattern: String },
    Photo,
}

#[derive(Clone, Debug)]
pub enum Say {
    /// Exactly one for each query and interrupt.
    Reply {
        ticket: Ticket,
        turn: String,
        utterance: Utterance,
    },
    /// All of the reply so far.
    Progress {
        turn: String,
        text: String,
    },
    Working {
        detail: Option<String>,
    },
    Idle,
    Push {
        ticket: Ticket,
        id: String,
        kind: ItemKind,
        utterance: Utterance,
    },
    Card {
        ticket: Ticket,
        id: PromptId,
        utterance: Utterance,
        command: String,
        description: String,
        choices: Vec<&'static str>,
    },
    /// Exactly one for each button. `Ok` has the choice.
    ButtonResult {
        id: String,
        result: Result<&'static str, String>,
    },
    CardClosed {
        id: PromptId,
        choice: Option<&'static str>,
    },
    Show {
        text: String,
        seconds: Option<u32>,
    },
    Buzz {
        pattern: String,
    },
    TakePhoto {
        request: String,
        by_tool: bool,
    },
    /// Close the channel.
    Replaced,
    Revoked,
}

impl Say {
    pub fn ticket(&self) -> Option<Ticket> {
        match self {
            Self::Reply { ticket, .. } | Self::Push { ticket, .. } | Self::Card { ticket, .. } => Some(*ticket),
            _ => None,
        }
    }

    pub fn is_prompt(&self) -> bool {
        self.utterance().is_some_and(|utterance| utterance.is_prompt)
    }

    pub fn utterance(&self) -> Option<&Utterance> {
        match self {
            Self::Reply { utterance, .. } | Self::Push { utterance, .. } | Self::Card { utterance, .. } => {
                Some(utterance)
            }
            _ => None,
        }
    }
}

pub enum ConversationEffect {
    Say(ChannelId, Say),
    /// Link this device to the relay as one that gets prompts whole, until [`ConversationEffect::Leave`].
    Join(DeviceId),
    Tell(DeviceId, DeviceEvent),
    Leave(DeviceId),
    /// [`ConversationEvent::Outbox`] follows. The session is the one whose words these are.
    Store(Item, Option<SessionId>),
    Discard(String),
    /// `Ok` has the device's name, and a photo if one was asked for.
    ActionDone {
        id: u64,
        result: Result<(String, Option<PathBuf>), String>,
    },
}
