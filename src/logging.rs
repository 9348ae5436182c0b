//! The log, on standard error.

use std::io::{self, IsTerminal};

use tracing::Level;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

/// `default_filter` holds unless `TRUESHELF_LOG` is set.
pub(crate) fn start(format: Format, default_filter: &str) {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        // It would report a closed standard error to standard error, and panic.
        .log_internal_errors(false);
    let lines = match format {
        Format::Text => lines.with_ansi(io::stderr().is_terminal()).boxed(),
        Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry()
        .with(lines)
        .with(EnvFilter::try_from_env("TRUESHELF_LOG").unwrap_or_else(|_| default_filter.into()))
        // At this level the AWS SDK logs each message whole, and one may carry a secret.
        .with(filter_fn(|log| *log.level() != Level::TRACE || !log.target().starts_with("aws_")))
        .init();
}
