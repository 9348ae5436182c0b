use anyhow::Result;
use clap::Subcommand;
use trueshelf_app::held::{DiscardHeld, ListHeld, RefreshHeld, RetryHeld, ShowHeld};
use trueshelf_core::words::listed;

use super::context::Context;
use crate::exit::Exit;
use crate::output::{counted, held, plain};

#[derive(Subcommand)]
pub(super) enum Held {
    List(ListHeld),
    Show(ShowHeld),
    Retry(RetryHeld),
    Refresh(RefreshHeld),
    Discard(DiscardHeld),
}

impl Held {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        let now = context.app.now();
        match self {
            Self::List(request) => context.list(request, |items| held::list(items, now)).await,
            Self::Show(request) => context.show(request, |case| held::show(case, now)).await,
            Self::Retry(request) => {
                let retried = context.call(request).await?;
                context.output.print(&retried, || held::retried(&retried))?;
                Ok(if retried.still_held + retried.held_anew > 0 { Exit::Held } else { Exit::Done })
            }
            Self::Refresh(request) => {
                context
                    .show(request, |it| plain(&format!("{} will be read again.", listed(&it.listings))))
                    .await
            }
            Self::Discard(request) => {
                context.show(request, |it| format!("{} discarded.", counted(it.discarded, "message"))).await
            }
        }
    }
}
