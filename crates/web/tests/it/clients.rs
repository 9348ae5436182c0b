//! Clients in a token, a filter, a report and the console.

use serde_json::json;
use trueshelf_app::{Role, Token};
use trueshelf_core::token::Reach;

use crate::support::{Api, US, anonymous, column, event, event_of, item};

/// `zed` has Ann and her `MUG`, which can't be bought. `bee` has Bob and his `CUP`. `empty` has nothing.
async fn with_clients() -> Api {
    let api = Api::new().await;
    api.push(&[event("MUG"), event_of("BOB", US, "CUP")]).await;
    let mut unbuyable = item("MUG");
    unbuyable["summaries"][0]["status"] = json!(["DISCOVERABLE"]);
    assert!(api.save_read(&unbuyable).await);
    for query in ["name=Zed&sellers=ANN", "name=bee&sellers=BOB", "name=empty"] {
        api.post(&format!("/v1/clients/add?{query}"), "").await.ok();
    }
    api
}

#[tokio::test]
async fn a_client_filters_any_list_and_one_that_is_unknown_or_empty_gives_nothing() {
    let api = with_clients().await;
    for (client, skus) in
        [("ZED", &["MUG"][..]), ("bee", &["CUP"]), ("zed,bee", &["MUG", "CUP"]), ("empty", &[])]
    {
        assert_eq!(column(&api.get(&format!("/v1/listings?client={client}")).await.ok(), "sku"), skus);
    }
    api.get("/v1/listings?client=nobody").await.assert_problem(400, "nothing is known of the client");
    api.get("/v1/listings?client=").await.assert_problem(400, "`client` is empty");
    api.get("/v1/destinations?client=zed").await.assert_problem(400, "no parameter `client`");
}

#[tokio::test]
async fn a_token_of_the_file_has_what_its_client_has_at_the_time() {
    let api = with_clients().await;
    let reach = Reach { clients: ["later".parse().unwrap()].into(), ..Reach::default() };
    let admin = Token::new("admin".to_owned(), Role::Admin, &"secret-of-admin".into());
    api.tokens.replace(vec![admin, Token::new("it".to_owned(), Role::Read, &"its".into()).reaching(reach)]);
    let skus = async || {
        let page = api.send(anonymous("GET", "/v1/listings").header("x-api-key", "its"), "").await.ok();
        column(&page, "sku").join(" ")
    };
    assert_eq!(skus().await, "");
    for (change, expected) in [
        ("add?name=later&sellers=ANN", "MUG"),
        ("change?name=later&add_sellers=BOB&remove_sellers=ANN", "CUP"),
        ("remove?name=later", ""),
    ] {
        api.post(&format!("/v1/clients/{change}"), "").await.ok();
        assert_eq!(skus().await, expected, "{change}");
    }
}

#[tokio::test]
async fn a_clients_admin_can_neither_widen_its_reach_nor_learn_of_another_client() {
    let api = with_clients().await;
    let created = api.post("/v1/tokens/create?name=it&role=admin&clients=zed", "").await.ok();
    let send = async |method, target: &str| {
        api.send(anonymous(method, target).header("x-api-key", created["secret"].as_str().unwrap()), "").await
    };
    for action in ["tokens/create?name=wide&role=admin", "clients/change?name=zed&add_sellers=BOB"] {
        send("POST", &format!("/v1/{action}")).await.assert_problem(403, "whole installation");
    }
    for list in ["/v1/clients", "/v1/clients/overview"] {
        assert_eq!(column(&send("GET", list).await.ok(), "name"), ["zed"]);
    }
    send("GET", "/v1/listings?client=bee").await.assert_problem(400, "nothing is known of the client");
    assert_eq!(send("GET", "/v1/audit").await.ok()["items"], json!([]));
}

#[tokio::test]
async fn the_overview_puts_those_who_need_attention_first_on_every_page() {
    let api = with_clients().await;
    let first = api.get("/v1/clients/overview?limit=2").await.ok();
    assert_eq!(column(&first, "name"), ["zed", "bee"]);
    assert_eq!([&first["items"][0]["problems"], &first["items"][1]["problems"]], [1, 0]);
    let second =
        api.get(&format!("/v1/clients/overview?after={}", first["next"].as_str().unwrap())).await.ok();
    assert_eq!(column(&second, "name"), ["empty"]);
}

#[tokio::test]
async fn a_client_has_a_report_for_each_of_its_sellers() {
    let api = with_clients().await;
    api.post("/v1/clients/add?name=both&sellers=ANN,BOB", "").await.ok();
    for (client, sellers) in [("both", &["ANN", "BOB"][..]), ("bee", &["BOB"]), ("empty", &[])] {
        let reports = api.get(&format!("/v1/problems/reports?client={client}")).await.ok()["reports"].take();
        assert_eq!(column(&json!({"items": reports}), "seller_id"), sellers);
    }
    assert_eq!(api.get("/v1/problems/report?client=bee").await.ok()["seller_id"], "BOB");
}

#[tokio::test]
async fn the_console_keeps_to_the_chosen_client_in_its_links_and_forms() {
    let api = with_clients().await;
    let (_, page) = api.text(api.browse(Role::Admin, "GET", "/listings?client=bee"), "").await;
    assert!(page.contains("CUP") && !page.contains("MUG"), "{page}");

    let follow = async |target: &str, from: &str| {
        let request = api.browse(Role::Admin, "GET", target).header("referer", format!("http://shelf{from}"));
        api.raw(request, "").await.0.headers.get("location").map(|it| it.to_str().unwrap().to_owned())
    };
    assert_eq!(
        follow("/held?reason=conflict", "/?client=bee").await.unwrap(),
        "/held?reason=conflict&client=bee"
    );
    assert_eq!(follow("/held?client=", "/?client=bee").await, None);
    assert_eq!(follow("/held", "/?client=removed").await, None);

    let mut conflicts = [event("MUG"), event_of("BOB", US, "CUP")];
    conflicts.iter_mut().for_each(|event| event["sku"] = json!("OTHER"));
    assert_eq!(api.push(&conflicts).await["held"], 2);
    let (_, page) = api.text(api.browse(Role::Admin, "GET", "/held?reason=conflict&client=bee"), "").await;
    assert!(
        page.contains("action=\"/held/discard?client=bee\"") && !page.contains("action=\"/held/discard\"")
    );
    api.text(api.browse(Role::Admin, "POST", "/held/discard?client=bee"), "all=true").await;
    assert_eq!(column(&api.get("/v1/held").await.ok(), "seller_id"), ["ANN"]);
    assert_eq!(column(&api.get("/v1/audit?action=held_discarded").await.ok(), "seller_id"), ["BOB"]);
}
