//! Which clients need attention.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::alert::ActiveAlert;
use trueshelf_core::client::{Client, ClientName};
use trueshelf_core::warehouse::WarehouseId;

use crate::status::Status;
use crate::warehouse::ListWarehouses;
use crate::{Access, Call, Concerns, Operation, Page, Paging, Result};

/// Show how each client stands, with those who need attention first.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ShowClientOverview {
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

/// How one client stands.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ClientStatus {
    #[serde(flatten)]
    pub client: Client,
    /// The alerts about its sellers.
    pub alerts: Vec<ActiveAlert>,
    /// Its listings whose last read failed.
    pub failing: u64,
    /// Its open problems that need attention.
    pub problems: u64,
    /// Its SKUs that wait for a bin.
    pub waiting: u64,
    /// Its listings, in every state.
    pub listings: u64,
}

impl ClientStatus {
    fn new(client: Client, status: &Status, waiting: &BTreeMap<WarehouseId, u64>) -> Self {
        let members = &client.members;
        let sellers = status.sellers.iter().filter(|seller| members.sellers.contains(&seller.seller_id));
        let is_its =
            |it: &&ActiveAlert| it.alert.seller_id.as_ref().is_some_and(|id| members.sellers.contains(id));
        Self {
            alerts: status.alerts.iter().filter(is_its).cloned().collect(),
            failing: sellers.clone().map(|seller| seller.status.backlog.failing).sum(),
            problems: sellers.clone().map(|seller| seller.status.problems.need_attention).sum(),
            waiting: members.warehouses.iter().filter_map(|name| waiting.get(name)).sum(),
            listings: sellers.map(|seller| seller.status.listings).sum(),
            client,
        }
    }

    /// An alert comes first, since while one stands the other counts may be out of date.
    fn place(&self) -> (Reverse<[u64; 4]>, ClientName) {
        let urgency = [self.alerts.len() as u64, self.problems, self.failing, self.waiting];
        (Reverse(urgency), self.client.name.clone())
    }
}

impl Operation for ShowClientOverview {
    type Output = Page<ClientStatus>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let page = self.paging.checked()?;
        let status = call.engine().status().await?;
        let waiting = waiting_in_each_warehouse(call).await?;
        let clients = call.store().clients().await?.into_iter();
        let mut clients: Vec<_> =
            clients.map(|client| ClientStatus::new(client, &status, &waiting)).collect();
        clients.sort_by_cached_key(ClientStatus::place);
        Ok(page.of_sorted(clients, ClientStatus::place)?.into())
    }
}

async fn waiting_in_each_warehouse(call: Call<'_>) -> Result<BTreeMap<WarehouseId, u64>> {
    let mut waiting = BTreeMap::new();
    let mut paging = Paging::LARGEST;
    loop {
        let Page { items, next } = ListWarehouses { paging }.run(call).await?;
        waiting.extend(items.into_iter().map(|it| (it.warehouse.name, it.assignments.waiting)));
        if next.is_none() {
            return Ok(waiting);
        }
        paging = Paging { after: next, ..Paging::LARGEST };
    }
}
