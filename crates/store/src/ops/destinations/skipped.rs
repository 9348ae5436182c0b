//! What operators have had destinations pass over. Each is kept while its change is, so that it can be sent after all.

use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::change::FeedCursor;
use trueshelf_core::destination::{DestinationStatus, Lane, Skipped, SkippedChange};
use trueshelf_core::words::ChangeSummary;

use super::{count_delivered, lock, move_to, named, position_column};
use crate::ops::{audit, feed};
use crate::sql::{Conditions, Row, Tx, params};
use crate::{Error, Page, PageRequest, Result, Store};

impl Store {
    /// Passes over what a destination refuses, if that is `expected` or nothing in particular is.
    pub async fn skip(&self, name: String, expected: Option<FeedCursor>, actor: String) -> Result<Skipped> {
        self.write(move |tx| {
            let DestinationStatus { refused: Some(refused), failing: Some(failure), refused_summary, .. } =
                lock(tx, &name)?
            else {
                return Err(Error::Declined(format!("{name} is refusing no change, so there is none to skip")));
            };
            if expected.is_some_and(|cursor| cursor != refused) {
                return Err(Error::Declined(format!("{name} is stuck at another change, {refused}")));
            }
            let lane = tx.one("SELECT failing_lane FROM destinations WHERE name = ?1", params![name.as_str()])?.scalar()?;
            // After a replay, a change can be skipped again.
            tx.execute(
                &format!(
                    "INSERT INTO skipped_changes (destination, sequence, position, lane, error, reply, actor, skipped_at)
                     SELECT name, refused, {}, failing_lane, error, reply, ?2, ?3 FROM destinations WHERE name = ?1
                     ON CONFLICT (destination, sequence) DO UPDATE SET position = excluded.position, lane = excluded.lane,
                         error = excluded.error, reply = excluded.reply, actor = excluded.actor, skipped_at = excluded.skipped_at",
                    position_column(lane)
                ),
                params![name.as_str(), actor.as_str(), tx.now],
            )?;
            let status = move_to(tx, &name, lane, refused, "skipped")?;
            let entry = NewAuditEntry::new(&actor, AuditAction::DestinationSkipped, &name);
            audit::record(tx, &entry.with(format!("change {refused}")))?;
            let change = SkippedChange {
                destination: name,
                cursor: refused,
                summary: refused_summary.unwrap_or_else(|| "A change that is no longer kept".to_owned()),
                error: failure.error,
                reply: failure.reply,
                actor,
                skipped_at: tx.now,
            };
            Ok(Skipped { status, change })
        })
        .await
    }

    /// One destination's, the latest change first.
    pub async fn skipped_changes(&self, name: String, page: PageRequest) -> Result<Page<SkippedChange>> {
        self.read(move |tx| {
            let head = named(tx, &name)?.cursor;
            let mut conditions = Conditions::default();
            conditions.add("s.destination = ?", params![name.as_str()]);
            conditions.add_if_some("s.sequence < ?", page.after::<u64>()?);
            let sql = format!(
                "SELECT s.sequence, s.error, s.reply, s.actor, s.skipped_at, c.type, c.data
                 FROM skipped_changes AS s JOIN changes AS c ON c.sequence = s.sequence
                 WHERE {} ORDER BY s.sequence DESC LIMIT {}",
                conditions.sql(),
                page.size() + 1
            );
            let skipped = |row: Row| {
                Ok(SkippedChange {
                    destination: name.clone(),
                    cursor: FeedCursor { sequence: row.get("sequence")?, ..head },
                    summary: ChangeSummary::of(&row.get::<String>("type")?, &row.get::<String>("data")?)
                        .to_string(),
                    error: row.get("error")?,
                    reply: row.get("reply")?,
                    actor: row.get("actor")?,
                    skipped_at: row.get("skipped_at")?,
                })
            };
            let items =
                tx.query(&sql, &conditions.params)?.into_iter().map(skipped).collect::<Result<_>>()?;
            Ok(Page::cut(items, page.size(), |it| it.cursor.sequence))
        })
        .await
    }

    /// Where a destination was when it was made to pass over all up to `skipped`, or as near as the feed reaches.
    pub async fn skipped_from(&self, name: String, skipped: FeedCursor) -> Result<(Lane, FeedCursor)> {
        self.read(move |tx| {
            let floor = feed::FeedRange::of(tx)?.floor;
            let sql = "SELECT lane, position FROM skipped_changes WHERE destination = ?1 AND sequence = ?2";
            match tx.query(sql, params![name.as_str(), skipped.sequence])?.pop() {
                Some(row) if skipped.epoch == floor.epoch => {
                    Ok((row.get("lane")?, floor.max(FeedCursor { sequence: row.get("position")?, ..floor })))
                }
                _ => Err(Error::Declined(format!("{name} has no skipped change {skipped}"))),
            }
        })
        .await
    }

    /// Notes that the receiver has taken what was skipped, which was `delivered` changes.
    pub async fn record_resent(&self, name: String, skipped: FeedCursor, delivered: u64) -> Result<()> {
        self.write(move |tx| {
            count_delivered(tx, &name, delivered)?;
            let sql = "DELETE FROM skipped_changes WHERE destination = ?1 AND sequence = ?2";
            tx.execute(sql, params![name.as_str(), skipped.sequence])
        })
        .await
    }
}

pub(crate) fn forget_those_not_in_feed(tx: &Tx<'_>) -> Result<()> {
    let sql = "DELETE FROM skipped_changes
               WHERE (SELECT count(*) FROM changes WHERE changes.sequence = skipped_changes.sequence) = 0";
    tx.execute(sql, params![])
}
