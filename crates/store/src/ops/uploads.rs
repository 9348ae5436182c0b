//! Files that the console keeps between a preview and its import, where every node can find them.
//!
//! No scope applies, since a file's id is made from its sender's name and all of its bytes.

use std::time::Duration;

use jiff::Timestamp;

use crate::sql::{Tx, params};
use crate::{Result, Store};

pub(crate) const KEPT_FOR: Duration = Duration::from_hours(2);
/// Each is a commit of its own, so that a large file keeps no other writer waiting.
const PART_BYTES: usize = 1 << 20;

impl Store {
    /// `id` must stand for the content, since parts that it already has are kept.
    pub async fn keep_upload(&self, id: &str, bytes: &[u8]) -> Result<()> {
        for (part, bytes) in (0_u32..).zip(bytes.chunks(PART_BYTES)) {
            let id = id.to_owned();
            let bytes = bytes.to_vec();
            let sql = "INSERT INTO uploads (id, part, at, bytes) VALUES (?1, ?2, ?3, ?4)
                       ON CONFLICT (id, part) DO UPDATE SET at = excluded.at";
            self.write_in_scope(move |tx| tx.execute(sql, params![id, part, tx.now, bytes.as_slice()]))
                .await?;
        }
        Ok(())
    }

    /// As much of a file as is still kept.
    pub async fn upload(&self, id: String) -> Result<Vec<u8>> {
        self.read_in_scope(move |tx| {
            let mut bytes = Vec::new();
            let sql = "SELECT bytes FROM uploads WHERE id = ?1 AND part = ?2";
            while let Some(row) =
                tx.query(sql, params![id.as_str(), bytes.len().div_ceil(PART_BYTES) as u64])?.pop()
            {
                bytes.extend(row.scalar::<Vec<u8>>()?);
            }
            Ok(bytes)
        })
        .await
    }
}

pub(super) fn expire(tx: &Tx<'_>, before: Timestamp, batch: u64) -> Result<usize> {
    let sql = "DELETE FROM uploads WHERE (id, part) IN (SELECT id, part FROM uploads WHERE at < ?1 LIMIT ?2) RETURNING 1";
    Ok(tx.query(sql, params![before, batch])?.len())
}
