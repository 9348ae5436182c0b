//! A listing as it was, by the API and in the console.

use std::time::Duration;

use serde_json::json;
use trueshelf_app::Role;

use crate::support::{Api, column, item};

const MUG: &str = "seller=ANN&marketplace=US&sku=MUG";

/// Saves a read of the mug with each bullet point, an hour apart, and gives the time of each change.
async fn edit(api: &Api, bullets: &[&str]) -> Vec<String> {
    for bullet in bullets {
        api.skip(Duration::from_hours(1));
        let mut mug = item("MUG");
        mug["attributes"] = json!({"bullet_point": [{"value": bullet}]});
        api.post(&format!("/v1/listings/refresh?{MUG}"), "").await;
        assert!(api.save_read(&mug).await);
    }
    column(&api.get("/v1/changes?sku=MUG&type=listing.*").await.ok(), "at")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

#[tokio::test]
async fn the_time_of_a_change_shows_the_listing_as_that_change_left_it() {
    let api = Api::new().await;
    let times = edit(&api, &["Holds 350 ml", "Holds 400 ml"]).await;
    let show = async |at: &str| api.get(&format!("/v1/listings/show?{MUG}&at={at}")).await;
    for (at, bullet) in
        [(&*times[0], "Holds 350 ml"), (&times[1], "Holds 400 ml"), ("2999-01-01", "Holds 400 ml")]
    {
        assert_eq!(show(at).await.ok()["document"]["attributes"]["bullet_point"][0]["value"], bullet);
    }
    show("2020-01-01").await.assert_problem(404, &format!("starts at {}", times[0]));
    show("yesterday").await.assert_problem(400, "`at`: expected a date");
    let since = api.get(&format!("/v1/changes?since={}", times[1])).await.ok();
    assert_eq!(column(&since, "type"), ["listing.content_changed"]);
}

#[tokio::test]
async fn the_page_marks_the_words_of_an_edit_and_of_all_edits_since_a_time() {
    let api = Api::new().await;
    let times = edit(&api, &["Holds 350 ml", "Holds 400 ml", "Holds 500 ml"]).await;
    let page = async |more: &str| {
        api.text(api.browse(Role::Read, "GET", &format!("/listings/show?{MUG}{more}")), "").await.1
    };
    assert!(page("").await.contains("Holds <del>400</del><ins>500</ins> ml"));
    assert!(page(&format!("&at={}", times[0])).await.contains("Holds <del>350</del><ins>500</ins> ml"));
    // As a browser with no script sends it.
    assert!(
        page(&format!("&at={}", times[0].trim_end_matches('Z')))
            .await
            .contains("<del>350</del><ins>500</ins>")
    );
    assert!(page("&at=2020-01-01").await.contains("Nothing is known from then"));
}
