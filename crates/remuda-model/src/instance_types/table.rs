//! A table of instance types, as an editor or a spreadsheet saves it.
//!
//! `csv` splits the rows. No crate finds the delimiter, skips a title or reads a price as a spreadsheet writes one.

use std::collections::BTreeMap;

use remuda_document::nearest;

use super::{InstanceType, InstanceTypes};

const NAME: &str = "instance_type";
const COLUMNS: [&str; 10] = [
    NAME,
    "vcpu",
    "memory_mib",
    "gpu",
    "architecture",
    "usd_per_hour",
    "spot_usd_per_hour",
    "max_pods",
    "local_disk_gib",
    "provider",
];
const COLUMN_WORDS: [(&str, &str); 10] = [
    ("price", "usd_per_hour"),
    ("cost", "usd_per_hour"),
    ("usd", "usd_per_hour"),
    ("hour", "usd_per_hour"),
    ("gpu", "gpu"),
    ("cpu", "vcpu"),
    ("core", "vcpu"),
    ("mem", "memory_mib"),
    ("ram", "memory_mib"),
    ("arch", "architecture"),
];

/// Its types by name. What it leaves out is taken from `known`.
pub(super) fn read(table: &str, known: &InstanceTypes) -> Result<BTreeMap<&'static str, InstanceType>, String> {
    let (header_index, delimiter) = find_header(table)
        .ok_or_else(|| format!("the first line must name the columns, out of {}", COLUMNS.join(",")))?;
    let start: usize = table.split_inclusive('\n').take(header_index).map(str::len).sum();
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter as u8).comment(Some(b'#')).trim(csv::Trim::All).flexible(true);
    let mut reader = builder.from_reader(&table.as_bytes()[start..]);
    let header: Vec<String> = reader.headers().map_err(|error| error.to_string())?.iter().map(column).collect();
    check_header(&header).map_err(|fault| format!("line {}: {fault}", header_index + 1))?;

    let mut types = BTreeMap::new();
    for record in reader.records() {
        let record = record.map_err(|error| error.to_string())?;
        if record.iter().all(str::is_empty) || record.iter().map(column).eq(header.iter().cloned()) {
            continue;
        }
        let at_line = |fault: String| format!("line {}: {fault}", line_of(table, start, &record));
        let entry = Row::of(&header, &record, delimiter).and_then(|row| row.over(known)).map_err(at_line)?;
        if types.insert(entry.name.as_str(), entry).is_some_and(|earlier| earlier != entry) {
            return Err(at_line(format!("{:?} is given twice, and differs", entry.name)));
        }
    }
    Ok(types)
}

/// The index of its line, below any title, and what stands between its cells.
fn find_header(table: &str) -> Option<(usize, char)> {
    table.lines().enumerate().filter(|(_, line)| !line.starts_with('#')).find_map(|(index, line)| {
        let delimiter = [',', ';', '\t', '|'].into_iter().find(|delimiter| line.contains(*delimiter))?;
        line.split(delimiter).any(|cell| column(cell) == NAME).then_some((index, delimiter))
    })
}

/// The reader places a record where the last one ended, before any blank lines and comments.
fn line_of(table: &str, start: usize, record: &csv::StringRecord) -> usize {
    let (before, after) = table.split_at(start + record.position().map_or(0, |at| at.byte() as usize));
    let skipped = after.lines().take_while(|line| line.is_empty() || line.starts_with('#'));
    1 + before.matches('\n').count() + skipped.count()
}

fn column(cell: &str) -> String {
    cell.trim().trim_matches(['"', '\u{feff}']).to_lowercase().replace([' ', '-'], "_")
}

/// Other columns are ignored, unless they seem meant for one that is missing.
fn check_header(header: &[String]) -> Result<(), String> {
    let is_given = |column: &str| header.iter().any(|name| name == column);
    for (index, name) in header.iter().enumerate() {
        if COLUMNS.contains(&name.as_str()) {
            if header[..index].contains(name) {
                return Err(format!("the column {name:?} is given twice"));
            }
            continue;
        }
        let by_word = COLUMN_WORDS.into_iter().find(|(word, _)| name.contains(word)).map(|(_, column)| column);
        if let Some(likely) = nearest(name, COLUMNS).or(by_word).filter(|likely| !is_given(likely)) {
            return Err(format!("there is no column {name:?}; did you mean {likely:?}?"));
        }
    }
    if COLUMNS.iter().filter(|column| is_given(column)).count() < 2 {
        return Err(format!("it names no column but {NAME}; the columns are {}", COLUMNS.join(",")));
    }
    Ok(())
}

