//! Write checks: taking them in, having their listings read, saving their verdicts, and listing them.
//!
//! A check has its own time for its next read, and makes its listing due only when that comes. So a key that is no
//! listing is forgotten between reads like any other, and nothing that a listing waits for is displaced.

mod due;
mod intake;
mod lists;
mod reads;
mod rows;
mod upkeep;

pub(crate) use due::unchecked_sellers;
pub use intake::TakenWrites;
pub use lists::WriteFilter;
pub(crate) use reads::{GoodRead, hear, judge};
pub(crate) use rows::{CHECK, check};
pub(crate) use upkeep::{bring_back_to, expire};
