use anyhow::{Result, bail};
use serde_json::json;
use trueshelf_engine::queue::{Recovered, Sqs};

use super::{Context, ingest};
use crate::exit::{Exit, Usage};
use crate::output::{self, counted, plain};
use crate::service;

pub(super) async fn run(Context { config, engine, output, actor }: Context) -> Result<Exit> {
    if config.queues.iter().all(|queue| queue.dead_letters.is_empty()) {
        bail!(Usage(
            "no dead-letter queue is configured: list them as `dead_letters` under [[queues]]".to_owned()
        ));
    }
    let (bar, mut queues) = (output::progress(None, "{spinner} {msg}: {pos} messages"), Vec::new());
    for queue in service::dead_letters(&config, &Sqs::from_environment()) {
        bar.set_message(queue.name.clone());
        queues.push(engine.recover(&queue, &actor, |so_far| bar.set_position(so_far.messages)).await);
    }
    bar.finish_and_clear();

    output
        .print(&json!({"items": queues}), || queues.iter().map(summary).collect::<Vec<_>>().join("\n\n"))?;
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
