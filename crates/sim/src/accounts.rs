//! The one application and the one AWS account that the simulator knows.

/// The application that notifications are addressed to.
pub const APPLICATION_ID: &str = "amzn1.sp.solution.00000000-0000-4000-8000-000000000001";
/// The application's Login with Amazon client.
pub const CLIENT_ID: &str = "amzn1.application-oa2-client.simulated";
/// The client's secret, until [`Amazon::rotate_secret`](crate::Amazon::rotate_secret) replaces it.
pub const CLIENT_SECRET: &str = "amzn1.oa2-cs.v1.simulated";
/// The account that owns the event bus and the queues.
pub const AWS_ACCOUNT_ID: &str = "111122223333";

pub(crate) const AWS_REGION: &str = "us-east-1";

const REFRESH_TOKEN_PREFIX: &str = "Atzr|simulated-";

/// The refresh token of `seller`. It buys access tokens once the seller has been added.
pub fn refresh_token(seller: &str) -> String {
    format!("{REFRESH_TOKEN_PREFIX}{seller}")
}

/// The name of the application's partner event source in an AWS account.
pub(crate) fn event_source(account_id: &str) -> String {
    format!("aws.partner/sellingpartnerapi.amazon.com/{account_id}/{APPLICATION_ID}")
}

pub(crate) fn owner_of(refresh_token: &str) -> Option<&str> {
    refresh_token.strip_prefix(REFRESH_TOKEN_PREFIX)
}
