//! `demo`: the real service, over real HTTP, against the simulator.

mod account;
mod check;
mod live;
mod play;
mod repricing;
mod staff;
mod warehouse;

use std::net::SocketAddr;

use anyhow::Result;
use clap::Args;

use crate::exit::Exit;
use crate::output::Output;

#[derive(Args)]
pub(super) struct Options {
    /// Keep running, and print a link to the console
    #[arg(long)]
    serve: bool,
    /// Where to serve it; port 0 picks a free one
    #[arg(long, default_value = "127.0.0.1:8420", requires = "serve")]
    listen: SocketAddr,
}

impl Options {
    pub(super) async fn run(self, output: Output) -> Result<Exit> {
        if self.serve { live::run(self.listen, output).await } else { play::run(output).await }
    }
}
