//! The rules of the bin register: where a SKU lives, what waits for a bin, and which bins to empty.
//!
//! The register knows no stock. So an event can ask for a bin, or say that one is no longer needed,
//! but only a person can say that goods were moved or that a bin is empty.
//!
//! The rules load what they need from a [`Source`]. A change is made to a [`Register`], which gives the
//! [`Writes`] to store.

mod assignment;
mod barcode;
mod bin;
mod directory;
mod error;
mod export;
pub mod files;
mod findings;
mod history;
mod ids;
mod lookup;
mod mismatch;
mod mismatch_report;
mod product;
mod register;
mod source;
mod stamp;
mod status;
mod visible;

pub use assignment::{Assignment, Demand, Order, Origin, State, Step, WaitReason};
pub use barcode::{barcode_key, barcode_problem};
pub use bin::{Bin, BinKey, BinWithOccupants, Blocked, Misfit, Rank, WalkKey};
pub use directory::{Directory, Mode, Warehouse, WarehouseSettings};
pub use error::{LoadResult, RuleError};
pub use export::{Export, ExportRequest, FileKind};
pub use findings::{Finding, FindingKind, Inspection, LiveSku};
pub use history::{Author, HistoryEntry, HistoryOf, NewHistoryEntry, PastRelease};
pub use ids::{BinCode, Country, StorageClass, WarehouseId};
pub use lookup::{LookupRequest, LookupResult, MatchedBy, SkuMatch};
pub use mismatch::{Check, Comparison, Mismatch, Priority, Supply, WarehouseSide};
pub use mismatch_report::{MismatchReport, MismatchRequest};
pub use product::{MAX_WAREHOUSES, Product, ProductKey, Snapshot};
pub use register::{
    Action, AssignmentWrite, CheckedImport, Counters, Edit, EventResult, ForcedEvent, Import, ImportFile,
    ImportReport, ImportRequest, InboxEntry, JobStep, Register, STEP_SIZE, Seen, Writes,
};
pub use source::{AssignmentRecord, Inbox, Occupants, SkuRecord, Source};
pub use stamp::RegisterId;
pub use status::{ChangedAssignments, Job, RegisterStatus, StateCounts, WarehouseStatus, Zone};
