//! Chooses which listings of a shortcut's answer to check, before any of it is saved.
//!
//! A route's first answer waits for samples of each kind of listing in it, and a later answer for any kind that is new.
//! After those, samples are taken as the account's calls earn them.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use trueshelf_amazon::{CallError, Operation, SEARCH_SIZE, Shown, Trouble, get_can_carry, search_can_carry};
use trueshelf_core::listing::{Document, Observation};
use trueshelf_core::self_check::{Background, Kind, Route, SelfChecks, Shortcut};
use trueshelf_core::{ListingKey, MarketplaceId, Sku};

use super::answer::{Answer, Heard, Lookup};
use super::verdict::{Referee, Verdict};

/// Samples of one answer that may fail or be unclear before the rest are given up.
const MOST_SETBACKS: u32 = 3;
/// The most stores in which a route's first samples look for a troubled listing.
const STORES_SOUGHT_IN: usize = 3;
/// So many shared calls in a row that settle one store at most show that sharing only wastes calls.
const MOST_USELESS: usize = 12;
/// Unless they are all about a few odd SKUs.
const ODD_SKUS: usize = 3;

/// The SKUs that are being read, in any store. Locked from the query for what is due until its answer is claimed, so
/// no key is read twice at once.
pub(super) type InFlight = tokio::sync::Mutex<BTreeSet<Sku>>;

pub(super) struct Sampler {
    referee: Referee,
    in_flight: Arc<InFlight>,
    /// Each route's answers take their first samples in turn, so that no two check the same kind.
    turns: [tokio::sync::Mutex<()>; 3],
    /// For each of the last useless shared calls in a row, a SKU that a get then found.
    useless: Mutex<VecDeque<Sku>>,
    rng: Mutex<fastrand::Rng>,
}

impl Sampler {
    pub(super) fn new(referee: Referee, in_flight: Arc<InFlight>, rng: fastrand::Rng) -> Self {
        Self { referee, in_flight, turns: Default::default(), useless: Mutex::default(), rng: rng.into() }
    }

    fn look<T>(&self, look: impl FnOnce(&SelfChecks) -> T) -> T {
        self.referee.shortcuts.look(look)
    }

    /// An error means that samples which the answer needs couldn't be taken.
    pub(super) async fn check(&self, answer: &mut Answer) -> Result<(), CallError> {
        let route = answer.lookup.route;
        let shortcuts = &self.referee.shortcuts;
        if self.look(|checks| answer.shown().any(|(.., kinds)| !checks.trusts(route, kinds))) {
            let _turn = self.turns[route as usize].lock().await;
            return self.take_first_samples(answer).await;
        }
        let kinds: BTreeSet<_> = answer.shown().flat_map(|(.., kinds)| kinds).copied().collect();
        let is_suspect = kinds.contains(&Kind::Contradicted);
        if !self.look(|checks| checks.can_afford_sample(is_suspect)) {
            return Ok(());
        }
        let kind = if is_suspect { Some(Kind::Contradicted) } else { self.rng.lock().choice(kinds) };
        if let Some(key) = self.best_sample(answer, |it| Some(it) == kind, &BTreeSet::new()) {
            answer.checks = 0;
            shortcuts.update(|checks| checks.spend(1));
            // After a failure its listing simply stays due.
            let _ = self.referee.judge(answer, &key).await;
            shortcuts.update(|checks| checks.spend(answer.checks - 1));
        }
        Ok(())
    }

    /// Sees whether a shared call was of any use. It costs nothing: the get settles a listing that needs one anyway.
    pub(super) async fn check_use(&self, answer: &mut Answer, rejection: Option<&str>) {
        if answer.shown().map(|(key, ..)| &key.marketplace_id).collect::<BTreeSet<_>>().len() > 1 {
            return self.useless.lock().clear();
        }
        let unsettled = answer.listings.iter().filter(|(_, (_, heard))| matches!(heard, Heard::Unsettled));
        let unsettled: Vec<_> = unsettled.map(|(key, _)| key).filter(|key| get_can_carry(&key.sku)).collect();
        let Some(key) = self.rng.lock().choice(unsettled).cloned() else { return };
        if !matches!(self.referee.get(answer, &key).await, Ok(Observation::Found(it)) if it.has_summary()) {
            return;
        }
        let is_hopeless = {
            let mut useless = self.useless.lock();
            useless.push_front(key.sku.clone());
            useless.truncate(MOST_USELESS);
            useless.len() == MOST_USELESS && BTreeSet::from_iter(&*useless).len() > ODD_SKUS
        };
        if is_hopeless {
            self.useless.lock().clear();
            let evidence = format!(
                "{MOST_USELESS} such calls in a row left out listings that a plain get then found, the last {:?} in {}{}",
                key.sku.as_str(),
                key.marketplace_id.label(),
                rejection.map(|error| format!(" ({error})")).unwrap_or_default(),
            );
            self.referee.shortcuts.disable(Shortcut::SeveralStores, evidence, false).await;
        }
    }

    /// The route is confirmed as early as it can be, since until then it has no other call.
    async fn take_first_samples(&self, answer: &mut Answer) -> Result<(), CallError> {
        let route = answer.lookup.route;
        let mut tried = BTreeSet::new();
        let mut setbacks = 0;
        let mut failure = None;
        while setbacks < MOST_SETBACKS && !self.look(|checks| checks.is_disabled(route)) {
            let is_wanted = |kind| self.look(|checks| checks.wants_sample(route, kind));
            if !is_wanted(Kind::Any)
                && !self.look(|checks| checks.is_confirmed(route))
                && !self.confirm(answer).await?
            {
                break;
            }
            let Some(key) = self.best_sample(answer, is_wanted, &tried) else { break };
            let verdict = self.referee.judge(answer, &key).await;
            setbacks += u32::from(!matches!(verdict, Ok(Verdict::Agreed)));
            failure = verdict.err().or(failure);
            tried.insert(key);
        }
        failure.map_or(Ok(()), Err)
    }

