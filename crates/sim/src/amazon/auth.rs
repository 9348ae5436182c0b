//! Login with Amazon: who gets a token, and which calls a token allows.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::reply::Reply;
use crate::accounts::{CLIENT_ID, CLIENT_SECRET, owner_of};
use crate::ids::Ids;

const MISSING: &str = "Access token is missing in the request header.";
const INVALID: &str = "The access token you provided is revoked, malformed or invalid.";
const EXPIRED: &str = "The access token you provided has expired.";
const SECRET_EXPIRED: &str = "The LWA secret token you provided has expired.";
const NOTIFICATIONS_SCOPE: &str = "sellingpartnerapi::notifications";

/// The body of a token request.
pub(super) struct TokenForm(BTreeMap<String, String>);

impl TokenForm {
    pub(super) fn parse(body: &[u8]) -> Self {
        Self(form_urlencoded::parse(body).into_owned().collect())
    }

    /// Empty if the refresh token is nobody's.
    pub(super) fn seller(&self) -> &str {
        owner_of(self.field("refresh_token")).unwrap_or_default()
    }

    fn field(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }
}

struct Grant {
    /// Empty for a grantless token.
    seller: String,
    secret: String,
    issued: Instant,
    lifetime: Duration,
}

pub(super) struct Auth {
    sellers: BTreeSet<String>,
    revoked: BTreeSet<String>,
    secret: String,
    old_secrets: BTreeSet<String>,
    /// By access token. Expired ones stay, since Amazon tells them from unknown ones.
    grants: BTreeMap<String, Grant>,
    token_lifetime: Duration,
    ids: Ids,
}

impl Auth {
    pub(super) fn new(token_lifetime: Duration, ids: Ids) -> Self {
        Self {
            sellers: BTreeSet::new(),
            revoked: BTreeSet::new(),
            secret: CLIENT_SECRET.to_owned(),
            old_secrets: BTreeSet::new(),
            grants: BTreeMap::new(),
            token_lifetime,
            ids,
        }
    }

    pub(super) fn add_seller(&mut self, seller: &str) {
        self.sellers.insert(seller.to_owned());
    }

    pub(super) fn revoke(&mut self, seller: &str) {
        self.revoked.insert(seller.to_owned());
    }

    pub(super) fn restore(&mut self, seller: &str) {
        self.revoked.remove(seller);
    }

    pub(super) fn expire_tokens(&mut self) {
        self.grants.values_mut().for_each(|grant| grant.lifetime = Duration::ZERO);
    }

    pub(super) fn rotate_secret(&mut self, new: &str) {
        self.old_secrets.insert(std::mem::replace(&mut self.secret, new.to_owned()));
    }

    pub(super) fn exchange(&mut self, form: &TokenForm) -> Reply {
        let grant_type = form.field("grant_type");
        let secret = form.field("client_secret");
        let is_grantless = grant_type == "client_credentials";
        if !is_grantless && grant_type != "refresh_token" {
            let why = "The authorization grant type is not supported by the authorization server";
            return Reply::login_error(400, "unsupported_grant_type", why);
        }
        if form.field("client_id") != CLIENT_ID
            || (secret != self.secret && !self.old_secrets.contains(secret))
        {
            return Reply::login_error(401, "invalid_client", "Client authentication failed");
        }
        let seller = if is_grantless { check_scope(form).map(|()| "") } else { self.consenting_seller(form) };
        let seller = match seller {
            Ok(seller) => seller,
            Err(refusal) => return refusal,
        };
        let token = format!("Atza|{}", self.ids.uuid());
        let mut answer = json!({
            "access_token": token,
            "token_type": "bearer",
            "expires_in": self.token_lifetime.as_secs(),
        });
        let echoed = if is_grantless { "scope" } else { "refresh_token" };
        answer[echoed] = form.field(echoed).into();
        let grant = Grant {
            seller: seller.to_owned(),
            secret: secret.to_owned(),
            issued: Instant::now(),
            lifetime: self.token_lifetime,
        };
        self.grants.insert(token, grant);
        Reply::ok(&answer)
    }

    fn consenting_seller<'a>(&self, form: &'a TokenForm) -> Result<&'a str, Reply> {
        if form.field("refresh_token").is_empty() {
            return Err(missing("refresh_token"));
        }
        let seller = form.seller();
        if !self.sellers.contains(seller) || self.revoked.contains(seller) {
            let why = "The request has an invalid grant parameter : refresh_token";
            return Err(Reply::login_error(400, "invalid_grant", why));
        }
        Ok(seller)
    }

    /// Empty if the token is grantless or unknown.
    pub(super) fn owner_of_token(&self, token: Option<&str>) -> &str {
        token.and_then(|token| self.grants.get(token)).map_or("", |grant| &grant.seller)
    }

    pub(super) fn authorise(&self, token: Option<&str>, seller: &str) -> Result<(), Reply> {
        let details = match token.map(|token| self.grants.get(token)) {
            None => MISSING,
            Some(None) => INVALID,
            Some(Some(grant)) if self.revoked.contains(&grant.seller) => INVALID,
            Some(Some(grant)) if grant.issued.elapsed() >= grant.lifetime => EXPIRED,
            Some(Some(grant)) if grant.secret != self.secret => SECRET_EXPIRED,
            Some(Some(grant)) if grant.seller != seller => "",
            Some(Some(_)) => return Ok(()),
        };
        Err(Reply::forbidden(details))
    }
}

fn check_scope(form: &TokenForm) -> Result<(), Reply> {
    match form.field("scope") {
        NOTIFICATIONS_SCOPE => Ok(()),
        "" => Err(missing("scope")),
        _ => Err(Reply::login_error(400, "invalid_scope", "The request has an invalid parameter : scope")),
    }
}

fn missing(field: &str) -> Reply {
    Reply::login_error(
        400,
        "invalid_request",
        &format!("The request is missing a required parameter : {field}"),
    )
}
