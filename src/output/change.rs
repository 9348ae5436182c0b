//! Entries of the feed, a line each.

use trueshelf_core::change::Change;

use super::{date_and_time, plain, shortened};

pub(crate) fn line(change: &Change) -> String {
    let at = date_and_time(change.at);
    plain(&format!("{at}  {:<24}  {}", change.kind, shortened(&change.summary().to_string(), 200)))
}
