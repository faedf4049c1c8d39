//! Making the machine busy.

use std::sync::atomic::{AtomicBool, Ordering};

const JOBS_PER_CORE: usize = 32;
const BUSY_LOOPS_PER_CORE: usize = 2;

fn cores() -> usize {
    std::thread::available_parallelism().unwrap().get()
}

pub fn jobs() -> usize {
    (JOBS_PER_CORE * cores()).min(256)
}

pub fn beside_busy_loops<T>(work: impl FnOnce() -> T) -> T {
    let is_running = AtomicBool::new(true);
    std::thread::scope(|scope| {
        for _ in 0..BUSY_LOOPS_PER_CORE * cores() {
            scope.spawn(|| {
                while is_running.load(Ordering::Relaxed) {
                    std::hint::black_box(());
                }
            });
        }
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        is_running.store(false, Ordering::Relaxed);
        result.unwrap()
    })
}
