use anyhow::Result;
use clap::Subcommand;
use trueshelf_app::warehouse::{ListPutAway, PutAway};

use super::action::act;
use crate::commands::context::Context;
use crate::exit::Exit;
use crate::output::{register, with_next};

#[derive(Subcommand)]
pub(crate) enum PutAways {
    List(ListPutAway),
    Confirm(PutAway),
}

impl PutAways {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::List(request) => {
                let now = context.app.now();
                context
                    .show(request, |page| {
                        with_next(register::to_put_away(&page.items, now), page.next.as_deref())
                    })
                    .await
            }
            Self::Confirm(request) => act(&context, None, request).await,
        }
    }
}
