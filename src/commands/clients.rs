use anyhow::Result;
use clap::Subcommand;
use trueshelf_app::clients::{AddClient, ChangeClient, ListClients, RemoveClient, ShowClientOverview};

use super::context::Context;
use crate::exit::Exit;
use crate::output::access;

#[derive(Subcommand)]
pub(super) enum Clients {
    List(ListClients),
    Overview(ShowClientOverview),
    Add(AddClient),
    Change(ChangeClient),
    Remove(RemoveClient),
}

impl Clients {
    pub(super) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::List(request) => context.list(request, access::clients).await,
            Self::Overview(request) => context.list(request, access::client_overview).await,
            Self::Add(request) => context.show(request, access::client).await,
            Self::Change(request) => context.show(request, access::client).await,
            Self::Remove(request) => context.show(request, access::removed_client).await,
        }
    }
}
