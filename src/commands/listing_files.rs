//! `listings import` and `listings export`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::Args;
use trueshelf_app::listing_files::{ExportListings, ImportListings, ListingFormat as Format};
use trueshelf_core::words::listed;

use super::context::Context;
use super::input;
use crate::exit::{Exit, Usage};
use crate::output::{self, counted, or_blank};

const SKIPPED_NAMED: usize = 20;

#[derive(Args)]
pub(super) struct Import {
    /// The All Listings Report, any table with a column of SKUs, or a SKU on each line; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    request: ImportListings,
}

impl Import {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let imported = input::upload(&context, &self.file, self.request).await?;
        let skipped = &imported.skipped_rows;

        context.output.print(&imported, || {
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
                counted(imported.skus, "SKU"),
                or_blank(skipped)
            )
        })?;
        Ok(if skipped.is_empty() { Exit::Done } else { Exit::PartlyFailed })
    }
}

#[derive(Args)]
pub(super) struct Export {
    /// Where to write, in the format that its name says; standard output, if left out, as jsonl with --json
    file: Option<PathBuf>,
    #[command(flatten)]
    request: ExportListings,
}

impl Export {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let file = input::file_to_write(self.file, &context.config)?;
        let extension = file.as_deref().and_then(Path::extension).map(OsStr::to_ascii_lowercase);
        let format = match (self.request.format, extension.as_deref().and_then(OsStr::to_str)) {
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
            _ if context.output.json => Format::Jsonl,
            _ => Format::Csv,
        };
        // Before the file is opened, so that a refused filter leaves an earlier export whole.
        let mut export = context.call(ExportListings { format: Some(format), ..self.request }).await?;
        let mut out = BufWriter::<Box<dyn Write>>::new(match &file {
            Some(path) => {
                Box::new(File::create(path).with_context(|| format!("can't write {}", path.display()))?)
            }
            None => Box::new(io::stdout()),
        });
        if file.is_some() {
            out.write_all(export.byte_order_mark())?;
        }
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
