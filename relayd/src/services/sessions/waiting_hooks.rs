//! The hooks that wait for an answer.

use std::cell::RefCell;
use std::collections::HashMap;

use clv_core::relay::PromptId;
use smol::channel::{self, Receiver, Sender};

use crate::services::context::Wakeup;

/// Dropping the sender passes.
pub enum Order {
    /// `blocks_agent`: the terminal shows no dialog meanwhile.
    Hold {
        blocks_agent: bool,
    },
    Reply(Vec<u8>),
}

#[derive(Default)]
pub struct WaitingHooks {
    hooks: RefCell<HashMap<PromptId, Sender<Order>>>,
    pub released: Wakeup,
}

impl WaitingHooks {
    pub fn add(&self, prompt: PromptId) -> Receiver<Order> {
        let (sender, orders) = channel::unbounded();
        self.hooks.borrow_mut().insert(prompt, sender);
        orders
    }

    pub fn order(&self, prompt: &PromptId, order: Order) {
        if let Some(hook) = self.hooks.borrow().get(prompt) {
            let _ = hook.try_send(order);
        }
    }

    /// Whether the prompt's hook has ended before the relay heard of it.
    pub fn has_left(&self, prompt: &PromptId) -> bool {
        self.hooks.borrow().get(prompt).is_some_and(Sender::is_closed)
    }

    pub fn is_waiting(&self, prompt: &PromptId) -> bool {
        self.hooks.borrow().contains_key(prompt)
    }

    pub fn release(&self, prompt: &PromptId) {
        self.hooks.borrow_mut().remove(prompt);
        self.released.send();
    }

    pub fn release_all(&self) {
        self.hooks.take();
    }
}
