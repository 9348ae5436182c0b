//! Entries of the feed, a line each.

use trueshelf_store::Change;

use super::{plain, shortened};

pub(crate) fn line(change: &Change) -> String {
    let at = change.at.strftime("%Y-%m-%d %H:%M:%S");
    plain(&format!("{at}  {:<24}  {}", change.kind, shortened(&change.told().to_string(), 200)))
}
