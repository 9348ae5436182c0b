//! Slack and SQS.

use serde_json::{Value, json};

use super::receiver::Receiver;
use super::{LISTINGS_ONLY, discover};
use crate::rig::{Rig, client, runtime, until};

#[test]
fn slack_gets_a_burst_as_one_digest_in_which_markup_stays_text() {
    let (rig, slack) = (Rig::new(), Receiver::willing());
    rig.append(&format!(
        "\n[[destinations]]\nname = 'team'\nkind = 'slack'\nurl = {:?}\n{LISTINGS_ONLY}",
        slack.url
    ));
    // The service finds the whole burst waiting.
    drop(rig.start().stop(nix::sys::signal::Signal::SIGTERM));
    rig.ingest(rig.list_healthy("<!channel> *&*")).exits(0);
    rig.run("reconcile").exits(0);
    rig.ingest((0..29).map(|sku| rig.list_healthy(&format!("SKU-{sku}"))).collect::<String>()).exits(0);
    rig.run("reconcile").exits(0);
    let node = rig.start();
    until("all is delivered", || node.get("/v1/destinations")["items"][0]["delivered"] == 30);

    let [message] = &slack.taken()[..] else { panic!("{:?}", slack.taken()) };
    let lines: Vec<_> = message["text"].as_str().unwrap().lines().collect();
    assert_eq!(
        lines[..2],
        [
            "30 changes: 30 listing discovered",
            "• &lt;!channel&gt; *&amp;* (A1EXAMPLESELLER US): First read: buyable"
        ]
    );
    assert_eq!((lines.len(), lines[11], &message["mrkdwn"]), (12, "…and 20 more", &json!(false)));
}

#[test]
fn a_queue_of_either_kind_gets_each_change_as_the_feed_has_it() {
    let rig = Rig::new();
    let queues = ["changes", "changes.fifo"].map(|name| rig.sqs.create_queue(name));
    for (index, queue) in queues.iter().enumerate() {
        rig.append(&format!(
            "\n[[destinations]]\nname = 'q{index}'\nkind = 'sqs'\nqueue = {:?}\n{LISTINGS_ONLY}",
            queue.arn()
        ));
    }
    let node = rig.start();
    discover(&rig, &node, &["MUG", "taza roja ñ"]);
    until("both queues have both", || queues.iter().all(|queue| queue.depth().total() == 2));

    for name in ["changes", "changes.fifo"] {
        let ask = json!({"QueueUrl": format!("{}/{}/{name}", rig.endpoint, trueshelf_sim::AWS_ACCOUNT_ID), "MaxNumberOfMessages": 10});
        let request = client()
            .post(&rig.endpoint)
            .header("x-amz-target", "AmazonSQS.ReceiveMessage")
            .body(ask.to_string());
        let answer: Value = runtime().block_on(async { request.send().await.unwrap().json().await.unwrap() });
        let bodies = answer["Messages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| serde_json::from_str(it["Body"].as_str().unwrap()).unwrap());
        let mut bodies: Vec<Value> = bodies.collect();
        bodies.sort_by_key(|it| it["cursor"].to_string());
        assert_eq!(json!(bodies), node.get("/v1/changes?type=listing.*")["items"]);
    }
}
