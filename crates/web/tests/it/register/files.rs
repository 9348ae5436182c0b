use serde_json::json;

use super::{places, stocked};
use crate::support::{Api, as_admin, column};

#[tokio::test]
async fn a_bad_file_is_422_with_each_row_named_and_none_of_it_is_imported() {
    let api = Api::new().await;
    let file = "Our bins\nwarehouse,bin,max_skus\nW1,A1,1\nW1,,1\n\nW1,A3,many\n";
    let answer = api.post("/v1/bins/import", file).await;
    answer.assert_problem(422, "nothing was imported");
    let rows: Vec<_> = answer.body["errors"].as_array().unwrap().iter().map(|error| &error["row"]).collect();
    assert_eq!(json!([rows, answer.body["error_count"]]), json!([[4, 6], 2]));
    assert_eq!(answer.body["errors"][0]["message"], "`bin` is empty");

    let empty = api.post("/v1/bins/import", "").await;
    empty.assert_problem(422, "the file is empty");
    assert!(empty.body["errors"][0]["row"].is_null());
    assert!(column(&api.get("/v1/bins").await.ok(), "bin").is_empty());
}

#[tokio::test]
async fn a_file_in_a_form_or_compressed_or_too_large_is_refused() {
    let (api, target) = (Api::new().await, "/v1/bins/import?warehouse=W1");
    let form = "--edge\r\nContent-Disposition: form-data; name=\"file\"\r\n\r\nbin\r\nA1\r\n--edge--\r\n";
    let request = as_admin("POST", target).header("content-type", "Multipart/form-data; boundary=edge");
    api.send(request, form).await.assert_problem(415, "--data-binary");
    let request = as_admin("POST", target).header("content-encoding", "gzip");
    api.send(request, "bin\nA1").await.assert_problem(415, "uncompressed");
    api.post(target, vec![b'\n'; (256 << 20) + 1]).await.assert_problem(413, "256 MiB");
    assert!(column(&api.get("/v1/bins").await.ok(), "bin").is_empty());
}

#[tokio::test]
async fn a_dry_run_answers_as_the_import_does_and_stores_nothing() {
    let api = stocked().await;
    let target = "/v1/bins/import?warehouse=W1&map=bin=Ubicaci%C3%B3n&encoding=windows-1252";
    let file = b"Ubicaci\xf3n;Notas\r\nB1;\r\n".as_slice();
    let dry = api.post(&format!("{target}&dry_run=true"), file).await.ok();
    assert!(column(&api.get("/v1/bins?bin=B1").await.ok(), "bin").is_empty());

    let real = api.post(target, file).await.ok();
    for (report, dry_run) in [(dry, true), (real, false)] {
        assert_eq!(json!([report["dry_run"], report["rows"], report["created"]]), json!([dry_run, 1, 1]));
        assert_eq!(places(&report["changed"]["assignments"]), ["POT assigned B1"]);
    }
}

#[tokio::test]
async fn products_need_a_time_and_undo_no_later_event() {
    let (api, file) = (stocked().await, "sku,active,warehouses\nMUG,no,W1\n");
    let import = async |query: &str| api.post(&format!("/v1/products/import?country=US&{query}"), file).await;
    import("").await.assert_problem(400, "`as_of` is required");
    import("as_of=2020-01-01").await.assert_problem(400, "offset");
    import("as_of=2999-01-01T00:00:00Z").await.assert_problem(409, "in the future");

    assert_eq!(import("as_of=2020-01-01T02:00%2B02:00").await.ok()["held"], 1);
    let held = api.get("/v1/held?reason=possibly_stale").await.ok();
    assert_eq!([column(&held, "carries"), column(&held, "origin")], [["catalog"], ["HTTP, token admin"]]);

    let counts = &import("as_of=now&complete=true").await.ok()["changed"]["counts"];
    assert_eq!(*counts, json!({"waiting": 0, "assigned": 0, "draining": 3, "released": 1}));
}

#[tokio::test]
async fn goods_in_a_blocked_bin_are_recorded_only_by_force() {
    let (api, file) = (stocked().await, "warehouse,sku,bin\nW1,POT,DOCK");
    api.post("/v1/bins/block?warehouse=W1&bin=DOCK", "").await.ok();
    api.post("/v1/assignments/import", file).await.assert_problem(422, "row 2");
    let report = api.post("/v1/assignments/import?force=true", file).await.ok();
    assert_eq!(places(&report["changed"]["assignments"]), ["POT assigned DOCK"]);
}

#[tokio::test]
async fn every_export_is_an_attachment_that_imports_again_unchanged() {
    let api = stocked().await;
    api.post("/v1/classes/import", "sku,class\nMUG,standard").await.ok();
    api.post("/v1/aliases/import", "alias,sku\n'=1+1,MUG").await.ok();
    for (kind, rows) in [("bins", 4), ("assignments", 4), ("products", 4), ("classes", 1), ("aliases", 1)] {
        for (format, media_type) in [("csv", "text/csv"), ("xlsx", "spreadsheetml.sheet")] {
            let (head, file) =
                api.raw(as_admin("GET", &format!("/v1/{kind}/export?format={format}")), "").await;
            assert!(head.headers["content-type"].to_str().unwrap().contains(media_type));
            assert_eq!(
                head.headers["content-disposition"],
                format!("attachment; filename=\"{kind}.{format}\"")
            );

            let query = if kind == "products" { "?as_of=now" } else { "" };
            let report = api.post(&format!("/v1/{kind}/import{query}"), file).await.ok();
            assert_eq!(json!([report["rows"], report["unchanged"]]), json!([rows, rows]), "{kind}.{format}");
        }
    }
}

#[tokio::test]
async fn an_export_takes_the_filters_of_its_kind_alone() {
    let api = stocked().await;
    let (_, file) = api.raw(as_admin("GET", "/v1/assignments/export?warehouse=W1&state=waiting"), "").await;
    assert!(file.starts_with(
        b"warehouse,sku,bin,role,state,reason,export_stamp\nW1,POT,,home,waiting,no_free_bin,x"
    ));
    assert_eq!(file.iter().filter(|byte| **byte == b'\n').count(), 2);
    api.get("/v1/bins/export?warehouse=W2").await.assert_problem(404, "no warehouse W2");
    api.get("/v1/bins/export?state=waiting").await.assert_problem(400, "no parameter `state`");
    api.get("/v1/products/export?warehouse=W1").await.assert_problem(400, "no parameter `warehouse`");
    api.get("/v1/bins/export?format=pdf").await.assert_problem(400, "csv, xlsx");
}
