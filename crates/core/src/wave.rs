//! Waves: many of one seller's listings lost at once, as in one of Amazon's own incidents.
//!
//! A wave's listings are read again until they recover, since nothing else would tell when they do.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::MarketplaceId;
use crate::listing::LossKind;

/// A wave is never fewer listings than this.
pub const WAVE_FROM: u64 = 10;
/// This many are a wave however many listings the seller has. Below that it takes a tenth of the seller's.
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
    pub marketplace_id: MarketplaceId,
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
    /// How many listings a wave has in the stores other than `except`, if that is enough for an alert.
    pub fn wave(&self, wave: Wave, except: &BTreeSet<MarketplaceId>) -> Option<u64> {
        let counts = self.of(wave).filter(|count| !except.contains(&count.marketplace_id));
        Some(counts.map(|count| count.in_wave).sum()).filter(|size| *size >= WAVE_FROM)
    }

    fn of(&self, wave: Wave) -> impl Iterator<Item = &LossCount> {
        self.counts.iter().filter(move |count| wave.kinds().contains(&count.kind))
    }

    fn starts(&self, wave: Wave) -> bool {
        let threshold = (self.listings / 10).clamp(WAVE_FROM, WAVE_WHATEVER_THE_SHARE);
        self.of(wave).map(|count| count.found[1]).sum::<u64>() >= threshold
            || self.of(wave).any(LossCount::is_half_of_all_reads)
    }

    /// The kinds of loss that have listings outside a wave which should be in one.
    pub fn to_join_waves(&self) -> Vec<LossKind> {
        let waves = [Wave::NotFound, Wave::Unbuyable].into_iter();
        let standing =
            waves.filter(|wave| self.starts(*wave) || self.wave(*wave, &BTreeSet::new()).is_some());
        // A notification's promise is as likely as anything to be held up by the same incident.
        let kinds: BTreeSet<_> =
            standing.flat_map(|wave| wave.kinds().iter().chain(&[LossKind::Lagging])).collect();
        let has_outsiders = |kind: &LossKind| self.counts.iter().any(|it| it.kind == *kind && it.outside > 0);
        kinds.into_iter().copied().filter(has_outsiders).collect()
    }
}
