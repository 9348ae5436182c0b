//! `trueshelf.toml`.

use nix::sys::signal::Signal;
use trueshelf_sim::{self as sim, CLIENT_SECRET};

use crate::rig::{Node, Rig, SELLER, TOKEN, queue_section, seller_section, until};

#[test]
fn every_documented_key_loads_and_secrets_come_from_the_environment() {
    let rig = Rig::new();
    let (queue, dead) = (rig.sqs.create_queue("events"), rig.sqs.create_queue("dead"));
    let (endpoint, arn, dead) = (&rig.endpoint, queue.arn(), dead.arn());
    let (application, client, account) = (sim::APPLICATION_ID, sim::CLIENT_ID, sim::AWS_ACCOUNT_ID);
    rig.configure(format!(
        r#"
        database = "everything.db"
        [http]
        listen = "127.0.0.1:0"
        tokens = [
            {{ name = "a", role = "admin", secret = {{ env = "API_TOKEN" }} }},
            {{ name = "b", role = "operator", secret = "b" }},
            {{ name = "c", role = "read", secret = "c" }},
            {{ name = "d", role = "push", secret = "d" }},
        ]
        [amazon]
        application_id = "{application}"
        client_id = "{client}"
        client_secret = {{ env = "CLIENT_SECRET" }}
        aws_account_id = "{account}"
        notifications = true
        ignore_types = ["ORDER_CHANGE"]
        endpoint = "{endpoint}"
        token_endpoint = "{endpoint}/auth/o2/token"
        reads = {{ batch = false, quota_share = 0.5, confirm_after = ["30s", "1h"] }}
        sweeps = {{ enabled = true, recent_every = "10m", discover_every = "12h", max_age = "2d" }}
        [[amazon.sellers]]
        id = "{SELLER}"
        refresh_token = {{ env = "REFRESH_TOKEN" }}
        marketplaces = ["ATVPDKIKX0DER", "MX"]
        missing_marketplace = "US"
        other_marketplaces = "ignore"
        [[amazon.sellers]]
        id = "{SELLER}"
        refresh_token = "unused"
        marketplaces = ["DE", "A0NEWSTORE"]
        region = "eu"
        subscriptions = ["one"]
        missing_marketplace = "all"
        [[queues]]
        queue = "{arn}"
        carries = "listings"
        dead_letters = ["{dead}"]
        [[destinations]]
        name = "stock"
        kind = "webhook"
        url = "{endpoint}/hook"
        secret = {{ env = "HOOK_SECRET" }}
        types = ["listing.*"]
        "#
    ));
    let refresh_token = sim::refresh_token(SELLER);
    let secrets = [
        ("API_TOKEN", TOKEN),
        ("CLIENT_SECRET", CLIENT_SECRET),
        ("REFRESH_TOKEN", &refresh_token),
        ("HOOK_SECRET", "whsec_c2ltdWxhdGVkIHNpbXVsYXRlZCBzaW11bGF0ZWQh"),
    ];
    rig.cli(&["reconcile"]).exits(2).complains("the environment variable CLIENT_SECRET is not set");
    let node = Node::start(rig.command(&["run"]).envs(secrets));

    queue.send(rig.list_healthy("MUG"));
    until("the listing is verified", || node.status()["freshness"]["clean"] == 1);
    // A command that only looks needs none of the secrets.
    rig.assert_copy_equals_amazon();
    rig.cli(&["destinations", "list"]).exits(0).prints("stock webhook");
    node.stop(Signal::SIGKILL);
}

#[test]
fn every_section_is_optional() {
    let rig = Rig::new();
    rig.configure("");
    rig.cli(&["sellers", "list"]).exits(0).prints("No sellers are configured.");
    rig.cli(&["reconcile"]).exits(0).prints("Nothing is due.");
    assert!(rig.path("trueshelf.db").exists());

    rig.configure("http.listen = '127.0.0.1:0'");
    let node = rig.start();
    until("it is ready", || node.request("GET", "/readyz", "").0 == 200);
    node.stop(Signal::SIGTERM).exits(0).complains("no token is configured");
}

#[test]
fn an_unknown_key_names_its_line_in_any_section() {
    let rig = Rig::new();
    let more = "[amazon.reads]\n[retention]\n[alerts]\n[[destinations]]\nname = 'a'\nkind = 'slack'\n";
    let text = rig.config() + &queue_section(&rig.sqs.create_queue("events").arn()) + more;
    let lines: Vec<_> = text.lines().collect();
    for at in (0..=lines.len()).filter(|at| *at == 0 || lines[at - 1].starts_with('[')) {
        rig.configure([&lines[..at], &["colour = 'red'"], &lines[at..]].concat().join("\n"));
        rig.cli(&["status"]).exits(2).complains(&format!("line {}: unknown field `colour`", at + 1));
    }
}

