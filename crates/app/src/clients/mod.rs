//! Clients: named groups of sellers and warehouses.

mod overview;

use std::str::FromStr;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::client::{Client, ClientName, Members, RemovedClient};
use trueshelf_core::warehouse::WarehouseId;
use trueshelf_core::{InvalidId, SellerId, quoted};

pub use overview::{ClientStatus, ShowClientOverview};

use crate::{Access, App, Call, Caller, Concerns, Error, Operation, Page, Paging, Result};

const LONGEST_NAME: usize = 100;
/// Each becomes a parameter of the queries that are made for it.
const MOST_MEMBERS: usize = 1000;

/// List clients, with their sellers and warehouses.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListClients {
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListClients {
    type Output = Page<Client>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let clients = call.store().clients().await?;
        Ok(self.paging.checked()?.of_sorted(clients, |client| client.name.clone())?.into())
    }
}

/// Add a client: a name that stands for some sellers and warehouses.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct AddClient {
    /// What to call it. Letter case doesn't matter.
    pub name: ClientName,
    /// Its sellers.
    #[arg(long, value_delimiter = ',')]
    pub sellers: Vec<SellerId>,
    /// Its warehouses.
    #[arg(long, value_delimiter = ',')]
    pub warehouses: Vec<WarehouseId>,
}

impl Operation for AddClient {
    type Output = Client;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Client> {
        check_name(self.name.as_str())?;
        let members = call.known_members(self.sellers, self.warehouses).await?;
        Ok(call.store().add_client(self.name, members, call.actor().to_owned()).await?)
    }
}

/// Change which sellers and warehouses a client has. Its tokens and destinations follow at once.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ChangeClient {
    /// The client's name.
    pub name: ClientName,
    /// Sellers that it gains.
    #[arg(long, value_delimiter = ',', value_name = "SELLERS")]
    pub add_sellers: Vec<SellerId>,
    /// Warehouses that it gains.
    #[arg(long, value_delimiter = ',', value_name = "WAREHOUSES")]
    pub add_warehouses: Vec<WarehouseId>,
    /// Sellers that it loses.
    #[arg(long, value_delimiter = ',', value_name = "SELLERS")]
    pub remove_sellers: Vec<SellerId>,
    /// Warehouses that it loses.
    #[arg(long, value_delimiter = ',', value_name = "WAREHOUSES")]
    pub remove_warehouses: Vec<WarehouseId>,
}

impl Operation for ChangeClient {
    type Output = Client;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Client> {
        let add = call.known_members(self.add_sellers, self.add_warehouses).await?;
        let remove = Members::new(trimmed(self.remove_sellers)?, trimmed(self.remove_warehouses)?);
        if add.is_empty() && remove.is_empty() {
            return Err(Error::invalid("give a seller or a warehouse to add or remove"));
        } else if add.without(&remove) != add {
            return Err(Error::invalid("a seller or a warehouse can't be both added and removed"));
        }
        Ok(call.store().change_client(self.name, add, remove, call.actor().to_owned()).await?)
    }
}

/// Remove a client, and revoke the stored tokens that had nothing else. Its sellers and warehouses stay.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct RemoveClient {
    /// The client's name.
    pub name: ClientName,
}

impl Operation for RemoveClient {
    type Output = RemovedClient;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<RemovedClient> {
        Ok(call.store().remove_client(self.name, call.actor().to_owned()).await?)
    }
}

impl App {
    /// The same caller, with only what these clients have. That is how a client filters any list, count or page.
    pub async fn for_clients(&self, caller: Caller, names: &[ClientName]) -> Result<Caller> {
        if names.is_empty() {
            return Ok(caller);
        }
        let clients = self.engine.store().within(&caller.scope).clients().await?;
        let mut members = Members::default();
        for name in names {
            let unknown = || {
                Error::Invalid(format!("`client`: nothing is known of the client {}", quoted(name.as_str())))
            };
            members.extend(clients.iter().find(|it| it.name == *name).ok_or_else(unknown)?.members.clone());
        }
        Ok(Caller { scope: caller.scope.narrowed_to(&members.into()), ..caller })
    }
}

impl Call<'_> {
    /// A mistyped id is refused, since it would show an empty list where all seems well.
    pub(crate) async fn known_members(
        self,
        sellers: Vec<SellerId>,
        warehouses: Vec<WarehouseId>,
    ) -> Result<Members> {
        if sellers.len() + warehouses.len() > MOST_MEMBERS {
            return Err(Error::Invalid(format!(
                "give at most {MOST_MEMBERS} sellers and warehouses at once"
            )));
        }
        let sellers = trimmed(sellers)?;
        let warehouses = trimmed(warehouses)?;
        self.check_sellers(&sellers).await?;
        for warehouse in &warehouses {
            self.check_warehouse(Some(warehouse)).await?;
        }
        Ok(Members::new(sellers, warehouses))
    }
}

/// People type a space after a comma.
fn trimmed<T: ToString + FromStr<Err = InvalidId>>(ids: Vec<T>) -> Result<Vec<T>> {
    let trim =
        |id: &T| id.to_string().trim().parse().map_err(|error: InvalidId| Error::invalid(error.to_string()));
    ids.iter().map(trim).collect()
}

/// Commas part the items of a list.
pub(crate) fn check_name(name: &str) -> Result<()> {
    if (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(|c: char| c == ',' || c.is_control()) {
        return Ok(());
    }
    Err(Error::Invalid(format!("`name` must be one line of 1 to {LONGEST_NAME} bytes, with no comma")))
}
