//! The results as Markdown, a row at a time.

const COLUMNS: [&str; 7] = ["Measure", "Median", "Floor", "Ratio", "p99", "Floor", "Ratio"];

pub struct Table {
    filter: Vec<String>,
    is_empty: bool,
}

impl Table {
    pub fn new(filter: Vec<String>) -> Self {
        Self { filter, is_empty: true }
    }

    /// Measures only if the filter picks `name`. A row may leave the last columns out.
    pub fn row(&mut self, name: &str, measure: impl FnOnce() -> Vec<String>) {
        if !self.filter.iter().all(|word| name.to_lowercase().contains(&word.to_lowercase())) {
            return;
        }
        if std::mem::take(&mut self.is_empty) {
            println!("| {} |\n|---|{}", COLUMNS.join(" | "), "--:|".repeat(COLUMNS.len() - 1));
        }
        let mut cells = measure();
        cells.resize(COLUMNS.len() - 1, String::new());
        println!("| {name} | {} |", cells.join(" | "));
    }

    pub fn finish(self) {
        if self.is_empty {
            eprintln!("no row's name holds all of {:?}; docs/performance.md lists the rows", self.filter);
            std::process::exit(1);
        }
    }
}
