//! A service's chores: alerts, waves, samples, retention, the search index and interrupted imports, which one node
//! does for all, and retrying what a new configuration may now accept. Each is safe to do twice, so a lease that
//! overlaps costs nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use trueshelf_core::MarketplaceId;
use trueshelf_core::alert::{ActiveAlert, Alert, AlertInputs};
use trueshelf_core::event::HeldReason;
use trueshelf_core::sweep::SweepKind;
use trueshelf_store::{HeldSelection, Result};

use crate::queue::{DeadLetters, QueueSettings};
use crate::{Engine, RetryRequest, Settings, TaskHealth};

const ALERTS_EVERY: Duration = Duration::from_secs(2);
const SAMPLE_EVERY: Duration = Duration::from_secs(5);
const JOBS_EVERY: Duration = Duration::from_secs(5);
/// A search reads this many listings in a few milliseconds, so a small account is never indexed at all.
const UNINDEXED: u64 = 5000;
const INDEX_EVERY: Duration = Duration::from_secs(5);
/// Several times what a batch takes, since intake matters more.
const BETWEEN_INDEXINGS: Duration = Duration::from_millis(100);
/// Each look is a billed request.
const DEAD_LETTERS_EVERY: Duration = Duration::from_secs(30);
const LARGEST_BATCH: u64 = 1000;
/// Leaves the database to others between batches.
const BETWEEN_BATCHES: Duration = Duration::from_millis(10);
const AFTER_FAILURE: Duration = Duration::from_secs(5);

pub(crate) struct Housekeeper {
    engine: Engine,
    dead_letters: Vec<DeadLetters>,
    /// Whether this node holds the lease.
    is_housekeeper: watch::Receiver<bool>,
    depths: watch::Sender<BTreeMap<String, Option<u64>>>,
}

impl Housekeeper {
    pub(crate) fn new(
        engine: Engine,
        dead_letters: Vec<DeadLetters>,
        is_housekeeper: watch::Receiver<bool>,
    ) -> Self {
        let depths = watch::Sender::new(dead_letters.iter().map(|it| (it.name.clone(), None)).collect());
        Self { engine, dead_letters, is_housekeeper, depths }
    }

    pub(crate) async fn run(self, stop: CancellationToken) {
        let chores = async {
            tokio::join!(biased; self.follow_reloads(), self.count_dead_letters(), self.alert(), self.sample(), self.resume_jobs(), self.index(), self.retain())
        };
        stop.run_until_cancelled(chores).await;
    }

    /// What another node now does can't be failing here.
    async fn until_housekeeper(&self, health: &TaskHealth) {
        if !*self.is_housekeeper.borrow() {
            health.succeeded();
        }
        if self.is_housekeeper.clone().wait_for(|is_housekeeper| *is_housekeeper).await.is_err() {
            std::future::pending().await
        }
    }

    async fn follow_reloads(&self) -> Infallible {
        let mut reloads = self.engine.settings.subscribe();
        let health = self.engine.task_health("retrying the held messages that the configuration covers");
        loop {
            match health.note(self.engine.apply_settings().await) {
                Some(()) => drop(reloads.changed().await),
                None => sleep(AFTER_FAILURE).await,
            }
        }
    }

    async fn count_dead_letters(&self) -> Infallible {
        let health = self.engine.task_health("counting dead letters");
        loop {
            self.until_housekeeper(&health).await;
            let mut failure = None;
            for queue in &self.dead_letters {
                let depth = QueueSettings::of(&*queue.queue).await;
                let depth = depth.inspect_err(|error| failure = Some(format!("{}: {error}", queue.name)));
                let waiting = depth.ok().map(|depth| depth.visible + depth.hidden);
                self.depths.send_modify(|depths| depths.extend([(queue.name.clone(), waiting)]));
            }
            failure.map_or_else(|| health.succeeded(), |error| health.failed(error));
            sleep(DEAD_LETTERS_EVERY).await;
        }
    }

    async fn alert(&self) -> Infallible {
        let health = self.engine.task_health("reviewing alerts");
        loop {
            self.until_housekeeper(&health).await;
            let depths = self.depths.borrow().clone();
            health.note(self.engine.review_alerts(depths).await);
            sleep(ALERTS_EVERY).await;
        }
    }

    async fn sample(&self) -> Infallible {
        let health = self.engine.task_health("sampling activity");
        loop {
            self.until_housekeeper(&health).await;
            health.note(self.engine.store.sample().await);
            // Just after each step of the clock, so that a chart's stretches all hold as many samples.
            let into_step =
                self.engine.store.now().as_millisecond().rem_euclid(SAMPLE_EVERY.as_millis() as i64);
            sleep(SAMPLE_EVERY - Duration::from_millis(into_step.cast_unsigned()) + SAMPLE_EVERY / 10).await;
        }
    }

    async fn resume_jobs(&self) -> Infallible {
        let health = self.engine.task_health("resuming interrupted imports");
        loop {
            sleep(JOBS_EVERY).await;
            self.until_housekeeper(&health).await;
            health.note(self.engine.store.resume_jobs().await);
        }
    }

