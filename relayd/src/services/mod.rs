//! The daemon's services. Each owns its state and its tasks, and calls only those that were made before it.
//!
//! What a service has to tell a later one goes through [`Dispatcher`] to `daemon/dispatch.rs`. They share one thread and
//! live as long as the process, so each is a `&'static`. Nothing is borrowed across an `await`.

pub mod access;
pub mod connections;
pub mod context;
pub mod conversation;
pub mod dispatcher;
pub mod history;
pub mod keep_awake;
pub mod outbox;
pub mod pause;
pub mod photos;
pub mod port;
pub mod presence;
pub mod privacy;
pub mod problems;
pub mod public_address;
pub mod push;
pub mod recent;
pub mod registration;
pub mod remotes;
mod saver;
pub mod self_update;
pub mod sessions;
pub mod starting;
pub mod steering;
pub mod test_card;
pub mod update_queue;
pub mod work;

use context::{Context, keep};
use dispatcher::Dispatcher;

use crate::voice::Voice;

pub struct Services {
    pub context: &'static Context,
    pub dispatcher: &'static Dispatcher,
    pub port: &'static port::Port,
    pub address: &'static public_address::AddressFinder,
    pub access: &'static access::Access,
    pub connections: &'static connections::Connections,
    pub push: &'static push::Push,
    pub privacy: &'static privacy::PrivacyJudge,
    pub recent: &'static recent::RecentSessions,
    pub sessions: &'static sessions::Sessions,
    pub steering: &'static steering::Steering,
    pub outbox: &'static outbox::OutboxKeeper,
    pub conversation: &'static conversation::Conversation,
    pub history: &'static history::History,
    pub presence: &'static presence::PresenceWatch,
    pub keep_awake: &'static keep_awake::SleepInhibitor,
    pub pause: &'static pause::PauseTimer,
    pub problems: &'static problems::ProblemWatch,
    pub remotes: &'static remotes::RemoteSockets,
    pub photos: &'static photos::Photos,
    pub starter: &'static starting::SessionStarter,
    pub test_cards: &'static test_card::TestCards,
    pub turns: &'static work::TurnCounter,
    pub work: &'static work::WorkReader,
    pub voice: Voice,
}

impl Services {
    /// Starts no task.
    pub fn new(context: Context) -> &'static Self {
        let context = keep(context);
        let dispatcher = keep(Dispatcher::default());
        let port = port::Port::new(context);
        let access = access::Access::new(context, dispatcher, port);
        let connections = connections::Connections::new(dispatcher, access);
        let push = push::Push::new(context, dispatcher, access, connections);
        let privacy = privacy::PrivacyJudge::new(context, dispatcher);
        let pause = pause::PauseTimer::new(context, dispatcher, privacy);
        let recent = recent::RecentSessions::new(context, dispatcher, privacy);
        let sessions = sessions::Sessions::new(context, dispatcher, privacy, pause, recent);
        let outbox = outbox::OutboxKeeper::new(context, dispatcher, privacy);
        let presence = presence::PresenceWatch::new(context, dispatcher, sessions.processes);
        let turns = work::TurnCounter::new(context, dispatcher, privacy, sessions, recent);
        let history = history::History::new(context, dispatcher, access, privacy, sessions.gate);
        keep(Self {
            address: public_address::AddressFinder::new(context, port),
            conversation: conversation::Conversation::new(access, connections, outbox, sessions.gate),
            history,
            steering: steering::Steering::new(dispatcher, sessions, history),
            keep_awake: keep_awake::SleepInhibitor::new(context, dispatcher, port, presence),
            pause,
            problems: problems::ProblemWatch::new(context, dispatcher, privacy, push, outbox, sessions),
            remotes: remotes::RemoteSockets::new(context, sessions),
            photos: photos::Photos::new(context),
            starter: starting::SessionStarter::new(context, dispatcher, privacy, sessions, recent, history),
            test_cards: test_card::TestCards::new(dispatcher, access, privacy),
            work: work::WorkReader::new(context, dispatcher, privacy, sessions.gate, recent, turns),
            turns,
            voice: Voice::new(context.config.voice.clone()),
            context,
            dispatcher,
            port,
            access,
            connections,
            push,
            privacy,
            recent,
            sessions,
            outbox,
            presence,
        })
    }
}
