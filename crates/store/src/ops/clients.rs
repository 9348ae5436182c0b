//! Clients, and the sellers and warehouses that each stands for.

use std::collections::BTreeMap;

use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::client::{Client, ClientName, Members, RemovedClient};
use trueshelf_core::quoted;
use trueshelf_core::warehouse::WarehouseId;

use crate::ops::{audit, tokens};
use crate::sql::{Conditions, Tx, params};
use crate::{Error, Result, Store};

impl Store {
    /// Those that are wholly inside this handle's scope, by name.
    pub async fn clients(&self) -> Result<Vec<Client>> {
        self.read_in_scope(|tx| {
            let mut clients = load(tx, &Conditions::default())?;
            clients.retain(|client| client.members.is_inside(&tx.scope));
            Ok(clients)
        })
        .await
    }

    /// All that these clients have. One that doesn't exist has nothing.
    pub async fn members_of(&self, clients: Vec<ClientName>) -> Result<Members> {
        if clients.is_empty() {
            return Ok(Members::default());
        }
        self.read(move |tx| members_of(tx, &clients)).await
    }

    pub async fn add_client(&self, name: ClientName, members: Members, actor: String) -> Result<Client> {
        self.write(move |tx| {
            let sql =
                "INSERT INTO clients (name, created_at) VALUES (?1, ?2) ON CONFLICT DO NOTHING RETURNING 1";
            if !tx.has_row(sql, params![&name, tx.now])? {
                return Err(Error::Declined(format!("there is already a client {}", quoted(name.as_str()))));
            }
            insert(tx, &name, &members)?;
            let entry = NewAuditEntry::new(&actor, AuditAction::ClientAdded, &name);
            audit::record(tx, &entry.with(format!("has {}", members.in_words())))?;
            Ok(Client { name, members, created_at: tx.now })
        })
        .await
    }

    /// Adding what it has changes nothing. Removing what it lacks is refused, since that is likely a typing mistake.
    pub async fn change_client(
        &self,
        name: ClientName,
        add: Members,
        remove: Members,
        actor: String,
    ) -> Result<Client> {
        self.write(move |tx| {
            let before = lock(tx, &name)?.members;
            let lacking = remove.without(&before);
            if !lacking.is_empty() {
                return Err(Error::Declined(format!("{name} has no {}", lacking.in_words())));
            }
            let add = add.without(&before);
            delete(tx, &name, &remove)?;
            insert(tx, &name, &add)?;
            for (verb, members) in [("gained", add), ("lost", remove)] {
                if !members.is_empty() {
                    let entry = NewAuditEntry::new(&actor, AuditAction::ClientChanged, &name);
                    audit::record(tx, &entry.with(format!("{verb} {}", members.in_words())))?;
                }
            }
            lock(tx, &name)
        })
        .await
    }

    /// Stored tokens lose it too, or they would reach a later client of the same name.
    pub async fn remove_client(&self, name: ClientName, actor: String) -> Result<RemovedClient> {
        self.write(move |tx| {
            let client = lock(tx, &name)?;
            delete(tx, &name, &client.members)?;
            tx.execute("DELETE FROM clients WHERE name = ?1", params![&name])?;
            let revoked_tokens = tokens::take_from_all(
                tx,
                |reach| reach.clients.remove(&name),
                &format!("the client {name}"),
                &actor,
            )?;
            let entry = NewAuditEntry::new(&actor, AuditAction::ClientRemoved, &name);
            audit::record(tx, &entry.with(format!("had {}", client.members.in_words())))?;
            Ok(RemovedClient { client, revoked_tokens })
        })
        .await
    }
}

/// Clients and stored tokens lose a warehouse that is removed, or they would reach a later one of the same name.
pub(crate) fn take_warehouse_from_all(tx: &Tx<'_>, warehouse: &WarehouseId, actor: &str) -> Result<()> {
    for row in
        tx.query("DELETE FROM client_warehouses WHERE warehouse = ?1 RETURNING client", params![warehouse])?
    {
        let entry = NewAuditEntry::new(actor, AuditAction::ClientChanged, row.scalar::<ClientName>()?);
        audit::record(tx, &entry.with(format!("lost warehouse {warehouse}")))?;
    }
    let what = format!("the warehouse {warehouse}");
    tokens::take_from_all(tx, |reach| reach.members.warehouses.remove(warehouse), &what, actor).map(drop)
}

pub(crate) fn members_of<'a>(
    tx: &Tx<'_>,
    clients: impl IntoIterator<Item = &'a ClientName>,
) -> Result<Members> {
    let mut named = Conditions::default();
    named.add_if_any("name", clients);
    let mut members = Members::default();
    if !named.params.is_empty() {
        load(tx, &named)?.into_iter().for_each(|client| members.extend(client.members));
    }
    Ok(members)
}

/// The client, which no one else can change or remove until the transaction ends.
pub(crate) fn lock(tx: &Tx<'_>, name: &ClientName) -> Result<Client> {
    tx.lock("SELECT 1 FROM clients WHERE name IN ({rows}) {for update}", [params![name]])?;
    let mut named = Conditions::default();
    named.add("name = ?", params![name]);
    load(tx, &named)?
        .pop()
        .ok_or_else(|| Error::NotFound(format!("there is no client {}", quoted(name.as_str()))))
}

fn load(tx: &Tx<'_>, which: &Conditions<'_>) -> Result<Vec<Client>> {
    let select = |sql: &str| tx.query(&format!("{sql} WHERE {}", which.sql()), &which.params);
    let mut clients = BTreeMap::<ClientName, Client>::new();
    for row in select("SELECT name, created_at FROM clients")? {
        let client = Client {
            name: row.get("name")?,
            members: Members::default(),
            created_at: row.get("created_at")?,
        };
        clients.insert(client.name.clone(), client);
    }
    for row in select("SELECT name, seller_id FROM clients JOIN client_sellers ON client = name")? {
        if let Some(client) = clients.get_mut(&row.get("name")?) {
            client.members.sellers.insert(row.get("seller_id")?);
        }
    }
    for row in select("SELECT name, warehouse FROM clients JOIN client_warehouses ON client = name")? {
        if let Some(client) = clients.get_mut(&row.get("name")?) {
            client.members.warehouses.insert(row.get("warehouse")?);
        }
    }
    Ok(clients.into_values().collect())
}

fn insert(tx: &Tx<'_>, name: &ClientName, Members { sellers, warehouses }: &Members) -> Result<()> {
    tx.batch(
        "INSERT INTO client_sellers (client, seller_id) {rows}",
        sellers.iter().map(|id| params![name, id]),
    )?;
    let sql = "INSERT INTO client_warehouses (client, warehouse) {rows}";
    tx.batch(sql, warehouses.iter().map(|id| params![name, id])).map(drop)
}

fn delete(tx: &Tx<'_>, name: &ClientName, Members { sellers, warehouses }: &Members) -> Result<()> {
    let sql = "DELETE FROM client_sellers WHERE (client, seller_id) IN ({rows})";
    tx.batch(sql, sellers.iter().map(|id| params![name, id]))?;
    let sql = "DELETE FROM client_warehouses WHERE (client, warehouse) IN ({rows})";
    tx.batch(sql, warehouses.iter().map(|id| params![name, id])).map(drop)
}
