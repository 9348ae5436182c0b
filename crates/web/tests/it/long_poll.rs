use std::pin::pin;

use futures_util::FutureExt;

use crate::support::{Api, column, event, item};

async fn head(api: &Api) -> String {
    api.get("/v1/changes").await.ok()["next"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_poll_waits_through_other_changes_for_one_that_it_wants() {
    let api = Api::new().await;
    let target = format!("/v1/changes?wait=5m&type=listing.*&after={}", head(&api).await);
    let (page, ()) = tokio::join!(biased; api.get(&target), async {
        api.push(&["junk".into(), event("MUG")]).await;
        assert!(api.save_read(&item("MUG")).await);
    });
    assert_eq!(column(&page.ok(), "type"), ["listing.discovered"]);
}

#[tokio::test]
async fn a_poll_that_runs_out_says_how_far_it_got() {
    let api = Api::new().await;
    let before = head(&api).await;
    api.push(&["junk".into()]).await;
    let page = api.get(&format!("/v1/changes?wait=20ms&type=listing.*&after={before}")).await.ok();
    assert!(column(&page, "type").is_empty());
    assert_eq!(page["next"], head(&api).await);
    assert_ne!(page["next"], before);
}

#[tokio::test]
async fn shutdown_answers_a_poll() {
    let api = Api::new().await;
    let mut poll = pin!(api.get("/v1/changes?wait=300"));
    assert!(poll.as_mut().now_or_never().is_none());
    api.stop.cancel();
    assert!(column(&poll.await.ok(), "type").is_empty());
}

#[tokio::test]
async fn too_long_a_wait_is_refused() {
    let api = Api::new().await;
    for wait in ["301", "6m", "18446744073709551615"] {
        api.get(&format!("/v1/changes?wait={wait}")).await.assert_problem(400, "at most 5 minutes");
    }
}
