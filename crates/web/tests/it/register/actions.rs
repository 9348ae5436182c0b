use serde_json::json;

use super::{places, product, send, stocked};
use crate::support::{Api, column};

async fn act(api: &Api, target: &str) -> Vec<String> {
    places(&api.post(&format!("/v1/{target}"), "").await.ok()["assignments"])
}

#[tokio::test]
async fn a_move_swap_or_release_answers_with_all_that_it_changed() {
    let api = stocked().await;
    let swapped = act(&api, "assignments/swap?warehouse=W1&sku=MUG&with=CUP").await;
    assert_eq!(swapped, ["MUG assigned A2", "CUP assigned A1"]);
    let moved = act(&api, "assignments/move?warehouse=W1&sku=MUG&to=dock").await;
    assert_eq!(moved, ["MUG assigned DOCK", "POT assigned A2"]);

    send(&api, &[product("CUP", false), product("PAN", false)]).await;
    assert_eq!(act(&api, "assignments/release?warehouse=W1&sku=CUP").await, ["CUP released"]);
    assert!(act(&api, "assignments/release?warehouse=W1&sku=CUP").await.is_empty());
    assert_eq!(act(&api, "assignments/release?warehouse=W1&bin=A10").await, ["PAN released"]);

    api.post("/v1/assignments/add-bin?warehouse=W1&sku=POT&bin=A1", "").await.ok();
    let moved = api.post("/v1/assignments/move?warehouse=W1&sku=POT&from=A1&to=A10", "").await.ok();
    assert_eq!(moved["assignments"][0]["extra_bins"], json!(["A10"]));
    assert_eq!(moved["counts"], json!({"waiting": 0, "assigned": 1, "draining": 0, "released": 0}));
}

#[tokio::test]
async fn parameters_can_come_as_json_with_a_sku_that_needs_encoding() {
    let (api, sku) = (Api::new().await, "A+B/ü &=%");
    api.post("/v1/bins/import", "warehouse,bin\nW1,A1").await.ok();
    send(&api, &[product(sku, true)]).await;
    let body = json!({"sku": sku, "to": "A1"}).to_string();
    let moved = api.post("/v1/assignments/move?warehouse=W1", body).await.ok();
    assert_eq!(places(&moved["assignments"]), [format!("{sku} assigned A1")]);

    let body = json!({"warehouse": "W1", "sku": sku, "force": true}).to_string();
    let released = api.post("/v1/assignments/release", body).await.ok();
    assert_eq!(places(&released["assignments"]).pop(), Some(format!("{sku} waiting manual_mode")));
}

#[tokio::test]
async fn bins_are_blocked_retired_and_brought_back_which_serves_the_waiting() {
    let api = stocked().await;
    send(&api, &[product("MUG", false)]).await;
    act(&api, "bins/block?warehouse=W1&bin=A1&direction=in&reason=leak").await;
    let blocked = api.get("/v1/bins?blocked=true").await.ok();
    assert_eq!([column(&blocked, "blocked"), column(&blocked, "block_reason")], [["in"], ["leak"]]);

    assert_eq!(act(&api, "assignments/release?warehouse=W1&sku=MUG").await, ["MUG released"]);
    assert!(act(&api, "bins/retire?warehouse=W1&bin=A1").await.is_empty());
    assert!(act(&api, "bins/unblock?warehouse=W1&bin=A1").await.is_empty());
    assert_eq!(act(&api, "bins/reinstate?warehouse=W1&bin=A1").await, ["POT assigned A1"]);
}

#[tokio::test]
async fn classes_and_settings_change_why_a_sku_waits() {
    let api = stocked().await;
    assert_eq!(act(&api, "classes/set?sku=POT&class=Frozen").await, ["POT waiting no_bin_of_class"]);
    assert_eq!(act(&api, "classes/set?sku=POT&class=unknown").await, ["POT waiting no_free_bin"]);
    assert_eq!(act(&api, "warehouses/set?warehouse=W1&mode=manual").await, ["POT waiting manual_mode"]);

    act(&api, "warehouses/set?warehouse=W1&event_id=7&countries=us,ca&default_class=standard").await;
    let warehouse = &api.get("/v1/warehouses").await.ok()["items"][0];
    let settings = ["mode", "event_id", "countries", "default_class"].map(|name| &warehouse[name]);
    assert_eq!(json!(settings), json!(["manual", "7", ["CA", "US"], "standard"]));
}

