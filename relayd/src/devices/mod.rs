//! One adapter per wire protocol. An adapter translates, and decides nothing.

mod clairvoyant;
pub mod link;

use std::rc::Rc;

use hyper::StatusCode;

use crate::net::Caller;
use crate::net::http::{Reply, Request, Routes};
use crate::relay::{DeviceEvent, DeviceId, LinkId};
use crate::store::devices::App;
use link::Updates;

/// A device whose token was good.
#[derive(Clone, Debug)]
pub struct Identity {
    pub id: DeviceId,
    pub name: String,
    pub app: App,
    /// It has been connected to an earlier run of the daemon.
    pub has_past: bool,
}

/// What an adapter needs of the daemon.
pub trait Hub: Clone + 'static {
    /// Random, and new with each start, as the numbers of entries are.
    fn run_id(&self) -> &str;
    fn identify(&self, token: &str) -> Option<Identity>;
    fn name_of(&self, device: &DeviceId) -> Option<String>;
    /// The relay learns of the link with its [`DeviceEvent::Joined`].
    fn open_link(&self, device: &Identity) -> (LinkId, Updates);
    fn tell(&self, link: LinkId, event: DeviceEvent);
}

#[derive(Clone)]
pub struct Router<H>(pub H);

impl<H: Hub> Routes for Router<H> {
    async fn route(&self, request: &mut Request, caller: &Rc<Caller>) -> Reply {
        match request.uri().path() {
            "/ws" => clairvoyant::accept(self.0.clone(), caller.clone()),
            _ => Reply::status(StatusCode::NOT_FOUND),
        }
    }
}
