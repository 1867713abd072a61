//! Graph walks that both the verifier and the lowering need. Nodes are indices; node 0 is the entry.

use smallvec::SmallVec;

/// The nodes that the entry reaches, each before its successors except along a back edge.
pub fn reverse_postorder<S: AsRef<[usize]>>(successors: &[S]) -> Vec<usize> {
    let mut seen = vec![false; successors.len()];
    let mut order = Vec::with_capacity(successors.len());
    let mut stack = vec![(0, successors[0].as_ref().iter().rev())];
    seen[0] = true;
    while let Some((node, rest)) = stack.last_mut() {
        match rest.find(|next| !seen[**next]) {
            Some(&next) => {
                seen[next] = true;
                stack.push((next, successors[next].as_ref().iter().rev()));
            }
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// For each node, a number that it shares with exactly the nodes that it is on a cycle with.
pub fn components<S: AsRef<[usize]>>(successors: &[S]) -> Vec<usize> {
    let mut numbers = vec![0; successors.len()];
    for component in components_in_order(successors) {
        component.iter().for_each(|node| numbers[*node] = component[0]);
    }
    numbers
}

/// The groups of nodes that reach each other, each after the groups that it reaches. This is
/// Kosaraju's algorithm, and needs no entry.
pub fn components_in_order<S: AsRef<[usize]>>(successors: &[S]) -> Vec<Vec<usize>> {
    // The reversed graph, behind an entry that leads to every node.
    let mut reversed = vec![SmallVec::<[usize; 2]>::new(); successors.len() + 1];
    reversed[0].extend(1..=successors.len());
    for (from, targets) in successors.iter().enumerate() {
        targets.as_ref().iter().for_each(|to| reversed[to + 1].push(from + 1));
    }
    let mut seen = vec![false; successors.len()];
    let mut components = Vec::new();
    let mut pending = Vec::new();
    for root in reverse_postorder(&reversed)[1..].iter().map(|node| node - 1) {
        let mut component = Vec::new();
        pending.push(root);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                component.push(node);
                pending.extend(successors[node].as_ref());
            }
        }
        components.extend((!component.is_empty()).then_some(component));
    }
    components
}

/// Answers in constant time whether every path from the entry to one node passes another.
pub struct Dominators {
    /// For each reachable node, the interval that its subtree covers in a walk of the tree.
    subtree: Vec<Option<(usize, usize)>>,
}

impl Dominators {
    /// The iterative algorithm of Cooper, Harvey and Kennedy, on reverse postorder ranks.
    pub fn new<S: AsRef<[usize]>>(successors: &[S]) -> Self {
        let order = reverse_postorder(successors);
        let mut rank = vec![0; successors.len()];
        order.iter().enumerate().for_each(|(position, node)| rank[*node] = position);
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); order.len()];
        for (from, node) in order.iter().enumerate() {
            successors[*node].as_ref().iter().for_each(|to| predecessors[rank[*to]].push(from));
        }

        let mut parent = vec![usize::MAX; order.len()];
        parent[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in 1..order.len() {
                // Deepest first, so that many branches to one exit climb the tree only once.
                let known = predecessors[node].iter().rev().filter(|it| parent[**it] != usize::MAX);
                let common = known.copied().reduce(|mut a, mut b| {
                    while a != b {
                        if a > b { a = parent[a] } else { b = parent[b] }
                    }
                    a
                });
                let common = common.expect("a reachable node has an earlier predecessor");
                changed |= std::mem::replace(&mut parent[node], common) != common;
            }
        }

        let mut size = vec![1; order.len()];
        (1..order.len()).rev().for_each(|node| size[parent[node]] += size[node]);
        let mut next_free = vec![1; order.len()];
        let mut subtree = vec![None; successors.len()];
        subtree[0] = Some((0, order.len()));
        for node in 1..order.len() {
            let start = next_free[parent[node]];
            next_free[parent[node]] += size[node];
            next_free[node] = start + 1;
            subtree[order[node]] = Some((start, start + size[node]));
        }
        Self { subtree }
    }

    /// Everything dominates a node that the entry does not reach.
    pub fn dominates(&self, above: usize, below: usize) -> bool {
        match (self.subtree[above], self.subtree[below]) {
            (_, None) => true,
            (None, _) => false,
            (Some((start, end)), Some((position, _))) => (start..end).contains(&position),
        }
    }
}
