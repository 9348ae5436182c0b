//! What a scope shows of the register.
//!
//! Bins and assignments belong to a warehouse. Products, classes and aliases belong to the one catalogue, and show
//! only for a SKU that has, or has had, an assignment in the scope.
//!
//! This is for answers. A change is always worked out on the whole register, since what an event asks of one warehouse
//! depends on which others there are.

use std::collections::{BTreeMap, BTreeSet};

use super::{Directory, LoadResult, Product, SkuRecord, Source, WarehouseId};
use crate::{Scope, Sku};

impl Directory {
    /// As it would be if no warehouse outside `scope` existed.
    pub fn within(mut self, scope: &Scope) -> Self {
        self.0.retain(|name, _| scope.has_warehouse(name));
        self
    }

    /// A product shows if it lists a warehouse of the scope, or lists none and was withdrawn from a country that one
    /// serves. It then lists only the scope's. This must be the whole directory.
    pub fn visible_product(&self, mut product: Product, scope: &Scope) -> Option<Product> {
        let Some(own) = scope.warehouses() else { return Some(product) };
        let country = &product.key.country;
        if product.snapshot.warehouses.is_empty() {
            let is_served = own.iter().filter_map(|name| self.0.get(name)).any(|it| it.serves(country));
            return is_served.then_some(product);
        }
        let is_own = |id: &WarehouseId| own.contains(self.resolve(country, id).map_or(id, |it| &it.name));
        product.snapshot.warehouses.retain(is_own);
        (!product.snapshot.warehouses.is_empty()).then_some(product)
    }
}

impl dyn Source + '_ {
    pub fn visible_directory(&self) -> LoadResult<Directory> {
        Ok(self.directory()?.within(self.scope()))
    }

    /// As [`Source::skus`]. The record of a SKU that the scope has never had is empty.
    pub fn visible_skus(&self, skus: BTreeSet<&Sku>) -> LoadResult<BTreeMap<Sku, SkuRecord>> {
        let mut records = self.skus(skus)?;
        let scope = self.scope();
        if scope.is_everything() {
            return Ok(records);
        }
        let directory = self.directory()?;
        for record in records.values_mut() {
            let SkuRecord { products, class, mut assignments } = std::mem::take(record);
            assignments.retain(|warehouse, _| scope.has_warehouse(warehouse));
            if !assignments.is_empty() {
                let products = products.into_iter().filter_map(|it| directory.visible_product(it, scope));
                *record = SkuRecord { products: products.collect(), class, assignments };
            }
        }
        Ok(records)
    }

    /// As [`Source::aliases`], less those that stand for a SKU which the scope has never had.
    pub fn visible_aliases(&self, aliases: BTreeSet<&Sku>) -> LoadResult<BTreeMap<Sku, Sku>> {
        let mut aliases = self.aliases(aliases)?;
        if !self.scope().is_everything() {
            let records = self.visible_skus(aliases.values().collect())?;
            aliases.retain(|_, sku| !records[sku].assignments.is_empty());
        }
        Ok(aliases)
    }
}
