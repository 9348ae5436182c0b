use anyhow::Result;
use clap::Args;
use trueshelf_core::{MarketplaceId, SellerId};
use trueshelf_engine::{Discovered, SweepRequest, Swept};

use super::{Context, not_found_is_usage, reconcile};
use crate::exit::Exit;
use crate::output::{self, counted, or_blank, plain};
use crate::service;

#[derive(Args)]
pub(super) struct Sweep {
    /// Only this seller's listings
    #[arg(long)]
    seller: Option<SellerId>,
    /// Only in this marketplace: a code such as US, or an id
    #[arg(long, value_parser = MarketplaceId::from_code_or_id)]
    marketplace: Option<MarketplaceId>,
}

impl Sweep {
    pub(super) async fn run(self, Context { config, engine, output, .. }: Context) -> Result<Exit> {
        let bar = output::progress(None, "{bar:30} {pos}/{len} listings  {eta} left  {msg}");
        let progress = |swept: &Swept| {
            bar.set_length(swept.reads.due);
            bar.set_position(swept.reads.due.saturating_sub(swept.reads.unread));
            let listing = || swept.storefronts.iter().filter(|it| !it.ended);
            bar.set_message(match (listing().count(), listing().any(|it| it.awaits_report)) {
                (0, _) => "",
                (_, true) => "waiting for Amazon's report of all listings",
                (_, false) => "listing SKUs",
            });
        };
        let request = SweepRequest { seller: self.seller, marketplace: self.marketplace };
        let swept = engine.sweep(request, service::command_world(&config, &engine).await?, progress).await;
        bar.finish_and_clear();

        let swept = swept.map_err(not_found_is_usage)?;
        output.print(&swept, || summary(&swept))?;
        Ok(if swept.is_complete() { Exit::Done } else { Exit::PartlyFailed })
    }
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
