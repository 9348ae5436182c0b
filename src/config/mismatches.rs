//! The `[mismatches]` section.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;
use trueshelf_core::SellerId;
use trueshelf_core::warehouse::{Country, MismatchRequest, Supply, WarehouseId};

use super::values::{Marketplace, Span};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Mismatches {
    grace: Span,
    marketplaces: Vec<Served>,
}

impl Default for Mismatches {
    fn default() -> Self {
        Self { grace: Span(Duration::from_mins(15)), marketplaces: Vec::new() }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Served {
    marketplace: Marketplace,
    seller: Option<SellerId>,
    country: Country,
    warehouses: Vec<WarehouseId>,
}

impl Mismatches {
    pub(super) fn check(&self) -> Result<()> {
        let mut seen = std::collections::BTreeSet::new();
        for Served { marketplace: Marketplace(id), seller, warehouses, .. } in &self.marketplaces {
            let name = id.label();
            ensure!(seen.insert((id, seller)), "[[mismatches.marketplaces]] has {name} twice");
            ensure!(!warehouses.is_empty(), "[[mismatches.marketplaces]] gives {name} no `warehouses`");
        }
        Ok(())
    }

    pub(super) fn request(&self) -> MismatchRequest {
        let supply = |served: &Served| Supply {
            seller: served.seller.clone(),
            marketplace: served.marketplace.0.clone(),
            country: served.country.clone(),
            warehouses: served.warehouses.clone(),
        };
        let supplies = self.marketplaces.iter().map(supply).collect();
        MismatchRequest { supplies, grace: self.grace.0, ..MismatchRequest::default() }
    }
}