    async fn index(&self) -> Infallible {
        let health = self.engine.task_health("indexing listings for search");
        loop {
            sleep(INDEX_EVERY).await;
            self.until_housekeeper(&health).await;
            while health.note(self.engine.store.index_for_search(LARGEST_BATCH, UNINDEXED).await)
                == Some(true)
            {
                sleep(BETWEEN_INDEXINGS).await;
            }
        }
    }

    async fn retain(&self) -> Infallible {
        let health = self.engine.task_health("removing what has expired");
        let mut batch = LARGEST_BATCH;
        loop {
            let retention = self.engine.settings().retention;
            sleep((retention.shortest() / 10).clamp(Duration::from_millis(500), Duration::from_mins(1)))
                .await;
            self.until_housekeeper(&health).await;
            loop {
                match health.note(self.engine.store.expire(retention, batch).await) {
                    Some(true) => sleep(BETWEEN_BATCHES).await,
                    Some(false) => break batch = (batch * 2).min(LARGEST_BATCH),
                    None => break batch = (batch / 2).max(1),
                }
            }
        }
    }
}

impl Engine {
    async fn apply_settings(&self) -> Result<()> {
        let settings = self.settings();
        self.store.expect_events(settings.sellers(), settings.thresholds.silent_after.is_some()).await?;
        let reasons = vec![
            HeldReason::Untrusted,
            HeldReason::OutOfScope,
            HeldReason::MissingMarketplace,
            HeldReason::UnsupportedType,
        ];
        let request = RetryRequest {
            selection: HeldSelection { reasons, ..HeldSelection::default() },
            ..RetryRequest::default()
        };
        let retried = self.retry_held(request, "configuration").await?;
        if retried.resolved > 0 {
            tracing::info!(
                retried.resolved,
                retried.accepted,
                "took in held messages that the configuration now covers"
            );
        }
        Ok(())
    }

    /// Raises what has become true and clears what no longer is.
    async fn review_alerts(&self, dead_letters: BTreeMap<String, Option<u64>>) -> Result<()> {
        let settings = self.settings();
        let mut inputs = AlertInputs {
            dead_letters,
            ..self.store.alert_inputs(settings.storefronts().into_iter().collect()).await?
        };
        // Our own heartbeat has lapsed, as behind a long import. That mends nothing, and so clears no alert.
        if !settings.sellers().iter().all(|seller| inputs.sellers.contains_key(seller)) {
            return Ok(());
        }
        forget_the_unconfigured(&mut inputs, &settings);
        self.follow_waves(&inputs, &settings).await?;
        let wanted = inputs.alerts(&settings.thresholds);
        let names = |alerts: &[Alert]| {
            alerts.iter().map(|it| (it.kind.clone(), it.subject.clone())).collect::<BTreeSet<_>>()
        };
        if names(&wanted) != names(&inputs.raised) {
            let (raised, cleared) = self.store.set_alerts(wanted).await?;
            raised.iter().for_each(|ActiveAlert { alert, .. }| {
                tracing::warn!(alert.kind, "alert: {}. {}", alert.problem, alert.fix)
            });
            cleared.iter().for_each(|ActiveAlert { alert, .. }| {
                tracing::info!(alert.kind, "no longer true: {}", alert.problem)
            });
        }
        Ok(())
    }

    /// Has the listings of each wave read again, for as long as they stay lost. Its alert follows at the next
    /// look, by when Amazon has said whether the cause is a suspension.
    async fn follow_waves(&self, inputs: &AlertInputs, settings: &Settings) -> Result<()> {
        let confirm_after = settings.amazon.as_ref().map(|it| it.confirm_after.clone()).unwrap_or_default();
        for (id, seller) in &inputs.sellers {
            for kind in seller.losses.to_join_waves() {
                self.store.join_wave(id, kind, &confirm_after).await?;
            }
        }
        Ok(())
    }
}

/// A region or store that was taken out, or a schedule that was turned off, would never get to clear its alert.
fn forget_the_unconfigured(inputs: &mut AlertInputs, settings: &Settings) {
    let scheduled = settings.amazon.as_ref().is_some_and(|amazon| amazon.sweeps.enabled);
    let reads = settings.reads();
    for (id, seller) in &mut inputs.sellers {
        // With none, the seller is another node's.
        let accounts: Vec<_> = settings.accounts().iter().filter(|it| it.seller_id == *id).collect();
        seller
            .credentials
            .retain(|region, _| accounts.is_empty() || accounts.iter().any(|it| it.region == *region));
        let stores: Vec<_> = accounts.iter().flat_map(|it| &it.marketplaces).collect();
        let is_read = |store: &MarketplaceId| stores.is_empty() || stores.contains(&store);
        seller.suspended.retain(is_read);
        seller.disabled_shortcuts.retain(|(region, shortcut, _)| {
            accounts.is_empty()
                || accounts.iter().any(|it| it.region == *region && reads.checks(*shortcut, it))
        });
        seller.losses.counts.retain(|count| is_read(&count.marketplace_id));
        seller.sweeps.retain(|(_, kind, _)| scheduled || *kind == SweepKind::Discovery);
    }
}
