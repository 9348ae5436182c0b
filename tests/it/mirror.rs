//! The example that keeps another database in step.

use std::process::Command;

use trueshelf_sim::Listing;

use crate::rig::{Process, Rig, TOKEN, until};

#[test]
fn the_mirror_copies_follows_and_starts_again_after_a_restore() {
    let rig = Rig::new();
    let mirror = |url: &str| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mirror.py");
        let mut command = Command::new("python3");
        command
            .args([script, url])
            .arg(rig.path("mirror.db"))
            .env("TRUESHELF_TOKEN", TOKEN)
            .env("no_proxy", "*");
        Process::spawn(&mut command)
    };
    let await_titles = |expected: &str| {
        until(&format!("the mirror has {expected}"), || {
            let sql = "SELECT count(*) || ' ' || group_concat(DISTINCT title) FROM (SELECT title FROM listings ORDER BY 1)";
            let found =
                rusqlite::Connection::open(rig.path("mirror.db"))
                    .unwrap()
                    .query_row(sql, [], |row| row.get::<_, String>(0));
            found.as_deref() == Ok(expected)
        });
    };
    let node = rig.start();
    node.push((0..105).map(|sku| rig.list(&format!("SKU-{sku}"), Listing::new("Mug"))).collect::<String>());
    node.await_clean();
    rig.run("backup before.db").exits(0);
    let following = mirror(&node.url);
    await_titles("105 Mug");
    node.push(rig.list("NEW", Listing::new("Cup")));
    await_titles("106 Cup,Mug");

    drop(following);
    node.stop(nix::sys::signal::Signal::SIGTERM).exits(0);
    rig.run("restore before.db").exits(0);
    let node = rig.start();
    let _following = mirror(&node.url);
    await_titles("105 Mug");
}
