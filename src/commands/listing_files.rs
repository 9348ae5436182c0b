//! `listings import` and `listings export`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::{Args, ValueEnum};
use serde_json::json;
use trueshelf_core::listing::{Listing, ListingWithDocument};
use trueshelf_core::sheet::{Mapping, Options, csv_lines};
use trueshelf_core::warehouse::listed;
use trueshelf_core::{MarketplaceId, SellerId, Storefront, sku_list};
use trueshelf_store::{ListingFilter, PageRequest};

use super::backup::refuse_if_database;
use super::listings::Filter;
use super::{Context, input, not_found_is_usage};
use crate::exit::{Exit, Usage};
use crate::output::{self, counted, or_blank};

const SKIPPED_NAMED: usize = 20;
/// Each listing of a page brings its document.
const EXPORT_PAGE: usize = 250;

#[derive(Args)]
pub(super) struct Import {
    /// The All Listings Report, any table with a column of SKUs, or a SKU on each line; `-` is standard input
    file: PathBuf,
    /// Whose they are: the report doesn't say
    #[arg(long)]
    seller: SellerId,
    /// Where: a code such as US, or an id
    #[arg(long, value_parser = MarketplaceId::from_code_or_id)]
    marketplace: MarketplaceId,
    /// What the file calls its column of SKUs, such as sku="Item number"
    #[arg(long, value_name = "sku=HEADER", value_parser = Mapping::parse_list)]
    map: Option<::std::vec::Vec<Mapping>>,
    /// Which sheet of a workbook, if several have SKUs
    #[arg(long)]
    sheet: Option<String>,
    /// The encoding of a text file that isn't UTF-8, such as windows-1252 or shift_jis
    #[arg(long)]
    encoding: Option<String>,
}

impl Import {
    pub(super) async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        let Self { file, seller, marketplace, map, sheet, encoding } = self;
        let options = Options { map: map.unwrap_or_default(), sheet, encoding, ..Options::default() };
        let mut list = match sku_list::read(&input::read(&file, sku_list::MAX_FILE_BYTES)?, &options) {
            Ok(list) => list,
            Err(problems) => return input::refuse(&file, &problems, output),
        };
        list.skus.sort_unstable();
        list.skus.dedup();
        let (skus, skipped) = (list.skus.len() as u64, list.skipped_rows);
        let storefront = Storefront { seller_id: seller, marketplace_id: marketplace };
        let made_due = engine.import_skus(storefront, list.skus).await.map_err(not_found_is_usage)?;

        output.print(&json!({"skus": skus, "made_due": made_due, "skipped_rows": skipped}), || {
            let rows = listed(skipped.iter().take(SKIPPED_NAMED));
            let more = if skipped.len() > SKIPPED_NAMED { ", …" } else { "" };
            let skipped = (!skipped.is_empty()).then(|| {
                format!(
                    "\n{} had no SKU that can be trusted, as after a stray tab or a spreadsheet's rounding: {rows}{more}",
                    counted(skipped.len() as u64, "row")
                )
            });
            format!(
                "{} will be read, by the service or by `trueshelf reconcile`.{}",
                counted(skus, "SKU"),
                or_blank(skipped)
            )
        })?;
        Ok(if skipped.is_empty() { Exit::Done } else { Exit::PartlyFailed })
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// What people ask of a listing, a row each
    Csv,
    /// Each listing as the API gives it, document and all, a line each
    Jsonl,
}

#[derive(Args)]
pub(super) struct Export {
    /// Where to write; standard output, if left out
    file: Option<PathBuf>,
    /// By default as the file's name says; else jsonl with --json, and csv without
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    filter: Filter,
}

const HEADER: [&str; 16] = [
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
];

impl Export {
    pub(super) async fn run(self, Context { config, engine, output, .. }: Context) -> Result<Exit> {
        let file = self.file.filter(|path| path != Path::new("-"));
        file.iter().try_for_each(|file| refuse_if_database(file, &config))?;
        let extension = file.as_deref().and_then(Path::extension).map(OsStr::to_ascii_lowercase);
        let format = match (self.format, extension.as_deref().and_then(OsStr::to_str)) {
            (Some(format), _) => format,
            (None, Some("csv")) => Format::Csv,
            (None, Some("jsonl" | "ndjson" | "json")) => Format::Jsonl,
            (None, Some(other @ ("xlsx" | "xls" | "tsv"))) => {
                bail!(Usage(format!(
                    "listings aren't written as .{other}: name a .csv file, which spreadsheets open"
                )))
            }
            _ if output.json => Format::Jsonl,
            _ => Format::Csv,
        };
        let mut out = BufWriter::<Box<dyn Write>>::new(match &file {
            Some(path) => {
                Box::new(File::create(path).with_context(|| format!("can't write {}", path.display()))?)
            }
            None => Box::new(io::stdout()),
        });
        if format == Format::Csv {
            // Excel takes a file with no byte-order mark for the system's own encoding.
            out.write_all(if file.is_some() { "\u{feff}" } else { "" }.as_bytes())?;
            out.write_all(&csv_lines([HEADER.map(str::to_owned)]))?;
        }

        let (filter, mut request) =
            (ListingFilter::from(self.filter), PageRequest { after: None, limit: EXPORT_PAGE });
        let mut listings = 0;
        loop {
            let page = engine.store().listings(filter.clone(), request.clone()).await?.page;
            listings += page.items.len() as u64;
            match format {
                Format::Csv => out.write_all(&csv_lines(page.items.iter().map(row)))?,
                Format::Jsonl => page.items.iter().try_for_each(|item| writeln!(out, "{}", json!(item)))?,
            }
            let Some(next) = page.next else { break };
            request.after = Some(next);
        }
        out.flush()?;
        if let Some(file) = file {
            output::note(&format!("Wrote {} to {}.", counted(listings, "listing"), file.display()));
        }
        Ok(Exit::Done)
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
        or_blank(listing.state_since),
    ]
}
