//! Views for reading ops by the names of their parts, whichever way they were spelt.

use super::reads::Place;
use super::{
    Attr, AttrRef, Block, BlockId, Body, Context, Field, Name, Op, OpId, Part, Region, Role,
    Signature, Spelling, TypeId, Use, Value, ValueId,
};
use crate::diag::Span;

/// An op.
#[derive(Clone, Copy)]
pub struct OpRef<'m> {
    pub(crate) context: &'m Context,
    pub(crate) body: &'m Body,
    pub(crate) id: OpId,
    pub(crate) data: &'m Op,
}

/// A value, as one op uses or defines it.
#[derive(Clone, Copy)]
pub struct ValueRef<'m> {
    context: &'m Context,
    body: &'m Body,
    pub(crate) id: ValueId,
    pub(crate) ty: TypeId,
    at: u32,
}

/// A region: blocks, of which the first is entered.
#[derive(Clone, Copy)]
pub struct RegionRef<'m> {
    context: &'m Context,
    body: &'m Body,
    pub(crate) data: Region,
}

/// A block: ops that run in order.
#[derive(Clone, Copy)]
pub struct BlockRef<'m> {
    context: &'m Context,
    body: &'m Body,
    pub(crate) id: BlockId,
    pub(crate) data: &'m Block,
}

/// A property, wherever the op's text gives it. Each element of a list in place is one.
#[derive(Clone, Copy)]
pub struct Stated<'m> {
    pub name: &'m str,
    pub value: AttrRef<'m>,
    pub field: &'m Field,
    pub place: Place,
}

/// A branch's target and the values passed to it.
#[derive(Clone, Copy)]
pub struct EdgeRef<'m> {
    op: OpRef<'m>,
    pub block: BlockRef<'m>,
    pub span: Span,
    uses: &'m [Use],
}

impl<'m> OpRef<'m> {
    pub(crate) fn new(context: &'m Context, body: &'m Body, id: OpId) -> Self {
        Self { context, body, id, data: &body.ops[id] }
    }

