//! A real relay, scripted sessions and devices around the conversation. It checks the promises as they go.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use crate::conversation::outbox::{Item, ItemKind};
use crate::conversation::*;
use crate::present::spoken::{Medium, Room};
use crate::present::{Ask, Grant, Lasting};
use crate::relay::tests::samples::{AGENTS, description, prompt, question, run};
use crate::relay::{self, Decision, Delivery, DeviceEvent, Dialog, Entry, LinkId, Prompt, Relay, SessionEvent, Update};

pub const DEVICES: [&str; 2] = ["d0", "d1"];
pub const SOCKET: Abilities =
    Abilities { is_lasting: true, patience: Some(Duration::from_secs(170)), ..Abilities::BRIEF };

pub struct Wire {
    device: usize,
    abilities: Abilities,
    /// Not yet written.
    queued: VecDeque<Say>,
    /// Written, and not yet reported so.
    unreported: Vec<Ticket>,
    /// The turns that wait for their reply.
    pub turns: BTreeSet<String>,
}

#[derive(Default)]
struct Wearer {
    /// What their device last put before them, and when. Screens are cut as a device would cut them.
    last: Option<(String, Instant)>,
    /// Stands for that, while it may yet be acknowledged.
    ticket: Option<Ticket>,
    /// When the device last said that it was there. The window closes a minute after this.
    confirmed: Option<Instant>,
    /// Each card's id and choice, with its text.
    buttons: BTreeMap<(String, &'static str), String>,
}

pub struct World {
    conversations: Conversations,
    relay: Relay,
    pub now: Now,
    /// The other machine that asks from now on.
    pub host: Option<&'static str>,
    /// The subagent that asks from now on. Its dialog is hidden.
    pub agent: Option<&'static str>,
    pub wires: BTreeMap<ChannelId, Wire>,
    wearers: [Wearer; 2],
    links: BTreeMap<LinkId, relay::DeviceId>,
    updates: VecDeque<(LinkId, Update)>,
    /// Each one's command, which occurs nowhere else. A question has none.
    pub open_prompts: BTreeMap<String, String>,
    pub decisions: Vec<Decision>,
    pub follow_ups: VecDeque<relay::FollowUp>,
    pub disk: Vec<Item>,
    /// Every text that was written to a device.
    pub written: Vec<String>,
    /// The same with all that is not text.
    pub said: Vec<Say>,
    /// The button that is being pressed.
    pressed: Option<(String, &'static str)>,
    made: u64,
}

/// With the first device connected.
pub fn connected(abilities: Abilities) -> (World, ChannelId) {
    let mut world = World::new();
    let channel = world.connect(0, abilities);
    (world, channel)
}

impl World {
    pub fn new() -> Self {
        let conversations = Conversations::new(AGENTS);
        let (relay, wires, wearers, links, updates) = Default::default();
        let (open_prompts, decisions, follow_ups, disk, written, said) = Default::default();
        let now = Now { instant: Instant::now(), time: jiff::Timestamp::constant(1_800_000_000, 0) };
        #[rustfmt::skip]
        let mut world = Self {
            conversations, relay, now, wires, wearers, links, updates, open_prompts, decisions, follow_ups, disk, written,
            said, host: None, agent: None, pressed: None, made: 0,
        };
        world.feed(relay::Event::Paired(DEVICES.map(Into::into).into()));
        world.start("app");
        world
    }

    pub fn start(&mut self, name: &str) {
        self.session(name, SessionEvent::Described(description(name, name)));
    }

    pub fn session(&mut self, name: &str, event: SessionEvent) {
        self.feed(relay::Event::Session(name.into(), event));
        self.converse(ConversationEvent::Tick);
    }

    /// Opens a prompt for a command of at least that length, and returns its id.
    pub fn ask(&mut self, session: &str, length: usize) -> String {
        let id = self.name("p");
        let command = format!("{id}x{}x{id}", "y".repeat(length));
        let always = vec![Grant::Rule(format!("rule-{id}."), Lasting::Project)];
        self.open(&id, session, run(&command, always), command);
        id
    }

    /// Opens a prompt with these questions, each of which takes one of its two options.
    pub fn ask_questions(&mut self, questions: &[(&str, [&str; 2])]) {
        let questions = questions.iter().map(|(text, labels)| question(text, false, labels)).collect();
        let id = self.name("p");
        self.open(&id, "app", Ask::Questions(questions), String::new());
    }

