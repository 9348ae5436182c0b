//! The index of `search_texts`, which each database keeps in its own way: FTS5 on SQLite, and GIN on PostgreSQL.
//!
//! It has every run of three characters, and gives the texts that have all the runs that are asked for. Those are
//! only candidates, since the runs may lie apart.

use super::{Param, Tx, params};
use crate::Result;

/// More would cost more to look up than they rule out.
const MOST_ASKED: usize = 4;

impl Tx<'_> {
    /// A table of the rows of `search_texts` that may have `text`, and the one parameter that it takes, as `?1`.
    pub(crate) fn text_candidates(&self, text: &str) -> (&'static str, Param<'static>) {
        let trigrams = some_trigrams(text);
        if !self.connection.is_sqlite() {
            let quoted = |run: &str| format!("'{}'", run.replace('\\', "\\\\").replace('\'', "''"));
            let query = match trigrams.is_empty() {
                true => format!("{}:*", quoted(text)),
                false => Vec::from_iter(trigrams.iter().map(|run| quoted(run))).join(" & "),
            };
            // The offset keeps the outer query's tests from leading to another index.
            (
                "(SELECT * FROM search_texts WHERE trigrams(text) @@ CAST(?1 AS tsquery) OFFSET 0)",
                query.into(),
            )
        } else if trigrams.is_empty() {
            let table = "(SELECT * FROM search_texts NOT INDEXED WHERE id IN
                (SELECT doc FROM search_trigrams WHERE term >= ?1 AND term <= ?1 || char(1114111, 1114111)))";
            (table, text.to_owned().into())
        } else {
            let quoted = trigrams.iter().map(|run| format!("\"{}\"", run.replace('"', "\"\"")));
            let table =
                "(SELECT t.* FROM search_index(?1) AS hit CROSS JOIN search_texts AS t ON t.id = hit.rowid)";
            (table, Vec::from_iter(quoted).join(" ").into())
        }
    }

    /// The function that gives where its second argument is in its first, or 0.
    pub(crate) fn position_function(&self) -> &'static str {
        if self.connection.is_sqlite() { "instr" } else { "strpos" }
    }

    /// Follows a `SELECT` that takes work from a queue.
    pub(crate) fn skip_locked(&self) -> &'static str {
        if self.connection.locks_rows() { "FOR UPDATE SKIP LOCKED" } else { "" }
    }

    /// Indexes the last `count` rows that this transaction added to `search_texts`.
    pub(crate) fn index_new_texts(&self, count: usize) -> Result<()> {
        let sql = "INSERT INTO search_index (rowid, text)
                   SELECT id, text FROM search_texts WHERE id > (SELECT max(id) FROM search_texts) - ?1 ORDER BY id";
        if self.connection.is_sqlite() { self.execute(sql, params![count as u64]) } else { Ok(()) }
    }
}

/// Spread evenly from the first to the last, since runs that overlap rule out much the same texts. A text of one or
/// two characters has none.
fn some_trigrams(text: &str) -> Vec<String> {
    let characters = Vec::from_iter(text.chars());
    let all = Vec::from_iter(characters.windows(3));
    let count = all.len().min(characters.len().div_ceil(3)).min(MOST_ASKED);
    (0..count).map(|nth| all[nth * (all.len() - 1) / (count - 1).max(1)].iter().collect()).collect()
}
