use std::path::Path;
use std::process::Command;

use super::Home;

/// With the scratch HOME, and none of this machine's settings.
pub fn git_command(home: &Home, folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("HOME", home.path()).env("GIT_CONFIG_NOSYSTEM", "1").current_dir(folder);
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "maintenance.auto=false"]);
    command
}

#[track_caller]
pub fn git(home: &Home, folder: &Path, args: &[&str]) -> String {
    let output = git_command(home, folder).args(args).output().expect("these tests need git");
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