    fn open(&mut self, id: &str, session: &str, ask: Ask, command: String) {
        self.open_prompts.insert(id.into(), command);
        self.feed(relay::Event::Asked(Box::new(Prompt {
            id: id.into(),
            session: session.into(),
            asker: relay::Asker { agent: self.agent.map(Into::into), call: None },
            dialog: self.agent.map_or(Dialog::Shown, |_| Dialog::Hidden { watched: true }),
            host: self.host.map(Into::into),
            ..prompt(ask)
        })));
        self.converse(ConversationEvent::Tick);
    }

    /// The agent shows a text of its own.
    pub fn show(&mut self, text: &str) {
        let action = DeviceAction::Show { text: text.into(), seconds: None };
        self.converse(ConversationEvent::DeviceAction { id: 0, action });
    }

    pub fn withdraw(&mut self, prompt: &str) {
        self.feed(relay::Event::HookGone(prompt.into()));
        self.converse(ConversationEvent::Tick);
    }

    /// The session deals with the oldest follow-up. Returns its answer, if it gave one.
    pub fn take_follow_up(&mut self, status: Delivery) -> Option<String> {
        let relay::FollowUp { session, device, id, text, .. } = self.follow_ups.pop_front()?;
        let (answer, receipt) = (self.name("answer"), status.because("It failed."));
        let turn = [Entry::User { message: 0, text }, Entry::Text { message: self.made, text: answer.clone() }];
        let turn = turn.into_iter().chain([Entry::TurnEnd { interrupted: false }]);
        for entry in
            [Entry::Receipt { device, id, receipt }].into_iter().chain(turn.filter(|_| status == Delivery::Delivered))
        {
            self.session(&session, SessionEvent::Entry(entry));
        }
        (status == Delivery::Delivered).then_some(answer)
    }

    /// As `clv notify` does.
    pub fn notify(&mut self, delay: Duration) -> String {
        let (id, due) = (self.name("note"), self.now.time + delay);
        self.disk.push(Item {
            id: id.clone(),
            device: None,
            kind: ItemKind::Reminder,
            text: id.clone(),
            due,
            source: None,
        });
        self.converse(ConversationEvent::Outbox(self.disk.clone()));
        id
    }

    pub fn wait(&mut self, time: Duration) {
        self.now = Now { instant: self.now.instant + time, time: self.now.time + time };
        self.converse(ConversationEvent::Tick);
        assert!(self.next_deadline().is_none_or(|deadline| deadline > self.now.instant));
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.conversations.next_deadline()
    }

    pub fn connect(&mut self, device: usize, abilities: Abilities) -> ChannelId {
        self.made += 1;
        let (channel, (queued, unreported, turns)) = (ChannelId(self.made), Default::default());
        self.wires.insert(channel, Wire { device, abilities, queued, unreported, turns });
        self.converse(ConversationEvent::Opened {
            channel,
            device: DEVICES[device].into(),
            name: DEVICES[device].into(),
        });
        self.converse(ConversationEvent::Heard(channel, Heard::Ready(abilities)));
        channel
    }

    pub fn disconnect(&mut self, channel: ChannelId) {
        self.wires.remove(&channel);
        self.converse(ConversationEvent::Closed(channel));
    }

    pub fn say(&mut self, channel: ChannelId, text: &str) {
        self.speak(channel, text, None);
    }

    /// `began` is for a recording.
    pub fn speak(&mut self, channel: ChannelId, text: &str, began: Option<Instant>) {
        let turn = self.name("t");
        self.wires.get_mut(&channel).unwrap().turns.insert(turn.clone());
        self.converse(ConversationEvent::Heard(channel, Heard::Query { turn, text: text.into(), photo: None, began }));
    }

    /// One call from an open microphone. Returns the response's texts, but for the echo of the wearer's own words.
    pub fn overhear(&mut self, pieces: &[TranscriptPiece]) -> Vec<String> {
        let channel =
            self.connect(0, Abilities { medium: Some(Medium::screen(170)), takes_pushes: false, ..Abilities::BRIEF });
        self.converse(ConversationEvent::Heard(channel, Heard::Overheard(pieces.into(), Listening::default())));
        let wire = self.wires.get_mut(&channel).unwrap();
        wire.turns.insert(String::new());
        wire.queued.retain(|say| !matches!(say, Say::Show { .. }));
        let texts = self.listen(channel);
        self.disconnect(channel);
        texts
    }

