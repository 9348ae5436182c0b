//! Requests for every route, found and not listed: the API's from its OpenAPI document, and the console's by
//! following its links and filling in its forms.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::Value;

use super::clients::{Client, MARK, OURS, THEIRS};
use crate::support::{Api, as_admin};

/// Both clients' problems and held messages are among these.
const IDS: std::ops::RangeInclusive<u64> = 1..=9;
/// These are also given all together, since some mean nothing alone.
const PLACES: [&str; 4] = ["seller", "marketplace", "warehouse", "sku"];
const BOUNDARY: &str = "between-fields";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    pub(super) method: String,
    /// As the table of routes has it.
    pub(super) route: String,
    pub(super) target: String,
    pub(super) body: String,
}

type Fields = BTreeMap<String, String>;

impl Request {
    fn new(method: &str, route: &str, target: String, body: String) -> Self {
        Self { method: method.to_uppercase(), route: route.to_owned(), target, body }
    }

    pub(super) fn content_type(&self) -> String {
        match self.body.contains(BOUNDARY) {
            true => format!("multipart/form-data; boundary={BOUNDARY}"),
            false => "application/octet-stream".to_owned(),
        }
    }
}

/// All that only look come first. `api` must have both clients.
pub(super) async fn every_request(api: &Api) -> BTreeSet<Request> {
    let mut requests = BTreeSet::new();
    for (method, route) in trueshelf_web::routes() {
        let targets = IDS.map(|id| route.replace("{id}", &id.to_string()));
        requests.extend(targets.map(|target| Request::new(method.as_str(), &route, target, String::new())));
    }
    let document = api.get("/openapi.json").await.ok();
    let paths = document["paths"].as_object().unwrap();
    let pages = requests.iter().filter(|it| it.method == "GET" && !paths.contains_key(&it.route));
    // Some pages are linked to only by records that the clients lack.
    let with_names = |page: &Request| {
        [OURS, THEIRS].map(|client| {
            let names = PLACES.iter().chain(&["with", "name"]);
            let fields = names.map(|name| (name.to_string(), client.values(name).remove(0))).collect();
            format!("{}?{}", page.target, encoded(&fields))
        })
    };
    let starts = pages.clone().map(|it| it.target.clone()).chain(pages.flat_map(with_names)).collect();
    requests.extend(crawl(api, starts).await);
    for (route, methods) in paths.iter().filter(|(route, _)| !route.contains('{')) {
        for (method, operation) in methods.as_object().unwrap() {
            requests.extend(of_operation(&document, method, route, operation));
        }
    }
    requests
}

struct Parameter<'d> {
    name: &'d str,
    is_required: bool,
    schema: &'d Value,
}

impl Parameter<'_> {
    fn values(&self, document: &Value, client: &Client) -> Vec<String> {
        let schema = self.schema.get("items").unwrap_or(self.schema);
        let schema = schema["$ref"].as_str().map_or(schema, |it| document.pointer(&it[1..]).unwrap());
        let choices = schema["enum"].as_array().or(schema["oneOf"].as_array()).into_iter().flatten();
        let choices =
            choices.filter_map(|it| it.as_str().or(it["const"].as_str()).or(it["enum"][0].as_str()));
        let mut choices = Vec::from_iter(choices.map(str::to_owned));
        let mut values = client.values(self.name);
        match schema["type"].as_str() {
            Some("boolean") => vec!["true".to_owned()],
            Some("integer") if self.name == "id" => IDS.map(|id| id.to_string()).collect(),
            Some("integer") => vec!["1".to_owned()],
            _ if !choices.is_empty() => {
                values.retain(|it| choices.contains(it));
                choices.truncate(2);
                [values, choices].concat()
            }
            _ if values.is_empty() && self.is_required => vec!["now".to_owned()],
            _ => values,
        }
    }
}

