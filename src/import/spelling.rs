//! Debug types as the source spells them: `const conn_t *`, `enum color`, `std::vector<int>`.

use super::by_node::ByNode;
use super::keys::{Key, Tag};
use super::metadata::{Kind, Node};
use super::naming::{UNNAMED_NAMESPACE, record_kind, scope_of};
use crate::support::diag::Result;
use crate::support::limits::recurse;

/// Types can share their parts, so a spelling can be exponentially long. Past this it is left out.
const LONGEST: usize = 1024;

/// clang names a template's instance by its arguments' full types. These are their usual names.
const LIBRARY_NAMES: &[(&str, &str)] = &[
    ("std::__cxx11::", "std::"),
    ("std::__1::", "std::"),
    ("std::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"),
    ("std::basic_string<char>", "std::string"),
];

/// A declaration, on each side of the name that it declares.
#[derive(Default)]
struct Declarator {
    before: String,
    after: String,
    /// It ends in `*` or `&`, so a qualifier follows it.
    is_pointer: bool,
}

/// Spells the types of one file.
pub struct Speller {
    is_cxx: bool,
    /// `None` for a type that is too long, or is being spelt.
    known: ByNode<Option<Kept>>,
    /// The text of all that are known.
    kept: String,
}

/// A [`Declarator`] in [`Speller::kept`]: where it starts, and the length of each side.
#[derive(Clone, Copy)]
struct Kept {
    start: usize,
    lengths: [u16; 2],
    is_pointer: bool,
}

impl Declarator {
    fn word(text: String) -> Self {
        Self { before: text, ..Self::default() }
    }

    fn text(self) -> String {
        let is_apart =
            self.after.starts_with('(') && !self.is_pointer && !self.before.ends_with(['*', '&']);
        self.before + if is_apart { " " } else { "" } + &self.after
    }

    /// `mark` is `*`, `&` or the like.
    fn pointer(&self, mark: &str) -> Self {
        let gap = if self.before.ends_with(['*', '&']) { "" } else { " " };
        let (open, close) = if self.after.starts_with(['(', '[']) { ("(", ")") } else { ("", "") };
        let before = [&self.before, gap, open, mark].concat();
        Self { before, after: [close, &self.after].concat(), is_pointer: true }
    }

    fn qualified(self, word: &str) -> Self {
        let before = match self.is_pointer {
            true if self.before.ends_with('*') => format!("{}{word}", self.before),
            true => format!("{} {word}", self.before),
            false => format!("{word} {}", self.before),
        };
        Self { before, ..self }
    }
}

impl Speller {
    pub fn new(is_cxx: bool) -> Self {
        Self { is_cxx, known: ByNode::default(), kept: String::new() }
    }

    /// No node is `void`.
    pub fn spell(&mut self, node: Option<Node>) -> Result<Option<String>> {
        Ok(self.declarator(node)?.map(Declarator::text))
    }

    fn declarator(&mut self, node: Option<Node>) -> Result<Option<Declarator>> {
        let Some(node) = node else { return Ok(Some(Declarator::word("void".into()))) };
        if let Some(known) = self.known.get(node.id) {
            return Ok(known.map(|it| self.recall(it)));
        }
        self.known.insert(node.id, None);
        let spelt = recurse(|| self.compute(node))?;
        let spelt = spelt.filter(|it| it.before.len() + it.after.len() <= LONGEST);
        let kept = spelt.as_ref().map(|it| self.keep(it));
        self.known.insert(node.id, kept);
        Ok(spelt)
    }

    fn keep(&mut self, Declarator { before, after, is_pointer }: &Declarator) -> Kept {
        let (start, sides) = (self.kept.len(), [before.as_str(), after]);
        self.kept.extend(sides);
        Kept { start, lengths: sides.map(|it| it.len() as u16), is_pointer: *is_pointer }
    }

    fn recall(&self, Kept { start, lengths: [before, after], is_pointer }: Kept) -> Declarator {
        let (before, rest) = self.kept[start..].split_at(before.into());
        Declarator { before: before.into(), after: rest[..after.into()].into(), is_pointer }
    }

