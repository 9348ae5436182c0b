//! What every `import` and `export` has in common.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::Args;
use trueshelf_app::warehouse::{WarehouseExport, WarehouseImport};
use trueshelf_core::sheet::Format;

use crate::commands::context::Context;
use crate::commands::input;
use crate::exit::{Exit, Usage};
use crate::output::register;

// With no comment of its own, the command's help is the request's.
#[derive(Args)]
pub(crate) struct Importing<R: Args> {
    /// CSV, TSV or XLSX; `-` is standard input
    pub(super) file: PathBuf,
    #[command(flatten)]
    pub(super) request: R,
}

impl<R: Args + WarehouseImport> Importing<R> {
    pub(super) async fn run(self, context: &Context) -> Result<Exit> {
        let report = input::upload(context, &self.file, self.request).await?;
        context.output.print(&report, || register::imported(&report))?;
        Ok(if report.held > 0 { Exit::Held } else { Exit::Done })
    }
}

#[derive(Args)]
pub(crate) struct Exporting<R: Args> {
    /// Where to write, in the format that its name says; standard output, if left out
    file: Option<PathBuf>,
    #[command(flatten)]
    request: R,
}

impl<R: Args + WarehouseExport> Exporting<R> {
    pub(super) async fn run(mut self, context: &Context) -> Result<Exit> {
        let file = self.file.filter(|path| path != Path::new("-"));
        file.iter().try_for_each(|path| input::refuse_if_database(path, &context.config))?;
        let extension = file.as_deref().and_then(|path| Some(path.extension()?.to_str()?.to_lowercase()));
        let format = self.request.format();
        if let Some(extension) = extension.filter(|extension| format.is_none() && extension != "txt") {
            // Whatever opens it would go by the name, and misread or refuse the file.
            *format = Some(extension.parse().map_err(|_| {
                Usage(format!(
                    "an export can't be {extension}: name the file .csv or .xlsx, or give --format"
                ))
            })?);
        }
        if *format == Some(Format::Xlsx) && file.is_none() && io::stdout().is_terminal() {
            bail!(Usage("a workbook can't be shown in a terminal: name a file".to_owned()));
        }
        let bytes = context.call(self.request).await?.bytes;
        match file {
            Some(path) => {
                std::fs::write(&path, bytes).with_context(|| format!("can't write {}", path.display()))?
            }
            None => io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())?,
        }
        Ok(Exit::Done)
    }
}
