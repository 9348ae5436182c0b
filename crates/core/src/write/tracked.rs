//! A check with all that judging it needs, and the step that each read makes it take.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::judge::{Case, FieldMemory, IN_FLIGHT_FOR};
use super::schedule::{self, Schedule, WATCHED_FOR};
use super::{Baseline, FieldCheck, NewCheck, Reading, Verdict, Want, WriteCheck, WriteKind};
use crate::listing::Issue;
use crate::words::{listed, span};

/// A check that is told of later than this can't say how long its write took.
const TOLD_IN_TIME: Duration = Duration::from_mins(5);
/// The most fields, or issues, that a check's `detail` tells of.
const MOST_TOLD: usize = 3;

#[derive(Debug, Clone, PartialEq)]
pub struct Tracked {
    pub check: WriteCheck,
    pub received_at: Timestamp,
    /// Its place in the request that brought it.
    pub position: u32,
    /// When it wants its listing read.
    pub next_read_at: Option<Timestamp>,
    /// Whether reads still concern it, or it still bears on other checks.
    pub is_watched: bool,
    /// How long it took to show, if that was seen.
    pub took: Option<Duration>,
    /// The channels whose wanted quantity a notification has given since the write.
    pub notified: BTreeSet<String>,
    pub memory: Memory,
}

/// What earlier reads showed, beyond the evidence that users see.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The issues before the write or, with no read from then, at the first one since. None until that read.
    old_issues: Option<Vec<Issue>>,
    /// One for each of the check's fields.
    fields: Vec<FieldMemory>,
}

/// What a notification said of a SKU's stock.
pub struct Notice<'a> {
    pub channel: &'a str,
    pub quantity: i64,
    /// When Amazon says that it was so.
    pub at: Timestamp,
}

impl Tracked {
    pub fn new(new: &NewCheck, position: u32, actor: &str, now: Timestamp) -> Self {
        let refusal = new.answer.as_ref().filter(|answer| !answer.is_accepted);
        let (verdict, detail) = match refusal.map(|answer| told(answer.issues.iter())) {
            Some(issues) if issues.is_empty() => (Verdict::Rejected, "Amazon refused it".to_owned()),
            Some(issues) => (Verdict::Rejected, format!("Amazon refused it: {issues}")),
            None => (Verdict::Pending, "It hasn't been read yet".to_owned()),
        };
        let field = |want: &Want| FieldCheck {
            wanted: want.clone(),
            verdict,
            detail: detail.clone(),
            before: None,
            last: None,
        };
        let accepted_at = new.accepted_at.unwrap_or(now);
        let check = WriteCheck {
            id: new.id_or_made(position, accepted_at),
            batch: new.batch.clone(),
            key: new.key.clone(),
            kind: WriteKind::of(&new.wants),
            verdict,
            fields: new.wants.iter().map(field).collect(),
            detail,
            submission_id: new.answer.as_ref().and_then(|answer| answer.submission_id.clone()),
            actor: actor.to_owned(),
            accepted_at,
            deadline_at: accepted_at + new.deadline,
            settled_at: refusal.map(|_| now),
            live_at: None,
            undone_at: None,
        };
        let schedule = Schedule { accepted_at, deadline_at: check.deadline_at };
        Self {
            check,
            received_at: now,
            position,
            next_read_at: refusal.is_none().then(|| schedule.first()),
            is_watched: refusal.is_none(),
            took: None,
            notified: BTreeSet::new(),
            memory: Memory { old_issues: None, fields: vec![FieldMemory::default(); new.wants.len()] },
        }
    }

    /// For a listing that has never been read: a read before Amazon has acted tells which of its errors are old.
    pub fn read_at_once(&mut self) {
        self.next_read_at = self.next_read_at.map(|first| first.min(self.schedule().at_once()));
    }

    /// Whether `reading` is its first, and so needs the baseline.
    pub fn wants_baseline(&self, reading: &Reading) -> bool {
        self.memory.old_issues.is_none() && self.counts(reading)
    }

