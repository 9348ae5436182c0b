//! Opens and closes problems, in the transaction that saves a read.

use std::collections::BTreeMap;

use trueshelf_core::ListingKey;
use trueshelf_core::change::ChangeType;
use trueshelf_core::listing::Snapshot;
use trueshelf_core::problem::{Problem, ProblemKind, ProblemRecord, SkuMute, review};

use super::{mutes, rows, upgrade};
use crate::Result;
use crate::new_change::NewChange;
use crate::ops::listings::rows::{StoredListing, key_params};
use crate::sql::{Json, Param, Tx, params};

/// A locked listing that has just been read, or has had its stock read.
pub(crate) struct JustRead<'a> {
    pub(crate) stored: &'a StoredListing,
    pub(crate) before: &'a Snapshot,
    /// Its stock at Amazon is about to be read.
    pub(crate) awaits_stock: bool,
    /// What the read found is no news.
    pub(crate) is_baseline: bool,
}

/// Makes each listing's open problems those that its snapshot shows, and tells the feed. Pass each listing once.
pub(crate) fn save<'a>(tx: &mut Tx<'_>, reads: impl IntoIterator<Item = JustRead<'a>>) -> Result<()> {
    let is_concerned = |read: &JustRead<'_>| read.before.is_troubled() || read.stored.snapshot.is_troubled();
    let reads: Vec<_> = reads.into_iter().filter(is_concerned).collect();
    let mut open = open_problems(tx, reads.iter().map(|read| &read.stored.key))?;
    let mut reviews = Vec::new();
    for read in &reads {
        let StoredListing { key, snapshot, progress, .. } = read.stored;
        let at = progress.verified_at.unwrap_or(tx.now);
        let findings = snapshot.findings(key, at, read.awaits_stock);
        let channel = snapshot.facts.channel.as_deref();
        let mut review = review(key, channel, open.remove(key).unwrap_or_default(), findings, at);
        for problem in review.opened.iter_mut().filter(|_| read.is_baseline) {
            problem.preexisting = true;
            problem.opened_at =
                upgrade::earliest_known(tx, read, problem.kind)?.map_or(at, |known| known.min(at));
        }
        reviews.push(review);
    }

    update(tx, reviews.iter().flat_map(|review| review.closed.iter().chain(&review.updated)))?;
    insert(tx, reviews.iter_mut().flat_map(|review| &mut review.opened).collect())?;
    for (JustRead { stored, .. }, review) in reads.iter().zip(reviews) {
        let facts = &stored.snapshot.facts;
        let opened =
            review.opened.into_iter().filter(|it| !it.preexisting).map(|it| (ChangeType::ProblemOpened, it));
        for (kind, record) in
            opened.chain(review.closed.into_iter().map(|it| (ChangeType::ProblemClosed, it)))
        {
            let problem = Problem::new(record, facts.asin.clone(), facts.title.clone(), tx.now);
            let change = NewChange::new(kind, Some(stored.key.seller_id.clone()), &problem);
            tx.changes.push(change.of_listing(problem.key));
        }
    }
    Ok(())
}

pub(super) fn open_problems<'a>(
    tx: &Tx<'_>,
    keys: impl Iterator<Item = &'a ListingKey>,
) -> Result<BTreeMap<ListingKey, Vec<ProblemRecord>>> {
    let sql = format!(
        "SELECT {} FROM problems AS p {{by problems_open}}
         WHERE (seller_id, marketplace_id, sku) IN ({{rows}}) AND closed_at IS NULL",
        rows::COLUMNS
    );
    let mut open = BTreeMap::<_, Vec<_>>::new();
    for row in tx.batch(&sql, keys.map(key_params))? {
        let problem = rows::record(&row)?;
        open.entry(problem.key.clone()).or_default().push(problem);
    }
    Ok(open)
}

fn update<'a>(tx: &Tx<'_>, problems: impl Iterator<Item = &'a ProblemRecord>) -> Result<()> {
    tx.batch(
        "UPDATE problems SET detail = w.column2, issue_codes = w.column3, channel = w.column4, opened_at = w.column5,
             closed_at = w.column6
         FROM ({rows}) AS w WHERE id = w.column1",
        problems.map(|it| {
            params![it.id, it.detail.as_str(), issue_codes(it), it.channel.as_deref(), it.opened_at, it.closed_at]
        }),
    )
    .map(drop)
}

/// Gives each its id, and any mute that its SKU has.
fn insert(tx: &Tx<'_>, mut problems: Vec<&mut ProblemRecord>) -> Result<()> {
    let mutes = mutes::of_skus(tx, problems.iter().map(|it| (&it.key.seller_id, &it.key.sku)).collect())?;
    for problem in &mut problems {
        problem.mute = SkuMute::for_problem(&mutes, &problem.key, problem.kind, tx.now);
    }
    let added = tx.batch(
        "INSERT INTO problems (seller_id, marketplace_id, sku, kind, detail, issue_codes, channel, opened_at, preexisting,
                               muted_until, muted_at, muted_by, mute_note)
         {rows} RETURNING id, seller_id, marketplace_id, sku, kind",
        problems.iter().map(|it| {
            let [seller, marketplace, sku] = key_params(&it.key);
            let [until, at, by, note] = rows::mute_params(it.mute.as_ref());
            params![
                seller,
                marketplace,
                sku,
                it.kind,
                it.detail.as_str(),
                issue_codes(it),
                it.channel.as_deref(),
                it.opened_at,
                it.preexisting,
                until,
                at,
                by,
                note,
            ]
        }),
    )?;
    let ids = added.iter().map(|row| Ok(((row.key()?, row.get("kind")?), row.get("id")?)));
    let ids: BTreeMap<(ListingKey, ProblemKind), u64> = ids.collect::<Result<_>>()?;
    for problem in problems {
        problem.id = ids[&(problem.key.clone(), problem.kind)];
    }
    Ok(())
}

fn issue_codes(problem: &ProblemRecord) -> Param<'_> {
    Some(&problem.issue_codes).filter(|codes| !codes.is_empty()).map(Json).into()
}
