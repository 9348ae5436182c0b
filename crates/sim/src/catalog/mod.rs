//! An untidy seller's account, and the things that happen to it.
//!
//! A listing has at most one cause that stops it from being bought, so that its true reason is never a matter
//! of opinion. What Amazon would not announce, such as a new price, changes only along with something that it
//! would, so a copy that follows the notifications can be right without a sweep.

mod issues;
mod prices;
mod products;
mod stock;
mod troubles;

use fastrand::Rng;

use self::products::{Product, Spread, pick};
use self::troubles::Troubles;
use crate::clock::DAY;
use crate::{Amazon, Listing, Notification};

/// A healthy product breaks on one turn in this many, and a broken one is mended on its next turn. That
/// leaves one product in ten broken in the long run.
const TURNS_PER_BREAK: u32 = 9;
const BREAKS_PER_DELETION: u32 = 8;

/// Fills an [`Amazon`] with listings and changes them.
#[derive(Debug)]
pub struct Catalog {
    amazon: Amazon,
    rng: Rng,
    troubles: Troubles,
    most_content_bytes: usize,
    /// How many SKUs have been invented.
    serial: usize,
    /// With its seller, each product but the variation parents, which never change.
    changing: Vec<(String, Product)>,
}

impl Catalog {
    /// An empty account. The same seed gives the same products and the same changes.
    pub fn new(amazon: Amazon, seed: u64) -> Self {
        Self {
            amazon,
            rng: Rng::with_seed(seed),
            troubles: Troubles::default(),
            most_content_bytes: usize::MAX,
            serial: 0,
            changing: Vec::new(),
        }
    }

    /// Stocks smaller documents than real ones, for a test that needs many and must be quick.
    pub fn with_content_up_to(self, bytes: usize) -> Self {
        Self { most_content_bytes: bytes, ..self }
    }

    /// Adds `count` new listings to one store, nearly nine in ten of them healthy, and returns their
    /// notifications.
    ///
    /// They are dated over the past two years, like those of a shop that has been open for a while. One SKU
    /// in twenty has a character that careless encoding gets wrong.
    pub fn stock(&mut self, seller: &str, marketplace: &str, count: usize) -> Vec<Notification> {
        self.stock_stores(seller, &[marketplace], count)
    }

    /// As [`stock`](Self::stock), with each of `count` SKUs in some of the stores of one region. The first
    /// store has the most.
    pub fn stock_stores(&mut self, seller: &str, marketplaces: &[&str], count: usize) -> Vec<Notification> {
        self.stock_spread(seller, marketplaces, Spread::Some, count)
    }

    /// As [`stock`](Self::stock), with each of `count` SKUs in all of the stores.
    pub fn stock_everywhere(
        &mut self,
        seller: &str,
        marketplaces: &[&str],
        count: usize,
    ) -> Vec<Notification> {
        self.stock_spread(seller, marketplaces, Spread::All, count)
    }

    fn stock_spread(
        &mut self,
        seller: &str,
        marketplaces: &[&str],
        spread: Spread,
        count: usize,
    ) -> Vec<Notification> {
        self.amazon.add_seller(seller);
        let mut notifications = Vec::with_capacity(count);
        let end = self.serial + count;
        while self.serial < end && !marketplaces.is_empty() {
            for mut product in products::invent(&mut self.rng, self.serial..end, marketplaces, spread) {
                self.serial += 1;
                for store in &mut product.stores {
                    store.plain.content_bytes = store.plain.content_bytes.min(self.most_content_bytes);
                }
                let date = self.amazon.now() - DAY - (729 * DAY).mul_f64(self.rng.f64());
                for (store, listing) in product.stores.iter().zip(self.first_listings(&product)) {
                    let marketplace = &store.marketplace;
                    notifications.extend(self.amazon.put_dated(
                        seller,
                        marketplace,
                        &product.sku,
                        listing,
                        date,
                    ));
                }
                if !product.is_parent() {
                    self.changing.push((seller.to_owned(), product));
                }
            }
        }
        notifications
    }

    /// A US listing such as [`stock`](Self::stock) makes, outside any family, for a caller that chooses its
    /// own SKUs. It is not put, and the catalog never changes it.
    pub fn sample(&mut self, sku: &str) -> Listing {
        let product = products::invent_with_sku(&mut self.rng, sku);
        self.first_listings(&product).remove(0)
    }

    /// Changes one SKU, in one store or several, and returns the notifications: at least one, unless nothing
    /// is stocked.
    pub fn change_one(&mut self) -> Vec<Notification> {
        let Self { amazon, rng, troubles, changing, .. } = self;
        while let Some((seller, product)) = rng.choice(&*changing) {
            let look_up = |store: &products::Store| amazon.listing(seller, &store.marketplace, &product.sku);
            let before: Vec<_> = product.stores.iter().map(look_up).collect();
            let mut listings: Vec<_> =
                before.iter().flatten().filter(|it| it.is_healthy()).cloned().collect();
            if listings.len() < before.len() {
                listings = troubles::mend(rng, product, &before, amazon.now());
            } else if rng.u32(..TURNS_PER_BREAK) == 0 {
                // A child stays, since its parent names it.
                if rng.u32(..BREAKS_PER_DELETION) == 0 && listings[0].variation.is_none() {
                    return amazon.delete(seller, &pick(rng, &product.stores).marketplace, &product.sku);
                }
                troubles.inflict(rng, product, &mut listings, amazon.now());
            } else if listings[0].own_quantity().is_some() {
                stock::trade(rng, &mut listings[0]);
                stock::share(&mut listings);
            } else {
                // Sales from Amazon's own warehouses cause no listing notification.
                continue;
            }
            return put_all(amazon, seller, product, listings);
        }
        Vec::new()
    }

    /// One for each of the product's stores.
    fn first_listings(&mut self, product: &Product) -> Vec<Listing> {
        let now = self.amazon.now();
        let rng = &mut self.rng;
        let mut listings: Vec<_> =
            product.stores.iter().map(|store| prices::with_terms(rng, &store.plain, now)).collect();
        if !product.is_parent() && rng.u32(..=TURNS_PER_BREAK) == 0 {
            self.troubles.inflict(rng, product, &mut listings, now);
        }
        listings
    }
}

/// Stock that the stores share is announced once.
fn put_all(amazon: &Amazon, seller: &str, product: &Product, listings: Vec<Listing>) -> Vec<Notification> {
    let mut notifications: Vec<Notification> = Vec::new();
    for (store, listing) in product.stores.iter().zip(listings) {
        for notification in amazon.put(seller, &store.marketplace, &product.sku, listing) {
            if !notifications.iter().any(|earlier| earlier.says_the_same_as(&notification)) {
                notifications.push(notification);
            }
        }
    }
    notifications
}
