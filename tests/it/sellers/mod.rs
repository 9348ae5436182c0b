//! Sellers that are added, paused, removed and erased while running.

mod changes;
mod erasure;
mod keys;

use std::fs;

use serde_json::{Value, json};
use trueshelf_sim::{Listing, US, refresh_token};

use crate::rig::{Ended, Node, Rig, lines};

pub(crate) const ADDED: &str = "A2ADDED";
const KEY: &str = "0123456789abcdef-the-key-of-the-tests";

/// Gives a rig a `secret_key`, and a seller at Amazon whose token is in the file `token`.
pub(crate) fn with_key(rig: Rig) -> Rig {
    rig.configure(format!("secret_key = {{ file = \"key\" }}\n{}", rig.read("trueshelf.toml")));
    rig.write("key", KEY);
    rig.write("token", format!("\u{FEFF}{}\r\n", refresh_token(ADDED)));
    rig.amazon.add_seller(ADDED);
    rig
}

pub(crate) fn add(rig: &Rig) -> Ended {
    rig.run(&format!("sellers add {ADDED} --marketplaces us --token-file token"))
}

pub(crate) fn add_by_route(node: &Node, seller: &str) -> (u16, Value) {
    let body = json!({"id": seller, "refresh_token": refresh_token(seller), "marketplaces": ["US"]});
    node.request("POST", "/v1/sellers", body.to_string())
}

/// Lists a product of the added seller at Amazon, and gives its event.
pub(crate) fn event(rig: &Rig, sku: &str) -> String {
    lines(rig.amazon.put(ADDED, US, sku, Listing::default()))
}

fn shown(rig: &Rig) -> Value {
    rig.json(&["sellers", "show", ADDED])
}

/// Those of the SQLite database, its log and the backup that have `text` in their bytes.
fn files_with(rig: &Rig, text: &str) -> Vec<&'static str> {
    let has_it = |name: &&str| {
        fs::read(rig.path(name)).is_ok_and(|bytes| bytes.windows(text.len()).any(|it| it == text.as_bytes()))
    };
    ["shelf.db", "shelf.db-wal", "shelf.db-shm", "backup.db"].into_iter().filter(has_it).collect()
}
