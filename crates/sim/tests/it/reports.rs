use std::io::Read;

use axum::body::Body;
use axum::http::Request;
use flate2::read::GzDecoder;
use http_body_util::BodyExt;
use serde_json::json;
use tokio::time::advance;
use tower::ServiceExt;
use trueshelf_sim::{
    AmazonOptions, ByteOrderMark, CA, CLIENT_SECRET, Charset, DE, Effect, Fault, Listing, Operation,
    ReportLayout, ReportOutcome, ReportPlan, Role, US,
};

use crate::support::{Answer, Client, SECOND, SELLER, call, unlimited};

const API: &str = "http://127.0.0.1:9000/na/reports/2021-06-30";
const ALL_LISTINGS: &str = "GET_MERCHANT_LISTINGS_ALL_DATA";

async fn ask(client: &Client, marketplaces: &[&str]) -> Answer {
    client
        .post(
            &format!("{API}/reports"),
            json!({ "reportType": ALL_LISTINGS, "marketplaceIds": marketplaces }),
        )
        .await
}

/// Returns the report's URL.
pub(crate) async fn create(client: &Client, marketplaces: &[&str]) -> String {
    let answer = ask(client, marketplaces).await;
    assert_eq!(answer.status, 202);
    format!("{API}/reports/{}", answer.body["reportId"].as_str().unwrap())
}

async fn document_of(client: &Client, report: &str) -> Answer {
    let report = client.fetch(report).await.body;
    client.fetch(&format!("{API}/documents/{}", report["reportDocumentId"].as_str().unwrap())).await
}

async fn finished(client: &Client, plan: ReportPlan) -> Answer {
    client.amazon.plan_next_report(plan);
    let report = create(client, &[US, CA]).await;
    advance(SECOND).await;
    document_of(client, &report).await
}

fn request_for(document: &Answer) -> Request<Body> {
    Request::get(document.body["url"].as_str().unwrap()).body(Body::empty()).unwrap()
}

async fn download(client: &Client, document: &Answer) -> Answer {
    call(client.amazon.router(), request_for(document)).await
}

fn unzip(file: &Answer) -> std::io::Result<String> {
    let mut text = String::new();
    GzDecoder::new(&file.bytes[..]).read_to_string(&mut text).map(|_| text)
}

async fn skus_in(client: &Client, plan: ReportPlan) -> Vec<String> {
    let text = unzip(&download(client, &finished(client, plan).await).await).unwrap();
    text.lines().skip(1).map(|row| row.split('\t').nth(3).unwrap().into()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_report_waits_runs_and_lists_its_first_marketplace_as_it_was() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.put(SELLER, CA, "ELSEWHERE", Listing::default());
    let report = create(&client, &[US, CA]).await;
    client.amazon.put(SELLER, US, "LATER", Listing::default());
    for status in ["IN_QUEUE", "IN_PROGRESS", "DONE"] {
        let body = client.fetch(&report).await.body;
        assert_eq!(body["processingStatus"], status);
        assert_eq!(body["reportDocumentId"].is_string(), status == "DONE");
        advance(SECOND / 2).await;
    }
    let document = document_of(&client, &report).await;
    assert_eq!(document.body["compressionAlgorithm"], "GZIP");
    assert!(document.body["url"].as_str().unwrap().starts_with("http://127.0.0.1:9000/"));
    let file = download(&client, &document).await;
    assert_eq!(file.headers["content-encoding"], "identity");
    let text = unzip(&file).unwrap();
    let rows: Vec<Vec<_>> = text.lines().map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows.iter().map(Vec::len).collect::<Vec<_>>(), [29, 29]);
    assert_eq!([rows[0][0], rows[0][3], rows[0][16]], ["\u{FEFF}item-name", "seller-sku", "asin1"]);
    assert_eq!([rows[1][0], rows[1][3], rows[1][28]], ["Mug", "MUG", "Active"]);

    let other = Client::sign_in(&client.amazon, "A2OTHER", CLIENT_SECRET).await;
    assert_eq!(other.fetch(&report).await.status, 404);
}

#[tokio::test(start_paused = true)]
async fn only_a_cancelled_report_has_no_document() {
    let client = Client::with_mug(unlimited()).await;
    for outcome in [ReportOutcome::Cancelled, ReportOutcome::Fatal] {
        client.amazon.plan_next_report(ReportPlan { outcome, ..Default::default() });
    }
    let cancelled = create(&client, &[US]).await;
    let fatal = create(&client, &[US]).await;
    advance(SECOND).await;
    let body = client.fetch(&cancelled).await.body;
    assert!(body["processingStatus"] == "CANCELLED" && body["reportDocumentId"].is_null());
    assert_eq!(client.fetch(&fatal).await.body["processingStatus"], "FATAL");
    let explanation = download(&client, &document_of(&client, &fatal).await).await;
    assert!(unzip(&explanation).unwrap().contains("errorDetails"));
}

#[tokio::test(start_paused = true)]
async fn a_successful_report_can_be_stale_or_short() {
    let client = Client::with_mug(unlimited()).await;
    let cached = || ReportPlan { cached_for: 2 * SECOND, ..Default::default() };
    assert_eq!(skus_in(&client, cached()).await, ["MUG"]);
    client.amazon.put(SELLER, US, "CUP", Listing::default());
    assert_eq!(skus_in(&client, cached()).await, ["MUG"]);
    assert_eq!(skus_in(&client, cached()).await, ["CUP", "MUG"]);
    assert_eq!(skus_in(&client, ReportPlan { most_rows: Some(1), ..Default::default() }).await, ["CUP"]);
}

