//! Moves structured cleanups and handlers. A function that has any left over must be flattened.

use super::mover::Mover;
use crate::dialect::rows::clause::{HandlerKind, handlers};
use crate::dialect::rows::exception::takes_token;
use crate::dialect::rows::shared::ops_within;
use crate::dialect::words::CleanupKind;
use crate::dialect::{Traits, key};
use crate::ir::{
    At, BlockId, Era, NewOp, OpId, OpRef, Opcode, RegionId, RegionRef, TokenKind, Type, TypeId,
    ValueId,
};
use crate::support::diag::Result;

/// Whether an op has regions of a kind that the era lacks.
pub fn is_foreign(op: OpRef<'_>, era: Era) -> bool {
    let has_tokens = era >= Era::June2026;
    match op.opcode() {
        _ if op.regions().len() == 0 => false,
        Opcode::CleanupScope => !has_tokens,
        Opcode::ArrayCtor | Opcode::ArrayDtor => {
            let has_more = op.has(key::DTOR_MAY_THROW) || !op.region("partial_dtor").is_empty();
            !has_tokens && (has_more || op.operands().len() > 1)
        }
        Opcode::Try => op.regions_of("handlers").any(|it| takes_token(it) != has_tokens),
        _ if !has_tokens && op.has_trait(Traits::LOOP) && has_long_header(op) => true,
        _ if op.region("cleanup").is_empty() => false,
        _ if op.has_trait(Traits::LOOP) => era != Era::Latest,
        _ => era != Era::Incubator,
    }
}

fn has_long_header(repeated: OpRef<'_>) -> bool {
    ["cond", "step"].into_iter().any(|name| repeated.region(name).blocks().len() > 1)
}