    /// The op's name in the newest spelling: `cir.binop(add, ...)` is a `cir.add`.
    pub fn name(self) -> &'m str {
        if self.is_known() {
            return self.data.shape.name;
        }
        let name = self.fields()[0].term.map_or("", |term| self.context.spelling(term));
        name.trim_matches('"')
    }

    /// Whether the op is one that circlet checks.
    pub fn is_known(self) -> bool {
        self.data.shape.row.is_some()
    }

    /// The op's text in the input, up to its first region.
    pub fn span(self) -> Span {
        let written = self.regions().map(|it| it.data.span).filter(|span| !span.is_empty());
        let end = written.map(|span| span.start).min();
        Span { end: end.unwrap_or(self.data.span.end), ..self.data.span }
    }

    #[inline]
    pub(crate) fn is(self, name: &str) -> bool {
        self.data.shape.name == name
    }

    #[inline]
    fn own_uses(self) -> &'m [Use] {
        let uses = self.data.uses.of(&self.body.uses);
        if self.data.successors.is_empty() {
            return uses;
        }
        let successors = self.data.successors.of(&self.body.successors);
        &uses[..uses.len() - successors.iter().map(|edge| edge.args as usize).sum::<usize>()]
    }

    fn used(self, uses: &'m [Use]) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        uses.iter().map(move |it| ValueRef { at: it.at, ..self.value(it.value) })
    }

    pub(crate) fn value(self, id: ValueId) -> ValueRef<'m> {
        ValueRef::new(self.context, self.body, id)
    }

    /// The op's operands, without what it passes to other blocks.
    pub fn operands(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        self.used(self.own_uses())
    }

    /// The op's operands and what it passes to other blocks.
    pub(crate) fn all_operands(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> {
        self.used(self.data.uses.of(&self.body.uses))
    }

    pub(crate) fn operands_of(
        self,
        part: &str,
    ) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        let uses = self.own_uses();
        self.used(&uses[range_of(&self.data.shape.operands, part, uses.len())])
    }

    /// An operand that the op's shape requires.
    pub(crate) fn operand(self, part: &str) -> ValueRef<'m> {
        self.operands_of(part).next().expect("the shape has this operand")
    }

    /// The values that the op defines.
    pub fn results(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        self.data.results.range().map(move |index| self.value(ValueId::from_index(index)))
    }

    /// The first result of an op whose shape requires one.
    pub(crate) fn result(self) -> ValueRef<'m> {
        self.results().next().expect("the shape has a result")
    }

    /// The op's regions. One that was left out, such as a missing `else`, has no blocks.
    pub fn regions(self) -> impl ExactSizeIterator<Item = RegionRef<'m>> + Clone {
        let Self { context, body, .. } = self;
        self.data.regions.of(&body.regions).iter().map(move |&data| RegionRef {
            context,
            body,
            data,
        })
    }

    pub(crate) fn region_at(self, index: usize) -> RegionRef<'m> {
        let data = self.data.regions.of(&self.body.regions)[index];
        RegionRef { context: self.context, body: self.body, data }
    }

    pub(crate) fn regions_of(self, part: &str) -> impl Iterator<Item = RegionRef<'m>> + Clone {
        let range = range_of(&self.data.shape.regions, part, self.data.regions.len());
        self.regions().skip(range.start).take(range.len())
    }

    /// The region of this name, which has no blocks if it was left out.
    pub(crate) fn region(self, part: &str) -> RegionRef<'m> {
        let absent = RegionRef { context: self.context, body: self.body, data: Region::default() };
        self.regions_of(part).next().unwrap_or(absent)
    }

    pub(crate) fn successors(self) -> impl Iterator<Item = EdgeRef<'m>> {
        let mut rest = &self.data.uses.of(&self.body.uses)[self.own_uses().len()..];
        self.data.successors.of(&self.body.successors).iter().map(move |successor| {
            let uses;
            (uses, rest) = rest.split_at(successor.args as usize);
            let block = BlockRef::new(self.context, self.body, successor.block);
            let span = text_span(successor.at, block.label().unwrap_or(""));
            EdgeRef { op: self, block, span, uses }
        })
    }

    /// The indices of this op and every op inside it, which are consecutive.
    pub(crate) fn extent(self) -> std::ops::RangeInclusive<usize> {
        let mut first = self;
        while let Some(inner) = (first.regions().flat_map(RegionRef::blocks))
            .filter_map(|block| block.ops().next())
            .min_by_key(|op| op.id)
        {
            first = inner;
        }
        first.id.index()..=self.id.index()
    }

    /// This op and every op inside it. Inner ops come before the op that holds them.
    pub fn walk(self) -> impl Iterator<Item = OpRef<'m>> {
        self.extent().map(move |index| Self::new(self.context, self.body, OpId::from_index(index)))
    }

    pub(crate) fn fields(self) -> &'m [Field] {
        self.data.fields.of(&self.body.fields)
    }

    fn meaning(self, field: &Field) -> AttrRef<'m> {
        field.term.map_or(self.context.unit(), |term| self.context.meaning(term))
    }

    fn find(self, name: &str) -> Option<(&'m Field, AttrRef<'m>)> {
        self.indexed_fields().find_map(|(index, field)| {
            let (entry, value) = match field.slot.role {
                Role::Property if field.slot.name == name => (0, self.meaning(field)),
                Role::Properties | Role::Attributes => {
                    let mut entries = self.meaning(field).entries().enumerate();
                    entries
                        .find_map(|(entry, (key, value))| (key == name).then_some((entry, value)))?
                }
                _ => return None,
            };
            self.note_read(Place(index, entry));
            Some((field, value))
        })
    }

    /// Each field with its index in the body.
    fn indexed_fields(self) -> impl Iterator<Item = (usize, &'m Field)> {
        self.data.fields.range().zip(self.fields())
    }

    /// Every property, in the order of the text. This does not count as reading them.
    pub(crate) fn properties(self) -> impl Iterator<Item = Stated<'m>> {
        let states = |role| {
            matches!(role, Role::Property | Role::Element | Role::Properties | Role::Attributes)
        };
        let fields = self.indexed_fields().filter(move |(_, field)| states(field.slot.role));
        fields.flat_map(move |(index, field)| {
            let value = self.meaning(field);
            let in_place = matches!(field.slot.role, Role::Property | Role::Element);
            let entries = value.entries().filter(move |_| !in_place);
            let all = in_place.then_some((field.slot.name, value)).into_iter().chain(entries);
            all.zip(0..).map(move |((name, value), entry)| Stated {
                name,
                value,
                field,
                place: Place(index, entry),
            })
        })
    }

    /// A property, whether the spelling gave it a place or it stands in a dictionary.
    #[inline(always)]
    pub(crate) fn attr(self, name: &str) -> Option<AttrRef<'m>> {
        if self.data.properties.may_hold(name) { Some(self.find(name)?.1) } else { None }
    }

    /// Where a property is written, else the whole op.
    pub(crate) fn attr_span(self, name: &str) -> Span {
        self.find(name).map_or(self.span(), |(field, _)| self.field_span(field))
    }

    pub(crate) fn field_span(self, field: &Field) -> Span {
        field.term.map_or(self.span(), |term| text_span(field.at, self.context.spelling(term)))
    }

    /// The elements of a property that is an array.
    pub(crate) fn list(self, name: &str) -> impl Iterator<Item = AttrRef<'m>> {
        let in_place = (self.indexed_fields())
            .filter(move |(_, field)| field.slot.role == Role::Element && field.slot.name == name)
            .inspect(move |(index, _)| self.note_read(Place(*index, 0)));
        let in_array = self.attr(name).into_iter().flat_map(AttrRef::elements);
        in_place.map(move |(_, field)| self.meaning(field)).chain(in_array)
    }

    #[inline]
    pub(crate) fn flag(self, name: &str) -> bool {
        self.attr(name).is_some_and(AttrRef::is_set)
    }

    #[inline]
    pub(crate) fn keyword(self, name: &str) -> Option<&'m str> {
        let value = self.attr(name)?;
        value.keyword().or(value.string())
    }

    #[inline]
    pub(crate) fn unsigned(self, name: &str) -> Option<u64> {
        self.attr(name)?.unsigned()
    }

    #[inline]
    pub(crate) fn string(self, name: &str) -> Option<&'m str> {
        self.attr(name)?.string()
    }

    /// A property that names a symbol. The generic form writes some of them as strings.
    #[inline]
    pub(crate) fn symbol(self, name: &str) -> Option<&'m str> {
        self.attr(name)?.symbol_name()
    }

    /// The name of a function or global, without its `@`.
    pub fn symbol_name(self) -> Option<&'m str> {
        self.symbol("sym_name")
    }

    /// A global's type, which the text may give only on its initialiser.
    pub(crate) fn global_type(self) -> Option<TypeId> {
        let stated = self.attr("sym_type").and_then(AttrRef::ty);
        stated.or_else(|| Some(self.attr("initial_value")?.constant()?.1))
    }

    /// A function's type.
    pub(crate) fn signature(self) -> Option<Signature> {
        if self.data.spelling == Spelling::Generic {
            return self.context.types.signature(self.attr("function_type")?.ty()?).cloned();
        }
        let types = |role| {
            let fields = self.fields().iter().filter(move |field| field.slot.role == role);
            fields.map(|field| self.meaning(field).ty().unwrap_or(TypeId::UNDETERMINED))
        };
        Some(Signature {
            params: types(Role::ParamType).collect(),
            result: types(Role::ReturnType).next().unwrap_or(TypeId::VOID),
            variadic: (self.fields().iter()).any(|field| field.slot.name == "..."),
        })
    }

    /// The attribute dictionary of each parameter of a function or each operand of a call. The
    /// list may end early. The generic form has no entry for the pointer that a call goes through.
    pub(crate) fn arg_attrs(self) -> Vec<Option<AttrRef<'m>>> {
        let mut all: Vec<_> = self.list("arg_attrs").map(Some).collect();
        if !all.is_empty() {
            return all;
        }
        for field in self.fields() {
            match (field.slot.role, all.last_mut()) {
                (Role::ParamType | Role::OperandType, _) => all.push(None),
                (Role::ArgAttrs, Some(last)) => *last = Some(self.meaning(field)),
                _ => {}
            }
        }
        if !self.data.shape.symbol && self.attr("callee").is_none() && !all.is_empty() {
            all.remove(0);
        }
        all
    }

    pub(crate) fn result_attrs(self) -> Option<AttrRef<'m>> {
        let field = self.fields().iter().find(|field| field.slot.role == Role::ResultAttrs);
        field.map(|field| self.meaning(field)).or_else(|| self.list("res_attrs").next())
    }

    /// The record and the index of the member, if this is a `cir.get_member`.
    pub(crate) fn selected_member(self) -> Option<(super::RecordId, usize)> {
        let base = self.is("cir.get_member").then(|| self.operand("addr"))?;
        let types = &self.context.types;
        let record = types.as_record(types.pointee(base.ty)?)?;
        match self.member_index() {
            Some(index) => Some((record, index.unsigned()? as usize)),
            None => Some((record, self.members_of_result_type(record).next()?)),
        }
    }

    /// The index that a member access states. The oldest files state only a name.
    pub(crate) fn member_index(self) -> Option<AttrRef<'m>> {
        self.attr("index_attr").or_else(|| self.attr("member_index"))
    }

    /// The members of `record` that this op's result could point to.
    pub(crate) fn members_of_result_type(
        self,
        record: super::RecordId,
    ) -> impl Iterator<Item = usize> {
        let types = &self.context.types;
        let wanted = types.pointee(self.result().ty);
        let members = types[record].body.iter().flat_map(|body| &body.members).enumerate();
        members
            .filter(move |(_, member)| types.storage(member.ty) == wanted)
            .map(|(index, _)| index)
    }

    /// The function and the label that a `cir.block_address` names.
    pub(crate) fn addressed_label(self) -> Option<(&'m str, &'m str)> {
        let info = self.is("cir.block_address").then(|| self.attr("block_addr_info"))??;
        match info.constant() {
            Some((super::Constant::Label { function, label }, _)) => {
                Some((&self.context[*function], &self.context[*label]))
            }
            _ => Some((
                info.param_or("func", 0)?.symbol_name()?,
                info.param_or("label", 1)?.string()?,
            )),
        }
    }

    /// The entries of the op's dictionaries, each with the field that holds it.
    pub(crate) fn dictionary_entries(
        self,
    ) -> impl Iterator<Item = (&'m Field, &'m str, AttrRef<'m>)> {
        (self.fields().iter())
            .filter(|field| matches!(field.slot.role, Role::Properties | Role::Attributes))
            .flat_map(move |field| self.meaning(field).entries().map(move |(k, v)| (field, k, v)))
    }
}

