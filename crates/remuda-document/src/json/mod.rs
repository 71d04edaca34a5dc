//! JSON, by a parser of our own: serde's neither gives the places of values nor streams a list that precedes its kind.

mod parser;
mod split;

pub(crate) use split::{Rest, split};

use crate::batch::Mode;
use crate::diagnostic::Diagnostic;
use crate::source::Source;
use crate::tree::Tree;

/// Parses text that is nothing but values and white space.
pub(crate) fn parse_all(text: &str, mode: Mode) -> Result<Tree, Diagnostic> {
    let (mut tree, mut at) = (Tree::default(), 0);
    let mut parser = parser::Parser::new(text, &mut tree, mode);
    while parser.token(at).is_ok() {
        at = parser.root(at, 0).map_err(|stop| stop.describe(text))?;
    }
    Ok(tree)
}

/// Parses the values that start at these offsets.
pub(crate) fn parse_at(source: &Source, starts: &[usize], mode: Mode) -> Result<Tree, Diagnostic> {
    let mut tree = Tree::default();
    for &start in starts {
        let mut parser = parser::Parser::new(&source.text, &mut tree, mode);
        parser.root(start, 0).map_err(|stop| stop.describe(&source.text).at(source.place(stop.at..stop.at + 1)))?;
    }
    Ok(tree)
}
