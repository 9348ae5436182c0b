//! A listing as Amazon keeps it, with its dates.

use jiff::Timestamp;

use super::Listing;

/// One version of a listing.
#[derive(Debug, Clone)]
pub(super) struct Record {
    pub(super) sku: String,
    pub(super) listing: Listing,
    pub(super) created: Timestamp,
    pub(super) updated: Timestamp,
    pub(super) fba_stock_updated: Timestamp,
    /// The time by which the dates of its offer and its sale are judged.
    pub(super) put_at: Timestamp,
    /// The version that this one replaced, without its own.
    pub(super) previous: Option<Box<Self>>,
}

impl Record {
    pub(super) fn after(
        before: Option<&Self>,
        sku: &str,
        listing: Listing,
        date: Timestamp,
        now: Timestamp,
    ) -> Self {
        let date = Timestamp::from_millisecond(date.as_millisecond()).unwrap_or(date);
        let unedited = before.filter(|before| !is_edit(&before.listing, &listing));
        let same_stock = before.filter(|before| before.listing.fba_stock == listing.fba_stock);
        Self {
            sku: sku.to_owned(),
            created: before.map_or(date, |before| before.created),
            updated: unedited.map_or(date, |before| before.updated),
            fba_stock_updated: same_stock.map_or(date, |before| before.fba_stock_updated),
            put_at: now,
            previous: before.map(|before| Box::new(Self { previous: None, ..before.clone() })),
            listing,
        }
    }
}

/// Whether the change moves `lastUpdatedDate`.
fn is_edit(old: &Listing, new: &Listing) -> bool {
    let compared = Listing {
        issues: old.issues.clone(),
        cause: old.cause,
        fba_stock: old.fba_stock,
        respelled: old.respelled,
        ..new.clone()
    };
    *old != compared
}
