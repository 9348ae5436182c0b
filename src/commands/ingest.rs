use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use clap::Args;
use indicatif::ProgressBar;
use parking_lot::Mutex;
use trueshelf_app::events::{Counts, IngestEvents, Outcome, Report};
use trueshelf_core::event::MessageKind;

use super::context::Context;
use super::input;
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
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        // A mistyped name is found before anything is stored.
        let sizes = self.files.iter().map(|path| input::size(path)).collect::<Result<Vec<_>>>()?;
        let bar = match sizes.into_iter().sum() {
            Some(total) => output::progress(Some(total), "{bar:30} {bytes}/{total_bytes}  {eta} left"),
            None => output::progress(None, "{spinner} {bytes}"),
        };

        let (kind, again) = match self.catalog {
            false => (MessageKind::Listings, "it is safe to ingest again"),
            true => (
                MessageKind::Catalog,
                "ingest it again, which repeats any event that has neither `id` nor `sent_at`",
            ),
        };
        let counts = Arc::new(Mutex::new(Counts::default()));
        let mut result = Ok(());
        for path in &self.files {
            let name = input::name(path);
            let ingest = async {
                let input = Box::new(bar.wrap_read(input::open(path)?));
                let report = report(name.clone(), counts.clone(), bar.clone());
                anyhow::Ok(context.call(IngestEvents { kind, origin: name.clone(), input, report }).await?)
            };
            result = ingest.await.with_context(|| format!("{name} was not stored to its end; {again}"));
            if result.is_err() {
                break;
            }
        }
        bar.finish_and_clear();

        let counts = *counts.lock();
        let printed = context.output.print(&counts, || summary(&counts));
        result?;
        printed.map(|()| if counts.held > 0 { Exit::Held } else { Exit::Done })
    }
}

fn report(file: String, counts: Arc<Mutex<Counts>>, bar: ProgressBar) -> Report {
    Box::new(move |line, outcome| {
        let mut counts = counts.lock();
        counts.add(outcome);
        if let (Outcome::Held { reason, detail }, ..=HELD_SHOWN) = (outcome, counts.held) {
            bar.suspend(|| output::note(&plain(&format!("{file}, line {line}: held as {reason}: {detail}"))));
        }
    })
}

pub(super) fn summary(counts: &Counts) -> String {
    let Counts { accepted, duplicate, held, ignored } = counts;
    let events = output::counted(counts.total(), "event");
    let hint = if *held > 0 { "\nSee what was held with `trueshelf held list`." } else { "" };
    format!("{events}: {accepted} accepted, {duplicate} duplicate, {held} held, {ignored} ignored.{hint}")
}
