//! Lets a process that runs for months forget the names of objects that are gone.

use std::cell::RefCell;

use super::Sym;
use super::interner::Shard;

thread_local! {
    static BEING_MADE: RefCell<Option<Loan>> = const { RefCell::new(None) };
}

/// The [passing](Sym::passing) strings of one object. Once the last loan of one is dropped, its [`Sym`] may come to
/// stand for another text. So hold the loan for as long as anything that was read with it, or [keep](Sym::keep) that.
///
/// A rehearsal makes none.
#[derive(Debug, Default)]
pub struct Loan(Vec<Sym>);

impl Loan {
    /// Borrows all the passing strings that `read` interns on this thread.
    pub fn during<T>(read: impl FnOnce() -> T) -> (T, Loan) {
        let outer = BEING_MADE.replace(Some(Loan::default()));
        let read = read();
        (read, BEING_MADE.replace(outer).unwrap_or_default())
    }

    /// Makes all its strings last for good.
    pub fn keep(&self) {
        self.0.iter().for_each(|sym| _ = sym.keep());
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.0.iter().for_each(|sym| sym.read(|text| Shard::of(text).take_back(text)));
    }
}

/// `None` if no loan is being made.
pub(super) fn borrow(text: &str) -> Option<Sym> {
    BEING_MADE.with_borrow_mut(|loan| {
        let loan = loan.as_mut().filter(|_| !text.is_empty())?;
        let (sym, is_owed) = Shard::of(text).lend(text);
        loan.0.extend(is_owed.then_some(sym));
        Some(sym)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::stable_hash;

    fn borrowed(text: &str) -> (Sym, Loan) {
        Loan::during(|| Sym::passing(text))
    }

    /// Enough to use every vacant entry many times over. Returns how many entries served.
    fn churn(prefix: &str) -> usize {
        let address = |number| {
            let text = format!("{prefix}-{number}");
            let (sym, _loan) = borrowed(&text);
            assert_eq!(sym.to_string(), text);
            std::ptr::from_ref(sym.0)
        };
        (0..20_000).map(address).collect::<BTreeSet<_>>().len()
    }

    #[test]
    fn entries_are_used_again() {
        assert!(churn("passing") < 2000);
        assert_eq!(Sym::find("passing-7"), None);
    }

    #[test]
    fn a_string_lasts_as_long_as_any_loan_of_it() {
        let ((first, of_first), (second, of_second)) = (borrowed("shared"), borrowed("shared"));
        assert_eq!(first, second);
        drop(of_first);
        churn("meanwhile");
        assert_eq!((first.to_string(), Sym::find("shared")), ("shared".into(), Some(first)));
        assert!(first == "shared" && Sym::from("sha") < first && first < Sym::from("she"));
        let hash = stable_hash(&first);
        drop(of_second);
        assert_eq!(Sym::find("shared"), None);
        assert_eq!(stable_hash(&Sym::from("shared")), hash);
    }

    #[test]
    fn a_string_that_is_kept_outlasts_its_loan() {
        let ways = [
            ("kept", (|sym| _ = sym.keep()) as fn(Sym)),
            ("dereferenced", |sym| assert_eq!(sym.len(), 12)),
            ("interned", |sym| assert_eq!(Sym::from("interned"), sym)),
        ];
        for (text, keep) in ways {
            let (sym, loan) = borrowed(text);
            keep(sym);
            drop(loan);
            churn(text);
            assert_eq!((sym.to_string(), Sym::from(text)), (text.into(), sym));
        }
    }
}
