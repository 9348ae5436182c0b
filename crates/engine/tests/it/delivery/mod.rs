//! What destinations are sent of problems, and when. The tests of the whole program cover the wire.

mod problems;
mod reports;
mod writes;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response, StatusCode};
use parking_lot::Mutex;
use serde_json::Value;
use trueshelf_amazon::{Transport, TransportError};
use trueshelf_core::change::ChangeType;
use trueshelf_engine::{Destination, Engine, Target};
use trueshelf_sim::{Issue, Listing};
use trueshelf_store::DestinationFilter;

use crate::rig::*;

/// Stands for every receiver, with no socket. A destination's URL ends in its name.
#[derive(Default)]
struct Receivers {
    taken: Mutex<Vec<(String, Value)>>,
    /// Answers with this status any request that has this text in it.
    refusing: Mutex<Option<(&'static str, StatusCode)>>,
}

#[async_trait]
impl Transport for Receivers {
    async fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, TransportError> {
        let body = str::from_utf8(request.body())?;
        let refusal = self.refusing.lock().filter(|(text, _)| body.contains(text));
        if refusal.is_none() {
            self.taken.lock().push((request.uri().path()[1..].to_owned(), serde_json::from_str(body)?));
        }
        Ok(Response::builder()
            .status(refusal.map_or(StatusCode::OK, |(_, status)| status))
            .body(Bytes::new())?)
    }
}

impl Receivers {
    fn taken_by(&self, name: &str) -> Vec<Value> {
        self.taken.lock().iter().filter(|(to, _)| to == name).map(|(_, body)| body.clone()).collect()
    }

    /// The text of each message that Slack took.
    fn texts(&self, name: &str) -> Vec<String> {
        self.taken_by(name).iter().map(|message| message["text"].as_str().unwrap().to_owned()).collect()
    }

    async fn serve(self: &Arc<Self>, rig: &Rig, engine: Engine) -> Service {
        let mut world = rig.world();
        world.delivery_clients.http = self.clone();
        let service = Service::start(engine, world);
        pass(1.0).await;
        service
    }
}

/// `types` is a filter, or nothing for all.
fn slack(name: &str, types: &str) -> Destination {
    let types = ChangeType::matching(types).unwrap_or_default();
    Destination {
        name: name.to_owned(),
        interest: DestinationFilter { types, ..DestinationFilter::default() },
        target: Target::Slack(format!("http://127.0.0.1:0/{name}").into()),
        reports: None,
        console: "https://shelf.example".parse().ok(),
    }
}

fn webhook(name: &str, types: &str) -> Destination {
    let target = Target::Webhook(format!("http://127.0.0.1:0/{name}").into(), Vec::new());
    Destination { target, ..slack(name, types) }
}

fn sold_out() -> Listing {
    Listing { quantity: Some(0), ..unbuyable() }
}

fn suppressed() -> Listing {
    let enforcement = Some("LISTING_SUPPRESSED".to_owned());
    Listing {
        issues: vec![Issue { enforcement, ..Issue::error("18027", "The image is missing") }],
        ..unbuyable()
    }
}
