use trueshelf_app::Role;

use super::{product, stocked};
use crate::support::{ROLES, anonymous, column, secret};

const READS: [&str; 15] = [
    "/v1/warehouses",
    "/v1/warehouses/check",
    "/v1/bins",
    "/v1/bins/history?warehouse=W1&bin=a1",
    "/v1/put-away",
    "/v1/products",
    "/v1/assignments",
    "/v1/assignments/history?sku=MUG",
    "/v1/lookup?q=MUG",
    "/v1/mismatches",
    "/v1/bins/export",
    "/v1/assignments/export",
    "/v1/products/export",
    "/v1/classes/export",
    "/v1/aliases/export",
];

/// Each with a body. All succeed in this order, and again.
const WRITES: [(&str, &str); 18] = [
    ("/v1/assignments/add-bin?warehouse=W1&sku=MUG&bin=DOCK", ""),
    ("/v1/assignments/release?warehouse=W1&sku=MUG&bin=DOCK", ""),
    ("/v1/put-away/confirm?warehouse=W1&scan=INT-MUG&bin=A1", ""),
    ("/v1/assignments/swap?warehouse=W1&sku=CUP&with=PAN", ""),
    ("/v1/assignments/move?warehouse=W1&sku=MUG&to=A1", ""),
    ("/v1/classes/set?sku=MUG&class=standard", ""),
    ("/v1/bins/block?warehouse=W1&bin=DOCK", ""),
    ("/v1/bins/unblock?warehouse=W1&bin=DOCK", ""),
    ("/v1/bins/retire?warehouse=W1&bin=DOCK", ""),
    ("/v1/bins/reinstate?warehouse=W1&bin=DOCK", ""),
    ("/v1/warehouses/set?warehouse=W1&mode=auto", ""),
    ("/v1/bins/import", "warehouse,bin\nW2,B1"),
    ("/v1/warehouses/remove?warehouse=W2", ""),
    ("/v1/assignments/import", "warehouse,sku,bin\nW1,MUG,A1"),
    ("/v1/assignments/release-file", "warehouse,sku"),
    ("/v1/classes/import", "sku,class\nCUP,standard"),
    ("/v1/aliases/import", "alias,sku\nMUG.1,MUG"),
    ("/v1/products/import?as_of=now", "country,sku,active,warehouses\nUS,LID,yes,W1"),
];

#[tokio::test]
async fn each_role_gets_its_routes_and_no_others() {
    let (api, event) = (stocked().await, product("MUG", true).to_string());
    let reads = READS.map(|target| ("GET", target, "", Some(Role::Read), 403));
    let writes = WRITES.map(|(target, body)| ("POST", target, body, None, 403));
    let push = ("POST", "/v1/catalog-events", event.as_str(), Some(Role::Push), 401);
    for role in ROLES {
        for (method, target, body, also, refusal) in reads.into_iter().chain(writes).chain([push]) {
            let request = anonymous(method, target).header("x-api-key", secret(role));
            if matches!(role, Role::Admin | Role::Operator) || also == Some(role) {
                assert_eq!(api.raw(request, body.to_owned()).await.0.status, 200, "{role} on {target}");
            } else {
                api.send(request, body.to_owned()).await.assert_problem(refusal, &format!("role `{role}`"));
            }
            api.send(anonymous(method, target), body.to_owned()).await.assert_problem(401, "send a token");
        }
    }
}

#[tokio::test]
async fn every_route_refuses_an_unknown_parameter_and_the_other_method_and_changes_nothing() {
    let api = stocked().await;
    let before = (api.get("/v1/assignments").await.ok(), api.get("/v1/bins").await.ok());
    let mistyped =
        |target: &str| format!("{target}{}dryrun=true", if target.contains('?') { '&' } else { '?' });
    for target in READS {
        api.get(&mistyped(target)).await.assert_problem(400, "no parameter `dryrun`");
        api.post(target, "").await.assert_problem(405, "another method");
    }
    for (target, body) in WRITES {
        api.post(&mistyped(target), body).await.assert_problem(400, "no parameter `dryrun`");
        api.get(target).await.assert_problem(405, "another method");
    }
    assert_eq!((api.get("/v1/assignments").await.ok(), api.get("/v1/bins").await.ok()), before);
}

#[tokio::test]
async fn the_tokens_name_is_the_actor_in_the_history_and_the_feed() {
    let api = stocked().await;
    let cursor = api.get("/v1/assignments").await.ok()["feed_cursor"].as_str().unwrap().to_owned();
    let steps = [
        (Role::Push, "/v1/catalog-events", product("MUG", false).to_string()),
        (Role::Operator, "/v1/assignments/move?warehouse=W1&sku=MUG&to=DOCK", String::new()),
        (Role::Admin, "/v1/assignments/release-file", "warehouse,sku\nW1,MUG".to_owned()),
    ];
    for (role, target, body) in steps {
        api.send(anonymous("POST", target).header("x-api-key", secret(role)), body).await.ok();
    }

    let history = api.get("/v1/assignments/history?sku=MUG").await.ok();
    assert_eq!(column(&history, "actor")[2..], ["push", "push", "operator", "admin"]);
    assert_eq!(column(&history, "cause")[2..], ["event", "event", "move", "import"]);
    let feed =
        api.get(&format!("/v1/changes?warehouse=W1&type=assignment.changed&after={cursor}")).await.ok();
    let data = feed["items"].as_array().unwrap().iter().map(|change| &change["data"]);
    let told: Vec<_> = data.map(|it| (it["sku"].as_str().unwrap(), it["actor"].as_str().unwrap())).collect();
    assert_eq!(told, [("MUG", "push"), ("MUG", "operator"), ("POT", "operator"), ("MUG", "admin")]);
    api.post("/v1/bins/import", "warehouse,bin\nW2,A1").await.ok();
    assert!(column(&api.get("/v1/changes?warehouse=W2").await.ok(), "type").is_empty());
}

#[tokio::test]
async fn a_database_that_fails_is_503_on_every_route_that_writes() {
    let (api, event) = (stocked().await, product("MUG", true).to_string());
    api.post(WRITES[0].0, "").await.ok();
    let fault = "CREATE TRIGGER fault BEFORE UPDATE ON register BEGIN SELECT raise(ABORT, 'disk fault'); END";
    api.database().execute_batch(fault).unwrap();
    let possible =
        WRITES.into_iter().filter(|(target, _)| !target.contains("retire") && !target.contains("remove"));
    for (target, body) in possible.chain([("/v1/catalog-events", event.as_str())]) {
        let answer = api.post(target, body.to_owned()).await;
        answer.assert_problem(503, "the database failed");
        assert_eq!(answer.headers["retry-after"], "5");
    }
}

#[tokio::test]
async fn only_an_administrator_removes_a_warehouse_that_has_goods() {
    let api = stocked().await;
    let target = "/v1/warehouses/remove?warehouse=W1&holding=3";
    let as_operator = anonymous("POST", target).header("x-api-key", secret(Role::Operator));
    api.send(as_operator, "").await.assert_problem(403, "role `operator`");
    api.post("/v1/warehouses/remove?warehouse=W1", "").await.assert_problem(409, "has 3 SKUs in its bins");
    assert_eq!(api.post(target, "").await.ok()["counts"]["assigned"], 0);
}
