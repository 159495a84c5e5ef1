//! Claude Code's [`Installer`], and the two commands that are its own. `settings` does the editing.

mod doctor;
pub mod install_hook;
mod mcp;
pub mod uninstall_hook;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clv_core::relay::Problem;
use clv_hook::wire::variable;

use super::settings::{self, Installed, Registration, automatic, health, survey};
use crate::agents::installer::{InstallStatus, Installer, SetupOptions, UnaskedOutcome};
use crate::finding::Finding;
use crate::store::Folders;

pub struct ClaudeInstaller;

impl Installer for ClaudeInstaller {
    fn variables(&self) -> &'static [&'static str] {
        &[variable::CONFIG]
    }

    fn status(&self, folders: &Folders) -> InstallStatus {
        let path = settings::default_path(folders);
        let mut problems = Vec::new();
        let registration = settings::inspect(&path).unwrap_or_else(|error| {
            problems.push(format!("{error:#}"));
            Default::default()
        });
        let installed = registration.is_installed();
        if registration.all_hooks_disabled() {
            problems.push(format!("no hook runs until you remove \"disableAllHooks\" from {}", path.display()));
        }
        if installed && !folders.hook_copy().exists() {
            problems.push(format!("{} is missing; run `clv install-hook`", folders.hook_copy().display()));
        }
        let summary = match installed {
            true => format!("registered in {}", path.display()),
            false => format!("not registered in {}; run `clv install-hook`", path.display()),
        };
        let reports = |content: &Registration| content.is_installed() && !content.all_hooks_disabled();
        let reports_prompts = survey::files_here(folders).iter().any(|file| file.content.as_ref().is_ok_and(reports));
        InstallStatus { settings: path, installed, summary, reports_prompts, problems }
    }

    fn register(&self, folders: &Folders, options: &SetupOptions, out: &mut dyn Write) -> Result<()> {
        let path = settings::default_path(folders);
        if !options.dry_run {
            // The service adds the events that are left out, as soon as Claude Code knows them.
            let installed = Installed { left_out: Vec::new(), ..settings::install(folders, &path, false)? };
            install_hook::describe(&installed, out)?;
        } else if settings::inspect(&path)?.is_installed() {
            writeln!(out, "Would keep the hook in {} up to date.", path.display())?;
        } else {
            writeln!(out, "Would register the hook in {}.", path.display())?;
        }
        if options.mcp {
            mcp::register(folders, options, out)?;
        }
        Ok(())
    }

    fn remove(&self, folders: &Folders) -> Vec<Result<String>> {
        let mut steps = Vec::new();
        // The MCP server came after the hook, so it must go first for a file to return to what it was.
        match settings::mcp::uninstall(folders) {
            Ok(files) => {
                for file in files {
                    steps.push(Ok(format!("Removed the MCP server's entries from {}.", file.display())));
                }
            }
            Err(error) => steps.push(Err(error)),
        }
        let mut files = settings::registered_files(folders).unwrap_or_else(|error| {
            steps.push(Err(error));
            Vec::new()
        });
        let usual = settings::default_path(folders);
        if !files.contains(&usual) && settings::inspect(&usual).is_ok_and(|found| !found.hooks.is_empty()) {
            files.push(usual);
        }
        for file in files {
            match settings::uninstall(folders, &file) {
                Ok(done) if done.changed => steps.push(Ok(format!("Removed the hook from {}.", file.display()))),
                Ok(_) => {}
                Err(error) => steps.push(Err(error)),
            }
        }
        steps
    }

    fn diagnose(&self, folders: &Folders, daemon_pid: Option<u32>) -> Vec<Finding> {
        doctor::findings(folders, daemon_pid)
    }

    fn refresh(&self, folders: &Folders) -> Result<()> {
        settings::refresh_hook_copy(folders)
    }

    fn installation_files(&self, folders: &Folders) -> Vec<PathBuf> {
        automatic::installation_files(folders)
    }

    fn register_unasked(&self, folders: &Folders) -> UnaskedOutcome {
        automatic::register(folders)
    }

    fn registration_files(&self, folders: &Folders) -> Vec<PathBuf> {
        health::watched_files(folders)
    }

    fn problems(&self, folders: &Folders) -> Vec<Problem> {
        health::problems(folders)
    }
}
