//! Reads one account, which is a seller's stores in one region: one loop spends the quota for get, another that for
//! search.
//!
//! A loop waits for its permit first and takes its tickets second. The later a ticket is taken, the more
//! events its read covers, and the less likely it is to be overtaken.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use trueshelf_amazon::{Account, Operation, Permit, Priority, SEARCH_SIZE, get_can_carry, search_can_carry};
use trueshelf_core::listing::{Cause, MOST_STORES};
use trueshelf_core::self_check::Route;
use trueshelf_core::{Credentials, ListingKey, MarketplaceId, Sku};
use trueshelf_store::{DueKeys, Fence, Store, Ticket};

use super::choice::Line;
use super::health::Health;
use super::reader::ReaderContext;
use super::sampler::{InFlight, Sampler};
use super::shortcuts::Shortcuts;
use super::suspensions::Suspensions;
use super::verdict::Referee;
use crate::{AccountSettings, TaskHealth};

/// For each of the two operations.
const MAX_CALLS_IN_FLIGHT: usize = 32;
/// How long a lane that is stopping waits for its calls. A read that it abandons simply stays due.
const GRACE: Duration = Duration::from_secs(2);
/// How soon the wait of a sweep or a write check for quota gives way to an event. An ordinary wait is over before this.
const LOOK_FOR_EVENTS_EVERY: Duration = Duration::from_millis(250);

pub(super) struct Lane {
    pub(super) store: Store,
    choosing: TaskHealth,
    pub(super) saving: TaskHealth,
    pub(super) account: Arc<Account>,
    stores: Vec<MarketplaceId>,
    fence: Fence,
    pub(super) confirm_after: Arc<[Duration]>,
    pub(super) suspensions: Arc<Suspensions>,
    pub(super) shortcuts: Arc<Shortcuts>,
    pub(super) sampler: Sampler,
    /// Something may have fallen due.
    pub(super) wake_up: watch::Sender<()>,
    /// One loop has taken its tickets, and what is left may now suit the other.
    claimed: watch::Sender<()>,
    last_look: Mutex<Option<Look>>,
    in_flight: Arc<InFlight>,
    pub(super) state: Mutex<State>,
}

pub(super) struct State {
    pub(super) rng: fastrand::Rng,
    jumped_last: bool,
    /// The routes that have a call out which began before they were confirmed. Until then they get no other.
    trials: BTreeSet<Route>,
    /// Listings that a shared call didn't settle, until their next read starts.
    pub(super) leftovers: BTreeSet<ListingKey>,
    pub(super) no_sharing_until: Instant,
    pub(super) unbuyable_in_a_row: BTreeMap<MarketplaceId, u32>,
    pub(super) health: BTreeMap<MarketplaceId, Health>,
}

/// The front of the line as the database last gave it. Until the next wake-up, it tells both loops whether a call is
/// wanted, with no query. No read starts from its tickets.
struct Look {
    due: DueKeys,
    wake_up: watch::Receiver<()>,
}

/// What one call is to read.
pub(super) struct Plan {
    /// None for a plain get.
    pub(super) route: Option<Route>,
    /// Those of the tickets.
    pub(super) stores: Vec<MarketplaceId>,
    pub(super) tickets: Vec<Ticket>,
    trial: Option<Route>,
}

impl Lane {
    pub(super) fn new(
        ReaderContext { engine, amazon, rng, .. }: &mut ReaderContext<'_>,
        AccountSettings { seller_id, region, marketplaces, .. }: &AccountSettings,
        fence: Fence,
        suspensions: Arc<Suspensions>,
        shortcuts: Arc<Shortcuts>,
        stop: CancellationToken,
    ) -> Arc<Self> {
        let account = suspensions.account.clone();
        let in_flight = Arc::<InFlight>::default();
        let referee = Referee { account: account.clone(), shortcuts: shortcuts.clone(), stop };
        Arc::new(Self {
            store: engine.store.clone(),
            choosing: engine.task_health(format!("choosing what to read of {seller_id} ({region})")),
            saving: engine.task_health(format!("saving the reads of {seller_id} ({region})")),
            account,
            stores: marketplaces.clone(),
            fence,
            confirm_after: amazon.confirm_after.clone(),
            suspensions,
            shortcuts,
            sampler: Sampler::new(referee, in_flight.clone(), rng.fork()),
            wake_up: watch::Sender::default(),
            claimed: watch::Sender::default(),
            last_look: Mutex::default(),
            in_flight,
            state: Mutex::new(State {
                rng: rng.fork(),
                jumped_last: false,
                trials: BTreeSet::new(),
                leftovers: BTreeSet::new(),
                no_sharing_until: Instant::now(),
                unbuyable_in_a_row: BTreeMap::new(),
                health: BTreeMap::new(),
            }),
        })
    }

