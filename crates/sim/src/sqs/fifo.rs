//! What only a FIFO queue keeps: the order inside each group, and five minutes of memory.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::hash::Hash;
use std::time::Duration;

use tokio::time::Instant;

use super::message::Slot;

pub(super) const SUFFIX: &str = ".fifo";
/// The sample in AWS's documentation, which is beyond `u64` already.
const FIRST_SEQUENCE_NUMBER: u128 = 18_849_496_460_467_696_128;
const MEMORY: Duration = Duration::from_secs(5 * 60);

pub(super) fn sequence_number(slot: Slot) -> u128 {
    FIRST_SEQUENCE_NUMBER + u128::from(slot) * 128
}

/// The messages of each group, oldest first.
#[derive(Default)]
pub(super) struct Groups {
    members: HashMap<String, BTreeSet<Slot>>,
    /// The oldest message of each group.
    heads: BTreeSet<Slot>,
}

impl Groups {
    /// `slot` must be newer than all before it.
    pub(super) fn join(&mut self, group: &str, slot: Slot) {
        let members = self.members.entry(group.to_owned()).or_default();
        if members.is_empty() {
            self.heads.insert(slot);
        }
        members.insert(slot);
    }

    pub(super) fn leave(&mut self, group: &str, slot: Slot) {
        let Some(members) = self.members.get_mut(group) else { return };
        members.remove(&slot);
        if self.heads.remove(&slot) {
            self.heads.extend(members.first());
        }
        if members.is_empty() {
            self.members.remove(group);
        }
    }

    pub(super) fn after(&self, group: &str, slot: Slot) -> Option<Slot> {
        self.members.get(group)?.range(slot + 1..).next().copied()
    }

    /// Every group's oldest message, starting at `from` and wrapping round.
    pub(super) fn heads_from(&self, from: Slot) -> impl Iterator<Item = Slot> {
        self.heads.range(from..).chain(self.heads.range(..from)).copied()
    }
}

/// A map that forgets each key five minutes after it first saw it.
pub(super) struct Recent<K, V> {
    values: HashMap<K, V>,
    arrivals: VecDeque<(Instant, K)>,
}

impl<K: Clone + Eq + Hash, V> Recent<K, V> {
    pub(super) fn new() -> Self {
        Self { values: HashMap::new(), arrivals: VecDeque::new() }
    }

    pub(super) fn get(&mut self, key: &K) -> Option<&V> {
        while let Some((_, old)) = self.arrivals.pop_front_if(|(seen, _)| seen.elapsed() >= MEMORY) {
            self.values.remove(&old);
        }
        self.values.get(key)
    }

    pub(super) fn insert(&mut self, key: K, value: V) {
        if self.values.insert(key.clone(), value).is_none() {
            self.arrivals.push_back((Instant::now(), key));
        }
    }
}
