//! Completes a new op by its row, and builds it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::schema::{Arity, Traits, key};
use crate::ir::{
    AnyKey, Editor, ItemId, Module, NewOp, OpId, OpRef, Opcode, PropertyValue, ValueId,
};
use crate::support::diag::Result;

impl Editor<'_> {
    /// Builds an op at the cursor. It gets the regions that its shape requires, all empty, and with
    /// no results given, those that follow from its operands.
    pub fn insert(&mut self, new: NewOp) -> Result<OpId> {
        if new.opcode.traits().contains(Traits::SYMBOL) {
            return Err(
                self.misuse(format!("`{}` must be directly in a module", new.opcode.name()))
            );
        }
        self.complete_and_insert(new)
    }

    /// Builds an op that has one result, and gives that.
    pub fn insert_value(&mut self, new: NewOp) -> Result<ValueId> {
        let op = self.insert(new)?;
        let results: Vec<_> = self.op(op)?.results().map(|it| it.id).collect();
        let [only] = results[..] else {
            self.erase(op)?;
            return Err(self.misuse(format!("the op has {} results, not one", results.len())));
        };
        Ok(only)
    }

    fn complete_and_insert(&mut self, mut new: NewOp) -> Result<OpId> {
        let shape = new.opcode.shape();
        new.regions =
            new.regions.max(shape.regions.iter().filter(|it| it.arity == Arity::One).count());
        let context = self.context();
        let constant_type =
            |new: &NewOp, key: AnyKey| match new.properties.iter().find(|it| it.0 == key)? {
                (_, PropertyValue::Attr(id)) => Some(context.checked_attr(*id)?.constant()?.1),
                _ => None,
            };
        if let Some(ty) = constant_type(&new, key::INITIAL_VALUE.any())
            && new.properties.iter().all(|it| it.0 != key::SYM_TYPE.any())
        {
            new = new.with(key::SYM_TYPE, ty);
        }
        if new.results.is_empty() {
            let type_of = |name: &str| match shape.operands.iter().position(|it| it.name == name) {
                Some(index) => Some(self.value(*new.operands.get(index)?).ok()?.ty),
                None => constant_type(&new, key::VALUE.any()),
            };
            let implied = shape.results.iter().filter(|part| part.arity == Arity::One);
            let types: Option<_> =
                implied.map(|it| it.implied_type(&context.types, type_of)).collect();
            let name = new.opcode.name();
            new.results =
                types.ok_or_else(|| self.misuse(format!("`{name}` needs its result's type")))?;
        }
        self.insert_exactly(new)
    }
}

impl Module {
    /// Adds a function or global after the last that the module has. A global with no type given
    /// has that of its initial value.
    pub fn add(&mut self, new: NewOp) -> Result<ItemId> {
        let item = self.add_with(|editor| {
            if new.opcode != Opcode::Unknown && !new.opcode.traits().contains(Traits::SYMBOL) {
                return Err(
                    editor.misuse(format!("`{}` must be inside a function", new.opcode.name()))
                );
            }
            editor.complete_and_insert(new).map(drop)
        })?;
        let name = self.item(item).and_then(OpRef::symbol_name).map(Box::from);
        if let Some((table, name)) = self.symbols.get_mut().zip(name) {
            table.entry(name).or_default().push(item);
        }
        Ok(item)
    }

    /// The function or global of this name. If the file has several modules, the first to have one.
    pub fn symbol(&self, name: &str) -> Option<OpRef<'_>> {
        self.symbols_named(name).next()
    }

    /// As [`Module::symbol`], unless several modules of the file have one.
    pub(crate) fn sole_symbol(&self, name: &str) -> Option<OpRef<'_>> {
        let mut all = self.symbols_named(name);
        all.next().filter(|_| all.next().is_none())
    }

    fn symbols_named(&self, name: &str) -> impl Iterator<Item = OpRef<'_>> + use<'_> {
        let table = self.symbols.get_or_init(|| {
            let mut table = FxHashMap::<_, SmallVec<_>>::default();
            for (item, name) in self.items().filter_map(|item| Some((item, item.symbol_name()?))) {
                table.entry(name.into()).or_default().push(item.item_id());
            }
            table
        });
        table.get(name).into_iter().flatten().filter_map(|item| self.item(*item))
    }
}
