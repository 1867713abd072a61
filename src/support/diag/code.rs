//! The stable name of each kind of problem.

/// What a diagnostic says about the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Category {
    /// The input breaks a rule of CIR.
    Invalid,
    /// The input may be valid, but circlet cannot do what was asked with it.
    Unsupported,
    /// The input is past a stated limit.
    Limit,
    /// Part of the input is kept but was not checked. A warning.
    Unchecked,
    /// A pass has not done what the input asks for. A warning.
    Missed,
    /// Parts of the input contradict each other, and each is reported as it is. A warning.
    Conflict,
}

impl Category {
    /// The name that JSON messages show, such as `invalid`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Unsupported => "unsupported",
            Self::Limit => "limit",
            Self::Unchecked => "unchecked",
            Self::Missed => "missed",
            Self::Conflict => "conflict",
        }
    }
}

macro_rules! codes {
    ($($variant:ident $name:literal $category:ident $summary:literal,)*) => {
        /// A kind of problem. Names never change their meaning, so scripts may match on them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $summary] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            /// The name that messages show, such as `member-index`.
            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            /// Whether the input is invalid, unsupported, past a limit, or only worth a warning.
            pub fn category(self) -> Category {
                match self { $(Code::$variant => Category::$category,)* }
            }
        }
    };
}

codes! {
    Syntax "syntax" Invalid "The text is not CIR's grammar.",
    WrongFormat "wrong-format" Invalid "The file is something other than what the command reads.",
    UndefinedAlias "undefined-alias" Invalid "An alias is used but not defined.",
    UndefinedValue "undefined-value" Invalid "A value is used but not defined.",
    UndefinedBlock "undefined-block" Invalid "A branch names no block of its region.",
    UndefinedSymbol "undefined-symbol" Invalid "A symbol names no function or global of the right kind.",
    UndefinedLabel "undefined-label" Invalid "A `goto` names no label of its function.",
    UndefinedRecord "undefined-record" Invalid "A name matches no record.",
    Redefinition "redefinition" Invalid "An alias, value, block, label or symbol is defined twice.",
    RecordRedefinition "record-redefinition" Invalid "One record name has two different bodies.",
    RecordCycle "record-cycle" Invalid "A record holds itself by value.",
    IncompleteRecord "incomplete-record" Invalid "A record's body is needed but never given.",
    SelfOutsideRecord "self-outside-record" Invalid "`!cir.self` stands outside a record body.",
    InvalidType "invalid-type" Invalid "A type is well spelt but cannot exist.",
    InvalidConstant "invalid-constant" Invalid "A constant does not fit its type.",
    InvalidAttribute "invalid-attribute" Invalid "An attribute is missing or has the wrong form.",
    MemberIndex "member-index" Invalid "A member access selects no member of the record.",
    MemberType "member-type" Invalid "A member access disagrees with the member's type.",
    TypeMismatch "type-mismatch" Invalid "An operand or result has the wrong type.",
    WrongCount "wrong-count" Invalid "An op has too many or too few operands, results, regions or successors.",
    Dominance "dominance" Invalid "A value is used where it may not have been computed.",
    Terminator "terminator" Invalid "A block does not end as it must.",
    Misplaced "misplaced" Invalid "An op stands where it has no meaning.",
    InvalidTbaa "invalid-tbaa" Invalid "A TBAA annotation is malformed or contradicts the layout.",
    InvalidTarget "invalid-target" Invalid "A triple or data layout is malformed, unknown or contradicted.",
    Expectation "expectation" Invalid "An `expected-error` comment or its like is malformed or not met.",
    InvalidEdit "invalid-edit" Invalid "A program has asked the library for a change that would break the IR.",
    NoDebugInfo "no-debug-info" Unsupported "LLVM IR was compiled without the debug types that circlet reads.",
    Unsupported "unsupported" Unsupported "circlet cannot lower this.",
    TooLarge "too-large" Limit "The input or one of its types is too large.",
    TooDeep "too-deep" Limit "Something is nested too deeply.",
    Unchecked "unchecked" Unchecked "An op, type or attribute is unknown to circlet.",
    Conflict "conflict" Conflict "One record name has different layouts in the files of a program.",
    MemberName "member-name" Conflict "One member of a record is reached under two names.",
    Missed "missed" Missed "A pass has not done what the input asks for.",
}
