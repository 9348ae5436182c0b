use nix::sys::signal::Signal;
use trueshelf_sim::refresh_token;

use super::{ADDED, KEY, add, add_by_route, event, files_with, shown, with_key};
use crate::rig::{Node, Rig, until};

const NEW_KEY: &str = "fedcba9876543210-the-next-key-of-the-tests";

#[test]
fn no_refresh_token_token_secret_or_key_is_in_the_database_a_backup_a_log_or_an_answer() {
    let rig = with_key(Rig::new());
    let node = Node::start(rig.command(&["run"]).env("TRUESHELF_LOG", "trace"));
    let mut said = vec![add_by_route(&node, ADDED).1, add_by_route(&node, "A3UNKNOWN").1];
    assert!(said[0]["stored"] == true && said[1]["status"] == 409, "{said:?}");
    let made = rig.json(&["tokens", "create", "acme", "--role", "read"]);
    let secret = made["secret"].as_str().unwrap();
    node.push(event(&rig, "CUP"));
    node.await_clean();
    rig.amazon.revoke(ADDED);
    node.push(event(&rig, "PLATE"));
    node.await_alert();
    said.extend(["/v1/status", "/v1/changes", "/v1/audit", "/v1/tokens"].map(|target| node.get(target)));
    rig.run("backup backup.db").exits(0);
    assert!(files_with(&rig, ADDED).contains(&"backup.db"));

    let secrets = [&refresh_token(ADDED), &refresh_token("A3UNKNOWN"), "simulated-A", "Atza|", secret, KEY];
    for secret in secrets {
        assert_eq!(files_with(&rig, secret), [""; 0], "{secret}");
        assert!(said.iter().all(|answer| !answer.to_string().contains(secret)), "{secret}");
    }
    let log = node.stop(Signal::SIGTERM).exits(0).complains("DEBUG");
    secrets.into_iter().fold(log, |log, secret| log.never_says(secret));
}

#[test]
fn a_wrong_key_gives_a_clear_error_and_loses_nothing() {
    let rig = with_key(Rig::new());
    add(&rig).exits(0);
    rig.write("key", NEW_KEY);
    let fault = "`secret_key` is not the key";
    let mut node = rig.start();
    assert_eq!(node.push(event(&rig, "CUP"))["accepted"], 1);
    node.await_alert();
    assert!(node.status()["alerts"][0]["problem"].as_str().unwrap().contains(fault));
    assert!(node.process.stderr().contains(fault));
    rig.run("doctor").exits(1).prints("can't be decrypted with `secret_key`");
    rig.run("sellers rotate-key").exits(1).complains(fault);
    rig.run("sellers add A3NEXT --marketplaces US --token-file token").exits(1).complains(fault);
    node.push(rig.list_healthy("MUG"));
    until("the other seller is read", || node.status()["dirty"] == 1);

    rig.write("key", KEY);
    node.process.signal(Signal::SIGHUP);
    node.await_clean();
    rig.assert_copy_equals_amazon();
}

#[test]
fn the_key_can_be_rotated_and_only_adding_or_reading_needs_it() {
    let rig = with_key(Rig::new());
    add(&rig).exits(0);
    rig.write("key", NEW_KEY);
    rig.edit("secret_key =", &format!("old_secret_keys = [\"{KEY}\"]\nsecret_key ="));
    rig.run("sellers rotate-key").exits(0).prints("1 refresh token");
    rig.edit(KEY, "");
    rig.ingest(event(&rig, "CUP")).exits(0);
    rig.run("reconcile").exits(0);
    rig.assert_copy_equals_amazon();

    rig.edit("secret_key = { file = \"key\" }", "");
    assert_eq!(shown(&rig)["listings"], 1);
    rig.run(&format!("sellers remove {ADDED} --yes")).exits(0);
    add(&rig).exits(1).complains("has no `secret_key`");
}
