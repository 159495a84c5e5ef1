//! `get_changes` in a large repository, against the two git commands that say the same.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::common::{Live, git};
use crate::table::Table;
use crate::targets;
use crate::timing::compared;

const FILES: usize = 50_000;
const EDITED: usize = 20;
const NEW: usize = 5;
const WARM_UP: usize = 2;
const RUNS: usize = 30;

pub fn rows(table: &mut Table) {
    table.row(targets::CHANGES, || {
        let mut live = Live::before_the_session();
        let project = live.claude.project.clone();
        let write = |number: usize, text: &str| {
            let folder = project.join(format!("part{}/module{}", number / 1000, number / 20));
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(format!("file{number}.txt")), text).unwrap();
        };
        let text = "A line of code\n".repeat(40);
        (0..FILES).for_each(|number| write(number, &text));
        // Git reads a file that is as young as its index again each time.
        std::thread::sleep(Duration::from_millis(1100));
        for args in [&["init"][..], &["add", "."], &["commit", "--quiet", "-m", "All"]] {
            git(&live.home, &project, args);
        }
        (0..EDITED).for_each(|number| write(number * (FILES / EDITED), &format!("{text}One more\n")));
        (FILES..FILES + NEW).for_each(|number| write(number, &text));
        live.start_session();

        let pair = |_| {
            let started = Instant::now();
            git(&live.home, &project, &["diff", "HEAD"]);
            git(&live.home, &project, &["ls-files", "--others", "--exclude-standard"]);
            let (floor, started) = (started.elapsed(), Instant::now());
            live.client.send(json!({"type": "get_changes", "id": "c", "session": live.claude.id}));
            assert_eq!(live.client.expect("reply")["files"].as_array().unwrap().len(), EDITED + NEW);
            (started.elapsed(), floor)
        };
        compared((0..WARM_UP + RUNS).map(pair).collect::<Vec<_>>().split_off(WARM_UP))
    });
}
