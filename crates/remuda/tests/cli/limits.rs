//! Input that is past a limit, or at the edge of what a number holds.

use std::process::Command;

use remuda_model::Rng;

use crate::manifests::{deployment, nodes, scenario};
use crate::run::{Folder, Run, remuda, repository};
use crate::untidy::gzip;

/// With 512 MiB of address space, and a minute of processor time however busy the machine is.
fn capped(folder: &Folder, line: &str) -> Run {
    let script = format!("ulimit -v 524288 && ulimit -t 60 && ulimit -c 0 && exec \"$0\" {line}");
    Run::of(
        Command::new("/bin/sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_remuda")])
            .current_dir(folder.path(""))
            .env_clear(),
    )
}

#[test]
fn what_is_past_a_limit_is_refused_in_little_memory() {
    let scale = |name: &str, replicas: u32| format!("{{scale: {{workload: deploy/{name}, replicas: {replicas}}}}}");
    let steps = |steps: String| scenario(&format!("steps: [{steps}]"));
    let level = |level: usize| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
    let folder = Folder::with(&[
        ("web.yaml", &(nodes(&["a1"]) + &deployment("web", 1, "") + &deployment("api", 1, ""))),
        ("huge.yaml", &deployment("web", 2_000_000_000, "")),
        ("aliases.yaml", &format!("a0: &a0 lol\n{}", (1..12).map(level).collect::<String>())),
        ("scale.yaml", &steps(scale("web", 2_000_000_000))),
        ("sum.yaml", &steps(scale("web", 2_000_000))),
        ("steps.yaml", &steps("{cordon: {node: a1}}, ".repeat(10_001))),
    ]);
    // Ten gibibytes.
    folder.write("bomb.gz", gzip(format!("# {}\n", "x".repeat(1 << 20))).repeat(10 << 10));
    folder.write("faults.gz", gzip("---\nkind: Pod\nmetadata:\n  name: a\n".repeat(1000)).repeat(100_000));
    let cases = [
        ("simulate -f huge.yaml", "limit of 2000000 pods"),
        ("simulate -f web.yaml scale.yaml", "limit of 2000000 pods"),
        ("simulate -f web.yaml sum.yaml", "2000001 pods in all"),
        ("simulate -f web.yaml steps.yaml", "at most 10000 steps"),
        ("sweep -f aliases.yaml", "aliases expand"),
        ("sweep -f - < bomb.gz", "times its size"),
        ("sweep -f faults.gz", "more like these are not shown"),
        ("sweep -f /dev/zero", "binary file"),
        ("sweep -f web.yaml --baseline /dev/zero", "binary file"),
        ("sweep -f web.yaml --seeds 2000000000", "1000"),
    ];
    for (line, limit) in cases {
        capped(&folder, line).exits(2).complains(&[limit]);
    }
    capped(&folder, "sweep -f web.yaml").exits(0);
}

/// For each kind of number in the files of `extremes/`.
const EXTREMES: [(&str, &str); 15] = [
    ("time", "9999-12-30T00:00:00Z 9999-12-31T23:59:59Z 1970-01-01T00:00:01Z 0001-01-01T00:00:00Z"),
    ("int64", "9223372036854775807 -9223372036854775807 9223372036 0"),
    ("seconds", "9223372036854775807 2147483647 0"),
    ("int32", "2147483647 -2147483648"),
    ("priority", "1000000000 -2147483648"),
    ("count", "4294967295 2147483647 0"),
    ("positive", "2147483647"),
    ("share", "4294967295 4294967295% 2147483647"),
    ("quantity", "8Ei 1e30 9223372036854775807 9223372036854775807m 1n 0"),
    ("whole", "9223372036854775807 0"),
    ("level", "8Ei 100% 99.999% 1 0"),
    ("duration", "0s 1ms 36500d"),
    ("step", "0s 366d"),
    ("number", "0 1e300 1e-300"),
    ("seed", "18446744073709551615"),
];

