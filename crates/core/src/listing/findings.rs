//! Everything that a read shows to be wrong with a listing. Its reason is only the surest of these.

use jiff::Timestamp;

use super::explain::{Evidence, Reason};
use super::{Issue, Snapshot, State};
use crate::ListingKey;
use crate::problem::{Finding, ProblemKind};

const HIDES: &str = "SEARCH_SUPPRESSED";
/// Far beyond what Amazon gives. These keep a problem inside one index entry.
const LONGEST_CODE: usize = 40;
const MOST_CODES: usize = 12;

impl Snapshot {
    /// Whether it can have any finding. That is quick to tell, and false for most listings.
    pub fn is_troubled(&self) -> bool {
        self.facts.reason_code.is_some() || self.is_hidden() || self.facts.business_only == Some(true)
    }

    /// At most one finding of each kind, for a snapshot that was read at `verified_at`. While it `awaits_stock`, which
    /// explains most unbuyable listings that Amazon ships, no cause is guessed.
    pub fn findings(&self, key: &ListingKey, verified_at: Timestamp, awaits_stock: bool) -> Vec<Finding> {
        if !self.is_troubled() {
            return Vec::new();
        }
        let Some(document) = self.stored_document(key).filter(|_| self.state != State::NotFound) else {
            let reason = self.facts.reason_code.zip(self.facts.reason.clone());
            return reason.map(|reason| self.finding_of(reason, true)).into_iter().collect();
        };
        let evidence = Evidence::new(&self.facts, &document, verified_at);
        let is_buyable = self.state == State::Buyable;
        // A parent is meant to have no price, stock or place in search. Only what Amazon does to it counts.
        if let Some(parent) = evidence.parent() {
            let reasons = evidence.suppression().into_iter().chain([parent]).filter(|_| !is_buyable);
            return reasons.map(|reason| self.finding_of(reason, true)).collect();
        }

        let mut findings = if is_buyable { Vec::new() } else { self.causes(&evidence, awaits_stock) };
        if self.is_hidden() {
            let cause = self.issues_behind(ProblemKind::HiddenFromSearch).next();
            let detail =
                cause.map_or("Shoppers can't find it".to_owned(), |it| format!("Hidden from search: {it}"));
            findings.push(self.finding(ProblemKind::HiddenFromSearch, detail, true));
        }
        if self.facts.business_only == Some(true) {
            let detail = "Only businesses can buy it: it has no open offer for consumers".to_owned();
            findings.push(self.finding(ProblemKind::BusinessOnly, detail, true));
        }
        findings
    }

    /// Each sure cause stands by itself. A likely one opens a problem only if nothing else explains the listing, but
    /// keeps it open for as long as its evidence lasts: an error isn't mended by a sell-out.
    fn causes(&self, evidence: &Evidence<'_>, awaits_stock: bool) -> Vec<Finding> {
        let incomplete = (self.state == State::Incomplete).then(|| evidence.incomplete());
        let sure = incomplete.into_iter().chain(evidence.sure_causes());
        let mut findings: Vec<_> = sure.map(|reason| self.finding_of(reason, true)).collect();
        let may_guess = !awaits_stock || self.facts.fba_stock.is_some();
        for reason in evidence.likely_causes() {
            let kind = ProblemKind::from(reason.0);
            // An error that has grown into a suppression is that problem now.
            let is_superseded = kind == ProblemKind::Error && self.issues_behind(kind).next().is_none();
            if !is_superseded && findings.iter().all(|finding| finding.kind != kind) {
                findings.push(self.finding_of(reason, may_guess && findings.is_empty()));
            }
        }
        if findings.is_empty() {
            findings.push(self.finding_of(evidence.unexplained(), may_guess));
        }
        findings
    }

    fn finding_of(&self, (code, words): Reason, is_enough_to_open: bool) -> Finding {
        self.finding(code.into(), words, is_enough_to_open)
    }

    fn finding(&self, kind: ProblemKind, detail: String, is_enough_to_open: bool) -> Finding {
        let codes = self.issues_behind(kind).map(|issue| issue.code.clone());
        let is_code =
            |code: &String| (1..=LONGEST_CODE).contains(&code.len()) && !code.contains(char::is_control);
        let mut issue_codes: Vec<_> = codes.filter(is_code).collect();
        issue_codes.dedup();
        issue_codes.truncate(MOST_CODES);
        Finding { kind, detail, issue_codes, is_enough_to_open }
    }

    fn issues_behind(&self, kind: ProblemKind) -> impl Iterator<Item = &Issue> {
        self.facts.issues().iter().filter(move |issue| match kind {
            ProblemKind::Suppressed => issue.stops_sales(),
            ProblemKind::Error | ProblemKind::Incomplete => issue.severity == "ERROR" && !issue.stops_sales(),
            ProblemKind::HiddenFromSearch => issue.enforcements.iter().any(|action| action == HIDES),
            _ => false,
        })
    }
}
