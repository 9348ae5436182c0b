//! Listing and counting problems.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use trueshelf_core::change::FeedCursor;
use trueshelf_core::problem::{Problem, ProblemCounts, ProblemKind, ProblemRecord};
use trueshelf_core::{ListingKey, MarketplaceId, SellerId, Sku};

use super::reads;
use super::rows::{self, IS_MUTED};
use crate::ops::feed;
use crate::ops::listings::tallies;
use crate::sql::{Conditions, Tx, params};
use crate::{Page, PageRequest, Result, Store};

/// Open problems are bounded by the listings, but closed ones run to millions.
const MOST_COUNTED_WITH_CLOSED: u64 = 10_000;

/// Which problems to list. A problem must match one value of each list that isn't empty.
#[derive(Debug, Clone, Default)]
pub struct ProblemFilter {
    pub sellers: Vec<SellerId>,
    pub marketplaces: Vec<MarketplaceId>,
    pub sku: Option<Sku>,
    pub kinds: Vec<ProblemKind>,
    pub issue_codes: Vec<String>,
    /// A channel's code, or the start of several.
    pub channel: Option<String>,
    pub open: Option<bool>,
    pub muted: Option<bool>,
    /// Leaves out the closed, the muted and variation parents.
    pub needs_attention: bool,
    /// Opened at this time or later.
    pub since: Option<Timestamp>,
    /// Opened before this time.
    pub until: Option<Timestamp>,
}

/// Part of the list of problems.
#[derive(Debug, Clone)]
pub struct ProblemPage {
    /// The latest to open first.
    pub page: Page<Problem>,
    /// How many match on all pages, or at least this many.
    pub total: u64,
    pub is_total_exact: bool,
    /// The end of the feed when the page was read.
    pub feed_cursor: FeedCursor,
}

impl Store {
    pub async fn problems(&self, mut filter: ProblemFilter, page: PageRequest) -> Result<ProblemPage> {
        self.read_in_scope(move |tx| {
            tx.name_own_sellers(&mut filter.sellers);
            let most = if filter.is_only_open() { u64::MAX } else { MOST_COUNTED_WITH_CLOSED };
            let total = count(tx, &filter, most.saturating_add(1))?;
            let after = page.after::<(Timestamp, u64)>()?;
            let ids = select(tx, &filter, after, total.min(page.size() as u64 + 1))?;
            Ok(ProblemPage {
                page: Page::cut(rows::load_in_order(tx, &ids)?, page.size(), |it| (it.opened_at, it.id)),
                total: total.min(most),
                is_total_exact: total <= most,
                feed_cursor: feed::head(tx)?,
            })
        })
        .await
    }

    /// All that match, in the same order; or none, if there are more than `most`.
    pub async fn all_problems(&self, mut filter: ProblemFilter, most: u64) -> Result<Option<Vec<Problem>>> {
        self.read_in_scope(move |tx| {
            tx.name_own_sellers(&mut filter.sellers);
            let ids = select(tx, &filter, None, most + 1)?;
            (ids.len() as u64 <= most).then(|| rows::load_in_order(tx, &ids)).transpose()
        })
        .await
    }

    /// The kinds of problem that each of `keys` has open, worst first, if it has any.
    pub async fn open_kinds(&self, keys: Vec<ListingKey>) -> Result<BTreeMap<ListingKey, Vec<ProblemKind>>> {
        self.require_sellers(keys.iter().map(|key| &key.seller_id))?;
        let open = self.read_in_scope(move |tx| reads::open_problems(tx, keys.iter())).await?;
        let sorted = |problems: Vec<ProblemRecord>| BTreeSet::from_iter(problems.iter().map(|it| it.kind));
        Ok(open.into_iter().map(|(key, problems)| (key, Vec::from_iter(sorted(problems)))).collect())
    }
}

impl ProblemFilter {
    fn is_only_open(&self) -> bool {
        self.open == Some(true) || self.needs_attention
    }

