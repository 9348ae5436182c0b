//! Two clients with something of every kind, and an installation that has the first alone or both.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use trueshelf_app::{Role, Token};
use trueshelf_core::Scope;
use trueshelf_core::alert::Alert;
use trueshelf_core::warehouse::Supply;
use trueshelf_store::Database;

use crate::support::{Api, US, event_of, item, secret, settings_of};

/// It is in every string of the other client's, and in none of ours.
pub(super) const MARK: &str = "ZQX";
/// Both clients list this SKU and stock it, so that a filter by SKU alone would find the other's.
pub(super) const SHARED: &str = "SHARED";

pub(super) struct Client {
    /// Each of its strings starts with this, and it is its token.
    pub(super) name: &'static str,
    pub(super) marketplace: &'static str,
    pub(super) country: &'static str,
}

pub(super) const OURS: Client = Client { name: "OUR", marketplace: US, country: "US" };
pub(super) const THEIRS: Client = Client { name: MARK, marketplace: "A1AM78C64UM0Y8", country: "MX" };
/// The token of an administrator whose scope is two empty lists.
pub(super) const NOBODY: &str = "NOBODY";

impl Client {
    pub(super) fn own(&self, what: &str) -> String {
        format!("{}{what}", self.name)
    }

    fn sellers(&self) -> [String; 2] {
        [self.own("SELLER"), self.own("BRAND")]
    }

    /// What it could give for a parameter or a form's field of this name.
    pub(super) fn values(&self, parameter: &str) -> Vec<String> {
        let own = |names: &[&str]| Vec::from_iter(names.iter().map(|it| self.own(it)));
        let plain = |text: &str| vec![text.to_owned()];
        match parameter {
            "seller" | "sellers" => own(&["SELLER"]),
            "warehouse" | "warehouses" | "event_id" => own(&["DEPOT"]),
            "sku" => [own(&["MUG"]), plain(SHARED)].concat(),
            "with" => own(&["CUP"]),
            "q" | "scan" | "search" => {
                [own(&["MUG", "MU", "ALIAS", "CODE-MUG", "CODE-SHARED"]), plain(SHARED)].concat()
            }
            "barcode" => own(&["CODE-MUG", "CODE-SHARED"]),
            "bin" => own(&["BIN1"]),
            "to" => own(&["DOCK"]),
            "zone" => own(&["ZONE"]),
            "class" => own(&["CLASS"]),
            "asin" => own(&["ASIN"]),
            "issue_code" => own(&["ISSUE"]),
            "batch" => own(&["BATCH"]),
            "id" => own(&["WRITE"]),
            "client" | "clients" | "name" => vec![self.name.to_lowercase()],
            "marketplace" | "marketplaces" | "country" | "countries" => plain(self.country),
            "kind" => plain("out_of_stock"),
            "at" | "since" => plain("1s"),
            "as_of" => plain("now"),
            "grace" => plain("0s"),
            _ => Vec::new(),
        }
    }

    /// A table that every import can read, and then one of each kind of JSON.
    pub(super) fn files(&self) -> [String; 4] {
        let Self { name, country, .. } = self;
        let table = format!(
            "warehouse,sku,bin,class,alias,country,active,warehouses\n\
             {name}DEPOT,{name}MUG,{name}BIN1,,{name}ALIAS,{country},yes,{name}DEPOT\n"
        );
        let event = event_of(&self.own("SELLER"), self.marketplace, &self.own("NEW"));
        [
            table,
            event.to_string(),
            self.product(&self.own("NEW"), true).to_string(),
            self.write("NEW").to_string(),
        ]
    }

    fn product(&self, sku: &str, active: bool) -> Value {
        let barcode = self.own(&format!("CODE-{}", sku.trim_start_matches(self.name)));
        let status = json!({"published": true, "active": active, "activeWarehouses": [self.own("DEPOT")]});
        let data = json!({"sku": sku, "country": self.country, "barcode": barcode, "statusInfo": status});
        json!({"type": "PRODUCT_CHANGED", "data": data})
    }

    fn write(&self, id: &str) -> Value {
        json!({
            "id": self.own(id), "batch": self.own("BATCH"), "seller": self.own("SELLER"),
            "marketplace": self.country, "sku": SHARED, "price": "9.00",
        })
    }

