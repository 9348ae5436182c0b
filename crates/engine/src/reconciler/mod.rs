//! Reads what is due, for the sellers that this node owns.
//!
//! This file keeps the node's leases, and runs a [`reader`] for each. Sellers share nothing but the
//! application's quota, so none can stall another.

mod answer;
mod choice;
mod fba_stock;
mod health;
mod lane;
mod read;
mod reader;
mod reload;
mod sampler;
mod shortcuts;
mod suspensions;
mod verdict;
mod wake;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Application, Client, Quotas, Transport};
use trueshelf_core::node::NodeId;
use trueshelf_core::{SellerId, chain};
use trueshelf_store::{AccountReport, Heartbeat, HeartbeatReply, Lease};

use crate::queue::Consumer;
use crate::{AmazonSettings, Engine, Settings};
use reader::{Reader, ReaderContext};
pub(crate) use shortcuts::Shortcuts;
use wake::WakeUps;

const HEARTBEAT_EVERY: Duration = Duration::from_secs(1);
/// How long a dead node's sellers go unread.
const LEASE: Duration = Duration::from_secs(10);

pub(crate) struct Reconciler {
    engine: Engine,
    transport: Arc<dyn Transport>,
    consumers: Vec<Arc<Consumer>>,
    pub(crate) node: NodeId,
    is_service: bool,
    pub(crate) is_housekeeper: watch::Sender<bool>,
    /// When this node's leases expire, unless a heartbeat renews them.
    leases_end: watch::Sender<Instant>,
    rng: fastrand::Rng,
    quotas: Arc<Quotas>,
    wake_ups: Arc<WakeUps>,
    /// The settings that the readers keep to, and the client for those that start now.
    settings: Arc<Settings>,
    client: Option<Arc<Client>>,
    /// A reader stays here until its last read has ended, and its lease is kept until then.
    readers: BTreeMap<SellerId, Reader>,
    running: JoinSet<SellerId>,
    unsent: Vec<AccountReport>,
}

impl Reconciler {
    pub(crate) fn new(
        engine: Engine,
        transport: Arc<dyn Transport>,
        consumers: Vec<Arc<Consumer>>,
        is_service: bool,
        mut rng: fastrand::Rng,
    ) -> Self {
        Self {
            engine,
            transport,
            consumers,
            node: NodeId::random(&mut rng),
            is_service,
            is_housekeeper: watch::Sender::new(false),
            leases_end: watch::Sender::new(Instant::now()),
            rng,
            quotas: Arc::default(),
            wake_ups: Arc::default(),
            settings: Arc::default(),
            client: None,
            readers: BTreeMap::new(),
            running: JoinSet::new(),
            unsent: Vec::new(),
        }
    }

    pub(crate) async fn run(mut self, stop: CancellationToken) {
        let wake_ups = self.wake_ups.clone();
        let store = self.engine.store.clone();
        let health = self.engine.task_health("looking for what is due");
        let checks_health = self.engine.task_health("making the listings of write checks due");
        tokio::select! {
            biased;
            () = self.keep_leases(&stop) => {}
            never = wake_ups.run(&store, health) => match never {},
            never = wake_ups.serve_write_checks(&store, checks_health) => match never {},
        }

        self.readers.values().for_each(|reader| reader.stop.cancel());
        while let Some(ended) = self.running.join_next().await {
            self.remove_reader(ended);
        }
        if let Err(error) = store.leave(self.node, self.unsent).await {
            tracing::warn!("can't hand over the sellers, which are free in {LEASE:?}: {}", chain(&error));
        }
    }

    async fn keep_leases(&mut self, stop: &CancellationToken) {
        let mut reloads = self.engine.settings.subscribe();
        let mut failing = false;
        loop {
            let result = self.pass().await;
            if result.is_ok() && self.is_service {
                *self.engine.settled_until.lock() = Some(*self.leases_end.borrow());
            }
            match (&result, std::mem::replace(&mut failing, result.is_err())) {
                (Err(error), false) => {
                    tracing::error!("can't write, so intake and reads wait: {}", chain(error))
                }
                (Ok(()), true) => tracing::info!("the database is back"),
                _ => {}
            }
            tokio::select! {
                biased;
                () = stop.cancelled() => return,
                Some(ended) = self.running.join_next() => self.remove_reader(ended),
                _ = reloads.changed() => {}
                () = sleep(HEARTBEAT_EVERY) => {}
            }
            while let Some(ended) = self.running.try_join_next() {
                self.remove_reader(ended);
            }
        }
    }

