//! A session of one of the file's tokens is a signed cookie, so only those that were signed out of need to be stored.

use jiff::Timestamp;

use crate::sql::{Access, params};
use crate::{Result, Store};

impl Store {
    /// Ends a session on every node. `digest` stands for its cookie, which runs out at `expires_at`.
    pub async fn end_session(&self, digest: [u8; 32], expires_at: Timestamp) -> Result<()> {
        self.write_as(Access::SmallWrite, move |tx| {
            tx.execute("DELETE FROM ended_sessions WHERE expires_at < ?1", params![tx.now])?;
            tx.execute(
                "INSERT INTO ended_sessions (digest, expires_at) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
                params![digest.as_slice(), expires_at],
            )
        })
        .await
    }

    /// Whether that session was signed out of.
    pub async fn has_session_ended(&self, digest: [u8; 32]) -> Result<bool> {
        let sql = "SELECT 1 FROM ended_sessions WHERE digest = ?1";
        self.read(move |tx| tx.has_row(sql, params![digest.as_slice()])).await
    }
}
