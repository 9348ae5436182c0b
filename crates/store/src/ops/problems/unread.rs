//! The times in which listings couldn't be read: a listing's reads failed, Amazon refused the seller's credentials,
//! or no process owned the seller. Each gets a row when it ends. Until then its start is kept with its subject.

use jiff::Timestamp;
use trueshelf_core::problem::{SHORTEST_UNREAD_PERIOD, UnreadPeriod};
use trueshelf_core::{Credentials, ListingKey, Region, SellerId};

use crate::Result;
use crate::sql::{Row, Tx, params};

const REFUSED: &str = "Amazon refused the seller's credentials";
const UNOWNED: &str = "trueshelf wasn't running for this seller";

/// When each seller that has no live owner lost its last.
const LEASE_ENDS: &str = "SELECT CASE WHEN l.holder IS NULL THEN l.released_at ELSE n.expires_at END
    FROM leases AS l LEFT JOIN nodes AS n ON n.id = l.holder WHERE l.kind = 'seller' AND l.subject = ?1";

pub(crate) fn of_listing(key: &ListingKey, since: Timestamp, error: &str) -> UnreadPeriod {
    let why = format!("Its reads failed: {error}");
    UnreadPeriod {
        marketplace_id: Some(key.marketplace_id.clone()),
        sku: Some(key.sku.clone()),
        ..of_seller(since, why)
    }
}

fn of_region(region: Region, since: Timestamp) -> UnreadPeriod {
    UnreadPeriod { region: Some(region), ..of_seller(since, REFUSED.to_owned()) }
}

fn of_seller(since: Timestamp, why: String) -> UnreadPeriod {
    UnreadPeriod { region: None, marketplace_id: None, sku: None, since, until: None, why }
}

fn counts(tx: &Tx<'_>, period: &UnreadPeriod) -> bool {
    period.since + SHORTEST_UNREAD_PERIOD <= tx.now
}

/// Records that these have ended now.
pub(crate) fn end<'a>(
    tx: &Tx<'_>,
    periods: impl IntoIterator<Item = (&'a SellerId, &'a UnreadPeriod)>,
) -> Result<()> {
    tx.batch(
        "INSERT INTO unread_periods (seller_id, region, marketplace_id, sku, started_at, ended_at, why) {rows}",
        periods.into_iter().filter(|(_, period)| counts(tx, period)).map(|(seller, it)| {
            params![seller, it.region, it.marketplace_id.as_ref(), it.sku.as_ref(), it.since, tx.now, it.why.as_str()]
        }),
    )
    .map(drop)
}

/// The time for which a seller has had no owner, if it ever had one and has none now.
fn unowned(tx: &Tx<'_>, seller: &SellerId) -> Result<Option<UnreadPeriod>> {
    let ends = tx.query(LEASE_ENDS, params![seller])?.pop().map(|row| row.scalar::<Option<Timestamp>>());
    Ok(unowned_since(tx, ends.transpose()?.flatten()))
}

/// The same, given when its last lease ends.
pub(crate) fn unowned_since(tx: &Tx<'_>, lease_ends: Option<Timestamp>) -> Option<UnreadPeriod> {
    lease_ends.filter(|at| *at <= tx.now).map(|since| of_seller(since, UNOWNED.to_owned()))
}

/// Follows each account's stored `credentials`, given its `refused_since`. A new owner finds them untried at first,
/// which ends no refusal.
pub(crate) fn follow_credentials(tx: &Tx<'_>, accounts: &[Row]) -> Result<()> {
    let mut changed = Vec::new();
    let mut ended = Vec::new();
    for account in accounts {
        let seller: SellerId = account.get("seller_id")?;
        let region: Region = account.get("region")?;
        match (account.json("credentials")?, account.get("refused_since")?) {
            (Credentials::Refused(_), None) => changed.push((seller, region, Some(tx.now))),
            (Credentials::Ok, Some(since)) => {
                ended.push((seller.clone(), of_region(region, since)));
                changed.push((seller, region, None));
            }
            _ => {}
        }
    }
    end(tx, ended.iter().map(|(seller, period)| (seller, period)))?;
    tx.batch(
        "UPDATE accounts SET refused_since = w.column3 FROM ({rows}) AS w WHERE seller_id = w.column1 AND region = w.column2",
        changed.iter().map(|(seller, region, since)| params![seller, *region, *since]),
    )
    .map(drop)
}

/// A seller's periods that touch the time from `since` to `until`, and all that haven't ended.
pub(super) fn all(
    tx: &Tx<'_>,
    seller: &SellerId,
    since: Timestamp,
    until: Timestamp,
) -> Result<Vec<UnreadPeriod>> {
    let mut periods = Vec::from_iter(unowned(tx, seller)?);
    let sql = "SELECT region, refused_since FROM accounts WHERE seller_id = ?1 AND refused_since IS NOT NULL";
    for row in tx.query(sql, params![seller])? {
        periods.push(of_region(row.get("region")?, row.get("refused_since")?));
    }
    let sql = "SELECT seller_id, marketplace_id, sku, failing_since, coalesce(error, '') AS error
               FROM listings {by listings_failing} WHERE seller_id = ?1 AND failing_since < ?2";
    for row in tx.query(sql, params![seller, until])? {
        periods.push(of_listing(&row.key()?, row.get("failing_since")?, &row.get::<String>("error")?));
    }
    periods.retain(|period| counts(tx, period));

    let sql = "SELECT region, marketplace_id, sku, started_at, ended_at, why FROM unread_periods {by unread_periods_by_seller}
               WHERE seller_id = ?1 AND ended_at > ?2 AND started_at < ?3";
    for row in tx.query(sql, params![seller, since, until])? {
        periods.push(UnreadPeriod {
            region: row.get("region")?,
            marketplace_id: row.get("marketplace_id")?,
            sku: row.get("sku")?,
            since: row.get("started_at")?,
            until: row.get("ended_at")?,
            why: row.get("why")?,
        });
    }
    Ok(periods)
}
