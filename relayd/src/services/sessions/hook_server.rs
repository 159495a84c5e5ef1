//! One run of the hook, from its connection to its reply.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use clv_core::relay::{Event, PromptId};
use clv_hook::wire::{self, Mode, Signal};
use smol::channel::Receiver;
use smol::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use smol::{Async, Timer, future};

use super::Sessions;
use super::waiting_hooks::Order;
use crate::agents::{Input, Machine, Report, probe};
use crate::host::clock::within;
use crate::host::memory;
use crate::host::random::random_token;

const TIME_TO_SEND: Duration = Duration::from_secs(30);
/// A hook gives up on a silent daemon, and the gate's checks may take longer than that.
const TIME_TO_FIRST_SIGNAL: Duration = Duration::from_millis(200);
const LEASE_RENEWAL: Duration = Duration::from_secs(2);
const LARGEST_REMOTE_EVENT: usize = 2 << 20;
/// Lower, as a prompt is kept.
const LARGEST_REMOTE_PROMPT: usize = 256 << 10;

type Socket = Async<UnixStream>;

struct Run {
    mode: Mode,
    variables: Vec<u8>,
    payload: Vec<u8>,
}

impl Sessions {
    pub async fn serve_hook(&'static self, socket: Socket, machine: &Machine) -> io::Result<()> {
        let mut payload = Vec::new();
        let received = within(TIME_TO_SEND, receive(&socket, machine, &mut payload)).await;
        let is_large = payload.len() > memory::LARGE;
        let served = match received.unwrap_or(Err(ErrorKind::TimedOut.into())) {
            Ok((mode, variables)) => self.serve_run(&socket, machine, Run { mode, variables, payload }).await,
            Err(error) => Err(error),
        };
        if is_large {
            // A task of its own, as the hook need not wait for it.
            self.context.spawn(async { memory::return_the_rest() });
        }
        served
    }

    async fn serve_run(&'static self, mut socket: &Socket, machine: &Machine, run: Run) -> io::Result<()> {
        let Run { mode, variables, payload } = run;
        if payload == probe::EVENT {
            return reply(socket, probe::reply(machine)).await;
        }
        self.pause.check_clock();
        // A hook that gave up while we were frozen must not raise a card.
        let prompt =
            (mode == Mode::Wait && is_open(socket) && !self.is_stopping.get()).then(|| PromptId::from(random_token()));
        let waiting = prompt.as_ref().map(|prompt| (prompt.clone(), self.hooks.add(prompt.clone())));
        let reports = self.ask_agents(&Input::Hook {
            machine,
            variables: &variables,
            payload: &payload,
            prompt: prompt.as_ref(),
        });
        drop((variables, payload));
        let Some((prompt, orders)) = waiting else {
            self.gate.submit(reports);
            return Ok(());
        };
        // An agent may have answered at once, as for a session that is stopped.
        if !reports.iter().any(|(_, report)| matches!(report, Report::Request(_))) {
            self.hooks.release(&prompt);
        }
        let hook = Waiting { orders, sessions: self, prompt };
        self.gate.submit(reports);
        future::or(obey(socket, &hook.orders), async { socket.read(&mut [0]).await.map(drop) }).await
    }
}

/// However the hook's task ends, its card goes with it.
struct Waiting {
    sessions: &'static Sessions,
    prompt: PromptId,
    orders: Receiver<Order>,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.orders.close();
        if self.sessions.hooks.is_waiting(&self.prompt) {
            self.sessions.dispatcher.feed(Event::HookGone(self.prompt.clone()));
        }
    }
}

async fn obey(mut socket: &Socket, orders: &Receiver<Order>) -> io::Result<()> {
    let (mut renewal, mut is_held) = (Timer::after(TIME_TO_FIRST_SIGNAL), false);
    loop {
        let renew = async {
            (&mut renewal).await;
            None
        };
        let signal = match future::or(async { Some(orders.recv().await) }, renew).await {
            None => Signal::Leased,
            Some(Ok(Order::Hold { blocks_agent })) => {
                is_held = true;
                if blocks_agent { Signal::Leased } else { Signal::Held }
            }
            Some(Ok(Order::Reply(stdout))) => return reply(socket, stdout).await,
            Some(Err(_)) => return Ok(()),
        };
        socket.write_all(&[signal as u8]).await?;
        renewal = if is_held && signal == Signal::Leased { Timer::after(LEASE_RENEWAL) } else { Timer::never() };
    }
}

async fn reply(mut socket: &Socket, stdout: Vec<u8>) -> io::Result<()> {
    let mut frame = vec![Signal::Reply as u8];
    wire::push_chunk(&mut frame, |frame| frame.extend(stdout));
    socket.write_all(&frame).await
}

/// Gives the mode and the variables. `payload` keeps what has arrived, even if that is not all.
async fn receive(socket: &Socket, machine: &Machine, payload: &mut Vec<u8>) -> io::Result<(Mode, Vec<u8>)> {
    let mut reader = BufReader::with_capacity(4096, socket);
    let mut opening = [0; wire::GREETING.len() + 1];
    reader.read_exact(&mut opening).await?;
    let Some(mode) = opening.strip_prefix(&wire::GREETING).and_then(|mode| Mode::from_byte(mode[0])) else {
        log::warn!("passed a hook that speaks another wire version; run `clv install-hook`");
        return Err(ErrorKind::InvalidData.into());
    };
    let mut variables = Vec::new();
    let limit = match (machine, mode) {
        (Machine::Local, _) => wire::LARGEST_PAYLOAD,
        (Machine::Remote(_), Mode::Inform) => LARGEST_REMOTE_EVENT,
        (Machine::Remote(_), Mode::Wait) => LARGEST_REMOTE_PROMPT,
    };
    append_chunk(&mut reader, &mut variables, limit).await?;
    while append_chunk(&mut reader, payload, limit).await? > 0 {
        // A large one may never have to wait for its hook, and others must not wait for it.
        if payload.len() > memory::LARGE {
            memory::make_room(payload, limit);
            future::yield_now().await;
        }
    }
    Ok((mode, variables))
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
