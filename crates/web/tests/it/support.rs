//! The router on a scratch database, with a token for each role and no background task.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Request, request, response};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;
use trueshelf_amazon::{Application, HttpTransport, SecretSource};
use trueshelf_app::{App, Outside, Role, Token, Tokens};
use trueshelf_core::event::{MissingMarketplace, OtherMarketplaces, Scope, SellerScope};
use trueshelf_core::listing::{Document, Observation};
use trueshelf_core::node::NodeId;
use trueshelf_core::{ListingKey, MarketplaceId};
use trueshelf_engine::queue::Sqs;
use trueshelf_engine::{AccountSettings, AmazonSettings, DeliveryClients, Engine, Settings, World};
use trueshelf_store::{Database, Heartbeat, Read, ReadOutcome, Saved, Store};

pub(crate) const US: &str = "ATVPDKIKX0DER";
pub(crate) const CA: &str = "A2EUQ1WTGCTBG2";
pub(crate) const SELLERS: [&str; 2] = ["ANN", "BOB"];
pub(crate) const ROLES: [Role; 4] = [Role::Admin, Role::Operator, Role::Read, Role::Push];

pub(crate) struct Api {
    pub(crate) app: App,
    pub(crate) tokens: Tokens,
    pub(crate) engine: Engine,
    pub(crate) router: Router,
    pub(crate) stop: CancellationToken,
    clock_ahead: Arc<Mutex<Duration>>,
    folder: TempDir,
}

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
}

impl Api {
    pub(crate) async fn new() -> Self {
        Self::on(None, Timestamp::now, settings()).await
    }

    /// With no `database`, it is on a new SQLite file.
    pub(crate) async fn on(database: Option<Database>, now: fn() -> Timestamp, settings: Settings) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let database = database.unwrap_or_else(|| Database::Sqlite(folder.path().join("shelf.db")));
        let clock_ahead = Arc::new(Mutex::new(Duration::ZERO));
        let ahead = clock_ahead.clone();
        let store =
            Store::open(&database, Arc::new(move || now() + *ahead.lock()), &mut fastrand::Rng::with_seed(1))
                .await;
        let (engine, tokens) = (Engine::new(store.unwrap(), settings), Tokens::default());
        tokens.replace(ROLES.map(|role| Token::new(role.to_string(), role, &secret(role).into())).into());
        let outside: Outside = Arc::new(|| {
            let http = Arc::new(HttpTransport::new()?);
            Ok(World {
                amazon: http.clone(),
                queues: Vec::new(),
                dead_letters: Vec::new(),
                delivery_clients: DeliveryClients { http, sqs: Sqs::simulated("http://127.0.0.1:0") },
                rng: fastrand::Rng::with_seed(1),
            })
        });
        let stop = CancellationToken::new();
        let app = App::new(engine.clone(), tokens.clone(), outside, stop.clone());
        Self { router: trueshelf_web::router(app.clone()), app, engine, tokens, stop, clock_ahead, folder }
    }

    pub(crate) fn skip(&self, time: Duration) {
        *self.clock_ahead.lock() += time;
    }

    pub(crate) async fn send(&self, request: request::Builder, body: impl Into<Body>) -> Answer {
        let (parts, body) = self.raw(request, body).await;
        Answer {
            status: parts.status.as_u16(),
            headers: parts.headers,
            body: serde_json::from_slice(&body).unwrap(),
        }
    }

    /// For an answer that isn't JSON.
    pub(crate) async fn raw(
        &self,
        request: request::Builder,
        body: impl Into<Body>,
    ) -> (response::Parts, Bytes) {
        let response = self.router.clone().oneshot(request.body(body.into()).unwrap()).await.unwrap();
        let (parts, body) = response.into_parts();
        (parts, axum::body::to_bytes(body, usize::MAX).await.unwrap())
    }

    /// The status and the text of an answer.
    pub(crate) async fn text(&self, request: request::Builder, body: impl Into<Body>) -> (u16, String) {
        let (parts, body) = self.raw(request, body).await;
        (parts.status.as_u16(), String::from_utf8_lossy(&body).into_owned())
    }

    /// A request by a browser that has signed in with `role`'s token.
    pub(crate) fn browse(&self, role: Role, method: &str, target: &str) -> request::Builder {
        let pass = self.app.start_session(&role.to_string()).unwrap();
        anonymous(method, target).header("cookie", format!("other=1; trueshelf_pass={pass}"))
    }

    pub(crate) async fn get(&self, target: &str) -> Answer {
        self.send(as_admin("GET", target), "").await
    }

    pub(crate) async fn post(&self, target: &str, body: impl Into<Body>) -> Answer {
        self.send(as_admin("POST", target), body).await
    }

    pub(crate) async fn push(&self, events: &[Value]) -> Value {
        self.post("/v1/events", json!(events).to_string()).await.ok()
    }

    /// How many events are in the inbox, and how many messages held.
    pub(crate) async fn stored(&self) -> (u64, u64) {
        let status = self.get("/v1/status").await.ok();
        (status["inbox"].as_u64().unwrap(), status["held"].as_u64().unwrap())
    }

    /// Plays the reconciler: saves `item` as the read of one of Ann's US listings, if that is due.
    pub(crate) async fn save_read(&self, item: &Value) -> bool {
        self.save_read_of("ANN", US, item).await
    }

    pub(crate) async fn save_read_of(&self, seller: &str, marketplace: &str, item: &Value) -> bool {
        let (store, seller_id) = (self.engine.store(), seller.parse().unwrap());
        let sku = item["sku"].as_str().unwrap().parse().unwrap();
        let key = ListingKey { seller_id, marketplace_id: marketplace.parse().unwrap(), sku };
        let beat = Heartbeat {
            // A node for each seller, so that no read gives up another seller's lease.
            node: NodeId::random(&mut fastrand::Rng::with_seed(seller.bytes().map(u64::from).sum())),
            is_service: true,
            lease: Duration::from_secs(600),
            reading: [key.seller_id.clone()].into(),
            sellers: [key.seller_id.clone()].into(),
            accounts: Vec::new(),
            queues: Vec::new(),
            failing_tasks: Vec::new(),
        };
        let fence = store.heartbeat(beat).await.unwrap().leases[&key.seller_id].fence;
        let Some(ticket) = store.ticket(key.clone(), fence).await.unwrap() else { return false };
        let found = Observation::Found(Document::parse(&key, &item.to_string()).unwrap());
        let read = Read { ticket, outcome: ReadOutcome::Observed(found) };
        matches!(
            store.finish_reads(vec![read], trueshelf_store::ReadBy::Library).await.unwrap()[..],
            [Saved::Applied]
        )
    }

    /// A second connection, with which to break or block the database.
    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.folder.path().join("shelf.db")).unwrap()
    }
}

