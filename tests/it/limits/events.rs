//! Events, requests and their parameters.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::thread;

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use trueshelf_sim::{Effect, Fault, Listing};

use super::{MIB, STREAMING, capped, run, write_file};
use crate::register::changed;
use crate::rig::{Node, Rig, SELLER, TOKEN, queue_section, until};

fn serve(rig: &Rig) -> Node {
    Node::start(&mut capped(rig, STREAMING, "run"))
}

fn notification(rig: &Rig) -> Value {
    rig.list_healthy(&format!("MUG-{}", fastrand::u64(..))).parse().unwrap()
}

/// `event`, brought to `length` bytes by what takes the most memory to parse.
fn dense(event: &Value, length: usize) -> String {
    let start = format!("{},\"pad\":[", event.to_string().strip_suffix('}').unwrap());
    let room = length - start.len() - "0]}".len();
    format!("{start}{}{}0]}}", "0,".repeat(room / 2), " ".repeat(room % 2))
}

fn nested(event: &Value, levels: usize) -> String {
    let (open, close) = ("[".repeat(levels - 1), "]".repeat(levels - 1));
    format!("{},\"pad\":{open}{close}}}", event.to_string().strip_suffix('}').unwrap())
}

#[test]
fn an_event_of_either_kind_can_be_1_mib_and_64_levels_deep() {
    let rig = Rig::new();
    for line in ["ingest file", "ingest --catalog file"] {
        let event = || {
            if line.contains("catalog") { changed("MUG", true) } else { notification(&rig)["detail"].take() }
        };
        rig.write("file", [dense(&event(), MIB), nested(&event(), 64)].join("\n"));
        run(&rig, STREAMING, line).exits(0).prints("2 accepted");
        rig.write("file", [dense(&event(), 4 * MIB), nested(&event(), 500_000)].join("\n"));
        run(&rig, STREAMING, line).exits(3).prints("2 held").complains("too_large").complains("64 levels");
    }
    assert_eq!(rig.json(&["held", "show", "1"])["body"].as_str().unwrap().len(), 64 << 10);
}

#[test]
fn each_name_in_an_event_has_its_limit() {
    let rig = Rig::new();
    let names = [
        ("ingest file", "/detail/Payload/Sku", 1024),
        ("ingest file", "/detail/NotificationMetadata/NotificationId", 1024),
        ("ingest file", "/detail/NotificationMetadata/SubscriptionId", 1024),
        ("ingest --catalog file", "/data/sku", 1024),
        ("ingest --catalog file", "/data/country", 64),
        ("ingest --catalog file", "/data/statusInfo/activeWarehouses/0", 256),
    ];
    for (line, path, limit) in names {
        let events = [limit, limit + 1, 500_000].map(|length| {
            let mut event = if path.starts_with("/data") { changed("MUG", true) } else { notification(&rig) };
            *event.pointer_mut(path).unwrap() = "X".repeat(length).into();
            event.to_string()
        });
        rig.write("file", events.join("\n"));
        let ended = run(&rig, STREAMING, line).exits(3).prints("1 accepted, 0 duplicate, 2 held");
        assert!(ended.complains(&format!("longer than {limit} bytes")).stderr.len() < 2000);
    }
}

#[test]
fn an_event_can_list_1000_warehouses() {
    let rig = Rig::new();
    for (count, code, words) in [(1000, 0, "1 accepted"), (1001, 3, "1 held"), (100_000, 3, "1 held")] {
        let mut event = changed("MUG", true);
        event["data"]["statusInfo"]["activeWarehouses"] =
            (0..count).map(|number| format!("W{number}")).collect();
        rig.write("file", event.to_string());
        run(&rig, STREAMING, "ingest --catalog file").exits(code).prints(words);
    }
    assert_eq!(rig.json(&["status"])["held_reasons"], json!({"too_large": 2}));
}

#[test]
fn a_request_of_a_gibibyte_gets_413_whether_or_not_it_says_its_length() {
    let rig = Rig::new();
    // A file that doesn't say its length is held until it passes the limit.
    let mut node = Node::start(&mut capped(&rig, STREAMING + 256 * MIB, "run"));
    let address = node.process.await_log("listening on http://");
    let events = format!("{:<65535}\n", notification(&rig).to_string());
    let framings = [
        (format!("Content-Length: {}", 1024 * MIB), events.clone()),
        ("Transfer-Encoding: chunked".to_owned(), format!("{:x}\r\n{events}\r\n", events.len())),
    ];
    for route in ["/v1/events", "/v1/bins/import"] {
        for (framing, piece) in &framings {
            let (client, mut answer) = (TcpStream::connect(&address).unwrap(), String::new());
            let head = format!(
                "POST {route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n{framing}\r\n\r\n"
            );
            (&client).write_all(head.as_bytes()).unwrap();
            thread::scope(|scope| {
                // It may hang up before the end.
                scope.spawn(|| {
                    (0..1024 * MIB / events.len()).try_for_each(|_| (&client).write_all(piece.as_bytes()))
                });
                BufReader::new(&client).read_line(&mut answer).unwrap();
            });
            assert!(answer.contains(" 413 "), "{route}, {framing}: {answer}");
        }
    }
    assert_eq!(node.status()["inbox"], 0);
}

