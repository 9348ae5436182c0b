//! The feed, delivered by the real program.

mod manual;
mod operating;
mod others;
pub(crate) mod receiver;
mod webhooks;

use crate::rig::{Node, Rig};

const LISTINGS_ONLY: &str = "types = ['listing.*']\n";

/// Lists each SKU, and waits until the feed has its discovery.
fn discover(rig: &Rig, node: &Node, skus: &[&str]) {
    node.push(skus.iter().map(|sku| rig.list_healthy(sku)).collect::<String>());
    node.await_clean();
}
