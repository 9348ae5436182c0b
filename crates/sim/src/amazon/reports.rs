//! The Reports API, for the all-listings report alone, and the file store behind it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::call::{Call, DOWNLOAD_PATH};
use super::query::{Query, invalid};
use super::reply::Reply;
use super::report::{ALL_LISTINGS, Report, STATUSES};
use super::report_file::{Document, ReportPlan};
use super::sellers::Sellers;
use super::truth::Truth;
use crate::clock::Clock;
use crate::ids::Ids;

const LINK_LIFETIME: Duration = Duration::from_secs(5 * 60);
const FIRST_ID: usize = 50_001;
const MOST_MARKETPLACES: usize = 25;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Specification {
    report_type: String,
    marketplace_ids: Vec<String>,
}

/// A presigned address.
struct Link {
    report: usize,
    signature: String,
    issued: Instant,
    declares_gzip: bool,
}

pub(super) struct Reports {
    all: Vec<Report>,
    links: BTreeMap<String, Link>,
    /// For each `nextToken`, the query that it continues and how many of `all` are still to be looked at.
    pages: BTreeMap<String, (Query, usize)>,
    pub(super) usual_plan: ReportPlan,
    pub(super) next_plans: VecDeque<ReportPlan>,
    clock: Clock,
    ids: Ids,
}

impl Reports {
    pub(super) fn new(clock: Clock, ids: Ids) -> Self {
        Self {
            all: Vec::new(),
            links: BTreeMap::new(),
            pages: BTreeMap::new(),
            usual_plan: ReportPlan::default(),
            next_plans: VecDeque::new(),
            clock,
            ids,
        }
    }

    pub(super) fn create(
        &mut self,
        call: &Call,
        truth: &mut Truth,
        sellers: &Sellers,
    ) -> Result<Reply, Reply> {
        let Specification { report_type, marketplace_ids } = call.json()?;
        if report_type != ALL_LISTINGS {
            return Err(invalid("reportType"));
        }
        if !(1..=MOST_MARKETPLACES).contains(&marketplace_ids.len())
            || !marketplace_ids.iter().all(|id| sellers.sells_in(call, id))
        {
            return Err(invalid("marketplaceIds"));
        }
        let plan = self.next_plans.pop_front().unwrap_or_else(|| self.usual_plan.clone());
        let marketplace = marketplace_ids[0].clone();
        let own = || self.all.iter().filter(|report| report.seller == call.seller);
        let (rows, rows_taken) = own()
            .rfind(|it| it.document.marketplace == marketplace && it.rows_taken.elapsed() < plan.cached_for)
            .map(|earlier| (Arc::clone(&earlier.document.rows), earlier.rows_taken))
            .unwrap_or_else(|| (truth.visible(&call.seller, &marketplace).snapshot(), Instant::now()));
        // Two sellers get the same ids, as they can at Amazon.
        let id = (FIRST_ID + own().count()).to_string();
        let reply = Reply { status: 202, ..Reply::ok(&json!({ "reportId": id })) };
        self.all.push(Report {
            id,
            document_id: format!("amzn1.spdoc.1.4.{}", self.ids.uuid()),
            seller: call.seller.clone(),
            region: call.region,
            marketplaces: marketplace_ids,
            created: self.clock.now(),
            asked: Instant::now(),
            rows_taken,
            document: Document { plan, marketplace, rows },
        });
        Ok(reply)
    }

    pub(super) fn get(&self, call: &Call) -> Result<Reply, Reply> {
        let report = self.all.iter().find(|report| report.id == call.subject && report.is_visible_to(call));
        Ok(Reply::ok(&report.ok_or_else(|| Reply::no_such("Report"))?.render()))
    }