    /// Notes a notification that bears it out, and says whether this one did.
    pub fn hear(&mut self, notice: &Notice<'_>) -> bool {
        let is_wanted = |field: &FieldCheck| {
            matches!(&field.wanted, Want::Quantity { quantity, channel }
                if channel == notice.channel && i64::from(*quantity) == notice.quantity)
        };
        notice.at > self.check.accepted_at
            && self.check.fields.iter().any(is_wanted)
            && self.notified.insert(notice.channel.to_owned())
    }

    /// The check once `reading` is saved, at `now`. `others` are the watched checks of its seller and SKU.
    pub fn after(
        &self,
        reading: &Reading,
        baseline: Option<&Baseline>,
        others: &[Self],
        now: Timestamp,
    ) -> Self {
        let mut next = self.clone();
        if !self.counts(reading) {
            next.next_read_at = Some(self.schedule().first().max(now));
            return next;
        }
        if self.wants_baseline(reading) {
            next.start_from(baseline, reading);
        }
        let Memory { old_issues, fields: memories } = &mut next.memory;
        let is_new = |issue: &&Issue| old_issues.iter().flatten().all(|old| !old.is(issue));
        let new_issues: Vec<_> = reading.issues.iter().filter(is_new).collect();
        for ((was, field), memory) in self.check.fields.iter().zip(&mut next.check.fields).zip(memories) {
            let case = Case { tracked: self, want: &was.wanted, reading, others, new_issues: &new_issues };
            case.judge(field, memory);
        }
        next.conclude(reading, &new_issues, now);
        next.plan(reading.started_at);
        next
    }

    /// Of two writes, the greater is the later.
    pub(super) fn order(&self) -> impl Ord {
        (self.check.accepted_at, self.received_at, self.position, &self.check.id)
    }

    pub(super) fn schedule(&self) -> Schedule {
        Schedule { accepted_at: self.check.accepted_at, deadline_at: self.check.deadline_at }
    }

    fn counts(&self, reading: &Reading) -> bool {
        reading.started_at > self.check.accepted_at
    }

    fn start_from(&mut self, baseline: Option<&Baseline>, first: &Reading) {
        // A listing that is being made, and has no product yet, brings no errors from before.
        let is_being_made = self.check.kind == WriteKind::Creation
            && first.compare(&Want::Creation).shows != super::compare::Shows::Yes;
        let presumed = if is_being_made { &[] } else { first.issues.as_slice() };
        self.memory.old_issues = Some(baseline.map_or(presumed, |it| &it.issues).to_vec());
        let Some(baseline) = baseline else { return };
        for (field, memory) in self.check.fields.iter_mut().zip(&mut self.memory.fields) {
            let before = baseline.compare(&field.wanted);
            *memory = FieldMemory::from_baseline(&before, baseline);
            field.before = Some(before.evidence);
        }
    }

    /// Draws the check's verdict from its fields'.
    fn conclude(&mut self, reading: &Reading, new_issues: &[&Issue], now: Timestamp) {
        let weighed = self.weighed(reading);
        let verdict = weighed.iter().map(|(field, _)| field.verdict).min().unwrap_or(Verdict::Pending);
        let undone_at = self.memory.fields.iter().filter_map(|memory| memory.undone_at).min();
        let was = self.check.verdict;
        let is_settled = was != Verdict::Pending;
        if is_settled && (verdict == Verdict::Pending || (verdict, undone_at) == (was, self.check.undone_at))
        {
            return;
        }
        let is_proof = weighed.iter().any(|(_, memory)| !memory.was_always_so);
        let mut detail = self.detail(&weighed, verdict);
        let check = &mut self.check;
        if verdict.is_success() && check.live_at.is_none() {
            let took = reading.started_at.duration_since(check.accepted_at).unsigned_abs();
            check.live_at = Some(reading.started_at);
            self.took = (is_proof && self.received_at <= check.accepted_at + TOLD_IN_TIME).then_some(took);
            if is_settled {
                detail +=
                    &format!(". It showed late, after {}, and was {} until then", span(took), was.words());
            }
            detail.extend(
                reading.reason.iter().map(|reason| format!(". The listing can't be bought: {reason}")),
            );
            if !new_issues.is_empty() {
                detail += &format!(". New since the write: {}", told(new_issues.iter().copied()));
            }
        }
        check.verdict = verdict;
        check.detail = detail;
        check.undone_at = undone_at;
        check.settled_at = (verdict != Verdict::Pending).then_some(now);
    }

