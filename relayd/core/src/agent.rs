//! What the core knows of an agent: its names, as data.

#[derive(Debug, PartialEq, Eq)]
pub struct AgentNames {
    /// What its user calls it. Also the word that wakes it.
    pub short: &'static str,
    pub product: &'static str,
}