#[test]
fn parameters_and_settings_have_their_limits() {
    let rig = Rig::new();
    let node = serve(&rig);
    node.push(rig.list_healthy("MUG"));
    node.await_clean();
    for (parameters, status) in [
        ("delay=24h", 202),
        ("delay=86401s", 422),
        ("delay=9999999h", 422),
        ("wait=10m", 200),
        ("wait=601s", 400),
        ("wait=9999999h", 400),
        ("delay=99999999999999999999h", 400),
    ] {
        let target = format!("/v1/listings/refresh?seller={SELLER}&marketplace=US&sku=MUG&{parameters}");
        assert_eq!(node.request("POST", &target, "").0, status, "{parameters}");
    }
    node.stop(Signal::SIGTERM).exits(0);

    let queue = rig.sqs.create_queue("events");
    let poll = |pollers| {
        rig.configure(format!("{}{}pollers = {pollers}\n", rig.config(), queue_section(&queue.arn())))
    };
    for pollers in [65, i64::MAX] {
        poll(pollers);
        run(&rig, STREAMING, "run").exits(2).complains("from 1 to 64");
    }
    poll(64);
    let _node = serve(&rig);
    until("all are polling", || queue.stats().receives >= 64);
}

#[test]
fn a_listing_can_be_1_mib_and_a_larger_answer_leaves_the_last_copy() {
    let rig = Rig::new();
    let list = |length| {
        rig.ingest(
            rig.list("MUG", Listing { quantity: Some(length as i64), ..Listing::new(&"x".repeat(length)) }),
        )
        .exits(0)
    };
    // The title is in the document twice.
    let under = MIB / 2 - 2000;
    list(under);
    run(&rig, STREAMING, "reconcile").exits(0);
    list(2 * MIB);
    run(&rig, STREAMING, "reconcile").exits(1);
    rig.amazon.fault(Fault::new(Effect::Reply { status: 200, body: " ".repeat(STREAMING) }));
    rig.run("listings refresh MUG").exits(0);
    run(&rig, STREAMING, "reconcile").exits(1);
    rig.run("listings show MUG").prints("too long");
    assert_eq!(rig.json(&["listings", "show", "MUG"])["quantity"], under);
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_a_file_of_events_is_streamed_at_any_length() {
    let rig = Rig::new();
    let (event, largest) =
        (format!("\n{}\n", notification(&rig)), dense(&notification(&rig)["detail"], MIB) + "\n");
    for (start, filling) in [("{\"a\":\"", "x"), ("{\"a\":", "["), ("junk", "\0")] {
        write_file(&rig, "file", &[(start, 1), (filling, 1024 * MIB), (&event, 1)]);
        run(&rig, STREAMING, "ingest file")
            .exits(3)
            .prints("2 events")
            .prints("1 held")
            .complains("too_large");
    }
    write_file(&rig, "file", &[(&largest, 300), (&event, 500_000)]);
    run(&rig, STREAMING, "ingest file").exits(0).prints("1 accepted");
}

#[test]
#[ignore = "takes minutes: run scripts/faults"]
fn full_size_a_request_of_16_mib_is_stored_if_it_is_sent_until_answered() {
    let rig = Rig::new();
    let (node, listing) = (serve(&rig), notification(&rig));
    for (route, mut event, id) in [
        ("/v1/events", listing, "/detail/NotificationMetadata/NotificationId"),
        ("/v1/catalog-events", changed("MUG", true), "/id"),
    ] {
        event["id"] = json!("");
        let mut line = |number: usize| {
            *event.pointer_mut(id).unwrap() = format!("{number:08}").into();
            format!("{event}\n")
        };
        let count = 16 * MIB / line(0).len();
        let (body, mut answer) = ((0..count).map(line).collect::<String>(), (0, Value::Null));
        until("the request is answered", || {
            answer = node.request("POST", route, body.clone());
            answer.0 != 503
        });
        let (status, counts) = answer;
        assert_eq!(status, 200, "{counts}");
        assert_eq!(
            counts["accepted"].as_u64().unwrap() + counts["duplicate"].as_u64().unwrap(),
            count as u64
        );
    }
    // Eight million broken events.
    assert!(matches!(node.request("POST", "/v1/events", "x\n".repeat(8 * MIB)).0, 200 | 503));
    node.stop(Signal::SIGTERM).exits(0);
}
