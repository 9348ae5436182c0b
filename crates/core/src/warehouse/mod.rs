//! The rules of the bin register: where a SKU lives, what waits for a bin, and which bins to empty.
//!
//! The register knows no stock. So an event can ask for a bin, or say that one is no longer needed,
//! but only a person can say that goods were moved or that a bin is empty.

mod assignment;
mod barcode;
mod bin;
pub mod files;
mod findings;
mod mismatch;
mod product;
mod site;

pub use assignment::{Assignment, Demand, Origin, State, Step, WaitReason};
pub use barcode::{barcode_key, barcode_problem};
pub use bin::{Bin, Blocked, Misfit, WalkKey};
pub use findings::{Finding, FindingKind, Survey};
pub use mismatch::{Check, Comparison, Holding, Mismatch, Priority, Supply};
pub use product::{MAX_WAREHOUSES, Product, ProductKey, Snapshot};
pub use site::{Directory, Mode, Warehouse};

text_id!(
    /// A warehouse's name, or the id by which events know it.
    WarehouseId, "warehouse", 256
);
text_id!(
    /// The country of a catalogue, in capitals.
    Country, "country", 64, |text: &str| text.trim().to_uppercase()
);
text_id!(
    /// How goods must be stored, such as `frozen`, in lower case.
    StorageClass, "class", 64, |text: &str| text.trim().to_lowercase()
);
text_id!(
    /// A bin's label, as it is spelled. Labels that differ only in case name one bin.
    BinCode, "bin", 200, |text: &str| text.trim().to_owned()
);

impl Default for StorageClass {
    fn default() -> Self {
        Self("standard".to_owned())
    }
}

impl StorageClass {
    /// People write `unknown` to say that there is none.
    fn is_known(&self) -> bool {
        self.0 != "unknown"
    }
}

impl BinCode {
    /// What is equal for all spellings of one label.
    pub fn folded(&self) -> String {
        self.0.to_lowercase()
    }
}
