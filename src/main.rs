//! The `trueshelf` program.

mod commands;
mod config;
mod exit;
mod logging;
mod output;
mod service;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

fn main() -> ExitCode {
    let cli = commands::Cli::parse();
    logging::start(cli.log_format, cli.default_log());

    let result = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(cli.run());
        // A thread that is waiting on standard input would hold up a plain drop for ever.
        runtime.shutdown_timeout(Duration::from_secs(1));
        result
    });
    exit::code(result)
}