    /// The smallest index that is in order of time and has all that match.
    fn index(&self, tx: &Tx<'_>) -> &'static str {
        // A scope's problems are sorted rather than sought among everyone's.
        let by_seller = self.sellers.len() == 1 || !tx.scope.is_everything();
        match self {
            Self { sku: Some(_), .. } => "problems_by_sku",
            _ if self.is_only_open() && by_seller => "problems_by_closing",
            _ if self.is_only_open() => "problems_open_by_time",
            _ if by_seller => "problems_by_seller",
            _ if !self.issue_codes.is_empty() => "problems_with_issues",
            _ if self.kinds.len() == 1 && self.sellers.is_empty() => "problems_by_kind",
            _ => "problems_by_time",
        }
    }

    fn conditions(&self, now: Timestamp) -> Conditions<'_> {
        let mut conditions = Conditions::default();
        conditions.add_if_any("seller_id", &self.sellers);
        conditions.add("{own seller seller_id}", []);
        conditions.add_if_any("marketplace_id", &self.marketplaces);
        conditions.add_if_any("sku", &self.sku);
        conditions.add_if_any("kind", self.kinds.iter().copied());
        conditions.add_if_some("opened_at >= ?", self.since);
        conditions.add_if_some("opened_at < ?", self.until);
        if let Some(start) = &self.channel {
            conditions.add("substr(channel, 1, length(?)) = ?", params![start.as_str(), start.as_str()]);
        }
        if !self.issue_codes.is_empty() {
            // Unlike `LIKE`, this has no wildcards, and minds case on both databases.
            let tests =
                vec!["replace(issue_codes, ?, '') <> issue_codes"; self.issue_codes.len()].join(" OR ");
            let quoted = self.issue_codes.iter().map(|code| serde_json::json!(code).to_string().into());
            conditions.add(&format!("issue_codes IS NOT NULL AND ({tests})"), quoted);
        }
        if self.is_only_open() {
            conditions.add("closed_at IS NULL", []);
        }
        if self.open == Some(false) {
            conditions.add("closed_at IS NOT NULL", []);
        }
        if self.needs_attention {
            conditions.add("kind <> ?", params![ProblemKind::VariationParent]);
        }
        for muted in self.muted.into_iter().chain(self.needs_attention.then_some(false)) {
            let test = if muted { "muted_until IS NOT NULL AND" } else { "NOT" };
            conditions.add(&format!("{test} {IS_MUTED}"), params![now]);
        }
        conditions
    }
}

fn count(tx: &Tx<'_>, filter: &ProblemFilter, most: u64) -> Result<u64> {
    let conditions = filter.conditions(tx.now);
    let matching = format!("problems {{by {}}} WHERE {}", filter.index(tx), conditions.sql());
    let sql = match most {
        u64::MAX => format!("SELECT count(*) FROM {matching}"),
        _ => format!("SELECT count(*) FROM (SELECT 1 FROM {matching} LIMIT {most}) AS matching"),
    };
    tx.one(&sql, &conditions.params)?.scalar()
}

fn select(
    tx: &Tx<'_>,
    filter: &ProblemFilter,
    after: Option<(Timestamp, u64)>,
    limit: u64,
) -> Result<Vec<u64>> {
    let mut conditions = filter.conditions(tx.now);
    if let Some((opened_at, id)) = after {
        conditions.add("(opened_at, id) < (?, ?)", params![opened_at, id]);
    }
    let sql = format!(
        "SELECT id FROM problems {{by {}}} WHERE {} ORDER BY opened_at DESC, id DESC LIMIT ?{}",
        filter.index(tx),
        conditions.sql(),
        conditions.params.len() + 1
    );
    conditions.params.push(limit.into());
    tx.query(&sql, &conditions.params)?.iter().map(|row| row.scalar()).collect()
}

/// A mute ends with no write, so the muted can't be tallied as the open are.
pub(crate) fn counts(tx: &Tx<'_>) -> Result<BTreeMap<SellerId, ProblemCounts>> {
    let rows = tx.query(
        "SELECT seller_id, kind, count(*) AS muted FROM problems {by problems_muted}
         WHERE closed_at IS NULL AND muted_until IS NOT NULL AND muted_until > ?1 AND {own seller seller_id}
         GROUP BY seller_id, kind",
        params![tx.now],
    )?;
    let muted = rows.iter().map(|row| Ok(((row.get("seller_id")?, row.get("kind")?), row.get("muted")?)));
    let muted: BTreeMap<(SellerId, ProblemKind), u64> = muted.collect::<Result<_>>()?;
    let mut counts = BTreeMap::<_, ProblemCounts>::new();
    for (seller, kind, open) in tallies::problems(tx)? {
        let muted = muted.get(&(seller.clone(), kind)).copied().unwrap_or(0);
        counts.entry(seller).or_default().add(kind, open, muted);
    }
    Ok(counts)
}
