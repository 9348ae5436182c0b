//! The ways in which a listing breaks, each recorded as its cause, and how it is mended.

use fastrand::Rng;
use jiff::Timestamp;

use super::products::{Product, Store, pick};
use super::{issues, prices, stock};
use crate::clock::DAY;
use crate::{Cause, Listing};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Trouble {
    Unbuyable(Cause),
    HiddenFromSearch,
    HarmlessError,
    Warning,
}

/// Each trouble, and how many cards it has.
const DECK: &[(Trouble, usize)] = &[
    (Trouble::Unbuyable(Cause::OutOfStock), 6),
    (Trouble::Unbuyable(Cause::Suppressed), 2),
    (Trouble::Unbuyable(Cause::OfferClosed), 2),
    (Trouble::Unbuyable(Cause::OfferNotStarted), 1),
    (Trouble::Unbuyable(Cause::PriceOutOfBounds), 1),
    (Trouble::Unbuyable(Cause::NoPrice), 1),
    (Trouble::Unbuyable(Cause::Incomplete), 1),
    (Trouble::Unbuyable(Cause::Error), 1),
    (Trouble::Unbuyable(Cause::Unexplained), 1),
    (Trouble::HiddenFromSearch, 1),
    (Trouble::HarmlessError, 1),
    (Trouble::Warning, 1),
];

/// Troubles are dealt from a shuffled deck, so that even a small account meets every kind.
#[derive(Debug, Default)]
pub(super) struct Troubles(Vec<Trouble>);

impl Troubles {
    /// Breaks a healthy product in one of its stores, or in all if the stock that they share runs out.
    pub(super) fn inflict(
        &mut self,
        rng: &mut Rng,
        product: &Product,
        listings: &mut [Listing],
        now: Timestamp,
    ) {
        let trouble = self.deal(rng);
        let is_shared = trouble == Trouble::Unbuyable(Cause::OutOfStock) && !listings[0].fba;
        let chosen = rng.usize(..listings.len());
        for (index, (listing, store)) in listings.iter_mut().zip(&product.stores).enumerate() {
            if !is_shared && index != chosen {
                continue;
            }
            match trouble {
                Trouble::Unbuyable(cause) => block(rng, listing, &store.plain, cause, now),
                Trouble::HiddenFromSearch => {
                    listing.discoverable = false;
                    listing.issues.push(issues::enforced(issues::BAD_IMAGE, "SEARCH_SUPPRESSED"));
                }
                Trouble::HarmlessError => listing.issues.push(issues::error(issues::BYSTANDER)),
                Trouble::Warning => listing.issues.push(issues::warning(issues::ADVICE)),
            }
        }
    }

    fn deal(&mut self, rng: &mut Rng) -> Trouble {
        if self.0.is_empty() {
            self.0.extend(DECK.iter().flat_map(|&(trouble, cards)| std::iter::repeat_n(trouble, cards)));
        }
        self.0.swap_remove(rng.usize(..self.0.len()))
    }
}

fn block(rng: &mut Rng, listing: &mut Listing, plain: &Listing, cause: Cause, now: Timestamp) {
    // Left for businesses only, it would lack a consumer price besides.
    if listing.price.is_none() {
        listing.price.clone_from(&plain.price);
    }
    // A Haul offer has no bounds.
    let cause =
        if cause == Cause::PriceOutOfBounds && plain.price.is_none() { Cause::OfferClosed } else { cause };
    listing.buyable = false;
    listing.cause = Some(cause);
    // It comes first, so that blaming the first error is wrong.
    if !matches!(cause, Cause::Error | Cause::Unexplained) && rng.u32(..3) == 0 {
        listing.issues.push(issues::error(issues::BYSTANDER));
    }
    match cause {
        Cause::OutOfStock => stock::sell_out(rng, listing),
        Cause::Suppressed => {
            listing.issues.push(issues::enforced(*pick(rng, issues::SUPPRESSING), "LISTING_SUPPRESSED"));
        }
        Cause::OfferClosed => listing.offer_ends = Some(now - rng.u32(1..90) * DAY),
        Cause::OfferNotStarted => listing.offer_starts = Some(now + rng.u32(31..90) * DAY),
        Cause::PriceOutOfBounds => misprice(rng, listing, plain.price.as_deref().unwrap_or_default()),
        Cause::NoPrice => {
            listing.price = None;
            listing.haul_price = None;
            listing.business_price = None;
        }
        Cause::Incomplete => {
            listing.has_summary = false;
            listing.issues.push(issues::error(issues::UNMATCHED));
        }
        Cause::Error => listing.issues.push(issues::error(issues::BLOCKING)),
        // Sold out, perhaps, but with no inventory row to say so.
        Cause::Unexplained if rng.bool() => listing.fba_stock = None,
        Cause::Unexplained | Cause::VariationParent => {}
    }
}

fn misprice(rng: &mut Rng, listing: &mut Listing, price: &str) {
    let (percent, finding) = *pick(rng, &[(50, issues::BELOW_MINIMUM), (200, issues::ABOVE_MAXIMUM)]);
    prices::set_bounds(listing, price);
    listing.price = Some(prices::percent_of(price, percent));
    listing.sale = None;
    // Amazon doesn't always raise an issue for it.
    if rng.bool() {
        listing.issues.push(issues::error(finding));
    }
}

/// The product's listings, all healthy. One that was broken or deleted comes back on new terms.
pub(super) fn mend(
    rng: &mut Rng,
    product: &Product,
    before: &[Option<Listing>],
    now: Timestamp,
) -> Vec<Listing> {
    let mend_one = |(listing, store): (&Option<Listing>, &Store)| match listing {
        Some(listing) if listing.is_healthy() => listing.clone(),
        _ => prices::with_terms(rng, &store.plain, now),
    };
    let mut listings: Vec<_> = before.iter().zip(&product.stores).map(mend_one).collect();
    if let Some(survivor) = before.iter().flatten().next() {
        stock::copy_own(survivor, &mut listings[0]);
    }
    if listings[0].own_quantity() == Some(0) {
        stock::deliver(rng, &mut listings[0]);
    }
    stock::share(&mut listings);
    listings
}
