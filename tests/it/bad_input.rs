//! Input that is broken, or that must not be repeated as it came.

use nix::sys::signal::Signal;
use serde_json::json;
use trueshelf_sim::{CLIENT_SECRET, Issue, Listing};

use crate::rig::{Node, Rig, SELLER, TOKEN, queue_section, until};

/// Each with words that its explanation must have.
fn broken_lines(rig: &Rig) -> [(Vec<u8>, &'static str); 5] {
    let event = rig.list_healthy("MARK").trim_end().to_owned();
    let (head, tail) = event.split_once("MARK").unwrap();
    let with_sku = |sku: &[u8]| [head.as_bytes(), sku, tail.as_bytes()].concat();
    [
        (head.into(), "JSON"),
        (with_sku(b"caf\xE9"), "UTF-8"),
        (with_sku(b"A\0B"), "control character"),
        (with_sku(br"A\u0000B"), "NUL"),
        (format!("{{\"a\":{}{}}}", "[".repeat(10_000), "]".repeat(10_000)).into(), "64"),
    ]
}

fn huge_line() -> Vec<u8> {
    format!("{{\"padding\": \"{}\"}}", "x".repeat(20 << 20)).into()
}

fn between_good_events(rig: &Rig, case: usize, line: &[u8]) -> Vec<u8> {
    let [before, after] = ["BEFORE", "AFTER"].map(|side| rig.list_healthy(&format!("{side}-{case}")));
    [before.as_bytes(), line, b"\n", after.as_bytes()].concat()
}

#[test]
fn over_http_a_broken_event_is_held_and_its_neighbours_are_kept() {
    let rig = Rig::new();
    let node = rig.start();
    for (case, (line, words)) in broken_lines(&rig).into_iter().enumerate() {
        let counts = node.push(between_good_events(&rig, case, &line));
        assert_eq!(counts, json!({"accepted": 2, "duplicate": 0, "held": 1, "ignored": 0}), "{words}");
        let held = &node.get("/v1/held")["items"][case];
        assert!(held["detail"].as_str().unwrap().contains(words), "no {words:?} in {}", held["detail"]);
    }

    let (status, problem) = node.request("POST", "/v1/events", between_good_events(&rig, 5, &huge_line()));
    assert_eq!(status, 413, "{problem}");

    node.await_clean();
    assert_eq!(node.status()["states"]["buyable"], 10);
    node.stop(Signal::SIGTERM).exits(0);
}

#[test]
fn in_a_file_a_broken_event_is_held_and_its_neighbours_are_kept() {
    let rig = Rig::new();
    let cases = broken_lines(&rig).into_iter().chain([(huge_line(), "too_large")]);
    for (case, (line, words)) in cases.enumerate() {
        rig.ingest(between_good_events(&rig, case, &line))
            .exits(3)
            .prints("3 events: 2 accepted, 0 duplicate, 1 held")
            .complains("standard input, line 2: held as")
            .complains(words);
    }
    let status = rig.json(&["status"]);
    assert_eq!((&status["listings"], &status["held"]), (&json!(12), &json!(6)));
}

#[test]
fn control_characters_from_outside_never_reach_the_terminal() {
    const TEXT: &str = "A\x1b[2J\x07\r\u{9b}B";
    let rig = Rig::new();
    let issues = vec![Issue::error(TEXT, TEXT)];
    let events = rig.list(TEXT, Listing { buyable: false, issues, ..Listing::new(TEXT) });
    let stranger = events.replace(SELLER, json!(TEXT).to_string().trim_matches('"'));
    let node = rig.start();
    node.push(format!("{events}{stranger}"));
    node.await_clean();

    let mut outputs = vec![rig.ingest(TEXT).exits(3), rig.cli(&["listings", "show", "\x1b[2J"]).exits(1)];
    let last_held = node.status()["held"].to_string();
    let commands: [&[&str]; 7] = [
        &["listings", "list"],
        &["listings", "show", TEXT],
        &["listings", "refresh", TEXT],
        &["changes"],
        &["held", "list"],
        &["held", "show", "1"],
        &["held", "show", &last_held],
    ];
    outputs.extend(commands.map(|command| rig.cli(command).exits(0).prints("[2J")));
    outputs.push(node.stop(Signal::SIGTERM));
    for output in outputs {
        let all = output.stdout + &output.stderr;
        assert!(all.chars().all(|c| c == '\n' || !c.is_control()), "{all:?}");
    }
}

#[test]
fn no_secret_reaches_a_log_an_answer_or_the_database() {
    let rig = Rig::new();
    let queue = rig.sqs.create_queue("events");
    rig.configure(rig.config() + &queue_section(&queue.arn()));
    let node = Node::start(rig.command(&["run"]).env("TRUESHELF_LOG", "trace"));
    node.push(rig.list_healthy("MUG"));
    node.await_clean();

    let rotation =
        |secret| json!({"payload": {"newClientSecret": format!("amzn1.oa2-cs.v1.{secret}")}}).to_string();
    node.push(rotation("pushed"));
    queue.send(rotation("queued"));
    let mut outputs = vec![rig.ingest(rotation("ingested")).exits(3)];
    rig.amazon.revoke(SELLER);
    node.push(rig.list_healthy("JUG"));
    until("all three are held", || node.status()["held_reasons"]["secret"] == 3);
    outputs.push(rig.cli(&["reconcile"]).exits(1));
    for command in [&["status"][..], &["held", "list"], &["listings", "list"], &["changes"]] {
        outputs.push(rig.cli(&[command, &["--json"]].concat()).exits(0));
    }
    // Killed, so that the write-ahead log stays to be searched.
    outputs.push(node.stop(Signal::SIGKILL));

    let mut texts: Vec<_> = outputs.into_iter().map(|output| output.stdout + &output.stderr).collect();
    for file in ["shelf.db", "shelf.db-wal"] {
        texts.push(String::from_utf8_lossy(&std::fs::read(rig.path(file)).unwrap()).into_owned());
    }
    for secret in [CLIENT_SECRET, "oa2-cs.v1", "Atzr|", "Atzr%7C", "Atza|", TOKEN] {
        let leak = texts.iter().flat_map(|text| text.lines()).find(|line| line.contains(secret));
        assert!(leak.is_none(), "{secret} is in {leak:?}");
    }
}
