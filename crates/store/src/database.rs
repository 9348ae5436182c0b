use std::path::{Path, PathBuf};

use crate::Server;

/// Where the data lives.
#[derive(Debug, Clone, PartialEq)]
pub enum Database {
    /// A SQLite file, created if it is absent.
    Sqlite(PathBuf),
    /// A PostgreSQL database, which must exist.
    Postgres(Box<Server>),
}

impl Database {
    /// Reads a `postgres://` URL, or the path of a file from `folder`. The error never quotes `text`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        // Taken for a file's name, this would give each node a private database, named with the password.
        let is_meant_for_a_server = ["host=", "dbname=", "password=", "postgres:", "postgresql:"]
            .iter()
            .any(|mark| text.split_whitespace().any(|word| word.starts_with(mark)));
        match text.split_once("://") {
            None if !is_meant_for_a_server => Ok(Self::Sqlite(folder.join(text))),
            Some(("postgres" | "postgresql", _)) => {
                Server::parse(text, folder, |name| std::env::var(name).ok())
                    .map(|server| Self::Postgres(server.into()))
            }
            _ => Err("expected the path of a SQLite file, or a URL that starts with postgres://".to_owned()),
        }
    }
}
