//! Listing every SKU and reading every listing again, now, as the `sweep` command does.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use tokio::time::{Instant, sleep};
use trueshelf_core::sweep::SweepKind;
use trueshelf_core::{MarketplaceId, SellerId, Sku, Storefront};
use trueshelf_store::{Error, Result, SweptSku};

use crate::catch_up::GIVE_UP_AFTER;
use crate::{CatchUp, Engine, World};

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// Which of the configured storefronts to sweep. The default is all.
#[derive(Debug, Clone, Default)]
pub struct SweepRequest {
    pub sellers: Vec<SellerId>,
    pub marketplaces: Vec<MarketplaceId>,
}

/// How a sweep goes, or went.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Swept {
    /// How listing each storefront's SKUs went.
    pub storefronts: Vec<Discovered>,
    /// How reading them went.
    #[serde(flatten)]
    pub reads: CatchUp,
}

/// How listing one storefront's SKUs went.
#[derive(Debug, Clone, Serialize)]
pub struct Discovered {
    #[serde(flatten)]
    pub storefront: Storefront,
    pub ended: bool,
    /// Whether it is waiting for Amazon's report.
    #[serde(skip)]
    pub awaits_report: bool,
    /// The SKUs that Amazon listed.
    pub listed: u64,
    /// Why it couldn't finish.
    pub error: Option<String>,
    /// What else is worth knowing.
    pub note: Option<String>,
}

/// A sweep that the service will now carry out.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct SweepStarted {
    /// The sellers and marketplaces that will be swept.
    pub storefronts: BTreeSet<Storefront>,
    /// A storefront is done once a discovery that started at this time or later has ended, and nothing is due.
    #[schemars(with = "trueshelf_core::schema::Time")]
    pub requested_at: Timestamp,
    /// The known listings that are now due.
    pub made_due: u64,
}

impl Swept {
    /// Whether every SKU was listed and every listing read.
    pub fn is_complete(&self) -> bool {
        self.reads.is_complete() && self.storefronts.iter().all(|it| it.ended && it.error.is_none())
    }
}

impl Engine {
    /// Has every SKU listed and every listing read: by a service where one owns the seller, else here.
    pub async fn sweep(
        &self,
        request: SweepRequest,
        world: World,
        progress: impl FnMut(&Swept),
    ) -> Result<Swept> {
        let SweepStarted { storefronts, requested_at, made_due } = self.start_sweep(&request).await?;
        self.while_reading(world, self.watch_sweep(&storefronts, requested_at, made_due, progress)).await
    }

    /// Asks for the same, and leaves it to the service.
    pub async fn start_sweep(&self, request: &SweepRequest) -> Result<SweepStarted> {
        let storefronts = self.configured(request)?;
        self.correct_future_times().await?;
        let requested_at = self.store.request_discovery(storefronts.clone()).await?;
        Ok(SweepStarted {
            made_due: self.make_all_due(&storefronts, requested_at).await?,
            storefronts,
            requested_at,
        })
    }

    /// Makes listings of `skus` due, as a sweep that had listed them would. Gives how many weren't already.
    pub async fn import_skus(&self, storefront: Storefront, skus: Vec<Sku>) -> Result<u64> {
        let Storefront { seller_id, marketplace_id } = storefront.clone();
        self.configured(&SweepRequest { sellers: vec![seller_id], marketplaces: vec![marketplace_id] })?;
        let swept =
            skus.into_iter().map(|sku| SweptSku { sku, read_before: Timestamp::MAX, only_if_gone: false });
        self.store.make_swept_due(&storefront, swept.collect()).await
    }

    /// Each name must match, so that a mistyped one isn't passed over in silence.
    fn configured(
        &self,
        SweepRequest { sellers, marketplaces }: &SweepRequest,
    ) -> Result<BTreeSet<Storefront>> {
        let settings = self.settings();
        if let Some(seller) = sellers.iter().find(|id| settings.is_paused(id)) {
            return Err(Error::NotFound(format!("{seller} is paused: resume it first")));
        }
        let storefronts = settings.storefronts_among(sellers, marketplaces);
        let lacks_seller = sellers.iter().any(|id| storefronts.iter().all(|it| it.seller_id != *id));
        let lacks_marketplace =
            marketplaces.iter().any(|id| storefronts.iter().all(|it| it.marketplace_id != *id));
        match storefronts.is_empty() || lacks_seller || lacks_marketplace {
            true => Err(Error::NotFound("no configured seller and marketplace matches".to_owned())),
            false => Ok(storefronts),
        }
    }

