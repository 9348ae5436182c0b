//! The register's history: an entry for each change to a product, a class, an assignment or a bin.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Assignment, Bin, BinCode, Snapshot, WarehouseId};
use crate::Sku;
use crate::words::{ago, or_blank};

/// Who made a change, and how.
#[derive(Debug, Clone)]
pub struct Author {
    pub actor: String,
    pub cause: String,
    pub message_id: Option<String>,
}

/// Whose history to read.
#[derive(Debug, Clone)]
pub enum HistoryOf {
    /// Naming a warehouse leaves out the others' assignments.
    Sku(Sku, Option<WarehouseId>),
    /// Only the entries about this subject, such as `class`.
    Subject(Sku, &'static str),
    Assignment(WarehouseId, Sku),
    /// Its settings, and each SKU that came, left or changed in it. The label is as the bin spells it.
    Bin(WarehouseId, BinCode),
    /// The same, less what happened to SKUs.
    BinSettings(WarehouseId, BinCode),
}

/// Something that happened to a SKU or a bin.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct HistoryEntry {
    /// A later entry has a higher id.
    pub id: u64,
    #[schemars(with = "crate::schema::Time")]
    pub at: Timestamp,
    /// What changed: a SKU's `product`, its `class`, an `assignment` or a `bin`.
    pub subject: String,
    /// The SKU, unless the subject is a bin.
    pub sku: Option<Sku>,
    /// The warehouse, if the subject is an assignment or a bin.
    pub warehouse: Option<WarehouseId>,
    /// The user, token or queue that made the change.
    pub actor: String,
    /// How it was made: `event`, `import`, or the name of an action.
    pub cause: String,
    /// The id of the catalogue event that caused it, if one did.
    pub message_id: Option<String>,
    /// The subject before the change, or null if there was none.
    pub before: Value,
    /// The subject after the change.
    pub after: Value,
}

impl HistoryEntry {
    /// What changed, in words, such as `assigned in A-1 -> draining in A-1`.
    pub fn what(&self) -> String {
        let Self { subject, before, after, .. } = self;
        match (self.assignments(), Snapshot::deserialize(after), [before, after].map(Bin::deserialize)) {
            (Some((Some(before), after)), ..)
                if before.to_put_away && before.standing() == after.standing() =>
            {
                format!("put away in {}", or_blank(after.bin))
            }
            (Some((Some(before), after)), ..) => format!("{} -> {}", before.standing(), after.standing()),
            (Some((None, after)), ..) => after.standing(),
            (_, Ok(said), _) => format!("catalogue {}: {said}", or_blank(after["country"].as_str())),
            (.., [Ok(before), Ok(after)]) => before.differences(&after).join(" -> "),
            _ => {
                let [before, after] = [before, after].map(|class| class.as_str().unwrap_or("unknown"));
                format!("{subject}: {before} -> {after}")
            }
        }
    }

    /// The same, with who did it and when.
    pub(super) fn told(&self, now: Timestamp) -> String {
        format!("{}, by {} {}", self.what(), self.actor, ago(self.at, now))
    }

    /// The assignment before and after, if that is the subject.
    pub fn assignments(&self) -> Option<(Option<Assignment>, Assignment)> {
        Some((Assignment::deserialize(&self.before).ok(), Assignment::deserialize(&self.after).ok()?))
    }
}

/// A release, as the history has it.
#[derive(Debug, Clone)]
pub struct PastRelease {
    pub entry: HistoryEntry,
    pub before: Assignment,
    /// The bins that it freed.
    pub freed: Vec<BinCode>,
    /// The assignment's version now.
    pub version: u64,
}

impl PastRelease {
    /// How many of an assignment's entries are searched for one.
    pub const WITHIN: u32 = 50;

    /// An assignment's last release, unless it has left a bin in another way since, or that was undone.
    pub fn latest(newest_first: Vec<HistoryEntry>) -> Option<Self> {
        let version = newest_first.first()?.assignments()?.1.version;
        for entry in newest_first.into_iter().take_while(|entry| entry.cause != "undo_release") {
            let (Some(before), after) = entry.assignments()? else { break };
            let freed: Vec<_> = before.bins().filter(|bin| !after.occupies(bin)).cloned().collect();
            if !freed.is_empty() {
                let is_release = matches!(entry.cause.as_str(), "release" | "import")
                    && after.bins().all(|bin| before.occupies(bin));
                return is_release.then_some(Self { entry, before, freed, version });
            }
        }
        None
    }
}

/// A [`HistoryEntry`] that is yet to be stored. `before` and `after` are JSON.
#[derive(Debug)]
pub struct NewHistoryEntry {
    pub id: u64,
    pub sku: Option<Sku>,
    pub subject: &'static str,
    pub warehouse: Option<WarehouseId>,
    /// The bins in whose history it also belongs.
    pub bins: Vec<BinCode>,
    pub author: Author,
    pub before: Box<str>,
    pub after: Box<str>,
}
