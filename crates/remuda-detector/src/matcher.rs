//! Tries a log monitor's rules on each new message.

use remuda_model::Time;

use crate::window::Window;
use crate::{LogConfig, Problem};

/// For one log on one machine.
#[derive(Clone, Debug)]
pub struct Matcher {
    window: Window,
}

impl Matcher {
    pub fn new(config: &LogConfig) -> Matcher {
        Matcher { window: Window::new(config.buffer_size) }
    }

    /// Hands `found` each problem that the message completes, with its text and the time of its first line.
    pub fn take(&mut self, config: &LogConfig, message: &str, time: Time, mut found: impl FnMut(&Problem, &str, Time)) {
        self.window.push(message, time);
        for rule in &config.rules {
            let Some((lines, time)) = self.window.find(&rule.pattern) else { continue };
            if rule.unless.iter().any(|pattern| pattern.is_match(lines)) {
                continue;
            }
            let with_suffix = rule.suffix.as_ref().map(|suffix| format!("{lines}; {suffix}"));
            found(&rule.problem, with_suffix.as_deref().unwrap_or(lines), time);
        }
    }
}
