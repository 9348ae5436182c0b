//! Several real processes on one real PostgreSQL.

mod adding;
mod catalog;
mod copy;
mod failover;
mod outage;
mod pooler;
pub(crate) mod postgres;
mod restore;
mod sharing;
mod tls;
mod tokens;
mod upgrades;

use std::thread;

use serde_json::Value;
use trueshelf_sim::{AmazonOptions, Listing, US};

use crate::rig::{Node, Rig, SELLER, lines, seller_section, until};

/// A rig with this many sellers, of whom [`SELLER`] is the first.
fn rig_with(database: &str, count: usize) -> (Rig, Vec<String>) {
    let rig = Rig::on(database, AmazonOptions::default());
    let others = (2..=count).map(|number| format!("A{number}EXAMPLESELLER"));
    let sellers: Vec<_> = std::iter::once(SELLER.to_owned()).chain(others).collect();
    sellers[1..].iter().for_each(|seller| rig.amazon.add_seller(seller));
    rig.configure(rig.config() + &sellers[1..].iter().map(|id| seller_section(id)).collect::<String>());
    (rig, sellers)
}

fn start_together<const N: usize>(rig: &Rig) -> [Node; N] {
    thread::scope(|scope| [(); N].map(|()| scope.spawn(|| rig.start())).map(|node| node.join().unwrap()))
}

/// Sets a listing's quantity at Amazon, for each seller, and gives the events.
fn stock(rig: &Rig, sellers: &[String], sku: &str, quantity: i64) -> String {
    let listing = Listing { quantity: Some(quantity), ..Listing::default() };
    lines(sellers.iter().flat_map(|seller| rig.amazon.put(seller, US, sku, listing.clone())))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The node's id, while `status` counts it as live.
fn id_in(status: &Value, node: &Node) -> Option<String> {
    let row = list(&status["nodes"]).iter().find(|row| row["pid"] == node.process.id())?;
    Some(row["id"].as_str().unwrap().to_owned())
}

fn owned_by(status: &Value, node: &Node) -> Vec<String> {
    let Some(id) = id_in(status, node) else { return Vec::new() };
    let owned = list(&status["sellers"]).iter().filter(|seller| seller["owner"] == id);
    owned.map(|seller| seller["seller_id"].as_str().unwrap().to_owned()).collect()
}

fn each_owns<'n>(count: usize, nodes: impl IntoIterator<Item = &'n Node>) -> bool {
    let mut status = None;
    nodes.into_iter().all(|node| owned_by(status.get_or_insert_with(|| node.status()), node).len() == count)
}

#[track_caller]
fn await_spread(count: usize, nodes: &[Node]) {
    until(&format!("each node owns {count}"), || each_owns(count, nodes));
}

/// Stops a node, which must have had nothing to complain of.
#[track_caller]
fn stop_untroubled(node: Node) {
    node.stop(nix::sys::signal::Signal::SIGTERM).exits(0).never_says("ERROR").never_says("WARN");
}
