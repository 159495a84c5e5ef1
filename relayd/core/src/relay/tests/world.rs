//! Scripted hooks and glasses around a relay. It checks the promises after every event.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::samples::{GLASSES, READING_TIME, prompt, question, run};
use crate::present::{Ask, Grant, Lasting};
use crate::relay::*;

pub const DEVICES: [&str; 3] = ["d0", "d1", "d2"];
pub const HIDDEN: Dialog = Dialog::Hidden { watched: true };
pub const MOMENT: Duration = Duration::from_millis(1);

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Unheard,
    Held,
    Passed,
    Decided(Decision),
}

pub struct Hook {
    pub fate: Fate,
    pub session: SessionId,
    /// Each occurs in this prompt alone.
    words: Vec<String>,
    rule: Option<String>,
}

/// As the Rokid app: a card for each session, kept across reconnects.
#[derive(Default)]
pub struct Glasses {
    pub link: Option<LinkId>,
    pub cards: BTreeMap<SessionId, Card>,
    sessions: Vec<SessionId>,
    first_shown: BTreeMap<String, Instant>,
    read: BTreeSet<String>,
    /// Its last two presses that reached the relay, the latest first.
    presses: [Option<(Card, Button, Instant)>; 2],
    seqs: Vec<u64>,
}

/// A device that gets prompts whole, and resumes where it was.
#[derive(Default)]
pub struct Phone {
    pub link: Option<LinkId>,
    pub prompts: BTreeSet<PromptId>,
    pub seqs: Vec<u64>,
    pub refusal: Option<String>,
}

pub struct World {
    relay: Relay,
    pub now: Instant,
    pub hooks: BTreeMap<PromptId, Hook>,
    pub glasses: [Glasses; 3],
    /// Connects as the first device.
    pub phone: Phone,
    pub states: BTreeMap<SessionId, State>,
    pub rung: Vec<Notification>,
    /// A notification says that something waits.
    pub shows_alert: bool,
    /// A key press that the relay learns of only by a sample.
    pub unseen_input: Option<Instant>,
    pub samples: usize,
    owes_sample: bool,
    looked: Option<(LinkId, Instant)>,
    paired: usize,
    links_made: u64,
    /// With the device that each belongs to.
    dead_links: BTreeMap<LinkId, usize>,
}

impl World {
    pub fn new() -> Self {
        let (relay, hooks, glasses, phone, states, dead_links) = Default::default();
        let (rung, shows_alert, unseen_input, samples, owes_sample, looked) = Default::default();
        let mut world = Self {
            relay,
            now: Instant::now(),
            hooks,
            glasses,
            phone,
            states,
            rung,
            shows_alert,
            unseen_input,
            samples,
            owes_sample,
            looked,
            paired: 0,
            links_made: 0,
            dead_links,
        };
        world.pair(DEVICES.len());
        world
    }

    /// Leaves the first `count` devices paired.
    pub fn pair(&mut self, count: usize) {
        self.paired = count;
        self.phone.link.take_if(|_| count == 0);
        self.glasses[count..].fill_with(Glasses::default);
        self.feed(Event::Paired(DEVICES[..count].iter().map(|&id| id.into()).collect()));
    }

    pub fn join(&mut self, device: usize) {
        self.leave(device);
        self.links_made += 1;
        let link = LinkId(self.links_made);
        self.glasses[device].link = (device < self.paired).then_some(link);
        self.feed(Event::Device(
            link,
            DeviceEvent::JoinedPaged { device: DEVICES[device].into(), screen: GLASSES, has_past: false },
        ));
    }

    /// Its connection dies unnoticed: what the relay sends there is lost.
    pub fn lose_signal(&mut self, device: usize) {
        self.dead_links.extend(self.glasses[device].link.take().map(|link| (link, device)));
    }

    pub fn leave(&mut self, device: usize) {
        for (link, _) in self.dead_links.clone().into_iter().filter(|(_, owner)| *owner == device) {
            self.feed(Event::Device(link, DeviceEvent::Left));
            self.dead_links.remove(&link);
        }
        if let Some(link) = self.glasses[device].link.take() {
            self.feed(Event::Device(link, DeviceEvent::Left));
        }
    }

