//! `status` and `sellers`.

use anyhow::Result;
use clap::Subcommand;
use trueshelf_store::PageRequest;

use super::{Context, Paging};
use crate::exit::Exit;
use crate::output::{self, with_next};

pub(super) async fn run(Context { engine, output, .. }: Context) -> Result<Exit> {
    let status = engine.status().await?;
    output.print(&status, || output::status::overview(&status))?;
    Ok(Exit::Done)
}

#[derive(Subcommand)]
pub(super) enum Sellers {
    /// Credentials, backlog and calls by seller
    List(Paging),
}

impl Sellers {
    pub(super) async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        let (Self::List(paging), status) = (self, engine.status().await?);
        let page = PageRequest::from(paging).of_sorted(status.sellers, |seller| seller.seller_id.clone())?;
        output.print(&page, || {
            with_next(output::status::sellers(&page.items, status.at), page.next.as_deref())
        })?;
        Ok(Exit::Done)
    }
}
