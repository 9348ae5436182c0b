//! The verdict on one field of a write, from what a read shows and what is known around it.
//!
//! A false `live` is the worst result, and a false alarm the next. So before the deadline a field fails only on
//! evidence that waiting can't change, and a success is withdrawn only on evidence that lag can't explain.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::compare::{Comparison, Shows};
use super::{Baseline, Evidence, FieldCheck, Reading, Tracked, Verdict, Want, WriteId};
use crate::listing::{Issue, State};
use crate::value::{Order, canonical};
use crate::words::listed;

/// Twice as long as a write usually takes at most. Until then it may still land, and a read may still lag behind it.
pub(super) const IN_FLIGHT_FOR: Duration = Duration::from_mins(10);
/// A read this long before a write says little of what the write met.
const BASELINE_LASTS: Duration = Duration::from_hours(1);
const RIVALS_KEPT: usize = 4;

/// What earlier reads showed of a field, beyond its evidence.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct FieldMemory {
    /// The baseline had the wanted value, and so has every read since.
    pub(super) was_always_so: bool,
    /// The listing was there before the write, with a product.
    pub(super) was_listed: bool,
    /// A read, before the write or since, found it otherwise than wanted.
    pub(super) has_differed: bool,
    was_recorded: bool,
    /// The submitted value changed between two reads since the write.
    has_moved: bool,
    /// A later write has the field now, so reads say no more of this one.
    pub(super) is_replaced: bool,
    /// The read that found it undone, while that awaits a second one.
    pub(super) doubted_at: Option<Timestamp>,
    pub(super) undone_at: Option<Timestamp>,
    /// The latest earlier writes of another value. They cease to be watched long before this one's deadline.
    rivals: Vec<Rival>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Rival {
    id: WriteId,
    wanted: Want,
    accepted_at: Timestamp,
}

impl FieldMemory {
    pub(super) fn from_baseline(before: &Comparison, baseline: &Baseline) -> Self {
        let was_so = before.shows == Shows::Yes;
        let was_listed = baseline.found.as_ref().is_some_and(|it| it.state() != State::Incomplete);
        Self { was_always_so: was_so, has_differed: !was_so, was_listed, ..Self::default() }
    }
}

/// One field of one check, at one read.
pub(super) struct Case<'a> {
    pub(super) tracked: &'a Tracked,
    pub(super) want: &'a Want,
    pub(super) reading: &'a Reading,
    /// The checks of the same seller and SKU that are still watched.
    pub(super) others: &'a [Tracked],
    /// The issues that the read has, and the listing is known not to have had.
    pub(super) new_issues: &'a [&'a Issue],
}

type Ruling = (Verdict, String);