    pub fn toggle_phone(&mut self) {
        if let Some(link) = self.phone.link.take() {
            return self.feed(Event::Device(link, DeviceEvent::Left));
        }
        self.links_made += 1;
        let (link, resume_after) = (LinkId(self.links_made), self.phone.seqs.last().copied());
        self.phone.link = (self.paired > 0).then_some(link);
        self.feed(Event::Device(link, DeviceEvent::JoinedScrolling { device: DEVICES[0].into(), resume_after }));
    }

    pub fn look(&mut self, is_in_view: bool) {
        let Some(link) = self.phone.link else { return };
        self.looked = is_in_view.then_some((link, self.now));
        self.feed(Event::Device(link, DeviceEvent::InView(is_in_view)));
    }

    pub fn answer(&mut self, prompt: &PromptId, answer: Answer) {
        let Some((link, hook)) = self.phone.link.zip(self.hooks.get(prompt)) else { return };
        let (may_always, is_denial) = (hook.rule.is_some(), matches!(answer, Answer::Deny { .. }));
        let answered = DeviceEvent::Answered { session: hook.session.to_string(), prompt: prompt.to_string(), answer };
        for effect in self.relay.handle(Event::Device(link, answered), self.now) {
            if let Effect::Decide { prompt: decided, decision, device } = effect {
                assert_eq!(*device, *DEVICES[0]);
                assert!(decided.id == *prompt && self.phone.prompts.contains(prompt));
                assert!(decision.is_denial() == is_denial && (decision != Decision::Always || may_always));
                self.settle(prompt, Fate::Decided(decision));
            } else {
                self.apply(effect);
            }
        }
        self.finish_event();
    }

    pub fn session(&mut self, session: &str, event: SessionEvent) {
        self.feed(Event::Session(session.into(), event));
    }

    pub fn start(&mut self, session: &str) {
        self.session(session, SessionEvent::Described(super::samples::description("", "")));
    }

    pub fn ask(
        &mut self,
        session: &str,
        agent: Option<&str>,
        dialog: Dialog,
        length: usize,
        rule_length: usize,
    ) -> PromptId {
        let number = self.hooks.len();
        let id = PromptId::from(format!("p{number}"));
        let words: Vec<_> = (0..length).map(|word| format!("w{number}x{word}")).collect();
        let rule = (rule_length > 0).then(|| format!("r{number}"));
        let always = rule.iter().map(|rule| Grant::Rule("pad ".repeat(rule_length) + rule, Lasting::Project)).collect();
        let ask = run(&words.join(" "), always);
        self.hooks.insert(id.clone(), Hook { fate: Fate::Unheard, session: session.into(), words, rule });

        self.start(session);
        let asker = Asker { agent: agent.map(Into::into), call: Some(id.clone()) };
        self.feed(Event::Asked(Box::new(Prompt {
            id: id.clone(),
            session: session.into(),
            asker,
            dialog,
            ..prompt(ask)
        })));
        assert_ne!(self.fate(&id), Fate::Unheard);
        id
    }

    /// A question with one option, in a dialog that is shown.
    pub fn ask_question(&mut self) -> PromptId {
        let asked = prompt(Ask::Questions(vec![question("Drink?", false, &["Tea"])]));
        let (id, session) = (asked.id.clone(), asked.session.clone());
        self.start(&session);
        self.hooks.insert(id.clone(), Hook { fate: Fate::Unheard, session, words: Vec::new(), rule: None });
        self.feed(Event::Asked(Box::new(asked)));
        id
    }

    pub fn fate(&self, prompt: &PromptId) -> Fate {
        self.hooks[prompt].fate.clone()
    }

    pub fn card(&self, device: usize) -> Option<Card> {
        self.glasses[device].cards.values().next().cloned()
    }

