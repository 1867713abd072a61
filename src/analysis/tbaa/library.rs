//! What the functions of the C and C++ libraries do with the addresses that they are given.

use rustc_hash::FxHashMap;

use crate::analysis::address::bitcast_source;
use crate::dialect::key;
use crate::ir::{Constant, Module, OpRef, Opcode, Signature, ValueRef};

/// The functions that a module declares and does not define.
pub struct Library(FxHashMap<Box<str>, Signature>);

impl Library {
    pub fn new(module: &Module) -> Self {
        let is_declaration = |it: &OpRef| it.region("body").is_empty() && !it.has(key::ALIASEE);
        let (declared, defined): (Vec<_>, Vec<_>) =
            module.items().filter(|it| it.is(Opcode::Func)).partition(is_declaration);
        let entry = |it: &OpRef| Some((it.symbol_name()?.into(), it.signature()?.clone()));
        let mut functions: FxHashMap<Box<str>, _> = declared.iter().filter_map(entry).collect();
        defined.iter().filter_map(|it| it.symbol_name()).for_each(|it| _ = functions.remove(it));
        Self(functions)
    }

    pub fn signature(&self, name: &str) -> Option<&Signature> {
        self.0.get(name)
    }

    /// `None` for a function that the module defines, or that may do anything.
    pub fn effect(&self, name: &str) -> Option<Effect> {
        self.signature(name).and_then(|_| effect(name))
    }

    pub fn effect_of_call(&self, call: OpRef) -> Option<Effect> {
        let by_address = || {
            let callee = before_cast(call.operands().next()?);
            match callee.constant().and_then(|it| it.constant()) {
                Some((Constant::Address { symbol, .. }, _)) => Some(&call.context[*symbol]),
                _ => callee.defining_op().filter(|it| it.is(Opcode::GetGlobal))?.get(key::SYMBOL),
            }
        };
        self.effect(call.get(key::CALLEE).or_else(by_address)?)
    }

    /// Whether `address` is new memory, which has no type until it is cast.
    pub fn is_allocation(&self, address: ValueRef) -> bool {
        let call = address.defining_op().filter(|it| it.is(Opcode::Call) || it.is(Opcode::TryCall));
        let effect = call.and_then(|call| self.effect_of_call(call));
        matches!(effect, Some(Effect::Allocates | Effect::Reallocates))
    }
}

/// The value, or what it is a bitcast of.
pub fn before_cast(value: ValueRef<'_>) -> ValueRef<'_> {
    bitcast_source(value).unwrap_or(value)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It keeps no address, and gives back none that the program has.
    None,
    /// Its result is new memory.
    Allocates,
    /// Its result takes over the bytes of its first argument.
    Reallocates,
    /// Its result points into its first argument.
    ReturnsFirst,
    /// It copies between its first two arguments as many bytes as the third says.
    Copies,
}

fn effect(name: &str) -> Option<Effect> {
    Some(match name {
        "malloc" | "calloc" | "aligned_alloc" | "memalign" | "valloc" | "strdup" | "strndup" => {
            Effect::Allocates
        }
        "realloc" | "reallocarray" => Effect::Reallocates,
        "memset" | "memchr" | "strcpy" | "strncpy" | "strcat" | "strncat" | "strchr"
        | "strrchr" | "strstr" | "fgets" => Effect::ReturnsFirst,
        "memcpy" | "memmove" | "bcopy" => Effect::Copies,
        "free" | "free_sized" | "free_aligned_sized" | "posix_memalign" | "bzero" | "memcmp"
        | "strlen" | "strnlen" | "strcmp" | "strncmp" | "atoi" | "atol" | "atof" | "printf"
        | "fprintf" | "puts" | "fputs" | "perror" | "__assert_fail" => Effect::None,
        // `operator new` and `operator delete`, but for the forms that take a place.
        _ if ["_Znw", "_Zna"].iter().any(|it| name.starts_with(it)) && !name.contains('P') => {
            Effect::Allocates
        }
        _ if ["_ZdlPv", "_ZdaPv"].iter().any(|it| name.starts_with(it)) => Effect::None,
        _ => return None,
    })
}
