use nix::sys::signal::Signal;
use trueshelf_sim::Listing;

use super::{copied, skus};
use crate::rig::Rig;

#[test]
fn after_a_restore_all_is_read_again_and_an_old_cursor_gets_410_however_the_feed_grows() {
    let rig = copied(&["MUG"]);
    let node = rig.start();
    node.await_ownership();
    let cursor = |node: &crate::rig::Node| {
        format!("/v1/changes?after={}", node.get("/v1/changes")["next"].as_str().unwrap())
    };
    let before_backup = cursor(&node);
    rig.run("backup monday.db").exits(0).prints("Backed up to monday.db");
    node.push(rig.list_healthy("CUP") + &rig.list("MUG", Listing { buyable: false, ..Listing::default() }));
    node.await_clean();
    let (after_backup, length) = (cursor(&node), node.get("/v1/changes")["items"].as_array().unwrap().len());

    rig.run("restore monday.db").exits(1).complains("a node is live");
    node.stop(Signal::SIGTERM).exits(0);
    let restored = rig.json(&["restore", "monday.db"]);
    assert!(rig.path(restored["previous_database"].as_str().unwrap()).exists());
    assert_eq!((skus(&rig), &rig.json(&["status"])["dirty"]), (vec!["MUG".to_owned()], &1.into()));

    let node = rig.start();
    let assert_gone =
        || [&before_backup, &after_backup].map(|old| assert_eq!(node.request("GET", old, "").0, 410));
    assert_gone();
    node.push(["CUP", "JUG", "PAN", "POT"].map(|sku| rig.list_healthy(&format!("{sku}-2"))).concat());
    rig.run("sweep").exits(0);
    assert!(node.get("/v1/changes")["items"].as_array().unwrap().len() > length);
    assert_gone();
    node.get(&cursor(&node));
    rig.assert_copy_equals_amazon();
    rig.run("verify").exits(0).prints("The database is sound.");
}

#[test]
fn a_backup_replaces_a_file_only_when_told_to_and_never_the_database() {
    let rig = copied(&["MUG"]);
    let _node = rig.start();
    rig.write("notes.txt", "mine");
    rig.run("backup notes.txt").exits(2).complains("--force");
    assert_eq!(rig.read("notes.txt"), "mine");
    for name in ["shelf.db", "shelf.db-wal"] {
        rig.cli(&["backup", name, "--force"]).exits(2).complains("the database itself");
    }
    let bytes = rig.json(&["backup", "notes.txt", "--force"])["bytes"].clone();
    assert_eq!(bytes, rig.path("notes.txt").metadata().unwrap().len());
}

#[test]
fn damage_fails_verify_and_is_never_restored_over_a_sound_database() {
    let rig = copied(&["MUG"]);
    rig.run("backup whole.db").exits(0);
    let mut damaged = std::fs::read(rig.path("whole.db")).unwrap();
    let half = damaged.len() / 2;
    damaged[half..].fill(0x55);
    rig.write("damaged.db", &damaged);
    rig.write("notes.txt", "mine");

    rig.run("restore absent.db").exits(2).complains("can't read absent.db");
    rig.run("restore notes.txt").exits(1).complains("not a trueshelf database");
    rig.run("restore damaged.db").exits(1);
    assert_eq!(rig.json(&["status"])["freshness"]["clean"], 1);

    rig.edit("shelf.db", "damaged.db");
    rig.run("verify").exits(1).never_says("is sound");
    rig.run("restore whole.db").exits(0).prints("1 listing will be read again");
    rig.run("verify").exits(0);
}

#[test]
fn a_database_that_is_not_there_is_not_called_sound_or_restored() {
    let rig = Rig::new();
    for command in ["verify", "restore --mark", "backup monday.db"] {
        rig.run(command).exits(1).complains("there is no database at");
    }
    rig.write("shelf.db", "");
    for command in ["verify", "restore --mark"] {
        rig.run(command).exits(1).complains("none of trueshelf's tables");
    }
}
