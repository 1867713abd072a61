//! Both sides of a call: moves arguments and results as the target's ABI has classified them.
//!
//! CIR passes every record by value, even a C++ object that must not be moved. For those, the
//! memory that CIR loads from or stores to is made the very memory that the ABI passes.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Builder, Lowering};
use crate::diag::Result;
use crate::emit::Env;
use crate::emit::abi::{self, Pass, Passing};
use crate::ir::{AttrId, AttrRef, OpRef, Signature, TypeId, ValueId, ValueRef};
use crate::llvm::{Access, Call, FunctionAttr, Label, Op, Param, ParamAttr, Prototype, Ty, Val};

/// A signature, and how it is passed.
pub struct Convention {
    /// With a call's variadic arguments among the parameters.
    pub signature: Signature,
    pub passing: Passing,
    pub prototype: Arc<Prototype>,
    pub extra_params: Vec<Param>,
}

impl Convention {
    /// The first `fixed` parameters are declared. `op` gives the attributes.
    pub fn new(
        env: &Env<'_>,
        signature: Signature,
        fixed: usize,
        op: Option<OpRef<'_>>,
    ) -> Result<Self, String> {
        let passing = abi::classify(env, &signature.params, signature.result)?;
        let attrs = op.map(OpRef::arg_attrs).unwrap_or_default();
        let (mut params, mut extra_params) = (Vec::new(), Vec::new());
        let result = match &passing.result {
            Pass::Ignore => Ty::Void.into(),
            Pass::Direct(param) => with_attrs(env, param, op.and_then(OpRef::result_attrs))?,
            Pass::Pieces(pieces) => match &pieces[..] {
                [(_, only)] => only.clone(),
                _ => {
                    Ty::tuple(pieces.iter().map(|(_, piece)| piece.ty.clone()).collect::<Vec<_>>())
                        .into()
                }
            },
            Pass::Indirect(pointer) => {
                params.push(pointer.clone());
                Ty::Void.into()
            }
        };
        for (index, pass) in passing.args.iter().enumerate() {
            let list = if index < fixed { &mut params } else { &mut extra_params };
            match pass {
                Pass::Ignore => {}
                Pass::Direct(param) => {
                    list.push(with_attrs(env, param, attrs.get(index).copied().flatten())?)
                }
                Pass::Pieces(pieces) => list.extend(pieces.iter().map(|(_, piece)| piece.clone())),
                Pass::Indirect(pointer) => list.push(pointer.clone()),
            }
        }
        let convention = match op.and_then(|op| op.keyword("calling_conv")) {
            None | Some("c") => None,
            Some(other) => {
                return Err(format!("the calling convention `{other}` belongs to a GPU target"));
            }
        };
        let prototype =
            Arc::new(Prototype { params, result, variadic: signature.variadic, convention });
        Ok(Self { signature, passing, prototype, extra_params })
    }
}

