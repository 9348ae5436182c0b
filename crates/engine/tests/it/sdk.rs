//! The real adapters, over loopback HTTP. These run on the real clock, so they assert no times.

use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use trueshelf_amazon::HttpTransport;
use trueshelf_engine::World;
use trueshelf_engine::queue::{Entry, Queue, Sqs};
use trueshelf_sim::{AWS_ACCOUNT_ID, SqsAction, SqsEffect};

use crate::rig::*;

/// Gives the simulator's URL.
async fn listen(rig: &Rig) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(trueshelf_sim::serve(listener, rig.amazon.clone(), rig.sqs.clone(), None));
    url
}

async fn receipts(queue: &dyn Queue) -> Vec<String> {
    let messages = queue.receive(10, Duration::ZERO, secs(30.0)).await.unwrap();
    messages.into_iter().map(|message| message.receipt).collect()
}

#[tokio::test]
async fn aws_bug_08_the_sdk_receives_gives_back_and_deletes_two_deliveries_of_one_message() {
    let rig = Rig::with(Setup { duplicate_chance: 1.0, ..Setup::default() }).await;
    let endpoint = listen(&rig).await;
    for address in [rig.queue.arn(), format!("{endpoint}/{AWS_ACCOUNT_ID}/events")] {
        let queue = Sqs::simulated(&endpoint).queue(address.parse().unwrap());
        assert!(receipts(&*queue).await.is_empty());
        rig.queue.send("hello");

        let given_back = queue.hide(&receipts(&*queue).await, Duration::ZERO).await.unwrap();
        assert_eq!(given_back, [Entry::Done, Entry::Done]);
        assert_eq!(queue.delete(&receipts(&*queue).await).await.unwrap(), [Entry::Done, Entry::Done]);
        assert_eq!(rig.queue.depth().total(), 0);
    }
}

#[tokio::test]
async fn aws_bug_07_the_sdk_takes_a_missing_list_as_empty() {
    let rig = Rig::new().await;
    let queue = Sqs::simulated(&listen(&rig).await).queue(rig.queue.arn().parse().unwrap());
    rig.queue.send("hello");
    let receipts = receipts(&*queue).await;
    rig.queue.fault(SqsAction::Delete, SqsEffect::OmitEntries, Some(1));
    for sender_fault in [false, true] {
        rig.queue.fault(SqsAction::Delete, SqsEffect::FailEntries { sender_fault }, Some(1));
    }

    let mut entries = Vec::new();
    for _ in 0..4 {
        entries.extend(queue.delete(&receipts).await.unwrap());
    }
    assert!(matches!(entries[..], [Entry::Failed(_), Entry::Failed(_), Entry::Refused(_), Entry::Done]));
}

#[tokio::test]
async fn aws_bug_12_the_sdk_names_a_missing_queue_and_finds_it_once_it_exists() {
    let rig = Rig::new().await;
    let arn = rig.queue.arn().replace("events", "later");
    let queue = Sqs::simulated(&listen(&rig).await).queue(arn.parse().unwrap());
    let error = queue.receive(10, Duration::ZERO, secs(30.0)).await.unwrap_err();
    assert!(error.0.contains("NonExistentQueue"), "{error}");

    rig.sqs.create_queue("later").send("hello");
    assert_eq!(receipts(&*queue).await.len(), 1);
}

#[tokio::test]
async fn the_http_transport_carries_awkward_skus_unchanged() {
    let mut rig = Rig::with(Setup::default().get_only()).await;
    let endpoint = listen(&rig).await;
    let application = &mut rig.settings.amazon.as_mut().unwrap().application;
    application.endpoint = Some(endpoint.parse().unwrap());
    application.token_endpoint = Some(format!("{endpoint}/auth/o2/token").parse().unwrap());
    rig.engine.reload(rig.settings.clone());
    rig.notify(&rig.create(SELLER, &["A/B C+D,E", "A%2FB", "../ü\\#?", ".", ".."])).await;

    let world = World { amazon: Arc::new(HttpTransport::new().unwrap()), ..rig.world() };
    assert!(rig.engine.catch_up(world, |_| {}).await.unwrap().is_complete());
    rig.assert_equal_to_amazon().await;
}
