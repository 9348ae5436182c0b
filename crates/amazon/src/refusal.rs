//! Each way in which Amazon refuses credentials, with its fix.

use std::time::Duration;

use trueshelf_core::Refusal;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum RefusalCause {
    ClientInvalid,
    ClientSecretExpired,
    RefreshTokenInvalid,
    RefreshTokenForeign,
    LoginMalformed,
    AccessTokenRejected,
    AccessTokenMissing,
    Forbidden,
    SecretUnreadable(String),
    LoginFailed(String),
}

/// A 403 with no details can mean any of these, and Amazon doesn't say which. That one role allows every call
/// that trueshelf makes, the all-listings report included.
pub(crate) const FORBIDDEN_FIX: &str = "Check that the application has the Product Listing role and that the seller \
    authorised it after the role was added, and that the refresh token is this seller's, for this selling region";

impl RefusalCause {
    /// Whether it holds for every seller of the application.
    pub(crate) fn concerns_application(&self) -> bool {
        matches!(self, Self::ClientInvalid | Self::ClientSecretExpired)
    }

    /// `Forbidden` is only inferred from a few SKUs, and a good one may be waiting behind it.
    pub(crate) fn longest_probe_interval(&self) -> Duration {
        Duration::from_secs(if *self == Self::Forbidden { 5 } else { 30 })
    }

    pub(crate) fn explain(&self) -> Refusal {
        let (code, problem, fix) = match self {
            Self::ClientInvalid => (
                "client_invalid",
                "Login with Amazon refused the client id or secret (invalid_client)".to_owned(),
                "Copy `client_id` and `client_secret` again from the application's LWA credentials",
            ),
            Self::ClientSecretExpired => (
                "client_secret_expired",
                "The application's LWA client secret has expired".to_owned(),
                "Rotate it in Amazon's developer console and update `client_secret`; re-authorising doesn't help",
            ),
            Self::RefreshTokenInvalid => (
                "refresh_token_invalid",
                "Login with Amazon says that the refresh token is wrong or revoked (invalid_grant)"
                    .to_owned(),
                "Have the seller authorise the application again, and update `refresh_token`",
            ),
            Self::RefreshTokenForeign => (
                "refresh_token_foreign",
                "Login with Amazon won't let this client use the refresh token (unauthorized_client)"
                    .to_owned(),
                "Check that `refresh_token` was issued to the application that `client_id` belongs to",
            ),
            Self::LoginMalformed => (
                "login_malformed",
                "Login with Amazon calls the request malformed (invalid_request)".to_owned(),
                "Check that none of `client_id`, `client_secret` and `refresh_token` is empty or cut short",
            ),
            Self::AccessTokenRejected => (
                "access_token_rejected",
                "Amazon calls even a new access token expired, revoked or invalid".to_owned(),
                "Have the seller authorise the application again, and update `refresh_token`",
            ),
            Self::AccessTokenMissing => (
                "access_token_missing",
                "Amazon says that the access token is missing from our requests".to_owned(),
                "Check that no proxy on the way removes the x-amz-access-token header",
            ),
            Self::Forbidden => (
                "forbidden",
                "Amazon denies access to this seller's listings (403)".to_owned(),
                FORBIDDEN_FIX,
            ),
            Self::SecretUnreadable(cause) => (
                "secret_unreadable",
                format!("A credential can't be read: {cause}"),
                "Put it back; it is read again at each attempt",
            ),
            Self::LoginFailed(cause) => (
                "login_failed",
                format!("Login with Amazon gave no token: {cause}"),
                "If this lasts, check the network and `token_endpoint`",
            ),
        };
        Refusal { code: code.to_owned(), problem, fix: fix.to_owned() }
    }
}
