//! Works a report out. Sums are in milliseconds, and are rounded only when they are written down.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::stretches::{Stretch, Stretches, common, hours, length};
use super::{
    CauseHours, DayTotals, KindTotals, ListingHours, NOTE, ProblemSpan, Report, ReportRequest,
    ReportedProblem, Totals, UnreadPeriod,
};
use crate::problem::{Period, Problem, ProblemKind};
use crate::{MarketplaceId, Sku};

impl Report {
    /// `spans` and `unread` must have all of the seller's that touch the period, and may have more. `load` is asked
    /// once, for only the problems that the report lists.
    pub fn new<E>(
        request: &ReportRequest,
        mut spans: Vec<ProblemSpan>,
        mut unread: Vec<UnreadPeriod>,
        recorded_since: Timestamp,
        now: Timestamp,
        load: impl FnOnce(BTreeSet<u64>) -> Result<BTreeMap<u64, Problem>, E>,
    ) -> Result<Self, E> {
        let ReportRequest { seller_id, marketplaces, period, with_muted, limit } = request;
        let frame = Frame::new(period, now);
        spans.retain(|span| {
            span.kind.needs_attention()
                && (marketplaces.is_empty() || marketplaces.contains(&span.marketplace_id))
                && span.opened_at < period.until()
                && span.closed_at.is_none_or(|at| at >= period.since())
        });
        let muted = spans.iter().filter(|span| span.muted && frame.is_still_open(span)).count() as u64;
        spans.retain(|span| *with_muted || !span.muted);
        spans.sort_unstable_by(|one, other| listing_of(one).cmp(&listing_of(other)));
        unread.retain(|it| {
            (marketplaces.is_empty() || marketplaces.iter().any(|id| it.touches(id)))
                && !frame.part(it.since, it.until).is_empty()
        });
        unread.sort_by_key(|it| (it.sku.is_some(), it.since, it.sku.clone(), it.marketplace_id.clone()));

        let mut listings: Vec<_> = spans
            .chunk_by(|one, other| listing_of(one) == listing_of(other))
            .map(|spans| (spans, frame.unbuyable(spans)))
            .filter(|(_, unbuyable)| unbuyable.length() > 0)
            .collect();
        listings.sort_by_cached_key(|(_, unbuyable)| Reverse(unbuyable.length()));
        let broke = frame.worst(&spans, |span| frame.broke(span), false, *limit);
        let fixed = frame.worst(&spans, |span| frame.was_fixed(span), false, *limit);
        let still_open = frame.worst(&spans, |span| frame.is_still_open(span), true, *limit);

        let problems = load(broke.iter().chain(&fixed).chain(&still_open).map(|span| span.id).collect())?;
        let gaps = Gaps::new(&frame, &unread, &spans);
        let reported = |spans: Vec<&ProblemSpan>| {
            let known = spans.into_iter().filter_map(|span| Some((span, problems.get(&span.id)?.clone())));
            known.map(|(span, problem)| frame.reported(span, problem, &gaps)).collect()
        };
        let kinds = frame.kinds(&spans);
        Ok(Self {
            seller_id: seller_id.clone(),
            time_zone: period.zone().iana_name().unwrap_or("UTC").to_owned(),
            zone: period.zone().clone(),
            since: period.since(),
            until: period.until(),
            made_at: now,
            note: NOTE,
            recorded_since: Some(recorded_since).filter(|at| *at > period.since()),
            totals: Totals {
                broke: kinds.iter().map(|kind| kind.broke).sum(),
                fixed: kinds.iter().map(|kind| kind.fixed).sum(),
                still_open: kinds.iter().map(|kind| kind.still_open).sum(),
                muted,
                listings_unbuyable: listings.len() as u64,
                unbuyable_hours: hours(listings.iter().map(|(_, unbuyable)| unbuyable.length()).sum()),
                unread_periods: unread.len() as u64,
            },
            kinds,
            days: frame.days(&spans, listings.iter().map(|(_, unbuyable)| unbuyable), &unread),
            broke: reported(broke),
            fixed: reported(fixed),
            still_open: reported(still_open),
            listings: listings
                .iter()
                .take(*limit)
                .map(|(spans, it)| frame.listing(spans, it, &gaps))
                .collect(),
            unread: unread.iter().take(*limit).cloned().collect(),
        })
    }
}

