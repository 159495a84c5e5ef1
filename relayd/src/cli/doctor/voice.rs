//! Whether voice has what it needs. It runs nothing, as a round trip takes seconds.

use super::facts::Facts;
use crate::finding::{Finding, failure_if, ok};
use crate::store::devices::App;

const FIX: &str = "run `clv voice setup`";

pub fn programs(facts: &Facts) -> Vec<Finding> {
    let Ok(config) = &facts.config else { return Vec::new() };
    let has_box = facts.devices.iter().flat_map(|stored| &stored.devices).any(|device| device.app == App::Xiaozhi);
    let (listens, speaks) = (config.voice.listen.as_ref(), config.voice.speak.as_ref());
    let gone = config.voice.files().into_iter().find(|file| file.is_absolute() && !file.exists());
    let finding = match (gone, listens, speaks) {
        (_, None, _) | (_, _, None) if has_box => Some(failure_if(true, "a xiaozhi box must listen and speak", FIX)),
        (_, None, None) => None,
        (Some(file), ..) => Some(failure_if(has_box, format!("{} is gone", file.display()), FIX)),
        (None, ..) => {
            let listens = listens.map(|it| format!("listens with {}", it.name()));
            let speaks = speaks.map(|it| format!("speaks with {}", it.name()));
            Some(ok(listens.into_iter().chain(speaks).collect::<Vec<_>>().join(", and ")))
        }
    };
    Vec::from_iter(finding)
}