impl Answer {
    #[track_caller]
    pub(crate) fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        assert_eq!(self.headers["content-type"], "application/json");
        self.body
    }

    /// Checks for a whole problem document whose detail has `words` in it.
    #[track_caller]
    pub(crate) fn assert_problem(&self, status: u16, words: &str) {
        assert_eq!((self.status, &self.body["status"]), (status, &json!(status)), "{}", self.body);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert!(self.body["type"].is_string() && self.body["title"].is_string(), "{}", self.body);
        assert!(self.body["detail"].as_str().unwrap().contains(words), "no {words:?} in {}", self.body);
    }
}

pub(crate) fn secret(role: Role) -> String {
    format!("secret-of-{role}")
}

pub(crate) fn anonymous(method: &str, target: &str) -> request::Builder {
    Request::builder().method(method).uri(target)
}

pub(crate) fn as_admin(method: &str, target: &str) -> request::Builder {
    anonymous(method, target).header("x-api-key", secret(Role::Admin))
}

/// An event about one of Ann's US listings.
pub(crate) fn event(sku: &str) -> Value {
    event_of("ANN", US, sku)
}

pub(crate) fn event_of(seller: &str, marketplace: &str, sku: &str) -> Value {
    json!({
        "schema_version": 1, "source": "test", "subscription": "listings",
        "notification_id": format!("{seller} {marketplace} {sku}"),
        "seller_id": seller, "marketplace_id": marketplace, "sku": sku,
        "notification_type": "listing_status_changed", "event_time": "2026-03-02T09:14:05Z", "payload": {},
    })
}

/// Amazon's item for a buyable listing.
pub(crate) fn item(sku: &str) -> Value {
    let summary = json!({"marketplaceId": US, "asin": "B0MUG", "status": ["BUYABLE", "DISCOVERABLE"]});
    json!({
        "sku": sku, "summaries": [summary], "attributes": {}, "issues": [], "offers": [],
        "fulfillmentAvailability": [], "relationships": [],
    })
}

/// One field of each item of a page.
pub(crate) fn column<'a>(page: &'a Value, field: &str) -> Vec<&'a str> {
    page["items"].as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

fn settings() -> Settings {
    settings_of(SELLERS.map(|id| (id.to_owned(), vec![US, CA])))
}

/// For these sellers, each in its marketplaces.
pub(crate) fn settings_of(sellers: impl IntoIterator<Item = (String, Vec<&'static str>)>) -> Settings {
    let parsed = |ids: Vec<&str>| Vec::from_iter(ids.iter().map(|id| id.parse::<MarketplaceId>().unwrap()));
    let sellers = Vec::from_iter(sellers.into_iter().map(|(id, marketplaces)| (id, parsed(marketplaces))));
    let unused: SecretSource = Arc::new(|| Ok("unused".into()));
    let seller = |marketplaces: &[MarketplaceId]| SellerScope {
        marketplaces: marketplaces.to_vec(),
        subscriptions: Vec::new(),
        missing_marketplace: MissingMarketplace::Hold,
        other_marketplaces: OtherMarketplaces::default(),
    };
    let scope = Scope {
        sellers: sellers.iter().map(|(id, stores)| (id.parse().unwrap(), vec![seller(stores)])).collect(),
        application_id: Some("app".to_owned()),
        ignore_types: vec!["unwanted".to_owned()],
        ..Scope::default()
    };
    let accounts = sellers.iter().map(|(id, marketplaces)| AccountSettings {
        seller_id: id.parse().unwrap(),
        region: marketplaces[0].region().unwrap(),
        refresh_token: unused.clone(),
        marketplaces: marketplaces.clone(),
    });
    // No task runs, so nothing is ever sent there.
    let nowhere = Some("http://127.0.0.1:0".parse().unwrap());
    let application = Application {
        client_id: "unused".to_owned(),
        client_secret: unused.clone(),
        endpoint: nowhere.clone(),
        token_endpoint: nowhere,
        quota_share: 1.0,
    };
    let amazon = AmazonSettings {
        application,
        accounts: accounts.collect(),
        reads: Default::default(),
        confirm_after: Arc::default(),
        sweeps: Default::default(),
    };
    Settings { scope, amazon: Some(amazon), ..Settings::default() }
}
