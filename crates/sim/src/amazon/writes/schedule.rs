//! The steps that accepted writes have yet to take.
//!
//! Amazon says that writes take effect in the order of their submission. So a step brings the same step of any
//! earlier, overlapping write forward to its own moment, and no one sees what that one alone would have left.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::edit::{Edit, STOCK};
use super::effect::{Place, Step};
use super::fate::Fates;
use super::{Fate, Submission};
use crate::amazon::state::State;
use crate::amazon::truth::Key;
use crate::ids::Ids;
use crate::marketplace::{MARKETPLACES, Marketplace};
use crate::{Listing, Notification};

const KEPT: usize = 10_000;

/// Seller and SKU.
type Product = (String, String);

struct Waiting {
    serial: u64,
    marketplace: String,
    edit: Arc<Edit>,
    step: Step,
}

impl Waiting {
    fn must_precede(&self, later: &Self) -> bool {
        let overlaps = match self.marketplace == later.marketplace {
            true => self.edit.overlaps(&later.edit),
            false => self.edit.names(STOCK) && later.edit.names(STOCK),
        };
        // Nothing is live or rejected before it is recorded.
        overlaps && (matches!(self.step, Step::Record) || !matches!(later.step, Step::Record))
    }
}

pub(in crate::amazon) struct Writes {
    pub(super) ids: Ids,
    pub(super) fates: Fates,
    pub(super) log: VecDeque<Submission>,
    pub(super) outbox: VecDeque<Notification>,
    /// In the order of submission.
    waiting: BTreeMap<Product, Vec<Waiting>>,
    /// With each step's serial. A step that was brought forward stays here, and is passed over.
    due: BTreeSet<(Instant, u64, Product)>,
    serial: u64,
}

impl Writes {
    pub(in crate::amazon) fn new(ids: Ids) -> Self {
        Self {
            ids,
            fates: Fates::new(),
            log: VecDeque::new(),
            outbox: VecDeque::new(),
            waiting: BTreeMap::new(),
            due: BTreeSet::new(),
            serial: 0,
        }
    }

    pub(super) fn accept(&mut self, submission: Submission, edit: Edit, fate: Fate) {
        let steps: Vec<(Duration, Step)> = match fate {
            Fate::Live { recorded_after, after } => {
                vec![(recorded_after, Step::Record), (after, Step::GoLive)]
            }
            Fate::Rejected { after, issue } => vec![(after, Step::Record), (after, Step::Reject(issue))],
            Fate::Recorded { after } => vec![(after, Step::Record)],
            Fate::Dropped => Vec::new(),
        };
        let edit = Arc::new(edit);
        let product = (submission.seller.clone(), submission.sku.clone());
        let now = Instant::now();
        for (after, step) in steps {
            self.serial += 1;
            self.due.insert((now + after, self.serial, product.clone()));
            let marketplace = submission.marketplace.clone();
            let waiting = Waiting { serial: self.serial, marketplace, edit: Arc::clone(&edit), step };
            self.waiting.entry(product.clone()).or_default().push(waiting);
        }
        push_bounded(&mut self.log, submission);
    }

    /// Removes a step and those that must precede it, and gives them in order.
    fn take(&mut self, product: &Product, serial: u64) -> Vec<Waiting> {
        let Some(waiting) = self.waiting.get_mut(product) else { return Vec::new() };
        let mut taken: Vec<Waiting> = Vec::new();
        for index in (0..waiting.len()).rev() {
            if waiting[index].serial == serial || taken.iter().any(|later| waiting[index].must_precede(later))
            {
                taken.push(waiting.remove(index));
            }
        }
        if waiting.is_empty() {
            self.waiting.remove(product);
        }
        taken.reverse();
        taken
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == KEPT {
        queue.pop_front();
    }
    queue.push_back(item);
}

pub(in crate::amazon) fn take_due_steps(state: &mut State) {
    while state.writes.due.first().is_some_and(|&(at, ..)| at <= Instant::now())
        && let Some((at, serial, product)) = state.writes.due.pop_first()
    {
        let steps = state.writes.take(&product, serial);
        take_together(state, &product, &steps, at);
    }
}

fn take_together(state: &mut State, (seller, sku): &Product, steps: &[Waiting], at: Instant) {
    let now = state.clock.at(at);
    let stored =
        |marketplace: &str| state.truth.get(Key { seller, marketplace, sku }).map(|it| it.listing.clone());
    let mut stores: BTreeMap<&str, Option<Listing>> = BTreeMap::new();
    for Waiting { marketplace, edit, step, .. } in steps {
        let listing = stores.entry(marketplace).or_insert_with(|| stored(marketplace));
        *listing = step.take(edit, listing.take(), Place { marketplace, sku, now });
        if listing.is_none() || !edit.names(STOCK) || matches!(step, Step::Reject(_)) {
            continue;
        }
        let region = Marketplace::like(marketplace).region;
        for other in MARKETPLACES.iter().filter(|it| it.region == region && it.id != marketplace) {
            let listing = stores.entry(other.id).or_insert_with(|| stored(other.id));
            if listing.as_ref().is_some_and(|it| !it.fba) {
                let place = Place { marketplace: other.id, sku, now };
                *listing = step.take(&edit.stock_part(other.id), listing.take(), place);
            }
        }
    }
    let mut notifications: Vec<Notification> = Vec::new();
    for (marketplace, listing) in stores {
        let key = Key { seller, marketplace, sku };
        if state.truth.get(key).map(|record| &record.listing) == listing.as_ref() {
            continue;
        }
        for notification in state.replace(key, listing, now, at) {
            // Stock that the stores share is announced once.
            if !notifications.iter().any(|earlier| earlier.says_the_same_as(&notification)) {
                notifications.push(notification);
            }
        }
    }
    notifications.into_iter().for_each(|it| push_bounded(&mut state.writes.outbox, it));
}