    /// Presses on any card that was ever seen, as an answer may be long on its way.
    pub fn press(&mut self, device: usize, card: &Card, button: Button) {
        let glasses = &mut self.glasses[device];
        if glasses.cards.get(&card.session).is_some_and(|shown| shown.id == card.id) {
            glasses.cards.remove(&card.session);
        }
        let Some(link) = glasses.link else { return };
        glasses.presses = [Some((card.clone(), button, self.now)), glasses.presses[0].take()];
        let pressed = DeviceEvent::Pressed { session: card.session.to_string(), card: card.id.to_string(), button };
        self.feed(Event::Device(link, pressed));
    }

    pub fn wait(&mut self, time: Duration) {
        let end = self.now + time;
        while let Some(deadline) = self.relay.next_deadline(self.now).filter(|&deadline| deadline <= end) {
            assert!(deadline > self.now, "a deadline that has passed would spin the daemon");
            self.now = deadline;
            self.feed(Event::Tick);
        }
        self.now = end;
    }

    pub fn is_quiet(&self) -> bool {
        self.relay.next_deadline(self.now).is_none()
    }

    pub fn feed(&mut self, event: Event) {
        for effect in self.relay.handle(event, self.now) {
            self.apply(effect);
        }
        self.finish_event();
    }

    fn finish_event(&mut self) {
        self.check_cards();
        if std::mem::take(&mut self.owes_sample) {
            self.samples += 1;
            if let Some(at) = self.unseen_input.take() {
                self.feed(Event::MachineInput(at));
            }
            self.feed(Event::PresenceSampled);
        }
        let waits = |it: &SessionView| matches!(it.status.state, State::Waiting | State::NeedsTerminal);
        assert!(!self.shows_alert || self.relay.sessions().iter().any(waits), "an alert outlived its cause");
    }

    fn ring(&mut self, notification: Notification) {
        let is_looking = |(link, at)| self.phone.link == Some(link) && self.now < at + Duration::from_secs(30);
        assert!(!self.relay.is_user_at_desk(self.now) && self.unseen_input.is_none(), "it rang at the desk");
        assert!(!self.looked.is_some_and(is_looking), "it rang with the app in view");
        if let Some(hook) = notification.prompt.as_deref().map(|id| &self.hooks[id]) {
            assert_eq!(hook.fate, Fate::Held, "it rang for a closed prompt");
            assert!(!notification.is_whole || notification.body == format!("Bash: {}", hook.words.join(" ")));
        }
        self.shows_alert |= notification.kind == Kind::Waiting;
        self.rung.push(notification);
    }

    fn apply(&mut self, effect: Effect) {
        match effect {
            Effect::Decide { prompt, decision, device } => {
                self.check_press(DEVICES.iter().position(|it| **it == *device).unwrap(), &prompt.id, &decision);
                self.settle(&prompt.id, Fate::Decided(decision));
            }
            Effect::Hold(prompt) => {
                assert_eq!(self.fate(&prompt.id), Fate::Unheard);
                assert!(self.paired > 0, "it was held with no device paired");
                self.hooks.get_mut(&prompt.id).unwrap().fate = Fate::Held;
            }
            Effect::FollowUp(_) | Effect::Stop { .. } => panic!("nobody sent a follow-up"),
            Effect::SamplePresence => assert!(!std::mem::replace(&mut self.owes_sample, true)),
            Effect::Alert(notification) => self.ring(notification),
            Effect::ClearAlert => assert!(std::mem::take(&mut self.shows_alert), "there was nothing to clear"),
            Effect::Record { .. } | Effect::RecordOverruled(_) | Effect::Named(..) | Effect::ProblemsChanged => {}
            Effect::Pass(prompt) => self.settle(&prompt, Fate::Passed),
            Effect::Send(link, _) if self.dead_links.contains_key(&link) => {}
            Effect::Send(link, update) if self.phone.link == Some(link) => match update {
                Update::Welcome { resumed, prompts } => {
                    self.phone.prompts.retain(|id| prompts.contains(id));
                    self.phone.seqs.retain(|_| resumed);
                }
                Update::Opened { prompt, .. } => self.phone.prompts.extend(prompt.upgrade().map(|it| it.id.clone())),
                Update::Closed { prompt, .. } => drop(self.phone.prompts.remove(&prompt)),
                Update::Answered { refusal, .. } => self.phone.refusal = refusal,
                Update::Entry(numbered) | Update::Recalled(numbered) => note_seq(&mut self.phone.seqs, &numbered),
                Update::Sessions(_)
                | Update::Status(..)
                | Update::Conditions(_)
                | Update::Facts(..)
                | Update::Recent(_)
                | Update::PushState { .. } => {}
                Update::Card(_) | Update::CardGone { .. } => panic!("the phone got a card"),
            },
            Effect::Send(link, update) => {
                let glasses = self.glasses.iter_mut().find(|glasses| glasses.link == Some(link));
                let glasses = glasses.expect("an update went to a link that has left or was never let in");
                match update {
                    Update::Sessions(list) => {
                        glasses.sessions = list.iter().map(|session| session.id.clone()).collect();
                        glasses.cards.retain(|session, _| glasses.sessions.contains(session));
                    }
                    Update::Card(card) => {
                        assert!(glasses.sessions.contains(&card.session), "a card came before its session");
                        glasses.first_shown.entry(card.id.to_string()).or_insert(self.now);
                        glasses.read.extend(card.text.split_whitespace().map(str::to_owned));
                        glasses.cards.insert(card.session.clone(), card);
                    }
                    Update::CardGone { session, id } => {
                        glasses.cards.retain(|_, card| card.session != session || card.id != id)
                    }
                    Update::Status(session, status) => drop(self.states.insert(session, status.state)),
                    Update::Entry(numbered) | Update::Recalled(numbered) => note_seq(&mut glasses.seqs, &numbered),
                    _ => panic!("the glasses got a whole prompt"),
                }
            }
        }
    }