struct Dice {
    rng: Rng,
    share: f64,
}

impl Dice {
    fn extreme(&mut self, kind: &str) -> Option<&'static str> {
        let choices: Vec<_> = EXTREMES.iter().find(|(name, _)| *name == kind).unwrap().1.split(' ').collect();
        self.rng.chance(self.share).then(|| choices[self.rng.below(choices.len())])
    }

    /// Puts a value in the place of each `<KIND USUAL>`.
    fn fill(&mut self, text: &str) -> String {
        let mut fill = |piece: &str| match piece.split_once('>') {
            Some((slot, rest)) => {
                let (kind, usual) = slot.split_once(' ').unwrap();
                format!("{}{rest}", self.extreme(kind).unwrap_or(usual))
            }
            None => piece.to_owned(),
        };
        text.split('<').map(&mut fill).collect()
    }
}

/// Every setting that is one number, with its kind. A kubelet refuses most extremes of the periods for a shutdown.
fn numeric_settings() -> Vec<(String, &'static str)> {
    let schema = remuda("schema settings").json();
    let kind = |setting: &serde_json::Value| match setting["type"].as_str()? {
        "number" => Some("number"),
        "integer" => Some(if setting["minimum"] == 0 { "count" } else { "int32" }),
        _ => setting["pattern"].as_str()?.contains("|ms|").then_some("duration"),
    };
    let settings = schema["properties"].as_object().unwrap();
    let free = settings.iter().filter(|(name, _)| !name.starts_with("shutdownGracePeriod"));
    free.filter_map(|(name, setting)| Some((name.clone(), kind(setting)?))).collect()
}

/// A debug build panics on overflow, so this is a test of all the arithmetic. `REMUDA_SEEDS` runs other seeds.
#[test]
fn extreme_numbers_neither_overflow_nor_hang() {
    let seeds = std::env::var("REMUDA_SEEDS").unwrap_or("24".into());
    let (from, to) = seeds.split_once("..").unwrap_or(("0", &seeds));
    let read =
        |name| std::fs::read_to_string(repository().join("crates/remuda/tests/cli/extremes").join(name)).unwrap();
    let (folder, settings) = (Folder::with(&[]), numeric_settings());
    assert!(settings.len() > 30, "{settings:?}");
    for seed in from.parse::<u64>().unwrap()..to.parse().unwrap() {
        let mut dice = Dice { rng: Rng::new(seed, "extremes"), share: [0.03, 0.1, 0.3][seed as usize % 3] };
        let cluster = dice.fill(&read("cluster.yaml"));
        let workloads: Vec<_> = cluster.split("---\n").filter(|object| object.contains("edition")).collect();
        folder.write("second.yaml", workloads.join("---\n").replace("edition: first", "edition: second"));
        folder.write("cluster.yaml", &cluster);
        folder.write("scenario.yaml", dice.fill(&read("scenario.yaml")));
        folder.write(
            "types.csv",
            dice.fill("instance_type,vcpu,memory_mib,gpu\nrack,<positive 4>,<positive 16384>,<count 0>"),
        );
        let mut flags = dice.fill("--instance-types types.csv --seed <seed 0>");
        flags.extend(settings.iter().filter_map(|(name, kind)| Some(format!(" --set {name}={}", dice.extreme(kind)?))));
        let others = [
            "sweep --seeds 2 --duration 1h -f cluster.yaml",
            "sweep --event drain --duration 1h -f cluster.yaml",
            "explain node/a -f cluster.yaml",
            "simulate --fail worker-1 --duration 1h -f second.yaml",
        ];
        for line in ["simulate scenario.yaml --html page -f cluster.yaml", others[seed as usize % others.len()]] {
            let run = capped(&folder, &format!("{line} {flags}"));
            assert!(matches!(run.status, Some(0 | 1)), "seed {seed}: {line} {flags}\n{:?}\n{}", run.status, run.err);
        }
    }
}
