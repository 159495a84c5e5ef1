//! How long news takes to reach a device.

use crate::common::{Scene, payload};
use crate::table::Table;
use crate::timing::{against_floor, start};

pub fn rows(table: &mut Table) {
    table.row("Hook start to the card on a device", || {
        let mut scene = Scene::new();
        scene.claude.set_status("waiting");
        scene.claude.append("");
        let request = scene.claude.own(payload("PermissionRequest.bash_prefix_rule"));
        against_floor(1000, &scene.claude, &request, || {
            let (started, hook) = start(&scene.claude, "clv-hook", &["--wait"], &request);
            let card = scene.glasses.card();
            let time = started.elapsed();
            drop(hook);
            scene.glasses.expect_gone(&card);
            time
        })
    });
}
