//! The cheapest nodes on which every pod runs, and finds room again after a loss.
//!
//! Arithmetic proposes and the simulator decides. `cover` holds what any layout must add up to, which gives the lower
//! bound and ranks layouts for `propose`. `proof` sweeps one, and `search` keeps the cheapest that passed.

mod cover;
mod groups;
mod homeless;
mod needs;
mod offers;
mod proof;
mod propose;
mod remove;
mod report;
mod search;
mod simplex;
mod stage;

use remuda_document::Diagnostic;
use serde::Serialize;

pub use self::report::{Kept, KeptFor, Line, Removal, Size, Unhelped};

use self::cover::Cover;
use self::groups::Survey;
use self::offers::Market;
use self::proof::Prover;
use self::stage::Stage;
use crate::Setup;
use crate::sweep::{Each, Progress};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub survive: Survive,
    /// Names of instance types, which may hold `*` and `?`. With none, each pool keeps its own.
    pub types: Vec<String>,
    pub zones: Option<u32>,
    /// Picks this many of today's nodes to do without, in place of a new layout.
    pub remove: Option<usize>,
}

/// The loss after which every pod must find room again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum Survive {
    None,
    #[default]
    Node,
    Zone,
}

impl Survive {
    fn each(self) -> Option<Each> {
        match self {
            Survive::None => None,
            Survive::Node => Some(Each::Node),
            Survive::Zone => Some(Each::Zone),
        }
    }
}

/// How many nodes of each offer.
type Layout = Vec<u32>;

pub fn run(setup: &Setup, options: &Options, progress: &dyn Progress) -> Result<Size, Diagnostic> {
    let survey = Survey::of(&setup.loaded, options)?;
    let market = Market::of(&setup.loaded.cluster, &survey, options)?;
    let vacated = Stage::without(setup, market.offers.iter().flat_map(|offer| &offer.today).chain(&market.dropped));
    let needs = needs::of(&setup.loaded, &vacated, &market)?;
    let cover = Cover::of(&needs, &market, options.survive);
    let pods = needs.iter().map(|need| need.pods).sum::<u64>();
    let prover = Prover { market: &market, survive: options.survive, progress };
    let (found, remove) = match options.remove {
        Some(count) => remove::choose(setup, &prover, &cover, count)?,
        None => (search::cheapest(&vacated, &prover, &cover, pods)?, Vec::new()),
    };
    Ok(Size::of(setup, options, (&survey, &market), cover.lower_bound, found, &remove))
}
