//! Calling a router in-process.

use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, Request};
use http_body_util::BodyExt;
use jiff::Timestamp;
use serde_json::Value;
use tower::ServiceExt;
use trueshelf_sim::{Amazon, AmazonOptions, CLIENT_ID, CLIENT_SECRET, Listing, US, refresh_token};

pub(crate) const SELLER: &str = "A1EXAMPLESELLER";
pub(crate) const ITEMS: &str = "https://sellingpartnerapi-na.amazon.com/listings/2021-08-01/items";
pub(crate) const SECOND: Duration = Duration::from_secs(1);

pub(crate) fn start() -> Timestamp {
    "2026-03-02T09:00:00Z".parse().unwrap()
}

/// Options with a fixed start and no quota.
pub(crate) fn unlimited() -> AmazonOptions {
    AmazonOptions {
        start: start(),
        rate: f64::INFINITY,
        application_rate: f64::INFINITY,
        ..Default::default()
    }
}

#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    /// A string if it is not JSON.
    pub(crate) body: Value,
    pub(crate) bytes: Vec<u8>,
}

impl Answer {
    pub(crate) fn title(&self) -> &Value {
        &self.body["summaries"][0]["itemName"]
    }

    pub(crate) fn skus(&self) -> Vec<&str> {
        self.body["items"].as_array().unwrap().iter().map(|item| item["sku"].as_str().unwrap()).collect()
    }

    /// The details of a 403.
    pub(crate) fn refusal(&self) -> &str {
        assert_eq!(self.status, 403);
        self.body["errors"][0]["details"].as_str().unwrap()
    }
}

pub(crate) async fn call(router: Router, request: Request<Body>) -> Answer {
    let (head, body) = router.oneshot(request).await.unwrap().into_parts();
    let bytes = body.collect().await.unwrap().to_bytes();
    let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
    Answer { status: head.status.as_u16(), headers: head.headers, body, bytes: bytes.into() }
}

pub(crate) async fn exchange(amazon: &Amazon, grant_type: &str, seller: &str, secret: &str) -> Answer {
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("grant_type", grant_type)
        .append_pair("refresh_token", &refresh_token(seller))
        .append_pair("client_id", CLIENT_ID)
        .append_pair("client_secret", secret)
        .finish();
    call(amazon.router(), Request::post("https://api.amazon.com/auth/o2/token").body(form.into()).unwrap())
        .await
}

pub(crate) async fn exchange_for_scope(amazon: &Amazon, scope: &str) -> Answer {
    let form = format!(
        "grant_type=client_credentials&scope={scope}&client_id={CLIENT_ID}&client_secret={CLIENT_SECRET}"
    );
    call(amazon.router(), Request::post("/auth/o2/token").body(form.into()).unwrap()).await
}

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) amazon: Amazon,
    pub(crate) seller: &'static str,
    pub(crate) token: String,
}

impl Client {
    /// A client of a new Amazon, where the seller has one listing: `MUG`, titled "Mug".
    pub(crate) async fn with_mug(options: AmazonOptions) -> Self {
        let amazon = Amazon::new(options);
        amazon.put(SELLER, US, "MUG", Listing::new("Mug"));
        Self::sign_in(&amazon, SELLER, CLIENT_SECRET).await
    }

    pub(crate) async fn sign_in(amazon: &Amazon, seller: &'static str, secret: &str) -> Self {
        amazon.add_seller(seller);
        let answer = exchange(amazon, "refresh_token", seller, secret).await;
        Self { amazon: amazon.clone(), seller, token: answer.body["access_token"].as_str().unwrap().into() }
    }

    pub(crate) async fn grantless(amazon: &Amazon) -> Self {
        let answer = exchange_for_scope(amazon, "sellingpartnerapi::notifications").await;
        Self {
            amazon: amazon.clone(),
            seller: "",
            token: answer.body["access_token"].as_str().unwrap().into(),
        }
    }

    pub(crate) async fn send(&self, method: &str, url: &str, body: Body) -> Answer {
        let request = Request::builder()
            .method(method)
            .uri(url)
            .header("x-amz-access-token", &self.token)
            .header("user-agent", "test/1 (Language=Rust)");
        call(self.amazon.router(), request.body(body).unwrap()).await
    }

    pub(crate) async fn fetch(&self, url: &str) -> Answer {
        self.send("GET", url, Body::empty()).await
    }

    pub(crate) async fn post(&self, url: &str, body: Value) -> Answer {
        self.send("POST", url, body.to_string().into()).await
    }

    /// `rest` follows the seller in the URL.
    pub(crate) async fn read(&self, rest: &str) -> Answer {
        self.fetch(&format!("{ITEMS}/{}{rest}", self.seller)).await
    }

    pub(crate) async fn get(&self, encoded_sku: &str) -> Answer {
        self.read(&format!("/{encoded_sku}?marketplaceIds={US}")).await
    }

    pub(crate) async fn search(&self, query: &str) -> Answer {
        self.read(&format!("?marketplaceIds={US}&{query}")).await
    }
}
