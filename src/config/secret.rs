use std::path::{Path, PathBuf};
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use trueshelf_amazon::SecretSource;

/// A secret, or where to find one.
#[derive(Deserialize, Clone)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = r#"expected a string, { env = "NAME" } or { file = "path" }"#)]
pub(super) enum Secret {
    Literal(SecretString),
    Env { env: String },
    File { file: PathBuf },
}

impl Secret {
    /// The present value, less the line break that editors and `echo` leave after it.
    pub(super) fn reveal(&self, folder: &Path) -> Result<SecretString, String> {
        let (place, value) = match self {
            Self::Literal(value) => ("it".to_owned(), Ok(value.expose_secret().to_owned())),
            // Most likely the secret itself, put where its name should be.
            Self::Env { env } if !is_variable_name(env) && std::env::var_os(env).is_none() => {
                return Err("`env` must be the name of an environment variable that is set".to_owned());
            }
            // The error for a value that isn't Unicode would quote it.
            Self::Env { env } => (
                format!("the environment variable {env}"),
                std::env::var(env).map_err(|_| "is not set".to_owned()),
            ),
            Self::File { file } => {
                let value = std::fs::read_to_string(folder.join(file));
                (
                    format!("the file {}", file.display()),
                    value.map_err(|error| format!("can't be read: {error}")),
                )
            }
        };
        match value.as_deref().map(|value| value.trim_start_matches('\u{FEFF}').trim()) {
            Ok("") => Err(format!("{place} is empty")),
            Ok(value) => Ok(value.into()),
            Err(problem) => Err(format!("{place} {problem}")),
        }
    }

    pub(super) fn source(&self, folder: &Path) -> SecretSource {
        let secret = self.clone();
        let folder = folder.to_owned();
        Arc::new(move || secret.reveal(&folder))
    }
}

fn is_variable_name(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}