impl Case<'_> {
    pub(super) fn judge(&self, field: &mut FieldCheck, memory: &mut FieldMemory) {
        if memory.is_replaced {
            return;
        }
        if field.verdict != Verdict::Pending
            && let Some((later, _)) = self.later().next()
        {
            return self.hand_over(field, memory, later);
        }
        self.note_rivals(memory);
        let now = self.reading.compare(self.want);
        let submitted_before = field.last.as_ref().map(|last| &last.submitted);
        memory.has_moved |= submitted_before.is_some_and(|it| !is_same(it, &now.evidence.submitted));
        memory.was_recorded |= now.is_recorded;
        memory.was_always_so &= now.shows == Shows::Yes;
        memory.has_differed |= now.shows != Shows::Yes;

        let ruling = match field.verdict {
            Verdict::Pending => {
                Some(self.success(field, memory, &now).unwrap_or_else(|| self.failure(field, memory, &now)))
            }
            Verdict::Live | Verdict::Recorded => self.withdrawal(field, memory, &now),
            _ => self.success(field, memory, &now).inspect(|_| memory.undone_at = None),
        };
        if let Some((verdict, detail)) = ruling {
            field.verdict = verdict;
            field.detail = detail;
            field.last = Some(now.evidence);
        }
        memory.is_replaced = field.verdict != Verdict::Pending && self.later().next().is_some();
    }

    fn note_rivals(&self, memory: &mut FieldMemory) {
        let others = self.earlier().filter(|(_, field)| field.wanted != *self.want);
        for (other, field) in others.take(RIVALS_KEPT) {
            let rival = Rival {
                id: other.check.id.clone(),
                wanted: field.wanted.clone(),
                accepted_at: other.check.accepted_at,
            };
            if memory.rivals.len() < RIVALS_KEPT && !memory.rivals.contains(&rival) {
                memory.rivals.push(rival);
            }
        }
    }

    /// The earlier write whose value Amazon's attributes hold.
    fn standing_rival<'m>(&self, memory: &'m FieldMemory) -> Option<&'m Rival> {
        memory.rivals.iter().find(|rival| self.reading.compare(&rival.wanted).is_recorded)
    }

    /// A write that is told of late may be what undid this one.
    fn hand_over(&self, field: &mut FieldCheck, memory: &mut FieldMemory, later: &Tracked) {
        memory.is_replaced = true;
        memory.doubted_at = None;
        if memory.undone_at.take_if(|at| later.check.accepted_at <= *at).is_some() {
            field.verdict = self.verdict_of_success();
            field.detail = format!("It took effect, and the write {} has since replaced it", later.check.id);
        }
    }

    fn success(&self, field: &FieldCheck, memory: &FieldMemory, now: &Comparison) -> Option<Ruling> {
        if now.is_recorded && self.was_notified() {
            return Some((Verdict::Live, "A notification gave this quantity after the write".to_owned()));
        }
        let is_doubtful = self.is_content_at_fault()
            || self.may_be_sales(field, now)
            || (self.may_be_an_earlier_value(memory) && !self.is_overdue());
        if now.shows != Shows::Yes || is_doubtful {
            return None;
        }
        let proof = if memory.was_always_so {
            ". That was so before the write, so this proves nothing of it"
        } else {
            ""
        };
        Some((self.verdict_of_success(), format!("{}{proof}", now.why)))
    }

    fn verdict_of_success(&self) -> Verdict {
        if matches!(self.want, Want::Attribute { .. }) { Verdict::Recorded } else { Verdict::Live }
    }

    fn failure(&self, field: &FieldCheck, memory: &FieldMemory, now: &Comparison) -> Ruling {
        let is_overdue = self.is_overdue();
        if let Some((later, _)) = self.later().find(|(_, other)| other.wanted != *self.want) {
            return (Verdict::Superseded, format!("The later write {} has replaced it", later.check.id));
        }
        // An issue names no write, and may be about one that was sent just before.
        if let Some(rejection) = self.rejection().filter(|_| is_overdue || self.in_flight().next().is_none())
        {
            return rejection;
        }
        if self.is_overwritten(field, memory, now) && (is_overdue || memory.was_recorded) {
            let held = Evidence::words(&now.evidence.submitted);
            let detail =
                format!("Amazon's attributes now have {held}, from a write that trueshelf wasn't told of");
            return (Verdict::Superseded, detail);
        }
        if now.shows == Shows::CantTell && self.is_behind_a_lasting_sale(now) {
            return (Verdict::Unclear, now.why.clone());
        }
        if is_overdue {
            return self.at_deadline(field, memory, now);
        }
        let progress = match now.shows {
            Shows::Yes => "It shows, but not yet surely from this write",
            _ if now.is_recorded => "It is recorded, and not live yet",
            _ => "Amazon doesn't show it yet",
        };
        (Verdict::Pending, progress.to_owned())
    }

    fn at_deadline(&self, field: &FieldCheck, memory: &FieldMemory, now: &Comparison) -> Ruling {
        if let Some(twin) =
            self.standing_rival(memory).filter(|it| it.accepted_at == self.tracked.check.accepted_at)
        {
            let detail = format!(
                "Amazon has the value of the write {}, which was sent together with it. It applies those in any order",
                twin.id
            );
            return (Verdict::Unclear, detail);
        }
        if self.may_be_sales(field, now) {
            let held = Evidence::words(&now.evidence.submitted);
            let detail =
                format!("{}, but Amazon's attributes have {held}: sales may have brought it there", now.why);
            return (Verdict::Unclear, detail);
        }
        if self.reading.found.is_none()
            && now.shows == Shows::No
            && (memory.was_listed || memory.was_recorded)
        {
            return (Verdict::Unclear, "Amazon no longer has the listing".to_owned());
        }
        // Their age is unknown, or they are older than the write.
        let errors = self.reading.issues.iter().filter(|issue| self.is_against_it(issue));
        let errors = match listed(errors) {
            errors if errors.is_empty() => errors,
            errors => format!(". An error that may be older names the field: {errors}"),
        };
        let verdict = if now.shows == Shows::No { Verdict::NeverShowed } else { Verdict::Unclear };
        (verdict, format!("{}{errors}", now.why))
    }

    /// The new verdict on a field that took effect, if this read takes that back.
    fn withdrawal(&self, field: &FieldCheck, memory: &mut FieldMemory, now: &Comparison) -> Option<Ruling> {
        if self.is_content_at_fault() {
            return self.rejection();
        }
        let read_at = self.reading.started_at;
        let Some(found) = self.undoing(field, now) else {
            memory.doubted_at = None;
            return None;
        };
        let doubted_at = *memory.doubted_at.get_or_insert(read_at);
        if self.may_be_wrong(field, memory, now) && read_at < doubted_at + self.tracked.schedule().step() {
            return None;
        }
        memory.doubted_at = None;
        memory.undone_at = Some(read_at);
        Some((Verdict::Superseded, format!("It took effect, and was undone by no known write: {found}")))
    }

    /// What stands in the place of a write that has been undone.
    fn undoing(&self, field: &FieldCheck, now: &Comparison) -> Option<String> {
        let Evidence { submitted, live, .. } = &now.evidence;
        let attributes = || format!("Amazon's attributes have {}", Evidence::words(submitted));
        match self.want {
            // Sales lower the live figure, so only the submitted one tells.
            Want::Quantity { .. } => {
                let has_moved = field.last.as_ref().is_some_and(|last| last.submitted != *submitted);
                (has_moved && !now.is_recorded && !submitted.is_null()).then(attributes)
            }
            _ if now.shows != Shows::No => None,
            Want::Price { .. } => {
                (!live.is_null()).then(|| format!("shoppers get {}", Evidence::words(live)))
            }
            Want::Attribute { .. } => self.reading.found.is_some().then(attributes),
            Want::Creation => self.reading.found.is_none().then(|| "the listing is gone".to_owned()),
            Want::Deletion => Some("the listing is back".to_owned()),
        }
    }

    /// A read can lag behind the one before it, and a 404 can be Amazon's own fault.
    fn may_be_wrong(&self, field: &FieldCheck, memory: &FieldMemory, now: &Comparison) -> bool {
        let is_soon =
            field.last.as_ref().is_some_and(|it| self.reading.started_at < it.read_at + IN_FLIGHT_FOR);
        let is_old = now.is_recorded
            || field.before.as_ref().is_none_or(|before| is_same(&before.submitted, &now.evidence.submitted))
            || self.standing_rival(memory).is_some();
        self.reading.found.is_none() || (is_soon && is_old)
    }

    fn rejection(&self) -> Option<Ruling> {
        let errors = listed(self.errors());
        let what = if *self.want == Want::Creation {
            "it has no product, and has errors"
        } else {
            "a new error names the field"
        };
        let detail =
            format!("It isn't live, and {what}. That is inference, since an issue names no write: {errors}");
        (!errors.is_empty()).then_some((Verdict::Rejected, detail))
    }

    fn errors(&self) -> impl Iterator<Item = &Issue> {
        self.new_issues.iter().copied().filter(|issue| self.is_against_it(issue))
    }

    fn is_against_it(&self, issue: &Issue) -> bool {
        issue.severity == "ERROR" && (*self.want == Want::Creation || self.want.is_named_by(issue))
    }

    /// The attributes hold what was submitted, valid or not. An offer's error may be about any of its parts.
    fn is_content_at_fault(&self) -> bool {
        matches!(self.want, Want::Attribute { part: None, value, .. } if !value.is_null())
            && self.errors().next().is_some()
    }

    /// The live stock has come down to the wanted figure, which Amazon hasn't recorded.
    fn may_be_sales(&self, field: &FieldCheck, now: &Comparison) -> bool {
        let Want::Quantity { quantity, .. } = self.want else { return false };
        let is_above = |figure: &Value| figure.as_i64().is_some_and(|figure| figure > i64::from(*quantity));
        now.shows == Shows::Yes
            && is_above(&now.evidence.submitted)
            && field.before.as_ref().is_none_or(|before| is_above(&before.live))
    }

    /// With 10, then 11, then 10 again on their way, a read of 10 may be from before the 11.
    fn may_be_an_earlier_value(&self, memory: &FieldMemory) -> bool {
        self.in_flight().any(|want| want != self.want)
            && (memory.was_always_so || self.in_flight().any(|want| want == self.want))
    }

    /// The attributes hold a value that is neither the old one nor that of any known write.
    fn is_overwritten(&self, field: &FieldCheck, memory: &FieldMemory, now: &Comparison) -> bool {
        let submitted = &now.evidence.submitted;
        let before = field.before.as_ref();
        let is_recent = before.is_some_and(|it| self.tracked.check.accepted_at < it.read_at + BASELINE_LASTS);
        now.shows == Shows::No
            && !now.is_recorded
            && !submitted.is_null()
            && (memory.has_moved || is_recent)
            && before.is_none_or(|before| !is_same(&before.submitted, submitted))
            && self.standing_rival(memory).is_none()
    }

    fn is_behind_a_lasting_sale(&self, now: &Comparison) -> bool {
        let (Want::Price { audience, .. }, Some(document)) = (self.want, &self.reading.found) else {
            return false;
        };
        let live = document.offered(audience, self.reading.started_at).live;
        let sale = document.sale(audience, self.tracked.check.deadline_at);
        now.is_recorded && live.zip(sale).is_some_and(|(live, sale)| live.is_same_as(&sale))
    }

    fn was_notified(&self) -> bool {
        matches!(self.want, Want::Quantity { channel, .. } if self.tracked.notified.contains(channel))
    }

    fn is_overdue(&self) -> bool {
        self.reading.started_at >= self.tracked.check.deadline_at
    }

    fn later(&self) -> impl Iterator<Item = (&Tracked, &FieldCheck)> {
        self.of_this_field(|other| other.order() > self.tracked.order())
    }

    fn earlier(&self) -> impl Iterator<Item = (&Tracked, &FieldCheck)> {
        self.of_this_field(|other| other.order() < self.tracked.order())
    }

    /// What earlier writes want that may yet land.
    fn in_flight(&self) -> impl Iterator<Item = &Want> {
        let is_recent = |other: &Tracked| self.reading.started_at < other.check.accepted_at + IN_FLIGHT_FOR;
        let flying =
            self.earlier().filter(move |(other, field)| is_recent(other) && !field.verdict.is_success());
        flying.map(|(_, field)| &field.wanted)
    }

    fn of_this_field(
        &self,
        is_wanted: impl Fn(&Tracked) -> bool,
    ) -> impl Iterator<Item = (&Tracked, &FieldCheck)> {
        let fields = self.others.iter().filter(move |other| is_wanted(other));
        let fields = fields.flat_map(|other| other.check.fields.iter().map(move |field| (other, field)));
        fields.filter(|(other, it)| self.want.overlaps(&self.tracked.check.key, &it.wanted, &other.check.key))
    }
}

fn is_same(one: &Value, other: &Value) -> bool {
    one == other || canonical(one, Order::Any) == canonical(other, Order::Any)
}
