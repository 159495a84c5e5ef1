//! What is done now or not at all: showing text, buzzing, and taking a photo.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Abilities, ChannelId, ConversationEffect, Conversations, DeviceAction, Now, Say};
use crate::present::{message, text};
use crate::relay::DeviceId;

const TIME_FOR_PHOTO: Duration = Duration::from_secs(25);
/// For a channel that does not talk: there a person must see the request, and take the photo.
pub const TIME_FOR_PHOTO_BY_HAND: Duration = Duration::from_secs(90);

pub struct PhotoWait {
    request: String,
    camera: Camera,
    pub until: Instant,
    purpose: PhotoPurpose,
}

#[derive(PartialEq)]
enum Camera {
    Worn(ChannelId),
    /// Not a channel, which a phone may drop while its camera app is in front.
    Handheld(DeviceId),
}

enum PhotoPurpose {
    Query(DeviceId, String),
    DeviceAction { id: u64, device: String },
}

impl Conversations {
    pub(super) fn run_action(&mut self, id: u64, action: DeviceAction, now: Now) {
        let (channels, say, lacking) = match action {
            DeviceAction::Show { text, seconds } => {
                let text = text::prose(&text).chars().take(message::LONGEST).collect();
                (self.channels_that(|it| it.has_display), Say::Show { text, seconds }, "a display")
            }
            DeviceAction::Buzz { pattern } => {
                (self.channels_that(|it| it.has_haptics), Say::Buzz { pattern }, "haptics")
            }
            DeviceAction::Photo => return self.request_photo_for_action(id, now),
        };
        let names = Vec::from_iter(channels.iter().map(|&channel| self.name_on(channel)).collect::<BTreeSet<_>>());
        for channel in channels {
            // Shown text ends the time to answer, or the agent could cover a prompt with a harmless question.
            if matches!(say, Say::Show { .. }) {
                self.interject(channel);
            }
            self.say(channel, say.clone());
        }
        let result = if names.is_empty() {
            Err(format!("No connected device has {lacking}."))
        } else {
            Ok((names.join(", "), None))
        };
        self.effects.push(ConversationEffect::ActionDone { id, result });
    }

    fn request_photo_for_action(&mut self, id: u64, now: Now) {
        let is_busy = self.photo_waits.iter().any(|wait| matches!(wait.purpose, PhotoPurpose::DeviceAction { .. }));
        let cameras = self.channels_that(|it| it.has_camera);
        let why = match cameras.into_iter().min_by_key(|it| !self.channels[it].talks()) {
            _ if is_busy => "A photo has been asked for already; wait for that one.",
            None => "No connected device has a camera.",
            Some(camera) => {
                let purpose = PhotoPurpose::DeviceAction { id, device: self.name_on(camera) };
                return self.request_photo(camera, purpose, now);
            }
        };
        self.effects.push(ConversationEffect::ActionDone { id, result: Err(why.into()) });
    }

    /// Says whether there is a camera to ask: the asker's own, or else the one that connected last.
    pub(super) fn request_photo_for_query(
        &mut self,
        asker: ChannelId,
        device: &DeviceId,
        query: &str,
        now: Now,
    ) -> bool {
        let cameras = self.channels_that(|it| it.has_camera && it.medium.is_some());
        let Some(&camera) = cameras.iter().find(|&&channel| channel == asker).or(cameras.first()) else { return false };
        self.request_photo(camera, PhotoPurpose::Query(device.clone(), query.to_owned()), now);
        true
    }

    fn request_photo(&mut self, camera: ChannelId, purpose: PhotoPurpose, now: Now) {
        let is_own = matches!(&purpose, PhotoPurpose::Query(device, _) if self.channels_of(device).contains(&camera));
        // Tell the wearer of a photo that they have not just asked for.
        if !is_own && self.channels[&camera].talks() {
            self.push_unstored(camera, &format!("{} is taking a photo.", self.agents.unspecified()));
        }
        let request = format!("photo-{}", self.next_number());
        let by_tool = matches!(purpose, PhotoPurpose::DeviceAction { .. });
        self.say(camera, Say::TakePhoto { request: request.clone(), by_tool });
        let (camera, time) = match &self.channels[&camera] {
            channel if channel.talks() => (Camera::Worn(camera), TIME_FOR_PHOTO),
            channel => (Camera::Handheld(channel.device.clone()), TIME_FOR_PHOTO_BY_HAND),
        };
        self.photo_waits.push(PhotoWait { request, camera, until: now.instant + time, purpose });
    }

    pub(super) fn on_photo(&mut self, channel: ChannelId, request: Option<String>, photo: Result<PathBuf, String>) {
        let cameras = [Camera::Worn(channel), Camera::Handheld(self.channels[&channel].device.clone())];
        let is_it = |wait: &mut PhotoWait| {
            cameras.contains(&wait.camera) && request.as_ref().is_none_or(|request| *request == wait.request)
        };
        if let Some(wait) = { self.photo_waits.extract_if(.., is_it).next() } {
            self.finish_photo(wait, photo);
        }
    }

    pub(super) fn expire_photos(&mut self, now: Now) {
        let is_worn = |wait: &PhotoWait| matches!(wait.camera, Camera::Worn(_));
        self.fail_photos(|wait| wait.until <= now.instant && is_worn(wait), "No photo came within 25 seconds.");
        self.fail_photos(|wait| wait.until <= now.instant, "The user took no photo in time.");
    }

    pub(super) fn abandon_photos(&mut self, channel: ChannelId) {
        self.fail_photos(|wait| wait.camera == Camera::Worn(channel), "The device disconnected.");
    }

    fn fail_photos(&mut self, which: impl FnMut(&mut PhotoWait) -> bool, why: &str) {
        for wait in self.photo_waits.extract_if(.., which).collect::<Vec<_>>() {
            self.finish_photo(wait, Err(why.into()));
        }
    }

    fn finish_photo(&mut self, wait: PhotoWait, photo: Result<PathBuf, String>) {
        match wait.purpose {
            PhotoPurpose::Query(device, query) => self.send_query(&device, &query, Some(photo)),
            PhotoPurpose::DeviceAction { id, device } => {
                self.effects
                    .push(ConversationEffect::ActionDone { id, result: photo.map(|photo| (device, Some(photo))) });
            }
        }
    }

    /// The newest first.
    fn channels_that(&self, can: impl Fn(&Abilities) -> bool) -> Vec<ChannelId> {
        self.channels
            .iter()
            .rev()
            .filter(|(_, channel)| channel.abilities.as_ref().is_some_and(&can))
            .map(|(&id, _)| id)
            .collect()
    }

    fn name_on(&self, channel: ChannelId) -> String {
        self.devices.get(&self.channels[&channel].device).map(|state| state.name.clone()).unwrap_or_default()
    }
}
