//! What the hook adds to a tool call.

use serde_json::json;

use crate::common::{Claude, Home, Scene, payload};
use crate::table::Table;
use crate::timing::{against_floor, run};

/// Each size's name, its bytes, and how many runs it gets.
const SIZES: [(&str, usize, usize); 3] = [("1 KB", 1_000, 1000), ("100 KB", 100_000, 1000), ("10 MB", 10_000_000, 100)];

/// A PreToolUse event of that many bytes.
fn tool_call(claude: &Claude, bytes: usize) -> Vec<u8> {
    let mut event = payload("PreToolUse.Write");
    event["tool_input"]["content"] = json!("");
    event["tool_input"]["content"] = json!("x".repeat(bytes - claude.own(event.clone()).len()));
    claude.own(event)
}

pub fn rows(table: &mut Table) {
    for (size, bytes, runs) in SIZES {
        table.row(&format!("Hook, {size}, daemon up"), || {
            let mut scene = Scene::new();
            let event = tool_call(&scene.claude, bytes);
            let id = memchr::memmem::find(&event, b"toolu_").unwrap();
            let (mut renamed, mut count) = (event.clone(), 0);
            against_floor(runs, &scene.claude, &event, || {
                // A call is told once, so each run needs an id of its own.
                count += 1;
                renamed[id..id + 5].copy_from_slice(format!("{count:05}").as_bytes());
                let time = run(&scene.claude, "clv-hook", &renamed);
                scene.glasses.expect("tool_use");
                time
            })
        });
        table.row(&format!("Hook, {size}, daemon down"), || {
            let claude = Claude::new(&Home::new(), "app");
            let event = tool_call(&claude, bytes);
            against_floor(runs, &claude, &event, || run(&claude, "clv-hook", &event))
        });
    }
}
