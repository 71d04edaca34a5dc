//! The notations of Go's standard library, in which node-problem-detector's files and messages are written.

mod layout;
mod pattern;

use std::fmt::Write;

pub use self::layout::Layout;
pub(crate) use self::pattern::compile;

/// As Go's `%q`.
pub fn quoted(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        let _ = match character {
            '"' | '\\' => write!(out, "\\{character}"),
            '\x07'..='\r' => write!(out, "\\{}", char::from(b"abtnvfr"[character as usize - 7])),
            '\0'..='\x1f' | '\x7f' => write!(out, "\\x{:02x}", character as u32),
            _ if character.is_control() || character.is_whitespace() && character != ' ' => {
                write!(out, "\\u{:04x}", character as u32)
            }
            _ => out.write_char(character),
        };
    }
    out + "\""
}
