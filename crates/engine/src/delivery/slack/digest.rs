//! A burst of changes as one Slack message, the worst first.

use std::collections::BTreeMap;

use serde::Deserialize;
use trueshelf_core::ListingKey;
use trueshelf_core::change::{Change, ChangeType};
use trueshelf_core::listing::ReasonCode;
use trueshelf_core::problem::ProblemKind;
use trueshelf_core::words::listed;
use trueshelf_core::write::Verdict;
use trueshelf_store::DestinationFilter;

use super::{Line, Message, Page};

/// Alerts have this many lines, and so have all other changes together, unless more are suppressions.
const LINES_SHOWN: usize = 10;
/// More would pass Slack's limit on a message's blocks, and go in the next message.
const MOST_SUPPRESSIONS: usize = 12;

/// The worst come first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Suppression,
    AlertRaised,
    Opened(ProblemKind),
    /// With its verdict.
    WriteFailed(String),
    AlertCleared,
    Closed(ProblemKind),
    /// With its type.
    Other(String),
}

/// Its size is the same for a million changes as for a hundred.
pub(in crate::delivery) struct Digest {
    /// Where problems aren't sent, a listing's own changes are all that tells of its suppression.
    takes_problems: bool,
    /// How many changes each has, and the first of them in words.
    groups: BTreeMap<Group, (u64, Vec<Line>)>,
}

impl Digest {
    pub(in crate::delivery) fn new(interest: &DestinationFilter) -> Self {
        Self { takes_problems: interest.takes(ChangeType::ProblemOpened), groups: BTreeMap::new() }
    }

    /// Says whether there was room for it. Only a suppression, which is never left unnamed, can find none.
    pub(in crate::delivery) fn add(&mut self, change: &Change) -> bool {
        let (group, line) = self.classify(change);
        let room = if group == Group::Suppression { MOST_SUPPRESSIONS } else { LINES_SHOWN };
        let is_suppression = group == Group::Suppression;
        let (count, lines) = self.groups.entry(group).or_default();
        if lines.len() < room {
            lines.push(line);
        } else if is_suppression {
            return false;
        }
        *count += 1;
        true
    }

    pub(in crate::delivery) fn total(&self) -> u64 {
        self.groups.values().map(|(count, _)| count).sum()
    }

    pub(in crate::delivery) fn message(&self) -> Message {
        let shown = self.shown();
        if let (1, [only]) = (self.total(), &shown[..]) {
            let page = only.subject.as_ref().map_or(Page::at("/"), |(_, key)| Page::of_listing(key));
            return Message { lines: vec![("", only.clone())], page };
        }
        let counts = self.groups.iter().map(|(group, (count, _))| format!("{count} {}", group.name()));
        let hidden = self.total() - shown.len() as u64;
        let mut lines = vec![("", Line::plain(format!("{} changes: {}", self.total(), listed(counts))))];
        lines.extend(shown.into_iter().map(|line| ("• ", line)));
        lines.extend((hidden > 0).then(|| ("", Line::plain(format!("…and {hidden} more")))));
        let has_problems =
            self.groups.keys().any(|group| matches!(group, Group::Suppression | Group::Opened(_)));
        Message { lines, page: Page::at(if has_problems { "/problems" } else { "/" }) }
    }

    fn shown(&self) -> Vec<Line> {
        let mut room_for_alerts = LINES_SHOWN;
        let mut room_for_others = LINES_SHOWN;
        let mut shown = Vec::new();
        for (group, (_, lines)) in &self.groups {
            let is_alert = matches!(group, Group::AlertRaised | Group::AlertCleared);
            let room = if is_alert { &mut room_for_alerts } else { &mut room_for_others };
            let count = if *group == Group::Suppression { lines.len() } else { lines.len().min(*room) };
            shown.extend_from_slice(&lines[..count]);
            *room = room.saturating_sub(count);
        }
        shown
    }

    fn classify(&self, change: &Change) -> (Group, Line) {
        let summary = change.summary();
        let Ok(key) = serde_json::from_str::<ListingKey>(change.data.get()) else {
            let group = match change.kind.as_str() {
                "alert.raised" => Group::AlertRaised,
                "alert.cleared" => Group::AlertCleared,
                other => Group::Other(other.to_owned()),
            };
            return (group, Line::plain(summary.to_string()));
        };
        // One read can make several changes, each with the same suppression.
        if !self.takes_problems
            && let Some(reason) = new_suppression(change).filter(|_| !self.has_suppression_of(&key))
        {
            return (Group::Suppression, Line::about(key, &reason));
        }
        let group = match change.problem().map(|problem| (problem.kind, problem.closed_at)) {
            Some((ProblemKind::Suppressed, None)) => Group::Suppression,
            Some((kind, None)) => Group::Opened(kind),
            Some((kind, Some(_))) => Group::Closed(kind),
            None => {
                failed_write(change).map_or_else(|| Group::Other(change.kind.clone()), Group::WriteFailed)
            }
        };
        (group, Line::about(key, &summary.what))
    }

    fn has_suppression_of(&self, key: &ListingKey) -> bool {
        let lines = self.groups.get(&Group::Suppression).into_iter().flat_map(|(_, lines)| lines);
        lines.flat_map(|line| &line.subject).any(|(_, named)| named == key)
    }
}

impl Group {
    fn name(&self) -> String {
        let words = |kind: &ProblemKind| kind.to_string().replace('_', " ");
        match self {
            Self::Suppression => "suppressed".to_owned(),
            Self::AlertRaised => "alert raised".to_owned(),
            Self::Opened(kind) => words(kind),
            Self::WriteFailed(verdict) => format!("write {verdict}"),
            Self::AlertCleared => "alert cleared".to_owned(),
            Self::Closed(kind) => format!("no longer {}", words(kind)),
            Self::Other(kind) => kind.replace(['.', '_'], " "),
        }
    }
}

/// What became of a write that needs looking into. Among thousands that are live, it must still be named.
fn failed_write(change: &Change) -> Option<String> {
    #[derive(Deserialize)]
    struct Check {
        verdict: Verdict,
    }
    let Check { verdict } = serde_json::from_str(change.data.get()).ok()?;
    match change.kind.as_str() {
        "write.undone" => Some("undone".to_owned()),
        _ => (!verdict.is_success() && verdict != Verdict::Superseded).then(|| verdict.words()),
    }
}

/// The reason, if this is a change by which a listing became suppressed.
fn new_suppression(change: &Change) -> Option<String> {
    #[derive(Deserialize)]
    struct Side {
        reason_code: Option<ReasonCode>,
        reason: Option<String>,
    }
    #[derive(Deserialize)]
    struct Sides {
        before: Side,
        after: Side,
    }
    let Sides { before, after } = serde_json::from_str(change.data.get()).ok()?;
    let is_suppressed = |side: &Side| side.reason_code == Some(ReasonCode::Suppressed);
    (is_suppressed(&after) && !is_suppressed(&before)).then_some(after.reason)?
}
