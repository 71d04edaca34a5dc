//! The binary against a real etcd and kube-apiserver on loopback, which each test starts for itself.

mod agent;
mod chart;
mod churn;
// `scripts/test aws` runs what is in this module.
#[cfg(feature = "aws")]
mod ec2;
mod faults;
mod guards;
mod kubectl_upgrade;
#[cfg(feature = "aws")]
mod moto;
mod objects;
mod odd_objects;
mod odd_pools;
mod plane;
mod pools;
mod process;
mod protection;
mod proxy;
mod reading;
mod rehearsal;
mod release;
mod remedy;
mod rivals;
mod scheduler;
mod scripted;
mod simulated;
mod upgrade;
mod whole_loop;

use std::time::{Duration, Instant};

/// Generous, since the machine may be busy. A test that passes never waits this long.
const PATIENCE: Duration = Duration::from_secs(150);

#[track_caller]
fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(300));
    }
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// In seconds since the epoch.
fn seconds(time: &serde_json::Value) -> f64 {
    time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond() as f64 / 1000.0
}

fn now() -> f64 {
    jiff::Timestamp::now().as_millisecond() as f64 / 1000.0
}