struct Row<'a> {
    cells: BTreeMap<&'a str, &'a str>,
    has_decimal_commas: bool,
}

impl<'a> Row<'a> {
    fn of(header: &'a [String], record: &'a csv::StringRecord, delimiter: char) -> Result<Row<'a>, String> {
        let is_unnamed = |index: usize| header.get(index).is_none_or(String::is_empty);
        let has_stray = record.iter().enumerate().any(|(index, cell)| is_unnamed(index) && !cell.is_empty());
        if has_stray || !(record.len()..header.len()).all(is_unnamed) {
            let named = header.iter().filter(|name| !name.is_empty()).count();
            return Err(format!("its cells do not match the {named} columns that the header names"));
        }
        let cells = header.iter().map(String::as_str).zip(record).filter(|(_, cell)| !cell.is_empty());
        Ok(Row { cells: cells.collect(), has_decimal_commas: delimiter != ',' })
    }

    fn over(&self, catalog: &InstanceTypes) -> Result<InstanceType, String> {
        let name = *self.cells.get(NAME).ok_or("instance_type is missing")?;
        let old = catalog.get(name).copied().unwrap_or_else(|| InstanceType::named(name.into()));
        let size = |column: &str, old: u32| {
            let size = Some(self.count(column)?.unwrap_or(old)).filter(|size| *size > 0);
            size.ok_or_else(|| match catalog.nearest(name).filter(|_| catalog.get(name).is_none()) {
                Some(likely) => format!("{name:?} needs a {column} above 0; or did you mean {likely:?}?"),
                None => format!("{name:?} needs a {column} above 0"),
            })
        };
        let usd_per_hour = self.price("usd_per_hour")?.or(old.usd_per_hour);
        let spot_usd_per_hour = self.price("spot_usd_per_hour")?.or(old.spot_usd_per_hour);
        if usd_per_hour.iter().chain(&spot_usd_per_hour).any(|price| !(0.0..1e9).contains(price)) {
            return Err(format!("the price of {name:?} is out of range"));
        }
        let architecture = match self.cells.get("architecture").map(|cell| cell.to_lowercase()).as_deref() {
            None => old.architecture,
            Some("x86_64") => "amd64".into(),
            Some("aarch64") => "arm64".into(),
            Some(other) => other.into(),
        };
        Ok(InstanceType {
            name: old.name,
            // A sheet of one's own may name any supplier here.
            provider: self.cells.get("provider").and_then(|cell| cell.to_lowercase().parse().ok()).or(old.provider),
            vcpu: size("vcpu", old.vcpu)?,
            memory_mib: size("memory_mib", old.memory_mib)?,
            gpus: self.count("gpu")?.unwrap_or(old.gpus),
            architecture,
            max_pods: self.count("max_pods")?.or(old.max_pods),
            local_disk_gib: self.count("local_disk_gib")?.or(old.local_disk_gib),
            usd_per_hour,
            spot_usd_per_hour,
        })
    }

    /// `8.192` and `8,192` are refused: which of them is a thousand times the other depends on the country.
    fn count(&self, column: &str) -> Result<Option<u32>, String> {
        let Some(cell) = self.cells.get(column) else { return Ok(None) };
        let whole = [".0", ".00"].iter().find_map(|zeros| cell.strip_suffix(*zeros)).unwrap_or(cell);
        whole
            .parse()
            .map(Some)
            .map_err(|_| format!("{cell:?} is not a valid {column}; write a whole number in digits alone"))
    }

    fn price(&self, column: &str) -> Result<Option<f64>, String> {
        let Some(cell) = self.cells.get(column) else { return Ok(None) };
        let number = cell.trim_matches('$').trim();
        let number = if self.has_decimal_commas { number.replace(',', ".") } else { number.to_owned() };
        number.parse().map(Some).map_err(|_| format!("{cell:?} is not a valid {column}; write it as 0.096"))
    }
}
