//! Finds the nodes of a graph that lead back to themselves, and looks only at those that it must.

/// For each of `count` nodes, whether it is on a cycle that one of `roots` leads to. This is
/// Gabow's path-based search for strong components.
pub fn on_cycles<S: IntoIterator<Item = usize>>(
    count: usize,
    roots: impl Iterator<Item = usize>,
    successors: impl Fn(usize) -> S,
) -> Vec<bool> {
    const UNSEEN: u32 = 0;
    const DONE: u32 = u32::MAX;
    // A node that is in `open` has its position there, counting from 1.
    let (mut states, mut is_on_cycle) = (vec![UNSEEN; count], vec![false; count]);
    // `starts` has the position of the first node of each component that is still growing.
    let (mut open, mut starts) = (Vec::new(), Vec::new());
    // The edges that are yet to be followed, and below them the node that they leave.
    let mut pending: Vec<_> = roots.map(|root| (root as u32, false)).collect();
    while let Some((node, is_leaving)) = pending.pop() {
        let state = states[node as usize];
        if is_leaving {
            if starts.pop_if(|start| *start == state).is_some() {
                let is_cycle = open.len() > state as usize || is_on_cycle[node as usize];
                for member in open.drain(state as usize - 1..) {
                    (states[member as usize], is_on_cycle[member as usize]) = (DONE, is_cycle);
                }
            }
        } else if state == UNSEEN {
            open.push(node);
            states[node as usize] = open.len() as u32;
            starts.push(open.len() as u32);
            pending.push((node, true));
            pending.extend(successors(node as usize).into_iter().map(|next| (next as u32, false)));
        } else if state != DONE {
            is_on_cycle[node as usize] = true;
            while starts.pop_if(|start| *start > state).is_some() {}
        }
    }
    is_on_cycle
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_following_every_path() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let count = random.usize(1..12);
            let edges = |_| (0..random.usize(..3)).map(|_| random.usize(..count)).collect();
            let graph: Vec<Vec<_>> = (0..count).map(edges).collect();
            let reached_from = |start: usize| {
                let (mut seen, mut pending) = (vec![false; count], graph[start].clone());
                while let Some(node) = pending.pop() {
                    if !std::mem::replace(&mut seen[node], true) {
                        pending.extend(&graph[node]);
                    }
                }
                seen
            };
            let expected = (0..count).map(|node| reached_from(0)[node] && reached_from(node)[node]);
            let found = on_cycles(count, [0].into_iter(), |node| graph[node].clone());
            assert_eq!(found, Vec::from_iter(expected), "{graph:?}");
        }
    }
}
