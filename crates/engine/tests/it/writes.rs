//! Write checks, from a write at the simulated Amazon to its verdict.

use trueshelf_core::write::{Sent, Verdict, Want, WriteCheck, WriteSummary};
use trueshelf_sim::{EUROPE, Effect, Fate, Fault, Operation, UK, US, Write};
use trueshelf_store::{PageRequest, TakenWrites, WriteFilter};

use crate::rig::*;

const DEADLINE: f64 = 600.0;

impl Rig {
    /// Sends a new price to Amazon, and gives its check.
    fn reprice(&self, sku: &str, fate: Fate) -> Sent {
        self.amazon.submit(SELLER, US, sku, &Write::price("21.50"), fate);
        let wants = vec![Want::price("21.50".parse().unwrap(), None)];
        Sent { deadline: Some(secs(DEADLINE)), ..Sent::new(sku.parse().unwrap(), wants) }
    }

    async fn check(&self, writes: impl Into<Vec<Sent>>) -> TakenWrites {
        self.engine.check_writes(writes.into(), "repricer").await.unwrap()
    }

    async fn write_of(&self, sku: &str) -> WriteCheck {
        let filter = WriteFilter { sku: sku.parse().ok(), ..WriteFilter::default() };
        self.engine.store().writes(filter, PageRequest::default()).await.unwrap().items.remove(0)
    }

    async fn write_summary(&self) -> WriteSummary {
        WriteSummary::of(&self.engine.store().count_writes(WriteFilter::default()).await.unwrap())
    }

    fn reads(&self) -> usize {
        self.requests(Operation::Get).len() + self.requests(Operation::Search).len()
    }
}

#[tokio::test(start_paused = true)]
async fn each_fate_gets_its_verdict_with_no_notification_and_no_service() {
    let rig = Rig::new().await;
    let fates = [
        ("LIVE", Fate::live_after(secs(90.0)), Verdict::Live, "21.50"),
        ("REJECTED", Fate::rejected_after(secs(90.0)), Verdict::Rejected, "inference"),
        ("RECORDED", Fate::Recorded { after: secs(90.0) }, Verdict::NeverShowed, "recorded, not live"),
        ("DROPPED", Fate::Dropped, Verdict::NeverShowed, "never recorded"),
    ];
    let writes = fates.each_ref().map(|(sku, fate, ..)| {
        rig.change_silently(sku, mug());
        rig.reprice(sku, fate.clone())
    });
    let taken = rig.check(writes).await;
    let settled = rig.engine.settle_writes(&taken, rig.world(), |_| {}).await.unwrap();

    assert_eq!(settled.unsuccessful, taken.numbers[1..]);
    for (sku, _, verdict, words) in fates {
        let check = rig.write_of(sku).await;
        assert!(check.verdict == verdict && check.detail.contains(words), "{check:?}");
    }
    let dropped = rig.write_of("DROPPED").await;
    assert!(dropped.settled_at.unwrap().duration_since(dropped.deadline_at).as_secs() <= 11);
    assert_eq!(rig.changes("write.settled").await.len(), 4);
}

#[tokio::test(start_paused = true)]
async fn checks_that_come_one_by_one_share_calls_and_give_way_to_an_event() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    let skus = skus(600);
    rig.create(SELLER, &skus);
    for (some, number) in skus.chunks(3).zip(0..) {
        let fate = || Fate::live_after(secs(60.0 + f64::from(number * 37 % 240)));
        rig.check(some.iter().map(|sku| rig.reprice(sku, fate())).collect::<Vec<_>>()).await;
        pass(0.2).await;
    }
    until(60.0, async || rig.status().await.due > 20).await;
    rig.change(MUG, mug()).await;
    until(1.0, async || rig.listing(MUG).await.verified_at.is_some()).await;

    pass(360.0).await;
    assert_eq!(rig.write_summary().await.words(), "600 live");
    assert!(rig.reads() <= 600 / 4, "{} calls", rig.reads());
}

#[tokio::test(start_paused = true)]
async fn the_read_of_an_event_serves_a_check() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    rig.change(MUG, mug()).await;
    settle().await;
    rig.check([rig.reprice(MUG, Fate::live_after(secs(5.0)))]).await;
    pass(10.0).await;
    rig.announce(MUG).await;
    pass(120.0).await;
    assert_eq!(
        (rig.write_of(MUG).await.verdict, rig.reads()),
        (Verdict::Live, 2),
        "only the two events were read"
    );
}

