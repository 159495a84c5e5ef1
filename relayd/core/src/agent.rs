//! What the core knows of an agent: its names, as data.

#[derive(Debug, PartialEq, Eq)]
pub struct AgentNames {
    /// What its user calls it. Also the word that wakes it.
    pub short: &'static str,
    pub product: &'static str,
}

/// Every agent that the program supports, for words that are about no one session.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agents(pub &'static [&'static AgentNames]);

impl Agents {
    /// What to call an agent when nothing says which one is meant.
    pub fn unspecified(self) -> &'static str {
        self.unspecified_names().short
    }

    pub fn unspecified_names(self) -> &'static AgentNames {
        if let [only] = self.0 { only } else { &AgentNames { short: "Your agent", product: "Your agent" } }
    }

    pub fn short_names(self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|agent| agent.short)
    }

    /// Such as "A or B".
    pub fn any_product(self) -> String {
        self.0.iter().map(|agent| agent.product).collect::<Vec<_>>().join(" or ")
    }
}
