//! What a write asks of Amazon, one field at a time.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::listing::SELLER_FULFILLED;
use crate::quoted;
use crate::value::{decimal_text, number_in};

/// The audience of an offer that names none.
pub const EVERYONE: &str = "ALL";

/// One thing that a write should bring about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Want {
    /// The regular price of one offer.
    Price {
        amount: Amount,
        /// It is null where the write named none, and the offer's own is meant.
        currency: Option<String>,
        /// Whom the offer is for: `ALL`, or `B2B`.
        audience: String,
    },
    /// The stock that the seller ships.
    Quantity {
        quantity: u32,
        /// `DEFAULT`, or the id of one of the seller's locations.
        channel: String,
    },
    /// Anything that only the listing's attributes show.
    Attribute {
        /// The attribute, such as `item_name`.
        name: String,
        /// Which of its entries are meant. With no selector, all of the store's are.
        #[schemars(with = "crate::schema::Selectors")]
        entry: Entry,
        /// One field of that entry, such as `lead_time_to_ship_max_days`. Null stands for the entries themselves.
        part: Option<String>,
        /// The field's value, or the array of entries. Null means that it is to be removed.
        value: Value,
    },
    /// The listing exists, and is attached to a product.
    Creation,
    /// The listing is gone.
    Deletion,
}

/// The selectors that pick entries of an attribute, such as `audience` or `language_tag`. The store is never one.
pub type Entry = std::collections::BTreeMap<String, String>;

impl Want {
    /// The price for everyone.
    pub fn price(amount: Amount, currency: Option<String>) -> Self {
        Self::Price { amount, currency, audience: EVERYONE.to_owned() }
    }

    /// The stock of a seller that doesn't keep it by location.
    pub fn quantity(quantity: u32) -> Self {
        Self::Quantity { quantity, channel: SELLER_FULFILLED.to_owned() }
    }
}

/// An amount of money above zero, as decimal text. Two are equal if they are as much.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "String", inline)]
pub struct Amount(String);

impl Amount {
    /// Whether `other`, which is Amazon's spelling of an amount, is as much.
    pub(crate) fn is(&self, other: &str) -> bool {
        number_in(&self.0) == number_in(other)
    }
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        self.is(&other.0)
    }
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_plain = text.len() <= 24 && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        match number_in(text) {
            Some(amount) if is_plain && amount > 0.0 => Ok(Self(text.to_owned())),
            _ => Err(format!("{} is not a price: expected a number above zero, such as 21.50", quoted(text))),
        }
    }
}

/// Amazon takes a number with or without quotes.
impl TryFrom<Value> for Amount {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let text = decimal_text(&value).or_else(|| value.as_str().map(str::to_owned));
        text.unwrap_or_else(|| value.to_string()).parse()
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