fn listing_of(span: &ProblemSpan) -> (&Sku, &MarketplaceId) {
    (&span.sku, &span.marketplace_id)
}

/// The period, and the part of it that has passed.
struct Frame<'a> {
    period: &'a Period,
    passed: Stretch,
}

impl<'a> Frame<'a> {
    fn new(period: &'a Period, now: Timestamp) -> Self {
        Self { period, passed: period.since().as_millisecond()..period.until().min(now).as_millisecond() }
    }

    fn part(&self, since: Timestamp, until: Option<Timestamp>) -> Stretch {
        common(&(since.as_millisecond()..until.map_or(i64::MAX, Timestamp::as_millisecond)), &self.passed)
    }

    fn part_of(&self, span: &ProblemSpan) -> Stretch {
        self.part(span.opened_at, span.closed_at)
    }

    fn lasted(&self, span: &ProblemSpan) -> i64 {
        length(&(span.opened_at.as_millisecond()..self.part_of(span).end))
    }

    fn broke(&self, span: &ProblemSpan) -> bool {
        !span.preexisting && span.opened_at >= self.period.since()
    }

    fn was_fixed(&self, span: &ProblemSpan) -> bool {
        span.closed_at.is_some_and(|at| at < self.period.until())
    }

    fn is_still_open(&self, span: &ProblemSpan) -> bool {
        !self.was_fixed(span)
    }

    fn unbuyable(&self, spans: &[ProblemSpan]) -> Stretches {
        spans.iter().filter(|span| span.kind.stops_sales()).map(|span| self.part_of(span)).collect()
    }

