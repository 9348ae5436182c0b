//! The edge of one process: its ways to the database, Amazon and the queues.
//!
//! Crashes, freezes and partitions happen here. A frozen process's timers still run, but nothing leaves it
//! and nothing reaches it.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Transport, TransportError};
use trueshelf_core::event::MessageKind;
use trueshelf_engine::queue::{Entry, Message, Queue, QueueError, QueueSource, Sqs};
use trueshelf_engine::{DeliveryClients, Engine, World};
use trueshelf_sim::refresh_token;
use trueshelf_store::{Executor, Store, Transaction};

use crate::journal;
use crate::model::{Call, ProcessId, Role, Sight};
use crate::stage::Stage;
use crate::wires::QueueWire;

/// What can befall a process.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Mishap {
    Crash,
    Freeze(Instant),
    /// Until then its transactions hang, while all else goes on.
    Stall(Instant),
    /// Until then they fail, even one that has just committed.
    CutOff(Instant),
}

/// The moments at which a mishap does the most harm, and that chance alone would seldom hit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    MessagesReceived,
    WorkCommitted,
    ListingRead,
}

#[derive(Default)]
struct Condition {
    frozen_until: Option<Instant>,
    stalled_until: Option<Instant>,
    cut_off_until: Option<Instant>,
    trap: Option<(Moment, Mishap)>,
}

pub(crate) struct Process {
    id: ProcessId,
    stage: Arc<Stage>,
    condition: Mutex<Condition>,
    stall_ended: Notify,
    pub(crate) crashed: CancellationToken,
}

impl Process {
    pub(crate) fn start(stage: &Arc<Stage>, role: Role) -> (Arc<Self>, Engine) {
        let id = stage.model().start(role);
        let process = Arc::new(Self {
            id,
            stage: stage.clone(),
            condition: Mutex::default(),
            stall_ended: Notify::new(),
            crashed: CancellationToken::new(),
        });
        let shared = stage.clone();
        let store = Store::inline(process.clone(), Arc::new(move || shared.model().now()));
        (process, Engine::new(store, stage.plan.settings()))
    }

    pub(crate) fn world(self: &Arc<Self>) -> World {
        let queues =
            [(&self.stage.notifications, MessageKind::Listings), (&self.stage.catalog, MessageKind::Catalog)];
        let source = |(queue, carries): (&trueshelf_sim::SqsQueue, _)| QueueSource {
            name: queue.name().into(),
            queue: Arc::new(Line {
                process: self.clone(),
                queue: QueueWire(queue.clone()),
                bodies: Mutex::default(),
            }),
            carries,
            pollers: self.stage.plan.pollers,
        };
        World { queues: queues.map(source).into(), ..self.command_world() }
    }

    pub(crate) fn command_world(self: &Arc<Self>) -> World {
        World {
            amazon: self.clone(),
            queues: Vec::new(),
            dead_letters: Vec::new(),
            // A history has no destination, so neither is used.
            delivery_clients: DeliveryClients {
                http: self.clone(),
                sqs: Sqs::simulated("http://127.0.0.1:0"),
            },
            rng: self.stage.fork_dice(),
        }
    }

    pub(crate) fn set_trap(&self, trap: Option<(Moment, Mishap)>) {
        self.condition.lock().trap = trap;
    }

    pub(crate) fn suffer(&self, mishap: Mishap) {
        let (condition, mut model) = (&mut *self.condition.lock(), self.stage.model());
        let (sight, slot, until) = match mishap {
            Mishap::Crash => {
                self.crashed.cancel();
                return model.see(Sight::Crash, format!("p{}", self.id));
            }
            Mishap::Freeze(until) => (Sight::Freeze, &mut condition.frozen_until, until),
            Mishap::Stall(until) => (Sight::Stall, &mut condition.stalled_until, until),
            Mishap::CutOff(until) => (Sight::CutOff, &mut condition.cut_off_until, until),
        };
        *slot = Some(until).max(*slot);
        model.see(sight, format!("p{} for {:?}", self.id, until - Instant::now()));
        if sight != Sight::CutOff {
            model.held_up(self.id, until);
        }
    }

    pub(crate) fn end_stall(&self) {
        if self.condition.lock().stalled_until.take_if(|until| *until > Instant::now()).is_some() {
            self.stage.model().held_up(self.id, Instant::now());
            self.stall_ended.notify_waiters();
        }
    }

    fn reach(&self, moment: Moment) {
        let trap = self.condition.lock().trap.take_if(|(at, _)| *at == moment);
        if let Some((_, mishap)) = trap {
            self.suffer(mishap);
        }
    }

