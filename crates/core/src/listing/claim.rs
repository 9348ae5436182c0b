use serde::{Deserialize, Serialize};

use super::Observation;

/// What a notification says of a listing. Amazon's reads can lag behind its own notifications, so a
/// read that contradicts this is followed up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// It no longer exists.
    Deleted,
    /// It exists.
    Status {
        /// It can be bought.
        buyable: bool,
        /// It can be found.
        discoverable: bool,
    },
    /// It has these kinds of issue, and no other.
    Issues {
        /// It has an error.
        error: bool,
        /// It has a warning.
        warning: bool,
        /// Amazon is taking at least these actions.
        enforcements: Vec<String>,
    },
    /// It has this much stock, in whichever stores list it.
    Quantity {
        /// The fulfilment channel.
        channel: String,
        /// The stock.
        quantity: i64,
    },
}

impl Claim {
    pub(super) fn agrees_with(&self, observation: &Observation) -> bool {
        let Observation::Found(document) = observation else {
            // A quantity event names no store, so the SKU may well be absent from this one.
            return matches!(self, Self::Deleted | Self::Quantity { .. });
        };
        let item = &document.item;
        match self {
            Self::Deleted => false,
            Self::Status { buyable, discoverable } => {
                let has = |status| item.has_status(status).unwrap_or(false);
                has("BUYABLE") == *buyable && has("DISCOVERABLE") == *discoverable
            }
            Self::Issues { error, warning, enforcements } => {
                let has = |severity| item.issues.iter().any(|issue| issue.severity == severity);
                let listed =
                    || item.issues.iter().flat_map(|issue| &issue.enforcements).flat_map(|e| e.actions());
                has("ERROR") == *error
                    && has("WARNING") == *warning
                    && enforcements.iter().all(|claimed| listed().any(|action| action == claimed))
            }
            Self::Quantity { channel, quantity } => item.quantity(channel) == Some(*quantity),
        }
    }
}
