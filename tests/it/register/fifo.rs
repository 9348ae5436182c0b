//! On a FIFO queue that we did not write.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use nix::sys::signal::Signal;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{changed, consume, event, places, warehouse_on};
use crate::ministack;
use crate::rig::{Node, Rig, client, send, until};

/// Not the region that the rig's environment names. MiniStack keeps each region's queues apart.
const REGION: &str = "us-east-2";

/// A FIFO queue on MiniStack.
pub(crate) struct Fifo {
    pub(crate) arn: String,
    url: String,
}

impl Fifo {
    pub(crate) fn create(dead_letters: Option<(&Self, u32)>) -> Self {
        let mut attributes = json!({"FifoQueue": "true"});
        if let Some((queue, max_receives)) = dead_letters {
            let policy = json!({"deadLetterTargetArn": queue.arn, "maxReceiveCount": max_receives});
            attributes["RedrivePolicy"] = policy.to_string().into();
        }
        let name = format!("catalog-{}.fifo", fastrand::u64(..));
        let created = call("CreateQueue", &json!({"QueueName": name, "Attributes": attributes}));
        let url = created["QueueUrl"].as_str().unwrap().to_owned();
        Self { arn: format!("arn:aws:sqs:{REGION}:000000000000:{name}"), url }
    }

    pub(crate) fn send(&self, group: &str, events: &[Value]) {
        let entry = |event: &Value| {
            let id = fastrand::u64(..).to_string();
            json!({"Id": id, "MessageDeduplicationId": id, "MessageGroupId": group, "MessageBody": event.to_string()})
        };
        for batch in events.chunks(10) {
            let entries: Vec<_> = batch.iter().map(entry).collect();
            let sent = call("SendMessageBatch", &json!({"QueueUrl": self.url, "Entries": entries}));
            assert_eq!(sent["Successful"].as_array().unwrap().len(), batch.len());
        }
    }

    /// Counts hidden messages too.
    pub(crate) fn depth(&self) -> usize {
        let answer = call("GetQueueAttributes", &json!({"QueueUrl": self.url, "AttributeNames": ["All"]}));
        let count = |name| answer["Attributes"][name].as_str().unwrap().parse::<usize>().unwrap();
        count("ApproximateNumberOfMessages") + count("ApproximateNumberOfMessagesNotVisible")
    }

    pub(crate) fn receive(&self) -> Vec<Value> {
        let answer = call("ReceiveMessage", &json!({"QueueUrl": self.url, "MaxNumberOfMessages": 10}));
        let messages = answer["Messages"].as_array().into_iter().flatten();
        messages.map(|message| message["Body"].as_str().unwrap().parse().unwrap()).collect()
    }
}

fn call(action: &str, request: &Value) -> Value {
    // It reads the region from here, and checks no signature.
    let scope = format!("AWS4-HMAC-SHA256 Credential=test/20260101/{REGION}/sqs/aws4_request, Signature=0");
    let post = client().post(ministack::endpoint()).header("x-amz-target", format!("AmazonSQS.{action}"));
    let post = post.header("authorization", scope).header("content-type", "application/x-amz-json-1.0");
    let (status, answer) = send(post.body(request.to_string()));
    assert_eq!(status, 200, "{action}: {answer}");
    answer
}

/// Stands between nodes and MiniStack, and has messages hidden for 2 s where a node asks for 30.
pub(crate) struct Relay {
    endpoint: String,
    traffic: Arc<Mutex<Traffic>>,
}

#[derive(Default)]
struct Traffic {
    /// The name of each call so far.
    calls: Vec<String>,
    /// How many more deletes get through, if not all.
    deletes_left: Option<usize>,
    swallowed: usize,
}

impl Relay {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay =
            Self { endpoint: format!("http://{}", listener.local_addr().unwrap()), traffic: Arc::default() };
        let traffic = relay.traffic.clone();
        thread::spawn(move || {
            for node in listener.incoming().flatten() {
                let traffic = traffic.clone();
                thread::spawn(move || carry(&node, &traffic));
            }
        });
        relay
    }

    pub(crate) fn start(&self, rig: &Rig) -> Node {
        Node::start(rig.command(&["run"]).env("AWS_ENDPOINT_URL", &self.endpoint))
    }

    pub(crate) fn count(&self, action: &str) -> usize {
        self.traffic.lock().calls.iter().filter(|call| *call == action).count()
    }
}

