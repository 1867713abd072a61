//! Building, changing, moving and erasing ops.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{At, Editor, NewOp};
use crate::ir::attr_rules::{allow_element, allow_whole};
use crate::ir::body::{BlockId, Op, OpId, Source, Successor, Use, Value, ValueId};
use crate::ir::id::Run;
use crate::ir::location::Location;
use crate::ir::property::{AnyKey, Form, Key, Kind, Property, PropertyValue};
use crate::ir::spelling::{Opcode, Spelling};
use crate::ir::types::{Signature, TypeId};
use crate::support::diag::Result;

impl Editor<'_> {
    /// Builds an op with just the parts that `new` gives, at the cursor or as the root.
    pub(crate) fn insert_exactly(&mut self, new: NewOp) -> Result<OpId> {
        let place = self.body.root.map(|_| self.cursor()).transpose()?;
        if new.signature.is_some() && place.is_some() {
            return Err(self.misuse("only a function has a signature"));
        }
        new.signature.iter().try_for_each(|it| self.require_signature(it))?;
        new.results.iter().try_for_each(|ty| self.require_type(*ty))?;
        self.require_parts(&new.operands, &new.successors)?;
        if !self.is_reading {
            self.require_location(Location(self.location))?;
        }
        let properties = new.properties.iter().map(|(key, value)| self.encode(*key, value));
        let properties: Vec<_> = properties.collect::<Result<_>>()?;

        let id = self.body.ops.alloc(Op::new(new.opcode, self.span, self.location));
        let first = self.body.values.len();
        new.results.iter().for_each(|ty| _ = self.add_value(*ty, Source::Result(id)));
        let regions =
            self.body.add_regions(id, std::iter::repeat_n(Default::default(), new.regions));
        let stored = properties.into_iter().filter(|it| !it.is_default());
        let op = &mut self.body.ops[id];
        op.set_properties(Run::append(&mut self.body.properties, stored));
        op.set_results(Run::new(first..self.body.values.len())).set_regions(regions);
        op.spelling = if self.is_reading { Spelling::Implied } else { Spelling::None };
        self.store_parts(id, &new.operands, &new.successors);
        match place {
            Some((block, next)) => self.body.link_op(id, block, next),
            None => (self.body.root, self.body.signature) = (Some(id), new.signature),
        }
        self.respell(id);
        Ok(id)
    }

    pub(super) fn add_value(&mut self, ty: TypeId, source: Source) -> ValueId {
        self.body.values.alloc(Value {
            ty,
            name: None,
            pack_index: None,
            source,
            at: self.span.start,
        })
    }

    fn require_signature(&self, signature: &Signature) -> Result<()> {
        signature.params.iter().chain([&signature.result]).try_for_each(|ty| self.require_type(*ty))
    }

    fn require_parts(&self, operands: &[ValueId], edges: &[(BlockId, Vec<ValueId>)]) -> Result<()> {
        edges.iter().try_for_each(|(block, _)| self.block(*block).map(drop))?;
        let mut values = operands.iter().chain(edges.iter().flat_map(|(_, args)| args));
        values.try_for_each(|value| self.value(*value).map(drop))
    }

    /// Gives an op new operands and successors.
    pub(super) fn store_parts(
        &mut self,
        id: OpId,
        operands: &[ValueId],
        edges: &[(BlockId, Vec<ValueId>)],
    ) {
        let body = &mut *self.body;
        let (op, mut users) = (&mut body.ops[id], body.users.get_mut());
        let at = op.span.start;
        users.iter_mut().for_each(|users| users.remove(op.uses(), &body.uses));
        let values = operands.iter().chain(edges.iter().flat_map(|(_, args)| args));
        op.set_uses(op.uses().overwrite(&mut body.uses, values.map(|&value| Use { value, at })));
        users.iter_mut().for_each(|users| users.add(id, op.uses(), &body.uses));
        let successor =
            |(block, args): &(_, Vec<_>)| Successor { block: *block, args: args.len() as u32, at };
        op.set_successors(
            op.successors().overwrite(&mut body.successors, edges.iter().map(successor)),
        );
    }

    /// Replaces all of an op's own operands.
    pub fn set_operands(&mut self, op: OpId, operands: &[ValueId]) -> Result<()> {
        let edges = self.op(op)?.edges();
        self.set_parts(op, operands, &edges)
    }

    /// Replaces all of an op's successors, each with the values that it is passed.
    pub fn set_successors(&mut self, op: OpId, edges: &[(BlockId, Vec<ValueId>)]) -> Result<()> {
        let operands: SmallVec<[_; 4]> = self.op(op)?.operands().map(|it| it.id).collect();
        self.set_parts(op, &operands, edges)
    }

    fn set_parts(
        &mut self,
        op: OpId,
        operands: &[ValueId],
        edges: &[(BlockId, Vec<ValueId>)],
    ) -> Result<()> {
        if self.body.ops[op].spelling == Spelling::Verbatim {
            return Err(
                self.misuse("an unknown op in custom form can only have its operands replaced")
            );
        }
        self.require_parts(operands, edges)?;
        self.store_parts(op, operands, edges);
        self.respell(op);
        Ok(())
    }

    /// Replaces one use, given by its position among [`OpRef::all_operands`](crate::OpRef::all_operands).
    pub fn set_operand(&mut self, op: OpId, index: usize, value: ValueId) -> Result<()> {
        let missing = || self.misuse(format!("the op has no operand {index}"));
        let used = self.op(op)?.data.uses().range().nth(index).ok_or_else(missing)?;
        self.value(value)?;
        self.set_use(op, used, value);
        Ok(())
    }

    /// `used` is a position among the uses of the whole body.
    fn set_use(&mut self, op: OpId, used: usize, value: ValueId) {
        // The text gives each operand's name, which is printed afresh, and its type.
        if self.body.values[value].ty != self.body.values[self.body.uses[used].value].ty {
            self.respell(op);
        }
        let (body, one) = (&mut *self.body, Run::new(used..used + 1));
        body.users.get_mut().into_iter().for_each(|users| users.remove(one, &body.uses));
        body.uses[used].value = value;
        body.users.get_mut().into_iter().for_each(|users| users.add(op, one, &body.uses));
        body.edited |= !self.is_reading;
    }

    /// Makes every use of `old` a use of `new`.
    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) -> Result<()> {
        self.value(new)?;
        self.value(old)?;
        let first_use = |editor: &Self| editor.body.users().of(old).next();
        while let Some((op, used)) = first_use(self).filter(|_| old != new) {
            self.set_use(op, used.index(), new);
        }
        Ok(())
    }

    /// Replaces the uses of each of an op's results, and erases the op.
    pub fn replace_op(&mut self, op: OpId, values: &[ValueId]) -> Result<()> {
        let results: SmallVec<[_; 2]> = self.op(op)?.results().map(|it| it.id).collect();
        if results.len() != values.len() {
            let (expected, found) = (results.len(), values.len());
            return Err(
                self.misuse(format!("the op has {expected} results, and {found} replace them"))
            );
        }
        self.require_parts(values, &[])?;
        self.position(At::Before(op))?;
        let has_regions = !self.body.ops[op].regions().is_empty();
        let goes_too = |value: &ValueId| match self.body.values[*value].source {
            Source::Result(own) => own == op || has_regions && self.is_within(own, op),
            Source::Argument(block) => has_regions && self.is_within(self.owner(block), op),
            Source::Unknown | Source::Erased => false,
        };
        if values.iter().any(goes_too) {
            return Err(self.misuse("an op cannot be replaced by a value that it defines"));
        }
        results.iter().zip(values).try_for_each(|(old, new)| self.replace_uses(*old, *new))?;
        // An op that was built just before it takes over its comments.
        let Op { links, span, in_place, .. } = self.body.ops[op];
        if let Some(new) = links.previous.map(|id| &mut self.body.ops[id])
            && new.spelling == Spelling::None
            && new.span.start == span.start
        {
            new.in_place = in_place;
        }
        self.erase(op)
    }

    /// Gives the name of a value that is about to go to one that has none.
    pub(crate) fn pass_name(&mut self, old: ValueId, new: ValueId) {
        let Value { name, pack_index, .. } = self.body.values[old];
        if self.body.values[new].name.is_none() && pack_index.is_none() {
            (self.body.values[old].name, self.body.values[new].name) = (None, name);
        }
    }

    /// Gives a result to an op that has none.
    pub fn add_result(&mut self, op: OpId, ty: TypeId) -> Result<ValueId> {
        self.require_type(ty)?;
        let viewed = self.op(op)?;
        if viewed.results().len() > 0 || !viewed.is_known() {
            return Err(self.misuse("only a known op that has no result can be given one"));
        }
        let value = self.add_value(ty, Source::Result(op));
        self.body.ops[op].set_results(Run::new(value.index()..value.index() + 1));
        self.respell(op);
        Ok(value)
    }

    /// Names a value, with its `%`. The printer tells equal names apart.
    pub(crate) fn set_name(&mut self, value: ValueId, name: &str) {
        self.body.values[value].name = Some(self.context.name(name));
    }

    /// Changes the type of a result or an argument.
    pub fn set_type(&mut self, value: ValueId, ty: TypeId) -> Result<()> {
        self.require_type(ty)?;
        let viewed = self.value(value)?;
        let users: Vec<_> = viewed.uses().map(|it| it.op.id).collect();
        match viewed.data().source {
            Source::Result(op) => self.respell(op),
            Source::Argument(block) => {
                let position = self.position_among_arguments(value, block);
                self.body.blocks[block].args[position].ty = None;
                self.respell_header(block);
            }
            Source::Unknown | Source::Erased => {}
        }
        users.into_iter().for_each(|op| self.respell(op));
        self.body.values[value].ty = ty;
        Ok(())
    }

    /// Makes it another op with the same parts.
    pub fn set_opcode(&mut self, op: OpId, opcode: Opcode) -> Result<()> {
        if !self.op(op)?.is_known() || opcode == Opcode::Unknown {
            return Err(self.misuse("only a known op can become another"));
        }
        self.body.ops[op].opcode = opcode;
        self.respell(op);
        Ok(())
    }

    /// Changes the function's type. Its entry block must be given arguments to match.
    pub fn set_signature(&mut self, signature: Signature) -> Result<()> {
        self.require_signature(&signature)?;
        self.body.signature = Some(signature);
        self.respell(self.body.root());
        Ok(())
    }

    fn encode(&mut self, key: AnyKey, value: &PropertyValue) -> Result<Property> {
        let encoded = Property::encode(key, value, self.context, &mut self.body.lists);
        let encoded =
            encoded.ok_or_else(|| self.misuse(format!("`{}` cannot be {value:?}", key.name())))?;
        let attr = |id: &_| self.context.attr(*id);
        let allowed = match value {
            _ if self.is_reading => Ok(()),
            PropertyValue::Attr(id) => allow_whole(attr(id)),
            PropertyValue::List(ids) => ids.iter().map(attr).try_for_each(allow_element),
            _ => Ok(()),
        };
        allowed.map(|()| encoded).map_err(|why| self.misuse(why))
    }

    /// Sets a property, as in `editor.set(op, key::ALIGNMENT, 8)`.
    pub fn set<K: Kind>(&mut self, op: OpId, key: Key<K>, value: K::Input<'_>) -> Result<()> {
        self.set_any(op, key.any(), K::write(value))
    }

    /// Removes a property, if the op has it.
    pub fn unset(&mut self, op: OpId, key: impl Into<AnyKey>) -> Result<()> {
        self.set_any(op, key.into(), None)
    }

    /// Sets a property of any kind, or with `None` removes it.
    pub fn set_any(&mut self, op: OpId, key: AnyKey, value: Option<PropertyValue>) -> Result<()> {
        let viewed = self.op(op)?;
        if value.is_none() && viewed.stored().all(|(_, it)| it.key != key) {
            return Ok(());
        }
        if viewed.data.spelling == Spelling::Verbatim {
            return Err(self.misuse("an unknown op in custom form has no properties"));
        }
        let others = viewed.stored().map(|(_, it)| it).filter(|it| it.key != key);
        let mut all: SmallVec<[Property; 12]> = others.collect();
        let new = value.map(|value| self.encode(key, &value)).transpose()?;
        all.extend(new.filter(|it| !it.is_default()));
        if self.body.root == Some(op) && matches!(key.0.form, Form::Symbol) {
            self.symbols.iter_mut().for_each(|table| _ = table.take());
        }
        let data = &mut self.body.ops[op];
        data.set_properties(data.properties().overwrite(&mut self.body.properties, all));
        self.respell(op);
        Ok(())
    }

    /// Moves an op, with everything inside it.
    pub fn move_op(&mut self, op: OpId, to: At) -> Result<()> {
        self.position(At::Before(op))?;
        let (block, next) = self.resolve(self.position(to)?)?;
        // Most ops have no region, and so need no walk up from the block.
        if !self.body.ops[op].regions().is_empty() && self.is_within(self.owner(block), op) {
            return Err(self.misuse("an op cannot be moved into itself"));
        }
        if next != Some(op) {
            self.unlink(op);
            self.body.link_op(op, block, next);
            self.body.ops[op].in_place = false;
        }
        Ok(())
    }

    /// Erases an op with everything inside it. No other op may still use what they define.
    pub fn erase(&mut self, op: OpId) -> Result<()> {
        self.position(At::Before(op))?;
        let viewed = self.op(op)?;
        // Most ops hold no others, and so need no lists.
        if viewed.regions().len() > 0 || viewed.results().any(|it| it.uses().len() > 0) {
            return self.erase_all(&[op], &[]);
        }
        self.unlink(op);
        self.empty(op);
        Ok(())
    }

    /// As [`Editor::erase`], for ops that may use each other.
    pub fn erase_ops(&mut self, ops: &[OpId]) -> Result<()> {
        ops.iter().try_for_each(|op| self.position(At::Before(*op)).map(drop))?;
        self.erase_all(ops, &[])
    }

    /// Marks an op and its results as erased, and ends its uses.
    fn empty(&mut self, id: OpId) {
        let body = &mut *self.body;
        let op = &mut body.ops[id];
        body.users.get_mut().into_iter().for_each(|users| users.remove(op.uses(), &body.uses));
        op.set_uses(Run::default()).set_successors(Run::default()).parent = None;
        for result in op.results().range() {
            body.values[ValueId::from_index(result)].source = Source::Erased;
        }
    }

    /// Erases these ops and blocks with their contents, all or none. The blocks' ops are among `ops`.
    pub(super) fn erase_all(&mut self, ops: &[OpId], blocks: &[BlockId]) -> Result<()> {
        let all: Vec<OpId> = ops.iter().flat_map(|op| self.body.walk(*op)).collect();
        let view = |op: &OpId| self.root().at(*op);
        let inner = all.iter().map(view).flat_map(|op| op.regions()).flat_map(|it| it.blocks());
        let inner: Vec<BlockId> = inner.map(|it| it.id).chain(blocks.iter().copied()).collect();
        let args = inner.iter().flat_map(|block| &self.body.blocks[*block].args).map(|it| it.value);
        let results = all.iter().map(view).flat_map(|op| op.results()).map(|it| it.id);
        let values: Vec<ValueId> = results.chain(args).collect();

        let mut users = values.iter().flat_map(|value| self.body.users().of(*value)).peekable();
        if users.peek().is_some() {
            let inside: FxHashSet<_> = all.iter().collect();
            if let Some((user, _)) = users.find(|(user, _)| !inside.contains(user)) {
                let error = self.misuse("a value that is still used cannot be erased");
                return Err(error.label(view(&user).span(), "used here"));
            }
        }
        drop(users);
        ops.iter().for_each(|op| self.unlink(*op));
        all.into_iter().for_each(|op| self.empty(op));
        values.into_iter().for_each(|value| self.body.values[value].source = Source::Erased);
        inner[..inner.len() - blocks.len()]
            .iter()
            .for_each(|it| self.body.blocks[*it].parent = None);
        Ok(())
    }

    /// For the parser: `new` is what the text of `old` means, and `old` is kept only to be printed.
    /// Any other ops that the parser has built for it are implied.
    pub(crate) fn retire(&mut self, old: OpId, new: OpId) -> Result<()> {
        let results: Vec<_> = self
            .op(old)?
            .results()
            .zip(self.op(new)?.results())
            .map(|(old, new)| (old.id, new.id))
            .collect();
        self.unlink(old);
        let body = &mut *self.body;
        let (span, uses) = (body.ops[old].span, body.ops[old].uses());
        body.users.get_mut().into_iter().for_each(|users| users.remove(uses, &body.uses));
        for (old, new) in results {
            let source = self.body.values[new].source;
            self.body.values[new] = Value { source, ..self.body.values[old] };
            self.replace_uses(old, new)?;
        }
        let body = &mut *self.body;
        let op = &mut body.ops[new];
        (op.spelling, op.span, op.in_place) = (Spelling::Retired, span, true);
        body.retired.insert(new, old);
        Ok(())
    }
}
