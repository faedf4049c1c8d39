//! `cargo test --release --test soak -- [--runs N] [--load-runs N] [--signals N] [--seed N]`: looks for flakes and leaks on Linux.

#[cfg(target_os = "linux")]
mod cases;
#[cfg(target_os = "linux")]
mod crowd;
#[cfg(target_os = "linux")]
mod exploring;
#[cfg(target_os = "linux")]
mod load;
#[cfg(target_os = "linux")]
#[path = "../blackbox/load_cases.rs"]
mod load_cases;
#[cfg(target_os = "linux")]
mod reviewing;
#[cfg(target_os = "linux")]
mod scratch;
#[cfg(target_os = "linux")]
mod sessions;
#[cfg(target_os = "linux")]
mod several_programs;
#[cfg(target_os = "linux")]
mod signals;
#[cfg(target_os = "linux")]
#[path = "../blackbox/trap_cases.rs"]
mod trap_cases;
#[cfg(target_os = "linux")]
mod verdicts;
#[cfg(target_os = "linux")]
#[path = "../blackbox/waking_cases.rs"]
mod waking_cases;

#[derive(clap::Parser)]
struct Options {
    /// Runs of specs with known results, half of which must fail, under CPU load
    #[arg(long, default_value_t = 20_000)]
    runs: usize,
    /// Runs of each load case, alone and again beside busy loops
    #[arg(long, default_value_t = 0)]
    load_runs: usize,
    /// Only the load cases whose titles have one of these, such as "timer alone" or "beside"
    #[arg(long, default_value = "")]
    load_filter: Vec<String>,
    /// Runs that are signalled at a random moment
    #[arg(long, default_value_t = 500)]
    signals: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() {
    let Options {
        runs,
        load_runs,
        load_filter,
        signals,
        seed,
    } = clap::Parser::parse();
    println!("soak: {runs} runs, {signals} signals, seed {seed}");
    #[cfg(target_os = "linux")]
    {
        // Whatever playtestr leaves running then becomes a child of this process.
        rustix::process::set_child_subreaper(Some(rustix::process::getpid())).unwrap();
        fastrand::seed(seed);
        let share = signals / 7;
        let faults = load::soak(load_runs, &load_filter)
            + verdicts::soak(&cases::all(), runs)
            + signals::soak(signals - 5 * share)
            + exploring::soak(share)
            + reviewing::soak(share)
            + sessions::soak(share);
        println!(
            "soak: {} passed, {faults} failed",
            (runs + signals).saturating_sub(faults)
        );
        assert_eq!(faults, 0);
    }
    #[cfg(not(target_os = "linux"))]
    panic!("the soak needs Linux");
}
