use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use trueshelf_sim::{CLIENT_ID, CLIENT_SECRET, DE, Listing, refresh_token};

use crate::rig::{Ended, Node, Process, Rig, SELLER, until};

fn unconfigured() -> Rig {
    let rig = Rig::new();
    std::fs::remove_file(rig.path("trueshelf.toml")).unwrap();
    rig
}

fn init(rig: &Rig, more: &str) -> Ended {
    rig.run(&format!("init --endpoint {} --seller {SELLER} --client-id {CLIENT_ID} {more}", rig.endpoint))
}

fn with_secrets(rig: &Rig, command: &str, token_variables: &[&str]) -> Command {
    let mut command = rig.command(&[command]);
    command.env("LWA_CLIENT_SECRET", CLIENT_SECRET);
    command.envs(token_variables.iter().map(|name| (name, refresh_token(SELLER))));
    command
}

#[test]
fn init_doctor_and_run_give_a_full_copy_of_two_regions_on_sweeps_alone() {
    let rig = unconfigured();
    for number in 0..25 {
        rig.list_healthy(&format!("MUG/{number}"));
    }
    rig.amazon.put(SELLER, DE, "Tasse ü", Listing::default());
    let variables = ["LWA_REFRESH_TOKEN_NA", "LWA_REFRESH_TOKEN_EU"];
    init(&rig, "--marketplaces us,DE").exits(0).prints(variables[0]).prints(variables[1]).never_says("setup");

    let (config, token) = (rig.read("trueshelf.toml"), rig.read("trueshelf.token"));
    assert!(![token.trim(), CLIENT_SECRET, "Atzr"].iter().any(|secret| config.contains(secret)), "{config}");
    assert!(!config.contains("[[queues]]"));
    assert_eq!(rig.path("trueshelf.token").metadata().unwrap().permissions().mode() & 0o077, 0);

    rig.run("doctor").exits(1).prints("LWA_CLIENT_SECRET is not set").prints("3 checks FAILED");
    let doctor = Process::spawn(&mut with_secrets(&rig, "doctor", &variables)).wait();
    doctor.exits(0).prints("25 listings in US").prints("1 listing in DE").prints("Every link holds.");
    assert!(!rig.path("trueshelf.db").exists(), "doctor changed something");

    rig.edit("127.0.0.1:8420", "127.0.0.1:0");
    let mut node = Node::start(&mut with_secrets(&rig, "run", &variables));
    node.token = token.trim().to_owned().leak();
    until("every listing is read", || node.status()["freshness"]["clean"] == 26);
    rig.assert_copy_equals_amazon();
    rig.run("status").exits(0).prints("Alerts none").prints("26 buyable");
}

#[test]
fn init_overwrites_nothing_and_its_next_steps_name_the_file() {
    let rig = unconfigured();
    rig.write("etc/trueshelf.token", "in use");
    let first = init(&rig, "--marketplaces US --config etc/shelf.toml");
    first.exits(0).prints("etc/trueshelf.token").prints("trueshelf --config etc/shelf.toml doctor");
    let written = rig.read("etc/shelf.toml");

    init(&rig, "--marketplaces CA --config etc/shelf.toml").exits(2).complains("exists already");
    assert_eq!((rig.read("etc/shelf.toml"), rig.read("etc/trueshelf.token")), (written, "in use".to_owned()));

    rig.run("init --no-amazon --config new/folder/bins.toml").exits(0);
    rig.run("doctor --config new/folder/bins.toml").exits(0).prints("Every link holds.");
}

#[test]
fn init_explains_a_wrong_answer_repeats_no_secret_and_writes_nothing() {
    let rig = unconfigured();
    let account = "--marketplaces US --aws-account-id 111122223333";
    for (more, words) in [
        ("--json".to_owned(), "give --marketplaces"),
        ("--marketplaces USA".to_owned(), "is no marketplace"),
        ("--marketplaces US,US".to_owned(), "twice"),
        (format!("--marketplaces {CLIENT_SECRET}"), "is a secret"),
        (format!("{account} --application-id {CLIENT_SECRET}"), "is a secret"),
        (format!("{account} --application-id {CLIENT_ID}"), "is the client id"),
        (format!("{account} --application-id="), "also need --application-id"),
        ("--marketplaces US --aws-account-id 1111 --application-id a".to_owned(), "12 digits"),
        ("--marketplaces US --catalog-queue products.fifo".to_owned(), "ARN"),
    ] {
        init(&rig, &more).exits(2).complains(words).never_says(CLIENT_SECRET);
    }
    assert_eq!(std::fs::read_dir(rig.path("")).unwrap().count(), 0);
}