fn carry(mut node: &TcpStream, traffic: &Mutex<Traffic>) -> io::Result<()> {
    let mut server = TcpStream::connect(ministack::endpoint().trim_start_matches("http://"))?;
    server.set_nodelay(true).and(node.set_nodelay(true))?;
    let (mut answers, mut back) = (server.try_clone()?, node.try_clone()?);
    thread::spawn(move || io::copy(&mut answers, &mut back).and(back.shutdown(Shutdown::Both)));
    let mut piece = vec![0; 64 << 10];
    while let Ok(length @ 1..) = node.read(&mut piece) {
        let text = String::from_utf8_lossy(&piece[..length]);
        if let Some(action) = text.split("AmazonSQS.").nth(1).and_then(|rest| rest.lines().next()) {
            let traffic = &mut *traffic.lock();
            traffic.calls.push(action.to_owned());
            match traffic.deletes_left.as_mut().filter(|_| action == "DeleteMessageBatch") {
                Some(0) => {
                    traffic.swallowed += 1;
                    break;
                }
                Some(left) => *left -= 1,
                None => {}
            }
        }
        // The length stays as the header has it.
        server.write_all(text.replace("\"VisibilityTimeout\":30", "\"VisibilityTimeout\": 2").as_bytes())?;
    }
    server.shutdown(Shutdown::Both)
}

/// Sixty products come and go, and one more is active, inactive and active in equal words.
fn stream() -> Vec<Value> {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut events: Vec<_> =
        (0..60).map(|number| event("PRODUCT_NEW", &format!("P{number}"), rng.bool())).collect();
    events.extend((0..237).map(|_| changed(&format!("P{}", rng.u8(..60)), rng.bool())));
    for (position, active) in [(5, true), (28, false), (32, true)] {
        events.insert(position, changed("FLIP", active));
    }
    events
}

#[test]
#[ignore = "needs MiniStack, which scripts/test starts"]
fn guarantee_11_kill_9_in_mid_stream_gives_the_assignments_of_an_undisturbed_run() {
    let (events, relay) = (stream(), Relay::new());
    let [undisturbed, disturbed] = [&[][..], &[2, 0, 7]].map(|kills| {
        let (rig, queue) = (warehouse_on("shelf.db", 40), Fifo::create(None));
        consume(&rig, &queue.arn, 4);
        queue.send("US", &events);
        // Each time it has stored a batch that it has not deleted.
        for deletes in kills {
            *relay.traffic.lock() = Traffic { deletes_left: Some(*deletes), ..Traffic::default() };
            let node = relay.start(&rig);
            until("a delete is lost", || relay.traffic.lock().swallowed > 0);
            node.stop(Signal::SIGKILL);
            assert!(rig.json(&["status"])["inbox"].as_u64().unwrap() as usize + queue.depth() > events.len());
        }
        *relay.traffic.lock() = Traffic::default();
        // And once wherever it happens to be.
        if !kills.is_empty() {
            let node = relay.start(&rig);
            until("the stream is flowing", || relay.count("DeleteMessageBatch") > 2);
            node.stop(Signal::SIGKILL);
        }
        let node = relay.start(&rig);
        until("the queue is empty", || queue.depth() == 0);
        let status = node.status();
        assert_eq!((&status["inbox"], &status["held"]), (&events.len().into(), &0.into()));

        let versions = node.get("/v1/assignments")["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["version"].clone())
            .collect::<Vec<_>>();
        (places(&rig), versions)
    });
    assert_eq!(disturbed, undisturbed);

    let (places, _) = disturbed;
    assert!(places.iter().any(|place| place.starts_with("FLIP assigned")), "{places:?}");
    assert!(places.iter().any(|place| place.ends_with("waiting")), "the bins never ran out");
    let bins: Vec<_> = places.iter().filter_map(|place| place.split(' ').nth(2)).collect();
    assert_eq!((bins.len(), BTreeSet::from_iter(&bins).len()), (40, 40));
}

#[test]
#[ignore = "needs MiniStack, which scripts/test starts"]
fn a_queue_is_sought_in_the_region_of_its_arn() {
    let (rig, queue, relay) = (warehouse_on("shelf.db", 1), Fifo::create(None), Relay::new());
    queue.send("US/MUG", &[changed("MUG", true)]);
    consume(&rig, &queue.arn.replace(REGION, "us-east-1"), 1);
    assert!(relay.start(&rig).process.await_log("can't receive").contains("NonExistentQueue"));

    consume(&rig, &queue.arn, 1);
    let _node = relay.start(&rig);
    until("the queue is empty", || queue.depth() == 0);
    assert_eq!(places(&rig), ["MUG assigned A1"]);
}
