//! Against an SQS that we did not write.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use trueshelf_sim::{Catalog, Notification, US};

use crate::rig::{Node, Rig, SELLER, client, queue_section, send, until, within};

struct Queue {
    endpoint: String,
    url: String,
}

impl Queue {
    fn create() -> Self {
        let endpoint = std::env::var("TRUESHELF_TEST_SQS").expect("TRUESHELF_TEST_SQS names no MiniStack");
        assert!(endpoint.starts_with("http://127.0.0.1:"), "MiniStack must be on loopback");
        let name = format!("listing-events-{}", fastrand::u64(..));
        let created = call(&endpoint, "CreateQueue", &json!({"QueueName": name}));
        Self { url: created["QueueUrl"].as_str().unwrap().to_owned(), endpoint }
    }

    fn send(&self, notifications: &[Notification]) {
        for batch in notifications.chunks(10) {
            let entry = |(id, notification): (u8, &Notification)| json!({"Id": id.to_string(), "MessageBody": notification.envelope().to_string()});
            let entries: Vec<_> = (0..).zip(batch).map(entry).collect();
            let sent =
                call(&self.endpoint, "SendMessageBatch", &json!({"QueueUrl": self.url, "Entries": entries}));
            assert_eq!(sent["Successful"].as_array().unwrap().len(), batch.len());
        }
    }

    /// Counts hidden messages too.
    fn is_empty(&self) -> bool {
        let request = json!({"QueueUrl": self.url, "AttributeNames": ["All"]});
        let counts = &call(&self.endpoint, "GetQueueAttributes", &request)["Attributes"];
        counts["ApproximateNumberOfMessages"] == "0" && counts["ApproximateNumberOfMessagesNotVisible"] == "0"
    }
}

fn call(endpoint: &str, action: &str, request: &Value) -> Value {
    let post = client().post(endpoint).header("x-amz-target", format!("AmazonSQS.{action}"));
    let (status, answer) =
        send(post.header("content-type", "application/x-amz-json-1.0").body(request.to_string()));
    assert_eq!(status, 200, "{action}: {answer}");
    answer
}

#[test]
#[ignore = "needs MiniStack, which scripts/test starts"]
fn kill_9_in_mid_stream_loses_nothing_and_reads_resume() {
    let (rig, queue) = (Rig::new(), Queue::create());
    rig.configure(rig.config() + &queue_section(&queue.url));
    let start = || Node::start(rig.command(&["run"]).env("AWS_ENDPOINT_URL", &queue.endpoint));
    let mut catalog = Catalog::new(rig.amazon.clone(), 1);
    let stocked = catalog.stock(SELLER, US, 200);
    let mut trade = |changes| (0..changes).flat_map(|_| catalog.change_one()).collect::<Vec<_>>();

    let node = start();
    queue.send(&stocked);
    until("reads begin", || rig.reads() > 0);
    let during = trade(400);
    std::thread::scope(|scope| {
        scope.spawn(|| queue.send(&during));
        until("the stream is flowing", || node.status()["inbox"].as_u64().unwrap() > stocked.len() as u64);
        node.stop(Signal::SIGKILL);
    });
    let after = trade(50);
    queue.send(&after);

    let node = start();
    let before = rig.reads();
    within(Duration::from_secs(15), "reads resume", || rig.reads() > before);
    // What the dead process had received stays hidden for 30 seconds.
    until("the queue is empty", || queue.is_empty());
    node.await_clean();

    let status = node.status();
    assert_eq!(status["inbox"], stocked.len() + during.len() + after.len());
    assert_eq!(status["held"], 0);
    rig.assert_copy_equals_amazon();
}
