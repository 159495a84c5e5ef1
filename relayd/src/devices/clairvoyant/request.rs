//! Encodes prompts for protocol 2. A large prompt is encoded once for all devices, away from the executor's thread.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{self, Rc};
use std::sync::{Arc, Weak};
use std::time::Instant;

use hyper::body::Bytes;
use smol::lock::OnceCell;

use crate::host::memory::ReturnOnDrop;
use crate::host::thread;
use crate::net::{Closed, MessageSocket};
use clv_core::protocol::{PromptAge, Request};
use clv_core::relay::{Prompt, PromptId};

/// In bytes. Up to this size, encoding a prompt for each device costs less than a thread.
const LARGEST_UNSHARED: usize = 32 << 10;

/// The large prompts that are on their way to some device. Each one's JSON is freed when the last device has it.
#[derive(Clone, Default)]
pub struct RequestEncoder(Rc<RefCell<HashMap<PromptId, Weak<Slot>>>>);

/// A slow device may hold it for longer than its prompt is open.
type Slot = OnceCell<(String, ReturnOnDrop)>;

struct SharedJson(Arc<Slot>);

impl AsRef<[u8]> for SharedJson {
    fn as_ref(&self) -> &[u8] {
        self.0.get().map_or(&[], |(json, _)| json.as_bytes())
    }
}

impl RequestEncoder {
    /// Sends nothing if the prompt has closed.
    pub async fn send(
        &self,
        socket: &mut impl MessageSocket,
        prompt: &rc::Weak<Prompt>,
        opened: Instant,
    ) -> Result<(), Closed> {
        let Some(prompt) = prompt.upgrade() else { return Ok(()) };
        let ending = |prompt: &Prompt| PromptAge::new(opened.elapsed(), prompt.time_limit).json_ending();
        let summary = Request::summary(&prompt);
        let (shared, own) = if !prompt.when_scrolled().may_allow {
            (Bytes::new(), summary.json_before_timing() + &ending(&prompt))
        } else if prompt.size <= LARGEST_UNSHARED {
            (Bytes::new(), summary.with_content(&prompt.ask, &prompt.input).json_before_timing() + &ending(&prompt))
        } else {
            (self.encode_once(summary, &prompt).await, ending(&prompt))
        };
        // Or a stalled device would keep the prompt in memory after it has closed.
        drop(prompt);
        socket.send_after(shared, own).await
    }

    async fn encode_once(&self, summary: Request, prompt: &Prompt) -> Bytes {
        let json = self.slot(&prompt.id);
        let encode = || {
            let (ask, input) = (prompt.ask.clone(), prompt.input.clone());
            thread::run(move || {
                let request = summary.with_content(&ask, &input);
                drop((ask, input));
                (request.json_before_timing(), ReturnOnDrop)
            })
        };
        json.get_or_init(encode).await;
        Bytes::from_owner(SharedJson(json))
    }

    fn slot(&self, id: &PromptId) -> Arc<Slot> {
        let mut slots = self.0.borrow_mut();
        slots.retain(|_, slot| slot.strong_count() > 0);
        let slot = slots.get(id).and_then(Weak::upgrade).unwrap_or_default();
        slots.insert(id.clone(), Arc::downgrade(&slot));
        slot
    }
}