    fn scope(&self) -> Scope {
        Scope::only(self.sellers().map(|id| id.parse().unwrap()), [self.own("DEPOT").parse().unwrap()])
    }

    async fn add_listings(&self, api: &Api) {
        let Self { name, marketplace, .. } = self;
        api.post("/v1/writes", self.write("WRITE").to_string()).await.ok();
        for seller in &self.sellers() {
            for sku in [&self.own("MUG"), SHARED] {
                let mut item = item(sku);
                item["summaries"] = json!([{
                    "marketplaceId": marketplace, "asin": self.own("ASIN"), "itemName": self.own("TITLE"),
                    "status": ["DISCOVERABLE"],
                }]);
                item["issues"] = json!([{"code": self.own("ISSUE"), "message": name, "severity": "WARNING"}]);
                item["fulfillmentAvailability"] =
                    json!([{"fulfillmentChannelCode": "DEFAULT", "quantity": 0}]);
                item["offers"] =
                    json!([{"offerType": "B2C", "price": {"currencyCode": "USD", "amount": "9.00"}}]);
                api.push(&[event_of(seller, marketplace, sku)]).await;
                assert!(api.save_read_of(seller, marketplace, &item).await);
            }
        }
        let seller = &self.own("SELLER");
        let mut conflict = event_of(seller, marketplace, SHARED);
        conflict["payload"] = json!({"said": name});
        let elsewhere = event_of(seller, "A1PA6795UKMFR9", name);
        assert_eq!(
            api.push(&[event_of(seller, marketplace, &self.own("DUE")), conflict, elsewhere]).await["held"],
            2
        );
        let mute = format!("seller={seller}&sku={SHARED}&kind=out_of_stock&until=unmuted&note={name}");
        api.post(&format!("/v1/problems/mute?{mute}"), "").await.ok();
    }

    async fn add_warehouse(&self, api: &Api) {
        let name = self.name;
        let bins = ["BIN1,yes", "BIN2,yes", "BIN3,yes", "BIN4,yes", "BIN5,yes", "DOCK,no"]
            .map(|bin| format!("{name}DEPOT,{name}ZONE,{name}{bin}\n"));
        api.post("/v1/bins/import?auto=true", format!("warehouse,zone,bin,auto\n{}", bins.concat()))
            .await
            .ok();
        api.post("/v1/classes/import", format!("sku,class\n{name}ICE,{name}CLASS\n")).await.ok();
        api.post("/v1/aliases/import", format!("alias,sku\n{name}ALIAS,{name}MUG\n")).await.ok();
        let [mug, cup, old, gone, ice] = ["MUG", "CUP", "OLD", "GONE", "ICE"].map(|sku| self.own(sku));
        let mut events =
            Vec::from([&mug, &cup, SHARED, &old, &gone, &ice].map(|sku| self.product(sku, true)));
        events.extend([self.product(&old, false), self.product(&gone, false)]);
        api.post("/v1/catalog-events", json!(events).to_string()).await.ok();
        api.post(&format!("/v1/assignments/release?warehouse={name}DEPOT&sku={gone}"), "").await.ok();
        api.post(&format!("/v1/bins/block?warehouse={name}DEPOT&bin={name}BIN2&reason={name}"), "")
            .await
            .ok();
    }

    /// A client of its name with a stored token and a destination, and an entry of its own in the audit trail.
    async fn add_access(&self, api: &Api) {
        let name = self.name.to_lowercase();
        let members = format!("sellers={}&warehouses={}", self.sellers().join(","), self.own("DEPOT"));
        api.post(&format!("/v1/clients/add?name={name}&{members}"), "").await.ok();
        api.post(&format!("/v1/tokens/create?name={name}-erp&role=read&clients={name}"), "").await.ok();
        api.engine.store().record_destinations(vec![(name, "webhook")]).await.unwrap();
        let brand = self.own("BRAND");
        api.push(&[event_of(&brand, "A1PA6795UKMFR9", self.name)]).await;
        assert_eq!(api.post(&format!("/v1/held/discard?seller={brand}"), "").await.ok()["discarded"], 1);
    }