#[tokio::test]
async fn guarantee_11_what_is_malformed_unknown_or_forbidden_is_refused_and_changes_nothing() {
    let api = stocked().await;
    let before = api.get("/v1/assignments").await.ok();
    let refusals = [
        ("assignments/move?warehouse=W1&sku=POT", "", 400, "`to` is required"),
        ("assignments/move?warehouse=W1&to=DOCK", r#"{"sku": 7}"#, 400, "`sku` must be a string"),
        ("assignments/move?warehouse=W1&sku=POT", r#"{"sku": "MUG"}"#, 400, "given twice"),
        ("assignments/move", "warehouse=W1", 400, "a JSON object"),
        ("assignments/release?warehouse=W1", "", 400, "`sku` or `bin`"),
        ("assignments/release?warehouse=W1&sku=MUG&force=1", "", 400, "`force`"),
        ("bins/block?warehouse=W1&bin=A1&direction=up", "", 400, "in, out, both"),
        ("bins/block?warehouse=W1&bin=A1&reason=%00", "", 400, "NUL"),
        ("warehouses/set?warehouse=W1", "", 400, "give `mode`"),
        ("warehouses/set?warehouse=W1&mode=", "", 400, "`mode` is empty"),
        ("warehouses/set?warehouse=w1&mode=auto", "", 404, "but there is W1"),
        ("assignments/move?warehouse=W1&sku=POT&to=Z9", "", 404, "no bin"),
        ("assignments/move?warehouse=W1&sku=NONE&to=DOCK", "", 404, "waits for none"),
        ("assignments/move?warehouse=W1&sku=POT&to=A1", "", 409, "it is full"),
        ("assignments/add-bin?warehouse=W1&sku=MUG&bin=A2", "", 409, "it is full"),
        ("assignments/swap?warehouse=W1&sku=MUG&with=POT", "", 409, "no home bin"),
        ("assignments/release?warehouse=W1&sku=MUG", "", 409, "not draining"),
        ("bins/retire?warehouse=W1&bin=A1", "", 409, "MUG"),
    ];
    for (target, body, status, words) in refusals {
        api.post(&format!("/v1/{target}"), body).await.assert_problem(status, words);
    }
    assert_eq!(api.get("/v1/assignments").await.ok(), before);
    api.get("/readyz").await.ok();
}

#[tokio::test]
async fn guarantee_12_each_action_refuses_a_version_that_has_passed() {
    let api = stocked().await;
    act(&api, "assignments/swap?warehouse=W1&sku=MUG&with=CUP&version=1&with_version=1").await;
    for target in [
        "assignments/move?sku=MUG&to=DOCK&version=1",
        "assignments/add-bin?sku=MUG&bin=DOCK&version=1",
        "assignments/swap?sku=MUG&with=PAN&version=1",
        "assignments/swap?sku=PAN&with=MUG&with_version=1",
        "assignments/release?sku=MUG&force=true&version=1",
        "assignments/release?bin=A1&force=true&version=1",
        "assignments/undo-release?sku=MUG&version=1",
        "put-away/confirm?sku=MUG&bin=A2&version=1",
        "bins/block?bin=A1&version=1",
        "bins/unblock?bin=A1&version=1",
        "bins/retire?bin=A1&version=1",
        "bins/reinstate?bin=A1&version=1",
    ] {
        api.post(&format!("/v1/{target}&warehouse=W1"), "")
            .await
            .assert_problem(409, "has changed since you saw it");
    }
    api.post("/v1/classes/set?sku=MUG&class=dry&from=frozen", "").await.assert_problem(409, "has changed");
}
