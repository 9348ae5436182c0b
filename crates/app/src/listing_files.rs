//! Listings into and out of files.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::listing::Listing;
use trueshelf_core::problem::ProblemKind;
use trueshelf_core::sheet::csv_lines;
use trueshelf_core::words::or_blank;
use trueshelf_core::{SellerId, Storefront, sku_list};
use trueshelf_store::{PageRequest, Store};

use crate::listings::ListingFilter;
use crate::values::{Marketplace, one_of};
use crate::{Access, Call, Concerns, Error, Operation, Result, SheetOptions, Upload};

/// Each listing of a page brings its document.
const EXPORT_PAGE: usize = 100;

const HEADER: [&str; 31] = [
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
    "fba_inbound",
    "fba_reserved",
    "fba_unfulfillable",
    "fba_read_at",
    "submitted_quantity",
    "hidden_since",
    "marketplace_id",
    "version",
    "problems",
];

/// Have the SKUs of a report or a list read.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ImportListings {
    /// Whose SKUs they are, which the report doesn't say.
    #[arg(long)]
    pub seller: SellerId,
    /// Where they are listed: a code such as US, or Amazon's id.
    #[arg(long)]
    pub marketplace: Marketplace,
    #[command(flatten)]
    #[schemars(flatten)]
    pub sheet_options: SheetOptions,
}

/// What came of importing a list of SKUs.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ListingsImported {
    /// The different SKUs in the file.
    pub skus: u64,
    /// Those that weren't due already.
    pub made_due: u64,
    /// The rows with no SKU that can be trusted.
    pub skipped_rows: Vec<u64>,
}

impl Operation for Upload<ImportListings> {
    type Output = ListingsImported;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ListingsImported> {
        let ImportListings { seller, marketplace, sheet_options } = self.request;
        let options = sheet_options.checked()?;
        let reading = tokio::task::spawn_blocking(move || sku_list::read(&self.bytes, &options));
        let mut list = reading.await.expect("reading a list panicked").map_err(Error::BadFile)?;
        list.skus.sort_unstable();
        list.skus.dedup();

        let skus = list.skus.len() as u64;
        let storefront = Storefront { seller_id: seller, marketplace_id: marketplace.0 };
        let made_due =
            call.engine().import_skus(storefront.clone(), list.skus).await.map_err(Error::of_configured)?;
        tracing::info!(actor = call.actor(), skus, "imported the SKUs of {storefront}");
        Ok(ListingsImported { skus, made_due, skipped_rows: list.skipped_rows })
    }
}

/// How to write listings.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ListingFormat {
    /// A row for each listing, with what people ask of it.
    #[default]
    Csv,
    /// A line for each listing, with all that the API gives of it.
    Jsonl,
}

/// Write listings as CSV or JSON Lines.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ExportListings {
    /// `csv` has a row of what people ask of each listing, and is the default. `jsonl` has all that the API gives.
    #[arg(long, value_parser = one_of::<ListingFormat>())]
    pub format: Option<ListingFormat>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub filter: ListingFilter,
}

impl Operation for ExportListings {
    type Output = ListingExport;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ListingExport> {
        Ok(ListingExport {
            store: call.store().clone(),
            filter: self.filter.checked(call).await?,
            format: self.format.unwrap_or_default(),
            next: Some(PageRequest { after: None, limit: EXPORT_PAGE }),
            listings: 0,
        })
    }
}

/// An export, read a page at a time. It holds nothing of the database in between.
pub struct ListingExport {
    store: Store,
    filter: trueshelf_store::ListingFilter,
    next: Option<PageRequest>,
    pub format: ListingFormat,
    /// The listings given so far.
    pub listings: u64,
}

impl ListingExport {
    /// What a file starts with. Excel takes a CSV with no byte-order mark for the system's own encoding.
    pub fn byte_order_mark(&self) -> &'static [u8] {
        if self.format == ListingFormat::Csv { "\u{feff}".as_bytes() } else { &[] }
    }

    /// The next part of the file, until there is none.
    pub async fn next_part(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(request) = self.next.clone() else { return Ok(None) };
        let page = self.store.listings(self.filter.clone(), request.clone()).await?.page;
        let part = match self.format {
            ListingFormat::Csv => {
                let header = request.after.is_none().then(|| HEADER.map(str::to_owned));
                let listings = page.items.iter().map(|item| &item.listing);
                let open = self.store.open_kinds(listings.clone().map(|it| it.key.clone()).collect()).await?;
                let rows = listings.map(|it| row(it, open.get(&it.key).map_or(&[], Vec::as_slice)));
                csv_lines(header.into_iter().chain(rows))
            }
            ListingFormat::Jsonl => {
                let mut lines = Vec::new();
                for item in &page.items {
                    serde_json::to_writer(&mut lines, item).expect("a listing serialises");
                    lines.push(b'\n');
                }
                lines
            }
        };
        self.listings += page.items.len() as u64;
        self.next = page.next.map(|after| PageRequest { after: Some(after), ..request });
        Ok(Some(part))
    }
}

fn row(listing: &Listing, problems: &[ProblemKind]) -> [String; HEADER.len()] {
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
        or_blank(facts.fba_stock.map(|stock| stock.inbound)),
        or_blank(facts.fba_stock.map(|stock| stock.reserved)),
        or_blank(facts.fba_stock.map(|stock| stock.unfulfillable)),
        or_blank(facts.fba_stock.map(|stock| stock.read_at)),
        or_blank(facts.submitted_quantity),
        or_blank(listing.since.hidden),
        key.marketplace_id.to_string(),
        listing.version.to_string(),
        problems.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "),
    ]
}
