//! Listing every SKU: by search where it can show them all, and else by the all-listings report.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep};
use trueshelf_amazon::{CallError, ListedSku, ReportStatus, SEARCH_CEILING, SkuQuery};
use trueshelf_core::Sku;
use trueshelf_core::sweep::{Sweep, SweepKind};
use trueshelf_store::{SWEEP_BATCH, SweptSku};

use super::shared_lists::{Place, SMALL_STORE, Step};
use super::{SweepError, Sweeper};

const FIRST_POLL_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_POLL_INTERVAL: Duration = Duration::from_mins(1);
const REPORT_WITHIN: Duration = Duration::from_hours(2);
/// A report is often hours old, so it may differ a little from the search's count. Below this it is cut short.
const COMPLETE_ENOUGH: f64 = 0.9;

struct Discovery<'a> {
    sweeper: &'a Sweeper,
    sweep: &'a mut Sweep,
    /// A read since then knows better than the list.
    began: Timestamp,
    /// The same, for the first of a row of tries.
    first_began: Timestamp,
    /// Hashes, since there can be millions. A collision only leaves a deletion to the age sweep.
    listed: HashSet<u64>,
}

/// How a search stands after a page.
struct Paged {
    /// Amazon's count.
    total: u64,
    listed: u64,
    /// Those of `listed` that this page added.
    added: u64,
}

fn hash(sku: &Sku) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(sku)
}

fn skus(page: Vec<ListedSku>) -> Vec<Sku> {
    page.into_iter().map(|it| it.sku).collect()
}

impl Sweeper {
    pub(super) async fn discover(
        &self,
        sweep: &mut Sweep,
        now: Timestamp,
        requested_at: Option<Timestamp>,
    ) -> Result<(), SweepError> {
        let began = requested_at.unwrap_or(now);
        // Amazon can repeat a short report for hours, and what it lacks needs checking only once.
        let first_try = sweep.covered_to.filter(|_| sweep.failures > 0 && requested_at.is_none());
        let first_began = *sweep.covered_to.insert(first_try.unwrap_or(began));
        Discovery { sweeper: self, sweep, began, first_began, listed: HashSet::new() }.run().await
    }
}