    /// What is no one client's, and is marked all the same.
    async fn add_strays(&self, api: &Api) {
        let mut unplaced = self.product(&self.own("LOST"), true);
        unplaced["data"]["statusInfo"]["activeWarehouses"] = json!([self.own("NOWHERE")]);
        // One of our products is stocked in their warehouse too.
        let mut both = OURS.product(&OURS.own("CUP"), true);
        both["data"]["statusInfo"]["activeWarehouses"] = json!([OURS.own("DEPOT"), self.own("DEPOT")]);
        api.post("/v1/catalog-events", json!([unplaced, both, {"said": self.name}]).to_string()).await.ok();
        api.push(&[json!({"said": self.name})]).await;
    }

    fn alert(&self) -> Alert {
        let [subject, problem, fix] = ["SELLER", "TROUBLE", "ADVICE"].map(|it| self.own(it));
        Alert { kind: "stream_silent".to_owned(), seller_id: subject.parse().ok(), subject, problem, fix }
    }
}

pub(super) struct Installation {
    pub(super) api: Api,
    /// What each cursor of its feed starts with.
    pub(super) epoch: String,
    _schema: Option<Schema>,
}

impl Installation {
    /// Its clock stands still, and each client's ids follow the last one's, so ours are the same with and without theirs.
    pub(super) async fn of(clients: &[Client], on_postgres: bool) -> Self {
        let stores = clients.iter().flat_map(|it| it.sellers().map(|seller| (seller, vec![it.marketplace])));
        let mut settings = settings_of(stores);
        settings.mismatches.supplies.extend(clients.iter().map(|it| Supply {
            seller: None,
            marketplace: it.marketplace.parse().unwrap(),
            country: it.country.parse().unwrap(),
            warehouses: vec![it.own("DEPOT").parse().unwrap()],
        }));
        let schema = on_postgres.then(Schema::new);
        let now = || "2026-03-02T10:00:00Z".parse().unwrap();
        let api = Api::on(schema.as_ref().map(Schema::database), now, settings).await;
        let admin = |name: &str, secret: String| Token::new(name.to_owned(), Role::Admin, &secret.into());
        let scopes =
            [(OURS.name, OURS.scope()), (THEIRS.name, THEIRS.scope()), (NOBODY, Scope::only([], []))];
        let scoped = scopes.map(|(name, scope)| admin(name, name.to_owned()).within(scope));
        api.tokens.replace(scoped.into_iter().chain([admin("admin", secret(Role::Admin))]).collect());

        let store = api.engine.store();
        for (index, client) in clients.iter().enumerate() {
            client.add_listings(&api).await;
            client.add_warehouse(&api).await;
            client.add_access(&api).await;
            let mut alerts = Vec::from_iter(clients[..=index].iter().map(Client::alert));
            if client.name == MARK {
                client.add_strays(&api).await;
                alerts.push(Alert { kind: "task_failing".to_owned(), seller_id: None, ..client.alert() });
            }
            store.set_alerts(alerts).await.unwrap();
        }
        store.sample().await.unwrap();
        api.skip(Duration::from_secs(10));
        for client in clients {
            api.push(&[event_of(&client.own("BRAND"), client.marketplace, &client.own("LATE"))]).await;
        }
        store.sample().await.unwrap();
        let epoch = format!("{:08x}", store.feed_head().await.unwrap().epoch);
        Self { api, epoch, _schema: schema }
    }
}

/// A schema of its own on the tests' server, dropped with this.
struct Schema {
    name: String,
    server: String,
}

impl Schema {
    fn new() -> Self {
        let server =
            std::env::var("TRUESHELF_TEST_POSTGRES").expect("scripts/test starts a server and sets this");
        let schema = Self { name: format!("test_{:x}", fastrand::u64(..)), server };
        assert!(schema.run(&format!("CREATE SCHEMA {}", schema.name)));
        schema
    }

    fn database(&self) -> Database {
        let Self { name, server } = self;
        let url =
            format!("{server}{}options=-csearch_path%3D{name}", if server.contains('?') { '&' } else { '?' });
        let Ok(Database::Postgres(mut server)) = Database::parse(&url, "".as_ref()) else {
            panic!("expected a postgres:// URL")
        };
        server.uses_given_clock = true;
        Database::Postgres(server)
    }

    fn run(&self, sql: &str) -> bool {
        let output = Command::new("psql").args(["--no-psqlrc", &self.server, "--command", sql]).output();
        output.is_ok_and(|output| output.status.success())
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        self.run(&format!("DROP SCHEMA {} CASCADE", self.name));
    }
}