fn range_of(parts: &[Part], name: &str, total: usize) -> std::ops::Range<usize> {
    match parts.iter().position(|part| part.name == name) {
        Some(index) => Part::range(parts, index, total),
        None => 0..0,
    }
}

fn text_span(at: u32, text: &str) -> Span {
    Span { start: at, end: at + text.len() as u32 }
}

impl<'m> ValueRef<'m> {
    fn new(context: &'m Context, body: &'m Body, id: ValueId) -> Self {
        let Value { ty, at, .. } = body.values[id];
        Self { context, body, id, ty, at }
    }

    pub(crate) fn data(self) -> &'m Value {
        &self.body.values[self.id]
    }

    /// The value's name with its `%`. Empty for a result that was given none.
    pub fn name(self) -> &'m str {
        self.data().name.map_or("", |name: Name| &self.context[name])
    }

    /// The value's type as text, in the file's own aliases.
    pub fn type_name(self) -> String {
        self.context.show(self.ty).to_string()
    }

    /// The op that computes the value, or `None` for an argument.
    pub fn defining_op(self) -> Option<OpRef<'m>> {
        self.data().op.map(|op| OpRef::new(self.context, self.body, op))
    }

    /// The constant that the value is, if a `cir.const` defines it.
    pub(crate) fn constant(self) -> Option<AttrRef<'m>> {
        let value = self.defining_op().filter(|op| op.is("cir.const"))?.attr("value")?;
        matches!(value.get(), Attr::Constant(..)).then_some(value)
    }

    /// Where this use or definition is written.
    pub(crate) fn span(self) -> Span {
        text_span(self.at, self.name())
    }

    pub(crate) fn definition_span(self) -> Span {
        text_span(self.data().at, self.name())
    }
}

