//! Changes to the register: a bin is never overbooked, and no event frees a bin or moves a SKU.
//!
//! `working_copy` holds the state of a [`Register`], and `placing` and `warehouses` keep it consistent.
//! A caller comes in through `actions`, `events` or `import`, and `steps` divides a large change.

mod actions;
mod bin_cache;
mod events;
mod import;
mod packed;
mod placing;
mod put_away;
mod seen;
mod steps;
mod undo;
mod warehouses;
mod working_copy;
mod writes;

pub use actions::Action;
pub use events::{EventResult, ForcedEvent, InboxEntry};
pub use import::{CheckedImport, Edit, Import, ImportFile, ImportReport, ImportRequest};
pub use seen::Seen;
pub use steps::{JobStep, STEP_SIZE};
pub use working_copy::Register;
pub use writes::{AssignmentWrite, Counters, Writes};
