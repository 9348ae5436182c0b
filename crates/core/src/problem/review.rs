//! What a read does to a listing's problems.

use jiff::Timestamp;

use super::{ProblemKind, ProblemRecord};
use crate::ListingKey;

/// Far beyond what Amazon gives. It keeps a problem inside one index entry.
const LONGEST_CHANNEL: usize = 40;

/// Evidence, in one read, of one kind of problem.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub kind: ProblemKind,
    pub detail: String,
    pub issue_codes: Vec<String>,
    /// If not, it is too weak to open a problem, and only keeps one open.
    pub is_enough_to_open: bool,
}

/// The problems that a read changes, each list worst first.
#[derive(Debug, Default, PartialEq)]
pub struct Review {
    pub opened: Vec<ProblemRecord>,
    /// Still open, with another cause, channel or time.
    pub updated: Vec<ProblemRecord>,
    pub closed: Vec<ProblemRecord>,
}

/// Compares a listing's `open` problems with the `findings` of a read that started `at` that time.
pub fn review(
    key: &ListingKey,
    channel: Option<&str>,
    mut open: Vec<ProblemRecord>,
    mut findings: Vec<Finding>,
    at: Timestamp,
) -> Review {
    let mut review = Review::default();
    let channel = channel.filter(|code| code.len() <= LONGEST_CHANNEL).map(str::to_owned);
    open.sort_by_key(|problem| problem.kind);
    findings.sort_by_key(|finding| finding.kind);
    for problem in open {
        // A time after this read is from a clock that was wrong.
        let opened_at = problem.opened_at.min(at);
        let Some(place) = findings.iter().position(|finding| finding.kind == problem.kind) else {
            review.closed.push(ProblemRecord { opened_at, closed_at: Some(at), ..problem });
            continue;
        };
        let Finding { detail, issue_codes, .. } = findings.remove(place);
        let now =
            ProblemRecord { detail, issue_codes, channel: channel.clone(), opened_at, ..problem.clone() };
        review.updated.extend((now != problem).then_some(now));
    }
    for Finding { kind, detail, issue_codes, .. } in findings.into_iter().filter(|it| it.is_enough_to_open) {
        review.opened.push(ProblemRecord {
            id: 0,
            key: key.clone(),
            kind,
            detail,
            issue_codes,
            channel: channel.clone(),
            opened_at: at,
            closed_at: None,
            preexisting: false,
            mute: None,
        });
    }
    review
}
