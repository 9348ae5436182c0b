//! What became of many writes, and how long they took to go live.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use strum::VariantArray;

use super::{Verdict, WriteKind};
use crate::SellerId;
use crate::words::listed;

/// How many checks are alike in all that a summary tells.
#[derive(Debug, Clone, PartialEq)]
pub struct WriteCount {
    pub seller_id: SellerId,
    pub kind: WriteKind,
    pub verdict: Verdict,
    pub is_undone: bool,
    /// How long they took to show, where that was seen.
    pub took_seconds: Option<u64>,
    pub count: u64,
}

/// What became of some writes, such as a batch.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct WriteSummary {
    pub total: u64,
    /// How many have each verdict.
    #[schemars(with = "BTreeMap<String, u64>")]
    pub verdicts: BTreeMap<Verdict, u64>,
    /// How many took effect, and were undone by no known write.
    pub undone: u64,
    /// How long those that took effect took, for each seller and kind.
    pub time_to_live: Vec<TimeToLive>,
}

/// The time from Amazon's accepting a write to the first read that showed it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct TimeToLive {
    pub seller_id: SellerId,
    pub kind: WriteKind,
    /// How many writes the figures are of.
    pub count: u64,
    pub median_seconds: u64,
    /// Nine in ten took no longer than this.
    pub p90_seconds: u64,
    pub longest_seconds: u64,
}

impl WriteSummary {
    pub fn of<'a>(counts: impl IntoIterator<Item = &'a WriteCount>) -> Self {
        let mut verdicts: BTreeMap<_, _> = Verdict::VARIANTS.iter().map(|verdict| (*verdict, 0)).collect();
        let mut times = BTreeMap::<_, BTreeMap<u64, u64>>::new();
        let mut undone = 0;
        for it in counts {
            undone += it.count * u64::from(it.is_undone);
            *verdicts.entry(it.verdict).or_default() += it.count;
            if let Some(took) = it.took_seconds {
                *times.entry((&it.seller_id, it.kind)).or_default().entry(took).or_default() += it.count;
            }
        }
        Self {
            total: verdicts.values().sum(),
            verdicts,
            undone,
            time_to_live: times.iter().map(|((seller, kind), times)| TimeToLive::of(seller, *kind, times)).collect(),
        }
    }

    pub fn pending(&self) -> u64 {
        self.verdicts.get(&Verdict::Pending).copied().unwrap_or_default()
    }

    /// Such as `480 live, 3 never showed`.
    pub fn words(&self) -> String {
        let present = self.verdicts.iter().rev().filter(|(_, count)| **count > 0);
        listed(present.map(|(verdict, count)| format!("{count} {}", verdict.words())))
    }
}

impl TimeToLive {
    /// `times` has how many writes took each number of seconds.
    fn of(seller: &SellerId, kind: WriteKind, times: &BTreeMap<u64, u64>) -> Self {
        let count: u64 = times.values().sum();
        let percentile = |percent: u64| {
            let mut so_far = 0;
            let reached = times.iter().find(|(_, writes)| {
                so_far += **writes;
                so_far * 100 >= count * percent
            });
            reached.map_or(0, |(seconds, _)| *seconds)
        };
        Self {
            seller_id: seller.clone(),
            kind,
            count,
            median_seconds: percentile(50),
            p90_seconds: percentile(90),
            longest_seconds: percentile(100),
        }
    }
}
