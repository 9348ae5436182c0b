//! Starting the programs in `benches/peers`.

use std::process::Command;

use crate::postgres::{psql, succeed};
use crate::rig::Rig;

/// One of them, with the rig's folder and its dummy AWS.
pub(crate) fn command(rig: &Rig, script: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(if script.ends_with(".py") { "python3" } else { "node" });
    command.arg(format!("{}/benches/peers/{script}", env!("CARGO_MANIFEST_DIR"))).args(arguments);
    let ours = rig.command(&[]);
    command.envs(ours.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(rig.path(""));
    command
}

/// Runs one that prints its rate.
pub(crate) fn rate(rig: &Rig, script: &str, arguments: &[&str]) -> f64 {
    succeed(&mut command(rig, script, arguments)).trim().parse().unwrap()
}

/// A whole database for one contender, made just after a checkpoint so that it pays for no other's writes.
pub(crate) struct Scratch {
    server: String,
    pub(crate) url: String,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        let server =
            std::env::var("TRUESHELF_TEST_POSTGRES").expect("scripts/bench starts a server and sets this");
        let mut url = url::Url::parse(&server).unwrap();
        url.set_path("trueshelf_bench");
        for statement in ["CREATE DATABASE trueshelf_bench", "CHECKPOINT"] {
            succeed(&mut psql(&server, statement));
        }
        Self { server, url: url.into() }
    }

    pub(crate) fn events(&self) -> usize {
        succeed(&mut psql(&self.url, "SELECT count(*) FROM inbox")).trim().parse().unwrap()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        succeed(&mut psql(&self.server, "DROP DATABASE trueshelf_bench WITH (FORCE)"));
    }
}
