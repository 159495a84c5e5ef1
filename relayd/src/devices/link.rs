//! A device's connection to the relay.

use clv_core::relay::{Answer, DeviceEvent, LinkId};

use super::AdmittedDevice;
use crate::host::{memory, recovery};
use crate::services::Services;
pub use crate::services::update_queue::Cut;
use crate::services::update_queue::{self, Updates};

/// Leaves the relay when dropped.
pub struct Link {
    pub services: &'static Services,
    pub id: LinkId,
    pub device: AdmittedDevice,
    pub updates: Updates,
}

impl Link {
    pub fn open(services: &'static Services, device: &AdmittedDevice) -> Self {
        let (outlet, updates) = update_queue::queue();
        Self { services, id: services.connections.open(device, Some(outlet)), device: device.clone(), updates }
    }

    pub fn tell(&self, event: DeviceEvent) {
        #[cfg(debug_assertions)]
        recovery::panic_on_request("connection");
        if let DeviceEvent::Answered { prompt, answer: Answer::Deny { stop: true, .. }, .. } = &event {
            recovery::shared(|| self.services.sessions.recheck(&prompt.as_str().into()));
        }
        self.services.connections.tell(self.id, event);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.tell(DeviceEvent::Left);
        // A task of its own, so that it runs once the connection's buffers have gone too.
        self.services.context.spawn(async { memory::return_the_rest() });
    }
}
