//! Follows the feed for one destination: take its place, send what lies past that, save the new place.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use secrecy::SecretString;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use trueshelf_core::chain;
use trueshelf_core::change::FeedCursor;
use trueshelf_core::destination::Lane;
use trueshelf_core::node::NodeId;
use trueshelf_store::{
    ChangePage, Delivery, DestinationFilter, DestinationLease, Error, FailedAttempt, Fence, Result, Store,
};

use super::Destination;
use super::fan_out::{FanOut, SendResult};
use super::receiver::{Receiver, SendError};
use super::reporter::Reporter;
use super::slack::Digest;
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
        receiver: Arc<Receiver>,
        rng: fastrand::Rng,
    ) -> Self {
        Self {
            store,
            node,
            name: destination.name.clone(),
            interest: DestinationFilter {
                recipient: Some(destination.name.clone()),
                ..destination.interest.clone()
            },
            receiver,
            fan_out: FanOut::default(),
            rng,
            last_place: None,
            failed_rounds: 0,
            backoff_until: None,
        }
    }

    pub(super) async fn run(
        mut self,
        reporter: Option<Reporter>,
        health: TaskHealth,
        stop: CancellationToken,
    ) {
        let node = self.node.clone();
        // It ends before the destination is released, or it could take that back.
        let reporting = async {
            if let Some(reporter) = reporter {
                reporter.run(&node, &stop).await;
            }
        };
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
            _ = async { tokio::join!(biased; following, reporting) } => {}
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

        for &lane in self.lanes(place) {
            if self.follow(lane, place).await? {
                return Ok(true);
            }
        }
        timeout(LOOK_EVERY, self.store.until_feed_passes(place.cursor)).await.unwrap_or(Ok(())).map(|()| true)
    }

    /// A lane that is failing comes first, since progress in the other would pass for its recovery.
    fn lanes(&self, place: DestinationLease) -> &'static [Lane] {
        let can_wait = !self.interest.problems.min_duration.is_zero();
        match place.failing_lane {
            _ if !can_wait && place.problem_cursor == place.cursor => &[Lane::All],
            Some(Lane::Others) => &[Lane::Others, Lane::Problems],
            _ => &[Lane::Problems, Lane::Others],
        }
    }

    /// Says whether the lane had anything to deal with.
    async fn follow(&mut self, lane: Lane, place: DestinationLease) -> Result<bool> {
        let start = place.cursor_in(lane);
        let cursors = start..if lane == Lane::Problems { place.cursor } else { FeedCursor::MAX };
        let sent = match self.page(lane, cursors.clone()).await {
            Err(Error::CursorGone) => {
                SendResult { failure: Some((GONE.to_owned().into(), None)), ..SendResult::at(start) }
            }
            Err(error) => return Err(error),
            Ok(page) if page.next == start => return Ok(false),
            Ok(page) if page.items.is_empty() => {
                self.save(lane, place, SendResult::at(page.next)).await?;
                sleep(if page.more { Duration::ZERO } else { AFTER_NOTHING_WANTED }).await;
                return Ok(true);
            }
            Ok(page) => match self.receiver.slack_url() {
                Some(url) => self.send_burst(url, lane, cursors, page).await?,
                None => self.fan_out.send(&self.receiver, start, place.replays, page).await,
            },
        };
        self.save(lane, place, sent).await.map(|()| true)
    }

    async fn page(&self, lane: Lane, cursors: Range<FeedCursor>) -> Result<ChangePage> {
        self.store.undelivered(self.interest.clone(), lane, cursors, PAGE).await
    }

    async fn send_burst(
        &self,
        url: &SecretString,
        lane: Lane,
        cursors: Range<FeedCursor>,
        mut page: ChangePage,
    ) -> Result<SendResult> {
        let mut digest = Digest::new(&self.interest);
        let mut last = cursors.start;
        let started = Instant::now();
        let reached = 'burst: loop {
            for change in &page.items {
                if !digest.add(change) {
                    break 'burst last;
                }
                last = change.cursor;
            }
            if !page.more {
                // A retry has waited already.
                if page.items.is_empty() || self.failed_rounds > 0 || started.elapsed() >= LONGEST_BURST {
                    break page.next;
                }
                sleep(QUIET).await;
            }
            page = self.page(lane, page.next..cursors.end).await?;
        };
        Ok(match self.receiver.send_to_slack(url, &digest.message()).await {
            Ok(()) => SendResult { delivered: digest.total(), ..SendResult::at(reached) },
            Err(failure) => {
                SendResult { failure: Some((failure, Some(last))), ..SendResult::at(cursors.start) }
            }
        })
    }

    async fn save(&mut self, lane: Lane, place: DestinationLease, sent: SendResult) -> Result<()> {
        let SendResult { reached, delivered, failure } = sent;
        if delivered > 0
            || reached > place.cursor_in(lane)
            || self.backoff_until.is_none_or(|(fence, _)| fence != place.fence)
        {
            self.failed_rounds = 0;
        }
        let setback = failure.map(|(SendError { error, reply, is_gone, retry_after }, refused)| {
            let backoff = backoff(self.failed_rounds);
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
                Delivery { lane, reached, delivered, failure: setback },
            )
            .await
    }
}

/// How long to wait after a failure that follows `earlier` ones.
pub(super) fn backoff(earlier: u32) -> Duration {
    FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(earlier)).min(LONGEST_BACKOFF)
}
