//! `listings import` and `listings export`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::Args;
use trueshelf_core::sheet::{Mapping, Options};
use trueshelf_core::words::listed;
use trueshelf_core::{MarketplaceId, SellerId, Storefront, sku_list};
use trueshelf_engine::ListingFormat as Format;
use trueshelf_store::Error;

use super::input::refuse_if_database;
use super::listings::Filter;
use super::{Context, input, not_found_is_usage, one_of};
use crate::exit::{Exit, Usage};
use crate::output::{self, counted, or_blank};

const SKIPPED_NAMED: usize = 20;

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
        let storefront = Storefront { seller_id: seller, marketplace_id: marketplace };
        let imported = match engine
            .import_listings(storefront, input::read(&file, sku_list::MAX_FILE_BYTES)?, options)
            .await
        {
            Err(Error::BadFile(problems)) => return input::refuse(&file, &problems, output),
            imported => imported.map_err(not_found_is_usage)?,
        };
        let (skus, skipped) = (imported.skus, &imported.skipped_rows);

        output.print(&imported, || {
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

#[derive(Args)]
pub(super) struct Export {
    /// Where to write; standard output, if left out
    file: Option<PathBuf>,
    /// A row of what people ask of each listing, or all that the API gives of it. By default as the file's
    /// name says; else jsonl with --json, and csv without
    #[arg(long, value_parser = one_of::<Format>())]
    format: Option<Format>,
    #[command(flatten)]
    filter: Filter,
}

impl Export {
    pub(super) async fn run(self, Context { config, engine, output, .. }: Context) -> Result<Exit> {
        let file = self.file.filter(|path| path != Path::new("-"));
        file.iter().try_for_each(|file| refuse_if_database(file, &config))?;
        let extension = file.as_deref().and_then(Path::extension).map(OsStr::to_ascii_lowercase);
        let format = match (self.format, extension.as_deref().and_then(OsStr::to_str)) {
            (Some(format), _) => format,
            (None, Some("csv")) => Format::Csv,
            (None, Some("jsonl" | "ndjson" | "json")) => Format::Jsonl,
            // Whatever opens it would go by the name, and misread or refuse the file.
            (None, Some(other)) if other != "txt" => {
                bail!(Usage(format!(
                    "listings aren't written as .{other}: name a .csv file, which spreadsheets open, or a .jsonl \
                     file; or give --format"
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
        if format == Format::Csv && file.is_some() {
            // Excel takes a file with no byte-order mark for the system's own encoding.
            out.write_all("\u{feff}".as_bytes())?;
        }
        let mut export = engine.export_listings(self.filter.into(), format);
        while let Some(part) = export.next_part().await? {
            out.write_all(&part)?;
        }
        out.flush()?;
        if let Some(file) = file {
            output::note(&format!("Wrote {} to {}.", counted(export.listings, "listing"), file.display()));
        }
        Ok(Exit::Done)
    }
}
