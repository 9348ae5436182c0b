//! An owner that dies or freezes.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use trueshelf_sim::{Listing, Operation};

use super::postgres::Schema;
use super::{await_spread, each_owns, id_in, list, rig_with, start_together, stock};
use crate::rig::{Node, Rig, until, within};

const TAKEOVER: Duration = Duration::from_secs(15);

fn owner_and_standby(rig: &Rig) -> (Node, Node) {
    let owner = rig.start();
    owner.await_ownership();
    let standby = rig.start();
    until("the standby has joined", || id_in(&owner.status(), &standby).is_some());
    (owner, standby)
}

/// Waits until every thread has stopped: on a busy machine, some run on after the signal is sent.
fn freeze(node: &mut Node) {
    node.process.signal(Signal::SIGSTOP);
    let pid = Pid::from_raw(node.process.id().try_into().unwrap());
    assert_eq!(waitpid(pid, Some(WaitPidFlag::WUNTRACED)), Ok(WaitStatus::Stopped(pid, Signal::SIGSTOP)));
}

fn titles_in_feed(node: &Node) -> Vec<String> {
    let title = |change: &serde_json::Value| change["data"]["after"]["title"].as_str().unwrap().to_owned();
    let mut titles: Vec<_> =
        list(&node.get("/v1/changes?type=listing.*")["items"]).iter().map(title).collect();
    titles.dedup();
    titles
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn a_killed_owners_sellers_are_read_by_another_node_within_15_seconds() {
    let schema = Schema::new();
    let (rig, sellers) = rig_with(&schema.url, 4);
    let nodes = start_together::<2>(&rig);
    await_spread(2, &nodes);
    let [victim, survivor] = nodes;

    let killed = Instant::now();
    victim.stop(Signal::SIGKILL);
    survivor.push(stock(&rig, &sellers, "MUG", 1));
    within(TAKEOVER.saturating_sub(killed.elapsed()), "all are read", || survivor.status()["dirty"] == 0);
    println!("read {:?} after the kill", killed.elapsed());

    assert!(each_owns(4, [&survivor]));
    assert_eq!(list(&survivor.status()["nodes"]).len(), 1);
    rig.assert_copy_equals_amazon();
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn guarantee_05_the_answer_of_an_owner_frozen_in_mid_read_is_refused() {
    let schema = Schema::new();
    let (rig, _) = rig_with(&schema.url, 1);
    let (mut owner, standby) = owner_and_standby(&rig);
    let stale = rig.amazon.hold_next(Operation::Get);
    standby.push(rig.list("MUG", Listing::new("Old mug")));
    until("the owner's read is in flight", || rig.reads() == 1);
    freeze(&mut owner);
    stale.release();

    // With no new event and no later read saved, only the fence stands in the old answer's way.
    rig.list("MUG", Listing::new("New mug"));
    let fresh = rig.amazon.hold_next(Operation::Get);
    within(TAKEOVER, "the standby's read is in flight", || rig.reads() == 2);
    owner.process.signal(Signal::SIGCONT);
    until("the old owner is back", || id_in(&standby.status(), &owner).is_some());
    assert!(each_owns(1, [&standby]));
    owner.stop(Signal::SIGTERM).exits(0).never_says("can't read").never_says("saving the reads");
    assert_eq!(standby.get("/v1/listings")["items"][0]["state"], "unknown");

    fresh.release();
    standby.await_clean();
    assert_eq!(titles_in_feed(&standby), ["New mug"]);
    rig.assert_copy_equals_amazon();
}

#[test]
#[ignore = "needs PostgreSQL: run scripts/test"]
fn an_owner_frozen_in_mid_transaction_holds_up_neither_the_takeover_nor_the_feed() {
    let schema = Schema::new();
    let (rig, _) = rig_with(&schema.url, 1);
    let (mut owner, standby) = owner_and_standby(&rig);
    // A save that reaches this trigger has locked its lease and its listing. It can't be caught with the feed's lock,
    // which it asks for together with its commit.
    schema.sql(
        "CREATE TABLE go_on ();
         CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             WHILE NOT EXISTS (SELECT FROM go_on) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NEW;
         END $$;
         CREATE TRIGGER pause BEFORE INSERT ON snapshots FOR EACH ROW EXECUTE FUNCTION pause()",
    );
    let is_saving = |how: &str| {
        let holders = "SELECT count(*) FROM pg_stat_activity JOIN pg_locks USING (pid)
                       WHERE relation = 'snapshots'::regclass AND mode = 'RowExclusiveLock'";
        schema.sql(&format!("{holders} AND {how}")) == "1"
    };
    standby.push(rig.list("MUG", Listing::new("Old mug")));
    until("the owner is saving", || is_saving("wait_event = 'PgSleep'"));
    freeze(&mut owner);
    let frozen = Instant::now();
    schema.sql("INSERT INTO go_on DEFAULT VALUES");
    until("the server waits for the frozen owner", || is_saving("state = 'idle in transaction'"));

    let event = rig.list("MUG", Listing { buyable: false, ..Listing::new("New mug") });
    until("an event for the locked listing is stored", || {
        standby.request("POST", "/v1/events", event.clone()).0 == 200
    });
    println!("stored {:?} after the freeze", frozen.elapsed());
    within(TAKEOVER.saturating_sub(frozen.elapsed()), "the feed moves", || {
        !titles_in_feed(&standby).is_empty()
    });
    println!("read {:?} after the freeze", frozen.elapsed());

    owner.process.signal(Signal::SIGCONT);
    owner.process.await_log("saving the reads");
    until("the old owner is ready again", || owner.request("GET", "/readyz", "").0 == 200);
    assert_eq!(titles_in_feed(&owner), ["New mug"]);
    rig.assert_copy_equals_amazon();
}
