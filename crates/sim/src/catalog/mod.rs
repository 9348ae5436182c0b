//! A believable shop, and the things that happen to it.

mod products;

use std::time::Duration;

use fastrand::Rng;

use crate::{Amazon, Listing, Notification};

/// A healthy listing breaks on one turn in this many, and a broken one is mended on its next turn. That
/// leaves one listing in ten broken in the long run.
const TURNS_PER_BREAK: u32 = 9;
const LOW_STOCK: i64 = 3;
const DAY_IN_SECONDS: u64 = 24 * 60 * 60;

#[derive(Debug)]
struct Stocked {
    seller: String,
    marketplace: String,
    sku: String,
    /// What comes back after a deletion.
    original: Listing,
}

/// Fills an [`Amazon`] with listings and changes them.
#[derive(Debug)]
pub struct Catalog {
    amazon: Amazon,
    dice: Rng,
    stocked: Vec<Stocked>,
}

impl Catalog {
    /// An empty shop. The same seed gives the same products and the same changes.
    pub fn new(amazon: Amazon, seed: u64) -> Self {
        Self { amazon, dice: Rng::with_seed(seed), stocked: Vec::new() }
    }

    /// Adds `count` new listings, about nine in ten of them healthy, and returns their notifications.
    ///
    /// They are dated over the past two years, like those of a shop that has been open for a while. One SKU
    /// in twenty has a character that careless encoding gets wrong.
    pub fn stock(&mut self, seller: &str, marketplace: &str, count: usize) -> Vec<Notification> {
        self.amazon.add_seller(seller);
        let mut notifications = Vec::with_capacity(count);
        for _ in 0..count {
            let (sku, original) = products::invent(&mut self.dice, self.stocked.len());
            let mut listing = original.clone();
            if self.dice.u32(..=TURNS_PER_BREAK) == 0 {
                listing = spoil(&mut self.dice, listing);
            }
            let age = Duration::from_secs(self.dice.u64(DAY_IN_SECONDS..730 * DAY_IN_SECONDS));
            notifications.extend(self.amazon.put_dated(
                seller,
                marketplace,
                &sku,
                listing,
                self.amazon.now() - age,
            ));
            self.stocked.push(Stocked {
                seller: seller.into(),
                marketplace: marketplace.into(),
                sku,
                original,
            });
        }
        notifications
    }

    /// Changes one stocked listing and returns the notifications: at least one, unless nothing is stocked.
    pub fn change_one(&mut self) -> Vec<Notification> {
        let dice = &mut self.dice;
        while let Some(Stocked { seller, marketplace, sku, original }) = dice.choice(&self.stocked) {
            let changed = match self.amazon.listing(seller, marketplace, sku) {
                None => original.clone(),
                Some(listing) if !listing.is_healthy() => mend(dice, listing),
                Some(listing) if dice.u32(..TURNS_PER_BREAK) == 0 => match dice.u32(..8) {
                    0 => return self.amazon.delete(seller, marketplace, sku),
                    _ => spoil(dice, listing),
                },
                // Sales from Amazon's own warehouses cause no listing notification.
                Some(listing) if listing.fba => continue,
                Some(listing) => trade(dice, listing),
            };
            return self.amazon.put(seller, marketplace, sku, changed);
        }
        Vec::new()
    }
}

/// Sells a few, or restocks before the last one goes.
fn trade(dice: &mut Rng, listing: Listing) -> Listing {
    match listing.quantity {
        Some(left) if left > LOW_STOCK => {
            Listing { quantity: Some(left - dice.i64(1..=LOW_STOCK)), ..listing }
        }
        _ => restock(dice, listing),
    }
}

fn restock(dice: &mut Rng, listing: Listing) -> Listing {
    let quantity = Some(products::delivery(dice));
    Listing { quantity, submitted_quantity: quantity, ..listing }
}

/// Sells out, or gets an issue.
fn spoil(dice: &mut Rng, listing: Listing) -> Listing {
    if dice.bool() {
        return Listing { buyable: false, quantity: listing.quantity.map(|_| 0), ..listing };
    }
    let issue = products::issue(dice);
    let enforcement = issue.enforcement.as_deref();
    Listing {
        buyable: enforcement != Some("LISTING_SUPPRESSED"),
        discoverable: enforcement != Some("SEARCH_SUPPRESSED"),
        issues: vec![issue],
        ..listing
    }
}

fn mend(dice: &mut Rng, listing: Listing) -> Listing {
    let mended =
        Listing { buyable: true, discoverable: true, has_summary: true, issues: Vec::new(), ..listing };
    if mended.quantity == Some(0) { restock(dice, mended) } else { mended }
}
