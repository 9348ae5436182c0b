//! The seller that both demos trade as.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use crate::commands::simulation::{Marketplace, Simulation};

pub(super) const CATALOG_QUEUE: &str = "product-catalog-changes.fifo";
pub(super) const PRODUCTS: usize = 300;
const STORES: [Marketplace; 3] = [Marketplace::Us, Marketplace::Ca, Marketplace::Mx];

pub(super) async fn simulation() -> Result<Simulation> {
    Simulation::start(([127, 0, 0, 1], 0).into(), &STORES, 1, Duration::from_millis(40), 0.2).await
}

pub(super) fn skus(world: &Simulation) -> BTreeSet<String> {
    world.amazon.keys().into_iter().map(|(.., sku)| sku).collect()
}
