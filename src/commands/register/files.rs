//! What every `import` and `export` has in common.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use trueshelf_app::warehouse::{WarehouseExport, WarehouseImport};

use crate::commands::context::Context;
use crate::commands::input;
use crate::commands::sheet_file::SheetFile;
use crate::exit::Exit;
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
        let format = self.request.format();
        let file = SheetFile::choose(self.file, *format, &context.config)?;
        *format = Some(file.format);
        file.write(&context.call(self.request).await?.bytes)
    }
}
