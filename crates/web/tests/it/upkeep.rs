//! The routes for what an operator otherwise does by command, and `/metrics`.

use axum::body::{Body, to_bytes};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::support::{Api, US, as_admin, column, event, event_of, item};

#[tokio::test]
async fn a_backup_is_a_whole_database_and_leaves_no_file_behind() {
    let api = Api::new().await;
    api.push(&[event("MUG"), event("CUP")]).await;
    let (parts, bytes) = api.raw(as_admin("POST", "/v1/backup"), "").await;
    assert_eq!(parts.headers["content-length"], bytes.len().to_string());

    let copy = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&copy, bytes).unwrap();
    let listings =
        rusqlite::Connection::open(&copy)
            .unwrap()
            .query_row("SELECT count(*) FROM listings", [], |row| row.get(0));
    assert_eq!(listings, Ok(2));
    let beside = api.engine.store().file().unwrap().parent().unwrap().read_dir().unwrap();
    assert!(
        beside.map(Result::unwrap).all(|file| file.file_name().to_str().unwrap().starts_with("shelf.db"))
    );
    assert_eq!(api.post("/v1/verify", "").await.ok()["ok"], true);
}

#[tokio::test]
async fn imported_skus_are_exported_whole_and_no_cell_is_a_formula() {
    let api = Api::new().await;
    let skus: String = (0..600).map(|number| format!("S-{number:03}\n")).collect();
    let imported =
        api.post("/v1/listings/import?seller=ANN&marketplace=US", format!("sku\n=1+1\n{skus}")).await.ok();
    assert_eq!(imported, json!({"skus": 601, "made_due": 601, "skipped_rows": []}));
    api.post("/v1/listings/import?seller=EVE&marketplace=US", "sku\nA")
        .await
        .assert_problem(404, "no configured seller");

    let (_, csv) = api.text(as_admin("GET", "/v1/listings/export"), "").await;
    assert_eq!(csv.lines().count(), 602);
    assert!(csv.contains("ANN,US,'=1+1,"), "{}", &csv[..400]);
    let (_, lines) = api.text(as_admin("GET", "/v1/listings/export?format=jsonl&search=s-01"), "").await;
    assert_eq!(lines.lines().count(), 10);
}

#[tokio::test]
async fn a_long_page_is_read_as_it_is_sent_and_is_what_short_pages_give() {
    let api = Api::new().await;
    api.push(&Vec::from_iter((0..250).map(|number| event(&format!("S-{number:03}"))))).await;
    assert!(api.save_read(&item("S-150")).await);
    let mut short = vec![api.get("/v1/listings").await.ok()];
    while let Some(next) = short.last().unwrap()["next"].as_str() {
        short.push(api.get(&format!("/v1/listings?after={next}")).await.ok());
    }
    let all = Vec::from_iter(short.iter().flat_map(|page| page["items"].as_array().unwrap()));
    let feed_cursor = &short[0]["feed_cursor"];
    for (limit, next) in [(200, &short[1]["next"]), (250, &json!(null)), (1000, &json!(null))] {
        let expected = json!({"items": all[..limit.min(250)], "next": next, "feed_cursor": feed_cursor});
        assert_eq!(api.get(&format!("/v1/listings?limit={limit}")).await.ok(), expected);
    }
    assert_eq!(column(&api.get("/v1/listings?limit=101").await.ok(), "sku").len(), 101);

    // What hasn't been sent is not yet in memory, so a change to it still shows.
    let request = as_admin("GET", "/v1/listings?limit=1000").body(Body::empty()).unwrap();
    let answer = api.router.clone().oneshot(request).await.unwrap();
    api.database().execute("DELETE FROM listings WHERE sku >= 'S-100'", []).unwrap();
    let page: Value =
        serde_json::from_slice(&to_bytes(answer.into_body(), usize::MAX).await.unwrap()).unwrap();
    assert_eq!(page, json!({"items": all[..100], "next": null, "feed_cursor": feed_cursor}));
}

#[tokio::test]
async fn search_takes_its_text_literally() {
    let api = Api::new().await;
    api.push(&["100%", "1000", "A_B", "AXB"].map(event)).await;
    for (text, found) in [("0%25", ["100%"]), ("a_b", ["A_B"])] {
        assert_eq!(column(&api.get(&format!("/v1/listings?search={text}")).await.ok(), "sku"), found);
    }
}

#[tokio::test]
async fn a_sweep_makes_listings_due_and_reconcile_says_whether_they_are_read() {
    let api = Api::new().await;
    api.push(&[event("MUG")]).await;
    let waiting = api.post("/v1/reconcile", "").await;
    assert_eq!((waiting.status, &waiting.body["unread"]), (202, &json!(1)));
    assert!(api.save_read(&item("MUG")).await);
    assert_eq!(api.post("/v1/reconcile", "").await.ok()["unread"], 0);

    let started = api.post("/v1/sweep?seller=ANN&marketplace=US", "").await;
    assert_eq!((started.status, started.body["storefronts"].as_array().unwrap().len()), (202, 1));
    api.post("/v1/sweep?seller=EVE", "").await.assert_problem(404, "no configured seller");
    api.post("/v1/recover", "").await.assert_problem(409, "dead_letters");
}

#[tokio::test]
async fn a_purge_erases_one_seller() {
    let api = Api::new().await;
    api.push(&[event("MUG"), event_of("BOB", US, "CUP")]).await;
    assert_eq!(api.get("/v1/sellers/show?seller=BOB").await.ok()["listings"], 1);
    assert_eq!(api.post("/v1/sellers/purge", r#"{"seller": "BOB"}"#).await.ok()["seller_id"], "BOB");
    assert_eq!(column(&api.get("/v1/listings").await.ok(), "sku"), ["MUG"]);
}

#[tokio::test]
async fn metrics_name_no_seller_sku_or_unknown_path_and_outlast_the_database() {
    let api = Api::new().await;
    api.push(&[event("MUG"), "junk".into()]).await;
    api.get("/v1/held/12345").await;
    api.get("/no-such-path").await;
    let (_, text) = api.text(as_admin("GET", "/metrics"), "").await;
    for line in [
        "trueshelf_database_up 1",
        "trueshelf_due_listings 1",
        r#"trueshelf_held_messages{reason="malformed"} 1"#,
    ] {
        assert!(text.lines().any(|it| it == line), "no {line} in {text}");
    }
    assert!(text.contains(r#"route="/v1/held/{id}""#));
    assert!(["ANN", "MUG", "held/12345", "no-such-path"].iter().all(|word| !text.contains(word)), "{text}");

    api.database().execute_batch("DROP TABLE held").unwrap();
    let (status, text) = api.text(as_admin("GET", "/metrics"), "").await;
    assert!(
        status == 200 && text.contains("trueshelf_database_up 0") && !text.contains("trueshelf_due_listings")
    );
}
