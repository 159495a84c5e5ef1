//! The follow-ups that wait to be typed into one session, and what its hooks say about when.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use smol::channel::{self, Receiver, Sender};

use super::keyboard::{Keyboard, Obstacle, Target};

const MOST_WAITING: usize = 20;
/// The record may still say "idle" for this long after a hook has told of work.
const RECORD_LAG: Duration = Duration::from_secs(2);

/// Dropping it drops what waits.
#[derive(Default)]
pub struct TypingQueue(Rc<RefCell<Shared>>);

#[derive(Default)]
struct Shared {
    target: Option<Target>,
    /// When last checked, the session could be reached and the settings allowed typing.
    is_usable: bool,
    /// In the order in which they will be typed.
    waiting: Vec<Waiting>,
    /// The one that has the keyboard.
    typing: Option<u64>,
    last_number: u64,
    last_work: Option<Instant>,
    messages_taken: u64,
}

struct Waiting {
    number: u64,
    is_suspended: bool,
    wake: Sender<()>,
}

/// One message's place in the queue, which it leaves when this is dropped.
pub struct Place {
    shared: Rc<RefCell<Shared>>,
    number: u64,
    woken: Receiver<()>,
    pub keyboard: Keyboard,
}

impl Shared {
    fn wake_all(&self) {
        for waiting in &self.waiting {
            let _ = waiting.wake.try_send(());
        }
    }
}

impl TypingQueue {
    pub fn can_type(&self) -> bool {
        let shared = self.0.borrow();
        shared.target.is_some() && shared.is_usable
    }

    /// Says whether it is another than before.
    pub fn set_target(&self, target: Option<Target>) -> bool {
        let is_new = self.0.borrow().target != target;
        if is_new {
            self.change(|shared| (shared.target, shared.is_usable) = (target, true));
        }
        is_new
    }

    /// `None` with no target.
    pub fn join(&self) -> Option<Place> {
        let mut shared = self.0.borrow_mut();
        let keyboard = Keyboard::new(shared.target.clone()?);
        shared.last_number += 1;
        let (number, (wake, woken)) = (shared.last_number, channel::bounded(1));
        let position = shared.waiting.iter().take_while(|it| !it.is_suspended).count();
        shared.waiting.insert(position, Waiting { number, is_suspended: false, wake });
        Some(Place { shared: self.0.clone(), number, woken, keyboard })
    }

    pub fn is_full(&self) -> bool {
        self.0.borrow().waiting.len() >= MOST_WAITING
    }

    /// Holds back all that waits until the user's next message is taken. Text that is sent later goes first.
    pub fn suspend(&self) {
        self.change(|shared| shared.waiting.iter_mut().for_each(|it| it.is_suspended = true));
    }

    /// For a message that is no task notification.
    pub fn note_message_taken(&self) {
        self.change(|shared| {
            shared.messages_taken += 1;
            shared.waiting.iter_mut().for_each(|it| it.is_suspended = false);
        });
    }

    pub fn note_work(&self, at: Instant) {
        self.0.borrow_mut().last_work = Some(at);
    }

    pub fn note_turn_end(&self) {
        self.change(|shared| shared.last_work = None);
    }

    pub fn note_record_changed(&self) {
        self.0.borrow().wake_all();
    }

    fn change(&self, change: impl FnOnce(&mut Shared)) {
        change(&mut self.0.borrow_mut());
        self.0.borrow().wake_all();
    }
}

impl Drop for TypingQueue {
    fn drop(&mut self) {
        self.set_target(None);
    }
}

impl Place {
    /// What the queue and the hooks have against typing this message now.
    pub fn obstacle(&self) -> Option<Obstacle> {
        let shared = self.shared.borrow();
        let is_next = shared.typing.or(shared.waiting.first().map(|it| it.number)) == Some(self.number);
        if self.is_cut_off() {
            Some(Obstacle::Unreachable)
        } else if shared.waiting.iter().any(|it| it.number == self.number && it.is_suspended) {
            Some(Obstacle::Suspended)
        } else if !is_next || shared.last_work.is_some_and(|at| at.elapsed() < RECORD_LAG) {
            Some(Obstacle::Working)
        } else {
            None
        }
    }

    /// The session has ended, moved or been hidden.
    pub fn is_cut_off(&self) -> bool {
        self.shared.borrow().target.as_ref() != Some(&self.keyboard.target)
    }

    /// Call it only with no obstacle.
    pub fn take_keyboard(&self) {
        self.shared.borrow_mut().typing = Some(self.number);
    }

    pub fn release_keyboard(&self) {
        self.shared.borrow_mut().typing.take_if(|number| *number == self.number);
    }

    pub fn note_usable(&self, is_usable: bool) {
        self.shared.borrow_mut().is_usable = is_usable;
    }

    /// A command may start work that no hook tells of.
    pub fn note_work(&self) {
        self.shared.borrow_mut().last_work = Some(Instant::now());
    }

    pub fn messages_taken(&self) -> u64 {
        self.shared.borrow().messages_taken
    }

    pub async fn changed(&self) {
        let _ = self.woken.recv().await;
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.release_keyboard();
        let mut shared = self.shared.borrow_mut();
        shared.waiting.retain(|it| it.number != self.number);
        shared.wake_all();
    }
}