impl<'m> RegionRef<'m> {
    /// The region's blocks, in the order they were written.
    pub fn blocks(self) -> impl ExactSizeIterator<Item = BlockRef<'m>> + Clone {
        let blocks = self.data.blocks.of(&self.body.block_lists);
        blocks.iter().map(move |&id| BlockRef::new(self.context, self.body, id))
    }

    pub(crate) fn entry(self) -> Option<BlockRef<'m>> {
        self.blocks().next()
    }

    pub(crate) fn is_empty(self) -> bool {
        self.data.blocks.is_empty()
    }

    /// For each block, the positions of the blocks that it branches to.
    pub(crate) fn successors(self) -> Vec<smallvec::SmallVec<[usize; 2]>> {
        let positions: rustc_hash::FxHashMap<_, _> =
            self.blocks().map(|it| it.id).zip(0..).collect();
        let edges =
            |block: BlockRef<'m>| block.ops().next_back().into_iter().flat_map(OpRef::successors);
        self.blocks()
            .map(|block| edges(block).map(|edge| positions[&edge.block.id]).collect())
            .collect()
    }

    pub(crate) fn block_at(self, position: usize) -> BlockRef<'m> {
        BlockRef::new(
            self.context,
            self.body,
            self.data.blocks.of(&self.body.block_lists)[position],
        )
    }
}

impl<'m> BlockRef<'m> {
    fn new(context: &'m Context, body: &'m Body, id: BlockId) -> Self {
        Self { context, body, id, data: &body.blocks[id] }
    }

    /// The block's label with its `^`.
    pub fn label(self) -> Option<&'m str> {
        self.data.label.map(|label| &self.context[label])
    }

    /// The block's arguments.
    pub fn args(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        self.data.args.iter().map(move |arg| ValueRef::new(self.context, self.body, arg.value))
    }

    /// The block's ops, in order.
    pub fn ops(self) -> impl ExactSizeIterator<Item = OpRef<'m>> + DoubleEndedIterator + Clone {
        let ops = self.data.ops.of(&self.body.op_lists);
        ops.iter().map(move |&id| OpRef::new(self.context, self.body, id))
    }
}

impl<'m> EdgeRef<'m> {
    pub fn args(self) -> impl ExactSizeIterator<Item = ValueRef<'m>> + Clone {
        self.op.used(self.uses)
    }
}
