//! Where a command writes a CSV file or a workbook.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use trueshelf_core::sheet::Format;

use super::input;
use crate::config::Config;
use crate::exit::{Exit, Usage};

pub(super) struct SheetFile {
    /// None is standard output.
    path: Option<PathBuf>,
    pub(super) format: Format,
}

impl SheetFile {
    /// With no `format`, the file's name decides.
    pub(super) fn choose(path: Option<PathBuf>, format: Option<Format>, config: &Config) -> Result<Self> {
        let path = input::file_to_write(path, config)?;
        let extension = path.as_deref().and_then(|path| Some(path.extension()?.to_str()?.to_lowercase()));
        let format = match (format, extension.filter(|extension| extension != "txt")) {
            (Some(format), _) => format,
            (None, None) => Format::default(),
            // Whatever opens it would go by the name, and misread or refuse the file.
            (None, Some(extension)) => extension.parse().map_err(|_| {
                Usage(format!(
                    "an export can't be {extension}: name the file .csv or .xlsx, or give --format"
                ))
            })?,
        };
        if format == Format::Xlsx && path.is_none() && io::stdout().is_terminal() {
            bail!(Usage("a workbook can't be shown in a terminal: name a file".to_owned()));
        }
        Ok(Self { path, format })
    }

    pub(super) fn write(self, bytes: &[u8]) -> Result<Exit> {
        match self.path {
            Some(path) => {
                std::fs::write(&path, bytes).with_context(|| format!("can't write {}", path.display()))?
            }
            None => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())?,
        }
        Ok(Exit::Done)
    }
}
