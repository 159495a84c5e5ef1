//! Takes alerts to the push targets. Each has its own queue, and a task only while that holds something.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use smol::Timer;

use super::Daemon;
use crate::host::thread;
use crate::push::{self, Message, PushSender, Remedy};
use crate::store::push::{Target, Targets};
use clv_core::relay::Event;

const FIRST_RETRY: Duration = Duration::from_secs(2);
const SLOWEST_RETRY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Pushes {
    pub stored: Targets,
    /// By target. A message replaces the one of its kind, so a queue stays short.
    queues: HashMap<String, Vec<(Message, Instant)>>,
    /// When a session was last hidden. A message from before then may quote it.
    blanked_until: Option<Instant>,
}

impl Daemon {
    /// A file that cannot be read silences alerts, and nothing else.
    pub(super) fn reload_push_targets(&'static self) {
        let mut stored = Targets::current(&self.folders).inspect_err(|error| log::warn!("{error}")).unwrap_or_default();
        let is_barred = |target: &Target| self.links.borrow().barred.iter().any(|it| target.belongs_to(it.as_str()));
        stored.targets.retain(|target| !is_barred(target));
        let pushing = stored.pushing();
        self.pushes.borrow_mut().stored = stored;
        self.feed(Event::Pushing(pushing));
    }

    pub(super) fn push_to_all(&'static self, message: &Message) {
        let targets = self.pushes.borrow().stored.targets.clone();
        targets.iter().for_each(|target| self.push_to(target, message.clone()));
    }

    pub(super) fn push_to(&'static self, target: &Target, message: Message) {
        let queues = &mut self.pushes.borrow_mut().queues;
        let queue = queues.entry(target.id.clone()).or_insert_with(|| {
            self.spawn(self.empty_queue(target.id.clone()));
            Vec::new()
        });
        queue.retain(|(queued, _)| queued.kind() != message.kind());
        queue.push((message, Instant::now()));
    }

    pub(super) fn blank_queued_pushes(&self) {
        self.pushes.borrow_mut().blanked_until = Some(Instant::now());
    }

    async fn empty_queue(&'static self, id: String) {
        let mut retry = FIRST_RETRY;
        while let Some((target, message, made)) = self.next_push(&id) {
            let courier = PushSender { folders: self.folders.clone(), config: self.config.clone() };
            let (name, sent) = (target.name.clone(), message.clone());
            let outcome = thread::run(move || courier.deliver(&target, &sent)).await;
            self.reload_push_targets();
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
        self.pushes.borrow_mut().queues.remove(&id);
    }

    fn next_push(&self, id: &str) -> Option<(Target, Message, Instant)> {
        let Pushes { stored, queues, blanked_until } = &mut *self.pushes.borrow_mut();
        let (target, queue) = stored.find(id).zip(queues.get_mut(id))?;
        queue.retain(|(_, made)| made.elapsed() < push::LIFE);
        let (message, made) = (!queue.is_empty()).then(|| queue.remove(0))?;
        let message = match message {
            Message::Show(notification) if Some(made) <= *blanked_until => Message::Show(notification.gist_only()),
            message => message,
        };
        Some((target.clone(), message, made))
    }

    /// Unless a newer one of its kind has come meanwhile.
    fn put_back(&self, id: &str, message: Message, made: Instant) {
        if let Some(queue) = self.pushes.borrow_mut().queues.get_mut(id)
            && queue.iter().all(|(queued, _)| queued.kind() != message.kind())
        {
            queue.push((message, made));
        }
    }
}
