//! The command line as a new user meets it.

use std::process::Command;

use crate::run::{Run, refusal_of, remuda, remuda_lines, repository};

/// The words of each command and subcommand, with its help.
fn helps(path: &str) -> Vec<(String, String)> {
    let help = remuda(&format!("{path} --help")).exits(0).out;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let below: Vec<_> =
        names.filter(|name| *name != "help").flat_map(|name| helps(&format!("{path} {name}"))).collect();
    [vec![(path.to_owned(), help)], below].concat()
}

#[test]
fn every_command_has_an_example_that_parses() {
    let helps = helps("");
    assert!(helps.iter().any(|(path, _)| path == " sandbox advance"));
    for (path, help) in helps {
        let examples = remuda_lines(help.split_once("\nExample").map_or("", |(_, examples)| examples));
        assert!(examples.iter().any(|line| line.starts_with(&format!("remuda{path}"))), "no example of remuda{path}");
        for line in examples {
            assert_eq!(refusal_of(line), None, "{line}");
            let files = line.split(' ').filter(|word| word.starts_with("examples/"));
            files.for_each(|file| assert!(repository().join(file).exists(), "{line}"));
        }
    }
}

#[test]
fn the_version_is_the_packages() {
    assert_eq!(remuda("--version").exits(0).out, concat!("remuda ", env!("CARGO_PKG_VERSION"), "\n"));
}

#[test]
fn a_slip_exits_with_2_and_says_what_to_do() {
    for (line, words) in [
        ("", "remuda simulate -f manifests/"),
        ("version", "remuda --version"),
        ("simulat", "'simulate'"),
        ("-f examples/shop", "-f goes after simulate"),
        ("simulate", "with -f"),
        ("simulate examples/shop", "given with -f"),
        ("simulate examples/shop/nodes.yaml", "given with -f"),
        ("simulate -f examples/paced-drain/scenario.yaml", "a scenario is given without -f"),
        ("simulate -f examples/shop worker-1", "given with --fail"),
        ("simulate -f examples/shop -A", "every namespace counts"),
        ("sweep examples/shop", "needs its own -f"),
        ("sweep -f examples/shop --fail worker-1", "`remuda simulate` plays one failure"),
        ("explain", "remuda explain --pending"),
        ("explain -f examples/shop", "--pending"),
        ("explain -f examples/shop db-0", "did you mean \"shop/db-0\"?"),
    ] {
        assert_eq!(remuda(line).exits(2).complains(&[words]).out, "", "{line}");
    }
}

#[test]
fn the_habits_of_kubectl_work() {
    for (habit, plain) in [
        ("explain pod db-0 -n shop", "explain pod/db-0 -n shop"),
        ("why node worker-1", "explain node/worker-1"),
        ("explain worker-1", "explain node/worker-1"),
        ("simulate --fail worker-1,node/worker-2", "simulate --fail worker-1 --fail worker-2"),
    ] {
        let out = |line: &str| remuda(&format!("{line} -f examples/shop")).exits(0).out;
        assert_eq!(out(habit), out(plain));
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let script = remuda("completions bash").exits(0).out;
    for (before, start, whole) in
        [("", "swe", "sweep"), ("sweep", "--fail-", "--fail-on"), ("sweep --each", "z", "zone")]
    {
        let ask = format!(
            "COMP_WORDS=(remuda {before} {start}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _remuda remuda {start} ${{COMP_WORDS[COMP_CWORD - 1]}}; echo ${{COMPREPLY[@]}}"
        );
        assert_eq!(Run::of(Command::new("bash").args(["-c", &(script.clone() + &ask)])).out.trim(), whole);
    }
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        remuda(&format!("completions {shell}")).exits(0).says(&["fail-on"]);
    }
}

/// What it prints on a terminal of 80 columns.
fn on_terminal(line: &str, variables: &[(&str, &str)]) -> String {
    const SPAWN: &str =
        "import pty, sys; pty.spawn(['sh', '-c', 'stty rows 24 cols 80; exec \"$0\" \"$@\"', *sys.argv[1:]])";
    let mut python = Command::new("python3");
    python.args(["-c", SPAWN, env!("CARGO_BIN_EXE_remuda")]).args(line.split(' ')).current_dir(repository());
    python.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("TERM", "xterm");
    Run::of(python.envs(variables.iter().copied())).exits(0).out
}

#[test]
fn only_a_terminal_gets_colour_and_broken_lines() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    // A command is left whole, to be pasted.
    let is_wrapped = |line: &str| line.len() <= 80 || line.trim_start().starts_with("kubectl ");
    for line in ["simulate -f examples/shop --fail worker-1", "explain --pending -f conformance/exports/get-all.yaml"] {
        let (piped, plain) = (remuda(line).exits(0).out, on_terminal(line, &[("NO_COLOR", "1")]));
        assert!(on_terminal(line, &[]).contains('\x1b') && !plain.contains('\x1b') && !piped.contains('\x1b'));
        assert!(piped.lines().any(|line| line.len() > 80) && plain.lines().all(is_wrapped), "{plain}");
        assert_eq!(words(&plain), words(&piped));
    }
    assert!(
        on_terminal("--help", &[]).contains('\x1b') && !on_terminal("--help", &[("NO_COLOR", "1")]).contains('\x1b')
    );
    let patch = r#"kubectl patch deployment cart -n shop -p '{"spec":{"replicas":2}}'"#;
    assert!(on_terminal("sweep -f examples/shop", &[]).contains(patch));
}
