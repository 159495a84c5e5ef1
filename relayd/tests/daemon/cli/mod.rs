//! Commands of `clv`, its config file, and the scripts that users run.

mod config;
mod doctor;
mod history;
mod names;
mod pairing_and_status;
mod removal;
mod scripts;
mod start;
mod test_card;
mod test_script;
mod try_and_send;
mod try_auto;