    fn settle(&mut self, prompt: &PromptId, fate: Fate) {
        let before = std::mem::replace(&mut self.hooks.get_mut(prompt).unwrap().fate, fate.clone());
        assert!(before == Fate::Held || (before, fate) == (Fate::Unheard, Fate::Passed), "a hook was ended twice");
    }

    fn check_press(&self, device: usize, prompt: &PromptId, decision: &Decision) {
        let (glasses, hook) = (&self.glasses[device], &self.hooks[prompt]);
        let [Some((card, button, at)), before] = &glasses.presses else { panic!("the relay decided by itself") };
        assert_eq!(card.id.split('.').next(), Some(&**prompt), "an answer decided another prompt");
        assert_eq!(decision.is_denial(), *button == Button::Deny);
        assert!(glasses.first_shown[&*card.id] + READING_TIME <= *at, "an answer came too soon to count");
        if decision.is_denial() {
            assert_eq!(*at, self.now);
        } else {
            assert_eq!(*at + READING_TIME, self.now, "an allow had no quiet after it");
            assert!(before.as_ref().is_none_or(|it| it.2 + READING_TIME <= *at), "an allow had no quiet before it");
            assert!(hook.words.iter().all(|word| glasses.read.contains(word)), "allowed what was not shown");
        }
        if *decision == Decision::Always {
            assert!(glasses.read.contains(hook.rule.as_ref().unwrap()), "added a rule that was not shown");
        }
    }

    fn check_cards(&self) {
        let held = self.hooks.iter().filter(|(_, hook)| hook.fate == Fate::Held).map(|(id, _)| id);
        assert_eq!(held.clone().count(), self.relay.prompts().count());
        assert!(self.phone.link.is_none() || held.eq(&self.phone.prompts), "the phone's prompts are not the open ones");
        for glasses in self.glasses.iter().filter(|glasses| glasses.link.is_some()) {
            assert!(glasses.cards.len() <= 1, "several cards at once");
            for card in glasses.cards.values().filter(|card| !card.id.starts_with("notice")) {
                assert_eq!(
                    self.fate(&card.id.split('.').next().unwrap().into()),
                    Fate::Held,
                    "a card outlived its prompt"
                );
            }
        }
    }
}

fn note_seq(seqs: &mut Vec<u64>, numbered: &Numbered) {
    assert!(seqs.last() < Some(&numbered.seq), "an entry came twice, or out of order");
    seqs.push(numbered.seq);
}
