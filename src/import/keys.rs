//! The fields of debug info's nodes that importing reads.

macro_rules! keys {
    ($($key:ident = $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Key {
            /// An item of a tuple, which has no name.
            Item,
            $($key,)*
        }

        impl Key {
            /// `None` for a field that says nothing of records.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$key),)*
                    _ => None,
                }
            }
        }
    };
}

keys! {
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
    Tag = "tag",
    TemplateParams = "templateParams",
    Type = "type",
    Types = "types",
    Value = "value",
    Var = "var",
}
