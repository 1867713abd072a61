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

/// Which of `count` nodes an order lacks, in rising order.
pub fn left_out(order: &[usize], count: usize) -> Vec<usize> {
    if order.len() == count {
        return Vec::new();
    }
    let mut is_listed = vec![false; count];
    order.iter().for_each(|node| is_listed[*node] = true);
    (0..count).filter(|node| !is_listed[*node]).collect()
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
    pub fn new<S: AsRef<[usize]>>(successors: &[S]) -> Self {
        // Most functions run straight through.
        let count = successors.len();
        if successors
            .iter()
            .enumerate()
            .all(|(node, next)| next.as_ref().iter().copied().eq(node + 1..count.min(node + 2)))
        {
            return Self { subtree: (0..count).map(|node| Some((node, count))).collect() };
        }
        let (order, parent) = immediate_dominators(successors);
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

    /// The places of a node and of all that it dominates in [`Dominators::preorder`]. `None` if the
    /// entry does not reach it.
    pub fn subtree(&self, node: usize) -> Option<std::ops::Range<usize>> {
        self.subtree[node].map(|(start, end)| start..end)
    }

    /// The nodes that the entry reaches, each followed by all that it dominates.
    pub fn preorder(&self) -> Vec<usize> {
        let mut order = vec![0; self.subtree[0].map_or(0, |(_, end)| end)];
        for (node, subtree) in self.subtree.iter().enumerate() {
            subtree.iter().for_each(|(start, _)| order[*start] = node);
        }
        order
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

/// The reachable nodes in preorder, and for each the position there of its immediate dominator.
/// This is the simple form of Lengauer and Tarjan's algorithm, since the iterative one is quadratic
/// on long ladders of branches.
fn immediate_dominators<S: AsRef<[usize]>>(successors: &[S]) -> (Vec<usize>, Vec<usize>) {
    const NONE: usize = usize::MAX;
    // From here on a node is known by its position in the order.
    let mut position = vec![NONE; successors.len()];
    let [mut order, mut parent] = [(); 2].map(|()| Vec::with_capacity(successors.len()));
    let mut predecessors = Vec::<SmallVec<[usize; 2]>>::with_capacity(successors.len());
    let mut pending = vec![(0, 0)];
    while let Some((from, node)) = pending.pop() {
        if position[node] == NONE {
            position[node] = order.len();
            pending.extend(successors[node].as_ref().iter().map(|next| (order.len(), *next)));
            order.push(node);
            parent.push(from);
            predecessors.push(SmallVec::new());
        }
        predecessors[position[node]].push(from);
    }

    let mut semi: Vec<usize> = (0..order.len()).collect();
    let (mut ancestor, mut least) = (vec![NONE; order.len()], semi.clone());
    let mut path = Vec::new();
    // The node with the least semidominator on the way up the forest, whose path it also shortens.
    let mut evaluate = |node: usize, ancestor: &mut [usize], semi: &[usize]| {
        let way_up = std::iter::successors(Some(node), |it| Some(ancestor[*it]));
        let way_up =
            way_up.take_while(|it| ancestor[*it] != NONE && ancestor[ancestor[*it]] != NONE);
        path.extend(way_up);
        while let Some(below) = path.pop() {
            let above = ancestor[below];
            least[below] = std::cmp::min_by_key(least[below], least[above], |it| semi[*it]);
            ancestor[below] = ancestor[above];
        }
        least[node]
    };
    let mut waiting = vec![SmallVec::<[usize; 2]>::new(); order.len()];
    let mut dominator = vec![0; order.len()];
    for node in (1..order.len()).rev() {
        for &from in &predecessors[node] {
            semi[node] = semi[node].min(semi[evaluate(from, &mut ancestor, &semi)]);
        }
        waiting[semi[node]].push(node);
        ancestor[node] = parent[node];
        for other in std::mem::take(&mut waiting[parent[node]]) {
            let lowest = evaluate(other, &mut ancestor, &semi);
            dominator[other] = if semi[lowest] < semi[other] { lowest } else { parent[node] };
        }
    }
    for node in 1..order.len() {
        if dominator[node] != semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
    }
    (order, dominator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_dominates_what_is_out_of_reach_without_it() {
        for seed in 0..2_000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let count = rng.usize(1..14);
            let edges = |_| (0..rng.usize(..4)).map(|_| rng.usize(..count)).collect();
            let graph: Vec<Vec<usize>> = (0..count).map(edges).collect();
            let dominators = Dominators::new(&graph);
            for above in 0..count {
                let mut cut = graph.clone();
                cut[above].clear();
                let reached = reverse_postorder(&cut);
                for below in 0..count {
                    let expected = below == above || !reached.contains(&below);
                    assert_eq!(dominators.dominates(above, below), expected, "{graph:?}");
                }
            }
        }
    }

    #[test]
    fn only_the_entry_dominates_in_a_long_ladder_that_is_entered_at_both_ends() {
        let count = 200_000;
        let rung =
            |node: usize| if node == 0 { [1, count - 1] } else { [node - 1, (node + 1) % count] };
        let dominators = Dominators::new(&(0..count).map(rung).collect::<Vec<_>>());
        assert!(dominators.dominates(0, count / 2) && !dominators.dominates(1, 2));
    }
}
