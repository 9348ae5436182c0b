//! Tokens that were made while running, and their sessions of the console.
//!
//! Only digests of secrets and of cookies are stored, and nothing is keyed by them. So a copy of the database is no
//! way in.

use jiff::Timestamp;
use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::client::Members;
use trueshelf_core::quoted;
use trueshelf_core::token::{Reach, TokenStatus};

use crate::ops::{audit, clients};
use crate::sql::{Access, Json, Row, Tx, params};
use crate::{Error, Result, Store};

const COLUMNS: &str = "name, role, reach, created_at, created_by, expires_at, last_used_at";

pub struct NewToken {
    pub name: String,
    /// Of its secret.
    pub digest: [u8; 32],
    pub role: String,
    /// None is everything.
    pub reach: Option<Reach>,
    pub expires_at: Option<Timestamp>,
}

/// What a caller has shown, as its digest.
#[derive(Clone, Copy)]
pub enum Credential {
    Secret([u8; 32]),
    Session([u8; 32]),
}

/// The token that a [`Credential`] stands for.
pub struct FoundToken {
    pub status: TokenStatus,
    /// What it reaches now, through its clients too. None is everything.
    pub members: Option<Members>,
    /// The database's time, by which all nodes agree on an expiry.
    pub now: Timestamp,
}

impl Store {
    /// All of them, expired or not, by name.
    pub async fn tokens(&self) -> Result<Vec<TokenStatus>> {
        let sql = format!("SELECT {COLUMNS} FROM tokens ORDER BY name");
        self.read(move |tx| tx.query(&sql, params![])?.iter().map(status).collect()).await
    }

    pub async fn has_tokens(&self) -> Result<bool> {
        self.read(|tx| tx.has_row("SELECT 1 FROM tokens LIMIT 1", params![])).await
    }

    pub async fn find_token(&self, credential: Credential) -> Result<Option<FoundToken>> {
        self.read(move |tx| {
            let select = |digest| format!("SELECT {COLUMNS} FROM tokens WHERE digest = {digest}");
            let rows = match credential {
                Credential::Secret(digest) => tx.query(&select("?1"), params![digest.as_slice()])?,
                Credential::Session(digest) => tx.query(
                    &select(
                        "(SELECT token_digest FROM sessions AS s WHERE s.digest = ?1 AND s.expires_at > ?2)",
                    ),
                    params![digest.as_slice(), tx.now],
                )?,
            };
            let Some(status) = rows.first().map(status).transpose()? else { return Ok(None) };
            let mut members = None;
            if let Some(reach) = &status.reach {
                members.insert(clients::members_of(tx, &reach.clients)?).extend(reach.members.clone());
            }
            Ok(Some(FoundToken { status, members, now: tx.now }))
        })
        .await
    }

    pub async fn create_token(&self, token: NewToken, actor: String) -> Result<TokenStatus> {
        self.write(move |tx| {
            let NewToken { name, digest, role, reach, expires_at } = token;
            for client in reach.iter().flat_map(|reach| &reach.clients) {
                clients::lock(tx, client)?;
            }
            let created = tx.query(
                &format!(
                    "INSERT INTO tokens (name, digest, role, reach, created_at, created_by, expires_at)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING RETURNING {COLUMNS}"
                ),
                params![
                    name.as_str(),
                    digest.as_slice(),
                    role,
                    reach.map(Json),
                    tx.now,
                    actor.as_str(),
                    expires_at
                ],
            )?;
            let taken = || Error::Declined(format!("there is already a token {}", quoted(&name)));
            let token = status(created.first().ok_or_else(taken)?)?;
            let end = expires_at.map(|at| at.strftime(", until %Y-%m-%d %H:%M:%S UTC").to_string());
            let detail = format!("{}, for {}{}", token.role, token.reach_in_words(), end.unwrap_or_default());
            audit::record(tx, &NewAuditEntry::new(&actor, AuditAction::TokenCreated, name).with(detail))?;
            Ok(token)
        })
        .await
    }

    /// Deletes a token, which ends its sessions.
    pub async fn revoke_token(&self, name: String, actor: String) -> Result<TokenStatus> {
        self.write(move |tx| revoke(tx, &name, &actor, String::new())).await
    }

    pub async fn note_token_use(&self, name: String) -> Result<()> {
        self.write_as(Access::SmallWrite, move |tx| {
            tx.execute("UPDATE tokens SET last_used_at = ?2 WHERE name = ?1", params![name, tx.now])
        })
        .await
    }

    /// `digest` is of the session's cookie, and `token` of the secret that signed in.
    pub async fn start_session(
        &self,
        digest: [u8; 32],
        token: [u8; 32],
        lasts: std::time::Duration,
    ) -> Result<()> {
        self.write_as(Access::SmallWrite, move |tx| {
            tx.execute("DELETE FROM sessions WHERE expires_at < ?1", params![tx.now])?;
            tx.execute(
                "INSERT INTO sessions (digest, token_digest, expires_at) VALUES (?1, ?2, ?3)",
                params![digest.as_slice(), token.as_slice(), tx.now + lasts],
            )
        })
        .await
    }

    pub async fn delete_session(&self, digest: [u8; 32]) -> Result<()> {
        let sql = "DELETE FROM sessions WHERE digest = ?1";
        self.write_as(Access::SmallWrite, move |tx| tx.execute(sql, params![digest.as_slice()])).await
    }
}

/// `take` says whether a token had `what`. Revokes those that are left with nothing, and gives their names.
pub(crate) fn take_from_all(
    tx: &Tx<'_>,
    take: impl Fn(&mut Reach) -> bool,
    what: &str,
    actor: &str,
) -> Result<Vec<String>> {
    let mut revoked = Vec::new();
    let sql = "SELECT name, reach FROM tokens WHERE reach IS NOT NULL ORDER BY name {for update}";
    for row in tx.query(sql, params![])? {
        let name: String = row.get("name")?;
        let mut reach: Reach = row.json("reach")?;
        if !take(&mut reach) {
            continue;
        }
        if reach.is_empty() {
            revoked.push(revoke(tx, &name, actor, format!("with {what}"))?.name);
        } else {
            tx.execute("UPDATE tokens SET reach = ?2 WHERE name = ?1", params![name, Json(reach)])?;
        }
    }
    Ok(revoked)
}

fn revoke(tx: &Tx<'_>, name: &str, actor: &str, detail: String) -> Result<TokenStatus> {
    let removed =
        tx.query(&format!("DELETE FROM tokens WHERE name = ?1 RETURNING {COLUMNS}"), params![name])?;
    let unknown = || Error::NotFound(format!("there is no token {}", quoted(name)));
    let token = status(removed.first().ok_or_else(unknown)?)?;
    audit::record(tx, &NewAuditEntry::new(actor, AuditAction::TokenRevoked, name).with(detail))?;
    Ok(token)
}

fn status(row: &Row) -> Result<TokenStatus> {
    Ok(TokenStatus {
        name: row.get("name")?,
        role: row.get("role")?,
        reach: row.json("reach")?,
        in_file: false,
        created_at: row.get("created_at")?,
        created_by: row.get("created_by")?,
        expires_at: row.get("expires_at")?,
        last_used_at: row.get("last_used_at")?,
    })
}
