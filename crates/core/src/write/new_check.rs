//! From writes as they were told to checks that are ready to store.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::input::{MAX_CHECKS, too_many};
use super::{Answer, BatchName, Sent, Want, WriteCheck, WriteId};
use crate::event::Digest;
use crate::sheet::Problems;
use crate::words::listed;
use crate::{ListingKey, MarketplaceId, SellerId, Storefront, quoted};

/// The most that one write may want, as JSON.
const MAX_WANTED_BYTES: usize = 64 << 10;
/// In one request. A read compares each check of a SKU with all the others.
const MOST_OF_ONE_SKU: usize = 500;

const USUAL_DEADLINE: Duration = Duration::from_hours(1);
const LONGEST_DEADLINE: Duration = Duration::from_hours(7 * 24);
/// How far the sender's clock may be ahead.
const CLOCK_SKEW: Duration = Duration::from_mins(5);
const OLDEST: Duration = Duration::from_hours(30 * 24);

/// What a request gives for the checks that leave it out.
#[derive(Debug, Clone, Default)]
pub struct Defaults {
    pub batch: Option<BatchName>,
    pub seller: Option<SellerId>,
    pub marketplace: Option<MarketplaceId>,
    pub accepted_at: Option<Timestamp>,
    pub deadline: Option<Duration>,
}

/// A check that is ready to store.
#[derive(Debug, Clone, PartialEq)]
pub struct NewCheck {
    /// Where the sender had it, for an error.
    pub row: u64,
    pub id: Option<WriteId>,
    pub batch: Option<BatchName>,
    pub key: ListingKey,
    /// For stock that names no store, those that will do. It is read in the first that lists the SKU, or in `key`'s.
    pub stores: Vec<MarketplaceId>,
    pub wants: Vec<Want>,
    /// With none, it is when the check is stored.
    pub accepted_at: Option<Timestamp>,
    pub deadline: Duration,
    pub answer: Option<Answer>,
}

/// A check for each write, all or none. Each must be for one of `storefronts`, since no other is ever read.
pub fn checks_of(
    writes: Vec<(u64, Sent)>,
    defaults: &Defaults,
    storefronts: &BTreeSet<Storefront>,
    now: Timestamp,
) -> Result<Vec<NewCheck>, Problems> {
    match writes.len() {
        0 => return Err("there is no write to check".to_owned().into()),
        1..=MAX_CHECKS => {}
        _ => return Err(too_many()),
    }
    let mut problems = Problems::default();
    let mut checks = Vec::new();
    for (row, sent) in writes {
        match NewCheck::of(row, sent, defaults, storefronts, now) {
            Ok(check) => checks.push(check),
            Err(problem) => problems.add(row, problem),
        }
    }
    let mut of_sku = BTreeMap::<_, usize>::new();
    for NewCheck { row, key, .. } in &checks {
        let count = of_sku.entry((&key.seller_id, &key.sku)).or_default();
        *count += 1;
        if *count == MOST_OF_ONE_SKU + 1 {
            problems.add(
                *row,
                format!("over {MOST_OF_ONE_SKU} writes are of the SKU {}", quoted(key.sku.as_str())),
            );
        }
    }
    problems.into_result().map(|()| checks)
}