    /// Waits out a freeze, and a stall too if the way leads `to_database`. After a crash it never returns.
    async fn until_running(&self, to_database: bool) {
        loop {
            if self.crashed.is_cancelled() {
                return std::future::pending().await;
            }
            let until = {
                let condition = self.condition.lock();
                condition.frozen_until.max(condition.stalled_until.filter(|_| to_database))
            };
            match until.filter(|until| *until > Instant::now()) {
                Some(until) => drop(timeout_at(until, self.stall_ended.notified()).await),
                None => return,
            }
        }
    }

    /// Only a token says whose quota a call for stock spends.
    fn note_token(&self, body: &[u8]) {
        let grant: Value = serde_json::from_slice(body).unwrap_or_default();
        let seller = self.stage.plan.sellers.iter().find(|it| grant["refresh_token"] == refresh_token(it));
        if let Some((token, seller)) = grant["access_token"].as_str().zip(seller) {
            self.stage.tokens.lock().insert(token.into(), (*seller).into());
        }
    }

    async fn leave(&self) {
        self.stage.turnstile.pass().await;
        self.until_running(false).await;
    }

    async fn cross_to_database(&self) -> io::Result<()> {
        let latency = self.stage.millis(0..=self.stage.plan.database_latency);
        if !latency.is_zero() {
            sleep(latency).await;
        }
        self.until_running(true).await;
        match self.condition.lock().cut_off_until {
            Some(until) if until > Instant::now() => Err(io::ErrorKind::ConnectionReset.into()),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Executor for Process {
    async fn run(&self, writes: bool, transaction: Transaction<'_>) -> io::Result<()> {
        self.leave().await;
        self.cross_to_database().await?;
        transaction(&self.stage.database.lock());
        // A read returns at once, so that its caller can compare it with the model of the same moment.
        if !writes {
            return Ok(());
        }
        let lines = journal::take(&self.stage.database.lock());
        if self.stage.model().commit(self.id, lines, &self.stage.amazon) {
            self.reach(Moment::WorkCommitted);
        }
        self.cross_to_database().await
    }
}

#[async_trait]
impl Transport for Process {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        self.leave().await;
        let token = request.headers().get("x-amz-access-token").map(|token| token.to_str().unwrap());
        let asks_for_token = token.is_none();
        let seller = token.map(|token| self.stage.tokens.lock()[token].clone());
        let mut flight = Flight { process: self, call: Call::new(request.uri(), seller), answer: None };
        self.stage.model().call(self.id, &flight.call);
        let response = self.stage.amazon_wire.send(request).await;
        response.iter().filter(|_| asks_for_token).for_each(|it| self.note_token(it.body()));
        sleep(self.stage.millis(1..=self.stage.plan.amazon_latency)).await;
        if flight.call.is_read() {
            self.reach(Moment::ListingRead);
        }
        self.until_running(false).await;
        flight.answer = response.as_ref().ok().map(|it| (it.status().as_u16(), it.body().clone()));
        response
    }
}

/// Tells the model how a call ended, even if its caller gave up.
struct Flight<'a> {
    process: &'a Process,
    call: Call,
    answer: Option<(u16, Bytes)>,
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.process.stage.model().answer(self.process.id, &self.call, self.answer.take());
    }
}

/// One process's way to one queue.
struct Line {
    process: Arc<Process>,
    queue: QueueWire,
    /// By receipt.
    bodies: Mutex<BTreeMap<String, String>>,
}

#[async_trait]
impl Queue for Line {
    async fn receive(
        &self,
        most: usize,
        wait: Duration,
        hide_for: Duration,
    ) -> Result<Vec<Message>, QueueError> {
        self.process.leave().await;
        let messages = self.queue.receive(most, wait, hide_for.min(self.process.stage.plan.hiding)).await?;
        for message in &messages {
            self.bodies.lock().insert(message.receipt.clone(), message.body.clone());
            self.process.stage.model().offer(self.process.id, &message.body);
            self.process.reach(Moment::MessagesReceived);
        }
        self.process.until_running(false).await;
        Ok(messages)
    }

    async fn attributes(&self) -> Result<BTreeMap<String, String>, QueueError> {
        self.process.leave().await;
        self.queue.attributes().await
    }

    async fn delete(&self, receipts: &[String]) -> Result<Vec<Entry>, QueueError> {
        self.process.leave().await;
        for receipt in receipts {
            self.process.stage.model().acknowledge(&self.bodies.lock()[receipt], true);
        }
        self.queue.delete(receipts).await
    }

    async fn hide(&self, receipts: &[String], hide_for: Duration) -> Result<Vec<Entry>, QueueError> {
        self.process.leave().await;
        self.queue.hide(receipts, hide_for.min(self.process.stage.plan.hiding)).await
    }
}
