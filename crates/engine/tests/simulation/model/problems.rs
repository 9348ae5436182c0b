//! Each listing's open problems are exactly those that its saved reads imply. Each is opened once, closed once, and
//! told to the feed in the commit that did so.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::listing::{Known, Listing};
use super::listings::{Change, Listings};
use super::{Key, Sight, Sights, Verdict, causes, count, guarantee};
use crate::journal::{ListingRow, ProblemRow, Row};

type Kinds = BTreeSet<String>;

#[derive(Default)]
pub(super) struct Problems {
    /// The id of each open problem, by its kind.
    open: BTreeMap<Key, BTreeMap<String, u64>>,
    ever_opened: BTreeSet<u64>,
    closed_at: BTreeMap<u64, i64>,
    /// Each listing's row before the commit that is being judged.
    rows: BTreeMap<Key, ListingRow>,
}

impl Problems {
    /// `listings` has already taken the commit in, and found that it `saved` these reads.
    pub(super) fn commit(
        &mut self,
        rows: &[Row],
        listings: &Listings,
        saved: &[Change],
        sights: &mut Sights,
    ) -> Verdict {
        let mut written = BTreeMap::<&Key, Vec<&ProblemRow>>::new();
        let mut told = Vec::new();
        for row in rows {
            match row {
                Row::Listing(key, _) => drop(written.entry(key).or_default()),
                Row::Problem(key, problem) => written.entry(key).or_default().push(problem),
                Row::Change { kind, data, .. } if kind.starts_with("problem.") => {
                    let data: Value = serde_json::from_str(data).unwrap();
                    told.push((kind.as_str(), data["id"].as_u64().unwrap()));
                }
                _ => {}
            }
        }

        let mut to_tell = Vec::new();
        for (key, problems) in written {
            let Some(listing) = listings.all.get(key) else {
                guarantee!(4, problems.is_empty(), "{key:?} has a problem, and no listing");
                continue;
            };
            let before = saved.iter().find(|(saved, ..)| saved == key).map(|(_, before, _)| before);
            let allowed = self.allowed(key, listing, before.is_some());
            let is_first_read = before.is_some_and(|it| it.state == "unknown");
            for problem in problems {
                to_tell.extend(self.apply(key, listing, problem, is_first_read, sights)?);
            }
            let open = self.kinds(key);
            guarantee!(4, allowed.contains(&open), "{key:?} has the problems {open:?}, and not {allowed:?}");
            if open.len() > 1 {
                count(sights, Sight::SeveralProblems);
            }
            if open.is_empty() && listing.known.wants_stock() {
                count(sights, Sight::ProblemAwaitingStock);
            }
        }
        told.sort_unstable();
        to_tell.sort_unstable();
        guarantee!(10, told == to_tell, "problems are told as {told:?}, and not {to_tell:?}");
        Ok(())
    }

    fn kinds(&self, key: &Key) -> Kinds {
        self.open.get(key).into_iter().flat_map(BTreeMap::keys).cloned().collect()
    }

    /// What a listing's open problems may be after this commit. There is one answer, except that a read of stock
    /// which changes nothing can't be told from any other write.
    fn allowed(&mut self, key: &Key, Listing { row, known, .. }: &Listing, is_saved: bool) -> Vec<Kinds> {
        let old = self.rows.insert(key.clone(), row.clone()).unwrap_or_default();
        let open = self.kinds(key);
        let implied = |may_guess| implied(known, row.verified_at.unwrap_or(0), &open, may_guess);
        let is_new_read =
            (old.verified_at, old.applied, &old.state) != (row.verified_at, row.applied, &row.state);
        if is_saved && is_new_read {
            vec![implied(!known.wants_stock() || known.stock.is_some())]
        } else if is_saved || (old.stock_due_at.is_some() && row.stock_due_at.is_none()) {
            vec![implied(true)]
        } else if old.stock_due_at.is_some() {
            vec![implied(true), open]
        } else {
            vec![open]
        }
    }

    /// Gives the entry that the feed must have for it, if any.
    fn apply(
        &mut self,
        key: &Key,
        listing: &Listing,
        problem: &ProblemRow,
        is_first_read: bool,
        sights: &mut Sights,
    ) -> Verdict<Option<(&'static str, u64)>> {
        let ProblemRow { id, kind, opened_at, closed_at, preexisting } = problem;
        let read_at = listing.row.verified_at;
        let open = self.open.entry(key.clone()).or_default();
        if self.ever_opened.insert(*id) {
            guarantee!(3, open.insert(kind.clone(), *id).is_none(), "{key:?} had {kind} opened twice");
            if *preexisting == 0 {
                guarantee!(4, Some(*opened_at) == read_at, "{problem:?} is not dated by its read");
                count(sights, Sight::OpenedProblem);
                return Ok(Some(("problem.opened", *id)));
            }
            let is_no_news = if is_first_read { !listing.named } else { listing.known.wants_stock() };
            guarantee!(10, is_no_news, "{problem:?} of {key:?} is kept from the feed");
            count(sights, Sight::PreexistingProblem);
            return Ok(None);
        }
        let Some(at) = *closed_at else {
            guarantee!(3, open.get(kind) == Some(id), "{problem:?} was opened again");
            return Ok(None);
        };
        if let Some(earlier) = self.closed_at.insert(*id, at) {
            // Only a time from a clock that was ahead is put right.
            guarantee!(3, at < earlier && *opened_at <= at, "{problem:?} was written after it closed");
            return Ok(None);
        }
        guarantee!(
            4,
            *closed_at == read_at && Some(*opened_at) <= read_at,
            "{problem:?} is not dated by its reads"
        );
        open.remove(kind);
        count(sights, Sight::ClosedProblem);
        Ok(Some(("problem.closed", *id)))
    }
}

/// The manual's rules, for a listing that was read `at` that time and had the problems `open`.
fn implied(known: &Known, at: i64, open: &Kinds, may_guess: bool) -> Kinds {
    let Known { state, item, .. } = known;
    let mut kinds = match *state {
        "not_found" => return ["not_found".to_owned()].into(),
        "buyable" => Vec::new(),
        _ => causes::sure(known, at),
    };
    if causes::is_parent(item) {
        kinds.retain(|kind| ["suppressed", "variation_parent"].contains(kind));
        return kinds.into_iter().map(str::to_owned).collect();
    }
    if *state != "buyable" {
        let mut guesses = causes::likely(item);
        if kinds.is_empty() && guesses.is_empty() {
            guesses.push("unexplained");
        }
        kinds.extend(guesses.first().filter(|_| may_guess && kinds.is_empty()));
        kinds.extend(guesses.iter().filter(|kind| open.contains(**kind)));
    }
    kinds.extend(causes::beside_buying(known, at));
    kinds.into_iter().map(str::to_owned).collect()
}
