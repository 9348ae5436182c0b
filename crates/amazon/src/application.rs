//! The user's SP-API application: its credentials, and the hosts that it calls.

use std::sync::Arc;

use secrecy::SecretString;
use trueshelf_core::Region;
use url::Url;

/// Gives a secret's present value. It is asked at each login, so a rotated file needs no restart.
pub type SecretSource = Arc<dyn Fn() -> Result<SecretString, String> + Send + Sync>;

#[derive(Clone)]
pub struct Application {
    pub client_id: String,
    pub client_secret: SecretSource,
    /// Replaces the regional hosts.
    pub endpoint: Option<Url>,
    /// Replaces Login with Amazon.
    pub token_endpoint: Option<Url>,
    /// The part of each seller's quota to use.
    pub quota_share: f64,
}

impl Application {
    pub(crate) fn host(&self, region: Region) -> &str {
        match (&self.endpoint, region) {
            (Some(endpoint), _) => endpoint.as_str().trim_end_matches('/'),
            (None, Region::Na) => "https://sellingpartnerapi-na.amazon.com",
            (None, Region::Eu) => "https://sellingpartnerapi-eu.amazon.com",
            (None, Region::Fe) => "https://sellingpartnerapi-fe.amazon.com",
        }
    }
}
