//! How many cases run at once: one for each core, and more while those leave the processors idle.

use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::platform;

/// The share of the usual jobs' cores that is in use when there is room for a case more, and when there is one too many.
const ROOMY: f64 = 0.75;
const CROWDED: f64 = 0.95;

/// How many servers run side by side.
#[derive(Clone, Copy)]
pub struct Jobs {
    pub usual: usize,
    /// How many more there may be, in place of those whose cases only wait.
    pub spare: usize,
}

impl From<usize> for Jobs {
    fn from(usual: usize) -> Self {
        Self { usual, spare: 0 }
    }
}

impl Jobs {
    /// `load` is how many cores of the whole machine are in use. Where others keep it busy, only stalls make room.
    fn seats(self, taken: usize, stalls: usize, load: Option<f64>) -> usize {
        let by_load = match load.map(|load| load / self.usual as f64) {
            Some(..ROOMY) => taken + 1,
            Some(..CROWDED) => taken,
            _ => taken.saturating_sub(1),
        };
        by_load.max(self.usual + stalls).min(self.usual + self.spare)
    }
}

#[derive(Clone, Copy)]
struct Count {
    seats: usize,
    taken: usize,
}

/// A job runs cases only while it has a seat. Without one it keeps its server, which is costly to start.
pub(super) struct Seats {
    jobs: Jobs,
    count: watch::Sender<Count>,
}

pub(super) struct Seat<'a>(Option<&'a Seats>);

impl Seats {
    pub fn new(jobs: Jobs) -> Self {
        Self { jobs, count: watch::Sender::new(Count { seats: jobs.usual, taken: 0 }) }
    }

    pub async fn take(&self) -> Seat<'_> {
        let mut changes = self.count.subscribe();
        while !self.change_if(|count| count.taken < count.seats, |taken| taken + 1) {
            let _ = changes.changed().await;
        }
        Seat(Some(self))
    }

    /// Gives the new number of seats.
    pub fn adjust(&self, stalls: usize, load: Option<f64>) -> usize {
        self.count.send_modify(|count| count.seats = self.jobs.seats(count.taken, stalls, load));
        self.count.borrow().seats
    }

    fn change_if(&self, is_due: fn(&Count) -> bool, change: fn(usize) -> usize) -> bool {
        self.count.send_if_modified(|count| is_due(count).then(|| count.taken = change(count.taken)).is_some())
    }
}

impl Seat<'_> {
    /// Gives the seat up if there are too many, and then waits for another.
    pub async fn renew(&mut self) {
        let leaves = |seats: &mut &Seats| seats.change_if(|count| count.taken > count.seats, |taken| taken - 1);
        if let Some(seats) = self.0.take_if(leaves) {
            *self = seats.take().await;
        }
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.0.map(|seats| seats.change_if(|_| true, |taken| taken - 1));
    }
}

/// Tells how many cores have been in use since it was last asked.
pub(super) struct LoadMeter(Instant, Option<Duration>);

impl LoadMeter {
    pub fn start() -> Self {
        Self(Instant::now(), platform::busy_time())
    }

    pub fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }

    pub fn read(&mut self) -> Option<f64> {
        let Self(began, before) = std::mem::replace(self, Self::start());
        Some(self.1?.checked_sub(before?)?.div_duration_f64(self.0 - began))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    const JOBS: Jobs = Jobs { usual: 2, spare: 4 };

    #[test]
    fn seats_follow_the_load_within_their_bounds() {
        assert_eq!([0.2, 1.7, 2.0].map(|load| JOBS.seats(4, 0, Some(load))), [5, 4, 3]);
        assert_eq!([JOBS.seats(6, 0, Some(0.0)), JOBS.seats(2, 0, Some(8.0))], [6, 2]);
        assert_eq!(Jobs::from(2).seats(2, 2, Some(0.0)), 2);
    }

    #[test]
    fn stalls_make_room_on_a_machine_that_is_busy_or_does_not_tell() {
        assert_eq!([Some(8.0), None].map(|load| JOBS.seats(2, 2, load)), [4, 4]);
    }

    #[test]
    fn a_job_too_many_waits_until_another_has_ended() {
        let seats = Seats::new(JOBS);
        let take = || seats.take().now_or_never();
        let (first, mut second) = (take().unwrap(), take().unwrap());
        assert!(take().is_none());
        seats.adjust(1, None);
        let mut third = take().unwrap();
        seats.adjust(0, None);
        let mut renewal = std::pin::pin!(third.renew());
        assert!(renewal.as_mut().now_or_never().is_none());
        assert!(second.renew().now_or_never().is_some());
        drop(first);
        assert!(renewal.now_or_never().is_some());
    }
}
