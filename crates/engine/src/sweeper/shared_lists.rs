//! Lets the discoveries of one account's stores share their pages.
//!
//! Amazon lists only the first store that a search names, but says which of the others have each SKU. So the largest
//! store is listed first, for all. Another is then listed only until it has as many SKUs as Amazon counts in it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;
use trueshelf_amazon::{ListedSku, SEARCH_CEILING, SEARCH_SIZE};
use trueshelf_core::listing::MOST_STORES;
use trueshelf_core::self_check::Route;
use trueshelf_core::{MarketplaceId, Sku};

use crate::reconciler::Shortcuts;

/// A smaller store is listed sooner than it could wait for the others.
pub(super) const SMALL_STORE: u64 = 3 * SEARCH_SIZE as u64;
/// The stores' first pages come one by one, as the quota allows.
const ALL_HERE_AFTER: Duration = Duration::from_secs(1);
/// The reads of those first pages give the first samples.
const WAIT_FOR_SAMPLES: Duration = Duration::from_secs(10);

pub(crate) struct SharedLists {
    shortcuts: Arc<Shortcuts>,
    line: watch::Sender<Line>,
}

#[derive(Default)]
struct Line {
    /// Amazon's count in each store, and the SKUs that other stores' pages have shown in it.
    stores: BTreeMap<MarketplaceId, (u64, Vec<Sku>)>,
    listing: Option<MarketplaceId>,
}

/// One store's place in the line, which it leaves when this is dropped.
pub(super) struct Place<'a> {
    lists: &'a SharedLists,
    store: &'a MarketplaceId,
}

pub(super) enum Step {
    /// Another store's pages have shown these.
    Take(Vec<Sku>),
    /// It is this store's turn to be listed, and these others are waiting.
    List(Vec<MarketplaceId>),
}

impl SharedLists {
    pub(crate) fn new(shortcuts: Arc<Shortcuts>) -> Arc<Self> {
        Arc::new(Self { shortcuts, line: watch::Sender::default() })
    }

    /// Waits for the other stores' discoveries. Gives none if this one is better off alone.
    pub(super) async fn join<'a>(&'a self, store: &'a MarketplaceId, total: u64) -> Option<Place<'a>> {
        if !self.shortcuts.allows(Route::SharedSearch) || total <= SMALL_STORE || total > SEARCH_CEILING {
            return None;
        }
        self.line.send_modify(|line| line.stores.extend([(store.clone(), (total, Vec::new()))]));
        let place = Place { lists: self, store };
        let mut arrivals = self.line.subscribe();
        while timeout(ALL_HERE_AFTER, arrivals.changed()).await.is_ok() {}
        let has_company =
            self.line.borrow().stores.iter().any(|(other, (_, shown))| other != store || !shown.is_empty());
        has_company.then_some(place)
    }
}

impl Place<'_> {
    pub(super) async fn may_share(&self) -> bool {
        self.lists.shortcuts.is_confirmed_within(Route::SharedSearch, WAIT_FOR_SAMPLES).await
    }

    pub(super) async fn next_step(&self) -> Step {
        let mut changes = self.lists.line.subscribe();
        loop {
            let mut step = None;
            self.lists.line.send_if_modified(|line| {
                step = line.step_of(self.store);
                false
            });
            match step {
                Some(step) => return step,
                None => drop(changes.changed().await),
            }
        }
    }

    /// All at once, so that a SKU falls due in every store together, and they share its read too.
    pub(super) fn pass_on(&self, listed: &[ListedSku]) {
        self.lists.line.send_modify(|line| {
            for (store, (_, shown)) in line.stores.iter_mut().filter(|(store, _)| *store != self.store) {
                shown.extend(listed.iter().filter(|it| it.stores.contains(store)).map(|it| it.sku.clone()));
            }
        });
    }
}

impl Line {
    fn step_of(&mut self, store: &MarketplaceId) -> Option<Step> {
        let (_, shown) = self.stores.get_mut(store)?;
        if !shown.is_empty() {
            return Some(Step::Take(std::mem::take(shown)));
        }
        let mut by_size: Vec<_> = self.stores.iter().collect();
        by_size.sort_by_key(|(_, (total, _))| Reverse(*total));
        if self.listing.is_some() || by_size[0].0 != store {
            return None;
        }
        self.listing = Some(store.clone());
        Some(Step::List(
            by_size.into_iter().take(MOST_STORES).skip(1).map(|(other, _)| other.clone()).collect(),
        ))
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.lists.line.send_modify(|line| {
            line.stores.remove(self.store);
            line.listing.take_if(|store| store == self.store);
        });
    }
}
