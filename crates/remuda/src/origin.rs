//! Where a result came from, for a report that is read far from the terminal that made it.

use clap::parser::ValueSource;
use clap::{Args, Command};
use jiff::Timestamp;
use remuda_model::{count_of, joined};
use remuda_sim::Scenario;

use crate::input::{Input, Scope};

/// Of files. The command names them all.
const MOST_NAMED: usize = 6;

pub(crate) struct Origin {
    /// The live cluster and the files, in words.
    pub(crate) input: String,
    pub(crate) written: String,
    pub(crate) command: Vec<String>,
    /// The flags with which `simulate` starts from the same cluster, but for the seed.
    pub(crate) input_flags: Vec<String>,
    pub(crate) reads_stdin: bool,
}

impl Origin {
    /// Of this process, which runs the subcommand `A` and has loaded its input.
    pub(crate) fn of<A: Args>(input: &Input, scenario: &Scenario) -> Origin {
        let typed: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
        let paths = [&scenario.cluster, &scenario.kustomize, &input.files.paths].into_iter().flatten();
        let is_stdin = |path: &std::path::PathBuf| path.as_os_str() == "-";
        let name = |path| if is_stdin(path) { "standard input".into() } else { redacted(&path.to_string_lossy()) };
        // Its address has no user or password, and nothing else is taken from a kubeconfig.
        let live = input.live.server().map(|server| format!("the live cluster at {server}"));
        let mut names: Vec<String> = live.into_iter().chain(paths.clone().map(name)).collect();
        if names.len() > MOST_NAMED {
            let rest = names.split_off(MOST_NAMED - 1);
            names.push(count_of(rest.len(), "more file"));
        }
        let mut input_flags = input_flags::<A>(&typed);
        if input.live.server().is_some() && !input_flags.iter().any(|flag| flag == "--live") {
            input_flags.insert(0, "--live".into());
        }
        Origin {
            input: joined(names, "and"),
            written: now().strftime("%Y-%m-%d %H:%M UTC").to_string(),
            command: ["remuda".into()].into_iter().chain(typed.iter().map(|word| redacted(word))).collect(),
            input_flags,
            reads_stdin: paths.clone().any(is_stdin),
        }
    }
}

/// `SOURCE_DATE_EPOCH` is the usual way to ask for the same bytes on every run.
fn now() -> Timestamp {
    let fixed = || Timestamp::from_second(std::env::var("SOURCE_DATE_EPOCH").ok()?.parse().ok()?).ok();
    fixed().unwrap_or_else(Timestamp::now)
}

/// In the order in which they were typed, since a later file wins.
fn input_flags<A: Args>(typed: &[String]) -> Vec<String> {
    let command = A::augment_args(Command::new("remuda"));
    let Ok(matches) = command.clone().try_get_matches_from(typed) else { return Vec::new() };
    let shared = Scope::augment_args(Input::augment_args(Command::new("remuda")));
    let is_wanted = |id: &str| {
        let is_shared = id == "duration" || shared.get_arguments().any(|flag| flag.get_id() == id);
        is_shared && !matches!(id, "seed" | "verbose") && matches.value_source(id) == Some(ValueSource::CommandLine)
    };
    let mut flags = Vec::new();
    for flag in command.get_arguments().filter(|flag| is_wanted(flag.get_id().as_str())) {
        let (id, long) = (flag.get_id().as_str(), format!("--{}", flag.get_long().unwrap_or_default()));
        let name = flag.get_short().map_or_else(|| long.clone(), |short| format!("-{short}"));
        let values = matches.get_raw(id).into_iter().flatten().map(|value| redacted(&value.to_string_lossy()));
        let words = |value: String| match flag.get_action().takes_values() {
            false => vec![name.clone()],
            true if value.starts_with('-') && value != "-" => vec![format!("{long}={value}")],
            true => vec![name.clone(), value],
        };
        flags.extend(matches.indices_of(id).into_iter().flatten().zip(values.map(words)));
    }
    flags.sort();
    flags.into_iter().flat_map(|(_, words)| words).collect()
}

/// No flag takes a secret, but a URL can hold one, before its host or in its query.
fn redacted(word: &str) -> String {
    let Some((scheme, rest)) = word.split_once("://") else { return word.into() };
    let (user, rest) = rest.rsplit_once('@').map_or(("", rest), |(_, rest)| ("***@", rest));
    let (place, query) = rest.split_once('?').map_or((rest, ""), |(place, _)| (place, "?***"));
    format!("{scheme}://{user}{place}{query}")
}
