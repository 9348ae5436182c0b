//! Bins: which take a SKU, which are handed out, and the order in which a picker passes them.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{BinCode, StorageClass, WarehouseId};
use crate::Sku;
use crate::words::{counted, listed, or_blank};

/// A place for goods.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Bin {
    pub warehouse: WarehouseId,
    /// The bin's label. Labels that differ only in case name the same bin.
    #[serde(rename = "bin")]
    pub code: BinCode,
    /// The part of the building that the bin is in.
    pub zone: Option<String>,
    /// The storage class of the goods that it takes.
    pub class: StorageClass,
    /// Its place in walk order. Bins with none come last, in the natural order of their labels.
    pub sequence: Option<u32>,
    /// How many SKUs it takes.
    pub max_skus: u32,
    /// How many SKUs it holds, whether at home or as overstock, and whether assigned or draining.
    pub occupants: u32,
    /// Whether it is handed out without a person choosing it.
    pub auto: bool,
    /// Which way it is closed, if any.
    pub blocked: Option<Blocked>,
    /// Why it is blocked.
    pub block_reason: Option<String>,
    /// Whether it has been taken out of use.
    pub retired: bool,
    /// This rises by one with each change to the bin, or to what is in it.
    pub version: u64,
}

/// A bin, with the SKUs that are in it.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct BinWithOccupants {
    #[serde(flatten)]
    pub bin: Bin,
    pub skus: BTreeSet<Sku>,
}

/// What identifies a bin, however its label is spelled.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct BinKey {
    pub warehouse: WarehouseId,
    pub folded: String,
}

impl BinKey {
    pub fn new(warehouse: &WarehouseId, code: &BinCode) -> Self {
        Self { warehouse: warehouse.clone(), folded: code.folded() }
    }
}

/// Which way a bin is closed.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Blocked {
    /// Nothing may be put in.
    In,
    /// Nothing may be picked from it.
    Out,
    /// Nothing may be put in or picked.
    Both,
}

/// Why a bin can't take one more SKU.
#[derive(Debug, Clone, PartialEq)]
pub enum Misfit {
    Retired,
    Full,
    /// It is closed to new goods.
    Blocked,
    /// The SKU needs the first class, and the bin has the second.
    Class(StorageClass, StorageClass),
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Retired => f.write_str("it is retired"),
            Self::Full => f.write_str("it is full"),
            Self::Blocked => f.write_str("it is blocked"),
            Self::Class(needed, offered) => write!(f, "the bin is {offered} and the SKU is {needed}"),
        }
    }
}

/// Bytes that sort in walk order. They are stored, so how they are made must never change.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WalkKey(pub Vec<u8>);

impl WalkKey {
    /// After every bin, and in the order of turns: the place of what has no bin.
    pub fn off_the_walk(turn: u64) -> Self {
        Self([[2].as_slice(), &turn.to_be_bytes()].concat())
    }
}

/// Of the open bins of a class, the one with the lowest rank is handed out next. The default is below all.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub occupants: u32,
    pub walk: WalkKey,
}

impl Bin {
    /// An empty bin, with every default.
    pub fn new(warehouse: WarehouseId, code: BinCode) -> Self {
        Self {
            warehouse,
            code,
            zone: None,
            class: StorageClass::default(),
            sequence: None,
            max_skus: 1,
            occupants: 0,
            auto: true,
            blocked: None,
            block_reason: None,
            retired: false,
            version: 1,
        }
    }

    /// The one check on every way in: by event, by hand or by import. A SKU with no class goes
    /// wherever a person puts it.
    pub fn admits(&self, class: Option<&StorageClass>) -> Result<(), Misfit> {
        if self.retired {
            Err(Misfit::Retired)
        } else if self.occupants >= self.max_skus {
            Err(Misfit::Full)
        } else if matches!(self.blocked, Some(Blocked::In | Blocked::Both)) {
            Err(Misfit::Blocked)
        } else if let Some(class) = class.filter(|class| **class != self.class) {
            Err(Misfit::Class(class.clone(), self.class.clone()))
        } else {
            Ok(())
        }
    }

    /// Whether it can be handed to a SKU of its class.
    pub fn is_open(&self) -> bool {
        self.auto && self.blocked.is_none() && self.admits(None).is_ok()
    }

    /// Whether orders can be picked from it.
    pub fn can_be_picked(&self) -> bool {
        !matches!(self.blocked, Some(Blocked::Out | Blocked::Both))
    }

    /// Each setting that differs in `after`, in words: as it is here, and as it is there.
    pub fn differences(&self, after: &Self) -> [String; 2] {
        let pairs: Vec<_> =
            self.settings().into_iter().zip(after.settings()).filter(|(a, b)| a != b).collect();
        [listed(pairs.iter().map(|pair| &pair.0)), listed(pairs.iter().map(|pair| &pair.1))]
    }

    fn settings(&self) -> [String; 7] {
        let why = or_blank(self.block_reason.as_ref().map(|reason| format!(" ({reason})")));
        [
            self.zone.as_ref().map_or("no zone".to_owned(), |zone| format!("zone {zone}")),
            format!("class {}", self.class),
            self.sequence.map_or("no sequence".to_owned(), |number| format!("sequence {number}")),
            format!("takes {}", counted(self.max_skus.into(), "SKU")),
            if self.auto { "handed out" } else { "by hand only" }.to_owned(),
            self.blocked.map_or("not blocked".to_owned(), |blocked| format!("blocked {blocked}{why}")),
            if self.retired { "retired" } else { "in use" }.to_owned(),
        ]
    }

    pub fn key(&self) -> BinKey {
        BinKey::new(&self.warehouse, &self.code)
    }

    pub fn rank(&self) -> Rank {
        Rank { occupants: self.occupants, walk: self.walk() }
    }

    /// A SKU goes back where it was if it can, since people and labels remember; else to the `best`
    /// ranked open bin of its class.
    pub fn choose<'a>(
        class: &StorageClass,
        previous: Option<&'a Self>,
        best: Option<&'a Self>,
    ) -> Option<&'a Self> {
        previous.into_iter().chain(best).find(|bin| bin.is_open() && bin.class == *class)
    }

    /// Bins with a sequence first, by number; then labels in natural order; then their exact bytes.
    pub fn walk(&self) -> WalkKey {
        let mut key = match self.sequence {
            Some(number) => [[0].as_slice(), &number.to_be_bytes()].concat(),
            None => vec![1],
        };
        key.extend(self.code.natural());
        key.push(0);
        key.extend(self.code.as_str().bytes());
        WalkKey(key)
    }
}

impl BinCode {
    /// Equal for `A-1` and `a-01`. Numbers compare by length and then by text, so none can overflow.
    pub(super) fn natural(&self) -> Vec<u8> {
        let mut key = Vec::new();
        for run in self.folded().as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            if run[0].is_ascii_digit() {
                let digits = &run[run.iter().take_while(|digit| **digit == b'0').count()..];
                key.extend([b'0', u8::try_from(digits.len()).expect("a label is shorter than that")]);
                key.extend(digits);
            } else {
                key.extend(run);
            }
        }
        key
    }
}
