//! What goes wrong around a service during a soak.

use std::io::Write;
use std::net::TcpStream;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal;
use trueshelf_sim::{Effect, Fault, SqsAction, SqsEffect};

use super::Site;
use crate::rig::{Node, SELLER, TOKEN};

/// Long enough for a push to get its 503.
const A_WHILE: Duration = Duration::from_secs(5);
/// A lease lasts 10 s.
const PAST_THE_LEASE: Duration = Duration::from_secs(11);

/// Each is over when it returns, but for calls that it left hanging.
pub(super) const TROUBLES: [fn(&Site, &mut Node); 10] = [
    amazon_fails,
    |site, _| site.database.lock_for(A_WHILE),
    sqs_fails,
    clients_walk_away,
    |site, _| site.database.upset_for(A_WHILE),
    nothing_answers,
    junk_arrives,
    service_freezes,
    consent_is_withdrawn,
    |_, node| node.process.signal(Signal::SIGHUP),
];

fn for_a_while(site: &Site) {
    sleep(A_WHILE);
    site.rig.amazon.clear_faults();
    site.queues().iter().for_each(|queue| queue.clear_faults());
}

fn amazon_fails(site: &Site, _: &mut Node) {
    let garbled = Effect::Reply { status: 200, body: "<html>".to_owned() };
    for effect in [Effect::ServerError, Effect::Throttle, Effect::CutOff, garbled] {
        site.rig.amazon.fault(Fault::new(effect).on_any_operation().chance(0.2));
    }
    site.rig.amazon.expire_tokens();
    for_a_while(site);
}

fn sqs_fails(site: &Site, _: &mut Node) {
    for queue in site.queues() {
        let error = SqsEffect::Error { status: 500, code: "InternalError".to_owned() };
        queue.fault(SqsAction::Receive, error, Some(5));
        queue.fault(SqsAction::Delete, SqsEffect::FailEntries { sender_fault: false }, Some(10));
    }
    for_a_while(site);
}

fn nothing_answers(site: &Site, _: &mut Node) {
    site.rig.amazon.fault(Fault::new(Effect::Hang).times(3));
    for queue in site.queues() {
        queue.fault(SqsAction::Receive, SqsEffect::Hang, Some(1));
        queue.fault(SqsAction::Delete, SqsEffect::Hang, Some(1));
    }
    for_a_while(site);
}

/// Before a request, in its head, and in its body.
fn clients_walk_away(_: &Site, node: &mut Node) {
    let url = node.process.await_log("listening on ");
    let request = format!(
        "POST /v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: 9999\r\n\r\n{{"
    );
    let start = |length: usize| {
        let mut client = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
        client.write_all(&request.as_bytes()[..length]).unwrap();
        client
    };
    let _clients: Vec<_> = [0, 30, request.len()].repeat(10).into_iter().map(start).collect();
    sleep(Duration::from_secs(1));
}

/// Always the same, since held messages are kept until someone resolves them.
fn junk_arrives(site: &Site, node: &mut Node) {
    site.notifications.send("not JSON");
    let (status, _) =
        node.request("POST", "/v1/events", format!("{{\"cut\n{{\"a\":\"{}\"}}", "x".repeat(2 << 20)));
    assert!(matches!(status, 200 | 503), "{status}");
}

fn service_freezes(_: &Site, node: &mut Node) {
    node.process.signal(Signal::SIGSTOP);
    sleep(PAST_THE_LEASE);
    node.process.signal(Signal::SIGCONT);
}

fn consent_is_withdrawn(site: &Site, _: &mut Node) {
    site.rig.amazon.revoke(SELLER);
    sleep(A_WHILE);
    site.rig.amazon.restore(SELLER);
}
