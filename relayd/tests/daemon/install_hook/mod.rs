//! `clv install-hook` and `clv uninstall-hook`, through the real executables.

mod files;
mod forms;
mod machine;
mod text;
mod versions;