#[tokio::test(start_paused = true)]
async fn a_check_stays_pending_through_an_outage_and_an_alert_says_so() {
    let rig = Rig::new().await;
    let _service = rig.serve().await;
    rig.change_silently(MUG, mug());
    rig.check([Sent { deadline: Some(secs(30.0)), ..rig.reprice(MUG, Fate::live_after(secs(5.0))) }]).await;
    rig.amazon.fault(Fault::new(Effect::ServerError).on(Operation::Get));
    let is_alerted = async || rig.alerts().await.contains(&"writes_unchecked".to_owned());
    pass(28.0).await;
    assert!(!is_alerted().await);
    pass(12.0).await;
    assert_eq!((rig.write_of(MUG).await.verdict, is_alerted().await), (Verdict::Pending, true));

    rig.amazon.clear_faults();
    until(120.0, async || !is_alerted().await).await;
    assert_eq!(rig.write_of(MUG).await.verdict, Verdict::Live);
}

#[tokio::test(start_paused = true)]
async fn waiting_gives_up_after_the_deadline_and_says_what_holds_the_reads_up() {
    let rig = Rig::new().await;
    rig.change_silently(MUG, mug());
    let taken = rig.check([Sent { deadline: Some(secs(60.0)), ..rig.reprice(MUG, Fate::Dropped) }]).await;
    rig.amazon.revoke(SELLER);
    let settled = rig.engine.settle_writes(&taken, rig.world(), |_| {}).await.unwrap();
    assert_eq!((settled.summary.pending(), settled.obstacle.is_some()), (1, true));
    assert!(Some(rig.amazon.now()) > taken.last_deadline);
}

#[tokio::test(start_paused = true)]
async fn reconcile_alone_corrects_a_write_that_goes_live_late_and_finds_it_undone() {
    let rig = Rig::new().await;
    rig.change_silently(MUG, mug());
    rig.check([rig.reprice(MUG, Fate::live_after(secs(1000.0)))]).await;
    let verdict_after = async |seconds| {
        pass(seconds).await;
        rig.engine.catch_up(rig.world(), |_| {}).await.unwrap();
        rig.write_of(MUG).await.verdict
    };
    assert_eq!(verdict_after(700.0).await, Verdict::NeverShowed);
    assert_eq!(verdict_after(1200.0).await, Verdict::Live);
    rig.amazon.submit(SELLER, US, MUG, &Write::price("9.99"), Fate::live_after(secs(1.0)));
    assert_eq!(verdict_after(4000.0).await, Verdict::Superseded);
    assert_eq!(rig.changes("write.undone").await.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn checks_of_one_sku_in_several_stores_share_their_reads_and_each_gets_its_own_verdict() {
    let rig = Rig::with(Setup { marketplaces: &EUROPE, reads: Default::default(), ..Setup::default() }).await;
    let mut writes = Vec::new();
    for (sku, store) in skus(60).iter().flat_map(|sku| EUROPE.map(|store| (sku, store))) {
        rig.amazon.put(SELLER, store, sku, mug());
        let fate = if store == UK { Fate::Dropped } else { Fate::live_after(secs(30.0)) };
        rig.amazon.submit(SELLER, store, sku, &Write::price("21.50"), fate);
        let sent = Sent::new(sku.parse().unwrap(), vec![Want::price("21.50".parse().unwrap(), None)]);
        writes.push(Sent { marketplace: store.parse().ok(), deadline: Some(secs(90.0)), ..sent });
    }
    let taken = rig.check(writes).await;
    let settled = rig.engine.settle_writes(&taken, rig.world(), |_| {}).await.unwrap();
    let in_the_uk: Vec<_> = taken.numbers.iter().copied().skip(1).step_by(EUROPE.len()).collect();
    assert_eq!(settled.unsuccessful, in_the_uk);
    // The checks are read seven times or so. With one store a call, each time would take 27.
    assert!(rig.reads() < 2 * 27, "{:?}", rig.amazon.calls());
}
