//! A table with a value for some of the metadata nodes of a file.

/// A node's place among the nodes of its file.
pub type NodeId = u32;

/// Most nodes are locations, which come in long runs and which few tables say anything of. So room
/// is made only for this many neighbours at a time.
pub const PAGE: usize = 32;

pub struct ByNode<T>(Vec<Option<Box<[Option<T>; PAGE]>>>);

impl<T> Default for ByNode<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> ByNode<T> {
    pub fn get(&self, id: NodeId) -> Option<&T> {
        self.0.get(id as usize / PAGE)?.as_ref()?[id as usize % PAGE].as_ref()
    }

    pub fn insert(&mut self, id: NodeId, value: T) {
        let page = id as usize / PAGE;
        if page >= self.0.len() {
            self.0.resize_with(page + 1, || None);
        }
        let page = self.0[page].get_or_insert_with(|| Box::new([const { None }; PAGE]));
        page[id as usize % PAGE] = Some(value);
    }
}
