//! Telling a message that can't be stored from a database that can't store.
//!
//! A rehearsal writes to every table that a message can, and takes it all back.

use trueshelf_core::InvalidId;
use trueshelf_core::event::Record;
use trueshelf_core::event::catalog::{Event, Message, MessageMetadata, decode};
use trueshelf_core::warehouse::{Bin, Mode, ProductKey, Snapshot, Warehouse};

use super::draft::Author;
use super::{CatalogArrival, Draft, catalog};
use crate::ops::feed;
use crate::sql::{Tx, params};
use crate::{Result, Store};

const NAME: &str = "trueshelf rehearsal";

impl Store {
    /// Checks that harmless catalogue messages could be stored now.
    pub async fn rehearse_catalog(&self) -> Result<()> {
        self.write(|tx| {
            tx.execute("SAVEPOINT rehearsal", params![])?;
            rehearse(tx)?;
            tx.execute("ROLLBACK TO rehearsal", params![])?;
            // A commit can fail too, but only if there is something to commit.
            tx.execute("UPDATE register SET latest = latest", params![])
        })
        .await
    }
}

fn rehearse(tx: &mut Tx<'_>) -> Result<()> {
    let (warehouse, bin, active, inactive) = props().expect("the name is valid");
    let mut draft = Draft::lock(tx, Author::new(String::new(), "rehearsal"))?;
    draft.put_warehouse(warehouse);
    draft.put_bin(bin);
    draft.save()?;

    // In two batches, so that rows are both added and changed.
    let message = |event| Message { metadata: MessageMetadata::default(), content: Ok(event) };
    let junk = decode(Record::whole(NAME.as_bytes()), None, tx.now);
    for messages in [vec![message(active), junk], vec![message(inactive)]] {
        catalog::ingest(tx, &CatalogArrival { origin: String::new(), actor: String::new(), messages })?;
    }
    feed::append(tx).map(drop)
}

fn props() -> Result<(Warehouse, Bin, Event, Event), InvalidId> {
    let bin = Bin::new(NAME.parse()?, NAME.parse()?);
    let warehouse =
        Warehouse { mode: Mode::Auto, classes: [bin.class.clone()].into(), ..Warehouse::new(NAME.parse()?) };
    let key = ProductKey { sku: NAME.parse()?, country: NAME.parse()? };
    let [active, inactive] = [true, false].map(|active| {
        let (warehouses, barcode) = ([bin.warehouse.clone()].into(), NAME.to_owned());
        Event::changed(key.clone(), Snapshot { active, published: false, warehouses, barcode })
    });
    Ok((warehouse, bin, active, inactive))
}
