//! Telling a message that can't be stored from a database that can't store.
//!
//! A trial writes to every table that a message can, and takes it all back.

use serde_json::json;
use trueshelf_core::event::Record;
use trueshelf_core::event::catalog::decode;
use trueshelf_core::sheet::Options;
use trueshelf_core::warehouse::{Import, ImportFile};

use super::update::{CatalogArrival, import_file, ingest};
use crate::ops::feed;
use crate::sql::{Tx, params};
use crate::{Result, Store};

/// The trial's warehouse, bin, SKU, country and barcode.
const NAME: &str = "trueshelf trial write";

impl Store {
    /// Checks that harmless catalogue messages could be stored now.
    pub async fn trial_write(&self) -> Result<()> {
        self.write(|tx| {
            tx.execute("SAVEPOINT trial", params![])?;
            write_everywhere(tx)?;
            tx.execute("ROLLBACK TO trial", params![])?;
            // A commit can fail too, but only if there is something to commit.
            tx.execute("UPDATE register SET latest = latest", params![])
        })
        .await
    }
}

fn write_everywhere(tx: &mut Tx<'_>) -> Result<()> {
    let bins = format!("warehouse,bin\n{NAME},{NAME}");
    import_file(
        tx,
        ImportFile::read(Import::Bins { auto: true }, bins.as_bytes(), &Options::default())?,
        "",
        "",
    )?;

    let event = |active: bool| {
        let status = json!({"active": active, "published": false, "activeWarehouses": [NAME]});
        let data = json!({"sku": NAME, "country": NAME, "barcode": NAME, "statusInfo": status});
        json!({"type": "PRODUCT_CHANGED", "data": data}).to_string()
    };
    // In two batches, so that rows are both added and changed. The one that is not JSON is held.
    for bodies in [vec![event(true), NAME.to_owned()], vec![event(false)]] {
        let messages =
            bodies.iter().map(|body| decode(Record::whole(body.as_bytes()), None, tx.now)).collect();
        ingest(tx, &CatalogArrival { origin: String::new(), actor: String::new(), messages })?;
    }
    feed::append(tx).map(drop)
}