    pub(super) async fn run(self: Arc<Self>, stop: CancellationToken) {
        let mut gets = JoinSet::new();
        let mut searches = JoinSet::new();
        tokio::select! {
            biased;
            () = stop.cancelled() => {}
            never = self.call_repeatedly(Operation::Get, &mut gets) => match never {},
            never = self.call_repeatedly(Operation::Search, &mut searches) => match never {},
        }
        let ending = async {
            tokio::join!(biased; gets.join_all(), searches.join_all());
            // The calls that have earned the next sample, or short-lived commands would never take one.
            self.shortcuts.save().await;
        };
        let _ = timeout(GRACE, Box::pin(ending)).await;
    }

    async fn call_repeatedly(self: &Arc<Self>, operation: Operation, reads: &mut JoinSet<()>) -> Infallible {
        loop {
            while let Some(ended) = reads.try_join_next() {
                ended.expect("a read panicked");
            }
            if reads.len() >= MAX_CALLS_IN_FLIGHT {
                reads.join_next().await.transpose().expect("a read panicked");
            }
            let news = self.next_news();
            let Some(cause) = self.next_cause(operation).await else {
                news.await;
                continue;
            };
            let priority = if cause >= Cause::Write { Priority::Background } else { Priority::Normal };
            let permit = tokio::select! {
                biased;
                permit = self.account.permit(operation, priority) => permit,
                () = self.until_urgent(operation), if priority == Priority::Background => continue,
            };
            match Box::pin(self.claim(operation)).await {
                Some(plan) => {
                    reads.spawn(self.clone().carry_out(plan, permit));
                    self.claimed.send_replace(());
                }
                None => {
                    drop(permit);
                    news.await;
                }
            }
        }
    }

    /// Ends at the first wake-up or claim from now on.
    fn next_news(&self) -> impl Future<Output = ()> + use<> {
        let (mut wake_up, mut claimed) = (self.wake_up.subscribe(), self.claimed.subscribe());
        async move {
            tokio::select! {
                biased;
                _ = wake_up.changed() => {}
                _ = claimed.changed() => {}
            }
        }
    }

    async fn until_urgent(&self, operation: Operation) {
        loop {
            sleep(LOOK_FOR_EVENTS_EVERY).await;
            // A wake-up can be lost, and a poll reminds only a few of the lanes that were already due.
            self.last_look.lock().take();
            if self.next_cause(operation).await.is_some_and(|cause| cause < Cause::Write) {
                return;
            }
        }
    }

    /// Why a call of this operation is wanted now, if one is.
    async fn next_cause(&self, operation: Operation) -> Option<Cause> {
        let in_flight = self.in_flight.lock().await;
        let (tickets, _) = Box::pin(self.choose(operation, &in_flight, false)).await?;
        Some(tickets[0].due.cause)
    }

    /// What a call of this operation is to read now. Its SKUs are then in flight.
    async fn claim(&self, operation: Operation) -> Option<Plan> {
        let mut in_flight = self.in_flight.lock().await;
        let (mut tickets, may_share) = self.choose(operation, &in_flight, true).await?;
        if may_share {
            tickets.extend(self.in_other_stores(&tickets).await);
        }
        let has_tickets = |store: &&MarketplaceId| tickets.iter().any(|it| it.key.marketplace_id == **store);
        let mut stores: Vec<_> = self.stores.iter().filter(has_tickets).cloned().collect();
        // The store at the head of the line must not be the one that is left for later.
        if let Some(head) = stores.iter().position(|it| *it == tickets[0].key.marketplace_id) {
            stores.swap(head, head.min(MOST_STORES - 1));
        }
        stores.truncate(MOST_STORES);
        tickets.retain(|ticket| stores.contains(&ticket.key.marketplace_id));

        let route = match (operation, stores.len()) {
            (Operation::Get, 1) => None,
            (Operation::Get, _) => Some(Route::SharedGet),
            (_, 1) => Some(Route::Search),
            _ => Some(Route::SharedSearch),
        };
        let trial = route.filter(|route| self.shortcuts.is_on_trial(*route));
        let mut state = self.state.lock();
        // Quota builds up meanwhile, so the wait costs little.
        if trial.is_some_and(|route| !state.trials.insert(route)) {
            return None;
        }
        for Ticket { key, .. } in &tickets {
            state.leftovers.remove(key);
            in_flight.insert(key.sku.clone());
        }
        Some(Plan { route, stores, tickets, trial })
    }

