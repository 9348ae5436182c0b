//! Requests that come with a file.

use bytes::Bytes;
use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::sheet::{Mapping, Options};

use crate::{Caller, Error, Result};

#[derive(Debug, Clone)]
pub struct Upload<R> {
    pub request: R,
    pub bytes: Bytes,
    /// The file's name, or the route by which it came. It is recorded with whatever of it is held.
    pub origin: String,
}

impl<R> Upload<R> {
    pub fn over_http(request: R, bytes: Bytes, caller: &Caller) -> Self {
        Self { request, bytes, origin: format!("HTTP, token {}", caller.name) }
    }
}

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct SheetOptions {
    /// What the file calls our columns, such as `sku=Item,bin=Location Name`.
    #[arg(long, value_name = "COLUMN=HEADER")]
    pub map: Vec<String>,
    /// Which sheet of a workbook to read, if several have such a table.
    #[arg(long)]
    pub sheet: Option<String>,
    /// The encoding of a text file that isn't UTF-8, such as windows-1252 or shift_jis.
    #[arg(long)]
    pub encoding: Option<String>,
}

impl SheetOptions {
    pub(crate) fn checked(self) -> Result<Options> {
        let mut options = Options { sheet: self.sheet, encoding: self.encoding, ..Options::default() };
        if !self.map.is_empty() {
            // A header may have a comma in it, which only the whole list shows.
            options.map = Mapping::parse_list(&self.map.join(","))
                .map_err(|problem| Error::Invalid(format!("`map`: {problem}")))?;
        }
        Ok(options)
    }
}
