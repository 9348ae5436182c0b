//! What every `import` and `export` has in common.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use clap::Args;
use trueshelf_core::sheet::{Format, MAX_FILE_BYTES, Mapping, Options};
use trueshelf_core::warehouse::{ExportRequest, FileKind, Import, ImportRequest, State, WarehouseId};
use trueshelf_store::Error;

use crate::commands::input::refuse_if_database;
use crate::commands::{Context, input, one_of};
use crate::exit::{Exit, Usage};
use crate::output::register;

#[derive(Args)]
pub(crate) struct Reading {
    /// Say what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// What the file calls a column, such as bin="Location Name"
    #[arg(long, value_name = "COLUMN=HEADER", value_parser = Mapping::parse_list)]
    map: Vec<Mappings>,
    /// Which sheet of a workbook, if several have such a table
    #[arg(long)]
    sheet: Option<String>,
    /// The encoding of a text file that isn't UTF-8, such as windows-1252
    #[arg(long)]
    encoding: Option<String>,
}

/// Behind a name, clap takes this for one value.
type Mappings = Vec<Mapping>;

#[derive(Args)]
pub(crate) struct Importing {
    /// CSV, TSV or XLSX; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

impl Importing {
    pub(super) async fn run(self, import: Import, fill: Fill, context: &Context) -> Result<Exit> {
        self.reading.import(&self.file, import, fill, context).await
    }
}

/// A column, and its value in each row that has none.
pub(super) type Fill = Option<(&'static str, String)>;

pub(super) fn fill(column: &'static str, value: Option<impl ToString>) -> Fill {
    value.map(|value| (column, value.to_string()))
}

impl Reading {
    pub(super) async fn import(
        self,
        path: &Path,
        import: Import,
        fill: Fill,
        context: &Context,
    ) -> Result<Exit> {
        let (Self { dry_run, map, sheet, encoding }, bytes) = (self, input::read(path, MAX_FILE_BYTES)?);
        let options = Options { map: map.concat(), fill: fill.into_iter().collect(), sheet, encoding };
        let (origin, actor) = (input::name(path), context.actor.clone());
        let request = ImportRequest { import, bytes, options, origin, actor, dry_run };
        match context.engine.store().import(request).await {
            Err(Error::BadFile(problems)) => input::refuse(path, &problems, context.output),
            report => {
                let report = report?;
                context.output.print(&report, || register::imported(&report))?;
                Ok(if report.held > 0 { Exit::Held } else { Exit::Done })
            }
        }
    }
}

#[derive(Args)]
pub(crate) struct Exporting {
    /// Where to write; standard output, if left out
    file: Option<PathBuf>,
    /// By default xlsx for a file so named, and else csv. In xlsx a spreadsheet keeps leading zeros
    #[arg(long, value_parser = one_of::<Format>())]
    format: Option<Format>,
}

impl Exporting {
    pub(super) async fn all(self, kind: FileKind, context: &Context) -> Result<Exit> {
        self.part(kind, None, None, context).await
    }

    pub(super) async fn part(
        self,
        kind: FileKind,
        warehouse: Option<WarehouseId>,
        state: Option<State>,
        context: &Context,
    ) -> Result<Exit> {
        let file = self.file.filter(|path| path != Path::new("-"));
        file.iter().try_for_each(|path| refuse_if_database(path, &context.config))?;
        let extension = file.as_deref().and_then(|path| Some(path.extension()?.to_str()?.to_lowercase()));
        let format = match (self.format, extension.as_deref()) {
            (Some(format), _) => format,
            (None, None | Some("txt")) => Format::Csv,
            // Whatever opens it would go by the name, and misread or refuse the file.
            (None, Some(other)) => other.parse().map_err(|_| {
                Usage(format!("an export can't be {other}: name the file .csv or .xlsx, or give --format"))
            })?,
        };
        if format == Format::Xlsx && file.is_none() && io::stdout().is_terminal() {
            bail!(Usage("a workbook can't be shown in a terminal: name a file".to_owned()));
        }
        let bytes = context.engine.store().export(ExportRequest { kind, format, warehouse, state }).await?;
        match file {
            Some(path) => {
                std::fs::write(&path, bytes).with_context(|| format!("can't write {}", path.display()))?
            }
            None => io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())?,
        }
        Ok(Exit::Done)
    }
}