fn own_ops(region: RegionRef<'_>) -> impl Iterator<Item = OpRef<'_>> {
    region.blocks().flat_map(|block| block.ops())
}

/// The ops of a handler, but not those of the handlers inside it.
fn of_handler(handler: RegionRef<'_>) -> Vec<OpRef<'_>> {
    let (mut found, mut pending) = (Vec::new(), vec![handler]);
    while let Some(region) = pending.pop() {
        for op in own_ops(region) {
            pending.extend(op.regions().take(if op.is(Opcode::Try) { 1 } else { usize::MAX }));
            found.push(op);
        }
    }
    found
}

/// The `cir.begin_catch` and the cleanup scope of a handler that is those two and no more, where the
/// scope only ends the catch. That is what a handler with no token does by itself.
fn plain_catch(handler: RegionRef<'_>) -> Option<[OpRef<'_>; 2]> {
    let mut ops = own_ops(handler).filter(|it| !it.is(Opcode::Alloca));
    let [begin, scope, end] = [ops.next()?, ops.next()?, ops.next()?];
    let cleanup = own_ops(scope.region("cleanup")).map(OpRef::opcode);
    let is_plain = begin.is(Opcode::BeginCatch)
        && scope.get(key::CLEANUP_KIND) == Some(CleanupKind::All)
        && cleanup.eq([Opcode::EndCatch, Opcode::Yield])
        && end.is(Opcode::Yield)
        && ops.next().is_none()
        && begin.operand("token").uses().len() == 1
        && begin.result().uses().len() == 1
        && !begin.results().flat_map(|it| it.uses()).any(|it| super::tokens::needs_token(it.op));
    is_plain.then_some([begin, scope])
}

/// Whether a `cir.try` says the same once its handlers take no token.
fn has_plain_handlers(op: OpRef<'_>) -> bool {
    handlers(op).zip(op.regions_of("handlers")).all(|((kind, _), handler)| match kind {
        _ if !takes_token(handler) => true,
        HandlerKind::Type | HandlerKind::All => plain_catch(handler).is_some(),
        HandlerKind::Unwind => {
            let mut tokens = handler.entry().into_iter().flat_map(|it| it.args());
            tokens.all(|token| {
                token.uses().all(|it| it.op.is(Opcode::Resume) && it.op.parent() == Some(op))
            })
        }
        HandlerKind::Filter | HandlerKind::Unexpected => false,
    })
}

/// Whether a scope's cleanup can simply follow its body.
fn is_straight(scope: OpRef<'_>) -> bool {
    let leaves = |op: OpRef<'_>| {
        use Opcode as Op;
        matches!(op.opcode(), Op::Return | Op::Break | Op::Continue | Op::Goto | Op::IndirectGoto)
            || !op.is_known()
    };
    own_ops(scope.region("cleanup")).all(|it| it.is(Opcode::Yield))
        || scope.get(key::CLEANUP_KIND) == Some(CleanupKind::Normal)
            && !ops_within(scope.region("body"), |it| !it.is(Opcode::CleanupScope))
                .any(|it| leaves(it) || it.is(Opcode::CleanupScope))
}

impl Mover<'_, '_> {
    pub(super) fn move_cleanups(&mut self) -> Result<()> {
        if self.step.to >= Era::June2026 { self.add_tokens() } else { self.keep_structure() }
    }

    /// Removes the cleanup scopes and the tokens that an older era can do without.
    fn keep_structure(&mut self) -> Result<()> {
        for id in self.all(&[Opcode::LifetimeStart, Opcode::LifetimeEnd]) {
            self.leave_out_op(id)?;
        }
        for id in self.all(&[Opcode::CleanupScope]) {
            if is_straight(self.editor.op(id)?) {
                self.before(id)?;
                self.scope_of(self.region(id, "body")?)?;
                if own_ops(self.editor.op(id)?.region("cleanup")).any(|it| !it.is(Opcode::Yield)) {
                    self.scope_of(self.region(id, "cleanup")?)?;
                }
                self.replace(id, &[])?;
            }
        }
        let (root, era) = (self.editor.root(), self.step.to);
        let is_of_catch = |op: OpRef<'_>| {
            let handler =
                op.block().and_then(|it| it.region()).filter(|it| it.name() == "handlers");
            handler.and_then(plain_catch).is_some_and(|[_, scope]| scope == op)
        };
        let stays = |op: OpRef<'_>| match op.opcode() {
            Opcode::Try => has_plain_handlers(op),
            _ => is_of_catch(op),
        };
        if !root.scan_item().filter(|op| is_foreign(*op, era)).all(stays) {
            return Ok(());
        }
        for id in self.all(&[Opcode::Try]) {
            let with_tokens =
                self.editor.op(id)?.regions_of("handlers").filter(|it| takes_token(*it));
            for handler in with_tokens.map(|it| it.id).collect::<Vec<_>>() {
                self.take_token_from(handler)?;
            }
        }
        Ok(())
    }

    fn take_token_from(&mut self, handler: RegionId) -> Result<()> {
        let viewed = self.editor.region(handler)?;
        let token = viewed.entry().and_then(|it| it.args().next()).expect("it takes one");
        let (plain, token) = (plain_catch(viewed).map(|ops| ops.map(OpRef::id)), token.id);
        if let Some([begin, scope]) = plain {
            self.before(scope)?;
            self.scope_of(self.region(scope, "body")?)?;
            self.replace(scope, &[])?;
            let object = self.editor.op(begin)?.results().last().expect("two results");
            let (ty, object) = (object.ty, object.id);
            self.before(begin)?;
            let param = self.typed(NewOp::new(Opcode::CatchParam), &[], ty)?;
            self.editor.pass_name(object, param);
            self.editor.replace_uses(object, param)?;
            self.editor.erase(begin)?;
        }
        for resume in self.editor.value(token)?.uses().map(|it| it.op.id).collect::<Vec<_>>() {
            self.editor.set_operands(resume, &[])?;
        }
        self.editor.erase_argument(token)
    }

    /// Turns the older cleanup regions into cleanup scopes, and gives each handler its token.
    fn add_tokens(&mut self) -> Result<()> {
        for id in self.all(&[Opcode::Try, Opcode::Scope, Opcode::Call]) {
            let op = self.editor.op(id)?;
            match op.opcode() {
                _ if !is_foreign(op, self.step.to) => {}
                Opcode::Try => self.give_tokens(id)?,
                Opcode::Scope if op.results().len() == 0 => self.wrap_scope(id)?,
                Opcode::Call => self.wrap_call(id)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn wrap_scope(&mut self, id: OpId) -> Result<()> {
        self.before(id)?;
        let outer = self.effect(Opcode::Scope, &[])?;
        self.fill(self.region(outer, "body")?, |this| {
            let [body, cleanup] = this.cleanup_scope(CleanupKind::Normal)?;
            this.editor.move_blocks(this.region(id, "cleanup")?, cleanup)?;
            match this.editor.op(id)?.region("body").is_empty() {
                true => this.fill(body, |_| Ok(())),
                false => this.editor.move_blocks(this.region(id, "body")?, body),
            }
        })?;
        self.replace(id, &[]).map(drop)
    }

    /// A cleanup scope gives no value, so the call's result leaves it through memory.
    fn wrap_call(&mut self, id: OpId) -> Result<()> {
        let call = self.editor.op(id)?;
        let result = call.results().next().filter(|it| it.uses().len() > 0);
        let is_only_user = |next: &OpRef<'_>| {
            next.is(Opcode::Store) && result.is_some_and(|it| it.uses().all(|it| it.op == *next))
        };
        let mut store = call.next().filter(is_only_user).map(OpRef::id);
        if let Some((result, ty)) = result.filter(|_| store.is_none()).map(|it| (it.id, it.ty)) {
            if self.step.pass.must_not_move(ty) {
                return Ok(());
            }
            let slot = self.temporary(ty, "tmp", id)?;
            self.editor.at(At::After(id))?;
            let loaded = self.value(Opcode::Load, &[slot])?;
            self.editor.replace_uses(result, loaded)?;
            self.editor.at(At::After(id))?;
            store = Some(self.effect(Opcode::Store, &[result, slot])?);
        }
        self.before(id)?;
        let [body, cleanup] = self.cleanup_scope(CleanupKind::Exception)?;
        self.editor.move_blocks(self.region(id, "cleanup")?, cleanup)?;
        self.fill(body, |_| Ok(()))?;
        let end = own_ops(self.editor.region(body)?).next().expect("its yield").id;
        [id].into_iter().chain(store).try_for_each(|op| self.editor.move_op(op, At::Before(end)))
    }

    fn give_tokens(&mut self, id: OpId) -> Result<()> {
        let old = self.editor.op(id)?;
        let mut kinds: Vec<_> = handlers(old).map(|(kind, entry)| (kind, entry.id)).collect();
        // No exception reaches an `unwind` after `catch all`, and tokens forbid it.
        if let [.., (HandlerKind::All, _), _] = kinds[..] {
            kinds.pop();
        }
        let entries: Vec<_> = kinds.iter().map(|it| it.1).collect();
        let new = NewOp::new(Opcode::Try).properties(old.properties());
        let regions: Vec<_> = old.regions().take(1 + kinds.len()).map(|it| it.id).collect();
        self.before(id)?;
        let new =
            self.editor.insert(new.with(key::HANDLER_TYPES, &entries).regions(regions.len()))?;
        for (index, from) in regions.into_iter().enumerate() {
            let to = self.editor.op(new)?.region_at(index).id;
            match index.checked_sub(1).map(|it| kinds[it].0) {
                Some(kind) if !takes_token(self.editor.region(from)?) => {
                    self.give_token(id, kind, from, to)?
                }
                _ => self.editor.move_blocks(from, to)?,
            }
        }
        self.replace(id, &[]).map(drop)
    }

    /// Fills the handler `to` with what `from` does by itself, and with the ops of `from`.
    fn give_token(
        &mut self,
        old: OpId,
        kind: HandlerKind,
        from: RegionId,
        to: RegionId,
    ) -> Result<()> {
        let ops = of_handler(self.editor.region(from)?);
        let with = |wanted: fn(&OpRef<'_>) -> bool| -> Vec<_> {
            ops.iter().copied().filter(wanted).map(OpRef::id).collect()
        };
        let resumes = with(|it| it.is(Opcode::Resume) && it.operands().len() == 0);
        let params = with(|it| it.is(Opcode::CatchParam) && !it.has(key::CATCH_EDGE));
        let token_type = self.editor.context().make_type(Type::Token(TokenKind::Exception))?;
        self.before(old)?;
        let token = if matches!(kind, HandlerKind::Type | HandlerKind::All) {
            let entry = self.editor.add_block(to, &[token_type])?;
            self.catch_around(entry, from, &params)?
        } else {
            self.editor.move_blocks(from, to)?;
            let entry = self.editor.region(to)?.entry().expect("verified").id;
            self.editor.add_argument(entry, token_type)?
        };
        resumes.into_iter().try_for_each(|it| self.editor.set_operands(it, &[token]))
    }

    /// Runs `code` between the start and the end of a catch. Gives the token that `entry` takes.
    fn catch_around(&mut self, entry: BlockId, code: RegionId, params: &[OpId]) -> Result<ValueId> {
        let token = self.editor.block(entry)?.args().next().expect("it takes one").id;
        let catch_type = self.editor.context().make_type(Type::Token(TokenKind::Catch))?;
        let first = params.first().map(|it| self.result_type(*it)).transpose()?;
        let object_type = first.filter(|it| *it != TypeId::VOID).unwrap_or(TypeId::VOID_POINTER);
        let begin =
            NewOp::new(Opcode::BeginCatch).operands([token]).results([catch_type, object_type]);
        let begin = self.editor.at(At::End(entry))?.insert(begin)?;
        let results: Vec<_> = self.editor.op(begin)?.results().map(|it| it.id).collect();
        let [body, cleanup] = self.cleanup_scope(CleanupKind::All)?;
        self.effect(Opcode::Yield, &[])?;
        self.editor.move_blocks(code, body)?;
        self.fill(cleanup, |this| this.effect(Opcode::EndCatch, &results[..1]).map(drop))?;
        for &param in params {
            self.before(param)?;
            let object = match self.result_type(param)? {
                TypeId::VOID => results[1],
                ty => self.convert(results[1], ty)?,
            };
            self.replace(param, &[object])?;
        }
        // An op's results are named all or none.
        if !self.editor.value(results[1])?.name().is_empty() {
            self.editor.set_name(results[0], "%caught");
        }
        Ok(token)
    }
}
