//! Sends a destination its daily or weekly reports: one for each seller, from the node that holds the destination.
//!
//! Reports go beside the feed and not through it, so a receiver that refuses one still gets its changes.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use trueshelf_core::SellerId;
use trueshelf_core::change::Change;
use trueshelf_core::destination::{Lane, ReportSchedule, Round};
use trueshelf_core::node::NodeId;
use trueshelf_core::problem::{Report, ReportRequest};
use trueshelf_store::{
    Delivery, DestinationFilter, DestinationLease, Error, FailedAttempt, ReportProgress, Result,
};

use super::Destination;
use super::follower::backoff;
use super::receiver::{Receiver, SendError};
use super::slack::report_message;
use crate::Engine;

const LOOK_EVERY: Duration = Duration::from_secs(10);
/// Of each of a report's lists. The whole then fits in a message to SQS.
const ITEMS_SENT: usize = 50;

pub(super) struct Reporter {
    engine: Engine,
    name: String,
    interest: DestinationFilter,
    schedule: ReportSchedule,
    receiver: Arc<Receiver>,
}

enum Pass {
    Idle,
    MovedOn,
    Refused(SendError),
}

impl Reporter {
    /// There is none for a destination that wants no reports.
    pub(super) fn new(engine: Engine, destination: &Destination, receiver: Arc<Receiver>) -> Option<Self> {
        let Destination { name, interest, reports, .. } = destination.clone();
        Some(Self { engine, name, interest, schedule: reports?, receiver })
    }

    pub(super) async fn run(self, node: &NodeId, stop: &CancellationToken) {
        let health = self.engine.task_health(format!("sending reports to {}", self.name));
        let mut failures = 0;
        while !stop.is_cancelled() {
            let pause = match self.pass(node).await {
                Ok(Pass::Refused(failure)) => {
                    health.failed(failure.error);
                    failures += 1;
                    backoff(failures - 1).max(failure.retry_after.unwrap_or_default())
                }
                other => {
                    failures = 0;
                    if matches!(health.note(other), Some(Pass::MovedOn)) {
                        Duration::ZERO
                    } else {
                        LOOK_EVERY
                    }
                }
            };
            stop.run_until_cancelled(sleep(pause)).await;
        }
    }

    /// Sends the next seller's report, if one is due.
    async fn pass(&self, node: &NodeId) -> Result<Pass> {
        let store = &self.engine.store;
        let now = store.database_time().await?;
        let progress = store.report_progress(self.name.clone()).await?;
        let record = async |date, under_way| {
            let after = ReportProgress { date: Some(date), under_way };
            store
                .record_report_progress(self.name.clone(), progress.clone(), after)
                .await
                .map(|()| Pass::MovedOn)
        };
        // Like its changes, a destination's reports start from when it is loaded.
        let Some(last) = progress.date.filter(|date| self.schedule.has_come(*date, now)) else {
            return record(self.schedule.latest(now).date, None).await;
        };
        let begun = progress.under_way.as_ref().map(|(date, _)| self.schedule.round(last, *date));
        let Some(round) = begun.or_else(|| self.schedule.next_after(last, now)) else {
            return Ok(Pass::Idle);
        };
        if self.hold(node).await?.is_none() {
            return Ok(Pass::Idle);
        }
        let is_left = |seller: &SellerId| progress.under_way.as_ref().is_none_or(|(_, done)| seller > done);
        let Some(seller) = self.sellers().await?.into_iter().find(is_left) else {
            return record(round.date, None).await;
        };
        let report = self.report(seller.clone(), &round).await?;
        // Another node may have taken the destination, or even had it and sent this, while the report was made.
        let Some(place) = self.hold(node).await? else { return Ok(Pass::Idle) };
        if store.report_progress(self.name.clone()).await? != progress {
            return Ok(Pass::MovedOn);
        }
        match self
            .send(&report, &format!("report_{}_{}", round.date, fingerprint(&self.name, &seller)))
            .await?
        {
            Ok(()) => record(last, Some((round.date, seller))).await,
            Err(failure) if failure.is_gone => {
                self.stop_destination(place, failure).await.map(|()| Pass::Idle)
            }
            Err(failure) => Ok(Pass::Refused(failure)),
        }
    }

    /// Sends the first seller's report of the latest round, and records nothing.
    pub(super) async fn send_sample(&self) -> Result<Result<(), SendError>> {
        let none =
            || Error::Declined(format!("no seller is configured for {} to have a report of", self.name));
        let seller = self.sellers().await?.pop_first().ok_or_else(none)?;
        let now = self.engine.store.now();
        let report = self.report(seller, &self.schedule.latest(now)).await?;
        self.send(&report, &format!("test_{}", now.as_nanosecond())).await
    }

    async fn hold(&self, node: &NodeId) -> Result<Option<DestinationLease>> {
        let place = self.engine.store.hold_destination(self.name.clone(), node.clone()).await?;
        Ok(place.filter(|place| !place.is_stopped))
    }

    async fn sellers(&self) -> Result<BTreeSet<SellerId>> {
        let members = self.engine.store.members_of(self.interest.clients.clone()).await?;
        let DestinationFilter { sellers: wanted, marketplaces, .. } = &self.interest.clone().with(members);
        let settings = self.engine.settings();
        let in_marketplaces =
            settings.storefronts_among(&[], marketplaces).into_iter().map(|it| it.seller_id);
        // Where another node's sellers sell isn't known here.
        let mut sellers = &self.engine.store.configured_sellers().await? - &settings.sellers();
        sellers.extend(in_marketplaces);
        sellers.retain(|seller| !self.interest.is_limited() || wanted.contains(seller));
        Ok(sellers)
    }

    async fn report(&self, seller_id: SellerId, round: &Round) -> Result<Report> {
        self.engine.store.note_recipient(self.name.clone(), [seller_id.clone()].into()).await?;
        let marketplaces = self.interest.marketplaces.clone();
        let period = round.period.clone();
        let request = ReportRequest { seller_id, marketplaces, period, with_muted: false, limit: ITEMS_SENT };
        self.engine.store.report(request).await
    }

    async fn send(&self, report: &Report, id: &str) -> Result<Result<(), SendError>> {
        if let Some(url) = self.receiver.slack_url() {
            return Ok(self
                .receiver
                .send_to_slack(url, &report_message(report, &self.interest.marketplaces))
                .await);
        }
        let change = Change {
            cursor: self.engine.store.feed_head().await?,
            kind: "destination.report".to_owned(),
            at: report.made_at,
            data: serde_json::value::to_raw_value(report).expect("our types serialise"),
        };
        Ok(self.receiver.send(&change, id, 0).await)
    }

    async fn stop_destination(
        &self,
        place: DestinationLease,
        SendError { error, reply, .. }: SendError,
    ) -> Result<()> {
        let failure =
            Some(FailedAttempt { error, reply, refused: None, retry_in: Duration::ZERO, stops: true });
        let delivery = Delivery { lane: Lane::Others, reached: place.cursor, delivered: 0, failure };
        self.engine.store.record_delivery(self.name.clone(), place.fence, delivery).await
    }
}

/// Stands for both in a message's id, which can't have every character that they can.
fn fingerprint(destination: &str, seller: &SellerId) -> String {
    let digest = Sha256::digest(format!("{destination}\n{seller}"));
    digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}