    /// Says whether the route is now confirmed.
    async fn confirm(&self, answer: &mut Answer) -> Result<bool, CallError> {
        let Lookup { route, stores, .. } = answer.lookup.clone();
        // One store's search can't borrow a status from another's.
        let troubles = [Trouble::Issues].into_iter().chain(route.is_shared().then_some(Trouble::Unbuyable));
        for trouble in troubles {
            // The first of several stores can show nothing.
            for store in stores[usize::from(route.is_shared())..].iter().rev().take(STORES_SOUGHT_IN) {
                if self.seek(answer, store, trouble).await? != Verdict::Agreed {
                    return Ok(false);
                }
            }
        }
        self.referee.shortcuts.confirm(route);
        Ok(true)
    }

    /// The listing whose wanted kinds weigh most. Of equals, one in a store that hasn't been `tried`, and then the
    /// one with the latest news, which an old answer would miss.
    fn best_sample(
        &self,
        answer: &Answer,
        is_wanted: impl Fn(Kind) -> bool,
        tried: &BTreeSet<ListingKey>,
    ) -> Option<ListingKey> {
        let candidates = answer.shown().filter(|(key, ..)| get_can_carry(&key.sku) && !tried.contains(key));
        let ranked = candidates.map(|(key, _, kinds)| {
            let wanted: u32 = kinds.iter().filter(|kind| is_wanted(**kind)).map(|kind| kind.weight()).sum();
            let is_new_store = tried.iter().all(|it| it.marketplace_id != key.marketplace_id);
            (wanted, is_new_store, answer.listings[key].0.news_at, self.rng.lock().u32(..), key)
        });
        ranked.max().filter(|(wanted, ..)| *wanted > 0).map(|(.., key)| key.clone())
    }

    /// A shortcut that hid a trouble would make every sample look healthy. So unless one has shown it, Amazon's own
    /// filter is asked for listings that have it, and those are sampled. Where there are none, nothing disagrees.
    async fn seek(
        &self,
        answer: &mut Answer,
        store: &MarketplaceId,
        trouble: Trouble,
    ) -> Result<Verdict, CallError> {
        let Lookup { route, stores, .. } = answer.lookup.clone();
        let (kind, shows_it): (_, fn(&Document) -> bool) = match trouble {
            Trouble::Issues => (Kind::OwnIssues, Document::has_issues),
            Trouble::Unbuyable => (Kind::Unbuyable, |document| !document.is_buyable()),
        };
        let is_shown = || self.look(|checks| checks.agreements(route, kind) > 0);
        if is_shown() {
            return Ok(Verdict::Agreed);
        }
        let mut troubled =
            self.referee.call(Operation::Search, |permit| permit.search_for(store, trouble)).await?;
        // A parent can be bought nowhere.
        let is_telling = |document: &Document| kind != Kind::Unbuyable || !document.has_variations();
        troubled.retain(|key, it| {
            it.as_ref().is_some_and(is_telling) && get_can_carry(&key.sku) && search_can_carry(&key.sku)
        });
        let suspect =
            answer.shown().find(|(key, document, _)| troubled.contains_key(key) && !shows_it(document));
        if let Some(key) = suspect.map(|(key, ..)| key.clone()) {
            return self.referee.judge(answer, &key).await;
        }

        {
            let mut in_flight = self.in_flight.lock().await;
            troubled.retain(|key, _| in_flight.insert(key.sku.clone()));
        }
        let keys: Vec<_> = troubled.keys().cloned().collect();
        let mut verdict = Ok(Verdict::Agreed);
        for keys in
            keys.chunks(if route == Route::SharedGet { 1 } else { SEARCH_SIZE }).take(MOST_SETBACKS as usize)
        {
            if is_shown() || !matches!(verdict, Ok(Verdict::Agreed)) {
                break;
            }
            let lookup = Lookup {
                route,
                stores: stores.clone(),
                skus: keys.iter().map(|key| key.sku.clone()).collect(),
            };
            verdict = self.sample_among(lookup, keys, &mut troubled, kind, shows_it).await;
        }
        self.in_flight.lock().await.retain(|sku| keys.iter().all(|key| key.sku != *sku));
        verdict
    }

    /// Samples one of `keys` in which the shortcut hides the trouble, or else one of that `kind`.
    async fn sample_among(
        &self,
        lookup: Lookup,
        keys: &[ListingKey],
        searched: &mut Shown,
        kind: Kind,
        shows_trouble: fn(&Document) -> bool,
    ) -> Result<Verdict, CallError> {
        let shown = if lookup.route.is_shared() {
            self.referee.ask(&lookup).await?
        } else {
            std::mem::take(searched)
        };
        let mut answer =
            Answer::new(lookup, keys.iter().map(|key| (key.clone(), Background::default())), shown);
        let hidden = answer.shown().find(|(_, document, _)| !shows_trouble(document));
        let best = hidden.or(answer.shown().find(|(.., kinds)| kinds.contains(&kind)));
        match best.map(|(key, ..)| key.clone()) {
            Some(key) => self.referee.judge(&mut answer, &key).await,
            None => Ok(Verdict::Agreed),
        }
    }
}
