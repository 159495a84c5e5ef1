//! The results as Markdown, a row at a time.

use std::time::Duration;

const COLUMNS: [&str; 7] = ["Measure", "Median", "Floor", "Ratio", "p99", "Floor", "Ratio"];

#[derive(Clone, Copy)]
pub struct Pair {
    pub time: Duration,
    pub floor: Duration,
}

impl Pair {
    pub fn ratio(self) -> f64 {
        self.time.div_duration_f64(self.floor)
    }
}

#[derive(Clone, Copy)]
pub enum Measured {
    Times {
        median: Pair,
        p99: Pair,
    },
    /// With its unit.
    Figure(f64, &'static str),
    Skipped,
}

impl Measured {
    pub fn bytes(count: u64) -> Self {
        Self::Figure(count as f64 / 1e6, "MB")
    }

    fn cells(self) -> Vec<String> {
        let time = |time: Duration| format!("{:.2} ms", milliseconds(time));
        let cells = |pair: Pair| [time(pair.time), time(pair.floor), format!("{:.2}×", pair.ratio())];
        match self {
            Self::Times { median, p99 } => [cells(median), cells(p99)].concat(),
            Self::Figure(figure, unit) => vec![format!("{figure:.2} {unit}")],
            Self::Skipped => vec!["skipped".into()],
        }
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub struct Table {
    filter: Vec<String>,
    pub rows: Vec<(String, Measured)>,
}

impl Table {
    pub fn new(filter: Vec<String>) -> Self {
        Self { filter, rows: Vec::new() }
    }

    /// Measures only if the filter picks `name`.
    pub fn row(&mut self, name: &str, measure: impl FnOnce() -> Measured) {
        if !self.filter.iter().all(|word| name.to_lowercase().contains(&word.to_lowercase())) {
            return;
        }
        if self.rows.is_empty() {
            println!("| {} |\n|---|{}", COLUMNS.join(" | "), "--:|".repeat(COLUMNS.len() - 1));
        }
        let measured = measure();
        let mut cells = measured.cells();
        cells.resize(COLUMNS.len() - 1, String::new());
        println!("| {name} | {} |", cells.join(" | "));
        self.rows.push((name.into(), measured));
    }
}
