//! What an operator does to a copy that is running.

mod backups;
mod held;
mod listing_files;
mod problems;
mod recover;
mod shortcuts;
mod sweep;
mod writes;

use crate::rig::Rig;

/// A rig whose copy has these SKUs, all read.
fn copied(skus: &[&str]) -> Rig {
    let rig = Rig::new();
    rig.ingest(skus.iter().map(|sku| rig.list_healthy(sku)).collect::<String>()).exits(0);
    rig.run("reconcile").exits(0);
    rig
}

/// In order.
fn skus(rig: &Rig) -> Vec<String> {
    let page = rig.json(&["listings", "list", "--limit", "1000"]);
    page["items"].as_array().unwrap().iter().map(|item| item["sku"].as_str().unwrap().to_owned()).collect()
}
