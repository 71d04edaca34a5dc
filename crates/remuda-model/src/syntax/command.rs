//! The commands that Remuda prints. A name from the input stays a name in them, and never a flag or shell syntax.

use remuda_document::printable;

/// Only `'static` text, which Remuda wrote, can be the program, a verb or a flag.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    start: Vec<String>,
    operands: Vec<String>,
    flags: Vec<String>,
}

impl CommandLine {
    pub fn kubectl(verb: &'static str) -> CommandLine {
        CommandLine { start: vec!["kubectl".into(), verb.into()], ..CommandLine::default() }
    }

    pub fn operand(mut self, text: &str) -> CommandLine {
        self.operands.push(text.into());
        self
    }

    pub fn flag(mut self, flag: &'static str) -> CommandLine {
        self.flags.push(flag.into());
        self
    }

    pub fn option(mut self, flag: &'static str, value: &str) -> CommandLine {
        match value.starts_with('-') {
            true => self.flags.push(format!("{flag}={value}")),
            false => self.flags.extend([flag.into(), value.into()]),
        }
        self
    }

    /// For a program to run with no shell.
    pub fn words(self) -> Vec<String> {
        match self.operands.iter().any(|operand| operand.starts_with('-')) {
            true => [self.start, self.flags, vec!["--".into()], self.operands].concat(),
            false => [self.start, self.operands, self.flags].concat(),
        }
    }

    pub fn line(self) -> String {
        shell_line(&self.words())
    }
}

/// One line to paste into a shell. No quoting keeps a control character from the terminal, so those are spelt out.
pub fn shell_line(words: &[String]) -> String {
    let words: Vec<_> = words.iter().map(|word| printable(word)).collect();
    // Only a NUL is refused, and none is left.
    shlex::try_join(words.iter().map(|word| &**word)).unwrap_or_default()
}
