//! Token buckets, and the work that waits for them.

use std::num::NonZeroU32;

use futures_util::future::join_all;

use super::*;
use crate::domain::UserId;

/// One a minute.
const RATE: Rate = Rate { per_hour: NonZeroU32::new(60).unwrap(), burst: 5 };

/// Asks for `count` tokens at once, and returns how many were given.
async fn take(bench: &Bench, user: Option<UserId>, count: usize, second: i64) -> usize {
    let takes = (0..count).map(|_| bench.store.take_token(INSTALLATION, user, RATE, at(second)));
    join_all(takes).await.into_iter().filter(|taken| taken.as_ref().unwrap().is_ok()).count()
}

#[tokio::test]
async fn a_bucket_gives_its_burst_and_then_its_rate() {
    on_each_database(async |bench| {
        assert_eq!(take(bench, None, 9, 0).await, 5);
        let refused = bench.store.take_token(INSTALLATION, None, RATE, at(59)).await.unwrap();
        assert_eq!(refused, Err(at(60)));
        assert_eq!(take(bench, Some(UserId(7)), 9, 59).await, 5, "a user's bucket is another");
        assert_eq!(take(bench, None, 9, 120).await, 2);
        assert_eq!(take(bench, None, 9, 86_400).await, 5);
    })
    .await;
}

#[tokio::test]
async fn backfill_leaves_half_of_the_burst_to_live_work() {
    on_each_database(async |bench| {
        let paced = |second| Claim { comments: Some(RATE), ..claim(second) };
        use Priority::{Backfill, Live, Paced};
        bench.change(&[wake(1, Live), wake(2, Paced), wake(3, Backfill)]).await;
        take(bench, None, 5, 0).await;
        assert_eq!(bench.drain(&paced(59)).await, [thread(1)]);
        assert_eq!(bench.drain(&paced(179)).await, [thread(2)]);
        assert_eq!(bench.drain(&paced(180)).await, [thread(3)]);
    })
    .await;
}

#[tokio::test]
async fn the_reserve_holds_back_all_but_live_work() {
    on_each_database(async |bench| {
        bench.change(&[wake(1, Priority::Routine), wake(2, Priority::Live)]).await;
        bench.store.pause_routine(INSTALLATION, at(60)).await.unwrap();
        assert_eq!(bench.drain(&claim(59)).await, [thread(2)]);
        assert_eq!(bench.drain(&claim(60)).await, [thread(1)]);
    })
    .await;
}
