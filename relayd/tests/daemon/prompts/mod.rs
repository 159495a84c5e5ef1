//! Prompts: what devices show, and which answers count.

mod allow_safeguards;
mod always_allow;
mod card_text;
mod client_answers;
mod hidden_dialogs;
mod mcp_forms;
mod paging;
mod questions_and_plans;
mod terminal_answers;
mod valid_answers;
