//! Gives the controls and the screen their clock.

use std::mem::take;
use std::time::Instant;

use anyhow::Result;

pub use super::controls::Controls;
use super::screen;
use super::wire::{Incoming, Outgoing};
use crate::cli::try_device::auto::Settled;
use crate::cli::try_device::by_hand::{Device, Reaction};
use crate::cli::try_device::terminal::Input;

impl Device for Controls {
    type Incoming = Incoming;
    type Outgoing = Outgoing;

    fn frame(&mut self, size: (usize, usize)) -> Vec<String> {
        screen::frame(self, size, Instant::now())
    }

    fn hear(&mut self, message: Incoming) -> Result<Option<Settled>> {
        self.receive(message)
    }

    fn replies(&mut self) -> Vec<Outgoing> {
        take(&mut self.view.acknowledgements)
    }

    fn press(&mut self, input: Option<Input>) -> Reaction<Outgoing> {
        match input {
            Some(input) => self.take_input(input, Instant::now()),
            None => self.wake(),
        }
        if self.has_quit { Reaction::Quit } else { Reaction::Send(take(&mut self.outbox)) }
    }

    fn deadline(&self) -> Option<Instant> {
        self.wake_at()
    }
}
