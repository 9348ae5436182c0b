use serde::{Deserialize, Serialize};

use crate::value::number_in;

/// An amount of money, as the decimal text that Amazon gave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Price {
    /// The amount as decimal text, such as `12.50`.
    pub amount: String,
    /// The currency's code, such as `USD`.
    pub currency: String,
}

impl Price {
    /// Whether it is as much as `other`, however each is spelled. A currency that Amazon left out is any.
    pub fn is_same_as(&self, other: &Self) -> bool {
        number_in(&self.amount) == number_in(&other.amount)
            && (self.currency == other.currency || self.currency.is_empty())
    }

    pub(super) fn spelled_like(self, earlier: Option<&Self>) -> Self {
        earlier.filter(|earlier| self.is_same_as(earlier)).cloned().unwrap_or(self)
    }
}

impl std::fmt::Display for Price {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(format!("{} {}", self.amount, self.currency).trim_end())
    }
}
