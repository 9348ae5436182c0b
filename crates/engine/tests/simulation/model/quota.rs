//! Guarantee 8: all processes' calls together fit each seller's buckets.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::{Call, ProcessId, Sight, Sights, Verdict, count, guarantee};

const RATE: f64 = 5.0;
const BURST: f64 = 5.0;
const ROUNDING: f64 = 1e-6;
/// A process can take its turn and then be held up before the call leaves, which no client can prevent. So
/// up to a burst of the calls that leave this soon after it resumes are not charged.
const LATE_WITHIN: Duration = Duration::from_millis(250);

/// A seller and an operation.
type Bucket = (String, &'static str);

#[derive(Default)]
pub(super) struct Quota {
    tokens: BTreeMap<Bucket, (f64, Instant)>,
    /// When each process resumes, and its late calls since.
    resumptions: Vec<(ProcessId, Instant, BTreeMap<Bucket, f64>)>,
}

impl Quota {
    pub(super) fn held_up(&mut self, process: ProcessId, until: Instant) {
        self.resumptions.push((process, until, BTreeMap::new()));
    }

    pub(super) fn spend(&mut self, process: ProcessId, call: &Call, sights: &mut Sights) -> Verdict {
        let Some(seller) = &call.seller else { return Ok(()) };
        let (bucket, now) = ((seller.clone(), call.operation), Instant::now());
        let resumption = self
            .resumptions
            .iter_mut()
            .find(|(it, at, _)| *it == process && (*at..*at + LATE_WITHIN).contains(&now));
        let late = resumption.map(|(.., late)| late.entry(bucket.clone()).or_default());
        if let Some(late) = late.filter(|late| **late < BURST) {
            *late += 1.0;
            count(sights, Sight::LateCall);
            return Ok(());
        }
        let (tokens, at) = self.tokens.entry(bucket).or_insert((BURST, now));
        (*tokens, *at) = ((*tokens + (now - *at).as_secs_f64() * RATE).min(BURST) - 1.0, now);
        guarantee!(8, *tokens > -ROUNDING, "p{process} overdrew the quota, to {tokens:.2}, with {call}");
        if *tokens < 1.0 {
            count(sights, Sight::QuotaUsedUp);
        }
        Ok(())
    }
}