    /// Newest first.
    pub(super) fn list(&mut self, call: &Call) -> Result<Reply, Reply> {
        let (query, end) = match call.query.get("nextToken") {
            None => (call.query.clone(), self.all.len()),
            Some(token) => {
                let page = self.pages.get(token).filter(|_| call.query.len() == 1);
                page.cloned().ok_or_else(|| invalid("nextToken"))?
            }
        };
        let page_size = match query.get("pageSize").map_or(Ok(10), str::parse) {
            Ok(size @ 1..=100) => size,
            _ => return Err(invalid("pageSize")),
        };
        let accepts = filter(&query)?;
        let mut matches = self.all[..end]
            .iter()
            .enumerate()
            .rev()
            .filter(move |(_, it)| it.is_visible_to(call) && accepts(it));
        let reports: Vec<_> = matches.by_ref().take(page_size).map(|(_, report)| report.render()).collect();
        let mut answer = json!({ "reports": reports });
        if let Some((next, _)) = matches.next() {
            let token = format!("{}==", self.ids.uuid());
            self.pages.insert(token.clone(), (query.clone(), next + 1));
            answer["nextToken"] = token.into();
        }
        Ok(Reply::ok(&answer))
    }

    pub(super) fn link(&mut self, call: &Call) -> Result<Reply, Reply> {
        let is_named =
            |it: &Report| it.document_id == call.subject && it.has_document() && it.is_visible_to(call);
        let report = self.all.iter().position(is_named).ok_or_else(|| Reply::no_such("Report document"))?;
        let name = self.ids.uuid();
        let nonce = self.ids.uuid();
        // The escaped slash catches a client that encodes the address again.
        let url =
            format!("{}{DOWNLOAD_PATH}/{name}?X-Amz-Expires=300&X-Amz-Signature=s3%2F{nonce}", call.origin);
        let mut answer = json!({ "reportDocumentId": call.subject, "url": url });
        let gzip = self.all[report].document.plan.gzip;
        if gzip {
            answer["compressionAlgorithm"] = "GZIP".into();
        }
        let declares_gzip = gzip && call.query.get("enableContentEncodingUrlHeader") == Some("true");
        self.links.insert(
            name,
            Link { report, signature: format!("s3/{nonce}"), issued: Instant::now(), declares_gzip },
        );
        Ok(Reply::ok(&answer))
    }

    pub(super) fn owner_of_link(&self, name: &str) -> &str {
        self.links.get(name).map_or("", |link| &self.all[link.report].seller)
    }

    pub(super) fn download(&self, call: &Call) -> Result<Reply, Reply> {
        let denied = |code, why| Reply::file_store_error(403, code, why);
        let link = self
            .links
            .get(&call.subject)
            .filter(|it| call.query.get("X-Amz-Signature") == Some(&it.signature));
        let link =
            link.ok_or_else(|| denied("SignatureDoesNotMatch", "The request signature does not match."))?;
        if call.token.is_some() {
            return Err(denied(
                "AccessDenied",
                "There were headers present in the request which were not signed",
            ));
        }
        if link.issued.elapsed() >= LINK_LIFETIME {
            return Err(denied("AccessDenied", "Request has expired"));
        }
        Ok(Reply::file(self.all[link.report].document.clone(), link.declares_gzip))
    }
}

/// The filters of `getReports`.
fn filter(query: &Query) -> Result<impl Fn(&Report) -> bool, Reply> {
    let types = query.list("reportTypes");
    let marketplaces = query.list("marketplaceIds");
    if types.is_empty() {
        return Err(Reply::invalid_input("Either 'reportTypes' or 'nextToken' is required."));
    }
    let statuses = query.choices("processingStatuses", STATUSES)?;
    let since = query.date("createdSince")?.unwrap_or(Timestamp::MIN);
    let until = query.date("createdUntil")?.unwrap_or(Timestamp::MAX);
    Ok(move |report: &Report| {
        types.contains(&ALL_LISTINGS)
            && (statuses.is_empty() || statuses.contains(&report.status()))
            && (marketplaces.is_empty()
                || report.marketplaces.iter().any(|id| marketplaces.contains(&id.as_str())))
            && (since..=until).contains(&report.created)
    })
}
