//! The roster: what the database says of which sellers to read, beside those in the configuration.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::event::{MissingMarketplace, OtherMarketplaces, SellerScope};
use crate::{MarketplaceId, Region, SellerId};

#[derive(Debug, Clone, Default)]
pub struct Roster {
    /// Rises with each change.
    pub version: u64,
    pub accounts: Vec<StoredAccount>,
    /// Sellers that no node is to read, whether they are stored or in the configuration.
    pub paused: BTreeSet<SellerId>,
}

/// One seller in one selling region, added by a command, a route or the console.
#[derive(Debug, Clone)]
pub struct StoredAccount {
    pub seller_id: SellerId,
    pub region: Region,
    pub scope: SellerScope,
    /// Its refresh token, encrypted.
    pub sealed_token: Vec<u8>,
    /// When the seller gave the authorisation that the token came from.
    pub authorised_at: Timestamp,
}

/// What a user says of one seller in one selling region, in the configuration or while adding it.
#[derive(Debug, Clone)]
pub struct SellerEntry {
    pub marketplaces: Vec<MarketplaceId>,
    pub region: Option<Region>,
    pub subscriptions: Vec<String>,
    pub missing_marketplace: Option<String>,
    pub other_marketplaces: OtherMarketplaces,
}

impl SellerEntry {
    /// The error is for the user.
    pub fn checked(self) -> Result<(Region, SellerScope), String> {
        let region = self.region()?;
        let missing_marketplace = self.missing_marketplace()?;
        let Self { marketplaces, subscriptions, other_marketplaces, .. } = self;
        let mut seen = BTreeSet::new();
        if let Some(id) = marketplaces.iter().find(|id| !seen.insert(*id)) {
            return Err(format!("it lists the marketplace {} twice", id.label()));
        }
        Ok((region, SellerScope { marketplaces, subscriptions, missing_marketplace, other_marketplaces }))
    }

    fn region(&self) -> Result<Region, String> {
        let mut regions = BTreeSet::from_iter(self.region);
        for id in &self.marketplaces {
            if id.region().is_none() && self.region.is_none() {
                let id = id.as_str();
                return Err(format!(
                    "{id:?} is no known marketplace; if it is a new one's id, also set `region`"
                ));
            }
            regions.extend(id.region());
        }
        if regions.len() > 1 {
            return Err(
                "its marketplaces are in several selling regions; give each region its own entry".into()
            );
        }
        regions.pop_first().filter(|_| !self.marketplaces.is_empty()).ok_or("`marketplaces` is empty".into())
    }

    fn missing_marketplace(&self) -> Result<MissingMarketplace, String> {
        match self.missing_marketplace.as_deref() {
            None | Some("hold") => Ok(MissingMarketplace::Hold),
            Some("all") => Ok(MissingMarketplace::All),
            Some(one) => MarketplaceId::from_code_or_id(one)
                .ok()
                .filter(|id| self.marketplaces.contains(id))
                .map(MissingMarketplace::One)
                .ok_or(r#"`missing_marketplace` must be "hold", "all" or one of its `marketplaces`"#.into()),
        }
    }
}
