//! What the user gives: a file named on the command line, where `-` is standard input, or an answer.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
use trueshelf_core::sheet::Problems;
use trueshelf_store::Database;

use crate::config::Config;
use crate::exit::{Exit, Usage};
use crate::output::{self, Output, counted, plain};

/// For a file that a command is about to replace.
pub(super) fn refuse_if_database(file: &Path, config: &Config) -> Result<()> {
    let (Database::Sqlite(database), Ok(existing)) = (config.database()?, file.canonicalize()) else {
        return Ok(());
    };
    let database = database.canonicalize().unwrap_or(database).display().to_string();
    let is_part =
        ["", "-wal", "-shm"].iter().any(|suffix| existing == Path::new(&format!("{database}{suffix}")));
    ensure!(!is_part, Usage(format!("{} is the database itself", file.display())));
    Ok(())
}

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

/// All of it, or one byte more than `limit`, for its reader to refuse.
pub(super) fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).context(Usage(format!("can't read {}", path.display())))
}

/// Says all that is wrong with a file, and fails.
pub(super) fn refuse(path: &Path, problems: &Problems, output: Output) -> Result<Exit> {
    problems.errors.iter().for_each(|problem| output::note(&plain(&format!("{}: {problem}", name(path)))));
    if output.json {
        output.print(problems, String::new)?;
    }
    bail!("nothing was imported: the file has {}", counted(problems.error_count as u64, "error"))
}

pub(super) fn ask(question: &str) -> io::Result<String> {
    let mut answer = String::new();
    write!(io::stderr(), "{question}: ")?;
    io::stdin().read_line(&mut answer).map(|_| answer.trim().to_owned())
}
