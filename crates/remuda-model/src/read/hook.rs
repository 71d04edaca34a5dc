//! How long a `preStop` hook takes, as far as its text tells.

use remuda_document::Value;

use crate::{PreStop, Span};

const SHELLS: [&str; 5] = ["sh", "bash", "ash", "dash", "zsh"];
/// These return at once.
const INSTANT: [&str; 9] = ["echo", "exit", "kill", "killall", "pkill", "rm", "set", "touch", "true"];

pub fn pre_stop(hook: Value) -> PreStop {
    if hook.get("sleep").exists() {
        let seconds = hook.get("sleep").get("seconds").as_i64().unwrap_or(0);
        return PreStop { sleep: Span::seconds(seconds.max(0)), is_open_ended: false };
    }
    let arguments: Vec<&str> = hook.get("exec").get("command").items().filter_map(Value::text).collect();
    let script = match arguments[..] {
        [shell, ref flags @ .., script]
            if SHELLS.contains(&file_name(shell)) && flags.iter().any(|it| it.starts_with('-') && it.contains('c')) =>
        {
            script.replace(">&", ">")
        }
        _ => arguments.join(" "),
    };
    let mut found = PreStop { sleep: Span::ZERO, is_open_ended: hook.get("httpGet").exists() };
    // One in a loop or a branch may come any number of times, and is counted once.
    let mut nested = None;
    for command in script.split(['\n', ';', '&', '|']) {
        let words: Vec<&str> = command.split_whitespace().skip_while(|word| *word == "exec").collect();
        let slept = words.windows(2).position(|pair| file_name(pair[0]) == "sleep");
        match (words.first(), slept.and_then(|at| Some((at, duration(words[at + 1])?)))) {
            (_, Some((0, time))) => found.sleep += time,
            (None, _) => {}
            (Some(first), _) if first.starts_with('#') || INSTANT.contains(&file_name(first)) => {}
            (_, slept) => (found.is_open_ended, nested) = (true, nested.or(slept.map(|(_, time)| time))),
        }
    }
    PreStop { sleep: found.sleep + nested.unwrap_or_default(), ..found }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn duration(word: &str) -> Option<Span> {
    word.parse().or_else(|_| format!("{word}s").parse()).ok()
}
