//! Turns flattened exceptions that pass tokens into those that pass a pointer and a type's number.

use rustc_hash::FxHashMap;

use super::mover::Mover;
use crate::analysis::Landings;
use crate::dialect::rows::catch::unwind_header_size;
use crate::dialect::rows::clause::{HandlerKind, handlers};
use crate::dialect::rows::exception::takes_token;
use crate::dialect::words::{CatchEdge, CatchKind, Predicate};
use crate::dialect::{Family, key};
use crate::ir::{
    At, Attr, AttrId, AttrRef, BlockId, Era, NewOp, OpId, OpRef, Opcode, TokenKind, Type, TypeId,
    ValueId, ValueRef,
};
use crate::support::diag::Result;

const ANY: TypeId = TypeId::VOID_POINTER;

/// The exception's address and the number of its type, for each token.
type Pairs = FxHashMap<ValueId, [ValueId; 2]>;

fn token_kind(value: ValueRef<'_>) -> Option<TokenKind> {
    match value.context[value.ty] {
        Type::Token(kind) => Some(kind),
        _ => None,
    }
}

fn has_tokens(op: OpRef<'_>) -> bool {
    op.operands().chain(op.results()).any(|it| token_kind(it).is_some())
}

/// What a parameter that is a reference to a pointer points to in the end.
fn through_reference(init: OpRef<'_>) -> Option<TypeId> {
    use CatchKind::{Reference, ReferenceToRecordPointer};
    let types = &init.context.types;
    let is_reference =
        matches!(init.get(key::CATCH_KIND), Some(Reference | ReferenceToRecordPointer));
    let parameter = init.operands_of("param_addr").next().filter(|_| is_reference)?;
    types.pointee(types.pointee(types.pointee(parameter.ty)?)?)
}

/// Whether an op refers a parameter to the thrown pointer itself, which only the token leads to.
pub fn needs_token(op: OpRef<'_>) -> bool {
    op.is(Opcode::InitCatchParam)
        && through_reference(op).is_some_and(|it| op.context.types.as_record(it).is_none())
}

fn type_info_name(info: AttrRef<'_>) -> Option<&str> {
    Some(&info.context[info.constant()?.0.symbol()?])
}

/// Whether an op does something with a token that cannot be done without.
fn is_obstacle(op: OpRef<'_>) -> bool {
    match op.opcode() {
        Opcode::EhDispatch => handlers(op).any(|(kind, info)| match kind {
            HandlerKind::Type => type_info_name(info).is_none(),
            other => other == HandlerKind::Filter,
        }),
        Opcode::Try => op.regions_of("handlers").any(takes_token),
        Opcode::EhUnexpected => true,
        opcode => {
            let of_exceptions = [Family::Exception, Family::Catch, Family::Landing].map(Some);
            has_tokens(op) && !of_exceptions.contains(&opcode.family())
        }
    }
}

impl Mover<'_, '_> {
    pub(super) fn remove_tokens(&mut self) -> Result<()> {
        let root = self.editor.root();
        if self.step.to >= Era::June2026 || !root.scan_item().any(has_tokens) {
            return Ok(());
        }
        // Each op that then keeps its token is refused in its turn.
        if root.scan_item().any(is_obstacle) {
            return Ok(());
        }
        let ops: Vec<_> = root.walk().filter(|op| has_tokens(*op)).map(OpRef::id).collect();
        let blocks = root.walk().flat_map(OpRef::regions).flat_map(|it| it.blocks());
        let arguments = blocks.flat_map(|it| it.args()).filter(|it| token_kind(*it).is_some());
        let arguments: Vec<_> = arguments.map(|it| it.id).collect();

        let mut pairs = self.land()?;
        self.pass_pairs(&arguments, &mut pairs)?;
        // A parameter finds its exception through the `cir.begin_catch`, so that must still be there.
        let inits = self.all(&[Opcode::InitCatchParam]);
        inits.into_iter().try_for_each(|id| self.refer_to_thrown(id, &pairs))?;
        let mut definers = Vec::new();
        for id in ops {
            let gives_token = self.editor.op(id)?.results().any(|it| token_kind(it).is_some());
            match gives_token {
                true => definers.push(id),
                false => self.use_pair(id, &pairs)?,
            }
        }
        // What takes a token and gives another goes before what gave it the first.
        definers.sort_by_key(|id| self.editor.root().at(*id).is(Opcode::EhInitiate));
        definers.into_iter().try_for_each(|id| self.use_pair(id, &pairs))?;
        arguments.into_iter().try_for_each(|it| self.editor.erase_argument(it))?;
        self.pass_nothing_to_only_successors()
    }