impl NewCheck {
    /// Fills in what `sent` leaves out, and checks it against the limits.
    fn of(
        row: u64,
        sent: Sent,
        defaults: &Defaults,
        storefronts: &BTreeSet<Storefront>,
        now: Timestamp,
    ) -> Result<Self, String> {
        let Sent { sku, wants, id, batch, seller, marketplace, accepted_at, deadline, answer } = sent;
        let accepted_at = accepted_at.or(defaults.accepted_at);
        let deadline = deadline.or(defaults.deadline).unwrap_or(USUAL_DEADLINE);
        if accepted_at.is_some_and(|at| at > now + CLOCK_SKEW) {
            return Err("`accepted_at` is in the future: check its offset from UTC".to_owned());
        } else if accepted_at.is_some_and(|at| at < now - OLDEST) {
            return Err("`accepted_at` is over 30 days ago".to_owned());
        } else if deadline > LONGEST_DEADLINE {
            return Err("`deadline` can be at most 7 days".to_owned());
        } else if wants.is_empty() && answer.as_ref().is_none_or(|answer| answer.is_accepted) {
            return Err("it changes nothing that can be checked".to_owned());
        } else if json!(wants).to_string().len() > MAX_WANTED_BYTES {
            return Err(format!("its values are over {} KiB", MAX_WANTED_BYTES >> 10));
        }

        let seller_id = seller_among(seller.or_else(|| defaults.seller.clone()), storefronts)?;
        let named = marketplace.or_else(|| defaults.marketplace.clone());
        let stores = stores_among(&seller_id, named, wants.iter().all(Want::is_of_stock), storefronts)?;
        Ok(Self {
            row,
            id,
            batch: batch.or_else(|| defaults.batch.clone()),
            key: ListingKey { seller_id, marketplace_id: stores[0].clone(), sku },
            stores,
            wants,
            // The database keeps milliseconds.
            accepted_at: accepted_at.and_then(|at| Timestamp::from_millisecond(at.as_millisecond()).ok()),
            deadline: Duration::from_millis(deadline.as_millis() as u64),
            answer,
        })
    }

    /// Whether `stored`, which has its id, is the same write.
    pub fn is_same_as(&self, stored: &WriteCheck) -> bool {
        self.key.sku == stored.key.sku
            && self.accepted_at.is_none_or(|at| at == stored.accepted_at)
            && self.stores.contains(&stored.key.marketplace_id)
            && self.wants.iter().eq(stored.fields.iter().map(|field| &field.wanted))
    }

    /// With its `accepted_at` given, a file that is sent again gets the same ids.
    pub(super) fn id_or_made(&self, position: u32, accepted_at: Timestamp) -> WriteId {
        self.id.clone().unwrap_or_else(|| {
            let content = json!([self.key.sku, self.stores, self.wants, position, accepted_at]);
            let Digest(digest) = Digest::of([content.to_string().as_bytes()]);
            format!("{:032x}", u128::from_be_bytes(digest)).parse().expect("it is short, and not empty")
        })
    }
}

fn seller_among(named: Option<SellerId>, storefronts: &BTreeSet<Storefront>) -> Result<SellerId, String> {
    let sellers = storefronts.first().zip(storefronts.last()).map(|(a, z)| (&a.seller_id, &z.seller_id));
    match (named, sellers) {
        (_, None) => Err("no seller is configured".to_owned()),
        (Some(seller), _) => Ok(seller),
        (None, Some((first, last))) if first == last => Ok(first.clone()),
        (None, _) => Err("it names no `seller`, and several are configured".to_owned()),
    }
}

/// The stores in which a check can be read. There is at least one.
fn stores_among(
    seller: &SellerId,
    named: Option<MarketplaceId>,
    is_of_stock: bool,
    storefronts: &BTreeSet<Storefront>,
) -> Result<Vec<MarketplaceId>, String> {
    let of_seller = storefronts.iter().filter(|it| it.seller_id == *seller);
    let stores: Vec<_> = of_seller.map(|it| it.marketplace_id.clone()).collect();
    let who = || format!("the seller {}", quoted(seller.as_str()));
    let choices = || listed(stores.iter().map(MarketplaceId::label));
    let is_one_region = stores.iter().all(|store| store.region() == stores[0].region());
    match named {
        _ if stores.is_empty() => Err(format!("{} is not configured", who())),
        Some(store) if stores.contains(&store) => Ok(vec![store]),
        Some(store) => {
            Err(format!("{} is not configured for {}; try {}", who(), quoted(store.label()), choices()))
        }
        None if stores.len() == 1 || (is_of_stock && is_one_region) => Ok(stores),
        None => Err(format!("it names no `marketplace`, and {} is in {}", who(), choices())),
    }
}
