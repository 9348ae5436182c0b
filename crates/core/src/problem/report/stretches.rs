//! Sets of instants, so that an hour with two causes counts once.

/// From one instant up to another, in milliseconds since 1970.
pub(super) type Stretch = std::ops::Range<i64>;

/// Stretches that are in order and don't overlap.
#[derive(Debug, Default, Clone)]
pub(super) struct Stretches(Vec<Stretch>);

impl FromIterator<Stretch> for Stretches {
    fn from_iter<I: IntoIterator<Item = Stretch>>(stretches: I) -> Self {
        let mut stretches: Vec<_> = stretches.into_iter().filter(|it| !it.is_empty()).collect();
        stretches.sort_unstable_by_key(|it| it.start);
        stretches.dedup_by(|next, kept| {
            let is_joined = next.start <= kept.end;
            if is_joined {
                kept.end = kept.end.max(next.end);
            }
            is_joined
        });
        Self(stretches)
    }
}

impl Stretches {
    pub(super) fn iter(&self) -> impl Iterator<Item = &Stretch> {
        self.0.iter()
    }

    pub(super) fn length(&self) -> i64 {
        self.iter().map(length).sum()
    }

    /// The parts that fall in `bounds`.
    pub(super) fn within(&self, bounds: &Stretch) -> impl Iterator<Item = Stretch> {
        let first = self.0.partition_point(|it| it.end <= bounds.start);
        self.0[first..].iter().take_while(|it| it.start < bounds.end).map(|it| common(it, bounds))
    }

    pub(super) fn length_within(&self, bounds: &Stretch) -> i64 {
        self.within(bounds).map(|it| length(&it)).sum()
    }
}

pub(super) fn common(one: &Stretch, other: &Stretch) -> Stretch {
    one.start.max(other.start)..one.end.min(other.end)
}

pub(super) fn length(stretch: &Stretch) -> i64 {
    (stretch.end - stretch.start).max(0)
}

/// To two decimals.
pub(super) fn hours(millis: i64) -> f64 {
    (millis as f64 / 36_000.0).round() / 100.0
}
