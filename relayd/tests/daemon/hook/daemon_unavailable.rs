//! A daemon that is missing, dead or frozen is never in the way.

use std::io::Read;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;

use rustix::io::{Errno, ioctl_fionbio};
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketType};
use rustix::process::Signal;

use crate::common::{Claude, Home, PATIENCE, Scene, bash_event, each, eventually};

/// Also with more input than any buffer holds, all of which the hook must take.
#[track_caller]
fn assert_hooks_pass(claude: &Claude) {
    each([4, 1 << 20], |length| {
        assert_eq!(claude.call(None, "mine", &"x".repeat(length)).behavior(), "pass");
    });
}

/// Returns once the daemon has worked off its backlog, behind which a hook would give up.
fn thaw(scene: &Scene) {
    scene.daemon.signal(Signal::CONT);
    // Linux makes us wait for room in the backlog, and macOS refuses.
    let mut last = eventually("room in the backlog", || UnixStream::connect(scene.home.hook_socket()).ok());
    last.set_read_timeout(Some(PATIENCE)).unwrap();
    last.shutdown(Shutdown::Write).unwrap();
    last.read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn with_no_daemon_hooks_pass() {
    assert_hooks_pass(&Claude::new(&Home::new(), "app"));
}

#[test]
fn a_killed_daemon_passes_what_it_held_and_all_that_follows() {
    let mut scene = Scene::new();
    let held = [None, Some("sub")].map(|agent| scene.claude.ask(bash_event("PermissionRequest", agent, "", "make")));
    scene.home.wait_for_prompts(2);
    scene.daemon.kill();
    assert_eq!(held.map(|hook| hook.behavior()), ["pass", "pass"]);
    assert_hooks_pass(&scene.claude);
}

#[test]
fn hooks_give_up_on_a_frozen_daemon_which_then_shows_no_card_for_them() {
    let mut scene = Scene::new();
    scene.daemon.freeze();
    assert_hooks_pass(&scene.claude);
    thaw(&scene);
    scene.assert_works();
}

#[test]
fn hooks_give_up_on_a_frozen_daemons_full_backlog() {
    let mut scene = Scene::new();
    scene.daemon.freeze();
    let address = SocketAddrUnix::new(scene.home.hook_socket()).unwrap();
    let knock = |_| {
        let socket = net::socket(AddressFamily::UNIX, SocketType::STREAM, None).unwrap();
        ioctl_fionbio(&socket, true).unwrap();
        net::connect(&socket, &address).err()
    };
    assert!(matches!((0..100_000).find_map(knock), Some(Errno::AGAIN | Errno::CONNREFUSED)));

    assert_hooks_pass(&scene.claude);
    thaw(&scene);
    scene.home.wait_for_prompts(0);
    scene.assert_works();
}
