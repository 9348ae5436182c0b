//! `demo --serve`: the service stays up, on a seller who keeps trading and has a little of every trouble.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use tokio::signal::unix::{SignalKind, signal};
use trueshelf_app::values::Remark;
use trueshelf_app::warehouse::{BlockBin, WhichBin};
use trueshelf_engine::queue::Sqs;
use trueshelf_sim::{UK, US};

use super::account::{CATALOG_QUEUE, PRODUCTS, simulation, skus};
use super::repricing::Repricing;
use super::staff::Staff;
use super::warehouse::{self, Warehouse};
use crate::commands::simulation::{SELLER, Simulation};
use crate::config::Config;
use crate::exit::Exit;
use crate::output::Output;
use crate::service::{Schema, Service};

const TICK: Duration = Duration::from_millis(250);
const REPRICING: Repricing = Repricing { skus: 40 };
const HEAD_START: usize = 150;
const WITHDRAWN_SHARE: f64 = 0.05;

pub(super) async fn run(listen: SocketAddr, output: Output) -> Result<Exit> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let folder = tempfile::tempdir().context("can't make a scratch folder")?;
    let mut world = simulation().await?;
    let mut warehouse = Warehouse::new(world.sqs.create_queue(CATALOG_QUEUE));
    let config = world.config(&listen.to_string()) + &warehouse.config() + &destination(&world);
    let config = Config::parse(&config, folder.path())?;
    let service = Service::prepare(&config, Schema::Migrate, Sqs::simulated(&world.endpoint)).await?;
    let staff = Staff(service.app.clone());
    let stop = service.stop.clone();
    let url = format!("http://{}", service.address);
    let link =
        format!("{url}/sign-in?pass={}", service.app.start_session("ops").context("the demo has no token")?);
    let running = tokio::spawn(service.run());

    set_the_scene(&mut world, &mut warehouse, &staff).await?;
    output.print(&json!({"url": url, "sign_in": link}), || {
        format!(
            "The console is running on a simulated seller and warehouse. This link signs in:\n\n  {link}\n\n\
             The token, for the API too, is `simulated`. Ctrl-C stops it, and nothing is kept."
        )
    })?;
    tokio::select! {
        traded = trade(&mut world, &mut warehouse, &staff) => traded?,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }
    stop.cancel();
    running.await?;
    Ok(Exit::Done)
}

fn destination(world: &Simulation) -> String {
    let url = format!("{}/_sim/hook", world.endpoint);
    format!(
        "[[destinations]]\nname = \"erp\"\nkind = \"webhook\"\nurl = {url:?}\nsecret = \"whsec_c2ltdWxhdGVkIHNpbXVsYXRlZCBzaW11bGF0ZWQh\"\n"
    )
}

async fn set_the_scene(world: &mut Simulation, warehouse: &mut Warehouse, staff: &Staff) -> Result<()> {
    world.stock(PRODUCTS);
    let skus = Vec::from_iter(skus(world));
    warehouse.open(staff, skus.iter().cloned()).await?;
    for bin in ["C-20", "C-21", "C-22"] {
        let which = WhichBin { warehouse: warehouse::NAME.parse()?, bin: bin.parse()?, version: None };
        let reason = Some(Remark("The shelf is broken".to_owned()));
        staff.call(BlockBin { which, direction: None, reason }).await?;
    }
    let overstock = (1..=24).map(|bin| format!("{},OVER-{bin},Overstock,2,no\n", warehouse::NAME));
    warehouse::import_bins(
        staff,
        format!("warehouse,bin,zone,max_skus,auto\n{}", overstock.collect::<String>()),
    )
    .await?;
    REPRICING.stock(world);
    REPRICING.run(&world.amazon, staff).await?;
    for _ in 0..HEAD_START {
        world.change_one();
        warehouse.change_one(WITHDRAWN_SHARE);
    }

    world.queue.send(world.amazon.announce(SELLER, UK, &skus[0]).envelope().to_string());
    let mut nowhere = world.amazon.announce(SELLER, US, &skus[1]).bare();
    nowhere["Payload"].as_object_mut().and_then(|payload| payload.remove("MarketplaceId"));
    world.queue.send(nowhere.to_string());
    world.queue.send(r#"{"NotificationType": "LISTINGS_ITEM_STATUS_CHANGE", "Payload": {"Sku"#);
    Ok(())
}

/// In waves, with a rush now and then.
async fn trade(world: &mut Simulation, warehouse: &mut Warehouse, staff: &Staff) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    for tick in 1_u32.. {
        tokio::time::sleep(TICK).await;
        let wave = 0.55 + 0.4 * (f64::from(tick) / 70.0).sin();
        let changes = match tick % 230 {
            190.. if rng.f64() < wave / 2.0 => rng.usize(20..90),
            _ => (0..8).filter(|_| rng.f64() < wave / 2.0).count(),
        };
        (0..changes).for_each(|_| world.change_one());
        if tick % 8 == 0 {
            warehouse.change_one(WITHDRAWN_SHARE);
        }
        // A visitor may have got to that bin first.
        if tick % 600 == 0 {
            let _ = warehouse.empty_bins(staff, 1).await;
        }
    }
    Ok(())
}
