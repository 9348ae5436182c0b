//! Waves: many of one seller's listings lost at once, as in one of Amazon's own incidents.
//!
//! A wave's listings are read again until they recover, since nothing else would tell when they do.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::MarketplaceId;
use crate::listing::LossKind;

/// A wave is never fewer listings than this,
pub const WAVE_FROM: u64 = 10;
/// and this many are one however many the seller has. In between it takes a tenth of them.
const WAVE_WHATEVER_THE_SHARE: u64 = 1000;
/// The stretches of time in which losses are counted together. The last is how far back a wave reaches.
pub const WAVE_WINDOWS: [Duration; 2] = [Duration::from_mins(20), Duration::from_hours(2)];

/// What a wave's listings have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wave {
    /// They are gone, announced or not.
    NotFound,
    /// They can't be bought, and no notification said so.
    Unbuyable,
}

impl Wave {
    /// The losses that it consists of.
    fn kinds(self) -> &'static [LossKind] {
        match self {
            Self::NotFound => &[LossKind::Vanished, LossKind::Deleted],
            Self::Unbuyable => &[LossKind::Unbuyable],
        }
    }
}

/// One seller's losses.
#[derive(Debug, Clone, Default)]
pub struct Losses {
    /// All of its listings, counted only if it has losses.
    pub listings: u64,
    /// By store and kind.
    pub counts: Vec<LossCount>,
}

/// The losses of one kind in one store.
#[derive(Debug, Clone)]
pub struct LossCount {
    /// The store.
    pub marketplace_id: MarketplaceId,
    /// The kind.
    pub kind: LossKind,
    /// Those that are in a wave already, however old.
    pub in_wave: u64,
    /// Those that aren't, and are recent enough to join one.
    pub outside: u64,
    /// Those found in each of [`WAVE_WINDOWS`].
    pub found: [u64; 2],
    /// The store's listings that were read in each, counted no further than is needed to judge.
    pub read: [u64; 2],
}

impl LossCount {
    /// While Amazon is down only the listings that happen to be read are lost, and those can be few of all.
    fn is_half_of_all_reads(&self) -> bool {
        let mut windows = self.found.into_iter().zip(self.read);
        self.kind != LossKind::Deleted && windows.any(|(found, read)| found >= WAVE_FROM && 2 * found >= read)
    }
}

impl Losses {
    /// How many listings a wave has, if it stands in the stores other than `except`.
    pub fn wave(&self, wave: Wave, except: &BTreeSet<MarketplaceId>) -> Option<u64> {
        let counts = || {
            let of_wave = self.counts.iter().filter(|count| wave.kinds().contains(&count.kind));
            of_wave.filter(|count| !except.contains(&count.marketplace_id))
        };
        let sum = |part: fn(&LossCount) -> u64| counts().map(part).sum::<u64>();
        let threshold = (self.listings / 10).clamp(WAVE_FROM, WAVE_WHATEVER_THE_SHARE);
        let starts =
            sum(|count| count.found[1]) >= threshold || counts().any(LossCount::is_half_of_all_reads);
        // A few of its listings were really lost meanwhile, and those alone don't keep it up.
        let lasts = sum(|count| count.in_wave) >= WAVE_FROM.max(threshold / 10);
        (starts || lasts).then(|| sum(|count| count.in_wave + count.outside))
    }

    /// The kinds of loss that have listings outside a wave which should be in one.
    pub fn to_join_waves(&self) -> Vec<LossKind> {
        let standing = [Wave::NotFound, Wave::Unbuyable];
        let standing = standing.into_iter().filter(|wave| self.wave(*wave, &BTreeSet::new()).is_some());
        // A notification's promise is as likely as anything to be held up by the same incident.
        let kinds: BTreeSet<_> =
            standing.flat_map(|wave| wave.kinds().iter().chain(&[LossKind::Lagging])).collect();
        let has_outsiders = |kind: &LossKind| self.counts.iter().any(|it| it.kind == *kind && it.outside > 0);
        kinds.into_iter().copied().filter(has_outsiders).collect()
    }
}
