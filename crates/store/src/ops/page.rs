//! Paging. A cursor holds the last row's key, so a page costs the same however deep it is.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// The most items in one page.
pub const MAX_PAGE: usize = 1000;

/// A page ends early once its items are about this large.
pub(crate) const MAX_PAGE_BYTES: u64 = 2 << 20;

#[derive(Debug, Clone)]
pub struct PageRequest {
    /// The previous page's `next`.
    pub after: Option<String>,
    /// From 1 to [`MAX_PAGE`]; any other is taken as the nearer of those.
    pub limit: usize,
}

impl Default for PageRequest {
    fn default() -> Self {
        Self { after: None, limit: 100 }
    }
}

impl PageRequest {
    pub(crate) fn size(&self) -> usize {
        self.limit.clamp(1, MAX_PAGE)
    }

    /// This page of a short list that is already in memory, ordered by `key`.
    pub fn of_sorted<T, K>(&self, mut items: Vec<T>, key: impl Fn(&T) -> K) -> Result<Page<T>>
    where
        K: Ord + Serialize + DeserializeOwned,
    {
        let after = self.after::<K>()?;
        items.retain(|item| after.as_ref().is_none_or(|after| key(item) > *after));
        Ok(Page::cut(items, self.size(), key))
    }

    pub(crate) fn after<K: DeserializeOwned>(&self) -> Result<Option<K>> {
        let decode = |cursor| serde_json::from_slice(&hex::decode(cursor).ok()?).ok();
        self.after.as_ref().map(|cursor| decode(cursor).ok_or(Error::InvalidCursor)).transpose()
    }
}

/// Part of a list.
#[derive(Debug, Clone, PartialEq)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Null on the last page.
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// `items` holds one more than `limit` if there is another page.
    pub(crate) fn cut<K: Serialize>(mut items: Vec<T>, limit: usize, key: impl Fn(&T) -> K) -> Self {
        let more = items.len() > limit;
        items.truncate(limit);
        let cursor = |last| hex::encode(serde_json::to_vec(&key(last)).expect("keys serialise"));
        Self { next: items.last().filter(|_| more).map(cursor), items }
    }
}
