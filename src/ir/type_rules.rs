//! Which types and records can exist, whether they are read or built. Each rule answers why not.

use super::{
    AddressSpace, BitfieldDecl, Context, Mark, Member, RecordBody, RecordKind, Sign, Type, TypeId,
    is_bare_name,
};

/// LLVM's widest integer.
const MAX_INT_BITS: u32 = 1 << 23;

pub type Allowed = Result<(), String>;

pub fn require(holds: bool, why: impl FnOnce() -> String) -> Allowed {
    if holds { Ok(()) } else { Err(why()) }
}

impl Type {
    /// Whether memory can hold a value of this type.
    pub(crate) fn is_object(&self) -> bool {
        !matches!(self, Self::Void | Self::Function(_) | Self::Token(_) | Self::Bitfield { .. })
    }
}

impl Context {
    /// An integer or an array of integers.
    fn is_storage(&self, ty: TypeId) -> bool {
        let element = match self[ty] {
            Type::Array { element, .. } => element,
            _ => ty,
        };
        matches!(self[element], Type::Int { .. } | Type::Undetermined)
    }

    fn require_of(&self, ty: TypeId, holds: bool, what: &str) -> Allowed {
        require(holds, || format!("{what}, but found `{}`", self.show(ty)))
    }

    /// Looks one level deep, as the parts have been allowed already.
    pub(crate) fn allow_type(&self, ty: &Type) -> Allowed {
        let is_number = |ty: TypeId| {
            matches!(
                self[ty],
                Type::Int { .. } | Type::Float(_) | Type::LongDouble(_) | Type::Unknown(_)
            )
        };
        match *ty {
            Type::Int { sign: Sign::Signless, bit_precise: true, .. } => {
                Err("a bit-precise integer is signed or unsigned".into())
            }
            Type::Int { bits, .. } => require((1..=MAX_INT_BITS).contains(&bits), || {
                format!("an integer has from 1 to {MAX_INT_BITS} bits")
            }),
            Type::LongDouble(format) => {
                self.long_double_of(self.types.add(Type::Float(format))).map(drop)
            }
            Type::Pointer { space, .. } => self.allow_space(space),
            Type::Array { element, .. } => {
                let what = "an array's element must have a size";
                let is_scalable = matches!(self[element], Type::ScalableVector { .. });
                self.require_of(element, self[element].is_object() && !is_scalable, what)
            }
            Type::Vector { element, length } | Type::ScalableVector { element, length } => {
                let is_lane = is_number(element)
                    || matches!(self[element], Type::Bool | Type::Pointer { .. });
                self.require_of(element, is_lane, "a vector's element must be a scalar")?;
                require((1..=0xffff).contains(&length), || {
                    "a vector has from 1 to 65535 elements".into()
                })
            }
            Type::Complex(part) => {
                let what = "a complex number's parts must be integers or floats";
                self.require_of(part, is_number(part), what)
            }
            Type::DataMember { class, .. } | Type::Method { class, .. }
                if !matches!(self[class], Type::Record(_) | Type::Unknown(_)) =>
            {
                self.require_of(class, false, "only a record has members")
            }
            Type::DataMember { member, .. } => {
                self.require_of(member, self[member].is_object(), "a data member must have a size")
            }
            Type::Method { function, .. } => {
                let is_function = self.types.signature(function).is_some();
                self.require_of(function, is_function, "a method has a function type")
            }
            Type::Function(ref signature) => {
                require(!signature.params.contains(&TypeId::VOID), || {
                    "a parameter cannot be void".into()
                })
            }
            Type::Bitfield { storage, ref fields } => self.allow_unit(storage, fields),
            _ => Ok(()),
        }
    }

    /// The `long double` whose format is that of `float`.
    pub(crate) fn long_double_of(&self, float: TypeId) -> Result<Type, String> {
        match self[float] {
            Type::Float(format) if format.bits() >= 64 => Ok(Type::LongDouble(format)),
            _ => Err(format!(
                "`!cir.long_double` takes a float type of 64 bits or more, but found `{}`",
                self.show(float)
            )),
        }
    }

    pub(crate) fn allow_space(&self, space: AddressSpace) -> Allowed {
        match space {
            AddressSpace::Target(number) => {
                require(number < 1 << 24, || "an address space's number has 24 bits".into())
            }
            AddressSpace::Language(name) => {
                require(is_bare_name(&self[name]) && &self[name] != "default", || {
                    "a language's address space is named by a word other than `default`".into()
                })
            }
        }
    }

    pub(crate) fn allow_bitfield(&self, field: BitfieldDecl) -> Allowed {
        // Unnamed bits that were imported may be of an array of bytes.
        let holds = self.is_storage(field.ty) || field.ty == TypeId::BOOL;
        self.require_of(field.ty, holds, "a bit-field is an integer or a bool")
    }

    fn allow_unit(&self, storage: Option<TypeId>, fields: &[BitfieldDecl]) -> Allowed {
        if let Some(ty) = storage {
            self.require_of(ty, self.is_storage(ty), "bit-fields are stored in integers")?;
        }
        fields.iter().try_for_each(|field| self.allow_bitfield(*field))?;
        let problem = if fields.is_empty() {
            "bit-field member must hold at least one bit-field"
        } else if storage.is_some() && fields.iter().any(|field| field.width == 0) {
            "a zero-width bit-field cannot occupy an access unit"
        } else if fields.iter().any(|field| field.width == 0 && field.named) {
            "a zero-width bit-field must be `unnamed`"
        } else {
            return Ok(());
        };
        Err(problem.into())
    }

    pub(crate) fn allow_member(&self, member: Member, index: usize, kind: RecordKind) -> Allowed {
        let in_union = kind == RecordKind::Union;
        match &self[member.ty] {
            _ if in_union && member.mark == Some(Mark::Pad) => {
                Err("a union member cannot be marked pad".into())
            }
            Type::Bitfield { storage: None, .. } if in_union => Err(format!(
                "union bit-field member at index {index} must own its access unit storage"
            )),
            Type::Bitfield { .. } => Ok(()),
            Type::Void => Err(format!("record member at index {index} cannot be void")),
            ty => require(ty.is_object(), || {
                format!("record member at index {index} cannot be `{}`", self.show(member.ty))
            }),
        }
    }

    pub(crate) fn allow_union_padding(&self, ty: TypeId) -> Allowed {
        require(self.is_storage(ty), || {
            format!(
                "union padding must be an integer or an array of integers, got {}",
                self.show(ty)
            )
        })
    }

    /// Whether a member has a size is known only once every record has its body.
    pub(super) fn allow_body(&self, kind: RecordKind, body: &RecordBody) -> Allowed {
        let mut members = body.members.iter().enumerate();
        members.try_for_each(|(index, member)| self.allow_member(*member, index, kind))?;
        match (kind == RecordKind::Union, body.union_padding) {
            (true, _) if body.padded => Err("a union's filler is its `union_padding`".into()),
            (true, Some(padding)) => self.allow_union_padding(padding),
            (false, Some(_)) => Err("only a union has `union_padding`".into()),
            (_, None) => Ok(()),
        }
    }
}
