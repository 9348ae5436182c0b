use std::collections::BTreeSet;

use tokio::time::advance;
use trueshelf_sim::{AmazonOptions, Catalog, Issue, Listing, US};

use crate::support::{Answer, Client, SECOND, SELLER, unlimited};

fn next_token(page: &Answer) -> Option<String> {
    Some(page.body["pagination"]["nextToken"].as_str()?.replace('=', "%3D"))
}

async fn shop_of(count: usize) -> Client {
    let client = Client::with_mug(unlimited()).await;
    Catalog::new(client.amazon.clone(), 1).stock(SELLER, US, count - 1);
    client
}

#[tokio::test(start_paused = true)]
async fn paging_stops_at_a_thousand_of_the_total() {
    let client = shop_of(2_500).await;
    let mut seen = BTreeSet::new();
    let mut query = Some("pageSize=20".to_owned());
    while let Some(current) = query {
        let page = client.search(&current).await;
        assert_eq!(page.body["numberOfResults"], 2_500);
        seen.extend(page.skus().into_iter().map(String::from));
        query = next_token(&page).map(|token| format!("pageSize=20&pageToken={token}"));
    }
    assert_eq!((seen.len(), client.amazon.calls().searches), (1_000, 50));
}

#[tokio::test(start_paused = true)]
async fn a_token_works_only_as_page_token_and_with_the_same_parameters() {
    let client = shop_of(30).await;
    let first = client.search("").await;
    assert_eq!(first.skus().len(), 10);
    let token = next_token(&first).unwrap();
    let repeat = client.search(&format!("nextToken={token}")).await;
    assert_eq!(repeat.skus(), first.skus());
    assert_ne!(next_token(&repeat), next_token(&first));
    assert_eq!(client.search(&format!("pageToken={token}&sortBy=sku")).await.status, 400);
}

#[tokio::test(start_paused = true)]
async fn identifiers_split_at_any_comma_and_keep_their_plus() {
    let client = Client::with_mug(unlimited()).await;
    for sku in ["A,B", "A", "C D", "C+D"] {
        client.amazon.put(SELLER, US, sku, Listing::new(sku));
    }
    let found = client.search("identifiersType=SKU&identifiers=A%2CB,C+D&sortBy=sku&sortOrder=ASC").await;
    assert_eq!(found.skus(), ["A", "C+D"]);
    assert_eq!(client.amazon.requests().pop().unwrap().skus, ["A", "B", "C+D"]);
    let by_asin = format!("identifiersType=ASIN&identifiers={}", Listing::new("Mug").asin);
    assert_eq!(client.search(&by_asin).await.skus(), ["MUG"]);
}

#[tokio::test(start_paused = true)]
async fn bad_parameters_are_refused() {
    let client = Client::with_mug(unlimited()).await;
    let too_many = format!("identifiersType=SKU&identifiers={}", ["A"; 21].join(","));
    for query in
        [&too_many, "identifiers=A", "pageSize=21", "sortBy=price", "createdAfter=today", "pageToken=x"]
    {
        assert_eq!(client.search(query).await.body["errors"][0]["code"], "InvalidInput", "{query}");
    }
}

#[tokio::test(start_paused = true)]
async fn date_filters_are_inclusive_and_blind_to_issues() {
    let client = Client::with_mug(unlimited()).await;
    for sku in ["ONE", "TWO", "THREE"] {
        advance(SECOND).await;
        client.amazon.put(SELLER, US, sku, Listing::new(sku));
    }
    client.amazon.put(SELLER, US, "MUG", Listing { issues: vec![Issue::default()], ..Listing::new("Mug") });
    for (query, expected) in [
        ("lastUpdatedAfter=2026-03-02T09:00:01Z&lastUpdatedBefore=2026-03-02T09:00:02Z", &["TWO", "ONE"][..]),
        ("createdAfter=2026-03-02T09:00:02Z&sortBy=createdDate&sortOrder=ASC", &["TWO", "THREE"]),
        ("createdBefore=2026-03-02T09:00:01Z&sortBy=sku", &["ONE", "MUG"]),
        ("lastUpdatedAfter=2026-03-02T09:00:03Z&lastUpdatedBefore=2026-03-02T09:00:01Z", &[]),
        ("withIssueSeverity=ERROR&withStatus=BUYABLE", &["MUG"]),
        ("withoutStatus=BUYABLE", &[]),
    ] {
        let answer = client.search(query).await;
        assert_eq!(answer.skus(), expected, "{query}");
        assert_eq!(answer.body["numberOfResults"], expected.len(), "{query}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_page_token_expires_after_a_day_or_on_demand() {
    let options = AmazonOptions { token_lifetime: 200_000 * SECOND, ..unlimited() };
    let client = Client::with_mug(options).await;
    client.amazon.put(SELLER, US, "CUP", Listing::new("Cup"));
    let second_page = || async {
        format!("pageSize=1&pageToken={}", next_token(&client.search("pageSize=1").await).unwrap())
    };
    let old = second_page().await;
    advance(86_399 * SECOND).await;
    assert_eq!(client.search(&old).await.status, 200);
    advance(SECOND).await;
    assert_eq!(client.search(&old).await.status, 400);

    let young = second_page().await;
    client.amazon.expire_page_tokens();
    assert_eq!(
        [client.search(&young).await.status, client.search(&second_page().await).await.status],
        [400, 200]
    );
}
