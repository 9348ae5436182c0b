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
use super::fan_out::FanOut;
use super::receiver::Receiver;
use crate::TaskHealth;

const PAGE: usize = 256;
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_mins(5);
/// How soon a replay, a skip or a dead holder is noticed.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Passing over unwanted changes is a write too, and needn't be done for each.
const AFTER_NOTHING_WANTED: Duration = Duration::from_millis(250);
/// A burst ends at the first pause this long, or after `LONGEST_BURST`.
const QUIET: Duration = Duration::from_secs(2);
const LONGEST_BURST: Duration = Duration::from_secs(30);
/// How long a follower that is stopping waits for answers. What it abandons is sent again.
const GRACE: Duration = Duration::from_secs(2);

const GONE: &str = "retention removed changes that it never got, while no service had it configured; bring its copy \
                    up to date, then replay from `oldest` or `now`";

pub(super) struct Follower {
    store: Store,
    node: NodeId,
    name: String,
    interest: DestinationFilter,
    receiver: Arc<Receiver>,
    fan_out: FanOut,
    last_place: Option<DestinationLease>,
    /// Spells in a row in which the receiver took nothing.
    fruitless: u32,
    /// A backoff ends early if an operator moves the place, which raises its fence.
    resting: Option<(Fence, Instant)>,
}

/// What came of sending for a moment.
pub(super) struct Spell {
    pub(super) reached: FeedCursor,
    pub(super) delivered: u64,
    /// The error, and the change that it keeps the place from passing.
    pub(super) failure: Option<(String, Option<FeedCursor>)>,
    pub(super) retry_after: Option<Duration>,
}

impl Spell {
    pub(super) fn at(reached: FeedCursor) -> Self {
        Self { reached, delivered: 0, failure: None, retry_after: None }
    }
}

impl Follower {
    pub(super) fn new(store: Store, node: NodeId, destination: &Destination, receiver: Receiver) -> Self {
        Self {
            store,
            node,
            name: destination.name.clone(),
            interest: destination.interest.clone(),
            receiver: receiver.into(),
            fan_out: FanOut::default(),
            last_place: None,
            fruitless: 0,
            resting: None,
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
        let out_of_patience = async {
            stop.cancelled().await;
            sleep(GRACE).await;
        };
        tokio::select! {
            biased;
            () = following => {}
            () = out_of_patience => {}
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
        let Some(place) = self.store.hold_destination(self.name.clone(), self.node.clone()).await? else {
            return Ok(false);
        };
        if let Some((_, until)) =
            self.resting.filter(|(fence, until)| *fence == place.fence && *until > Instant::now())
        {
            sleep(until.duration_since(Instant::now()).min(LOOK_EVERY)).await;
            return Ok(true);
        }
        if self.last_place.replace(place).is_some_and(|last| last.replays != place.replays) {
            self.fan_out = FanOut::default();
        }

        let spell = match self.page_after(place.cursor).await {
            Err(Error::CursorGone) => {
                Spell { failure: Some((GONE.to_owned(), None)), ..Spell::at(place.cursor) }
            }
            Err(error) => return Err(error),
            Ok(page) if page.next == place.cursor => {
                return timeout(LOOK_EVERY, self.store.until_feed_passes(page.next))
                    .await
                    .unwrap_or(Ok(()))
                    .map(|()| true);
            }
            Ok(page) if page.items.is_empty() => {
                self.save(place, Spell::at(page.next)).await?;
                sleep(if page.more { Duration::ZERO } else { AFTER_NOTHING_WANTED }).await;
                return Ok(true);
            }
            Ok(page) => match self.receiver.digest_url() {
                Some(url) => self.send_burst(url, place, page).await?,
                None => self.fan_out.send(&self.receiver, place, page).await,
            },
        };
        self.save(place, spell).await.map(|()| true)
    }

    async fn page_after(&self, cursor: FeedCursor) -> Result<ChangePage> {
        self.store.undelivered(self.interest.clone(), cursor, PAGE).await
    }

    async fn send_burst(
        &self,
        url: &SecretString,
        place: DestinationLease,
        mut page: ChangePage,
    ) -> Result<Spell> {
        let (mut digest, mut last, started) = (Digest::default(), None, Instant::now());
        loop {
            page.items.iter().for_each(|change| digest.add(change));
            last = page.items.last().map(|change| change.cursor).or(last);
            if !page.more {
                // A retry has waited already.
                let is_over =
                    page.items.is_empty() || self.fruitless > 0 || started.elapsed() >= LONGEST_BURST;
                if is_over {
                    break;
                }
                sleep(QUIET).await;
            }
            page = self.page_after(page.next).await?;
        }
        Ok(match self.receiver.send_digest(url, &digest).await {
            Ok(()) => Spell { delivered: digest.total(), ..Spell::at(page.next) },
            Err(rebuff) => Spell {
                failure: Some((rebuff.error, last)),
                retry_after: rebuff.retry_after,
                ..Spell::at(place.cursor)
            },
        })
    }

    async fn save(&mut self, place: DestinationLease, spell: Spell) -> Result<()> {
        let Spell { reached, delivered, failure, retry_after } = spell;
        if delivered > 0
            || reached > place.cursor
            || self.resting.is_none_or(|(fence, _)| fence != place.fence)
        {
            self.fruitless = 0;
        }
        let setback = failure.map(|(error, refused)| {
            let backoff =
                FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(self.fruitless)).min(LONGEST_BACKOFF);
            let retry_in = backoff.max(retry_after.unwrap_or_default());
            tracing::warn!(
                destination = self.name,
                "a delivery failed, and is tried again in {retry_in:?}: {error}"
            );
            self.fruitless += 1;
            FailedAttempt { error, refused, retry_in }
        });
        self.resting = setback.as_ref().map(|setback| (place.fence, Instant::now() + setback.retry_in));
        self.store
            .record_delivery(
                self.name.clone(),
                place.fence,
                Delivery { reached, delivered, failure: setback },
            )
            .await
    }
}
