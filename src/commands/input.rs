//! A file named on the command line, where `-` is standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context as _, Result};

use crate::exit::Usage;

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// Checks that it is there. None for a pipe.
pub(super) fn size(path: &Path) -> Result<Option<u64>> {
    if is_stdin(path) {
        return Ok(None);
    }
    let metadata = path
        .metadata()
        .and_then(|it| if it.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(it) });
    let metadata = metadata.context(Usage(format!("can't read {}", path.display())))?;
    Ok(metadata.is_file().then_some(metadata.len()))
}

pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    Ok(if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}
