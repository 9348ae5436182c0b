//! Lists come a page at a time.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::change::FeedCursor;
use trueshelf_store::{MAX_PAGE, PageRequest};

use crate::{Error, Result};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct Paging {
    /// The most items to give, from 1 to 1,000. The default is 100.
    #[arg(long)]
    #[schemars(range(min = 1, max = MAX_PAGE))]
    pub limit: Option<usize>,
    /// Start after this cursor, which the page before gave as `next`.
    #[arg(long, value_name = "CURSOR")]
    pub after: Option<String>,
}

impl Paging {
    pub const LARGEST: Self = Self::first(MAX_PAGE);

    pub const fn first(limit: usize) -> Self {
        Self { limit: Some(limit), after: None }
    }

    pub(crate) fn checked(self) -> Result<PageRequest> {
        match self.limit.unwrap_or(PageRequest::default().limit) {
            limit @ 1..=MAX_PAGE => Ok(PageRequest { after: self.after, limit }),
            _ => Err(Error::Invalid(format!("`limit`: expected a number from 1 to {MAX_PAGE}"))),
        }
    }
}

/// Part of a list.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// What to give as `after` for the next page. It is null on the last one.
    pub next: Option<String>,
}

impl<T> From<trueshelf_store::Page<T>> for Page<T> {
    fn from(page: trueshelf_store::Page<T>) -> Self {
        Self { items: page.items, next: page.next }
    }
}

/// Part of a list whose changes are in the feed.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct FeedPage<T> {
    pub items: Vec<T>,
    /// What to give as `after` for the next page. It is null on the last one.
    pub next: Option<String>,
    /// The end of the feed when the page was read. Follow the feed from here to keep a copy in step.
    pub feed_cursor: FeedCursor,
}

impl<T> FeedPage<T> {
    pub(crate) fn new(page: trueshelf_store::Page<T>, feed_cursor: FeedCursor) -> Self {
        Self { items: page.items, next: page.next, feed_cursor }
    }
}