    /// The fields that the verdict rests on. That a listing exists says nothing for a put of one that did before.
    fn weighed(&self, reading: &Reading) -> Vec<(&FieldCheck, &FieldMemory)> {
        let created_at = reading.found.as_ref().and_then(|document| document.created_at());
        let is_new = created_at.is_some_and(|at| at + TOLD_IN_TIME >= self.check.accepted_at);
        let is_idle = |field: &FieldCheck, memory: &FieldMemory| {
            let was_there = memory.was_listed || !(memory.has_differed || is_new);
            field.wanted == Want::Creation && field.verdict == Verdict::Live && was_there
        };
        let fields = self.check.fields.iter().zip(&self.memory.fields);
        fields.filter(|(field, memory)| self.check.fields.len() == 1 || !is_idle(field, memory)).collect()
    }

    fn detail(&self, weighed: &[(&FieldCheck, &FieldMemory)], verdict: Verdict) -> String {
        if let [only] = self.check.fields.as_slice() {
            return only.detail.clone();
        }
        let with = |verdict| weighed.iter().map(|(field, _)| *field).filter(move |it| it.verdict == verdict);
        let deciding =
            with(verdict).take(MOST_TOLD).map(|it| format!("{}: {}", it.wanted.field(), it.detail));
        let rest = with(verdict).count().saturating_sub(MOST_TOLD);
        let rest = (rest > 0).then(|| format!("The same goes for {rest} more"));
        let stored = with(Verdict::Recorded).count();
        let stored = (verdict == Verdict::Live && stored > 0).then(|| {
            format!("Of its other fields, which have no live view, Amazon has recorded all {stored}")
        });
        deciding.chain(rest).chain(stored).collect::<Vec<_>>().join(". ")
    }

    /// Sets the next read, after one that began at `read_at`.
    fn plan(&mut self, read_at: Timestamp) {
        let schedule = self.schedule();
        let WriteCheck { fields, verdict, kind, settled_at, accepted_at, deadline_at, .. } = &self.check;
        let is_pending = fields.iter().any(|field| field.verdict == Verdict::Pending);
        let is_open = self.memory.fields.iter().any(|memory| !memory.is_replaced);
        // A verdict that keeps changing starts its watch anew, but not for ever.
        let since = settled_at.map(|at| at.min(*deadline_at.max(&self.received_at) + WATCHED_FOR));
        // A deleted listing is known to come back.
        let is_sure = verdict.is_success() && *kind != WriteKind::Deletion;
        let watch = since.filter(|_| is_open).and_then(|since| schedule::watch(since, read_at, is_sure));
        let doubts = self.memory.fields.iter().filter_map(|memory| memory.doubted_at);
        let reads = doubts.map(|at| at + schedule.step()).chain(watch);
        self.next_read_at = reads.chain(is_pending.then(|| schedule.after(read_at))).min();
        self.is_watched = self.next_read_at.is_some() || read_at < *accepted_at + IN_FLIGHT_FOR;
    }
}

/// The first few issues, errors before the rest.
fn told<'a>(issues: impl Iterator<Item = &'a Issue>) -> String {
    let mut issues: Vec<_> = issues.collect();
    issues.sort_by_key(|issue| issue.severity != "ERROR");
    listed(issues.into_iter().take(MOST_TOLD))
}