/// Adds what CIR states about a parameter that is passed as it is.
fn with_attrs(env: &Env<'_>, param: &Param, stated: Option<AttrRef<'_>>) -> Result<Param, String> {
    const OF_POINTERS: &[&str] = &["nonnull", "noalias"];
    const SIZES: &[&str] = &["align", "dereferenceable", "dereferenceable_or_null"];
    const HINTS: &[&str] = &[
        "returned",
        "nocapture",
        "readonly",
        "readnone",
        "writeonly",
        "writable",
        "dead_on_unwind",
        "dead_on_return",
        "nofree",
        "nofpclass",
        "range",
    ];
    let mut param = param.clone();
    let is_pointer = matches!(param.ty, Ty::Ptr(_));
    for (key, value) in stated.into_iter().flat_map(AttrRef::entries) {
        let name = key.strip_prefix("llvm.").unwrap_or("");
        let among = |names: &[&'static str]| names.iter().copied().find(|it| *it == name);
        let attr = if name == "noundef" {
            ParamAttr::Flag("noundef")
        } else if let Some(name) = among(OF_POINTERS).filter(|_| is_pointer) {
            ParamAttr::Flag(name)
        } else if let Some(name) = among(SIZES).filter(|_| is_pointer) {
            let is_valid = |size: &u64| {
                *size > 0 && (name != "align" || size.is_power_of_two() && *size <= 1 << 31)
            };
            let Some(size) = value.unsigned().filter(is_valid) else { continue };
            ParamAttr::Number(name, size)
        } else if let (Some(name), Some(ty), true) =
            (among(&["byval", "sret"]), value.ty(), is_pointer)
        {
            ParamAttr::Typed(name, env.types.memory(ty)?)
        } else if let (Some(name), Ty::Int(_)) = (among(&["signext", "zeroext"]), &param.ty) {
            param.attrs.retain(|it| !matches!(it, ParamAttr::Flag("signext" | "zeroext")));
            ParamAttr::Flag(name)
        } else if [HINTS, OF_POINTERS, SIZES].iter().any(|names| names.contains(&name)) {
            continue;
        } else {
            return Err(format!("`{key}` is a parameter attribute that circlet does not know"));
        };
        if !param.attrs.contains(&attr) {
            param.attrs.push(attr);
        }
    }
    Ok(param)
}

impl Lowering<'_> {
    /// How a function of the module is called.
    pub fn convention(&self, function: OpRef<'_>) -> Result<Arc<Convention>, String> {
        let known = &self.symbols[function.symbol_name().unwrap_or("")];
        let classify = || {
            let signature = function.signature().ok_or("it is not a function")?;
            let fixed = signature.params.len();
            Convention::new(&self.env, signature, fixed, Some(function)).map(Arc::new)
        };
        known.convention.get_or_init(classify).clone()
    }
}

pub struct CallSite<'c> {
    pub callee: Val,
    pub convention: &'c Convention,
    pub attrs: Vec<FunctionAttr>,
    pub unwind: Unwind,
    /// The CIR value that the call defines, so that an object can be made where it will be stored.
    pub result: Option<ValueId>,
}

#[derive(Clone, Copy)]
pub enum Unwind {
    Never,
    /// To the guards around the call, if there are any.
    Outward,
    To(Label),
}

/// What the function being built keeps for its whole length.
#[derive(Default)]
pub struct Frame {
    convention: Option<Arc<Convention>>,
    /// Where the result goes: the caller's memory, or a slot that keeps it while cleanups run.
    result: Option<Val>,
    /// Where returns go once their cleanups have run.
    exit: Option<Label>,
    /// The allocas that are the caller's memory.
    in_place: FxHashMap<ValueId, Val>,
    /// For each value that a store or return consumes, the store's address, or `None`.
    consumers: Option<FxHashMap<ValueId, Option<ValueId>>>,
    pub constants: FxHashMap<AttrId, Val>,
    pub exception: Option<Val>,
}

impl<'m> Builder<'m> {
    /// Gives the function its parameters, and answers with their CIR values.
    pub fn enter(&mut self, convention: Arc<Convention>) -> Result<Vec<Val>> {
        let entry = self.body.order[0];
        let params: Vec<Val> = convention
            .prototype
            .params
            .iter()
            .map(|it| self.add_argument(entry, it.ty.clone()))
            .collect();
        let mut params = params.into_iter();
        if let Pass::Indirect(_) = convention.passing.result {
            self.frame.result = params.next();
        }
        let mut arguments = Vec::with_capacity(convention.passing.args.len());
        for (pass, &ty) in convention.passing.args.iter().zip(&convention.signature.params) {
            let pieces: SmallVec<[Val; 2]> = params.by_ref().take(pass.count()).collect();
            arguments.push(self.receive(pass, ty, &pieces)?);
        }
        self.place_objects(&convention, &arguments);
        self.frame.convention = Some(convention);
        Ok(arguments)
    }

