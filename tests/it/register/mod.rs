//! The bin register, with no `[amazon]` section unless a test adds one.

mod commands;
pub(crate) mod fifo;
mod files;
mod manual;
mod service;

use serde_json::{Value, json};
use trueshelf_sim::AmazonOptions;

use crate::rig::{Ended, Rig};

/// A rig with no `[amazon]`, and the warehouse W1, which hands out the bins from A1 to this number.
pub(crate) fn warehouse_on(database: &str, bins: usize) -> Rig {
    let rig = Rig::on(database, AmazonOptions::default());
    rig.configure(without_amazon(&rig));
    rig.write(
        "bins.csv",
        (1..=bins).fold("warehouse,bin\n".to_owned(), |file, n| file + &format!("W1,A{n}\n")),
    );
    run(&rig, "bins import bins.csv --auto").exits(0);
    rig
}

/// W1 has A1 to A3. MUG, CUP and PAN are in them, in that order, and POT waits.
fn stocked() -> Rig {
    let rig = warehouse_on("shelf.db", 3);
    ingest(&rig, &["MUG", "CUP", "PAN", "POT"].map(|sku| changed(sku, true))).exits(0);
    rig
}

fn without_amazon(rig: &Rig) -> String {
    rig.config().split("[amazon]").next().unwrap().to_owned()
}

/// Has services consume a queue of catalogue events.
pub(crate) fn consume(rig: &Rig, arn: &str, pollers: usize) {
    let section = format!("[[queues]]\nqueue = {arn:?}\ncarries = \"catalog\"\npollers = {pollers}\n");
    rig.configure(without_amazon(rig) + &section);
}

/// Runs a command whose arguments have no spaces in them.
#[track_caller]
fn run(rig: &Rig, line: &str) -> Ended {
    rig.cli(&line.split(' ').collect::<Vec<_>>())
}

#[track_caller]
fn ingest(rig: &Rig, events: &[Value]) -> Ended {
    rig.write("events.jsonl", events.iter().map(|event| format!("{event}\n")).collect::<String>());
    run(rig, "ingest --catalog events.jsonl")
}

fn event(kind: &str, sku: &str, active: bool) -> Value {
    let status = json!({"published": true, "active": active, "activeWarehouses": ["W1"]});
    let data = json!({"sku": sku, "country": "US", "barcode": format!("INT-{sku}"), "statusInfo": status});
    json!({"type": kind, "data": data})
}

pub(crate) fn changed(sku: &str, active: bool) -> Value {
    event("PRODUCT_CHANGED", sku, active)
}

/// Each assignment as its SKU, its state and any bin, in walk order.
#[track_caller]
pub(crate) fn places(rig: &Rig) -> Vec<String> {
    let place = |it: &Value| {
        ["sku", "state", "bin"].iter().filter_map(|field| it[field].as_str()).collect::<Vec<_>>().join(" ")
    };
    rig.json(&["assignments", "list", "--limit", "1000"])["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect()
}
