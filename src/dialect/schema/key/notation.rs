//! How the keys are declared.

pub use crate::dialect::schema::words::*;
pub use crate::ir::kinds::{Attribute, Bytes, List, Symbol, Text};
pub use crate::ir::{AnyKey, Bearing, Form, Key, KeyInfo, Kind, TypeId};

/// `KEY: Kind = "name" | "older name" as form in "mnemonic", Bearing;` A template calls a key by its
/// own name in lower case.
macro_rules! keys {
    ($($(#[$doc:meta])* $key:ident: $kind:ty = $($name:literal)|+ $(as $form:expr)?
       $(=> $mnemonic:literal)? $(, $bearing:ident)?;)*) => {
        $(
            $(#[$doc])*
            #[doc = concat!("\n\nIn a dictionary:" $(, " `", $name, "`")+, ".")]
            pub const $key: Key<$kind> = Key::new({
                static INFO: KeyInfo = KeyInfo {
                    id: stringify!($key),
                    names: &[$($name),+],
                    form: [$($form,)? <$kind>::FORM][0],
                    bearing: [$(Bearing::$bearing,)? Bearing::Meaning][0],
                    mnemonic: [$(Some($mnemonic),)? None][0],
                };
                &INFO
            });
        )*

        pub(super) static KEYS: &[AnyKey] = &[$($key.any(),)*];
    };
}

pub(super) use keys;

pub const CONSTANT_ATTR: Form = Form::Constant;
pub const DIALECT_ATTR: Form = Form::Dialect;
pub const CONSTANTS: Form = Form::List(&Form::Constant);
pub const SYMBOLS: Form = Form::List(&Form::Symbol);
pub const NUMBERS: Form = Form::List(&Form::Signed);