    /// Finds the variables that hold a parameter or the result which must not be moved.
    fn place_objects(&mut self, convention: &Convention, arguments: &[Val]) {
        let is_fixed = |ty: TypeId| abi::has_identity(self.env, ty);
        let is_alloca = |it: &ValueRef<'_>| it.defining_op().is_some_and(|op| op.is("cir.alloca"));
        let Some(entry) = self.item.region("body").entry() else { return };
        if convention.signature.params.iter().any(|ty| is_fixed(*ty)) {
            let passed: FxHashMap<_, _> = entry
                .args()
                .zip(arguments)
                .filter(|it| is_fixed(it.0.ty))
                .map(|it| (it.0.id, *it.1))
                .collect();
            for store in self.item.walk().filter(|op| op.is("cir.store")) {
                let variable = Some(store.operand("addr")).filter(is_alloca);
                if let Some((variable, object)) =
                    variable.zip(passed.get(&store.operand("value").id))
                {
                    self.frame.in_place.entry(variable.id).or_insert(*object);
                }
            }
        }
        if let Some(result) = self.frame.result.filter(|_| is_fixed(convention.signature.result)) {
            let returned =
                self.item.walk().filter(|op| op.is("cir.return")).flat_map(OpRef::operands);
            let loads = returned.filter_map(ValueRef::defining_op).filter(|op| op.is("cir.load"));
            // Two variables cannot share the one place, so only the first gets it.
            let mut variables = loads.map(|load| load.operand("addr")).filter(is_alloca);
            if let Some(variable) = variables.find(|it| !self.frame.in_place.contains_key(&it.id)) {
                self.frame.in_place.insert(variable.id, result);
            }
        }
    }

    /// The memory of a variable, if that is the caller's.
    pub fn memory_in_place(&self, variable: ValueRef<'_>) -> Option<Val> {
        self.frame.in_place.get(&variable.id).copied()
    }

    /// A CIR value from what the ABI delivered.
    fn receive(&mut self, pass: &Pass, ty: TypeId, delivered: &[Val]) -> Result<Val> {
        let memory = match pass {
            Pass::Direct(_) => return Ok(delivered[0]),
            Pass::Indirect(_) => delivered[0],
            Pass::Ignore => self.temporary(ty)?,
            Pass::Pieces(pieces) => {
                let (memory, align) = self.room_for(ty, pieces)?;
                for (&(offset, _), &piece) in pieces.iter().zip(delivered) {
                    let address = self.offset(memory, offset);
                    self.store_raw(piece, address, piece_access(align, offset));
                }
                memory
            }
        };
        if self.env.context.types.is_aggregate(ty) {
            Ok(memory)
        } else {
            self.load(ty, memory, self.access(ty)?)
        }
    }

    /// Adds what the ABI passes for a CIR value to `out`.
    fn send(
        &mut self,
        pass: &Pass,
        ty: TypeId,
        value: Val,
        out: &mut SmallVec<[Val; 8]>,
    ) -> Result<()> {
        match pass {
            Pass::Ignore => {}
            Pass::Direct(_) => out.push(value),
            Pass::Indirect(pointer) => {
                let by_value =
                    pointer.attrs.iter().any(|attr| matches!(attr, ParamAttr::Typed("byval", _)));
                let align = pointer.attrs.iter().find_map(|attr| match attr {
                    ParamAttr::Number("align", align) => Some(*align),
                    _ => None,
                });
                let (own, natural) = (self.alignment(ty)?, self.layout(ty)?.align);
                let is_aggregate = self.env.context.types.is_aggregate(ty);
                if abi::has_identity(self.env, ty)
                    || by_value && is_aggregate && align <= Some(natural)
                {
                    out.push(value);
                } else {
                    let copy = self.alloca(self.memory_type(ty)?, own.max(align.unwrap_or(1)));
                    self.store(ty, value, copy, self.access(ty)?)?;
                    out.push(copy);
                }
            }
            Pass::Pieces(pieces) => {
                let (memory, align) = self.room_for(ty, pieces)?;
                self.store(ty, value, memory, self.access(ty)?)?;
                for (offset, piece) in pieces {
                    let address = self.offset(memory, *offset);
                    out.push(self.load_raw(
                        piece.ty.clone(),
                        address,
                        piece_access(align, *offset),
                    ));
                }
            }
        }
        Ok(())
    }

