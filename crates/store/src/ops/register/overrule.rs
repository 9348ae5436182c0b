//! Where an operator overrules the register: forcing a held event, and after a restore.

use serde::Serialize;
use trueshelf_core::event::catalog::Event;
use trueshelf_core::warehouse::{Mode, Product, Warehouse};

use super::draft::Author;
use super::{Changed, Draft, warehouses};
use crate::ops::feed::NewChange;
use crate::sql::Tx;
use crate::{Result, Store};

/// What forcing an event did, or would do.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Forced {
    /// The product before.
    pub before: Option<Product>,
    /// The product after.
    pub after: Product,
    /// The assignments that change with it.
    pub changed: Changed,
}

impl Store {
    /// Applies events in order, whatever their time or type.
    pub async fn force_catalog(
        &self,
        events: Vec<Event>,
        actor: String,
        dry_run: bool,
    ) -> Result<Vec<Forced>> {
        let author = Author::new(actor, "forced_retry");
        if dry_run {
            return self.read(move |tx| force(&mut Draft::preview(tx, author)?, events)).await;
        }
        self.write(move |tx| {
            let mut draft = Draft::lock(tx, author)?;
            let (forced, changes) = (force(&mut draft, events)?, draft.save()?);
            tx.changes.extend(changes);
            Ok(forced)
        })
        .await
    }
}

fn force(draft: &mut Draft<'_>, events: Vec<Event>) -> Result<Vec<Forced>> {
    draft.load_skus(events.iter().map(|event| &event.key.sku))?;
    let force_one = |Event { key, snapshot, .. }| {
        let before = draft.product(&key).cloned();
        // It takes the place and the time of the snapshot that it replaces, so events still on their way apply.
        let (as_of, group) = before.as_ref().map_or((draft.now, None), |it| (it.as_of, it.group.clone()));
        let after = Product { key, snapshot, as_of, changed_at: draft.now, group, announced: true };
        draft.put_product(after.clone());
        draft.settle_sku(&after.key.sku)?;
        Ok(Forced { before, after, changed: std::mem::take(&mut draft.changed) })
    };
    events.into_iter().map(force_one).collect()
}

/// Gives how many warehouses there are, and the entries for the feed.
pub(crate) fn set_all_manual(tx: &Tx<'_>, actor: &str) -> Result<(u64, Vec<NewChange>)> {
    let mut draft = Draft::lock(tx, Author::new(actor.to_owned(), "restore"))?;
    let before = draft.directory.clone();
    before
        .0
        .values()
        .for_each(|warehouse| draft.put_warehouse(Warehouse { mode: Mode::Manual, ..warehouse.clone() }));
    warehouses::follow_up(&mut draft, &before)?;
    Ok((before.0.len() as u64, draft.save()?))
}