    pub fn press(&mut self, channel: ChannelId, prompt: &str, choice: &'static str) {
        self.pressed = Some((prompt.into(), choice));
        self.converse(ConversationEvent::Heard(
            channel,
            Heard::Button { prompt: prompt.into(), choice: choice.into() },
        ));
        self.pressed = None;
    }

    /// Writes the next thing that is queued, and says whether there was one. A request's response is reported at once.
    pub fn write(&mut self, channel: ChannelId) -> bool {
        let Some(wire) = self.wires.get_mut(&channel) else { return false };
        let Some(say) = wire.queued.pop_front() else { return false };
        let Some(say) = self.conversations.at_its_turn(channel, say) else { return true };
        self.said.push(say.clone());
        let wearer = &mut self.wearers[wire.device];
        let (text, ticket) = match &say {
            Say::Reply { ticket, utterance, .. }
            | Say::Push { ticket, utterance, .. }
            | Say::Card { ticket, utterance, .. } => (&utterance.text, Some(*ticket)),
            Say::Show { text, .. } | Say::Progress { text, .. } => (text, None),
            _ => return true,
        };
        if let Some((_, command)) = text.split_once("wants to run: ") {
            assert!(self.open_prompts.contains_key(command.split('x').next().unwrap()), "asked when closed: {text}");
        }
        let room = match wire.abilities.medium.and_then(|it| it.screen) {
            Some(Room::Characters(room)) => room,
            _ => usize::MAX,
        };
        let shown: String = text.chars().take(room).collect();
        match &say {
            Say::Reply { turn, .. } => assert!(wire.turns.remove(turn), "a second reply: {say:?}"),
            Say::Card { id, choices, .. } => {
                wearer.buttons.extend(choices.iter().map(|&choice| ((id.to_string(), choice), shown.clone())));
            }
            _ => {}
        }
        (wearer.last, wearer.ticket, wearer.confirmed) = (Some((shown, self.now.instant)), ticket, None);
        self.written.push(text.clone());
        wire.unreported.extend(ticket);
        if !wire.abilities.is_lasting || !matches!(say, Say::Push { .. }) {
            self.report(channel, ticket.into_iter().collect());
        }
        true
    }

    pub fn next_ticket(&self, channel: ChannelId) -> Option<Ticket> {
        self.wires[&channel].queued.iter().find_map(Say::ticket)
    }

    /// Writes the next push, as speech of that length.
    pub fn play(&mut self, channel: ChannelId, length: Duration) {
        self.write(channel);
        let (wire, ends) = (self.wires.get_mut(&channel).unwrap(), self.now.instant + length);
        let ticket = wire.unreported.pop().unwrap();
        self.wearers[wire.device].confirmed = Some(ends);
        self.converse(ConversationEvent::Heard(channel, Heard::Playing { ticket, ends }));
    }

    /// Acknowledges the pushes that were written.
    pub fn acknowledge(&mut self, channel: ChannelId) {
        self.report(channel, self.wires.get(&channel).map(|wire| wire.unreported.clone()).unwrap_or_default());
    }

    fn report(&mut self, channel: ChannelId, tickets: Vec<Ticket>) {
        for wearer in self.wearers.iter_mut().filter(|it| it.ticket.is_some_and(|last| tickets.contains(&last))) {
            wearer.confirmed = Some(self.now.instant);
        }
        if let Some(wire) = self.wires.get_mut(&channel) {
            wire.unreported.retain(|it| !tickets.contains(it));
        }
        for ticket in tickets {
            self.converse(ConversationEvent::Heard(channel, Heard::Delivered(ticket)));
        }
    }

    /// Delivers all that is queued, and returns its texts.
    pub fn listen(&mut self, channel: ChannelId) -> Vec<String> {
        let before = self.written.len();
        while self.write(channel) {
            self.acknowledge(channel);
        }
        self.written[before..].to_vec()
    }