    fn worst<'s>(
        &self,
        spans: &'s [ProblemSpan],
        is_wanted: impl Fn(&ProblemSpan) -> bool,
        muted_last: bool,
        limit: usize,
    ) -> Vec<&'s ProblemSpan> {
        let mut wanted: Vec<_> = spans.iter().filter(|span| is_wanted(span)).collect();
        wanted.sort_by_cached_key(|span| {
            (muted_last && span.muted, span.kind, Reverse(self.lasted(span)), span.id)
        });
        wanted.truncate(limit);
        wanted
    }

    fn kinds(&self, spans: &[ProblemSpan]) -> Vec<KindTotals> {
        let mut kinds = BTreeMap::<ProblemKind, (KindTotals, i64)>::new();
        for span in spans {
            let blank =
                KindTotals { kind: span.kind, broke: 0, fixed: 0, still_open: 0, unbuyable_hours: 0.0 };
            let (totals, unbuyable) = kinds.entry(span.kind).or_insert((blank, 0));
            totals.broke += u64::from(self.broke(span));
            totals.fixed += u64::from(self.was_fixed(span));
            totals.still_open += u64::from(self.is_still_open(span));
            if span.kind.stops_sales() {
                *unbuyable += length(&self.part_of(span));
            }
        }
        kinds
            .into_values()
            .map(|(totals, millis)| KindTotals { unbuyable_hours: hours(millis), ..totals })
            .collect()
    }

    fn days<'s>(
        &self,
        spans: &[ProblemSpan],
        listings: impl Iterator<Item = &'s Stretches>,
        unread: &[UnreadPeriod],
    ) -> Vec<DayTotals> {
        let calendar = self.period.each_day();
        let bounds: Vec<_> =
            calendar.iter().map(|(_, from, to)| from.as_millisecond()..to.as_millisecond()).collect();
        let day_of = |millis: i64| bounds.partition_point(|day| day.end <= millis);

        let mut unbuyable = vec![0; bounds.len()];
        for stretch in listings.flat_map(Stretches::iter) {
            for day in day_of(stretch.start)..=day_of(stretch.end - 1) {
                unbuyable[day] += length(&common(stretch, &bounds[day]));
            }
        }
        let unread: Stretches = unread.iter().map(|it| self.part(it.since, it.until)).collect();
        let mut days = Vec::new();
        for (day, (date, ..)) in calendar.iter().enumerate() {
            days.push(DayTotals {
                date: *date,
                hours: hours(length(&bounds[day])),
                broke: 0,
                fixed: 0,
                unbuyable_hours: hours(unbuyable[day]),
                unread_hours: hours(unread.length_within(&bounds[day])),
            });
        }
        for span in spans {
            if self.broke(span) {
                days[day_of(span.opened_at.as_millisecond())].broke += 1;
            }
            if let Some(at) = span.closed_at.filter(|_| self.was_fixed(span)) {
                days[day_of(at.as_millisecond())].fixed += 1;
            }
        }
        days
    }

    fn reported(&self, span: &ProblemSpan, problem: Problem, gaps: &Gaps<'_>) -> ReportedProblem {
        let part = self.part_of(span);
        ReportedProblem {
            problem,
            lasted_hours: hours(self.lasted(span)),
            hours_in_period: hours(length(&part)),
            unread_hours: hours(gaps.length_within(span, &part)),
        }
    }

    /// `spans` are one listing's, and there is at least one.
    fn listing(&self, spans: &[ProblemSpan], unbuyable: &Stretches, gaps: &Gaps<'_>) -> ListingHours {
        let mut causes = BTreeMap::<ProblemKind, i64>::new();
        for span in spans.iter().filter(|span| span.kind.stops_sales()) {
            *causes.entry(span.kind).or_default() += length(&self.part_of(span));
        }
        causes.retain(|_, millis| *millis > 0);
        ListingHours {
            marketplace_id: spans[0].marketplace_id.clone(),
            sku: spans[0].sku.clone(),
            unbuyable_hours: hours(unbuyable.length()),
            unread_hours: hours(unbuyable.iter().map(|stretch| gaps.length_within(&spans[0], stretch)).sum()),
            causes: causes
                .into_iter()
                .map(|(kind, millis)| CauseHours { kind, hours: hours(millis) })
                .collect(),
        }
    }
}

/// The unread periods, by what they concern.
struct Gaps<'a> {
    of_marketplace: BTreeMap<&'a MarketplaceId, Stretches>,
    of_listing: BTreeMap<(&'a Sku, &'a MarketplaceId), Vec<Stretch>>,
}

impl<'a> Gaps<'a> {
    fn new(frame: &Frame<'_>, unread: &'a [UnreadPeriod], spans: &'a [ProblemSpan]) -> Self {
        let part = |it: &UnreadPeriod| frame.part(it.since, it.until);
        let mut of_marketplace = BTreeMap::new();
        for ProblemSpan { marketplace_id, .. } in spans {
            let wide = unread.iter().filter(|it| it.sku.is_none() && it.touches(marketplace_id));
            of_marketplace.entry(marketplace_id).or_insert_with(|| wide.map(part).collect());
        }
        let mut of_listing = BTreeMap::<_, Vec<_>>::new();
        for period in unread {
            if let Some(listing) = period.sku.as_ref().zip(period.marketplace_id.as_ref()) {
                of_listing.entry(listing).or_default().push(part(period));
            }
        }
        Self { of_marketplace, of_listing }
    }

    /// For how much of `bounds` the listing of `span` couldn't be read.
    fn length_within(&self, span: &ProblemSpan, bounds: &Stretch) -> i64 {
        let wide = self.of_marketplace[&span.marketplace_id].within(bounds);
        let own = self.of_listing.get(&listing_of(span)).into_iter().flatten().map(|it| common(it, bounds));
        wide.chain(own).collect::<Stretches>().length()
    }
}
