//! Why a listing can't be bought. Amazon says only that it can't, so the reason is the surest cause that
//! the item shows.

use jiff::Timestamp;

use super::document::Document;
use super::item::Audience;
use super::reason::BLOCKING;
use super::terms::{Closure, Terms};
use super::{Facts, Issue, ReasonCode, State};

/// Categories of error that are known to stop sales, the likeliest first.
const LIKELY_CATEGORIES: [&str; 3] = ["QUALIFICATION_REQUIRED", "INVALID_PRICE", "MISSING_PRICE"];

pub(super) type Reason = (ReasonCode, String);

/// The listing's facts, with its reason.
pub(super) fn explained_facts(document: &Document, earlier: &Facts, at: Timestamp) -> Facts {
    let facts = Facts::without_reason(document, earlier, at);
    let (reason_code, reason) = explain(&facts, document, at).unzip();
    Facts { reason_code, reason, ..facts }
}

fn explain(facts: &Facts, document: &Document, at: Timestamp) -> Option<Reason> {
    let evidence = Evidence::new(facts, document, at);
    match document.state() {
        State::Buyable => None,
        State::Incomplete => Some(evidence.incomplete()),
        _ => Some(evidence.surest()),
    }
}

pub(super) struct Evidence<'a> {
    facts: &'a Facts,
    document: &'a Document,
    terms: Terms<'a>,
    at: Timestamp,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(facts: &'a Facts, document: &'a Document, at: Timestamp) -> Self {
        Self { facts, document, terms: document.terms(), at }
    }

    fn surest(&self) -> Reason {
        self.sure_causes().chain(self.likely_causes()).next().unwrap_or_else(|| self.unexplained())
    }

    /// Each of these stops sales by itself.
    pub(super) fn sure_causes(&self) -> impl Iterator<Item = Reason> {
        let causes = [
            Self::suppression,
            Self::parent,
            Self::dates,
            Self::sold_out,
            Self::price_bounds,
            Self::never_priced,
        ];
        causes.into_iter().filter_map(|cause| cause(self))
    }

    /// An error alone doesn't stop sales. What is merely absent from the live datasets comes after it, since an
    /// error can be why it is absent.
    pub(super) fn likely_causes(&self) -> impl Iterator<Item = Reason> {
        [Self::error, Self::no_live_price, Self::never_stocked].into_iter().filter_map(|cause| cause(self))
    }

    pub(super) fn incomplete(&self) -> Reason {
        let words = "Amazon has not matched it to a product";
        let cited = self.likeliest_error().map(|error| format!("{words}: {error}"));
        (ReasonCode::Incomplete, cited.unwrap_or_else(|| words.to_owned()))
    }

    pub(super) fn suppression(&self) -> Option<Reason> {
        BLOCKING.iter().find_map(|(action, words)| {
            let issue = self.facts.issues().iter().find(|it| it.enforcements.iter().any(|a| a == action))?;
            Some((ReasonCode::Suppressed, format!("{words}: {issue}")))
        })
    }

    pub(super) fn parent(&self) -> Option<Reason> {
        (self.document.item.has_variations() || self.terms.is_parent()).then(|| {
            (ReasonCode::VariationParent, "A variation parent: only its children are sold".to_owned())
        })
    }

    fn dates(&self) -> Option<Reason> {
        Some(match (self.terms.closure(self.at), self.terms.release(self.at)) {
            (Some(Closure::Ended(end)), _) => {
                (ReasonCode::OfferClosed, format!("The offer ended on {}", day(end)))
            }
            (Some(Closure::Starts(start)), release) if release.is_none_or(|release| release <= start) => {
                (ReasonCode::OfferNotStarted, format!("The offer starts on {}", day(start)))
            }
            (_, release) => (ReasonCode::OfferNotStarted, format!("It goes on sale on {}", day(release?))),
        })
    }

    fn sold_out(&self) -> Option<Reason> {
        let words = if self.facts.is_fba() {
            // A submitted quantity can linger from before Amazon shipped it.
            let has_own = self.facts.quantity.is_some_and(|quantity| quantity > 0);
            let stock = self.facts.fba_stock.filter(|stock| stock.fulfillable == 0 && !has_own)?;
            stock.not_for_sale().map_or("Out of stock at Amazon".to_owned(), |rest| {
                format!("Out of stock at Amazon, with {rest}")
            })
        } else if let Some(restock) = self.terms.restock(self.at) {
            format!("Out of stock until {}", day(restock))
        } else {
            let own = self.facts.quantity.or(self.facts.submitted_quantity);
            own.filter(|quantity| *quantity <= 0 && !self.terms.is_always_in_stock())?;
            "Out of stock".to_owned()
        };
        Some((ReasonCode::OutOfStock, words))
    }

    fn price_bounds(&self) -> Option<Reason> {
        let (price, side, bound) = self.terms.consumer_offer()?.broken_bound(self.at)?;
        Some((
            ReasonCode::PriceOutOfBounds,
            format!("Its price, {price}, is {side} that the seller set, {bound}"),
        ))
    }

    fn never_priced(&self) -> Option<Reason> {
        let has_price = self.document.item.offers.iter().any(|offer| offer.price().is_some())
            || self.terms.offers().any(|offer| offer.price(self.at).is_some());
        let words = if self.terms.skips_offer() { "It was listed with no offer" } else { "It has no price" };
        (self.terms.are_known() && !has_price).then(|| (ReasonCode::NoPrice, words.to_owned()))
    }

    fn error(&self) -> Option<Reason> {
        Some((ReasonCode::Error, format!("Amazon reports an error: {}", self.likeliest_error()?)))
    }

    fn no_live_price(&self) -> Option<Reason> {
        // Amazon may show no offer for a listing that is unbuyable for any cause.
        let has_price = self.facts.price.is_some() || self.facts.submitted_price.is_some();
        (!has_price).then(|| (ReasonCode::NoPrice, "It has no price for consumers".to_owned()))
    }

    fn never_stocked(&self) -> Option<Reason> {
        let Facts { quantity, submitted_quantity, .. } = self.facts;
        // A Haul listing can't be given stock.
        let needs_none = self.facts.is_fba()
            || self.terms.is_always_in_stock()
            || self.terms.offers().any(|offer| offer.audience() == Audience::Haul);
        (self.terms.are_known() && !needs_none && quantity.is_none() && submitted_quantity.is_none())
            .then(|| (ReasonCode::OutOfStock, "Out of stock: Amazon has been given no quantity".to_owned()))
    }

    pub(super) fn unexplained(&self) -> Reason {
        let stock = match self.facts.fba_stock {
            Some(stock) if stock.fulfillable > 0 => ", though it has stock to ship",
            None if self.facts.is_fba() => "; check its stock at Amazon",
            _ => "",
        };
        (ReasonCode::Unexplained, format!("Amazon gives no reason{stock}"))
    }

    fn likeliest_error(&self) -> Option<&Issue> {
        let errors = self.facts.issues().iter().filter(|issue| issue.severity == "ERROR");
        errors.min_by_key(|error| {
            let has = |category: &&str| error.categories.iter().any(|it| it == category);
            // One that stops sales is cited by the suppression.
            (error.stops_sales(), LIKELY_CATEGORIES.iter().position(has).unwrap_or(LIKELY_CATEGORIES.len()))
        })
    }
}

fn day(at: Timestamp) -> impl std::fmt::Display {
    at.strftime("%Y-%m-%d")
}
