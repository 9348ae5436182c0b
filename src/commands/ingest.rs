use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use trueshelf_core::event::MessageKind;
use trueshelf_engine::{Counts, Source};
use trueshelf_store::Outcome;

use super::{Context, input};
use crate::exit::Exit;
use crate::output::{self, plain};

/// Past this many, `held list` is the better way to see them.
const HELD_SHOWN: u64 = 10;

#[derive(Args)]
pub(super) struct Ingest {
    /// Files of events; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// They are catalogue events, not listings' notifications
    #[arg(long)]
    catalog: bool,
}

impl Ingest {
    pub(super) async fn run(self, Context { engine, output, actor, .. }: Context) -> Result<Exit> {
        // A mistyped name is found before anything is stored.
        let sizes = self.files.iter().map(|path| input::size(path)).collect::<Result<Vec<_>>>()?;
        let bar = match sizes.into_iter().sum() {
            Some(total) => output::progress(Some(total), "{bar:30} {bytes}/{total_bytes}  {eta} left"),
            None => output::progress(None, "{spinner} {bytes}"),
        };

        let (mut counts, mut result) = (Counts::default(), Ok(()));
        let carries = if self.catalog { MessageKind::Catalog } else { MessageKind::Listings };
        let again = match carries {
            MessageKind::Listings => "it is safe to ingest again",
            MessageKind::Catalog => {
                "ingest it again, which repeats any event that has neither `id` nor `sent_at`"
            }
        };
        for path in &self.files {
            let name = input::name(path);
            let source = Source { carries, origin: name.clone(), actor: actor.clone() };
            let report = |line, outcome: &Outcome| {
                counts.add(outcome);
                if let (Outcome::Held { reason, detail }, ..=HELD_SHOWN) = (outcome, counts.held) {
                    bar.suspend(|| {
                        output::note(&plain(&format!("{name}, line {line}: held as {reason}: {detail}")))
                    });
                }
            };
            let ingest = async {
                anyhow::Ok(engine.ingest_stream(&source, bar.wrap_read(input::open(path)?), report).await?)
            };
            result = ingest.await.with_context(|| format!("{name} was not stored to its end; {again}"));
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

pub(super) fn summary(counts: &Counts) -> String {
    let Counts { accepted, duplicate, held, ignored } = counts;
    let events = output::counted(counts.total(), "event");
    let hint = if *held > 0 { "\nSee what was held with `trueshelf held list`." } else { "" };
    format!("{events}: {accepted} accepted, {duplicate} duplicate, {held} held, {ignored} ignored.{hint}")
}
