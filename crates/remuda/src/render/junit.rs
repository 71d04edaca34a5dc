//! JUnit XML, which CI systems show as a list of tests.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use remuda_document::printable;

pub(crate) struct Test {
    pub(crate) name: String,
    /// A line, and the details.
    pub(crate) failure: Option<(String, Vec<String>)>,
}

pub(crate) fn write(out: &mut dyn Write, suite: &str, tests: &[Test]) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let (all, failed) =
        (tests.len().to_string(), tests.iter().filter(|test| test.failure.is_some()).count().to_string());
    // XML cannot hold most control characters, even escaped.
    let suite = printable(suite);
    let counts = [("name", &*suite), ("tests", &all), ("failures", &failed)];
    xml.create_element("testsuites").with_attributes(counts).write_inner_content(|xml| {
        let element = xml.create_element("testsuite").with_attributes(counts);
        element.write_inner_content(|xml| tests.iter().try_for_each(|test| write_test(xml, &suite, test))).map(drop)
    })?;
    writeln!(xml.into_inner())
}

fn write_test(xml: &mut Writer<&mut dyn Write>, suite: &str, test: &Test) -> io::Result<()> {
    let element =
        xml.create_element("testcase").with_attributes([("classname", suite), ("name", &printable(&test.name))]);
    let Some((message, details)) = &test.failure else { return element.write_empty().map(drop) };
    let details = details.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    let failure = |xml: &mut Writer<&mut dyn Write>| {
        let element = xml.create_element("failure").with_attribute(("message", &*printable(message)));
        element.write_text_content(BytesText::new(&details)).map(drop)
    };
    element.write_inner_content(failure).map(drop)
}
