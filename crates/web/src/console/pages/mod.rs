//! A file for each page, with the forms that it posts.

pub(super) mod audit;
pub(super) mod clients;
pub(super) mod destinations;
pub(super) mod held;
pub(super) mod listing;
pub(super) mod listings;
pub(super) mod nodes;
pub(super) mod overview;
pub(super) mod problems;
pub(super) mod seller_forms;
pub(super) mod sellers;
mod timeline;
pub(super) mod tokens;
pub(super) mod warehouse;
pub(super) mod writes;

use super::visit::{Done, View};
use crate::problem::Problem;

type Shown = Result<View, Problem>;
type Posted = Result<Done, Problem>;

const ROWS: usize = 50;
