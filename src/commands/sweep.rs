use anyhow::{Result, bail};
use trueshelf_app::work::{Discovered, Sweep, SweepHere, Swept};
use trueshelf_core::Scope;

use super::context::Context;
use super::reconcile;
use crate::exit::{Exit, Usage};
use crate::output::{self, counted, or_blank, plain};

pub(super) async fn run(request: Sweep, context: Context) -> Result<Exit> {
    let request = within(request, &context.caller.scope)?;
    context.require_a_reader().await?;
    let bar = output::progress(None, "{bar:30} {pos}/{len} listings  {eta} left  {msg}");
    let shown = bar.clone();
    let progress = move |swept: &Swept| {
        shown.set_length(swept.reads.due);
        shown.set_position(swept.reads.due.saturating_sub(swept.reads.unread));
        let listing = || swept.storefronts.iter().filter(|it| !it.ended);
        shown.set_message(match (listing().count(), listing().any(|it| it.awaits_report)) {
            (0, _) => "",
            (_, true) => "waiting for Amazon's report of all listings",
            (_, false) => "listing SKUs",
        });
    };
    let swept = context.call_unscoped(SweepHere(request, Box::new(progress))).await;
    bar.finish_and_clear();

    let swept = swept?;
    context.output.print(&swept, || summary(&swept))?;
    Ok(if swept.is_complete() { Exit::Done } else { Exit::PartlyFailed })
}

/// Names the sellers of `--client`, since a sweep that names none is of all.
fn within(mut request: Sweep, scope: &Scope) -> Result<Sweep> {
    let Some(own) = scope.sellers() else { return Ok(request) };
    if let Some(other) = request.seller.iter().find(|seller| !own.contains(seller)) {
        bail!(Usage(format!("the client doesn't have the seller {other}")));
    } else if own.is_empty() {
        bail!(Usage("the client has no seller".to_owned()));
    } else if request.seller.is_empty() {
        request.seller.extend(own.iter().cloned());
    }
    Ok(request)
}

fn summary(swept: &Swept) -> String {
    let line = |Discovered { storefront, listed, error, note, .. }: &Discovered| match error {
        Some(error) => plain(&format!("{storefront}: its SKUs could not all be listed: {error}.")),
        None => {
            let note = or_blank(note.as_ref().map(|note| format!(" ({note})")));
            plain(&format!("{storefront}: Amazon lists {}{note}.", counted(*listed, "SKU")))
        }
    };
    let mut lines: Vec<_> = swept.storefronts.iter().map(line).collect();
    lines.extend(
        (swept.reads.due > 0 || !swept.reads.is_complete()).then(|| reconcile::summary(&swept.reads)),
    );
    lines.extend((!swept.is_complete()).then(|| "The sweep did NOT finish. Nothing was deleted.".to_owned()));
    lines.join("\n")
}
