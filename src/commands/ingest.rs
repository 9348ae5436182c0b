use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use clap::Args;
use indicatif::ProgressBar;
use trueshelf_engine::Counts;
use trueshelf_store::Outcome;

use super::Context;
use crate::exit::{Exit, Usage};
use crate::output::{self, plain};

/// Past this many, `held list` is the better way to see them.
const HELD_SHOWN: u64 = 10;

#[derive(Args)]
pub(super) struct Ingest {
    /// Files of events; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Ingest {
    pub(super) async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        // A mistyped name is found before anything is stored.
        let sizes = self.files.iter().map(|path| size(path)).collect::<Result<Vec<_>>>()?;
        let bar = match sizes.into_iter().sum() {
            Some(total) => output::progress(Some(total), "{bar:30} {bytes}/{total_bytes}  {eta} left"),
            None => output::progress(None, "{spinner} {bytes}"),
        };

        let (mut counts, mut result) = (Counts::default(), Ok(()));
        for path in &self.files {
            let name = if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() };
            let report = |line, outcome: &Outcome| {
                counts.add(outcome);
                if let (Outcome::Held { reason, detail }, ..=HELD_SHOWN) = (outcome, counts.held) {
                    bar.suspend(|| {
                        output::note(&plain(&format!("{name}, line {line}: held as {reason}: {detail}")))
                    });
                }
            };
            let ingest = async { anyhow::Ok(engine.ingest_stream(&name, open(path, &bar)?, report).await?) };
            result = ingest
                .await
                .with_context(|| format!("{name} was not stored to its end; it is safe to ingest again"));
            if result.is_err() {
                break;
            }
        }
        bar.finish_and_clear();

        let printed = output.print(&counts, || summary(&counts));
        result?;
        printed.map(|()| if counts.held > 0 { Exit::Held } else { Exit::Done })
    }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// None for a pipe.
fn size(path: &Path) -> Result<Option<u64>> {
    if is_stdin(path) {
        return Ok(None);
    }
    let metadata = path
        .metadata()
        .and_then(|it| if it.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(it) });
    let metadata = metadata.context(Usage(format!("can't read {}", path.display())))?;
    Ok(metadata.is_file().then_some(metadata.len()))
}

fn open(path: &Path, bar: &ProgressBar) -> io::Result<impl Read + Send + 'static> {
    let input: Box<dyn Read + Send> =
        if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    Ok(bar.wrap_read(input))
}

fn summary(counts: &Counts) -> String {
    let Counts { accepted, duplicate, held, ignored } = counts;
    let events = output::counted(counts.total(), "event");
    let hint = if *held > 0 { "\nSee what was held with `trueshelf held list`." } else { "" };
    format!("{events}: {accepted} accepted, {duplicate} duplicate, {held} held, {ignored} ignored.{hint}")
}
