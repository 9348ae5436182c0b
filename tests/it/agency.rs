//! `docs/agency.md`, followed word for word.

use nix::sys::signal::Signal;
use trueshelf_sim::{self as sim, Listing, US};

use crate::cluster::postgres::Schema;
use crate::rig::{Node, Process, Rig, SELLER, lines, timeless};
use crate::sellers::{ADDED, add, with_key};

const GUIDE: &str = include_str!("../../docs/agency.md");
const ACME: &str = "A2ACME";
const KEY: (&str, &str) =
    ("TRUESHELF_KEY", "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f");

/// Each command, and what it prints where the guide shows that.
fn steps() -> Vec<(&'static str, Option<&'static str>)> {
    let mut steps = Vec::new();
    for (language, block) in GUIDE.split("```").filter_map(|part| part.split_once('\n')) {
        let with_output = |step: &'static str| step.split_once('\n').unwrap_or((step, ""));
        match language {
            "sh" => steps.extend(block.lines().map(|line| (line, None))),
            "console" => steps.extend(block[2..].split("\n$ ").map(with_output).map(|it| (it.0, Some(it.1)))),
            _ => {}
        }
    }
    steps
}

fn follow_the_guide(rig: &Rig) {
    let key_setting = GUIDE.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    rig.configure(key_setting.to_owned() + &rig.config());
    rig.amazon.add_seller(ACME);
    rig.amazon.put(ACME, US, "ACME-ANVIL", Listing::default());
    rig.amazon.put(ACME, US, "ACME-ROCKET", Listing { buyable: false, ..Listing::default() });
    rig.write("acme.refresh", sim::refresh_token(ACME));
    let node = Node::start(rig.command(&["run"]).envs([KEY]));
    node.push(rig.list_healthy("BIRCH-BROOM"));
    node.await_clean();
    let run = |line: &str| {
        let line = line.replace("http://127.0.0.1:8420", &node.url);
        Process::spawn(rig.shell(&line).envs([KEY])).wait().exits(0).never_says("BIRCH-BROOM")
    };
    run("trueshelf clients add birch --sellers A1EXAMPLESELLER");

    let mut showed_a_listing = Vec::new();
    for (line, shown) in steps() {
        let ended = run(line);
        let printed = ended.stdout + &ended.stderr;
        showed_a_listing.extend(printed.contains("ACME-ROCKET").then_some(line));
        if let Some(shown) = shown {
            assert_eq!(timeless(&printed), timeless(shown), "{line}");
        }
    }
    assert_eq!(
        showed_a_listing.len(),
        3,
        "the token's list, the problems and the report: {showed_a_listing:?}"
    );
    let export = rig.read("acme-listings.csv");
    assert!(export.contains("ACME-ANVIL") && !export.contains("BIRCH-BROOM"), "{export}");

    let late = lines(rig.amazon.put(ACME, US, "ACME-MAGNET", Listing::default()));
    assert_eq!(node.push(late)["ignored"], 1);
    let status = node.status();
    assert_eq!([&status["listings"], &status["held"]], [1, 0]);
    node.stop(Signal::SIGTERM).exits(0).never_says(rig.read("acme.token").trim());
}

#[test]
fn the_agency_guide_takes_a_client_from_its_first_day_to_its_erasure() {
    follow_the_guide(&Rig::new());
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn the_agency_guide_holds_on_postgresql_too() {
    let schema = Schema::new();
    follow_the_guide(&Rig::on(&schema.url, Default::default()));
}

#[test]
fn commands_that_read_from_amazon_themselves_keep_to_a_client() {
    let rig = with_key(Rig::new());
    add(&rig).exits(0);
    rig.amazon.put(ADDED, US, "CUP", Listing::default());
    rig.list_healthy("MUG");
    rig.run(&format!("clients add acme --sellers {ADDED}")).exits(0);
    rig.run("clients add empty").exits(0);

    rig.run("sweep --client empty").exits(2).complains("has no seller");
    rig.run(&format!("sweep --client acme --seller {SELLER}")).exits(2).complains("doesn't have");
    rig.run("sweep --client acme").exits(0).prints("1 listing read");
    rig.run("listings refresh CUP --wait --client acme").exits(0);
    rig.run(&format!("listings refresh MUG --wait --client acme --seller {SELLER} --marketplace US"))
        .exits(2);
    rig.write("stock.csv", "sku,quantity\nCUP,10\n");
    rig.run("writes check stock.csv --wait --deadline 2s --client acme").exits(0).prints("1 live");
    assert!(rig.amazon.requests().iter().all(|request| request.seller != SELLER));
}
