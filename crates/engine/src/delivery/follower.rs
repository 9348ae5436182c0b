//! Follows the feed for one destination: take its place, send what lies past that, save the new place.

use std::sync::Arc;
use std::time::Duration;

use secrecy::SecretString;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use trueshelf_core::chain;
use trueshelf_core::change::FeedCursor;
use trueshelf_core::node::NodeId;
use trueshelf_store::{
    ChangePage, Delivery, DestinationFilter, DestinationLease, Error, FailedAttempt, Fence, Result, Store,
};

use super::Destination;
use super::digest::Digest;
use super::fan_out::{FanOut, SendResult};
use super::receiver::{Receiver, SendError};
use crate::TaskHealth;

const PAGE: usize = 256;
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_mins(5);
/// A backoff is shortened by up to this share, so that senders which failed together don't retry together.
const JITTER: f64 = 0.1;
/// How soon a replay, a skip or a dead holder is noticed.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Passing over unwanted changes is a write too, and needn't be done for each.
const AFTER_NOTHING_WANTED: Duration = Duration::from_millis(250);
/// A burst ends at the first pause this long, or after `LONGEST_BURST`.
const QUIET: Duration = Duration::from_secs(2);
const LONGEST_BURST: Duration = Duration::from_secs(30);
/// How long a follower that is stopping waits for answers. What it abandons is sent again.
const GRACE: Duration = Duration::from_secs(2);

const GONE: &str = "retention removed changes that it never got, while it was stopped or not configured; bring its copy \
                    up to date, then replay from `oldest` or `now`";

pub(super) struct Follower {
    store: Store,
    node: NodeId,
    name: String,
    interest: DestinationFilter,
    receiver: Arc<Receiver>,
    fan_out: FanOut,
    rng: fastrand::Rng,
    last_place: Option<DestinationLease>,
    /// Rounds in a row in which the receiver took nothing.
    failed_rounds: u32,
    /// A backoff ends early if an operator moves the place, which raises its fence.
    backoff_until: Option<(Fence, Instant)>,
}

impl Follower {
    pub(super) fn new(
        store: Store,
        node: NodeId,
        destination: &Destination,
        receiver: Receiver,
        rng: fastrand::Rng,
    ) -> Self {
        Self {
            store,
            node,
            name: destination.name.clone(),
            interest: destination.interest.clone(),
            receiver: receiver.into(),
            fan_out: FanOut::default(),
            rng,
            last_place: None,
            failed_rounds: 0,
            backoff_until: None,
        }
    }

    pub(super) async fn run(mut self, health: TaskHealth, stop: CancellationToken) {
        let following = async {
            while !stop.is_cancelled() {
                if !health.note(self.pass().await).unwrap_or(false) {
                    stop.run_until_cancelled(sleep(LOOK_EVERY)).await;
                }
            }
        };
        let grace_is_over = async {
            stop.cancelled().await;
            sleep(GRACE).await;
        };
        tokio::select! {
            biased;
            () = following => {}
            () = grace_is_over => {}
        }
        if let Err(error) = self.store.release_destination(self.name.clone(), self.node.clone()).await {
            tracing::warn!(
                destination = self.name,
                "no other node can have it while this one lives: {}",
                chain(&error)
            );
        }
    }

    /// Says whether to go straight on.
    async fn pass(&mut self) -> Result<bool> {
        let held = self.store.hold_destination(self.name.clone(), self.node.clone()).await?;
        let Some(place) = held.filter(|place| !place.is_stopped) else {
            return Ok(false);
        };
        if let Some((_, until)) =
            self.backoff_until.filter(|(fence, until)| *fence == place.fence && *until > Instant::now())
        {
            sleep(until.duration_since(Instant::now()).min(LOOK_EVERY)).await;
            return Ok(true);
        }
        if self.last_place.replace(place).is_some_and(|last| last.replays != place.replays) {
            self.fan_out = FanOut::default();
        }

        let sent = match self.page_after(place.cursor).await {
            Err(Error::CursorGone) => {
                SendResult { failure: Some((GONE.to_owned().into(), None)), ..SendResult::at(place.cursor) }
            }
            Err(error) => return Err(error),
            Ok(page) if page.next == place.cursor => {
                return timeout(LOOK_EVERY, self.store.until_feed_passes(page.next))
                    .await
                    .unwrap_or(Ok(()))
                    .map(|()| true);
            }
            Ok(page) if page.items.is_empty() => {
                self.save(place, SendResult::at(page.next)).await?;
                sleep(if page.more { Duration::ZERO } else { AFTER_NOTHING_WANTED }).await;
                return Ok(true);
            }
            Ok(page) => match self.receiver.digest_url() {
                Some(url) => self.send_burst(url, place, page).await?,
                None => self.fan_out.send(&self.receiver, place, page).await,
            },
        };
        self.save(place, sent).await.map(|()| true)
    }

    async fn page_after(&self, cursor: FeedCursor) -> Result<ChangePage> {
        self.store.undelivered(self.interest.clone(), cursor, PAGE).await
    }

    async fn send_burst(
        &self,
        url: &SecretString,
        place: DestinationLease,
        mut page: ChangePage,
    ) -> Result<SendResult> {
        let mut digest = Digest::default();
        let mut last = None;
        let started = Instant::now();
        loop {
            page.items.iter().for_each(|change| digest.add(change));
            last = page.items.last().map(|change| change.cursor).or(last);
            if !page.more {
                // A retry has waited already.
                let is_over =
                    page.items.is_empty() || self.failed_rounds > 0 || started.elapsed() >= LONGEST_BURST;
                if is_over {
                    break;
                }
                sleep(QUIET).await;
            }
            page = self.page_after(page.next).await?;
        }
        Ok(match self.receiver.send_digest(url, &digest).await {
            Ok(()) => SendResult { delivered: digest.total(), ..SendResult::at(page.next) },
            Err(failure) => SendResult { failure: Some((failure, last)), ..SendResult::at(place.cursor) },
        })
    }

    async fn save(&mut self, place: DestinationLease, sent: SendResult) -> Result<()> {
        let SendResult { reached, delivered, failure } = sent;
        if delivered > 0
            || reached > place.cursor
            || self.backoff_until.is_none_or(|(fence, _)| fence != place.fence)
        {
            self.failed_rounds = 0;
        }
        let setback = failure.map(|(SendError { error, reply, is_gone, retry_after }, refused)| {
            let backoff =
                FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(self.failed_rounds)).min(LONGEST_BACKOFF);
            let jitter = backoff.mul_f64(self.rng.f64() * JITTER);
            let retry_in = (backoff - jitter).max(retry_after.unwrap_or_default());
            let next = if is_gone {
                "the destination is stopped".to_owned()
            } else {
                format!("is tried again in {retry_in:.1?}")
            };
            tracing::warn!(destination = self.name, "a delivery failed, and {next}: {error}");
            self.failed_rounds += 1;
            FailedAttempt { error, reply, refused, retry_in, stops: is_gone }
        });
        self.backoff_until = setback.as_ref().map(|setback| (place.fence, Instant::now() + setback.retry_in));
        self.store
            .record_delivery(
                self.name.clone(),
                place.fence,
                Delivery { reached, delivered, failure: setback },
            )
            .await
    }
}
