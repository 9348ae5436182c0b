//! A call to the Selling Partner API, parsed: which operation it is, and what it names.

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, Uri, header};
use serde::de::DeserializeOwned;

use super::Operation;
use super::query::{Query, decode};
use super::reply::Reply;
use crate::marketplace::Region;

pub(super) const DOWNLOAD_PATH: &str = "/report-files";
const LONGEST_USER_AGENT: usize = 500;

pub(super) struct Call {
    pub(super) operation: Operation,
    /// The seller in the path, or else the owner of the token. Empty for a grantless call.
    pub(super) seller: String,
    /// For a get or a write, exactly one.
    pub(super) skus: Vec<String>,
    /// `None` at the simulator's plain address, which stands in for every region.
    pub(super) region: Option<Region>,
    /// The id or notification type that ends the path, as it was sent.
    pub(super) subject: String,
    pub(super) query: Query,
    /// The scheme and host that it was sent to.
    pub(super) origin: String,
    pub(super) token: Option<String>,
    /// The method and the path.
    pub(super) line: String,
    pub(super) has_user_agent: bool,
    body: Bytes,
}

impl Call {
    pub(super) fn parse(method: &Method, uri: &Uri, headers: &HeaderMap, body: Bytes) -> Self {
        let text_of = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text_of("host").or(uri.authority().map(|it| it.as_str())).unwrap_or("localhost");
        let (region, path) = locate(host, uri.path());
        let query = Query::parse(uri.query().unwrap_or_default());
        let (operation, seller, subject) = route(method, path);
        let skus = match operation {
            _ if operation.is_about_one_sku() => vec![decode(subject)],
            Operation::Search if query.get("identifiersType") == Some("SKU") => {
                query.list("identifiers").into_iter().map(String::from).collect()
            }
            Operation::GetInventorySummaries => inventory_skus(&query),
            _ => Vec::new(),
        };
        let user_agent = headers.get(header::USER_AGENT);
        Self {
            operation,
            seller: decode(seller),
            skus,
            region,
            subject: subject.to_owned(),
            query,
            origin: format!("{}://{host}", uri.scheme_str().unwrap_or("http")),
            token: text_of("x-amz-access-token").map(String::from),
            line: format!("{method} {}", uri.path()),
            has_user_agent: user_agent.is_some_and(|agent| (1..=LONGEST_USER_AGENT).contains(&agent.len())),
            body,
        }
    }

    /// Whether what belongs to `region` can be seen from where the call was sent.
    pub(super) fn reaches(&self, region: Region) -> bool {
        self.region.is_none_or(|own| own == region)
    }

    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T, Reply> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Reply::invalid_input(&format!("Invalid body: {error}")))
    }
}

/// The region that Amazon's host or a prefix such as `/eu` names, and the path without that prefix.
fn locate<'a>(host: &str, path: &'a str) -> (Option<Region>, &'a str) {
    let prefixed = path.strip_prefix('/').and_then(|rest| rest.split_at_checked(2));
    if let Some((code, rest)) = prefixed.filter(|(_, rest)| rest.starts_with('/'))
        && let Some(region) = Region::with_code(code)
    {
        return (Some(region), rest);
    }
    (host.strip_prefix("sellingpartnerapi-").and_then(|rest| Region::with_code(rest.get(..2)?)), path)
}

/// The operation, the seller that the path names, and its subject.
fn route<'a>(method: &Method, path: &'a str) -> (Operation, &'a str, &'a str) {
    if let Some(rest) = path.strip_prefix("/listings/2021-08-01/items/") {
        let (seller, sku) = rest.split_once('/').unwrap_or((rest, ""));
        let operation = match (method.as_str(), sku.is_empty()) {
            ("GET", true) => Operation::Search,
            ("GET", false) => Operation::Get,
            ("PUT", false) => Operation::Put,
            ("PATCH", false) => Operation::Patch,
            ("DELETE", false) => Operation::Delete,
            _ => Operation::NotSimulated,
        };
        return (operation, seller, sku);
    }
    let subscription = path.strip_prefix("/notifications/v1/subscriptions/");
    if let Some(type_and_id) = subscription.filter(|rest| method == Method::DELETE && rest.contains('/')) {
        return (Operation::DeleteSubscription, "", type_and_id);
    }
    let (parent, last) = path.rsplit_once('/').unwrap_or_default();
    let operation = match (method.as_str(), parent, last) {
        ("POST", "/reports/2021-06-30", "reports") => Operation::CreateReport,
        ("GET", "/reports/2021-06-30", "reports") => Operation::GetReports,
        ("GET", "/reports/2021-06-30/reports", _) => Operation::GetReport,
        ("GET", "/reports/2021-06-30/documents", _) => Operation::GetReportDocument,
        ("GET", DOWNLOAD_PATH, _) => Operation::Download,
        ("POST", "/notifications/v1", "destinations") => Operation::CreateDestination,
        ("GET", "/notifications/v1", "destinations") => Operation::GetDestinations,
        ("GET", "/notifications/v1/destinations", _) => Operation::GetDestination,
        ("POST", "/notifications/v1/subscriptions", _) => Operation::CreateSubscription,
        ("GET", "/notifications/v1/subscriptions", _) => Operation::GetSubscription,
        ("GET", "/sellers/v1", "marketplaceParticipations") => Operation::GetMarketplaceParticipations,
        ("GET", "/fba/inventory/v1", "summaries") => Operation::GetInventorySummaries,
        _ => Operation::NotSimulated,
    };
    (operation, "", last)
}

/// The SKUs that `getInventorySummaries` asks for. `startDateTime` overrides `sellerSkus`, which overrides `sellerSku`.
fn inventory_skus(query: &Query) -> Vec<String> {
    if query.get("startDateTime").is_some() {
        return Vec::new();
    }
    let mut skus = query.list("sellerSkus");
    if skus.is_empty() {
        skus.extend(query.get("sellerSku").filter(|sku| !sku.is_empty()));
    }
    skus.into_iter().map(String::from).collect()
}
