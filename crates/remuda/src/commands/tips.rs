//! What to tell someone whose command line is nearly right.

use std::path::Path;

use clap::Error;
use clap::error::{ContextKind, ContextValue, ErrorKind};

/// Puts a tip in place of clap's own, where there is a better one.
pub(super) fn with_tip(mut error: Error) -> Error {
    let stray = [ContextKind::InvalidArg, ContextKind::InvalidSubcommand].into_iter().find_map(|kind| error.get(kind));
    let is_stray = matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand);
    if let Some(tip) = stray.filter(|_| is_stray).and_then(|word| tip(&word.to_string())) {
        // Its usage line would show the flag that clap took to be meant.
        for guess in [ContextKind::SuggestedArg, ContextKind::SuggestedSubcommand, ContextKind::Usage] {
            error.remove(guess);
        }
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn tip(stray: &str) -> Option<&'static str> {
    Some(match stray {
        "version" => "the version is printed by `remuda --version`",
        "-A" | "--all-namespaces" => "every namespace counts, unless -n names one",
        "-R" | "--recursive" => "a folder given with -f is always read to the bottom",
        "-f" | "--filename" => "-f goes after simulate, sweep, explain or sandbox",
        "--fail" | "--fail-zone" | "--drain" => "`remuda simulate` plays one failure, and `remuda sweep` each in turn",
        path if Path::new(path).exists() => "each file or folder of manifests needs its own -f, after the command",
        _ => return None,
    })
}
