//! Looking at sellers, and erasing one.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::SellerId;
use trueshelf_core::seller::Purged;
pub use trueshelf_engine::Seller;

use crate::{Access, Call, Concerns, Error, Operation, Page, Paging, Result};

/// List sellers, with their credentials, backlog, calls and sweeps.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListSellers {
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListSellers {
    type Output = Page<Seller>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let sellers = call.engine().status().await?.sellers;
        Ok(self.paging.checked()?.of_sorted(sellers, |seller| seller.seller_id.clone())?.into())
    }
}

/// Show one seller, with its notifications, delays and sweeps.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ShowSeller {
    pub seller: SellerId,
}

impl Operation for ShowSeller {
    type Output = Seller;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Seller> {
        let mut sellers = call.engine().status().await?.sellers.into_iter();
        let seller = sellers.find(|seller| seller.seller_id == self.seller);
        seller.ok_or_else(|| Error::NotFound(format!("nothing is known of the seller {}", self.seller)))
    }
}

/// Erase all that is stored about a seller that no live node lists.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct PurgeSeller {
    pub seller: SellerId,
}

impl Operation for PurgeSeller {
    type Output = Purged;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Purged> {
        let purged = call.store().purge(self.seller, call.actor().to_owned()).await?;
        tracing::info!(actor = call.actor(), "erased the seller {}", purged.seller_id);
        Ok(purged)
    }
}
