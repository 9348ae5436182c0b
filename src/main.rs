//! The `trueshelf` program.

mod commands;
mod config;
mod exit;
mod output;
mod service;

use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use tracing::Level;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

fn main() -> ExitCode {
    let cli = commands::Cli::parse();
    tracing_subscriber::fmt()
        .with_env_filter(
            EnvFilter::try_from_env("TRUESHELF_LOG").unwrap_or_else(|_| cli.default_log().into()),
        )
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        // It would report a closed standard error to standard error, and panic.
        .log_internal_errors(false)
        .finish()
        // At this level the AWS SDK logs each message whole, and one may carry a secret.
        .with(filter_fn(|log| *log.level() != Level::TRACE || !log.target().starts_with("aws_")))
        .init();

    let result = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(cli.run());
        // A thread that is waiting on standard input would hold up a plain drop for ever.
        runtime.shutdown_timeout(Duration::from_secs(1));
        result
    });
    exit::code(result)
}
