//! Guarantee 8: all processes' calls together fit each seller's buckets.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::calls::{Call, Operation};
use super::{ProcessId, Sight, Sights, Verdict, count, guarantee};

const ROUNDING: f64 = 1e-6;
/// A process can take its turn and then be held up before the call leaves, which no client can prevent. So
/// up to a burst of the calls that leave this soon after it resumes are not charged.
const LATE_WITHIN: Duration = Duration::from_millis(250);
/// After a jump of the clock, a seller's next owner takes its quota to have rested. So one burst more is
/// allowed, for as long as a lease can take to change hands.
const AFTER_JUMP: Duration = Duration::from_secs(15);

/// A seller and an operation.
type Bucket = (String, Operation);

/// Calls a second, and the burst.
fn limit(operation: Operation) -> Option<(f64, f64)> {
    match operation {
        Operation::Get | Operation::Search => Some((5.0, 5.0)),
        Operation::Inventory => Some((2.0, 2.0)),
        Operation::Participations => Some((0.016, 15.0)),
        Operation::Other => None,
    }
}

#[derive(Default)]
pub(super) struct Quota {
    tokens: BTreeMap<Bucket, (f64, Instant)>,
    /// When each process resumes, and its late calls since.
    resumptions: Vec<(ProcessId, Instant, BTreeMap<Bucket, f64>)>,
    /// When the clock jumped, and the calls forgiven for that.
    jumps: Vec<(Instant, BTreeMap<Bucket, f64>)>,
}

impl Quota {
    pub(super) fn held_up(&mut self, process: ProcessId, until: Instant) {
        self.resumptions.push((process, until, BTreeMap::new()));
    }

    pub(super) fn jump_clock(&mut self) {
        self.jumps.push((Instant::now(), BTreeMap::new()));
    }

    pub(super) fn spend(&mut self, process: ProcessId, call: &Call, sights: &mut Sights) -> Verdict {
        let Some((seller, (rate, burst))) = call.seller.as_ref().zip(limit(call.operation)) else {
            return Ok(());
        };
        let bucket = (seller.clone(), call.operation);
        let now = Instant::now();
        let resumption = self
            .resumptions
            .iter_mut()
            .find(|(it, at, _)| *it == process && (*at..*at + LATE_WITHIN).contains(&now));
        let late = resumption.map(|(.., late)| late.entry(bucket.clone()).or_default());
        if let Some(late) = late.filter(|late| **late < burst) {
            *late += 1.0;
            count(sights, Sight::LateCall);
            return Ok(());
        }
        let (tokens, at) = self.tokens.entry(bucket.clone()).or_insert((burst, now));
        *tokens = (*tokens + (now - *at).as_secs_f64() * rate).min(burst) - 1.0;
        *at = now;
        for (_, forgiven) in self.jumps.iter_mut().filter(|(at, _)| now < *at + AFTER_JUMP) {
            let forgiven = forgiven.entry(bucket.clone()).or_default();
            let more = (-*tokens).clamp(0.0, (burst - *forgiven).max(0.0));
            *forgiven += more;
            *tokens += more;
        }
        guarantee!(8, *tokens > -ROUNDING, "p{process} overdrew the quota, to {tokens:.2}, with {call}");
        if *tokens < 1.0 {
            count(sights, Sight::QuotaUsedUp);
        }
        Ok(())
    }
}