/// Each client's own request, and ours with each parameter in turn set to each value that either could give it.
fn of_operation(document: &Value, method: &str, route: &str, operation: &Value) -> Vec<Request> {
    let in_query = operation["parameters"].as_array().into_iter().flatten().map(|it| Parameter {
        name: it["name"].as_str().unwrap(),
        is_required: it["required"] == true,
        schema: &it["schema"],
    });
    let form = &operation["requestBody"]["content"]["application/json"]["schema"];
    let in_form = form["properties"].as_object().into_iter().flatten().map(|(name, schema)| Parameter {
        name,
        is_required: form["required"].as_array().is_some_and(|names| names.contains(&name.as_str().into())),
        schema,
    });
    let parameters = Vec::from_iter(in_query.chain(in_form));
    let takes_file = operation["requestBody"].is_object() && form["properties"].is_null();
    let request = |fields: &Fields, body: &String| {
        let body = if takes_file { body.clone() } else { String::new() };
        Request::new(method, route, format!("{route}?{}", encoded(fields)), body)
    };
    let mut requests = Vec::new();
    for (client, with_places) in [(OURS, false), (OURS, true), (THEIRS, false), (THEIRS, true)] {
        let given =
            parameters.iter().filter(|it| it.is_required || (with_places && PLACES.contains(&it.name)));
        let base: Fields =
            given.map(|it| (it.name.to_owned(), it.values(document, &client).remove(0))).collect();
        let files = client.files();
        requests.extend(files.iter().map(|file| request(&base, file)));
        for parameter in &parameters {
            let theirs = parameter.values(document, &THEIRS);
            let values = match client.name {
                MARK if !with_places => Vec::new(),
                MARK => theirs.into_iter().take(1).collect(),
                _ => [parameter.values(document, &OURS), theirs].concat(),
            };
            for value in values {
                let mut fields = base.clone();
                fields.insert(parameter.name.to_owned(), value);
                requests.push(request(&fields, &files[0]));
            }
        }
    }
    requests
}

/// What an administrator of everything is offered, on these pages and on those that they lead to.
async fn crawl(api: &Api, mut pages: VecDeque<String>) -> BTreeSet<Request> {
    let mut seen = BTreeSet::new();
    let mut requests = BTreeSet::new();
    let mut is_new = |request: &Request| {
        // One of each shape is enough, for each client that it can name.
        let text = format!("{}&{}", request.target.replace('?', "&"), request.body);
        let shape = text.split('&').map(|pair| match pair.split_once('=') {
            Some(("id" | "kind", _)) | None => (pair.to_owned(), false),
            Some((name, value)) => (name.to_owned(), value.to_uppercase().contains(MARK)),
        });
        seen.insert((request.method.clone(), Vec::from_iter(shape)))
    };
    while let Some(target) = pages.pop_front() {
        let request = Request::new("GET", target.split('?').next().unwrap(), target.clone(), String::new());
        if !is_new(&request) {
            continue;
        }
        requests.insert(request);
        let (_, page) = api.text(as_admin("GET", &target), "").await;
        // Links that each keep the address and add a parameter would lead to every combination of them.
        pages.extend(links(&page).filter(|link| link.matches('=').count() <= 4));
        for form in page.split("<form").skip(1).map(|rest| rest.split("</form>").next().unwrap()) {
            for request in filled_in(form, &target) {
                if request.method == "POST" {
                    requests.extend(is_new(&request).then_some(request));
                } else if !target.contains('?') {
                    pages.push_back(request.target);
                }
            }
        }
    }
    requests
}

pub(super) fn links(page: &str) -> impl Iterator<Item = String> {
    let targets = page.split("<a ").skip(1).filter_map(|tag| attribute(tag, "href"));
    targets.filter(|it| it.starts_with('/')).map(|it| it.split('#').next().unwrap().to_owned())
}

/// Of the tag that `text` starts with.
fn attribute(text: &str, name: &str) -> Option<String> {
    let tag = format!(" {}", text.split('>').next()?);
    Some(tag.split_once(&format!(" {name}=\""))?.1.split('"').next()?.replace("&amp;", "&"))
}

/// As each client would send it. A search is sent with one field at a time.
fn filled_in(form: &str, page: &str) -> Vec<Request> {
    let path = attribute(form, "action").unwrap_or_else(|| page.split('?').next().unwrap().to_owned());
    let route = path.split('?').next().unwrap();
    let mut requests = Vec::new();
    for client in [OURS, THEIRS] {
        let mut fields = Fields::new();
        for (start, _) in form.match_indices('<') {
            let tag = &form[start..];
            let Some(name) = attribute(tag, "name").filter(|name| name != "file") else { continue };
            let first_option = tag.split_once("<option").filter(|_| tag.starts_with("<select"));
            let given = attribute(first_option.map_or(tag, |(_, option)| option), "value");
            let value = given.filter(|it| !it.is_empty()).or_else(|| client.values(&name).into_iter().next());
            fields.extend(value.map(|value| (name, value)));
        }
        if attribute(form, "method").is_none() {
            let one_by_one = fields.into_iter().map(|field| format!("{route}?{}", encoded(&[field].into())));
            requests.extend(one_by_one.map(|target| Request::new("GET", route, target, String::new())));
        } else if attribute(form, "enctype").is_some() {
            let part = |name: &str, value: &str| {
                format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n")
            };
            let file = part("file; filename=table.csv", &client.files()[0]);
            let body = format!("{}{file}--{BOUNDARY}--\r\n", part("kind", &fields["kind"]));
            requests.push(Request::new("POST", route, path.clone(), body));
        } else {
            requests.push(Request::new("POST", route, path.clone(), encoded(&fields)));
        }
    }
    requests
}

fn encoded(fields: &Fields) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}
