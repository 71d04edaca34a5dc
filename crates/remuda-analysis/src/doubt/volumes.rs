//! A run may end between a write and the kubelet's next measurement of it, which really comes at a random time.

use remuda_model::Severity;
use remuda_sim::{Guess, Guesses, View};

pub(super) fn note_unmeasured(view: &View, guesses: &mut Guesses) {
    for key in view.unnoticed_storage_breaches().into_iter().filter_map(|owner| view.top_key(owner)) {
        let text = "a pod is above a storage limit at the end, and is evicted as soon as its kubelet measures that";
        guesses.note(Guess::of_sparing("unmeasuredStorage", Severity::Outage, text), key);
    }
}
