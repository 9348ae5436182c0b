//! What has happened to one listing, newest first.

use jiff::Timestamp;
use trueshelf_core::ListingKey;
use trueshelf_core::change::Timeline;
use trueshelf_core::listing::Step;

use super::rows::key_params;
use crate::ops::feed;
use crate::sql::Conditions;
use crate::{Page, PageRequest, Result, Store};

impl Store {
    /// A page of a listing's changes, with those of its latest events and reads that fall among them.
    pub async fn timeline(&self, key: ListingKey, page: PageRequest) -> Result<Timeline> {
        self.read_in_scope(move |tx| {
            let after = page.after::<(u64, Timestamp)>()?;
            let mut conditions = Conditions::default();
            conditions.add(
                "seller_id || '' = ? AND marketplace_id = ? AND sku = ? AND {own seller seller_id || ''}",
                key_params(&key),
            );
            conditions.add_if_some("sequence < ?", after.map(|(sequence, _)| sequence));
            let changes = feed::select(tx, feed::head(tx)?, &conditions, "DESC", page.size() + 1)?;
            let Page { items: changes, next } =
                Page::cut(changes, page.size(), |it| (it.cursor.sequence, it.at));

            let sql = "SELECT trail FROM listings WHERE seller_id = ?1 AND marketplace_id = ?2 AND sku = ?3
                       AND {own seller seller_id}";
            let trail: Option<String> =
                tx.query(sql, key_params(&key))?.pop().map(|row| row.scalar()).transpose()?;
            let from = changes.last().filter(|_| next.is_some()).map_or(Timestamp::MIN, |oldest| oldest.at);
            let until = after.map_or(Timestamp::MAX, |(_, at)| at);
            let mut steps = Step::all_in(&trail.unwrap_or_default());
            steps.retain(|(at, _)| (from..until).contains(at));
            Ok(Timeline { steps, changes, next })
        })
        .await
    }
}
