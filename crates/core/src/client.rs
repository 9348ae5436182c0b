//! Clients: named groups of sellers and warehouses.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::warehouse::WarehouseId;
use crate::words::listed;
use crate::{Scope, SellerId};

text_id!(
    /// A client's name, in lower case.
    ClientName, "client's name", 100, |text: &str| text.trim().to_lowercase()
);

/// Some sellers and warehouses. Two empty lists are none at all.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Members {
    pub sellers: BTreeSet<SellerId>,
    pub warehouses: BTreeSet<WarehouseId>,
}

impl Members {
    pub fn new(sellers: Vec<SellerId>, warehouses: Vec<WarehouseId>) -> Self {
        Self { sellers: sellers.into_iter().collect(), warehouses: warehouses.into_iter().collect() }
    }

    /// None for the scope that is everything.
    pub fn of(scope: &Scope) -> Option<Self> {
        Some(Self { sellers: scope.sellers()?.clone(), warehouses: scope.warehouses()?.clone() })
    }

    /// Whether a caller with this scope may know of the group. An empty one is in no scope but everything.
    pub fn is_inside(&self, scope: &Scope) -> bool {
        Self::of(scope).is_none_or(|own| !self.is_empty() && self.without(&own).is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.sellers.is_empty() && self.warehouses.is_empty()
    }

    pub fn extend(&mut self, other: Self) {
        self.sellers.extend(other.sellers);
        self.warehouses.extend(other.warehouses);
    }

    pub fn without(&self, other: &Self) -> Self {
        Self { sellers: &self.sellers - &other.sellers, warehouses: &self.warehouses - &other.warehouses }
    }

    /// Such as `seller A, warehouse RENO`, or `nothing`.
    pub fn in_words(&self) -> String {
        or_nothing(self.each())
    }

    pub(crate) fn each(&self) -> impl Iterator<Item = String> {
        let sellers = self.sellers.iter().map(|seller| format!("seller {seller}"));
        sellers.chain(self.warehouses.iter().map(|warehouse| format!("warehouse {warehouse}")))
    }
}

impl From<Members> for Scope {
    fn from(members: Members) -> Self {
        Self::only(members.sellers, members.warehouses)
    }
}

/// A name that stands for some sellers and warehouses.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Client {
    pub name: ClientName,
    #[serde(flatten)]
    pub members: Members,
    #[schemars(with = "crate::schema::Time")]
    pub created_at: Timestamp,
}

/// A client that is gone, and what went with it.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct RemovedClient {
    #[serde(flatten)]
    pub client: Client,
    /// The stored tokens that had nothing but this client.
    pub revoked_tokens: Vec<String>,
}

pub(crate) fn or_nothing(parts: impl Iterator<Item = String>) -> String {
    Some(listed(parts)).filter(|words| !words.is_empty()).unwrap_or_else(|| "nothing".to_owned())
}
