//! `demo` with no `--serve`: a short story of trouble, and then a check of the copy.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use serde::Serialize;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use trueshelf_app::Paging;
use trueshelf_app::listings::{CountUnbuyable, ListListings};
use trueshelf_app::problems::ShowReport;
use trueshelf_app::status::{CountStockDue, ShowStatus};
use trueshelf_core::listing::{ListedListing, ListingWithDocument};
use trueshelf_core::listing::{Listing, ReasonCode};
use trueshelf_core::problem::KindTotals;
use trueshelf_engine::queue::Sqs;
use trueshelf_sim::{Effect, Fault};

use super::account::{CATALOG_QUEUE, PRODUCTS, simulation, skus};
use super::check;
use super::repricing::{self, Repricing};
use super::staff::Staff;
use super::warehouse::{self, Warehouse};
use crate::commands::simulation::Simulation;
use crate::config::Config;
use crate::exit::Exit;
use crate::output::{self, Output, fields, shortened, table};
use crate::service::{Schema, Service};

const CHANGES_PER_TICK: usize = 25;
const TICK: Duration = Duration::from_millis(100);
const TICKS_PER_ACT: usize = 25;
const SETTLE_WITHIN: Duration = Duration::from_secs(60);
const WITHDRAWN_SHARE: f64 = 0.6;
const REPRICING: Repricing = Repricing { skus: 500 };
const BINS_EMPTIED: usize = 10;

pub(super) async fn run(output: Output) -> Result<Exit> {
    let folder = tempfile::tempdir().context("can't make a scratch folder")?;
    let world = simulation().await?;
    let warehouse = Warehouse::new(world.sqs.create_queue(CATALOG_QUEUE));
    let config = Config::parse(&(world.config("127.0.0.1:0") + &warehouse.config()), folder.path())?;
    let service = Running::start(&config, &world).await?;
    let mut demo = Demo {
        config,
        world,
        warehouse,
        service,
        bar: output::progress(None, "  {spinner} {wide_msg}"),
        started: Instant::now(),
    };

    let played = tokio::select! {
        played = demo.play() => played,
        _ = tokio::signal::ctrl_c() => Err(anyhow::anyhow!("interrupted")),
    };
    demo.bar.finish_and_clear();
    let report = played?;
    output.print(&report, || report.in_words())?;
    Ok(if report.is_sound() { Exit::Done } else { Exit::PartlyFailed })
}

struct Demo {
    config: Config,
    world: Simulation,
    warehouse: Warehouse,
    service: Running,
    bar: ProgressBar,
    started: Instant,
}

struct Running {
    staff: Staff,
    stop: CancellationToken,
    task: JoinHandle<()>,
}

impl Running {
    async fn start(config: &Config, world: &Simulation) -> Result<Self> {
        let service = Service::prepare(config, Schema::Migrate, Sqs::simulated(&world.endpoint)).await?;
        Ok(Self {
            staff: Staff(service.app.clone()),
            stop: service.stop.clone(),
            task: tokio::spawn(service.run()),
        })
    }
}

impl Demo {
    async fn play(&mut self) -> Result<Report> {
        self.say(&format!(
            "A simulated seller lists {PRODUCTS} products in US, and some in CA and MX. Amazon allows 5 calls a second of each kind."
        ));
        self.world.stock(PRODUCTS);
        self.say(&format!("Its catalogue announces them too, to a warehouse with {} bins.", Warehouse::BINS));
        self.warehouse.open(&self.service.staff, skus(&self.world).into_iter()).await?;
        self.say(&format!("It also lists {} T-shirts in CA, which a printer there ships.", REPRICING.skus));
        REPRICING.stock(&self.world);
        let ever_listed = self.world.amazon.keys();
        self.say(
            "They sell, run out, close and get suppressed. The news comes out of order, and a fifth of it twice.",
        );
        self.trade(TICKS_PER_ACT).await?;

        self.say("Amazon throttles one call in four, though we are within quota.");
        self.world.amazon.fault(Fault::new(Effect::Throttle).chance(0.25));
        self.trade(TICKS_PER_ACT).await?;
        self.world.amazon.clear_faults();

        self.say("trueshelf is stopped with work outstanding. Trade goes on.");
        self.service.stop.cancel();
        self.trade(TICKS_PER_ACT / 2).await?;
        (&mut self.service.task).await?;
        self.say("trueshelf starts again, and carries on from its database.");
        self.service = Running::start(&self.config, &self.world).await?;
        self.trade(TICKS_PER_ACT).await?;

        self.say("Trade stops, and trueshelf catches up.");
        self.catch_up().await?;
        self.say(
            "A repricer changes the price of each T-shirt. Amazon accepts them all, and trueshelf checks.",
        );
        REPRICING.run(&self.world.amazon, &self.service.staff).await?;
        self.catch_up().await?;
        self.say(&format!(
            "Staff empty {BINS_EMPTIED} bins of withdrawn products. What has waited longest gets them."
        ));
        self.warehouse.empty_bins(&self.service.staff, BINS_EMPTIED).await?;
        self.say("Comparing its copy with Amazon, listing by listing.\n");
        self.report(&ever_listed).await
    }

    fn say(&self, line: &str) {
        self.bar
            .suspend(|| output::note(&format!("{:>5.1} s  {line}", self.started.elapsed().as_secs_f64())));
    }

    async fn trade(&mut self, ticks: usize) -> Result<()> {
        for _ in 0..ticks {
            (0..CHANGES_PER_TICK).for_each(|_| self.world.change_one());
            self.warehouse.change_one(WITHDRAWN_SHARE);
            self.tick().await?;
        }
        Ok(())
    }

