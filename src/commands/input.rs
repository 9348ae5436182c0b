//! What the user gives: a file named on the command line, where `-` is standard input, or an answer.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use trueshelf_app::database::Database;
use trueshelf_app::{Error, Operation, Upload};
use trueshelf_core::sheet::{MAX_FILE_BYTES, Remedy};

use super::context::Context;
use crate::config::Config;
use crate::exit::Usage;
use crate::output::{self, counted, plain};

/// For a file that a command is about to replace, which may be neither the configuration nor the database.
pub(super) fn refuse_if_ours(file: &Path, config: &Config) -> Result<()> {
    let database = config.database()?;
    let Ok(existing) = file.canonicalize() else { return Ok(()) };
    ensure!(
        config.file.as_ref() != Some(&existing),
        Usage(format!("{} is the configuration itself: name a file to write", file.display()))
    );
    let Database::Sqlite(database) = database else { return Ok(()) };
    let database = database.canonicalize().unwrap_or(database).display().to_string();
    let is_part =
        ["", "-wal", "-shm"].iter().any(|suffix| existing == Path::new(&format!("{database}{suffix}")));
    ensure!(!is_part, Usage(format!("{} is the database itself", file.display())));
    Ok(())
}

/// Where a command is to write. None, which `-` means too, is standard output.
pub(super) fn file_to_write(path: Option<PathBuf>, config: &Config) -> Result<Option<PathBuf>> {
    let path = path.filter(|path| path != Path::new("-"));
    path.iter().try_for_each(|path| refuse_if_ours(path, config)).map(|()| path)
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

/// Makes a request with a file, and says all that is wrong with a bad one. It reads one byte more than a file may
/// have, for the operation to refuse.
pub(super) async fn upload<R, T>(context: &Context, path: &Path, request: R) -> Result<T>
where
    Upload<R>: Operation<Output = T>,
{
    let most = MAX_FILE_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(size(path)?.unwrap_or(0).min(most) as usize);
    let read = open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
    read.context(Usage(format!("can't read {}", path.display())))?;
    let problems = match context.call(Upload { request, bytes: bytes.into(), origin: name(path) }).await {
        Err(Error::BadFile(problems)) => problems,
        answer => return Ok(answer?),
    };
    problems.errors.iter().for_each(|problem| output::note(&plain(&format!("{}: {problem}", name(path)))));
    match problems.remedy {
        Some(Remedy::MapColumn(column)) => output::note(&format!("To map it: --map '{column}=Its Header'")),
        Some(Remedy::ChooseSheet) => output::note("To choose one: --sheet NAME"),
        Some(Remedy::NameEncoding) => output::note("To name it: --encoding windows-1252, for example"),
        None => {}
    }
    if context.output.json {
        context.output.print(&problems, String::new)?;
    }
    bail!("nothing was imported: the file has {}", counted(problems.error_count as u64, "error"))
}

pub(super) fn ask(question: &str) -> io::Result<String> {
    let mut answer = String::new();
    write!(io::stderr(), "{question}: ")?;
    io::stdin().read_line(&mut answer).map(|_| answer.trim().to_owned())
}
