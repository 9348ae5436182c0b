//! The log, completions, and the demo that stays up.

use nix::sys::signal::Signal;
use serde_json::Value;
use trueshelf_sim::{Effect, Fault};

use crate::rig::{Process, Rig, client, runtime, until};

#[test]
fn a_json_log_is_an_object_on_each_line_with_amazons_request_id() {
    let rig = Rig::new();
    rig.amazon.fault(Fault::new(Effect::ServerError).times(1));
    rig.ingest(rig.list_healthy("MUG")).exits(0);
    let mut service = Process::spawn(rig.command(&["run"]).env("TRUESHELF_LOG_FORMAT", "json"));
    service.await_log("a call to Amazon failed");

    let log = service.stop(Signal::SIGTERM).exits(0).stderr;
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines
            .iter()
            .all(|line| ["timestamp", "level", "message"].iter().all(|field| line[field].is_string()))
    );
    let failure = lines.iter().find(|line| line["status"] == 500).unwrap();
    assert!(failure["amazon_request_id"].as_str().is_some_and(|id| !id.is_empty()), "{failure}");
}

#[test]
fn completions_know_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        Rig::new().cli(&["completions", shell]).exits(0).prints("destinations").prints("dry-run");
    }
}

#[test]
fn the_demos_link_signs_in() {
    let demo = Process::spawn(&mut Rig::new().command(&["demo", "--serve", "--listen", "127.0.0.1:0"]));
    until("the link is printed", || demo.stdout().contains("Ctrl-C"));
    let link =
        demo.stdout().split_whitespace().find(|word| word.contains("/sign-in?pass=")).unwrap().to_owned();
    let (address, pass) = link.split_once("/sign-in?pass=").unwrap();

    let request = client().get(address).header("cookie", format!("trueshelf_pass={pass}"));
    let page = runtime().block_on(async { request.send().await.unwrap().text().await.unwrap() });
    assert!(page.contains("Time to catch up"), "{page}");
    demo.stop(Signal::SIGINT).exits(0);
}
