use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;

/// The secrets that a request offers as its token.
pub(crate) fn tokens(headers: &HeaderMap) -> Vec<&str> {
    let text = |name| str::from_utf8(headers.get(name)?.as_bytes()).ok();
    let bearer = text(AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
    let bearer =
        bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, secret)| secret.trim());
    bearer.into_iter().chain(text("x-api-key")).collect()
}
