//! Showing the console for one client.
//!
//! The client is `client` in a page's address, and narrows the caller's scope for that request. A cookie would be
//! shared by all tabs, so a form in one could act on the client that another had switched to.

use axum::http::header::REFERER;
use axum::http::{HeaderMap, Uri};
use maud::{Markup, PreEscaped, html};
use trueshelf_app::clients::ListClients;
use trueshelf_app::{App, Caller, Error, Paging};
use trueshelf_core::client::ClientName;

use super::frame;
use super::links::link;
use super::visit::View;

pub(super) const PARAMETER: &str = "client";

pub(super) struct Switcher {
    /// The clients that the caller's token has.
    choices: Vec<ClientName>,
    chosen: Option<ClientName>,
    has_everything: bool,
}

impl Switcher {
    pub(super) async fn new(app: &App, caller: &Caller, uri: &Uri) -> Result<Self, Error> {
        let clients = app.call(caller, ListClients { paging: Paging::LARGEST }).await?.items;
        let named = named_in(uri).filter(|name| !name.is_empty());
        let chosen = named.map(|name| name.parse()).transpose();
        Ok(Self {
            choices: clients.into_iter().map(|client| client.name).collect(),
            chosen: chosen.map_err(|problem| Error::Invalid(format!("`{PARAMETER}`: {problem}")))?,
            has_everything: caller.scope.is_everything(),
        })
    }

    pub(super) fn chosen(&self) -> &[ClientName] {
        self.chosen.as_slice()
    }

    /// A link leads to the same client as the page that it is on, unless it names another or an empty one.
    pub(super) fn address_with_client(&self, uri: &Uri, headers: &HeaderMap) -> Option<String> {
        let referer = Uri::try_from(headers.get(REFERER)?.as_bytes()).ok()?;
        let client: ClientName = named_in(&referer).filter(|_| named_in(uri).is_none())?.parse().ok()?;
        self.choices.contains(&client).then(|| with_client(&super::session::local(uri), &client))
    }

    /// Puts the choice above a page, and has each of the page's forms act for the client that it shows.
    pub(super) fn add_to(&self, view: View) -> View {
        // A token of one client has nothing to switch to.
        if self.choices.len() < if self.has_everything { 1 } else { 2 } && self.chosen.is_none() {
            return view;
        }
        let body = html! {
            form.client-switcher method="get" action=(frame::page_for_any_client(view.section)) {
                label.check {
                    "Show"
                    select name=(PARAMETER) data-submit {
                        option value="" { "All clients" }
                        @for name in &self.choices { option value=(name) selected[self.chosen.as_ref() == Some(name)] { (name) } }
                    }
                }
                noscript { button { "Switch" } }
            }
            (self.with_client_in_forms(view.body))
        };
        View { body, ..view }
    }

    /// Done once to the whole page, so that no form can forget it. Users' text can't match, as its quotes are escaped.
    fn with_client_in_forms(&self, page: Markup) -> Markup {
        const FORM: &str = r#"method="post" action=""#;
        let Some(client) = &self.chosen else { return page };
        let mut parts = page.0.split(FORM);
        let mut changed = parts.next().unwrap_or_default().to_owned();
        for (action, rest) in parts.filter_map(|part| part.split_once('"')) {
            changed += &format!("{FORM}{}\"{rest}", with_client(action, client));
        }
        PreEscaped(changed)
    }
}

/// It may be empty, which stands for all clients.
fn named_in(uri: &Uri) -> Option<String> {
    let mut pairs = form_urlencoded::parse(uri.query()?.as_bytes());
    pairs.find(|(name, _)| name == PARAMETER).map(|(_, value)| value.into_owned())
}

fn with_client(address: &str, client: &ClientName) -> String {
    let query = link("", [(PARAMETER, client.as_str())]);
    format!("{address}{}", if address.contains('?') { query.replacen('?', "&", 1) } else { query })
}
