//! getMarketplaceParticipations: the stores that a seller sells in.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;
use trueshelf_core::MarketplaceId;

use crate::error::doubtful;
use crate::{Account, CallError, Operation};

impl Account {
    /// The stores that the seller sells in, in this region.
    pub async fn marketplaces(self: &Arc<Self>) -> Result<BTreeSet<MarketplaceId>, CallError> {
        self.stores_where(|participation| participation["isParticipating"] != false).await
    }

    /// The stores in which all of the seller's listings are inactive.
    pub async fn suspended_marketplaces(self: &Arc<Self>) -> Result<BTreeSet<MarketplaceId>, CallError> {
        self.stores_where(|participation| participation["hasSuspendedListings"] == true).await
    }

    async fn stores_where(
        self: &Arc<Self>,
        holds: fn(&Value) -> bool,
    ) -> Result<BTreeSet<MarketplaceId>, CallError> {
        let answer = self
            .call_json(Operation::GetParticipations, "/sellers/v1/marketplaceParticipations", None)
            .await?;
        let answer: Value = answer.unwrap_or_default();
        let stores = answer["payload"].as_array().ok_or_else(|| doubtful("it lists no marketplaces"))?;
        let wanted = stores.iter().filter(|store| holds(&store["participation"]));
        Ok(wanted.filter_map(|store| store["marketplace"]["id"].as_str()?.parse().ok()).collect())
    }
}
