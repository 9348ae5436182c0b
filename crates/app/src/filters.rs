//! Refuses a filter that can match nothing. Its empty answer would read as "nothing is wrong".
//!
//! That goes for the names of things that users set up, such as sellers and warehouses. A SKU, an ASIN or an issue's
//! code is searched for, and finding none is a true answer.

use trueshelf_core::warehouse::{Country, WarehouseId};
use trueshelf_core::words::listed;
use trueshelf_core::{MarketplaceId, SellerId, quoted};
use trueshelf_store::{AssignmentFilter, ListingFilter, MAX_PAGE, PageRequest, ProductFilter};

use crate::{Call, Error, Result};

const NAMES_SUGGESTED: usize = 10;

pub(crate) const ONE_ITEM: PageRequest = PageRequest { after: None, limit: 1 };

impl Call<'_> {
    /// Each seller must be configured, or have something stored.
    pub(crate) async fn check_sellers(self, sellers: &[SellerId]) -> Result<()> {
        let configured = self.settings().sellers();
        for seller in sellers.iter().filter(|seller| !configured.contains(seller)) {
            if self.store().known_sellers([seller.clone()].into()).await?.is_empty() {
                return Err(unknown("seller", seller.as_str()));
            }
        }
        Ok(())
    }

    /// Also, each marketplace must be configured for one of those sellers, or have a listing of theirs.
    pub(crate) async fn check_storefronts(
        self,
        sellers: &[SellerId],
        marketplaces: &[MarketplaceId],
    ) -> Result<()> {
        self.check_sellers(sellers).await?;
        let configured = self.settings().marketplaces_of(sellers);
        for marketplace in marketplaces.iter().filter(|id| !configured.contains(id)) {
            let filter = ListingFilter {
                sellers: sellers.to_vec(),
                marketplaces: vec![marketplace.clone()],
                ..ListingFilter::default()
            };
            if self.store().listings(filter, ONE_ITEM).await?.page.items.is_empty() {
                let whose = if sellers.is_empty() { "no seller" } else { "no seller that you named" };
                let problem = format!("`marketplace`: {whose} is in {}", quoted(marketplace.label()));
                return Err(suggesting(problem, configured.iter().map(MarketplaceId::label)));
            }
        }
        Ok(())
    }

    /// The warehouses that a filter names, with commas between them unless the whole text is one's name.
    pub(crate) async fn warehouses_named(self, text: Option<WarehouseId>) -> Result<Vec<WarehouseId>> {
        let Some(text) = text else { return Ok(Vec::new()) };
        if self.is_warehouse(&text).await? {
            return Ok(vec![text]);
        }
        let mut warehouses = Vec::new();
        for name in text.as_str().split(',') {
            let name = name.parse().map_err(|error| Error::Invalid(format!("`warehouse`: {error}")))?;
            self.check_warehouse(Some(&name)).await?;
            warehouses.push(name);
        }
        Ok(warehouses)
    }

    pub(crate) async fn check_warehouse(self, name: Option<&WarehouseId>) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        if self.is_warehouse(name).await? {
            return Ok(());
        }
        let warehouses = self.store().warehouses(PageRequest { after: None, limit: MAX_PAGE }).await?.items;
        let names = warehouses.iter().map(|status| status.warehouse.name.as_str());
        Err(suggesting(unknown("warehouse", name.as_str()).to_string(), names))
    }

    pub(crate) async fn check_country(self, country: Option<&Country>) -> Result<()> {
        let Some(country) = country else { return Ok(()) };
        let filter = ProductFilter { sku: None, country: Some(country.clone()) };
        match self.store().products(filter, ONE_ITEM).await?.items.is_empty() {
            true => Err(unknown("country", country.as_str())),
            false => Ok(()),
        }
    }

    /// SKUs also wait under an id that only events have named so far.
    async fn is_warehouse(self, name: &WarehouseId) -> Result<bool> {
        let filter = AssignmentFilter { warehouses: vec![name.clone()], ..AssignmentFilter::default() };
        Ok(self.store().has_warehouse(name.clone()).await?
            || !self.store().assignments(filter, ONE_ITEM).await?.page.items.is_empty())
    }
}

fn unknown(parameter: &str, value: &str) -> Error {
    Error::Invalid(format!("`{parameter}`: nothing is known of the {parameter} {}", quoted(value)))
}

pub(crate) fn suggesting<'a>(problem: String, names: impl Iterator<Item = &'a str>) -> Error {
    match listed(names.take(NAMES_SUGGESTED)) {
        names if names.is_empty() => Error::Invalid(problem),
        names => Error::Invalid(format!("{problem}; try {names}")),
    }
}