    /// A temporary that holds both the value and its pieces, which may reach past its end.
    fn room_for(&mut self, ty: TypeId, pieces: &[(u64, Param)]) -> Result<(Val, u64)> {
        let (size, align) = (self.layout(ty)?.size, self.alignment(ty)?.max(8));
        let end =
            pieces.iter().map(|(offset, piece)| offset + piece_size(&piece.ty)).max().unwrap_or(0);
        let room = if end <= size { self.memory_type(ty)? } else { Ty::array(end, Ty::I8) };
        Ok((self.alloca(room, align), align))
    }

    /// `None` if the call gives nothing.
    pub fn call(&mut self, site: CallSite<'_>, arguments: &[Val]) -> Result<Option<Val>> {
        let Convention { signature, passing, prototype, extra_params } = site.convention;
        let mut passed = SmallVec::new();
        if let Pass::Indirect(_) = passing.result {
            passed.push(self.result_memory(signature.result, site.result)?);
        }
        for ((pass, ty), argument) in passing.args.iter().zip(&signature.params).zip(arguments) {
            self.send(pass, *ty, *argument, &mut passed)?;
        }
        let (prototype, extra_params) = (prototype.clone(), extra_params.clone());
        let call =
            Call { prototype, extra_params, attrs: site.attrs, must_tail: false, unwind: None };
        let returned = self.invoke(site.callee, call, &passed, site.unwind)?;
        let delivered: SmallVec<[Val; 2]> = match (&passing.result, passing.result.count()) {
            _ if signature.result == TypeId::VOID => return Ok(None),
            (Pass::Indirect(_), _) => passed[..1].into(),
            (_, 1) => [returned].into_iter().collect(),
            (_, count) => (0..count as u32).map(|index| self.extract(returned, index)).collect(),
        };
        self.receive(&passing.result, signature.result, &delivered).map(Some)
    }

    /// A call that takes the place of the function's frame, and returns what the callee returns.
    pub fn tail_call(&mut self, site: CallSite<'_>, arguments: &[Val]) -> Result<()> {
        let Convention { signature, passing, prototype, .. } = site.convention;
        let own = self.frame.convention.as_ref().map(|it| &it.prototype);
        let in_memory = |pass: &Pass| matches!(pass, Pass::Indirect(_));
        let obstacle = match site.unwind {
            _ if self.has_pending_cleanups() => Some("a cleanup must run after it"),
            Unwind::To(_) => Some("it has a block to unwind to"),
            Unwind::Outward if self.is_guarded() => Some("a handler or cleanup encloses it"),
            _ if prototype.variadic => Some("the callee is variadic"),
            _ if passing.args.iter().any(in_memory) => Some("it passes an argument in memory"),
            _ if !own.is_some_and(|own| are_passed_alike(own, prototype)) => {
                Some("the callee's signature is not the caller's")
            }
            _ => None,
        };
        if let Some(obstacle) = obstacle {
            return Err(self.unsupported(format!("it is `musttail`, but {obstacle}")));
        }
        let mut passed: SmallVec<_> =
            self.frame.result.filter(|_| in_memory(&passing.result)).into_iter().collect();
        for ((pass, ty), argument) in passing.args.iter().zip(&signature.params).zip(arguments) {
            self.send(pass, *ty, *argument, &mut passed)?;
        }
        let call = Call {
            prototype: prototype.clone(),
            extra_params: Vec::new(),
            attrs: site.attrs,
            must_tail: true,
            unwind: None,
        };
        let returned = self.emit_call(site.callee, call, &passed);
        let returned = (prototype.result.ty != Ty::Void).then_some(returned);
        self.terminate(Op::Ret, returned.as_slice());
        Ok(())
    }

    /// A call that becomes an `invoke` where it may unwind to something in this function.
    pub fn invoke(
        &mut self,
        callee: Val,
        mut call: Call,
        arguments: &[Val],
        unwind: Unwind,
    ) -> Result<Val> {
        let pad = match unwind {
            Unwind::Never => None,
            Unwind::Outward => self.current_pad()?,
            Unwind::To(pad) => Some(pad),
        };
        call.unwind = pad.map(|pad| (self.new_block(), pad));
        Ok(self.emit_call(callee, call, arguments))
    }