    fn compute(&mut self, node: Node) -> Result<Option<Declarator>> {
        let tag = node.tag();
        let keyword = record_kind(node).map(|kind| kind.keyword());
        let keyword = keyword.or((tag == Tag::Enumeration).then_some("enum"));
        if node.kind == Kind::SubroutineType {
            return self.function(node);
        }
        if node.kind == Kind::BasicType {
            return Ok(node.string(Key::Name).map(|name| Declarator::word(name.into())));
        }
        if keyword.is_some()
            || matches!(tag, Tag::Typedef | Tag::TemplateAlias)
            || node.kind == Kind::Namespace
        {
            let spelt = match (self.name(node)?, keyword) {
                (None, Some(keyword)) if node.text(Key::Name).is_none() => {
                    Some(format!("{keyword} {{...}}"))
                }
                (Some(name), Some(keyword)) if !self.is_cxx || keyword == "enum" => {
                    Some([keyword, " ", &name].concat())
                }
                (name, _) => name,
            };
            return Ok(spelt.map(Declarator::word));
        }
        let Some(base) = self.declarator(node.link(Key::BaseType)?)? else { return Ok(None) };
        Ok(match tag {
            Tag::Pointer => Some(base.pointer("*")),
            Tag::Reference => Some(base.pointer("&")),
            Tag::RvalueReference => Some(base.pointer("&&")),
            Tag::PtrToMember => {
                let class = self.spell(node.link(Key::ExtraData)?)?;
                class.map(|class| base.pointer(&format!("{class}::*")))
            }
            Tag::Const => Some(base.qualified("const")),
            Tag::Volatile => Some(base.qualified("volatile")),
            Tag::Restrict => Some(base.qualified("restrict")),
            Tag::Atomic => Some(Declarator::word(format!("_Atomic({})", base.text()))),
            Tag::Array if node.has_flag("DIFlagVector") => node.bytes(Key::Size).map(|size| {
                Declarator::word(format!("{} __attribute__((vector_size({size})))", base.text()))
            }),
            Tag::Array => {
                let mut after = String::new();
                for range in node.list(Key::Elements)? {
                    let count = node.metadata().field(range, Key::Count)?;
                    after += &format!(
                        "[{}]",
                        count.filter(|it| it.parse::<u64>().is_ok()).unwrap_or("")
                    );
                }
                Some(Declarator { after: after + &base.after, ..base })
            }
            _ => None,
        })
    }

    fn function(&mut self, node: Node) -> Result<Option<Declarator>> {
        let mut types = node.list(Key::Types)?.map(|item| node.metadata().get_or_null(item));
        let result = self.declarator(types.next().transpose()?.flatten())?;
        let mut params = Vec::new();
        for param in types {
            params.push(match param? {
                Some(this) if this.has_flag("DIFlagArtificial") => continue,
                None => Some("...".to_owned()),
                param => self.spell(param)?,
            });
        }
        let params: Option<Vec<_>> = params.into_iter().collect();
        Ok(result.zip(params).map(|(result, params)| {
            let params =
                if params.is_empty() && !self.is_cxx { "void".into() } else { params.join(", ") };
            let after = format!("({params}){}", result.after);
            Declarator { before: result.before, after, is_pointer: false }
        }))
    }

    /// With its scopes, but for those that the source need not write.
    fn name(&mut self, node: Node) -> Result<Option<String>> {
        let scope = match scope_of(node)? {
            Some((Kind::Namespace | Kind::CompositeType, id)) if self.is_cxx => {
                self.spell(Some(node.metadata().node(id)?))?
            }
            _ => None,
        };
        let own = match node.string(Key::Name) {
            _ if node.text(Key::ExportSymbols) == Some("true") => return Ok(scope),
            None if node.kind == Kind::Namespace => UNNAMED_NAMESPACE.to_owned(),
            None => return Ok(None),
            Some(name) => self.without_defaults(node, &name)?.unwrap_or_else(|| name.into()),
        };
        let name = match scope {
            Some(scope) => scope + "::" + &own,
            None => own,
        };
        if !name.contains("std::") {
            return Ok(Some(name));
        }
        Ok(Some(LIBRARY_NAMES.iter().fold(name, |name, (long, usual)| name.replace(long, usual))))
    }

    /// The name of a template's instance without the arguments that are its defaults.
    fn without_defaults(&mut self, node: Node, name: &str) -> Result<Option<String>> {
        let Some((template, written)) = name.strip_suffix('>').and_then(|it| it.split_once('<'))
        else {
            return Ok(None);
        };
        let params = node.list(Key::TemplateParams)?.map(|it| node.metadata().get(it));
        let (params, written) = (params.collect::<Result<Vec<_>>>()?, arguments(written));
        if params.len() != written.len() {
            return Ok(None);
        }
        let needed = params.iter().rposition(|it| it.text(Key::Defaulted) != Some("true"));
        let mut spelt = Vec::new();
        for (param, text) in params.into_iter().zip(written).take(needed.map_or(0, |last| last + 1))
        {
            let is_type = param.text(Key::Value).is_none();
            let ty = if is_type { self.spell(param.link(Key::Type)?)? } else { None };
            spelt.push(ty.filter(|it| !it.contains('{')).unwrap_or_else(|| text.to_owned()));
        }
        Ok(Some(format!("{template}<{}>", spelt.join(", "))))
    }
}

/// The parts of a list of template arguments.
fn arguments(list: &str) -> Vec<&str> {
    let mut depth = 0isize;
    let ends_one = |it: char| {
        depth += isize::from("<([{".contains(it)) - isize::from(">)]}".contains(it));
        it == ',' && depth == 0
    };
    list.split(ends_one).map(str::trim).collect()
}