    async fn make_all_due(&self, storefronts: &BTreeSet<Storefront>, since: Timestamp) -> Result<u64> {
        let mut made_due = 0;
        for storefront in storefronts {
            made_due += self.store.sweep_oldest(storefront, since, u64::MAX).await?;
        }
        Ok(made_due)
    }

    /// A read that was in flight when the sweep began may have missed a change from just before it. This makes
    /// such a listing due, unless a follow-up already has.
    async fn has_stragglers(&self, storefronts: &BTreeSet<Storefront>, since: Timestamp) -> Result<bool> {
        let mut found = self.make_all_due(storefronts, since).await? > 0;
        for storefront in storefronts {
            found |= self.store.has_older_due(storefront.clone(), since).await?;
        }
        Ok(found)
    }

    async fn watch_sweep(
        &self,
        storefronts: &BTreeSet<Storefront>,
        mut since: Timestamp,
        known: u64,
        mut progress: impl FnMut(&Swept),
    ) -> Result<Swept> {
        let mut swept = Swept::default();
        let mut running_at = Instant::now();
        while swept.storefronts.is_empty() || swept.storefronts.iter().any(|it| !it.ended) {
            sleep(LOOK_EVERY).await;
            since = self.ask_again_if_ahead(storefronts, since).await?;
            let running;
            (swept.storefronts, running) = self.discoveries(storefronts, since).await?;
            running_at = if running { Instant::now() } else { running_at };
            if running_at.elapsed() >= GIVE_UP_AFTER {
                let unanswered = swept.storefronts.iter_mut().filter(|it| !it.ended);
                unanswered.for_each(|it| {
                    it.error = Some("the node that owns the seller didn't start to list it".to_owned())
                });
                break;
            }
            self.count_outstanding(storefronts, self.store.now(), &mut swept.reads).await?;
            swept.reads.due = swept.reads.due.max(swept.reads.unread).max(known);
            progress(&swept);
        }

        let due = swept.reads.due.max(swept.storefronts.iter().map(|it| it.listed).sum());
        loop {
            let sellers = storefronts.iter().map(|it| it.seller_id.clone()).collect();
            let now = self.store.retry_failing(sellers).await?;
            let state = CatchUp { due, ..CatchUp::default() };
            let report = |reads: &CatchUp| {
                progress(&Swept { storefronts: swept.storefronts.clone(), reads: reads.clone() })
            };
            swept.reads = self.watch_backlog(storefronts, now, state, report).await?;
            since = self.ask_again_if_ahead(storefronts, since).await?;
            if !swept.reads.is_complete() || !self.has_stragglers(storefronts, since).await? {
                break;
            }
        }
        // Until now this was an estimate, from counts that the reads kept lowering.
        if swept.reads.is_complete() {
            swept.reads.due = 0;
            for storefront in storefronts {
                swept.reads.due += self.store.count_read_since(storefront.clone(), since).await?;
            }
        }
        self.wait_for_stock(storefronts, &swept.reads).await.map(|()| swept)
    }

    /// Once the clock is put back, nothing that happens would count as after `since`.
    async fn ask_again_if_ahead(
        &self,
        storefronts: &BTreeSet<Storefront>,
        since: Timestamp,
    ) -> Result<Timestamp> {
        if since <= self.store.database_time().await? + Duration::from_millis(1) {
            return Ok(since);
        }
        self.correct_future_times().await?;
        self.store.request_discovery(storefronts.clone()).await
    }

    /// Also says whether any is running, for this request or an earlier.
    async fn discoveries(
        &self,
        storefronts: &BTreeSet<Storefront>,
        since: Timestamp,
    ) -> Result<(Vec<Discovered>, bool)> {
        let all = self.store.sweeps().await?;
        let mut running = false;
        let discovered = |storefront: &Storefront| {
            let mut of_seller = all.get(&storefront.seller_id).into_iter().flatten();
            let found = of_seller
                .find(|it| it.kind == SweepKind::Discovery && it.marketplace_id == storefront.marketplace_id);
            let sweep = found.map(|it| it.sweep.clone()).unwrap_or_default();
            running |= sweep.started_at.is_some() && sweep.ended_at.is_none();
            let ended = sweep.answers(Some(since));
            let awaits_report = sweep.report_id.is_some();
            let sweep = if ended { sweep } else { Default::default() };
            Discovered {
                storefront: storefront.clone(),
                ended,
                awaits_report,
                listed: sweep.listed,
                error: sweep.error,
                note: sweep.note,
            }
        };
        Ok((storefronts.iter().map(discovered).collect(), running))
    }
}
