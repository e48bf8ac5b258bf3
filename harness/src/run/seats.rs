//! How many cases run at once: one for each core, and more while those leave the processors idle.

use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::case::silences::Stalls;
use crate::platform;

/// The share of the usual jobs' cores that is in use when there is room for several cases more, for one more, and for none.
const IDLE: f64 = 0.6;
const ROOMY: f64 = 0.75;
const CROWDED: f64 = 0.95;

/// How many jobs start at a time. The memory that they take has to show before more follow.
pub(super) const STRIDE: usize = 4;

/// There may be more than the spare jobs until the run takes this much memory.
const LIGHT_RUN_BYTES: u64 = 1 << 30;
const MAX_SEATS: usize = 128;
/// A job's runtime, its server's pipes, and some connections.
const DESCRIPTORS_PER_JOB: u64 = 16;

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
    /// Where others keep the machine busy, only stalls make room.
    fn seats(self, taken: usize, stalls: Stalls, machine: Machine) -> usize {
        let by_load = match machine.load.map(|load| load / self.usual as f64) {
            Some(..IDLE) => taken + STRIDE,
            Some(..ROOMY) => taken + 1,
            Some(..CROWDED) => taken,
            _ => taken.saturating_sub(1),
        };
        // More copies of a server that is slow might make each slower still.
        let room = if self.spare == 0 || stalls.recovered > stalls.current { 0 } else { machine.room };
        by_load.max(self.usual + stalls.current).min(room.max(self.usual + self.spare))
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Machine {
    /// How many of its cores are in use.
    load: Option<f64>,
    /// For how many jobs it is known to have memory and descriptors.
    room: usize,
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
    pub fn adjust(&self, stalls: Stalls, machine: Machine) -> usize {
        self.count.send_modify(|count| count.seats = self.jobs.seats(count.taken, stalls, machine));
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

/// Tells how the machine has been used since it was last asked.
pub(super) struct Meter {
    read_at: Instant,
    busy_time: Option<Duration>,
    memory_at_start: Option<u64>,
}

impl Meter {
    pub fn start() -> Self {
        let (busy_time, memory_at_start) = (platform::busy_time(), platform::available_memory());
        Self { read_at: Instant::now(), busy_time, memory_at_start }
    }

    pub fn elapsed(&self) -> Duration {
        self.read_at.elapsed()
    }

    pub fn read(&mut self) -> Machine {
        let (elapsed, before) = (self.elapsed(), self.busy_time);
        (self.read_at, self.busy_time) = (Instant::now(), platform::busy_time());
        let busy = self.busy_time.zip(before).and_then(|(now, before)| now.checked_sub(before));
        let memory = self.memory_at_start.zip(platform::available_memory());
        let is_light = memory.is_some_and(|(start, now)| start.saturating_sub(now) < LIGHT_RUN_BYTES.min(start / 2));
        let most = (platform::descriptor_limit() / DESCRIPTORS_PER_JOB).min(MAX_SEATS as u64) as usize;
        Machine { load: busy.map(|busy| busy.div_duration_f64(elapsed)), room: if is_light { most } else { 0 } }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    const JOBS: Jobs = Jobs { usual: 2, spare: 4 };

    fn stalls(current: usize) -> Stalls {
        Stalls { current, recovered: 0 }
    }

    fn at(load: f64) -> Machine {
        Machine { load: Some(load), room: 0 }
    }

    #[test]
    fn seats_follow_the_load_within_their_bounds() {
        assert_eq!([0.2, 1.3, 1.7, 2.0].map(|load| JOBS.seats(3, stalls(0), at(load))), [6, 4, 3, 2]);
        assert_eq!([JOBS.seats(6, stalls(0), at(0.0)), JOBS.seats(2, stalls(0), at(8.0))], [6, 2]);
        assert_eq!(Jobs::from(2).seats(2, stalls(2), at(0.0)), 2);
    }

    #[test]
    fn stalls_make_room_on_a_machine_that_is_busy_or_does_not_tell() {
        assert_eq!([at(8.0), Machine::default()].map(|machine| JOBS.seats(2, stalls(2), machine)), [4, 4]);
    }

    #[test]
    fn only_a_light_server_that_is_not_slow_gets_more_than_the_spare_jobs() {
        let roomy = Machine { room: 50, ..at(0.0) };
        assert_eq!([20, 60].map(|count| JOBS.seats(count, stalls(count), roomy)), [20 + STRIDE, 50]);
        assert_eq!(JOBS.seats(6, stalls(6), at(0.0)), 6);
        assert_eq!(JOBS.seats(6, Stalls { current: 6, recovered: 7 }, roomy), 6);
        assert_eq!(Jobs::from(2).seats(2, stalls(2), roomy), 2);
    }

    #[test]
    fn a_job_too_many_waits_until_another_has_ended() {
        let seats = Seats::new(JOBS);
        let take = || seats.take().now_or_never();
        let (first, mut second) = (take().unwrap(), take().unwrap());
        assert!(take().is_none());
        seats.adjust(stalls(1), Machine::default());
        let mut third = take().unwrap();
        seats.adjust(stalls(0), Machine::default());
        let mut renewal = std::pin::pin!(third.renew());
        assert!(renewal.as_mut().now_or_never().is_none());
        assert!(second.renew().now_or_never().is_some());
        drop(first);
        assert!(renewal.now_or_never().is_some());
    }
}
