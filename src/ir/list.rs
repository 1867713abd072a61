//! Doubly linked lists through arenas, so that inserting and removing take constant time.

/// An entry's neighbours.
#[derive(Clone, Copy, Debug)]
pub struct Links<I> {
    pub previous: Option<I>,
    pub next: Option<I>,
}

/// The ends of a list.
#[derive(Clone, Copy, Debug)]
pub struct List<I> {
    pub first: Option<I>,
    pub last: Option<I>,
    pub len: u32,
}

/// What holds the entries.
pub trait Nodes<I> {
    fn links(&self, id: I) -> Links<I>;
    fn links_mut(&mut self, id: I) -> &mut Links<I>;
}

impl<I> Default for Links<I> {
    fn default() -> Self {
        Self { previous: None, next: None }
    }
}

impl<I> Default for List<I> {
    fn default() -> Self {
        Self { first: None, last: None, len: 0 }
    }
}

impl<I: Copy> List<I> {
    /// Puts `id` before `next`, or with `None` at the end.
    pub fn insert(&mut self, nodes: &mut impl Nodes<I>, id: I, next: Option<I>) {
        let before_next = next.map_or(&mut self.last, |next| &mut nodes.links_mut(next).previous);
        let previous = before_next.replace(id);
        *previous.map_or(&mut self.first, |it| &mut nodes.links_mut(it).next) = Some(id);
        *nodes.links_mut(id) = Links { previous, next };
        self.len += 1;
    }

    pub fn remove(&mut self, nodes: &mut impl Nodes<I>, id: I) {
        let Links { previous, next } = std::mem::take(nodes.links_mut(id));
        *previous.map_or(&mut self.first, |it| &mut nodes.links_mut(it).next) = next;
        *next.map_or(&mut self.last, |it| &mut nodes.links_mut(it).previous) = previous;
        self.len -= 1;
    }

    pub fn iter<N: Nodes<I>>(self, nodes: &N) -> Iter<'_, I, N> {
        Iter { rest: self, nodes }
    }
}

pub struct Iter<'n, I, N> {
    rest: List<I>,
    nodes: &'n N,
}

impl<I: Copy, N> Clone for Iter<'_, I, N> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<I: Copy, N: Nodes<I>> Iterator for Iter<'_, I, N> {
    type Item = I;

    #[inline]
    fn next(&mut self) -> Option<I> {
        self.rest.len = self.rest.len.checked_sub(1)?;
        let id = self.rest.first?;
        self.rest.first = self.nodes.links(id).next;
        Some(id)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.rest.len as usize, Some(self.rest.len as usize))
    }
}

impl<I: Copy, N: Nodes<I>> DoubleEndedIterator for Iter<'_, I, N> {
    fn next_back(&mut self) -> Option<I> {
        self.rest.len = self.rest.len.checked_sub(1)?;
        let id = self.rest.last?;
        self.rest.last = self.nodes.links(id).previous;
        Some(id)
    }
}

impl<I: Copy, N: Nodes<I>> ExactSizeIterator for Iter<'_, I, N> {}