impl Discovery<'_> {
    async fn run(mut self) -> Result<(), SweepError> {
        self.save().await?;
        let total = self.list().await?;
        if self.sweep.listed < total || self.sweep.report_id.is_some() {
            self.report().await?;
            // An old report lacks what was listed since, even where deletions make its count come out right.
            self.search(SkuQuery::Newest, |page| page.added == 0 && page.listed >= page.total).await?;
        }
        let missing = self.make_missing_due().await?;

        let shortfall = format!("Amazon counts {total} listings, and listed {}", self.sweep.listed);
        if (self.sweep.listed as f64) < total as f64 * COMPLETE_ENOUGH {
            return Err(SweepError::Incomplete(format!("its report is cut short: {shortfall}")));
        }
        let notes = [
            self.sweep.note.take(),
            (self.sweep.listed < total).then_some(shortfall),
            (missing > 0).then(|| format!("known listings that the list lacks: {missing}")),
        ];
        self.sweep.note = notes.into_iter().flatten().reduce(|all, note| format!("{all}; {note}"));
        Ok(())
    }

    /// Lists all that a search can, unless they are too many, and gives Amazon's count.
    async fn list(&mut self) -> Result<u64, SweepError> {
        let Sweeper { account, storefront, lists, .. } = self.sweeper;
        let mut pages = account.list_skus(storefront, SkuQuery::All);
        let first = pages.next_page().await?.unwrap_or_default();
        let place = lists.join(&storefront.marketplace_id, pages.total()).await;
        self.take(skus(first)).await?;
        if let Some(place) = place
            && place.may_share().await
        {
            match self.list_with_others(&place, pages.total()).await {
                Ok(()) if self.sweep.listed >= pages.total() => return Ok(pages.total()),
                Ok(()) | Err(SweepError::Amazon(CallError::Rejected(_))) => {}
                Err(error) => return Err(error),
            }
        }
        while pages.total() <= SEARCH_CEILING
            && let Some(page) = pages.next_page().await?
        {
            self.take(skus(page)).await?;
        }
        Ok(pages.total())
    }

    async fn list_with_others(&mut self, place: &Place<'_>, total: u64) -> Result<(), SweepError> {
        let mut was_helped = false;
        let others = loop {
            match place.next_step().await {
                Step::Take(skus) => self.take(skus).await?,
                Step::List(others) => break others,
            }
            if self.sweep.listed >= total {
                return Ok(());
            }
            was_helped = true;
        };
        // No other store's page can show a listing that has no summary here.
        if was_helped {
            self.search(SkuQuery::Hidden, |page| page.listed >= total || page.total > SMALL_STORE).await?;
        }

        let mut pages =
            self.sweeper.account.list_skus(&self.sweeper.storefront, SkuQuery::AllAndWhere(&others));
        let mut listed = Vec::new();
        let mut known = self.sweep.listed;
        while known < total
            && let Some(page) = pages.next_page().await?
        {
            known += page.iter().filter(|it| !self.listed.contains(&hash(&it.sku))).count() as u64;
            listed.extend(page);
        }
        place.pass_on(&listed);
        self.take(skus(listed)).await
    }

    /// Pages until it is `enough`.
    async fn search(
        &mut self,
        which: SkuQuery<'_>,
        enough: impl Fn(Paged) -> bool,
    ) -> Result<(), SweepError> {
        let mut pages = self.sweeper.account.list_skus(&self.sweeper.storefront, which);
        while let Some(page) = pages.next_page().await? {
            let before = self.sweep.listed;
            self.take(skus(page)).await?;
            let listed = self.sweep.listed;
            if enough(Paged { total: pages.total(), listed, added: listed - before }) {
                break;
            }
        }
        Ok(())
    }

    async fn report(&mut self) -> Result<(), SweepError> {
        let Sweeper { account, storefront, .. } = self.sweeper;
        let id = match self.sweep.report_id.clone() {
            Some(id) => id,
            None => {
                self.sweep.report_id.insert(account.order_report(&storefront.marketplace_id).await?).clone()
            }
        };
        self.save().await?;

        let ordered = Instant::now();
        let mut pause = FIRST_POLL_INTERVAL;
        let ready = loop {
            sleep(pause).await;
            pause = (ordered.elapsed() / 2).clamp(FIRST_POLL_INTERVAL, LONGEST_POLL_INTERVAL);
            match account.report_status(&id).await {
                Ok(ReportStatus::Pending) if ordered.elapsed() < REPORT_WITHIN => {}
                Ok(ReportStatus::Pending) => {
                    break Err("Amazon didn't finish the report within two hours".to_owned());
                }
                Ok(ReportStatus::Failed(why)) | Err(CallError::Rejected(why)) => break Err(why),
                Ok(ReportStatus::Done(document)) => break Ok(document),
                // The report outlasts an outage.
                Err(error) => return Err(error.into()),
            }
        };
        // A restart from here on still finds the id stored. After a failure, a new report is the better try.
        self.sweep.report_id = None;
        let mut download =
            account.download(&ready.map_err(SweepError::Incomplete)?, &storefront.marketplace_id).await?;
        while let Some(skus) = download.next_skus(SWEEP_BATCH).await? {
            self.take(skus).await?;
        }
        self.sweep.report_encoding = Some(download.encoding);
        self.sweep.note = (download.skipped > 0)
            .then(|| format!("rows of the report that can't be read: {}", download.skipped));
        Ok(())
    }

    async fn take(&mut self, skus: Vec<Sku>) -> Result<(), SweepError> {
        let new = skus.into_iter().filter(|sku| self.listed.insert(hash(sku))).collect();
        self.sweep.listed = self.listed.len() as u64;
        self.make_due(new, self.began, true).await
    }

    /// Only a get can say that a listing is gone. Gives how many it is to say that of.
    async fn make_missing_due(&mut self) -> Result<usize, SweepError> {
        let Sweeper { store, storefront, .. } = self.sweeper;
        let mut after = None;
        let mut missing = 0;
        loop {
            let mut skus = store.existing_skus(storefront.clone(), after).await?;
            let Some(last) = skus.last().cloned() else { return Ok(missing) };
            skus.retain(|sku| !self.listed.contains(&hash(sku)));
            after = Some(last);
            missing += skus.len();
            self.make_due(skus, self.first_began, false).await?;
        }
    }

    async fn make_due(
        &mut self,
        skus: Vec<Sku>,
        read_before: Timestamp,
        only_if_gone: bool,
    ) -> Result<(), SweepError> {
        let swept = skus.into_iter().map(|sku| SweptSku { sku, read_before, only_if_gone }).collect();
        self.sweep.made_due += self.sweeper.store.make_swept_due(&self.sweeper.storefront, swept).await?;
        Ok(())
    }

    async fn save(&self) -> trueshelf_store::Result<()> {
        self.sweeper
            .store
            .save_sweep(self.sweeper.storefront.clone(), SweepKind::Discovery, self.sweep.clone())
            .await
    }
}