    async fn catch_up(&self) -> Result<()> {
        let deadline = Instant::now() + SETTLE_WITHIN;
        while !self.tick().await? {
            if Instant::now() > deadline {
                bail!("the service didn't catch up within {SETTLE_WITHIN:?}");
            }
        }
        Ok(())
    }

    /// Lets a moment pass, shows progress, and says whether all the work is done.
    async fn tick(&self) -> Result<bool> {
        tokio::time::sleep(TICK).await;
        // The queue first: once it is empty, every event is in the counts that follow.
        let queued = self.world.queue.depth().total() + self.warehouse.queue.depth().total();
        let status = self.service.staff.call(ShowStatus).await?;
        let calls = self.world.amazon.calls();
        self.bar.set_message(format!(
            "{queued} queued, {} stored | listings: {} clean, {} to read | {} calls, {} throttled",
            status.inbox,
            status.freshness.clean,
            status.dirty,
            calls.gets + calls.searches,
            calls.throttled
        ));
        let stock_due = self.service.staff.call(CountStockDue).await?;
        let is_settled = Repricing::is_settled(&self.service.staff).await?;
        Ok(is_settled && queued == 0 && status.dirty == 0 && status.freshness.failing == 0 && stock_due == 0)
    }

    async fn report(&self, ever_listed: &[check::Key]) -> Result<Report> {
        let staff = &self.service.staff;
        let mut copy = Vec::new();
        let mut next = Some(Paging::LARGEST);
        while let Some(paging) = next {
            let page = staff.call(ListListings { paging, ..ListListings::default() }).await?;
            for ListedListing { listing, document } in page.items {
                let document = document.map(|text| serde_json::from_str(text.get())).transpose()?;
                copy.push(ListingWithDocument { listing, document });
            }
            next = page.next.map(|after| Paging { after: Some(after), ..Paging::LARGEST });
        }
        let calls = self.world.amazon.calls();

        let reasons = staff.call(CountUnbuyable::default()).await?;
        let examples: BTreeMap<_, _> = copy
            .iter()
            .filter_map(|item| Some((item.listing.facts.reason_code?, item.listing.clone())))
            .collect();
        let warehouse = self.warehouse.report(staff).await?;
        Ok(Report {
            notifications: self.world.queue.stats().sent,
            deliveries: self.world.queue.stats().deliveries,
            stored: staff.call(ShowStatus).await?.inbox - warehouse.events,
            calls: calls.gets + calls.searches,
            throttled: calls.throttled,
            listings: copy.len(),
            unbuyable: reasons.values().sum(),
            reasons,
            examples: examples.into_values().collect(),
            problems: staff.call(ShowReport::default()).await?.kinds,
            differences: check::differences(&copy, &self.world.amazon, ever_listed),
            writes: REPRICING.report(&self.world.amazon, staff).await?,
            warehouse,
        })
    }
}

#[derive(Serialize)]
struct Report {
    notifications: u64,
    deliveries: u64,
    stored: u64,
    calls: u64,
    throttled: u64,
    listings: usize,
    unbuyable: u64,
    reasons: BTreeMap<ReasonCode, u64>,
    /// One for each reason.
    examples: Vec<Listing>,
    problems: Vec<KindTotals>,
    differences: Vec<String>,
    writes: repricing::Report,
    warehouse: warehouse::Report,
}

impl Report {
    fn is_sound(&self) -> bool {
        [&self.differences, &self.writes.misjudged, &self.warehouse.differences]
            .iter()
            .all(|it| it.is_empty())
    }

    fn in_words(&self) -> String {
        let Self { notifications, deliveries, stored, calls, throttled, listings, unbuyable, .. } = self;
        let counts = fields([
            ("Events received", format!("{deliveries}, of {notifications} that Amazon sent")),
            (
                "Events stored",
                format!("{stored}; the other {} were duplicates", deliveries.saturating_sub(*stored)),
            ),
            (
                "Calls to Amazon",
                format!(
                    "{calls}, or one for every {} events; {throttled} throttled",
                    deliveries / calls.max(&1)
                ),
            ),
        ]);
        let row = |((reason, count), example): ((&ReasonCode, &u64), &Listing)| {
            let why = shortened(example.facts.reason.as_deref().unwrap_or_default(), 70);
            [reason.to_string(), count.to_string(), example.key.sku.to_string(), why]
        };
        let header = ["REASON", "LISTINGS", "FOR EXAMPLE", "WHY"];
        let examples = table(header, self.reasons.iter().zip(&self.examples).map(row), "");
        let row = |it: &KindTotals| {
            [it.kind.to_string(), it.broke.to_string(), it.fixed.to_string(), it.still_open.to_string()]
        };
        let problems = table(["PROBLEM", "BROKE", "FIXED", "STILL OPEN"], self.problems.iter().map(row), "");
        let verdict = match self.differences.as_slice() {
            [] => format!(
                "The copy equals Amazon: {listings} listings, each with the right state, reason, price and quantity."
            ),
            found => format!("The copy DIFFERS from Amazon:\n{}", found.join("\n")),
        };
        let writes = self.writes.in_words();
        let warehouse = self.warehouse.in_words();
        format!(
            "{counts}\n\n{unbuyable} listings can't be bought:\n\n{examples}\n\n\
             A listing can have several problems, and each is remembered:\n\n{problems}\n\n{verdict}\n\n{writes}\n\n{warehouse}"
        )
    }
}
