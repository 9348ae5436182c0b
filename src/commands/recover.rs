use anyhow::Result;
use trueshelf_app::work::{Recover, Recovered};

use super::context::Context;
use super::ingest;
use crate::exit::Exit;
use crate::output::{self, counted, plain};

pub(super) async fn run(context: Context) -> Result<Exit> {
    let bar = output::progress(None, "{spinner} {msg}: {pos} messages");
    let shown = bar.clone();
    let progress = move |so_far: &Recovered| {
        shown.set_message(so_far.queue.clone());
        shown.set_position(so_far.messages);
    };
    let page = context.call(Recover { progress: Some(Box::new(progress)) }).await;
    bar.finish_and_clear();

    let page = page?;
    let queues = &page.items;
    context.output.print(&page, || queues.iter().map(summary).collect::<Vec<_>>().join("\n\n"))?;
    Ok(if queues.iter().any(|queue| queue.error.is_some() || queue.left > 0) {
        Exit::PartlyFailed
    } else if queues.iter().any(|queue| queue.counts.held > 0) {
        Exit::Held
    } else {
        Exit::Done
    })
}

fn summary(Recovered { queue, messages, counts, causes, left, error }: &Recovered) -> String {
    let mut lines = vec![format!("{queue}: {}.", counted(*messages, "message"))];
    lines.extend(causes.iter().map(|(cause, count)| plain(&format!("  {count} × {cause}."))));
    lines.extend((*messages > 0).then(|| ingest::summary(counts)));
    lines.extend((*left > 0).then(|| format!("Still in the queue: {left}.")));
    lines.extend(error.as_ref().map(|error| plain(&format!("It was NOT drained: {error}"))));
    lines.join("\n")
}