    /// At least one ticket from the front of the line, and whether other stores may share their call.
    async fn choose(
        &self,
        operation: Operation,
        in_flight: &BTreeSet<Sku>,
        is_claim: bool,
    ) -> Option<(Vec<Ticket>, bool)> {
        if operation == Operation::Search && !self.shortcuts.allows(Route::Search) {
            return None;
        }
        let mut due = self.due(in_flight, is_claim).await?;
        let mut state = self.state.lock();
        let awaits_trial =
            state.trials.contains(&Route::SharedGet) && self.shortcuts.is_on_trial(Route::SharedGet);
        // With no search to carry it, a SKU would take a get in every store.
        due.by_get.retain(|ticket| !awaits_trial || search_can_carry(&ticket.key.sku));
        let is_refused = matches!(self.account.credentials(), Credentials::Refused(_));
        let shares =
            |route| self.shortcuts.allows(route) && state.no_sharing_until <= Instant::now() && !is_refused;
        let may_search = |store: &MarketplaceId| {
            self.shortcuts.allows(Route::Search)
                && !state.health.get(store).is_some_and(Health::search_is_backing_off)
        };
        let line = Line::new(&due, shares(Route::SharedSearch).then_some(&state.leftovers), may_search);
        if operation == Operation::Search {
            return line.for_search(self.account.has_quota(Operation::Get));
        }

        let (ticket, jumps) = line.for_get(!state.jumped_last)?;
        let ListingKey { sku, .. } = &ticket.key;
        // Any other key needs a get because only a plain one can settle it.
        let needs_plain_get =
            state.leftovers.contains(&ticket.key) || (due.by_get.contains(ticket) && search_can_carry(sku));
        let may_share = shares(Route::SharedGet) && get_can_carry(sku) && !needs_plain_get && !awaits_trial;
        state.jumped_last = if is_claim { jumps } else { state.jumped_last };
        Some((vec![ticket.clone()], may_share))
    }

    /// The front of the line, less what is in flight. After a failure, a later poll wakes this lane again.
    async fn due(&self, in_flight: &BTreeSet<Sku>, is_claim: bool) -> Option<DueKeys> {
        let is_current = |look: &Look| !is_claim && look.wake_up.has_changed().is_ok_and(|changed| !changed);
        let last_look = self.last_look.lock().take().filter(is_current);
        let look = match last_look {
            Some(look) => look,
            None => self.look(in_flight.len()).await?,
        };
        let mut due = self.last_look.lock().insert(look).due.clone();
        for line in [&mut due.searchable, &mut due.by_get, &mut due.newest] {
            line.retain(|ticket| !in_flight.contains(&ticket.key.sku));
        }
        // A probe is wasted on a key that Amazon has rejected before, while there is any other.
        if !due.searchable.is_empty() && matches!(self.account.credentials(), Credentials::Refused(_)) {
            due.by_get.clear();
        }
        let is_empty = due.searchable.is_empty() && due.by_get.is_empty();
        (!is_empty && self.shortcuts.settle().await).then_some(due)
    }

    /// Far enough down the line to fill a call, and then to tell whether another is wanted.
    async fn look(&self, in_flight: usize) -> Option<Look> {
        let leftovers_in = |store: &MarketplaceId| {
            self.state.lock().leftovers.iter().filter(|it| it.marketplace_id == *store).count()
        };
        let limit = in_flight + self.stores.iter().map(leftovers_in).max()? + 2 * SEARCH_SIZE;
        let wake_up = self.wake_up.subscribe();
        let due =
            self.store.due(self.account.seller_id.clone(), self.stores.clone(), self.fence, limit).await;
        Some(Look { due: self.choosing.note(due)?, wake_up })
    }

    /// Tickets for the same SKUs wherever else they are due, however far back in the line.
    async fn in_other_stores(&self, tickets: &[Ticket]) -> Vec<Ticket> {
        let elsewhere = tickets.iter().flat_map(|Ticket { key, .. }| {
            let others = self.stores.iter().filter(|store| **store != key.marketplace_id);
            others.map(|store| ListingKey { marketplace_id: store.clone(), ..key.clone() })
        });
        let due = self.store.due_among(elsewhere.collect(), self.fence).await;
        let DueKeys { searchable: mut found, by_get, .. } = self.choosing.note(due).unwrap_or_default();
        found.extend(by_get.into_iter().filter(|ticket| !search_can_carry(&ticket.key.sku)));
        let state = self.state.lock();
        found.retain(|ticket| !state.leftovers.contains(&ticket.key));
        found
    }

    async fn carry_out(self: Arc<Self>, plan: Plan, permit: Permit) {
        self.read(&plan, permit).await;
        let mut in_flight = self.in_flight.lock().await;
        for ticket in &plan.tickets {
            in_flight.remove(&ticket.key.sku);
        }
        self.state.lock().trials.retain(|route| Some(*route) != plan.trial);
        self.wake_up.send_replace(());
    }
}