#[tokio::test(start_paused = true)]
async fn a_file_is_written_and_labelled_as_planned() {
    let client = Client::with_mug(unlimited()).await;
    client.amazon.put(SELLER, US, "Ü日", Listing { fba: true, ..Listing::default() });
    let plain = ReportPlan { gzip: false, layout: ReportLayout::Deprecated, ..Default::default() };
    let mislabelled = ReportPlan {
        byte_order_mark: ByteOrderMark::OnEveryLine,
        content_type: Some("text/plain; charset=Cp1252".into()),
        crlf: true,
        ..plain.clone()
    };
    for (plan, label, ending) in [
        (
            ReportPlan { charset: Charset::Cp1252, ..plain.clone() },
            "Cp1252",
            &b"\n\t\xDC?\t\tAMAZON_NA\n"[..],
        ),
        (
            ReportPlan { charset: Charset::Windows31j, ..plain },
            "Windows-31J",
            b"\n\t?\x93\xFA\t\tAMAZON_NA\n",
        ),
        (mislabelled, "Cp1252", "\r\n\u{FEFF}\tÜ日\t\tAMAZON_NA\r\n".as_bytes()),
    ] {
        let document = finished(&client, plan).await;
        assert!(document.body["compressionAlgorithm"].is_null());
        let file = download(&client, &document).await;
        assert_eq!(file.headers["content-type"], format!("text/plain; charset={label}"));
        assert!(file.bytes.ends_with(ending), "{label}");
    }
    let chinese = ReportPlan { layout: ReportLayout::Chinese, ..Default::default() };
    let saved = client.amazon.report_file(SELLER, US, chinese);
    assert!(saved.starts_with("\u{FEFF}商品名称\t商品描述\t商品编码\t卖家 SKU\t".as_bytes()));
}

#[tokio::test(start_paused = true)]
async fn a_download_can_end_early_with_or_without_an_error() {
    let client = Client::with_mug(unlimited()).await;
    let truncated = finished(&client, ReportPlan { truncated: true, ..Default::default() }).await;
    assert!(unzip(&download(&client, &truncated).await).is_err());

    let whole = finished(&client, ReportPlan::default()).await;
    client.amazon.fault(Fault::new(Effect::CutOff).on(Operation::Download).seller(SELLER).times(1));
    let response = client.amazon.router().oneshot(request_for(&whole)).await.unwrap();
    assert!(response.status() == 200 && response.into_body().collect().await.is_err());
    assert!(unzip(&download(&client, &whole).await).is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_link_takes_no_token_and_lasts_five_minutes() {
    let client = Client::with_mug(unlimited()).await;
    let document = finished(&client, ReportPlan::default()).await;
    assert_eq!(client.fetch(document.body["url"].as_str().unwrap()).await.status, 403);
    advance(299 * SECOND).await;
    assert_eq!(download(&client, &document).await.status, 200);
    advance(SECOND).await;
    assert!(
        download(&client, &document).await.body.as_str().unwrap().contains("<Message>Request has expired")
    );
}

#[tokio::test(start_paused = true)]
async fn reports_are_listed_newest_first_and_a_token_goes_alone() {
    let client = Client::with_mug(unlimited()).await;
    for marketplace in [US, CA, US] {
        create(&client, &[marketplace]).await;
    }
    let list = async |query: String| client.fetch(&format!("{API}/reports?{query}")).await;
    let first = list(format!("reportTypes={ALL_LISTINGS}&marketplaceIds={US}&pageSize=1")).await.body;
    let token = first["nextToken"].as_str().unwrap();
    let last = list(format!("nextToken={token}")).await.body;
    assert_eq!([&first["reports"][0]["reportId"], &last["reports"][0]["reportId"]], ["50003", "50001"]);
    assert!(last["nextToken"].is_null());
    assert_eq!(list(format!("nextToken={token}&pageSize=1")).await.status, 400);
    let done = list(format!("reportTypes={ALL_LISTINGS}&processingStatuses=DONE")).await;
    assert_eq!(done.body, json!({ "reports": [] }));
}

#[tokio::test(start_paused = true)]
async fn fifteen_reports_can_be_asked_for_at_once_and_then_one_a_minute() {
    let client = Client::with_mug(AmazonOptions::default()).await;
    for _ in 0..15 {
        assert_eq!(ask(&client, &[US]).await.headers["x-amzn-ratelimit-limit"], "0.0167");
    }
    advance(59 * SECOND).await;
    assert_eq!(ask(&client, &[US]).await.status, 429);
    advance(SECOND).await;
    assert_eq!([ask(&client, &[US]).await.status, ask(&client, &[US]).await.status], [202, 429]);
    client.amazon.set_quota(Operation::CreateReport, f64::INFINITY, 1);
    assert_eq!(ask(&client, &[US]).await.status, 202);
}

#[tokio::test(start_paused = true)]
async fn a_report_needs_any_one_role_and_a_marketplace_of_the_region() {
    let client = Client::with_mug(unlimited()).await;
    assert_eq!(ask(&client, &[DE]).await.status, 400);
    for role in [Role::ProductListing, Role::InventoryAndOrderTracking, Role::Pricing] {
        client.amazon.set_roles(SELLER, &[role]);
        assert_eq!(ask(&client, &[US]).await.status, 202, "{role:?}");
    }
    client.amazon.set_roles(SELLER, &[]);
    assert_eq!(ask(&client, &[US]).await.refusal(), "");
}
