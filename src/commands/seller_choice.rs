//! `--seller`, for the commands that otherwise go through every seller.

use anyhow::{Result, ensure};
use clap::Args;
use trueshelf_core::{Scope, SellerId};
use trueshelf_engine::Settings;

use crate::exit::Usage;

#[derive(Args)]
pub(super) struct SellerChoice {
    /// Only these sellers, even if they are paused
    #[arg(long = "seller", value_name = "SELLER", value_delimiter = ',')]
    sellers: Vec<SellerId>,
}

impl SellerChoice {
    pub(super) fn scope(&self) -> Scope {
        if self.sellers.is_empty() { Scope::EVERYTHING } else { Scope::only(self.sellers.clone(), []) }
    }

    /// The settings, with only the chosen sellers to read.
    pub(super) fn narrow(&self, settings: &Settings) -> Result<Settings> {
        let mut settings = settings.within(&self.scope());
        if let Some(amazon) = settings.amazon.as_mut().filter(|_| !self.sellers.is_empty()) {
            amazon.accounts.append(&mut settings.paused);
        }
        let known = settings.sellers();
        for seller in &self.sellers {
            ensure!(known.contains(seller), Usage(format!("no seller {seller} was added or is configured")));
        }
        Ok(settings)
    }
}