    /// LLVM 22's canonicalizer merges a block into the only one that jumps to it, and crashes if
    /// the jump passes values.
    fn pass_nothing_to_only_successors(&mut self) -> Result<()> {
        let mut entries = FxHashMap::<BlockId, usize>::default();
        let edges = self.editor.root().walk().flat_map(OpRef::successors);
        edges.for_each(|edge| *entries.entry(edge.block.id).or_default() += 1);
        for id in self.all(&[Opcode::Br]) {
            let op = self.editor.op(id)?;
            let edge = op.successors().next().expect("verified");
            let ties = edge.block.args().zip(edge.args()).map(|(own, passed)| (own.id, passed.id));
            let (block, ties): (_, Vec<_>) = (edge.block.id, ties.collect());
            if entries[&block] > 1 || ties.is_empty() || op.block() == Some(edge.block) {
                continue;
            }
            self.editor.set_successors(id, &[(block, Vec::new())])?;
            for (own, passed) in ties.into_iter().rev() {
                self.editor.replace_uses(own, passed)?;
                self.editor.erase_argument(own)?;
            }
        }
        Ok(())
    }

    /// Gives each `cir.eh.initiate` a landing pad that lists what the dispatches after it catch.
    fn land(&mut self) -> Result<Pairs> {
        let (root, context) = (self.editor.root(), self.editor.context());
        let ahead = Landings::of(root);
        let pad = |op: OpRef<'_>| {
            let (dispatches, ends_in_catch) = ahead.dispatches(op.block().expect("it is no item"));
            let all = || dispatches.iter().flat_map(|it| handlers(*it));
            let names = all().filter_map(|(_, info)| type_info_name(info));
            let types: indexmap::IndexSet<AttrId> =
                names.map(|it| context.add_attr(Attr::Symbol(context.name(it)))).collect();
            let catches_all = ends_in_catch || all().any(|it| it.0 == HandlerKind::All);
            let new = NewOp::new(Opcode::EhInflightException)
                .with(key::CATCH_ALL, catches_all)
                .with(key::CLEANUP, !catches_all);
            let types: Vec<_> = types.into_iter().collect();
            let new = if types.is_empty() { new } else { new.with(key::CATCH_TYPE_LIST, &types) };
            (op.id, op.result().id, new)
        };
        let pads: Vec<_> = root.walk_for(&[Opcode::EhInitiate]).map(pad).collect();
        let mut pairs = Pairs::default();
        for (id, token, new) in pads {
            self.before(id)?;
            pairs.insert(token, self.landing_pad(new)?);
        }
        Ok(pairs)
    }

    fn landing_pad(&mut self, new: NewOp) -> Result<[ValueId; 2]> {
        let pad = self.editor.insert(new.results([ANY, TypeId::U32]))?;
        let results: Vec<_> = self.editor.op(pad)?.results().map(|it| it.id).collect();
        Ok([results[0], results[1]])
    }

    /// Has each block that takes an exception's token take its pair after all else, and each branch
    /// pass that and no token.
    fn pass_pairs(&mut self, arguments: &[ValueId], pairs: &mut Pairs) -> Result<()> {
        for &argument in arguments {
            let viewed = self.editor.value(argument)?;
            if token_kind(viewed) == Some(TokenKind::Exception) {
                let block = viewed.block().expect("it is an argument").id;
                let address = self.editor.add_argument(block, ANY)?;
                pairs.insert(argument, [address, self.editor.add_argument(block, TypeId::U32)?]);
            }
        }
        let passes_token = |op: &OpRef<'_>| {
            op.successors().flat_map(|it| it.args()).any(|it| token_kind(it).is_some())
        };
        for id in self.editor.root().walk().filter(passes_token).map(OpRef::id).collect::<Vec<_>>()
        {
            let edges = self.editor.op(id)?.successors().map(|edge| {
                let others = edge.args().filter(|it| token_kind(*it).is_none()).map(|it| it.id);
                let pairs = edge.args().filter_map(|it| pairs.get(&it.id)).flatten().copied();
                (edge.block.id, others.chain(pairs).collect())
            });
            self.editor.set_successors(id, &edges.collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Does what an op does with a token by its pair, and erases the op.
    fn use_pair(&mut self, id: OpId, pairs: &Pairs) -> Result<()> {
        let op = self.editor.op(id)?;
        let pair = op.operands().next().and_then(|it| pairs.get(&it.id)).copied();
        let (opcode, object) = (op.opcode(), op.results().nth(1).map(|it| (it.id, it.ty)));
        self.before(id)?;
        match (opcode, pair) {
            (Opcode::Resume, Some(pair)) => _ = self.effect(Opcode::ResumeFlat, &pair)?,
            (Opcode::EhTerminate, Some([address, _])) => self.terminate(address)?,
            (Opcode::EhDispatch, Some(pair)) => self.dispatch(id, pair)?,
            (Opcode::BeginCatch, Some([address, _])) => {
                let (old, ty) = object.expect("two results");
                let new = self.begin_catch(address, ty)?;
                self.editor.pass_name(old, new);
                self.editor.replace_uses(old, new)?;
            }
            (Opcode::EndCatch, _) => {
                let end = NewOp::new(Opcode::CatchParam).with(key::CATCH_EDGE, CatchEdge::End);
                self.editor.insert(end)?;
            }
            (Opcode::ConstructCatchParam, Some([address, _])) => self.construct(id, address)?,
            _ => {}
        }
        self.editor.erase(id)
    }

    fn begin_catch(&mut self, address: ValueId, ty: TypeId) -> Result<ValueId> {
        let begin = NewOp::new(Opcode::CatchParam).with(key::CATCH_EDGE, CatchEdge::Begin);
        self.typed(begin, &[address], ty)
    }

    fn terminate(&mut self, address: ValueId) -> Result<()> {
        self.begin_catch(address, ANY)?;
        self.call_quietly("_ZSt9terminatev", &[], TypeId::VOID)?;
        self.effect(Opcode::Unreachable, &[]).map(drop)
    }

    fn dispatch(&mut self, id: OpId, pair: [ValueId; 2]) -> Result<()> {
        let op = self.editor.op(id)?;
        let mut block = op.block().expect("it is no item").id;
        let cases = handlers(op).zip(op.successors()).map(|((_, info), edge)| {
            let passed = if edge.block.args().len() > 0 { &pair[..] } else { &[] };
            (type_info_name(info).map(str::to_owned), edge.block.id, passed.to_vec())
        });
        for (info, handler, passed) in cases.collect::<Vec<_>>() {
            let Some(info) = info else {
                return self
                    .editor
                    .insert(NewOp::new(Opcode::Br).successor(handler, passed))
                    .map(drop);
            };
            let wanted = NewOp::new(Opcode::EhTypeid).with(key::TYPE_SYM, &info);
            let wanted = self.typed(wanted, &[], TypeId::U32)?;
            let matches = self.compare(Predicate::Equal, pair[1], wanted)?;
            block = self.editor.add_block_after(block, &[])?;
            let branch = NewOp::new(Opcode::Brcond).operands([matches]);
            self.editor.insert(branch.successor(handler, passed).successor(block, []))?;
            self.editor.at(At::End(block))?;
        }
        Ok(())
    }

    /// Has a parameter hold the address of the thrown object, which follows the unwinder's header.
    fn store_thrown(&mut self, exception: ValueId, parameter: ValueId) -> Result<()> {
        let header = unwind_header_size(&self.step.pass.target);
        let object = self.step_by(exception, TypeId::U8, header)?;
        self.store_pointer(object, parameter)
    }

    fn store_pointer(&mut self, pointer: ValueId, parameter: ValueId) -> Result<()> {
        let ty = self.editor.context().types.pointee(self.type_of(parameter)?).expect("verified");
        let pointer = self.convert(pointer, ty)?;
        self.effect(Opcode::Store, &[pointer, parameter]).map(drop)
    }

    fn refer_to_thrown(&mut self, id: OpId, pairs: &Pairs) -> Result<()> {
        let op = self.editor.op(id)?;
        let begin = op.operand("exn_ptr").defining_op().filter(|it| it.is(Opcode::BeginCatch));
        let pair =
            begin.filter(|_| needs_token(op)).and_then(|it| pairs.get(&it.operand("token").id));
        let (Some([exception, _]), parameter) = (pair, op.operand("param_addr").id) else {
            return Ok(());
        };
        self.before(id)?;
        self.store_thrown(*exception, parameter)?;
        self.editor.erase(id)
    }

    /// A copy constructor that throws here ends the program.
    fn construct(&mut self, id: OpId, exception: ValueId) -> Result<()> {
        let op = self.editor.op(id)?;
        let parameter = op.operand("param_addr").id;
        let Some(copy) = op.get(key::COPY_FN).map(str::to_owned) else {
            return self.store_thrown(exception, parameter);
        };
        let object = self.call_quietly("__cxa_get_exception_ptr", &[(exception, ANY)], ANY)?;
        let object = self.convert(object.expect("it gives one"), self.type_of(parameter)?)?;
        let [rest, landing] = self.split_for_throw(id)?;
        let call =
            NewOp::new(Opcode::TryCall).with(key::CALLEE, &copy).operands([parameter, object]);
        self.editor.insert(call.successor(rest, []).successor(landing, []))?;
        self.editor.at(At::End(landing))?;
        let pad = NewOp::new(Opcode::EhInflightException).with(key::CATCH_ALL, true);
        let [second, _] = self.landing_pad(pad)?;
        self.terminate(second)
    }

    /// Rewrites the ops of exceptions that have no token.
    pub(super) fn rewrite_catch(&mut self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        match (op.opcode(), op.get(key::CATCH_EDGE)) {
            (Opcode::CatchParam, Some(CatchEdge::Begin)) => {
                self.replace_by_call(id, "__cxa_begin_catch", &[ANY], ANY)
            }
            // It destroys the thrown object, which may throw.
            (Opcode::CatchParam, Some(CatchEdge::End)) => {
                let call = self.runtime_call("__cxa_end_catch", &[], TypeId::VOID)?;
                self.editor.insert(call)?;
                self.replace(id, &[])
            }
            (Opcode::CatchParam, None) if op.results().len() == 0 => self.replace(id, &[]),
            (Opcode::InitCatchParam, _) => self.init_parameter(id),
            (Opcode::TryThrow, _) => self.throw_by_call(id),
            _ => Ok(false),
        }
    }

    fn init_parameter(&mut self, id: OpId) -> Result<bool> {
        let op = self.editor.op(id)?;
        let (object, parameter) = (op.operand("exn_ptr").id, op.operand("param_addr"));
        let (parameter, address_type) = (parameter.id, parameter.ty);
        match op.get(key::CATCH_KIND).expect("required") {
            CatchKind::ReferenceToRecordPointer if self.step.to == Era::June2026 => {
                return self.editor.set(id, key::CATCH_KIND, CatchKind::Reference).map(|()| true);
            }
            _ if self.step.to >= Era::June2026 || needs_token(op) => return Ok(false),
            CatchKind::ObjectiveC => return Ok(false),
            // `cir.construct_catch_param` has made it already.
            CatchKind::NonTrivialCopy | CatchKind::ReferenceToPointer => {}
            CatchKind::Scalar => {
                let ty = op.context.types.pointee(address_type).expect("verified");
                let value = self.load_as(object, ty)?;
                self.effect(Opcode::Store, &[value, parameter])?;
            }
            CatchKind::TrivialCopy => {
                let object = self.convert(object, address_type)?;
                self.effect(Opcode::Copy, &[parameter, object])?;
            }
            // The runtime gives a pointer to a class by value, as it may have adjusted it to a base.
            _ if through_reference(op).is_some() => {
                let copy = self.temporary(self.type_of(object)?, "exn.byref.tmp", id)?;
                self.effect(Opcode::Store, &[object, copy])?;
                self.store_pointer(copy, parameter)?;
            }
            _ => self.store_pointer(object, parameter)?,
        }
        self.replace(id, &[])
    }

    fn throw_by_call(&mut self, id: OpId) -> Result<bool> {
        let (op, module) = (self.editor.op(id)?, self.module);
        let edges = op.successors().map(|it| (it.block.id, it.args().map(|it| it.id).collect()));
        let edges: Vec<(BlockId, Vec<_>)> = edges.collect();
        let symbols = [key::TYPE_INFO, key::DTOR].map(|it| module.symbol(op.get(it)?));
        let mut call = match self.operands(id)?[..] {
            [object] => {
                let [info, destructor] = symbols.map(|symbol| match symbol {
                    Some(symbol) => self.address_of(symbol),
                    None => self.null(ANY),
                });
                let arguments = [object, info?, destructor?].map(|it| (it, ANY));
                self.runtime_call("__cxa_throw", &arguments, TypeId::VOID)?
            }
            _ => self.runtime_call("__cxa_rethrow", &[], TypeId::VOID)?,
        };
        (call.opcode, call.successors) = (Opcode::TryCall, edges);
        self.editor.insert(call)?;
        self.replace(id, &[])
    }
}
