//! What several drivers say about one GPU.

use std::collections::{HashMap, HashSet};

use cl_query::DeviceType;

use super::candidate::Candidate;
use super::identity::DeviceIdentity;

/// Corrects each GPU by the other drivers' views of it. rusticl, for one, calls an APU discrete, and
/// offers only the memory that the firmware has set aside for it.
pub(super) fn compare(candidates: &mut [Candidate]) {
    let mut by_identity: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, candidate) in
        candidates.iter().enumerate().filter(|(_, own)| own.types.contains(DeviceType::GPU))
    {
        let uuid = candidate.identity.filter(|own| matches!(own, DeviceIdentity::Uuid(_)));
        for identity in uuid.into_iter().chain(candidate.address.map(DeviceIdentity::Pci)) {
            by_identity.entry((identity, candidate.vendor)).or_default().push(index);
        }
    }
    let mut corrections = Vec::new();
    for indices in by_identity.values() {
        let views = || indices.iter().map(|index| &candidates[*index]);
        // An identity that one driver gives to several devices identifies nothing.
        if views().map(Candidate::driver).collect::<HashSet<_>>().len() < indices.len() {
            continue;
        }
        let is_integrated = views().map(|view| view.is_integrated).max().flatten();
        let most_memory = views().filter_map(|view| view.memory).max().unwrap_or(0);
        corrections.extend(indices.iter().map(|index| (*index, is_integrated, most_memory)));
    }
    for (index, is_integrated, most_memory) in corrections {
        let view = &mut candidates[index];
        view.is_integrated = view.is_integrated.max(is_integrated);
        view.lacks_memory |= view.memory.is_some_and(|own| own < most_memory / 2);
    }
}
