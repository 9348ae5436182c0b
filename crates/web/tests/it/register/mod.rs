//! The routes of the bin register.

mod access;
mod actions;
mod files;
mod reading;

use serde_json::{Value, json};

use crate::support::Api;

/// W1 hands out A1, A2 and A10. MUG, CUP and PAN are in them, in that order, and POT waits.
pub(crate) async fn stocked() -> Api {
    let api = Api::new().await;
    let bins = "warehouse,bin,zone,auto\nW1,A10,back,\nW1,A2,front,\nW1,A1,front,\nW1,DOCK,,no\n";
    api.post("/v1/bins/import?auto=true", bins).await.ok();
    send(&api, &["MUG", "CUP", "PAN", "POT"].map(|sku| product(sku, true))).await;
    api
}

pub(crate) fn product(sku: &str, active: bool) -> Value {
    let status = json!({"published": true, "active": active, "activeWarehouses": ["W1"]});
    let data = json!({"sku": sku, "country": "US", "barcode": format!("INT-{sku}"), "statusInfo": status});
    json!({"type": "PRODUCT_CHANGED", "data": data})
}

pub(crate) async fn send(api: &Api, events: &[Value]) -> Value {
    api.post("/v1/catalog-events", json!(events).to_string()).await.ok()
}

/// Each assignment as its SKU, its state, and its bin or reason.
fn places(assignments: &Value) -> Vec<String> {
    let place = |it: &Value| {
        let words = ["sku", "state", "bin", "reason"].map(|field| it[field].as_str());
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    assignments.as_array().unwrap().iter().map(place).collect()
}
