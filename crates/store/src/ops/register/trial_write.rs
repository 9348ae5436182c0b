//! Telling a message that can't be stored from a database that can't store.
//!
//! A trial writes to every table that a message can, and takes it all back.

use serde_json::json;
use trueshelf_core::event::Record;
use trueshelf_core::event::catalog::decode;
use trueshelf_core::sheet::Options;
use trueshelf_core::warehouse::{Import, ImportFile, RegisterId, STEP_SIZE};

use super::import::start_small;
use super::jobs::NewJob;
use super::update::{CatalogArrival, ingest};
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
    let import = Import::Bins { auto: true };
    let file =
        ImportFile::read(import, bins.as_bytes(), &Options::default(), RegisterId::default(), STEP_SIZE)?;
    let job = NewJob { actor: String::new(), cause: "import", origin: String::new(), exclusive: true };
    start_small(tx, &job, file, None, STEP_SIZE)?;

    let event = |active: bool| {
        let status = json!({"active": active, "published": false, "activeWarehouses": [NAME]});
        let data = json!({"sku": NAME, "country": NAME, "barcode": NAME, "statusInfo": status});
        json!({"type": "PRODUCT_CHANGED", "data": data}).to_string()
    };
    // In two batches, so that rows are both added and changed. The one that is not JSON is held.
    for bodies in [vec![event(true), NAME.to_owned()], vec![event(false)]] {
        let messages =
            bodies.iter().map(|body| decode(Record::whole(body.as_bytes()), None, tx.now)).collect();
        ingest(tx, &[&CatalogArrival { origin: String::new(), actor: String::new(), messages }])?;
    }
    feed::append(tx).map(drop)
}
