//! Takes alerts to the push targets. Each has its own queue, and a task only while that holds something.

mod subscriptions;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, Instant};

use clv_core::relay::Event;
use smol::Timer;
use smol::lock::Mutex;
pub use subscriptions::PushRequest;

use super::access::Access;
use super::connections::Connections;
use super::context::{Context, keep};
use super::dispatcher::Dispatcher;
use crate::host::thread;
use crate::push::{self, Message, PushSender, Remedy};
use crate::store::push::{Target, Targets};

const FIRST_RETRY: Duration = Duration::from_secs(2);
const SLOWEST_RETRY: Duration = Duration::from_secs(60);

pub struct Push {
    context: &'static Context,
    dispatcher: &'static Dispatcher,
    access: &'static Access,
    connections: &'static Connections,
    stored: RefCell<Targets>,
    /// By target. A message replaces the one of its kind, so a queue stays short.
    queues: RefCell<HashMap<String, Vec<(Message, Instant)>>>,
    /// When a session was last hidden. A message from before then may quote it.
    blanked_until: Cell<Option<Instant>>,
    /// Requests about subscriptions take turns, as each may write a file.
    turn: Mutex<()>,
    waiting_requests: Cell<usize>,
}

impl Push {
    pub fn new(
        context: &'static Context,
        dispatcher: &'static Dispatcher,
        access: &'static Access,
        connections: &'static Connections,
    ) -> &'static Self {
        let (stored, queues, blanked_until, turn, waiting_requests) = Default::default();
        keep(Self { context, dispatcher, access, connections, stored, queues, blanked_until, turn, waiting_requests })
    }

    /// A file that cannot be read silences alerts, and nothing else.
    pub fn reload(&self) {
        let stored = Targets::current(&self.context.folders).inspect_err(|error| log::warn!("{error}"));
        let mut stored = stored.unwrap_or_default();
        stored
            .targets
            .retain(|target| !self.access.admissions().barred.iter().any(|it| target.belongs_to(it.as_str())));
        let event = Event::Pushing(stored.pushing(), stored.working_routes());
        self.stored.replace(stored);
        self.dispatcher.feed(event);
    }

    pub fn targets(&self) -> Vec<Target> {
        self.stored.borrow().targets.clone()
    }

    pub fn send_to_all(&'static self, message: &Message) {
        for target in self.targets() {
            self.send_to(&target, message.clone());
        }
    }

    pub fn send_to(&'static self, target: &Target, message: Message) {
        let mut queues = self.queues.borrow_mut();
        let queue = queues.entry(target.id.clone()).or_insert_with(|| {
            self.context.spawn(self.empty_queue(target.id.clone()));
            Vec::new()
        });
        queue.retain(|(queued, _)| queued.kind() != message.kind());
        queue.push((message, Instant::now()));
    }

    /// Takes every session's words out of what is queued.
    pub fn blank_queued(&self) {
        self.blanked_until.set(Some(Instant::now()));
    }

    async fn empty_queue(&'static self, id: String) {
        let mut retry = FIRST_RETRY;
        while let Some((target, message, made)) = self.next_push(&id) {
            let sender = PushSender { folders: self.context.folders.clone(), config: self.context.config.clone() };
            let (name, sent) = (target.name.clone(), message.clone());
            let outcome = thread::run(move || sender.deliver(&target, &sent)).await;
            self.reload();
            let Err(failure) = outcome else {
                retry = FIRST_RETRY;
                continue;
            };
            let is_clearing = matches!(message, Message::Clear);
            log::warn!("cannot {} {name}: {failure}", if is_clearing { "clear an alert on" } else { "alert" });
            let wait = match failure.remedy {
                Remedy::None | Remedy::Forget => continue,
                Remedy::Retry => retry,
                Remedy::Wait(asked) => asked.max(retry),
            };
            self.put_back(&id, message, made);
            retry = SLOWEST_RETRY.min(retry * 2);
            Timer::after(wait).await;
        }
        self.queues.borrow_mut().remove(&id);
    }

    fn next_push(&self, id: &str) -> Option<(Target, Message, Instant)> {
        let (stored, mut queues) = (self.stored.borrow(), self.queues.borrow_mut());
        let (target, queue) = stored.find(id).zip(queues.get_mut(id))?;
        queue.retain(|(_, made)| made.elapsed() < push::LIFE);
        let (message, made) = (!queue.is_empty()).then(|| queue.remove(0))?;
        let message = match message {
            Message::Show(notification) if Some(made) <= self.blanked_until.get() => {
                Message::Show(notification.gist_only())
            }
            message => message,
        };
        Some((target.clone(), message, made))
    }

    /// Unless a newer one of its kind has come meanwhile.
    fn put_back(&self, id: &str, message: Message, made: Instant) {
        if let Some(queue) = self.queues.borrow_mut().get_mut(id)
            && queue.iter().all(|(queued, _)| queued.kind() != message.kind())
        {
            queue.push((message, made));
        }
    }
}
