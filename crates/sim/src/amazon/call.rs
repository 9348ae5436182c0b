//! A call to the Selling Partner API: which operation it is, and the checks that every operation shares.

use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, Uri, header};
use serde::de::DeserializeOwned;

use super::faults::Distortion;
use super::query::{Query, decode};
use super::reply::Reply;
use super::reports::DOWNLOAD_PATH;
use super::{Operation, State, inventory, reads};
use crate::marketplace::Region;

const LONGEST_USER_AGENT: usize = 500;

pub(super) struct Call {
    pub(super) operation: Operation,
    /// The seller in the path, or else the owner of the token. Empty for a grantless call.
    pub(super) seller: String,
    /// For a get, exactly one.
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
    line: String,
    has_user_agent: bool,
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
            Operation::Get => vec![decode(subject)],
            Operation::Search if query.get("identifiersType") == Some("SKU") => {
                query.list("identifiers").into_iter().map(String::from).collect()
            }
            Operation::GetInventorySummaries => inventory::named_skus(&query),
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

    /// The answer, and the delay that faults add to it.
    pub(super) fn settle(&mut self, state: &mut State) -> (Reply, Duration) {
        if let Err(refusal) = self.admit(state) {
            return (refusal, Duration::ZERO);
        }
        let mishap = state.faults.strike(self.operation, &self.seller, &self.skus);
        let delay = mishap.delay;
        (mishap.spoil(|distortion| self.perform(state, distortion).unwrap_or_else(|error| error)), delay)
    }

    fn admit(&mut self, state: &mut State) -> Result<(), Reply> {
        let token = self.token.as_deref();
        match self.operation {
            Operation::NotSimulated => return Err(Reply::not_simulated(&self.line)),
            Operation::Download => {
                // The file store knows nothing of Amazon's tokens and quotas.
                self.seller = state.reports.owner_of_link(&self.subject).to_owned();
                return Ok(());
            }
            // As when a SKU's slash was not encoded.
            Operation::Get if self.subject.contains('/') => return Err(Reply::forbidden("")),
            Operation::Get | Operation::Search => {}
            _ => self.seller = state.auth.owner_of_token(token).to_owned(),
        }
        state.auth.authorise(token, &self.seller)?;
        if self.operation.is_grantless() != self.seller.is_empty()
            || !state.sellers.may_call(&self.seller, self.operation)
        {
            return Err(Reply::forbidden(""));
        }
        if !self.has_user_agent {
            return Err(Reply::invalid_input("A 'user-agent' header of at most 500 characters is required."));
        }
        let is_within_quota = state.quota.charge(self.operation, &self.seller, self.region);
        if is_within_quota { Ok(()) } else { Err(Reply::quota_exceeded()) }
    }

    fn perform(&self, state: &mut State, distortion: &Distortion) -> Result<Reply, Reply> {
        match self.operation {
            Operation::Get | Operation::Search => reads::look_up(self, state, distortion),
            Operation::GetInventorySummaries => inventory::summaries(self, state, distortion),
            Operation::CreateReport => state.reports.create(self, &mut state.truth, &state.sellers),
            Operation::GetReport => state.reports.get(self),
            Operation::GetReports => state.reports.list(self),
            Operation::GetReportDocument => state.reports.link(self),
            Operation::Download => state.reports.download(self),
            Operation::GetDestinations => Ok(state.destinations.list(self)),
            Operation::GetDestination => state.destinations.get(self),
            Operation::CreateDestination => state.destinations.create(self),
            Operation::GetSubscription => state.subscriptions.get(self),
            Operation::CreateSubscription => state.subscriptions.create(self, &state.destinations),
            Operation::GetMarketplaceParticipations => Ok(state.sellers.participations(self)),
            Operation::Token | Operation::NotSimulated => Err(Reply::not_simulated(&self.line)),
        }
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
    if let Some(rest) = path.strip_prefix("/listings/2021-08-01/items/").filter(|_| method == Method::GET) {
        let (seller, sku) = rest.split_once('/').unwrap_or((rest, ""));
        return (if sku.is_empty() { Operation::Search } else { Operation::Get }, seller, sku);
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
