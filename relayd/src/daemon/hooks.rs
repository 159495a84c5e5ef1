//! One run of the hook, from its connection to its reply.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use clv_hook::wire::{self, Mode, Signal};
use smol::channel::{self, Receiver};
use smol::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use smol::{Async, Timer, future};

use super::{Daemon, probe, remotes};
use crate::agents::claude::Machine;
use crate::host::clock::within;
use crate::host::memory;
use crate::host::random::random_token;
use clv_core::relay::{Event, PromptId};

const TIME_TO_SEND: Duration = Duration::from_secs(30);
const LEASE_RENEWAL: Duration = Duration::from_secs(2);

type Socket = Async<UnixStream>;

/// Dropping the sender passes.
pub enum Order {
    Hold { blocks_claude: bool },
    Reply(Vec<u8>),
}

struct Run {
    mode: Mode,
    variables: Vec<u8>,
    payload: Vec<u8>,
}

impl Daemon {
    pub(super) async fn serve_hook(&'static self, socket: Socket, origin: &Machine) -> io::Result<()> {
        let run = within(TIME_TO_SEND, receive(&socket, origin)).await.ok_or(ErrorKind::TimedOut)??;
        let is_large = run.payload.len() > memory::LARGE;
        let served = self.serve_run(&socket, origin, run).await;
        if is_large {
            // A task of its own, as the hook need not wait for it.
            self.spawn(async { memory::return_the_rest() });
        }
        served
    }

    async fn serve_run(&'static self, mut socket: &Socket, origin: &Machine, run: Run) -> io::Result<()> {
        let Run { mode, variables, payload } = run;
        if payload == probe::EVENT {
            return reply(socket, probe::reply(origin)).await;
        }
        self.notice_clock();
        self.apply_pause();
        // A hook that gave up while we were frozen must not raise a card.
        let is_waiting = mode == Mode::Wait && is_open(socket);
        if !is_waiting {
            self.with_claude(|claude| claude.on_hook(origin, &variables, &payload, None));
            return Ok(());
        }

        let prompt = PromptId::from(random_token());
        let (sender, orders) = channel::unbounded();
        self.hooks.borrow_mut().insert(prompt.clone(), sender);
        let _gone = Gone(self, prompt.clone());
        self.with_claude(|claude| claude.on_hook(origin, &variables, &payload, Some(&prompt)));
        drop((variables, payload));
        if !self.claude.borrow().is_asking(&prompt) {
            return Ok(());
        }
        future::or(obey(socket, orders), async { socket.read(&mut [0]).await.map(drop) }).await
    }

    /// Passes every held prompt now, as the rest of a shutdown may wait for other programs.
    pub(super) fn let_hooks_go(&self) {
        const MOST_TURNS: usize = 10_000;
        self.hooks.borrow_mut().clear();
        (0..MOST_TURNS).take_while(|_| self.executor.try_tick()).count();
    }

    pub(super) fn order_hook(&self, prompt: &PromptId, order: Order) {
        if let Some(hook) = self.hooks.borrow().get(prompt) {
            let _ = hook.try_send(order);
        }
    }
}

/// However the hook's task ends, its card goes with it.
struct Gone(&'static Daemon, PromptId);

impl Drop for Gone {
    fn drop(&mut self) {
        let was_open = self.0.hooks.borrow_mut().remove(&self.1).is_some();
        if self.0.gate.borrow_mut().drop_prompt(&self.1) {
            self.0.claude.borrow_mut().forget_prompt(&self.1);
        } else if was_open {
            self.0.feed(Event::HookGone(self.1.clone()));
        }
    }
}

async fn obey(mut socket: &Socket, orders: Receiver<Order>) -> io::Result<()> {
    let mut renewal = Timer::never();
    loop {
        let renew = async {
            (&mut renewal).await;
            Ok(Order::Hold { blocks_claude: true })
        };
        match future::or(orders.recv(), renew).await {
            Ok(Order::Hold { blocks_claude: false }) => socket.write_all(&[Signal::Held as u8]).await?,
            Ok(Order::Hold { blocks_claude: true }) => {
                socket.write_all(&[Signal::Leased as u8]).await?;
                renewal.set_after(LEASE_RENEWAL);
            }
            Ok(Order::Reply(stdout)) => return reply(socket, stdout).await,
            Err(_) => return Ok(()),
        }
    }
}

async fn reply(mut socket: &Socket, stdout: Vec<u8>) -> io::Result<()> {
    let mut frame = vec![Signal::Reply as u8];
    wire::push_chunk(&mut frame, |frame| frame.extend(stdout));
    socket.write_all(&frame).await
}

async fn receive(socket: &Socket, origin: &Machine) -> io::Result<Run> {
    let mut reader = BufReader::with_capacity(4096, socket);
    let mut opening = [0; wire::GREETING.len() + 1];
    reader.read_exact(&mut opening).await?;
    let Some(mode) = opening.strip_prefix(&wire::GREETING).and_then(|mode| Mode::from_byte(mode[0])) else {
        log::warn!("passed a hook that speaks another wire version; run `clv install-hook`");
        return Err(ErrorKind::InvalidData.into());
    };
    let (mut variables, mut payload) = (Vec::new(), Vec::new());
    let limit = match (origin, mode) {
        (Machine::Local, _) => wire::LARGEST_PAYLOAD,
        (Machine::Remote(_), Mode::Inform) => remotes::LARGEST_EVENT,
        (Machine::Remote(_), Mode::Wait) => remotes::LARGEST_PROMPT,
    };
    append_chunk(&mut reader, &mut variables, limit).await?;
    while append_chunk(&mut reader, &mut payload, limit).await? > 0 {
        // A large one may never have to wait for its hook, and others must not wait for it.
        if payload.len() > memory::LARGE {
            memory::make_room(&mut payload, limit);
            future::yield_now().await;
        }
    }
    Ok(Run { mode, variables, payload })
}

async fn append_chunk(reader: &mut BufReader<&Socket>, bytes: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
    let mut prefix = [0; 4];
    reader.read_exact(&mut prefix).await?;
    let start = bytes.len();
    let Some(length) = wire::chunk_length(prefix).filter(|length| start + length <= limit) else {
        let (size, unit) = if limit < 1 << 20 { (limit >> 10, "KiB") } else { (limit >> 20, "MiB") };
        log::warn!("passed a hook event of more than {size} {unit}");
        return Err(ErrorKind::InvalidData.into());
    };
    // Memory follows what arrives, and not what is announced.
    for piece in (start..start + length).step_by(memory::LARGE) {
        bytes.resize((piece + memory::LARGE).min(start + length), 0);
        reader.read_exact(&mut bytes[piece..]).await?;
    }
    Ok(length)
}

/// A waiting hook sends nothing more, so anything to read is its end.
fn is_open(socket: &Socket) -> bool {
    io::Read::read(&mut socket.get_ref(), &mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}
