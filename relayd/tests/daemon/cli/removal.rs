//! The command that `clv uninstall` gives for removing the programs. Package managers are stand-ins here.

use std::fs;
use std::path::Path;

use crate::common::{Home, write_script};

/// Copies the programs to `folder`, and gives what their `clv uninstall` advises.
fn advice(home: &Home, folder: &str) -> String {
    let folder = home.path().join(folder);
    fs::create_dir_all(&folder).unwrap();
    // A child does the writing, as for `write_script`.
    let programs = ["clv", "clv-hook"].map(Home::program);
    assert!(home.command("/bin/cp").args(programs).arg(&folder).status().unwrap().success());
    let mut clv = home.command(folder.join("clv").to_str().unwrap());
    let output = clv.arg("uninstall").env("PATH", home.path().join("stand-ins")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().lines().last().unwrap().trim().to_owned()
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn a_package_manager_removes_what_it_installed() {
    let home = Home::new();
    write_script(&home.path().join("stand-ins/dpkg-query"), r#"case $2 in */usr/bin/clv) echo "clv: $2" ;; esac"#);
    write_script(&home.path().join("brew/bin/brew"), r#"echo '[{"loaded": false}]'"#);
    let crates =
        "[v1]\n\"clv 0.1.0 (git+file:///clv)\" = [\"clv\"]\n\"clv-hook 0.1.0 (git+file:///clv)\" = [\"clv-hook\"]\n";
    for root in [".cargo", "tools"] {
        write(&home.path().join(root).join(".crates.toml"), crates);
    }
    assert_eq!(advice(&home, "usr/bin"), "sudo apt remove clv");
    assert_eq!(advice(&home, "brew/Cellar/clv/0.1.0/bin"), "brew uninstall clv");
    assert_eq!(advice(&home, ".cargo/bin"), "cargo uninstall clv clv-hook");
    let root = home.path().join("tools");
    assert_eq!(advice(&home, "tools/bin"), format!("cargo uninstall --root {} clv clv-hook", root.display()));
}

#[test]
fn the_command_for_the_script_and_for_the_tarball_removes_our_files_and_no_others() {
    let unpacked = [
        "share/doc/clv/README.md",
        "share/man/man1/clv.1",
        "share/man/man1/clv-hook.1",
        "share/zsh/site-functions/_clv",
    ];
    let others = ["bin/other", "share/man/man1/other.1"];
    for ours in [&[][..], &unpacked] {
        let home = Home::new();
        let prefix = home.path().join("Jo's tools");
        for file in ours.iter().chain(&others) {
            write(&prefix.join(file), "");
        }
        let command = advice(&home, "Jo's tools/bin");
        assert!(command.starts_with("rm "), "{command}");
        assert!(home.command("/bin/sh").args(["-c", &command]).status().unwrap().success(), "{command}");
        assert!(ours.iter().chain(&["bin/clv", "bin/clv-hook"]).all(|file| !prefix.join(file).exists()), "{command}");
        assert!(others.iter().all(|file| prefix.join(file).exists()), "{command}");
    }
}
