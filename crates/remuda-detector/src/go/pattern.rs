//! Go's regular expressions, rewritten for the `regex` crate.
//!
//! Both match alike, but they spell differently: in Go `\w` and `\b` are ASCII, `\<` and a stray `{` are literal,
//! `\Q` quotes, and classes do not nest.

use regex::Regex;

/// `suffix` is appended as it is, with no group around the pattern.
pub(crate) fn compile(pattern: &str, suffix: &str) -> Result<Regex, String> {
    let mut rewriter = Rewriter { rest: pattern, out: String::new() };
    rewriter.rewrite()?;
    Regex::new(&(rewriter.out + suffix)).map_err(|fault| {
        // The earlier lines show the rewritten pattern, which the user never wrote.
        let fault = fault.to_string();
        fault.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    })
}

struct Rewriter<'a> {
    rest: &'a str,
    out: String,
}

impl<'a> Rewriter<'a> {
    fn rewrite(&mut self) -> Result<(), String> {
        while !self.rest.is_empty() {
            if self.eat(r"\Q") {
                let (text, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
                self.out += &regex::escape(text);
                self.rest = rest;
            } else if let Some((_, ours)) = ASSERTIONS.into_iter().find(|(go, _)| self.eat(go)) {
                self.out += ours;
            } else if self.eat("[") {
                self.class()?;
            } else if self.eat("(?") {
                self.group()?;
            } else if let Some(length) = operator_length(self.rest) {
                let operator = self.take(length);
                self.out += operator;
            } else if !self.named_class()? {
                let character = self.character()?;
                self.literal(character);
            }
        }
        Ok(())
    }

    fn class(&mut self) -> Result<(), String> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out += opening;
        loop {
            if let Some(end) = self.rest.strip_prefix("[:").and_then(|rest| rest.find(":]")) {
                let name = self.take(end + 4);
                self.out += name;
            } else if !self.named_class()? {
                let low = self.character()?;
                self.literal(low);
                if !self.rest.starts_with("-]") && self.eat("-") {
                    let high = self.character()?;
                    self.out.push('-');
                    self.literal(high);
                }
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    /// What follows `(?`.
    fn group(&mut self) -> Result<(), String> {
        if ["=", "!", "<=", "<!"].iter().any(|mark| self.rest.starts_with(mark)) {
            return Err("Go's expressions cannot look ahead or behind".into());
        }
        if self.eat("P<") || self.eat("<") {
            // Go allows names that `regex` does not, and nothing here uses them.
            self.rest = self.rest.split_once('>').ok_or("a group's name has no closing >")?.1;
            self.out.push('(');
            return Ok(());
        }
        let end =
            self.rest.find(|flag| !"imsU-".contains(flag)).filter(|end| self.rest[*end..].starts_with([':', ')']));
        let flags = self.take(end.ok_or("the only flags are i, m, s and U")? + 1);
        if flags != ")" {
            self.out.extend(["(?", flags]);
        }
        Ok(())
    }

    /// Rewrites `\d`, `\pL` and their like, if one comes next.
    fn named_class(&mut self) -> Result<bool, String> {
        if let Some((_, ours)) = PERL_CLASSES.into_iter().find(|(go, _)| self.eat(go)) {
            self.out += ours;
            return Ok(true);
        }
        let is_negated = self.eat(r"\P");
        if !is_negated && !self.eat(r"\p") {
            return Ok(false);
        }
        let name = self.braced_or(1)?;
        let (name, is_negated) = name.strip_prefix('^').map_or((name, is_negated), |name| (name, !is_negated));
        self.out.extend([if is_negated { r"\P{" } else { r"\p{" }, name, "}"]);
        Ok(true)
    }

    /// One character, which may be escaped.
    fn character(&mut self) -> Result<char, String> {
        let first = self.next().ok_or("a [ has no closing ]")?;
        if first != '\\' {
            return Ok(first);
        }
        let code = |digits: &str, radix| {
            let code = u32::from_str_radix(digits, radix).ok().and_then(char::from_u32);
            code.ok_or_else(|| format!("{digits:?} is not the code of a character"))
        };
        let octal = self.rest.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        if octal > 1 || self.rest.starts_with('0') {
            return code(self.take(octal), 8);
        }
        match self.next().ok_or("it ends in a backslash")? {
            'x' => code(self.braced_or(2)?, 16),
            'a' => Ok('\x07'),
            'f' => Ok('\x0c'),
            'n' => Ok('\n'),
            'r' => Ok('\r'),
            't' => Ok('\t'),
            'v' => Ok('\x0b'),
            mark if mark.is_ascii() && !mark.is_ascii_alphanumeric() => Ok(mark),
            other => Err(format!("Go's expressions have no \\{other}")),
        }
    }

    /// The text in braces, or else this many bytes.
    fn braced_or(&mut self, length: usize) -> Result<&'a str, String> {
        let parts = if self.eat("{") { self.rest.split_once('}') } else { self.rest.split_at_checked(length) };
        let (text, rest) = parts.ok_or("an escape is cut short")?;
        self.rest = rest;
        Ok(text)
    }

    fn literal(&mut self, character: char) {
        self.out += &regex::escape(character.encode_utf8(&mut [0; 4]));
    }

    fn eat(&mut self, start: &str) -> bool {
        self.rest.strip_prefix(start).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.take(character.len_utf8());
        Some(character)
    }
}

const ASSERTIONS: [(&str, &str); 4] = [(r"\A", r"\A"), (r"\z", r"\z"), (r"\b", r"(?-u:\b)"), (r"\B", r"(?-u:\B)")];
const PERL_CLASSES: [(&str, &str); 6] = [
    (r"\d", "[0-9]"),
    (r"\D", "[^0-9]"),
    (r"\w", "[0-9A-Za-z_]"),
    (r"\W", "[^0-9A-Za-z_]"),
    (r"\s", r"[\t\n\f\r ]"),
    (r"\S", r"[^\t\n\f\r ]"),
];

/// A brace is an operator only as `{2}`, `{2,}` or `{2,5}`.
fn operator_length(text: &str) -> Option<usize> {
    if text.starts_with(['.', '*', '+', '?', '(', ')', '|', '^', '$']) {
        return Some(1);
    }
    let (counts, _) = text.strip_prefix('{')?.split_once('}')?;
    let is_count = |digits: &str| {
        digits == "0" || digits.starts_with(|first| first != '0') && digits.bytes().all(|digit| digit.is_ascii_digit())
    };
    let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
    (is_count(least) && (most.is_empty() || is_count(most))).then_some(counts.len() + 2)
}