    /// One heartbeat, and the starting and stopping of readers that it calls for.
    async fn pass(&mut self) -> trueshelf_store::Result<()> {
        self.adopt_settings();
        self.readers.values_mut().for_each(|reader| self.unsent.extend(reader.changed_reports()));
        let beat = Heartbeat {
            node: self.node.clone(),
            is_service: self.is_service,
            lease: LEASE,
            sellers: self.settings.sellers(),
            reading: self.readers.keys().cloned().collect(),
            accounts: self.unsent.clone(),
            queues: self.consumers.iter().map(|consumer| consumer.report()).collect(),
            failing_tasks: self.engine.failing_tasks.report(),
        };
        let asked_at = Instant::now();
        let HeartbeatReply { leases, all_sellers, is_housekeeper, roster_version } =
            self.engine.store.heartbeat(beat).await?;
        self.leases_end.send_replace(asked_at + LEASE);
        self.is_housekeeper.send_if_modified(|was| std::mem::replace(was, is_housekeeper) != is_housekeeper);
        self.unsent.clear();

        for (seller, reader) in &self.readers {
            if leases.get(seller).is_none_or(|lease| lease.fence != reader.fence) {
                reader.stop.cancel();
            }
        }
        // If that changes the settings, the next pass follows at once.
        self.engine.follow_roster(roster_version).await?;
        let settings = self.settings.clone();
        let (Some(amazon), Some(client)) = (&settings.amazon, self.client.clone()) else { return Ok(()) };
        if !leases.is_empty() {
            // No seller has two owners, so all nodes' parts add up to at most the whole.
            self.quotas
                .share_application(amazon.application.quota_share * leases.len() as f64 / all_sellers as f64);
        }
        for (seller, lease) in leases {
            if !self.readers.contains_key(&seller) {
                self.start_reader(seller, lease, amazon, &client);
            }
        }
        Ok(())
    }

    /// Stops the readers that new settings concern, to be started afresh. That includes one that is refused if its
    /// secrets have changed in their files, which ends its pause at once.
    fn adopt_settings(&mut self) {
        let latest = self.engine.settings();
        if Arc::ptr_eq(&latest, &self.settings) {
            return;
        }
        let earlier = std::mem::replace(&mut self.settings, latest.clone());
        let both = earlier.amazon.as_ref().zip(latest.amazon.as_ref());
        let comparable = both.filter(|(old, new)| reload::is_same_application(old, new));
        let mut has_new_secrets = false;
        for (seller, reader) in &self.readers {
            let is_mended = comparable.is_some_and(|(_, new)| {
                reader.is_refused() && reader.secrets != reload::fingerprint(new, seller)
            });
            has_new_secrets |= is_mended;
            if is_mended || !comparable.is_some_and(|(old, new)| reload::is_same_seller(old, new, seller)) {
                reader.stop.cancel();
            }
        }
        // A client remembers that its secret was refused.
        if comparable.is_none() || has_new_secrets {
            self.client = latest.amazon.as_ref().map(|AmazonSettings { application, .. }| {
                let client_secret = reload::following(&self.engine, &application.client_secret, |it| {
                    Some(&it.application.client_secret)
                });
                let application = Application { client_secret, ..application.clone() };
                Client::new(application, self.transport.clone(), self.quotas.clone())
            });
        }
    }

    fn start_reader(
        &mut self,
        seller: SellerId,
        lease: Lease,
        amazon: &AmazonSettings,
        client: &Arc<Client>,
    ) {
        tracing::debug!(%seller, "reading");
        let context = ReaderContext {
            engine: &self.engine,
            client,
            amazon,
            wake_ups: &self.wake_ups,
            is_service: self.is_service,
            rng: &mut self.rng,
        };
        let (reader, mut tasks) = Reader::start(&seller, lease, context);
        tasks.spawn(stop_once_lapsed(self.leases_end.subscribe(), reader.stop.clone()));
        self.readers.insert(seller.clone(), reader);
        self.running.spawn(async move {
            tasks.join_all().await;
            seller
        });
    }

    fn remove_reader(&mut self, ended: Result<SellerId, tokio::task::JoinError>) {
        let seller = ended.expect("a reader panicked");
        self.wake_ups.remove(&seller);
        self.unsent.extend(self.readers.remove(&seller).iter_mut().flat_map(Reader::changed_reports));
    }
}

/// A node that can't reach the database isn't told that its sellers have passed to another. Its saves would be
/// refused, but its calls would spend the new owner's quota.
async fn stop_once_lapsed(leases_end: watch::Receiver<Instant>, stop: CancellationToken) {
    let end = || *leases_end.borrow();
    while Instant::now() < end() && stop.run_until_cancelled(sleep_until(end())).await.is_some() {}
    stop.cancel();
}
