//! Login with Amazon: trades a refresh token for an access token.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Request};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tokio::time::Instant;

use crate::refusal::RefusalCause;
use crate::transport::exchange;
use crate::{Application, SecretSource, Transport};

const TOKEN_ENDPOINT: &str = "https://api.amazon.com/auth/o2/token";

pub(crate) struct AccessToken {
    pub(crate) header: HeaderValue,
    pub(crate) renew_at: Instant,
}

/// On whose behalf a token is requested.
pub(crate) enum Grant<'a> {
    /// A seller's, by its refresh token.
    Seller(&'a SecretSource),
    /// The application's own, to manage its destinations.
    Notifications,
}

#[derive(Deserialize)]
struct Granted {
    access_token: SecretString,
    expires_in: u32,
}

#[derive(Deserialize)]
struct Denied {
    error: String,
}

/// Nothing of the answer's text goes into an error: it echoes the refresh token.
pub(crate) async fn log_in(
    transport: &dyn Transport,
    application: &Application,
    grant: Grant<'_>,
) -> Result<AccessToken, RefusalCause> {
    let read = |source: &SecretSource| source().map_err(RefusalCause::SecretUnreadable);
    let (grant_type, name, value) = match grant {
        Grant::Seller(refresh_token) => ("refresh_token", "refresh_token", read(refresh_token)?),
        Grant::Notifications => ("client_credentials", "scope", "sellingpartnerapi::notifications".into()),
    };
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("grant_type", grant_type)
        .append_pair(name, value.expose_secret())
        .append_pair("client_id", &application.client_id)
        .append_pair("client_secret", read(&application.client_secret)?.expose_secret())
        .finish();
    let request =
        Request::post(application.token_endpoint.as_ref().map_or(TOKEN_ENDPOINT, |url| url.as_str()))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded;charset=UTF-8");

    let asked_at = Instant::now();
    let response = exchange(transport, request, form.into()).await.map_err(RefusalCause::LoginFailed)?;
    if !response.status().is_success() {
        let error = serde_json::from_slice::<Denied>(response.body()).map(|denied| denied.error);
        return Err(match error.as_deref() {
            Ok("invalid_client") => RefusalCause::ClientInvalid,
            Ok("invalid_grant") => RefusalCause::RefreshTokenInvalid,
            Ok("unauthorized_client") => RefusalCause::RefreshTokenForeign,
            Ok("invalid_request") => RefusalCause::LoginMalformed,
            _ => RefusalCause::LoginFailed(format!("it answered {}", response.status())),
        });
    }

    let unreadable = || RefusalCause::LoginFailed("its answer can't be read".to_owned());
    let granted: Granted = serde_json::from_slice(response.body()).map_err(|_| unreadable())?;
    let mut header = HeaderValue::from_str(granted.access_token.expose_secret()).map_err(|_| unreadable())?;
    header.set_sensitive(true);
    Ok(AccessToken {
        header,
        renew_at: asked_at + Duration::from_secs(granted.expires_in.into()).mul_f64(0.9),
    })
}