#[test]
fn no_mistake_gets_a_secret_quoted() {
    let rig = Rig::new();
    let mistakes = [
        "secret = hunter2",
        "secret = \"hunter2",
        "secret = \"hunter2\\q\"",
        "secret = \"hunter2\" hunter2",
        "secret: \"hunter2\"",
        "secret =\nhunter2",
        "secret = [\"hunter2\"]",
        "secret = { value = \"hunter2\" }",
        "secret = { env = \"hunter2\" }",
        "secret = 20262026",
        "secret = 20262026202620262026202620262026",
        "secret = \"hunter2\"\nsecret = \"hunter2\"",
        "secrets = \"hunter2\"",
    ];
    let in_a_token = mistakes.map(|line| rig.config().replace(&format!("secret = \"{TOKEN}\""), line));
    let elsewhere = ["tokens = 'hunter2'", "tokens = ['a\", hunter2']", "tokens = [20262026]"];
    let elsewhere = elsewhere.map(|line| format!("[http]\nlisten = '127.0.0.1:0'\n{line}"));
    for text in in_a_token.into_iter().chain(elsewhere) {
        rig.configure(text);
        rig.cli(&["run"]).exits(2).never_says("hunter2").never_says("20262026");
    }
}

#[test]
fn settings_that_make_no_sense_are_explained() {
    let rig = Rig::new();
    let arn = &rig.sqs.create_queue("events").arn();
    let stores = |list| rig.config().replace(r#"["US"]"#, list);
    let cases = [
        (stores("[]"), "`marketplaces` is empty"),
        (stores("['US', 'DE']"), "several selling regions"),
        (stores("['US', 'ATVPDKIKX0DER']"), "twice"),
        (stores("['USA']"), "\"USA\" is no known marketplace"),
        (rig.config() + "missing_marketplace = 'CA'", "`missing_marketplace` must be"),
        (rig.config() + &seller_section(SELLER), "two entries"),
        (rig.config() + "[amazon.reads]\nquota_share = nan", "`quota_share` must be"),
        (rig.config() + "[amazon.reads]\nconfirm_after = ['5']", "with its unit"),
        (rig.config() + &queue_section("listing-events"), "ARN"),
        (
            rig.config()
                + &["listings", "catalog"]
                    .map(|kind| {
                        queue_section(&format!("{arn}-{kind}"))
                            + &format!("carries = '{kind}'\ndead_letters = ['{arn}']")
                    })
                    .concat(),
            "shares a dead-letter queue",
        ),
        (rig.config() + "[retention]\nfeed = '0d'", "it can't be zero"),
        (
            rig.config() + &queue_section(arn) + &format!("dead_letters = ['{arn}']"),
            "also among `dead_letters`",
        ),
        (rig.config().replace("127.0.0.1:0", "8420"), "an address and a port"),
        (rig.config().replace("\"admin\"", "\"root\""), "operator"),
    ];
    for (text, words) in cases {
        rig.configure(text);
        rig.cli(&["status"]).exits(2).complains(words);
    }
}

#[test]
fn relative_paths_start_at_the_file_and_a_secret_file_is_read_again_when_refused() {
    let rig = Rig::new();
    let from_file = rig.config().replace(&format!("\"{CLIENT_SECRET}\""), "{ file = 'keys/client' }");
    rig.write("etc/shelf.toml", from_file);
    rig.write("etc/keys/client", format!("{CLIENT_SECRET}\r\n"));
    let node = Node::start(&mut rig.command(&["run", "--config", "etc/shelf.toml"]));
    node.push(rig.list_healthy("MUG"));
    node.await_clean();
    assert!(rig.path("etc/shelf.db").exists() && !rig.path("shelf.db").exists());

    rig.write("etc/keys/client", "the-next-secret\n");
    rig.amazon.rotate_secret("the-next-secret");
    node.push(rig.list_healthy("JUG"));
    node.await_clean();
    assert_eq!(node.status()["states"]["buyable"], 2);
}

#[test]
fn a_sweep_period_of_zero_is_never() {
    let rig = Rig::new();
    rig.list_healthy("MUG");
    rig.configure(
        rig.config().replace("enabled = false", "recent_every = '0s'\ndiscover_every = '0s'\nmax_age = '0s'"),
    );
    let node = rig.start();
    until("the first discovery is read", || node.status()["freshness"]["clean"] == 1);
    assert_eq!(rig.amazon.calls().searches, 1);
}

#[test]
fn no_command_overwrites_the_configuration() {
    let rig = Rig::new();
    let before = rig.read("trueshelf.toml");
    for command in ["doctor --report trueshelf.toml", "listings export --format csv ./trueshelf.toml"] {
        rig.run(command).exits(2).complains("is the configuration itself");
    }
    assert_eq!(rig.read("trueshelf.toml"), before);
}

#[test]
fn no_export_overwrites_the_database() {
    let rig = Rig::new();
    for kind in ["bins", "assignments", "products", "classes", "aliases", "listings"] {
        rig.cli(&[kind, "export", "shelf.db"]).exits(2).complains("is the database itself");
    }
    rig.cli(&["verify"]).exits(0);
}
