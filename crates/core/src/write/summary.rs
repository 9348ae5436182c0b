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
    pub fn of<'a>(counts: impl IntoIterator<Item = &'a WriteCount> + Clone) -> Self {
        let mut verdicts: BTreeMap<_, _> = Verdict::VARIANTS.iter().map(|verdict| (*verdict, 0)).collect();
        let mut undone = 0;
        for it in counts.clone() {
            *verdicts.entry(it.verdict).or_default() += it.count;
            undone += it.count * u64::from(it.is_undone);
        }
        let times = Times::by(counts, |it| (&it.seller_id, it.kind)).into_iter();
        let time_to_live = times.map(|((seller, kind), times)| TimeToLive {
            seller_id: seller.clone(),
            kind,
            count: times.count(),
            median_seconds: times.percentile(50),
            p90_seconds: times.percentile(90),
            longest_seconds: times.percentile(100),
        });
        Self { total: verdicts.values().sum(), verdicts, undone, time_to_live: time_to_live.collect() }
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

/// How many writes took each number of seconds.
#[derive(Debug, Default)]
pub struct Times(BTreeMap<u64, u64>);

impl Times {
    /// The times that were seen, in whichever groups `group_of` makes.
    pub fn by<'a, K: Ord>(
        counts: impl IntoIterator<Item = &'a WriteCount>,
        group_of: impl Fn(&'a WriteCount) -> K,
    ) -> BTreeMap<K, Self> {
        let mut groups = BTreeMap::<K, Self>::new();
        for (it, took) in counts.into_iter().filter_map(|it| Some((it, it.took_seconds?))) {
            *groups.entry(group_of(it)).or_default().0.entry(took).or_default() += it.count;
        }
        groups
    }

    /// The seconds within which that many in a hundred showed.
    pub fn percentile(&self, percent: u64) -> u64 {
        let count = self.count();
        let mut so_far = 0;
        let reached = self.0.iter().find(|(_, writes)| {
            so_far += **writes;
            so_far * 100 >= count * percent
        });
        reached.map_or(0, |(seconds, _)| *seconds)
    }

    fn count(&self) -> u64 {
        self.0.values().sum()
    }
}
