use trueshelf_core::write::{Sent, Want};
use trueshelf_sim::{Fate, US, Write};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_webhook_gets_every_verdict_and_slack_names_the_write_that_failed_among_many() {
    let rig = Rig::new().await;
    let receivers = Arc::<Receivers>::default();
    rig.configure(|it| it.destinations = vec![webhook("hook", "write.*"), slack("slack", "write.*")]);
    let _service = receivers.serve(&rig, rig.engine.clone()).await;
    let skus = skus(40);
    rig.create(SELLER, &skus);
    for sku in &skus[..39] {
        rig.amazon.submit(SELLER, US, sku, &Write::price("21.50"), Fate::live_after(secs(0.0)));
    }
    let wants = vec![Want::price("21.50".parse().unwrap(), None)];
    let check =
        |sku: &String| Sent { deadline: Some(secs(0.0)), ..Sent::new(sku.parse().unwrap(), wants.clone()) };
    rig.engine.check_writes(skus.iter().map(check).collect(), "repricer").await.unwrap();
    pass(10.0).await;

    assert_eq!(receivers.taken_by("hook").len(), 40);
    let message = receivers.taken_by("slack")[0].to_string();
    assert!(message.contains("1 write never showed") && message.contains(&skus[39]), "{message}");
}

#[tokio::test(start_paused = true)]
async fn a_refused_verdict_holds_up_no_other_listing() {
    let rig = Rig::new().await;
    let receivers = Arc::<Receivers>::default();
    *receivers.refusing.lock() = Some(("unwelcome", StatusCode::BAD_REQUEST));
    rig.configure(|it| it.destinations = vec![webhook("hook", "write.*")]);
    let _service = receivers.serve(&rig, rig.engine.clone()).await;
    for (id, sku) in [("unwelcome", "MUG"), ("welcome", "CUP")] {
        let sent = Sent::new(sku.parse().unwrap(), vec![Want::Deletion]);
        let sent = Sent { id: id.parse().ok(), deadline: Some(secs(0.0)), ..sent };
        rig.engine.check_writes(vec![sent], "repricer").await.unwrap();
        pass(10.0).await;
    }
    pass(60.0).await;

    let taken = receivers.taken_by("hook");
    assert_eq!(Vec::from_iter(taken.iter().map(|change| &change["data"]["id"])), ["welcome"]);
}
