//! Loads the given paths and prints what came of it: `cargo run -p remuda-load --example load PATH...`

use std::process::ExitCode;

use remuda_load::{Request, load};

fn main() -> ExitCode {
    let request = Request { paths: std::env::args_os().skip(1).map(Into::into).collect(), ..Request::default() };
    let loaded = match load(&request) {
        Ok(loaded) => loaded,
        Err(faults) => {
            faults.iter().for_each(|fault| eprintln!("{fault}"));
            return ExitCode::from(2);
        }
    };
    let cluster = &loaded.cluster;
    let (nodes, pods, workloads) = (cluster.node_count(), cluster.pod_count(), cluster.workloads().count());
    let (manifests, stuck, shapes) = (loaded.manifests.len(), loaded.stuck_pods.len(), cluster.cohorts().count());
    println!(
        "{nodes} nodes, {pods} pods ({stuck} stuck) in {shapes} cohorts, {workloads} workloads ({manifests} manifests)"
    );
    loaded.warnings.iter().for_each(|warning| println!("{warning}"));
    loaded.notes.iter().for_each(|note| println!("{:?}: {}", note.kind, note.text));
    if !loaded.skipped.is_empty() {
        println!("skipped: {:?}", loaded.skipped);
    }
    ExitCode::SUCCESS
}
