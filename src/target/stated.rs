//! Reads a `#cir.record_layout`: what the front end knows of a record that its type does not show.

use crate::ir::{Attr, AttrRef};

/// The module attribute that has layouts as dictionaries, for an era that lacks a place for them.
pub const PLAIN_LAYOUTS: &str = "circlet.record_layouts";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stated {
    /// The source's `alignof`.
    pub align: Option<u64>,
    /// The same without an alignment that is written on the record itself.
    pub member_align: Option<u64>,
    /// Whether C++ lets it be copied bytewise.
    pub in_registers: Option<bool>,
    /// It holds nothing that a call passes.
    pub empty: bool,
    /// It is a union that is passed as its first member.
    pub transparent: bool,
}

impl Stated {
    pub fn read(layout: AttrRef) -> Result<Self, String> {
        if layout.dialect_name() != Some("cir.record_layout")
            && !matches!(layout.get(), Attr::Dict(_))
        {
            return Err("it must be a `#cir.record_layout<...>`".into());
        }
        let part = |key, position| layout.param_or(key, position).or(layout.entry(key));
        let alignment = |key, value: Option<AttrRef>| {
            let valid = value.map(|it| it.unsigned().filter(|align| align.is_power_of_two()));
            valid.map(|it| it.ok_or(format!("`{key}` must be a power of two"))).transpose()
        };
        let flag = |key, value: Option<AttrRef>| match value.map(AttrRef::unsigned) {
            None | Some(Some(0)) => Ok(false),
            Some(Some(1)) => Ok(true),
            _ => Err(format!("`{key}` must be `true` or `false`")),
        };
        // The front end has already placed every call of a destructor.
        flag("has_trivial_dtor", part("has_trivial_dtor", 1))?;
        let in_registers = match part("arg_passing_kind", 0).map(|it| it.keyword().or(it.string()))
        {
            None => None,
            Some(Some("can_pass_in_regs")) => Some(true),
            Some(Some("cannot_pass_in_regs" | "can_never_pass_in_regs")) => Some(false),
            Some(_) => {
                return Err("`arg_passing_kind` must be `can_pass_in_regs`, \
                            `cannot_pass_in_regs` or `can_never_pass_in_regs`"
                    .into());
            }
        };
        Ok(Self {
            align: alignment("record_align", part("record_align", 2))?,
            member_align: alignment("unadjusted_align", part("unadjusted_align", 3))?,
            in_registers,
            empty: flag("is_empty", part("is_empty", 4))?,
            transparent: flag("transparent_union", part("transparent_union", 5))?,
        })
    }
}
