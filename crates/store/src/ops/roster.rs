//! Stored and paused sellers. Each change raises the roster's version, which every heartbeat reports, so all nodes
//! follow within a second or two. Raising it comes first, and so also keeps two changes apart.

use std::time::Duration;

use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::roster::{Roster, StoredAccount};
use trueshelf_core::words::{counted, listed};
use trueshelf_core::{Region, SellerId};

use super::audit;
use crate::sql::{Json, Row, Tx, params};
use crate::{Error, Result, Store};

/// Every live node has seen a change this long after it.
const SPREADS_WITHIN: Duration = Duration::from_millis(2500);

impl Store {
    /// The whole roster, whatever this handle's scope: it is for the engine, and never for a caller's eyes.
    pub async fn roster(&self) -> Result<Roster> {
        self.without_scope().read(|tx| load(tx)).await
    }

    pub async fn roster_version(&self) -> Result<u64> {
        self.without_scope().read(|tx| Ok(latest_change(tx)?.0)).await
    }

    /// The roster of a database that may have yet to be migrated.
    pub async fn roster_if_any(&self) -> Result<Roster> {
        self.read(|tx| if tx.has_table("roster")? { load(tx) } else { Ok(Roster::default()) }).await
    }

    pub async fn add_account(&self, account: StoredAccount, actor: String) -> Result<()> {
        self.write(move |tx| {
            raise_version(tx)?;
            let StoredAccount { seller_id, region, scope, sealed_token, authorised_at } = &account;
            let added = tx.query(
                "INSERT INTO stored_accounts (seller_id, region, scope, sealed_token, authorised_at)
                 VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING RETURNING 1",
                params![seller_id, *region, Json(scope), sealed_token.as_slice(), *authorised_at],
            )?;
            if added.is_empty() {
                return Err(Error::Declined(format!(
                    "{seller_id} is already added in {region}: replace its token or, to change its stores, remove it \
                     and add it again, which keeps its data"
                )));
            }
            tx.execute("DELETE FROM erased_sellers WHERE seller_id = ?1", params![seller_id])?;
            let stores = listed(scope.marketplaces.iter().map(|id| id.label()));
            let entry = NewAuditEntry::of_seller(&actor, AuditAction::SellerAdded, seller_id);
            audit::record(tx, &entry.with(format!("in {stores}")))
        })
        .await
    }

    /// Takes the token and its date from `account`.
    pub async fn replace_token(&self, account: StoredAccount, actor: String) -> Result<()> {
        self.write(move |tx| {
            raise_version(tx)?;
            let StoredAccount { seller_id, region, sealed_token, authorised_at, .. } = &account;
            let replaced = tx.query(
                "UPDATE stored_accounts SET sealed_token = ?3, authorised_at = ?4
                 WHERE seller_id = ?1 AND region = ?2 RETURNING 1",
                params![seller_id, *region, sealed_token.as_slice(), *authorised_at],
            )?;
            if replaced.is_empty() {
                return Err(not_stored(seller_id));
            }
            let entry = NewAuditEntry::of_seller(&actor, AuditAction::SellerTokenReplaced, seller_id);
            audit::record(tx, &entry.with(format!("in {region}")))
        })
        .await
    }

    pub async fn set_paused(&self, seller: SellerId, is_paused: bool, actor: String) -> Result<()> {
        let (sql, action) = if is_paused {
            (
                "INSERT INTO paused_sellers VALUES (?1) ON CONFLICT DO NOTHING RETURNING 1",
                AuditAction::SellerPaused,
            )
        } else {
            ("DELETE FROM paused_sellers WHERE seller_id = ?1 RETURNING 1", AuditAction::SellerResumed)
        };
        self.write(move |tx| {
            raise_version(tx)?;
            if !tx.has_row(sql, params![&seller])? {
                return Ok(());
            }
            audit::record(tx, &NewAuditEntry::of_seller(&actor, action, &seller))
        })
        .await
    }

    /// Forgets a stored seller's tokens, in every region, and keeps its data.
    pub async fn remove_accounts(&self, seller: SellerId, actor: String) -> Result<()> {
        self.write(move |tx| {
            raise_version(tx)?;
            if !tx
                .has_row("DELETE FROM stored_accounts WHERE seller_id = ?1 RETURNING 1", params![&seller])?
            {
                return Err(not_stored(&seller));
            }
            tx.execute("DELETE FROM paused_sellers WHERE seller_id = ?1", params![&seller])?;
            audit::record(tx, &NewAuditEntry::of_seller(&actor, AuditAction::SellerRemoved, &seller))
        })
        .await
    }

    /// Replaces every sealed token with what `reseal` makes of it, or none if it fails for one. Gives how many.
    pub async fn reseal_tokens(
        &self,
        reseal: impl Fn(&SellerId, Region, &[u8]) -> Result<Vec<u8>, String> + Send + 'static,
        actor: String,
    ) -> Result<u64> {
        self.write(move |tx| {
            raise_version(tx)?;
            let accounts = load(tx)?.accounts;
            for StoredAccount { seller_id, region, sealed_token, .. } in &accounts {
                let sealed = reseal(seller_id, *region, sealed_token).map_err(Error::Declined)?;
                let sql = "UPDATE stored_accounts SET sealed_token = ?3 WHERE seller_id = ?1 AND region = ?2";
                tx.execute(sql, params![seller_id, *region, sealed.as_slice()])?;
            }
            let count = accounts.len() as u64;
            let entry = NewAuditEntry::new(&actor, AuditAction::SecretKeyRotated, "secret_key");
            audit::record(tx, &entry.with(counted(count, "refresh token"))).map(|()| count)
        })
        .await
    }
}

fn not_stored(seller: &SellerId) -> Error {
    Error::NotFound(format!("no seller {seller} was added"))
}

fn load(tx: &Tx<'_>) -> Result<Roster> {
    let account = |row: Row| {
        Ok(StoredAccount {
            seller_id: row.get("seller_id")?,
            region: row.get("region")?,
            scope: row.json("scope")?,
            sealed_token: row.get("sealed_token")?,
            authorised_at: row.get("authorised_at")?,
        })
    };
    let accounts = tx.query(
        "SELECT seller_id, region, scope, sealed_token, authorised_at FROM stored_accounts ORDER BY seller_id, region",
        params![],
    )?;
    let paused = tx.query("SELECT seller_id FROM paused_sellers", params![])?;
    Ok(Roster {
        version: latest_change(tx)?.0,
        accounts: accounts.into_iter().map(account).collect::<Result<_>>()?,
        paused: paused.iter().map(Row::scalar).collect::<Result<_>>()?,
    })
}

/// The roster's version, and whether some node may have yet to see it.
pub(super) fn latest_change(tx: &Tx<'_>) -> Result<(u64, bool)> {
    let Some(row) = tx.query("SELECT version, changed_at FROM roster WHERE id = 1", params![])?.pop() else {
        return Ok((0, false));
    };
    let changed_at = row.get("changed_at")?;
    Ok((row.get("version")?, tx.now.duration_since(changed_at).unsigned_abs() < SPREADS_WITHIN))
}

fn raise_version(tx: &Tx<'_>) -> Result<()> {
    tx.execute(
        "INSERT INTO roster AS r (id, version, changed_at) VALUES (1, 1, ?1)
         ON CONFLICT (id) DO UPDATE SET version = r.version + 1, changed_at = excluded.changed_at",
        params![tx.now],
    )
}
