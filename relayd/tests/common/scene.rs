use super::{Claude, Daemon, Device, Home, Hook, Pairing, Terminal};

/// What most tests start from: a daemon, connected glasses, and a session named `app`.
pub struct Scene {
    pub glasses: Device,
    pub claude: Claude,
    pub daemon: Daemon,
    pub pairing: Pairing,
    pub home: Home,
}

impl Scene {
    pub fn new() -> Self {
        Self::in_home(Home::new())
    }

    pub fn in_home(home: Home) -> Self {
        let daemon = home.start();
        let pairing = home.pair("glasses", "rokid");
        Self { glasses: Device::glasses(&pairing), claude: Claude::new(&home, "app"), daemon, pairing, home }
    }

    /// The session runs in a real terminal.
    pub fn with_terminal() -> (Self, Terminal) {
        let (mut scene, terminal) = (Self::new(), Terminal::new());
        scene.claude = Claude::with_stdin(&scene.home, "app", terminal.stdin());
        (scene, terminal)
    }

    pub fn second_device(&self) -> Device {
        Device::glasses(&self.home.pair("second", "rokid"))
    }

    /// Returns once the daemon knows that the glasses have gone.
    pub fn disconnect(&mut self) {
        self.glasses.socket.close(None).unwrap();
        self.daemon.wait_for_log("glasses disconnected");
    }

    pub fn reconnect(&mut self) {
        self.glasses = Device::glasses(&self.pairing);
    }

    /// Answers the next card, and says what `hook` made of it.
    #[track_caller]
    pub fn answer_next(&mut self, hook: Hook, decision: &str) -> String {
        let card = self.glasses.card();
        self.glasses.answer(&card, decision);
        hook.behavior()
    }

    /// Shows that the relay works, and that no other card is in the way.
    #[track_caller]
    pub fn assert_works(&mut self) {
        let hook = self.claude.ask_to_run("date");
        let card = self.glasses.card();
        assert_eq!(card["description"], "Bash: date");
        self.glasses.answer(&card, "allow");
        assert_eq!(hook.behavior(), "allow");
    }
}
