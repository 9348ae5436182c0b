//! A file for each page, with the forms that it posts.

pub(super) mod destinations;
pub(super) mod held;
pub(super) mod listing;
pub(super) mod listings;
pub(super) mod nodes;
pub(super) mod overview;
pub(super) mod sellers;
pub(super) mod warehouse;

use trueshelf_store::PageRequest;

use super::{Done, View, Visit};
use crate::problem::Problem;

type Shown = Result<View, Problem>;
type Posted = Result<Done, Problem>;

const ROWS: usize = 50;

fn page(visit: &Visit, limit: usize) -> PageRequest {
    PageRequest { after: Some(visit.param("after").to_owned()).filter(|after| !after.is_empty()), limit }
}
