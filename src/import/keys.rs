//! The words of debug info that importing reads: the names of fields, and the tags of types.

/// An enum with a variant for each word, after its `others`.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($others:tt)* } $($variant:ident = $text:literal,)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($others)*
            $($variant,)*
        }

        impl $name {
            /// `None` for a word that says nothing of records.
            #[inline]
            pub fn named(word: &str) -> Option<Self> {
                match word {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

words! {
    /// What a field of a node is called.
    Key {
        /// An item of a tuple, which has no name.
        Item,
        /// The field `tag`, with its value, which is asked for again and again.
        Tag(Tag),
    }
    Align = "align",
    BaseType = "baseType",
    Column = "column",
    Count = "count",
    Defaulted = "defaulted",
    Elements = "elements",
    EmissionKind = "emissionKind",
    Encoding = "encoding",
    Enums = "enums",
    ExportSymbols = "exportSymbols",
    Expr = "expr",
    ExtraData = "extraData",
    File = "file",
    Filename = "filename",
    Flags = "flags",
    Globals = "globals",
    Identifier = "identifier",
    IsOptimized = "isOptimized",
    Language = "language",
    Line = "line",
    LinkageName = "linkageName",
    Name = "name",
    Offset = "offset",
    Producer = "producer",
    RetainedTypes = "retainedTypes",
    Scope = "scope",
    Size = "size",
    SourceLanguageName = "sourceLanguageName",
    SpFlags = "spFlags",
    TemplateParams = "templateParams",
    Type = "type",
    Types = "types",
    Value = "value",
    Var = "var",
}

words! {
    /// What a node describes.
    Tag {
        Other,
    }
    Array = "DW_TAG_array_type",
    Atomic = "DW_TAG_atomic_type",
    Class = "DW_TAG_class_type",
    Const = "DW_TAG_const_type",
    Enumeration = "DW_TAG_enumeration_type",
    Friend = "DW_TAG_friend",
    Inheritance = "DW_TAG_inheritance",
    Member = "DW_TAG_member",
    Pointer = "DW_TAG_pointer_type",
    PtrToMember = "DW_TAG_ptr_to_member_type",
    Reference = "DW_TAG_reference_type",
    Restrict = "DW_TAG_restrict_type",
    RvalueReference = "DW_TAG_rvalue_reference_type",
    Structure = "DW_TAG_structure_type",
    TemplateAlias = "DW_TAG_template_alias",
    Typedef = "DW_TAG_typedef",
    Union = "DW_TAG_union_type",
    Unspecified = "DW_TAG_unspecified_type",
    Variable = "DW_TAG_variable",
    VariantPart = "DW_TAG_variant_part",
    Volatile = "DW_TAG_volatile_type",
}
