//! `writes`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use clap::{Args, Subcommand};
use jiff::Timestamp;
use serde::Serialize;
use trueshelf_app::writes::{
    CheckWrites, ListWrites, SettleWritesHere, Settling, ShowWrite, SummariseWrites,
};
use trueshelf_core::write::BatchName;

use super::context::Context;
use super::input;
use crate::exit::{Exit, Usage};
use crate::output::{self, plain, shortened, writes};

/// Where there is no terminal to draw a bar on, progress is a line at most this often.
const TELL_EVERY: Duration = Duration::from_secs(10);

#[derive(Subcommand)]
pub(super) enum Writes {
    Check(Check),
    List(ListWrites),
    Show(ShowWrite),
    Summary(SummariseWrites),
}

impl Writes {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let now = context.app.now();
        match self {
            Self::Check(command) => command.run(context).await,
            Self::List(request) => context.list(request, |checks| writes::list(checks, now)).await,
            Self::Show(request) => context.show(request, |check| writes::show(check, now)).await,
            Self::Summary(request) => {
                context.show(request, |summary| writes::summary(summary, context.app.now())).await
            }
        }
    }
}

/// Check that writes to Amazon took effect; the flags fill in what the file leaves out
#[derive(Args)]
pub(super) struct Check {
    /// CSV or XLSX of SKUs with a price or a quantity; or JSON: checks, the body of a put or a patch, or a
    /// JSON_LISTINGS_FEED; `-` is standard input
    file: PathBuf,
    /// Wait for the verdicts, print what didn't go live, and exit with 1 if anything didn't
    #[arg(long)]
    wait: bool,
    /// A file with Amazon's answer to the put or patch, or with its processing report of the feed
    #[arg(long, visible_alias = "report", value_name = "FILE")]
    answer: Option<PathBuf>,
    #[command(flatten)]
    request: CheckWrites,
}

/// An answer, with the batch of the writes that named none.
#[derive(Serialize)]
struct OfBatch<'a, T> {
    batch: &'a BatchName,
    #[serde(flatten)]
    answer: &'a T,
}

impl Check {
    async fn run(self, context: Context) -> Result<Exit> {
        let Self { file, wait, answer, request } = self;
        if wait {
            context.require_a_reader().await?;
        }
        let read =
            |path: PathBuf| std::fs::read(&path).context(Usage(format!("can't read {}", path.display())));
        let answer = answer.map(read).transpose()?.map(Into::into);
        let batch = request.batch.clone().map_or_else(|| batch_of(&file, context.app.now()), Ok)?;
        let taken =
            input::upload(&context, &file, CheckWrites { batch: Some(batch.clone()), answer, ..request })
                .await?;
        taken.notes.iter().for_each(|note| output::note(&plain(note)));
        if !wait {
            context
                .output
                .print(&OfBatch { batch: &batch, answer: &taken }, || writes::taken(&taken, &batch))?;
            return Ok(Exit::Done);
        }

        let bar = output::progress(None, "{bar:30} {pos}/{len} writes  {elapsed}  {wide_msg}");
        let shown = bar.clone();
        let mut told: Option<(Instant, String)> = None;
        let progress = move |state: &Settling| {
            let words = writes::settling(state);
            shown.set_length(state.summary.total);
            shown.set_position(state.summary.total - state.summary.pending());
            shown.set_message(words.clone());
            if shown.is_hidden()
                && told.as_ref().is_none_or(|(at, last)| *last != words && at.elapsed() >= TELL_EVERY)
            {
                output::note(&words);
                told = Some((Instant::now(), words));
            }
        };
        let settled = context.call_unscoped(SettleWritesHere(taken, Box::new(progress))).await;
        bar.finish_and_clear();

        let settled = settled?;
        context.output.print(&OfBatch { batch: &batch, answer: &settled }, || writes::settled(&settled))?;
        Ok(if settled.not_live.is_empty() { Exit::Done } else { Exit::PartlyFailed })
    }
}

fn batch_of(file: &Path, now: Timestamp) -> Result<BatchName> {
    let name =
        file.file_stem().filter(|name| *name != "-").map_or("input".into(), |name| name.to_string_lossy());
    Ok(format!("{}-{}", shortened(&name, 50), now.strftime("%Y%m%d-%H%M%S")).parse()?)
}
