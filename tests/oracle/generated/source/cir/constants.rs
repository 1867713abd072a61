//! Spells constants, and the initialisers of globals.

use super::super::layout::Layout;
use super::super::model::*;
use super::Era;
use super::records::{Member, bytes};
use super::types::Types;

/// An attribute with its type. Before the latest era a union's value has a nameless type of its
/// own, and so has whatever holds it.
pub struct Constant {
    pub text: String,
    pub ty: String,
}

fn typed(attribute: &str, ty: String) -> Constant {
    Constant { text: format!("{attribute} : {ty}"), ty }
}

fn joined(parts: &[Constant]) -> String {
    parts.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(", ")
}

fn number_in(expr: &Expr) -> i128 {
    let ExprKind::Number(value) = *expr.kind else { unreachable!("not a number") };
    value
}

impl Types<'_> {
    pub fn constant(&self, expr: &Expr) -> Constant {
        let ty = self.of(&expr.ty);
        match (&*expr.kind, &expr.ty) {
            (ExprKind::Number(value), _) => self.number(&expr.ty, *value),
            (ExprKind::Function(name), _) => typed(&format!("#cir.global_view<@{name}>"), ty),
            (ExprKind::Address(place), _) => {
                let PlaceKind::Element(pool, index) = &*place.kind else {
                    unreachable!("not in a pool")
                };
                let PlaceKind::Variable(pool) = &*pool.kind else { unreachable!("not a pool") };
                let indices = match number_in(index) {
                    0 => String::new(),
                    index => format!(", [{index} : i32]"),
                };
                typed(&format!("#cir.global_view<@{}{indices}>", pool.name), ty)
            }
            (ExprKind::Parts(parts), Type::Array(element, length)) => {
                let mut parts: Vec<_> = parts.iter().map(|it| self.constant(it)).collect();
                if self.era == Era::Year2023 {
                    parts.resize_with(*length as usize, || self.number(element, 0));
                }
                array(&parts, *length)
            }
            (ExprKind::Parts(parts), Type::Record(id)) => self.record_constant(*id, parts),
            _ => unreachable!("not a constant"),
        }
    }

    pub fn number(&self, ty: &Type, value: i128) -> Constant {
        let is_2023 = self.era == Era::Year2023;
        let attribute = match ty {
            Type::Bool => return Constant { text: format!("#{}", value != 0), ty: self.of(ty) },
            Type::Int { .. } => format!("#cir.int<{value}>"),
            Type::Float(_) => {
                let text = format!("{:.6e}", value as f64 / 8.0);
                let (digits, exponent) = text.split_once('e').unwrap();
                let text = format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap());
                if is_2023 { text } else { format!("#cir.fp<{text}>") }
            }
            Type::Pointer(_) if is_2023 => "#cir.null".into(),
            Type::Pointer(_) => "#cir.ptr<null>".into(),
            _ => "#cir.zero".into(),
        };
        typed(&attribute, self.of(ty))
    }

    fn record_constant(&self, id: usize, parts: &[Expr]) -> Constant {
        let (record, ty) = (&self.records[id], Type::Record(id));
        let layout = Layout::of(&ty, self.records);
        let mnemonic = if self.era <= Era::Year2024 { "const_struct" } else { "const_record" };
        let whole = |values: &[Constant], ty| {
            typed(&format!("#cir.{mnemonic}<{{{}}}>", joined(values)), ty)
        };
        let value_of = |member: &Member| match member.fields.first() {
            None => self.number(&member.ty, 0),
            Some(_) if record.is_union => self.constant(&parts[0]),
            Some(field) if record.fields[*field].width.is_none() => self.constant(&parts[*field]),
            Some(_) => self.unit(record, &layout, member, parts),
        };
        let members: Vec<_> = match record.is_union {
            true => record.initialised().map(|it| self.members[id].holding(it).1).collect(),
            false => self.members[id].list.iter().collect(),
        };
        let values: Vec<_> = members.iter().map(|it| value_of(it)).collect();
        let fit =
            members.iter().zip(&values).all(|(member, value)| self.of(&member.ty) == value.ty);
        if fit && (!record.is_union || self.era == Era::Latest) {
            return whole(&values, self.of(&ty));
        }

        let gap = |from: u64, to: u64| (from < to).then(|| self.number(&bytes(to - from), 0));
        let (mut padded, mut end) = (Vec::new(), 0);
        for (member, value) in members.iter().zip(values) {
            padded.extend(gap(end, member.offset).into_iter().chain([value]));
            end = member.offset + Layout::of(&member.ty, self.records).size;
        }
        padded.extend(gap(end, layout.size));
        let types: Vec<_> = padded.iter().map(|it| it.ty.clone()).collect();
        whole(&padded, self.nameless(&types))
    }

    /// The value of an access unit.
    fn unit(&self, record: &Record, layout: &Layout, unit: &Member, parts: &[Expr]) -> Constant {
        let mut image = vec![0u8; Layout::of(&unit.ty, &[]).size as usize];
        for &field in &unit.fields {
            let start = (layout.offsets[field] - 8 * unit.offset) as usize;
            for bit in 0..record.fields[field].width.unwrap() as usize {
                let is_set = number_in(&parts[field]) >> bit & 1 == 1;
                image[(start + bit) / 8] |= u8::from(is_set) << ((start + bit) % 8);
            }
        }
        if let Type::Array(_, length) = unit.ty {
            let bytes: Vec<_> = image.iter().map(|it| self.number(&BYTE, (*it).into())).collect();
            return array(&bytes, length);
        }
        let value = image.iter().rev().fold(0, |high, byte| high << 8 | u128::from(*byte));
        typed(&format!("#cir.int<{value}>"), self.of(&unit.ty))
    }
}

fn array(elements: &[Constant], length: u64) -> Constant {
    let rest = if (elements.len() as u64) < length { ", trailing_zeros" } else { "" };
    let ty = format!("!cir.array<{} x {length}>", elements[0].ty);
    typed(&format!("#cir.const_array<[{}]{rest}>", joined(elements)), ty)
}
