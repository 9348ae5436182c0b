//! Against an AWS that we did not write.

use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use trueshelf_sim::{APPLICATION_ID, AWS_ACCOUNT_ID, Catalog, Listing, Notification, US};

use crate::rig::{Node, Process, Rig, SELLER, client, queue_section, runtime, send, until, within};
use crate::wiring::with_aws_account;

struct Queue {
    endpoint: String,
    url: String,
}

impl Queue {
    fn create() -> Self {
        let (endpoint, name) = (endpoint(), format!("listing-events-{}", fastrand::u64(..)));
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

pub(crate) fn endpoint() -> String {
    let endpoint = std::env::var("TRUESHELF_TEST_SQS").expect("TRUESHELF_TEST_SQS names no MiniStack");
    assert!(endpoint.starts_with("http://127.0.0.1:"), "MiniStack must be on loopback");
    endpoint
}

/// Gives the XML of the answer.
fn cloud_formation(fields: &[(&str, &str)]) -> String {
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    let form = form.append_pair("Version", "2010-05-15").extend_pairs(fields).finish();
    // MiniStack checks no signature, and takes the service's name from its scope.
    let scope = "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/cloudformation/aws4_request";
    let post = client().post(endpoint()).header("authorization", scope);
    runtime().block_on(async {
        let post = post.header("content-type", "application/x-www-form-urlencoded");
        let response = post.body(form).send().await.unwrap();
        let (status, answer) = (response.status(), response.text().await.unwrap());
        assert_eq!(status, 200, "{answer}");
        answer
    })
}

fn call(endpoint: &str, action: &str, request: &Value) -> Value {
    let service = if action == "PutEvents" { "AWSEvents" } else { "AmazonSQS" };
    let post = client().post(endpoint).header("x-amz-target", format!("{service}.{action}"));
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

#[test]
#[ignore = "needs MiniStack, which scripts/test starts"]
fn the_template_deploys_passes_doctor_and_carries_an_event_from_the_bus_into_the_inbox() {
    let (rig, endpoint) = (with_aws_account(), endpoint());
    let on_ministack = |command| {
        let mut command = rig.command(&[command]);
        command.env("AWS_ENDPOINT_URL", &endpoint);
        command
    };
    rig.run("setup").exits(1).prints("aws cloudformation deploy");

    // Only AWS may send from a source that starts with `aws.`.
    let name = format!("events-{}", fastrand::u32(..));
    let source = format!("test.partner/{name}/{APPLICATION_ID}");
    cloud_formation(&[
        ("Action", "CreateStack"),
        ("StackName", &name),
        ("TemplateBody", &rig.read("trueshelf-stack.yaml")),
        ("Capabilities.member.1", "CAPABILITY_IAM"),
        ("Parameters.member.1.ParameterKey", "EventSource"),
        ("Parameters.member.1.ParameterValue", &source),
        ("Parameters.member.2.ParameterKey", "QueueName"),
        ("Parameters.member.2.ParameterValue", &name),
    ]);
    until("the stack is made", || {
        let stack = cloud_formation(&[("Action", "DescribeStacks"), ("StackName", &name)]);
        assert!(!stack.contains("ROLLBACK_") && !stack.contains("_FAILED"), "{stack}");
        stack.contains("CREATE_COMPLETE")
    });
    let arn = format!("arn:aws:sqs:us-east-1:000000000000:{name}");
    rig.append(&queue_section(&arn));
    rig.append(&format!("dead_letters = ['{arn}-unprocessed', '{arn}-undelivered']\n"));
    Process::spawn(&mut on_ministack("setup")).wait().exits(0);
    Process::spawn(&mut on_ministack("doctor")).wait().exits(0).prints("its settings are right");

    let notification = rig.amazon.put(SELLER, US, "MUG", Listing::default()).remove(0);
    let entry = |kind| json!({"EventBusName": source, "Source": source, "DetailType": kind, "Detail": notification.bare().to_string()});
    let entries = [entry("ORDER_CHANGE"), entry(notification.notification_type())];
    assert_eq!(call(&endpoint, "PutEvents", &json!({"Entries": entries}))["FailedEntryCount"], 0);
    let node = Node::start(&mut on_ministack("run"));
    let queue = Queue { url: format!("{endpoint}/000000000000/{name}"), endpoint: endpoint.clone() };
    until("it has arrived", || node.status()["held"] != 0 && queue.is_empty());

    // It is rightly held for its source, and that is all that is wrong with it.
    let held = node.get("/v1/held")["items"].clone();
    assert_eq!((held.as_array().unwrap().len(), &held[0]["reason"]), (1, &json!("untrusted")));
    let amazons = format!("aws.partner/sellingpartnerapi.amazon.com/{AWS_ACCOUNT_ID}/{APPLICATION_ID}");
    assert_eq!(node.push(held[0]["body"].as_str().unwrap().replace(&source, &amazons))["accepted"], 1);
    node.await_clean();
    rig.assert_copy_equals_amazon();
}
