//! Starts the program, and reads what it says.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs in the repository. `line` is split at its spaces.
pub(crate) fn remuda(line: &str) -> Run {
    Run::of(&mut command(&repository(), line))
}

fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_remuda"));
    command.args(line.split_whitespace()).current_dir(folder);
    // It finds no kubeconfig, and no wish for colour.
    command.env_clear().env("HOME", folder);
    command
}

/// A test's own files.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        command(self.0.path(), line)
    }

    pub(crate) fn remuda(&self, line: &str) -> Run {
        Run::of(&mut self.command(line))
    }

    /// With a file as its standard input.
    pub(crate) fn remuda_reading(&self, name: &str, line: &str) -> Run {
        Run::of(self.command(line).stdin(File::open(self.path(name)).unwrap()))
    }
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: Option<i32>,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Run {
        Run::from(command.output().unwrap())
    }

    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Run {
        assert_eq!(self.status, Some(status), "\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, phrases: &[&str]) -> Run {
        for phrase in phrases {
            assert!(self.out.contains(phrase), "{phrase:?} is not in:\n{}{}", self.out, self.err);
        }
        self
    }

    #[track_caller]
    pub(crate) fn complains(self, phrases: &[&str]) -> Run {
        for phrase in phrases {
            assert!(self.err.contains(phrase), "{phrase:?} is not in:\n{}", self.err);
        }
        self
    }

    /// Of a run that succeeded.
    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.exits(0).out).unwrap()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

#[track_caller]
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is not a list"))
}

/// That field of each item.
#[track_caller]
pub(crate) fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    items(list).iter().map(|item| &item[field]).collect()
}

/// The items that have all the fields of `pattern`.
#[track_caller]
pub(crate) fn matching(list: &Value, pattern: Value) -> Value {
    let fields = pattern.as_object().unwrap();
    items(list).iter().filter(|item| fields.iter().all(|(name, value)| item[name] == *value)).cloned().collect()
}

/// The only such item.
#[track_caller]
pub(crate) fn one(list: &Value, pattern: Value) -> Value {
    match items(&matching(list, pattern.clone())) {
        [item] => item.clone(),
        found => panic!("{} items match {pattern} in {list:#}", found.len()),
    }
}

/// When each such event happened, in seconds.
#[track_caller]
pub(crate) fn times(outcome: &Value, pattern: Value) -> Vec<f64> {
    items(&matching(&outcome["timeline"], pattern)).iter().map(|event| event["at"].as_f64().unwrap()).collect()
}

/// At any depth below a folder of the repository.
pub(crate) fn files_under(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = repository().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(path) } else { vec![path] }).collect()
}

/// Each call of `remuda` in some lines of shell, to the end of its line.
pub(crate) fn remuda_lines(shell: &str) -> Vec<&str> {
    let is_call = |before: &str| {
        let before = before.trim();
        before.is_empty() || ["$", "|", "&&", ";", "(", "run:"].iter().any(|lead| before.ends_with(lead))
    };
    let starts = shell.lines().flat_map(|line| line.match_indices("remuda ").map(move |(at, _)| line.split_at(at)));
    starts.filter(|(before, _)| is_call(before)).map(|(_, call)| call).collect()
}

/// What `remuda` has against the flags of a line of shell. A final `--help` keeps it from acting on them.
pub(crate) fn refusal_of(line: &str) -> Option<String> {
    let is_end = |word: &String| word == "--" || word.starts_with(['|', '>', '<', '&']) || word.starts_with("2>");
    let words = shlex::Shlex::new(line).skip(1).take_while(|word| !is_end(word));
    let words: Vec<String> = words.collect();
    let own = words.iter().position(|word| word.ends_with([';', ')'])).map_or(&words[..], |last| &words[..=last]);
    let run = Run::of(
        command(&repository(), "").args(own.iter().map(|word| word.trim_end_matches([';', ')']))).arg("--help"),
    );
    (run.status != Some(0)).then_some(run.err)
}
