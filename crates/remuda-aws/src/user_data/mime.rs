//! Adds parts to a MIME message, and keeps every byte of those that it has. nodeadm reads no nested message.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const BASE64_LINE_BYTES: usize = 57;

pub(super) struct Multipart {
    /// Its headers and preamble.
    head: String,
    /// `--` and the boundary.
    delimiter: String,
    newline: &'static str,
    /// Each with its headers, and with the line end that belongs to the next delimiter.
    parts: Vec<String>,
}

impl Multipart {
    /// `None` if the text is no MIME message.
    pub(super) fn parse(text: &str) -> Result<Option<Multipart>, String> {
        let Some((content_type, body)) = content_type(text) else { return Ok(None) };
        if !media_type(&content_type).starts_with("multipart/") {
            return Ok(Some(Multipart { parts: vec![format!("{text}\n")], ..Multipart::avoiding(text) }));
        }
        let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
        let boundary = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("boundary"));
        let delimiter =
            format!("--{}", boundary.ok_or("is multipart, but has no boundary")?.1.trim().trim_matches('"'));
        let mut marks: Vec<Range<usize>> = Vec::new();
        let (mut at, mut end) = (text.len() - body.len(), text.len());
        for line in body.split_inclusive('\n') {
            match line.trim_end().strip_prefix(&delimiter) {
                Some("") => marks.push(at..at + line.len()),
                Some("--") => {
                    end = at;
                    break;
                }
                _ => {}
            }
            at += line.len();
        }
        let first = marks.first().ok_or("is multipart, but has no part")?;
        let newline = if text[first.clone()].ends_with("\r\n") { "\r\n" } else { "\n" };
        let ends = marks.iter().skip(1).map(|mark| mark.start).chain([end]);
        // A last delimiter that lacks its closing dashes opens no part.
        let parts =
            marks.iter().zip(ends).map(|(mark, end)| &text[mark.end..end]).filter(|part| !part.trim().is_empty());
        let parts = parts.map(|part| if part.ends_with('\n') { part.into() } else { format!("{part}{newline}") });
        let mut head = text[..first.start].to_owned();
        // Without it, cloud-init does not take the data for MIME.
        if !head.to_ascii_lowercase().contains("mime-version:") {
            head.insert_str(0, &format!("MIME-Version: 1.0{newline}"));
        }
        Ok(Some(Multipart { head, newline, parts: parts.collect(), delimiter }))
    }

    /// A message with the text as its one part, or with none if that is blank.
    pub(super) fn around(media_type: &str, text: &str) -> Multipart {
        let mut message = Multipart::avoiding(text);
        if !text.trim().is_empty() {
            message.append(media_type, text);
        }
        message
    }

    fn avoiding(text: &str) -> Multipart {
        let boundary = (0u32..).map(|number| format!("remuda-{number}-part")).find(|boundary| !text.contains(boundary));
        let boundary = boundary.unwrap_or_default();
        let head = format!("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"{boundary}\"\n\n");
        Multipart { head, delimiter: format!("--{boundary}"), newline: "\n", parts: Vec::new() }
    }

    /// Still in their transfer encoding.
    pub(super) fn bodies(&self, wanted: &str) -> Vec<&str> {
        let typed = self.parts.iter().filter_map(|part| content_type(part));
        typed.filter(|(content_type, _)| media_type(content_type) == wanted).map(|(_, body)| body).collect()
    }

    pub(super) fn prepend(&mut self, media_type: &str, body: &str) {
        self.parts.insert(0, self.part(media_type, body));
    }

    pub(super) fn append(&mut self, media_type: &str, body: &str) {
        self.parts.push(self.part(media_type, body));
    }

    /// cloud-init garbles what is not ASCII in a part that has no transfer encoding.
    fn part(&self, media_type: &str, body: &str) -> String {
        let newline = self.newline;
        let head = format!("Content-Type: {media_type}; charset=\"utf-8\"{newline}");
        if body.is_ascii() {
            return format!("{head}{newline}{body}{newline}");
        }
        let lines: String =
            body.as_bytes().chunks(BASE64_LINE_BYTES).map(|line| STANDARD.encode(line) + newline).collect();
        format!("{head}Content-Transfer-Encoding: base64{newline}{newline}{lines}")
    }

    pub(super) fn into_text(self) -> String {
        let Multipart { head, delimiter, newline, parts } = self;
        let parts = parts.iter().map(|part| [&delimiter, newline, part].concat()).collect::<String>();
        format!("{head}{parts}{delimiter}--{newline}")
    }
}

/// The value of that header, and the body. `None` unless the text starts with headers that include it.
fn content_type(text: &str) -> Option<(String, &str)> {
    let (mut found, mut is_in_it, mut length) = (None::<String>, false, 0);
    for line in text.split_inclusive('\n') {
        if line.trim().is_empty() {
            length += line.len();
            break;
        } else if line.starts_with([' ', '\t']) {
            found.iter_mut().filter(|_| is_in_it).for_each(|value| value.push_str(line.trim_end()));
        } else {
            let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            // As Python's parser does, a line that is no header starts the body.
            let Some((name, value)) = line.split_once(':').filter(|(name, _)| is_name(name)) else { break };
            is_in_it = name.eq_ignore_ascii_case("content-type");
            found = is_in_it.then(|| value.trim().to_owned()).or(found);
        }
        length += line.len();
    }
    Some((found?, &text[length..]))
}

fn media_type(content_type: &str) -> String {
    content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}
