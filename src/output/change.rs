//! Entries of the feed, a line each.

use trueshelf_core::change::Change;

use super::{plain, shortened};

pub(crate) fn line(change: &Change) -> String {
    let at = change.at.strftime("%Y-%m-%d %H:%M:%S");
    plain(&format!("{at}  {:<24}  {}", change.kind, shortened(&change.summary().to_string(), 200)))
}
