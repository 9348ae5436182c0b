use serde::{Deserialize, Serialize};

use super::presence::Presence;
use super::reason::any_stops_sales;
use super::{Document, Observation};

/// What a notification says of a listing. Amazon's reads can lag behind its own notifications, so a
/// read that contradicts this is followed up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// It no longer exists.
    Deleted,
    /// It exists.
    Status { buyable: bool, discoverable: bool },
    /// It has these kinds of issue, and no other.
    Issues {
        error: bool,
        warning: bool,
        /// Amazon is taking at least these actions.
        enforcements: Vec<String>,
    },
    /// It has this much stock, in whichever stores list it.
    Quantity { channel: String, quantity: i64 },
}

impl Claim {
    pub(super) fn agrees_with(&self, observation: &Observation) -> bool {
        match observation {
            Observation::Found(document) => self.is_true_of(document),
            // A quantity event names no store, so the SKU may well be absent from this one.
            Observation::NotFound => matches!(self, Self::Deleted | Self::Quantity { .. }),
        }
    }

    pub(crate) fn is_true_of(&self, document: &Document) -> bool {
        let item = &document.item;
        match self {
            Self::Deleted => false,
            Self::Status { buyable, discoverable } => {
                let has = |status| item.has_status(status).unwrap_or(false);
                has("BUYABLE") == *buyable && has("DISCOVERABLE") == *discoverable
            }
            Self::Issues { error, warning, enforcements } => {
                let has = |severity| item.issues.iter().any(|issue| issue.severity == severity);
                let listed = || item.issues.iter().flat_map(|issue| issue.enforcements.actions());
                has("ERROR") == *error
                    && has("WARNING") == *warning
                    && enforcements.iter().all(|claimed| listed().any(|action| action == claimed))
            }
            Self::Quantity { channel, quantity } => match item.quantity_in(channel) {
                // With stock by location, `DEFAULT` is 0 in a read, and a notification may give it the sum.
                Some(live) => live == *quantity || item.own_quantity() == Some(*quantity),
                // In this store Amazon may ship what the seller ships in another.
                None => *quantity == 0 || document.is_shipped_by_amazon(),
            },
        }
    }

    /// The losses that it tells of.
    pub(super) fn losses(&self) -> &'static [Presence] {
        match self {
            Self::Deleted => &[Presence::Gone],
            Self::Status { buyable: true, .. } => &[],
            Self::Status { discoverable: true, .. } => &[Presence::Discoverable],
            Self::Status { .. } => &[Presence::Hidden, Presence::Incomplete],
            // These leave a listing in sight. If it goes from there too, a status notification says so.
            Self::Quantity { quantity: ..=0, .. } => &[Presence::Discoverable],
            Self::Issues { enforcements, .. } if any_stops_sales(enforcements) => &[Presence::Discoverable],
            Self::Quantity { .. } | Self::Issues { .. } => &[],
        }
    }

    /// The least that it says there is of the listing.
    pub(super) fn presence(&self) -> Presence {
        match self {
            Self::Deleted | Self::Quantity { .. } => Presence::Gone,
            Self::Issues { .. } => Presence::Incomplete,
            Self::Status { buyable: true, .. } => Presence::Buyable,
            Self::Status { discoverable: true, .. } => Presence::Discoverable,
            Self::Status { .. } => Presence::Incomplete,
        }
    }
}
