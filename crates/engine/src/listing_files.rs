//! Listings into and out of files.

use serde::Serialize;
use trueshelf_core::listing::{Listing, ListingWithDocument};
use trueshelf_core::sheet::{Options, csv_lines};
use trueshelf_core::words::or_blank;
use trueshelf_core::{Storefront, sku_list};
use trueshelf_store::{Error, ListingFilter, PageRequest, Result, Store};

use crate::Engine;

/// Each listing of a page brings its document.
const EXPORT_PAGE: usize = 250;

const HEADER: [&str; 22] = [
    "seller_id",
    "marketplace",
    "sku",
    "asin",
    "title",
    "state",
    "reason",
    "discoverable",
    "price",
    "currency",
    "quantity",
    "channel",
    "issue_codes",
    "freshness",
    "verified_at",
    "state_since",
    "reason_code",
    "reason_since",
    "unbuyable_since",
    "submitted_price",
    "business_only",
    "fba_fulfillable",
];

/// What came of importing a list of SKUs.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct ListingsImported {
    /// The different SKUs in the file.
    pub skus: u64,
    /// Those that weren't due already.
    pub made_due: u64,
    /// The rows with no SKU that can be trusted.
    pub skipped_rows: Vec<u64>,
}

/// How to write listings.
#[derive(Debug, Clone, Copy, Default, PartialEq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum ListingFormat {
    /// What people ask of a listing, a row each.
    #[default]
    Csv,
    /// Each listing as the API gives it, a line each.
    Jsonl,
}

/// An export, read a page at a time. It holds nothing of the database in between.
pub struct ListingExport {
    store: Store,
    filter: ListingFilter,
    format: ListingFormat,
    next: Option<PageRequest>,
    /// The listings given so far.
    pub listings: u64,
}

impl Engine {
    /// Has the SKUs of a report or a list read.
    pub async fn import_listings(
        &self,
        storefront: Storefront,
        file: Vec<u8>,
        options: Options,
    ) -> Result<ListingsImported> {
        let reading = tokio::task::spawn_blocking(move || sku_list::read(&file, &options));
        let mut list = reading.await.expect("reading a list panicked").map_err(Error::BadFile)?;
        list.skus.sort_unstable();
        list.skus.dedup();
        let skus = list.skus.len() as u64;
        Ok(ListingsImported {
            skus,
            made_due: self.import_skus(storefront, list.skus).await?,
            skipped_rows: list.skipped_rows,
        })
    }

    /// Starts an export.
    pub fn export_listings(&self, filter: ListingFilter, format: ListingFormat) -> ListingExport {
        let next = Some(PageRequest { after: None, limit: EXPORT_PAGE });
        ListingExport { store: self.store.clone(), filter, format, next, listings: 0 }
    }
}

impl ListingExport {
    /// The next part of the file, until there is none.
    pub async fn next_part(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(request) = self.next.clone() else { return Ok(None) };
        let page = self.store.listings(self.filter.clone(), request.clone()).await?.page;
        let part = match self.format {
            ListingFormat::Csv => {
                let header = request.after.is_none().then(|| HEADER.map(str::to_owned));
                csv_lines(header.into_iter().chain(page.items.iter().map(row)))
            }
            ListingFormat::Jsonl => page
                .items
                .iter()
                .flat_map(|item| format!("{}\n", serde_json::json!(item)).into_bytes())
                .collect(),
        };
        self.listings += page.items.len() as u64;
        self.next = page.next.map(|after| PageRequest { after: Some(after), ..request });
        Ok(Some(part))
    }
}

fn row(ListingWithDocument { listing, .. }: &ListingWithDocument) -> [String; HEADER.len()] {
    let Listing { key, facts, .. } = listing;
    [
        key.seller_id.to_string(),
        key.marketplace_id.label().to_owned(),
        key.sku.to_string(),
        or_blank(facts.asin.as_ref()),
        or_blank(facts.title.as_ref()),
        listing.state.to_string(),
        or_blank(facts.reason.as_ref()),
        or_blank(facts.discoverable),
        or_blank(facts.price.as_ref().map(|price| &price.amount)),
        or_blank(facts.price.as_ref().map(|price| &price.currency)),
        or_blank(facts.quantity),
        or_blank(facts.channel.as_ref()),
        facts.issues().iter().map(|issue| issue.code.as_str()).collect::<Vec<_>>().join(" "),
        listing.freshness.to_string(),
        or_blank(listing.verified_at),
        or_blank(listing.since.state),
        or_blank(facts.reason_code),
        or_blank(listing.since.reason),
        or_blank(listing.since.unbuyable),
        or_blank(facts.submitted_price.as_ref().map(|price| &price.amount)),
        or_blank(facts.business_only),
        or_blank(facts.fba_stock.map(|stock| stock.fulfillable)),
    ]
}