    fn result_memory(&mut self, ty: TypeId, result: Option<ValueId>) -> Result<Val> {
        let Some(result) = result.filter(|_| abi::has_identity(self.env, ty)) else {
            return self.temporary(ty);
        };
        let consumers = self.frame.consumers.get_or_insert_with(|| {
            let consumed = self.item.walk().filter_map(|op| match op.name() {
                "cir.store" => Some((op.operand("value").id, Some(op.operand("addr").id))),
                "cir.return" => Some((op.operands().next()?.id, None)),
                _ => None,
            });
            consumed.collect()
        });
        let home = match consumers.get(&result) {
            Some(Some(address)) => {
                self.values[address.index()].filter(|it| self.type_of(*it) == Ty::PTR)
            }
            Some(None) => self.frame.result,
            None => None,
        };
        home.map_or_else(|| self.temporary(ty), Ok)
    }

    /// Returns, after any pending cleanups.
    pub fn ret(&mut self, value: Option<Val>) -> Result<()> {
        let convention = self.frame.convention.clone();
        let result = convention.as_ref().map(|it| (&it.passing.result, it.signature.result));
        let waits = self.has_pending_cleanups();
        let mut returned = SmallVec::new();
        match (value, result) {
            (Some(value), Some((pass, ty))) if waits || matches!(pass, Pass::Indirect(_)) => {
                let slot = self.frame.result.map_or_else(|| self.temporary(ty), Ok)?;
                self.frame.result = Some(slot);
                self.store(ty, value, slot, self.access(ty)?)?;
            }
            (Some(value), Some((pass, ty))) => self.send(pass, ty, value, &mut returned)?,
            (None, Some((_, ty))) if ty != TypeId::VOID => self.terminate(Op::Unreachable, &[]),
            _ => {}
        }
        if waits {
            let exit = self.frame.exit.unwrap_or_else(|| self.new_block());
            self.frame.exit = Some(exit);
            self.jump(Self::outermost(exit));
        } else if returned.len() > 1 {
            let tuple = self.tuple(&returned);
            self.terminate(Op::Ret, &[tuple]);
        } else {
            self.terminate(Op::Ret, &returned);
        }
        Ok(())
    }

    /// Builds the block that returns go to after their cleanups.
    pub(super) fn finish_return(&mut self) -> Result<()> {
        let Some(exit) = self.frame.exit else { return Ok(()) };
        self.start(exit);
        let ty = self.frame.convention.as_ref().map_or(TypeId::VOID, |it| it.signature.result);
        let value = match self.frame.result {
            Some(slot) if !self.env.context.types.is_aggregate(ty) => {
                Some(self.load(ty, slot, self.access(ty)?)?)
            }
            slot => slot,
        };
        self.ret(value)
    }
}

impl Pass {
    /// How many LLVM values it travels as.
    pub fn count(&self) -> usize {
        match self {
            Self::Ignore => 0,
            Self::Direct(_) | Self::Indirect(_) => 1,
            Self::Pieces(pieces) => pieces.len(),
        }
    }
}

fn are_passed_alike(a: &Prototype, b: &Prototype) -> bool {
    let alike = |(a, b): (&Param, &Param)| {
        let binds = |it: &&ParamAttr| {
            matches!(it, ParamAttr::Typed(..) | ParamAttr::Number("alignstack", _))
        };
        a.ty == b.ty && a.attrs.iter().filter(binds).eq(b.attrs.iter().filter(binds))
    };
    (a.variadic, a.params.len(), &a.result.ty) == (b.variadic, b.params.len(), &b.result.ty)
        && a.params.iter().zip(&b.params).all(alike)
}

fn piece_access(align: u64, offset: u64) -> Access {
    Access::aligned(1 << (align | offset).trailing_zeros())
}

/// At least the bytes that a load or store of a register's worth touches.
fn piece_size(ty: &Ty) -> u64 {
    match ty {
        Ty::Int(bits) => u64::from(bits.div_ceil(8)),
        Ty::Float(format) => u64::from(format.bits() / 8),
        Ty::Array(parts) | Ty::Vector(parts) => parts.0 * piece_size(&parts.1),
        Ty::Literal(body) => {
            body.fields.iter().map(|field| piece_size(field).next_multiple_of(16)).sum()
        }
        _ => 8,
    }
}