    /// As the daemon does.
    pub fn converse(&mut self, event: ConversationEvent) {
        self.take_updates();
        self.step(event);
        self.take_updates();
        let effects = self.conversations.ask_what_is_open();
        for effect in effects {
            self.carry_out(effect);
        }
    }

    fn take_updates(&mut self) {
        while let Some((link, update)) = self.updates.pop_front() {
            if let Some(device) = self.links.get(&link) {
                self.step(ConversationEvent::Update(device.clone(), update));
            }
        }
    }

    fn step(&mut self, event: ConversationEvent) {
        let effects = self.conversations.handle(event, self.now);
        let has_stored = effects.iter().any(|effect| matches!(effect, ConversationEffect::Store(..)));
        for effect in effects {
            self.carry_out(effect);
        }
        if has_stored {
            self.step(ConversationEvent::Outbox(self.disk.clone()));
        }
    }

    fn carry_out(&mut self, effect: ConversationEffect) {
        match effect {
            ConversationEffect::Say(channel, Say::Replaced) => _ = self.wires.remove(&channel),
            ConversationEffect::Say(channel, say) => {
                if let Some(wire) = self.wires.get_mut(&channel) {
                    wire.queued.push_back(say);
                }
            }
            ConversationEffect::Join(device) => {
                self.made += 1;
                self.links.insert(LinkId(self.made), device.clone());
                self.tell(&device.clone(), DeviceEvent::JoinedScrolling { device, resume_after: None });
            }
            ConversationEffect::Tell(device, event) => self.tell(&device, event),
            ConversationEffect::Leave(device) => {
                self.tell(&device, DeviceEvent::Left);
                self.links.retain(|_, linked| *linked != device);
            }
            ConversationEffect::Store(item, _) => self.disk.push(item),
            ConversationEffect::Discard(id) => {
                let item = self.disk.extract_if(.., |item| item.id == id).next().unwrap();
                let has_it = |text: &String| *text == item.text || text.split("\n\n").any(|part| part == item.text);
                assert!(self.written.iter().any(has_it), "lost: {item:?}");
            }
            ConversationEffect::ActionDone { .. } => {}
        }
    }

    fn tell(&mut self, device: &str, event: DeviceEvent) {
        let (&link, _) = self.links.iter().find(|(_, linked)| ***linked == *device).unwrap();
        self.feed(relay::Event::Device(link, event));
    }

    fn feed(&mut self, event: relay::Event) {
        for effect in self.relay.handle(event, self.now.instant) {
            match effect {
                relay::Effect::Send(link, update) => self.updates.push_back((link, update)),
                relay::Effect::FollowUp(follow_up) => self.follow_ups.push_back(follow_up),
                relay::Effect::Pass(prompt) => _ = self.open_prompts.remove(&*prompt),
                relay::Effect::Decide { prompt, decision, device } => self.judge(&prompt.id, decision, &device),
                _ => {}
            }
        }
    }

    /// Allow only what was shown.
    fn judge(&mut self, prompt: &str, decision: Decision, device: &str) {
        let command = self.open_prompts.remove(prompt).unwrap();
        if matches!(decision, Decision::Answers(_) | Decision::Deny { stop: true, .. }) {
            return self.decisions.push(decision);
        }
        let wearer = &self.wearers[DEVICES.iter().position(|it| *it == device).unwrap()];
        let shown = match &self.pressed {
            Some(button) => wearer.buttons.get(button).expect("that button was never offered"),
            None => {
                let (text, at) = wearer.last.as_ref().unwrap();
                let age = self.now.instant - *at;
                assert!(
                    text.contains(&format!("run: {prompt}x")) && age >= Duration::from_secs(1),
                    "{text}, {age:?} ago"
                );
                let age = self.now.instant - wearer.confirmed.unwrap();
                assert!(age <= Duration::from_secs(60) && decision != Decision::Always, "{decision:?}, {age:?} later");
                text
            }
        };
        assert!(decision.is_denial() || shown.contains(&command), "{prompt} was allowed on {shown}");
        assert!(decision != Decision::Always || shown.contains(&format!("rule-{prompt}.")), "always, on {shown}");
        self.decisions.push(decision);
    }

    fn name(&mut self, kind: &str) -> String {
        self.made += 1;
        format!("{kind}{}", self.made)
    }
}
