use anyhow::Result;
use trueshelf_app::work::{CatchUp, ReconcileHere};

use super::context::Context;
use crate::exit::Exit;
use crate::output::{self, counted, plain};

pub(super) async fn run(context: Context) -> Result<Exit> {
    context.require_a_reader().await?;
    let bar = output::progress(None, "{bar:30} {pos}/{len} listings  {eta} left");
    let shown = bar.clone();
    let progress = move |state: &CatchUp| {
        shown.set_length(state.due);
        shown.set_position(state.due.saturating_sub(state.unread));
    };
    let result = context.call(ReconcileHere(Box::new(progress))).await;
    bar.finish_and_clear();

    let result = result?;
    context.output.print(&result, || summary(&result))?;
    Ok(if result.is_complete() { Exit::Done } else { Exit::PartlyFailed })
}

pub(super) fn summary(result: &CatchUp) -> String {
    let due = counted(result.due, "listing");
    let mut lines = vec![match (result.due, result.is_complete()) {
        (0, true) => "Nothing is due.".to_owned(),
        (_, true) => format!("{due} read."),
        (_, false) => format!("{due} due: {} still waiting, {} failing.", result.unread, result.failing),
    }];
    for account in &result.refused {
        lines
            .push(plain(&format!("Seller {} ({}): {}.", account.seller_id, account.region, account.refusal)));
    }
    if result.failing > 0 {
        lines.push("See why with `trueshelf listings list --freshness failing`.".to_owned());
    }
    lines.join("\n")
}
